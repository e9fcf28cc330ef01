//! Makes a [`Dump`] from a compilation as it runs.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rustc_hash::FxHashMap;

use super::disassembly::lines;
use super::dump::*;
use crate::analysis::{BlockId, Cfg, Schedule};
use crate::codegen::Origin;
use crate::host::{CompiledMethod, MethodId, Request, Scope, Unrecorded, World};
use crate::ir::{Flags, Graph, NodeId, Op, Role, Use};
use crate::lowering::Lowering;
use crate::pipeline::{Compilation, Compiler, Options, Pipeline};
use crate::report::{Decision, Subject};
use crate::text::{Names, node_line, payload, scheduled};

/// Keeps each phase of one compilation. Call [`Recorder::observe`] from the pipeline's observer.
pub struct Recorder {
    request: Request,
    pipeline: Pipeline,
    /// Each phase's name, its graph, and how many decisions there were after it.
    phases: Vec<(&'static str, Graph, usize)>,
    decisions: Vec<Decision>,
    code: Option<(CompiledMethod, Vec<Origin>)>,
}

impl Dump {
    /// Runs the pipeline of `options` on `input`, and records it. A bail-out or a panic is its [`Dump::failure`].
    pub fn of(world: &World<'_>, lowering: &dyn Lowering, options: &Options, input: &Graph) -> Self {
        let (recorder, failure) = Recorder::run(world, lowering, options, input);
        recorder.finish(world, failure)
    }
}

impl Recorder {
    /// A recorder for the compilation of `request` by `pipeline`.
    pub fn new(request: Request, pipeline: &Pipeline) -> Self {
        Self { request, pipeline: pipeline.clone(), phases: Vec::new(), decisions: Vec::new(), code: None }
    }

    /// Runs the pipeline of `options` on `input`, without their inspector. Also gives the reason if that fails.
    pub fn run(world: &World<'_>, lowering: &dyn Lowering, options: &Options, input: &Graph) -> (Self, Option<String>) {
        let mut recorder = Self::new(input.request, &options.pipeline);
        let mut compiler = Compiler::new(Options { inspector: None, ..options.clone() });
        let mut observer = |phase, compilation: &Compilation<'_>| recorder.observe(phase, compilation);
        let failure =
            match catch_unwind(AssertUnwindSafe(|| compiler.run(world, lowering, input.clone(), &mut observer))) {
                Ok(outcome) => outcome.err().map(|bailout| bailout.to_string()),
                Err(panic) => Some(describe_panic(&*panic)),
            };
        (recorder, failure)
    }

    /// Takes in the phase that has just run.
    pub fn observe(&mut self, phase: &'static str, compilation: &Compilation<'_>) {
        if self.phases.first().is_some_and(|&(first, ..)| first == phase) {
            // The compilation has started over.
            *self = Self::new(self.request, &self.pipeline);
        }
        self.decisions.extend_from_slice(&compilation.report.decisions[self.decisions.len()..]);
        self.phases.push((phase, compilation.graph.clone(), self.decisions.len()));
        self.code = compilation.code.clone().map(|code| (code, compilation.backend.origins.clone()));
    }

    /// The graph after the last phase that finished.
    pub fn graph(&self) -> Option<&Graph> {
        self.phases.last().map(|(_, graph, _)| graph)
    }

    /// The code, if the compilation got that far.
    pub fn code(&self) -> Option<&CompiledMethod> {
        self.code.as_ref().map(|(code, _)| code)
    }

    /// The disassembly of that code, with its blocks.
    pub fn disassembly(&self, world: &World<'_>) -> Option<String> {
        self.code.as_ref().map(|(code, origins)| super::disassembly::text(code, origins, world))
    }

