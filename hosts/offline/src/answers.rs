//! The answers to the compiler's questions.

use std::sync::Arc;

use seaway::bytecode::{Instruction, Invoke, decode};
use seaway::host::{
    BoxCache, BoxInfo, CallLink, ClassId, ClassInfo, Classes, Code, Constant, Dispatch, FieldId, FieldInfo, Handler,
    Initialization, InlineHint, Intrinsic, JavaKind, MethodId, MethodInfo, Methods, ObjectId, ObjectInfo, Profiles,
    Shape, Signature, VmException, split_descriptor,
};
use seaway_classfile::names::array_of;
use seaway_classfile::resolution::{Hierarchy, Member};
use seaway_classfile::{self as classfile, AccessFlags, ClassFile};

use crate::OfflineHost;
use crate::classes::kind_of;
use crate::handles::{Callee, Identity, Object};

/// A method, declared or made up for a call site.
struct Declaration<'a> {
    holder: ClassId,
    file: &'a ClassFile,
    name: &'a str,
    descriptor: &'a str,
    flags: AccessFlags,
    code: Option<&'a classfile::Code>,
}

impl OfflineHost {
    fn declaration(&self, method: MethodId) -> Declaration<'_> {
        match self.methods.get(method.0) {
            Callee::Declared(Member { class: holder, index }) => {
                let file = self.classes.class_file(holder);
                let classfile::Method { name, descriptor, flags, code } = &file.methods[index];
                Declaration { holder, file, name, descriptor, flags: *flags, code: code.as_ref() }
            }
            Callee::CallSite(holder, index) => {
                let file = self.classes.class_file(holder);
                let site = file.pool.invoke_dynamic(index).expect("verified code names a call site");
                let flags = AccessFlags::STATIC | AccessFlags::NATIVE;
                Declaration { holder, file, name: &site.name, descriptor: &site.descriptor, flags, code: None }
            }
        }
    }

    fn instruction(&self, method: MethodId, bci: u32) -> Option<(Declaration<'_>, Instruction<'_>)> {
        let declaration = self.declaration(method);
        let (instruction, _) = decode(&declaration.code?.bytecode, bci).ok()?;
        Some((declaration, instruction))
    }

    fn object_of(&self, class: &str, identity: Identity) -> Option<ObjectId> {
        Some(self.object_id(Object { class: self.classes.load(class).ok()?, identity }))
    }

    /// The value of a pool entry. That of a dynamic constant cannot be known without running its bootstrap method.
    fn constant(&self, class: ClassId, index: u16) -> Option<Constant> {
        use classfile::Constant as Entry;
        let entry = Identity::PoolEntry(class, index);
        Some(match self.classes.class_file(class).pool.get(index) {
            Entry::Integer(value) => Constant::Int(*value),
            Entry::Long(value) => Constant::Long(*value),
            Entry::Float(value) => Constant::Float(value.to_bits()),
            Entry::Double(value) => Constant::Double(value.to_bits()),
            Entry::String(text) => Constant::Object(self.object_of("java/lang/String", Identity::Text(text.clone()))?),
            Entry::Class(name) => Constant::Object(self.class_object(self.classes.load(name).ok()?)?),
            Entry::MethodType(_) => Constant::Object(self.object_of("java/lang/invoke/MethodType", entry)?),
            Entry::MethodHandle(_) => Constant::Object(self.object_of("java/lang/invoke/DirectMethodHandle", entry)?),
            _ => return None,
        })
    }

    /// How a box's `valueOf` behaves with the caches that the language requires.
    fn boxing(&self, method: &Declaration<'_>) -> Option<BoxInfo> {
        let class = &method.file.name;
        let kind = Intrinsic::boxed_kind(class, method.name, method.descriptor)?;
        let index = method.file.fields.iter().position(|field| &*field.name == "value")?;
        let cache = match kind {
            JavaKind::Float | JavaKind::Double => BoxCache::None,
            JavaKind::Boolean => BoxCache::Booleans(
                [false, true]
                    .map(|value| self.object_id(Object { class: method.holder, identity: Identity::Boolean(value) })),
            ),
            _ => {
                let (low, high) = (if kind == JavaKind::Char { 0 } else { -128 }, 127);
                BoxCache::Range {
                    array: self.object_of(&array_of(class), Identity::BoxCache(high - low + 1))?,
                    low,
                    high,
                }
            }
        };
        Some(BoxInfo { value: self.field_id(Member { class: method.holder, index }), cache })
    }
}

