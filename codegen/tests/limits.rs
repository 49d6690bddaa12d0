//! Limits, growth, and input that is not what a macro expects.

use proc_macro2::{TokenStream, TokenTree};
use punchcut_codegen::{derive_record, formula, fused, set};

fn tokens(text: &str) -> TokenStream {
    text.parse().unwrap()
}

fn loss(body: &str) -> String {
    formula::loss(TokenStream::new(), tokens(&format!("fn f(y: f64, x: f64) -> f64 {{ {body} }}")))
        .to_string()
}

fn vectorize(args: TokenStream, item: TokenStream) -> TokenStream {
    formula::vectorize(args, item, "here")
}

fn kernel(body: &str) -> String {
    formula::kernel(TokenStream::new(), tokens(&format!("fn f(x: &mut [f64]) {{ {body} }}")))
        .to_string()
}

fn lane_loop(body: &str) -> String {
    kernel(&format!("for i in lanes(0..x.len()) {{ {body} }}"))
}

#[test]
fn expansion_grows_linearly_with_lets() {
    // Each step uses the last one three times, so a tree would triple.
    let size = |lets: usize| {
        loss(&format!("{} x", "let x = (x * y + x).tanh() / x;".repeat(lets))).len() as f64
    };
    assert!(size(100) > 50.0 * (size(2) - size(1)) && size(400) < 4.4 * size(100));
}

#[test]
fn oversized_formulas_are_refused() {
    assert!(loss(&format!("{} x", "let x = x + y;".repeat(3000))).contains("at most 20000 tokens"));
    assert!(loss(&format!("{} x", "x + ".repeat(50_000))).contains("at most 1000 tokens"));
    assert!(
        loss(&format!("{}x{}", "(".repeat(200), ")".repeat(200))).contains("at most 64 brackets")
    );
}

#[test]
fn oversized_lane_loops_are_refused() {
    assert!(lane_loop(&"x[i] += 1.0;".repeat(3000)).contains("at most 20000 tokens"));
    assert!(
        lane_loop(&format!("x[i] = {} 1.0;", "y + ".repeat(50_000)))
            .contains("at most 1000 tokens")
    );
    for (open, close) in [("(", ")"), ("if x[i] > 0.0 {", "}"), ("for _ in 0..2 {", "}")] {
        let nested = format!("{}x[i] = 1.0{}", open.repeat(200), close.repeat(200));
        assert!(lane_loop(&nested).contains("at most 64 brackets"), "{open}");
    }
}

#[test]
fn a_kernel_may_be_long_but_not_deep() {
    let long = format!("rows.for_each(|y| {{ {} }});", "x[0] += y;".repeat(5000));
    assert!(!kernel(&long).contains("compile_error"));
    assert!(kernel(&format!("{} 1.0;", "y + ".repeat(50_000))).contains("at most 1000 tokens"));
    assert!(
        kernel(&format!("{}{}", "{".repeat(2000), "}".repeat(2000)))
            .contains("at most 64 brackets")
    );
}

#[test]
fn lane_loops_near_the_limits_expand() {
    let nested = format!("{}x[i] = 1.0{}", "if x[i] > 0.0 {".repeat(60), "}".repeat(60));
    for body in [nested, format!("x[i] = {} 1.0;", "y + ".repeat(490))] {
        assert!(!lane_loop(&body).contains("compile_error"));
    }
}

#[test]
fn the_limit_on_copies_is_quick_and_can_be_raised() {
    let axes = |count: usize| {
        (0..count).map(|axis| format!("A{axis} in [u8, u16, u32, u64],")).collect::<String>()
    };
    let expand = |args: String| fused::fused(tokens(&args), tokens("fn f() {}")).to_string();
    assert!(expand(axes(40)).contains("the limit is 256"));
    assert_eq!(expand(axes(5) + "max_copies = 1024").matches("fn f_").count(), 1024);
}

