//! Substitution, scope, pruning and naming.

use downstream::types::Real;
use punchcut::prelude::*;

#[test]
fn items_of_every_kind() {
    #[fused(F in Real)]
    #[derive(Clone, Debug, PartialEq)]
    enum Tree {
        Leaf(F),
        F,
        Tree(Box<Tree>),
    }
    #[fused(F in Real)]
    impl stamp!(Tree<F>) {
        const BITS: u32 = F::bits;
    }
    #[fused(F in Real)]
    const LIMIT: F = F::RESET;
    #[fused(F in Real, name = "Pair{F.bits}")]
    struct Pair<'a, T>(&'a T, F);
    #[fused(F in Real)]
    fn pair(x: F) -> F {
        let pair = stamp!(Pair<F>, name = "Pair{F.bits}")(&x, x);
        pair.0 + pair.1
    }
    let tree = TreeF32::Tree(Box::new(TreeF32::Leaf(1.0)));
    assert!(tree != TreeF32::F && TreeF64::Tree(Box::new(TreeF64::Leaf(1.0))) != TreeF64::F);
    assert_eq!((TreeF32::BITS, TreeF64::BITS, LIMIT_F64), (32, 64, 1e-9));
    assert_eq!(
        (pair_f32(1.0), stamp!(pair::<f64>)(2.0), stamp!(downstream::total::<f64>)(&[3.0])),
        (2.0, 4.0, 3.0)
    );
}

#[test]
fn macro_bodies_attributes_and_format_strings_are_substituted() {
    #[fused(F in Real)]
    #[unsafe(export_name = "punchcut_test_{F}")]
    extern "C" fn size() -> usize {
        let values = vec![F::default(); 2];
        assert!(size_of::<F>() * 8 == F::bits, "{F} is odd");
        values.capacity() * size_of::<F>()
    }
    #[fused(F in Real)]
    fn text() -> [String; 3] {
        [format!("{F} {F.RESET} {{F}} {}", "{F}"), "{F}".to_owned(), F::name.to_owned()]
    }
    unsafe extern "C" {
        safe fn punchcut_test_f32() -> usize;
    }
    assert_eq!((punchcut_test_f32(), size_f64()), (8, 16));
    assert_eq!(text_f32(), ["f32 1e-6 {F} {F}", "{F}", "f32"]);
}

#[test]
fn inner_declarations_hide_an_axis() {
    #[fused(F in [u16])]
    fn sizes() -> [usize; 6] {
        fn of<F: Fn() -> u8>(_: F) -> usize {
            size_of::<F>()
        }
        struct Holder<F>(F);
        impl<F> Holder<F> {
            const SIZE: usize = size_of::<F>();
        }
        enum Letter {
            F = 9,
        }
        let aliased = {
            type F = u64;
            size_of::<F>()
        };
        let (pointer, fixed): (*const F, &'static F) = (std::ptr::null(), &0);
        [
            of(|| 0),
            Holder::<u32>::SIZE,
            aliased,
            Letter::F as usize,
            pointer.wrapping_add(1).addr(),
            size_of_val(&Holder(*fixed).0),
        ]
    }
    assert_eq!(sizes_u16(), [0, 4, 8, 9, 2, 2]);
}

#[test]
fn branches_on_types_are_removed_before_type_checking() {
    #[fused(N in [u8 { SIGNED = false }, i32 { SIGNED = true }, f64 { SIGNED = true }])]
    fn describe(x: N, flag: bool) -> [u32; 5] {
        let chain = if N == f64 {
            x.sqrt() as u32
        } else if flag {
            100
        } else if N != u8 {
            x.unsigned_abs()
        } else {
            x.count_ones()
        };
        let column = if N::SIGNED && N::bits < 64 { (-x) as u32 & 1 } else { 7 };
        let mixed = if !(N == u8 || N == i32) && x.is_finite() { 1 } else { 0 };
        let matched = match N {
            u8 | i32 => x.leading_zeros(),
            _ => x.floor() as u32,
        };
        let guarded = match flag {
            false if N == u8 => 1,
            _ => 0,
        };
        [chain, column, mixed, matched, guarded]
    }
    assert_eq!(describe_u8(9, false), [2, 7, 0, 4, 1]);
    assert_eq!(describe_i32(-9, false), [9, 1, 0, 0, 0]);
    assert_eq!(describe_f64(9.0, true), [3, 7, 1, 9, 0]);
    assert_eq!(describe_u8(9, true)[0], 100);
}

#[test]
fn a_condition_keeps_its_effects() {
    #[fused(N in [u8, i8])]
    fn calls() -> (u32, bool) {
        let mut count = 0;
        let mut next = || {
            count += 1;
            Some(std::ops::Range { start: 0, end: count })
        };
        let mut is_taken = false;
        if next().is_some() && N == i8 {
            is_taken = true;
        }
        if N == u8
            && let Some(std::ops::Range { end, .. }) = next()
        {
            assert_eq!(end, 2);
        }
        (count, is_taken)
    }
    assert_eq!((calls_u8(), calls_i8()), ((2, false), (1, true)));
}

#[fused(I in [u8, u32], F in Real)]
mod kernels {
    pub const SHARED: usize = 2;

    pub struct Total {
        pub sum: F,
    }

    pub fn sum(x: &[F]) -> F {
        if let [first, rest @ ..] = x { first + sum(rest) } else { 0.0 }
    }

    pub fn total(rows: &[&[F]]) -> Total {
        let sum: F = rows.iter().copied().map(sum).sum();
        Total { sum }
    }

    pub struct Table {
        pub sum: fn(&[F]) -> F,
    }

    pub const TABLE: Table = Table { sum };

    pub fn shadowed() -> F {
        let sum = |_: &[F]| -1.0;
        sum(&[1.0])
    }

    #[fused(name = "pick_{I.bits}_{F.bits}", dispatch)]
    pub fn pick(x: &[F], at: I) -> F {
        self::sum(&x[at as usize..][..SHARED])
    }
}

#[test]
fn a_modules_items_take_only_the_axes_they_use() {
    assert_eq!(
        (kernels::total_f32(&[&[1.0, 2.0], &[3.0]]).sum, kernels::shadowed_f64()),
        (6.0, -1.0)
    );
    assert_eq!((kernels::TABLE_F64.sum)(&[1.0, 2.0]), 3.0);
    assert_eq!(kernels::pick_8_64(&[1.0, 2.0, 3.0], 1), 5.0);
    assert_eq!(kernels::pick((&[1.0_f32, 2.0]).into(), 0_u32.into()), Ok(AnyScalar::F32(3.0)));
}

#[test]
fn members_and_columns_may_be_any_type_or_expression() {
    types! {
        Containers = [Vec<u8> { SIZE = 1 + 2, LOW = -1_i32 }, Text: String { SIZE = 4, LOW = -2_i32 }, [u8; 2] { SIZE = 0, LOW = 0_i32 }];
    }
    #[fused(C in Containers)]
    fn make() -> (usize, i32) {
        (C::default().len() + C::SIZE * 2, C::LOW.abs())
    }
    assert_eq!([make_vec_u8(), make_text(), make_u82()], [(6, 1), (8, 2), (2, 0)]);
}
