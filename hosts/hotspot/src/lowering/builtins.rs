//! The JDK's methods that this host builds itself: those that are wrong if compiled as written, and hot natives.
//!
//! What one of these cannot handle it leaves to a trap, and after that to the real method.

use std::sync::Arc;

use seaway::asm::{Assembler, Code};
use seaway::host::{Action, Classes, Constant, JavaKind, Kind, Reason};
use seaway::ir::{
    Access, Builder, Cond, Fence, HelperEffect, NodeId, Op, Probability, RefType, Sequence, SequenceRegisters, Type,
};

use super::helper;
use super::unsafe_access::Operation;
use crate::session::Session;
use crate::vm::{Config, Method};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// Its bytecode is a bare `return`, but it registers finalizers.
    ObjectInit,
    /// A function of one double that the interpreter computes by the stub at this address, with other bits than Java's.
    Math(u64),
    /// One whose bytecode differs from what the interpreter does, and that is always called.
    AlwaysCalled,
    ReferenceGet,
    RefersTo,
    /// No code, but each argument is computed and stays alive.
    KeepAlive,
    GetClass,
    IdentityHash,
    Clone,
    NewArray,
    IsInstance,
    IsAssignableFrom,
    /// The thread in the handle at this offset.
    Thread(i32),
    /// The clock with the function at this address.
    Time(u64),
    Unsafe(Operation, JavaKind),
    Fence(Fence),
    SpinWait,
}

impl Builtin {
    pub fn of(config: &Config, method: Method, class: &str, name: &str, descriptor: &str) -> Option<Self> {
        if (class, name) == ("java/lang/ref/Reference", "reachabilityFence") {
            return Some(Self::KeepAlive);
        }
        let (is_available, intrinsic) = config.intrinsic(method.intrinsic())?;
        let builtin = match (class.rsplit('/').next()?, name) {
            _ if intrinsic == "<blackhole>" => Self::KeepAlive,
            ("Object", "<init>") => Self::ObjectInit,
            ("Math", "sin" | "cos" | "tan" | "tanh" | "cbrt" | "exp" | "log" | "log10") => {
                Some(config.value(&format!("CompilerToVM::Data::d{name}")))
                    .filter(|&stub| stub != 0 && is_available)
                    .map_or(Self::AlwaysCalled, Self::Math)
            }
            ("Math", "pow") if !is_available || config.pow == 0 => Self::AlwaysCalled,
            ("Float", "float16ToFloat" | "floatToFloat16") => Self::AlwaysCalled,
            ("Reference", "get") => Self::ReferenceGet,
            _ if !is_available => return None,
            ("Reference" | "PhantomReference", "refersTo0") => Self::RefersTo,
            ("Object", "getClass") => Self::GetClass,
            ("Object", "hashCode") | ("System", "identityHashCode") => Self::IdentityHash,
            ("Object", "clone") => Self::Clone,
            ("Array", "newArray") => Self::NewArray,
            ("Class", "isInstance") => Self::IsInstance,
            ("Class", "isAssignableFrom") => Self::IsAssignableFrom,
            ("Thread", "currentThread") => Self::Thread(config.current_thread),
            ("Thread", "currentCarrierThread") => Self::Thread(config.carrier_thread),
            ("Thread", "onSpinWait") => Self::SpinWait,
            ("System", "nanoTime") => Self::Time(config.nano_time),
            ("System", "currentTimeMillis") => Self::Time(config.millis_time),
            ("Unsafe", "fullFence") => Self::Fence(Fence::StoreLoad),
            ("Unsafe", "loadFence" | "storeFence" | "storeStoreFence") => Self::Fence(Fence::Compiler),
            ("Unsafe", _) if descriptor.starts_with("(Ljava/lang/Object;J") => {
                Operation::parse(name).map(|(operation, kind)| Self::Unsafe(operation, kind))?
            }
            _ => return None,
        };
        Some(builtin)
    }

    /// Whether its bytecode must be neither inlined nor compiled.
    pub fn has_misleading_bytecode(self) -> bool {
        matches!(self, Self::ObjectInit | Self::Math(_) | Self::AlwaysCalled | Self::ReferenceGet)
    }

