//! Makes nodes. Rust's operators stand for Java's.

use std::ops;
use std::rc::Rc;

use super::types::Ty::{self, *};
use super::types::method_descriptor;
use super::{Form, Kind, Local, Node, Relation};

pub fn node(ty: Ty, kind: Kind, kids: impl Into<Vec<Node>>) -> Node {
    Node { ty, kind, kids: kids.into(), is_rigid: false }
}

/// A node made of [templates](Form).
pub fn form(ty: Ty, java: impl Into<String>, code: impl Into<String>, kids: impl Into<Vec<Node>>) -> Node {
    node(ty, Kind::Form(Rc::new(Form { java: java.into(), code: code.into() })), kids)
}

/// Evaluates the kids in order, and then runs `code`.
pub fn operation(ty: Ty, java: impl Into<String>, code: &str, kids: impl Into<Vec<Node>>) -> Node {
    let kids = kids.into();
    form(ty, java, format!("{}, {code}", placeholders(kids.len())), kids)
}

fn placeholders(count: usize) -> String {
    Vec::from_iter((0..count).map(|index| format!("${index}"))).join(", ")
}

/// The value as Java would cast it to `ty`. For a reference type it is null.
pub fn constant(ty: Ty, value: i64) -> Node {
    let (least, greatest) = ty.range();
    match ty {
        Float | Double => fraction(ty, value as f64),
        Class(_) | Array(_) => node(ty, Kind::Integer(0), []),
        _ => {
            node(ty, Kind::Integer((value.wrapping_sub(least) & greatest.wrapping_sub(least)).wrapping_add(least)), [])
        }
    }
}

pub fn fraction(ty: Ty, value: f64) -> Node {
    node(ty, Kind::Fraction(if ty == Float { f64::from(value as f32) } else { value }), [])
}

pub fn int(value: i64) -> Node {
    constant(Int, value)
}

pub fn block(statements: impl Into<Vec<Node>>) -> Node {
    node(Void, Kind::Block, statements)
}

/// An `if` statement or a conditional expression.
pub fn choose(test: Node, then: Node, otherwise: Node) -> Node {
    let java = if then.ty == Void { "if ($0) {\n$1} else {\n$2}" } else { "($0 ? $1 : $2)" };
    form(then.ty, java, "unless $0 @else, $1, goto @end, @else:, $2, @end:", [test, then, otherwise])
}

pub fn when(test: Node, then: Node) -> Node {
    form(Void, "if ($0) {\n$1}", "unless $0 @end, $1, @end:", [test, then])
}

/// A `for` loop. Shrinking changes only its body.
pub fn repeat(start: Node, test: Node, step: Node, body: Node) -> Node {
    let code = "$0, @head:, unless $1 @end, $3, $2, goto @head, @end:";
    form(Void, "$0while ($1) {\n$3$2}", code, [start.frozen(), test.frozen(), step.frozen(), body])
}

/// Runs `handler` with the exception in `caught`. The class may be `any`.
pub fn attempt(body: Node, class: &str, caught: Local, handler: Node) -> Node {
    let java = format!("try {{\n$0}} catch ({class}) {{\n$1$2}}");
    let code =
        format!("@start:, nop, $0, @stop:, goto @end, @catch:, $1, $2, @end:, .catch {class} @start @stop @catch");
    form(Void, java, code, [body, caught.set(form(caught.ty, "caught", "", [])).frozen(), handler])
}

pub fn call_static(class: Ty, name: &str, result: Ty, arguments: impl Into<Vec<Node>>) -> Node {
    let arguments = arguments.into();
    let descriptor = method_descriptor(arguments.iter().map(|argument| argument.ty), result);
    let java = format!("{}.{name}({})", class.java(), placeholders(arguments.len()));
    operation(result, java, &format!("invokestatic {} {name} {descriptor}", class.class_name()), arguments)
}

/// A new instance of `class`, seen as `ty`. The verifier allows no loop in the arguments.
pub fn instantiate(ty: Ty, class: &'static str, arguments: impl Into<Vec<Node>>) -> Node {
    let arguments = arguments.into();
    let descriptor = method_descriptor(arguments.iter().map(|argument| argument.ty), Void);
    let list = placeholders(arguments.len());
    let code = format!("new {class}, dup, {list}, invokespecial {class} <init> {descriptor}");
    form(ty, format!("new {}({list})", Class(class).java()), code, arguments)
}

