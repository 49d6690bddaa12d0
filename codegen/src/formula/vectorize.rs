//! `#[vectorize]`: the array forms beside the scalar function, and its source for its callers.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Error, Token};

use super::Request;
use super::callee::{Callee, Callees};
use super::cases::Cases;
use super::emit::{Emitted, Emitter, Part, allowed_lints, find_integer};
use super::graph::{Graph, Id, Kind, Op};
use super::lane_loop::LaneLoop;
use super::print::local;
use super::read::{Constant, Read, Reader, Value};
use super::signature::{Declaration, Shape};
use crate::options::{Errors, Runtime, each_option};

#[derive(Default)]
struct Options {
    /// The arguments that `gradient(..)` names.
    variables: Vec<Ident>,
    runtime: Runtime,
}

impl Options {
    fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut options = Self::default();
        each_option(tokens, errors, |input| {
            if input.peek(Token![crate]) {
                options.runtime = Runtime::parse(input)?;
                return Ok(());
            }
            let key: Ident = input.parse()?;
            if key != "gradient" || !input.peek(syn::token::Paren) {
                return Err(Error::new(key.span(), "expected `gradient(x, ..)` or `crate = path`"));
            }
            let names;
            syn::parenthesized!(names in input);
            options.variables.extend(Punctuated::<Ident, Token![,]>::parse_terminated(&names)?);
            Ok(())
        });
        options
    }
}

/// The loops of a formula.
#[derive(Default)]
struct Loops {
    items: TokenStream,
    /// For the value, and then for the value with its gradient: the cost, and the functions of a
    /// block in `f32` and in `f64`.
    blocks: Vec<(u32, [TokenStream; 2])>,
    constants: Vec<Constant>,
}

struct Formula<'a> {
    declaration: &'a Declaration,
    private: &'a TokenStream,
    /// The name and the type of each number that it takes.
    inputs: Vec<(String, &'a Ident)>,
    /// The numbers of those that it has a gradient in.
    variables: Vec<usize>,
}

