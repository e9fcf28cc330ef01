//! The interpreter's form of a method: one fixed-size step for each instruction, with its link and its profile.

use std::cell::Cell;
use std::cmp::Ordering;

use seaway::bytecode::{Arithmetic, Instruction, Invoke, Switch, Test, instructions};
use seaway::host::JavaKind;

use super::profile::{ClassProfile, Counter};
use super::stack::Slot;
use crate::classes::{Body, ClassRef, FieldRef, MethodRef};
use crate::roots::Root;

/// An operation. Jumps are distances in steps.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Op {
    /// An instruction that names the constant pool, until it first runs.
    Unlinked,
    Push(Slot),
    PushWide(u64),
    PushString(Root),
    PushMirror(ClassRef),
    Load(u16),
    LoadWide(u16),
    Store(u16),
    StoreWide(u16),
    Increment(u16, i16),
    LoadElement(JavaKind),
    StoreElement(JavaKind),
    ArrayLength,
    Pop(u8),
    Dup,
    DupUnder {
        slots: u8,
        under: u8,
    },
    Swap,
    Int(Arithmetic),
    Long(Arithmetic),
    Float(Arithmetic),
    Double(Arithmetic),
    Negate(JavaKind),
    Convert(JavaKind, JavaKind),
    Compare {
        kind: JavaKind,
        nan_is_greater: bool,
    },
    IfZero(Condition, i32),
    IfInts(Condition, i32),
    /// Jumps if the reference is null, or with `false` if it is not.
    IfNull(bool, i32),
    IfSame(bool, i32),
    Goto(i32),
    Jsr(i32),
    Ret(u16),
    /// The index in [`Program::switches`].
    Switch(usize),
    Return(JavaKind),
    GetStatic(FieldRef),
    PutStatic(FieldRef),
    GetField(JavaKind, usize),
    PutField(JavaKind, usize),
    InvokeStatic(MethodRef),
    /// A call with a receiver. Where the site names an interface, `interface` is the class word to check against.
    Invoke {
        is_dispatched: bool,
        interface: u32,
        target: MethodRef,
    },
    New(ClassRef),
    /// These name the class of the array.
    NewArray(ClassRef),
    NewNestedArray(u8, ClassRef),
    Throw,
    CheckCast(ClassRef),
    InstanceOf(ClassRef),
    MonitorEnter,
    MonitorExit,
}

/// The outcomes of a comparison for which a branch is taken: one bit each for less, equal and greater.
#[derive(Clone, Copy)]
pub struct Condition(u8);

impl Condition {
    fn of(test: Test) -> Condition {
        let outcomes = [Ordering::Less, Ordering::Equal, Ordering::Greater];
        Condition(outcomes.into_iter().map(|outcome| u8::from(test.holds(outcome)) << (outcome as i8 + 1)).sum())
    }

    #[inline(always)]
    pub fn holds(self, left: i32, right: i32) -> bool {
        self.0 >> (left.cmp(&right) as i8 + 1) & 1 != 0
    }
}

pub struct Step {
    pub op: Cell<Op>,
    pub bci: u32,
    pub exception_seen: Cell<bool>,
    /// At a branch: taken, then not taken.
    pub counts: [Counter; 2],
    pub classes: Option<Box<ClassProfile>>,
}

pub struct SwitchTable {
    pub keys: Switch<'static>,
    /// Each case, then the default.
    pub arms: Box<[Arm]>,
}

pub struct Arm {
    pub distance: i32,
    pub count: Counter,
}

pub struct Program {
    pub steps: Box<[Step]>,
    pub switches: Box<[SwitchTable]>,
    pub max_locals: usize,
    /// The locals and the operands together.
    pub frame_slots: usize,
}

impl Program {
    /// The step of the instruction at `bci`.
    pub fn step_at(&self, bci: u32) -> &Step {
        &self.steps[self.index_of(bci)]
    }

    /// A pointer to that step, from which the others can be reached.
    pub fn pc_at(&self, bci: u32) -> *const Step {
        self.steps.as_ptr().wrapping_add(self.index_of(bci))
    }

    fn index_of(&self, bci: u32) -> usize {
        self.steps.partition_point(|step| step.bci < bci)
    }
}

impl MethodRef {
    /// The program of a method that has bytecode and belongs to a verified class.
    #[inline(always)]
    pub fn program<'vm>(self) -> &'vm Program {
        let Body::Bytecode(program) = &self.get().body else { unreachable!("only bytecode is interpreted") };
        program.get_or_init(|| translate(self))
    }
}

