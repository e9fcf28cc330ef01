//! What was seen at run time, and what compiled code bets on.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{ClassId, MethodId};

/// What was seen at one instruction. A host fills in what applies to it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SiteProfile {
    /// At a branch: taken, then not taken. At a switch: each case in order, then the default.
    pub targets: SmallVec<u64, 2>,
    /// The classes of receivers and of tested objects, with their counts.
    pub classes: SmallVec<(ClassId, u64), 2>,
    /// How often the class was none of those.
    pub other_classes: u64,
    /// Whether the object at a `checkcast`, `instanceof` or `aastore` was ever null.
    pub null_seen: bool,
    /// Whether an exception was ever thrown here, or came out of the call here.
    pub exception_seen: bool,
}

/// Why compiled code leaves for the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reason {
    /// A reference was null.
    NullCheck,
    /// An index was out of bounds.
    RangeCheck,
    /// A divisor was zero.
    ZeroCheck,
    /// A `checkcast` failed.
    ClassCheck,
    /// An array cannot hold the value stored.
    StoreCheck,
    /// An array length was negative.
    NegativeLength,
    /// A receiver did not implement the interface called.
    InterfaceCheck,
    /// An object's class was not the one expected.
    UnexpectedClass,
    /// A null came where none was seen before.
    UnexpectedNull,
    /// An exception came out of a call that had no edge for it.
    UnexpectedException,
    /// A branch went where it had never gone.
    Unreached,
    /// A class is not loaded, or a site is not linked.
    Unloaded,
    /// A class is not initialized.
    Uninitialized,
    /// An intrinsic met arguments that it leaves to the real method.
    Intrinsic,
    /// The object unlocked was not the one locked last.
    UnbalancedLock,
    /// The host could not allocate.
    OutOfMemory,
    /// An index was out of bounds that a later access of the same block would have used.
    MergedRangeChecks,
    /// A check failed that was moved out of a loop because it is the same in every round.
    LoopInvariant,
    /// A loop's counter could have taken an index out of bounds.
    LoopRange,
    /// A loop's counter could have wrapped.
    LoopCounter,
    /// A check failed before a loop that only some rounds would have made, or that the loop's indices may not need.
    LoopLikely,
    /// A loop without a poll could have had too many rounds.
    LongLoop,
    /// A loop whose first round was copied had none.
    EmptyLoop,
    /// The host has [declined](super::Methods::declined) the instruction.
    Declined,
    /// Nothing was wrong: the code was compiled under stress.
    Stress,
}

impl Reason {
    /// Every reason, in the order of its number.
    pub const ALL: [Self; 25] = [
        Self::NullCheck,
        Self::RangeCheck,
        Self::ZeroCheck,
        Self::ClassCheck,
        Self::StoreCheck,
        Self::NegativeLength,
        Self::InterfaceCheck,
        Self::UnexpectedClass,
        Self::UnexpectedNull,
        Self::UnexpectedException,
        Self::Unreached,
        Self::Unloaded,
        Self::Uninitialized,
        Self::Intrinsic,
        Self::UnbalancedLock,
        Self::OutOfMemory,
        Self::MergedRangeChecks,
        Self::LoopInvariant,
        Self::LoopRange,
        Self::LoopCounter,
        Self::LoopLikely,
        Self::LongLoop,
        Self::EmptyLoop,
        Self::Declined,
        Self::Stress,
    ];

    /// The name in dumps and logs.
    pub fn name(self) -> &'static str {
        match self {
            Self::NullCheck => "null_check",
            Self::RangeCheck => "range_check",
            Self::ZeroCheck => "zero_check",
            Self::ClassCheck => "class_check",
            Self::StoreCheck => "store_check",
            Self::NegativeLength => "negative_length",
            Self::InterfaceCheck => "interface_check",
            Self::UnexpectedClass => "unexpected_class",
            Self::UnexpectedNull => "unexpected_null",
            Self::UnexpectedException => "unexpected_exception",
            Self::Unreached => "unreached",
            Self::Unloaded => "unloaded",
            Self::Uninitialized => "uninitialized",
            Self::Intrinsic => "intrinsic",
            Self::UnbalancedLock => "unbalanced_lock",
            Self::OutOfMemory => "out_of_memory",
            Self::MergedRangeChecks => "merged_range_checks",
            Self::LoopInvariant => "loop_invariant",
            Self::LoopRange => "loop_range",
            Self::LoopCounter => "loop_counter",
            Self::LoopLikely => "loop_likely",
            Self::LongLoop => "long_loop",
            Self::EmptyLoop => "empty_loop",
            Self::Declined => "declined",
            Self::Stress => "stress",
        }
    }
}

/// What becomes of compiled code when it traps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// It stays.
    None,
    /// It stays, unless it traps often.
    RecompileIfFrequent,
    /// It is made not entrant, and the method is profiled again before it is recompiled.
    Reinterpret,
    /// It is made not entrant, and the method can be recompiled at once.
    Recompile,
}

impl Action {
    /// Every action, in the order of its number.
    pub const ALL: [Self; 4] = [Self::None, Self::RecompileIfFrequent, Self::Reinterpret, Self::Recompile];

    /// The name in dumps and logs.
    pub fn name(self) -> &'static str {
        ["none", "recompile_if_frequent", "reinterpret", "recompile"][self as usize]
    }
}

/// The name of a bet that a trap is never reached. A name that has failed is not used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Speculation {
    /// What is bet against.
    pub reason: Reason,
    /// The method of the site, which may be an inlined one.
    pub method: MethodId,
    /// The site.
    pub bci: u32,
}

/// An exit to the interpreter. The host records its speculation as failed, and takes the action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Trap {
    /// The reason and the site.
    pub speculation: Speculation,
    /// What becomes of the code.
    pub action: Action,
}

/// A fact about the loaded classes that code relies on. The host invalidates the code when it stops holding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// Calling `method` on any instance of `class` runs `target`.
    #[allow(missing_docs)]
    UniqueTarget { class: ClassId, method: MethodId, target: MethodId },
}
