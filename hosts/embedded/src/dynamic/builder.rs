//! Writes hidden classes. Their constant pools are resolved from the start, and their code is not verified, so
//! callers check types before they emit.

use rustc_hash::FxHashMap;
use seaway::host::JavaKind;
use seaway_classfile::names::{CONSTRUCTOR, OBJECT};
use seaway_classfile::{AccessFlags, ClassFile, Code, Field, MAJOR_VERSIONS, Method, Name};

use crate::classes::{ClassRef, FieldRef, Form, Link, Literal, Loading, MethodRef, Origin, names};
use crate::exceptions::{Completion, JavaError};
use crate::vm::Vm;

pub type Result<T> = std::result::Result<T, JavaError>;

/// The opcodes in use. Loads and returns have one for each kind, in a row.
pub mod opcode {
    pub const ACONST_NULL: u8 = 1;
    pub const LDC_W: u8 = 19;
    pub const ILOAD: u8 = 21;
    pub const POP: u8 = 87;
    pub const POP2: u8 = 88;
    pub const DUP: u8 = 89;
    pub const IADD: u8 = 96;
    pub const IMUL: u8 = 104;
    pub const I2L: u8 = 133;
    pub const I2F: u8 = 134;
    pub const I2D: u8 = 135;
    pub const L2F: u8 = 137;
    pub const L2D: u8 = 138;
    pub const F2D: u8 = 141;
    pub const LCMP: u8 = 148;
    pub const IFEQ: u8 = 153;
    pub const IFNE: u8 = 154;
    pub const IF_ICMPEQ: u8 = 159;
    pub const IF_ICMPGT: u8 = 163;
    pub const IRETURN: u8 = 172;
    pub const GETSTATIC: u8 = 178;
    pub const GETFIELD: u8 = 180;
    pub const PUTFIELD: u8 = 181;
    pub const INVOKEVIRTUAL: u8 = 182;
    pub const INVOKESPECIAL: u8 = 183;
    pub const INVOKESTATIC: u8 = 184;
    pub const INVOKEINTERFACE: u8 = 185;
    pub const NEW: u8 = 187;
    pub const CHECKCAST: u8 = 192;
    pub const INSTANCEOF: u8 = 193;
    pub const IFNONNULL: u8 = 199;
}
use opcode::*;

/// The name of the static method that a call site runs.
const TARGET: &str = "target";
/// The most operand slots above the arguments of one call.
const SPARE_OPERANDS: u16 = 8;
const MAX_ARGUMENT_SLOTS: u16 = 255;

/// A constant pool entry of the class being written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Entry {
    Linked(Link),
    OwnClass,
    OwnField(usize),
}

/// A forward branch that waits for its target.
#[must_use]
pub struct Branch(usize);

pub struct Builder<'vm> {
    pub vm: &'vm Vm,
    file: ClassFile,
    pool: FxHashMap<Entry, usize>,
    /// The code of the method being written.
    code: Vec<u8>,
}

