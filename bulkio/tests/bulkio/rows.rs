//! `recarray`.

use punchcut::Record;
use punchcut_bulkio::Selection;

use crate::{assert_fails, events, tree};

#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[repr(C, packed)]
struct Row {
    b: bool,
    grid: [[f32; 3]; 2],
    /// A leaf of a leaf list.
    ids: [i32; 2],
    /// A member of a split class.
    weight: f64,
    x: f64,
}

#[test]
fn structs_are_filled_by_field_name() {
    let row = |entry: i32| {
        let v = entry - 100;
        let grid = [[0, 1, 2], [3, 4, 5]].map(|row| row.map(|k| (v + k) as f32));
        Row {
            b: entry % 3 == 0,
            grid,
            ids: [v, v + 1],
            weight: f64::from(entry) / 4.0,
            x: f64::from(v) / 4.0,
        }
    };
    for tree in events() {
        let rows = tree.recarray::<Row>(Selection::all().entries(3..190)).unwrap();
        assert_eq!(rows, (3..190).map(row).collect::<Vec<_>>());
    }
}

#[test]
fn a_field_must_have_its_branchs_type() {
    #[derive(Clone, Copy, Record)]
    struct Narrow {
        ranged: f32,
    }
    #[derive(Clone, Copy, Record)]
    struct Variable {
        hits: f32,
    }
    let tree = tree("zstd.root", "events");
    assert_fails(tree.recarray::<Narrow>(Selection::all()), &["`ranged`", "f32", "f64"]);
    assert_fails(tree.recarray::<Variable>(Selection::all()), &["fixed size `hits`"]);
}

#[test]
fn fields_can_be_chosen_at_run_time() {
    let tree = tree("lzma.root", "events");
    let rows = tree.any_recarray(["u8", "point", "grid"]).unwrap();
    assert_eq!(
        rows.dtypeshape().to_string(),
        "{u8: u8, point.x: f64, point.ok: bool, point.ids: i32[2], point.q: i16, grid: f32[2][3]}"
    );
    let columns = tree.arrays(["grid", "i16"]).unwrap();
    assert_eq!(rows.field("grid").unwrap().storage(), columns.get("grid").unwrap().storage());
    assert_eq!(rows.field("point.q").unwrap().storage(), columns.get("i16").unwrap().storage());
    assert_fails(tree.any_recarray(["u8", "hits"]), &["`hits`", "list of f32"]);
}
