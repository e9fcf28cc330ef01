//! Rules, transfer functions and the lattice, against concrete evaluation on edge and random values.

use fastrand::Rng;

use crate::host::{
    ClassId, ClassInfo, Classes, Constant, JavaKind, Kind, MethodId, MethodInfo, Methods, ObjectId, ObjectInfo,
    Profiles, Request, Shape, World,
};
use crate::ir::{Builder, Cond, Graph, IntType, NodeId, Nullness, Op, RefType, Type};

struct NoProgram;

impl Methods for NoProgram {
    fn method(&self, _: MethodId) -> MethodInfo {
        unreachable!("arithmetic asks about no method")
    }
}
impl Classes for NoProgram {}
impl Profiles for NoProgram {}

fn cut(kind: Kind, value: i64) -> i64 {
    if kind == Kind::Long { value } else { i64::from(value as i32) }
}

fn edgy(random: &mut Rng, kind: Kind) -> i64 {
    let near = random.i64(-2..=2);
    cut(
        kind,
        match random.u8(..5) {
            0 => near,
            1 => random.i64(-70..70),
            2 => (1i64 << random.u32(..64)).wrapping_add(near).wrapping_mul(if random.bool() { 1 } else { -1 }),
            3 => [i64::MIN, i32::MIN.into()][random.usize(..2)].wrapping_add(near),
            _ => random.i64(..) >> random.u32(..64),
        },
    )
}

fn apply(op: Op, kind: Kind, values: &[i64]) -> i64 {
    let any = IntType::any(kind);
    let (x, y) = (values[0], values.get(1).copied().unwrap_or(0));
    let (unsigned, count) = (x as u64 & any.mask(), y as u32 % any.width());
    cut(
        if let Op::Convert(to) = op { to } else { kind },
        match op {
            Op::Add => x.wrapping_add(y),
            Op::Sub => x.wrapping_sub(y),
            Op::Mul => x.wrapping_mul(y),
            Op::MulHigh => ((i128::from(x) * i128::from(y)) >> 64) as i64,
            Op::Div => x.wrapping_div(y),
            Op::Rem => x.wrapping_rem(y),
            Op::And => x & y,
            Op::Or => x | y,
            Op::Xor => x ^ y,
            Op::Shl => x << count,
            Op::Shr => x >> count,
            Op::Ushr => (unsigned >> count) as i64,
            Op::RotateLeft => (unsigned << count | unsigned >> ((any.width() - count) % any.width())) as i64,
            Op::Min => x.min(y),
            Op::Max => x.max(y),
            Op::Abs => x.wrapping_abs(),
            Op::BitCount => unsigned.count_ones().into(),
            Op::LeadingZeros => {
                (0..any.width()).take_while(|bit| unsigned >> (any.width() - 1 - bit) == 0).count() as i64
            }
            Op::TrailingZeros => (0..any.width()).take_while(|bit| unsigned >> bit & 1 == 0).count() as i64,
            Op::Convert(_) => x,
            Op::SignExtend(JavaKind::Byte) => (x as i8).into(),
            Op::SignExtend(_) => (x as i16).into(),
            Op::Cmp(Cond::Eq) => (x == y).into(),
            Op::Cmp(Cond::Lt) => (x < y).into(),
            Op::Cmp(_) => (unsigned < y as u64 & any.mask()).into(),
            _ => unreachable!("{op:?}"),
        },
    )
}

