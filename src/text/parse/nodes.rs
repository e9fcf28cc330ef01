//! Reads the lines of nodes, whose inputs may name later ones.

use rustc_hash::FxHashMap;

use super::symbols::Symbols;
use super::tokens::{Cursor, Parsed, Spot};
use super::types::is_literal;
use super::{Parameters, payload, position};
use crate::host::{Constant, Kind, Position, Resume, World};
use crate::ir::{Flags, Graph, Op, Role, StateInfo, Type};
use crate::text::words::input_key;

/// The label of a first block that is not written.
const ENTRY_LABEL: &str = "entry";

/// An input as it is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operand<'s> {
    Absent,
    Name(&'s str, Spot),
    /// The draft with this index.
    Draft(usize),
}

/// A node that is read but not yet made.
pub(super) struct Draft<'s> {
    pub name: Option<&'s str>,
    pub spot: Spot,
    pub op: Op,
    pub inputs: Vec<Operand<'s>>,
    pub ty: Option<Type>,
    pub position: Position,
    /// `false` for a node of a macro kind that has left the list.
    pub keeps_macro_flag: bool,
    /// The index of its block.
    pub block: usize,
}

/// The first and the last fixed draft of a block.
#[derive(Clone, Copy)]
pub(super) struct Block {
    head: usize,
    pub tail: usize,
}

/// The nodes so far. The first is the `Start`.
pub(super) struct Body<'b, 's> {
    symbols: &'b Symbols<'s>,
    pub world: &'b World<'b>,
    pub graph: Graph,
    pub drafts: Vec<Draft<'s>>,
    pub blocks: Vec<Block>,
    pub names: FxHashMap<&'s str, usize>,
    constants: FxHashMap<Constant, usize>,
}

/// Whether a line starts with the name of a node or the label of a block.
pub(super) fn is_named(line: &Cursor<'_>) -> bool {
    matches!(line.peek(1), Some("=" | ":"))
}

impl<'b, 's> Body<'b, 's> {
    pub(super) fn new(symbols: &'b Symbols<'s>, world: &'b World<'b>, graph: Graph) -> Self {
        let (drafts, blocks, names, constants) = Default::default();
        Self { symbols, world, graph, drafts, blocks, names, constants }
    }

    /// Opens the first block. With `parameters`, it gets their nodes and a state that has them as its locals.
    pub(super) fn open(&mut self, spot: Spot, parameters: Parameters<'s>) -> Parsed<()> {
        self.add(Some(ENTRY_LABEL), spot, Op::Start, vec![Operand::Absent])?;
        let Some(parameters) = parameters else { return Ok(()) };
        let method = self.graph.request.method;
        let mut state = vec![Operand::Absent];
        for (index, (&java, (name, spot))) in
            self.world.method(method).signature.parameters.iter().zip(parameters).enumerate()
        {
            let op = Op::Parameter { index: index as u32, kind: Kind::of(java).unwrap_or(Kind::Int) };
            let parameter = self.add(Some(name), spot, op, vec![Operand::Draft(0)])?;
            let class = self.world.declared_class(method, Some(index));
            self.drafts[parameter].ty = Some(Type::declared(java, class, self.world));
            state.extend([Operand::Draft(parameter), Operand::Absent].into_iter().take(java.slots()));
        }
        let info = StateInfo { method, bci: 0, resume: Resume::Execute, locals: state.len() as u16 - 1, stack: 0 };
        self.drafts[0].inputs[0] = Operand::Draft(self.add(None, spot, Op::State(info), state)?);
        Ok(())
    }

    /// Reads `NAME = OP(PAYLOAD) INPUTS KEY=INPUT... : TYPE @POSITION`, or the same after `LABEL:`.
    pub(super) fn read(&mut self, mut whole: Cursor<'s>) -> Parsed<()> {
        let mut line = whole.until("@");
        let position = position(&mut whole, &self.graph)?;
        whole.finish()?;
        self.graph.position = position;

        let spot = line.spot();
        let name = is_named(&line).then(|| line.word("a name")).transpose()?;
        let is_label = name.is_some() && !line.eat("=") && line.eat(":");
        let mut op = payload::op(&mut line, self.symbols, &mut self.graph)?;
        spot.require(
            is_label || !op.is(Flags::BEGINS),
            format_args!("`{}` starts a block, after `LABEL:`", op.name()),
        )?;
        spot.require(!is_label || op.is(Flags::BEGINS), format_args!("`{}` cannot start a block", op.name()))?;
        spot.require((op == Op::Start) == self.drafts.is_empty(), "the graph has its `Start` already")?;

        let ordered = self.ordered_inputs(&mut line, &mut op)?;
        let mut inputs = self.place(op, ordered, spot)?;
        let mut keeps_macro_flag = true;
        while line.peek(1) == Some("=") {
            let (at, key) = (line, line.word("a key")?);
            line.expect("=")?;
            if key == "macro" {
                keeps_macro_flag = line.keyword()?;
                continue;
            }
            let keys = || (0..op.info().inputs.len()).filter_map(|slot| Some((slot, input_key(op, slot)?)));
            let unknown = || at.unknown(&format!("input of `{}`", op.name()), key, keys().map(|(_, key)| key));
            let (slot, _) = keys().find(|&(_, known)| known == key).ok_or_else(unknown)?;
            inputs[slot] = self.operand(&mut line)?;
        }
        let is_missing = |&slot: &usize| {
            inputs[slot] == Operand::Absent && op.info().input(slot).is_some_and(|input| !input.optional)
        };
        if let Some(slot) = (0..inputs.len()).find(is_missing) {
            let what = input_key(op, slot).map_or("more inputs".into(), |key| format!("`{key}=`"));
            return Err(line.spot().error(format_args!("`{}` needs {what}", op.name())));
        }
        let ty = line.eat(":").then(|| self.symbols.ty(&mut line, self.world)).transpose()?;
        line.finish()?;

        let index = self.add(name, spot, op, inputs)?;
        let draft = &mut self.drafts[index];
        (draft.ty, draft.position, draft.keeps_macro_flag) = (ty, position, keeps_macro_flag);
        Ok(())
    }

