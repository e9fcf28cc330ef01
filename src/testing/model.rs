//! The simplest object model that suits any declarations.

use crate::host::{ClassId, Classes, FieldId, Isa, JavaKind, Kind, Machine, VmException};
use crate::ir::{Access, Builder, CallSite, Helper, HelperEffect, NodeId, Op};
use crate::lowering::{
    ArrayRange, BumpAllocation, CardTable, FieldPlace, Lowered, Lowering, MathFunction, ObjectSize, ReferenceStore,
    Sequences,
};
use crate::runtime::{HeapEncoding, StandardSequences, remainder_function, standard_machine, vm_word_offset};
use crate::text::Declarations;

/// The offset of an array's length. The class word, which is the number of the class, comes before it.
pub const LENGTH_OFFSET: i32 = 4;
/// The offset of an array's elements, and of an object's fields.
pub const ELEMENTS_OFFSET: i32 = 8;

const ALLOCATION: BumpAllocation = BumpAllocation { top_offset: vm_word_offset(0), end_offset: vm_word_offset(1) };

/// The standard runtime's machine with compressed references, for code that is not run.
pub fn machine(isa: Isa) -> Machine {
    standard_machine(isa, Some(HeapEncoding { base: 0, shift: 3 }))
}

/// The addresses that a [`Model`] puts in code. They are all 0 by default, which suits code that is not run.
///
/// The first four are [`SlowPath`](crate::runtime::SlowPath) functions, and the next four are C functions that take
/// `context` before the arguments named here.
#[derive(Clone, Debug, Default)]
pub struct Services {
    /// Makes an object from its class word and its length, which is 0 if it is no array.
    pub allocate: u64,
    /// Makes nested arrays from their class word and the array of lengths.
    pub new_multi_array: u64,
    /// Makes an exception from its class word.
    pub new_exception: u64,
    /// Gives the one object that stands for a class word.
    pub mirror: u64,
    /// Locks an object.
    pub lock: u64,
    /// Unlocks an object.
    pub unlock: u64,
    /// Copies elements: the size of one, the source, its start, the target, its start, and the count.
    pub copy_array: u64,
    /// Gives 1 if its first class word is assignable to its second, else 0.
    pub is_subtype: u64,
    /// Gives the class word of an array class's elements.
    pub element_class: u64,
    /// What the C functions get first.
    pub context: u64,
    /// The [`CardTable::base`], for cards of 512 bytes.
    pub cards: u64,
    /// Room for every field, in which the static ones lie at their [`Model::field_offset`].
    pub statics: u64,
    /// The [`Entry::address`](crate::runtime::Entry::address) of each method. No method overrides another.
    pub entries: Vec<u64>,
}

/// A lowering for the standard runtime, in which every object has 8 bytes for each field of any class. The first two
/// [`vm_words`](crate::runtime::Runtime::vm_words) bound the range to allocate from.
pub struct Model<'a> {
    declarations: &'a Declarations,
    machine: Machine,
    /// The addresses in its code.
    pub services: Services,
}

impl<'a> Model<'a> {
    /// A model whose code cannot run until it has its [`Model::services`].
    pub fn new(declarations: &'a Declarations, machine: Machine) -> Self {
        Self { declarations, machine, services: Services::default() }
    }

    /// Where a field lies in its object.
    pub fn field_offset(field: FieldId) -> i32 {
        ELEMENTS_OFFSET + 8 * field.0 as i32
    }

    /// The size of an object that is no array.
    pub fn instance_bytes(&self) -> u32 {
        Self::field_offset(FieldId(self.declarations.fields().len() as u32)) as u32
    }

    /// The size of an array element.
    pub fn element_bytes(&self, kind: JavaKind) -> u32 {
        kind.bytes(if self.machine.compression.is_some() { 4 } else { 8 })
    }

    fn call_leaf(&self, builder: &mut Builder<'_>, helper: Helper, arguments: &[NodeId]) -> NodeId {
        let context = builder.long(self.services.context as i64);
        builder.call_helper(&helper, &[&[context], arguments].concat())
    }
}

fn helper(name: &'static str, address: u64, effect: HelperEffect, result: Option<Kind>) -> Helper {
    Helper { name: name.into(), address, effect, result }
}

fn call_allocator(builder: &mut Builder<'_>, name: &'static str, address: u64, arguments: &[NodeId]) -> NodeId {
    builder.call_allocator(&helper(name, address, HelperEffect::Safepoint, Some(Kind::Ref)), arguments)
}

