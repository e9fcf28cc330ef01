//! The constant pool, with every cross reference already followed.

use std::sync::Arc;

use crate::Name;

/// A string of UTF-16 units, which unlike a Rust string may hold lone surrogates.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct JavaString {
    text: Name,
    /// The units, kept only if `text` cannot hold them.
    exact: Option<Arc<[u16]>>,
}

impl JavaString {
    /// Decodes modified UTF-8 (JVMS 4.4.7). Old class files may spell a unit in more bytes than it needs.
    pub(crate) fn decode(bytes: &[u8], allow_overlong: bool) -> Option<Self> {
        if bytes.iter().all(|byte| (1..0x80).contains(byte)) {
            return Some(Self { text: str::from_utf8(bytes).ok()?.into(), exact: None });
        }
        let mut units = Vec::with_capacity(bytes.len());
        let mut bytes = bytes.iter().map(|&byte| u16::from(byte));
        while let Some(first) = bytes.next() {
            let mut six_bits = || bytes.next().filter(|byte| byte & 0xc0 == 0x80).map(|byte| byte & 0x3f);
            units.push(match first {
                0x01..=0x7f => first,
                0xc0..=0xdf => Some((first & 0x1f) << 6 | six_bits()?)
                    .filter(|&unit| allow_overlong || unit == 0 || unit >= 0x80)?,
                0xe0..=0xef => Some((first & 0x0f) << 12 | six_bits()? << 6 | six_bits()?)
                    .filter(|&unit| allow_overlong || unit >= 0x800)?,
                _ => return None,
            });
        }
        Some(match String::from_utf16(&units) {
            Ok(text) => Self { text: text.into(), exact: None },
            Err(_) => Self { text: String::from_utf16_lossy(&units).into(), exact: Some(units.into()) },
        })
    }

    /// The text, with U+FFFD for each lone surrogate.
    pub fn text(&self) -> &Name {
        &self.text
    }

    /// The exact UTF-16 units.
    pub fn to_utf16(&self) -> Vec<u16> {
        self.exact.as_ref().map_or_else(|| self.text.encode_utf16().collect(), |units| units.to_vec())
    }
}

/// A symbolic reference to a field or method.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemberRef {
    /// The class in which the search starts. For a method this may be an array class.
    pub class: Name,
    /// The pool index of that class.
    pub class_index: u16,
    /// The member's name.
    pub name: Name,
    /// The member's descriptor.
    pub descriptor: Name,
    /// Whether the entry is an `InterfaceMethodref`.
    pub is_interface: bool,
}

/// What a method handle does with its member (JVMS 5.4.3.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReferenceKind {
    /// Reads an instance field.
    GetField = 1,
    /// Reads a static field.
    GetStatic,
    /// Writes an instance field.
    PutField,
    /// Writes a static field.
    PutStatic,
    /// Calls like `invokevirtual`.
    InvokeVirtual,
    /// Calls like `invokestatic`.
    InvokeStatic,
    /// Calls like `invokespecial`.
    InvokeSpecial,
    /// Allocates and calls a constructor.
    NewInvokeSpecial,
    /// Calls like `invokeinterface`.
    InvokeInterface,
}

/// A symbolic reference to a method handle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MethodHandle {
    /// What the handle does.
    pub kind: ReferenceKind,
    /// The field or method.
    pub member: MemberRef,
    /// The pool index of the field or method.
    pub member_index: u16,
}

/// A symbolic reference to a dynamically computed constant or call site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DynamicRef {
    /// A valid index into [`crate::ClassFile::bootstrap_methods`].
    pub bootstrap: u16,
    /// The name passed to the bootstrap method.
    pub name: Name,
    /// The constant's field descriptor, or the call site's method descriptor.
    pub descriptor: Name,
}

/// An entry of the constant pool.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// Index 0, the index after a `long` or `double`, or one out of range.
    Unusable,
    /// Text that other entries refer to.
    Utf8(JavaString),
    /// An `int`.
    Integer(i32),
    /// A `float`.
    Float(f32),
    /// A `long`.
    Long(i64),
    /// A `double`.
    Double(f64),
    /// A class name or an array descriptor.
    Class(Name),
    /// A string literal.
    String(JavaString),
    /// A field.
    Field(MemberRef),
    /// A method of a class or of an interface.
    Method(MemberRef),
    /// A name and a descriptor that other entries refer to.
    NameAndType(Name, Name),
    /// A method handle.
    MethodHandle(MethodHandle),
    /// A method type, as a descriptor.
    MethodType(Name),
    /// A dynamically computed constant.
    Dynamic(DynamicRef),
    /// A dynamically computed call site.
    InvokeDynamic(DynamicRef),
}

impl Constant {
    /// The descriptor of the value that `ldc` pushes for this entry, if it is loadable.
    pub fn loaded_type(&self) -> Option<&str> {
        Some(match self {
            Self::Integer(_) => "I",
            Self::Float(_) => "F",
            Self::Long(_) => "J",
            Self::Double(_) => "D",
            Self::Class(_) => "Ljava/lang/Class;",
            Self::String(_) => "Ljava/lang/String;",
            Self::MethodHandle(_) => "Ljava/lang/invoke/MethodHandle;",
            Self::MethodType(_) => "Ljava/lang/invoke/MethodType;",
            Self::Dynamic(constant) => &constant.descriptor,
            _ => return None,
        })
    }
}

/// A class's constant pool. Clones share the entries.
#[derive(Clone, Debug, Default)]
pub struct ConstantPool(pub(crate) Arc<[Constant]>);

macro_rules! typed_entries {
    ($($getter:ident $variant:ident $type:ty),*) => {
        $(
            #[doc = concat!("The entry at `index`, if it is a [`Constant::", stringify!($variant), "`].")]
            pub fn $getter(&self, index: u16) -> Option<&$type> {
                if let Constant::$variant(entry) = self.get(index) { Some(entry) } else { None }
            }
        )*
    };
}

impl ConstantPool {
    /// All entries, by index.
    pub fn entries(&self) -> &[Constant] {
        &self.0
    }

    /// The entry at `index`.
    pub fn get(&self, index: u16) -> &Constant {
        self.0.get(usize::from(index)).unwrap_or(&Constant::Unusable)
    }

    typed_entries!(utf8 Utf8 JavaString, class Class Name, string String JavaString, field Field MemberRef,
        method Method MemberRef, method_handle MethodHandle MethodHandle, method_type MethodType Name,
        invoke_dynamic InvokeDynamic DynamicRef);
}