fn translate(method: MethodRef) -> Program {
    let code = method.get().code().expect("the method has bytecode");
    let decoded: Vec<_> = instructions(&code.bytecode).map(|item| item.expect("the code is verified")).collect();
    let mut switches = Vec::new();
    let steps = decoded.iter().enumerate().map(|(index, &(bci, instruction, _))| {
        let distance = |target| decoded.partition_point(|&(bci, ..)| bci < target) as i32 - index as i32;
        let has_classes = matches!(
            instruction,
            Instruction::Invoke(Invoke::Virtual | Invoke::Interface, _)
                | Instruction::CheckCast(_)
                | Instruction::InstanceOf(_)
                | Instruction::ArrayStore(JavaKind::Reference)
        );
        Step {
            op: Cell::new(operation(method, instruction, distance, &mut switches)),
            bci,
            exception_seen: Cell::new(false),
            counts: Default::default(),
            classes: has_classes.then(Box::default),
        }
    });
    let steps = steps.collect();
    let max_locals = usize::from(code.max_locals);
    // One more, since a handler gets its exception even if the method has no operands.
    Program { steps, switches: switches.into(), max_locals, frame_slots: max_locals + usize::from(code.max_stack) + 1 }
}

fn operation(
    method: MethodRef,
    instruction: Instruction<'static>,
    distance: impl Fn(u32) -> i32,
    switches: &mut Vec<SwitchTable>,
) -> Op {
    use Instruction as I;
    match instruction {
        I::Nop => Op::Pop(0),
        I::Null => Op::Push(Slot::of_reference(None)),
        I::Int(value) => Op::Push(Slot::of_word(value as u32)),
        I::Float(value) => Op::Push(Slot::of_word(value.to_bits())),
        I::Long(value) => Op::PushWide(value as u64),
        I::Double(value) => Op::PushWide(value.to_bits()),
        I::Load(kind, local) if kind.slots() == 2 => Op::LoadWide(local),
        I::Load(_, local) => Op::Load(local),
        I::Store(kind, local) if kind.slots() == 2 => Op::StoreWide(local),
        I::Store(_, local) => Op::Store(local),
        I::Increment { local, by } => Op::Increment(local, by),
        I::ArrayLoad(kind) => Op::LoadElement(kind),
        I::ArrayStore(kind) => Op::StoreElement(kind),
        I::ArrayLength => Op::ArrayLength,
        I::Pop(slots) => Op::Pop(slots),
        I::Dup { slots: 1, under: 0 } => Op::Dup,
        I::Dup { slots, under } => Op::DupUnder { slots, under },
        I::Swap => Op::Swap,
        I::Binary(operator, JavaKind::Long) => Op::Long(operator),
        I::Binary(operator, JavaKind::Float) => Op::Float(operator),
        I::Binary(operator, JavaKind::Double) => Op::Double(operator),
        I::Binary(operator, _) => Op::Int(operator),
        I::Negate(kind) => Op::Negate(kind),
        I::Convert { from, to } => Op::Convert(from, to),
        I::Compare { kind, nan_is_greater } => Op::Compare { kind, nan_is_greater },
        I::If { test, kind, with_zero, target } => match (kind, with_zero) {
            (JavaKind::Reference, true) => Op::IfNull(test == Test::Eq, distance(target)),
            (JavaKind::Reference, false) => Op::IfSame(test == Test::Eq, distance(target)),
            (_, true) => Op::IfZero(Condition::of(test), distance(target)),
            (_, false) => Op::IfInts(Condition::of(test), distance(target)),
        },
        I::Goto(target) => Op::Goto(distance(target)),
        I::Jsr(target) => Op::Jsr(distance(target)),
        I::Ret(local) => Op::Ret(local),
        I::Switch(keys) => {
            let targets = keys.cases().map(|(_, target)| target).chain([keys.default]);
            let arms = targets.map(|target| Arm { distance: distance(target), count: Counter::default() }).collect();
            switches.push(SwitchTable { keys, arms });
            Op::Switch(switches.len() - 1)
        }
        I::Return(_) => Op::Return(method.signature.result),
        I::Throw => Op::Throw,
        I::MonitorEnter => Op::MonitorEnter,
        I::MonitorExit => Op::MonitorExit,
        I::Constant { .. }
        | I::GetStatic(_)
        | I::PutStatic(_)
        | I::GetField(_)
        | I::PutField(_)
        | I::Invoke(..)
        | I::New(_)
        | I::NewPrimitiveArray(_)
        | I::NewReferenceArray(_)
        | I::NewMultiArray { .. }
        | I::CheckCast(_)
        | I::InstanceOf(_) => Op::Unlinked,
    }
}
