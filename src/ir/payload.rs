//! The data that ops carry.

use std::borrow::Cow;
use std::fmt::Debug;

use serde::{Deserialize, Serialize};

use crate::asm::Assembler;
use crate::host::{BoxInfo, Dispatch, FieldId, FrameLayout, JavaKind, Kind, MethodId, Reg, RegSet};

/// A comparison. The others are these with their operands or outcomes exchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    /// Equal. False if either side is NaN.
    Eq,
    /// Less, signed. False if either side is NaN.
    Lt,
    /// Less or equal, for floating-point numbers only. False if either side is NaN.
    Le,
    /// Less, unsigned.
    Below,
}

/// The chance that a branch's condition is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Probability(u32);

impl Probability {
    /// Either way.
    pub const EVEN: Self = Self::new(0.5);
    /// A slow path.
    pub const RARE: Self = Self::new(1e-4);
    /// A fast path.
    pub const USUAL: Self = Self::new(1.0 - 1e-4);

    /// The nearest chance that is neither 0 nor 1, so that every block has a frequency and every loop an exit.
    pub const fn new(chance: f32) -> Self {
        Self(chance.clamp(1e-6, 1.0 - 1e-6).to_bits())
    }

    /// The chance.
    pub const fn get(self) -> f32 {
        f32::from_bits(self.0)
    }

    /// The chance of the other way.
    pub const fn inverse(self) -> Self {
        Self::new(1.0 - self.get())
    }
}

/// An alias class. Accesses of different classes never touch the same memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// A field, static or not.
    Field(FieldId),
    /// The elements of all arrays of this kind. [`JavaKind::Byte`] stands for boolean arrays too.
    Element(JavaKind),
    /// The VM's own memory. Loads of it never float or merge.
    Raw,
    /// Memory that is not written while the code can see it, such as a length or a class word.
    Immutable,
}

/// Where an access lies: at `base + (index << shift) + offset`. An int index must not be negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The distance in bytes.
    pub offset: i32,
    /// At most 3.
    pub shift: u8,
    /// Whether a reference there is compressed.
    pub compressed: bool,
}

/// A load or store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// Its alias class.
    pub location: Location,
    /// What memory holds there.
    pub kind: JavaKind,
    /// How many of those make the vector that it moves; 0 if it moves a single value.
    pub lanes: u8,
    /// Whether it is volatile: it stays in place, and no other access moves across it.
    pub ordered: bool,
    /// `None` while a field or element is still abstract.
    pub layout: Option<Layout>,
}

impl Access {
    /// An abstract access to an array element.
    pub fn element(kind: JavaKind) -> Self {
        let kind = if kind == JavaKind::Boolean { JavaKind::Byte } else { kind };
        Self { location: Location::Element(kind), kind, lanes: 0, ordered: false, layout: None }
    }

    /// An abstract access to a field that is not volatile.
    pub fn field(field: FieldId, kind: JavaKind) -> Self {
        Self { location: Location::Field(field), kind, lanes: 0, ordered: false, layout: None }
    }

    /// An access to the VM's own memory.
    pub fn raw(kind: JavaKind, offset: i32) -> Self {
        Self {
            location: Location::Raw,
            kind,
            lanes: 0,
            ordered: false,
            layout: Some(Layout { offset, ..Layout::default() }),
        }
    }

    /// An access to memory that never changes.
    pub fn immutable(kind: JavaKind, offset: i32) -> Self {
        Self { location: Location::Immutable, ..Self::raw(kind, offset) }
    }

    /// The same access with its index scaled.
    pub fn scaled(self, shift: u8) -> Self {
        Self { layout: self.layout.map(|layout| Layout { shift, ..layout }), ..self }
    }

    /// The bytes that it moves.
    pub fn bytes(self) -> u32 {
        let is_compressed = self.layout.is_some_and(|layout| layout.compressed);
        self.kind.bytes(if is_compressed { 4 } else { 8 }) * u32::from(self.lanes.max(1))
    }

