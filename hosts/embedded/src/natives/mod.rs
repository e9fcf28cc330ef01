//! The native methods of the class library.

mod arraycopy;
pub mod math;

use std::fmt::LowerExp;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use seaway::host::JavaKind;
use seaway_classfile::names::CONSTRUCTOR;

use self::arraycopy::Side;
use crate::classes::{ClassRef, Form, MethodRef, names};
use crate::exceptions::{Completion, JavaError};
use crate::heap::Object;
use crate::objects::{bits_of, reference_in};
use crate::vm::{VM_CLASS, Vm};

/// A native method. Its arguments are in no root, so it reads them before it allocates.
#[derive(Clone, Copy)]
pub enum Native {
    General(fn(Arguments) -> Completion<u64>),
    Unary(math::Unary),
    Binary(math::Binary),
}

impl Native {
    pub fn call(self, vm: &Vm, values: &[u64]) -> Completion<u64> {
        let arguments = Arguments { vm, values };
        match self {
            Native::General(function) => function(arguments),
            Native::Unary(function) => Ok(function(arguments.double(0)).to_bits()),
            Native::Binary(function) => Ok(function(arguments.double(0), arguments.double(1)).to_bits()),
        }
    }
}

/// The receiver, if there is one, and the parameters.
#[derive(Clone, Copy)]
pub struct Arguments<'call> {
    vm: &'call Vm,
    values: &'call [u64],
}

impl Arguments<'_> {
    fn int(self, index: usize) -> i32 {
        self.values[index] as i32
    }

    fn float(self, index: usize) -> f32 {
        f32::from_bits(self.values[index] as u32)
    }

    fn double(self, index: usize) -> f64 {
        f64::from_bits(self.values[index])
    }

    fn object(self, index: usize) -> Result<Object, JavaError> {
        reference_in(self.values[index]).ok_or_else(JavaError::null_pointer)
    }

    fn class(self, index: usize) -> Result<ClassRef, JavaError> {
        Ok(self.vm.class_of_mirror(self.object(index)?))
    }

    fn method(self, index: usize) -> Result<MethodRef, JavaError> {
        self.vm.classes.methods.borrow().get(self.int(index) as usize).copied().ok_or_else(illegal_argument)
    }

    fn string(self, text: Option<&str>) -> Completion<u64> {
        Ok(bits_of(text.map(|text| self.vm.new_string(text)).transpose()?))
    }

    fn scientific(self, value: impl LowerExp) -> Completion<u64> {
        self.string(Some(&format!("{value:e}")))
    }

    fn parse<T: FromStr>(self) -> Result<T, JavaError> {
        let text = self.vm.text_of(self.object(0)?);
        text.parse().map_err(|_| JavaError::new("NumberFormatException", text))
    }
}

fn illegal_argument() -> JavaError {
    JavaError::without_message("IllegalArgumentException")
}

fn mirror(class: Option<ClassRef>) -> Completion<u64> {
    Ok(bits_of(class.map(|class| class.mirror())))
}

/// The implementation of a native method of the library.
pub fn find(class: &str, name: &str, descriptor: &str) -> Option<Native> {
    let general: fn(Arguments) -> Completion<u64> = match (class.trim_prefix("java/lang/"), name) {
        ("Object", "getClass") => |call| mirror(Some(call.vm.class_of(call.object(0)?))),
        ("Object", "hashCode") | ("System", "identityHashCode") => {
            |call| Ok(reference_in(call.values[0]).map_or(0, |object| call.vm.heap.identity_hash(object) as u64))
        }
        ("Object", "clone") => clone,
        ("Object", "notify" | "notifyAll") => {
            |call| if call.object(0)?.lock_count() > 0 { Ok(0) } else { Err(JavaError::not_the_owner().into()) }
        }
        ("System", "arraycopy") => |call| {
            let side = |index| call.object(index).map(|array| Side { array, start: call.int(index + 1) });
            Ok(arraycopy::arraycopy(call.vm, side(0)?, side(2)?, call.int(4)).map(|()| 0)?)
        },
        ("System", "nanoTime") => |call| Ok(call.vm.started.elapsed().as_nanos() as u64),
        ("System", "currentTimeMillis") => {
            |_| Ok(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64)
        }
        ("Float", "floatToRawIntBits" | "intBitsToFloat") | ("Double", "doubleToRawLongBits" | "longBitsToDouble") => {
            |call| Ok(call.values[0])
        }
        ("Math", "fma") if descriptor == "(FFF)F" => {
            |call| Ok(math::float_fma(call.float(0), call.float(1), call.float(2)).to_bits().into())
        }
        ("Math", "fma") => |call| Ok(math::double_fma(call.double(0), call.double(1), call.double(2)).to_bits()),
        ("Math", _) => return math::unary(name).map(Native::Unary).or(math::binary(name).map(Native::Binary)),
        ("String", "intern") => |call| {
            let string = call.object(0)?;
            Ok(bits_of(call.vm.intern(call.vm.units_of(string), Some(string))?.get()))
        },
        ("Class", "getSuperclass") => |call| {
            let class = call.class(0)?;
            mirror(class.superclass.filter(|_| !class.is_interface()))
        },
        ("Class", "getComponentType") => |call| mirror(call.class(0)?.component()),
        ("Class", "isInstance") => |call| {
            let class = call.class(0)?;
            Ok(reference_in(call.values[1]).is_some_and(|object| call.vm.class_of(object).is_subtype_of(class)).into())
        },
        ("Class", "isAssignableFrom") => |call| Ok(call.class(1)?.is_subtype_of(call.class(0)?).into()),
        ("Class", "isInterface") => |call| Ok(call.class(0)?.is_interface().into()),
        (VM_CLASS, _) => service(name)?,
        _ => return None,
    };
    Some(Native::General(general))
}

