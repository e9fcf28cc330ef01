//! One request's view of the VM: the handles that the compiler knows things by.

use std::cell::RefCell;
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use seaway::host::{ClassId, FieldId, MethodId, ObjectId, Speculation};

use crate::MethodFilter;
use crate::install::Protocol;
use crate::lowering::Builtin;
use crate::vm::{Config, Field, Klass, Method, Oop, Profile, Vm};

/// Numbers things in the order in which they are first seen.
pub struct Table<K, T> {
    numbers: RefCell<FxHashMap<K, u32>>,
    entries: RefCell<Vec<T>>,
}

impl<K, T> Default for Table<K, T> {
    fn default() -> Self {
        Self { numbers: RefCell::default(), entries: RefCell::default() }
    }
}

impl<K: Hash + Eq, T: Clone> Table<K, T> {
    pub fn number(&self, key: K, entry: T) -> u32 {
        let mut entries = self.entries.borrow_mut();
        *self.numbers.borrow_mut().entry(key).or_insert_with(|| {
            entries.push(entry);
            entries.len() as u32 - 1
        })
    }

    pub fn get(&self, number: u32) -> T {
        self.entries.borrow()[number as usize].clone()
    }

    pub fn entries(&self) -> Vec<T> {
        self.entries.borrow().clone()
    }
}

#[derive(Clone, Copy)]
pub struct Object {
    pub oop: Oop,
    pub class: Klass,
    /// In how many dimensions of an array the elements never change once they are not zero.
    pub stable_dimensions: usize,
}

/// An object's class, and its text if it is a string.
type Looks = (Klass, Vec<u8>);

/// The reason, the method's address and the bci.
pub type SpeculationName = [u8; 13];

pub struct Session {
    pub vm: Vm,
    pub config: &'static Config,
    pub protocol: &'static Protocol,
    pub root: Method,
    pub inlining_filter: Option<&'static MethodFilter>,

    methods: Table<Method, Method>,
    classes: Table<Klass, Klass>,
    pub fields: Table<(Klass, i32, bool), Rc<Field>>,
    pub builtins: Table<Builtin, Builtin>,
    pub objects: RefCell<Vec<Object>>,
    /// Objects can be told apart only by asking the VM, so those of one class, and for strings one text, are grouped.
    lookalikes: RefCell<FxHashMap<Looks, Vec<ObjectId>>>,
    bytecodes: RefCell<FxHashMap<Method, Option<Arc<[u8]>>>>,
    profiles: RefCell<FxHashMap<Method, Option<Rc<Profile>>>>,

    pub failed: FxHashSet<Vec<u8>>,
}

impl Session {
    pub fn new(
        vm: Vm,
        protocol: &'static Protocol,
        root: Method,
        inlining_filter: Option<&'static MethodFilter>,
    ) -> Self {
        Self {
            vm,
            config: vm.config,
            protocol,
            root,
            inlining_filter,
            methods: Table::default(),
            classes: Table::default(),
            fields: Table::default(),
            builtins: Table::default(),
            objects: RefCell::default(),
            lookalikes: RefCell::default(),
            bytecodes: RefCell::default(),
            profiles: RefCell::default(),
            failed: root.failed_speculations().into_iter().collect(),
        }
    }

    pub fn method_id(&self, method: Method) -> MethodId {
        MethodId(self.methods.number(method, method))
    }

    pub fn method_of(&self, id: MethodId) -> Method {
        self.methods.get(id.0)
    }

    pub fn class_id(&self, class: Klass) -> ClassId {
        ClassId(self.classes.number(class, class))
    }

    pub fn class_of_id(&self, id: ClassId) -> Klass {
        self.classes.get(id.0)
    }

    pub fn field_id(&self, field: Field) -> FieldId {
        FieldId(self.fields.number((field.holder, field.offset, field.is(crate::vm::STATIC)), Rc::new(field)))
    }

    pub fn object_id(&self, oop: Oop) -> Option<ObjectId> {
        let class = oop.class()?;
        let text = if class.name() == "java/lang/String" { oop.string_bytes()? } else { Vec::new() };
        let (mut objects, mut lookalikes) = (self.objects.borrow_mut(), self.lookalikes.borrow_mut());
        let group = lookalikes.entry((class, text)).or_default();
        group.iter().copied().find(|id| objects[id.0 as usize].oop.is_same(oop)).or_else(|| {
            objects.push(Object { oop, class, stable_dimensions: 0 });
            group.push(ObjectId(objects.len() as u32 - 1));
            group.last().copied()
        })
    }

    pub fn object_of(&self, id: ObjectId) -> Object {
        self.objects.borrow()[id.0 as usize]
    }

    pub fn bytecode(&self, method: Method) -> Option<Arc<[u8]>> {
        self.bytecodes.borrow_mut().entry(method).or_insert_with(|| method.bytecode().map(Arc::from)).clone()
    }

    pub fn profile(&self, method: Method) -> Option<Rc<Profile>> {
        self.profiles.borrow_mut().entry(method).or_insert_with(|| method.profile().map(Rc::new)).clone()
    }

    pub fn speculation_name(&self, Speculation { reason, method, bci }: Speculation) -> SpeculationName {
        let mut name = [reason as u8; 13];
        name[1..9].copy_from_slice(&self.method_of(method).address().to_ne_bytes());
        name[9..].copy_from_slice(&bci.to_ne_bytes());
        name
    }

    /// The opcode at a site that names a field or a method, and the VM's index there.
    pub fn site(&self, method: Method, bci: u32) -> Option<(u32, u8)> {
        match *self.bytecode(method)?.get(bci as usize..)? {
            [opcode @ INVOKE_DYNAMIC, a, b, c, d, ..] => Some((u32::from_be_bytes([a, b, c, d]), opcode)),
            [opcode, a, b, ..] => Some((u16::from_be_bytes([a, b]).into(), opcode)),
            _ => None,
        }
    }
}

pub const INVOKE_VIRTUAL: u8 = 0xb6;
pub const INVOKE_INTERFACE: u8 = 0xb9;
pub const INVOKE_DYNAMIC: u8 = 0xba;
