//! Machine code in Intel syntax, with all that its tables say of each instruction.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, OpKind};

use super::dump::{CodeLine, LineKind};
use crate::codegen::Origin;
use crate::host::{
    Assumption, CompiledMethod, DeoptState, ObjectId, Place, Position, RelocationTarget, Resume, Safepoint,
    SafepointKind, Value, World,
};
use crate::ir::NodeId;
use crate::text::{Keyword, Names};

/// The disassembly of `method`. Comments give source positions, relocations, marks and implicit checks before or
/// beside their instruction, and each safepoint with its stack map and state at its pc, so after its call.
/// [`Recorder::disassembly`](super::Recorder::disassembly) also names the blocks.
pub fn disassembly(method: &CompiledMethod, world: &World<'_>) -> String {
    text(method, &[], world)
}

pub(super) fn text(method: &CompiledMethod, origins: &[Origin], world: &World<'_>) -> String {
    let mut names = Names::new(world);
    let root = method.request.method;
    let mut text = format!("; {} {}", names.method(root), world.method(root).descriptor.escape_debug());
    text.extend(method.request.osr_bci.map(|bci| format!(", entered at bci {bci}")));
    text += &format!("\n; {} bytes of code, {} of frame\n", method.code.len(), method.frame.size);
    text.extend(lines(method, origins, &mut names).into_iter().map(|CodeLine { kind, pc, text, .. }| match kind {
        LineKind::Instruction | LineKind::Data => format!("  {pc:04x}  {text}\n"),
        LineKind::Label => format!("{text}\n"),
        LineKind::Note => format!("        ; {text}\n"),
    }));
    text
}

pub(super) fn lines(method: &CompiledMethod, origins: &[Origin], names: &mut Names<'_>) -> Vec<CodeLine> {
    let (code, data) = method.code.split_at(method.instruction_bytes as usize);
    let instructions: Vec<_> = Decoder::new(64, code, DecoderOptions::NONE).into_iter().collect();
    let mut listing = Listing::new(method, origins, names, &instructions);
    listing.add_notes();
    for instruction in &instructions {
        let text = listing.instruction(instruction);
        listing.add(LineKind::Instruction, instruction.ip32(), text, Some(instruction.ip32()));
    }
    for (pc, bytes) in (method.instruction_bytes..).step_by(16).zip(data.chunks(16)) {
        let bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
        listing.add(LineKind::Data, pc, format!("db {}", bytes.join(", ")), None);
    }
    listing.lines.sort_by_key(|line| line.pc);
    listing.lines
}

struct Listing<'l, 'a> {
    method: &'l CompiledMethod,
    origins: &'l [Origin],
    names: &'l mut Names<'a>,
    formatter: IntelFormatter,
    /// The label of each pc that starts a block or is jumped to.
    labels: BTreeMap<u32, String>,
    lines: Vec<CodeLine>,
}

impl<'l, 'a> Listing<'l, 'a> {
    fn new(
        method: &'l CompiledMethod,
        origins: &'l [Origin],
        names: &'l mut Names<'a>,
        instructions: &[Instruction],
    ) -> Self {
        let mut formatter = IntelFormatter::new();
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_signed_immediate_operands(true);
        options.set_branch_leading_zeros(false);
        options.set_space_after_operand_separator(true);

        let jumps = instructions.iter().filter_map(|instruction| local_target(method, instruction));
        let pads = method.safepoints.iter().filter_map(|safepoint| match safepoint.kind {
            SafepointKind::Call { landing_pad, .. } => landing_pad,
            _ => None,
        });
        let targets: BTreeSet<_> =
            jumps.chain(pads).chain(method.implicit_checks.iter().map(|check| check.target)).collect();
        // A block's code out of line comes after all blocks.
        let mut seen = BTreeSet::from([NodeId::NONE]);
        let starts = origins.iter().filter(|origin| seen.insert(origin.block));
        let mut labels: BTreeMap<_, _> =
            starts.map(|origin| (origin.pc, format!("b{}", origin.block.index()))).collect();
        let others: Vec<_> = targets.into_iter().filter(|pc| !labels.contains_key(pc)).collect();
        labels.extend(others.into_iter().enumerate().map(|(number, pc)| (pc, format!("L{number}"))));
        Self { method, origins, names, formatter, labels, lines: Vec::new() }
    }

    /// Adds a line that belongs to the instruction with a byte at `owner`.
    fn add(&mut self, kind: LineKind, pc: u32, text: String, owner: Option<u32>) {
        let (origins, positions) = (self.origins, &self.method.positions);
        let origin = owner.and_then(|owner| origins[..origins.partition_point(|origin| origin.pc <= owner)].last());
        let [node, block] = [origin.map(|origin| origin.node), origin.map(|origin| origin.block)]
            .map(|node| Some(node?.get()?.index()));
        let position = owner.and_then(|owner| positions[..positions.partition_point(|&(pc, _)| pc <= owner)].last());
        self.lines.push(CodeLine { kind, pc, text, node, block, position: node.and(position).map(|&(_, at)| at) });
    }