/// The methods that the library has in its class `Vm`.
fn service(name: &str) -> Option<fn(Arguments) -> Completion<u64>> {
    Some(match name {
        "write" => |call| {
            let bytes = call.object(1)?.elements::<u8>().get(..call.int(2) as usize).ok_or_else(illegal_argument)?;
            call.vm.write(call.int(0), bytes);
            Ok(0)
        },
        "halt" => |call| Err(call.vm.stop(Ok(call.int(0)))),
        "sleep" => |call| {
            std::thread::sleep(Duration::from_millis((call.values[0] as i64).max(0) as u64));
            Ok(0)
        },
        "collect" => |call| {
            call.vm.heap.collect_all(&|visit| call.vm.visit_roots(visit));
            Ok(0)
        },
        "className" => |call| call.string(Some(&names::dotted(call.class(0)?.name()))),
        "simpleName" => |call| call.string(call.class(0)?.nested_name()),
        "primitiveClass" => |call| {
            let kind = JavaKind::from_descriptor(call.int(0) as u8).filter(|&kind| kind != JavaKind::Reference);
            mirror(kind.map(|kind| call.vm.primitive_class(kind)))
        },
        "newArray" => |call| {
            let class = call.vm.array_class(call.class(0)?)?;
            Ok(bits_of(call.vm.new_array(&class, call.int(1))?))
        },
        "enumValues" => enum_values,
        "shortestDouble" => |call| call.scientific(call.double(0)),
        "shortestFloat" => |call| call.scientific(call.float(0)),
        "rounded" => |call| {
            let precision = u8::try_from(call.int(1)).map_err(|_| illegal_argument())?;
            call.string(Some(&format!("{:.*e}", usize::from(precision), call.double(0))))
        },
        "parseDouble" => |call| Ok(call.parse::<f64>()?.to_bits()),
        "parseFloat" => |call| Ok(call.parse::<f32>()?.to_bits().into()),
        "backtrace" => backtrace,
        "methodClass" => |call| mirror(Some(call.method(0)?.class)),
        "methodName" => |call| call.string(Some(call.method(0)?.name())),
        "methodFile" => |call| call.string(call.method(0)?.class.file.source_file.as_deref()),
        "methodLine" => |call| {
            let method = call.method(0)?;
            let line = method.code().and_then(|code| code.line_at(call.int(1) as u32));
            Ok(line.map_or(if method.flags.is_native() { -2 } else { -1 }, i64::from) as u64)
        },
        _ => return None,
    })
}

fn clone(call: Arguments) -> Completion<u64> {
    let (vm, original) = (call.vm, call.object(0)?);
    let class = vm.class_of(original);
    if !class.is_subtype_of(vm.known().cloneable) {
        return Err(JavaError::new("CloneNotSupportedException", names::dotted(class.name())).into());
    }
    Ok(bits_of(vm.clone_object(original)?))
}

fn enum_values(call: Arguments) -> Completion<u64> {
    let class = call.class(0)?;
    call.vm.initialize(class)?;
    let field = class.declared_field("$VALUES").filter(|field| field.declaration().flags.is_static());
    let values = field
        .filter(|field| field.kind == JavaKind::Reference)
        .and_then(|field| reference_in(call.vm.get_static(&field)));
    let holds_objects =
        |array: &Object| matches!(call.vm.class_of(*array).form, Form::Array(of) if of.kind() == JavaKind::Reference);
    Ok(bits_of(values.filter(holds_objects)))
}

/// The stack trace for a throwable, without the frames that are busy making it.
fn backtrace(call: Arguments) -> Completion<u64> {
    let class = call.vm.class_of(call.object(0)?);
    let mut in_constructors = false;
    let is_making_it = |method: MethodRef| {
        let is_own = |name| method.name() == name && class.is_subtype_of(method.class);
        in_constructors |= !is_own("fillInStackTrace");
        !in_constructors || is_own(CONSTRUCTOR)
    };
    Ok(bits_of(call.vm.capture_backtrace(None, is_making_it)?))
}
