//! HotSpot's object model and conventions, as the compiler's [`Lowering`].

mod allocation;
mod barriers;
mod builtins;
mod classes;
mod copies;
mod exceptions;
mod facts;
mod library_stubs;
mod locks;
mod objects;
mod segments;
mod sequences;
mod short_search;
mod subtype;
mod text;
mod unsafe_access;
mod vectors;

pub use builtins::Builtin;
pub use facts::{HOST_NAME, Lowerer};
pub use vectors::SUPPORT_CLASS;

use seaway::asm::iced_x86::{Instruction, MemoryOperand};
use seaway::asm::{Assembler, Code, address};
use seaway::host::{
    Bailout, CallingConvention, ClassId, Compression, FieldId, Isa, JavaKind, Kind, Machine, Reg, RegSet, VmException,
};
use seaway::ir::{Access, Builder, Helper, HelperEffect, NodeId, Op};
use seaway::lowering::{
    ArrayFilling, ArrayRange, FieldPlace, Lowered, Lowering, MathFunction, ReferenceStore, SavedLowering, Sequences,
};

use crate::install::{FRAME_HEADER_BYTES, LOCK_SLOT_BYTES};

use crate::vm::{Config, double_fma, float_fma};
use allocation::Contents;

pub const THREAD: Reg = Reg::R15;
const HEAP_BASE: Reg = Reg::R12;

pub fn machine(config: &Config, isa: Isa) -> Machine {
    let base = (config.heap_base != 0).then_some(HEAP_BASE);
    let (just_rax, leaf) = (RegSet::of(&[Reg::RAX]), CallingConvention::system_v());
    Machine {
        isa: isa.min(match config.avx_level {
            ..2 => Isa::Sse42,
            2 => Isa::Avx2,
            _ => Isa::Avx512,
        }),
        thread: THREAD,
        // The VM's own code expects the heap base there even when it is 0.
        reserved: RegSet::of(config.compresses_references.then_some(HEAP_BASE).as_slice()),
        java: CallingConvention {
            integer_arguments: vec![Reg::RSI, Reg::RDX, Reg::RCX, Reg::R8, Reg::R9, Reg::RDI],
            float_arguments: leaf.float_arguments.clone(),
            clobbers: RegSet::ALL,
        },
        call_target: Reg::RAX,
        leaf,
        slow_path: CallingConvention { integer_arguments: Vec::new(), float_arguments: Vec::new(), clobbers: just_rax },
        poll_clobbers: just_rax,
        frame_header_bytes: FRAME_HEADER_BYTES,
        lock_slot_bytes: LOCK_SLOT_BYTES,
        compression: config.compresses_references.then_some(Compression { base, shift: config.reference_shift }),
        implicit_check_limit: config.has_implicit_null_checks.then_some(config.page_size as u32),
        is_multithreaded: true,
        max_code_bytes: config.code_size_limit as usize,
    }
}

pub fn in_thread(offset: i32) -> MemoryOperand {
    address(THREAD, None, offset)
}

pub fn on_stack(offset: i32) -> MemoryOperand {
    address(Reg::RSP, None, offset)
}

pub fn call_leaf(asm: &mut Assembler, function: u64) {
    asm.load_immediate(Reg::R10, function as i64);
    asm.op1(Code::Call_rm64, Reg::R10);
}

pub fn fence(asm: &mut Assembler) {
    locked(asm, Instruction::with2(Code::Add_rm32_imm8, on_stack(-64), 0));
}

fn locked<E: std::fmt::Debug>(asm: &mut Assembler, instruction: Result<Instruction, E>) {
    let mut instruction = instruction.expect("a valid instruction");
    instruction.set_has_lock_prefix(true);
    asm.instruction(&instruction);
}

fn helper(name: &'static str, address: u64, effect: HelperEffect, result: Option<Kind>) -> Helper {
    Helper { name: name.into(), address, effect, result }
}

/// The value of which `node` is `op` with `constant`, for an op that 0 leaves alone.
fn operand_of(b: &Builder<'_>, node: NodeId, op: Op, constant: i64) -> Option<NodeId> {
    if constant == 0 {
        return Some(node);
    }
    (b.graph.op(node) == op && b.graph.integer(b.graph.input(node, 1)) == Some(constant))
        .then(|| b.graph.input(node, 0))
}

