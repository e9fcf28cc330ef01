//! Methods, calls and method handles.

use seaway::host::{
    BoxCache, BoxInfo, CallLink, Code, Constant, Dispatch, InlineHint, Intrinsic, JavaKind, MethodId, MethodInfo,
    Methods, Numeric, ObjectId, Signature,
};

use crate::lowering::Builtin;
use crate::session::{INVOKE_DYNAMIC, INVOKE_INTERFACE, INVOKE_VIRTUAL, Session};
use crate::vm::{ABSTRACT, Answer, Klass, Method, NATIVE, Oop, STATIC, SYNCHRONIZED};

const POW: Intrinsic = Intrinsic::Numeric(Numeric::Pow);

impl Methods for Session {
    fn method(&self, id: MethodId) -> MethodInfo {
        let method = self.method_of(id);
        let (class, name, descriptor) = (method.holder().name(), method.name(), method.descriptor());
        let code = self.bytecode(method).map(|bytes| Code {
            bytes,
            max_locals: method.max_locals(),
            handlers: method.handlers(),
        });
        let builtin = Builtin::of(self.config, method, &class, &name, &descriptor);
        let is_special =
            method.has_flag(self.config.changes_thread | self.config.uses_reserved_stack) || method.has_breakpoints();
        let mut intrinsic = self.intrinsic(method, builtin, &class, &name, &descriptor);
        let name = format!("{}::{name}", class.replace('/', "."));
        let inlining = if builtin.is_some_and(Builtin::has_misleading_bytecode) || intrinsic == Some(POW) {
            InlineHint::Misleading
        } else if code.is_some() && self.inlining_filter.is_some_and(|allows| !allows(&name, &descriptor)) {
            intrinsic = None;
            InlineHint::Never
        } else if matches!(builtin, Some(Builtin::Vectors(_))) {
            // It may yet be built, once its classes are known.
            InlineHint::Never
        } else if code.is_none() || is_special || method.must_not_inline() {
            InlineHint::Never
        } else if method.must_inline() {
            InlineHint::Always
        } else if self.config.inlines {
            InlineHint::None
        } else {
            InlineHint::Never
        };
        MethodInfo {
            holder: self.class_id(method.holder()),
            signature: Signature::parse(&descriptor).expect("a descriptor that the VM has checked"),
            is_static: method.is(STATIC),
            is_synchronized: method.is(SYNCHRONIZED),
            code,
            inlining,
            intrinsic,
            name,
            descriptor,
        }
    }

    fn lines(&self, method: MethodId) -> Option<Vec<(u32, u32)>> {
        Some(self.method_of(method).lines())
    }

    fn pool_constant(&self, method: MethodId, index: u16) -> Option<Constant> {
        let (kind, answer) = self.method_of(method).pool_constant(index)?;
        self.constant(kind, answer)
    }

    fn link_call(&self, method: MethodId, bci: u32) -> Option<CallLink> {
        let caller = self.method_of(method);
        let (operand, opcode) = self.site(caller, bci)?;
        let target = caller.site_method(operand, opcode)?;
        let mut link = CallLink {
            target: self.method_id(target),
            dispatch: if target.is(STATIC) { Dispatch::Static } else { Dispatch::Direct },
            named_class: self.class_id(target.holder()),
            signature: None,
            appendix: None,
        };
        match opcode {
            // A linked `invokedynamic` or call of a handle is a call of a static adapter.
            INVOKE_DYNAMIC | INVOKE_VIRTUAL if target.is(STATIC) => {
                if let Some(appendix) = caller.site_appendix(operand, opcode) {
                    let mut signature = Signature::parse(&target.descriptor())?;
                    signature.parameters.pop();
                    (link.signature, link.appendix) = (Some(signature), Some(self.object_id(appendix)?));
                }
            }
            // Until it is linked, such a call resolves to the native that stands for all signatures.
            INVOKE_VIRTUAL if target.is(NATIVE) && is_polymorphic(target) && target.name() != "invokeBasic" => {
                return None;
            }
            INVOKE_VIRTUAL | INVOKE_INTERFACE => {
                link.named_class = self.class_id(caller.site_class(operand, opcode)?);
                if !target.is_bound() {
                    link.dispatch = if opcode == INVOKE_VIRTUAL { Dispatch::Virtual } else { Dispatch::Interface };
                }
            }
            _ => {}
        }
        (link.dispatch != Dispatch::Direct || !target.is(ABSTRACT)).then_some(link)
    }

