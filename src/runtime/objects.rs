//! A whole lowering for a VM whose objects compiled code cannot address: each use of one calls the VM.

use std::marker::PhantomData;

use super::activation::Activation;
use super::thread::Thread;
use super::{Callbacks, Runtime, Slot, StandardSequences, slow_path};
use crate::host::{ClassId, Dispatch, FieldId, Host, Kind, Machine, MethodId, Shape, VmException};
use crate::ir::{Access, Builder, CallSite, Helper, HelperEffect, Location, NodeId, Op, RefType, Type};
use crate::lowering::{HeapCalls, Lowered, Lowering, MathFunction, Sequences};

/// A field or an element. Compiled code has checked that it exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Variable {
    Static(FieldId),
    Field { object: usize, field: FieldId },
    Element { array: usize, index: usize },
}

/// What [`ObjectCalls`] asks of a VM, which makes objects in [`Callbacks::make_object`].
///
/// A reference is any number that the VM likes, such as an index into a table, with 0 for null. Unless stated, these
/// methods must not panic, run Java code or collect garbage.
#[allow(unused_variables)]
pub trait Objects: Host + Callbacks {
    /// The class of an object. [`Callbacks::class_word`] must keep its default.
    fn class_of(&self, object: usize) -> ClassId;

    /// The value of a variable. One that is smaller than an int is a [`Slot::Int`].
    fn load(&self, variable: Variable) -> Slot;

    /// Sets a variable.
    fn store(&self, variable: Variable, value: Slot);

    /// A new exception of the class that the VM named for it, or `None` if memory is exhausted. Class words among the
    /// operands are the numbers of [`ClassId`]s. It may do all that a callback may.
    fn new_exception(&self, exception: VmException, operands: [i32; 2]) -> Option<usize>;

    /// The length of an array.
    fn length(&self, array: usize) -> i32 {
        unreachable!("the host has arrays but does not tell their lengths")
    }

    /// The method that a virtual call runs. Where the call must throw, give a method that does, as an abstract one would.
    fn dispatch(&self, receiver: usize, method: MethodId) -> MethodId {
        self.select_method(self.class_of(receiver), method).unwrap_or(method)
    }

    /// Locks an object. It may do all that a callback may.
    fn lock(&self, object: usize) {
        unreachable!("the host has compiled a lock, but takes none")
    }

    /// Unlocks an object.
    fn unlock(&self, object: usize) {
        unreachable!("the host has compiled a lock, but takes none")
    }
}

/// The [`Lowering`] of a VM of type `V` that implements [`Objects`]. It declares the methods that are called. It lacks
/// `multianewarray`, which the VM can [decline](crate::host::Methods::declined).
pub struct ObjectCalls<'a, V>(&'a Runtime, PhantomData<V>);

impl<'a, V: Objects> ObjectCalls<'a, V> {
    /// The lowering for code that will run in `runtime`.
    pub fn new(runtime: &'a Runtime) -> Self {
        Self(runtime, PhantomData)
    }
}

/// What the leaves below get in the place of the thread register.
#[repr(transparent)]
struct Caller<V>(Thread, PhantomData<V>);

impl<V> Caller<V> {
    fn activation(&self) -> &Activation<'_> {
        // SAFETY: only compiled code makes a `Caller`, and it runs within the thread's innermost activation.
        unsafe { &*std::ptr::with_exposed_provenance(self.0.activation.get()) }
    }

    fn vm(&self) -> &V {
        // SAFETY: whoever called the code has vouched that the VM is of the type that its helpers take.
        unsafe { &*std::ptr::from_ref(self.activation().vm).cast() }
    }
}

/// The field that stands for an element.
const NO_FIELD: i64 = -1;

fn variable(base: usize, field: i64, index: u32) -> Variable {
    match (base, FieldId(field as u32)) {
        _ if field == NO_FIELD => Variable::Element { array: base, index: index as usize },
        (0, field) => Variable::Static(field),
        (object, field) => Variable::Field { object, field },
    }
}

