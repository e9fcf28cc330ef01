//! Describes the heap and the class records to the compiler, mostly with its ready-made parts.

use std::cell::Cell;
use std::mem::offset_of;

use seaway::host::{ClassId, Dispatch, FieldId, JavaKind, Kind, Machine, VmException};
use seaway::ir::{Access, Builder, CallSite, Helper, HelperEffect, NodeId, Op};
use seaway::lowering::{
    ArrayRange, BumpAllocation, CardTable, FieldPlace, Lowered, Lowering, MathFunction, ObjectSize, ReferenceStore,
    SavedLowering, Sequences, SupertypeDisplay,
};
use seaway::runtime::{Runtime, StandardSequences, remainder_function, slow_path, vm_word_offset};
use smallvec::SmallVec;

use super::facts::{DispatchSlot, HOST_NAME, Lowerer};
use crate::classes::record::{DISPATCH_ENTRY_SIZE, DISPATCH_TABLE_OFFSET, RecordHead};
use crate::exceptions::JavaError;
use crate::heap::{CARD_SHIFT, CLASS_OFFSET, DIRTY, ELEMENTS_OFFSET, Heap, LENGTH_OFFSET, LOCK_OFFSET, Object};
use crate::natives::math;
use crate::objects::{bits_of, reference_in};
use crate::vm::Vm;

const ALLOCATION: BumpAllocation = BumpAllocation { top_offset: vm_word_offset(0), end_offset: vm_word_offset(1) };

/// The two words of the thread that [`ALLOCATION`] names.
pub fn chunk_words(runtime: &Runtime) -> &[Cell<usize>; 2] {
    runtime.vm_words().first_chunk().expect("the runtime has several words for the VM")
}

/// A C function that reaches no safepoint.
pub fn leaf(name: &str, function: *const (), effect: HelperEffect, result: Option<Kind>) -> Helper {
    Helper { name: name.to_owned().into(), address: function.expose_provenance() as u64, effect, result }
}

// The slow paths give null where they fail. The interpreter then repeats the instruction, and throws.

extern "C-unwind" fn new_instance(vm: &Vm, &[class]: &[u64; 1]) -> u64 {
    vm.disturb();
    bits_of(vm.new_instance(&vm.class_with_word(class as u32)).ok())
}

extern "C-unwind" fn new_array(vm: &Vm, &[class, length]: &[u64; 2]) -> u64 {
    vm.disturb();
    bits_of(vm.new_array(&vm.class_with_word(class as u32), length as i32).ok())
}

extern "C-unwind" fn new_nested_array(vm: &Vm, &[class, lengths]: &[u64; 2]) -> u64 {
    let lengths = reference_in(lengths).map(|array| SmallVec::<i32, 4>::from(array.elements()));
    bits_of(lengths.and_then(|lengths| vm.new_nested_array(&vm.class_with_word(class as u32), &lengths).ok()))
}

extern "C-unwind" fn new_exception(vm: &Vm, &[number, first, second]: &[u64; 3]) -> u64 {
    vm.disturb();
    let class = |word: u64| vm.class_with_word(word as u32);
    let error = match VmException::ALL[number as u32 as usize] {
        VmException::NullPointer => JavaError::null_pointer(),
        VmException::IndexOutOfBounds => JavaError::index_out_of_bounds(first as i32, second as u32 as usize),
        VmException::DivisionByZero => JavaError::division_by_zero(),
        VmException::ClassCast => JavaError::class_cast(class(first), class(second)),
        VmException::ArrayStore => JavaError::array_store(class(first)),
        VmException::NegativeArraySize => JavaError::negative_array_size(first as i32),
    };
    bits_of(vm.new_exception(&error, None, None).ok())
}

extern "C" fn copy_references(
    heap: &Heap,
    from: Object,
    from_offset: usize,
    to: Object,
    to_offset: usize,
    bytes: usize,
) {
    heap.copy_contents(from, from_offset, to, to_offset, bytes);
}

