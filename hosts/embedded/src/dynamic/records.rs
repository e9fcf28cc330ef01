//! `ObjectMethods`: the `toString`, `hashCode` and `equals` of records.

use seaway::host::JavaKind::{self, Reference};
use seaway_classfile::ReferenceKind;

use super::builder::opcode::*;
use super::builder::{Builder, Result};
use super::concatenation::STRING;
use super::{Site, box_class, rejected, require};
use crate::classes::{ClassRef, FieldRef, Loading, MethodRef, names};
use crate::exceptions::Completion;

const OBJECTS: &str = "java/util/Objects";

pub(super) fn link(mut site: Site) -> Completion<MethodRef> {
    let record = site.class()?;
    let component_names = String::from_utf16_lossy(&site.string()?);
    let mut fields = Vec::new();
    while site.arguments.len() > 0 {
        let getter = site.method_handle()?;
        require(getter.kind == ReferenceKind::GetField, "a record's component must be a field")?;
        let field = site.vm.resolve_field(site.caller, getter.member_index, Loading::Allowed)?;
        require(field.class == record && !field.declaration().flags.is_static(), "the record has no such field")?;
        fields.push(field);
    }
    let own = names::descriptor_of_class(record.name());
    let mut code = Builder::new(site.vm, site.caller, "Record");
    match site.name {
        "toString" if site.descriptor == format!("({own}){STRING}") => {
            to_string(&mut code, record, &component_names, &fields)
        }
        "hashCode" if site.descriptor == format!("({own})I") => hash_code(&mut code, &fields),
        "equals" if site.descriptor == format!("({own}Ljava/lang/Object;)Z") => equals(&mut code, record, &fields),
        _ => Err(rejected("a record has no such method")),
    }?;
    code.finish(site.descriptor)
}

fn to_string(code: &mut Builder, record: ClassRef, component_names: &str, fields: &[FieldRef]) -> Result<()> {
    let top_level_name = record.name().rsplit('/').next().unwrap_or_default();
    let mut text = format!("{}[", record.nested_name().unwrap_or(top_level_name));
    code.begin_string()?;
    for (index, (name, &field)) in component_names.split(';').zip(fields).enumerate() {
        text += &format!("{}{name}=", if index == 0 { "" } else { ", " });
        code.append_text(std::mem::take(&mut text).encode_utf16().collect())?;
        code.load(Reference, 0);
        code.get_field(field);
        code.append(&field.declaration().descriptor)?;
    }
    code.append_text((text + "]").encode_utf16().collect())?;
    code.return_string()
}

fn hash_code(code: &mut Builder, fields: &[FieldRef]) -> Result<()> {
    code.push_int(0);
    for &field in fields {
        code.push_int(31);
        code.emit(IMUL);
        code.load(Reference, 0);
        code.get_field(field);
        let holder = if field.kind == Reference { OBJECTS.to_owned() } else { box_class(field.kind) };
        code.call_library(&holder, "hashCode", &format!("({})I", names::descriptor_of(field.kind)))?;
        code.emit(IADD);
    }
    code.return_value(JavaKind::Int);
    Ok(())
}

fn equals(code: &mut Builder, record: ClassRef, fields: &[FieldRef]) -> Result<()> {
    let return_false_unless = |code: &mut Builder, opcode| {
        let passed = code.branch(opcode);
        code.return_int(0);
        code.bind(passed);
    };
    code.load(Reference, 1);
    code.with_class(INSTANCEOF, record);
    return_false_unless(code, IFNE);
    for &field in fields {
        code.load(Reference, 0);
        code.get_field(field);
        code.load(Reference, 1);
        code.with_class(CHECKCAST, record);
        code.get_field(field);
        let operands = names::descriptor_of(field.kind).repeat(2);
        let when_equal = match field.kind {
            Reference => code.call_library(OBJECTS, "equals", &format!("({operands})Z")).map(|()| IFNE)?,
            JavaKind::Float | JavaKind::Double => {
                code.call_library(&box_class(field.kind), "compare", &format!("({operands})I")).map(|()| IFEQ)?
            }
            JavaKind::Long => {
                code.emit(LCMP);
                IFEQ
            }
            _ => IF_ICMPEQ,
        };
        return_false_unless(code, when_equal);
    }
    code.return_int(1);
    Ok(())
}
