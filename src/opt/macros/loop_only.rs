//! The macro nodes that serve only loop passes.

use std::sync::Arc;

use super::walk;
use crate::asm::{Assembler, Code, Condition};
use crate::host::Kind;
use crate::ir::{Builder, Cond, MacroKind, NodeId, Op, Sequence, SequenceRegisters, Stage, slot};

/// Halts unless its input is true.
#[derive(Debug)]
struct Assertion;

impl Sequence for Assertion {
    fn name(&self) -> &str {
        "assertion"
    }

    fn result(&self) -> Option<Kind> {
        None
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        let halt = asm.out_of_line(|asm| (asm.here(), asm.op0(Code::Ud2)).0);
        asm.op2(Code::Test_rm64_r64, registers.inputs[0], registers.inputs[0]);
        asm.jump_if(Condition::Equal, halt);
    }
}

/// The second stage: replaces those nodes by their plain meaning, and drops the states of loop headers.
pub fn eliminate_opaque_looplimit_macro_nodes(builder: &mut Builder<'_>) {
    let Ok(()) = walk::<!>(builder.graph, builder.world, MacroKind::LoopOnly, |b, node| {
        let (op, first) = (b.graph.op(node), b.graph.input(node, 0));
        let plain = match op {
            Op::Opaque1 => first,
            Op::OpaqueConstantBool(outcome) => b.int(outcome.into()),
            Op::LoopLimit { stride } => loop_limit(b, first, b.graph.input(node, 1), stride.into()),
            Op::OuterStripMinedLoop => return b.expand(node, |b| Ok(b.append(Op::Poll, &[b.state]))),
            Op::OpaqueInitializedAssertionPredicate => {
                return b.expand(node, |b| Ok(b.sequence(Arc::new(Assertion), &[b.graph.input(node, 1)])));
            }
            _ => extreme(b, op == Op::MaxL, first, b.graph.input(node, 1)),
        };
        b.graph.replace(node, plain);
        Ok(())
    });
    let graph = &mut *builder.graph;
    for header in graph.loops().collect::<Vec<_>>() {
        graph.set_input(header, slot::MERGE_STATE, NodeId::NONE);
        graph.stage = if graph.stage == Stage::Parsed { graph.stage } else { Stage::LoopsDone };
    }
}

fn extreme(b: &mut Builder<'_>, is_max: bool, x: NodeId, y: NodeId) -> NodeId {
    let is_less = b.compare(Cond::Lt, x, y);
    b.pure(Op::Select, &if is_max { [is_less, y, x] } else { [is_less, x, y] })
}

/// Computed in longs, where nothing overflows.
fn loop_limit(b: &mut Builder<'_>, start: NodeId, limit: NodeId, stride: i64) -> NodeId {
    let [start, limit] = [start, limit].map(|bound| b.pure(Op::Convert(Kind::Long), &[bound]));
    let distance = b.pure(Op::Sub, &[limit, start]);
    let rounded_up = b.with_constant(Op::Add, distance, stride - stride.signum());
    let (step, zero) = (b.long(stride), b.long(0));
    let trips = b.pure(Op::Div, &[NodeId::START, rounded_up, step]);
    let trips = extreme(b, true, trips, zero);
    let travelled = b.pure(Op::Mul, &[trips, step]);
    let last = b.pure(Op::Add, &[start, travelled]);
    b.pure(Op::Convert(Kind::Int), &[last])
}