impl Lowering for Model<'_> {
    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn sequences(&self) -> &dyn Sequences {
        &StandardSequences
    }

    fn field_place(&self, field: FieldId) -> Lowered<FieldPlace> {
        let offset = Self::field_offset(field);
        Ok(match self.declarations.field(field).is_static {
            true => FieldPlace::Absolute(self.services.statics + offset as u64),
            false => FieldPlace::Instance(offset),
        })
    }

    fn first_element_offset(&self, _: JavaKind) -> Lowered<i32> {
        Ok(ELEMENTS_OFFSET)
    }

    fn length_offset(&self) -> Lowered<i32> {
        Ok(LENGTH_OFFSET)
    }

    fn class_of(&self, builder: &mut Builder<'_>, object: NodeId) -> Lowered {
        Ok(builder.read(Access::immutable(JavaKind::Int, 0), object, None))
    }

    fn element_class_of(&self, builder: &mut Builder<'_>, array_class: NodeId) -> Lowered {
        let helper = helper("element_class", self.services.element_class, HelperEffect::Pure, Some(Kind::Int));
        Ok(self.call_leaf(builder, helper, &[array_class]))
    }

    fn mirror_of(&self, builder: &mut Builder<'_>, class: NodeId) -> Lowered {
        let helper = helper("mirror", self.services.mirror, HelperEffect::Pure, Some(Kind::Ref));
        Ok(self.call_leaf(builder, helper, &[class]))
    }

    fn subtype_test(&self, builder: &mut Builder<'_>, class: NodeId, target: NodeId) -> Lowered {
        let helper = helper("is_subtype", self.services.is_subtype, HelperEffect::Pure, Some(Kind::Int));
        Ok(self.call_leaf(builder, helper, &[class, target]))
    }

    fn allocate(&self, builder: &mut Builder<'_>, class: ClassId, length: Option<NodeId>) -> Lowered {
        let size = match length.zip(self.declarations.class(class).shape.element_kind()) {
            Some((length, kind)) => ObjectSize::Array {
                header: ELEMENTS_OFFSET as u32,
                shift: self.element_bytes(kind).ilog2() as u8,
                length,
            },
            None => ObjectSize::Fixed(self.instance_bytes()),
        };
        let (word, length) = (builder.pure(Op::ClassConst(class), &[]), length.unwrap_or_else(|| builder.int(0)));
        let write_header = |builder: &mut Builder<'_>, address| {
            builder.store(Access::raw(JavaKind::Int, 0), address, None, word);
            builder.store(Access::raw(JavaKind::Int, LENGTH_OFFSET), address, None, length);
        };
        let slow_path =
            |builder: &mut Builder<'_>| call_allocator(builder, "allocate", self.services.allocate, &[word, length]);
        Ok(ALLOCATION.allocate(builder, size, write_header, slow_path))
    }

    fn new_multi_array(&self, builder: &mut Builder<'_>, class: ClassId, lengths: NodeId) -> Lowered {
        let word = builder.pure(Op::ClassConst(class), &[]);
        Ok(call_allocator(builder, "new_multi_array", self.services.new_multi_array, &[word, lengths]))
    }

    fn new_exception(&self, builder: &mut Builder<'_>, exception: VmException, _: &[NodeId]) -> Lowered {
        let class = builder.world.exception_class(exception).unwrap_or(Declarations::ROOT);
        let word = builder.pure(Op::ClassConst(class), &[]);
        Ok(call_allocator(builder, "new_exception", self.services.new_exception, &[word]))
    }

    fn lock(&self, builder: &mut Builder<'_>, object: NodeId, _: u32) -> Lowered<()> {
        builder.call_helper(&helper("lock", self.services.lock, HelperEffect::Safepoint, None), &[object]);
        Ok(())
    }

    fn unlock(&self, builder: &mut Builder<'_>, object: NodeId, _: u32) -> Lowered<()> {
        self.call_leaf(builder, helper("unlock", self.services.unlock, HelperEffect::HeapLeaf, None), &[object]);
        Ok(())
    }

    fn copy_array(
        &self,
        builder: &mut Builder<'_>,
        element: JavaKind,
        from: ArrayRange,
        to: ArrayRange,
        count: NodeId,
    ) -> Lowered<()> {
        let size = builder.int(self.element_bytes(element) as i32);
        let helper = helper("copy_array", self.services.copy_array, HelperEffect::HeapLeaf, None);
        self.call_leaf(builder, helper, &[size, from.array, from.start, to.array, to.start, count]);
        Ok(())
    }

    fn after_store(&self, builder: &mut Builder<'_>, store: ReferenceStore) {
        CardTable { base: self.services.cards, shift: 9, dirty: 1 }.mark(builder, store);
    }

    fn call_target(&self, builder: &mut Builder<'_>, site: CallSite, _: Option<NodeId>) -> Lowered<Option<NodeId>> {
        let address = self.services.entries.get(site.target.0 as usize).copied().unwrap_or(0);
        Ok(Some(builder.long(address as i64)))
    }

    fn math_function(&self, function: MathFunction) -> Lowered<Helper> {
        extern "C" fn pow(base: f64, exponent: f64) -> f64 {
            base.powf(exponent)
        }
        if function != MathFunction::Pow {
            return remainder_function(function);
        }
        Ok(helper("pow", (pow as *const ()).expose_provenance() as u64, HelperEffect::Pure, Some(Kind::Double)))
    }
}
