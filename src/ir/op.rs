//! The one table of ops: name, inputs and flags. It drives the graph's edges, the verifier and the text form.

use super::{
    Access, Boxed, CallId, Cond, Conversion, Fence, HelperId, Lanes, Probability, SequenceId, StateInfo, SwitchId,
    VectorOp,
};
use crate::host::{ClassId, Constant, JavaKind, Kind, ObjectId, Rounding, Trap, VmException};

/// What an edge means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The fixed node that runs just before.
    Control,
    /// A fixed node that the user may not float above.
    Pin,
    /// The last fixed node that may have written the user's alias class. A merge stands for the phi of its paths.
    Memory,
    /// The merge, or the start, that the user belongs to.
    Owner,
    /// A frame state.
    State,
    /// A value.
    Value,
}

/// One input of an op.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// What it means.
    pub role: Role,
    /// Whether it may be [`NodeId::NONE`](super::NodeId::NONE).
    pub optional: bool,
}

/// Facts about an op, as bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(u16);

impl Flags {
    /// It is on the control chain.
    pub const FIXED: Self = Self(1);
    /// It starts a block.
    pub const BEGINS: Self = Self(2);
    /// Its successors are projections.
    pub const BRANCHES: Self = Self(4);
    /// It has no successor.
    pub const EXITS: Self = Self(8);
    /// It floats, and equal nodes are merged.
    pub const PURE: Self = Self(16);
    /// Its two inputs can change places.
    pub const COMMUTES: Self = Self(32);
    /// Its state is the one after it, which later guards may take.
    pub const HOLDS_STATE: Self = Self(64);
    /// It needs a state to leave for the interpreter, and takes the last one before it if it has none.
    pub const TAKES_STATE: Self = Self(128);
    /// It only describes interpreter frames, and is never computed.
    pub const VIRTUAL: Self = Self(256);
}

/// A row of the op table.
#[derive(Debug)]
pub struct OpInfo {
    /// The name in dumps and tests.
    pub name: &'static str,
    /// The inputs that it always has.
    pub inputs: &'static [Input],
    /// What any further inputs are.
    pub rest: Option<Input>,
    flags: u16,
}

/// The places of inputs that several ops share.
pub mod slot {
    /// The predecessor of a fixed node that is no merge.
    pub const CONTROL: usize = 0;
    /// The state of a fixed node that is no merge.
    pub const STATE: usize = 1;
    /// The state of a merge. Its predecessors follow, in the same places as the values of its phis.
    pub const MERGE_STATE: usize = 0;
    /// The entry of a loop, and the entry value of its phis.
    pub const ENTRY: usize = 1;
    /// The back edge of a loop, and the value that its phis take from there.
    pub const BACK: usize = 2;
    /// The object or address of an access.
    pub const BASE: usize = 2;
    /// The index of an access.
    pub const INDEX: usize = 3;
    /// The value of a store.
    pub const STORED: usize = 4;
    /// The mask of a `LoadLanes` or `StoreLanes`.
    pub const MASK: usize = 1;
    /// The host's value for finding the code of a Java call.
    pub const CALL_TARGET: usize = 2;
    /// The first argument of a Java call.
    pub const ARGUMENTS: usize = 3;
}

const CONTROL: Input = Input { role: Role::Control, optional: false };
const PIN: Input = Input { role: Role::Pin, optional: false };
const OWNER: Input = Input { role: Role::Owner, optional: false };
const STATE: Input = Input { role: Role::State, optional: false };
const VALUE: Input = Input { role: Role::Value, optional: false };
const ANY_PIN: Input = Input { optional: true, ..PIN };
const ANY_MEMORY: Input = Input { role: Role::Memory, optional: true };
const ANY_STATE: Input = Input { optional: true, ..STATE };
const ANY_VALUE: Input = Input { optional: true, ..VALUE };

/// Takes the parts of payloads that are of type `T`.
pub(crate) trait PayloadVisitor<T> {
    fn visit(&mut self, part: T);
}

/// Gives the parts of payloads that are of type `T`.
pub(crate) trait PayloadSource<T, E> {
    fn part(&mut self) -> Result<T, E>;
}

