//! The rare route of a formula's derivatives.

use crate::simd::{Lanes, OnLanes, Registers};

/// `results`, with those of the lanes in doubt taken from `careful` unless it gives NaN. `sources`
/// says which of its outputs stands for each result.
#[inline(always)]
pub fn mend<V: Lanes, const I: usize, const C: usize, const O: usize>(
    careful: impl OnLanes<I, C>,
    inputs: [V; I],
    mut results: [V; O],
    is_in_doubt: V::Condition,
    sources: [Option<usize>; O],
) -> [V; O] {
    if V::any(is_in_doubt) {
        let mut raw = [inputs[0].into_raw(); I];
        for at in 1..I {
            raw[at] = inputs[at].into_raw();
        }
        let mended = V::Raw::call_rarely(careful, raw);
        for at in 0..O {
            if let Some(source) = sources[at] {
                let mended = V::from_raw(mended[source]);
                results[at] = V::select(is_in_doubt & !mended.is_nan(), mended, results[at]);
            }
        }
    }
    results
}
