//! Makes the nodes that were read, joins them, types them and has them checked.

use super::nodes::{Body, Draft, Operand};
use super::tokens::{Parsed, Spot};
use super::{Error, check};
use crate::analysis::{Cfg, Schedule};
use crate::host::Position;
use crate::ir::{Flags, Graph, NodeId, Op, Role, Type, Use, verify};
use crate::text::print::implied_type;
use crate::text::words::{Keyword, unknown_name};

/// The nodes of a text, and where each was written.
struct Nodes<'b, 's> {
    body: Body<'b, 's>,
    /// The node of each draft.
    ids: Vec<NodeId>,
    /// The draft of each node.
    origins: Vec<Option<usize>>,
}

/// The graph of `body`. A fault that is no one node's is reported at `header`.
pub(super) fn graph(body: Body<'_, '_>, header: Spot) -> Parsed<Graph> {
    let mut nodes = Nodes::make(body);
    nodes.join()?;
    let order = nodes.inputs_first()?;
    // Transfer functions rely on their operands' kinds, so those are verified first, on types that say no more.
    order.iter().try_for_each(|&node| nodes.find_kind(node))?;
    verify(&nodes.body.graph).map_err(|fault| nodes.locate(&without_inputs(&fault), header))?;
    for &node in &order {
        let ty = nodes.draft(node).ty.unwrap_or_else(|| implied_type(&nodes.body.graph, nodes.body.world, node));
        nodes.body.graph.set_type(node, ty);
    }
    let graph = &nodes.body.graph;
    let cfg = Cfg::try_new(graph).map_err(|fault| header.error(fault))?;
    if let Some(lost) = graph.nodes().find(|&node| graph.op(node).is(Flags::FIXED) && cfg.position(node).is_none()) {
        return Err(nodes.draft(lost).spot.error("this cannot be reached"));
    }
    Schedule::new(graph, &cfg).verify(graph, &cfg).map_err(|fault| nodes.locate(&fault, header))?;

    let mut graph = nodes.body.graph;
    graph.position = Position::default();
    // No rule has seen any node yet.
    (graph.unsettled, graph.edited) = (graph.nodes().collect(), graph.nodes().collect());
    Ok(graph)
}

/// `%5: fault` from the verifier's `%5 = Add [%3, %4]: fault`, whose middle only repeats the line.
fn without_inputs(fault: &str) -> String {
    let parts = fault.split_once(" = ").zip(fault.split_once("]: "));
    parts.map_or_else(|| fault.into(), |((node, _), (_, reason))| format!("{node}: {reason}"))
}

impl<'b, 's> Nodes<'b, 's> {
    /// Makes each node, without inputs. `%7` and `b7` become node 7, so that a dump and its copy behave alike.
    fn make(mut body: Body<'b, 's>) -> Self {
        // Each number that is skipped costs a dead node, so memory stays linear only under some such bound.
        let most = (1 << 16) + 64 * body.drafts.len();
        let (mut origins, mut unnumbered) = (vec![Some(0)], Vec::new());
        for (index, draft) in body.drafts.iter().enumerate().skip(1) {
            let number = draft.name.and_then(|name| name.strip_prefix(['%', 'b'])?.parse::<usize>().ok());
            match number.filter(|&number| number < most && origins.get(number).is_none_or(Option::is_none)) {
                Some(number) => {
                    origins.resize(origins.len().max(number + 1), None);
                    origins[number] = Some(index);
                }
                None => unnumbered.push(Some(index)),
            }
        }
        origins.extend(unnumbered);

        let (graph, mut ids) = (&mut body.graph, vec![NodeId::START; body.drafts.len()]);
        for origin in &origins[1..] {
            let Some(index) = *origin else {
                let gap = graph.add(Op::Thread, &[], Type::Void);
                graph.remove(gap);
                continue;
            };
            let draft = &body.drafts[index];
            graph.position = draft.position;
            ids[index] = graph.add(draft.op, &vec![NodeId::NONE; draft.inputs.len()], Type::Void);
            if !draft.keeps_macro_flag {
                graph.remove_macro_node(ids[index]);
            }
        }
        Self { body, ids, origins }
    }