macro_rules! ops {
    ($($(#[$doc:meta])* $name:ident $(($payload:ty))? $({$($field:ident: $type:ty),*})?
        [$($input:ident),* $(; $rest:ident)?] $($flag:ident)*;)*) => {
        /// What a node does. Arithmetic takes its kind from its inputs; a condition is an int that is true unless 0.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* #[allow(missing_docs)] $name $(($payload))? $({$($field: $type),*})?,)*
        }

        enum Row { $($name,)* }

        /// Indexed by [`Row`].
        static TABLE: &[OpInfo] = &[$(OpInfo {
            name: stringify!($name),
            inputs: &[$($input),*],
            rest: ops!(@rest $($rest)?),
            flags: 0 $(| Flags::$flag.0)*,
        },)*];

        impl Op {
            /// Its row of the table.
            #[inline]
            pub fn info(&self) -> &'static OpInfo {
                &TABLE[match self { $(Self::$name { .. } => Row::$name,)* } as usize]
            }

            /// Shows `visitor` each part of its payload, in order.
            pub(crate) fn visit_payload<V>(self, visitor: &mut V)
            where
                V: $($(PayloadVisitor<$payload> +)? $($(PayloadVisitor<$type> +)*)?)* Sized,
            {
                match self {$(
                    Self::$name $((ops!(@named part $payload)))? $({$($field),*})? => {
                        $(PayloadVisitor::<$payload>::visit(visitor, part);)?
                        $($(visitor.visit($field);)*)?
                    }
                )*}
            }

            /// The op with this name, with each part of its payload from `source`.
            pub(crate) fn with_payload<S, E>(name: &str, source: &mut S) -> Result<Option<Self>, E>
            where
                S: $($(PayloadSource<$payload, E> +)? $($(PayloadSource<$type, E> +)*)?)* Sized,
            {
                Ok(Some(match name {
                    $(stringify!($name) => Self::$name $((PayloadSource::<$payload, E>::part(source)?))?
                        $({$($field: source.part()?),*})?,)*
                    _ => return Ok(None),
                }))
            }
        }
    };
    (@named $part:ident $payload:ty) => { $part };
    (@rest) => { None };
    (@rest $rest:ident) => { Some($rest) };
}

