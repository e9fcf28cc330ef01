//! x86-64 instructions on virtual registers, in SSA form. The blocks are those of the graph's [`Cfg`](crate::analysis::Cfg).
//!
//! An int in a register always has its upper half clear, so it can serve as an index as it is. Flags never live from
//! one instruction to the next: a comparison is part of each instruction that uses it.

use std::ops::Range;

use smallvec::SmallVec;

use crate::analysis::BlockId;
use crate::asm::{Code, Condition};
use crate::host::{Compression, Kind, Reg, RegSet, RelocationTarget, Trap};
use crate::ir::{CallId, HelperId, NodeId, SequenceId, SwitchId};
use crate::lowering::Exit;
use crate::vector::snippet::Snippet;

/// A value that is defined once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VReg(pub u32);

impl VReg {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A value that can be made anew wherever it is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Literal {
    Bits(i64),
    Relocated(RelocationTarget),
    /// What is in a reserved register. The VM may change that at a safepoint, so no copy outlives one.
    Reserved(Reg),
}

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub kind: Kind,
    /// A literal has no definition and no spill slot.
    pub literal: Option<Literal>,
}

/// Where an instruction needs a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Register,
    /// A register or memory.
    Any,
    /// This register, for an instruction that destroys it or leaves the method.
    Fixed(Reg),
    /// This word of the outgoing arguments.
    Outgoing(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub value: VReg,
    pub need: Need,
    /// Whether it is still read after the result is first written, so that the two cannot share a register.
    pub late: bool,
}

/// A register in an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressPart {
    None,
    /// That of the instruction's use with this index.
    Use(u8),
    Reserved(Reg),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: AddressPart,
    pub index: AddressPart,
    pub shift: u8,
    pub offset: i32,
}

/// An operand of a machine instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg {
    None,
    /// The instruction's use with this index, read at this width.
    Use {
        index: u8,
        bytes: u8,
    },
    Immediate(i32),
    Relocated(RelocationTarget),
    Memory(Address),
}

/// A comparison of an instruction's first two operands. If the instruction has a temporary, it is of a copy of the first.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub code: Code,
    pub condition: Condition,
    /// The outcome if the parity flag says that a side is NaN, where `condition` would give the other.
    pub if_unordered: Option<bool>,
}

impl Test {
    pub fn negated(self) -> Self {
        Self { condition: self.condition.negated(), if_unordered: self.if_unordered.map(|outcome| !outcome), ..self }
    }
}

/// What an instruction does. Its operands are called a, b, c and d, and its result r.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// r arrives in a fixed register.
    Receive,
    /// r is this word of the incoming arguments.
    ReceiveFromStack(u32),
    /// r = a.
    Copy,
    /// `code r, a`.
    Unary(Code),
    /// `code r, a`, for a code that writes only part of r and would wait for the rest.
    PartialUnary(Code),
    /// `lea r, a`.
    Lea,
    /// r = a; `code r`, or `code r, b`.
    InPlace {
        code: Code,
        commutes: bool,
    },
    /// r = a + b.
    Add(Code),
    /// `code r, a, b`.
    Binary(Code),
    /// `code a, b`, where a is memory.
    Store(Code),
    /// r = a; `code r, cl` with b in `cl`.
    ShiftByCl(Code),
    /// r = a / b, or a % b if r is `rdx`. Only a division that could overflow tests for -1.
    Divide {
        may_overflow: bool,
    },
    MulHigh,
    IntegerAbs,
    /// `code b` with a in `rdx:rax`, without a sign.
    Unsigned(Code),
    /// r = a + b * c.
    Fma,
    /// Java's lesser or greater of a and b.
    FloatExtreme {
        is_max: bool,
    },
    /// r = a; `code r, mask`, which flips or clears the sign.
    FloatSign {
        code: Code,
        mask: u64,
    },
    /// Java's conversion of a to an integer, by `code` and then a slow path for NaN and overflow.
    Truncate(Code),
    /// The count of leading or trailing zeros, without the instructions for it.
    ScanBits {
        leading: bool,
    },
    Encode {
        compression: Compression,
        may_be_null: bool,
    },
    Decode {
        compression: Compression,
        may_be_null: bool,
    },
    /// r = 1 if the test holds, else 0.
    Set(Test),
    /// r = c if the test holds, else d.
    Select(Test),
    StoreLoadFence,
    Sequence(SequenceId),
    /// One of [`Lir::snippets`], whose address is a.
    Vector(u32),

    /// Traps if the test holds.
    TrapIf(Test, Trap),
    Poll,
    CallJava(CallId),
    CallHelper(HelperId),

    Jump,
    /// Goes to the first successor if the test holds, else to the second.
    Branch(Test),
    /// Goes to the successor that the table has for a.
    Switch(SwitchId),
    /// A call that goes to the first successor, or with an exception to the second.
    Invoke(CallId),
    Trap(Trap),
    Leave(Exit),
}

