//! The bytecode verifier (JVMS 4.9 and 4.10).
//!
//! Classes of version 50 and later are checked against their stack maps. Types are inferred for older ones, and for
//! those of version 50 whose stack maps can be read and fail. Both ways share the static constraints and one transfer function.
//!
//! As in every JVM, any object passes for an interface type. So a VM checks at run time the receiver of
//! `invokeinterface`, that of an `invokespecial` in an interface, and the value of `aastore`. It also checks that
//! monitors are balanced, and everything that resolution decides.

mod constraints;
mod frame;
mod inference;
mod members;
mod stack_maps;
mod subroutines;
mod transfer;
mod types;

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::constraints::Body;
use self::stack_maps::MALFORMED_TABLE;
use self::types::Types;
use crate::names::package_of;
use crate::{AccessFlags, ClassFile, Code, Method};

/// The most steps spent on one method, where a step is about one slot compared. This bounds time and memory for code
/// with thousands of both locals and branch targets, which is rejected.
pub const MAX_STEPS: usize = 1 << 28;

/// Gives the verifier the other classes that it must look at.
pub trait Classes {
    /// Why a class could not be loaded.
    type Error;

    /// Loads a class or interface, never an array class, without linking it.
    fn load(&mut self, name: &str) -> Result<Arc<ClassFile>, Self::Error>;
}

impl<E, F: FnMut(&str) -> Result<Arc<ClassFile>, E>> Classes for F {
    type Error = E;

    fn load(&mut self, name: &str) -> Result<Arc<ClassFile>, E> {
        self(name)
    }
}

/// Why a class was not verified.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VerifyError<E> {
    /// It breaks a rule.
    #[error("{0}")]
    Rejected(Rejection),
    /// The answer depends on a class that could not be loaded.
    #[error("{0}")]
    Load(E),
}

/// A broken rule, and where it is broken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Rejection {
    /// The class or method, as in `pkg.Class::method(I)V`.
    pub place: String,
    /// The instruction, if the fault is in one.
    pub bci: Option<u32>,
    /// What is wrong.
    pub problem: String,
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.bci {
            Some(bci) => write!(f, "{} at bci {bci}: {}", self.place, self.problem),
            None => write!(f, "{}: {}", self.place, self.problem),
        }
    }
}

/// What is wrong, before it is known where.
type Check<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($problem:tt)*) => {
        if !$condition {
            return Err(format!($($problem)*));
        }
    };
}
use require;

/// Verifies every method of `class`, and that it extends no final class and overrides no final method.
pub fn verify<C: Classes>(class: &ClassFile, classes: &mut C) -> Result<(), VerifyError<C::Error>> {
    let mut load_error = None;
    let mut load = |name: &str| classes.load(name).map_err(|error| load_error = Some(error)).ok();
    let verdict = verify_class(class, &mut Types::new(class, &mut load));
    verdict.map_err(|rejection| load_error.map_or(VerifyError::Rejected(rejection), VerifyError::Load))
}

/// Like [`verify`], but takes a class that `load` does not give to be whatever the code needs; only the superclasses
/// of `class` must be there. This suits tools that look at part of a program. It is not safe to run the code.
pub fn verify_leniently(
    class: &ClassFile,
    mut load: impl FnMut(&str) -> Option<Arc<ClassFile>>,
) -> Result<(), Rejection> {
    let mut types = Types::new(class, &mut load);
    types.is_lenient = true;
    verify_class(class, &mut types)
}

fn verify_class(class: &ClassFile, types: &mut Types<'_>) -> Result<(), Rejection> {
    let class_name = || class.name.replace('/', ".");
    check_finals(class, types).map_err(|problem| Rejection { place: class_name(), bci: None, problem })?;
    for method in &class.methods {
        let Some(code) = &method.code else { continue };
        let mut verifier = Verifier { class, method, code, types, bci: None };
        verifier.run().map_err(|problem| Rejection {
            place: format!("{}::{}{}", class_name(), method.name, method.descriptor),
            bci: verifier.bci,
            problem,
        })?;
    }
    Ok(())
}

fn check_finals(class: &ClassFile, types: &mut Types<'_>) -> Check {
    let is_virtual = |method: &&Method| !method.flags.intersects(AccessFlags::PRIVATE | AccessFlags::STATIC);
    let superclasses = types.superclasses(&class.name)?;
    let mut finals = FxHashMap::default();
    for holder in superclasses.iter() {
        require!(!holder.flags.is_final(), "it extends the final class {}", holder.name);
        require!(!holder.flags.is_interface(), "it extends the interface {}", holder.name);
        let same_package = package_of(&holder.name) == package_of(&class.name);
        for method in holder.methods.iter().filter(is_virtual).filter(|method| method.flags.is_final()) {
            if same_package || method.flags.intersects(AccessFlags::PUBLIC | AccessFlags::PROTECTED) {
                finals.insert((&method.name, &method.descriptor), &holder.name);
            }
        }
    }
    for Method { name, descriptor, .. } in class.methods.iter().filter(is_virtual) {
        if let Some(holder) = finals.get(&(name, descriptor)) {
            return Err(format!("it overrides the final method {holder}.{name}{descriptor}"));
        }
    }
    Ok(())
}

/// The verification of one method.
struct Verifier<'a, 't> {
    class: &'a ClassFile,
    method: &'a Method,
    code: &'a Code,
    types: &'a mut Types<'t>,
    /// The instruction being looked at.
    bci: Option<u32>,
}

impl Verifier<'_, '_> {
    fn run(&mut self) -> Check {
        self.types.reset_steps();
        let body: Body<'_> = self.check_constraints()?;
        match self.class.major_version {
            ..50 => self.infer_types(&body),
            version => match self.check_stack_maps(&body) {
                Err(problem) if version == 50 && !problem.starts_with(MALFORMED_TABLE) => self.infer_types(&body),
                verdict => verdict,
            },
        }
    }
}