extern "C" fn load<V: Objects>(caller: &Caller<V>, base: usize, field: i64, index: u32) -> u64 {
    caller.vm().load(variable(base, field, index)).bits()
}

/// The value comes in the register of integers, and its upper half may be undefined.
extern "C" fn store<V: Objects>(caller: &Caller<V>, base: usize, field: i64, index: u32, bits: u64, kind: u32) {
    let value = match kind {
        _ if kind == Kind::Int as u32 => Slot::Int(bits as i32),
        _ if kind == Kind::Long as u32 => Slot::Long(bits.cast_signed()),
        _ if kind == Kind::Float as u32 => Slot::Float(bits as u32),
        _ if kind == Kind::Double as u32 => Slot::Double(bits),
        _ => Slot::Reference(bits as usize),
    };
    caller.vm().store(variable(base, field, index), value);
}

extern "C" fn length<V: Objects>(caller: &Caller<V>, array: usize) -> i32 {
    caller.vm().length(array)
}

extern "C" fn class_of<V: Objects>(caller: &Caller<V>, object: usize) -> u32 {
    caller.vm().class_of(object).0
}

extern "C" fn element_class_of<V: Objects>(caller: &Caller<V>, class: u32) -> u32 {
    if let Shape::ReferenceArray(element) = caller.vm().class(ClassId(class)).shape { element.0 } else { class }
}

extern "C" fn is_subtype<V: Objects>(caller: &Caller<V>, class: u32, target: u32) -> u32 {
    caller.vm().is_subtype(ClassId(class), ClassId(target)).into()
}

extern "C" fn dispatch<V: Objects>(caller: &Caller<V>, receiver: usize, method: u32) -> usize {
    let (vm, runtime) = (caller.vm(), caller.activation().runtime);
    runtime.entry_for(vm, vm.dispatch(receiver, MethodId(method))).address()
}

extern "C" fn unlock<V: Objects>(caller: &Caller<V>, object: usize) {
    caller.vm().unlock(object);
}

extern "C-unwind" fn lock<V: Objects>(vm: &V, &[object]: &[u64; 1]) -> u64 {
    vm.lock(object as usize);
    0
}

extern "C-unwind" fn allocate<V: Objects>(vm: &V, &[class, length]: &[u64; 2]) -> u64 {
    vm.make_object(ClassId(class as u32), length as u32 as usize).unwrap_or(0) as u64
}

extern "C-unwind" fn new_exception<V: Objects>(vm: &V, &[number, first, second]: &[u64; 3]) -> u64 {
    vm.new_exception(VmException::ALL[number as u32 as usize], [first as i32, second as i32]).unwrap_or(0) as u64
}

/// Calls one of the leaves above.
fn call(
    b: &mut Builder<'_>,
    (name, function): (&'static str, *const ()),
    effect: HelperEffect,
    result: Option<Kind>,
    arguments: &[NodeId],
) -> NodeId {
    let helper = Helper { name: name.into(), address: function.expose_provenance() as u64, effect, result };
    let thread = b.pure(Op::Thread, &[]);
    b.call_helper(&helper, &[&[thread], arguments].concat())
}

/// Calls a leaf whose int depends on its arguments alone.
fn ask(b: &mut Builder<'_>, leaf: (&'static str, *const ()), arguments: &[NodeId]) -> NodeId {
    call(b, leaf, HelperEffect::Pure, Some(Kind::Int), arguments)
}

/// The arguments that [`variable`] takes.
fn locate(b: &mut Builder<'_>, access: Access, base: Option<NodeId>, index: Option<NodeId>) -> [NodeId; 3] {
    let field = if let Location::Field(field) = access.location { field.0.into() } else { NO_FIELD };
    [base.unwrap_or_else(|| b.zero(Kind::Ref)), b.long(field), index.unwrap_or_else(|| b.int(0))]
}

