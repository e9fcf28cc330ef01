//! The transfer function's rules for fields and calls.

use seaway::bytecode::{Instruction, Invoke};

use super::constraints::Body;
use super::frame::Frame;
use super::types::Type;
use super::{Check, Verifier, require};
use crate::names::{CONSTRUCTOR, OBJECT, package_of, split_method_descriptor};
use crate::{ClassFile, MemberRef};

impl Verifier<'_, '_> {
    pub(super) fn get_field(&mut self, frame: &mut Frame, index: u16, is_static: bool) -> Check {
        let field = self.field(index)?;
        if !is_static {
            self.pop_receiver(frame, field)?;
        }
        frame.push(self.types.descriptor(&field.descriptor));
        Ok(())
    }

    pub(super) fn put_field(&mut self, frame: &mut Frame, index: u16, is_static: bool) -> Check {
        let field = self.field(index)?;
        let declared = self.types.descriptor(&field.descriptor);
        self.pop(frame, declared)?;
        if is_static {
            return Ok(());
        }
        // A constructor may set its own class's fields before it calls another constructor.
        if frame.stack.last() == Some(&Type::UninitializedThis) && field.class == self.class.name {
            self.types.spend(self.class.fields.len())?;
            if self.class.field_index(&field.name, &field.descriptor).is_some() {
                return frame.pop().map(drop);
            }
        }
        self.pop_receiver(frame, field)
    }

    pub(super) fn invoke(&mut self, body: &Body<'_>, frame: &mut Frame, invoke: Invoke, index: u16) -> Check {
        let (name, descriptor) = self.callee(invoke, index)?;
        let (parameters, result) = split_method_descriptor(descriptor).unwrap_or_default();
        for parameter in parameters.into_iter().rev() {
            let parameter = self.types.descriptor(parameter);
            self.pop(frame, parameter)?;
        }
        match (invoke, self.class.pool.method(index)) {
            (Invoke::Special, Some(method)) if name == CONSTRUCTOR => self.construct(body, frame, method)?,
            (Invoke::Special, Some(method)) => self.pop_special_receiver(frame, method)?,
            (Invoke::Virtual | Invoke::Interface, Some(method)) => self.pop_receiver(frame, method)?,
            _ => {}
        }
        if result != "V" {
            frame.push(self.types.descriptor(result));
        }
        Ok(())
    }

    fn pop_receiver(&mut self, frame: &mut Frame, member: &MemberRef) -> Check {
        let class = self.types.class(&member.class);
        let receiver = self.pop(frame, class)?;
        self.check_protected(member, receiver)
    }

    fn pop_special_receiver(&mut self, frame: &mut Frame, method: &MemberRef) -> Check {
        let is_above = if method.is_interface {
            self.types.spend(self.class.interfaces.len())?;
            self.class.interfaces.contains(&method.class)
        } else {
            self.types.superclasses(&self.class.name)?.iter().any(|class| class.name == method.class)
        };
        require!(is_above || method.class == self.class.name, "invokespecial cannot call a method of {}", method.class);
        let current = self.types.class(&self.class.name);
        self.pop(frame, current).map(drop)
    }

    fn construct(&mut self, body: &Body<'_>, frame: &mut Frame, constructor: &MemberRef) -> Check {
        let (object, named) = (frame.pop()?, &constructor.class);
        let initialized = match object {
            Type::UninitializedThis => {
                let is_own_or_super = *named == self.class.name || Some(named) == self.class.superclass.as_ref();
                require!(is_own_or_super, "a constructor of {named} cannot initialize this");
                frame.is_this_uninitialized = false;
                self.types.class(&self.class.name)
            }
            Type::Uninitialized(bci) => {
                let Some((Instruction::New(index), _)) = body.at(bci) else {
                    return Err(format!("there is no new at bci {bci}"));
                };
                let class = self.class_name(index)?;
                require!(**named == *class, "a constructor of {named} cannot initialize a {class}");
                let class = self.types.class(class);
                self.check_protected(constructor, class)?;
                class
            }
            _ => return Err(format!("expected an uninitialized object, found {}", self.types.describe(object))),
        };
        frame.replace(object, initialized);
        Ok(())
    }

    /// A protected member from another package may be used only on this class's own instances (JVMS 4.10.1.8).
    fn check_protected(&mut self, member: &MemberRef, receiver: Type) -> Check {
        let current = self.types.class(&self.class.name);
        if receiver == current || receiver == Type::Null {
            return Ok(());
        }
        let flags_in = |class: &ClassFile| {
            let field = class.field_index(&member.name, &member.descriptor).map(|index| class.fields[index].flags);
            field.or_else(|| Some(class.methods[class.method_index(&member.name, &member.descriptor)?].flags))
        };
        let superclasses = self.types.superclasses(&self.class.name)?;
        let mut searched = superclasses.iter().skip_while(|class| class.name != member.class);
        self.types.spend(searched.clone().map(|class| class.fields.len() + class.methods.len()).sum())?;
        let Some((holder, flags)) = searched.find_map(|class| Some((class, flags_in(class)?))) else { return Ok(()) };
        if !flags.is_protected() || package_of(&holder.name) == package_of(&self.class.name) {
            return Ok(());
        }
        let is_array_clone =
            &*holder.name == OBJECT && &*member.name == "clone" && self.types.element_descriptor(receiver).is_some();
        let is_own = !self.class.flags.is_interface() && self.types.is_assignable(receiver, current)?;
        let receiver = self.types.describe(receiver);
        require!(is_own || is_array_clone, "the protected {}.{} is used on {receiver}", holder.name, member.name);
        Ok(())
    }
}
