//! How a VM lays out objects, allocates, locks, calls and polls.
//!
//! [`Lowering`] answers with graph nodes, which the optimizer improves further. [`Sequences`] writes the machine code
//! that must stay exactly as the VM wants it. The other types here are ready-made answers.

mod allocation;
mod card_table;
mod sequences;
mod subtype;
mod vectors;

pub use allocation::{BumpAllocation, ObjectSize};
pub use card_table::CardTable;
pub use sequences::{Exit, JavaCall, MethodContext, Sequences};
pub use subtype::SupertypeDisplay;
pub use vectors::VectorBuilder;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::host::{Bailout, ClassId, FieldId, JavaKind, Kind, Machine, ObjectId, VmException};
use crate::ir::{Access, Builder, CallSite, Helper, Layout, NodeId};

/// A lowering's answer, or [`Bailout::Unsupported`].
pub type Lowered<T = NodeId> = Result<T, Bailout>;

/// Where a field lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FieldPlace {
    /// At this offset in its object.
    Instance(i32),
    /// A static field at an offset in a heap object.
    InObject(ObjectId, i32),
    /// A static field outside the heap. A reference there is not compressed, and needs no barrier.
    Absolute(u64),
}

/// A store of a reference into the heap.
#[derive(Clone, Copy, Debug)]
pub struct ReferenceStore {
    /// The object that is stored into.
    pub object: NodeId,
    /// The index of an element: an int, or a long from a raw access.
    pub index: Option<NodeId>,
    /// Where in the object.
    pub layout: Layout,
    /// The reference, not compressed.
    pub value: NodeId,
}

/// The functions that pure macro nodes become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MathFunction {
    /// Java's `%` on two floats.
    FloatRemainder,
    /// Java's `%` on two doubles.
    DoubleRemainder,
    /// `Math.pow`.
    Pow,
}

/// An argument of the copy of array elements: an array, and the index of its first element that takes part.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct ArrayRange {
    pub array: NodeId,
    pub start: NodeId,
}

/// How a VM makes an array whose first elements come from a copy, without clearing those first.
pub trait ArrayFilling {
    /// Like [`Lowering::allocate`], but the elements may hold anything. [`ArrayFilling::fill`] follows.
    fn allocate_uncleared(&self, builder: &mut Builder<'_>, class: ClassId, length: NodeId) -> NodeId;

    /// Copies `count` elements from another array to the start of `array`, and clears from there up to `end`. No
    /// safepoint has come since `array` was allocated, and this must reach none.
    fn fill(
        &self,
        builder: &mut Builder<'_>,
        element: JavaKind,
        from: ArrayRange,
        array: NodeId,
        count: NodeId,
        end: NodeId,
    );
}

/// How compiled code reaches the fields and elements of a VM whose objects it cannot address.
pub trait HeapCalls {
    /// Loads what `access` names. A static field has no `base`, and only an element has an `index`.
    fn load(&self, builder: &mut Builder<'_>, access: Access, base: Option<NodeId>, index: Option<NodeId>) -> NodeId;

    /// Stores there, with any barriers. Neither may reach a safepoint.
    fn store(
        &self,
        builder: &mut Builder<'_>,
        access: Access,
        base: Option<NodeId>,
        index: Option<NodeId>,
        value: NodeId,
    );

    /// The length of an array. There is no control.
    fn length(&self, builder: &mut Builder<'_>, array: NodeId) -> NodeId;
}

/// A lowering as plain data, for a [`Replay`](crate::inspect::Replay).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedLowering {
    /// The name of the host that can read `data`.
    pub host: String,
    /// Its configuration, and the answers that it has had from its VM.
    pub data: serde_json::Value,
}

impl SavedLowering {
    /// Saves `data` for this host. `None` if it is not plain data.
    pub fn new(host: &str, data: &impl Serialize) -> Option<Self> {
        Some(Self { host: host.into(), data: serde_json::to_value(data).ok()? })
    }

    /// What was saved.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        T::deserialize(&self.data)
    }
}

/// A VM's object model and run-time services, as graph nodes.
///
/// A class is a 32-bit *class word* in the graph. References given here are not null unless stated. The builder has
/// the state that slow paths need; where it has no control, only floating nodes may be made.
#[allow(unused_variables)]
pub trait Lowering {
    /// The machine.
    fn machine(&self) -> &Machine;

    /// The host's fixed code sequences.
    fn sequences(&self) -> &dyn Sequences;

    /// What stands in for [`Lowering::field_place`] and the offsets in arrays, if the VM has none.
    fn heap_calls(&self) -> Option<&dyn HeapCalls> {
        None
    }

    /// Where a field lies.
    fn field_place(&self, field: FieldId) -> Lowered<FieldPlace> {
        Err(Bailout::Unsupported("fields"))
    }

    /// The offset of an array's first element.
    fn first_element_offset(&self, element: JavaKind) -> Lowered<i32> {
        Err(Bailout::Unsupported("arrays"))
    }

    /// The offset of an array's length.
    fn length_offset(&self) -> Lowered<i32> {
        Err(Bailout::Unsupported("arrays"))
    }

    /// The class word of an object. There is no control.
    fn class_of(&self, builder: &mut Builder<'_>, object: NodeId) -> Lowered {
        Err(Bailout::Unsupported("class words"))
    }

    /// The class word of the elements, from that of an array of references. There is no control.
    fn element_class_of(&self, builder: &mut Builder<'_>, array_class: NodeId) -> Lowered {
        Err(Bailout::Unsupported("array store checks"))
    }

    /// The `Class` object for a class word. There is no control.
    fn mirror_of(&self, builder: &mut Builder<'_>, class: NodeId) -> Lowered {
        Err(Bailout::Unsupported("getClass"))
    }

