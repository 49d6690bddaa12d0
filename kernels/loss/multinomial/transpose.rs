//! Between rows that follow one another in memory, and vectors that hold one column each.

use punchcut::simd::fearless_simd::SimdBase;
use punchcut::simd::{Float, Lanes, Simd, Vector};

use super::kernel::{load, store};

/// The most lanes that a vector has.
const MAX_LANES: usize = 16;

type Bytes<S, T> =
    <<T as punchcut::simd::fearless_simd::SimdFloatElement>::Native<S> as SimdBase<S>>::ByteVector;

/// Transposes rows of `K` columns if `K` is 2, 3 or 4, and of any number otherwise.
///
/// Three is coprime to the number of lanes, so in three vectors of rows each lane holds each column
/// once. A column is then one blend and one permutation away.
pub(super) struct Transposer<S: Simd, T: Float, const K: usize> {
    /// `lane % 3`
    phase: Vector<S, T>,
    gather: [Bytes<S, T>; 3],
    scatter: [Bytes<S, T>; 3],
}

impl<S: Simd, T: Float, const K: usize> Transposer<S, T, K> {
    const LANES: usize = Vector::<S, T>::LEN;
    /// For each column, the byte permutations from its blend to its rows, and back.
    const PERMUTATIONS: [[[u8; 64]; 2]; 3] = {
        let (mut tables, size, mut index) = ([[[0; 64]; 2]; 3], size_of::<T>(), 0);
        while index < 3 * Self::LANES * size {
            let (column, byte) = (index % 3, index / 3);
            let blended = (byte / size * 3 + column) % Self::LANES * size + byte % size;
            (tables[column][0][byte], tables[column][1][blended]) = (blended as u8, byte as u8);
            index += 1;
        }
        tables
    };

    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        let mut tables = [[Bytes::<S, T>::splat(simd, 0); 3]; 2];
        for column in 0..3 {
            for (way, table) in tables.iter_mut().enumerate() {
                table[column] = SimdBase::from_slice(
                    simd,
                    &Self::PERMUTATIONS[column][way][..Bytes::<S, T>::LEN],
                );
            }
        }
        let phase = Vector::from_fn(
            simd,
            #[inline(always)]
            |lane| T::from_f64((lane % 3) as f64),
        );
        Self { phase, gather: tables[0], scatter: tables[1] }
    }

    /// The lanes of the `vector`th vector of rows that hold `column`.
    #[inline(always)]
    fn holds(&self, vector: usize, column: usize) -> <Vector<S, T> as Lanes>::Condition {
        self.phase.equal(self.phase.constant(((column + 2 * vector * Self::LANES) % 3) as f64))
    }

    /// Fills `columns` from the rows that start at `values`. Missing rows are zeros.
    #[inline(always)]
    pub(super) fn read(&self, values: &[T], columns: &mut [Vector<S, T>]) {
        let simd = self.phase.simd();
        if const { K > 4 } {
            return simd.vectorize(
                #[inline(always)]
                || read_squares(simd, values, columns),
            );
        }
        let flat = [
            load(simd, values, 0),
            load(simd, values, Self::LANES),
            load(simd, values, 2 * Self::LANES),
            load(simd, values, 3 * Self::LANES),
        ];
        match columns {
            [a, b] => [*a, *b] = deinterleave(flat[0], flat[1]),
            [a, b, c, d] => {
                let (front, back) =
                    (deinterleave(flat[0], flat[1]), deinterleave(flat[2], flat[3]));
                ([*a, *c], [*b, *d]) =
                    (deinterleave(front[0], back[0]), deinterleave(front[1], back[1]));
            }
            _ => {
                for (index, column) in columns.iter_mut().enumerate() {
                    let blended = Vector::select(
                        self.holds(0, index),
                        flat[0],
                        Vector::select(self.holds(1, index), flat[1], flat[2]),
                    );
                    *column = Vector(blended.0.swizzle_dyn(self.gather[index]));
                }
            }
        }
    }

    /// The reverse of [`Self::read`]. It may spill into the rows that follow, so write rows in order.
    #[inline(always)]
    pub(super) fn write(&self, columns: &[Vector<S, T>], values: &mut [T]) {
        if const { K > 4 } {
            return self.phase.simd().vectorize(
                #[inline(always)]
                || write_squares(columns, values),
            );
        }
        let mut flat = [self.phase; 4];
        match *columns {
            [a, b] => [flat[0], flat[1]] = interleave(a, b),
            [a, b, c, d] => {
                let (even, odd) = (interleave(a, c), interleave(b, d));
                ([flat[0], flat[1]], [flat[2], flat[3]]) =
                    (interleave(even[0], odd[0]), interleave(even[1], odd[1]));
            }
            _ => {
                let mut blended = [self.phase; 3];
                for (index, blended) in blended.iter_mut().enumerate() {
                    *blended = Vector(columns[index].0.swizzle_dyn(self.scatter[index]));
                }
                for (index, flat) in flat[..3].iter_mut().enumerate() {
                    *flat = Vector::select(
                        self.holds(index, 0),
                        blended[0],
                        Vector::select(self.holds(index, 1), blended[1], blended[2]),
                    );
                }
            }
        }
        for (index, &vector) in flat[..K.min(4)].iter().enumerate() {
            store(vector, values, index * Self::LANES);
        }
    }
}

