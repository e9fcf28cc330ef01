//! Loads classes when they are first asked for, and lays them out.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use seaway::host::{ClassId, JavaKind, Shape};
use seaway_classfile::names::{OBJECT, class_of_descriptor};
use seaway_classfile::resolution::Hierarchy;
use seaway_classfile::verify::{Rejection, verify_leniently};
use seaway_classfile::{AccessFlags, ClassFile, ClassPath, ClassPathError, Field, FormatError, Name};

use crate::handles::lock;

/// An object starts with a word for its lock and hash, and then its class word.
pub(crate) const CLASS_WORD_OFFSET: i32 = 8;
pub(crate) const HEADER_BYTES: u32 = 12;
pub(crate) const REFERENCE_BYTES: u32 = 4;
/// Where the static fields start in a class's `Class` object.
const FIRST_STATIC_OFFSET: u32 = 128;

/// Why a class cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    /// The class, or one that it is derived from, is not on the class path.
    #[error("the class {0} was not found")]
    NotFound(String),
    /// Its file cannot be read.
    #[error(transparent)]
    Unreadable(#[from] ClassPathError),
    /// The file of the class with this name is not a class file.
    #[error("{0}.class: {1}")]
    Malformed(String, FormatError),
    /// The file of the class with this name does not fit the name or the supertypes.
    #[error("{0}.class: {1}")]
    Inconsistent(String, String),
    /// Its code breaks the JVM's rules.
    #[error("verification failed: {0}")]
    Unverifiable(#[from] Rejection),
}

/// A class, interface or array class.
pub(crate) struct Class {
    /// For an array class, a definition with supertypes and no members.
    pub file: Arc<ClassFile>,
    pub shape: Shape,
    pub superclass: Option<ClassId>,
    interfaces: Vec<ClassId>,
    /// The number of superclasses.
    pub depth: usize,
    pub instance_bytes: u32,
    /// The offset of each field: in an instance, or in the `Class` object.
    pub field_offsets: Vec<u32>,
    verdict: OnceLock<Result<(), Rejection>>,
}

pub(crate) fn kind_of(descriptor: &str) -> JavaKind {
    descriptor.bytes().next().and_then(JavaKind::from_descriptor).unwrap_or(JavaKind::Void)
}

pub(crate) struct Loader {
    class_path: ClassPath,
    classes: boxcar::Vec<Class>,
    outcomes: Mutex<Outcomes>,
}

type Outcomes = FxHashMap<Name, Result<ClassId, LoadError>>;

impl Loader {
    pub fn new(class_path: ClassPath) -> Self {
        Self { class_path, classes: boxcar::Vec::new(), outcomes: Mutex::default() }
    }

    pub fn get(&self, class: ClassId) -> &Class {
        &self.classes[class.0 as usize]
    }

    pub fn missing(&self) -> Vec<String> {
        let outcomes = lock(&self.outcomes);
        let missing = outcomes.values().filter_map(|outcome| match outcome {
            Err(LoadError::NotFound(name)) => Some(name.clone()),
            _ => None,
        });
        missing.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Loads a class or array class, after all that it is derived from.
    pub fn load(&self, name: &str) -> Result<ClassId, LoadError> {
        let mut outcomes = lock(&self.outcomes);
        if let Some(outcome) = outcomes.get(name) {
            return outcome.clone();
        }
        // A class is on this stack twice: without its file to be read, then with it to be defined.
        let mut pending: Vec<(Name, Option<ClassFile>)> = vec![(name.into(), None)];
        while let Some((name, file)) = pending.pop() {
            let outcome = match file {
                Some(file) => self.define(file, &outcomes),
                None if outcomes.contains_key(&name) => continue,
                None => self.read(&name).and_then(|file| {
                    let needs: Vec<_> = prerequisites(&file).map(|name| (name.into(), None)).collect();
                    pending.push((name.clone(), Some(file)));
                    pending.extend(needs);
                    // Only a cycle can see this outcome before the real one replaces it.
                    Err(LoadError::Inconsistent(name.to_string(), "the class is its own supertype".into()))
                }),
            };
            outcomes.insert(name, outcome);
        }
        outcomes[name].clone()
    }

    fn read(&self, name: &Name) -> Result<ClassFile, LoadError> {
        if name.starts_with('[') {
            return Ok(ClassFile {
                name: name.clone(),
                flags: AccessFlags::PUBLIC | AccessFlags::FINAL,
                superclass: Some(OBJECT.into()),
                interfaces: vec!["java/lang/Cloneable".into(), "java/io/Serializable".into()],
                ..ClassFile::default()
            });
        }
        let bytes = self.class_path.find(name)?.ok_or_else(|| LoadError::NotFound(name.to_string()))?;
        let file = ClassFile::parse(&bytes).map_err(|error| LoadError::Malformed(name.to_string(), error))?;
        if file.name != *name {
            return Err(LoadError::Inconsistent(name.to_string(), format!("it holds the class {}", file.name)));
        }
        Ok(file)
    }

    fn define(&self, file: ClassFile, outcomes: &Outcomes) -> Result<ClassId, LoadError> {
        let supertype = |name: &Name, is_interface: bool| {
            let class = outcomes[name].clone()?;
            if self.get(class).file.flags.is_interface() == is_interface {
                return Ok(class);
            }
            let role = if is_interface { "an interface" } else { "a superclass" };
            Err(LoadError::Inconsistent(file.name.to_string(), format!("{name} cannot be {role}")))
        };
        let superclass = file.superclass.as_ref().map(|name| supertype(name, false)).transpose()?;
        let interfaces = file.interfaces.iter().map(|name| supertype(name, true)).collect::<Result<_, _>>()?;
        let shape = match (element_class(&file), file.name.strip_prefix('[')) {
            (Some(element), _) => Shape::ReferenceArray(outcomes[element].clone()?),
            (None, Some(element)) => Shape::PrimitiveArray(kind_of(element)),
            _ if file.flags.is_interface() => Shape::Interface,
            _ if file.flags.is_abstract() => Shape::Abstract,
            _ => Shape::Concrete,
        };
        let parent = superclass.map(|superclass| self.get(superclass));
        let (field_offsets, instance_bytes) =
            lay_out(&file.fields, parent.map_or(HEADER_BYTES, |up| up.instance_bytes));
        let depth = parent.map_or(0, |parent| parent.depth + 1);
        let (file, verdict) = (file.into(), OnceLock::new());
        let class = Class { file, shape, superclass, interfaces, depth, instance_bytes, field_offsets, verdict };
        Ok(ClassId(self.classes.push(class) as u32))
    }

    pub fn verify(&self, class: ClassId) -> Result<(), Rejection> {
        let Class { file, verdict, .. } = self.get(class);
        verdict
            .get_or_init(|| verify_leniently(file, |name| Some(self.get(self.load(name).ok()?).file.clone())))
            .clone()
    }

    /// The class that a field descriptor names, if it names one that can be loaded.
    pub fn of_descriptor(&self, descriptor: &str) -> Option<ClassId> {
        self.load(class_of_descriptor(descriptor)?).ok()
    }
}

fn element_class(file: &ClassFile) -> Option<&str> {
    class_of_descriptor(file.name.strip_prefix('[')?)
}

fn prerequisites(file: &ClassFile) -> impl Iterator<Item = &str> {
    file.superclass.iter().chain(&file.interfaces).map(|name| &**name).chain(element_class(file))
}

/// Places fields, the largest first, and gives their offsets and the end of the instance.
fn lay_out(fields: &[Field], mut instance_end: u32) -> (Vec<u32>, u32) {
    let size = |index: usize| kind_of(&fields[index].descriptor).bytes(REFERENCE_BYTES);
    let mut order: Vec<_> = (0..fields.len()).collect();
    order.sort_by_key(|&index| Reverse(size(index)));
    let (mut offsets, mut static_end) = (vec![0; fields.len()], FIRST_STATIC_OFFSET);
    for index in order {
        let end = if fields[index].flags.is_static() { &mut static_end } else { &mut instance_end };
        offsets[index] = end.next_multiple_of(size(index));
        *end = offsets[index] + size(index);
    }
    (offsets, instance_end)
}

impl Hierarchy for Loader {
    type Class = ClassId;

    fn class_file(&self, class: ClassId) -> &ClassFile {
        &self.get(class).file
    }

    fn superclass(&self, class: ClassId) -> Option<ClassId> {
        self.get(class).superclass
    }

    fn interfaces(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        self.get(class).interfaces.iter().copied()
    }
}
