//! The attributes of classes, fields, methods and code (JVMS 4.7).

use super::constants::Syntax;
use super::{Input, Reader, Result, malformed, optional};
use crate::{AccessFlags, BootstrapMethod, ClassFile, Code, Constant, Field, Handler, InnerClass, LineNumber};
use crate::{Name, RecordComponent};

/// The first class file version in which an attribute means something. In earlier ones it is ignored.
fn first_version(attribute: &str) -> u16 {
    match attribute {
        "Signature" | "EnclosingMethod" | "LocalVariableTypeTable" => 49,
        "StackMapTable" => 50,
        "BootstrapMethods" => 51,
        "MethodParameters" => 52,
        "NestHost" | "NestMembers" => 55,
        "Record" => 60,
        "PermittedSubclasses" => 61,
        _ => 0,
    }
}

fn may_repeat(attribute: &str) -> bool {
    matches!(
        attribute,
        "LineNumberTable" | "LocalVariableTable" | "LocalVariableTypeTable" | "Synthetic" | "Deprecated"
    )
}

impl Reader {
    /// Reads an attribute table. `read` says whether it knew the attribute, which it must then have read to its end.
    fn attributes(
        &self,
        input: &mut Input<'_>,
        mut read: impl FnMut(&str, &mut Input<'_>) -> Result<bool>,
    ) -> Result<()> {
        let mut seen = Vec::new();
        for _ in 0..input.u16()? {
            let name = self.pool.text(input.u16()?, Syntax::Any)?;
            let mut body = Input(input.block()?);
            if self.version < first_version(&name) || !read(&name, &mut body)? {
                continue;
            }
            if !body.0.is_empty() {
                return Err(malformed!("the {name} attribute has the wrong length"));
            }
            if seen.contains(&name) {
                return Err(malformed!("the {name} attribute appears twice"));
            }
            if !may_repeat(&name) {
                seen.push(name);
            }
        }
        Ok(())
    }

    /// Checks the attributes that any declaration may have.
    fn declaration_attribute(&self, name: &str, body: &mut Input<'_>) -> Result<bool> {
        match name {
            "Signature" => self.pool.text(body.u16()?, Syntax::Any).map(|_| true),
            _ => Ok(matches!(name, "Synthetic" | "Deprecated")),
        }
    }

    fn classes(&self, body: &mut Input<'_>) -> Result<Vec<Name>> {
        body.list(|body| self.pool.class(body.u16()?))
    }

    pub(super) fn class_attributes(&self, input: &mut Input<'_>, class: &mut ClassFile) -> Result<()> {
        self.attributes(input, |name, body| {
            match name {
                "SourceFile" => class.source_file = Some(self.pool.text(body.u16()?, Syntax::Any)?),
                "BootstrapMethods" => class.bootstrap_methods = body.list(|body| self.bootstrap_method(body))?,
                "NestHost" => class.nest_host = Some(self.pool.class(body.u16()?)?),
                "NestMembers" => class.nest_members = self.classes(body)?,
                "InnerClasses" => class.inner_classes = body.list(|body| self.inner_class(body))?,
                "Record" => class.record_components = Some(body.list(|body| self.record_component(body))?),
                "PermittedSubclasses" => class.permitted_subclasses = Some(self.classes(body)?),
                "EnclosingMethod" => {
                    class.enclosing_class = Some(self.pool.class(body.u16()?)?);
                    optional(body.u16()?, |index| self.pool.name_and_type(index, true))?;
                }
                _ => return self.declaration_attribute(name, body),
            }
            Ok(true)
        })?;
        if class.nest_host.is_some() && !class.nest_members.is_empty() {
            return Err(malformed!("the class both hosts a nest and is a member of one"));
        }
        if class.flags.is_final() && class.permitted_subclasses.is_some() {
            return Err(malformed!("a final class permits subclasses"));
        }
        Ok(())
    }

    fn bootstrap_method(&self, body: &mut Input<'_>) -> Result<BootstrapMethod> {
        let Constant::MethodHandle(method) = self.pool.get(body.u16()?) else {
            return Err(malformed!("a bootstrap method is not a method handle"));
        };
        let arguments = body.list(Input::u16)?;
        match arguments.iter().find(|&&index| self.pool.get(index).loaded_type().is_none()) {
            Some(index) => Err(malformed!("constant {index} cannot be a bootstrap argument")),
            None => Ok(BootstrapMethod { method: method.clone(), arguments }),
        }
    }

    fn inner_class(&self, body: &mut Input<'_>) -> Result<InnerClass> {
        Ok(InnerClass {
            inner: self.pool.class(body.u16()?)?,
            outer: optional(body.u16()?, |index| self.non_array_class(index))?,
            simple_name: optional(body.u16()?, |index| self.pool.text(index, Syntax::Any))?,
            flags: AccessFlags::from_bits_retain(body.u16()?),
        })
    }

    fn record_component(&self, body: &mut Input<'_>) -> Result<RecordComponent> {
        let (name, descriptor) = self.pool.signature(body.u16()?, body.u16()?, false)?;
        self.attributes(body, |name, body| Ok(name == "Signature" && self.declaration_attribute(name, body)?))?;
        Ok(RecordComponent { name, descriptor })
    }

    pub(super) fn field_attributes(&self, input: &mut Input<'_>, field: &mut Field) -> Result<()> {
        self.attributes(input, |name, body| {
            if name != "ConstantValue" || !field.flags.is_static() {
                return self.declaration_attribute(name, body);
            }
            let index = body.u16()?;
            match (self.pool.get(index), &*field.descriptor) {
                (Constant::Integer(_), "I" | "S" | "C" | "B" | "Z")
                | (Constant::Long(_), "J")
                | (Constant::Float(_), "F")
                | (Constant::Double(_), "D")
                | (Constant::String(_), "Ljava/lang/String;") => field.constant_value = Some(index),
                _ => return Err(malformed!("the constant value of {} is not of its type", field.name)),
            }
            Ok(true)
        })
    }

    pub(super) fn method_attributes(&self, input: &mut Input<'_>) -> Result<Option<Code>> {
        let mut code = None;
        self.attributes(input, |name, body| {
            match name {
                "Code" => code = Some(self.code(body)?),
                "Exceptions" => drop(self.classes(body)?),
                "MethodParameters" => {
                    let count = usize::from(body.u8()?);
                    body.take(4 * count)?;
                }
                _ => return self.declaration_attribute(name, body),
            }
            Ok(true)
        })?;
        Ok(code)
    }

    fn code(&self, input: &mut Input<'_>) -> Result<Code> {
        let (max_stack, max_locals, bytecode) = (input.u16()?, input.u16()?, input.block()?);
        let Ok(length @ 1..) = u16::try_from(bytecode.len()) else {
            return Err(malformed!("a method has {} bytes of code", bytecode.len()));
        };
        let handlers = input.list(|input| self.handler(input, length))?;
        let (mut lines, mut stack_map_table) = (Vec::new(), None);
        self.attributes(input, |name, body| {
            match name {
                "StackMapTable" => stack_map_table = Some(std::mem::take(&mut body.0).into()),
                "LineNumberTable" => {
                    lines.extend(body.list(|body| Ok(LineNumber { start: body.u16()?, line: body.u16()? }))?);
                }
                "LocalVariableTable" | "LocalVariableTypeTable" => {
                    let syntax = if name == "LocalVariableTable" { Syntax::FieldDescriptor } else { Syntax::Any };
                    body.list(|body| self.local_variable(body, syntax, length, max_locals))?;
                }
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        lines.sort_by_key(|entry| entry.start);
        if lines.last().is_some_and(|entry| entry.start >= length) {
            return Err(malformed!("a line starts outside the code"));
        }
        Ok(Code { max_stack, max_locals, bytecode: bytecode.into(), handlers, lines, stack_map_table })
    }

    fn handler(&self, input: &mut Input<'_>, code_length: u16) -> Result<Handler> {
        let (start, end, target) = (input.u16()?, input.u16()?, input.u16()?);
        if start >= end || end > code_length || target >= code_length {
            return Err(malformed!("an exception handler has an empty range or lies outside the code"));
        }
        let catch_type = optional(input.u16()?, |index| self.pool.class(index).map(|_| index))?;
        Ok(Handler { start, end, target, catch_type })
    }

    fn local_variable(&self, body: &mut Input<'_>, syntax: Syntax, code_length: u16, max_locals: u16) -> Result<()> {
        let (start, length) = (body.u16()?, body.u16()?);
        let name = self.pool.text(body.u16()?, Syntax::FieldName)?;
        let is_wide = matches!(&*self.pool.text(body.u16()?, syntax)?, "J" | "D");
        let last_slot = body.u16()?.saturating_add(is_wide.into());
        if start >= code_length || length > code_length - start || last_slot >= max_locals {
            return Err(malformed!("the local variable {name} lies outside the code or the locals"));
        }
        Ok(())
    }
}
