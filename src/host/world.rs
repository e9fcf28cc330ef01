//! One compilation's view of its host.

use std::cell::OnceCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{
    CallLink, ClassId, ClassInfo, Classes, Constant, Dispatch, FieldId, FieldInfo, Host, JavaKind, Memo, MethodId,
    MethodInfo, Methods, ObjectId, ObjectInfo, Profiles, Shape, SiteProfile, Speculation, Unrecorded, VmException,
    consistency,
};

/// A host's answers, each remembered when first given, so that a compilation sees one unchanging world while the VM
/// loads classes and counts on. The methods are those of the [`Host`] traits.
pub struct World<'a> {
    host: &'a dyn Host,
    answers: Answers,
    contradiction: OnceCell<String>,
}

macro_rules! remembered {
    ($($question:ident($($argument:ident: $type:ty),*) -> $answer:ty = $keep:expr $(, if $check:ident)?;)*) => {
        /// All that a host has answered.
        #[derive(Clone, Default, Serialize, Deserialize)]
        pub(crate) struct Answers {
            $($question: Memo<($($type,)*), $answer>,)*
            /// By the bits of the numbers.
            pow: Memo<(u64, u64), Option<u64>>,
        }

        impl World<'_> {$(
            #[doc = concat!("The remembered answer to `", stringify!($question), "`.")]
            pub fn $question(&self, $($argument: $type),*) -> $answer {
                self.answers.$question.get(($($argument,)*), || {
                    let answer = self.host.$question($($argument),*);
                    $keep(remembered!(@checked $($check)? (self, $($argument,)* answer) answer))
                })
            }
        )*}
    };
    (@checked $check:ident $arguments:tt $answer:ident) => { consistency::$check $arguments };
    (@checked $arguments:tt $answer:ident) => { $answer };
}

use std::convert::identity as plain;

fn shared<T>(answer: Option<T>) -> Option<Rc<T>> {
    answer.map(Rc::new)
}

remembered! {
    method(method: MethodId) -> Rc<MethodInfo> = Rc::new, if method;
    pool_constant(method: MethodId, index: u16) -> Option<Constant> = plain;
    link_call(method: MethodId, bci: u32) -> Option<CallLink> = plain, if link_call;
    declined(method: MethodId) -> Option<Rc<Vec<u32>>> = shared, if declined;
    class(class: ClassId) -> Rc<ClassInfo> = Rc::new, if class;
    pool_class(method: MethodId, index: u16) -> Option<ClassId> = plain;
    declared_class(method: MethodId, parameter: Option<usize>) -> Option<ClassId> = plain;
    reference_array_class(element: ClassId) -> Option<ClassId> = plain, if reference_array_class;
    primitive_array_class(element: JavaKind) -> Option<ClassId> = plain, if primitive_array_class;
    exception_class(exception: VmException) -> Option<ClassId> = plain;
    is_subtype(class: ClassId, target: ClassId) -> bool = plain;
    select_method(class: ClassId, method: MethodId) -> Option<MethodId> = plain, if select_method;
    unique_target(class: ClassId, method: MethodId) -> Option<MethodId> = plain, if select_method;
    link_field(method: MethodId, bci: u32) -> Option<FieldId> = plain, if link_field;
    field(field: FieldId) -> Rc<FieldInfo> = Rc::new;
    instance_fields(class: ClassId) -> Option<Rc<Vec<FieldId>>> = shared, if instance_fields;
    holds_vector(class: ClassId) -> bool = plain;
    constant_field(field: FieldId, object: Option<ObjectId>) -> Option<Constant> = plain, if constant_field;
    constant_element(array: ObjectId, index: i32) -> Option<Constant> = plain, if constant_element;
    handle_target(linker: MethodId, handle: ObjectId) -> Option<(MethodId, Dispatch)> = plain;
    object(object: ObjectId) -> ObjectInfo = plain;
    class_object(class: ClassId) -> Option<ObjectId> = plain;
    mirrored_class(object: ObjectId) -> Option<ClassId> = plain;
    is_mature(method: MethodId) -> bool = plain;
    invocations(method: MethodId) -> u64 = plain;
    code_bytes(method: MethodId) -> u32 = plain;
    site_profile(method: MethodId, bci: u32) -> Option<Rc<SiteProfile>> = shared;
    lines(method: MethodId) -> Option<Rc<Vec<(u32, u32)>>> = shared;
    failures(method: MethodId) -> Option<Rc<Vec<Speculation>>> = shared;
    has_failed(speculation: Speculation) -> bool = plain;
}

