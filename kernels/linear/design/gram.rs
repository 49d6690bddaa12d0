//! Weighted Gram matrices. Only the lower triangle is worked out, which is half the work of a
//! general matrix product, and rows are packed once for any number of weightings.

use ndarray::ArrayView2;
use punchcut::simd::{Float, Lanes, Simd, Vector, dispatch};

/// The most rows in a [`Panel`]: two strips of them fit the first-level cache.
pub(in crate::linear) const PANEL_ROWS: usize = 96;
const WIDTH: usize = 16;
const TILE_ROWS: usize = 4;

/// The side of the square that holds the Gram matrix of `columns` columns.
pub(in crate::linear) fn gram_side(columns: usize) -> usize {
    columns.next_multiple_of(WIDTH)
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Cells([f64; WIDTH]);

/// A few rows, cut into strips of columns.
#[derive(Default)]
pub(in crate::linear) struct Panel {
    strips: Vec<Cells>,
    weighted: Vec<Cells>,
    row: Vec<f64>,
    columns: usize,
}

impl Panel {
    /// Takes the rows of `x` less `shift`, each followed by its `extra` columns.
    pub(in crate::linear) fn fill<F: Float, const N: usize>(
        &mut self,
        x: ArrayView2<'_, F>,
        shift: Option<&[f64]>,
        extra: impl Fn(usize) -> [f64; N],
    ) {
        let (rows, features) = x.dim();
        self.columns = features + N;
        self.row.resize(gram_side(self.columns), 0.0);
        self.strips.resize(rows * self.row.len() / WIDTH, Cells::default());
        dispatch!(_simd => for (at, row) in x.rows().into_iter().enumerate() {
            match row.to_slice() {
                Some(row) => self.row.iter_mut().zip(row).for_each(|(to, &from)| *to = from.into()),
                // punchcut: allow(bounds-check) once an element, but only in a strided row
                None => (0..features).for_each(|column| self.row[column] = row[column].into()),
            }
            for (value, shift) in self.row.iter_mut().zip(shift.unwrap_or_default()) {
                *value -= shift;
            }
            // punchcut: allow(bounds-check) once a row
            self.row[features..][..N].copy_from_slice(&extra(at));
            for (strip, cells) in self.row.as_chunks().0.iter().enumerate() {
                // punchcut: allow(bounds-check) once a strip of a row
                self.strips[strip * rows + at] = Cells(*cells);
            }
        });
    }

    /// Adds the outer product of each row, times its weight, to the lower triangle of `gram`.
    /// Cells above the diagonal are left with no meaning.
    pub(in crate::linear) fn add_to(&mut self, weights: &[f64], gram: &mut [f64]) {
        self.weighted.resize(weights.len(), Cells::default());
        dispatch!(simd => self.add_on(simd, weights, gram));
    }

    #[inline(always)]
    fn add_on<S: Simd>(&mut self, simd: S, weights: &[f64], gram: &mut [f64]) {
        let (side, span) = (self.row.len(), 2 * Vector::<S, f64>::LEN);
        for (high, strip) in self.strips.chunks(weights.len()).enumerate() {
            for ((to, from), weight) in self.weighted.iter_mut().zip(strip).zip(weights) {
                for cell in 0..WIDTH {
                    to.0[cell] = weight * from.0[cell];
                }
            }
            let groups = (self.columns - high * WIDTH).min(WIDTH).div_ceil(TILE_ROWS);
            for (low, strip) in self.strips.chunks(weights.len()).enumerate().take(high + 1) {
                for group in 0..groups {
                    for part in 0..WIDTH / span {
                        let (row, column) = (group * TILE_ROWS, part * span);
                        // punchcut: allow(bounds-check) once a tile
                        let tile = &mut gram[(high * WIDTH + row) * side + low * WIDTH + column..];
                        add_tile(simd, (&self.weighted, row), (strip, column), tile, side);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn add_tile<S: Simd>(
    simd: S,
    (left, row): (&[Cells], usize),
    (right, column): (&[Cells], usize),
    tile: &mut [f64],
    side: usize,
) {
    let lanes = Vector::<S, f64>::LEN;
    assert!(row <= WIDTH - TILE_ROWS && column <= WIDTH - 2 * lanes);
    let mut sums = [[Vector::<S, f64>::splat(simd, 0.0); 2]; TILE_ROWS];
    for (left, right) in left.iter().zip(right) {
        let first = Vector::load(simd, &right.0[column..]);
        let second = Vector::load(simd, &right.0[column + lanes..]);
        for (at, sums) in sums.iter_mut().enumerate() {
            let factor = Vector::splat(simd, left.0[row + at]);
            *sums = [first.mul_add(factor, sums[0]), second.mul_add(factor, sums[1])];
        }
    }
    for (at, sums) in sums.into_iter().enumerate() {
        for (half, sum) in sums.into_iter().enumerate() {
            // punchcut: allow(bounds-check) once a vector, after the tile's loop over rows
            let cells = &mut tile[at * side + half * lanes..];
            // punchcut: allow(bounds-check) the same vector
            (Vector::load(simd, cells) + sum).store(cells);
        }
    }
}
