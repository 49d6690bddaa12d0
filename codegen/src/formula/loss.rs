//! `#[loss]`: a struct of the parameters that implements `Loss`, and `ScalarLoss` if a row has one
//! target and one raw prediction.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Error, Expr};

use super::Request;
use super::callee::Callees;
use super::cases::{Cases, MAX_CASES};
use super::emit::{Emitted, Emitter, Part, allowed_lints, find_integer};
use super::graph::{Graph, Id, Kind, Op};
use super::loss_options::Options;
use super::lower::untested;
use super::print::{Dialect, Printer, local};
use super::read::{Read, Reader, Value};
use super::signature::{Argument, Declaration, Shape};
use super::slopes::differentiate;
use crate::Case;
use crate::options::Errors;
use crate::tokens::mentions;

/// A loss whose arguments have been checked.
struct Loss {
    declaration: Declaration,
    parameters: Vec<Ident>,
    graph: Graph,
    /// The targets of a row, and then its raw predictions.
    inputs: Vec<Id>,
    targets: usize,
    /// How the scalar function spells each input.
    spellings: Vec<TokenStream>,
}

impl Loss {
    fn parse(item: TokenStream, errors: &mut Errors) -> Option<Self> {
        let declaration = Declaration::parse(item, errors)?;
        let sig = &declaration.function.sig;
        let is_floats = |shape: &Shape| match shape {
            Shape::Number(ty) => ty == "f64",
            Shape::Array(parts) => matches!(&parts[0], Shape::Number(ty) if ty == "f64"),
            Shape::Tuple(_) => false,
        };
        let is_float = |shape: &Shape| is_floats(shape) && matches!(shape, Shape::Number(_));
        let (data, parameters) = declaration.arguments.split_at_checked(2).unwrap_or_default();
        let names: Option<Vec<Ident>> = parameters
            .iter()
            .map(|argument| argument.name().filter(|_| is_float(&argument.shape)).cloned())
            .collect();
        let (Some(parameters), [y, raw], true) = (
            names,
            data,
            is_float(&declaration.result) && data.iter().all(|argument| is_floats(&argument.shape)),
        ) else {
            let message = "a loss takes `(y: f64, raw: f64)`, or an array of `f64` for either, and then its parameters as named `f64`s; it returns an `f64`";
            errors.push(Error::new(sig.paren_token.span.join(), message));
            return None;
        };
        let spellings: Vec<TokenStream> = [y, raw].into_iter().flat_map(spellings).collect();
        let mut graph = Graph::new(true, sig.ident.span());
        let inputs =
            (0..spellings.len()).map(|number| graph.leaf(Op::Input(number), Kind::Float)).collect();
        Some(Self {
            targets: y.shape.leaves().len(),
            declaration,
            parameters,
            graph,
            inputs,
            spellings,
        })
    }

    fn predictions(&self) -> &[Id] {
        &self.inputs[self.targets..]
    }