fn compiler_code(code: &classfile::Code) -> Code {
    let handlers = code.handlers.iter().map(|handler| Handler {
        start: handler.start.into(),
        end: handler.end.into(),
        target: handler.target.into(),
        class_index: handler.catch_type.unwrap_or(0),
    });
    Code { bytes: Arc::clone(&code.bytecode), max_locals: code.max_locals, handlers: handlers.collect() }
}

/// A class's name as in Java source.
fn source_name(class: &str) -> String {
    let element = class.trim_start_matches('[');
    let dimensions = class.len() - element.len();
    let base = match classfile::names::class_of_descriptor(element) {
        _ if dimensions == 0 => class,
        Some(name) => name,
        None => kind_of(element).name(),
    };
    base.replace('/', ".") + &"[]".repeat(dimensions)
}

impl Methods for OfflineHost {
    fn method(&self, method: MethodId) -> MethodInfo {
        let method = self.declaration(method);
        let Declaration { holder, file, name, descriptor, flags, code } = method;
        MethodInfo {
            holder,
            name: format!("{}::{name}", source_name(&file.name)),
            descriptor: descriptor.into(),
            signature: Signature::parse(descriptor).expect("the reader checks descriptors"),
            is_static: flags.is_static(),
            is_synchronized: flags.is_synchronized(),
            code: code.filter(|_| self.classes.verify(holder).is_ok()).map(compiler_code),
            inlining: InlineHint::None,
            intrinsic: self.boxing(&method).map(Intrinsic::Box).or(Intrinsic::standard(&file.name, name, descriptor)),
        }
    }

    fn lines(&self, method: MethodId) -> Option<Vec<(u32, u32)>> {
        Some(self.declaration(method).code?.lines.iter().map(|entry| (entry.start.into(), entry.line.into())).collect())
    }

    fn pool_constant(&self, method: MethodId, index: u16) -> Option<Constant> {
        self.constant(self.declaration(method).holder, index)
    }

    fn link_call(&self, method: MethodId, bci: u32) -> Option<CallLink> {
        let (caller, Instruction::Invoke(invoke, index)) = self.instruction(method, bci)? else { return None };
        let link =
            |target, dispatch, named_class| CallLink { target, dispatch, named_class, signature: None, appendix: None };
        if invoke == Invoke::Dynamic {
            let target = MethodId(self.methods.intern(Callee::CallSite(caller.holder, index)));
            return Some(link(target, Dispatch::Static, caller.holder));
        }
        let reference = caller.file.pool.method(index)?;
        let named = self.classes.load(&reference.class).ok()?;
        let mut target = self.classes.resolve_method(named, reference).ok()?;
        let holder = self.classes.class_file(target.class);
        let resolved = &holder.methods[target.index];
        let dispatch = match invoke {
            _ if resolved.flags.is_static() != (invoke == Invoke::Static) => return None,
            Invoke::Static => Dispatch::Static,
            Invoke::Special => {
                target = self.classes.select_special(caller.holder, named, target).ok()?;
                Dispatch::Direct
            }
            _ if resolved.flags.is_private() || resolved.flags.is_final() => Dispatch::Direct,
            _ if self.classes.class_file(named).flags.is_final() && !resolved.flags.is_abstract() => Dispatch::Direct,
            _ if holder.flags.is_interface() => Dispatch::Interface,
            _ => Dispatch::Virtual,
        };
        let signature = Signature::parse(&reference.descriptor).filter(|_| holder.is_signature_polymorphic(resolved));
        Some(CallLink { signature, ..link(self.method_id(target), dispatch, named) })
    }
}

impl Classes for OfflineHost {
    fn class(&self, class: ClassId) -> ClassInfo {
        let class = self.classes.get(class);
        ClassInfo {
            name: source_name(&class.file.name),
            superclass: class.superclass,
            shape: class.shape,
            is_final: class.file.flags.is_final(),
            initialization: Initialization::Done,
        }
    }

    fn pool_class(&self, method: MethodId, index: u16) -> Option<ClassId> {
        self.classes.load(self.declaration(method).file.pool.class(index)?).ok()
    }

    fn declared_class(&self, method: MethodId, parameter: Option<usize>) -> Option<ClassId> {
        let (parameters, result) = split_descriptor(self.declaration(method).descriptor)?;
        self.classes.of_descriptor(parameter.map_or(Some(&result), |index| parameters.get(index))?)
    }

