//! What a class file holds, as owned data.

use std::sync::Arc;

use crate::{ConstantPool, MethodHandle, Name};

bitflags::bitflags! {
    /// The access flags of a class, field or method. Some bits have one meaning for each.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AccessFlags: u16 {
        /// Accessible everywhere.
        const PUBLIC = 0x0001;
        /// Accessible in the nest.
        const PRIVATE = 0x0002;
        /// Accessible in the package and in subclasses.
        const PROTECTED = 0x0004;
        /// Belongs to the class, not to an instance.
        const STATIC = 0x0008;
        /// Never subclassed, overridden or assigned again.
        const FINAL = 0x0010;
        /// A method that holds its receiver's monitor.
        const SYNCHRONIZED = 0x0020;
        /// A class with today's meaning of `invokespecial`.
        const SUPER = 0x0020;
        /// A volatile field.
        const VOLATILE = 0x0040;
        /// A bridge method.
        const BRIDGE = 0x0040;
        /// A transient field.
        const TRANSIENT = 0x0080;
        /// A method of variable arity.
        const VARARGS = 0x0080;
        /// A method that the VM implements.
        const NATIVE = 0x0100;
        /// An interface.
        const INTERFACE = 0x0200;
        /// An abstract class or method.
        const ABSTRACT = 0x0400;
        /// A `strictfp` method.
        const STRICT = 0x0800;
        /// Not present in the source.
        const SYNTHETIC = 0x1000;
        /// An annotation interface.
        const ANNOTATION = 0x2000;
        /// An enum class or constant.
        const ENUM = 0x4000;
        /// A module descriptor.
        const MODULE = 0x8000;
    }
}

macro_rules! flag_tests {
    ($($test:ident $flag:ident),*) => {
        impl AccessFlags {
            $(
                #[doc = concat!("Whether [`Self::", stringify!($flag), "`] is set.")]
                pub fn $test(self) -> bool {
                    self.contains(Self::$flag)
                }
            )*
        }
    };
}
flag_tests!(is_public PUBLIC, is_private PRIVATE, is_protected PROTECTED, is_static STATIC, is_final FINAL,
    is_synchronized SYNCHRONIZED, is_volatile VOLATILE, is_native NATIVE, is_interface INTERFACE, is_abstract ABSTRACT);

/// A class or interface that has passed the format checks. Its code has not been verified.
#[derive(Clone, Debug, Default)]
pub struct ClassFile {
    /// The major version, within [`crate::MAJOR_VERSIONS`].
    pub major_version: u16,
    /// The minor version.
    pub minor_version: u16,
    /// The constant pool.
    pub pool: ConstantPool,
    /// The class's flags.
    pub flags: AccessFlags,
    /// The class's name.
    pub name: Name,
    /// The superclass, which only `java/lang/Object` lacks.
    pub superclass: Option<Name>,
    /// The direct superinterfaces.
    pub interfaces: Vec<Name>,
    /// The declared fields.
    pub fields: Vec<Field>,
    /// The declared methods.
    pub methods: Vec<Method>,
    /// The name of the source file.
    pub source_file: Option<Name>,
    /// What [`crate::DynamicRef::bootstrap`] indexes.
    pub bootstrap_methods: Vec<BootstrapMethod>,
    /// The class that this one claims as the host of its nest.
    pub nest_host: Option<Name>,
    /// The classes that may claim this one as their host.
    pub nest_members: Vec<Name>,
    /// The nested classes that the constant pool names.
    pub inner_classes: Vec<InnerClass>,
    /// The class around a local or anonymous class.
    pub enclosing_class: Option<Name>,
    /// The components, if this is a record.
    pub record_components: Option<Vec<RecordComponent>>,
    /// The permitted subclasses, if this class is sealed.
    pub permitted_subclasses: Option<Vec<Name>>,
}

