//! The ways in which Java code ends abruptly, and the exceptions that the VM itself throws.

use std::ops::ControlFlow;

use seaway::host::{JavaKind, VmException};
use smallvec::SmallVec;

use crate::classes::{ClassRef, Loading, MethodRef, Origin, names};
use crate::heap::{Object, Reference};
use crate::null_message;
use crate::vm::Vm;

/// The most frames in a stack trace, as on HotSpot.
const MAX_TRACE_DEPTH: usize = 1024;

pub type Completion<T> = Result<T, Abrupt>;

/// Why Java code did not return.
pub enum Abrupt {
    /// This exception is on its way. It is in no root, so nothing may allocate while it travels.
    Thrown(Object),
    /// The VM is about to throw this, and has not made the object yet.
    Raised(Box<JavaError>),
    /// The same, for a full heap.
    OutOfMemory,
    /// The VM is stopping, for the reason in [`Vm::ending`]. No handler runs.
    Stopped,
}

/// An exception of the VM's own, as plain data.
#[derive(Clone, Debug)]
pub struct JavaError {
    /// The name of its class in `java.lang`.
    pub class: &'static str,
    pub message: Option<String>,
    cause: Option<Box<JavaError>>,
}

/// The name in `java.lang` of the class of an exception that a failed check throws.
pub fn class_name(exception: VmException) -> &'static str {
    match exception {
        VmException::NullPointer => "NullPointerException",
        VmException::IndexOutOfBounds => "ArrayIndexOutOfBoundsException",
        VmException::DivisionByZero => "ArithmeticException",
        VmException::ClassCast => "ClassCastException",
        VmException::ArrayStore => "ArrayStoreException",
        VmException::NegativeArraySize => "NegativeArraySizeException",
    }
}

impl From<JavaError> for Abrupt {
    #[cold]
    fn from(error: JavaError) -> Abrupt {
        Abrupt::Raised(Box::new(error))
    }
}

impl std::fmt::Display for JavaError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "java.lang.{}", self.class)?;
        self.message.iter().try_for_each(|message| write!(f, ": {message}"))
    }
}

impl JavaError {
    #[cold]
    pub fn new(class: &'static str, message: impl Into<String>) -> JavaError {
        JavaError { class, message: Some(message.into()), cause: None }
    }

    #[cold]
    pub fn without_message(class: &'static str) -> JavaError {
        JavaError { class, message: None, cause: None }
    }

    pub fn caused_by(self, cause: JavaError) -> JavaError {
        JavaError { cause: Some(Box::new(cause)), ..self }
    }

    /// A linkage error for something that a JDK may have.
    pub fn not_in_library(class: &'static str, what: &str) -> JavaError {
        JavaError::new(
            class,
            format!("{what} (not in the embedded VM's class library; use `seaway java` for a full JDK)"),
        )
    }

    pub fn out_of_metaspace() -> JavaError {
        JavaError::new("OutOfMemoryError", "Metaspace")
    }

    pub fn stack_overflow() -> JavaError {
        JavaError::without_message("StackOverflowError")
    }

    pub fn null_pointer() -> JavaError {
        JavaError::without_message(class_name(VmException::NullPointer))
    }

    pub fn division_by_zero() -> JavaError {
        JavaError::new(class_name(VmException::DivisionByZero), "/ by zero")
    }

    pub fn not_the_owner() -> JavaError {
        JavaError::new("IllegalMonitorStateException", "current thread is not owner")
    }

    #[cold]
    pub fn index_out_of_bounds(index: i32, length: usize) -> JavaError {
        JavaError::new(
            class_name(VmException::IndexOutOfBounds),
            format!("Index {index} out of bounds for length {length}"),
        )
    }

    #[cold]
    pub fn negative_array_size(length: i32) -> JavaError {
        JavaError::new(class_name(VmException::NegativeArraySize), length.to_string())
    }

    #[cold]
    pub fn array_store(value: ClassRef) -> JavaError {
        JavaError::new(class_name(VmException::ArrayStore), names::dotted(value.name()))
    }

    #[cold]
    pub fn class_cast(class: ClassRef, target: ClassRef) -> JavaError {
        let (from, to) = (names::dotted(class.name()), names::dotted(target.name()));
        let places = names::whereabouts(class, target);
        JavaError::new(
            class_name(VmException::ClassCast),
            format!("class {from} cannot be cast to class {to} {places}"),
        )
    }

