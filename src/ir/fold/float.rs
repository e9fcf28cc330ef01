//! Rules for floating-point numbers and conversions. They are bit-exact, so nothing that gives a NaN is folded.

use crate::host::{Constant, Kind, Rounding};
use crate::ir::{Builder, NodeId, Op};

/// A float or double constant. Every float is exactly a double.
pub(super) fn number(b: &Builder<'_>, node: NodeId) -> Option<f64> {
    match b.graph.constant(node)? {
        Constant::Float(bits) => Some(f32::from_bits(bits).into()),
        Constant::Double(bits) => Some(f64::from_bits(bits)),
        _ => None,
    }
}

/// `value` rounded to `kind`. For floats that is the right result of each operation here, since a double has more
/// than twice their precision.
fn rounded(kind: Kind, value: f64) -> Option<Constant> {
    match kind {
        Kind::Int => Some(Constant::Int(value as i32)),
        Kind::Long => Some(Constant::Long(value as i64)),
        _ if value.is_nan() => None,
        Kind::Float => Some(Constant::Float((value as f32).to_bits())),
        _ => Some(Constant::Double(value.to_bits())),
    }
}

pub(super) fn rewrite(b: &mut Builder<'_>, op: Op, inputs: &[NodeId]) -> Option<NodeId> {
    if let Some(constant) = evaluated(b, op, inputs) {
        return Some(b.constant(constant));
    }
    match op {
        Op::FloatNeg | Op::Reinterpret => b.as_unary(op, inputs[0]),
        // A small integer comes back from a floating-point kind as it went.
        Op::Convert(to @ (Kind::Int | Kind::Long)) => {
            let from = b.graph.kind(inputs[0]);
            let integer = b.as_unary(Op::Convert(from), inputs[0])?;
            let exact = 1 << if from == Kind::Float { f32::MANTISSA_DIGITS } else { i32::BITS - 1 };
            let ty = b.graph.ty(integer).as_int()?;
            (-exact <= ty.low() && ty.high() < exact).then(|| b.converted(integer, to))
        }
        // x / 2^n = x * 2^-n, while both constants are normal.
        Op::FloatDiv => {
            let divisor =
                number(b, inputs[1]).filter(|d| d.to_bits() << 12 == 0 && (1e-30..1e30).contains(&d.abs()))?;
            let reciprocal = b.constant(rounded(b.graph.kind(inputs[0]), divisor.recip())?);
            Some(b.pure(Op::Mul, &[inputs[0], reciprocal]))
        }
        _ => None,
    }
}

fn evaluated(b: &Builder<'_>, op: Op, inputs: &[NodeId]) -> Option<Constant> {
    let first = b.graph.constant(inputs[0])?;
    match (op, first, b.graph.integer(inputs[0])) {
        (Op::Reinterpret, Constant::Int(bits), _) => return Some(Constant::Float(bits as u32)),
        (Op::Reinterpret, Constant::Long(bits), _) => return Some(Constant::Double(bits as u64)),
        (Op::Reinterpret, Constant::Float(bits), _) => return Some(Constant::Int(bits as i32)),
        (Op::Reinterpret, Constant::Double(bits), _) => return Some(Constant::Long(bits as i64)),
        // Going through a double would round twice.
        (Op::Convert(Kind::Float), _, Some(value)) => return Some(Constant::Float((value as f32).to_bits())),
        (Op::Convert(Kind::Double), _, Some(value)) => return Some(Constant::Double((value as f64).to_bits())),
        _ => {}
    }
    let (x, y) = (number(b, inputs[0])?, || number(b, inputs[1]));
    let value = match op {
        Op::Convert(kind) => return rounded(kind, x),
        Op::Add => x + y()?,
        Op::Sub => x - y()?,
        Op::Mul => x * y()?,
        Op::FloatDiv => x / y()?,
        Op::ModD | Op::ModF => x % y()?,
        Op::PowD => b.world.pow(x, y()?)?,
        Op::FloatNeg => -x,
        Op::Abs => x.abs(),
        Op::Sqrt => x.sqrt(),
        Op::Round(Rounding::ToEven) => x.round_ties_even(),
        Op::Round(Rounding::Down) => x.floor(),
        Op::Round(Rounding::Up) => x.ceil(),
        Op::FloatMin | Op::FloatMax if x.is_nan() || y()?.is_nan() => return None,
        Op::FloatMin => std::cmp::min_by(x, y()?, f64::total_cmp),
        Op::FloatMax => std::cmp::max_by(x, y()?, f64::total_cmp),
        // This alone would be rounded twice by going through a double.
        Op::Fma if b.graph.kind(inputs[0]) == Kind::Float => {
            (x as f32).mul_add(y()? as f32, number(b, inputs[2])? as f32).into()
        }
        Op::Fma => x.mul_add(y()?, number(b, inputs[2])?),
        _ => return None,
    };
    rounded(b.graph.kind(inputs[0]), value)
}
