//! Whether a loop can be entered: the VM's buffer has no room for operands, but it asks all the same.

use seaway::bytecode::{Arithmetic, Instruction, Invoke, find_blocks};
use seaway::host::{Code, JavaKind, Signature};

use crate::session::Session;

/// How many operand slots are in use at `bci`, the start of a block of the root method.
pub fn operands_at(session: &Session, code: &Code, bci: u32) -> Option<i32> {
    let blocks = find_blocks(code).ok()?;
    let (mut seen, mut pending) = (vec![false; blocks.len()], vec![(0, 0)]);
    while let Some((index, mut depth)) = pending.pop() {
        let block = &blocks[index as usize];
        if block.start == bci {
            return Some(depth);
        }
        if !std::mem::replace(&mut seen[index as usize], true) {
            for (at, instruction, _) in block.instructions(code) {
                depth += growth(session, at, instruction)?;
            }
            pending.extend(block.handlers.iter().map(|&(_, handler)| (handler, 1)));
            pending.extend(block.successors.iter().map(|&next| (next, depth)));
        }
    }
    None
}

/// By how many slots an instruction changes the operand stack.
fn growth(session: &Session, bci: u32, instruction: Instruction<'_>) -> Option<i32> {
    use Instruction as I;
    let size = |kind: JavaKind| kind.slots() as i32;
    let descriptor =
        || session.site(session.root, bci).and_then(|(operand, opcode)| session.root.site_descriptor(operand, opcode));
    let field = || Some(size(JavaKind::from_descriptor(descriptor()?.bytes().next()?)?));
    Some(match instruction {
        I::Nop
        | I::Increment { .. }
        | I::ArrayLength
        | I::Swap
        | I::Negate(_)
        | I::Goto(_)
        | I::Ret(_)
        | I::Return(_)
        | I::Throw => 0,
        I::NewPrimitiveArray(_) | I::NewReferenceArray(_) | I::CheckCast(_) | I::InstanceOf(_) => 0,
        I::Null | I::Int(_) | I::Float(_) | I::Jsr(_) | I::New(_) => 1,
        I::Long(_) | I::Double(_) => 2,
        I::Switch(_)
        | I::MonitorEnter
        | I::MonitorExit
        | I::Binary(Arithmetic::Shl | Arithmetic::Shr | Arithmetic::Ushr, _) => -1,
        I::Constant { two_slots, .. } => 1 + i32::from(two_slots),
        I::Load(kind, _) => size(kind),
        I::Store(kind, _) | I::Binary(_, kind) => -size(kind),
        I::ArrayLoad(kind) => size(kind) - 2,
        I::ArrayStore(kind) => -size(kind) - 2,
        I::Pop(slots) => -i32::from(slots),
        I::Dup { slots, .. } => slots.into(),
        I::Convert { from, to } => size(to) - size(from),
        I::Compare { kind, .. } => 1 - 2 * size(kind),
        I::If { with_zero, .. } => i32::from(with_zero) - 2,
        I::NewMultiArray { dimensions, .. } => 1 - i32::from(dimensions),
        I::GetStatic(_) => field()?,
        I::PutStatic(_) => -field()?,
        I::GetField(_) => field()? - 1,
        I::PutField(_) => -field()? - 1,
        I::Invoke(kind, _) => {
            let signature = Signature::parse(&descriptor()?)?;
            size(signature.result)
                - signature.slots() as i32
                - i32::from(!matches!(kind, Invoke::Static | Invoke::Dynamic))
        }
    })
}
