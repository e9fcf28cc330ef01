//! Reads the constant pool, and checks what each reference into it points to.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::{FormatError, Input, Result, malformed};
use crate::names::{self, CLASS_INITIALIZER, CONSTRUCTOR};
use crate::{Constant, DynamicRef, JavaString, MemberRef, MethodHandle, Name, ReferenceKind};

/// The tags of the pool's entries.
pub(crate) mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD: u8 = 9;
    pub const METHOD: u8 = 10;
    pub const INTERFACE_METHOD: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
}

/// What a piece of text must spell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Any,
    ClassOrArray,
    FieldName,
    MethodName,
    FieldDescriptor,
    MethodDescriptor,
}

impl Syntax {
    fn accepts(self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::ClassOrArray if text.starts_with('[') => names::is_field_descriptor(text),
            Self::ClassOrArray => names::is_class_name(text),
            Self::FieldName => names::is_field_name(text),
            Self::MethodName => names::is_method_name(text),
            Self::FieldDescriptor => names::is_field_descriptor(text),
            Self::MethodDescriptor => {
                names::parameter_slots(text).is_some_and(|slots| slots <= names::MAX_DIMENSIONS_OR_SLOTS)
            }
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Any => "text",
            Self::ClassOrArray => "class name",
            Self::FieldName => "field name",
            Self::MethodName => "method name",
            Self::FieldDescriptor => "field descriptor",
            Self::MethodDescriptor => "method descriptor",
        }
    }
}

/// An entry whose references have not been followed yet.
#[derive(Clone, Copy, Default)]
struct Links {
    tag: u8,
    first: u16,
    second: u16,
}

pub(super) struct PoolReader {
    pub entries: Vec<Constant>,
    links: Vec<Links>,
    /// A bit for each [`Syntax`] that an entry has met, so that long text is scanned once however often it is used.
    checked: Vec<Cell<u8>>,
    /// For each text, the first index with the same text.
    first_equal: Vec<u16>,
    major_version: u16,
}

impl PoolReader {
    pub fn read(input: &mut Input<'_>, major_version: u16) -> Result<Self> {
        let count = usize::from(input.u16()?);
        if count > input.0.len() {
            return Err(FormatError::Truncated);
        }
        let mut pool = Self {
            entries: vec![Constant::Unusable; count],
            links: vec![Links::default(); count],
            checked: vec![Cell::new(0); count],
            first_equal: vec![0; count],
            major_version,
        };
        pool.read_entries(input)?;
        // Handles copy the members that they refer to, so they go last.
        for handles in [false, true] {
            for index in 1..count {
                let links = pool.links[index];
                if links.tag != 0 && (links.tag == tag::METHOD_HANDLE) == handles {
                    pool.entries[index] = pool.follow(links)?;
                }
            }
        }
        Ok(pool)
    }

    fn read_entries(&mut self, input: &mut Input<'_>) -> Result<()> {
        let mut texts = FxHashMap::with_capacity_and_hasher(self.entries.len(), Default::default());
        let mut index = 1;
        while index < self.entries.len() {
            let tag = input.u8()?;
            let since = match tag {
                tag::METHOD_HANDLE | tag::METHOD_TYPE | tag::INVOKE_DYNAMIC => 51,
                tag::DYNAMIC => 55,
                _ => 0,
            };
            if self.major_version < since {
                return Err(malformed!("constant {index} has tag {tag}, which needs class file version {since}"));
            }
            let (entry, links) = (&mut self.entries[index], &mut self.links[index]);
            match tag {
                tag::UTF8 => {
                    let length = input.u16()?;
                    let text = JavaString::decode(input.take(length.into())?, self.major_version <= 47)
                        .ok_or_else(|| malformed!("constant {index} is not modified UTF-8"))?;
                    self.first_equal[index] = *texts.entry(text.text().clone()).or_insert(index as u16);
                    *entry = Constant::Utf8(text);
                }
                tag::INTEGER => *entry = Constant::Integer(i32::from_be_bytes(input.array()?)),
                tag::FLOAT => *entry = Constant::Float(f32::from_be_bytes(input.array()?)),
                tag::LONG => *entry = Constant::Long(i64::from_be_bytes(input.array()?)),
                tag::DOUBLE => *entry = Constant::Double(f64::from_be_bytes(input.array()?)),
                tag::CLASS | tag::STRING | tag::METHOD_TYPE => *links = Links { tag, first: input.u16()?, second: 0 },
                tag::METHOD_HANDLE => *links = Links { tag, first: input.u8()?.into(), second: input.u16()? },
                tag::FIELD..=tag::NAME_AND_TYPE | tag::DYNAMIC | tag::INVOKE_DYNAMIC => {
                    *links = Links { tag, first: input.u16()?, second: input.u16()? };
                }
                _ => return Err(malformed!("constant {index} has tag {tag}, which no class may use")),
            }
            index += if matches!(tag, tag::LONG | tag::DOUBLE) { 2 } else { 1 };
        }
        if index != self.entries.len() {
            return Err(malformed!("the constant pool's count does not fit its entries"));
        }
        Ok(())
    }