/// A check that a fault of a following instruction can stand in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    NotNull(VReg),
    NotZero(VReg),
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub form: Form,
    pub args: [Arg; 4],
    pub uses: SmallVec<Use, 3>,
    pub result: Option<VReg>,
    pub result_register: Option<Reg>,
    /// The use whose register the result would best take over.
    pub reuses: u8,
    pub temporaries: u8,
    pub vector_temporaries: u8,
    /// Whether vectors must be on the stack, since a VM looks at them or does not keep whole registers.
    pub spills_vectors: bool,
    /// The registers that it destroys. Only fixed uses and a fixed result may be in them.
    pub clobbers: RegSet,
    /// An index into [`Lir::states`]. Its values need a place, but no register, until the instruction is over.
    pub state: Option<u32>,
    /// What a guard checks.
    pub check: Option<Check>,
    /// Where a fault of its memory access or division leads.
    pub fault: Option<Trap>,
    /// The node that it was made for.
    pub node: NodeId,
}

impl Inst {
    /// Whether the VM may move objects here, and then let the code go on.
    pub fn is_safepoint(&self) -> bool {
        self.state.is_some()
            && matches!(self.form, Form::Poll | Form::CallJava(_) | Form::Invoke(_) | Form::CallHelper(_))
    }
}

#[derive(Clone, Debug)]
pub struct Phi {
    pub result: VReg,
    /// One for each predecessor.
    pub inputs: SmallVec<VReg, 2>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub phis: Vec<Phi>,
    /// The last is a jump, branch or exit.
    pub insts: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct State {
    pub node: NodeId,
    /// The values in its frames other than constants, sorted, each once.
    pub values: Vec<VReg>,
    /// In a trap's state: the nodes that are one of those plus a constant, which only the trap itself adds.
    pub sums: SmallVec<(NodeId, VReg, i32), 1>,
    /// Each `VirtualLanes`, with the value that has its vector.
    pub vectors: Vec<(NodeId, VReg)>,
}

#[derive(Default)]
pub struct Lir {
    pub values: Vec<Value>,
    /// An instruction's index is its position: blocks follow each other in the order of their ids.
    pub insts: Vec<Inst>,
    pub blocks: Vec<Block>,
    pub states: Vec<State>,
    /// The value of each node that has one.
    pub value_of: Vec<Option<VReg>>,
    /// The value that stands for each node in a state, which for a decoded reference is the compressed one.
    pub state_value_of: Vec<Option<VReg>>,
    pub snippets: Vec<Snippet>,
    pub outgoing_words: u32,
}

impl Lir {
    #[inline]
    pub fn block(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }

    #[inline]
    pub fn kind(&self, value: VReg) -> Kind {
        self.values[value.index()].kind
    }

    /// The bytes of the largest spill slot.
    pub fn widest_slot(&self) -> u32 {
        if self.snippets.is_empty() {
            8
        } else {
            self.values.iter().fold(8, |most, value| most.max(value.kind.slot_bytes()))
        }
    }

    #[inline]
    pub fn is_literal(&self, value: VReg) -> bool {
        self.values[value.index()].literal.is_some()
    }

    #[inline]
    pub fn state_values(&self, inst: &Inst) -> &[VReg] {
        inst.state.map_or(&[], |state| &self.states[state as usize].values)
    }
}

/// The code for 32 or for 64 bits, whichever fits `kind`.
pub fn by_width(kind: Kind, narrow: Code, wide: Code) -> Code {
    if kind.is_wide() { wide } else { narrow }
}

/// The size of a value.
pub fn bytes_of(kind: Kind) -> u8 {
    if kind.is_wide() { 8 } else { 4 }
}

/// The code that loads a value into a register, and the one that stores it.
pub fn move_codes(kind: Kind) -> (Code, Code) {
    match kind {
        Kind::Int | Kind::Narrow => (Code::Mov_r32_rm32, Code::Mov_rm32_r32),
        Kind::Long | Kind::Ref => (Code::Mov_r64_rm64, Code::Mov_rm64_r64),
        Kind::Float => (Code::Movss_xmm_xmmm32, Code::Movss_xmmm32_xmm),
        Kind::Double => (Code::Movsd_xmm_xmmm64, Code::Movsd_xmmm64_xmm),
        Kind::V128 | Kind::V256 | Kind::V512 => unreachable!("the moves of vectors depend on the instruction set"),
    }
}
