//! Writes a graph as text.

mod names;
mod payload;
mod types;

use bitvec::bitvec;
use bitvec::vec::BitVec;

pub(crate) use names::Names;
pub(crate) use payload::payload;
pub use types::print_number;

use super::words::input_key;
use crate::analysis::{Cfg, Schedule};
use crate::host::{Assumption, Position, World};
use crate::ir::{Flags, Graph, NodeId, Op, Role, Stage, Type, infer, slot, verify};

/// `graph` in scheduled blocks, after the declarations of all that it names. Nodes that nothing needs are left out.
///
/// A broken graph has no schedule, and gives its fault as a comment and then its [`list`].
pub fn print(graph: &Graph, world: &World<'_>) -> String {
    match scheduled(graph) {
        Ok((cfg, schedule)) => Printer::new(graph, world, Some(&cfg)).blocks(&cfg, &schedule),
        Err(fault) => format!("// This graph is broken: {fault}\n{}", list(graph, world)),
    }
}

/// Every node of `graph`, oldest first, with all its inputs and its type. The graph may be broken. This is for
/// reading, and cannot be parsed.
pub fn list(graph: &Graph, world: &World<'_>) -> String {
    let mut printer = Printer::new(graph, world, None);
    graph.nodes().for_each(|node| printer.line(node));
    printer.finish()
}

/// The line of `node`, without a comment. A graph that is broken has no `cfg`, and gets the lines of a [`list`].
pub(crate) fn node_line(graph: &Graph, cfg: Option<&Cfg>, node: NodeId, names: &mut Names<'_>) -> String {
    LineWriter { graph, world: names.world(), cfg, names }.line(node)
}

/// Runs every check on `graph`.
pub(crate) fn scheduled(graph: &Graph) -> Result<(Cfg, Schedule), String> {
    verify(graph)?;
    let cfg = Cfg::try_new(graph)?;
    let schedule = Schedule::new(graph, &cfg);
    schedule.verify(graph, &cfg)?;
    Ok((cfg, schedule))
}

struct Printer<'a> {
    graph: &'a Graph,
    /// `None` in a plain listing.
    cfg: Option<&'a Cfg>,
    names: Names<'a>,
    written: BitVec,
    text: String,
}

impl<'a> Printer<'a> {
    fn new(graph: &'a Graph, world: &'a World<'a>, cfg: Option<&'a Cfg>) -> Self {
        let mut names = Names::new(world);
        let request = graph.request;
        let mut text = format!("graph {}", names.method(request.method));
        text.extend(request.osr_bci.map(|bci| format!(" osr={bci}")));
        text += &names::flags([
            (!request.speculate, "no_speculation"),
            (graph.stage != Stage::Parsed, "states_assigned"),
            (graph.stage == Stage::LoopsDone, "loops_done"),
        ]);
        text.push('\n');
        for (index, scope) in graph.scopes.iter().enumerate().skip(1) {
            text += &format!("scope {index} {}{}\n", names.method(scope.method), at(scope.caller.unwrap_or_default()));
        }
        for &Assumption::UniqueTarget { class, method, target } in &graph.assumptions {
            let (class, method, target) = (names.class(class), names.method(method), names.method(target));
            text += &format!("assume unique_target {class} {method} {target}\n");
        }
        Self { graph, cfg, names, written: bitvec![0; graph.capacity()], text }
    }

    fn finish(self) -> String {
        self.names.declarations() + "\n" + &self.text
    }

    fn blocks(mut self, cfg: &Cfg, schedule: &Schedule) -> String {
        let graph = self.graph;
        for block in cfg.blocks() {
            // Constants are written where they are used.
            let nodes: Vec<_> = schedule.nodes(block).iter().filter(|&&node| graph.constant(node).is_none()).collect();
            let is_given = |node: &&&NodeId| matches!(graph.op(***node), Op::Phi(_) | Op::Parameter { .. });
            let (opening, rest) = nodes.split_at(1 + nodes[1..].iter().take_while(is_given).count());
            opening.iter().for_each(|&&node| self.line(node));
            self.states_of(cfg[block].head);
            for &&node in rest {
                self.states_of(node);
                self.line(node);
            }
        }
        self.finish()
    }

    /// Writes the states and virtual objects under `root` that are not yet written, inputs first.
    fn states_of(&mut self, root: NodeId) {
        let mut stack = vec![(root, 0)];
        while let Some((node, next)) = stack.pop() {
            let Some(&input) = self.graph.inputs(node).get(next) else {
                if node != root {
                    self.line(node);
                }
                continue;
            };
            stack.push((node, next + 1));
            if input != NodeId::NONE
                && self.graph.op(input).is(Flags::VIRTUAL)
                && !self.written.replace(input.index(), true)
            {
                stack.push((input, 0));
            }
        }
    }

