//! Answers the compiler's questions. No answer loads a class, runs Java code or moves an object.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use seaway::bytecode::{Instruction, Invoke, decode};
use seaway::host::{
    self, BoxCache, BoxInfo, CallLink, ClassId, ClassInfo, Constant, Dispatch, FieldId, FieldInfo, Initialization,
    InlineHint, Intrinsic, JavaKind, MethodId, MethodInfo, ObjectId, ObjectInfo, Shape, SiteProfile, Speculation,
    VmException,
};

use super::intrinsics;
use crate::classes::Loading::Forbidden;
use crate::classes::{Body, ClassRef, FieldAccess, FieldRef, Form, MethodRef, Origin, State, names};
use crate::exceptions;
use crate::heap::Object;
use crate::natives::math;
use crate::objects::reference_in;
use crate::roots::Root;
use crate::vm::Vm;

/// The most subtypes that are searched for a second target of a call.
const MAX_SUBTYPES: usize = 1000;

/// The objects that the compiler has been given.
#[derive(Default)]
pub struct Constants {
    roots: RefCell<Vec<Root>>,
    /// Their ids by address, as of `indexed_after` collections.
    ids: RefCell<FxHashMap<Object, ObjectId>>,
    indexed_after: Cell<u64>,
}

/// The class's own first, then the inherited ones.
pub(super) fn instance_fields(class: ClassRef) -> impl Iterator<Item = FieldRef> {
    let declared = std::iter::successors(Some(class), |class| class.superclass).flat_map(|class| class.get().fields());
    declared.copied().filter(|field| !field.declaration().flags.is_static())
}

impl Vm {
    pub fn class_by_id(&self, class: ClassId) -> ClassRef {
        self.classes.all.borrow()[class.0 as usize]
    }

    pub fn method_by_id(&self, method: MethodId) -> MethodRef {
        self.classes.methods.borrow()[method.0 as usize]
    }

    pub fn field_by_id(&self, field: FieldId) -> FieldRef {
        self.classes.fields.borrow()[field.0 as usize]
    }

    pub fn object_by_id(&self, object: ObjectId) -> Object {
        self.jit.constants.roots.borrow()[object.0 as usize].get().expect("a constant is an object")
    }

    fn id_of_object(&self, object: Object) -> Option<ObjectId> {
        let constants = &self.jit.constants;
        let (mut roots, mut ids) = (constants.roots.borrow_mut(), constants.ids.borrow_mut());
        let (collections, _) = self.heap.collections();
        if constants.indexed_after.replace(collections) != collections {
            *ids = roots.iter().filter_map(|root| root.get()).zip((0..).map(ObjectId)).collect();
        }
        if let Some(&id) = ids.get(&object) {
            return Some(id);
        }
        let id = ObjectId(roots.len() as u32);
        roots.push(self.new_root(Some(object)).ok()?);
        ids.insert(object, id);
        Some(id)
    }

    fn constant(&self, kind: JavaKind, bits: u64) -> Option<Constant> {
        Some(match (kind, reference_in(bits)) {
            (JavaKind::Reference, None) => Constant::Null,
            (JavaKind::Reference, Some(object)) => Constant::Object(self.id_of_object(object)?),
            (JavaKind::Long, _) => Constant::Long(bits as i64),
            (JavaKind::Float, _) => Constant::Float(bits as u32),
            (JavaKind::Double, _) => Constant::Double(bits),
            _ => Constant::Int(bits as i32),
        })
    }

    fn intrinsic_of(&self, method: MethodRef) -> Option<Intrinsic> {
        let (class, name, descriptor) = (method.class, method.name(), method.descriptor());
        if class.origin != Origin::Library {
            return None;
        }
        let Some(kind) = Intrinsic::boxed_kind(class.name(), name, descriptor) else {
            let own = || intrinsics::is_built_by_vm(&method).then_some(Intrinsic::Host(method.id));
            return Intrinsic::standard(class.name(), name, descriptor).or_else(own);
        };
        let cache = self.box_cache(class, kind).unwrap_or(BoxCache::Unknown);
        Some(Intrinsic::Box(BoxInfo { value: FieldId(class.declared_field("value")?.id), cache }))
    }

    fn box_cache(&self, class: ClassRef, kind: JavaKind) -> Option<BoxCache> {
        let Some(field) = class.declared_field(BOX_CACHE) else { return Some(BoxCache::None) };
        let array = reference_in(self.get_static(&field)).filter(|_| class.state.get() == State::Initialized)?;
        if kind == JavaKind::Boolean {
            let entry = |index| self.id_of_object(self.heap.reference(array, self.heap.reference_element(index))?);
            return Some(BoxCache::Booleans([entry(0)?, entry(1)?]));
        }
        let low = lowest_cached(kind);
        Some(BoxCache::Range { array: self.id_of_object(array)?, low, high: low + array.length() as i32 - 1 })
    }

