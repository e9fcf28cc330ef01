//! The questions that a VM answers. No answer may load or initialize a class: `None` is an ordinary answer.

use super::{
    CallLink, ClassId, ClassInfo, Constant, Dispatch, FieldId, FieldInfo, Initialization, JavaKind, MethodId,
    MethodInfo, ObjectId, ObjectInfo, Shape, SiteProfile, Speculation, VmException,
};

/// Methods, their constants and their calls.
#[allow(unused_variables)]
pub trait Methods {
    /// Describes a method.
    fn method(&self, method: MethodId) -> MethodInfo;

    /// The value that `ldc` pushes for this entry of `method`'s constant pool, if it is resolved.
    fn pool_constant(&self, method: MethodId, index: u16) -> Option<Constant> {
        None
    }

    /// The link of the invoke instruction at `bci`. `None` also if linking it would throw.
    fn link_call(&self, method: MethodId, bci: u32) -> Option<CallLink> {
        None
    }

    /// The bcis in `method` of the instructions that the VM wants to run itself. Each becomes an exit to the interpreter,
    /// after which the code stays valid.
    fn declined(&self, method: MethodId) -> Option<Vec<u32>> {
        None
    }

    /// What `linker` calls, an [`InvokeHandle`](super::Intrinsic::InvokeHandle) or a
    /// [`LinkMember`](super::Intrinsic::LinkMember), when its handle or member is this constant.
    fn handle_target(&self, linker: MethodId, handle: ObjectId) -> Option<(MethodId, Dispatch)> {
        None
    }

    /// The bci at which each source line of `method` starts, and its number. Only logs ask for them.
    fn lines(&self, method: MethodId) -> Option<Vec<(u32, u32)>> {
        None
    }

    /// `Math.pow` exactly as the interpreter computes it, so that the compiler may fold it.
    fn pow(&self, base: f64, exponent: f64) -> Option<f64> {
        None
    }
}

/// Classes, fields and objects.
///
/// The methods that describe a handle are called only with handles that the host has given out.
#[allow(unused_variables)]
pub trait Classes {
    /// Describes a class. The default suits a host whose only classes are the holders of static methods.
    fn class(&self, class: ClassId) -> ClassInfo {
        ClassInfo {
            name: format!("class{}", class.0),
            superclass: None,
            shape: Shape::Abstract,
            is_final: false,
            initialization: Initialization::Done,
        }
    }

    /// The class at this entry of `method`'s constant pool, if it is loaded and accessible.
    fn pool_class(&self, method: MethodId, index: u16) -> Option<ClassId> {
        None
    }

    /// The declared class of a reference parameter, or of the result if `parameter` is `None`, if it is loaded.
    fn declared_class(&self, method: MethodId, parameter: Option<usize>) -> Option<ClassId> {
        None
    }

    /// The class of arrays of `element`.
    fn reference_array_class(&self, element: ClassId) -> Option<ClassId> {
        None
    }

    /// The class of arrays of a primitive kind.
    fn primitive_array_class(&self, element: JavaKind) -> Option<ClassId> {
        None
    }

    /// The class of an exception that the VM throws, if it is ready to have instances.
    fn exception_class(&self, exception: VmException) -> Option<ClassId> {
        None
    }

    /// Whether `class` is assignable to `target`.
    fn is_subtype(&self, class: ClassId, target: ClassId) -> bool {
        class == target
    }

    /// The method that a call of `method` runs on an instance of exactly `class`. `None` if the call would throw.
    fn select_method(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        None
    }

    /// The one method that a call of `method` runs on every loaded subtype of `class` that can have instances.
    /// A host that answers must honour [`Assumption::UniqueTarget`](super::Assumption::UniqueTarget).
    fn unique_target(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        None
    }

    /// The field that the instruction at `bci` accesses. `None` also if linking it would throw.
    fn link_field(&self, method: MethodId, bci: u32) -> Option<FieldId> {
        None
    }

    /// Describes a field.
    fn field(&self, field: FieldId) -> FieldInfo {
        unreachable!("the host gave out {field:?} but does not describe fields")
    }

    /// Whether the instances of `class` and its subclasses stand for vectors. Calls that pass them are then inlined, and
    /// a variable that holds one is taken to keep its class.
    fn holds_vector(&self, class: ClassId) -> bool {
        false
    }

    /// All fields of an instance of a concrete class, inherited ones too, in the order in which
    /// [`VirtualObject::Object`](super::VirtualObject::Object) gives their values. With `None`, its instances are always
    /// allocated, as they must be if the collector treats them specially.
    fn instance_fields(&self, class: ClassId) -> Option<Vec<FieldId>> {
        None
    }

    /// The value of a field that can never change again; `object` is `None` for a static one.
    fn constant_field(&self, field: FieldId, object: Option<ObjectId>) -> Option<Constant> {
        None
    }

    /// The value of an element that can never change again. `index` may be out of bounds.
    fn constant_element(&self, array: ObjectId, index: i32) -> Option<Constant> {
        None
    }

    /// Describes a constant object.
    fn object(&self, object: ObjectId) -> ObjectInfo {
        unreachable!("the host gave out {object:?} but does not describe objects")
    }

    /// The object that a static synchronized method of `class` locks.
    fn class_object(&self, class: ClassId) -> Option<ObjectId> {
        None
    }

    /// The class whose [`Classes::class_object`] this is. It may be any object.
    fn mirrored_class(&self, object: ObjectId) -> Option<ClassId> {
        None
    }
}

/// What was seen at run time. Without profiles the compiler estimates frequencies and prunes nothing.
#[allow(unused_variables)]
pub trait Profiles {
    /// Whether `method` has run enough that what it has never done is unlikely to happen.
    fn is_mature(&self, method: MethodId) -> bool {
        false
    }

    /// How often `method` was entered while its profile was being counted; 0 if that is not known.
    fn invocations(&self, method: MethodId) -> u64 {
        0
    }

    /// The bytes of the code that this compiler has made for `method`, or 0. A method with much is less often inlined.
    fn code_bytes(&self, method: MethodId) -> u32 {
        0
    }

    /// What was seen at a branch, switch, call, type test or array store.
    fn site_profile(&self, method: MethodId, bci: u32) -> Option<SiteProfile> {
        None
    }

    /// All in the bytecode of `method` of which [`Profiles::has_failed`] holds. Only logs ask for them.
    fn failures(&self, method: MethodId) -> Option<Vec<Speculation>> {
        None
    }

    /// Whether a trap with this name has been taken.
    fn has_failed(&self, speculation: Speculation) -> bool {
        false
    }
}

/// Everything that a VM answers.
pub trait Host: Methods + Classes + Profiles {}

impl<T: Methods + Classes + Profiles> Host for T {}
