//! A language of numbers and lists, and its translation straight into a graph.

use seaway::host::{Action, ClassId, FieldId, JavaKind, Kind, MethodId, Reason, Resume};
use seaway::ir::{Access, Builder, Cond, NodeId, Op, Probability};

pub const PAIR: ClassId = ClassId(0);
pub const HEAD: FieldId = FieldId(0);
pub const TAIL: FieldId = FieldId(1);

pub enum Expr {
    Number(i64),
    Nil,
    /// The parameters come first.
    Variable(usize),
    Add(&'static [Expr; 2]),
    Less(&'static [Expr; 2]),
    IsNil(&'static Expr),
    Cons(&'static [Expr; 2]),
    Head(&'static Expr),
    Tail(&'static Expr),
    If(&'static [Expr; 3]),
    Call(u32, &'static [Expr]),
    /// New variables start as `first`, and become `next` while `test` holds. Then the value is `result`.
    Loop {
        first: &'static [Expr],
        test: &'static Expr,
        next: &'static [Expr],
        result: &'static Expr,
    },
}

pub struct Function {
    pub name: &'static str,
    /// In the JVM's spelling: `J` is a number, and `LPair;` a list.
    pub descriptor: &'static str,
    pub body: Expr,
}

pub fn translate(b: &mut Builder<'_>, function: &Function) {
    let kinds = b.world.method(b.graph.request.method).signature.parameters.clone();
    let parameters = (0..).zip(kinds.into_iter().filter_map(Kind::of));
    let variables = Vec::from_iter(parameters.map(|(index, kind)| b.parameter(index, kind)));
    // There is no interpreter, so a trap ends the program, and no state needs a variable.
    b.checkpoint(&[]);
    let result = value(b, &variables, &function.body);
    b.append(Op::Return, &[result]);
}

fn values(b: &mut Builder<'_>, variables: &[NodeId], expressions: &[Expr]) -> Vec<NodeId> {
    expressions.iter().map(|expression| value(b, variables, expression)).collect()
}

fn value(b: &mut Builder<'_>, variables: &[NodeId], expression: &Expr) -> NodeId {
    let fields = [Access::field(HEAD, JavaKind::Long), Access::field(TAIL, JavaKind::Reference)];
    match *expression {
        Expr::Number(number) => b.long(number),
        Expr::Nil => b.zero(Kind::Ref),
        Expr::Variable(index) => variables[index],
        Expr::Add(operands) | Expr::Less(operands) => {
            let operands = values(b, variables, operands);
            b.pure(if matches!(expression, Expr::Add(_)) { Op::Add } else { Op::Cmp(Cond::Lt) }, &operands)
        }
        Expr::IsNil(list) => {
            let list = value(b, variables, list);
            b.is_null(list)
        }
        Expr::Cons(parts) => {
            let parts = values(b, variables, parts);
            let pair = b.append(Op::Allocate(PAIR), &[NodeId::NONE, NodeId::NONE]);
            for (field, part) in fields.into_iter().zip(parts) {
                let state = b.frame_state(Resume::Execute, &[]);
                b.append(Op::Store(field), &[state, pair, NodeId::NONE, part]);
            }
            pair
        }
        Expr::Head(list) | Expr::Tail(list) => {
            let list = value(b, variables, list);
            let pair = b.null_checked(list, b.trap(Reason::NullCheck, Action::None));
            b.load(fields[usize::from(matches!(expression, Expr::Tail(_)))], pair, None)
        }
        Expr::If([test, yes, no]) => {
            let test = value(b, variables, test);
            let result = b.choose(test, Probability::EVEN, |b| value(b, variables, yes), |b| value(b, variables, no));
            b.checkpoint(&[]);
            result
        }
        Expr::Call(function, arguments) => {
            let arguments = values(b, variables, arguments);
            let result = b.call(MethodId(function), &arguments, &[]);
            b.checkpoint(&[]);
            result
        }
        Expr::Loop { first, test, next, result } => {
            let first = values(b, variables, first);
            let open = b.open_loop(&first, |_| Vec::new());
            let variables = [variables, &open.variables].concat();
            let test = value(b, &variables, test);
            let exit = b.branch(test, Probability::new(0.9));
            let next = values(b, &variables, next);
            b.close_loop(open, &next, exit);
            value(b, &variables, result)
        }
    }
}