/// The value of each node, given those of the parameters. Each must lie in its node's type.
fn evaluate(graph: &Graph, arguments: &[i64]) -> Vec<i64> {
    let mut values = vec![0; graph.capacity()];
    for node in graph.nodes().skip(1) {
        let operands: Vec<_> = graph.inputs(node).iter().copied().filter(|&input| input != NodeId::START).collect();
        let inputs: Vec<_> = operands.iter().map(|input| values[input.index()]).collect();
        let value = match graph.op(node) {
            Op::Parameter { index, .. } => arguments[index as usize],
            Op::Const(_) => graph.integer(node).unwrap(),
            Op::Select => inputs[if inputs[0] != 0 { 1 } else { 2 }],
            op => apply(op, graph.kind(operands[0]), &inputs),
        };
        assert!(
            graph.ty(node).as_int().unwrap().contains(value),
            "{:?} of {inputs:?} is not in {:?}",
            graph.op(node),
            graph.ty(node)
        );
        values[node.index()] = value;
    }
    values
}

#[test]
fn folded_integer_expressions_keep_their_values() {
    use Op::*;
    let ops = [
        Add,
        Sub,
        Mul,
        Div,
        Rem,
        And,
        Or,
        Xor,
        Shl,
        Shr,
        Ushr,
        RotateLeft,
        Min,
        Max,
        Abs,
        BitCount,
        LeadingZeros,
        TrailingZeros,
        Select,
        Convert(Kind::Int),
        Convert(Kind::Long),
        SignExtend(JavaKind::Byte),
        SignExtend(JavaKind::Short),
        Cmp(Cond::Eq),
        Cmp(Cond::Lt),
        Cmp(Cond::Below),
    ];
    let world = World::new(&NoProgram);
    for seed in 0..6000 {
        let mut random = Rng::with_seed(seed);
        let mut graph = Graph::new(Request::new(MethodId(0)));
        let mut b = Builder::new(&mut graph, &world);
        let (mut arguments, mut made) = (Vec::new(), Vec::new());
        for (index, kind) in (0..).zip([Kind::Int, Kind::Long, Kind::Int, Kind::Long]) {
            let value = edgy(&mut random, kind);
            let ty = range_around(&mut random, kind, value);
            made.push((b.pure_typed(Parameter { index, kind }, &[NodeId::START], Type::Int(ty)), value));
            arguments.push(value);
        }
        let few_ops: Vec<_> = (0..5).map(|_| ops[random.usize(..ops.len())]).collect();
        for _ in 0..40 {
            let op = few_ops[random.usize(..few_ops.len())];
            let kind = match op {
                SignExtend(_) | Convert(Kind::Long) => Kind::Int,
                Convert(_) => Kind::Long,
                _ => [Kind::Int, Kind::Long][random.usize(..2)],
            };
            let mut operand = |kind: Kind| {
                let constant = edgy(&mut random, kind);
                let recent: Vec<_> =
                    made.iter().rev().filter(|(node, _)| b.graph.kind(*node) == kind).take(4).collect();
                if random.u8(..3) == 0 {
                    (b.integer(kind, constant), constant)
                } else {
                    *recent[random.usize(..recent.len())]
                }
            };
            let (x, y, int) = (operand(kind), operand(kind), operand(Kind::Int));
            made.push(match op {
                Select => (b.pure(op, &[int.0, x.0, y.0]), if int.1 != 0 { x.1 } else { y.1 }),
                Div | Rem if y.1 == 0 => continue,
                Div | Rem => (b.pure(op, &[NodeId::START, x.0, y.0]), apply(op, kind, &[x.1, y.1])),
                Shl | Shr | Ushr | RotateLeft => (b.pure(op, &[x.0, int.0]), apply(op, kind, &[x.1, int.1])),
                _ if op.info().inputs.len() == 1 => (b.pure(op, &[x.0]), apply(op, kind, &[x.1])),
                _ => (b.pure(op, &[x.0, y.0]), apply(op, kind, &[x.1, y.1])),
            });
        }
        let values = evaluate(&graph, &arguments);
        for (node, expected) in made {
            assert_eq!(values[node.index()], expected, "seed {seed}, {node:?}");
        }
    }
}

fn range_around(random: &mut Rng, kind: Kind, value: i64) -> IntType {
    let others = (0..random.usize(..4)).map(|_| IntType::constant(kind, edgy(random, kind)));
    others.fold(IntType::constant(kind, value), |a, b| a.join(&b))
}