impl ClassFile {
    /// The index in [`Self::fields`] of the field with this name and descriptor.
    pub fn field_index(&self, name: &str, descriptor: &str) -> Option<usize> {
        self.fields.iter().position(|field| *field.name == *name && *field.descriptor == *descriptor)
    }

    /// The index in [`Self::methods`] of the method with this name and descriptor.
    pub fn method_index(&self, name: &str, descriptor: &str) -> Option<usize> {
        self.methods.iter().position(|method| *method.name == *name && *method.descriptor == *descriptor)
    }

    /// Whether `method`, declared here, takes any descriptor at its call sites (JVMS 2.9.3).
    pub fn is_signature_polymorphic(&self, method: &Method) -> bool {
        matches!(&*self.name, "java/lang/invoke/MethodHandle" | "java/lang/invoke/VarHandle")
            && method.flags.contains(AccessFlags::NATIVE | AccessFlags::VARARGS)
            && method.descriptor.starts_with("([Ljava/lang/Object;)")
    }
}

/// A declared field.
#[derive(Clone, Debug)]
pub struct Field {
    /// The field's flags.
    pub flags: AccessFlags,
    /// The field's name.
    pub name: Name,
    /// The field's type.
    pub descriptor: Name,
    /// The pool index of a static field's initial value, which is of the field's type.
    pub constant_value: Option<u16>,
}

/// A declared method.
#[derive(Clone, Debug)]
pub struct Method {
    /// The method's flags. A class initializer has exactly `STATIC`.
    pub flags: AccessFlags,
    /// The method's name.
    pub name: Name,
    /// The parameter and return types.
    pub descriptor: Name,
    /// The body, which exactly the native and abstract methods lack.
    pub code: Option<Code>,
}

/// A method's body.
#[derive(Clone, Debug)]
pub struct Code {
    /// The most slots on the operand stack.
    pub max_stack: u16,
    /// The number of local slots, which is enough for the arguments.
    pub max_locals: u16,
    /// The instructions: 1 to 65,535 bytes.
    pub bytecode: Arc<[u8]>,
    /// The exception table, in search order.
    pub handlers: Vec<Handler>,
    /// The line tables, merged and sorted by offset.
    pub lines: Vec<LineNumber>,
    /// The body of the `StackMapTable` attribute. The verifier decodes it, as its faults are verification errors.
    pub stack_map_table: Option<Arc<[u8]>>,
}

impl Code {
    /// The source line of the instruction at `bci`.
    pub fn line_at(&self, bci: u32) -> Option<u16> {
        let after = self.lines.partition_point(|entry| u32::from(entry.start) <= bci);
        self.lines[..after].last().map(|entry| entry.line)
    }
}

/// An entry of an exception table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    /// The first offset covered.
    pub start: u16,
    /// The offset just past the last one covered.
    pub end: u16,
    /// The offset of the handler's code.
    pub target: u16,
    /// The pool index of the class caught; `None` catches everything.
    pub catch_type: Option<u16>,
}

/// An entry of a line table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineNumber {
    /// The offset at which the line starts.
    pub start: u16,
    /// The line in the source file.
    pub line: u16,
}

/// How a dynamic constant or call site is linked.
#[derive(Clone, Debug)]
pub struct BootstrapMethod {
    /// The method to call.
    pub method: MethodHandle,
    /// The pool indices of its static arguments, each a loadable constant.
    pub arguments: Vec<u16>,
}

/// An entry of the `InnerClasses` attribute.
#[derive(Clone, Debug)]
pub struct InnerClass {
    /// The nested class.
    pub inner: Name,
    /// The class of which it is a member, unless it is local or anonymous.
    pub outer: Option<Name>,
    /// Its name in the source, unless it is anonymous.
    pub simple_name: Option<Name>,
    /// Its flags in the source.
    pub flags: AccessFlags,
}

/// A component of a record.
#[derive(Clone, Debug)]
pub struct RecordComponent {
    /// The component's name.
    pub name: Name,
    /// The component's type.
    pub descriptor: Name,
}