impl<V: Objects> HeapCalls for ObjectCalls<'_, V> {
    fn load(&self, b: &mut Builder<'_>, access: Access, base: Option<NodeId>, index: Option<NodeId>) -> NodeId {
        let arguments = locate(b, access, base, index);
        let (kind, is_float) = match Kind::of(access.kind) {
            Some(Kind::Float) => (Some(Kind::Int), true),
            Some(Kind::Double) => (Some(Kind::Long), true),
            kind => (kind, false),
        };
        let bits = call(b, ("load", load::<V> as _), HelperEffect::Leaf, kind, &arguments);
        if is_float { b.pure(Op::Reinterpret, &[bits]) } else { bits }
    }

    fn store(&self, b: &mut Builder<'_>, access: Access, base: Option<NodeId>, index: Option<NodeId>, value: NodeId) {
        let ([base, field, index], kind) = (locate(b, access, base, index), b.graph.kind(value));
        let bits = if kind.is_float() { b.pure(Op::Reinterpret, &[value]) } else { value };
        let arguments = [base, field, index, bits, b.int(kind as i32)];
        call(b, ("store", store::<V> as _), HelperEffect::HeapLeaf, None, &arguments);
    }

    fn length(&self, b: &mut Builder<'_>, array: NodeId) -> NodeId {
        ask(b, ("length", length::<V> as _), &[array])
    }
}

impl<V: Objects> Lowering for ObjectCalls<'_, V> {
    fn machine(&self) -> &Machine {
        self.0.machine()
    }

    fn sequences(&self) -> &dyn Sequences {
        &StandardSequences
    }

    fn heap_calls(&self) -> Option<&dyn HeapCalls> {
        Some(self)
    }

    fn class_of(&self, b: &mut Builder<'_>, object: NodeId) -> Lowered {
        Ok(ask(b, ("class_of", class_of::<V> as _), &[object]))
    }

    fn element_class_of(&self, b: &mut Builder<'_>, array_class: NodeId) -> Lowered {
        Ok(ask(b, ("element_class_of", element_class_of::<V> as _), &[array_class]))
    }

    fn subtype_test(&self, b: &mut Builder<'_>, class: NodeId, target: NodeId) -> Lowered {
        Ok(ask(b, ("is_subtype", is_subtype::<V> as _), &[class, target]))
    }

    fn allocate(&self, b: &mut Builder<'_>, class: ClassId, length: Option<NodeId>) -> Lowered {
        let arguments = [b.int(class.0.cast_signed()), length.unwrap_or_else(|| b.int(0))];
        Ok(b.call_allocator(&slow_path("allocate", allocate::<V>, Some(Kind::Ref)), &arguments))
    }

    fn new_exception(&self, b: &mut Builder<'_>, exception: VmException, operands: &[NodeId]) -> Lowered {
        let mut arguments = [b.int(exception as i32), b.int(0), b.int(0)];
        arguments[1..=operands.len()].copy_from_slice(operands);
        let object = b.call_allocator(&slow_path("new_exception", new_exception::<V>, Some(Kind::Ref)), &arguments);
        Ok(b.world
            .exception_class(exception)
            .map_or(object, |class| b.cast(object, Type::Ref(RefType::exactly(class)))))
    }

    fn lock(&self, b: &mut Builder<'_>, object: NodeId, _: u32) -> Lowered<()> {
        b.call_helper(&slow_path("lock", lock::<V>, None), &[object]);
        Ok(())
    }

    fn unlock(&self, b: &mut Builder<'_>, object: NodeId, _: u32) -> Lowered<()> {
        call(b, ("unlock", unlock::<V> as _), HelperEffect::HeapLeaf, None, &[object]);
        Ok(())
    }

    fn call_target(&self, b: &mut Builder<'_>, site: CallSite, receiver: Option<NodeId>) -> Lowered<Option<NodeId>> {
        match receiver.filter(|_| matches!(site.dispatch, Dispatch::Virtual | Dispatch::Interface)) {
            Some(receiver) => {
                let arguments = [receiver, b.int(site.target.0.cast_signed())];
                Ok(Some(call(b, ("dispatch", dispatch::<V> as _), HelperEffect::Leaf, Some(Kind::Long), &arguments)))
            }
            None => self.0.call_target(b, site, receiver),
        }
    }

    fn math_function(&self, function: MathFunction) -> Lowered<Helper> {
        self.0.math_function(function)
    }
}
