//! Checks the reader against a folder of ROOT files and the `expected.json` that uproot made of them.
//!
//! `cargo run -p punchcut-bulkio --example check_expected FOLDER`

use std::error::Error;
use std::path::PathBuf;

use punchcut::AnySlice;
use punchcut_bulkio::{Array, File, Item, Selection, Tree};
use serde_json::{Value, json};

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn crc(bytes: &[u8]) -> Value {
    format!("{:08x}", crc32fast::hash(bytes)).into()
}

fn check(array: &Array<'_>, expected: &Value) -> Result<(), Box<dyn Error>> {
    let layout = array.dtypeshape();
    let same = |key: &str, found: Value| match expected.get(key) {
        Some(wanted) if *wanted != found => Err(format!("{key} is {found}, not {wanted}")),
        _ => Ok(()),
    };
    let (kind, dtype) = match &layout.item {
        Item::Record(_) => ("record", "record".into()),
        Item::Text => ("string", "uint8".into()),
        Item::Number(dtype) => {
            let name = dtype.name().replace('i', "int").replace('u', "uint").replace('f', "float");
            (if layout.is_variable { "variable" } else { "fixed" }, name)
        }
        _ => return Err(format!("it is of type {layout}").into()),
    };
    same("kind", kind.into())?;
    same("dtype", Value::String(dtype))?;
    same("entries", array.entries().into())?;
    same("shape", json!(array.shape()))?;
    same("crc32", crc(array.bytes()))?;
    let counts =
        array.offsets().unwrap_or_default().windows(2).map(|pair| (pair[1] - pair[0]) as u32);
    same("counts_crc32", crc(&counts.flat_map(u32::to_le_bytes).collect::<Vec<_>>()))?;
    for (name, field) in members(&expected["fields"]) {
        check(&array.field(name)?, field)?;
    }
    if let (Some(wanted), Some(tolerance)) =
        (expected["values"].as_array(), expected["tolerance"].as_f64())
    {
        let found = match array.storage() {
            AnySlice::F32(values) => values.iter().map(|&value| value.into()).collect(),
            _ => array.values::<f64>()?.to_vec(),
        };
        let is_near = |(found, wanted): (&f64, &Value)| {
            wanted.as_f64().is_some_and(|wanted| (found - wanted).abs() <= tolerance)
        };
        if found.len() != wanted.len() || !found.iter().zip(wanted).all(is_near) {
            return Err(format!("values are {found:?}").into());
        }
    }
    Ok(())
}

fn check_branch(tree: &Tree, path: &str, expected: &Value) -> Result<(), Box<dyn Error>> {
    let arrays = tree.arrays([path])?;
    let whole = arrays.get(path)?;
    let mut streamed = Vec::new();
    for cluster in
        tree.iterate(Selection::new([path]).entries(..whole.dtypeshape().entries).step(7))
    {
        streamed.extend_from_slice(cluster?.2.get(path)?.bytes());
    }
    if streamed == whole.bytes() {
        check(whole, expected)
    } else {
        Err("iterating gives other values".into())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder")?);
    let expected: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json"))?)?;
    let (mut checked, mut failed) = (0, 0);
    for (name, contents) in members(&expected) {
        let file = File::open(folder.join(name))?;
        for (tree_path, listed) in members(&contents["trees"]) {
            let tree = file.tree(tree_path)?;
            assert_eq!(listed["entries"], tree.entries(), "{name}: {tree_path}");
            assert_eq!(
                members(&listed["branches"]).count(),
                tree.branches().len(),
                "{name}: {tree_path}"
            );
            for (path, branch) in members(&listed["branches"]) {
                if branch["kind"] == "group" || branch["kind"] == "other" {
                    continue;
                }
                checked += 1;
                if let Err(error) = check_branch(&tree, path, branch) {
                    eprintln!("{name}: {tree_path}: {path}: {error}");
                    failed += 1;
                }
            }
        }
    }
    println!("{} of {checked} branches match", checked - failed);
    if failed == 0 && checked > 0 { Ok(()) } else { Err("the check failed".into()) }
}