#[test]
fn what_a_test_teaches_holds_of_its_operands() {
    for seed in 0..20_000 {
        let mut random = Rng::with_seed(seed);
        let kind = [Kind::Int, Kind::Long][random.usize(..2)];
        let [x, y] = [(); 2].map(|()| edgy(&mut random, kind));
        let [left, right] = [x, y].map(|value| range_around(&mut random, kind, value));
        for cond in [Cond::Eq, Cond::Lt, Cond::Below] {
            let truth = apply(Op::Cmp(cond), kind, &[x, y]) == 1;
            assert!(left.compared(cond, truth, false, &right).is_some_and(|ty| ty.contains(x)), "seed {seed}");
            assert!(right.compared(cond, truth, true, &left).is_some_and(|ty| ty.contains(y)), "seed {seed}");
        }
    }
}

#[test]
fn join_associates_and_bounds_its_operands() {
    for seed in 0..5000 {
        let mut random = Rng::with_seed(seed);
        let kind = [Kind::Int, Kind::Long][random.usize(..2)];
        let values = [(); 3].map(|()| edgy(&mut random, kind));
        let [a, b, c] = values.map(|value| range_around(&mut random, kind, value));
        assert_eq!(a.join(&b).join(&c), a.join(&b.join(&c)), "seed {seed}");
        assert_eq!((a.join(&a), b.meet(&a.join(&b))), (a, Some(b)), "seed {seed}");
    }
}

#[test]
fn join_and_meet_commute_and_keep_their_members() {
    for seed in 0..5000 {
        let mut random = Rng::with_seed(seed);
        let kind = [Kind::Int, Kind::Long][random.usize(..2)];
        let [x, y, shared] = [(); 3].map(|()| edgy(&mut random, kind));
        let [a, b] = [x, y].map(|value| IntType::constant(kind, value).join(&IntType::constant(kind, shared)));
        assert_eq!((a.join(&b), a.meet(&b), a.meet(&a)), (b.join(&a), b.meet(&a), Some(a)));
        assert!([x, y, shared].iter().all(|&value| a.join(&b).contains(value)));
        assert!(a.meet(&b).unwrap().contains(shared));
        assert_eq!(a.meet(&a.join(&b)), Some(a));
    }
}

#[test]
fn folded_floating_point_operations_are_bit_exact() {
    let edges = [0.0, -0.0, 1.0, 0.5, 3.0, 1e-45, 1e38, 5e-324, 1e308, 9.3e18, 2147483648.0, f64::INFINITY, f64::NAN];
    let world = World::new(&NoProgram);
    for seed in 0..20_000 {
        let mut random = Rng::with_seed(seed);
        let [x, y] = [(); 2].map(|()| match random.u8(..3) {
            0 => f64::from_bits(random.u64(..)),
            1 => f32::from_bits(random.u32(..)).into(),
            _ => edges[random.usize(..edges.len())] * if random.bool() { 1.0 } else { -1.0 },
        });
        let (p, q) = (x as f32, y as f32);
        let (double, float) = (|v: f64| Constant::Double(v.to_bits()), |v: f32| Constant::Float(v.to_bits()));
        let (doubles, floats) = ([double(x), double(y)], [float(p), float(q)]);
        let truth = |holds: bool| Constant::Int(holds.into());
        let cases = [
            (Op::Add, double(x + y), float(p + q)),
            (Op::Sub, double(x - y), float(p - q)),
            (Op::Mul, double(x * y), float(p * q)),
            (Op::FloatDiv, double(x / y), float(p / q)),
            (Op::Sqrt, double(x.sqrt()), float(p.sqrt())),
            (Op::Abs, double(x.abs()), float(p.abs())),
            (Op::FloatNeg, double(-x), float(-p)),
            (Op::Convert(Kind::Int), Constant::Int(x as i32), Constant::Int(p as i32)),
            (Op::Convert(Kind::Long), Constant::Long(x as i64), Constant::Long(p as i64)),
            (Op::Cmp(Cond::Eq), truth(x == y), truth(p == q)),
            (Op::Cmp(Cond::Lt), truth(x < y), truth(p < q)),
            (Op::Cmp(Cond::Le), truth(x <= y), truth(p <= q)),
        ];
        let is_nan = |value: Constant| match value {
            Constant::Double(bits) => f64::from_bits(bits).is_nan(),
            Constant::Float(bits) => f32::from_bits(bits).is_nan(),
            _ => false,
        };
        let mut graph = Graph::new(Request::new(MethodId(0)));
        let mut b = Builder::new(&mut graph, &world);
        for (op, of_doubles, of_floats) in cases {
            for (operands, expected) in [(doubles, of_doubles), (floats, of_floats)] {
                let inputs = operands.map(|operand| b.constant(operand));
                let result = b.pure(op, &inputs[..op.info().inputs.len()]);
                assert_eq!(b.graph.constant(result), (!is_nan(expected)).then_some(expected), "seed {seed}, {op:?}");
            }
        }
    }
}

