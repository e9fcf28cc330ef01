//! Verification types, and how they relate.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use seaway::host::JavaKind;

use super::{Check, MAX_STEPS, require};
use crate::names::{OBJECT, array_of, class_of_descriptor};
use crate::{ClassFile, Name};

/// What one local or operand slot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    /// Nothing usable.
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The second slot of a long or double.
    SecondHalf,
    Null,
    /// An initialized instance or array, by the index of its class's name in [`Types`].
    Object(u32),
    /// A constructor's receiver, before it has called another constructor.
    UninitializedThis,
    /// The result of the `new` at this bci, before its constructor has run.
    Uninitialized(u32),
    /// What a `jsr` to this bci pushes.
    ReturnAddress(u32),
}

impl Type {
    pub const OBJECT: Self = Self::Object(0);
    pub const THROWABLE: Self = Self::Object(1);

    /// The type of all values of `kind`.
    pub fn of(kind: JavaKind) -> Self {
        match kind {
            JavaKind::Long => Self::Long,
            JavaKind::Float => Self::Float,
            JavaKind::Double => Self::Double,
            JavaKind::Reference => Self::OBJECT,
            JavaKind::Void => Self::Top,
            _ => Self::Int,
        }
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    pub fn is_reference(self) -> bool {
        matches!(self, Self::Null | Self::Object(_) | Self::UninitializedThis | Self::Uninitialized(_))
    }

    /// The one or two slots that a value takes.
    pub fn slots(self) -> impl Iterator<Item = Self> {
        std::iter::once(self).chain(self.is_wide().then_some(Self::SecondHalf))
    }
}

type Loader<'a> = &'a mut dyn FnMut(&str) -> Option<Arc<ClassFile>>;

/// The classes that one class's verification has met. It loads one only when an answer depends on it.
pub(super) struct Types<'a> {
    current: &'a ClassFile,
    load: Loader<'a>,
    names: Vec<Name>,
    indices: FxHashMap<Name, u32>,
    superclasses: FxHashMap<Name, Rc<[Arc<ClassFile>]>>,
    /// The pairs of a class and a target that have been found assignable.
    assignable: FxHashSet<(u32, u32)>,
    steps: usize,
    /// Whether a class that cannot be loaded is taken to be whatever the code needs.
    pub is_lenient: bool,
}

/// The class of an array's elements, if those are references.
fn element_class(array: &str) -> Option<&str> {
    class_of_descriptor(array.strip_prefix('[')?)
}

impl<'a> Types<'a> {
    pub fn new(current: &'a ClassFile, load: Loader<'a>) -> Self {
        let (indices, superclasses, assignable) = Default::default();
        let mut types =
            Self { current, load, names: Vec::new(), indices, superclasses, assignable, steps: 0, is_lenient: false };
        assert_eq!([types.class(OBJECT), types.class("java/lang/Throwable")], [Type::OBJECT, Type::THROWABLE]);
        types
    }

    pub fn reset_steps(&mut self) {
        self.steps = 0;
    }

    /// Counts work against [`MAX_STEPS`].
    pub fn spend(&mut self, steps: usize) -> Check {
        self.steps += steps;
        require!(self.steps <= MAX_STEPS, "the code is too complex to verify in {MAX_STEPS} steps");
        Ok(())
    }

    /// The type of a class or array class.
    pub fn class(&mut self, name: &str) -> Type {
        self.steps += name.len();
        Type::Object(self.indices.get(name).copied().unwrap_or_else(|| {
            let (name, index) = (Name::from(name), self.names.len() as u32);
            self.names.push(name.clone());
            self.indices.insert(name, index);
            index
        }))
    }

    /// The type of a well-formed field descriptor.
    pub fn descriptor(&mut self, descriptor: &str) -> Type {
        match class_of_descriptor(descriptor) {
            Some(class) => self.class(class),
            None => descriptor.bytes().next().and_then(JavaKind::from_descriptor).map_or(Type::Top, Type::of),
        }
    }

    /// The descriptor of the elements, if this is an array type.
    pub fn element_descriptor(&self, array: Type) -> Option<&str> {
        let Type::Object(index) = array else { return None };
        self.names[index as usize].strip_prefix('[')
    }

    /// The type of the elements, if this is an array of references.
    pub fn reference_element(&mut self, array: Type) -> Option<Type> {
        let Type::Object(index) = array else { return None };
        let name = self.names[index as usize].clone();
        element_class(&name).map(|element| self.class(element))
    }

