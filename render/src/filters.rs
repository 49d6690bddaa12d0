//! The filters that Rust source needs.

use punchcut_codegen::Case;
use tera::{Error, Kwargs, State, Tera, TeraResult, Value};
use unicode_normalization::UnicodeNormalization;

pub(crate) fn register(tera: &mut Tera) {
    for (name, case) in
        [("snake", Case::Snake), ("camel", Case::Camel), ("screaming", Case::Screaming)]
    {
        // Rust reads an identifier in its composed form, so that is the one to write.
        tera.register_filter(name, move |text: &str, _: Kwargs, _: &State<'_>| {
            case.apply(text).nfc().collect::<String>()
        });
    }
    tera.register_filter("literal", |value: Value, arguments: Kwargs, _: &State<'_>| {
        literal(&value, arguments.get("type")?)
    });
}

/// `value` as Rust source that reads back exactly; as a float of the type `float`, if given.
fn literal(value: &Value, float: Option<&str>) -> TeraResult<String> {
    if let Some(items) = value.as_array() {
        let items = items.iter().map(|item| literal(item, float));
        return Ok(format!("[{}]", items.collect::<TeraResult<Vec<_>>>()?.join(", ")));
    }
    let text = value.to_string();
    match float {
        Some(ty) => typed_float(&text, ty),
        None if value.is_string() => Ok(proc_macro2::Literal::string(&text).to_string()),
        None if value.is_f64() => Ok(constant(&text, "f64").unwrap_or(text)),
        None if value.is_number() || value.is_bool() => Ok(text),
        None => Err(Error::message(format!(
            "`literal` takes a string, a number, a boolean or a list of them, not `{}`",
            value.name()
        ))),
    }
}

/// Rounds the decimal `text` once, straight to `ty`.
fn typed_float(text: &str, ty: &str) -> TeraResult<String> {
    let digits = text.trim_end_matches("f32").trim_end_matches("f64").replace('_', "");
    let rounded = match ty {
        "f32" => digits.parse::<f32>().map(|number| format!("{number:?}")),
        "f64" => digits.parse::<f64>().map(|number| format!("{number:?}")),
        _ => return Err(Error::message(format!("`type` is \"f32\" or \"f64\", not {ty:?}"))),
    };
    let rounded = rounded.map_err(|_| Error::message(format!("`{text}` is not a number")))?;
    if rounded.ends_with("inf") && digits.contains(|c: char| c.is_ascii_digit()) {
        return Err(Error::message(format!("`{text}` is too large for `{ty}`")));
    }
    Ok(constant(&rounded, ty).unwrap_or_else(|| format!("{rounded}_{ty}")))
}

fn constant(printed: &str, ty: &str) -> Option<String> {
    let name = match printed {
        "inf" => "INFINITY",
        "-inf" => "NEG_INFINITY",
        "NaN" => "NAN",
        _ => return None,
    };
    Some(format!("{ty}::{name}"))
}
