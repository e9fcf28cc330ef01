//! Loaded classes with their methods and fields, and how they are loaded, linked and initialized.

mod dispatch;
mod initialization;
mod layout;
mod loading;
pub mod names;
pub mod record;
mod resolution;

use std::cell::{Cell, OnceCell, RefCell};
use std::io;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use seaway::host::{JavaKind, Signature};
use seaway_classfile::resolution::{Hierarchy, Member};
use seaway_classfile::{AccessFlags, ClassFile, ClassPath, Code, Name, Source};

pub use self::loading::{ARRAY_INTERFACES, Loading};
use self::record::{Record, RecordHead};
pub use self::resolution::{FieldAccess, Link, Literal};
use crate::exceptions::JavaError;
use crate::heap::Object;
use crate::interpreter::Program;
use crate::jit::{Policy, Tier};
use crate::memory::{Arena, FixedSpace, Kept};
use crate::natives::Native;

pub type ClassRef = Kept<Class>;
pub type MethodRef = Kept<Method>;
pub type FieldRef = Kept<Field>;

/// Where a class came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The VM's class library, which is not verified again. Arrays and primitives count as this too.
    Library,
    ClassPath,
    /// The VM wrote it for an `invokedynamic`. It cannot be named, and stays out of stack traces.
    Hidden,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A class or interface.
    Declared,
    /// An array with this component.
    Array(ClassRef),
    Primitive(JavaKind),
}

/// How far a class has come (JVMS 5.5). From `Initializing` on, the only thread may use it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Loaded,
    Linked,
    Failed,
    Initializing,
    Initialized,
}

pub struct Class {
    pub id: u32,
    /// Arrays, primitives and hidden classes have one too, with an empty constant pool.
    pub file: Arc<ClassFile>,
    pub origin: Origin,
    pub form: Form,
    pub superclass: Option<ClassRef>,
    pub interfaces: Vec<ClassRef>,
    /// The length of the longest path to `Object`.
    height: usize,
    /// An interface's index into each class's table of interface blocks.
    pub interface_number: u32,
    pub state: Cell<State>,
    /// The resolved entries of the constant pool.
    links: Box<[Cell<Link>]>,
    /// What needs a pointer to the class itself, and is set right after it has one.
    parts: OnceCell<Parts>,
    pub array_class: Cell<Option<ClassRef>>,
    /// The subtypes that can have instances by now, this class included.
    pub instantiable_subtypes: RefCell<Vec<ClassRef>>,
    /// What a later use reports after the initializer has thrown.
    failure: OnceCell<initialization::Failure>,
}

struct Parts {
    methods: Vec<MethodRef>,
    layout: layout::Layout,
    tables: dispatch::Tables,
    record: Record,
}

impl Class {
    #[inline(always)]
    fn parts(&self) -> &Parts {
        self.parts.get().expect("a class is completed before it is handed out")
    }

    /// The name in the JVM's internal form.
    pub fn name(&self) -> &str {
        &self.file.name
    }

    /// The name in the source of a nested class, which is empty for an anonymous one.
    pub fn nested_name(&self) -> Option<&str> {
        let entry = self.file.inner_classes.iter().find(|entry| entry.inner == self.file.name)?;
        Some(entry.simple_name.as_deref().unwrap_or_default())
    }

    pub fn is_interface(&self) -> bool {
        self.file.flags.is_interface()
    }

    /// Whether objects can have exactly this class.
    pub fn is_concrete(&self) -> bool {
        matches!(self.form, Form::Array(_))
            || !self.file.flags.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE)
    }

    #[inline(always)]
    pub fn is_usable(&self) -> bool {
        self.state.get() >= State::Initializing
    }

    pub fn component(&self) -> Option<ClassRef> {
        if let Form::Array(component) = self.form { Some(component) } else { None }
    }

    /// The kind of a variable of this type.
    pub fn kind(&self) -> JavaKind {
        if let Form::Primitive(kind) = self.form { kind } else { JavaKind::Reference }
    }

    #[inline(always)]
    pub fn record(&self) -> &RecordHead {
        self.parts().record.head()
    }

    /// The class word of instances.
    #[inline(always)]
    pub fn word(&self) -> u32 {
        self.parts().record.word
    }

    /// The `java.lang.Class` object.
    pub fn mirror(&self) -> Object {
        self.record().mirror.get().expect("a class gets its mirror when it is defined")
    }

    pub fn methods(&self) -> &[MethodRef] {
        &self.parts().methods
    }

    pub fn fields(&self) -> &[FieldRef] {
        &self.parts().layout.fields
    }

    pub fn declared_method(&self, name: &str, descriptor: &str) -> Option<MethodRef> {
        Some(self.methods()[self.file.method_index(name, descriptor)?])
    }

    pub fn declared_field(&self, name: &str) -> Option<FieldRef> {
        self.fields().iter().copied().find(|field| &*field.declaration().name == name)
    }
}

impl ClassRef {
    /// Every other type to which this one can be assigned.
    fn proper_supertypes(self) -> Vec<ClassRef> {
        let innermost = self.innermost();
        let mut supertypes: Vec<_> = Supertypes.supertypes(innermost).skip(1).collect();
        let mut class = innermost;
        while class != self {
            // Arrays are covariant, and those of the supertypes are always made first.
            supertypes = supertypes.iter().filter_map(|supertype| supertype.array_class.get()).collect();
            supertypes.extend(self.interfaces.iter().chain(&self.superclass));
            class = class.array_class.get().unwrap_or(self);
        }
        supertypes
    }

