//! Writes the payloads of ops, by the types of their parts.

use super::names::{Names, flags};
use crate::host::{ClassId, Constant, Dispatch, Intrinsic, JavaKind, MethodId, ObjectId, Resume, Trap};
use crate::ir::{
    Access, Boxed, CallId, Graph, HelperId, Lanes, Location, NodeId, PayloadVisitor, Probability, SequenceId,
    StateInfo, SwitchId,
};
use crate::text::words::Keyword;

/// The payload of `node` in parentheses, if it has one.
pub(crate) fn payload(graph: &Graph, node: NodeId, names: &mut Names<'_>) -> String {
    let position = graph.position_of(node);
    let method = graph.scopes.get(position.scope as usize).map_or(graph.request.method, |scope| scope.method);
    let mut writer = Writer { graph, names, site: (method, position.bci), parts: Vec::new() };
    graph.op(node).visit_payload(&mut writer);
    if writer.parts.is_empty() { String::new() } else { format!("({})", writer.parts.join(", ")) }
}

struct Writer<'w, 'a> {
    graph: &'w Graph,
    names: &'w mut Names<'a>,
    /// The method and bci of the node.
    site: (MethodId, u32),
    parts: Vec<String>,
}

trait Written {
    fn written(self, writer: &mut Writer<'_, '_>) -> String;
}

impl<T: Written> PayloadVisitor<T> for Writer<'_, '_> {
    fn visit(&mut self, part: T) {
        let part = part.written(self);
        self.parts.push(part);
    }
}

impl<T: Keyword> Written for T {
    fn written(self, _: &mut Writer<'_, '_>) -> String {
        self.word().into()
    }
}

macro_rules! written {
    ($($type:ty = |$part:pat_param, $writer:pat_param| $text:expr;)*) => {$(
        impl Written for $type {
            fn written(self, $writer: &mut Writer<'_, '_>) -> String {
                let $part = self;
                $text
            }
        }
    )*};
}

written! {
    u32 = |number, _| number.to_string();
    i32 = |number, _| number.to_string();
    Probability = |probability, _| probability.get().to_string();
    ClassId = |class, writer| writer.names.class(class);
    Constant = |constant, writer| writer.names.constant(constant);
    Option<ObjectId> = |object, writer| writer.names.constant(object.map_or(Constant::Null, Constant::Object));
    Lanes = |lanes, _| format!("{} {}", lanes.count, lanes.element.word());
    Boxed = |boxed, writer| {
        let class = writer.names.class(boxed.class);
        // Its field is declared too, as expansion needs that.
        writer.names.world().instance_fields(boxed.class).iter().flat_map(|all| all.iter()).for_each(|&field| _ = writer.names.field(field));
        format!("{class}, {}{}", boxed.lanes.written(writer), flags([(boxed.is_mask, "mask")]))
    };
    HelperId = |helper, writer| writer.names.helper(&writer.graph[helper]);
    SequenceId = |sequence, writer| writer.names.sequence(&*writer.graph[sequence]);
}

impl Written for SwitchId {
    fn written(self, writer: &mut Writer<'_, '_>) -> String {
        let table = &writer.graph[self];
        let cases: String = table.cases.iter().map(|case| format!("{case} ")).collect();
        let chances: String = table.chances.iter().map(|chance| format!(" {chance:?}")).collect();
        format!("{cases}chances{chances}")
    }
}

impl Written for Trap {
    fn written(self, writer: &mut Writer<'_, '_>) -> String {
        let name = self.speculation;
        let mut text = format!("{} {}", name.reason.word(), self.action.word());
        if (name.method, name.bci) != writer.site {
            text += &format!(" site={} {}", writer.names.method(name.method), name.bci);
        }
        text
    }
}

impl Written for StateInfo {
    fn written(self, writer: &mut Writer<'_, '_>) -> String {
        let mut text = self.bci.to_string() + &flags([(self.resume != Resume::Execute, self.resume.word())]);
        if self.method != writer.graph.request.method {
            text += &format!(" in {}", writer.names.method(self.method));
        }
        text
    }
}

impl Written for CallId {
    fn written(self, writer: &mut Writer<'_, '_>) -> String {
        let site = writer.graph[self];
        let target = writer.names.world().method(site.target);
        let usual = if target.is_static { Dispatch::Static } else { Dispatch::Direct };
        let mut text = writer.names.method(site.target) + &flags([(site.dispatch != usual, site.dispatch.word())]);
        if site.result != target.signature.result {
            text += &format!(" result={}", site.result.word());
        }
        if site.next_bci != 0 {
            text += &format!(" next={}", site.next_bci);
        }
        let is_plain = site.boxing.is_none() && matches!(target.intrinsic, Some(Intrinsic::Box(_)));
        text + &flags([(site.unwinds, "unwinds"), (is_plain, "plain")])
    }
}

impl Written for Access {
    fn written(self, writer: &mut Writer<'_, '_>) -> String {
        let of_kind = |word: &str, kind: JavaKind| (format!("{word} {}", kind.word()), kind);
        let (mut text, usual) = match self.location {
            Location::Field(field) => (writer.names.field(field), writer.names.world().field(field).kind),
            Location::Element(kind) => of_kind("element", kind),
            Location::Raw => of_kind("raw", self.kind),
            Location::Immutable => of_kind("immutable", self.kind),
        };
        if self.kind != usual {
            text += &format!(" as {}", self.kind.word());
        }
        text.extend((self.lanes > 0).then(|| format!(" lanes={}", self.lanes)));
        if let Some(layout) = self.layout {
            text += &format!(" offset={}", layout.offset);
            text.extend((layout.shift != 0).then(|| format!(" shift={}", layout.shift)));
            text += &flags([(layout.compressed, "compressed")]);
        }
        text + &flags([(self.ordered, "ordered")])
    }
}
