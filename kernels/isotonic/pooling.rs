//! Pooling adjacent violators, in linear time.

use punchcut::prelude::*;
use punchcut::simd::Float;

/// Runs of this many values are pooled on their own first, which threads can share.
const RUN: usize = 1 << 15;

/// Values that share one fitted value. They end before `end`, and start where the last pool ends.
#[derive(Clone, Copy)]
pub(super) struct Pool {
    pub(super) sum: f64,
    pub(super) weight: f64,
    pub(super) end: usize,
}

/// Merges each pool into those before it while their mean is higher. Means are compared by cross
/// products, which is faster than dividing.
#[inline(always)]
pub(super) fn pool(pools: impl Iterator<Item = Pool>) -> Vec<Pool> {
    let mut pools = pools.filter(|pool| pool.weight > 0.0);
    let Some(mut last) = pools.next() else { return Vec::new() };
    let mut done: Vec<Pool> = Vec::new();
    let merged = |before: Pool, after: Pool| {
        (before.sum * after.weight > after.sum * before.weight).then_some(Pool {
            sum: before.sum + after.sum,
            weight: before.weight + after.weight,
            end: after.end,
        })
    };
    for next in pools {
        let Some(both) = merged(last, next) else {
            done.push(std::mem::replace(&mut last, next));
            continue;
        };
        last = both;
        while let Some(both) = done.last().and_then(|&before| merged(before, last)) {
            last = both;
            done.pop();
        }
    }
    done.push(last);
    done
}

/// A power of two that brings the largest weight near 1, so that cross products stay in range.
pub(super) fn weight_unit(weights: Option<&[f64]>) -> f64 {
    let largest = weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
    2.0_f64.powi(-largest.log2().floor().clamp(-1000.0, 1000.0) as i32)
}

/// The fit of `sign · y`, passed through `finish`. A row of weight 0 takes the value of the next pool.
pub(super) fn fit_sequence<F: Float>(
    y: &[F],
    weights: Option<&[f64]>,
    sign: f64,
    finish: impl Fn(f64) -> f64 + Sync,
) -> Vec<F> {
    let unit = weight_unit(weights);
    let runs = prange(y.par_chunks(RUN)).enumerate().cost(8.0 * RUN as f64).map(|(run, y)| {
        let rows = y.iter().zip(run * RUN + 1..).map(|(&y, end)| Pool {
            sum: sign * y.into(),
            weight: 1.0,
            end,
        });
        match weights {
            Some(weights) => pool(rows.zip(&weights[run * RUN..]).map(|(row, weight)| Pool {
                sum: row.sum * (weight * unit),
                weight: weight * unit,
                ..row
            })),
            None => pool(rows),
        }
    });
    let mut pools = pool(runs.into_iter().flatten());
    pools.last_mut().into_iter().for_each(|last| last.end = y.len());
    let mut fitted = vec![F::default(); y.len()];
    prange(fitted.par_chunks_mut(RUN)).enumerate().cost(2.0 * RUN as f64).for_each(
        |(run, mut rest)| {
            let mut start = run * RUN;
            for pool in &pools[pools.partition_point(|pool| pool.end <= start)..] {
                let Some(part @ [_, ..]) = rest.split_off_mut(..rest.len().min(pool.end - start))
                else {
                    break;
                };
                part.fill(F::from_f64(finish(pool.sum / pool.weight)));
                start = pool.end;
            }
        },
    );
    fitted
}
