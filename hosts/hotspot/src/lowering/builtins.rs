//! The JDK's methods that this host builds itself: those that are wrong if compiled as written, and hot natives.
//!
//! What one of these cannot handle it leaves to a trap, and after that to the real method.

use std::sync::Arc;

use seaway::asm::{Assembler, Code, sized};
use seaway::host::{Action, Constant, JavaKind, Kind, Reason, Reg, Signature};
use seaway::ir::{
    Access, Builder, Cond, Fence, HelperEffect, NodeId, Op, Probability, RefType, Sequence, SequenceRegisters, Type,
};
use serde::{Deserialize, Serialize};

use super::Lowerer;
use super::helper;
use super::library_stubs::stub_row;
use super::segments::SESSION_CLASS;
use super::text::Text;
use super::unsafe_access::Operation;
use super::vectors::{Entry, SUPPORT_CLASS};
use crate::vm::{Config, Method};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Builtin {
    /// Its bytecode is a bare `return`, but it registers finalizers.
    ObjectInit,
    /// A function of one double that the interpreter computes by the stub at this address, with other bits than Java's.
    Math(u64),
    /// A conversion from or to 16 bits, in which the interpreter quiets a signalling NaN and the bytecode does not.
    Half {
        widens: bool,
    },
    ReferenceGet,
    RefersTo,
    /// No code, but each argument is computed and stays alive.
    KeepAlive,
    ClearReferent,
    IdentityHash,
    Clone,
    CopyOf,
    NewArray,
    NewUnclearedArray,
    Cast,
    CallerClass,
    IsConstant,
    ProfileBoolean,
    IsInstance,
    IsAssignableFrom,
    GetLength,
    AllocateInstance,
    GetSuperclass,
    IsHidden,
    AccessFlags,
    /// The thread in the handle at this offset.
    Thread(i32),
    /// The clock with the function at this address.
    Time(u64),
    Unsafe(Operation, JavaKind),
    Fence(Fence),
    SpinWait,
    ScopedValueCache,
    CheckSession,
    Text(Text),
    /// A row of the table of the VM's stubs.
    Stub(u8),
    CompressBlocks,
    UpdateCrc,
    Sort,
    Vectors(Entry),
}