    fn loaded_class_of(&self, descriptor: &str) -> Option<ClassId> {
        let class = self.find_type(descriptor, Forbidden).ok()?;
        (class.kind() == JavaKind::Reference).then_some(ClassId(class.id))
    }
}

/// The static field in which a box class of the library keeps its shared instances.
pub const BOX_CACHE: &str = "CACHE";

/// The value of the first box in that array.
pub fn lowest_cached(kind: JavaKind) -> i32 {
    if matches!(kind, JavaKind::Boolean | JavaKind::Char) { 0 } else { -128 }
}

/// The name for people, without the descriptor.
pub fn qualified_name(method: MethodRef) -> String {
    format!("{}::{}", names::dotted(method.class.name()), method.name())
}

fn instruction_at<'vm>(method: MethodRef, bci: u32) -> Option<Instruction<'vm>> {
    Some(decode(&method.get().code()?.bytecode, bci).ok()?.0)
}

/// The method that a call of `method` runs on an instance of exactly `class`, unless the call throws.
pub fn selected(class: ClassRef, method: MethodRef) -> Option<MethodRef> {
    if !class.is_concrete() || !class.is_subtype_of(method.class) {
        return None;
    }
    let target = if method.is_virtual() { class.select(&method) } else { method };
    (!matches!(target.body, Body::Throws(_))).then_some(target)
}

impl host::Methods for Vm {
    fn method(&self, id: MethodId) -> MethodInfo {
        let method = self.method_by_id(id);
        let handler = |handler: &seaway_classfile::Handler| host::Handler {
            start: handler.start.into(),
            end: handler.end.into(),
            target: handler.target.into(),
            class_index: handler.catch_type.unwrap_or(0),
        };
        // The compiler trusts code to be verified, and a class that is only loaded is not.
        let code = method.code().filter(|_| method.class.state.get() != State::Loaded).map(|code| host::Code {
            bytes: code.bytecode.clone(),
            max_locals: code.max_locals,
            handlers: code.handlers.iter().map(handler).collect(),
        });
        MethodInfo {
            holder: ClassId(method.class.id),
            name: qualified_name(method),
            descriptor: method.descriptor().to_owned(),
            signature: method.signature.clone(),
            is_static: method.flags.is_static(),
            is_synchronized: method.flags.is_synchronized(),
            code,
            inlining: if self.is_excluded(method) { InlineHint::Never } else { InlineHint::None },
            intrinsic: self.intrinsic_of(method),
        }
    }

    fn lines(&self, method: MethodId) -> Option<Vec<(u32, u32)>> {
        Some(seaway::runtime::Callbacks::source(self, method).lines)
    }

    fn pool_constant(&self, method: MethodId, index: u16) -> Option<Constant> {
        let literal = self.resolve_literal(self.method_by_id(method).class, index, Forbidden).ok()?;
        self.constant(literal.kind(), literal.bits())
    }

    fn link_call(&self, method: MethodId, bci: u32) -> Option<CallLink> {
        let method = self.method_by_id(method);
        let (target, dispatch, named_class) = match instruction_at(method, bci)? {
            Instruction::Invoke(Invoke::Dynamic, _) => {
                let target = *method.call_sites.borrow().get(&bci)?;
                (target, Dispatch::Static, target.class)
            }
            Instruction::Invoke(invoke, index) => {
                let call = Vm::link_call(self, method.class, invoke, index, Forbidden).ok()?;
                (call.target, call.dispatch, call.named_class)
            }
            _ => return None,
        };
        let named_class = ClassId(named_class.id);
        Some(CallLink { target: MethodId(target.id), dispatch, named_class, signature: None, appendix: None })
    }

    fn pow(&self, base: f64, exponent: f64) -> Option<f64> {
        Some(math::power(base, exponent))
    }
}

impl host::Classes for Vm {
    fn class(&self, class: ClassId) -> ClassInfo {
        let class = self.class_by_id(class);
        let shape = match class.component() {
            Some(component) => match component.form {
                Form::Primitive(kind) => Shape::PrimitiveArray(kind),
                _ => Shape::ReferenceArray(ClassId(component.id)),
            },
            None if class.is_interface() => Shape::Interface,
            None if class.is_concrete() => Shape::Concrete,
            None => Shape::Abstract,
        };
        ClassInfo {
            name: names::source_type(&names::descriptor_of_class(class.name())),
            superclass: class.superclass.map(|superclass| ClassId(superclass.id)),
            shape,
            is_final: class.file.flags.is_final(),
            // The only thread may use a class whose initializer is running. If that fails, all code is discarded.
            initialization: if class.is_usable() { Initialization::Done } else { Initialization::NotDone },
        }
    }

