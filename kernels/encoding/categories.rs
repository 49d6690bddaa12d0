//! From values to codes, and from rows to folds.

use ndarray::{ArrayView1, Ix1};
use punchcut::prelude::*;
use punchcut::sets::Numbers;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;

use crate::Error;
use crate::model::{Rng, check_length, ensure};

/// The distinct values of `column` in the order in which they first come, and each row's index
/// among them. All NaNs are one value.
///
/// # Errors
/// If `column` is of `bool`.
pub fn factorize(column: AnyView<'_, Ix1>) -> Result<(AnyVec, Vec<u32>), Error> {
    Ok(distinct(column)?)
}

#[fused(N in Numbers, dispatch)]
fn distinct(column: ArrayView1<'_, N>) -> (Vec<N>, Vec<u32>) {
    let (mut values, mut codes) = (Vec::new(), FxHashMap::default());
    let rows = column.iter().map(|&value| {
        // Adding 0 turns -0 into 0. The hash looks at low bits, where a round float has none.
        let bits = if N == f32 || N == f64 {
            (if value.is_nan() { N::NAN } else { value + 0.0 }).to_bits().swap_bytes() as u64
        } else {
            value as u64
        };
        *codes.entry(bits).or_insert_with(|| {
            values.push(value);
            values.len() as u32 - 1
        })
    });
    let rows = rows.collect();
    (values, rows)
}

/// The fold of each row, for cross-fitting: `count` folds of equal size, and with `classes` of equal
/// shares of each class. With a `random_state` the rows are shuffled first.
///
/// # Errors
/// If `count` is below 2 or above `rows`, or `classes` has another length.
pub fn folds(
    rows: usize,
    classes: Option<&[u32]>,
    count: usize,
    random_state: Option<u64>,
) -> Result<Vec<u32>, Error> {
    ensure((2..=rows).contains(&count), "cv", count, format_args!("2 to n_samples={rows} folds"))?;
    check_length("classes", classes.map_or(rows, <[u32]>::len), rows)?;
    let mut order: Vec<u32> = (0..rows as u32).collect();
    if let Some(seed) = random_state {
        order.shuffle(&mut Rng::seed_from_u64(seed));
    }
    let class = |row: &u32| classes.map_or(0, |classes| classes[*row as usize]);
    order.sort_by_key(class);
    let (mut folds, mut dealt) = (vec![0; rows], 0);
    for members in order.chunk_by(|a, b| class(a) == class(b)) {
        // Each fold gets as many of the class as dealing all rows in turn would give it.
        let (before, mut rest) = (dealt, members);
        dealt += members.len();
        for fold in 0..count {
            let share = (dealt + count - 1 - fold) / count - (before + count - 1 - fold) / count;
            rest.split_off(..share)
                .into_iter()
                .flatten()
                .for_each(|&row| folds[row as usize] = fold as u32);
        }
    }
    Ok(folds)
}
