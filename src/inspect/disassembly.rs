//! Machine code in Intel syntax, with all that its tables say of each instruction.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, OpKind};

use crate::host::{
    Assumption, CompiledMethod, DeoptState, ObjectId, Place, Position, RelocationTarget, Resume, Safepoint,
    SafepointKind, Value, VirtualObject, World,
};
use crate::text::{Keyword, Names};

/// The disassembly of `method`. Comments give source positions, relocations, marks and implicit checks before or
/// beside their instruction, and each safepoint with its stack map and state at its pc, so after its call.
pub fn disassembly(method: &CompiledMethod, world: &World<'_>) -> String {
    let (code, data) = method.code.split_at(method.instruction_bytes as usize);
    let instructions: Vec<_> = Decoder::new(64, code, DecoderOptions::NONE).into_iter().collect();
    let mut listing = Listing::new(method, world, &instructions);
    let mut text = listing.header();
    let mut notes = listing.notes().into_iter().peekable();
    let mut notes_up_to = |pc: u32, text: &mut String| {
        while let Some((_, lines)) = notes.next_if(|&(at, _)| at <= pc) {
            text.extend(lines.into_iter().map(|line| line + "\n"));
        }
    };
    for instruction in &instructions {
        notes_up_to(instruction.ip32(), &mut text);
        text += &listing.instruction(instruction);
    }
    notes_up_to(u32::MAX, &mut text);
    for (row, bytes) in data.chunks(16).enumerate() {
        let bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
        text += &format!("  {:04x}  db {}\n", code.len() + 16 * row, bytes.join(", "));
    }
    text
}

struct Listing<'a> {
    method: &'a CompiledMethod,
    names: Names<'a>,
    formatter: IntelFormatter,
    /// The label of each pc that is jumped to.
    labels: BTreeMap<u32, String>,
}

impl<'a> Listing<'a> {
    fn new(method: &'a CompiledMethod, world: &'a World<'a>, instructions: &[Instruction]) -> Self {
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
        let labels = targets.into_iter().enumerate().map(|(number, pc)| (pc, format!("L{number}"))).collect();
        Self { method, names: Names::new(world), formatter, labels }
    }

    fn header(&mut self) -> String {
        let (method, names) = (self.method, &mut self.names);
        let root = method.request.method;
        let mut text = format!("; {} {}", names.method(root), names.world().method(root).descriptor.escape_debug());
        text.extend(method.request.osr_bci.map(|bci| format!(", entered at bci {bci}")));
        text += &format!("\n; {} bytes of code, {} of frame\n", method.code.len(), method.frame.size);
        for &Assumption::UniqueTarget { class, method, target } in &method.assumptions {
            let (class, method, target) = (names.class(class), names.method(method), names.method(target));
            text += &format!("; assumes that {method} on any {class} runs {target}\n");
        }
        text
    }

    /// The lines that stand before the instruction at each pc.
    fn notes(&mut self) -> BTreeMap<u32, Vec<String>> {
        let method = self.method;
        let mut notes = BTreeMap::<u32, Vec<String>>::new();
        let comment = |text: String| format!("        ; {text}");
        for safepoint in &method.safepoints {
            notes.entry(safepoint.pc).or_default().extend(self.safepoint(safepoint).into_iter().map(comment));
        }
        for (&pc, label) in &self.labels {
            notes.entry(pc).or_default().push(format!("{label}:"));
        }
        let marks = method.marks.iter().map(|mark| (mark.pc, format!("mark {}", mark.id)));
        let checks = method.implicit_checks.iter();
        let mut rest: Vec<_> = marks
            .chain(checks.map(|check| (check.pc, format!("implicit check, goes on at {}", self.labels[&check.target]))))
            .collect();
        rest.extend(method.positions.iter().map(|&(pc, position)| (pc, self.position(position))));
        rest.into_iter().for_each(|(pc, text)| notes.entry(pc).or_default().push(comment(text)));
        notes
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
        for (index, &VirtualObject::Box { class, value, .. }) in state.objects.iter().enumerate() {
            lines.push(format!("  virtual{index} = {} of {}", self.names.class(class), self.value(value)));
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
        let mut text = format!("  {:04x}  ", instruction.ip());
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
            Some(RelocationTarget::Code(_)) | None => return text + "\n",
        };
        format!("{text:48}; {sort} {name}\n")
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
