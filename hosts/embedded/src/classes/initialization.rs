//! Verification (JVMS 5.4.1) and initialization (JVMS 5.5), for one thread.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use seaway_classfile::ClassFile;
use seaway_classfile::names::CLASS_INITIALIZER;
use seaway_classfile::resolution::Hierarchy;
use seaway_classfile::verify::{self, VerifyError};

use super::{ClassRef, Loading, Origin, State, Supertypes, names};
use crate::exceptions::{Abrupt, Completion, JavaError};
use crate::heap::Object;
use crate::roots::Root;
use crate::vm::Vm;

/// The exception that ended a class's initialization.
pub(super) struct Failure(Root);

impl verify::Classes for &Vm {
    type Error = JavaError;

    fn load(&mut self, name: &str) -> Result<Arc<ClassFile>, JavaError> {
        Ok(self.find_class(name, Loading::Allowed)?.file.clone())
    }
}

impl Vm {
    /// Verifies `class` and its supertypes.
    pub fn link(&self, class: ClassRef) -> Result<(), JavaError> {
        if class.state.get() != State::Loaded {
            return Ok(());
        }
        let mut unlinked: Vec<_> = Supertypes.supertypes(class).filter(|up| up.state.get() == State::Loaded).collect();
        unlinked.sort_by_key(|class| class.height);
        for class in unlinked {
            if class.origin == Origin::ClassPath {
                verify::verify(&class.file, &mut &*self).map_err(|error| match error {
                    VerifyError::Rejected(rejection) => JavaError::new("VerifyError", rejection.to_string()),
                    VerifyError::Load(error) => error,
                })?;
            }
            class.state.set(State::Linked);
        }
        Ok(())
    }

    /// Makes sure that the initialization of `class` has at least begun.
    #[inline]
    pub fn initialize(&self, class: ClassRef) -> Completion<()> {
        if class.is_usable() { Ok(()) } else { self.initialize_now(class) }
    }

    #[cold]
    fn initialize_now(&self, class: ClassRef) -> Completion<()> {
        self.link(class)?;
        // The classes that are waiting, each with the supertypes that must still come before it, the next one last.
        let mut waiting: Vec<(ClassRef, Vec<ClassRef>)> = Vec::new();
        let mut outcome = self.begin_initialization(class, &mut waiting);
        while let Some((class, before)) = waiting.last_mut().filter(|_| outcome.is_ok()) {
            let class = *class;
            outcome = match before.pop() {
                Some(supertype) => self.begin_initialization(supertype, &mut waiting),
                None => {
                    waiting.pop();
                    self.run_initializer(class)
                }
            };
        }
        outcome.map_err(|abrupt| {
            let abrupt = self.materialize(abrupt, None);
            waiting.iter().for_each(|&(class, _)| self.fail_initialization(class, &abrupt));
            abrupt
        })
    }

    fn begin_initialization(&self, class: ClassRef, waiting: &mut Vec<(ClassRef, Vec<ClassRef>)>) -> Completion<()> {
        if class.state.get() == State::Failed {
            return Err(self.report_earlier_failure(class));
        }
        if !class.is_usable() {
            for field in class.fields().iter().filter(|field| field.declaration().flags.is_static()) {
                if let Some(index) = field.declaration().constant_value {
                    let value = self.resolve_literal(class, index, Loading::Allowed)?;
                    self.set_static(field, value.bits());
                }
            }
            self.begin_use(class);
            class.state.set(State::Initializing);
            waiting.push((class, initialized_before(class).into_iter().rev().collect()));
        }
        Ok(())
    }

    /// Notes that `class` is about to get instances or run code.
    pub(super) fn begin_use(&self, class: ClassRef) {
        if class.is_concrete() && !class.instantiable_subtypes.borrow().contains(&class) {
            Supertypes.supertypes(class).for_each(|up| up.instantiable_subtypes.borrow_mut().push(class));
            self.prepare_for_instances(class);
        }
    }

    fn run_initializer(&self, class: ClassRef) -> Completion<()> {
        let initializer = class.declared_method(CLASS_INITIALIZER, "()V").filter(|method| method.flags.is_static());
        let Some(Err(abrupt)) = initializer.map(|initializer| self.call(initializer, &[])) else {
            class.state.set(State::Initialized);
            return Ok(());
        };
        let abrupt = self.materialize(abrupt, None);
        self.fail_initialization(class, &abrupt);
        Err(match abrupt {
            Abrupt::Thrown(exception) if !self.class_of(exception).is_subtype_of(self.known().error) => {
                self.throw(&JavaError::without_message("ExceptionInInitializerError"), Some(exception))
            }
            other => other,
        })
    }

    fn fail_initialization(&self, class: ClassRef, abrupt: &Abrupt) {
        self.discard_all_code();
        // The library's initializers fail only for lack of stack or heap. A JDK has run its own before `main`.
        if class.origin == Origin::Library {
            return class.state.set(State::Linked);
        }
        class.state.set(State::Failed);
        if let Abrupt::Thrown(exception) = *abrupt
            && let Ok(root) = self.new_root(Some(exception))
        {
            class.failure.get_or_init(|| Failure(root));
        }
    }

    fn report_earlier_failure(&self, class: ClassRef) -> Abrupt {
        let error = JavaError::new(
            "NoClassDefFoundError",
            format!("Could not initialize class {}", names::dotted(class.name())),
        );
        let Some(Failure(original)) = class.failure.get() else { return error.into() };
        let describe = |exception: Object| {
            let message = self.message_of(exception).map(|message| format!(": {message}")).unwrap_or_default();
            format!("Exception {}{message} [in thread \"main\"]", names::dotted(self.class_of(exception).name()))
        };
        let summary = original.get().map(describe).unwrap_or_default();
        match self.throw(&JavaError::new("ExceptionInInitializerError", summary), None) {
            Abrupt::Thrown(cause) => {
                let offset = self.known().backtrace;
                self.heap.set_reference(
                    cause,
                    offset,
                    original.get().and_then(|first| self.heap.reference(first, offset)),
                );
                self.throw(&error, Some(cause))
            }
            other => other,
        }
    }
}

/// The superclass, then the superinterfaces that have default methods, each after its own superinterfaces.
fn initialized_before(class: ClassRef) -> Vec<ClassRef> {
    if class.is_interface() {
        return Vec::new();
    }
    let mut order = Vec::from_iter(class.superclass);
    let (mut path, mut seen) = (vec![(class, 0)], FxHashSet::default());
    while let Some((current, next)) = path.pop() {
        if let Some(&interface) = current.interfaces.get(next) {
            path.push((current, next + 1));
            path.extend(seen.insert(interface).then_some((interface, 0)));
        } else if current != class
            && current.methods().iter().any(|method| !method.flags.is_abstract() && !method.flags.is_static())
        {
            order.push(current);
        }
    }
    order
}
