//! The static constraints (JVMS 4.9.1), which hold for every instruction, reachable or not.

use seaway::bytecode::{Instruction, Invoke, instructions};

use super::types::Type;
use super::{Check, Verifier, require};
use crate::names::{self, CONSTRUCTOR, MAX_DIMENSIONS_OR_SLOTS};
use crate::{Constant, MemberRef};

/// Code that meets the static constraints.
pub(super) struct Body<'a> {
    /// By bci: the instruction that starts there, if one does, and the bci after it.
    instructions: Vec<Option<(Instruction<'a>, u32)>>,
    pub handlers: Vec<Catch>,
}

/// An exception handler, with the type of what it catches.
pub(super) struct Catch {
    pub covers: std::ops::Range<u32>,
    pub target: u32,
    pub exception: Type,
}

impl<'a> Body<'a> {
    pub fn at(&self, bci: u32) -> Option<(Instruction<'a>, u32)> {
        *self.instructions.get(bci as usize)?
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, Instruction<'a>, u32)> {
        (0..)
            .zip(&self.instructions)
            .filter_map(|(bci, entry)| entry.map(|(instruction, next)| (bci, instruction, next)))
    }
}

pub(super) fn targets(instruction: &Instruction<'_>) -> Vec<u32> {
    let mut targets = Vec::new();
    instruction.for_each_target(|target| targets.push(target));
    targets
}

impl<'a> Verifier<'a, '_> {
    pub(super) fn check_constraints(&mut self) -> Check<Body<'a>> {
        let code = self.code;
        let mut body = Body { instructions: vec![None; code.bytecode.len()], handlers: Vec::new() };
        for decoded in instructions(&code.bytecode) {
            let (bci, instruction, next) = decoded.map_err(|error| {
                self.bci = Some(error.bci);
                error.problem
            })?;
            body.instructions[bci as usize] = Some((instruction, next));
        }
        for (bci, instruction, next) in body.iter() {
            self.bci = Some(bci);
            for target in targets(&instruction) {
                require!(body.at(target).is_some(), "no instruction starts at the target {}", target as i32);
            }
            self.check_operands(instruction, &code.bytecode[bci as usize..next as usize])?;
        }
        self.bci = None;
        for handler in &code.handlers {
            let (start, end, target) = (handler.start.into(), handler.end.into(), handler.target.into());
            let ends_well = body.at(end).is_some() || end as usize == code.bytecode.len();
            let is_aligned = body.at(start).is_some() && ends_well && body.at(target).is_some();
            require!(is_aligned, "an exception handler's range or target is inside an instruction");
            require!(code.max_stack > 0, "the operand stack has no room for a caught exception");
            let exception = handler.catch_type.map_or(Ok(Type::THROWABLE), |index| self.class_type(index))?;
            self.types.expect(exception, Type::THROWABLE)?;
            body.handlers.push(Catch { covers: start..end, target, exception });
        }
        Ok(body)
    }

    fn check_operands(&mut self, instruction: Instruction<'_>, bytes: &[u8]) -> Check {
        use Instruction as I;
        match instruction {
            I::Load(kind, local) | I::Store(kind, local) => self.check_local(local, kind.slots())?,
            I::Increment { local, .. } | I::Ret(local) => self.check_local(local, 1)?,
            I::Constant { index, two_slots } => {
                let is_too_new = self.class.major_version < 49 && self.class.pool.class(index).is_some();
                let fits = self.constant_type(index)?.is_wide() == two_slots && !is_too_new;
                require!(fits, "this instruction cannot load constant {index}");
            }
            I::Switch(switch) => {
                let rising = switch.cases().map(|(key, _)| key).is_sorted_by(|key, next| key < next);
                require!(rising, "the keys of the switch do not rise");
            }
            I::GetStatic(index) | I::PutStatic(index) | I::GetField(index) | I::PutField(index) => {
                require!(!self.field(index)?.class.starts_with('['), "an array has no fields");
            }
            I::Invoke(invoke, index) => self.check_invoke(invoke, index, bytes)?,
            I::New(index) => require!(!self.class_name(index)?.starts_with('['), "new cannot make an array"),
            I::NewReferenceArray(index) => {
                let dimensions = names::dimensions(self.class_name(index)?) + 1;
                require!(dimensions <= MAX_DIMENSIONS_OR_SLOTS, "an array type has {dimensions} dimensions");
            }
            I::NewMultiArray { index, dimensions } => {
                let class = self.class_name(index)?;
                let fits = (1..=names::dimensions(class)).contains(&dimensions.into());
                require!(fits, "cannot make {dimensions} dimensions of {class}");
            }
            I::CheckCast(index) | I::InstanceOf(index) => self.class_name(index).map(drop)?,
            _ => {}
        }
        Ok(())
    }

    fn check_local(&self, local: u16, slots: usize) -> Check {
        require!(usize::from(local) + slots <= self.code.max_locals.into(), "local {local} is out of range");
        Ok(())
    }

    fn check_invoke(&mut self, invoke: Invoke, index: u16, bytes: &[u8]) -> Check {
        let (name, descriptor) = self.callee(invoke, index)?;
        self.types.spend(descriptor.len())?;
        let is_constructor_call = invoke == Invoke::Special && name == CONSTRUCTOR;
        require!(!name.starts_with('<') || is_constructor_call, "this instruction cannot call {name}");
        let is_interface = self.class.pool.method(index).is_some_and(|method| method.is_interface);
        let fits = match invoke {
            Invoke::Virtual => !is_interface,
            Invoke::Special | Invoke::Static => !is_interface || self.class.major_version >= 52 && !is_constructor_call,
            Invoke::Interface => {
                let slots = names::parameter_slots(descriptor).unwrap_or_default() + 1;
                is_interface && usize::from(bytes[3]) == slots && bytes[4] == 0
            }
            Invoke::Dynamic => bytes[3..] == [0, 0],
        };
        require!(fits, "the operands do not fit this kind of call");
        Ok(())
    }

    /// The name and descriptor at a call site.
    pub(super) fn callee(&self, invoke: Invoke, index: u16) -> Check<(&'a str, &'a str)> {
        match (self.class.pool.get(index), invoke == Invoke::Dynamic) {
            (Constant::InvokeDynamic(site), true) => Ok((&site.name, &site.descriptor)),
            (Constant::Method(method), false) => Ok((&method.name, &method.descriptor)),
            _ => Err(format!("this instruction cannot call constant {index}")),
        }
    }

    pub(super) fn field(&self, index: u16) -> Check<&'a MemberRef> {
        self.class.pool.field(index).ok_or_else(|| format!("constant {index} is not a field"))
    }

    pub(super) fn class_name(&self, index: u16) -> Check<&'a str> {
        Ok(self.class.pool.class(index).ok_or_else(|| format!("constant {index} is not a class"))?)
    }

    pub(super) fn class_type(&mut self, index: u16) -> Check<Type> {
        let name = self.class_name(index)?;
        Ok(self.types.class(name))
    }

    pub(super) fn constant_type(&mut self, index: u16) -> Check<Type> {
        let descriptor = self.class.pool.get(index).loaded_type();
        Ok(self.types.descriptor(descriptor.ok_or_else(|| format!("constant {index} is not loadable"))?))
    }
}