    /// 1 if `class` is assignable to `target`, else 0. `target` is often an [`Op::ClassConst`](crate::ir::Op). There
    /// is no control.
    fn subtype_test(&self, builder: &mut Builder<'_>, class: NodeId, target: NodeId) -> Lowered {
        Err(Bailout::Unsupported("subtype tests"))
    }

    /// A new, zeroed object, or an array of `length` elements, which is not negative.
    ///
    /// Until the next safepoint, stores into the result get no barriers.
    fn allocate(&self, builder: &mut Builder<'_>, class: ClassId, length: Option<NodeId>) -> Lowered {
        Err(Bailout::Unsupported("allocation"))
    }

    /// New nested arrays of `class`, from an `int[]` of lengths that are not negative.
    fn new_multi_array(&self, builder: &mut Builder<'_>, class: ClassId, lengths: NodeId) -> Lowered {
        Err(Bailout::Unsupported("multianewarray"))
    }

    /// A new exception of exactly the class that the host named for it, with the interpreter's message and the stack
    /// trace of the builder's state. [`Builder::call_allocator`] suits it.
    fn new_exception(&self, builder: &mut Builder<'_>, exception: VmException, operands: &[NodeId]) -> Lowered {
        Err(Bailout::Unsupported("the VM's exceptions"))
    }

    /// Locks an object inside `depth` other locks. The builder's state is the one after the locking.
    fn lock(&self, builder: &mut Builder<'_>, object: NodeId, depth: u32) -> Lowered<()> {
        Err(Bailout::Unsupported("locks"))
    }

    /// Unlocks an object that this frame has locked. It must not reach a safepoint.
    fn unlock(&self, builder: &mut Builder<'_>, object: NodeId, depth: u32) -> Lowered<()> {
        Err(Bailout::Unsupported("locks"))
    }

    /// Copies `count` elements that are known to fit, with any barriers. The ranges may overlap, and `count` may be 0.
    /// It must not reach a safepoint. [`JavaKind::Byte`] stands for boolean arrays too.
    fn copy_array(
        &self,
        builder: &mut Builder<'_>,
        element: JavaKind,
        from: ArrayRange,
        to: ArrayRange,
        count: NodeId,
    ) -> Lowered<()> {
        Err(Bailout::Unsupported("arraycopy"))
    }

    /// How a copy fills a new array, if the VM has a faster way than to clear it and then copy.
    fn array_filling(&self) -> Option<&dyn ArrayFilling> {
        None
    }

    /// A heap leaf that takes any arguments of `System.arraycopy`. It gives 0, or another int where that method throws,
    /// having copied no more than that does.
    fn checked_array_copy(&self) -> Option<Helper> {
        None
    }

    /// The barrier before a store, which must not reach a safepoint. The value may be null.
    fn before_store(&self, builder: &mut Builder<'_>, store: ReferenceStore) {}

    /// The barrier after a store, which must not reach a safepoint. It is left out if the value is known to be null.
    fn after_store(&self, builder: &mut Builder<'_>, store: ReferenceStore) {}

    /// A long that the call sequence finds in [`Machine::call_target`], if it needs one.
    fn call_target(
        &self,
        builder: &mut Builder<'_>,
        site: CallSite,
        receiver: Option<NodeId>,
    ) -> Lowered<Option<NodeId>> {
        Ok(None)
    }

    /// Whether an interface call itself throws the error for a receiver that does not implement the interface named.
    /// If not, the compiler tests that first.
    fn checks_interface_receivers(&self) -> bool {
        false
    }

    /// Whether states keep locals that are never read again, for a debugger to show.
    fn keeps_dead_locals(&self) -> bool {
        false
    }

    /// A condition under which a debugger wants to hear of exceptions, so that the interpreter must throw them.
    fn watches_exceptions(&self, builder: &mut Builder<'_>) -> Option<NodeId> {
        None
    }

    /// A condition that holds whenever a poll would stop the thread. In a method with vectors, which wait on the stack
    /// during a poll, polls run only where it does.
    fn wants_poll(&self, builder: &mut Builder<'_>) -> Option<NodeId> {
        None
    }

    /// A pure helper for `function`.
    fn math_function(&self, function: MathFunction) -> Lowered<Helper> {
        Err(Bailout::Unsupported("floating-point remainders and powers"))
    }

    /// A pure helper for `Math.fma` of floats or doubles, where the instruction set lacks that.
    fn fused_multiply_add(&self, kind: Kind) -> Option<Helper> {
        None
    }

    /// Builds an [`Intrinsic::Host`](crate::host::Intrinsic::Host) while its call is parsed, and returns its value, or
    /// [`NodeId::NONE`] for `void`. It must be harmless to repeat. To have the plain call, build nothing and give `None`.
    fn intrinsic(&self, builder: &mut Builder<'_>, id: u32, arguments: &[NodeId]) -> Option<NodeId> {
        None
    }

    /// The offset of a local in the buffer that an OSR entry is given. References there are not compressed.
    fn osr_local_offset(&self, local: u16, kind: JavaKind, max_locals: u16) -> i32 {
        8 * i32::from(local)
    }

    /// The offset in that buffer of the object of a lock, counted from the outermost of `count`.
    fn osr_lock_offset(&self, lock: u32, count: u32, max_locals: u16) -> i32 {
        8 * (i32::from(max_locals) + lock as i32)
    }

    /// Frees that buffer once it has been read. It must not reach a safepoint.
    fn release_osr_buffer(&self, builder: &mut Builder<'_>, buffer: NodeId) {}

    /// What the host needs to make this lowering again without its VM. Keep the VM's answers in
    /// [`Memo`](crate::host::Memo)s for that. Without it, a compilation cannot be replayed.
    fn save(&self) -> Option<SavedLowering> {
        None
    }
}