ops! {
    /// The method's entry.
    Start [ANY_STATE] FIXED BEGINS HOLDS_STATE;
    /// A merge of forward edges. Without a state of its own it has the one that all its paths share, if they do.
    Region [ANY_STATE; CONTROL] FIXED BEGINS HOLDS_STATE;
    /// A loop header: state, entry, back edge.
    Loop [ANY_STATE, CONTROL, CONTROL] FIXED BEGINS HOLDS_STATE;
    /// A two-way branch on a condition.
    If(Probability) [CONTROL, VALUE] FIXED BRANCHES;
    /// Where an `If` goes when its condition is true.
    IfTrue [CONTROL] FIXED BEGINS;
    /// Where an `If` goes when its condition is false.
    IfFalse [CONTROL] FIXED BEGINS;
    /// A jump through a table, by a key that is known to be in it.
    Switch(SwitchId) [CONTROL, VALUE] FIXED BRANCHES;
    /// One way out of a `Switch`.
    Case(u32) [CONTROL] FIXED BEGINS;
    /// Returns from the method.
    Return [CONTROL, ANY_VALUE] FIXED EXITS;
    /// Leaves the method with an exception.
    Unwind [CONTROL, VALUE] FIXED EXITS;
    /// Leaves for the interpreter.
    Deoptimize(Trap) [CONTROL, ANY_STATE] FIXED EXITS TAKES_STATE;
    /// Leaves for the interpreter unless the truth of its condition is `expect`.
    Guard { trap: Trap, expect: bool } [CONTROL, ANY_STATE, VALUE] FIXED TAKES_STATE;
    /// Gives a state to what follows, until states are assigned.
    Checkpoint [CONTROL, STATE] FIXED HOLDS_STATE;
    /// Lets the VM stop the thread.
    Poll [CONTROL, STATE] FIXED;

    /// A load on the control chain: control, pin, base, index.
    Load(Access) [CONTROL, ANY_PIN, ANY_VALUE, ANY_VALUE] FIXED;
    /// A floating load: memory, pin, base, index.
    Read(Access) [ANY_MEMORY, ANY_PIN, ANY_VALUE, ANY_VALUE] PURE;
    /// A store: control, state, base, index, value. One without a state is harmless to repeat.
    Store(Access) [CONTROL, ANY_STATE, ANY_VALUE, ANY_VALUE, VALUE] FIXED HOLDS_STATE;
    /// Loads the lanes where a mask holds, and gives zeros in the others: control, mask, base, index. The access has a
    /// layout. The index may be a vector, with an int for each lane.
    LoadLanes(Access) [CONTROL, VALUE, VALUE, ANY_VALUE] FIXED;
    /// Stores those lanes, the first lane first: control, mask, base, index, value.
    StoreLanes(Access) [CONTROL, VALUE, VALUE, ANY_VALUE, VALUE] FIXED;
    /// Orders accesses.
    Fence(Fence) [CONTROL] FIXED;
    /// The address of an object, which must not be used past a safepoint.
    AddressOf [CONTROL, VALUE] FIXED;
    /// The finished object at an address.
    ObjectAt [CONTROL, VALUE] FIXED;
    /// Its input, an object that has just been allocated and set up. What reads the object depends on this.
    Fresh [CONTROL, VALUE] FIXED;

    /// A Java call without an exception edge: control, during-call state, call target, arguments.
    Call(CallId) [CONTROL, STATE, ANY_VALUE; VALUE] FIXED;
    /// A Java call that goes on at a `Returned` or a `Thrown`. Its inputs are those of a `Call`.
    Invoke(CallId) [CONTROL, STATE, ANY_VALUE; VALUE] FIXED BRANCHES;
    /// The result of an `Invoke`.
    Returned [CONTROL] FIXED BEGINS;
    /// The exception out of an `Invoke`.
    Thrown [CONTROL] FIXED BEGINS;
    /// Calls a helper of the VM's.
    CallHelper(HelperId) [CONTROL, ANY_STATE; VALUE] FIXED;
    /// Calls a pure helper.
    PureCall(HelperId) [; VALUE] PURE;
    /// Code of the host's, which may read any object that it is given. If it writes one, fences are around it.
    Sequence(SequenceId) [CONTROL; VALUE] FIXED;
    /// Code of the host's whose result depends on its inputs alone.
    PureSequence(SequenceId) [; VALUE] PURE;

    /// A new object, or a new array of a length that is not negative.
    Allocate(ClassId) [CONTROL, ANY_STATE, ANY_VALUE] FIXED TAKES_STATE;
    /// The box that a boxing call would give, made away from that call.
    Box(CallId) [CONTROL, ANY_STATE, VALUE] FIXED TAKES_STATE;
    /// New nested arrays, from an `int[]` of lengths that are not negative.
    NewMultiArray(ClassId) [CONTROL, ANY_STATE, VALUE] FIXED TAKES_STATE;
    /// A new exception of the VM's own, with the stack trace of its state.
    NewException(VmException) [CONTROL, STATE; VALUE] FIXED;
    /// Locks an object, inside this many other locks of the compilation.
    Lock(u32) [CONTROL, STATE, VALUE] FIXED HOLDS_STATE;
    /// Unlocks an object. After the method's own last unlock there is no state.
    Unlock(u32) [CONTROL, ANY_STATE, VALUE] FIXED HOLDS_STATE;
    /// Copies elements that are known to fit: source, start, target, start, count. The ranges may overlap. One
    /// without a state is harmless to repeat.
    ArrayCopy(JavaKind) [CONTROL, ANY_STATE, VALUE, VALUE, VALUE, VALUE, VALUE] FIXED HOLDS_STATE;
    /// A new box for a vector, with its array.
    VectorBoxAllocate(Boxed) [CONTROL, ANY_STATE] FIXED TAKES_STATE;
    /// The box from a `VectorBoxAllocate`, once a vector is in it.
    VectorBox(Boxed) [CONTROL, VALUE, VALUE] FIXED;
    /// The vector in a box that is known to be of this class.
    VectorUnbox(Boxed) [CONTROL, VALUE] FIXED;

    /// An argument of the method.
    Parameter { index: u32, kind: Kind } [OWNER] PURE;
    /// A number or an object.
    Const(Constant) [] PURE;
    /// The compressed reference to an object, or null.
    NarrowConst(Option<ObjectId>) [] PURE;
    /// The class word of a class.
    ClassConst(ClassId) [] PURE;
    /// The address in the thread register.
    Thread [] PURE;
    /// The value that comes from the path by which its merge was entered.
    Phi(Kind) [OWNER; VALUE] PURE;
    /// Its input, with the narrower type that holds from its pin on.
    Cast [PIN, VALUE] PURE;

    /// A sum.
    Add [VALUE, VALUE] PURE COMMUTES;
    /// A difference.
    Sub [VALUE, VALUE] PURE;
    /// A product.
    Mul [VALUE, VALUE] PURE COMMUTES;
    /// The upper half of the signed product of two longs.
    MulHigh [VALUE, VALUE] PURE COMMUTES;
    /// An integer quotient, pinned where the divisor is known not to be zero.
    Div [PIN, VALUE, VALUE] PURE;
    /// An integer remainder, pinned like a `Div`.
    Rem [PIN, VALUE, VALUE] PURE;
    /// A floating-point quotient.
    FloatDiv [VALUE, VALUE] PURE;
    /// A floating-point number with the other sign.
    FloatNeg [VALUE] PURE;
    /// Bitwise and.
    And [VALUE, VALUE] PURE COMMUTES;
    /// Bitwise or.
    Or [VALUE, VALUE] PURE COMMUTES;
    /// Bitwise exclusive or.
    Xor [VALUE, VALUE] PURE COMMUTES;
    /// A left shift. Shifts take an int count modulo the width.
    Shl [VALUE, VALUE] PURE;
    /// A signed right shift.
    Shr [VALUE, VALUE] PURE;
    /// An unsigned right shift.
    Ushr [VALUE, VALUE] PURE;
    /// A rotation to the left.
    RotateLeft [VALUE, VALUE] PURE;
    /// The lesser of two ints.
    Min [VALUE, VALUE] PURE COMMUTES;
    /// The greater of two ints.
    Max [VALUE, VALUE] PURE COMMUTES;
    /// The magnitude.
    Abs [VALUE] PURE;
    /// The square root.
    Sqrt [VALUE] PURE;
    /// The number of one bits, as an int.
    BitCount [VALUE] PURE;
    /// The number of zero bits at the top, as an int.
    LeadingZeros [VALUE] PURE;
    /// The number of zero bits at the bottom, as an int.
    TrailingZeros [VALUE] PURE;
    /// An integer with its bytes in the other order.
    ReverseBytes [VALUE] PURE;
    /// The bits of an integer that a mask selects, packed at the bottom. It needs AVX2.
    CompressBits [VALUE, VALUE] PURE;
    /// The bottom bits of an integer, spread to those of a mask. It needs AVX2.
    ExpandBits [VALUE, VALUE] PURE;
    /// The upper half of the unsigned product of two longs.
    UnsignedMulHigh [VALUE, VALUE] PURE COMMUTES;
    /// An unsigned quotient, pinned like a `Div`.
    UnsignedDiv [PIN, VALUE, VALUE] PURE;
    /// An unsigned remainder, pinned like a `Div`.
    UnsignedRem [PIN, VALUE, VALUE] PURE;
    /// 1 if the signed sum of two integers does not fit, else 0.
    AddOverflows [VALUE, VALUE] PURE COMMUTES;
    /// 1 if their signed difference does not fit, else 0.
    SubOverflows [VALUE, VALUE] PURE;
    /// 1 if their signed product does not fit, else 0.
    MulOverflows [VALUE, VALUE] PURE COMMUTES;
    /// The product of its first two inputs plus its third, rounded once. It needs AVX2.
    Fma [VALUE, VALUE, VALUE] PURE;
    /// A floating-point number rounded to a whole one.
    Round(Rounding) [VALUE] PURE;
    /// `Math.min` of floating-point numbers.
    FloatMin [VALUE, VALUE] PURE;
    /// `Math.max` of floating-point numbers.
    FloatMax [VALUE, VALUE] PURE;
    /// Java's conversion to another numeric kind.
    Convert(Kind) [VALUE] PURE;
    /// An int cut to a byte or a short, and widened again.
    SignExtend(JavaKind) [VALUE] PURE;
    /// The same bits, as the integer or floating-point kind of the same size.
    Reinterpret [VALUE] PURE;
    /// 1 if the comparison holds, else 0.
    Cmp(Cond) [VALUE, VALUE] PURE;
    /// Its second input if the first is true, else its third. Those are integers or references.
    Select [VALUE, VALUE, VALUE] PURE;
    /// An operation on vectors.
    Vector { op: VectorOp, lanes: Lanes } [; VALUE] PURE;
    /// As many lanes as both have, converted, and zeros after them.
    VectorConvert { from: Lanes, to: Lanes, how: Conversion } [VALUE] PURE;

    /// The length of an array that is not null.
    ArrayLength [VALUE] PURE;
    /// The class word of an object that is not null.
    ClassOf [VALUE] PURE;
    /// The class word of the elements, from that of an array of references.
    ElementClassOf [VALUE] PURE;
    /// The `Class` object for a class word. It is an instance of this class.
    MirrorOf(ClassId) [VALUE] PURE;
    /// Compresses a reference.
    Encode [VALUE] PURE;
    /// Expands a compressed reference.
    Decode [VALUE] PURE;

    /// 1 if its first class word is assignable to its second, else 0.
    SubTypeCheck [VALUE, VALUE] PURE;
    /// The remainder of two doubles.
    ModD [VALUE, VALUE] PURE;
    /// The remainder of two floats.
    ModF [VALUE, VALUE] PURE;
    /// `Math.pow`.
    PowD [VALUE, VALUE] PURE;
    /// The lesser of two longs.
    MinL [VALUE, VALUE] PURE COMMUTES;
    /// The greater of two longs.
    MaxL [VALUE, VALUE] PURE COMMUTES;
    /// Its input, hidden from every rule.
    Opaque1 [VALUE];
    /// A test whose outcome is known but hidden.
    OpaqueConstantBool(bool) [VALUE];
    /// The first of `start`, `start + stride`, ... that has reached the int `limit`, which the caller knows to fit.
    LoopLimit { stride: i32 } [VALUE, VALUE] PURE;
    /// The condition of a check that was removed. It becomes a test that halts the processor if that is false.
    OpaqueInitializedAssertionPredicate [CONTROL, VALUE] FIXED;
    /// The poll between the strips of a counted loop, on the way back to the loop around it: control, state, and the
    /// `Opaque1` that hides how far the counter moves in a strip.
    OuterStripMinedLoop [CONTROL, STATE, VALUE] FIXED;

    /// An interpreter frame: its caller's state, then its locals, operands and locks.
    State(StateInfo) [ANY_STATE; ANY_VALUE] VIRTUAL;
    /// A box that is made only on deoptimization.
    VirtualBox { class: ClassId, kind: JavaKind } [VALUE] VIRTUAL;
    /// An object that is made only on deoptimization, from its fields or elements. In one state, those with one id are
    /// one object.
    VirtualObject { class: ClassId, id: u32 } [; VALUE] VIRTUAL;
    /// The array of a box that is made only on deoptimization, from its vector. It is of the class `array`.
    VirtualLanes { array: ClassId, boxed: Boxed } [VALUE] VIRTUAL;
    /// The `VirtualObject` with this id in the same state. It closes a cycle of objects without one of nodes.
    SameVirtual(u32) [] VIRTUAL;
    /// In the locks of a state: an object that is locked only on deoptimization, as a virtual one always is.
    ElidedLock [VALUE] VIRTUAL;
}