    /// Adds the lines that stand before the instruction at each pc.
    fn add_notes(&mut self) {
        let method = self.method;
        for &Assumption::UniqueTarget { class, method, target } in &method.assumptions {
            let (class, method, target) =
                (self.names.class(class), self.names.method(method), self.names.method(target));
            self.add(LineKind::Note, 0, format!("assumes that {method} on any {class} runs {target}"), None);
        }
        for safepoint in &method.safepoints {
            for text in self.safepoint(safepoint) {
                self.add(LineKind::Note, safepoint.pc, text, safepoint.pc.checked_sub(1));
            }
        }
        for (pc, label) in self.labels.clone() {
            self.add(LineKind::Label, pc, format!("{label}:"), Some(pc));
        }
        let marks = method.marks.iter().map(|mark| (mark.pc, format!("mark {}", mark.id)));
        let checks = method.implicit_checks.iter();
        let mut rest: Vec<_> = marks
            .chain(checks.map(|check| (check.pc, format!("implicit check, goes on at {}", self.labels[&check.target]))))
            .collect();
        rest.extend(method.positions.iter().map(|&(pc, position)| (pc, self.position(position))));
        rest.into_iter().for_each(|(pc, text)| self.add(LineKind::Note, pc, text, Some(pc)));
    }

    fn position(&mut self, position: Position) -> String {
        let scopes = &self.method.scopes;
        let chain = std::iter::successors(Some(position), |position| scopes[position.scope as usize].caller);
        let sites: Vec<_> =
            chain.map(|at| format!("{} @{}", self.names.method(scopes[at.scope as usize].method), at.bci)).collect();
        sites.join(" in ")
    }

    fn safepoint(&mut self, safepoint: &Safepoint) -> Vec<String> {
        let what = match safepoint.kind {
            SafepointKind::Call { target, dispatch, landing_pad, .. } => {
                let pad = landing_pad.map(|pad| format!(", exceptions go to {}", self.labels[&pad]));
                format!("{} call of {}{}", dispatch.word(), self.names.method(target), pad.unwrap_or_default())
            }
            SafepointKind::Helper => "helper call".into(),
            SafepointKind::Poll => "poll".into(),
            SafepointKind::Trap(trap) => {
                let name = trap.speculation;
                let method = self.names.method(name.method);
                format!("trap {} {} at {method} @{}", name.reason.word(), trap.action.word(), name.bci)
            }
        };
        let references: Vec<_> =
            safepoint.references.iter().map(|&(at, kind)| format!("{} {}", kind.word(), place(at))).collect();
        let mut lines = vec![format!("safepoint: {what}"), format!("  stack map: {{{}}}", references.join(", "))];
        lines.extend(self.state(&self.method.states[safepoint.state as usize]));
        lines
    }

    fn state(&mut self, state: &DeoptState) -> Vec<String> {
        let mut lines = Vec::new();
        for frame in &state.frames {
            let mut line = format!("  frame {} @{}", self.names.method(frame.method), frame.bci);
            line.extend((frame.resume != Resume::Execute).then(|| format!(" {}", frame.resume.word())));
            for (title, values) in [("locals", &frame.locals), ("stack", &frame.stack), ("locks", &frame.locks)] {
                let values: Vec<_> = values.iter().map(|&value| self.value(value)).collect();
                line.extend((!values.is_empty()).then(|| format!(" {title} {{{}}}", values.join(", "))));
            }
            lines.push(line);
        }
        for (index, object) in state.objects.iter().enumerate() {
            let values: Vec<_> = object.values().iter().map(|&value| self.value(value)).collect();
            lines.push(format!("  virtual{index} = {} of {}", self.names.class(object.class()), values.join(", ")));
        }
        lines
    }

    fn value(&mut self, value: Value) -> String {
        match value {
            Value::Dead => "_".into(),
            Value::Constant(constant) => self.names.constant(constant),
            Value::Stored(at, kind) => format!("{} {}", kind.word(), place(at)),
            Value::Virtual(index) => format!("virtual{index}"),
        }
    }

    fn instruction(&mut self, instruction: &Instruction) -> String {
        let relocation = relocation(self.method, instruction);
        let destination = match relocation {
            Some(RelocationTarget::Code(address)) => Some(format!("{address:#x}")),
            _ => local_target(self.method, instruction).map(|target| self.labels[&target].clone()),
        };
        let mut text = String::new();
        match destination {
            Some(destination) => {
                self.formatter.format_mnemonic(instruction, &mut text);
                text += &format!(" {destination}");
            }
            None => self.formatter.format(instruction, &mut text),
        }
        let (sort, name) = match relocation {
            Some(RelocationTarget::Object(object)) => ("object", self.object(object)),
            Some(RelocationTarget::NarrowObject(object)) => ("narrow object", self.object(object)),
            Some(RelocationTarget::Class(class)) => ("class", self.names.class(class)),
            Some(RelocationTarget::Code(_)) | None => return text,
        };
        format!("{text:40}; {sort} {name}")
    }

    fn object(&mut self, object: ObjectId) -> String {
        let class = self.names.world().object(object).class;
        format!("{}: {}", self.names.object(object), self.names.class(class))
    }
}

fn relocation(method: &CompiledMethod, instruction: &Instruction) -> Option<RelocationTarget> {
    let index = method.relocations.binary_search_by_key(&instruction.ip32(), |relocation| relocation.pc).ok()?;
    Some(method.relocations[index].target)
}

/// Where a jump within the method goes.
fn local_target(method: &CompiledMethod, instruction: &Instruction) -> Option<u32> {
    (instruction.op0_kind() == OpKind::NearBranch64 && relocation(method, instruction).is_none())
        .then(|| instruction.near_branch64() as u32)
}

fn place(place: Place) -> String {
    match place {
        Place::Register(register) => format!("{register:?}"),
        Place::Stack(offset) => format!("[rsp+{offset:#x}]"),
    }
}
