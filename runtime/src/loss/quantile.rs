//! Weighted quantiles in linear time.

/// The `level` quantile of `(value, weight)` pairs, which it reorders; `None` if no weight is positive.
///
/// Weight 2 is the value twice and weight 0 is no value. Where the level falls exactly between two
/// values it gives their midpoint, so the median of (1, 2, 3, 4) is 2.5.
pub fn weighted_quantile(pairs: &mut [(f64, f64)], level: f64) -> Option<f64> {
    let weight = |pairs: &[(f64, f64)]| pairs.iter().map(|pair| pair.1).sum::<f64>();
    let mut kept = 0;
    for at in 0..pairs.len() {
        pairs.swap(kept, at);
        kept += usize::from(pairs[kept].1 > 0.0);
    }
    let pairs = &mut pairs[..kept];
    let mut total = weight(pairs);
    if total == f64::INFINITY {
        pairs.iter_mut().for_each(|pair| pair.1 *= 2.0_f64.powi(-64));
        total = weight(pairs);
    }
    // Sums in another order differ by rounding, which must not decide a tie.
    let slack = 8.0 * f64::EPSILON * total;
    let (mut low, mut high, mut wanted) = (0, kept.checked_sub(1)?, level * total);
    while low < high {
        let middle = (low + high) / 2;
        pairs[low..=high].select_nth_unstable_by(middle - low, |a, b| a.0.total_cmp(&b.0));
        let below = weight(&pairs[low..=middle]);
        if below >= wanted - slack {
            high = middle;
        } else {
            (low, wanted) = (middle + 1, wanted - below);
        }
    }
    let (value, own_weight) = pairs[low];
    let next = (own_weight <= wanted + slack)
        .then(|| pairs[low + 1..].iter().map(|pair| pair.0).reduce(f64::min))
        .flatten();
    Some(next.map_or(value, |next| value.midpoint(next)))
}