impl Lowerer<'_> {
    /// The address of the VM's record of the class with this word.
    fn class_record(&self, b: &mut Builder<'_>, word: NodeId) -> NodeId {
        // A word that `class_word` has made has its record at hand.
        let offset = (b.graph.op(word) == Op::Convert(Kind::Int)).then(|| b.graph.input(word, 0));
        let offset = offset.and_then(|shifted| operand_of(b, shifted, Op::Ushr, self.config.class_shift.into()));
        if let Some(record) = offset.and_then(|offset| operand_of(b, offset, Op::Add, -(self.config.class_base as i64)))
        {
            return record;
        }
        let wide = b.zero_extend(word);
        let shifted = b.with_constant(Op::Shl, wide, self.config.class_shift.into());
        b.with_constant(Op::Add, shifted, self.config.class_base as i64)
    }

    fn class_word(&self, b: &mut Builder<'_>, record: NodeId) -> NodeId {
        let offset = b.with_constant(Op::Sub, record, self.config.class_base as i64);
        let shifted = b.with_constant(Op::Ushr, offset, self.config.class_shift.into());
        b.pure(Op::Convert(Kind::Int), &[shifted])
    }

    fn element_shift(&self, element: JavaKind) -> u8 {
        element.bytes(if self.config.compresses_references { 4 } else { 8 }).ilog2() as u8
    }

    /// The first element is aligned to its size, straight after the length.
    fn element_offset(&self, element: JavaKind) -> i32 {
        (self.config.array_length as u32 + 4).next_multiple_of(1 << self.element_shift(element)) as i32
    }

    /// The size of `count` elements, as a long.
    fn bytes_of(&self, b: &mut Builder<'_>, element: JavaKind, count: NodeId) -> NodeId {
        let count = b.zero_extend(count);
        b.with_constant(Op::Shl, count, self.element_shift(element).into())
    }

    /// The address of an element, which must be used before the next safepoint.
    fn element_address(
        &self,
        b: &mut Builder<'_>,
        element: JavaKind,
        ArrayRange { array, start }: ArrayRange,
    ) -> NodeId {
        let (base, distance) = (b.append(Op::AddressOf, &[array]), self.bytes_of(b, element, start));
        let place = b.pure(Op::Add, &[base, distance]);
        b.with_constant(Op::Add, place, self.element_offset(element).into())
    }
}

