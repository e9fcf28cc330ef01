//! The message of a `NullPointerException`: what could not be done, and which expression was null (JEP 358).

use rustc_hash::FxHashMap;
use seaway::bytecode::{Arithmetic, Instruction, Invoke, decode};
use seaway::host::{JavaKind, Signature};
use seaway_classfile::{ConstantPool, MemberRef};

use crate::classes::{Method, names};

/// How many steps of an expression such as `a.b.c[i].d` are spelled out.
const MAX_DETAIL: usize = 5;
/// The most operand slots that the analysis keeps, over all instructions.
const MAX_TRACKED_SLOTS: usize = 1_000_000;

/// What is known before an instruction.
#[derive(Clone, Default, PartialEq)]
struct Origins {
    /// For each operand slot, the bci of the instruction that pushed it, if that is the same on every path.
    operands: Vec<Option<u32>>,
    /// A bit for each of the first locals that may have been stored to.
    written: u64,
}

struct Analysis<'code> {
    method: &'code Method,
    pool: &'code ConstantPool,
    bytecode: &'code [u8],
    before: FxHashMap<u32, Origins>,
}

/// The message for a null at the instruction at `bci`.
pub fn describe(method: &Method, bci: u32) -> Option<String> {
    let code = method.code()?;
    let pool = &method.class.get().file.pool;
    let mut analysis = Analysis { method, pool, bytecode: &code.bytecode, before: FxHashMap::default() };
    let (instruction, _) = decode(&code.bytecode, bci).ok()?;
    let element = |kind| match kind {
        JavaKind::Byte => "byte/boolean",
        JavaKind::Reference => "object",
        kind => JavaKind::name(kind),
    };
    let action = match instruction {
        Instruction::ArrayLoad(kind) => format!("load from {} array", element(kind)),
        Instruction::ArrayStore(kind) => format!("store to {} array", element(kind)),
        Instruction::ArrayLength => "read the array length".to_owned(),
        Instruction::Throw => "throw exception".to_owned(),
        Instruction::MonitorEnter => "enter synchronized block".to_owned(),
        Instruction::MonitorExit => "exit synchronized block".to_owned(),
        Instruction::GetField(index) => format!("read field \"{}\"", pool.field(index)?.name),
        Instruction::PutField(index) => format!("assign field \"{}\"", pool.field(index)?.name),
        Instruction::Invoke(_, index) => format!("invoke \"{}\"", method_name(pool.method(index)?)),
        _ => return None,
    };
    let handlers =
        code.handlers.iter().map(|handler| (u32::from(handler.target), Origins { operands: vec![None], written: 0 }));
    analysis.trace(handlers.chain([(0, Origins::default())]).collect());
    // The null is always the deepest operand of the instruction.
    let depth = analysis.effect(instruction)?.0.checked_sub(1)?;
    Some(match (analysis.origin(bci, depth), analysis.expression(bci, depth, MAX_DETAIL)) {
        (Some((_, Instruction::Invoke(..))), Some(call)) => {
            format!("Cannot {action} because the return value of \"{call}\" is null")
        }
        (_, Some(expression)) => format!("Cannot {action} because \"{expression}\" is null"),
        (_, None) => format!("Cannot {action}"),
    })
}

fn abbreviated(name: &str) -> &str {
    let short =
        name.strip_prefix("java.lang.").filter(|rest| matches!(rest.trim_end_matches("[]"), "Object" | "String"));
    short.unwrap_or(name)
}

fn method_name(member: &MemberRef) -> String {
    let parameter = |descriptor| abbreviated(&names::source_type(descriptor)).to_owned();
    let parameters: Vec<_> = names::split(&member.descriptor).0.into_iter().map(parameter).collect();
    format!("{}.{}({})", abbreviated(&names::dotted(&member.class)), member.name, parameters.join(", "))
}

impl<'code> Analysis<'code> {
    /// Follows every path from the `pending` instructions until nothing changes.
    fn trace(&mut self, mut pending: Vec<(u32, Origins)>) -> Option<()> {
        let mut budget = MAX_TRACKED_SLOTS;
        while let Some((bci, mut state)) = pending.pop() {
            if let Some(known) = self.before.get(&bci) {
                state.written |= known.written;
                state.operands.iter_mut().zip(&known.operands).for_each(|(new, old)| *new = new.filter(|_| new == old));
                if state == *known {
                    continue;
                }
            }
            budget = budget.checked_sub(state.operands.len() + 1)?;
            self.before.insert(bci, state.clone());
            let (instruction, next) = decode(self.bytecode, bci).ok()?;
            if matches!(instruction, Instruction::Jsr(_)) {
                pending.push((next, state.clone()));
            }
            let (popped, pushed) = self.effect(instruction)?;
            let top = state.operands.len();
            let lowest = top.checked_sub(popped)?;
            match instruction {
                Instruction::CheckCast(_) => {}
                Instruction::Swap => state.operands[lowest..].reverse(),
                Instruction::Dup { slots, .. } => {
                    state.operands.extend_from_within(top - usize::from(slots)..);
                    state.operands[lowest..].rotate_right(slots.into());
                }
                _ => _ = state.operands.splice(lowest.., vec![Some(bci); pushed]),
            }
            if let Instruction::Store(kind, local) = instruction {
                state.written |= ((1u64 << kind.slots()) - 1).unbounded_shl(local.into());
            }
            instruction.for_each_target(|target| pending.push((target, state.clone())));
            pending.extend(instruction.falls_through().then_some((next, state)));
        }
        Some(())
    }

