//! Several vectors as one.
//!
//! A long formula is one chain of dependent instructions, and a CPU cannot look far enough ahead
//! to start the next vector's. Evaluated on a group, the chains of its members alternate.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::{Lanes, OnLanes, Registers, VectorExp};

/// One, two or four vectors, or their conditions.
// Rust passes a small struct as one integer, and masks that were packed so stay out of mask
// registers. The alignment makes it too large for that.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub struct Group<V, const N: usize>(pub(crate) [V; N]);

/// `array::from_fn` for one, two or four values, as straight code with no closure to inline.
macro_rules! each {
    ($count:expr, $at:ident => $value:expr) => {{
        let $at = 0;
        let mut all = [$value; $count];
        if const { $count > 1 } {
            let $at = 1 % all.len();
            all[$at] = $value;
        }
        if const { $count > 2 } {
            let $at = 2 % all.len();
            all[$at] = $value;
            let $at = 3 % all.len();
            all[$at] = $value;
        }
        all
    }};
}
pub(crate) use each;

/// Forwards methods to each member. `#[fused]` cannot stamp a method's name.
macro_rules! members {
    ($($method:ident($($argument:ident),*)),* => $result:ty) => {$(
        #[inline(always)]
        fn $method(self $(, $argument: Self)*) -> $result {
            Group(each!(N, at => self.0[at].$method($($argument.0[at]),*)))
        }
    )*};
}

macro_rules! operators {
    ($($operator:ident::$method:ident($($argument:ident)?)),*) => {$(
        impl<V: Copy + $operator<Output = V>, const N: usize> $operator for Group<V, N> {
            type Output = Self;

            members! { $method($($argument)?) => Self }
        }
    )*};
}

operators! {
    Add::add(other), Sub::sub(other), Mul::mul(other), Div::div(other), Neg::neg(),
    BitAnd::bitand(other), BitOr::bitor(other), Not::not()
}

impl<V: Registers, const N: usize> Lanes for Group<V, N> {
    type Condition = Group<V::Condition, N>;
    type Exp = VectorExp<Self>;
    type Raw = Self;

    members! { less(other), less_equal(other), equal(other), is_nan() => Self::Condition }
    members! {
        abs(), copysign(sign), mul_add(a, b), sqrt(), floor(), ceil(), round(), round_ties_even(),
        trunc(), at_least(floor), at_most(ceiling), max_number(other), min_number(other) => Self
    }

    #[inline(always)]
    fn into_raw(self) -> Self {
        self
    }

    #[inline(always)]
    fn from_raw(raw: Self) -> Self {
        raw
    }

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self([self.0[0].constant(value); N])
    }

    #[inline(always)]
    fn select(condition: Self::Condition, yes: Self, no: Self) -> Self {
        Self(each!(N, at => V::select(condition.0[at], yes.0[at], no.0[at])))
    }

    #[inline(always)]
    fn any(Group(members): Self::Condition) -> bool {
        V::any(match N {
            1 => members[0],
            2 => members[0] | members[N - 1],
            _ => (members[0] | members[N / 4]) | (members[N / 2] | members[N - 1]),
        })
    }

    #[inline(always)]
    fn all(Group(members): Self::Condition) -> bool {
        V::all(match N {
            1 => members[0],
            2 => members[0] & members[N - 1],
            _ => (members[0] & members[N / 4]) & (members[N / 2] & members[N - 1]),
        })
    }

    #[inline(always)]
    fn exp_parts(self) -> Self::Exp {
        VectorExp::of(self)
    }

    fn each_pair(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let function: &dyn Fn(f64, f64) -> f64 = &function;
        Self(std::array::from_fn(|at| self.0[at].each_pair(other.0[at], function)))
    }
}

impl<V: Registers, const N: usize> Registers for Group<V, N> {
    type Element = V::Element;

    members! {
        and_bits(other), or_bits(other), xor_bits(other), add_bits(other), sub_bits(other) => Self
    }
    members! { has_bits(bits) => Self::Condition }

    #[inline(always)]
    fn has_fma() -> bool {
        V::has_fma()
    }

    #[inline(always)]
    fn pattern(self, bits: u64) -> Self {
        Self([self.0[0].pattern(bits); N])
    }

    #[inline(always)]
    fn shl_bits(self, count: u32) -> Self {
        Self(each!(N, at => self.0[at].shl_bits(count)))
    }

    #[inline(always)]
    fn shr_bits(self, count: u32) -> Self {
        Self(each!(N, at => self.0[at].shr_bits(count)))
    }

    #[inline(always)]
    fn scale_natively(self, k: Self) -> Option<Self> {
        Some(Self(each!(N, at => self.0[at].scale_natively(k.0[at])?)))
    }

    #[inline(always)]
    fn split_natively(self) -> Option<(Self, Self)> {
        let parts = each!(N, at => self.0[at].split_natively()?);
        Some((Self(each!(N, at => parts[at].0)), Self(each!(N, at => parts[at].1))))
    }

    #[inline(always)]
    fn outlined<R>(self, body: impl FnOnce() -> R) -> R {
        self.0[0].outlined(body)
    }

    #[cold]
    #[inline(never)]
    fn call_rarely<const I: usize, const O: usize>(
        function: impl OnLanes<I, O>,
        inputs: [Self; I],
    ) -> [Self; O] {
        let mut outputs = [inputs[0]; O];
        for at in 0..N {
            let results = V::call_rarely(function, inputs.map(|input| input.0[at]));
            for (output, result) in outputs.iter_mut().zip(results) {
                output.0[at] = result;
            }
        }
        outputs
    }
}