impl<'vm> Builder<'vm> {
    pub fn new(vm: &'vm Vm, caller: ClassRef, purpose: &str) -> Builder<'vm> {
        let file = ClassFile {
            major_version: *MAJOR_VERSIONS.end(),
            name: format!("{}$${purpose}${}", caller.name(), vm.classes.all.borrow().len()).into(),
            flags: AccessFlags::FINAL | AccessFlags::SYNTHETIC,
            superclass: Some(OBJECT.into()),
            ..ClassFile::default()
        };
        Builder { vm, file, pool: FxHashMap::default(), code: Vec::new() }
    }

    pub fn implement(&mut self, interface: ClassRef) {
        if !self.file.interfaces.contains(&interface.file.name) {
            self.file.interfaces.push(interface.file.name.clone());
        }
    }

    pub fn add_field(&mut self, flags: AccessFlags, descriptor: &str) -> Entry {
        let index = self.file.fields.len();
        let name = format!("value{index}").into();
        self.file.fields.push(Field { flags, name, descriptor: descriptor.into(), constant_value: None });
        Entry::OwnField(index)
    }

    /// Makes a method of the code emitted since the last one.
    pub fn end_method(&mut self, flags: AccessFlags, name: &str, descriptor: &str) {
        let parameters: usize = names::split(descriptor).0.iter().map(|part| names::kind_of(part).slots()).sum();
        let code = Code {
            max_stack: MAX_ARGUMENT_SLOTS + SPARE_OPERANDS,
            max_locals: parameters as u16 + u16::from(!flags.is_static()),
            bytecode: std::mem::take(&mut self.code).into(),
            handlers: Vec::new(),
            lines: Vec::new(),
            stack_map_table: None,
        };
        self.file.methods.push(Method {
            flags,
            name: Name::from(name),
            descriptor: descriptor.into(),
            code: Some(code),
        });
    }

    /// Ends the method that the call site runs, defines and initializes the class, and returns that method.
    pub fn finish(mut self, descriptor: &str) -> Completion<MethodRef> {
        self.end_method(AccessFlags::STATIC, TARGET, descriptor);
        if self.pool.len() >= usize::from(u16::MAX) {
            return Err(super::rejected("the call site has too many constants").into());
        }
        let links = vec![Link::Unresolved; self.pool.len() + 1];
        let class = self.vm.define(self.file, Origin::Hidden, Form::Declared, links)?;
        for (entry, index) in self.pool {
            let link = match entry {
                Entry::Linked(link) => link,
                Entry::OwnClass => Link::Class(class),
                Entry::OwnField(field) => Link::Field(class.fields()[field]),
            };
            class.set_link(index as u16, link);
        }
        self.vm.initialize(class)?;
        Ok(class.methods()[class.methods().len() - 1])
    }

    pub fn emit(&mut self, opcode: u8) {
        self.code.push(opcode);
    }

    /// Emits an instruction whose operand is a pool entry.
    pub fn emit_with(&mut self, opcode: u8, entry: Entry) {
        let next = self.pool.len() + 1;
        let index = *self.pool.entry(entry).or_insert(next) as u16;
        self.code.push(opcode);
        self.code.extend(index.to_be_bytes());
    }

    pub fn with_class(&mut self, opcode: u8, class: ClassRef) {
        self.emit_with(opcode, Entry::Linked(Link::Class(class)));
    }

    pub fn get_field(&mut self, field: FieldRef) {
        self.emit_with(GETFIELD, Entry::Linked(Link::Field(field)));
    }

    pub fn push_literal(&mut self, literal: Literal) {
        self.emit_with(LDC_W, Entry::Linked(Link::Literal(literal)));
    }

    pub fn push_int(&mut self, value: i32) {
        self.push_literal(Literal::Number(JavaKind::Int, u64::from(value as u32)));
    }

    pub fn push_string(&mut self, units: impl IntoIterator<Item = u16>) -> Result<()> {
        self.push_literal(Literal::String(self.vm.intern(&Vec::from_iter(units), None)?));
        Ok(())
    }

    /// Loads an argument. They take at most 255 slots, so one byte names any of them.
    pub fn load(&mut self, kind: JavaKind, local: usize) {
        self.code.extend([ILOAD + family_index(kind), local as u8]);
    }

    pub fn return_value(&mut self, kind: JavaKind) {
        self.emit(IRETURN + family_index(kind));
    }

    pub fn return_int(&mut self, value: i32) {
        self.push_int(value);
        self.return_value(JavaKind::Int);
    }

    pub fn branch(&mut self, opcode: u8) -> Branch {
        self.code.extend([opcode, 0, 0]);
        Branch(self.code.len() - 3)
    }

    /// Makes `branch`, which is a few instructions back, lead here.
    pub fn bind(&mut self, Branch(at): Branch) {
        let distance = (self.code.len() - at) as i16;
        self.code[at + 1..at + 3].copy_from_slice(&distance.to_be_bytes());
    }

    pub fn invoke(&mut self, opcode: u8, named: ClassRef, method: MethodRef) {
        self.emit_with(opcode, Entry::Linked(Link::Method(named, method)));
        if opcode == INVOKEINTERFACE {
            self.code.extend([method.argument_slots as u8, 0]);
        }
    }

    /// Calls a method that a class of the library declares.
    pub fn call_library(&mut self, class: &str, name: &str, descriptor: &str) -> Result<()> {
        let method = self.vm.library_method(class, name, descriptor)?;
        let opcode = match name {
            CONSTRUCTOR => INVOKESPECIAL,
            _ if method.flags.is_static() => INVOKESTATIC,
            _ => INVOKEVIRTUAL,
        };
        self.invoke(opcode, method.class, method);
        Ok(())
    }

    pub fn class_of(&self, descriptor: &str) -> Result<ClassRef> {
        self.vm.find_type(descriptor, Loading::Allowed)
    }
}

fn family_index(kind: JavaKind) -> u8 {
    kind.on_stack() as u8 - JavaKind::Int as u8
}
