//! Resolves the constant pool and links instructions (JVMS 5.4.3), for the interpreter and the compiler alike.
//!
//! Nothing here runs Java code or moves an object. A failure is not cached: trying again fails in the same way.

use seaway::bytecode::{Instruction, Invoke};
use seaway::host::{Dispatch, JavaKind};
use seaway_classfile::names::{CLASS_INITIALIZER, CONSTRUCTOR};
use seaway_classfile::resolution::{Hierarchy, MethodError};
use seaway_classfile::{AccessFlags, Constant, MemberRef};

use super::loading::is_platform_class;
use super::{ClassRef, FieldRef, Loading, MethodRef, Origin, Supertypes, names};
use crate::exceptions::JavaError;
use crate::roots::Root;
use crate::vm::Vm;

/// An entry of a constant pool. Those of a hidden class are resolved from the start.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Link {
    Unresolved,
    Class(ClassRef),
    Field(FieldRef),
    /// The class that the reference names, and the method found from there.
    Method(ClassRef, MethodRef),
    Literal(Literal),
}

/// What `ldc` pushes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Literal {
    Number(JavaKind, u64),
    String(Root),
    Mirror(ClassRef),
}

/// A linked invoke instruction.
#[derive(Clone, Copy)]
pub struct Call {
    pub target: MethodRef,
    pub dispatch: Dispatch,
    pub named_class: ClassRef,
}

/// What an instruction does with a field.
#[derive(Clone, Copy)]
pub struct FieldAccess {
    pub is_static: bool,
    pub is_write: bool,
}

impl FieldAccess {
    /// The pool index and the access of a field instruction.
    pub fn of(instruction: Instruction) -> Option<(u16, FieldAccess)> {
        let (index, is_static, is_write) = match instruction {
            Instruction::GetStatic(index) => (index, true, false),
            Instruction::PutStatic(index) => (index, true, true),
            Instruction::GetField(index) => (index, false, false),
            Instruction::PutField(index) => (index, false, true),
            _ => return None,
        };
        Some((index, FieldAccess { is_static, is_write }))
    }
}

type Result<T> = std::result::Result<T, JavaError>;

fn incompatible(message: String) -> JavaError {
    JavaError::new("IncompatibleClassChangeError", message)
}

impl ClassRef {
    fn link(self, index: u16) -> Link {
        self.links[usize::from(index)].get()
    }

    pub fn set_link(self, index: u16, link: Link) {
        self.links[usize::from(index)].set(link);
    }
}

impl Vm {
    /// The class at `index` in the constant pool of `from`.
    pub fn resolve_class(&self, from: ClassRef, index: u16, loading: Loading) -> Result<ClassRef> {
        if let Link::Class(class) = from.link(index) {
            return Ok(class);
        }
        let name = from.file.pool.class(index).expect("verified code names a class here");
        let class = self.find_class(name, loading)?;
        if !Supertypes.can_access_class(from, class.innermost()) {
            let (target, user) = (names::dotted(class.innermost().name()), names::dotted(from.name()));
            let places = names::whereabouts(class.innermost(), from);
            let message = format!("failed to access class {target} from class {user} {places}");
            return Err(JavaError::new("IllegalAccessError", message));
        }
        from.set_link(index, Link::Class(class));
        Ok(class)
    }

    /// The class of a member's reference. If the library lacks that class, the error names the member.
    fn resolve_holder(&self, from: ClassRef, member: &MemberRef, loading: Loading) -> Result<ClassRef> {
        self.resolve_class(from, member.class_index, loading).map_err(|error| {
            if error.class == "NoClassDefFoundError" && is_platform_class(&member.class) {
                JavaError::not_in_library(error.class, &format!("{}, for {}", member.class, quoted(member)))
            } else {
                error
            }
        })
    }

