//! The built-in losses that are cheap spell out their derivatives, so their loops have no check.

use quote::ToTokens;

#[test]
fn cheap_losses_have_no_careful_route() {
    let (folder, mut checked) = (concat!(env!("CARGO_MANIFEST_DIR"), "/../kernels/loss"), 0);
    for file in ["classification", "deviance", "regression", "likelihood"] {
        let source = std::fs::read_to_string(format!("{folder}/{file}.rs")).unwrap();
        for item in syn::parse_file(&source).unwrap().items {
            let syn::Item::Fn(mut function) = item else { continue };
            let (name, attribute) = (function.sig.ident.to_string(), function.attrs.pop().unwrap());
            let args = attribute.meta.require_list().map(|list| list.tokens.clone());
            let code = punchcut_codegen::formula::loss(
                args.unwrap_or_default(),
                function.to_token_stream(),
            );
            let is_exempt = ["focal", "probit", "gaussian", "censored_weibull"].contains(&&*name);
            assert!(is_exempt || !code.to_string().contains(":: mend ("), "{name}");
            checked += 1;
        }
    }
    assert!(checked > 20);
}
