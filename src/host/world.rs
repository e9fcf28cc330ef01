//! One compilation's view of its host.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{
    CallLink, ClassId, ClassInfo, Constant, Dispatch, FieldId, FieldInfo, Host, JavaKind, MethodId, MethodInfo,
    ObjectId, ObjectInfo, Shape, SiteProfile, Speculation, VmException,
};

macro_rules! remembered {
    ($($question:ident($($argument:ident: $type:ty),*) -> $answer:ty = $keep:expr;)*) => {
        /// A host's answers, each remembered when first given, so that a compilation sees one unchanging world while
        /// the VM loads classes and counts on. The methods are those of the [`Host`] traits.
        pub struct World<'a> {
            host: &'a dyn Host,
            $($question: RefCell<FxHashMap<($($type,)*), $answer>>,)*
        }

        impl<'a> World<'a> {
            /// Starts with no answers.
            pub fn new(host: &'a dyn Host) -> Self {
                Self { host, $($question: RefCell::default(),)* }
            }

            $(
                #[doc = concat!("The remembered answer to `", stringify!($question), "`.")]
                pub fn $question(&self, $($argument: $type),*) -> $answer {
                    let mut answers = self.$question.borrow_mut();
                    answers.entry(($($argument,)*)).or_insert_with(|| $keep(self.host.$question($($argument),*))).clone()
                }
            )*
        }
    };
}

use std::convert::identity as plain;

fn shared<T>(answer: Option<T>) -> Option<Rc<T>> {
    answer.map(Rc::new)
}

remembered! {
    method(method: MethodId) -> Rc<MethodInfo> = Rc::new;
    pool_constant(method: MethodId, index: u16) -> Option<Constant> = plain;
    link_call(method: MethodId, bci: u32) -> Option<CallLink> = plain;
    class(class: ClassId) -> Rc<ClassInfo> = Rc::new;
    pool_class(method: MethodId, index: u16) -> Option<ClassId> = plain;
    declared_class(method: MethodId, parameter: Option<usize>) -> Option<ClassId> = plain;
    reference_array_class(element: ClassId) -> Option<ClassId> = plain;
    primitive_array_class(element: JavaKind) -> Option<ClassId> = plain;
    exception_class(exception: VmException) -> Option<ClassId> = plain;
    is_subtype(class: ClassId, target: ClassId) -> bool = plain;
    select_method(class: ClassId, method: MethodId) -> Option<MethodId> = plain;
    unique_target(class: ClassId, method: MethodId) -> Option<MethodId> = plain;
    link_field(method: MethodId, bci: u32) -> Option<FieldId> = plain;
    field(field: FieldId) -> Rc<FieldInfo> = Rc::new;
    constant_field(field: FieldId, object: Option<ObjectId>) -> Option<Constant> = plain;
    constant_element(array: ObjectId, index: i32) -> Option<Constant> = plain;
    handle_target(linker: MethodId, handle: ObjectId) -> Option<(MethodId, Dispatch)> = plain;
    object(object: ObjectId) -> ObjectInfo = plain;
    class_object(class: ClassId) -> Option<ObjectId> = plain;
    is_mature(method: MethodId) -> bool = plain;
    invocations(method: MethodId) -> u64 = plain;
    site_profile(method: MethodId, bci: u32) -> Option<Rc<SiteProfile>> = shared;
    has_failed(speculation: Speculation) -> bool = plain;
}

impl World<'_> {
    /// `Math.pow` as the host computes it. It is a pure function, so there is nothing to remember.
    pub fn pow(&self, base: f64, exponent: f64) -> Option<f64> {
        self.host.pow(base, exponent)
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
