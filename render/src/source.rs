//! Prepares a template's text for tera.

/// Drops the indentation and line end of each line that holds only tags and comments.
pub(crate) fn trim_tag_lines(template: &str) -> String {
    template
        .split_inclusive('\n')
        .map(|line| if is_only_tags(line.trim()) { line.trim() } else { line })
        .collect()
}

fn is_only_tags(line: &str) -> bool {
    let rest = [("{%", "%}"), ("{#", "#}")]
        .into_iter()
        .find_map(|(open, close)| Some(line.strip_prefix(open)?.split_once(close)?.1));
    rest.is_some_and(|rest| rest.is_empty() || is_only_tags(rest))
}