/// `code` with each of its tokens, at any depth, left out in turn.
fn omissions(code: TokenStream) -> Vec<TokenStream> {
    let trees: Vec<TokenTree> = code.into_iter().collect();
    let with = |at: usize, tree: Option<TokenTree>| {
        trees[..at].iter().cloned().chain(tree).chain(trees[at + 1..].iter().cloned()).collect()
    };
    let mut all = Vec::new();
    for (at, tree) in trees.iter().enumerate() {
        all.push(with(at, None));
        if let TokenTree::Group(group) = tree {
            all.extend(omissions(group.stream()).into_iter().map(|inner| {
                with(at, Some(proc_macro2::Group::new(group.delimiter(), inner).into()))
            }));
        }
    }
    all
}

#[test]
fn no_macro_panics_on_damaged_input() {
    type Expand = fn(TokenStream, TokenStream) -> TokenStream;
    let samples: [(Expand, &str, &str); 10] = [
        (
            fused::fused,
            r#"I in [i32, L: i64], F in [f32 { A = f64, R = -1.0 }], except = [(i32, _)], name = "f{I}{F.bits}", python"#,
            r#"#[doc = "{F}"] fn f(r#i: &[I], (a, b): (u8, u8), x: ArrayView1<F>) -> Result<(Vec<F::A>, I), E> {
                m!(if F == f32 && !(I::bits < 64 || a) { stamp!(g::<F>, name = "g{F}") } else if let S { a } = b { f(1) } else { fn h<F>() {} });
                m!(match F { f32 | f64 => F::R, _ => { enum E { F } } }); }"#,
        ),
        (
            fused::fused,
            "F in [f32, Vec<u8>]",
            "mod m { struct S(F); #[fused(dispatch)] fn r#f(s: S) { r#f(s) } const _: S = f; impl S {} }",
        ),
        (
            formula::loss,
            "link = Log, constant = Quantile(p), requires(y > p, p > 0.0), crate = a::b",
            "fn r#f(y: f64, x: f64, p: f64) -> f64 { let (a, _) = if p > y { (x, 1e400) } else { (-y, C) }; if p == 1.0 { gradient!(a); a.powi(-2) } else { softplus(x).clamp(a, p) } }",
        ),
        (vectorize, "crate = a", "fn _f(x: f64) -> f64 { x.hypot(2.0_f64.ln()) }"),
        (
            vectorize,
            "",
            "fn r#f(mut n: u32, x: f64) -> (u32, [f64; 2]) { let mut a = [x; 2]; for k in (0..2).rev() { a[k] += T[k]; } while n > 1 { if n & 1 == 0 { return (n, a); } n /= 3; } (n, a) }",
        ),
        (
            formula::kernel,
            "token = s, crate = a::b",
            "fn r#f(x: &[f32], m: M, out: &mut [u8]) -> f32 { static S: u8 = 0; let (mut sum, mut best, mut at) = (0.0, 0.0, 0);
                rows.for_each(|r| for i in lanes(1..x.len()) { let mut v = x[i - 1] * m.a[[r, i]]; if v < 0.0 { continue; }
                    for (k, w) in W.iter().enumerate() { v += w * x[i + k]; } loop { v /= 2.0; if v < 1.0 { break; } }
                    if v > best { best = v; at = i; } sum += v.max(1.0); out[i] = v as u8; }); sum }",
        ),
        (formula::kernel, "on = s", "fn f(&self, s: S) { for i in lanes(0..9) { if let Some(w) = w { y[i] = a::g(w[i]); } } }"),
        (
            |_, item| set::types(item, ""),
            "",
            "pub A = [f32 { B = crate::C<u8, u8> }, Unit: (), &'static str]; D = [u8]",
        ),
        (
            |_, item| set::derive_fused(item, ""),
            "",
            "#[punchcut(crate = a)] enum E<'a> { #[columns(A = 1)] B(&'a u8), r#C(u8) }",
        ),
        (|_, item| derive_record(item), "", "struct R { r#a: u8, b: [f32; 2] }"),
    ];
    for (expand, args, item) in samples {
        let (args, item) = (tokens(args), tokens(item));
        let damaged = omissions(args.clone()).into_iter().map(|args| (args, item.clone()));
        for (args, item) in
            damaged.chain(omissions(item.clone()).into_iter().map(|item| (args.clone(), item)))
        {
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                expand(args.clone(), item.clone())
            }));
            assert!(outcome.is_ok_and(|output| !output.is_empty()), "#[{args}] {item}");
        }
    }
}
