//! An object model like that of a VM on the standard runtime: compressed references, bump allocation, a card table,
//! supertype displays and tables of virtual methods. Its addresses are made up.

use seaway::host::{Bailout, ClassId, Classes, Dispatch, FieldId, Isa, JavaKind, Kind, Machine, Shape, VmException};
use seaway::ir::{Access, Builder, CallSite, Helper, HelperEffect, NodeId, Op};
use seaway::lowering::{
    ArrayRange, BumpAllocation, CardTable, FieldPlace, Lowered, Lowering, MathFunction, ObjectSize, ReferenceStore,
    Sequences, SupertypeDisplay,
};
use seaway::runtime::{HeapEncoding, StandardSequences, standard_machine, vm_word_offset};

use crate::OfflineHost;
use crate::classes::{CLASS_WORD_OFFSET, HEADER_BYTES, REFERENCE_BYTES};
use crate::handles::Callee;

const ARRAY_HEADER_BYTES: u32 = HEADER_BYTES + 4;
const ALLOCATION: BumpAllocation = BumpAllocation { top_offset: vm_word_offset(0), end_offset: vm_word_offset(1) };
const CARDS: CardTable = CardTable { base: 0x7000_0000_0000, shift: 9, dirty: 1 };
/// Where every helper and method entry is said to be.
const CODE_ADDRESS: u64 = 0x7100_0000_0000;

// A class's record has these parts, in this order.
const RECORDS: SupertypeDisplay = SupertypeDisplay { records: 0, secondaries_offset: 0, display_slot_offset: 8 };
const ELEMENT_CLASS_OFFSET: i32 = 12;
const MIRROR_OFFSET: i32 = 16;
const DISPLAY_OFFSET: i32 = 24;
const DISPLAY_DEPTH: i32 = 8;
const METHOD_TABLE_OFFSET: i32 = DISPLAY_OFFSET + 4 * DISPLAY_DEPTH;

pub(crate) fn machine(isa: Isa) -> Machine {
    standard_machine(isa, Some(HeapEncoding { base: 0, shift: 3 }))
}

fn helper(name: &'static str, effect: HelperEffect, result: Option<Kind>) -> Helper {
    Helper { name: name.into(), address: CODE_ADDRESS, effect, result }
}

fn call_allocator(builder: &mut Builder<'_>, name: &'static str, arguments: &[NodeId]) -> NodeId {
    builder.call_allocator(&helper(name, HelperEffect::Safepoint, Some(Kind::Ref)), arguments)
}

impl OfflineHost {
    /// The offset at which the records of all subtypes of `class` hold it, unless it is a secondary supertype.
    fn display_slot(&self, class: ClassId) -> Option<i32> {
        let class = self.classes.get(class);
        let is_primary = !matches!(class.shape, Shape::Interface | Shape::ReferenceArray(_));
        let depth = i32::try_from(class.depth).ok().filter(|&depth| is_primary && depth < DISPLAY_DEPTH)?;
        Some(DISPLAY_OFFSET + 4 * depth)
    }
}

impl Lowering for OfflineHost {
    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn sequences(&self) -> &dyn Sequences {
        &StandardSequences
    }

    fn field_place(&self, field: FieldId) -> Lowered<FieldPlace> {
        let field = self.fields.get(field.0);
        let class = self.classes.get(field.class);
        let offset = class.field_offsets[field.index] as i32;
        if !class.file.fields[field.index].flags.is_static() {
            return Ok(FieldPlace::Instance(offset));
        }
        let mirror = self.class_object(field.class).ok_or(Bailout::Unsupported("statics without java.lang.Class"))?;
        Ok(FieldPlace::InObject(mirror, offset))
    }

    fn first_element_offset(&self, _: JavaKind) -> Lowered<i32> {
        Ok(ARRAY_HEADER_BYTES as i32)
    }

    fn length_offset(&self) -> Lowered<i32> {
        Ok(HEADER_BYTES as i32)
    }

    fn class_of(&self, builder: &mut Builder<'_>, object: NodeId) -> Lowered {
        Ok(builder.read(Access::immutable(JavaKind::Int, CLASS_WORD_OFFSET), object, None))
    }

    fn mirror_of(&self, builder: &mut Builder<'_>, class: NodeId) -> Lowered {
        let record = RECORDS.record(builder, class);
        Ok(builder.read(Access::immutable(JavaKind::Reference, MIRROR_OFFSET), record, None))
    }