/// The host of a replay, to which all that was not recorded is unresolved.
struct Absent;

impl Methods for Absent {
    fn method(&self, _: MethodId) -> MethodInfo {
        Unrecorded::unwind()
    }
}

impl Classes for Absent {
    fn class(&self, _: ClassId) -> ClassInfo {
        Unrecorded::unwind()
    }

    fn field(&self, _: FieldId) -> FieldInfo {
        Unrecorded::unwind()
    }

    fn object(&self, _: ObjectId) -> ObjectInfo {
        Unrecorded::unwind()
    }
}

impl Profiles for Absent {}

impl<'a> World<'a> {
    /// Starts with no answers.
    pub fn new(host: &'a dyn Host) -> Self {
        Self { host, answers: Answers::default(), contradiction: OnceCell::new() }
    }

    /// The first answer that did not fit the others.
    pub fn contradiction(&self) -> Option<&str> {
        self.contradiction.get().map(String::as_str)
    }

    pub(super) fn contradict(&self, fault: String) {
        self.contradiction.get_or_init(|| fault);
    }

    pub(super) fn known_class(&self, class: ClassId) -> Option<Rc<ClassInfo>> {
        self.answers.class.known(&(class,))
    }

    #[cfg_attr(not(feature = "inspect"), expect(dead_code))]
    pub(crate) fn replaying(answers: Answers) -> Self {
        Self { answers, ..Self::new(&Absent) }
    }

    /// The answers so far, and those that describe all the classes in them and say which is a subtype of which.
    #[cfg_attr(not(feature = "inspect"), expect(dead_code))]
    pub(crate) fn answers(&self) -> Answers {
        let answers = &self.answers;
        let mut pending: Vec<_> = answers.class.keys().into_iter().map(|(class,)| class).collect();
        for (method,) in answers.method.keys() {
            let info = self.method(method);
            let places = info.signature.parameters.iter().enumerate().map(|(index, &kind)| (Some(index), kind));
            let references =
                places.chain([(None, info.signature.result)]).filter(|&(_, kind)| kind == JavaKind::Reference);
            pending.extend(references.filter_map(|(place, _)| self.declared_class(method, place)).chain([info.holder]));
        }
        for info in answers.field.keys().into_iter().map(|(field,)| self.field(field)) {
            pending.extend(info.class.into_iter().chain([info.holder]));
        }
        pending.extend(answers.object.keys().into_iter().map(|(object,)| self.object(object).class));
        let mut classes = std::collections::BTreeSet::new();
        while let Some(class) = pending.pop() {
            if classes.insert(class) {
                let info = self.class(class);
                pending.extend(info.superclass);
                pending.extend(if let Shape::ReferenceArray(element) = info.shape { Some(element) } else { None });
            }
        }
        let mut answers = answers.clone();
        for (&class, &target) in classes.iter().flat_map(|class| classes.iter().map(move |target| (class, target))) {
            if self.host.is_subtype(class, target) {
                answers.is_subtype.get((class, target), || true);
            }
        }
        answers.is_subtype.retain(|&holds| holds);
        answers
    }

    /// The remembered answer to `pow`.
    pub fn pow(&self, base: f64, exponent: f64) -> Option<f64> {
        let ask = || self.host.pow(base, exponent).map(f64::to_bits);
        self.answers.pow.get((base.to_bits(), exponent.to_bits()), ask).map(f64::from_bits)
    }

    /// The class under all dimensions of `class`: itself if it is no array of references.
    pub fn innermost_class(&self, mut class: ClassId) -> Rc<ClassInfo> {
        loop {
            let info = self.class(class);
            match info.shape {
                Shape::ReferenceArray(element) => class = element,
                _ => return info,
            }
        }
    }

    /// Whether `class` can have no subtype but itself.
    pub fn has_no_subtypes(&self, class: ClassId) -> bool {
        let innermost = self.innermost_class(class);
        innermost.is_final || matches!(innermost.shape, Shape::PrimitiveArray(_))
    }

    /// What the verifier guarantees of a value declared as `class`. It lets any object pass for an interface, so
    /// those become `Object`, also as elements.
    pub fn trusted_class(&self, class: ClassId) -> Option<ClassId> {
        let innermost = self.innermost_class(class);
        if innermost.shape != Shape::Interface {
            return Some(class);
        }
        let (mut trusted, mut outer) = (innermost.superclass?, class);
        while let Shape::ReferenceArray(element) = self.class(outer).shape {
            trusted = self.reference_array_class(trusted)?;
            outer = element;
        }
        Some(trusted)
    }
}
