//! The derivatives of random formulas, against those that `tools/make_derivatives.py` wrote.

use proc_macro2::Span;
use punchcut::simd::Float;
use syn::{ItemFn, parse_quote};

use super::interpreter::evaluate;
use super::{Output, differentiate};
use crate::formula::callee::Callees;
use crate::formula::functions::{Function, Meaning};
use crate::formula::graph::{Graph, Id, Kind, Op};
use crate::formula::lower::{lower, pass_nan, untested};
use crate::formula::read::{Reader, Value};

/// A line for each formula, and then one for each point: y, raw, how many of the results `f32` can
/// tell, and the results. Those are the value and its derivatives.
fn table() -> String {
    std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/derivatives.txt"))
        .unwrap()
}

/// A limit of the chain rule: one factor of this hessian overflows an `f32`, though the product fits.
const OVERFLOWS: (&str, f64, &str) = ("raw.sigmoid().digamma()", -40.0, "f32");

/// A formula of `y`, `raw` and `d = raw - y`, in the forms that its generated code has.
struct Compiled {
    graph: Graph,
    value: Id,
    outputs: Vec<Output>,
}

impl Compiled {
    fn new(text: &str, is_loss: bool) -> Self {
        let callees: Callees = parse_quote! {
            (ramp) { fn ramp(x: f64) -> f64 { if x < 0.0 { return 0.0; } x } }
            (huber) { fn huber(x: f64) -> f64 { let a = x.abs(); if a <= 1.0 { 0.5 * a * a } else { a - 0.5 } } }
        };
        let source = format!("fn formula(y: f64, raw: f64) -> f64 {{ let d = raw - y; {text} }}");
        let function: ItemFn = syn::parse_str(&source).unwrap();
        let mut graph = Graph::new(true, Span::call_site());
        let inputs = [0, 1].map(|number| graph.leaf(Op::Input(number), Kind::Float));
        let read = Reader::new(&mut graph, &callees).formula(&function, &inputs.map(Value::One), 1);
        let value = read.unwrap_or_else(|_| panic!("cannot read {text}")).leaves()[0];
        let value = graph.plain_terms(&[value])[0];
        let nan_inputs = if is_loss { untested(&graph, &[value], &inputs) } else { Vec::new() };
        let mut outputs = differentiate(&mut graph, value, &inputs[1..], is_loss);
        let mut finish = |root: Id, count: usize| {
            let roots = graph.plain_terms(&[root]);
            let roots = pass_nan(&mut graph, &roots, count, &nan_inputs, &inputs);
            lower(&mut graph, &roots, is_loss)[0]
        };
        for output in &mut outputs {
            output.quick = finish(output.quick, 1);
            output.careful = output.careful.map(|careful| finish(careful, 0));
            output.ties.iter_mut().for_each(|tie| *tie = finish(*tie, 0));
        }
        let value = finish(value, 1);
        Self { graph, value, outputs }
    }

    /// The value and the derivatives. Each is mended only if it is in doubt itself.
    fn at<T: Float>(&self, y: f64, raw: f64) -> Vec<f64> {
        let of = |root| evaluate(&self.graph, &[root], &[y, raw].map(T::from_f64))[0];
        let of = |root| -> f64 { of(root).into() };
        let slopes = self.outputs.iter().map(|output| {
            let quick = of(output.quick);
            let is_in_doubt = output.may_absorb && !quick.is_finite()
                || output.ties.iter().any(|&tie| of(tie) == 1.0);
            let careful = output.careful.filter(|_| is_in_doubt).map(of);
            careful.filter(|careful| !careful.is_nan()).unwrap_or(quick)
        });
        [of(self.value)].into_iter().chain(slopes).collect()
    }
}

#[test]
fn random_formulas() {
    let table = table();
    let lines: Vec<&str> = table.lines().collect();
    let (mut checked, mut misses) = (0, Vec::new());
    for group in lines.chunk_by(|_, next| next.starts_with(' ')) {
        let forms = [true, false].map(|is_loss| Compiled::new(group[0], is_loss));
        for line in &group[1..] {
            let numbers: Vec<f64> =
                line.split_whitespace().map(|number| number.parse().unwrap()).collect();
            let (y, raw, in_f32, expected) =
                (numbers[0], numbers[1], numbers[2] as usize, &numbers[3..]);
            let results = forms.iter().flat_map(|form| {
                [
                    ("f64", 1e-6, form.at::<f64>(y, raw), expected),
                    ("f32", 1e-2, form.at::<f32>(y, raw), &expected[..in_f32]),
                ]
            });
            for (dtype, tolerance, got, expected) in results {
                let is_close = |(got, want): (&f64, &f64)| {
                    (got - want).abs() <= tolerance * (1.0 + want.abs())
                };
                // Where overflow or rounding spoils the value itself, nothing is promised.
                if expected.len() > 1 && is_close((&got[0], &expected[0])) {
                    checked += 1;
                    let is_right = got.iter().zip(expected).all(is_close);
                    if !is_right && (group[0], raw, dtype) != OVERFLOWS {
                        misses.push(format!(
                            "{} at ({y}, {raw}) in {dtype}: {got:?}, not {expected:?}",
                            group[0]
                        ));
                    }
                }
            }
        }
    }
    assert!(checked > 20_000, "{checked}");
    assert!(misses.is_empty(), "{} of {checked}:\n{}", misses.len(), misses.join("\n"));
}

#[test]
fn the_table_has_every_function_with_a_derivative() {
    let table = table();
    for function in Function::public() {
        let name = function.name();
        let has_none = matches!(function.meaning(), Meaning::Test | Meaning::Integer)
            || name.starts_with("wrapping_")
            || name.starts_with("is_");
        assert!(has_none || table.contains(&format!("(raw * d).{name}(")), "{name}");
    }
}