pub fn new_array(element: Ty, length: Node) -> Option<Node> {
    let code = match element.is_primitive() {
        true => format!("newarray {}", element.java()),
        false => format!("anewarray {}", element.class_name()),
    };
    Some(operation(element.array()?, format!("new {}[$0]", element.java()), &code, [length]))
}

/// A field or an element, with the nodes that find it.
#[derive(Clone)]
pub struct Place {
    pub ty: Ty,
    java: String,
    load: String,
    store: String,
    path: Vec<Node>,
}

impl Place {
    pub fn global(class: Ty, name: &str, ty: Ty) -> Place {
        let field = format!("static {} {name} {}", class.class_name(), ty.descriptor());
        let java = format!("{}.{name}", class.java());
        Place { ty, java, load: format!("get{field}"), store: format!("put{field}"), path: Vec::new() }
    }

    pub fn field(object: Node, name: &str, ty: Ty) -> Place {
        let field = format!("field {} {name} {}", object.ty.class_name(), ty.descriptor());
        Place {
            ty,
            java: format!("$0.{name}"),
            load: format!("get{field}"),
            store: format!("put{field}"),
            path: vec![object],
        }
    }

    pub fn element(array: Node, index: Node) -> Place {
        let ty = array.ty.element().expect("only an array has elements");
        let [load, store] = ["load", "store"].map(|access| format!("{}a{access}", ty.element_prefix()));
        Place { ty, java: "$0[$1]".into(), load, store, path: vec![array, index] }
    }

    pub fn get(&self) -> Node {
        operation(self.ty, &self.java, &self.load, self.path.clone())
    }

    pub fn set(&self, value: Node) -> Node {
        let java = format!("{} = ${}", self.java, self.path.len());
        operation(Void, java, &self.store, [&self.path[..], &[value]].concat())
    }
}

impl Local {
    pub fn get(self) -> Node {
        node(self.ty, Kind::Load(self), [])
    }

    pub fn set(self, value: Node) -> Node {
        node(Void, Kind::Store(self), [value])
    }

    /// Adds a constant, as `+=` does.
    pub fn advance(self, step: i64) -> Node {
        match i16::try_from(step) {
            Ok(step) if self.ty == Int => node(Void, Kind::Increment(self, step), []),
            _ => self.set((self.get() + step).to(self.ty)),
        }
    }
}

/// A right operand: a node, or a constant that takes the type it is asked for.
pub trait Operand {
    fn into_node(self, ty: Ty) -> Node;
}

impl Operand for Node {
    fn into_node(self, ty: Ty) -> Node {
        if self.ty.promoted() == ty { self } else { self.to(ty) }
    }
}

impl Operand for i64 {
    fn into_node(self, ty: Ty) -> Node {
        constant(ty, self)
    }
}

impl Node {
    /// Keeps shrinking from replacing this node, though not its kids.
    pub fn rigid(self) -> Node {
        Node { is_rigid: true, ..self }
    }

    /// Keeps shrinking out of this whole tree.
    pub fn frozen(self) -> Node {
        Node { kids: self.kids.into_iter().map(Node::frozen).collect(), is_rigid: true, ..self }
    }

    /// A number from 0 to `mask`, however it is shrunk.
    pub fn bounded(self, mask: i64) -> Node {
        (self & int(mask).rigid()).rigid()
    }

    /// Converts among primitives and conditions, or widens a reference.
    pub fn to(self, ty: Ty) -> Node {
        let (from, cast) = (self.ty, format!("(({}) $0)", ty.java()));
        match (from, ty) {
            _ if from == ty => self,
            (Test, _) => choose(self, constant(ty, 1), constant(ty, 0)),
            (_, Test) => self.compare(Relation::Ne, 0),
            (_, Boolean) => form(ty, "$0", "$0", [self.to(Int) & 1]).with_rigid_kids(),
            _ if from.promoted() == ty || ty.is_reference() => form(ty, "$0", "$0", [self]),
            (_, Byte | Char | Short) => {
                operation(ty, cast, &format!("i2{}", ty.element_prefix()), [self.into_node(Int)])
            }
            _ => operation(ty, cast, &format!("{}2{}", from.prefix(), ty.prefix()), [self]),
        }
    }

    fn with_rigid_kids(self) -> Node {
        Node { kids: self.kids.into_iter().map(Node::rigid).collect(), ..self }
    }