    fn pool_class(&self, method: MethodId, index: u16) -> Option<ClassId> {
        Some(ClassId(self.resolve_class(self.method_by_id(method).class, index, Forbidden).ok()?.id))
    }

    fn declared_class(&self, method: MethodId, parameter: Option<usize>) -> Option<ClassId> {
        let (parameters, result) = names::split(self.method_by_id(method).get().descriptor());
        self.loaded_class_of(parameter.map_or(result, |index| parameters[index]))
    }

    fn reference_array_class(&self, element: ClassId) -> Option<ClassId> {
        Some(ClassId(self.array_class(self.class_by_id(element)).ok()?.id))
    }

    fn primitive_array_class(&self, element: JavaKind) -> Option<ClassId> {
        Some(ClassId(Vm::primitive_array_class(self, element).id))
    }

    fn exception_class(&self, exception: VmException) -> Option<ClassId> {
        self.exception_classes.borrow().get(exceptions::class_name(exception)).map(|class| ClassId(class.id))
    }

    fn is_subtype(&self, class: ClassId, target: ClassId) -> bool {
        self.class_by_id(class).is_subtype_of(self.class_by_id(target))
    }

    fn select_method(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        Some(MethodId(selected(self.class_by_id(class), self.method_by_id(method))?.id))
    }

    fn unique_target(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        let (class, method) = (self.class_by_id(class), self.method_by_id(method));
        let subtypes = class.instantiable_subtypes.borrow();
        let target = selected(*subtypes.first()?, method)?;
        let is_unique =
            subtypes.len() <= MAX_SUBTYPES && subtypes.iter().all(|&other| selected(other, method) == Some(target));
        is_unique.then_some(MethodId(target.id))
    }

    fn link_field(&self, method: MethodId, bci: u32) -> Option<FieldId> {
        let method = self.method_by_id(method);
        let (index, access) = FieldAccess::of(instruction_at(method, bci)?)?;
        Some(FieldId(Vm::link_field(self, method, index, access, Forbidden).ok()?.id))
    }

    fn field(&self, field: FieldId) -> FieldInfo {
        let field = self.field_by_id(field);
        let declaration = field.declaration();
        FieldInfo {
            holder: ClassId(field.class.id),
            name: declaration.name.to_string(),
            kind: field.kind,
            class: self.loaded_class_of(&declaration.descriptor),
            is_static: declaration.flags.is_static(),
            is_volatile: declaration.flags.is_volatile(),
        }
    }

    fn instance_fields(&self, class: ClassId) -> Option<Vec<FieldId>> {
        Some(instance_fields(self.class_by_id(class)).map(|field| FieldId(field.id)).collect())
    }

    fn constant_field(&self, field: FieldId, object: Option<ObjectId>) -> Option<Constant> {
        let field = self.field_by_id(field);
        let (class, is_final) = (field.class, field.declaration().flags.is_final());
        let bits = match object.map(|object| self.object_by_id(object)) {
            // Only a lambda's factory writes its fields.
            Some(object) if class.origin == Origin::Hidden && self.class_of(object) == class => {
                self.get(object, field.place, field.kind)
            }
            _ if !is_final || !class.guards_final_fields() => return None,
            None if class.state.get() == State::Initialized => self.get_static(&field),
            // Other classes may be written by hand and assign a final field twice. Zero may mean "not yet".
            Some(object) if class.origin == Origin::Library && self.class_of(object).is_subtype_of(class) => {
                Some(self.get(object, field.place, field.kind)).filter(|&bits| bits != 0)?
            }
            _ => return None,
        };
        self.constant(field.kind, bits)
    }

    fn object(&self, object: ObjectId) -> ObjectInfo {
        let object = self.object_by_id(object);
        let class = self.class_of(object);
        ObjectInfo { class: ClassId(class.id), length: class.component().map(|_| object.length() as i32) }
    }

    fn class_object(&self, class: ClassId) -> Option<ObjectId> {
        self.id_of_object(self.class_by_id(class).mirror())
    }

    fn mirrored_class(&self, object: ObjectId) -> Option<ClassId> {
        let object = self.object_by_id(object);
        (self.class_of(object).id == self.known().class.id).then(|| ClassId(self.class_of_mirror(object).id))
    }
}

impl host::Profiles for Vm {
    fn is_mature(&self, method: MethodId) -> bool {
        self.has_mature_profile(self.method_by_id(method))
    }

    fn site_profile(&self, method: MethodId, bci: u32) -> Option<SiteProfile> {
        let Body::Bytecode(program) = &self.method_by_id(method).get().body else { return None };
        program.get().map(|program| program.profile(program.step_at(bci)))
    }

    fn failures(&self, method: MethodId) -> Option<Vec<Speculation>> {
        Some(self.jit.runtime.failures(method))
    }

    fn has_failed(&self, speculation: Speculation) -> bool {
        self.jit.runtime.has_failed(speculation)
    }
}
