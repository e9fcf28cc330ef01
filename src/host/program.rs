//! Descriptions of methods, classes, fields and constants.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{JavaKind, Numeric, Signature};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        ///
        /// The host chooses the number. Two handles are equal exactly when they name the same thing.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(pub u32);
    )*};
}

handles! {
    /// Names a method.
    MethodId,
    /// Names a loaded class, interface or array class.
    ClassId,
    /// Names a field.
    FieldId,
    /// Names an object that compiled code may embed. It stays valid when the object moves.
    ObjectId,
}

/// A method.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MethodInfo {
    /// The class that declares it.
    pub holder: ClassId,
    /// The name for people, as in `java.lang.String::length`.
    pub name: String,
    /// The descriptor, as in `(I)J`.
    pub descriptor: String,
    /// The kinds in the descriptor.
    pub signature: Signature,
    /// Whether it has no receiver.
    pub is_static: bool,
    /// Whether it locks its receiver or class.
    pub is_synchronized: bool,
    /// Its verified bytecode; `None` if it is abstract or native.
    pub code: Option<Code>,
    /// Whether the host insists on inlining it, or forbids that.
    pub inlining: InlineHint,
    /// What the compiler may put in the place of a call to it.
    pub intrinsic: Option<Intrinsic>,
}

impl MethodInfo {
    /// The kinds of the receiver, if there is one, and of the parameters.
    pub fn argument_kinds(&self) -> impl Iterator<Item = JavaKind> + '_ {
        (!self.is_static).then_some(JavaKind::Reference).into_iter().chain(self.signature.parameters.iter().copied())
    }
}

/// A method's `Code` attribute. The compiler trusts it to be verified.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Code {
    /// The instructions.
    pub bytes: Arc<[u8]>,
    /// The number of local slots.
    pub max_locals: u16,
    /// The exception table, in the order of the search.
    pub handlers: Vec<Handler>,
}

/// One row of an exception table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handler {
    /// The first bci covered.
    pub start: u32,
    /// The first bci past those covered.
    pub end: u32,
    /// The bci of the handler.
    pub target: u32,
    /// The constant pool index of the class caught, or 0 for any.
    pub class_index: u16,
}

/// The host's say in inlining.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum InlineHint {
    /// The compiler decides.
    #[default]
    None,
    /// Inline whatever the size.
    Always,
    /// Never inline.
    Never,
    /// The bytecode is not what the method does. It is never inlined, and is compiled as its [`Intrinsic`], which
    /// must have no effect.
    Misleading,
}

/// A method whose meaning the compiler knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Intrinsic {
    /// `valueOf` of one of the eight boxes.
    Box(BoxInfo),
    /// A function of numbers.
    Numeric(Numeric),
    /// `System.arraycopy`.
    ArrayCopy,
    /// `checkIndex`, whose first two arguments are an index and a length.
    CheckIndex,
    /// `Object.getClass`, for a host that has [`Lowering::mirror_of`](crate::lowering::Lowering::mirror_of).
    GetClass,
    /// One that the host builds itself, in [`Lowering::intrinsic`](crate::lowering::Lowering::intrinsic).
    Host(u32),
    /// Like `Host`, for one that must not be repeated. After its first effect it may neither trap nor reach a safepoint.
    HostEffect(u32),
    /// Calls what its first argument, a method handle, stands for, with all of its arguments.
    InvokeHandle,
    /// Calls the method that its last argument names, with the others.
    LinkMember,
}

impl Intrinsic {
    /// The intrinsic of a standard method, given its class as in `java/lang/Math`. Boxes need the host's
    /// [`BoxInfo`], so they are found by [`Intrinsic::boxed_kind`].
    pub fn standard(class: &str, name: &str, descriptor: &str) -> Option<Self> {
        Some(match (class, name) {
            ("java/lang/System", "arraycopy") => Self::ArrayCopy,
            ("java/lang/Object", "getClass") => Self::GetClass,
            ("java/util/Objects" | "jdk/internal/util/Preconditions", "checkIndex") => Self::CheckIndex,
            _ => Self::Numeric(Numeric::standard(class.strip_prefix("java/lang/")?, name, descriptor)?),
        })
    }

    /// The kind that a standard method boxes, if it is the `valueOf` of one of the eight boxes.
    pub fn boxed_kind(class: &str, name: &str, descriptor: &str) -> Option<JavaKind> {
        let kind = match class.strip_prefix("java/lang/")? {
            "Boolean" => JavaKind::Boolean,
            "Byte" => JavaKind::Byte,
            "Character" => JavaKind::Char,
            "Short" => JavaKind::Short,
            "Integer" => JavaKind::Int,
            "Long" => JavaKind::Long,
            "Float" => JavaKind::Float,
            "Double" => JavaKind::Double,
            _ => return None,
        };
        (name == "valueOf" && Signature::parse(descriptor)?.parameters[..] == [kind]).then_some(kind)
    }
}

