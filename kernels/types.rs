//! The type sets that kernels and templates are stamped over.

punchcut::types! {
    /// `RESET` is the scale below which a weight vector folds it into its values.
    pub(crate) Real = [f32 { RESET = 1e-6 }, f64 { RESET = 1e-9 }];
}
