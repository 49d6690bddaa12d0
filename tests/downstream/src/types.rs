use punchcut::prelude::*;

types! {
    pub Real = [f32 { Acc = f64, RESET = 1e-6 }, f64 { Acc = f64, RESET = 1e-9 }];
}

#[derive(Fused)]
pub enum Criterion {
    Gini(crate::Gini),
    Entropy(crate::Entropy),
}
