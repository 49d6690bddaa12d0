//! Union-find that threads can share. The root of a set is its lowest member, in whatever order it was joined.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub(super) struct DisjointSets(Vec<AtomicU32>);

impl DisjointSets {
    pub(super) fn new(len: usize) -> Self {
        Self((0..len as u32).map(AtomicU32::new).collect())
    }

    #[inline(always)]
    pub(super) fn parent(&self, member: u32) -> u32 {
        // punchcut: allow(bounds-check) a gather
        self.0[member as usize].load(Relaxed)
    }

    pub(super) fn root(&self, mut member: u32) -> u32 {
        loop {
            let parent = self.parent(member);
            let grandparent = self.parent(parent);
            if parent == grandparent {
                return parent;
            }
            // Any ancestor is a right parent, so a race here loses only the shortcut.
            self.0[member as usize].store(grandparent, Relaxed);
            member = grandparent;
        }
    }

    /// Joins the sets of `a` and `b`, and returns the root.
    pub(super) fn join(&self, mut a: u32, mut b: u32) -> u32 {
        loop {
            (a, b) = (self.root(a), self.root(b));
            let (low, high) = (a.min(b), a.max(b));
            if low == high
                || self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok()
            {
                return low;
            }
        }
    }
}