    fn draft(&self, node: NodeId) -> &Draft<'s> {
        &self.body.drafts[self.origins[node.index()].unwrap_or(0)]
    }

    fn join(&mut self) -> Parsed<()> {
        let Body { graph, drafts, blocks, names, .. } = &mut self.body;
        for (draft, &user) in drafts.iter().zip(&self.ids) {
            for (slot, &operand) in draft.inputs.iter().enumerate() {
                let input = match operand {
                    Operand::Absent => continue,
                    Operand::Draft(index) => index,
                    Operand::Name(name, spot) => {
                        let unknown = || spot.error(unknown_name("node or block", name, names.keys().copied()));
                        let index = *names.get(name).ok_or_else(unknown)?;
                        if graph.role(Use { user, slot }) == Role::Control {
                            spot.require(drafts[index].op.is(Flags::BEGINS), format_args!("`{name}` is no block"))?;
                            blocks[drafts[index].block].tail
                        } else {
                            index
                        }
                    }
                };
                graph.set_input(user, slot, self.ids[input]);
            }
        }
        Ok(())
    }

    /// The inputs that a node's type is found from, and a state's caller.
    fn sources(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let graph = &self.body.graph;
        let op = graph.op(node);
        let is_loop_phi = matches!(op, Op::Phi(_)) && graph.op(graph.input(node, 0)) == Op::Loop;
        let counts = move |slot: usize| op.is(Flags::VIRTUAL) || graph.role(Use { user: node, slot }) == Role::Value;
        let inputs = graph.inputs(node).iter().enumerate().filter(move |&(slot, _)| !is_loop_phi && counts(slot));
        inputs.filter_map(|(_, input)| input.get())
    }

    /// All nodes, each after its sources.
    fn inputs_first(&self) -> Parsed<Vec<NodeId>> {
        let capacity = self.body.graph.capacity();
        let (mut is_entered, mut is_done) = (vec![false; capacity], vec![false; capacity]);
        let (mut order, mut stack) = (Vec::with_capacity(self.ids.len()), Vec::new());
        for &root in &self.ids {
            let mut next = Some(root);
            loop {
                if let Some(node) = next.filter(|node| !is_done[node.index()]) {
                    let is_new = !std::mem::replace(&mut is_entered[node.index()], true);
                    self.draft(node).spot.require(is_new, "this depends on itself, other than by a loop's phi")?;
                    stack.push((node, self.sources(node)));
                }
                let Some((node, sources)) = stack.last_mut() else { break };
                next = sources.next();
                if next.is_none() {
                    is_done[node.index()] = true;
                    order.push(*node);
                    stack.pop();
                }
            }
        }
        Ok(order)
    }

    fn find_kind(&mut self, node: NodeId) -> Parsed<()> {
        let (graph, world, draft) = (&self.body.graph, self.body.world, self.draft(node));
        let is_state = |input: NodeId| matches!((draft.op, graph.op(input)), (Op::State(_), Op::State(_)));
        if let Some(void) = self.sources(node).find(|&input| graph.ty(input).kind().is_none() && !is_state(input)) {
            return Err(draft.spot.error(format_args!("{} has no value", self.name(void))));
        }
        check::node(graph, world, node).map_err(|fault| draft.spot.error(fault))?;
        let kind = implied_type(graph, world, node).kind();
        let is_as_stated = draft.ty.is_none_or(|ty| ty.kind() == kind);
        draft.spot.require(is_as_stated, format_args!("its kind is `{}`", kind.map_or("void", Keyword::word)))?;
        self.body.graph.set_type(node, kind.map_or(Type::Void, Type::any));
        Ok(())
    }

    fn name(&self, node: NodeId) -> String {
        let draft = self.draft(node);
        draft.name.map_or_else(|| draft.op.name().into(), |name| format!("`{name}`"))
    }

    /// A checker's message with the text's own names for nodes, at the line of the last node that it names.
    fn locate(&self, fault: &str, header: Spot) -> Error {
        let mut pieces = fault.split('%');
        let (mut message, mut spot) = (pieces.next().unwrap_or_default().to_owned(), header);
        for piece in pieces {
            let rest = piece.trim_start_matches(|character: char| character.is_ascii_digit());
            let number = piece[..piece.len() - rest.len()].parse::<usize>().ok();
            if let Some(index) = number.and_then(|number| *self.origins.get(number)?) {
                spot = self.body.drafts[index].spot;
                message += &self.name(self.ids[index]);
            }
            message += rest;
        }
        spot.error(message)
    }
}