impl Builtin {
    pub fn of(config: &Config, method: Method, class: &str, name: &str, descriptor: &str) -> Option<Self> {
        if (class, name) == ("java/lang/ref/Reference", "reachabilityFence") {
            return Some(Self::KeepAlive);
        }
        if (class, name) == (SESSION_CLASS, "checkValidStateRaw") {
            return Some(Self::CheckSession);
        }
        // The VM has no intrinsic for this, since C2 vectorizes its loop.
        if (class, name) == ("java/util/Arrays", "fill") {
            let element = Signature::parse(&descriptor.replacen('[', "", 1))?.parameters[0];
            return (element != JavaKind::Reference).then_some(Self::Text(Text::Fill(element)));
        }
        let (is_available, intrinsic) = config.intrinsic(method.intrinsic())?;
        let builtin = match (class.rsplit('/').next()?, name) {
            _ if intrinsic == "<blackhole>" => Self::KeepAlive,
            ("Object", "<init>") => Self::ObjectInit,
            // Without a stub or the instructions, the interpreter too computes what the bytecode does.
            ("Math", "sin" | "cos" | "tan" | "tanh" | "cbrt" | "exp" | "log" | "log10") => {
                Self::Math(Some(config.value(&format!("CompilerToVM::Data::d{name}"))).filter(|&stub| stub != 0)?)
            }
            ("Float", "float16ToFloat" | "floatToFloat16") if is_available => {
                Self::Half { widens: name == "float16ToFloat" }
            }
            ("Reference", "get") => Self::ReferenceGet,
            _ if !is_available => return None,
            _ if class == SUPPORT_CLASS => Self::Vectors(Entry::named(name)?),
            ("Reference" | "PhantomReference", "refersTo0") => Self::RefersTo,
            ("Reference" | "PhantomReference", "clear0") => Self::ClearReferent,
            ("Object", "hashCode") | ("System", "identityHashCode") => Self::IdentityHash,
            ("Object", "clone") => Self::Clone,
            ("Array", "newArray") => Self::NewArray,
            ("Arrays", "copyOf" | "copyOfRange") => Self::CopyOf,
            ("Unsafe", "allocateUninitializedArray0") => Self::NewUnclearedArray,
            ("Class", "cast") => Self::Cast,
            ("Reflection", "getCallerClass") => Self::CallerClass,
            ("MethodHandleImpl", "isCompileConstant") => Self::IsConstant,
            ("MethodHandleImpl", "profileBoolean") => Self::ProfileBoolean,
            ("Thread", "scopedValueCache") => Self::ScopedValueCache,
            ("DigestBase", "implCompressMultiBlock0") => Self::CompressBlocks,
            ("CRC32", "update") => Self::UpdateCrc,
            ("DualPivotQuicksort", "sort" | "partition") => Self::Sort,
            ("Array", "getLength") => Self::GetLength,
            ("Unsafe", "allocateInstance") => Self::AllocateInstance,
            ("Class", "getSuperclass") => Self::GetSuperclass,
            ("Class", "isHidden") => Self::IsHidden,
            ("Reflection", "getClassAccessFlags") => Self::AccessFlags,
            ("Class", "isInstance") => Self::IsInstance,
            ("Class", "isAssignableFrom") => Self::IsAssignableFrom,
            ("Thread", "currentThread") => Self::Thread(config.current_thread),
            ("Thread", "currentCarrierThread") => Self::Thread(config.carrier_thread),
            ("Thread", "onSpinWait") => Self::SpinWait,
            ("System", "nanoTime") => Self::Time(config.nano_time),
            ("System", "currentTimeMillis") => Self::Time(config.millis_time),
            ("Unsafe", "fullFence") => Self::Fence(Fence::StoreLoad),
            ("Unsafe", "loadFence" | "storeFence" | "storeStoreFence") => Self::Fence(Fence::Compiler),
            ("Unsafe", _) if descriptor.starts_with("(Ljava/lang/Object;J") && !name.ends_with("Memory0") => {
                Operation::parse(name).map(|(operation, kind)| Self::Unsafe(operation, kind))?
            }
            (class, _) => Text::of(class, name, descriptor)
                .map(Self::Text)
                .or_else(|| stub_row(config, class, name).map(Self::Stub))?,
        };
        Some(builtin)
    }

    /// Whether its bytecode must be neither inlined nor compiled.
    pub fn has_misleading_bytecode(self) -> bool {
        matches!(self, Self::ObjectInit | Self::Math(_) | Self::Half { .. } | Self::ReferenceGet)
    }

    /// Whether running it twice could be noticed.
    pub fn has_effect(self) -> bool {
        match self {
            Self::Unsafe(operation, _) => !matches!(operation, Operation::Get(_)),
            Self::Text(text) => text.has_effect(),
            Self::Vectors(entry) => entry.has_effect(),
            _ => matches!(self, Self::ClearReferent | Self::Stub(_) | Self::CompressBlocks | Self::Sort),
        }
    }
}

/// An instruction without operands, or none, that reads its inputs.
#[derive(Debug)]
struct Bare(Option<Code>);

impl Sequence for Bare {
    fn name(&self) -> &str {
        if self.0.is_some() { "pause" } else { "keep_alive" }
    }

    fn result(&self) -> Option<Kind> {
        None
    }

    fn keeps_vectors(&self) -> bool {
        true
    }

    fn emit(&self, asm: &mut Assembler, _: &SequenceRegisters<'_>) {
        self.0.inspect(|&code| asm.op0(code));
    }
}

#[derive(Debug)]
struct Half {
    widens: bool,
}

impl Sequence for Half {
    fn name(&self) -> &str {
        "float16"
    }

    fn result(&self) -> Option<Kind> {
        Some(if self.widens { Kind::Float } else { Kind::Int })
    }