    /// The class under all array dimensions.
    pub fn innermost(self) -> ClassRef {
        std::iter::successors(Some(self), |class| class.component()).last().unwrap_or(self)
    }
}

pub struct Field {
    pub id: u32,
    pub class: ClassRef,
    index: usize,
    pub kind: JavaKind,
    /// The offset in an instance, or the address of a static field.
    pub place: usize,
}

impl Field {
    pub fn declaration(&self) -> &seaway_classfile::Field {
        &self.class.file.fields[self.index]
    }
}

pub struct Method {
    pub id: u32,
    pub class: ClassRef,
    index: usize,
    pub flags: AccessFlags,
    pub signature: Signature,
    /// The slots of the parameters and the receiver.
    pub argument_slots: usize,
    pub body: Body,
    /// Its index in the vtable, or in its interface's block, if calls to it are dispatched.
    pub dispatch_slot: Cell<u32>,
    /// The targets of the `invokedynamic` instructions that are linked, by bci.
    pub call_sites: RefCell<FxHashMap<u32, MethodRef>>,
    pub tier: Tier,
}

pub enum Body {
    /// The interpreter's form of the code, made at the first call.
    Bytecode(OnceCell<Program>),
    Native(Native),
    /// Calling it throws: it is abstract, or native and unknown, or stands for a selection that fails.
    Throws(JavaError),
}

impl Method {
    pub fn declaration(&self) -> &seaway_classfile::Method {
        &self.class.file.methods[self.index]
    }

    pub fn name(&self) -> &str {
        &self.declaration().name
    }

    pub fn descriptor(&self) -> &str {
        &self.declaration().descriptor
    }

    pub fn code(&self) -> Option<&Code> {
        self.declaration().code.as_ref().filter(|_| matches!(self.body, Body::Bytecode(_)))
    }

    /// The kinds of the receiver, if there is one, and of the parameters.
    pub fn argument_kinds(&self) -> impl Iterator<Item = JavaKind> {
        let receiver = (!self.flags.is_static()).then_some(JavaKind::Reference);
        receiver.into_iter().chain(self.signature.parameters.iter().copied())
    }

    fn as_member(&self) -> Member<ClassRef> {
        Member { class: self.class, index: self.index }
    }
}

/// The class hierarchy, as the algorithms of resolution see it.
pub struct Supertypes;

impl Hierarchy for Supertypes {
    type Class = ClassRef;

    fn class_file(&self, class: ClassRef) -> &ClassFile {
        &class.get().file
    }

    fn superclass(&self, class: ClassRef) -> Option<ClassRef> {
        class.superclass
    }

    fn interfaces(&self, class: ClassRef) -> impl Iterator<Item = ClassRef> {
        class.get().interfaces.iter().copied()
    }

    fn same_package(&self, first: ClassRef, second: ClassRef) -> bool {
        use seaway_classfile::names::package_of;
        first.origin == second.origin && package_of(first.name()) == package_of(second.name())
    }
}

/// All the classes of one VM.
pub struct Classes {
    library: Source,
    class_path: ClassPath,
    by_name: RefCell<FxHashMap<Name, ClassRef>>,
    /// Classes, methods and fields by id.
    pub all: RefCell<Vec<ClassRef>>,
    pub methods: RefCell<Vec<MethodRef>>,
    pub fields: RefCell<Vec<FieldRef>>,
    interface_count: Cell<u32>,
    /// What each new method starts out with.
    policy: Policy,
    /// Class records, and static fields that are not references.
    space: FixedSpace,
    arena: Arena,
}

impl Classes {
    pub fn new(library: Source, class_path: ClassPath, policy: Policy) -> io::Result<Classes> {
        const SPACE_SIZE: usize = 128 << 20;
        let space = FixedSpace::new(SPACE_SIZE)?;
        // No record comes first, so that no class word is 0.
        space.take(1);
        Ok(Classes {
            library,
            class_path,
            by_name: RefCell::default(),
            all: RefCell::default(),
            methods: RefCell::default(),
            fields: RefCell::default(),
            interface_count: Cell::new(0),
            policy,
            space,
            arena: Arena::default(),
        })
    }

    /// What is added to a class word to get the address of its record.
    pub fn base(&self) -> usize {
        let region = self.space.region();
        if region.end() <= crate::memory::LOW_MEMORY_END { 0 } else { region.start() }
    }

    /// The class with this name, if it is loaded.
    pub fn loaded(&self, name: &str) -> Option<ClassRef> {
        self.by_name.borrow().get(name).copied()
    }

    fn take_space(&self, bytes: usize) -> Result<usize, JavaError> {
        self.space.take(bytes).ok_or_else(JavaError::out_of_metaspace)
    }

    fn add_method(&self, class: ClassRef, index: usize, body: Body) -> MethodRef {
        let declaration = &class.file.methods[index];
        let signature = Signature::parse(&declaration.descriptor).expect("the reader has checked the descriptor");
        let mut methods = self.methods.borrow_mut();
        let method = self.arena.keep(Method {
            id: methods.len() as u32,
            class,
            index,
            flags: declaration.flags,
            argument_slots: signature.slots() + usize::from(!declaration.flags.is_static()),
            signature,
            tier: Tier::new(self.policy, &body),
            body,
            dispatch_slot: Cell::new(0),
            call_sites: RefCell::default(),
        });
        methods.push(method);
        method
    }
}