    /// A primitive as a `long` that differs whenever the value does, but is the same for every NaN.
    pub fn bits(self) -> Node {
        match self.ty {
            Float => call_static(Float.boxed(), "floatToIntBits", Int, [self]).to(Long),
            Double => call_static(Double.boxed(), "doubleToLongBits", Long, [self]),
            _ => self.to(Long),
        }
    }

    pub fn compare(self, relation: Relation, other: impl Operand) -> Node {
        let other = other.into_node(self.ty.promoted());
        node(Test, Kind::Compare(relation), [self, other])
    }

    pub fn and(self, other: Node) -> Node {
        node(Test, Kind::And, [self, other])
    }

    pub fn or(self, other: Node) -> Node {
        node(Test, Kind::Or, [self, other])
    }

    /// Java's `>>>`.
    pub fn unsigned_shift(self, distance: impl Operand) -> Node {
        self.binary(">>>", "ushr", distance.into_node(Int))
    }

    fn binary(self, symbol: &str, instruction: &str, other: Node) -> Node {
        let ty = self.ty.promoted();
        operation(ty, format!("($0 {symbol} $1)"), &format!("{}{instruction}", ty.prefix()), [self, other])
    }

    pub fn length(self) -> Node {
        operation(Int, "$0.length", "arraylength", [self])
    }

    pub fn cast(self, ty: Ty) -> Node {
        operation(ty, format!("(({}) $0)", ty.java()), &format!("checkcast {}", ty.class_name()), [self])
    }

    pub fn instance_of(self, ty: Ty) -> Node {
        let code = format!("instanceof {}", ty.class_name());
        operation(Boolean, format!("($0 instanceof {})", ty.java()), &code, [self]).to(Test)
    }

    /// This reference, or `other` if it is null.
    pub fn or_else(self, other: Node) -> Node {
        form(self.ty, "($0 ?: $1)", "$0, dup, ifnonnull @end, pop, $1, @end:", [self, other])
    }

    /// Calls a method of this node's type. `instruction` is `invokevirtual` or `invokeinterface`.
    pub fn invoke(self, instruction: &str, name: &str, result: Ty, arguments: impl Into<Vec<Node>>) -> Node {
        let mut kids = arguments.into();
        let descriptor = method_descriptor(kids.iter().map(|argument| argument.ty), result);
        let code = format!("{instruction} {} {name} {descriptor}", self.ty.class_name());
        let list = Vec::from_iter((1..=kids.len()).map(|index| format!("${index}"))).join(", ");
        kids.insert(0, self);
        operation(result, format!("$0.{name}({list})"), &code, kids)
    }

    pub fn call(self, name: &str, result: Ty, arguments: impl Into<Vec<Node>>) -> Node {
        self.invoke("invokevirtual", name, result, arguments)
    }

    /// A statement that drops this value.
    pub fn discard(self) -> Node {
        let code = if self.ty.slots() == 2 { "pop2" } else { "pop" };
        operation(Void, "$0", code, [self])
    }

    /// Runs this statement, and then gives `value`.
    pub fn then(self, value: Node) -> Node {
        form(value.ty, "({\n$0$1\n})", "$0, $1", [self, value])
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $symbol:literal $instruction:literal $right:expr;)*) => {$(
        impl<T: Operand> ops::$name<T> for Node {
            type Output = Node;

            fn $method(self, other: T) -> Node {
                let other = other.into_node($right(self.ty));
                self.binary($symbol, $instruction, other)
            }
        }
    )*};
}

operators! {
    Add add "+" "add" Ty::promoted;
    Sub sub "-" "sub" Ty::promoted;
    Mul mul "*" "mul" Ty::promoted;
    Div div "/" "div" Ty::promoted;
    Rem rem "%" "rem" Ty::promoted;
    BitAnd bitand "&" "and" Ty::promoted;
    BitOr bitor "|" "or" Ty::promoted;
    BitXor bitxor "^" "xor" Ty::promoted;
    Shl shl "<<" "shl" |_| Int;
    Shr shr ">>" "shr" |_| Int;
}

impl ops::Neg for Node {
    type Output = Node;

    fn neg(self) -> Node {
        operation(self.ty.promoted(), "-($0)", &format!("{}neg", self.ty.prefix()), [self])
    }
}

impl ops::Not for Node {
    type Output = Node;

    fn not(self) -> Node {
        if self.ty == Test { node(Test, Kind::Not, [self]) } else { self ^ -1 }
    }
}
