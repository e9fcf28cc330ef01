//! Programs as typed trees. A node can give way to any other of its type, which is all that shrinking needs to know.

mod assembly;
pub(crate) mod build;
mod listing;
pub(crate) mod types;

use std::rc::Rc;

use self::types::Ty;

pub(crate) const PROGRAM: Ty = Ty::Class("fuzz/Program");
pub(crate) const HARNESS: Ty = Ty::Class("fuzz/Harness");

/// The class `fuzz.Program`. It prints as a listing in the style of Java.
#[derive(Clone, Debug)]
pub struct Program {
    /// The static fields, each with its flags, name and descriptor.
    pub(crate) fields: Vec<(&'static str, String, Ty)>,
    /// A method comes after those that it calls. The last is `round`.
    pub(crate) methods: Vec<Method>,
}

#[derive(Clone, Debug)]
pub(crate) struct Method {
    pub name: String,
    pub flags: &'static str,
    pub parameters: Vec<Local>,
    pub body: Node,
    /// What is returned after the body. It is an empty block in a `void` method.
    pub result: Node,
}

/// A local variable. It holds zero or null until it is assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Local {
    pub id: usize,
    pub ty: Ty,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node {
    pub ty: Ty,
    pub kind: Kind,
    pub kids: Vec<Node>,
    /// Whether shrinking must keep this node, since the program might not end without it.
    pub is_rigid: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    /// A number of an integral type, or 0 for null.
    Integer(i64),
    Fraction(f64),
    Load(Local),
    Store(Local),
    Increment(Local, i16),
    Block,
    /// A block that [`Kind::Break`] can leave.
    Labelled(usize),
    Break(usize),
    Compare(Relation),
    Not,
    And,
    Or,
    Form(Rc<Form>),
}

/// Any other construct, as two templates in which `$0` stands for the first kid.
#[derive(Debug, PartialEq)]
pub(crate) struct Form {
    /// For people.
    pub java: String,
    /// Lines of the assembler, separated by commas. `@name` is a label of this node's own, and `%0` to `%3` are slots of
    /// its own. A condition is used as `if $0 @name` or `unless $0 @name`.
    pub code: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Relation {
    pub const ALL: [Relation; 6] = [Self::Eq, Self::Ne, Self::Lt, Self::Ge, Self::Gt, Self::Le];

    pub fn negated(self) -> Relation {
        Self::ALL[self as usize ^ 1]
    }
}

impl Node {
    /// This node and all below it, parents first.
    pub fn descendants(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|node| pending.extend(node.kids.iter().rev())))
    }

    pub fn size(&self) -> usize {
        self.descendants().count()
    }

    fn local(&self) -> Option<Local> {
        if let Kind::Load(local) | Kind::Store(local) | Kind::Increment(local, _) = self.kind {
            Some(local)
        } else {
            None
        }
    }
}

impl Method {
    fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.body.descendants().chain(self.result.descendants())
    }
}

impl Program {
    /// The number of nodes.
    pub fn size(&self) -> usize {
        self.methods.iter().flat_map(Method::nodes).count()
    }

    /// Drops the methods and fields that nothing names.
    pub(crate) fn prune(&mut self) {
        let mut named = std::collections::BTreeSet::from(["round".to_owned(), "<clinit>".to_owned()]);
        for method in self.methods.iter().rev() {
            if named.contains(&method.name) {
                named.extend(method.nodes().filter_map(|node| {
                    let Kind::Form(form) = &node.kind else { return None };
                    Some(form.code.split_once("fuzz/Program ")?.1.split(' ').next()?.to_owned())
                }));
            }
        }
        self.methods.retain(|method| named.contains(&method.name));
        self.fields.retain(|(_, name, _)| named.contains(name));
    }
}