    /// Whether running it twice could be noticed.
    pub fn has_effect(self) -> bool {
        matches!(self, Self::Clone) || matches!(self, Self::Unsafe(operation, _) if operation != Operation::Get)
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

    fn emit(&self, asm: &mut Assembler, _: &SequenceRegisters<'_>) {
        self.0.inspect(|&code| asm.op0(code));
    }
}

fn type_of(b: &Builder<'_>, node: NodeId) -> RefType {
    *b.graph.ty(node).as_reference().unwrap_or(&RefType::ANY)
}

/// Whether the bet that this call needs no more than its builtin is still open.
fn may_bet(b: &Builder<'_>) -> Option<()> {
    (b.graph.request.speculate && !b.world.has_failed(b.trap(Reason::Intrinsic, Action::Recompile).speculation))
        .then_some(())
}

fn bet(b: &mut Builder<'_>, condition: NodeId, expect: bool) {
    b.guard(condition, expect, b.trap(Reason::Intrinsic, Action::Recompile));
}

fn bet_non_null(b: &mut Builder<'_>, object: NodeId) -> NodeId {
    let is_null = b.is_null(object);
    bet(b, is_null, false);
    b.cast(object, Type::Ref(RefType::NON_NULL))
}

/// 0 where `object` is null, and elsewhere what `build` makes of it.
fn zero_if_null(b: &mut Builder<'_>, object: NodeId, build: impl FnOnce(&mut Builder<'_>, NodeId) -> NodeId) -> NodeId {
    let is_null = b.is_null(object);
    b.choose(
        is_null,
        Probability::new(0.05),
        |b| b.int(0),
        |b| {
            let object = b.cast(object, Type::Ref(RefType::NON_NULL));
            build(b, object)
        },
    )
}

impl Session {
    /// Builds a call. A receiver is not null.
    pub(super) fn build(&self, b: &mut Builder<'_>, builtin: Builtin, arguments: &[NodeId]) -> Option<NodeId> {
        let (config, first) = (self.config, arguments.first().copied().unwrap_or(NodeId::NONE));
        Some(match builtin {
            Builtin::AlwaysCalled => return None,
            Builtin::ObjectInit => self.check_no_finalizer(b, first)?,
            Builtin::Math(stub) => {
                b.call_helper(&helper("math", stub, HelperEffect::Pure, Some(Kind::Double)), arguments)
            }
            Builtin::Time(function) => {
                b.call_helper(&helper("time", function, HelperEffect::HeapLeaf, Some(Kind::Long)), &[])
            }
            Builtin::ReferenceGet | Builtin::RefersTo => {
                let offset = self.vm.class_named("Ljava/lang/ref/Reference;", None)?.declared_field("referent")?.offset;
                let loaded = b.load(self.ordered_access(JavaKind::Reference, offset), first, None);
                let referent = Self::decoded(b, loaded);
                if builtin == Builtin::RefersTo {
                    return Some(b.compare(Cond::Eq, referent, arguments[1]));
                }
                self.mark_value(b, referent);
                referent
            }
            Builtin::KeepAlive => {
                b.append(Op::Fence(Fence::Compiler), &[]);
                arguments.iter().for_each(|&argument| _ = b.sequence(Arc::new(Bare(None)), &[argument]));
                NodeId::NONE
            }
            Builtin::SpinWait => b.sequence(Arc::new(Bare(Some(Code::Pause))), &[]),
            Builtin::Fence(fence) => b.append(Op::Fence(fence), &[]),
            Builtin::Unsafe(operation, kind) => self.access_unsafely(b, operation, kind, &arguments[1..]),
            Builtin::Thread(offset) => {
                let thread = b.pure(Op::Thread, &[]);
                let handle = b.load(Access::raw(JavaKind::Long, offset), thread, None);
                let object = b.load(Access::raw(JavaKind::Reference, 0), handle, None);
                b.cast(object, Type::Ref(RefType::NON_NULL))
            }
            Builtin::GetClass => match type_of(b, first).exact_class() {
                Some(class) => b.constant(Constant::Object(b.world.class_object(class)?)),
                None => {
                    let mirror_class = self.class_id(self.vm.class_named("Ljava/lang/Class;", None)?);
                    let word = b.pure(Op::ClassOf, &[first]);
                    let record = self.class_record(b, word);
                    let handle = b.read(Access::immutable(JavaKind::Long, config.class_mirror), record, None);
                    let read = Op::Read(Access::immutable(JavaKind::Reference, 0));
                    b.pure_typed(
                        read,
                        &[NodeId::NONE, NodeId::NONE, handle, NodeId::NONE],
                        Type::Ref(RefType::exactly(mirror_class)),
                    )
                }
            },
            Builtin::IdentityHash => zero_if_null(b, first, |b, object| self.identity_hash(b, object)),
            Builtin::Clone => self.clone_array(b, first)?,
            Builtin::NewArray => self.new_array(b, first, arguments[1])?,
            Builtin::IsInstance => {
                let target = self.mirrored(b, first)?;
                zero_if_null(b, arguments[1], |b, object| {
                    let class = b.pure(Op::ClassOf, &[object]);
                    b.pure(Op::SubTypeCheck, &[class, target])
                })
            }
            Builtin::IsAssignableFrom => {
                may_bet(b)?;
                let other = bet_non_null(b, arguments[1]);
                let classes = [self.mirrored(b, other)?, self.mirrored(b, first)?];
                b.pure(Op::SubTypeCheck, &classes)
            }
        })
    }

