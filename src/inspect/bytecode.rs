//! Bytecode as text, with the names that the host has resolved in the place of constant pool indices.

use super::dump::{DumpedBytecode, visible};
use crate::bytecode::{Instruction, decode, mnemonics};
use crate::host::MethodId;
use crate::text::Names;

const WIDE: u8 = 0xc4;

/// The instructions of `method`, up to any that is malformed.
pub(super) fn listing(method: MethodId, names: &mut Names<'_>) -> Vec<DumpedBytecode> {
    let Some(code) = names.world().method(method).code.clone() else { return Vec::new() };
    let (mnemonics, mut lines, mut bci) = (mnemonics().collect::<Vec<_>>(), Vec::new(), 0);
    while let Ok((instruction, next)) = decode(&code.bytes, bci) {
        let opcode = code.bytes[bci as usize + usize::from(code.bytes[bci as usize] == WIDE)];
        let mut text = mnemonics[usize::from(opcode)].to_owned();
        if next > bci + 1 {
            text = format!("{text} {}", operands(instruction, method, bci, names));
        }
        lines.push(DumpedBytecode { bci, text });
        bci = next;
    }
    lines
}

fn operands(instruction: Instruction<'_>, method: MethodId, bci: u32, names: &mut Names<'_>) -> String {
    use Instruction as I;
    let world = names.world();
    let or_index = |name: Option<String>, index: u16| name.map_or_else(|| format!("#{index}"), |name| visible(&name));
    let class =
        |index: u16| or_index(world.pool_class(method, index).map(|class| world.class(class).name.clone()), index);
    match instruction {
        I::Int(value) => value.to_string(),
        I::Load(_, local) | I::Store(_, local) | I::Ret(local) => local.to_string(),
        I::Increment { local, by } => format!("{local} {by}"),
        I::If { target, .. } | I::Goto(target) | I::Jsr(target) => target.to_string(),
        I::Switch(switch) => {
            let cases: String = switch.cases().map(|(key, target)| format!("{key}: {target}, ")).collect();
            format!("{cases}default: {}", switch.default)
        }
        I::Constant { index, .. } => {
            or_index(world.pool_constant(method, index).map(|value| names.constant(value)), index)
        }
        I::GetStatic(index) | I::PutStatic(index) | I::GetField(index) | I::PutField(index) => {
            let field = world.link_field(method, bci).map(|field| world.field(field));
            or_index(field.map(|field| format!("{}::{}", world.class(field.holder).name, field.name)), index)
        }
        I::Invoke(_, index) => {
            or_index(world.link_call(method, bci).map(|link| world.method(link.target).name.clone()), index)
        }
        I::New(index) | I::NewReferenceArray(index) | I::CheckCast(index) | I::InstanceOf(index) => class(index),
        I::NewMultiArray { index, dimensions } => format!("{} {dimensions}", class(index)),
        I::NewPrimitiveArray(kind) => kind.name().into(),
        _ => String::new(),
    }
}
