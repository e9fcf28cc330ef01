//! Turns bytes into a [`ClassFile`], with the format checks of JVMS 4.8.

mod attributes;
pub(crate) mod constants;
mod flags;
mod input;

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use self::constants::PoolReader;
pub(crate) use self::input::Input;
use crate::names::{self, CLASS_INITIALIZER, OBJECT};
use crate::{AccessFlags, ClassFile, Constant, ConstantPool, Field, Method, Name};

/// The major versions that can be read: Java 1.1 to 25.
pub const MAJOR_VERSIONS: RangeInclusive<u16> = 45..=69;
pub(crate) const MAGIC: [u8; 4] = [0xca, 0xfe, 0xba, 0xbe];

/// Why some bytes are not a class.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    /// The file or one of its attributes ends too soon.
    #[error("truncated class file")]
    Truncated,
    /// What Java reports as `UnsupportedClassVersionError`.
    #[error("class file version {major}.{minor} is not supported (45 to {} are)", MAJOR_VERSIONS.end())]
    UnsupportedVersion {
        /// The file's major version.
        major: u16,
        /// The file's minor version.
        minor: u16,
    },
    /// Any other broken rule.
    #[error("malformed class file: {0}")]
    Malformed(String),
}

type Result<T> = std::result::Result<T, FormatError>;

macro_rules! malformed {
    ($($message:tt)*) => { $crate::FormatError::Malformed(format!($($message)*)) };
}
use malformed;

impl ClassFile {
    /// Reads a class or interface. Classes that use preview features are read too; module descriptors are not.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let input = &mut Input(bytes);
        if input.array()? != MAGIC {
            return Err(malformed!("it does not start with 0xCAFEBABE"));
        }
        let (minor, major) = (input.u16()?, input.u16()?);
        let is_preview = minor == u16::MAX && major == *MAJOR_VERSIONS.end();
        if !MAJOR_VERSIONS.contains(&major) || major >= 56 && minor != 0 && !is_preview {
            return Err(FormatError::UnsupportedVersion { major, minor });
        }
        let reader = Reader { pool: PoolReader::read(input, major)?, version: major };
        let mut class = Self { major_version: major, minor_version: minor, ..Self::default() };
        reader.header(input, &mut class)?;
        let (in_interface, mut declared) = (class.flags.is_interface(), FxHashSet::default());
        class.fields = input.list(|input| reader.field(input, in_interface, &mut declared))?;
        class.methods = input.list(|input| reader.method(input, in_interface, &mut declared))?;
        reader.class_attributes(input, &mut class)?;
        if !input.0.is_empty() {
            return Err(malformed!("there are extra bytes at its end"));
        }
        for entry in &reader.pool.entries {
            if let Constant::Dynamic(dynamic) | Constant::InvokeDynamic(dynamic) = entry
                && usize::from(dynamic.bootstrap) >= class.bootstrap_methods.len()
            {
                return Err(malformed!("bootstrap method {} is missing", dynamic.bootstrap));
            }
        }
        class.pool = ConstantPool(reader.pool.entries.into());
        Ok(class)
    }
}

/// The names and descriptors of the members read so far.
type Declared = FxHashSet<(u16, u16)>;

struct Reader {
    pool: PoolReader,
    version: u16,
}

impl Reader {
    fn header(&self, input: &mut Input<'_>, class: &mut ClassFile) -> Result<()> {
        class.flags = AccessFlags::from_bits_retain(input.u16()?);
        if class.flags.is_interface() && self.version < 50 {
            class.flags |= AccessFlags::ABSTRACT;
        }
        if self.version >= 53 && class.flags.contains(AccessFlags::MODULE) {
            return Err(malformed!("it describes a module, not a class"));
        }
        if !flags::fit_class(class.flags, self.version) {
            return Err(malformed!("the class has the illegal flags {:#06x}", class.flags.bits()));
        }
        class.name = self.non_array_class(input.u16()?)?;
        class.superclass = optional(input.u16()?, |index| self.non_array_class(index))?;
        if class.superclass.is_none() != (&*class.name == OBJECT) {
            return Err(malformed!("{OBJECT} must be the only class without a superclass"));
        }
        if class.flags.is_interface() && class.superclass.as_deref() != Some(OBJECT) {
            return Err(malformed!("an interface's superclass must be {OBJECT}"));
        }
        class.interfaces = input.list(|input| self.non_array_class(input.u16()?))?;
        let mut seen = FxHashSet::default();
        match class.interfaces.iter().find(|&name| !seen.insert(name)) {
            Some(name) => Err(malformed!("the interface {name} is listed twice")),
            None => Ok(()),
        }
    }

    fn non_array_class(&self, index: u16) -> Result<Name> {
        let name = self.pool.class(index)?;
        if name.starts_with('[') { Err(malformed!("the array type {name} stands for a class")) } else { Ok(name) }
    }

    fn member(&self, input: &mut Input<'_>, is_method: bool, seen: &mut Declared) -> Result<(AccessFlags, Name, Name)> {
        let flags = AccessFlags::from_bits_retain(input.u16()?);
        let (name_index, descriptor_index) = (input.u16()?, input.u16()?);
        let (name, descriptor) = self.pool.signature(name_index, descriptor_index, is_method)?;
        if !seen.insert((self.pool.text_identity(name_index), self.pool.text_identity(descriptor_index))) {
            return Err(malformed!("{name} {descriptor} is declared twice"));
        }
        Ok((flags, name, descriptor))
    }

    fn field(&self, input: &mut Input<'_>, in_interface: bool, declared: &mut Declared) -> Result<Field> {
        let (flags, name, descriptor) = self.member(input, false, declared)?;
        if !flags::fit_field(flags, in_interface, self.version) {
            return Err(malformed!("the field {name} has the illegal flags {:#06x}", flags.bits()));
        }
        let mut field = Field { flags, name, descriptor, constant_value: None };
        self.field_attributes(input, &mut field)?;
        Ok(field)
    }

    fn method(&self, input: &mut Input<'_>, in_interface: bool, declared: &mut Declared) -> Result<Method> {
        let (mut flags, name, descriptor) = self.member(input, true, declared)?;
        let is_initializer = &*name == CLASS_INITIALIZER;
        if is_initializer && (flags.is_static() || self.version < 51) {
            flags = AccessFlags::STATIC;
        } else if is_initializer || !flags::fit_method(flags, &name, in_interface, self.version) {
            return Err(malformed!("the method {name} has the illegal flags {:#06x}", flags.bits()));
        }
        let code = self.method_attributes(input)?;
        if code.is_none() != flags.intersects(AccessFlags::ABSTRACT | AccessFlags::NATIVE) {
            return Err(malformed!("the method {name} must have code exactly if it is neither abstract nor native"));
        }
        let slots = names::parameter_slots(&descriptor).unwrap_or_default() + usize::from(!flags.is_static());
        if slots > names::MAX_DIMENSIONS_OR_SLOTS || code.as_ref().is_some_and(|code| slots > code.max_locals.into()) {
            return Err(malformed!("the arguments of {name} do not fit its locals"));
        }
        Ok(Method { flags, name, descriptor, code })
    }
}

/// Follows a pool index that is 0 for "none".
fn optional<T>(index: u16, follow: impl FnOnce(u16) -> Result<T>) -> Result<Option<T>> {
    (index != 0).then(|| follow(index)).transpose()
}