pub(super) fn expand(request: &Request) -> TokenStream {
    let mut errors = Errors::default();
    let options = Options::parse(request.args.clone(), &mut errors);
    let Some(mut declaration) = Declaration::parse(request.item.clone(), &mut errors) else {
        return errors.into_tokens();
    };
    let private = &options.runtime.private();
    let formula = Formula::new(&declaration, private, &options.variables, &mut errors);
    let read =
        if declaration.is_sound { formula.loops(&request.callees).map(Some) } else { Ok(None) };
    let loops = match request.settle(read, &quote!(vectorize), private, &mut errors) {
        Ok(loops) => loops.flatten(),
        Err(fetch) => return fetch,
    };
    let is_sound = loops.is_some();
    let array_forms = formula.array_forms(loops.unwrap_or_default());
    declaration.is_sound = is_sound;
    let scalar = declaration.scalar_function(private, &TokenStream::new());
    let function = declaration.function;
    let (vis, name) = (function.vis.clone(), function.sig.ident.clone());
    let source = Callee { function, callees: request.callees.clone() }.into_token_stream();
    let (errors, offer) =
        (errors.into_tokens(), crate::callback::declare(&[], &vis, &name, &request.place, &source));
    quote!(#errors #scalar #array_forms #offer)
}

/// The element type of the arrays for a number of type `ty`.
fn element(ty: &Ident) -> Ident {
    match &*ty.to_string() {
        "f64" => format_ident!("PunchcutF"),
        "usize" => format_ident!("u64"),
        "isize" => format_ident!("i64"),
        _ => ty.clone(),
    }
}

impl<'a> Formula<'a> {
    fn new(
        declaration: &'a Declaration,
        private: &'a TokenStream,
        variables: &[Ident],
        errors: &mut Errors,
    ) -> Self {
        let inputs = declaration.arguments.iter().enumerate().flat_map(|(at, argument)| {
            argument
                .shape
                .labels(Some(&argument.pattern), &format!("argument {at}"))
                .into_iter()
                .zip(argument.shape.leaves())
        });
        let inputs: Vec<(String, &Ident)> = inputs.collect();
        let variables = variables.iter().filter_map(|variable| {
            let found = inputs
                .iter()
                .position(|(name, ty)| syn::ext::IdentExt::unraw(variable) == name && *ty == "f64");
            let message = match declaration.result {
                Shape::Number(_) => "this is no `f64` argument of the formula",
                _ => "a gradient is of one number, and this formula returns several",
            };
            errors.keep(
                found
                    .filter(|_| matches!(declaration.result, Shape::Number(_)))
                    .ok_or_else(|| Error::new(variable.span(), message)),
            )
        });
        Self { declaration, private, variables: variables.collect(), inputs }
    }

    fn loops(&self, callees: &Callees) -> Read<Loops> {
        let Declaration { function, arguments, result, .. } = self.declaration;
        let mut graph = Graph::new(true, function.sig.ident.span());
        let inputs: Vec<Id> = self
            .inputs
            .iter()
            .enumerate()
            .map(|(number, (_, ty))| graph.leaf(Op::Input(number), Kind::of_type(&ty.to_string())))
            .collect();
        let mut leaves = inputs.iter().copied();
        let arguments: Vec<Value> = arguments
            .iter()
            .map(|argument| argument.shape.value(&mut |_| leaves.next().unwrap_or_default()))
            .collect();
        let mut reader = Reader::new(&mut graph, callees);
        let values = reader.formula(function, &arguments, 0)?.leaves();
        let constants = reader.constants;
        let other_type =
            self.inputs.iter().map(|(_, ty)| *ty).chain(result.leaves()).find(|ty| *ty != "f64");
        let loops = match other_type.map(Ident::span).or(find_integer(&graph, &values).map(|id| graph[id].span)) {
            None => self.float_loops(graph, &inputs, values),
            Some(_) if self.variables.is_empty() => self.lane_loop(callees)?,
            Some(span) => return Err(Error::new(span, "a formula with a gradient computes in floats; keep what differs by sample in an `f64`").into()),
        };
        Ok(Loops { constants, ..loops })
    }

    fn float_loops(&self, mut graph: Graph, inputs: &[Id], values: Vec<Id>) -> Loops {
        let private = self.private;
        let variables: Vec<Id> = self.variables.iter().map(|&number| inputs[number]).collect();
        let mut parts = vec![Part {
            marker: quote!(#private::part::Value),
            outputs: (0..values.len()).collect(),
        }];
        if !variables.is_empty() {
            parts.push(Part {
                marker: quote!(#private::part::ValueGradient),
                outputs: (0..=variables.len()).collect(),
            });
        }
        let origin = self.declaration.function.sig.ident.span();
        let mut emitter = Emitter {
            graph: &mut graph,
            inputs,
            variables: &variables,
            nan_inputs: None,
            parts: &parts,
            private,
            origin,
            emitted: Emitted::default(),
        };
        let case = emitter.choose(&Cases::Leaf(values), &|case| case);
        let Emitted { cases, costs, .. } = emitter.emitted;
        let blocks = parts.iter().zip(costs).map(|(Part { marker, outputs }, cost)| {
            let (arity, count, inputs, outputs) = (inputs.len(), outputs.len(), local("inputs"), local("outputs"));
            let block = |ty| quote!(|#inputs, #outputs| #private::map_block::<#ty, #marker, #arity, #count>(punchcut_case(), #inputs, #outputs));
            (cost, [quote!(f32), quote!(f64)].map(block))
        });
        let items = quote!(#(#cases)* #[inline(always)] fn punchcut_case() -> PunchcutCase0 #case);
        Loops { items, blocks: blocks.collect(), constants: Vec::new() }
    }

    /// A formula with integers or conditions is a lane loop that calls it.
    fn lane_loop(&self, callees: &Callees) -> Read<Loops> {
        let (Declaration { function, arguments, result, .. }, private) =
            (self.declaration, self.private);
        let (name, results) = (&function.sig.ident, result.leaves());
        let named = |stem: &str, count: usize| {
            (0..count)
                .map(|at| format_ident!("__{stem}{at}", span = name.span()))
                .collect::<Vec<_>>()
        };
        let (inputs, outputs, values) = (
            named("input", self.inputs.len()),
            named("output", results.len()),
            named("value", results.len()),
        );
        let cast =
            |ty: &Ident, to: &Ident| ty.to_string().ends_with("size").then(|| quote!(as #to));
        let mut loads = inputs.iter().zip(&self.inputs).map(|(input, (_, ty))| {
            let cast = cast(ty, ty);
            quote!(#input[at] #cast)
        });
        let arguments: Vec<TokenStream> =
            arguments.iter().map(|argument| argument.shape.arrange(&mut loads)).collect();
        let pattern = result.arrange(&mut values.iter().map(ToTokens::to_token_stream));
        let casts = results.iter().map(|ty| cast(ty, &element(ty)));
        let keyword = Token![for](name.span());
        let looped = syn::parse2(
            quote!(#keyword at in 0..0 { let #pattern = #name(#(#arguments),*); #(#outputs[at] = #values #casts;)* }),
        )?;
        let itself = Callee { function: function.clone(), callees: callees.clone() };
        let read = LaneLoop::read(&looped, &Callees(vec![(name.clone().into(), itself)]), true)?;

        let (simd, all_inputs, all_outputs, first) =
            (local("simd"), local("inputs"), local("outputs"), &inputs[0]);
        let body = read.print(&simd, &quote!(0..#first.len()), &quote!(PUNCHCUT_UNITS), private);
        let (input_types, output_types) =
            (self.inputs.iter().map(|(_, ty)| element(ty)), results.iter().map(|ty| element(ty)));
        let (input_numbers, output_numbers) = (0..inputs.len(), 0..outputs.len());
        let items = quote! {
            #[inline(always)]
            fn punchcut_block<PunchcutS: #private::Simd, PunchcutF: #private::Float, const PUNCHCUT_UNITS: usize>(
                #simd: PunchcutS,
                #all_inputs: &[#private::AnySlice<'_>],
                #all_outputs: &mut [#private::AnySliceMut<'_>],
            ) {
                #(let #inputs = #private::input::<#input_types>(#all_inputs, #input_numbers);)*
                #(let #outputs = #private::output::<#output_types>(#all_outputs, #output_numbers);)*
                #body
            }
        };
        let types: Vec<&Ident> = self.inputs.iter().map(|(_, ty)| *ty).chain(results).collect();
        let has_floats = types.iter().any(|ty| *ty == "f64");
        let has_wide_integers =
            types.iter().any(|ty| ["i64", "u64", "isize", "usize"].contains(&&*ty.to_string()));
        let block = |ty: TokenStream, is_wide| {
            let units = Literal::usize_unsuffixed(read.units(is_wide));
            quote!(|#all_inputs, #all_outputs| #private::dispatch!(#simd => punchcut_block::<_, #ty, #units>(#simd, #all_inputs, #all_outputs)))
        };
        // With no float among its arrays, a call is always in `f64`.
        let single = if has_floats {
            block(quote!(f32), has_wide_integers)
        } else {
            quote!(|_, _| ::core::unreachable!())
        };
        let blocks =
            vec![(read.cost(), [single, block(quote!(f64), has_floats || has_wide_integers)])];
        Ok(Loops { items, blocks, constants: Vec::new() })
    }

    fn array_forms(&self, Loops { items, mut blocks, constants }: Loops) -> TokenStream {
        let (Declaration { function, arguments, result, .. }, private) =
            (self.declaration, self.private);
        let (vis, name, lints) = (&function.vis, &function.sig.ident, allowed_lints());
        // After an error these stand in, so that the callers do not fail too.
        blocks.resize(2, (0, [quote!(|_, _| ()), quote!(|_, _| ())]));
        let slot = |label: &str, ty: &Ident| {
            let element = element(ty);
            let dtype = if ty == "f64" {
                quote!(None)
            } else {
                quote!(Some(<#element as #private::Element>::DTYPE))
            };
            quote!((#label, ::core::option::Option::#dtype))
        };
        let inputs: Vec<TokenStream> =
            self.inputs.iter().map(|(label, ty)| slot(label, ty)).collect();
        let table = |outputs: Vec<TokenStream>,
                     (cost, [single, double]): &(u32, [TokenStream; 2])| {
            quote!(#private::Vectorized { inputs: &[#(#inputs),*], outputs: &[#(#outputs),*], picoseconds: #cost, single: #single, double: #double })
        };
        let value_table = table(
            result
                .labels(None, "out")
                .iter()
                .zip(result.leaves())
                .map(|(label, ty)| slot(label, ty))
                .collect(),
            &blocks[0],
        );

        // Each takes its own name where it has one, for the docs and for editors.
        let named = |stem: &str, count: usize| {
            (0..count).map(|at| local(&format!("{stem}{at}"))).collect::<Vec<Ident>>()
        };
        let operands: Vec<Ident> = self
            .inputs
            .iter()
            .zip(named("input", inputs.len()))
            .map(|((label, _), spare)| syn::parse_str(label).unwrap_or(spare))
            .collect();
        let declare =
            |shape: &Shape, names: &mut dyn Iterator<Item = TokenStream>, ty: TokenStream| {
                let (pattern, ty) = (
                    shape.arrange(names),
                    shape.type_with(&quote!(impl ::core::convert::Into<#private::#ty<'a>>)),
                );
                quote!(#pattern: #ty)
            };
        let mut names = operands.iter().map(ToTokens::to_token_stream);
        let declared: Vec<TokenStream> = arguments
            .iter()
            .map(|argument| declare(&argument.shape, &mut names, quote!(Operand)))
            .collect();
        let converted = |names: &[Ident]| quote!(&mut [#(::core::convert::Into::into(#names)),*]);
        let targets = |shape: &Shape, stem: &str| {
            let names = if let Shape::Number(_) = shape {
                vec![local(stem)]
            } else {
                named(stem, shape.leaves().len())
            };
            (
                declare(shape, &mut names.iter().map(ToTokens::to_token_stream), quote!(Target)),
                names,
            )
        };
        let ((out, outs), operands) = (targets(result, "out"), converted(&operands));
        let (out_list, sums) = (converted(&outs), named("sum", outs.len()));
        let (sum_type, sum_value) = (
            result.type_with(&quote!(f64)),
            result.arrange(&mut sums.iter().map(ToTokens::to_token_stream)),
        );
        let (outcome, axis) = (quote!(::core::result::Result<(), #private::Error>), local("axis"));

        let gradient = (!self.variables.is_empty()).then(|| {
            let float = || Shape::Number(format_ident!("f64"));
            let shape = if self.variables.len() == 1 {
                float()
            } else {
                Shape::Tuple(vec![float(); self.variables.len()])
            };
            let ((value, values), (gradient, slopes)) =
                (targets(&float(), "value"), targets(&shape, "gradient"));
            let labels = ["value".to_owned()].into_iter().chain(shape.labels(None, "gradient"));
            let (table, list) = (
                table(
                    labels.map(|label| slot(&label, &format_ident!("f64"))).collect(),
                    &blocks[1],
                ),
                converted(&[values, slopes].concat()),
            );
            let variables: Vec<String> = self
                .variables
                .iter()
                .map(|&number| format!("`{}`", self.inputs[number].0))
                .collect();
            let about = format!(
                "Writes the formula's value, and its derivatives in {}.",
                variables.join(", ")
            );
            quote! {
                static PUNCHCUT_GRADIENT: #private::Vectorized = #table;

                impl #name {
                    #[doc = #about]
                    ///
                    /// # Errors
                    /// As [`Self::map`].
                    #[inline]
                    #vis fn value_gradient<'a>(#(#declared,)* #value, #gradient) -> #outcome {
                        PUNCHCUT_GRADIENT.map(#operands, #list)
                    }
                }
            }
        });
        let constants = constants.iter().map(|Constant { name, code, is_array }| {
            let (values, ty) =
                if *is_array { (quote!(&#code), None) } else { (quote!(&[#code]), Some(code)) };
            let element =
                quote!(<#private::Code<{ #private::code_of(#values) }> as #private::Coded>::Type);
            match ty {
                Some(value) => quote!(#[doc(hidden)] pub const #name: #element = #value;),
                None => quote!(#[doc(hidden)] pub const #name: &'static [#element] = #values;),
            }
        });
        let about = format!("The array forms of [`{name}()`].");
        quote! {
            #[doc = #about]
            #[derive(Clone, Copy, Debug)]
            #[allow(non_camel_case_types, dead_code, unreachable_pub)]
            #vis enum #name {}

            #lints
            #[allow(unreachable_pub)]
            const _: () = {
                #items

                static PUNCHCUT_VALUE: #private::Vectorized = #value_table;

                impl #name {
                    #(#constants)*

                    /// Writes the formula's value for each element. An argument is an array, one
                    /// number, or `InPlace`; they broadcast as NumPy's do.
                    ///
                    /// # Errors
                    /// If a shape or a dtype does not fit; nothing is written then.
                    #[inline]
                    #vis fn map<'a>(#(#declared,)* #out) -> #outcome {
                        PUNCHCUT_VALUE.map(#operands, #out_list)
                    }

                    /// Adds up the formula's values in `f64`, to the same bits on any number of threads.
                    ///
                    /// # Errors
                    /// As [`Self::map`].
                    #[inline]
                    #vis fn sum<'a>(#(#declared),*) -> ::core::result::Result<#sum_type, #private::Error> {
                        PUNCHCUT_VALUE.sum(#operands).map(|[#(#sums,)* ..]| #sum_value)
                    }

                    /// As [`Self::sum`], but along one axis, into a float array of the other axes.
                    ///
                    /// # Errors
                    /// As [`Self::map`].
                    #[inline]
                    #vis fn sum_axis<'a>(#(#declared,)* #axis: #private::ndarray::Axis, #out) -> #outcome {
                        PUNCHCUT_VALUE.sum_axis(#operands, #axis, #out_list)
                    }
                }

                #gradient
            };
        }
    }
}