    fn line(&mut self, node: NodeId) {
        let cfg = self.cfg.filter(|_| self.graph.op(node).is(Flags::BEGINS));
        self.text += if cfg.is_some() { "" } else { "  " };
        self.text += &node_line(self.graph, self.cfg, node, &mut self.names);
        if let Some(cfg) = cfg {
            let block = cfg.block_of(node);
            self.text += &format!("  // block {}, frequency {}", block.0, rounded(cfg[block].frequency));
            self.text.extend(cfg[block].loop_header.map(|header| format!(", loop b{}", cfg[header].head.index())));
        }
        self.text.push('\n');
    }
}

struct LineWriter<'w, 'a> {
    graph: &'w Graph,
    world: &'a World<'a>,
    cfg: Option<&'w Cfg>,
    names: &'w mut Names<'a>,
}

impl LineWriter<'_, '_> {
    fn line(&mut self, node: NodeId) -> String {
        let (graph, op) = (self.graph, self.graph.op(node));
        let is_label = self.cfg.is_some() && op.is(Flags::BEGINS);
        let mut line = if is_label { format!("{}: ", self.name(node)) } else { format!("{node:?} = ") };
        line += op.name();
        line += &payload(graph, node, self.names);
        if let Op::NewException(exception) = op
            && let Some(class) = self.world.exception_class(exception)
        {
            // The node's type rests on this class, so it must be declared.
            self.names.class(class);
        }
        if self.cfg.is_some() {
            line += &self.inputs(node);
        } else {
            line += &format!(" {:?}", graph.inputs(node));
        }
        if graph.macro_kind(node).is_some() && !graph.is_macro(node) {
            line += " macro=false";
        }
        if *graph.ty(node) != self.obvious_type(node) {
            line += " : ";
            line += &self.names.ty(graph.ty(node));
        }
        line + &at(graph.position_of(node))
    }

    /// The type that the parser gives a node that states none.
    fn obvious_type(&self, node: NodeId) -> Type {
        if self.cfg.is_some() { implied_type(self.graph, self.world, node) } else { Type::Void }
    }

    fn inputs(&mut self, node: NodeId) -> String {
        let (op, inputs) = (self.graph.op(node), self.graph.inputs(node));
        let (mut ordered, mut keyed) = (Vec::new(), String::new());
        for (slot, &input) in inputs.iter().enumerate() {
            match (input_key(op, slot), op.info().input(slot).map(|input| input.role), self.cfg) {
                (Some(_), ..) if input == NodeId::NONE => {}
                (Some(key), ..) => keyed += &format!(" {key}={}", self.name(input)),
                (None, Some(Role::Control), Some(cfg)) if op.is(Flags::BEGINS) => {
                    ordered.push(self.name(cfg[cfg.block_of(input)].head));
                }
                (None, Some(Role::Control | Role::Owner), _) => {}
                (None, ..) => ordered.push(self.name(input)),
            }
        }
        let mut parts = vec![&ordered[..]];
        if let Op::State(info) = op {
            let (locals, rest) = ordered.split_at(info.locals.into());
            let (stack, locks) = rest.split_at(info.stack.into());
            parts = vec![locals, stack, locks];
            while parts.pop_if(|part| part.is_empty()).is_some() {}
        } else if op.info().rest.is_none() {
            parts[0] = &ordered[..ordered.iter().rposition(|name| name != "_").map_or(0, |last| last + 1)];
        }
        let spaced = |part: &&[String]| if part.is_empty() { String::new() } else { format!(" {}", part.join(", ")) };
        parts.iter().map(spaced).collect::<Vec<_>>().join(" |") + &keyed
    }

    fn name(&mut self, node: NodeId) -> String {
        match node.get().map(|node| self.graph.op(node)) {
            Some(Op::Const(constant)) => self.names.constant(constant),
            Some(op) if op.is(Flags::BEGINS) => format!("b{}", node.index()),
            _ => format!("{node:?}"),
        }
    }
}

/// The type of a node whose text states none. A loop's phi is not inferred, since it is among its own inputs.
pub(super) fn implied_type(graph: &Graph, world: &World<'_>, node: NodeId) -> Type {
    match graph.op(node) {
        Op::Phi(kind) if graph.op(graph.input(node, slot::CONTROL)) == Op::Loop => Type::any(kind),
        op => infer(graph, world, op, graph.inputs(node)),
    }
}

fn at(position: Position) -> String {
    match position {
        Position { scope: 0, bci: 0 } => String::new(),
        Position { scope: 0, bci } => format!(" @{bci}"),
        Position { scope, bci } => format!(" @{scope}:{bci}"),
    }
}

fn rounded(frequency: f64) -> String {
    if (0.01..1e6).contains(&frequency) { format!("{frequency:.2}") } else { format!("{frequency:.1e}") }
}