impl Lowering for Lowerer<'_> {
    fn machine(&self) -> &Machine {
        &self.facts.machine
    }

    fn sequences(&self) -> &dyn Sequences {
        self
    }

    fn field_place(&self, field: FieldId) -> Lowered<FieldPlace> {
        self.place_of(field).ok_or(Bailout::Unsupported("a class without a mirror"))
    }

    fn first_element_offset(&self, element: JavaKind) -> Lowered<i32> {
        Ok(self.element_offset(element))
    }

    fn length_offset(&self) -> Lowered<i32> {
        Ok(self.config.array_length)
    }

    fn class_of(&self, b: &mut Builder<'_>, object: NodeId) -> Lowered {
        if !self.config.has_compact_headers {
            return Ok(b.read(Access::immutable(JavaKind::Int, self.config.object_class), object, None));
        }
        // The rest of the header changes, but these bits of its upper half do not.
        let upper_half = b.read(Access::immutable(JavaKind::Int, 4), object, None);
        Ok(b.with_constant(Op::Ushr, upper_half, (self.config.header_class_shift - 32).into()))
    }

    fn element_class_of(&self, b: &mut Builder<'_>, array_class: NodeId) -> Lowered {
        let record = self.class_record(b, array_class);
        let element = b.read(Access::immutable(JavaKind::Long, self.config.element_class), record, None);
        Ok(self.class_word(b, element))
    }

    fn mirror_of(&self, b: &mut Builder<'_>, class: NodeId) -> Lowered {
        let record = self.class_record(b, class);
        let handle = b.read(Access::immutable(JavaKind::Long, self.config.class_mirror), record, None);
        Ok(b.read(Access::immutable(JavaKind::Reference, 0), handle, None))
    }

    fn subtype_test(&self, b: &mut Builder<'_>, class: NodeId, target: NodeId) -> Lowered {
        Ok(self.test_subtype(b, class, target))
    }

    fn allocate(&self, b: &mut Builder<'_>, class: ClassId, length: Option<NodeId>) -> Lowered {
        let word = b.pure(Op::ClassConst(class), &[]);
        Ok(match b.world.class(class).shape.element_kind().zip(length) {
            Some((element, length)) => self.allocate_array(b, word, element, length, Contents::Cleared),
            None => self.allocate_instance(b, word, class),
        })
    }

    fn new_multi_array(&self, b: &mut Builder<'_>, class: ClassId, lengths: NodeId) -> Lowered {
        Ok(self.allocate_nested_arrays(b, class, lengths))
    }

    fn new_exception(&self, b: &mut Builder<'_>, exception: VmException, operands: &[NodeId]) -> Lowered {
        self.make_exception(b, exception, operands)
    }

    fn lock(&self, b: &mut Builder<'_>, object: NodeId, depth: u32) -> Lowered<()> {
        self.change_lock(b, object, depth, true);
        Ok(())
    }

    fn unlock(&self, b: &mut Builder<'_>, object: NodeId, depth: u32) -> Lowered<()> {
        self.change_lock(b, object, depth, false);
        Ok(())
    }

    fn copy_array(
        &self,
        b: &mut Builder<'_>,
        element: JavaKind,
        from: ArrayRange,
        to: ArrayRange,
        count: NodeId,
    ) -> Lowered<()> {
        let [from, to] = [from, to].map(|range| self.element_address(b, element, range));
        if element == JavaKind::Reference {
            let arguments = [from, to, b.zero_extend(count)];
            b.call_helper(&helper("arraycopy", self.config.copy_references, HelperEffect::HeapLeaf, None), &arguments);
        } else {
            self.move_elements(b, element, from, to, count);
        }
        Ok(())
    }

    fn array_filling(&self) -> Option<&dyn ArrayFilling> {
        Some(self)
    }

    fn checked_array_copy(&self) -> Option<Helper> {
        Some(helper("checked_arraycopy", self.config.copy_anything, HelperEffect::HeapLeaf, Some(Kind::Int)))
    }

    fn before_store(&self, b: &mut Builder<'_>, store: ReferenceStore) {
        self.mark_old_value(b, store);
    }

    fn after_store(&self, b: &mut Builder<'_>, store: ReferenceStore) {
        self.mark_card(b, store);
    }

    fn checks_interface_receivers(&self) -> bool {
        true
    }

    fn keeps_dead_locals(&self) -> bool {
        self.facts.debugging.sees_locals
    }

    fn watches_exceptions(&self, b: &mut Builder<'_>) -> Option<NodeId> {
        let thread = self.facts.debugging.hears_exceptions.then(|| b.pure(Op::Thread, &[]))?;
        Some(b.load(Access::raw(JavaKind::Int, self.config.posts_exceptions), thread, None))
    }

    /// The lowest bit of the word is set while the page is armed.
    fn wants_poll(&self, b: &mut Builder<'_>) -> Option<NodeId> {
        let thread = b.pure(Op::Thread, &[]);
        let word = b.load(Access::raw(JavaKind::Int, self.config.polling_word), thread, None);
        Some(b.with_constant(Op::And, word, 1))
    }

    fn math_function(&self, function: MathFunction) -> Lowered<Helper> {
        let (name, address, kind) = match function {
            MathFunction::FloatRemainder => ("frem", self.config.float_remainder, Kind::Float),
            MathFunction::DoubleRemainder => ("drem", self.config.double_remainder, Kind::Double),
            MathFunction::Pow => ("pow", self.config.pow, Kind::Double),
        };
        Ok(helper(name, address, HelperEffect::Pure, Some(kind)))
    }

    fn fused_multiply_add(&self, kind: Kind) -> Option<Helper> {
        let (name, function) =
            if kind == Kind::Float { ("fmaf", float_fma as *const ()) } else { ("fma", double_fma as *const ()) };
        Some(helper(name, self.address(name, function), HelperEffect::Pure, Some(kind)))
    }

    fn intrinsic(&self, b: &mut Builder<'_>, id: u32, arguments: &[NodeId]) -> Option<NodeId> {
        self.build(b, self.builtin(id), arguments)
    }

    fn osr_local_offset(&self, local: u16, kind: JavaKind, max_locals: u16) -> i32 {
        8 * (i32::from(max_locals) - i32::from(local) - kind.slots() as i32)
    }

    /// The buffer has two words for each lock, the innermost first, and the object is the second.
    fn osr_lock_offset(&self, lock: u32, count: u32, max_locals: u16) -> i32 {
        8 * (i32::from(max_locals) + 2 * (count - 1 - lock) as i32 + 1)
    }

    fn release_osr_buffer(&self, b: &mut Builder<'_>, buffer: NodeId) {
        b.call_helper(&helper("end_osr", self.config.end_osr, HelperEffect::Leaf, None), &[buffer]);
    }

    fn save(&self) -> Option<SavedLowering> {
        self.saved()
    }
}