    #[cold]
    pub fn not_implemented(class: ClassRef, interface: ClassRef) -> JavaError {
        let (class, interface) = (names::dotted(class.name()), names::dotted(interface.name()));
        let message = format!("Class {class} does not implement the requested interface {interface}");
        JavaError::new("IncompatibleClassChangeError", message)
    }
}

impl Vm {
    /// Makes the exception object, if `abrupt` still lacks it. `native` is the native method that raised it.
    pub fn materialize(&self, abrupt: Abrupt, native: Option<MethodRef>) -> Abrupt {
        let made = match abrupt {
            Abrupt::Raised(error) => self.new_exception(&error, None, native),
            other => Err(other),
        };
        match made {
            Ok(exception) => Abrupt::Thrown(exception),
            Err(Abrupt::OutOfMemory | Abrupt::Raised(_)) => {
                let error = JavaError::new("OutOfMemoryError", "Java heap space");
                let fresh = self.heap.with_reserve(|| self.new_exception(&error, None, native)).ok();
                fresh.or(self.known().spare_out_of_memory.get()).map_or(Abrupt::OutOfMemory, Abrupt::Thrown)
            }
            Err(other) => other,
        }
    }

    /// Throws `error` with an existing exception as its cause.
    pub fn throw(&self, error: &JavaError, cause: Reference) -> Abrupt {
        self.new_exception(error, cause, None).map_or_else(|abrupt| self.materialize(abrupt, None), Abrupt::Thrown)
    }

    /// Builds an exception without running Java code, which the library's throwables allow.
    pub fn new_exception(&self, error: &JavaError, cause: Reference, native: Option<MethodRef>) -> Completion<Object> {
        let known = self.known();
        let class = self.exception_class(error.class)?;
        let cause = self.hold(match &error.cause {
            Some(cause) => Some(self.new_exception(cause, None, native)?),
            None => cause,
        });
        let message = self.hold(match &error.message {
            Some(message) => Some(self.new_string(message)?),
            None if error.class == class_name(VmException::NullPointer) && native.is_none() => self.null_message()?,
            None => None,
        });
        let backtrace = self.hold(self.capture_backtrace(native, |_| false)?);
        let exception = self.new_instance(&class)?;
        self.heap.set_reference(exception, known.cause, cause.get());
        self.heap.set_reference(exception, known.detail_message, message.get());
        self.heap.set_reference(exception, known.backtrace, backtrace.get());
        Ok(exception)
    }

    /// The message for a null at the current instruction, which is worked out once.
    fn null_message(&self) -> Completion<Reference> {
        let mut site = None;
        self.walk_stack(|method, bci| {
            site = Some((method, bci));
            ControlFlow::Break(())
        });
        let Some(site @ (method, bci)) = site else { return Ok(None) };
        if let Some(message) = self.null_messages.borrow().get(&site) {
            return Ok(message.get());
        }
        let text = null_message::describe(&method, bci).map(|text| self.new_string(&text));
        let message = self.new_root(text.transpose()?)?;
        self.null_messages.borrow_mut().insert(site, message);
        Ok(message.get())
    }

    /// The initialized class of an exception in `java.lang`.
    pub fn exception_class(&self, name: &'static str) -> Completion<ClassRef> {
        if let Some(&class) = self.exception_classes.borrow().get(name) {
            return Ok(class);
        }
        let class = self.find_class(&format!("java/lang/{name}"), Loading::Allowed)?;
        self.initialize(class)?;
        self.exception_classes.borrow_mut().insert(name, class);
        Ok(class)
    }

    pub fn message_of(&self, exception: Object) -> Option<String> {
        self.heap.reference(exception, self.known().detail_message).map(|message| self.text_of(message))
    }

    /// The stack as an `int[]` of method ids and bcis, innermost first, from the first method that `skip` declines.
    pub fn capture_backtrace(
        &self,
        native: Option<MethodRef>,
        mut skip: impl FnMut(MethodRef) -> bool,
    ) -> Completion<Object> {
        let mut trace = SmallVec::<u32, 64>::from_iter(native.into_iter().flat_map(|method| [method.id, 0]));
        self.walk_stack(|method, bci| {
            if method.class.origin != Origin::Hidden && !(trace.is_empty() && skip(method)) {
                trace.extend([method.id, bci]);
            }
            if trace.len() < 2 * MAX_TRACE_DEPTH { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        self.new_array_of(JavaKind::Int, &trace)
    }
}
