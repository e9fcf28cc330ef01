//! `LambdaMetafactory`: a class that holds the captured values, and whose methods call the implementation.

use seaway::bytecode::Invoke;
use seaway::host::JavaKind::{self, Reference, Void};
use seaway_classfile::{AccessFlags, MethodHandle, ReferenceKind};

use super::builder::opcode::*;
use super::builder::{Builder, Entry, Result};
use super::{Site, box_class, rejected, require, with_slots};
use crate::classes::{ClassRef, Loading, MethodRef, names};
use crate::exceptions::Completion;
use crate::objects::bits_of;
use crate::vm::PRIMITIVES;

/// The flags of `altMetafactory`.
const SERIALIZABLE: i32 = 1;
const HAS_MARKERS: i32 = 2;
const HAS_BRIDGES: i32 = 4;

/// The method behind a lambda, seen as a function.
struct Implementation {
    opcode: u8,
    is_constructor: bool,
    named_class: ClassRef,
    method: MethodRef,
    /// Descriptors, with the receiver first.
    parameters: Vec<String>,
    result: String,
}

pub(super) fn link(mut site: Site, has_options: bool) -> Completion<MethodRef> {
    let (captured, interface) = names::split(site.descriptor);
    let mut descriptors = vec![site.method_type()?];
    let handle = site.method_handle()?;
    let implementation = resolve(&site, handle)?;
    let instantiated = site.method_type()?;
    let mut code = Builder::new(site.vm, site.caller, "Lambda");
    code.implement(code.class_of(interface)?);
    let options = if has_options { site.int()? } else { 0 };
    for _ in 0..if options & HAS_MARKERS != 0 { site.int()? } else { 0 } {
        code.implement(site.class()?);
    }
    for _ in 0..if options & HAS_BRIDGES != 0 { site.int()? } else { 0 } {
        let bridge = site.method_type()?;
        descriptors.extend(Some(bridge).filter(|bridge| !descriptors.contains(bridge)));
    }
    if options & SERIALIZABLE != 0 {
        code.implement(code.class_of("Ljava/io/Serializable;")?);
    }

    let fields: Vec<_> = captured.iter().map(|&value| (value, code.add_field(AccessFlags::PRIVATE, value))).collect();
    for descriptor in descriptors {
        forward(&mut code, &fields, descriptor, instantiated, &implementation)?;
        code.end_method(AccessFlags::PUBLIC, site.name, descriptor);
    }
    if captured.is_empty() {
        let instance = code.add_field(AccessFlags::STATIC | AccessFlags::FINAL, interface);
        code.emit_with(GETSTATIC, instance);
    } else {
        code.emit_with(NEW, Entry::OwnClass);
        for ((descriptor, local), &(_, field)) in with_slots(&captured, 0).zip(&fields) {
            code.emit(DUP);
            code.load(names::kind_of(descriptor), local);
            code.emit_with(PUTFIELD, field);
        }
    }
    code.return_value(Reference);
    let factory = code.finish(site.descriptor)?;
    if captured.is_empty() {
        site.vm.set_static(&factory.class.fields()[0], bits_of(site.vm.new_lasting_instance(&factory.class)?));
    }
    Ok(factory)
}

fn resolve(site: &Site, handle: &MethodHandle) -> Result<Implementation> {
    let (invoke, opcode) = match handle.kind {
        ReferenceKind::InvokeStatic => (Invoke::Static, INVOKESTATIC),
        ReferenceKind::InvokeVirtual => (Invoke::Virtual, INVOKEVIRTUAL),
        ReferenceKind::InvokeInterface => (Invoke::Interface, INVOKEINTERFACE),
        ReferenceKind::InvokeSpecial | ReferenceKind::NewInvokeSpecial => (Invoke::Special, INVOKESPECIAL),
        _ => return Err(rejected("a lambda's implementation must be a method")),
    };
    let call = site.vm.link_call(site.caller, invoke, handle.member_index, Loading::Allowed)?;
    let is_constructor = handle.kind == ReferenceKind::NewInvokeSpecial;
    let own = names::descriptor_of_class(call.named_class.name());
    let (parameters, result) = names::split(&handle.member.descriptor);
    let receiver = (invoke != Invoke::Static && !is_constructor).then_some(&*own);
    Ok(Implementation {
        opcode,
        is_constructor,
        // The selection for `invokespecial` has been made, and must come out the same from the hidden class.
        named_class: if invoke == Invoke::Special { call.target.class } else { call.named_class },
        method: call.target,
        parameters: receiver.into_iter().chain(parameters).map(str::to_owned).collect(),
        result: if is_constructor { own.clone() } else { result.to_owned() },
    })
}

