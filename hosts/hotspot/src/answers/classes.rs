//! Classes, fields and objects.

use seaway::host::{
    ClassId, ClassInfo, Classes, Constant, FieldId, FieldInfo, Initialization, JavaKind, MethodId, ObjectId,
    ObjectInfo, Profiles, Reason, Shape, Speculation, VmException, split_descriptor,
};

use crate::lowering::SUPPORT_CLASS;
use crate::session::Session;
use crate::vm::{ABSTRACT, FINAL, Klass, STATIC, VOLATILE};

pub fn exception_name(exception: VmException) -> &'static std::ffi::CStr {
    match exception {
        VmException::NullPointer => c"java/lang/NullPointerException",
        VmException::IndexOutOfBounds => c"java/lang/ArrayIndexOutOfBoundsException",
        VmException::DivisionByZero => c"java/lang/ArithmeticException",
        VmException::ClassCast => c"java/lang/ClassCastException",
        VmException::ArrayStore => c"java/lang/ArrayStoreException",
        VmException::NegativeArraySize => c"java/lang/NegativeArraySizeException",
    }
}

fn source_name(class: Klass) -> String {
    let arrays = std::iter::successors(Some(class), |class| class.element_class());
    let (dimensions, innermost) = arrays.enumerate().last().unwrap_or((0, class));
    let name = innermost
        .elements()
        .map_or_else(|| innermost.name().replace('/', "."), |(kind, _)| format!("{}[]", kind.name()));
    name + &"[]".repeat(dimensions)
}

impl Session {
    fn declared(&self, descriptor: &str, user: Klass) -> Option<ClassId> {
        let says_something = descriptor.starts_with(['L', '[']) && descriptor != "Ljava/lang/Object;";
        says_something.then(|| self.vm.class_named(descriptor, Some(user)))?.map(|class| self.class_id(class))
    }
}

impl Classes for Session {
    fn class(&self, id: ClassId) -> ClassInfo {
        let class = self.class_of_id(id);
        let shape = match (class.element_class(), class.elements()) {
            (Some(element), _) => Shape::ReferenceArray(self.class_id(element)),
            (None, Some((kind, _))) => Shape::PrimitiveArray(kind),
            _ if class.is_interface() => Shape::Interface,
            _ if class.is(ABSTRACT) => Shape::Abstract,
            _ => Shape::Concrete,
        };
        let superclass =
            std::iter::successors(class.superclass(), |class| class.superclass()).find(|class| !class.is_array());
        let initialization = match class.state() {
            state if state == self.config.initialized => Initialization::Done,
            state if state == self.config.being_initialized => Initialization::Running,
            _ => Initialization::NotDone,
        };
        ClassInfo {
            name: source_name(class),
            superclass: superclass.map(|class| self.class_id(class)),
            shape,
            is_final: class.is(FINAL),
            initialization,
        }
    }

    fn pool_class(&self, method: MethodId, index: u16) -> Option<ClassId> {
        self.method_of(method).pool_class(index).map(|class| self.class_id(class))
    }

    fn declared_class(&self, method: MethodId, parameter: Option<usize>) -> Option<ClassId> {
        let method = self.method_of(method);
        let descriptor = method.descriptor();
        let (parameters, result) = split_descriptor(&descriptor)?;
        self.declared(parameter.map_or(Some(result), |index| parameters.get(index).copied())?, method.holder())
    }

    fn reference_array_class(&self, element: ClassId) -> Option<ClassId> {
        self.class_of_id(element).array_class().map(|class| self.class_id(class))
    }

    fn primitive_array_class(&self, element: JavaKind) -> Option<ClassId> {
        self.vm.primitive_array_class(element).map(|class| self.class_id(class))
    }

    fn exception_class(&self, exception: VmException) -> Option<ClassId> {
        let class = self.vm.class_named(&format!("L{};", exception_name(exception).to_str().ok()?), None)?;
        class.is_initialized().then(|| self.class_id(class))
    }

