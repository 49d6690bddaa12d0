//! The float methods that a formula may call.

/// A method, and how the runtime evaluates it.
pub(super) struct Method {
    pub(super) name: &'static str,
    /// How many arguments follow the receiver.
    pub(super) arguments: usize,
    /// Roughly how many picoseconds it adds to an `f64` sample; this decides when threads pay.
    pub(super) cost: u32,
    /// Whether it calls `std` for each lane, for want of a vector form.
    pub(super) is_lanewise: bool,
}

const fn vector(name: &'static str, arguments: usize, cost: u32) -> Method {
    Method { name, arguments, cost, is_lanewise: false }
}

const fn lanewise(name: &'static str, arguments: usize) -> Method {
    Method { name, arguments, cost: 10_000, is_lanewise: true }
}

/// The cost of one arithmetic operation.
pub(super) const ARITHMETIC: u32 = 20;

pub(super) const METHODS: &[Method] = &[
    vector("abs", 0, ARITHMETIC),
    vector("signum", 0, ARITHMETIC),
    vector("copysign", 1, ARITHMETIC),
    vector("min", 1, ARITHMETIC),
    vector("max", 1, ARITHMETIC),
    vector("clamp", 2, ARITHMETIC),
    vector("floor", 0, ARITHMETIC),
    vector("ceil", 0, ARITHMETIC),
    vector("round", 0, ARITHMETIC),
    vector("trunc", 0, ARITHMETIC),
    vector("mul_add", 2, ARITHMETIC),
    vector("recip", 0, 300),
    vector("sqrt", 0, 500),
    vector("powi", 1, ARITHMETIC),
    vector("powf", 1, 2500),
    vector("exp", 0, 600),
    vector("exp_m1", 0, 800),
    vector("ln", 0, 800),
    vector("ln_1p", 0, 900),
    vector("tanh", 0, 1100),
    vector("softplus", 0, 1500),
    vector("sigmoid", 0, 900),
    vector("is_nan", 0, ARITHMETIC),
    vector("is_finite", 0, ARITHMETIC),
    lanewise("exp2", 0),
    lanewise("log2", 0),
    lanewise("log10", 0),
    lanewise("cbrt", 0),
    lanewise("hypot", 1),
    lanewise("sin", 0),
    lanewise("cos", 0),
    lanewise("tan", 0),
    lanewise("asin", 0),
    lanewise("acos", 0),
    lanewise("atan", 0),
    lanewise("atan2", 1),
    lanewise("sinh", 0),
    lanewise("cosh", 0),
];

pub(super) fn find(name: &str) -> Option<&'static Method> {
    METHODS.iter().find(|method| method.name == name)
}