    fn check_no_finalizer(&self, b: &mut Builder<'_>, object: NodeId) -> Option<NodeId> {
        if let Some(class) = type_of(b, object).exact_class() {
            return (!self.class_of_id(class).has_flag(self.config.has_finalizer)).then_some(NodeId::NONE);
        }
        may_bet(b)?;
        let word = b.pure(Op::ClassOf, &[object]);
        let record = self.class_record(b, word);
        let flags = b.read(Access::immutable(JavaKind::Byte, self.config.class_flags), record, None);
        let has_finalizer = b.with_constant(Op::And, flags, self.config.has_finalizer.into());
        bet(b, has_finalizer, false);
        Some(NodeId::NONE)
    }

    /// The class word for a `Class` that is not null. That of a primitive type has none.
    fn mirrored(&self, b: &mut Builder<'_>, mirror: NodeId) -> Option<NodeId> {
        match type_of(b, mirror).constant {
            Some(mirror) => {
                Some(b.pure(Op::ClassConst(self.class_id(self.object_of(mirror).oop.mirrored_class()?)), &[]))
            }
            None => may_bet(b).map(|()| self.class_in_mirror(b, mirror, self.config.mirror_class)),
        }
    }

    fn class_in_mirror(&self, b: &mut Builder<'_>, mirror: NodeId, offset: i32) -> NodeId {
        let record = b.load(Access::raw(JavaKind::Long, offset), mirror, None);
        let is_missing = b.with_constant(Op::Cmp(Cond::Eq), record, 0);
        bet(b, is_missing, false);
        // A second load stays behind the guard, and so does all that reads the record.
        let record = b.load(Access::raw(JavaKind::Long, offset), mirror, None);
        self.class_word(b, record)
    }

    fn identity_hash(&self, b: &mut Builder<'_>, object: NodeId) -> NodeId {
        let config = self.config;
        let header = b.load(Access::raw(JavaKind::Long, 0), object, None);
        let shifted = b.with_constant(Op::Ushr, header, config.hash_shift.into());
        let bits = b.pure(Op::Convert(Kind::Int), &[shifted]);
        let hash = b.with_constant(Op::And, bits, config.hash_mask.into());
        // Unless monitors are in a table, an inflated lock's header points at its monitor instead.
        let monitor =
            b.with_constant(Op::And, header, if config.has_monitor_table { 0 } else { config.monitor_bit.into() });
        let (has_hash_bits, zero) = (b.with_constant(Op::Cmp(Cond::Eq), monitor, 0), b.int(0));
        let hash = b.pure(Op::Select, &[has_hash_bits, hash, zero]);
        let slow_path = helper("identity_hash", self.stubs.identity_hash, HelperEffect::Safepoint, Some(Kind::Int));
        b.choose(hash, Probability::new(0.99), |_| hash, |b| b.call_helper(&slow_path, &[object]))
    }

    fn clone_array(&self, b: &mut Builder<'_>, array: NodeId) -> Option<NodeId> {
        let ty = type_of(b, array);
        let element = b.world.class(ty.class?).shape.element_kind()?;
        let (length, start) = (b.pure(Op::ArrayLength, &[array]), b.int(0));
        let copy = match ty.exact_class() {
            Some(class) => b.append(Op::Allocate(class), &[NodeId::NONE, length]),
            None => {
                let word = b.pure(Op::ClassOf, &[array]);
                let copy = self.allocate_array(b, word, element, length);
                b.cast(copy, Type::Ref(RefType { class: ty.class, ..RefType::NON_NULL }))
            }
        };
        b.append(Op::ArrayCopy(Access::element(element).kind), &[NodeId::NONE, array, start, copy, start, length]);
        Some(copy)
    }

    /// Makes arrays of references whose class exists already.
    fn new_array(&self, b: &mut Builder<'_>, mirror: NodeId, length: NodeId) -> Option<NodeId> {
        may_bet(b)?;
        let objects = self.reference_array_class(self.class_id(self.vm.class_named("Ljava/lang/Object;", None)?))?;
        let mirror = bet_non_null(b, mirror);
        let is_negative = b.with_constant(Op::Cmp(Cond::Lt), length, 0);
        bet(b, is_negative, false);
        self.mirrored(b, mirror)?;
        let word = self.class_in_mirror(b, mirror, self.config.mirror_array_class);
        let length = b.cast(length, Type::ints(0, i32::MAX));
        let array = self.allocate_array(b, word, JavaKind::Reference, length);
        Some(b.cast(array, Type::Ref(RefType::declared(objects, b.world).non_null())))
    }
}
