//! Pooling adjacent violators, in linear time.

use punchcut::prelude::*;
use punchcut::simd::Float;

/// Runs of this many values are pooled on their own first, which threads can share.
const RUN: usize = 1 << 12;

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

/// Merges neighbours in pairs for as long as that shrinks the list. On noisy data [`pool`]
/// mispredicts a branch for each value, and this takes none.
fn thin(pools: &mut Vec<Pool>) {
    loop {
        let (count, mut kept) = (pools.len(), 0);
        for pair in 0..count / 2 {
            let (a, b) = (pools[2 * pair], pools[2 * pair + 1]);
            let merges = a.sum * b.weight > b.sum * a.weight;
            let mask = u64::from(merges).wrapping_neg();
            let masked = |value: f64| f64::from_bits(value.to_bits() & mask);
            let end = std::hint::select_unpredictable(merges, b.end, a.end);
            pools[kept] =
                Pool { sum: a.sum + masked(b.sum), weight: a.weight + masked(b.weight), end };
            pools[kept + 1] = b;
            kept += 2 - usize::from(merges);
        }
        pools.drain(kept..count / 2 * 2);
        if 8 * pools.len() >= 7 * count {
            return;
        }
    }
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
    let runs = prange(y.par_chunks(RUN)).enumerate().cost(5.0 * RUN as f64).scratch(Vec::new);
    let runs = runs.map(|pools, (run, y)| {
        let rows = y.iter().zip(run * RUN + 1..).map(|(&y, end)| Pool {
            sum: sign * y.into(),
            weight: 1.0,
            end,
        });
        pools.extend(rows);
        if let Some(weights) = weights {
            for (row, weight) in pools.iter_mut().zip(&weights[run * RUN..]) {
                (row.sum, row.weight) = (row.sum * (weight * unit), weight * unit);
            }
            pools.retain(|row| row.weight > 0.0);
        }
        thin(pools);
        pool(pools.drain(..))
    });
    let mut pools = pool(runs.into_iter().flatten());
    pools.last_mut().into_iter().for_each(|last| last.end = y.len());
    let mut fitted = vec![F::default(); y.len()];
    prange(fitted.par_chunks_mut(RUN)).enumerate().cost(0.5 * RUN as f64).for_each(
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