    fn handle_target(&self, linker: MethodId, handle: ObjectId) -> Option<(MethodId, Dispatch)> {
        let (name, mut member) = (self.method_of(linker).name(), self.object_of(handle).oop);
        if name == "invokeBasic" {
            member = reference_field(reference_field(member, "MethodHandle", "form")?, "LambdaForm", "vmentry")?;
        }
        let resolved = reference_field(member, "MemberName", "method")?;
        let target = resolved
            .resolved_method(invoke_class(resolved, "ResolvedMethodName")?.declared_field("vmtarget")?.offset)?;
        let dispatch = match name.as_str() {
            _ if target.is(STATIC) => Dispatch::Static,
            "linkToVirtual" | "linkToInterface" if !target.is_bound() => Dispatch::Virtual,
            _ => Dispatch::Direct,
        };
        Some((self.method_id(target), dispatch))
    }

    fn pow(&self, base: f64, exponent: f64) -> Option<f64> {
        self.vm.pow(base, exponent)
    }
}

fn is_polymorphic(method: Method) -> bool {
    matches!(method.holder().name().as_str(), "java/lang/invoke/MethodHandle" | "java/lang/invoke/VarHandle")
}

/// The class of `java.lang.invoke` with this name, if `object` is an instance of it.
fn invoke_class(object: Oop, name: &str) -> Option<Klass> {
    std::iter::successors(object.class(), |class| class.superclass())
        .find(|class| class.name().strip_prefix("java/lang/invoke/") == Some(name))
}

fn reference_field(object: Oop, class: &str, name: &str) -> Option<Oop> {
    invoke_class(object, class)?.declared_field(name)?.value(Some(object))?.object()
}

impl Session {
    fn intrinsic(
        &self,
        method: Method,
        builtin: Option<Builtin>,
        class: &str,
        name: &str,
        descriptor: &str,
    ) -> Option<Intrinsic> {
        if let Some(builtin) = builtin {
            let number = self.builtins.number(builtin, builtin);
            return Some(if builtin.has_effect() { Intrinsic::HostEffect(number) } else { Intrinsic::Host(number) });
        }
        // Only the JDK's own methods have a number.
        let (is_available, _) = self.config.intrinsic(method.intrinsic())?;
        match name {
            "invokeBasic" => Some(Intrinsic::InvokeHandle),
            "linkToStatic" | "linkToSpecial" | "linkToVirtual" | "linkToInterface" => Some(Intrinsic::LinkMember),
            "valueOf" => {
                self.boxing(method.holder(), Intrinsic::boxed_kind(class, name, descriptor)?).map(Intrinsic::Box)
            }
            "pow" => (self.config.pow != 0).then_some(POW),
            _ => Intrinsic::standard(class, name, descriptor).filter(|_| is_available),
        }
    }

    /// `None` until the cache has been filled, since the first call does that.
    fn boxing(&self, class: Klass, kind: JavaKind) -> Option<BoxInfo> {
        let static_value =
            |class: Klass, name: &str| class.is_initialized().then(|| class.declared_field(name)?.value(None))?;
        let object = |class: Klass, name: &str| self.object_id(static_value(class, name).and_then(Answer::object)?);
        let cache = match kind {
            JavaKind::Float | JavaKind::Double => BoxCache::None,
            JavaKind::Boolean => BoxCache::Booleans([object(class, "FALSE")?, object(class, "TRUE")?]),
            _ => {
                let name = class.name();
                let holder = self.vm.class_named(&format!("L{name}${}Cache;", name.rsplit('/').next()?), None)?;
                let array = object(holder, "cache")?;
                let low = if kind == JavaKind::Char { 0 } else { -128 };
                // The cache of integers has a bound of its own, since its array may come larger out of an archive.
                let high = match static_value(holder, "high") {
                    Some(Answer::Bits(high)) => high as i32,
                    _ => low + self.object_of(array).oop.length()? - 1,
                };
                BoxCache::Range { array, low, high }
            }
        };
        Some(BoxInfo { value: self.field_id(class.declared_field("value")?), cache })
    }
}