    fn reference_array_class(&self, element: ClassId) -> Option<ClassId> {
        self.classes.load(&array_of(&self.classes.class_file(element).name)).ok()
    }

    fn primitive_array_class(&self, element: JavaKind) -> Option<ClassId> {
        self.classes.load(classfile::names::primitive_array(element)?).ok()
    }

    fn exception_class(&self, exception: VmException) -> Option<ClassId> {
        let name = match exception {
            VmException::NullPointer => "java/lang/NullPointerException",
            VmException::IndexOutOfBounds => "java/lang/ArrayIndexOutOfBoundsException",
            VmException::DivisionByZero => "java/lang/ArithmeticException",
            VmException::ClassCast => "java/lang/ClassCastException",
            VmException::ArrayStore => "java/lang/ArrayStoreException",
            VmException::NegativeArraySize => "java/lang/NegativeArraySizeException",
        };
        self.classes.load(name).ok()
    }

    fn is_subtype(&self, mut class: ClassId, mut target: ClassId) -> bool {
        let shape = |class| self.classes.get(class).shape;
        while let (Shape::ReferenceArray(element), Shape::ReferenceArray(other)) = (shape(class), shape(target)) {
            (class, target) = (element, other);
        }
        match shape(target) {
            Shape::Interface => self.classes.supertypes(class).any(|supertype| supertype == target),
            _ => self.classes.superclass_chain(class).any(|superclass| superclass == target),
        }
    }

    fn select_method(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        let Callee::Declared(resolved) = self.methods.get(method.0) else { return None };
        let selected =
            self.classes.select_method(class, resolved).ok().filter(|_| self.is_subtype(class, resolved.class));
        Some(self.method_id(selected?))
    }

    fn link_field(&self, method: MethodId, bci: u32) -> Option<FieldId> {
        let (caller, instruction) = self.instruction(method, bci)?;
        let (index, is_static) = match instruction {
            Instruction::GetStatic(index) | Instruction::PutStatic(index) => (index, true),
            Instruction::GetField(index) | Instruction::PutField(index) => (index, false),
            _ => return None,
        };
        let reference = caller.file.pool.field(index)?;
        let field = self.classes.resolve_field(self.classes.load(&reference.class).ok()?, reference)?;
        let flags = self.classes.class_file(field.class).fields[field.index].flags;
        (flags.is_static() == is_static).then(|| self.field_id(field))
    }

    fn field(&self, field: FieldId) -> FieldInfo {
        let Member { class: holder, index } = self.fields.get(field.0);
        let classfile::Field { name, descriptor, flags, .. } = &self.classes.class_file(holder).fields[index];
        FieldInfo {
            holder,
            name: name.to_string(),
            kind: kind_of(descriptor),
            class: self.classes.of_descriptor(descriptor),
            is_static: flags.is_static(),
            is_volatile: flags.is_volatile(),
        }
    }

    fn instance_fields(&self, class: ClassId) -> Option<Vec<FieldId>> {
        let mut fields = Vec::new();
        for class in std::iter::successors(Some(class), |&class| self.classes.superclass(class)) {
            let file = self.classes.class_file(class);
            let finalizes =
                file.methods.iter().any(|method| &*method.name == "finalize" && &*method.descriptor == "()V");
            if &*file.name == "java/lang/ref/Reference" || finalizes && self.classes.superclass(class).is_some() {
                return None;
            }
            let own = (0..file.fields.len()).filter(|&index| !file.fields[index].flags.is_static());
            fields.extend(own.map(|index| self.field_id(Member { class, index })));
        }
        Some(fields)
    }

    fn constant_field(&self, field: FieldId, _: Option<ObjectId>) -> Option<Constant> {
        let Member { class, index } = self.fields.get(field.0);
        let field = &self.classes.class_file(class).fields[index];
        self.constant(class, field.constant_value.filter(|_| field.flags.is_final())?)
    }

    fn object(&self, object: ObjectId) -> ObjectInfo {
        let Object { class, identity } = self.objects.get(object.0);
        ObjectInfo { class, length: if let Identity::BoxCache(length) = identity { Some(length) } else { None } }
    }

    fn class_object(&self, class: ClassId) -> Option<ObjectId> {
        self.object_of("java/lang/Class", Identity::Mirror(class))
    }
}

impl Profiles for OfflineHost {}