    fn follow(&self, Links { tag, first, second }: Links) -> Result<Constant> {
        Ok(match tag {
            tag::CLASS => Constant::Class(self.text(first, Syntax::ClassOrArray)?),
            tag::STRING => Constant::String(self.utf8(first)?.clone()),
            tag::METHOD_TYPE => Constant::MethodType(self.text(first, Syntax::MethodDescriptor)?),
            tag::METHOD_HANDLE => Constant::MethodHandle(self.method_handle(first, second)?),
            tag::NAME_AND_TYPE => {
                let (name, descriptor) = self.signature(first, second, self.utf8(second)?.text().starts_with('('))?;
                Constant::NameAndType(name, descriptor)
            }
            tag::DYNAMIC | tag::INVOKE_DYNAMIC => {
                let (name, descriptor) = self.name_and_type(second, tag == tag::INVOKE_DYNAMIC)?;
                let dynamic = DynamicRef { bootstrap: first, name, descriptor };
                if tag == tag::DYNAMIC { Constant::Dynamic(dynamic) } else { Constant::InvokeDynamic(dynamic) }
            }
            _ => {
                let (name, descriptor) = self.name_and_type(second, tag != tag::FIELD)?;
                if tag == tag::METHOD && &*name == CLASS_INITIALIZER {
                    return Err(malformed!("a method reference names a class initializer"));
                }
                let is_interface = tag == tag::INTERFACE_METHOD;
                let member =
                    MemberRef { class: self.class(first)?, class_index: first, name, descriptor, is_interface };
                if tag == tag::FIELD { Constant::Field(member) } else { Constant::Method(member) }
            }
        })
    }

    fn method_handle(&self, kind: u16, member_index: u16) -> Result<MethodHandle> {
        use ReferenceKind::*;
        let kinds = [GetField, GetStatic, PutField, PutStatic, InvokeVirtual, InvokeStatic, InvokeSpecial];
        let kind = (kinds.into_iter().chain([NewInvokeSpecial, InvokeInterface]))
            .find(|&known| known as u16 == kind)
            .ok_or_else(|| malformed!("a method handle has the unknown kind {kind}"))?;
        let fits = |method: &MemberRef| match kind {
            InvokeVirtual => !method.is_interface && !method.name.starts_with('<'),
            InvokeStatic | InvokeSpecial => {
                (!method.is_interface || self.major_version >= 52) && !method.name.starts_with('<')
            }
            NewInvokeSpecial => !method.is_interface && &*method.name == CONSTRUCTOR,
            InvokeInterface => method.is_interface && !method.name.starts_with('<'),
            GetField | GetStatic | PutField | PutStatic => false,
        };
        let member = match self.get(member_index) {
            Constant::Field(field) if matches!(kind, GetField | GetStatic | PutField | PutStatic) => field,
            Constant::Method(method) if fits(method) => method,
            _ => return Err(malformed!("constant {member_index} does not fit a method handle of kind {kind:?}")),
        };
        Ok(MethodHandle { kind, member: member.clone(), member_index })
    }

    pub fn get(&self, index: u16) -> &Constant {
        self.entries.get(usize::from(index)).unwrap_or(&Constant::Unusable)
    }

    fn utf8(&self, index: u16) -> Result<&JavaString> {
        match self.get(index) {
            Constant::Utf8(text) => Ok(text),
            _ => Err(malformed!("constant {index} is not text")),
        }
    }

    fn links(&self, index: u16, tag: u8, noun: &str) -> Result<Links> {
        let links = self.links.get(usize::from(index)).filter(|links| links.tag == tag);
        links.copied().ok_or_else(|| malformed!("constant {index} is not {noun}"))
    }

    pub fn text(&self, index: u16, syntax: Syntax) -> Result<Name> {
        let text = self.utf8(index)?.text();
        let (checked, bit) = (&self.checked[usize::from(index)], 1 << syntax as u8);
        if checked.get() & bit == 0 && !syntax.accepts(text) {
            return Err(malformed!("{text:?} is not a valid {}", syntax.noun()));
        }
        checked.set(checked.get() | bit);
        Ok(text.clone())
    }

    /// A number that two texts share exactly if they are equal. `index` must hold text.
    pub fn text_identity(&self, index: u16) -> u16 {
        self.first_equal[usize::from(index)]
    }

    /// The name of a class or array class.
    pub fn class(&self, index: u16) -> Result<Name> {
        self.text(self.links(index, tag::CLASS, "a class")?.first, Syntax::ClassOrArray)
    }

    pub fn name_and_type(&self, index: u16, is_method: bool) -> Result<(Name, Name)> {
        let links = self.links(index, tag::NAME_AND_TYPE, "a name and type")?;
        self.signature(links.first, links.second, is_method)
    }

    /// The name and descriptor of a field or method.
    pub fn signature(&self, name: u16, descriptor: u16, is_method: bool) -> Result<(Name, Name)> {
        if !is_method {
            return Ok((self.text(name, Syntax::FieldName)?, self.text(descriptor, Syntax::FieldDescriptor)?));
        }
        let (name, descriptor) =
            (self.text(name, Syntax::MethodName)?, self.text(descriptor, Syntax::MethodDescriptor)?);
        let takes_arguments = &*name == CLASS_INITIALIZER && self.major_version >= 51 && &*descriptor != "()V";
        if name.starts_with('<') && !descriptor.ends_with(")V") || takes_arguments {
            return Err(malformed!("{name} cannot have the descriptor {descriptor}"));
        }
        Ok((name, descriptor))
    }
}