    pub fn resolve_field(&self, from: ClassRef, index: u16, loading: Loading) -> Result<FieldRef> {
        if let Link::Field(field) = from.link(index) {
            return Ok(field);
        }
        let member = from.file.pool.field(index).expect("verified code names a field here");
        let named = self.resolve_holder(from, member, loading)?;
        let found = Supertypes.resolve_field(named, member).ok_or_else(|| {
            let signature = names::member_signature(None, &member.name, &member.descriptor);
            let message = format!("Class {} does not have member field '{signature}'", names::dotted(named.name()));
            missing_member("NoSuchFieldError", named, member, message)
        })?;
        let field = found.class.fields()[found.index];
        let describe = || format!("field {}.{}", names::dotted(field.class.name()), member.name);
        self.check_access(from, named, field.class, field.declaration().flags, loading, describe)?;
        from.set_link(index, Link::Field(field));
        Ok(field)
    }

    /// The class that the method reference at `index` names, and the method that it resolves to.
    pub fn resolve_method(&self, from: ClassRef, index: u16, loading: Loading) -> Result<(ClassRef, MethodRef)> {
        if let Link::Method(named, method) = from.link(index) {
            return Ok((named, method));
        }
        let member = from.file.pool.method(index).expect("verified code names a method here");
        let named = self.resolve_holder(from, member, loading)?;
        let found = Supertypes.resolve_method(named, member).map_err(|error| match error {
            MethodError::WrongKindOfClass => {
                let (found, expected) =
                    if named.is_interface() { ("interface", "class") } else { ("class", "interface") };
                incompatible(format!("Found {found} {}, but {expected} was expected", names::dotted(named.name())))
            }
            _ => missing_member("NoSuchMethodError", named, member, quoted(member)),
        })?;
        let method = found.class.methods()[found.index];
        // An array's `clone` is public (JLS 10.7).
        if named.component().is_none() || method.name() != "clone" {
            let describe = || format!("method '{}'", names::method_signature(&method));
            self.check_access(from, named, method.class, method.flags, loading, describe)?;
        }
        from.set_link(index, Link::Method(named, method));
        Ok((named, method))
    }

    fn check_access(
        &self,
        from: ClassRef,
        named: ClassRef,
        holder: ClassRef,
        flags: AccessFlags,
        loading: Loading,
        describe: impl FnOnce() -> String,
    ) -> Result<()> {
        let are_nestmates = || self.nest_host(from, loading) == self.nest_host(holder, loading);
        if Supertypes.can_access_member(from, named, holder, flags, are_nestmates) {
            return Ok(());
        }
        let level = match flags {
            flags if flags.is_private() => "private ",
            flags if flags.is_protected() => "protected ",
            _ => "",
        };
        let (user, places) = (names::dotted(from.name()), names::whereabouts(from, holder));
        Err(JavaError::new(
            "IllegalAccessError",
            format!("class {user} tried to access {level}{} {places}", describe()),
        ))
    }

    /// A class whose claim does not hold is its own host (JVMS 5.4.4).
    fn nest_host(&self, class: ClassRef, loading: Loading) -> ClassRef {
        let claimed = class.file.nest_host.as_ref().and_then(|name| self.find_class(name, loading).ok());
        let agrees = |&host: &ClassRef| {
            Supertypes.same_package(host, class) && host.file.nest_members.contains(&class.file.name)
        };
        claimed.filter(agrees).unwrap_or(class)
    }

    /// Links a field instruction of `from`.
    pub fn link_field(&self, from: MethodRef, index: u16, access: FieldAccess, loading: Loading) -> Result<FieldRef> {
        let field = self.resolve_field(from.class, index, loading)?;
        let flags = field.declaration().flags;
        let sort = if access.is_static { "static" } else { "non-static" };
        let name = || format!("{}.{}", names::dotted(field.class.name()), field.declaration().name);
        if flags.is_static() != access.is_static {
            return Err(incompatible(format!("Expected {sort} field {}", name())));
        }
        if access.is_write && flags.is_final() {
            let initializer = if access.is_static { CLASS_INITIALIZER } else { CONSTRUCTOR };
            let place = if field.class != from.class {
                format!("class ({}) than the field's declaring class", names::dotted(from.class.name()))
            } else if from.name() != initializer && field.class.guards_final_fields() {
                format!("method ({}) than the initializer method {initializer} ", from.name())
            } else {
                return Ok(field);
            };
            let message = format!("Update to {sort} final field {} attempted from a different {place}", name());
            return Err(JavaError::new("IllegalAccessError", message));
        }
        Ok(field)
    }

