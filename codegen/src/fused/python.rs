//! `python`: a PyO3 function around the dispatcher, and the type that exports it.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, ItemFn, Result, Safety, Type};

use super::dispatch::Parameter;
use super::erase::generic_parts;

/// How an argument arrives from Python.
#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Read,
    Written,
    Scalar,
    DType,
    /// By PyO3's own conversion.
    Plain,
}

fn passing(parameter: &Parameter<'_>) -> Passing {
    let name = match syn::parse2(parameter.ty.clone()) {
        Ok(Type::Reference(slice)) if matches!(*slice.elem, Type::Slice(_)) => {
            return if slice.mutability.is_some() { Passing::Written } else { Passing::Read };
        }
        Ok(Type::Path(ty)) => {
            ty.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
        }
        _ => return Passing::Plain,
    };
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match name.as_str() {
        "AnyScalar" => Passing::Scalar,
        "DType" => Passing::DType,
        _ if starts(&["AnySliceMut", "AnyViewMut", "ArrayViewMut"]) => Passing::Written,
        _ if starts(&["AnySlice", "AnyView", "AnyVec", "AnyArray", "ArrayView"]) => Passing::Read,
        _ => Passing::Plain,
    }
}

/// `result` is the dispatcher's return type, without its `Result`.
pub(super) fn binding(
    function: &ItemFn,
    parameters: &[Parameter<'_>],
    result: &Type,
    attributes: &TokenStream,
    private: &TokenStream,
) -> Result<TokenStream> {
    let ItemFn { vis, sig, .. } = function;
    if sig.receiver().is_some()
        || !sig.generics.params.is_empty()
        || matches!(sig.safety, Safety::Unsafe(_))
    {
        return Err(Error::new(
            sig.ident.span(),
            "`python` exports a safe, free function without generic parameters",
        ));
    }
    let (name, py, returned) = (
        &sig.ident,
        Ident::new("punchcut_py", Span::call_site()),
        Ident::new("returned", Span::mixed_site()),
    );
    let python = quote!(#private::python);
    let with =
        |wanted: Passing| parameters.iter().filter(move |parameter| passing(parameter) == wanted);
    let declared =
        parameters.iter().map(|parameter @ Parameter { name, ty, .. }| match passing(parameter) {
            Passing::Plain => quote!(#name: #ty),
            _ => quote!(#name: &#python::pyo3::Bound<'py, #python::pyo3::PyAny>),
        });
    let mut steps = TokenStream::new();
    let mut arrays = Vec::new();
    for Parameter { name, ty, .. } in with(Passing::Read) {
        let label = name.to_string();
        steps.extend(quote!(let #name = #python::generated::read::<#ty>(#label, #name)?;));
        arrays.push(name);
    }
    for Parameter { name, .. } in with(Passing::Written) {
        let label = name.to_string();
        // Sound because inputs are taken first, and `arrays` has all that were taken so far.
        steps.extend(quote! {
            let mut #name = unsafe { #python::ArrayMut::new(#label, #name, &[#(&#arrays),*]) }?;
        });
        arrays.push(name);
    }
    // A Python number has no dtype of its own, so it takes on that of an array of the same type.
    for scalar in with(Passing::Scalar) {
        let element = |parameter: &Parameter<'_>| {
            parameter
                .erased
                .as_ref()
                .map(|erased| (erased.element.axis.name.clone(), erased.element.column.clone()))
        };
        let paired = with(Passing::Read)
            .chain(with(Passing::Written))
            .find(|array| element(array) == element(scalar))
            .map(|array| &array.name);
        let (name, label) = (&scalar.name, scalar.name.to_string());
        let dtype = paired.map_or(quote!(None), |array| quote!(Some(#array.dtype())));
        steps.extend(quote!(let #name = #python::generated::scalar(#label, #name, ::core::option::Option::#dtype)?;));
    }
    for parameter @ Parameter { name, ty, .. } in parameters {
        let label = name.to_string();
        steps.extend(match passing(parameter) {
            Passing::Read => quote!(let #name: #ty = #python::FromArray::from_array(&#name)?;),
            Passing::Written => {
                quote!(let #name: #ty = #python::FromArrayMut::from_array(&mut #name)?;)
            }
            Passing::DType => quote!(let #name = #python::dtype(#label, #name)?;),
            Passing::Scalar | Passing::Plain => quote!(),
        });
    }
    let (label, arguments) = (name.to_string(), parameters.iter().map(|parameter| &parameter.name));
    let (pyo3_path, converted) =
        (quote!(#python::pyo3).to_string(), to_numpy(result, quote!(#returned), private));
    let about = format!("Exports [`{name}()`] to Python: `module.export::<{name}>()`.");
    Ok(quote! {
        #[doc = #about]
        #[derive(Clone, Copy, Debug)]
        #[allow(non_camel_case_types)]
        #vis enum #name {}

        #[allow(clippy::all, clippy::pedantic)]
        const _: () = {
            #attributes
            #[#python::pyo3::pyfunction(name = #label, crate = #pyo3_path)]
            fn punchcut_binding<'py>(#py: #python::pyo3::Python<'py>, #(#declared),*) -> #python::pyo3::PyResult<#python::pyo3::Bound<'py, #python::pyo3::PyAny>> {
                #steps
                let #returned = #python::catch_panic(|| #py.detach(move || #name(#(#arguments),*)))??;
                #python::pyo3::IntoPyObjectExt::into_bound_py_any(#converted, #py)
            }

            impl #python::Export for #name {
                fn add_to(module: &#python::pyo3::Bound<'_, #python::pyo3::types::PyModule>) -> #python::pyo3::PyResult<()> {
                    #python::pyo3::types::PyModuleMethods::add_function(module, #python::pyo3::wrap_pyfunction!(punchcut_binding, module)?)
                }
            }
        };
    })
}

/// `value`, with each `Vec` of numbers and each ndarray in it erased, so that it becomes a NumPy array.
fn to_numpy(ty: &Type, value: TokenStream, private: &TokenStream) -> TokenStream {
    if let Type::Tuple(tuple) = ty {
        if tuple.elems.is_empty() {
            return quote!({ let () = #value; ::core::option::Option::<bool>::None });
        }
        let names: Vec<Ident> = (0..tuple.elems.len())
            .map(|at| format_ident!("part{at}", span = Span::mixed_site()))
            .collect();
        let parts =
            tuple.elems.iter().zip(&names).map(|(ty, name)| to_numpy(ty, quote!(#name), private));
        return quote!({ let (#(#names,)*) = #value; (#(#parts,)*) });
    }
    let Some((name, _, types)) = generic_parts(ty) else { return value };
    let is_of_dtype = types.first().is_some_and(|element| {
        super::erase::DTYPES.contains(&quote!(#element).to_string().as_str())
    });
    match (name.as_str(), types.first()) {
        ("Option", Some(inner)) => {
            let inner = to_numpy(inner, quote!(found), private);
            quote!(#value.map(|found| #inner))
        }
        ("Vec", _) if is_of_dtype => quote!(#private::AnyVec::from(#value)),
        _ if is_of_dtype && name.starts_with("Array") => quote!(#private::AnyArray::from(#value)),
        _ => value,
    }
}
