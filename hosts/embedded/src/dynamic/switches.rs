//! `SwitchBootstraps`: finds the first label, from a given one on, that matches the target of a pattern switch.

use seaway::host::JavaKind::{Int, Reference};
use seaway_classfile::{ClassFile, Constant};

use super::builder::opcode::*;
use super::builder::{Builder, Result};
use super::concatenation::STRING;
use super::{Site, names, require};
use crate::classes::{Loading, MethodRef};
use crate::exceptions::{Completion, JavaError};
use crate::vm::VM_CLASS;

const OBJECT: &str = "Ljava/lang/Object;";

pub(super) fn link(mut site: Site, strings_name_constants: bool) -> Completion<MethodRef> {
    let (parameters, result) = names::split(site.descriptor);
    require(parameters.len() == 2 && parameters[1] == "I" && result == "I", "a switch takes a target and an index")?;
    if names::kind_of(parameters[0]) != Reference {
        return Err(primitive_patterns().into());
    }
    let mut code = Builder::new(site.vm, site.caller, "Switch");
    code.load(Reference, 0);
    let present = code.branch(IFNONNULL);
    code.return_int(-1);
    code.bind(present);
    let mut position = 0;
    while let Some((index, label)) = site.next() {
        code.load(Int, 1);
        code.push_int(position);
        let skipped = code.branch(IF_ICMPGT);
        code.load(Reference, 0);
        match label {
            Constant::Class(_) => {
                code.with_class(INSTANCEOF, site.vm.resolve_class(site.caller, index, Loading::Allowed)?)
            }
            Constant::Integer(value) => {
                code.push_int(*value);
                code.call_library(VM_CLASS, "matchesInt", &format!("({OBJECT}I)Z"))?;
            }
            Constant::String(name) if strings_name_constants => match_enum(&mut code, None, name.to_utf16())?,
            Constant::String(text) => {
                code.push_string(text.to_utf16())?;
                code.call_library(VM_CLASS, "matchesString", &format!("({OBJECT}{STRING})Z"))?;
            }
            _ => {
                let (class, name) = enum_constant(&site.caller.file, index).ok_or_else(primitive_patterns)?;
                match_enum(&mut code, Some(class), name)?;
            }
        }
        let differs = code.branch(IFEQ);
        code.return_int(position);
        code.bind(skipped);
        code.bind(differs);
        position += 1;
    }
    code.return_int(position);
    code.finish(site.descriptor)
}

fn primitive_patterns() -> JavaError {
    JavaError::not_in_library("BootstrapMethodError", "primitive patterns in a switch")
}

fn match_enum(code: &mut Builder, class: Option<Vec<u16>>, name: Vec<u16>) -> Result<()> {
    match class {
        Some(class) => code.push_string(class)?,
        None => code.emit(ACONST_NULL),
    }
    code.push_string(name)?;
    code.call_library(VM_CLASS, "matchesEnum", &format!("({OBJECT}{STRING}{STRING})Z"))
}

/// The class and the name in a dynamic constant that stands for `EnumDesc.of(ClassDesc.of(class), name)`.
fn enum_constant(file: &ClassFile, index: u16) -> Option<(Vec<u16>, Vec<u16>)> {
    let &[class, name] = factory_arguments(file, index, "java/lang/Enum$EnumDesc")? else { return None };
    let &[class] = factory_arguments(file, class, "java/lang/constant/ClassDesc")? else { return None };
    Some((file.pool.string(class)?.to_utf16(), file.pool.string(name)?.to_utf16()))
}

/// The arguments of a dynamic constant that calls the method `of` in `class`.
fn factory_arguments<'file>(file: &'file ClassFile, index: u16, class: &str) -> Option<&'file [u16]> {
    let Constant::Dynamic(constant) = file.pool.get(index) else { return None };
    let bootstrap = &file.bootstrap_methods[usize::from(constant.bootstrap)];
    let (&factory, arguments) = bootstrap.arguments.split_first()?;
    let factory = &file.pool.method_handle(factory)?.member;
    (&*bootstrap.method.member.name == "invoke" && (&*factory.class, &*factory.name) == (class, "of"))
        .then_some(arguments)
}