    fn element_class_of(&self, builder: &mut Builder<'_>, array_class: NodeId) -> Lowered {
        let record = RECORDS.record(builder, array_class);
        Ok(builder.read(Access::immutable(JavaKind::Int, ELEMENT_CLASS_OFFSET), record, None))
    }

    fn subtype_test(&self, builder: &mut Builder<'_>, class: NodeId, target: NodeId) -> Lowered {
        let slot = match builder.graph.op(target) {
            Op::ClassConst(target) => self.display_slot(target),
            _ => None,
        };
        Ok(RECORDS.test(builder, class, target, slot))
    }

    fn allocate(&self, builder: &mut Builder<'_>, class: ClassId, length: Option<NodeId>) -> Lowered {
        let (layout, word) = (self.classes.get(class), builder.pure(Op::ClassConst(class), &[]));
        let size = match (length, layout.shape.element_kind()) {
            (Some(length), Some(element)) => {
                let shift = element.bytes(REFERENCE_BYTES).ilog2() as u8;
                ObjectSize::Array { header: ARRAY_HEADER_BYTES, shift, length }
            }
            _ => ObjectSize::Fixed(layout.instance_bytes),
        };
        let write_header = |builder: &mut Builder<'_>, address| {
            builder.store(Access::raw(JavaKind::Int, CLASS_WORD_OFFSET), address, None, word);
            if let Some(length) = length {
                builder.store(Access::raw(JavaKind::Int, HEADER_BYTES as i32), address, None, length);
            }
        };
        Ok(ALLOCATION.allocate(builder, size, write_header, |builder| match length {
            Some(length) => call_allocator(builder, "new_array", &[word, length]),
            None => call_allocator(builder, "new_instance", &[word]),
        }))
    }

    fn new_multi_array(&self, builder: &mut Builder<'_>, class: ClassId, lengths: NodeId) -> Lowered {
        let word = builder.pure(Op::ClassConst(class), &[]);
        Ok(call_allocator(builder, "new_multi_array", &[word, lengths]))
    }

    fn new_exception(&self, builder: &mut Builder<'_>, exception: VmException, operands: &[NodeId]) -> Lowered {
        let which = builder.int(exception as i32);
        Ok(call_allocator(builder, "new_exception", &[&[which], operands].concat()))
    }

    fn lock(&self, builder: &mut Builder<'_>, object: NodeId, _: u32) -> Lowered<()> {
        builder.call_helper(&helper("lock", HelperEffect::Safepoint, None), &[object]);
        Ok(())
    }

    fn unlock(&self, builder: &mut Builder<'_>, object: NodeId, _: u32) -> Lowered<()> {
        builder.call_helper(&helper("unlock", HelperEffect::Leaf, None), &[object]);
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
        let name = format!("copy_{}_array", element.name()).into();
        let copy = Helper { name, ..helper("", HelperEffect::HeapLeaf, None) };
        builder.call_helper(&copy, &[from.array, from.start, to.array, to.start, count]);
        Ok(())
    }

    fn after_store(&self, builder: &mut Builder<'_>, store: ReferenceStore) {
        CARDS.mark(builder, store);
    }

    fn call_target(
        &self,
        builder: &mut Builder<'_>,
        site: CallSite,
        receiver: Option<NodeId>,
    ) -> Lowered<Option<NodeId>> {
        let (Dispatch::Virtual | Dispatch::Interface, Some(receiver), Callee::Declared(method)) =
            (site.dispatch, receiver, self.methods.get(site.target.0))
        else {
            return Ok(Some(builder.long(CODE_ADDRESS as i64)));
        };
        let class = self.class_of(builder, receiver)?;
        let slot = 8 * method.index as i32;
        let table = if site.dispatch == Dispatch::Virtual {
            let record = RECORDS.record(builder, class);
            builder.with_constant(Op::Add, record, METHOD_TABLE_OFFSET.into())
        } else {
            let interface = builder.pure(Op::ClassConst(method.class), &[]);
            builder
                .call_helper(&helper("find_interface_table", HelperEffect::Leaf, Some(Kind::Long)), &[class, interface])
        };
        Ok(Some(builder.read(Access::immutable(JavaKind::Long, slot), table, None)))
    }

    fn math_function(&self, function: MathFunction) -> Lowered<Helper> {
        let (name, result) = match function {
            MathFunction::FloatRemainder => ("frem", Kind::Float),
            MathFunction::DoubleRemainder => ("drem", Kind::Double),
            MathFunction::Pow => ("pow", Kind::Double),
        };
        Ok(helper(name, HelperEffect::Pure, Some(result)))
    }
}