/// What a boxing method makes. The box's class is the method's holder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoxInfo {
    /// The field that holds the value.
    pub value: FieldId,
    /// Which boxes are shared.
    pub cache: BoxCache,
}

/// Which results of a boxing method are shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BoxCache {
    /// The host does not say, so a box that escapes is made by a plain call.
    Unknown,
    /// None: every box is new.
    None,
    /// Those from `low` to `high`, which stand in that order in `array`.
    #[allow(missing_docs)]
    Range { array: ObjectId, low: i32, high: i32 },
    /// The two boxes of `false` and `true`.
    Booleans([ObjectId; 2]),
}

/// How a call finds the code to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Dispatch {
    /// There is no receiver.
    Static,
    /// The target is known, and has a receiver.
    Direct,
    /// The receiver's class selects among the overrides of a class's method.
    Virtual,
    /// The receiver's class selects among the implementations of an interface's method.
    Interface,
}

/// A linked call site.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallLink {
    /// The resolved method; for `invokespecial`, the selected one.
    pub target: MethodId,
    /// [`Dispatch::Direct`] also where the target cannot be overridden.
    pub dispatch: Dispatch,
    /// The class that the site names. If that is an interface, the compiler checks that the receiver implements it.
    pub named_class: ClassId,
    /// The site's own signature, where it is not the target's.
    pub signature: Option<Signature>,
    /// A constant that is passed after the site's arguments.
    pub appendix: Option<ObjectId>,
}

/// A loaded class.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClassInfo {
    /// The name for people, as in `java.lang.String` or `int[]`.
    pub name: String,
    /// The direct superclass: `Object` for interfaces and arrays, and `None` only for `Object`.
    pub superclass: Option<ClassId>,
    /// What sort of class it is.
    pub shape: Shape,
    /// Whether it is declared final. This is ignored for arrays.
    pub is_final: bool,
    /// How far it is initialized.
    pub initialization: Initialization,
}

/// The sorts of class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// A class that can have instances.
    Concrete,
    /// An abstract class.
    Abstract,
    /// An interface.
    Interface,
    /// An array of a primitive kind.
    PrimitiveArray(JavaKind),
    /// An array of references to this class.
    ReferenceArray(ClassId),
}

impl Shape {
    /// The kind of the elements, for an array.
    pub fn element_kind(self) -> Option<JavaKind> {
        match self {
            Self::PrimitiveArray(kind) => Some(kind),
            Self::ReferenceArray(_) => Some(JavaKind::Reference),
            _ => None,
        }
    }
}

/// The progress of a class's initialization.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Initialization {
    /// It has not begun, or has failed.
    NotDone,
    /// It is running. Only the class's own static methods may rely on that.
    Running,
    /// Code may use the class without a check.
    Done,
}

/// A field.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FieldInfo {
    /// The class that declares it.
    pub holder: ClassId,
    /// Its simple name.
    pub name: String,
    /// What it holds.
    pub kind: JavaKind,
    /// The declared class of a reference field, if that is loaded.
    pub class: Option<ClassId>,
    /// Whether it belongs to the class.
    pub is_static: bool,
    /// Whether accesses are ordered.
    pub is_volatile: bool,
}

/// An object that is a constant.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ObjectInfo {
    /// Its class.
    pub class: ClassId,
    /// Its length, if it is an array.
    pub length: Option<i32>,
}

/// A value known at compile time. Floating-point numbers are bits, so that equal means identical.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Constant {
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
    Null,
    Object(ObjectId),
}

impl Constant {
    /// Its kind on the operand stack.
    pub fn kind(self) -> JavaKind {
        match self {
            Self::Int(_) => JavaKind::Int,
            Self::Long(_) => JavaKind::Long,
            Self::Float(_) => JavaKind::Float,
            Self::Double(_) => JavaKind::Double,
            Self::Null | Self::Object(_) => JavaKind::Reference,
        }
    }
}

/// An exception that the VM itself throws when a check fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum VmException {
    /// `NullPointerException`. It has no operands.
    NullPointer,
    /// `ArrayIndexOutOfBoundsException`, from the index and the length.
    IndexOutOfBounds,
    /// `ArithmeticException`, for a division by zero. It has no operands.
    DivisionByZero,
    /// `ClassCastException`, from the class words of the object and of the target.
    ClassCast,
    /// `ArrayStoreException`, from the class word of the value.
    ArrayStore,
    /// `NegativeArraySizeException`, from the length.
    NegativeArraySize,
}

impl VmException {
    /// Every exception, in the order of its number.
    pub const ALL: [Self; 6] = [
        Self::NullPointer,
        Self::IndexOutOfBounds,
        Self::DivisionByZero,
        Self::ClassCast,
        Self::ArrayStore,
        Self::NegativeArraySize,
    ];
}
