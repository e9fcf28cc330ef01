//! Which calls are worth inlining.

use super::Parser;
use crate::host::{InlineHint, JavaKind, MethodId, MethodInfo};
use crate::ir::{Graph, NodeId, Op};

/// Sizes in bytes of bytecode: no larger than the call, small, and the largest that is inlined unless the host asks.
const TRIVIAL_SIZE: usize = 8;
const SMALL_SIZE: usize = 35;
const MAX_SIZE: usize = 700;
/// A call would put its vectors in boxes, so a method this large is inlined if it runs this often.
const MAX_VECTOR_SIZE: usize = 2000;
const LEAST_VECTOR_FREQUENCY: f64 = 0.01;
/// A small method does not wait for its turn if it runs this often for each run of the code, in a graph of this size.
const WARM_FREQUENCY: f64 = 0.2;
const EAGER_NODES: usize = 500;
/// The [`worth`] that a call needs in an empty graph, which doubles each time that the graph grows by so many nodes.
const LEAST_WORTH: f64 = 1e-3;
const DOUBLING_NODES: f64 = 330.0;
/// Only trivial methods, and those that the host asks for, go into a larger graph.
const MAX_NODES: usize = 12_000;
/// The same, counting the nodes that the methods of vectors have left behind.
const MAX_VECTOR_NODES: usize = 200_000;
/// A method that has been compiled to more bytes than these is inlined only where every run of the code calls it.
const MUCH_CODE: u32 = 2500;
const MAX_DEPTH: u32 = 24;
/// Forced inlining ends here, which bounds the parser's own recursion.
const MAX_FORCED_DEPTH: u32 = 60;
/// How often a method may be inlined in itself.
const MAX_RECURSION: usize = 2;
/// The same where the host asks for it, since the adapters of method handles are shared and so seem to recurse.
const MAX_FORCED_RECURSION: usize = 4;
/// In a method whose loops run long, frequencies count relative to its hottest call, which is taken to run this often.
const HOTTEST: f64 = 16.0;

/// What becomes of a call with a known target, and why.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Inline(&'static str),
    /// It waits until the calls that are worth more have been inlined.
    Wait,
    Keep(&'static str),
}

/// The calls saved for each byte of bytecode added, weighted by their [`benefit`].
pub(super) fn worth(graph: &Graph, frequency: f64, size: usize, arguments: &[NodeId]) -> f64 {
    frequency * benefit(graph, arguments) / size.max(TRIVIAL_SIZE) as f64
}

/// A call counts for more where the callee would fold, or keep an object virtual.
fn benefit(graph: &Graph, arguments: &[NodeId]) -> f64 {
    let bonus = |&argument: &NodeId| match graph.op(graph.uncast(argument)) {
        Op::Allocate(_) => 3.0,
        Op::Call(_) if graph.is_boxing_method(graph.uncast(argument)) => 2.0,
        op if op.is_constant() => 0.5,
        _ => 0.0,
    };
    1.0 + arguments.iter().map(bonus).sum::<f64>()
}

impl Parser<'_, '_> {
    fn passes_vectors(&self, target: MethodId, info: &MethodInfo, arguments: &[NodeId]) -> bool {
        let (graph, world) = (&*self.b.graph, self.b.world);
        let taken = arguments.iter().filter_map(|&argument| graph.ty(argument).as_reference()?.class);
        let given = || (info.signature.result == JavaKind::Reference).then(|| world.declared_class(target, None))?;
        // Such a method may give a species, which has to be a constant.
        let folds = arguments.iter().all(|&argument| graph.op(argument).is_constant());
        let mut classes = taken.chain(folds.then_some(info.holder)).chain(std::iter::once_with(given).flatten());
        (graph.has_vectors || folds && world.holds_vector(self.info.holder))
            && graph.capacity() <= MAX_VECTOR_NODES
            && classes.any(|class| world.holds_vector(class))
    }

    /// `is_due` says that the call has had its turn, or cannot wait for it.
    pub(super) fn weigh(&self, target: MethodId, info: &MethodInfo, arguments: &[NodeId], is_due: bool) -> Verdict {
        use Verdict::{Inline, Keep, Wait};
        let Some(size) = info.code.as_ref().map(|code| code.bytes.len()) else { return Keep("it has no bytecode") };
        let (graph, world) = (&*self.b.graph, self.b.world);
        let caller = |&scope: &u32| graph.scopes[scope as usize].caller.map(|caller| caller.scope);
        let scopes = std::iter::successors(Some(self.scope), caller);
        let recursion = scopes.filter(|&scope| graph.scopes[scope as usize].method == target).count();
        let nodes = graph.capacity() - self.shared.inliner.vector_nodes;
        let frequency = self.frequency / (self.shared.inliner.hottest / HOTTEST).max(1.0);
        let whim = graph.stress(("inlining", nodes)).map(|mut random| random.u8(..6));
        match info.inlining {
            InlineHint::Never | InlineHint::Misleading => Keep("the host forbids it"),
            _ if !graph.steering.inlines => Keep("with inlining, the method has passed a limit"),
            InlineHint::Always if self.callers.depth < MAX_FORCED_DEPTH && recursion <= MAX_FORCED_RECURSION => {
                Inline("the host asks for it")
            }
            _ if recursion > MAX_RECURSION => Keep("it is recursive"),
            _ if self.callers.depth >= MAX_DEPTH => Keep("the call is nested too deeply"),
            _ if whim == Some(0) => Keep("stress says so"),
            _ if whim == Some(1) && size <= MAX_SIZE && nodes <= 3 * EAGER_NODES => Inline("stress says so"),
            _ if whim == Some(2) && !is_due => Wait,
            _ if size <= TRIVIAL_SIZE => Inline("it is trivial"),
            _ if size <= MAX_VECTOR_SIZE
                && nodes <= MAX_NODES
                && recursion == 0
                && frequency >= LEAST_VECTOR_FREQUENCY
                && self.passes_vectors(target, info, arguments) =>
            {
                Inline("it takes or gives vectors")
            }
            _ if size > MAX_SIZE => Keep("it is too large"),
            _ if size <= SMALL_SIZE && frequency >= WARM_FREQUENCY && nodes <= EAGER_NODES && recursion == 0 => {
                Inline("it is small")
            }
            _ if size > SMALL_SIZE && !(self.is_mature && world.is_mature(target)) => Keep("there is no profile"),
            _ if !is_due => Wait,
            _ if nodes > MAX_NODES => Keep("the graph is too large"),
            _ if frequency * benefit(graph, arguments) < 1.0 && world.code_bytes(target) > MUCH_CODE => {
                Keep("it has much code of its own")
            }
            _ => match worth(graph, frequency, size, arguments) {
                worth if worth < LEAST_WORTH => Keep("the call is cold"),
                worth if worth < LEAST_WORTH * (nodes as f64 / DOUBLING_NODES).exp2() => {
                    Keep("hotter calls have filled the graph")
                }
                _ => Inline("the call is hot"),
            },
        }
    }
}