    fn emit(&self, asm: &mut Assembler, registers: &SequenceRegisters<'_>) {
        /// Round as the control register says, which is to nearest.
        const CURRENT_ROUNDING: i32 = 4;
        let (from, to) = (sized(registers.inputs[0], 4), sized(registers.result.expect("a result"), 4));
        if self.widens {
            asm.op2(Code::Movd_xmm_rm32, to, from);
            asm.op2(Code::VEX_Vcvtph2ps_xmm_xmmm64, to, to);
        } else {
            asm.op3(Code::VEX_Vcvtps2ph_xmmm64_xmm_imm8, Reg::SCRATCH, from, CURRENT_ROUNDING);
            asm.op2(Code::Movd_rm32_xmm, to, Reg::SCRATCH);
        }
    }
}

pub(super) fn type_of(b: &Builder<'_>, node: NodeId) -> RefType {
    *b.graph.ty(node).as_reference().unwrap_or(&RefType::ANY)
}

/// Whether the bet that this call needs no more than its builtin is still open.
pub(super) fn may_bet(b: &Builder<'_>) -> Option<()> {
    (b.graph.request.speculate && !b.world.has_failed(b.trap(Reason::Intrinsic, Action::Recompile).speculation))
        .then_some(())
}

pub(super) fn bet(b: &mut Builder<'_>, condition: NodeId, expect: bool) {
    if b.graph.ty(condition).truth() != Some(expect) {
        b.guard(condition, expect, b.trap(Reason::Intrinsic, Action::Recompile));
    }
}

pub(super) fn bet_non_null(b: &mut Builder<'_>, object: NodeId) -> NodeId {
    let is_null = b.is_null(object);
    bet(b, is_null, false);
    b.cast(object, Type::Ref(RefType::NON_NULL))
}

