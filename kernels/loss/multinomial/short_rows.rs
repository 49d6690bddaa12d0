//! Few classes: a vector holds one class of a group of rows, so every lane is busy.

use punchcut::simd::{Float, Lanes, Simd, Vector};

use super::kernel::{Normalizer, Rows, Total, store};
use super::transpose::Transposer;

pub(super) const MAX_CLASSES: usize = 32;
/// Each pass covers this many groups, so that their chains of instructions overlap.
const GROUPS: usize = 3;

/// `K` is the number of classes, or [`MAX_CLASSES`] for any number up to that.
#[inline(always)]
pub(super) fn evaluate<S: Simd, T: Float, const K: usize>(simd: S, rows: Rows<'_, T>) {
    let classes = if K < MAX_CLASSES { K } else { rows.classes.min(K) };
    let (lanes, zero) = (Vector::<S, T>::LEN, Vector::<S, T>::splat(simd, T::default()));
    let (mut tiles, mut hessians) = ([[zero; K]; GROUPS], [zero; K]);
    let transposer = Transposer::<S, T, K>::new(simd);
    for first in (0..rows.y.len()).step_by(GROUPS * lanes) {
        let (mut targets, mut tops, mut gaps) =
            ([[zero; 2]; GROUPS], [zero; GROUPS], [zero; GROUPS]);
        for (group, tile) in tiles.iter_mut().enumerate() {
            let row = first + group * lanes;
            transposer
                .read(rows.raw.get(row * classes..).unwrap_or_default(), &mut tile[..classes]);
            targets[group] = rows.targets(simd, row);
            let (mut top, mut chosen, mut class) = (tile[0], tile[0], zero);
            // punchcut: allow(bounds-check) once a group of rows
            for &raw in &tile[1..classes] {
                class = class + zero.constant(1.0);
                (top, chosen) =
                    (top.max(raw), Vector::select(targets[group][0].equal(class), raw, chosen));
            }
            (tops[group], gaps[group]) = (top, top - chosen);
        }
        let mut totals = [Total { largest: zero, rest: zero }; GROUPS];
        for class in 0..classes {
            for (group, tile) in tiles.iter_mut().enumerate() {
                tile[class] = (tile[class] - tops[group]).exp();
                totals[group] = totals[group].add(tile[class]);
            }
        }
        for (group, tile) in tiles.iter_mut().enumerate() {
            let (row, [y, weight], tile) =
                (first + group * lanes, targets[group], &mut tile[..classes]);
            let normalizer = Normalizer::new(totals[group].rest, weight);
            if row < rows.value.len() {
                store(normalizer.value(gaps[group]), rows.value, row);
            }
            if row * classes < rows.hessian.len() {
                for (hessian, &e) in hessians.iter_mut().zip(&*tile) {
                    *hessian = normalizer.hessian(e);
                }
                transposer.write(&hessians[..classes], &mut rows.hessian[row * classes..]);
            }
            if row * classes < rows.gradient.len() {
                let mut class = zero;
                for e in &mut *tile {
                    (*e, class) =
                        (normalizer.gradient(*e, y.equal(class)), class + zero.constant(1.0));
                }
                transposer.write(tile, &mut rows.gradient[row * classes..]);
            }
        }
    }
}