    /// How many slots an instruction pops, and how many it pushes.
    fn effect(&self, instruction: Instruction) -> Option<(usize, usize)> {
        use Instruction as I;
        let field = |index| Some(names::kind_of(&self.pool.field(index)?.descriptor).slots());
        Some(match instruction {
            I::Nop | I::Increment { .. } | I::Goto(_) | I::Ret(_) | I::Return(_) => (0, 0),
            I::Null | I::Int(_) | I::Float(_) | I::Jsr(_) | I::New(_) => (0, 1),
            I::Long(_) | I::Double(_) => (0, 2),
            I::Constant { two_slots, .. } => (0, 1 + usize::from(two_slots)),
            I::Load(kind, _) => (0, kind.slots()),
            I::Store(kind, _) => (kind.slots(), 0),
            I::ArrayLoad(kind) => (2, kind.slots()),
            I::ArrayStore(kind) => (2 + kind.slots(), 0),
            I::ArrayLength | I::NewPrimitiveArray(_) | I::NewReferenceArray(_) | I::CheckCast(_) | I::InstanceOf(_) => {
                (1, 1)
            }
            I::Pop(slots) => (slots.into(), 0),
            I::Dup { slots, under } => ((slots + under).into(), (2 * slots + under).into()),
            I::Swap => (2, 2),
            I::Binary(Arithmetic::Shl | Arithmetic::Shr | Arithmetic::Ushr, kind) => (kind.slots() + 1, kind.slots()),
            I::Binary(_, kind) => (2 * kind.slots(), kind.slots()),
            I::Negate(kind) => (kind.slots(), kind.slots()),
            I::Convert { from, to } => (from.slots(), to.slots()),
            I::Compare { kind, .. } => (2 * kind.slots(), 1),
            I::If { with_zero, .. } => (2 - usize::from(with_zero), 0),
            I::Switch(_) | I::Throw | I::MonitorEnter | I::MonitorExit => (1, 0),
            I::GetStatic(index) => (0, field(index)?),
            I::PutStatic(index) => (field(index)?, 0),
            I::GetField(index) => (1, field(index)?),
            I::PutField(index) => (1 + field(index)?, 0),
            I::NewMultiArray { dimensions, .. } => (dimensions.into(), 1),
            I::Invoke(invoke, index) => {
                let dynamic = || Some(&self.pool.invoke_dynamic(index)?.descriptor);
                let signature =
                    Signature::parse(self.pool.method(index).map(|method| &method.descriptor).or_else(dynamic)?)?;
                let receiver = usize::from(!matches!(invoke, Invoke::Static | Invoke::Dynamic));
                (receiver + signature.slots(), signature.result.slots())
            }
        })
    }

    /// The instruction that pushed the operand `depth` slots below the top before `bci`.
    fn origin(&self, bci: u32, depth: usize) -> Option<(u32, Instruction<'code>)> {
        let origin = (*self.before.get(&bci)?.operands.iter().nth_back(depth)?)?;
        Some((origin, decode(self.bytecode, origin).ok()?.0))
    }

    /// The name of the argument that `local` is sure to hold still at `bci`.
    fn argument_name(&self, bci: u32, local: u16) -> Option<String> {
        let is_unchanged = self.before[&bci].written.checked_shr(local.into())? & 1 == 0;
        let mut end = 0;
        let index = self.method.argument_kinds().position(|kind| {
            end += kind.slots();
            usize::from(local) < end
        });
        Some(match index.filter(|_| is_unchanged)? + usize::from(self.method.flags.is_static()) {
            0 => "this".to_owned(),
            number => format!("<parameter{number}>"),
        })
    }

    /// That operand as source code would spell it.
    fn expression(&self, bci: u32, depth: usize, detail: usize) -> Option<String> {
        let (origin, instruction) = self.origin(bci, depth).filter(|_| detail > 0)?;
        Some(match instruction {
            Instruction::Null => "null".to_owned(),
            Instruction::Int(value) => value.to_string(),
            Instruction::Load(_, local) => self.argument_name(bci, local).unwrap_or_else(|| format!("<local{local}>")),
            Instruction::ArrayLoad(JavaKind::Int | JavaKind::Reference) => {
                let part = |depth, detail| self.expression(origin, depth, detail).unwrap_or_else(|| "...".to_owned());
                format!("{}[{}]", part(1, detail - 1), part(0, detail - 1))
            }
            Instruction::GetStatic(index) => {
                let field = self.pool.field(index)?;
                format!("{}.{}", abbreviated(&names::dotted(&field.class)), field.name)
            }
            Instruction::GetField(index) => {
                let holder = self.expression(origin, 0, detail - 1).map(|holder| holder + ".");
                holder.unwrap_or_default() + &self.pool.field(index)?.name
            }
            Instruction::Invoke(_, index) => method_name(self.pool.method(index)?),
            _ => return None,
        })
    }
}
