//! A tree as text, and as a Graphviz graph.

use super::{Node, Tree};
use crate::model::{Error, ensure};

/// How a tree is written out.
#[derive(Clone, Copy, Debug)]
pub struct Export<'a> {
    /// A name for each feature; by default `x[0]`, `x[1]` and so on.
    pub feature_names: Option<&'a [String]>,
    /// A name for each class of a single output; with them, a node shows its likeliest class.
    pub class_names: Option<&'a [String]>,
    /// Subtrees below this depth are left out. The default is 10.
    pub max_depth: usize,
    /// The significant digits of each number, from 1 to 17. The default is 4.
    pub digits: usize,
}

impl Default for Export<'_> {
    fn default() -> Self {
        Self { feature_names: None, class_names: None, max_depth: 10, digits: 4 }
    }
}

impl Export<'_> {
    /// The tree as indented rules.
    ///
    /// # Errors
    /// If the names do not match the tree's features or classes, or `digits` is out of range.
    pub fn text(&self, tree: &Tree) -> Result<String, Error> {
        self.check(tree)?;
        let mut text = String::new();
        let mut line = |depth: usize, content: &str| {
            text += &format!("{}|--- {content}\n", "|   ".repeat(depth));
        };
        let mut pending: Vec<(usize, usize, Option<String>)> = vec![(0, 0, None)];
        while let Some((index, depth, rule)) = pending.pop() {
            if let Some(rule) = rule {
                line(depth - 1, &rule);
            }
            let node = &tree.nodes[index];
            match node.children() {
                None => line(depth, &self.outcome(tree, index)),
                Some(_) if depth >= self.max_depth => line(depth, "..."),
                Some([left, right]) => {
                    let [yes, no] = self.rules(tree, node);
                    pending.extend([(right, depth + 1, Some(no)), (left, depth + 1, Some(yes))]);
                }
            }
        }
        Ok(text)
    }

    /// The tree in the DOT language.
    ///
    /// # Errors
    /// As [`Export::text`].
    pub fn graphviz(&self, tree: &Tree) -> Result<String, Error> {
        self.check(tree)?;
        let mut dot = "digraph Tree {\nnode [shape=box];\n".to_owned();
        for (index, (node, depth)) in tree.nodes.iter().zip(tree.depths()).enumerate() {
            if depth > self.max_depth {
                continue;
            }
            let rule = node.children().map(|_| self.rules(tree, node)).map(|[yes, _]| yes);
            let facts = [
                format!("impurity: {}", self.number(node.impurity)),
                format!("samples: {}", node.n_node_samples),
                self.outcome(tree, index),
            ];
            let lines: Vec<String> = rule.iter().chain(&facts).map(|line| quoted(line)).collect();
            dot += &format!("{index} [label=\"{}\"];\n", lines.join("\\n"));
            if let Some([left, right]) = node.children().filter(|_| depth < self.max_depth) {
                dot += &format!("{index} -> {left} [label=yes];\n{index} -> {right} [label=no];\n");
            }
        }
        Ok(dot + "}\n")
    }

    fn check(&self, tree: &Tree) -> Result<(), Error> {
        let lists = [
            ("feature_names", self.feature_names, tree.features),
            ("class_names", self.class_names, tree.width()),
        ];
        for (name, names, expected) in lists {
            let len = names.map_or(expected, <[String]>::len);
            let received = format_args!("of length {len}");
            ensure(len == expected, name, received, format_args!("{expected} names"))?;
        }
        ensure((1..=17).contains(&self.digits), "digits", self.digits, "from 1 to 17")
    }

    fn number(&self, value: f64) -> String {
        let rounded: f64 = format!("{value:.*e}", self.digits - 1).parse().unwrap_or(value);
        format!("{rounded:?}")
    }

    /// What holds for the rows that go left, and for those that go right.
    fn rules(&self, tree: &Tree, node: &Node) -> [String; 2] {
        let feature = node.feature as usize;
        let name =
            self.feature_names.map_or_else(|| format!("x[{feature}]"), |all| all[feature].clone());
        if let Some(set) = tree.category_sets.get(node.category_set as usize) {
            let codes: Vec<usize> =
                (0..256).filter(|code| set[code / 64] >> (code % 64) & 1 == 1).collect();
            return [format!("{name} in {codes:?}"), format!("{name} not in {codes:?}")];
        }
        if node.threshold == f64::INFINITY {
            return [format!("{name} is present"), format!("{name} is missing")];
        }
        let threshold = self.number(node.threshold);
        [format!("{name} <= {threshold}"), format!("{name} >  {threshold}")]
    }

    fn outcome(&self, tree: &Tree, index: usize) -> String {
        let values = &tree.values[index * tree.width()..][..tree.width()];
        if let Some(names) = self.class_names {
            return format!("class: {}", names[crate::model::link::likeliest(values) as usize]);
        }
        let numbers: Vec<String> = values.iter().map(|&value| self.number(value)).collect();
        format!("value: [{}]", numbers.join(", "))
    }
}

/// `text` as the inside of a DOT string, where `\` starts an escape and `&` an entity.
fn quoted(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n")
}