    /// The inputs that have no key. Bars divide those of a state into locals, operands and locks.
    fn ordered_inputs(&mut self, line: &mut Cursor<'s>, op: &mut Op) -> Parsed<Vec<Operand<'s>>> {
        let spot = line.spot();
        let mut inputs = self.operands(line)?;
        if let Op::State(info) = op {
            let mut after_bar = || if line.eat("|") { self.operands(line) } else { Ok(Vec::new()) };
            let (stack, locks) = (after_bar()?, after_bar()?);
            let count = |part: &[Operand<'_>]| {
                u16::try_from(part.len())
                    .map_err(|_| spot.error("a state has at most 65535 locals, and as many operands"))
            };
            (info.locals, info.stack) = (count(&inputs)?, count(&stack)?);
            inputs.extend(stack.into_iter().chain(locks));
        }
        Ok(inputs)
    }

    fn operands(&mut self, line: &mut Cursor<'s>) -> Parsed<Vec<Operand<'s>>> {
        let is_over = line.is_done() || matches!(line.peek(0), Some("|" | ":")) || line.peek(1) == Some("=");
        if is_over { Ok(Vec::new()) } else { line.list(|line| self.operand(line)) }
    }

    fn operand(&mut self, line: &mut Cursor<'s>) -> Parsed<Operand<'s>> {
        let spot = line.spot();
        if line.eat("_") {
            return Ok(Operand::Absent);
        }
        if !line.peek(0).is_some_and(|word| word == "&" || is_literal(word)) {
            return Ok(Operand::Name(line.word("an input")?, spot));
        }
        let constant = self.symbols.constant(line)?;
        spot.require(!self.drafts.is_empty(), "`Start` takes only a state")?;
        let index = match self.constants.get(&constant) {
            Some(&index) => index,
            None => self.add(None, spot, Op::Const(constant), Vec::new())?,
        };
        self.constants.insert(constant, index);
        Ok(Operand::Draft(index))
    }

    /// Puts the ordered inputs in their slots, around those that follow from the line's place in its block.
    fn place(&self, op: Op, ordered: Vec<Operand<'s>>, spot: Spot) -> Parsed<Vec<Operand<'s>>> {
        let Block { head, tail } = self.blocks.last().copied().unwrap_or(Block { head: 0, tail: 0 });
        let (info, mut ordered) = (op.info(), ordered.into_iter());
        let input = |slot: usize| match info.inputs[slot].role {
            Role::Pin if !info.inputs[slot].optional => Operand::Draft(tail),
            _ if input_key(op, slot).is_some() => Operand::Absent,
            Role::Control if !op.is(Flags::BEGINS) => Operand::Draft(tail),
            Role::Owner => Operand::Draft(if matches!(op, Op::Phi(_)) { head } else { 0 }),
            _ => ordered.next().unwrap_or(Operand::Absent),
        };
        let mut inputs: Vec<_> = (0..info.inputs.len()).map(input).collect();
        spot.require(info.rest.is_some() || ordered.len() == 0, format_args!("`{}` has too many inputs", op.name()))?;
        inputs.extend(ordered);
        if let Op::Phi(_) = op {
            let merge = &self.drafts[head];
            let fits = merge.op.is_merge() && merge.inputs.len() == inputs.len();
            spot.require(fits, "a phi stands in the block of a merge, and has a value for each path into it")?;
        } else if op.is(Flags::FIXED) && !op.is(Flags::BEGINS) {
            let last = self.drafts[tail].op;
            let is_open = !last.is(Flags::BRANCHES) && !last.is(Flags::EXITS);
            spot.require(is_open, format_args!("the block has ended with its `{}`", last.name()))?;
        }
        Ok(inputs)
    }

    fn add(&mut self, name: Option<&'s str>, spot: Spot, op: Op, inputs: Vec<Operand<'s>>) -> Parsed<usize> {
        let index = self.drafts.len();
        if let Some(name) = name {
            spot.require(name != "_" && !is_literal(name), format_args!("`{name}` cannot be a name"))?;
            spot.require(self.names.insert(name, index).is_none(), format_args!("`{name}` is defined twice"))?;
        }
        if op.is(Flags::BEGINS) {
            self.blocks.push(Block { head: index, tail: index });
        }
        let block = self.blocks.len() - 1;
        if op.is(Flags::FIXED) {
            self.blocks[block].tail = index;
        }
        let position = Position::default();
        self.drafts.push(Draft { name, spot, op, inputs, ty: None, position, keeps_macro_flag: true, block });
        Ok(index)
    }
}