/// The kinds of macro node. Those that reach the last expansion are expanded in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MacroKind {
    /// The opaque nodes, `LoopLimit`, `MinL`, `MaxL` and `OuterStripMinedLoop`, which leave when loops are done.
    LoopOnly,
    /// `VectorUnbox`.
    VectorUnbox,
    /// `VectorBox`.
    VectorBox,
    /// `VectorBoxAllocate`.
    VectorBoxAllocate,
    /// A call of the `valueOf` of a box, and `Box`.
    Boxing,
    /// `ArrayCopy`.
    ArrayCopy,
    /// `Lock` and `Unlock`.
    Locking,
    /// `SubTypeCheck`.
    SubTypeCheck,
    /// `ModD`, `ModF` and `PowD`.
    PureMath,
    /// `Allocate`.
    Allocate,
}

impl OpInfo {
    /// The whole table.
    pub fn all() -> &'static [OpInfo] {
        TABLE
    }

    /// What the input at `slot` is.
    #[inline]
    pub fn input(&self, slot: usize) -> Option<Input> {
        self.inputs.get(slot).copied().or(self.rest)
    }
}

impl Op {
    /// The name in dumps and tests.
    pub fn name(&self) -> &'static str {
        self.info().name
    }

    /// Whether it has `flag`.
    #[inline]
    pub fn is(&self, flag: Flags) -> bool {
        self.info().flags & flag.0 != 0
    }

    /// Whether its two inputs can change places.
    pub fn commutes(&self) -> bool {
        self.is(Flags::COMMUTES) || *self == Self::Cmp(Cond::Eq)
    }

    /// Whether it is a `Region` or a `Loop`.
    pub fn is_merge(&self) -> bool {
        matches!(self, Self::Region | Self::Loop)
    }

    /// Whether it is a constant of any sort.
    pub fn is_constant(&self) -> bool {
        matches!(self, Self::Const(_) | Self::NarrowConst(_) | Self::ClassConst(_))
    }

    /// What it loads or stores.
    pub fn access(&self) -> Option<Access> {
        match *self {
            Self::Load(access) | Self::Read(access) | Self::Store(access) => Some(access),
            Self::LoadLanes(access) | Self::StoreLanes(access) => Some(access),
            _ => None,
        }
    }

    /// The place of its state, if it is fixed and can have one.
    pub fn state_slot(&self) -> Option<usize> {
        let info = self.info();
        (0..2).find(|&slot| self.is(Flags::FIXED) && info.input(slot).is_some_and(|input| input.role == Role::State))
    }
}