    fn is_subtype(&self, class: ClassId, target: ClassId) -> bool {
        self.class_of_id(class).is_subtype_of(self.class_of_id(target))
    }

    fn select_method(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        let selected = self.class_of_id(class).select(self.method_of(method))?;
        (!selected.is(ABSTRACT)).then(|| self.method_id(selected))
    }

    fn unique_target(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        let (class, method) = (self.class_of_id(class), self.method_of(method));
        if class.is_interface() || class.is_array() {
            return None;
        }
        let inherited = class.select(method).unwrap_or(method);
        let target = if inherited.is_bound() { inherited } else { class.unique_implementation(inherited)? };
        (!target.is(ABSTRACT) && !target.holder().is_interface()).then(|| self.method_id(target))
    }

    fn link_field(&self, id: MethodId, bci: u32) -> Option<FieldId> {
        let method = self.method_of(id);
        let (operand, opcode) = self.site(method, bci)?;
        // C1's code runs a site without resolving its class, so a trap need never bring the interpreter there.
        let has_run = || self.has_failed(Speculation { reason: Reason::Unloaded, method: id, bci });
        let field = method
            .site_field(operand, opcode)
            .or_else(|| has_run().then(|| method.resolve_site_field(operand, opcode))?);
        field.map(|field| self.field_id(field))
    }

    fn field(&self, id: FieldId) -> FieldInfo {
        let field = self.fields.get(id.0);
        // The collector clears a referent, and closing an arena must be seen by the next access, so neither load may float.
        let is_changed_from_outside = match field.name.as_str() {
            "referent" => field.holder.name() == "java/lang/ref/Reference",
            "state" => field.holder.name() == "jdk/internal/foreign/MemorySessionImpl",
            _ => false,
        };
        FieldInfo {
            holder: self.class_id(field.holder),
            name: field.name.clone(),
            kind: field.kind(),
            class: self.declared(&field.descriptor, field.holder),
            is_static: field.is(STATIC),
            is_volatile: field.is(VOLATILE) || is_changed_from_outside,
        }
    }

    fn holds_vector(&self, class: ClassId) -> bool {
        let lineage = std::iter::successors(Some(self.class_of_id(class)), |class| class.superclass());
        let below_object = lineage.filter(|class| class.superclass().is_some()).last();
        below_object.is_some_and(|class| class.name().strip_prefix(SUPPORT_CLASS) == Some("$VectorPayload"))
    }

    /// Deoptimization takes them superclass first, as declared, and with those that the VM injects.
    fn instance_fields(&self, class: ClassId) -> Option<Vec<FieldId>> {
        let class = self.class_of_id(class);
        let lineage: Vec<_> = std::iter::successors(Some(class), |class| class.superclass()).collect();
        let is_special = class.has_flag(self.config.has_finalizer)
            || class.instance_size().is_none()
            || lineage.iter().any(|class| class.name() == "java/lang/ref/Reference");
        let declared = lineage.iter().rev().skip(1).flat_map(|class| class.declared_fields());
        (!is_special).then(|| declared.filter(|field| !field.is(STATIC)).map(|field| self.field_id(field)).collect())
    }

    fn constant_field(&self, field: FieldId, object: Option<ObjectId>) -> Option<Constant> {
        self.fold_field(&self.fields.get(field.0), object)
    }

    fn constant_element(&self, array: ObjectId, index: i32) -> Option<Constant> {
        self.fold_element(array, index)
    }

    fn object(&self, id: ObjectId) -> ObjectInfo {
        let object = self.object_of(id);
        ObjectInfo {
            class: self.class_id(object.class),
            length: object.class.is_array().then(|| object.oop.length()).flatten(),
        }
    }

    fn class_object(&self, class: ClassId) -> Option<ObjectId> {
        self.object_id(self.class_of_id(class).mirror()?)
    }

    fn mirrored_class(&self, id: ObjectId) -> Option<ClassId> {
        let mirror = Some(self.object_of(id)).filter(|object| object.class.name() == "java/lang/Class")?;
        Some(self.class_id(mirror.oop.mirrored_class()?))
    }
}