    /// The kind of the value loaded or stored.
    pub fn value_kind(self) -> Kind {
        match self.layout {
            _ if self.lanes > 0 => Kind::vector(self.bytes()),
            Some(layout) if layout.compressed => Kind::Narrow,
            _ => Kind::of(self.kind).expect("an access to something"),
        }
    }
}

/// What a fence orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fence {
    /// The compiler moves no access across it. It takes no instruction.
    Compiler,
    /// Earlier stores also become visible before later loads.
    StoreLoad,
}

/// A call of a Java method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallSite {
    /// The method called.
    pub target: MethodId,
    /// How it is found.
    pub dispatch: Dispatch,
    /// What it returns.
    pub result: JavaKind,
    /// The bci after the invoke instruction.
    pub next_bci: u32,
    /// For a call without an exception edge: whether an exception leaves the method, rather than deoptimizing it.
    pub unwinds: bool,
    /// Set if the target is the `valueOf` of a box.
    pub boxing: Option<BoxInfo>,
}

/// The cases of a jump table.
#[derive(Clone, Debug, PartialEq)]
pub struct SwitchTable {
    /// For each key from 0, the number of its [`Op::Case`](super::Op::Case).
    pub cases: Vec<u32>,
    /// The chance of each case.
    pub chances: Vec<f32>,
}

/// A function of the VM's. It throws nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Helper {
    /// The name in dumps.
    pub name: Cow<'static, str>,
    /// The address of the function.
    pub address: u64,
    /// What it may do.
    pub effect: HelperEffect,
    /// What it returns.
    pub result: Option<Kind>,
}

/// What a helper may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HelperEffect {
    /// It is a leaf whose result depends on its arguments alone.
    Pure,
    /// It is a leaf that writes only [`Location::Raw`]. It may read any object that it is given.
    Leaf,
    /// It is a leaf that may read and write the heap.
    HeapLeaf,
    /// It may reach a safepoint, and changes no field or element that exists. It is called as a slow path.
    Safepoint,
}

/// Machine code that must stay whole, which the compiler treats as one instruction. It reaches no safepoint.
pub trait Sequence: Debug + Send + Sync {
    /// The name in dumps.
    fn name(&self) -> &str;

    /// What it produces.
    fn result(&self) -> Option<Kind>;

    /// How many general registers it needs for itself.
    fn temporaries(&self) -> usize {
        0
    }

    /// The registers that it destroys, which none of its own is then among.
    fn clobbers(&self) -> RegSet {
        RegSet::EMPTY
    }

    /// The alias class that it writes, so that it needs no fences for that.
    fn writes(&self) -> Option<Location> {
        None
    }

    /// Whether it leaves the vector and mask registers alone, and calls nothing. If not, vectors wait on the stack.
    fn keeps_vectors(&self) -> bool {
        false
    }

    /// Writes the code. Beyond those and the flags it may change only its result, its temporaries and [`Reg::SCRATCH`].
    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>);
}

/// The registers that a [`Sequence`] was given. Ints have their upper halves clear, and so must an int result.
#[derive(Clone, Copy, Debug)]
pub struct SequenceRegisters<'a> {
    /// Those of its inputs. Equal inputs share one.
    pub inputs: &'a [Reg],
    /// Its temporaries, which differ from all others.
    pub temporaries: &'a [Reg],
    /// That of its result, which differs from all others.
    pub result: Option<Reg>,
    /// The frame that it runs in.
    pub frame: FrameLayout,
}

macro_rules! table_ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub(super) u32);
    )*};
}

table_ids! {
    /// Names a graph's [`CallSite`].
    CallId,
    /// Names a graph's [`SwitchTable`].
    SwitchId,
    /// Names a graph's [`Helper`].
    HelperId,
    /// Names a graph's [`Sequence`].
    SequenceId,
}
