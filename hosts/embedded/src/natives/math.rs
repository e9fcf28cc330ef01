//! The native methods of `Math`, as C functions, so that compiled code can call the very same ones.

pub type Unary = extern "C" fn(f64) -> f64;
pub type Binary = extern "C" fn(f64, f64) -> f64;

macro_rules! functions {
    ($lookup:ident, $type:ty, $parameters:tt: $($name:ident => $body:expr),*) => {
        pub fn $lookup(name: &str) -> Option<$type> {
            $(functions!(@define $name, $parameters, $body);)*
            [$((stringify!($name), $name as $type)),*].into_iter().find(|entry| entry.0 == name).map(|entry| entry.1)
        }
    };
    (@define $name:ident, ($($parameter:ident),*), $body:expr) => {
        extern "C" fn $name($($parameter: f64),*) -> f64 {
            $body
        }
    };
}

functions!(unary, Unary, (x):
    sqrt => x.sqrt(), cbrt => x.cbrt(), sin => x.sin(), cos => x.cos(), tan => x.tan(), asin => x.asin(),
    acos => x.acos(), atan => x.atan(), sinh => x.sinh(), cosh => x.cosh(), tanh => x.tanh(), exp => x.exp(),
    expm1 => x.exp_m1(), log => x.ln(), log10 => x.log10(), log1p => x.ln_1p(), floor => x.floor(),
    ceil => x.ceil(), rint => x.round_ties_even());

functions!(binary, Binary, (x, y): pow => power(x, y), atan2 => x.atan2(y), hypot => x.hypot(y));

/// `Math.pow`, which differs from C's where the base is 1 or -1.
pub extern "C" fn power(base: f64, exponent: f64) -> f64 {
    if exponent.is_nan() || base.abs() == 1.0 && exponent.is_infinite() {
        f64::NAN
    } else if exponent == 2.0 {
        // Exactly rounded, and what a compiler makes of it.
        base * base
    } else {
        base.powf(exponent)
    }
}

pub extern "C" fn float_fma(x: f32, y: f32, addend: f32) -> f32 {
    x.mul_add(y, addend)
}

pub extern "C" fn double_fma(x: f64, y: f64, addend: f64) -> f64 {
    x.mul_add(y, addend)
}