    pub fn describe(&self, value: Type) -> String {
        match value {
            Type::Top => "an unusable value".into(),
            Type::SecondHalf => "half of a long or double".into(),
            Type::Object(index) => self.names[index as usize].to_string(),
            Type::UninitializedThis => "the uninitialized this".into(),
            Type::Uninitialized(bci) => format!("the uninitialized object of bci {bci}"),
            Type::ReturnAddress(_) => "a return address".into(),
            Type::Int | Type::Float | Type::Long | Type::Double | Type::Null => format!("{value:?}").to_lowercase(),
        }
    }

    fn load(&mut self, name: &str) -> Check<Arc<ClassFile>> {
        (self.load)(name).ok_or_else(|| format!("cannot load {name}"))
    }

    fn is_interface(&mut self, name: &str) -> Check<bool> {
        Ok(if *name == *self.current.name { self.current.flags } else { self.load(name)?.flags }.is_interface())
    }

    /// The superclasses of a class or interface, the nearest first.
    pub fn superclasses(&mut self, name: &str) -> Check<Rc<[Arc<ClassFile>]>> {
        if let Some(known) = self.superclasses.get(name) {
            self.steps += known.len();
            return Ok(known.clone());
        }
        let is_current = *name == *self.current.name;
        let mut next = if is_current { self.current.superclass.clone() } else { self.load(name)?.superclass.clone() };
        let (mut chain, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(superclass) = next {
            require!(seen.insert(superclass.clone()), "{superclass} is its own superclass");
            let file = self.load(&superclass)?;
            next = file.superclass.clone();
            chain.push(file);
        }
        Ok(self.superclasses.entry(name.into()).or_insert(chain.into()).clone())
    }

    fn extends(&mut self, class: &str, other: &str) -> Check<bool> {
        Ok(class == other || self.superclasses(class)?.iter().any(|superclass| *superclass.name == *other))
    }

    /// Whether a `value` may be used where a `target` is expected.
    pub fn is_assignable(&mut self, value: Type, target: Type) -> Check<bool> {
        Ok(match (value, target) {
            _ if value == target => true,
            (_, Type::Top) | (Type::Null, Type::Object(_)) | (Type::Object(_), Type::OBJECT) => true,
            (Type::Object(class), Type::Object(target)) if self.assignable.contains(&(class, target)) => true,
            (Type::Object(class), Type::Object(target)) => {
                let (name, target_name) = (self.names[class as usize].clone(), self.names[target as usize].clone());
                let answer = self.is_class_assignable(&name, &target_name);
                (answer.is_err() && self.is_lenient || answer?) && self.assignable.insert((class, target))
            }
            _ => false,
        })
    }

    fn is_class_assignable(&mut self, mut class: &str, mut target: &str) -> Check<bool> {
        while let (Some(element), Some(target_element)) = (element_class(class), element_class(target)) {
            (class, target) = (element, target_element);
        }
        Ok(if class == target || target == OBJECT {
            true
        } else if class.starts_with('[') || target.starts_with('[') {
            matches!(target, "java/lang/Cloneable" | "java/io/Serializable")
        } else {
            self.is_interface(target)? || self.extends(class, target)?
        })
    }

    pub fn expect(&mut self, value: Type, target: Type) -> Check {
        let fits = self.is_assignable(value, target)?;
        require!(fits, "expected {}, found {}", self.describe(target), self.describe(value));
        Ok(())
    }

    /// The most specific type to which both can be assigned, not counting interfaces.
    pub fn merge(&mut self, first: Type, second: Type) -> Check<Type> {
        Ok(match (first, second) {
            _ if first == second => first,
            (Type::Null, object @ Type::Object(_)) | (object @ Type::Object(_), Type::Null) => object,
            (Type::Object(first), Type::Object(second)) => {
                let (first, second) = (self.names[first as usize].clone(), self.names[second as usize].clone());
                match self.common_class(&first, &second) {
                    // The missing class stands for both, since it is assignable to any.
                    Err(_) if self.is_lenient => {
                        let is_first_missing = self.common_class(&first, &first).is_err();
                        self.class(if is_first_missing { &first } else { &second })
                    }
                    common => self.class(&common?),
                }
            }
            _ => Type::Top,
        })
    }

    fn common_class(&mut self, mut first: &str, mut second: &str) -> Check<String> {
        let mut dimensions = 0;
        while let (Some(first_element), Some(second_element)) = (element_class(first), element_class(second)) {
            (first, second, dimensions) = (first_element, second_element, dimensions + 1);
        }
        let mut common = OBJECT.to_owned();
        if [first, second].iter().all(|&class| class != OBJECT && !class.starts_with('[')) {
            let superclasses = self.superclasses(first)?;
            for candidate in std::iter::once(first).chain(superclasses.iter().map(|class| &*class.name)) {
                if self.extends(second, candidate)? {
                    common = candidate.to_owned();
                    break;
                }
            }
        }
        Ok((0..dimensions).fold(common, |element, _| array_of(&element)))
    }
}