#[inline(always)]
fn interleave<S: Simd, T: Float>(a: Vector<S, T>, b: Vector<S, T>) -> [Vector<S, T>; 2] {
    let (low, high) = a.0.interleave(b.0);
    [Vector(low), Vector(high)]
}

#[inline(always)]
fn deinterleave<S: Simd, T: Float>(a: Vector<S, T>, b: Vector<S, T>) -> [Vector<S, T>; 2] {
    let (even, odd) = a.0.deinterleave(b.0);
    [Vector(even), Vector(odd)]
}

#[inline(always)]
fn transposed<S: Simd, T: Float>(
    mut square: [Vector<S, T>; MAX_LANES],
) -> [Vector<S, T>; MAX_LANES] {
    let lanes = Vector::<S, T>::LEN;
    for _ in 0..lanes.ilog2() {
        let before = square;
        for index in 0..lanes / 2 {
            [square[2 * index], square[2 * index + 1]] =
                interleave(before[index], before[index + lanes / 2]);
        }
    }
    square
}

#[inline(always)]
fn read_squares<S: Simd, T: Float>(simd: S, values: &[T], columns: &mut [Vector<S, T>]) {
    let (lanes, width) = (Vector::<S, T>::LEN, columns.len());
    for (block, columns) in columns.chunks_mut(lanes).enumerate() {
        let values = values.get(block * lanes..).unwrap_or_default();
        let mut square = [Vector::splat(simd, T::default()); MAX_LANES];
        if values.len() >= (lanes - 1) * width + lanes {
            for (row, vector) in square[..lanes].iter_mut().enumerate() {
                // punchcut: allow(bounds-check) once a row; it runs beside the shuffles
                *vector = Vector::load(simd, &values[row * width..]);
            }
        } else {
            let mut last = square;
            for (row, vector) in last[..lanes].iter_mut().enumerate() {
                *vector = load(simd, values, row * width);
            }
            square = last;
        }
        for (index, &vector) in transposed(square)[..lanes].iter().enumerate() {
            if let Some(column) = columns.get_mut(index) {
                *column = vector;
            }
        }
    }
}

/// What the last block spills over the start of the next row, the first block then replaces.
#[inline(always)]
fn write_squares<S: Simd, T: Float>(columns: &[Vector<S, T>], values: &mut [T]) {
    let (lanes, width) = (Vector::<S, T>::LEN, columns.len());
    for (block, columns) in columns.chunks(lanes).enumerate().rev() {
        let mut square = [columns[0]; MAX_LANES];
        for (index, vector) in square[..lanes].iter_mut().enumerate() {
            // punchcut: allow(bounds-check) once a row; it runs beside the shuffles
            *vector = columns[index.min(columns.len() - 1)];
        }
        // punchcut: allow(bounds-check) once a row; it runs beside the shuffles
        let (square, values) = (transposed(square), &mut values[block * lanes..]);
        if values.len() >= (lanes - 1) * width + lanes {
            for (row, vector) in square[..lanes].iter().enumerate() {
                vector.store(&mut values[row * width..]);
            }
        } else {
            for (row, vector) in square.into_iter().take(lanes).enumerate() {
                store(vector, values, row * width);
            }
        }
    }
}