    /// The dump. `failure` says why the compilation gave up, if it did.
    pub fn finish(&self, world: &World<'_>, failure: Option<String>) -> Dump {
        let root = [Scope { method: self.request.method, caller: None }];
        let scopes = self.graph().map_or(&root[..], |graph| &graph.scopes);
        let (info, mut names) = (world.method(self.request.method), Names::new(world));
        let mut dump = Dump {
            version: env!("CARGO_PKG_VERSION"),
            method: visible(&info.name),
            descriptor: visible(&info.descriptor),
            osr_bci: self.request.osr_bci,
            failure: failure.as_deref().map(visible),
            methods: Vec::new(),
            scopes: Vec::new(),
            phases: Vec::new(),
            graphs: Vec::new(),
            code: None,
        };
        let mut decided = 0;
        for &(name, ref graph, decisions) in &self.phases {
            let graph = dump_graph(graph, &mut names);
            if dump.graphs.last() != Some(&graph) {
                dump.graphs.push(graph);
            }
            let summary = self.pipeline.position(name).map_or("", |place| self.pipeline.phases()[place].summary);
            let own = &self.decisions[std::mem::replace(&mut decided, decisions)..decisions];
            let decisions = own.iter().map(|decision| dump_decision(decision, scopes, world)).collect();
            dump.phases.push(DumpedPhase { name, summary, graph: dump.graphs.len() - 1, decisions });
        }
        let mut numbers = FxHashMap::default();
        for &Scope { method, caller } in scopes {
            let method = *numbers.entry(method).or_insert_with(|| {
                dump.methods.push(dump_method(method, &mut names));
                dump.methods.len() - 1
            });
            dump.scopes.push(DumpedScope { method, caller });
        }
        dump.code = self.code.as_ref().map(|(code, origins)| DumpedCode {
            bytes: code.code.len(),
            frame_bytes: code.frame.size,
            lines: lines(code, origins, &mut names),
        });
        dump
    }
}

fn describe_panic(panic: &(dyn Any + Send)) -> String {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
    match panic.downcast_ref::<Unrecorded>() {
        Some(unrecorded) => unrecorded.to_string(),
        None => format!("the compiler panicked: {}", message.unwrap_or_default()),
    }
}

fn dump_method(method: MethodId, names: &mut Names<'_>) -> DumpedMethod {
    let info = names.world().method(method);
    let bytecode = super::bytecode::listing(method, names);
    DumpedMethod { name: visible(&info.name), descriptor: visible(&info.descriptor), bytecode }
}

fn dump_decision(&Decision { site, what, reason }: &Decision, scopes: &[Scope], world: &World<'_>) -> DumpedDecision {
    let subject = site.subject.map(|subject| match subject {
        Subject::Method(method) => visible(&world.method(method).name),
        Subject::Class(class) => visible(&world.class(class).name),
        Subject::Place(at) => {
            format!("at {} @{}", visible(&world.method(scopes[at.scope as usize].method).name), at.bci)
        }
    });
    DumpedDecision { what, reason, subject, node: site.node.map(NodeId::index), position: site.position }
}

fn dump_graph(graph: &Graph, names: &mut Names<'_>) -> DumpedGraph {
    let placed = scheduled(graph).ok();
    let cfg = placed.as_ref().map(|(cfg, _)| cfg);
    let block_of = |node: NodeId| placed.as_ref().and_then(|(cfg, schedule)| Some(head(cfg, schedule.block_of(node)?)));
    let dump_node = |node: NodeId| {
        let (op, payload) = (graph.op(node), payload(graph, node, names));
        let inputs = graph.inputs(node).iter().enumerate().filter_map(|(slot, input)| {
            Some(DumpedInput {
                node: input.get()?.index(),
                slot,
                role: role_name(graph.role(Use { user: node, slot })),
            })
        });
        DumpedNode {
            id: node.index(),
            op: op.name(),
            payload: payload.get(1..payload.len().saturating_sub(1)).unwrap_or_default().into(),
            text: node_line(graph, cfg, node, names),
            ty: names.ty(graph.ty(node)),
            category: category(op),
            fixed: op.is(Flags::FIXED),
            is_macro: graph.is_macro(node),
            position: graph.position_of(node),
            block: block_of(node),
            inputs: inputs.collect(),
        }
    };
    DumpedGraph {
        nodes: graph.nodes().filter(|&node| cfg.is_none() || block_of(node).is_some()).map(dump_node).collect(),
        blocks: placed.as_ref().map(|(cfg, schedule)| dump_blocks(graph, cfg, schedule)).unwrap_or_default(),
    }
}

fn head(cfg: &Cfg, block: BlockId) -> usize {
    cfg[block].head.index()
}

fn dump_blocks(graph: &Graph, cfg: &Cfg, schedule: &Schedule) -> Vec<DumpedBlock> {
    let heads = |blocks: &[BlockId]| blocks.iter().map(|&block| head(cfg, block)).collect();
    let mut open_loops: Vec<BlockId> = Vec::new();
    let dump_block = |block: BlockId| {
        while open_loops.pop_if(|header| cfg.loop_blocks(*header).next_back() < Some(block)).is_some() {}
        open_loops.extend(cfg.is_loop_header(block).then_some(block));
        let nodes = schedule.nodes(block).iter().filter(|&&node| graph.constant(node).is_none());
        DumpedBlock {
            id: head(cfg, block),
            frequency: cfg[block].frequency,
            loop_header: cfg[block].loop_header.map(|header| head(cfg, header)),
            depth: open_loops.len() as u32,
            predecessors: heads(&cfg[block].predecessors),
            successors: heads(&cfg[block].successors),
            nodes: nodes.map(|node| node.index()).collect(),
        }
    };
    cfg.blocks().map(dump_block).collect()
}

fn category(op: Op) -> &'static str {
    match op {
        Op::Load(_) | Op::Read(_) | Op::Store(_) | Op::Fence(_) | Op::ArrayCopy(_) => "memory",
        Op::LoadLanes(_) | Op::StoreLanes(_) => "memory",
        _ if op.is_constant() => "constant",
        _ if op.is(Flags::VIRTUAL) => "state",
        _ if op.is(Flags::FIXED) => "control",
        _ => "data",
    }
}

fn role_name(role: Role) -> &'static str {
    match role {
        Role::Control => "control",
        Role::Pin => "pin",
        Role::Memory => "memory",
        Role::Owner => "owner",
        Role::State => "state",
        Role::Value => "value",
    }
}