impl Lowerer<'_> {
    fn display(&self) -> SupertypeDisplay {
        SupertypeDisplay {
            records: self.class_records,
            display_slot_offset: offset_of!(RecordHead, display_slot) as i32,
            secondaries_offset: offset_of!(RecordHead, secondaries) as i32,
        }
    }

    /// The address of the record of an object's class.
    fn record_of(&self, builder: &mut Builder<'_>, object: NodeId) -> NodeId {
        let class = builder.read(Access::immutable(JavaKind::Int, CLASS_OFFSET as i32), object, None);
        self.display().record(builder, class)
    }

    pub(super) fn heap_address(&self, builder: &mut Builder<'_>) -> NodeId {
        builder.long(self.heap as i64)
    }

    fn add_to_lock_count(&self, builder: &mut Builder<'_>, object: NodeId, change: i64) -> Lowered<()> {
        let access = Access::raw(JavaKind::Int, LOCK_OFFSET as i32);
        let count = builder.load(access, object, None);
        let count = builder.with_constant(Op::Add, count, change);
        builder.store(access, object, None, count);
        Ok(())
    }
}

impl Lowering for Lowerer<'_> {
    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn sequences(&self) -> &dyn Sequences {
        &StandardSequences
    }

    fn field_place(&self, field: FieldId) -> Lowered<FieldPlace> {
        Ok(self.place_of(field))
    }

    fn first_element_offset(&self, _: JavaKind) -> Lowered<i32> {
        Ok(ELEMENTS_OFFSET as i32)
    }

    fn length_offset(&self) -> Lowered<i32> {
        Ok(LENGTH_OFFSET as i32)
    }

    fn class_of(&self, builder: &mut Builder<'_>, object: NodeId) -> Lowered {
        Ok(builder.read(Access::immutable(JavaKind::Int, CLASS_OFFSET as i32), object, None))
    }

    fn mirror_of(&self, builder: &mut Builder<'_>, class: NodeId) -> Lowered {
        let record = self.display().record(builder, class);
        Ok(builder.read(Access::immutable(JavaKind::Reference, offset_of!(RecordHead, mirror) as i32), record, None))
    }

    fn element_class_of(&self, builder: &mut Builder<'_>, array_class: NodeId) -> Lowered {
        let record = self.display().record(builder, array_class);
        Ok(builder.read(Access::immutable(JavaKind::Int, offset_of!(RecordHead, component) as i32), record, None))
    }

    fn subtype_test(&self, builder: &mut Builder<'_>, class: NodeId, target: NodeId) -> Lowered {
        let display_slot = match builder.graph.op(target) {
            Op::ClassConst(target) => Some(self.layout(target).display_slot),
            _ => None,
        };
        Ok(self.display().test(builder, class, target, display_slot.filter(|&slot| slot != 0)))
    }

    fn allocate(&self, builder: &mut Builder<'_>, class: ClassId, length: Option<NodeId>) -> Lowered {
        let shape = self.layout(class);
        let word = builder.int(shape.word as i32);
        let size = match length {
            Some(length) => ObjectSize::Array { header: ELEMENTS_OFFSET as u32, shift: shape.element_shift, length },
            None => ObjectSize::Fixed(shape.instance_size),
        };
        let write_header = |builder: &mut Builder<'_>, address| {
            builder.store(Access::raw(JavaKind::Int, CLASS_OFFSET as i32), address, None, word);
            if let Some(length) = length {
                builder.store(Access::raw(JavaKind::Int, LENGTH_OFFSET as i32), address, None, length);
            }
        };
        Ok(ALLOCATION.allocate(builder, size, write_header, |builder| match length {
            Some(length) => builder
                .call_allocator(&self.located(slow_path("new_array", new_array, Some(Kind::Ref))), &[word, length]),
            None => {
                builder.call_allocator(&self.located(slow_path("new_instance", new_instance, Some(Kind::Ref))), &[word])
            }
        }))
    }

    fn new_multi_array(&self, builder: &mut Builder<'_>, class: ClassId, lengths: NodeId) -> Lowered {
        let word = builder.int(self.layout(class).word as i32);
        Ok(builder.call_allocator(
            &self.located(slow_path("new_nested_array", new_nested_array, Some(Kind::Ref))),
            &[word, lengths],
        ))
    }

    fn new_exception(&self, builder: &mut Builder<'_>, exception: VmException, operands: &[NodeId]) -> Lowered {
        let number = builder.int(exception as i32);
        let mut arguments = [number; 3];
        arguments[1..=operands.len()].copy_from_slice(operands);
        Ok(builder
            .call_allocator(&self.located(slow_path("new_exception", new_exception, Some(Kind::Ref))), &arguments))
    }

    fn lock(&self, builder: &mut Builder<'_>, object: NodeId, _: u32) -> Lowered<()> {
        self.add_to_lock_count(builder, object, 1)
    }

    fn unlock(&self, builder: &mut Builder<'_>, object: NodeId, _: u32) -> Lowered<()> {
        self.add_to_lock_count(builder, object, -1)
    }

    fn copy_array(
        &self,
        builder: &mut Builder<'_>,
        element: JavaKind,
        from: ArrayRange,
        to: ArrayRange,
        count: NodeId,
    ) -> Lowered<()> {
        let mut in_bytes = |elements, plus: usize| {
            let elements = builder.pure(Op::Convert(Kind::Long), &[elements]);
            let bytes = builder.with_constant(
                Op::Shl,
                elements,
                element.bytes(if self.machine.compression.is_some() { 4 } else { 8 }).ilog2().into(),
            );
            builder.with_constant(Op::Add, bytes, plus as i64)
        };
        let (from_offset, to_offset) = (in_bytes(from.start, ELEMENTS_OFFSET), in_bytes(to.start, ELEMENTS_OFFSET));
        let bytes = in_bytes(count, 0);
        if element == JavaKind::Reference {
            let arguments = [self.heap_address(builder), from.array, from_offset, to.array, to_offset, bytes];
            builder.call_helper(
                &self.located(leaf("copy_references", copy_references as _, HelperEffect::HeapLeaf, None)),
                &arguments,
            );
        } else {
            let [to, from] = [(to.array, to_offset), (from.array, from_offset)].map(|(array, offset)| {
                let address = builder.append(Op::AddressOf, &[array]);
                builder.pure(Op::Add, &[address, offset])
            });
            builder.call_helper(
                &self.located(leaf("memmove", libc::memmove as _, HelperEffect::HeapLeaf, None)),
                &[to, from, bytes],
            );
        }
        Ok(())
    }

    fn after_store(&self, builder: &mut Builder<'_>, store: ReferenceStore) {
        CardTable { base: self.card_table, shift: CARD_SHIFT as u8, dirty: DIRTY }.mark(builder, store);
    }

    fn call_target(
        &self,
        builder: &mut Builder<'_>,
        site: CallSite,
        receiver: Option<NodeId>,
    ) -> Lowered<Option<NodeId>> {
        let Some(receiver) = receiver.filter(|_| matches!(site.dispatch, Dispatch::Virtual | Dispatch::Interface))
        else {
            return Ok(Some(builder.long(self.entry_of(site.target) as i64)));
        };
        // The tables are read on the control chain, since they have this method only once the receiver is checked.
        let record = self.record_of(builder, receiver);
        let DispatchSlot { index, interface } = self.dispatch_slot(site.target);
        let slot = index * DISPATCH_ENTRY_SIZE;
        let Some(number) = interface else {
            let entry = Access::raw(JavaKind::Long, (DISPATCH_TABLE_OFFSET + slot) as i32);
            return Ok(Some(builder.load(entry, record, None)));
        };
        let blocks = builder.read(
            Access::immutable(JavaKind::Long, offset_of!(RecordHead, interface_blocks) as i32),
            record,
            None,
        );
        let block = builder.load(Access::raw(JavaKind::Int, (number * size_of::<u32>()) as i32), blocks, None);
        Ok(Some(builder.load(Access::raw(JavaKind::Long, slot as i32), record, Some(block))))
    }

    fn math_function(&self, function: MathFunction) -> Lowered<Helper> {
        match function {
            MathFunction::Pow => Ok(leaf("pow", math::power as _, HelperEffect::Pure, Some(Kind::Double))),
            _ => remainder_function(function),
        }
        .map(|helper| self.located(helper))
    }

    fn fused_multiply_add(&self, kind: Kind) -> Option<Helper> {
        let (name, function) =
            if kind == Kind::Float { ("fmaf", math::float_fma as _) } else { ("fma", math::double_fma as _) };
        Some(self.located(leaf(name, function, HelperEffect::Pure, Some(kind))))
    }

    fn intrinsic(&self, builder: &mut Builder<'_>, id: u32, arguments: &[NodeId]) -> Option<NodeId> {
        self.build_intrinsic(builder, id, arguments)
    }

    fn save(&self) -> Option<SavedLowering> {
        SavedLowering::new(HOST_NAME, self)
    }
}