/// Class 0 is `Object`, and each other extends the one with half its number. Object `n` is of class `n`.
struct Tree;

impl Methods for Tree {
    fn method(&self, method: MethodId) -> MethodInfo {
        NoProgram.method(method)
    }
}

impl Classes for Tree {
    fn class(&self, class: ClassId) -> ClassInfo {
        let superclass = (class.0 > 0).then_some(ClassId(class.0 / 2));
        ClassInfo { superclass, shape: Shape::Concrete, is_final: class.0 >= 6, ..NoProgram.class(class) }
    }

    fn is_subtype(&self, class: ClassId, target: ClassId) -> bool {
        target.0 == 0 || (0..4).any(|up| class.0 >> up == target.0)
    }

    fn object(&self, object: ObjectId) -> ObjectInfo {
        ObjectInfo { class: ClassId(object.0), length: None }
    }
}

impl Profiles for Tree {}

#[test]
fn reference_types_are_a_lattice_of_the_objects_that_they_hold() {
    let world = World::new(&Tree);
    let mut types = vec![RefType::NULL];
    for number in 0..8 {
        let class = ClassId(number);
        for ty in
            [RefType::declared(class, &world), RefType::exactly(class), RefType::of_object(ObjectId(number), &world)]
        {
            types.extend([Nullness::Maybe, Nullness::Never].map(|nullness| RefType { nullness, ..ty }));
        }
    }
    // Null, and of each class the known object and another.
    let values: Vec<_> = (0..16).map(|number| Some((number / 2, number % 2 == 0))).chain([None]).collect();
    let holds = |ty: &RefType, value: Option<(u32, bool)>| match value {
        None => ty.nullness != Nullness::Never,
        Some((class, is_known)) => {
            ty.nullness != Nullness::Always
                && ty.class.is_none_or(|own| own.0 == class || !ty.exact && Tree.is_subtype(ClassId(class), own))
                && ty.constant.is_none_or(|object| is_known && object.0 == class)
        }
    };
    for (a, b) in types.iter().flat_map(|a| types.iter().map(move |b| (a, b))) {
        let (join, meet) = (a.join(b, &world), a.meet(b, &world));
        assert_eq!((join, meet), (b.join(a, &world), b.meet(a, &world)));
        for &value in &values {
            assert!(holds(&join, value) || !holds(a, value) && !holds(b, value), "{a:?} joined with {b:?}");
            let in_both = holds(a, value) && holds(b, value);
            assert_eq!(meet.is_some_and(|meet| holds(&meet, value)), in_both, "{a:?} met with {b:?}");
        }
        for c in &types {
            assert_eq!(join.join(c, &world), a.join(&b.join(c, &world), &world));
        }
    }
}
