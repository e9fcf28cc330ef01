//! `StringConcatFactory`: appends each part to a `StringBuilder`.

use seaway::host::JavaKind;
use seaway_classfile::Constant;
use seaway_classfile::names::CONSTRUCTOR;

use super::builder::opcode::{DUP, NEW};
use super::builder::{Builder, Result};
use super::{Site, rejected, require, with_slots};
use crate::classes::{Loading, MethodRef, names};
use crate::exceptions::Completion;

pub const STRING: &str = "Ljava/lang/String;";
const STRING_BUILDER: &str = "java/lang/StringBuilder";
/// In a recipe, these stand for the next operand and for the next static argument.
const OPERAND: u16 = 1;
const CONSTANT: u16 = 2;

pub(super) fn link(mut site: Site, has_recipe: bool) -> Completion<MethodRef> {
    let (parameters, result) = names::split(site.descriptor);
    let mut code = Builder::new(site.vm, site.caller, "Concatenation");
    require(site.vm.known().string.is_subtype_of(code.class_of(result)?), "a concatenation gives a string")?;
    let recipe = if has_recipe { site.string()? } else { vec![OPERAND; parameters.len()] };
    let mut operands = with_slots(&parameters, 0);
    let mut text = Vec::new();
    code.begin_string()?;
    for unit in recipe {
        match unit {
            OPERAND => {
                let (descriptor, local) =
                    operands.next().ok_or_else(|| rejected("the recipe has too many operands"))?;
                code.append_text(std::mem::take(&mut text))?;
                code.load(names::kind_of(descriptor), local);
                code.append(descriptor)?;
            }
            CONSTANT => text.extend(site.expect("a string or an integer", |_, constant| match constant {
                Constant::String(string) => Some(string.to_utf16()),
                Constant::Integer(value) => Some(value.to_string().encode_utf16().collect()),
                Constant::Long(value) => Some(value.to_string().encode_utf16().collect()),
                _ => None,
            })?),
            _ => text.push(unit),
        }
    }
    require(operands.next().is_none(), "the recipe has too few operands")?;
    code.append_text(text)?;
    code.return_string()?;
    code.finish(site.descriptor)
}

impl Builder<'_> {
    pub fn begin_string(&mut self) -> Result<()> {
        self.with_class(NEW, self.vm.find_class(STRING_BUILDER, Loading::Allowed)?);
        self.emit(DUP);
        self.call_library(STRING_BUILDER, CONSTRUCTOR, "()V")
    }

    /// Appends the value on top of the stack, which has this descriptor.
    pub fn append(&mut self, descriptor: &str) -> Result<()> {
        let parameter = match names::kind_of(descriptor) {
            JavaKind::Byte | JavaKind::Short => "I",
            _ if descriptor == STRING => STRING,
            kind => names::descriptor_of(kind),
        };
        self.call_library(STRING_BUILDER, "append", &format!("({parameter})L{STRING_BUILDER};"))
    }

    pub fn append_text(&mut self, units: Vec<u16>) -> Result<()> {
        match units[..] {
            [] => Ok(()),
            [unit] => {
                self.push_int(unit.into());
                self.append("C")
            }
            _ => {
                self.push_string(units)?;
                self.append(STRING)
            }
        }
    }

    pub fn return_string(&mut self) -> Result<()> {
        self.call_library(STRING_BUILDER, "toString", &format!("(){STRING}"))?;
        self.return_value(JavaKind::Reference);
        Ok(())
    }
}
