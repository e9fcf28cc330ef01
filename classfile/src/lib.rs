//! Reads, verifies and finds JVM class files.
//!
//! - [`ClassFile::parse`] reads one class, with the format checks of JVMS 4.8.
//! - [`ClassPath`] finds classes in folders, jars and a JDK's image.
//! - [`resolution`] resolves and selects members, over any host's classes.
//! - [`verify`] proves that its code is type-safe.
//! - [`assemble`] makes a class from text, for tests.
//! - [`jdk`] finds a JDK and runs its `javac`.

#![forbid(unsafe_code)]

mod assembler;
mod class;
mod classpath;
pub mod jdk;
pub mod names;
mod pool;
mod reader;
pub mod resolution;
pub mod verify;

pub use assembler::{AssemblyError, assemble};
pub use class::*;
pub use classpath::{ClassPath, ClassPathError, Jar, MAX_CLASS_BYTES, Manifest, Source, read_class_file};
pub use pool::{Constant, ConstantPool, DynamicRef, JavaString, MemberRef, MethodHandle, ReferenceKind};
pub use reader::{FormatError, MAJOR_VERSIONS};

/// A name or descriptor in the JVM's internal form, such as `java/lang/String`, `[I` or `(I)V`.
pub type Name = std::sync::Arc<str>;