    /// Links an invoke instruction of `from`, other than `invokedynamic`.
    pub fn link_call(&self, from: ClassRef, invoke: Invoke, index: u16, loading: Loading) -> Result<Call> {
        let (named_class, mut target) = self.resolve_method(from, index, loading)?;
        if target.flags.is_static() != (invoke == Invoke::Static) {
            let expected = if invoke == Invoke::Static { "Expected static" } else { "Expecting non-static" };
            return Err(incompatible(format!("{expected} method '{}'", names::method_signature(&target))));
        }
        let dispatch = match invoke {
            Invoke::Static => Dispatch::Static,
            Invoke::Special => {
                target = match Supertypes.select_special(from, named_class, target.as_member()) {
                    Ok(selected) => selected.class.methods()[selected.index],
                    Err(error) => self.failing_selection(named_class, target, error),
                };
                Dispatch::Direct
            }
            _ if !target.is_virtual() || target.flags.is_final() => Dispatch::Direct,
            _ if target.class.file.flags.is_final() => Dispatch::Direct,
            _ if target.class.is_interface() => Dispatch::Interface,
            _ => Dispatch::Virtual,
        };
        Ok(Call { target, dispatch, named_class })
    }

    /// Links a `new` instruction.
    pub fn link_new(&self, from: ClassRef, index: u16, loading: Loading) -> Result<ClassRef> {
        let class = self.resolve_class(from, index, loading)?;
        if !class.is_concrete() {
            return Err(JavaError::new("InstantiationError", names::dotted(class.name())));
        }
        Ok(class)
    }

    /// The loadable constant at `index`.
    pub fn resolve_literal(&self, from: ClassRef, index: u16, loading: Loading) -> Result<Literal> {
        if let Link::Literal(literal) = from.link(index) {
            return Ok(literal);
        }
        let literal = match *from.file.pool.get(index) {
            Constant::Integer(value) => Literal::Number(JavaKind::Int, u64::from(value as u32)),
            Constant::Float(value) => Literal::Number(JavaKind::Float, u64::from(value.to_bits())),
            Constant::Long(value) => Literal::Number(JavaKind::Long, value as u64),
            Constant::Double(value) => Literal::Number(JavaKind::Double, value.to_bits()),
            Constant::String(ref text) => Literal::String(self.intern(&text.to_utf16(), None)?),
            Constant::Class(_) => return self.resolve_class(from, index, loading).map(Literal::Mirror),
            _ => {
                let what = format!("java.lang.invoke, for constant {index} of {}", names::dotted(from.name()));
                return Err(JavaError::not_in_library("BootstrapMethodError", &what));
            }
        };
        from.set_link(index, Link::Literal(literal));
        Ok(literal)
    }
}

impl super::Class {
    /// Whether only initializers can write final fields. Before Java 9, any method of the class could.
    pub fn guards_final_fields(&self) -> bool {
        const JAVA_9: u16 = 53;
        self.file.major_version >= JAVA_9
    }
}

fn quoted(member: &MemberRef) -> String {
    format!("'{}'", names::member_signature(Some(&member.class), &member.name, &member.descriptor))
}

/// A JDK might have the member if it can come from a library class other than `Object`, which lacks none.
fn missing_member(error: &'static str, named: ClassRef, member: &MemberRef, message: String) -> JavaError {
    let is_from_library = |class: ClassRef| class.origin == Origin::Library && class.superclass.is_some();
    if named.origin == Origin::Library || Supertypes.supertypes(named).any(is_from_library) {
        JavaError::not_in_library(error, &quoted(member))
    } else {
        JavaError::new(error, message)
    }
}