    fn read(&mut self, callees: &Callees) -> Read<Id> {
        let parameters: Vec<Id> = self
            .parameters
            .iter()
            .map(|name| self.graph.symbol(quote!(#name), Kind::Float))
            .collect();
        let mut leaves = self.inputs.iter().copied().chain(parameters);
        let arguments: Vec<Value> = self
            .declaration
            .arguments
            .iter()
            .map(|argument| argument.shape.value(&mut |_| leaves.next().unwrap_or_default()))
            .collect();
        let predictions = self.predictions().len();
        let value = Reader::new(&mut self.graph, callees)
            .formula(&self.declaration.function, &arguments, predictions)?
            .leaves()[0];
        match find_integer(&self.graph, &[value]) {
            Some(id) => Err(Error::new(
                self.graph[id].span,
                "a loss computes in floats; keep what differs by sample in an `f64`",
            )
            .into()),
            None => Ok(value),
        }
    }

    /// Whether `condition` names the argument of this number, or a part of it.
    fn is_on(&self, argument: usize, condition: &Expr) -> bool {
        let spellings = if argument == 0 {
            &self.spellings[..self.targets]
        } else {
            &self.spellings[self.targets..]
        };
        spellings
            .iter()
            .filter_map(|spelling| spelling.clone().into_iter().next())
            .any(|name| mentions(condition.to_token_stream(), &name.to_string()))
    }

    fn is_on_targets(&self, condition: &Expr) -> bool {
        self.is_on(0, condition)
    }

    fn is_scalar(&self) -> bool {
        self.inputs.len() == 2
    }
}

/// An expression for each number of an argument, or nothing where its pattern drops it.
fn spellings(argument: &Argument) -> Vec<TokenStream> {
    let name = |pattern: &syn::Pat| {
        if let syn::Pat::Ident(name) = pattern {
            name.ident.to_token_stream()
        } else {
            TokenStream::new()
        }
    };
    let element = |at: usize| match (&argument.pattern, argument.name()) {
        (syn::Pat::Slice(array), _) => array.elems.get(at).map(name).unwrap_or_default(),
        (_, array) => array.map(|array| quote!(#array[#at])).unwrap_or_default(),
    };
    match &argument.shape {
        Shape::Array(parts) => (0..parts.len()).map(element).collect(),
        _ => vec![name(&argument.pattern)],
    }
}

pub(super) fn expand(request: &Request) -> TokenStream {
    let mut errors = Errors::default();
    let mut options = Options::parse(request.args.clone(), &mut errors);
    let Some(mut loss) = Loss::parse(request.item.clone(), &mut errors) else {
        return errors.into_tokens();
    };
    check_options(&loss, &mut options, &mut errors);
    let read =
        if loss.declaration.is_sound { loss.read(&request.callees).map(Some) } else { Ok(None) };
    let value = match request.settle(read, &quote!(loss), &options.runtime.private(), &mut errors) {
        Ok(value) => value.flatten(),
        Err(fetch) => return fetch,
    };
    loss.declaration.is_sound = value.is_some();
    // After an error a stand-in keeps the users of the loss from failing too.
    let value = loss.graph.rewrite(&[value.unwrap_or(loss.inputs[0])], |graph, id, operands| {
        if graph[id].op == Op::Live { graph.truth(true) } else { graph.with_operands(id, operands) }
    });
    let nan_inputs = untested(&loss.graph, &value, &loss.inputs);
    let cases = Cases::of(&mut loss.graph, value).unwrap_or_else(|| {
        let message = format!("the conditions on parameters make more than {MAX_CASES} cases; split this formula in two");
        errors.push(Error::new(loss.declaration.function.sig.ident.span(), message));
        Cases::Leaf(vec![loss.inputs[0]])
    });
    let (errors, code) = (errors.into_tokens(), items(loss, &cases, &nan_inputs, &options));
    quote!(#errors #code)
}

fn check_options(loss: &Loss, options: &mut Options, errors: &mut Errors) {
    for refused in options.requirements.extract_if(.., |condition| loss.is_on(1, condition)) {
        let message = "`requires` checks targets and parameters; keep a raw prediction in range with a `link`";
        errors.push(Error::new_spanned(refused, message));
    }
    let count = loss.predictions().len();
    if let Some(link) = options.links.first().filter(|_| options.links.len() != count) {
        errors.push(Error::new(
            link.span(),
            format!("name a link for each raw prediction; this loss has {count}"),
        ));
    }
    options.links.resize(count, format_ident!("Identity"));
    if !loss.is_scalar() && (options.constant.take().is_some() | options.labels.take().is_some()) {
        let message =
            "`constant` and `labels` are for a loss with one target and one raw prediction a row";
        errors.push(Error::new(loss.declaration.function.sig.ident.span(), message));
    }
}

/// The value, gradient and hessian of a `#[loss]` function, as three plain Rust functions. `find`
/// gives the function of a formula that it calls, by its name.
pub fn explain_loss(
    item: TokenStream,
    find: &dyn Fn(&str) -> Option<TokenStream>,
) -> Option<TokenStream> {
    let mut errors = Errors::default();
    let mut loss = Loss::parse(item, &mut errors).filter(|_| errors.is_empty())?;
    let callees = Callees::found_by(&loss.declaration.function, find, &mut Vec::new());
    let (value, variables) = (loss.read(&callees).ok()?, loss.predictions().to_vec());
    let slopes = differentiate(&mut loss.graph, value, &variables, true);
    let roots = loss.graph.plain_terms(
        &[value].into_iter().chain(slopes.iter().map(|slope| slope.quick)).collect::<Vec<_>>(),
    );
    let (sig, private) = (&loss.declaration.function.sig, quote!(punchcut::__private));
    let parts = [&roots[..1], &roots[1..=variables.len()], &roots[variables.len() + 1..]];
    let functions = ["value", "gradient", "hessian"].into_iter().zip(parts).map(|(name, roots)| {
        let mut printer = Printer::new(&loss.graph, Dialect::Plain, &private, sig.ident.span());
        loss.inputs
            .iter()
            .zip(&loss.spellings)
            .for_each(|(&input, spelling)| printer.define(input, spelling));
        printer.print(roots, &[]);
        let (name, inputs, statements) = (format_ident!("{name}"), &sig.inputs, printer.take_all());
        let (results, count) =
            (roots.iter().map(|&root| printer.scalar(root)), syn::Index::from(roots.len()));
        match roots {
            [_] => quote!(fn #name(#inputs) -> f64 { #statements #(#results)* }),
            _ => quote!(fn #name(#inputs) -> [f64; #count] { #statements [#(#results),*] }),
        }
    });
    Some(functions.collect())
}

fn doc_text(attrs: &[syn::Attribute]) -> String {
    let lines: Vec<String> = attrs
        .iter()
        .filter_map(crate::tokens::doc_line)
        .map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned())
        .collect();
    lines.join("\n")
}

fn names(condition: &Expr, argument: &Ident) -> bool {
    mentions(condition.to_token_stream(), &argument.to_string())
}

fn items(mut loss: Loss, cases: &Cases, nan_inputs: &[Id], options: &Options) -> TokenStream {
    let private = &options.runtime.private();
    let function = loss.declaration.function.sig.ident.clone();
    let name = Ident::new(&Case::Camel.apply(&function.unraw().to_string()), function.span());
    let spelled = loss
        .inputs
        .iter()
        .zip(&loss.spellings)
        .filter(|(input, spelling)| nan_inputs.contains(input) && !spelling.is_empty());
    let spelled = spelled.map(|(_, spelling)| spelling);
    let nan_rule = quote!(if #private::has_nan([#(#spelled),*]) { return f64::NAN; });
    let (scalar, structure) =
        (loss.declaration.scalar_function(private, &nan_rule), structure(&loss, &name, options));

    let (variables, count) = (loss.predictions().to_vec(), loss.predictions().len());
    let part = |marker: TokenStream, outputs: std::ops::RangeInclusive<usize>| Part {
        marker: quote!(#private::part::#marker),
        outputs: outputs.collect(),
    };
    let parts = [
        part(quote!(Value), 0..=0),
        part(quote!(Gradient), 1..=count),
        part(quote!(ValueGradient), 0..=count),
        part(quote!(GradientHessian), 1..=2 * count),
    ];
    let (user, values, is_scalar) = (local("user"), local("values"), loss.is_scalar());
    let (targets, inputs, twice, more) = (loss.targets, loss.inputs.len(), 2 * count, count + 1);
    let mut emitter = Emitter {
        graph: &mut loss.graph,
        inputs: &loss.inputs,
        variables: &variables,
        nan_inputs: Some(nan_inputs),
        parts: &parts,
        private,
        origin: function.span(),
        emitted: Emitted::default(),
    };
    let choice = emitter.choose(cases, &|case| match is_scalar {
        true => quote!(#private::UseCase::with(#user, #case)),
        false => quote!(#private::evaluate_rows::<_, _, #targets, #count, #inputs, #more, #twice>(#case, #user)),
    });
    let (Emitted { cases, costs, last_varies }, lints) = (emitter.emitted, allowed_lints());

    let parameters = &loss.parameters;
    let (label, labels) =
        (function.unraw().to_string(), parameters.iter().map(|name| name.unraw().to_string()));
    let (type_name, doc, cost) =
        (name.to_string(), doc_text(&loss.declaration.function.attrs), costs[2]);
    let construct = if parameters.is_empty() {
        quote!(::core::result::Result::Ok(Self))
    } else {
        quote!(Self::new(#(#parameters),*))
    };
    let chooser = if is_scalar {
        quote! {
            impl #private::ScalarLoss for #name {
                #[inline(always)]
                fn choose<PunchcutU: #private::UseCase>(&self, #user: PunchcutU) -> PunchcutU::Output {
                    let Self { #(#parameters),* } = *self;
                    #choice
                }
            }
        }
    } else {
        quote! {
            #[inline(always)]
            fn punchcut_rows<PunchcutF: #private::Float>(&#name { #(#parameters),* }: &#name, #user: #private::Block<'_, PunchcutF>) #choice
        }
    };
    let batch_form = batch_form(&loss, &name, options, is_scalar && !last_varies);
    quote! {
        #scalar
        #structure

        #lints
        const _: () = {
            #(#cases)*

            impl #private::NamedLoss for #name {
                const NAME: &'static str = #label;
                const TYPE_NAME: &'static str = #type_name;
                const DOC: &'static str = #doc;
                const PARAMETERS: &'static [&'static str] = &[#(#labels),*];
                const PICOSECONDS: u32 = #cost;

                fn from_parameters(#values: &[f64]) -> ::core::result::Result<Self, #private::Error> {
                    let [#(#parameters),*] = #private::parameter_values::<Self, _>(#values)?;
                    #construct
                }
            }

            #chooser
            #batch_form
        };
    }
}

/// The struct, with `new` and a getter for each parameter.
fn structure(loss: &Loss, name: &Ident, options: &Options) -> TokenStream {
    let (vis, private, parameters) =
        (&loss.declaration.function.vis, options.runtime.private(), &loss.parameters);
    let function = &loss.declaration.function.sig.ident;
    let mut docs: Vec<TokenStream> = loss
        .declaration
        .function
        .attrs
        .iter()
        .filter(|attr| attr.path().is_ident("doc"))
        .map(ToTokens::to_token_stream)
        .collect();
    if docs.is_empty() {
        let about = format!("The loss [`{function}()`].");
        docs.push(quote!(#[doc = #about]));
    }
    let lints = allowed_lints();
    let checks =
        options.requirements.iter().filter(|condition| !loss.is_on_targets(condition)).map(
            |condition| {
                let involved = parameters.iter().filter(|name| names(condition, name));
                let (labels, text) = (
                    involved.clone().map(ToString::to_string),
                    condition.to_token_stream().to_string(),
                );
                quote!(#private::require::<Self>(#condition, #text, &[#((#labels, #involved)),*])?;)
            },
        );
    if parameters.is_empty() {
        return quote!(#(#docs)* #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)] #vis struct #name;);
    }
    let labels = parameters.iter().map(ToString::to_string);
    let getter_docs = parameters.iter().map(|name| format!("The parameter `{name}`."));
    quote! {
        #(#docs)*
        #[derive(Clone, Copy, Debug, PartialEq)]
        #vis struct #name { #(#parameters: f64),* }

        #lints
        impl #name {
            /// Checks the parameters.
            ///
            /// # Errors
            /// If one is not finite, or is outside the range that the loss requires.
            #vis fn new(#(#parameters: f64),*) -> ::core::result::Result<Self, #private::Error> {
                #(#private::require::<Self>(#parameters.is_finite(), "a finite number", &[(#labels, #parameters)])?;)*
                #(#checks)*
                ::core::result::Result::Ok(Self { #(#parameters),* })
            }

            #(#[doc = #getter_docs] #vis fn #parameters(&self) -> f64 { self.#parameters })*
        }
    }
}

/// The impl of `Loss`. Its loops are instantiated here, so that they are compiled once.
fn batch_form(
    loss: &Loss,
    name: &Ident,
    options: &Options,
    has_constant_hessian: bool,
) -> TokenStream {
    let (private, parameters, links) =
        (options.runtime.private(), &loss.parameters, &options.links);
    let labels = options.labels.clone().unwrap_or_else(|| format_ident!("Real"));
    let constant = options.constant.clone().unwrap_or_else(|| quote!(Search));
    let conditions: Vec<&Expr> =
        options.requirements.iter().filter(|condition| loss.is_on_targets(condition)).collect();
    let texts = conditions.iter().map(|condition| condition.to_token_stream().to_string());
    let (block, y, link, targets) = (local("block"), local("y"), &links[0], loss.targets);
    let row = match &loss.declaration.arguments[0] {
        Argument { pattern, shape: Shape::Number(_) } => quote!([#pattern]),
        Argument { pattern, .. } => quote!(#pattern),
    };
    let evaluations = ["f32", "f64"].map(|dtype| {
        let (method, ty) = (format_ident!("evaluate_{dtype}"), format_ident!("{dtype}"));
        if !loss.is_scalar() {
            return quote!(fn #method(&self, #block: #private::Block<'_, #ty>) { punchcut_rows(self, #block) });
        }
        quote! {
            #[inline]
            fn #method(&self, #block: #private::Block<'_, #ty>) {
                #[inline(never)]
                fn vectorized(loss: &#name, #block: #private::Block<'_, #ty>) {
                    #private::evaluate_vectorized(loss, #block);
                }
                #private::evaluate(self, #block, vectorized);
            }
        }
    });
    quote! {
        impl #private::Loss for #name {
            #[inline]
            fn info(&self) -> #private::Info {
                let Self { #(#parameters),* } = *self;
                #private::Info::of::<Self>(#private::Link::#link, #private::Labels::#labels, #private::Constant::#constant, #has_constant_hessian)
            }

            #[inline]
            fn row(&self) -> #private::Row {
                #private::Row { targets: #targets, links: &[#(#private::Link::#links),*] }
            }

            fn parameters(&self) -> #private::Vec<(&'static str, f64)> {
                #private::named_parameters::<Self>(&[#(self.#parameters),*])
            }

            fn find_bad_target(&self, #y: &[f64]) -> ::core::option::Option<(usize, &'static str)> {
                let Self { #(#parameters),* } = *self;
                #private::find_bad_target(#y, [#(#texts),*], |#row: [f64; #targets]| [#(#conditions),*])
            }

            #(#evaluations)*
        }
    }
}
