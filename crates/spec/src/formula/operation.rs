//! The operators and functions of formulas.

#[derive(Clone, Copy, Debug)]
pub enum Unary {
    Negative,
    Sin,
    Cos,
    Tan,
    Sqrt,
    Exp,
    Ln,
    Abs,
    Step,
    Sign,
    Floor,
    Ceil,
    Round,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Log10,
}

#[derive(Clone, Copy, Debug)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    Mod,
    Pow,
    Atan2,
}

impl Unary {
    pub(super) const NAMED: [(&str, Self); 20] = [
        ("sin", Self::Sin),
        ("cos", Self::Cos),
        ("tan", Self::Tan),
        ("sqrt", Self::Sqrt),
        ("exp", Self::Exp),
        ("log", Self::Ln),
        ("abs", Self::Abs),
        ("step", Self::Step),
        ("sign", Self::Sign),
        ("floor", Self::Floor),
        ("ceil", Self::Ceil),
        ("round", Self::Round),
        ("asin", Self::Asin),
        ("acos", Self::Acos),
        ("atan", Self::Atan),
        ("sinh", Self::Sinh),
        ("cosh", Self::Cosh),
        ("tanh", Self::Tanh),
        ("ln", Self::Ln),
        ("log10", Self::Log10),
    ];

    pub(super) fn apply(self, x: f64) -> f64 {
        match self {
            Self::Negative => -x,
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Tan => x.tan(),
            Self::Sqrt => x.sqrt(),
            Self::Exp => x.exp(),
            Self::Ln => x.ln(),
            Self::Abs => x.abs(),
            Self::Step if x.is_nan() => x,
            Self::Step => f64::from(x >= 0.0),
            Self::Sign if x == 0.0 => 0.0,
            Self::Sign => x.signum(),
            Self::Floor => x.floor(),
            Self::Ceil => x.ceil(),
            Self::Round => x.round(),
            Self::Asin => x.asin(),
            Self::Acos => x.acos(),
            Self::Atan => x.atan(),
            Self::Sinh => x.sinh(),
            Self::Cosh => x.cosh(),
            Self::Tanh => x.tanh(),
            Self::Log10 => x.log10(),
        }
    }
}

impl Binary {
    pub(super) const NAMED: [(&str, Self); 5] =
        [("min", Self::Min), ("max", Self::Max), ("mod", Self::Mod), ("pow", Self::Pow), ("atan2", Self::Atan2)];

    /// `min` and `max` pass a NaN on, where the standard ones would hide it.
    pub(super) fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Min if a < b || a.is_nan() => a,
            Self::Max if a > b || a.is_nan() => a,
            Self::Min | Self::Max => b,
            Self::Mod => a.rem_euclid(b),
            Self::Pow => a.powf(b),
            Self::Atan2 => a.atan2(b),
        }
    }
}
