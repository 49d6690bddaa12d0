//! What a search keeps of the points that it meets.

use std::collections::BinaryHeap;

/// The state of one query.
pub(crate) trait Reduction {
    type Output: Send;

    /// Whether it wants each two points only once, with either as the query. All then have one bound.
    const IS_SYMMETRIC: bool = false;

    /// No point with a larger key is wanted any more. It never grows.
    fn bound(&self) -> f64;
    /// Takes a point whose key is at most the bound. Points come in any order.
    fn offer(&mut self, point: u32, key: f64);
    fn finish(self) -> Self::Output;

    /// The memory that it holds.
    fn bytes(&self) -> usize;

    /// Whether this point could not change the result, however near it is.
    #[inline(always)]
    fn ignores(&self, _point: u32) -> bool {
        false
    }

    /// Offers a point that a screen has let through, if its exact key is within the bound.
    #[inline(always)]
    fn consider(&mut self, point: u32, key: impl FnOnce() -> f64) {
        if let Some(key) = (!self.ignores(point)).then(key).filter(|&key| key <= self.bound()) {
            self.offer(point, key);
        }
    }

    /// Whether no point in this node of a tree could change the result.
    #[inline(always)]
    fn is_settled(&mut self, _node: usize) -> bool {
        false
    }

    /// Notes if this node of a tree is settled. Each point in it is one of `points`, or in a node that is.
    #[inline(always)]
    fn settle(&mut self, _node: usize, _points: &[u32]) {}
}

/// The `k` nearest points. Keys are not negative, so their bits are in their order.
pub(crate) struct Nearest {
    kept: BinaryHeap<(u64, u32)>,
    excluded: Option<u32>,
}

impl Nearest {
    pub(crate) fn new(k: usize, excluded: Option<u32>) -> Self {
        Self { kept: vec![(f64::INFINITY.to_bits(), u32::MAX); k].into(), excluded }
    }
}

impl Reduction for Nearest {
    type Output = Vec<(u64, u32)>;

    #[inline(always)]
    fn bound(&self) -> f64 {
        self.kept.peek().map_or(-1.0, |farthest| f64::from_bits(farthest.0))
    }

    #[inline]
    fn offer(&mut self, point: u32, key: f64) {
        if let Some(mut farthest) = self
            .kept
            .peek_mut()
            .filter(|farthest| (key.to_bits(), point) < **farthest && Some(point) != self.excluded)
        {
            *farthest = (key.to_bits(), point);
        }
    }

    fn bytes(&self) -> usize {
        self.kept.capacity() * size_of::<(u64, u32)>()
    }

    fn finish(self) -> Self::Output {
        let mut kept = self.kept.into_vec();
        kept.sort_unstable();
        kept
    }
}

/// All points up to a key, nearest first.
pub(crate) struct Within {
    pub(crate) bound: f64,
    pub(crate) kept: Vec<(u64, u32)>,
    pub(crate) excluded: Option<u32>,
}

impl Reduction for Within {
    type Output = Vec<(u64, u32)>;

    #[inline(always)]
    fn bound(&self) -> f64 {
        self.bound
    }

    #[inline(always)]
    fn offer(&mut self, point: u32, key: f64) {
        if Some(point) != self.excluded {
            self.kept.push((key.to_bits(), point));
        }
    }

    fn bytes(&self) -> usize {
        self.kept.capacity() * size_of::<(u64, u32)>()
    }

    fn finish(mut self) -> Self::Output {
        self.kept.sort_unstable();
        self.kept
    }
}