/// `value` where `object` is null, and elsewhere what `build` makes of it.
pub(super) fn if_null(
    b: &mut Builder<'_>,
    object: NodeId,
    value: i32,
    build: impl FnOnce(&mut Builder<'_>, NodeId) -> NodeId,
) -> NodeId {
    let is_null = b.is_null(object);
    if b.graph.ty(is_null).truth() == Some(false) {
        return build(b, object);
    }
    b.choose(
        is_null,
        Probability::new(0.05),
        |b| b.int(value),
        |b| {
            let object = b.cast(object, Type::Ref(RefType::NON_NULL));
            build(b, object)
        },
    )
}

impl Lowerer<'_> {
    /// The object in the handle at this offset from the thread.
    fn in_thread_handle(b: &mut Builder<'_>, offset: i32) -> NodeId {
        let thread = b.pure(Op::Thread, &[]);
        let handle = b.load(Access::raw(JavaKind::Long, offset), thread, None);
        b.load(Access::raw(JavaKind::Reference, 0), handle, None)
    }

    /// The outcome of a method handle's test. Nothing is counted any more, and a way that was never taken traps.
    fn profiled_outcome(&self, b: &mut Builder<'_>, outcome: NodeId, counters: NodeId) -> Option<NodeId> {
        let Constant::Object(counters) = b.graph.constant(counters)? else { return None };
        let [falses, trues] = self.branch_counts(counters).filter(|&counts| counts != [0, 0])?;
        if falses > 0 && trues > 0 || may_bet(b).is_none() {
            return Some(outcome);
        }
        bet(b, outcome, trues > 0);
        Some(b.int((trues > 0).into()))
    }

    /// Builds a call. A receiver is not null.
    pub(super) fn build(&self, b: &mut Builder<'_>, builtin: Builtin, arguments: &[NodeId]) -> Option<NodeId> {
        let (config, first) = (self.config, arguments.first().copied().unwrap_or(NodeId::NONE));
        Some(match builtin {
            Builtin::Half { widens } => {
                let converted = b.pure_sequence(Arc::new(Half { widens }), arguments);
                if widens { converted } else { b.narrowed(converted, JavaKind::Short) }
            }
            Builtin::ObjectInit => self.check_no_finalizer(b, first)?,
            Builtin::Math(stub) => {
                b.call_helper(&helper("math", stub, HelperEffect::Pure, Some(Kind::Double)), arguments)
            }
            Builtin::Time(function) => {
                b.call_helper(&helper("time", function, HelperEffect::HeapLeaf, Some(Kind::Long)), &[])
            }
            Builtin::ReferenceGet | Builtin::RefersTo | Builtin::ClearReferent => {
                let offset = self.field_offset("Ljava/lang/ref/Reference;", "referent")?;
                let access = self.ordered_access(JavaKind::Reference, offset);
                if builtin == Builtin::ClearReferent {
                    let null = b.constant(Constant::Null);
                    let null = Self::encoded(b, access, null);
                    return Some(b.store(access, first, None, null));
                }
                let loaded = b.load(access, first, None);
                let referent = Self::decoded(b, loaded);
                if builtin == Builtin::RefersTo {
                    return Some(b.compare(Cond::Eq, referent, arguments[1]));
                }
                self.mark_value(b, referent);
                referent
            }
            Builtin::KeepAlive => {
                // Buffers and segments protect only memory outside the heap, whose accesses keep their place anyway.
                let caller = b.world.method(b.graph.scopes[b.graph.position.scope as usize].method);
                if !["java.nio.", "jdk.internal.misc.ScopedMemoryAccess:"]
                    .iter()
                    .any(|name| caller.name.starts_with(name))
                {
                    b.append(Op::Fence(Fence::Compiler), &[]);
                }
                arguments.iter().for_each(|&argument| _ = b.sequence(Arc::new(Bare(None)), &[argument]));
                NodeId::NONE
            }
            Builtin::SpinWait => b.sequence(Arc::new(Bare(Some(Code::Pause))), &[]),
            Builtin::Fence(fence) => b.append(Op::Fence(fence), &[]),
            Builtin::Unsafe(operation, kind) => self.access_unsafely(b, operation, kind, &arguments[1..]),
            Builtin::Thread(offset) => {
                let object = Self::in_thread_handle(b, offset);
                b.cast(object, Type::Ref(RefType::NON_NULL))
            }
            Builtin::ScopedValueCache => {
                let objects = b.world.reference_array_class(self.class_named("Ljava/lang/Object;")?)?;
                let cache = Self::in_thread_handle(b, config.scoped_value_cache);
                b.cast(cache, Type::Ref(RefType::declared(objects, b.world)))
            }
            Builtin::IdentityHash => if_null(b, first, 0, |b, object| self.identity_hash(b, object)),
            Builtin::CheckSession => self.check_session(b, first)?,
            Builtin::Clone => self.clone_of(b, first)?,
            Builtin::CopyOf => self.copy_of(b, arguments)?,
            Builtin::GetLength => self.array_length(b, first)?,
            Builtin::AllocateInstance => self.new_instance(b, arguments[1])?,
            Builtin::GetSuperclass => self.superclass(b, first)?,
            Builtin::IsHidden => {
                let bit = self.class_bits(
                    b,
                    first,
                    Access::immutable(JavaKind::Byte, config.class_flags),
                    config.is_hidden.into(),
                )?;
                b.with_constant(Op::Ushr, bit, config.is_hidden.trailing_zeros().into())
            }
            Builtin::AccessFlags => {
                self.class_bits(b, first, Access::immutable(JavaKind::Char, config.class_access), 0x7fff)?
            }
            Builtin::NewArray => self.new_array(b, first, arguments[1])?,
            Builtin::NewUnclearedArray => self.new_uncleared_array(b, arguments[1], arguments[2])?,
            Builtin::IsInstance => self.is_instance(b, first, arguments[1], false)?,
            Builtin::Cast => self.cast(b, first, arguments[1])?,
            Builtin::IsAssignableFrom => self.is_assignable(b, first, arguments[1])?,
            Builtin::CallerClass => self.caller_class(b)?,
            Builtin::IsConstant => b.graph.constant(first).map(|_| b.int(1))?,
            Builtin::ProfileBoolean => self.profiled_outcome(b, first, arguments[1])?,
            Builtin::Text(text) => self.build_text(b, text, arguments)?,
            Builtin::Stub(row) => self.call_stub_of_row(b, row, arguments)?,
            Builtin::CompressBlocks => self.compress_blocks(b, arguments)?,
            Builtin::UpdateCrc => self.update_crc(b, first, arguments[1])?,
            Builtin::Sort => self.sort(b, arguments)?,
            Builtin::Vectors(entry) => self.build_vectors(b, entry, arguments)?,
        })
    }
}
