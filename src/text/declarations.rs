//! The host that IR text describes.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::words::ROOT_CLASS;
use crate::host::{
    ClassId, ClassInfo, Classes, FieldId, FieldInfo, Initialization, JavaKind, MethodId, MethodInfo, Methods, ObjectId,
    ObjectInfo, Profiles, Shape, VmException,
};

/// The classes, fields, methods and objects that a text declares, as a [`Host`](crate::host::Host).
///
/// Handles count from 0 in the order of the text. Array classes are made when they are first asked for.
#[derive(Debug)]
pub struct Declarations {
    classes: RefCell<Vec<Class>>,
    arrays: RefCell<FxHashMap<Element, ClassId>>,
    pub(super) fields: Vec<FieldInfo>,
    pub(super) methods: Vec<Method>,
    pub(super) objects: Vec<(String, ObjectInfo)>,
}

#[derive(Debug)]
struct Class {
    info: ClassInfo,
    interfaces: Vec<ClassId>,
}

#[derive(Debug)]
pub(super) struct Method {
    pub info: MethodInfo,
    pub parameters: Vec<Option<ClassId>>,
    pub result: Option<ClassId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Element {
    Primitive(JavaKind),
    Class(ClassId),
}

impl Declarations {
    /// The class `java.lang.Object`, which every text has.
    pub const ROOT: ClassId = ClassId(0);

    pub(super) fn new() -> Self {
        let (classes, arrays) = Default::default();
        let declarations = Self { classes, arrays, fields: Vec::new(), methods: Vec::new(), objects: Vec::new() };
        declarations.add_class(ClassInfo { superclass: None, ..plain_class(ROOT_CLASS.into()) }, Vec::new());
        declarations
    }

    /// The classes so far.
    pub fn classes(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..self.classes.borrow().len() as u32).map(ClassId)
    }

    /// The fields.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = FieldId> + use<> {
        (0..self.fields.len() as u32).map(FieldId)
    }

    /// The methods.
    pub fn methods(&self) -> impl Iterator<Item = MethodId> + use<> {
        (0..self.methods.len() as u32).map(MethodId)
    }

    /// The objects, with their names.
    pub fn objects(&self) -> impl Iterator<Item = (ObjectId, &str)> {
        (0..).map(ObjectId).zip(self.objects.iter().map(|(name, _)| name.as_str()))
    }

    pub(super) fn add_class(&self, info: ClassInfo, interfaces: Vec<ClassId>) -> ClassId {
        let mut classes = self.classes.borrow_mut();
        classes.push(Class { info, interfaces });
        ClassId(classes.len() as u32 - 1)
    }

    pub(super) fn array_of(&self, element: Element) -> ClassId {
        *self.arrays.borrow_mut().entry(element).or_insert_with(|| {
            let (name, shape) = match element {
                Element::Primitive(kind) => (kind.name().into(), Shape::PrimitiveArray(kind)),
                Element::Class(class) => (self.class(class).name, Shape::ReferenceArray(class)),
            };
            self.add_class(ClassInfo { shape, ..plain_class(name + "[]") }, Vec::new())
        })
    }
}

/// A class that extends the root, and of which nothing else is said.
pub(super) fn plain_class(name: String) -> ClassInfo {
    let superclass = Some(Declarations::ROOT);
    ClassInfo { name, superclass, shape: Shape::Concrete, is_final: false, initialization: Initialization::Done }
}

impl Methods for Declarations {
    fn method(&self, method: MethodId) -> MethodInfo {
        self.methods[method.0 as usize].info.clone()
    }
}

impl Classes for Declarations {
    fn class(&self, class: ClassId) -> ClassInfo {
        self.classes.borrow()[class.0 as usize].info.clone()
    }

    fn declared_class(&self, method: MethodId, parameter: Option<usize>) -> Option<ClassId> {
        let method = &self.methods[method.0 as usize];
        parameter.map_or(method.result, |index| *method.parameters.get(index)?)
    }

    fn reference_array_class(&self, element: ClassId) -> Option<ClassId> {
        Some(self.array_of(Element::Class(element)))
    }

    fn primitive_array_class(&self, element: JavaKind) -> Option<ClassId> {
        Some(self.array_of(Element::Primitive(element)))
    }

    fn exception_class(&self, exception: VmException) -> Option<ClassId> {
        let name = match exception {
            VmException::NullPointer => "java.lang.NullPointerException",
            VmException::IndexOutOfBounds => "java.lang.ArrayIndexOutOfBoundsException",
            VmException::DivisionByZero => "java.lang.ArithmeticException",
            VmException::ClassCast => "java.lang.ClassCastException",
            VmException::ArrayStore => "java.lang.ArrayStoreException",
            VmException::NegativeArraySize => "java.lang.NegativeArraySizeException",
        };
        self.classes.borrow().iter().position(|class| class.info.name == name).map(|index| ClassId(index as u32))
    }

    fn is_subtype(&self, mut class: ClassId, mut target: ClassId) -> bool {
        let classes = self.classes.borrow();
        let of = |class: ClassId| &classes[class.0 as usize];
        while let [Shape::ReferenceArray(a), Shape::ReferenceArray(b)] = [class, target].map(|id| of(id).info.shape) {
            (class, target) = (a, b);
        }
        let is_array = of(class).info.shape.element_kind().is_some();
        if is_array && matches!(of(target).info.name.as_str(), "java.lang.Cloneable" | "java.io.Serializable") {
            return true;
        }
        let (mut pending, mut seen) = (vec![class], FxHashSet::default());
        while let Some(class) = pending.pop() {
            if class == target {
                return true;
            }
            let supertypes = of(class).info.superclass.iter().chain(&of(class).interfaces);
            pending.extend(supertypes.filter(|&&supertype| seen.insert(supertype)));
        }
        false
    }

    fn field(&self, field: FieldId) -> FieldInfo {
        self.fields[field.0 as usize].clone()
    }

    fn instance_fields(&self, class: ClassId) -> Option<Vec<FieldId>> {
        let fields = (0..).map(FieldId).zip(&self.fields);
        let own = fields.filter(|(_, info)| !info.is_static && self.is_subtype(class, info.holder));
        Some(own.map(|(field, _)| field).collect())
    }

    fn object(&self, object: ObjectId) -> ObjectInfo {
        self.objects[object.0 as usize].1
    }
}

impl Profiles for Declarations {}