/// Emits the body of the interface's method with this `descriptor`.
fn forward(
    code: &mut Builder,
    captured: &[(&str, Entry)],
    descriptor: &str,
    instantiated: &str,
    implementation: &Implementation,
) -> Result<()> {
    let (parameters, result) = names::split(descriptor);
    let (instantiated, _) = names::split(instantiated);
    let wanted = &implementation.parameters;
    let counts_fit = captured.len() + parameters.len() == wanted.len() && instantiated.len() == parameters.len();
    require(counts_fit, "a lambda has the wrong number of parameters")?;
    if implementation.is_constructor {
        code.with_class(NEW, implementation.named_class);
        code.emit(DUP);
    }
    for (&(descriptor, field), wanted) in captured.iter().zip(wanted) {
        code.load(Reference, 0);
        code.emit_with(GETFIELD, field);
        convert(code, descriptor, wanted)?;
    }
    for (((descriptor, local), exact), wanted) in
        with_slots(&parameters, 1).zip(instantiated).zip(&wanted[captured.len()..])
    {
        code.load(names::kind_of(descriptor), local);
        convert(code, descriptor, exact)?;
        convert(code, exact, wanted)?;
    }
    code.invoke(implementation.opcode, implementation.named_class, implementation.method);
    convert(code, &implementation.result, result)?;
    code.return_value(names::kind_of(result));
    Ok(())
}

/// Turns the value on top of the stack from one type into another, by widening, boxing, unboxing or a cast.
fn convert(code: &mut Builder, from: &str, to: &str) -> Result<()> {
    let boxed = |kind| names::descriptor_of_class(&box_class(kind));
    match (names::kind_of(from), names::kind_of(to)) {
        _ if from == to => Ok(()),
        (kind, Void) => {
            code.emit(if kind.slots() == 2 { POP2 } else { POP });
            Ok(())
        }
        (Void, _) => Err(rejected("a lambda's implementation returns nothing")),
        (Reference, Reference) => cast(code, from, to),
        (kind, Reference) => {
            let held = PRIMITIVES.into_iter().find(|&held| boxed(held) == to).unwrap_or(kind);
            widen(code, kind, held)?;
            let descriptor = format!("({}){}", names::descriptor_of(held), boxed(held));
            code.call_library(&box_class(held), "valueOf", &descriptor)?;
            cast(code, &boxed(held), to)
        }
        (Reference, kind) => {
            let (class, held) = match PRIMITIVES.into_iter().find(|&held| boxed(held) == from) {
                Some(held) => (box_class(held), held),
                None if matches!(kind, JavaKind::Boolean | JavaKind::Char) => (box_class(kind), kind),
                None => ("java/lang/Number".to_owned(), kind),
            };
            cast(code, from, &names::descriptor_of_class(&class))?;
            code.call_library(&class, &format!("{}Value", held.name()), &format!("(){}", names::descriptor_of(held)))?;
            widen(code, held, kind)
        }
        (from, to) => widen(code, from, to),
    }
}

fn cast(code: &mut Builder, from: &str, to: &str) -> Result<()> {
    if from != to && to != names::descriptor_of(Reference) {
        let target = code.class_of(to)?;
        if !code.class_of(from)?.is_subtype_of(target) {
            code.with_class(CHECKCAST, target);
        }
    }
    Ok(())
}

/// A widening primitive conversion (JLS 5.1.2).
fn widen(code: &mut Builder, from: JavaKind, to: JavaKind) -> Result<()> {
    use JavaKind::{Byte, Char, Double, Float, Int, Long, Short};
    let opcode = match (from, to) {
        _ if from == to => return Ok(()),
        (Byte, Short) | (Byte | Short | Char, Int) => return Ok(()),
        (Byte | Short | Char | Int, Long) => I2L,
        (Byte | Short | Char | Int, Float) => I2F,
        (Byte | Short | Char | Int, Double) => I2D,
        (Long, Float) => L2F,
        (Long, Double) => L2D,
        (Float, Double) => F2D,
        _ => return Err(rejected(&format!("{} cannot be widened to {}", from.name(), to.name()))),
    };
    code.emit(opcode);
    Ok(())
}
