//! All that the lowering knows of the VM. It is plain data, so a compilation can be replayed without the VM.

use std::cell::Cell;

use seaway::host::{ClassId, Classes, FieldId, Isa, JavaKind, Machine, Memo, MethodId, ObjectId, Speculation};
use seaway::ir::Lanes;
use seaway::lowering::{FieldPlace, SavedLowering};
use serde::{Deserialize, Serialize};

use super::{Builtin, SUPPORT_CLASS, machine};
use crate::install::{Protocol, Stubs};
use crate::session::{Session, Table};
use crate::vm::{Answer, Config, Debugging, Klass, STATIC};

/// The name of this host in replay files.
pub const HOST_NAME: &str = "hotspot";

/// HotSpot's [`Lowering`](seaway::lowering::Lowering), for one request.
pub struct Lowerer<'s> {
    /// There is none in a replay.
    session: Option<&'s Session>,
    pub(super) config: &'static Config,
    pub(super) protocol: &'static Protocol,
    pub(super) stubs: &'static Stubs,
    pub(crate) facts: Facts,
    /// The speculations that the code has traps for.
    pub(crate) speculations: Table<Speculation, Speculation>,
    pub(crate) has_unsafe_access: Cell<bool>,
}

#[derive(Serialize, Deserialize)]
pub struct Facts {
    pub machine: Machine,
    pub debugging: Debugging,
    pub root: Root,
    /// The stack that the prologue must make sure of, if that is more than the frame.
    pub interpreter_frame_bytes: Cell<u32>,
    layouts: Memo<ClassId, ClassLayout>,
    field_places: Memo<FieldId, Option<FieldPlace>>,
    instance_fields: Memo<ClassId, Vec<(FieldId, JavaKind)>>,
    field_offsets: Memo<(ClassId, String), Option<i32>>,
    fields_at: Memo<(ClassId, i32), Option<(FieldId, JavaKind)>>,
    primitives: Memo<ObjectId, Option<JavaKind>>,
    branch_counts: Memo<ObjectId, Option<[u32; 2]>>,
    numbered_vectors: Memo<ObjectId, bool>,
    frames: Memo<MethodId, FrameRole>,
    stubs: Memo<String, Option<u64>>,
    named: Memo<String, Option<ClassId>>,
    builtins: Memo<u32, Builtin>,
    addresses: Memo<String, u64>,
}

/// The method being compiled.
#[derive(Serialize, Deserialize)]
pub struct Root {
    /// The address of its class, while that is not initialized.
    pub uninitialized_holder: Option<u64>,
    pub uses_reserved_stack: bool,
    pub changes_thread: bool,
    pub decompilations: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ClassLayout {
    /// `None` for an array, and for a class whose instances the VM must make.
    pub instance_size: Option<u32>,
    pub prototype_header: i64,
    pub has_finalizer: bool,
    pub is_cloneable: bool,
    pub display_offset: Option<i32>,
    pub hash_slot: u8,
}

/// What a method's frame means to `Reflection.getCallerClass`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct FrameRole {
    pub is_caller_sensitive: bool,
    pub is_ignored: bool,
}

impl<'s> Lowerer<'s> {
    pub(crate) fn new(session: &'s Session, stubs: &'static Stubs, isa: Isa, debugging: Debugging) -> Self {
        let (config, method) = (session.config, session.root);
        let facts = Facts {
            machine: machine(config, isa),
            debugging,
            root: Root {
                uninitialized_holder: (!method.holder().is_initialized()).then(|| method.holder().address()),
                uses_reserved_stack: method.has_flag(config.uses_reserved_stack),
                changes_thread: method.has_flag(config.changes_thread),
                decompilations: session.profile(method).map_or(0, |profile| profile.decompilations),
            },
            interpreter_frame_bytes: Cell::new(config.page_size as u32 - 1),
            layouts: Memo::default(),
            field_places: Memo::default(),
            instance_fields: Memo::default(),
            field_offsets: Memo::default(),
            fields_at: Memo::default(),
            primitives: Memo::default(),
            branch_counts: Memo::default(),
            numbered_vectors: Memo::default(),
            frames: Memo::default(),
            stubs: Memo::default(),
            named: Memo::default(),
            builtins: Memo::default(),
            addresses: Memo::default(),
        };
        Self::with(Some(session), (config, session.protocol, stubs), facts)
    }

    /// The lowering of a recorded compilation. It leaks the VM's configuration, which takes a kilobyte.
    pub fn replaying(saved: &SavedLowering) -> Result<Self, serde_json::Error> {
        let (shared, facts) = saved.read()?;
        let (config, protocol, stubs) = Box::leak(Box::<(Config, Protocol, Stubs)>::new(shared));
        Ok(Self::with(None, (config, protocol, stubs), facts))
    }

    fn with(
        session: Option<&'s Session>,
        shared: (&'static Config, &'static Protocol, &'static Stubs),
        facts: Facts,
    ) -> Self {
        let (config, protocol, stubs) = shared;
        Self {
            session,
            config,
            protocol,
            stubs,
            facts,
            speculations: Table::default(),
            has_unsafe_access: false.into(),
        }
    }

    pub(super) fn saved(&self) -> Option<SavedLowering> {
        SavedLowering::new(HOST_NAME, &((self.config, self.protocol, self.stubs), &self.facts))
    }

    pub(super) fn layout(&self, id: ClassId) -> ClassLayout {
        self.facts.layouts.ask(self.session, id, |session| {
            let class = session.class_of_id(id);
            ClassLayout {
                instance_size: class.instance_size(),
                prototype_header: class.prototype_header(),
                has_finalizer: class.has_flag(self.config.has_finalizer),
                is_cloneable: class.has_flag(self.config.is_cloneable),
                display_offset: class.display_offset(),
                hash_slot: class.hash_slot(),
            }
        })
    }

    /// `None` for a static field of a class without a mirror.
    pub(super) fn place_of(&self, id: FieldId) -> Option<FieldPlace> {
        self.facts.field_places.ask(self.session, id, |session| {
            let field = session.fields.get(id.0);
            if !field.is(STATIC) {
                return Some(FieldPlace::Instance(field.offset));
            }
            Some(FieldPlace::InObject(session.class_object(session.class_id(field.holder))?, field.offset))
        })
    }

    /// The fields of an instance, inherited ones included.
    pub(super) fn instance_fields(&self, id: ClassId) -> Vec<(FieldId, JavaKind)> {
        self.facts.instance_fields.ask(self.session, id, |session| {
            let classes = std::iter::successors(Some(session.class_of_id(id)), |class| class.superclass());
            let fields = classes.flat_map(Klass::declared_fields).filter(|field| !field.is(STATIC));
            fields.map(|field| (session.field_id(field.clone()), field.kind())).collect()
        })
    }

    /// The offset of a field that the JDK's class with this descriptor declares.
    pub(super) fn field_offset(&self, descriptor: &str, name: &str) -> Option<i32> {
        let class = self.class_named(descriptor)?;
        let ask = |session: &Session| Some(session.class_of_id(class).declared_field(name)?.offset);
        self.facts.field_offsets.ask(self.session, (class, name.into()), ask)
    }

    /// The field at this offset of an instance, unless that is a referent, which needs a barrier to be read.
    pub(super) fn field_at(&self, id: ClassId, offset: i32) -> Option<(FieldId, JavaKind)> {
        self.facts.fields_at.ask(self.session, (id, offset), |session| {
            let classes = std::iter::successors(Some(session.class_of_id(id)), |class| class.superclass());
            let classes = classes.filter(|class| class.name() != "java/lang/ref/Reference");
            let field =
                classes.flat_map(Klass::declared_fields).find(|field| !field.is(STATIC) && field.offset == offset)?;
            Some((session.field_id(field.clone()), field.kind()))
        })
    }

    /// The primitive type that a `Class` stands for.
    pub(super) fn mirrored_primitive(&self, mirror: ObjectId) -> Option<JavaKind> {
        use JavaKind::*;
        self.facts.primitives.ask(self.session, mirror, |session| {
            let is_type_of = |box_name: &str| {
                let class = session.vm.class_named(&format!("Ljava/lang/{box_name};"), None)?;
                let primitive =
                    class.is_initialized().then(|| class.declared_field("TYPE")?.value(None)?.object())??;
                Some(primitive.is_same(session.object_of(mirror).oop))
            };
            let names = ["Byte", "Character", "Integer", "Long", "Double", "Float", "Short", "Boolean"];
            let mut boxes = names.into_iter().zip([Byte, Char, Int, Long, Double, Float, Short, Boolean]);
            boxes.find(|(name, _)| is_type_of(name) == Some(true)).map(|(_, kind)| kind)
        })
    }

    /// How often a method handle's test has been false and true, from the `int[2]` in which it counts.
    pub(super) fn branch_counts(&self, counters: ObjectId) -> Option<[u32; 2]> {
        self.facts.branch_counts.ask(self.session, counters, |session| {
            let array = Some(session.object_of(counters).oop).filter(|array| array.length() == Some(2))?;
            let count = |index: i32| match array
                .read((self.element_offset(JavaKind::Int) + 4 * index).into(), JavaKind::Int)?
            {
                Answer::Bits(count) => Some(count as u32),
                _ => None,
            };
            Some([count(0)?, count(1)?])
        })
    }

    /// Whether each lane of a vector has its own number. `bits_of` gives that as a lane.
    pub(super) fn is_numbered(&self, vector: ObjectId, lanes: Lanes, bits_of: impl Fn(u8) -> i64) -> bool {
        self.facts.numbered_vectors.ask(self.session, vector, |session| {
            let offset = self.field_offset(&format!("L{SUPPORT_CLASS}$VectorPayload;"), "payload");
            let array =
                offset.and_then(|at| session.object_of(vector).oop.read(at.into(), JavaKind::Reference)?.object());
            let has_number = |lane: u8| {
                let offset = self.element_offset(lanes.element) + i32::from(lane) * lanes.size() as i32;
                let found = array.and_then(|array| array.read(offset.into(), lanes.integral().element));
                matches!(found, Some(Answer::Bits(bits)) if bits == bits_of(lane) as u64)
            };
            (0..lanes.count).all(has_number)
        })
    }

    pub(super) fn frame_role(&self, id: MethodId) -> FrameRole {
        self.facts.frames.ask(self.session, id, |session| {
            let method = session.method_of(id);
            FrameRole {
                is_caller_sensitive: method.has_flag(self.config.is_caller_sensitive),
                is_ignored: method.is_ignored_by_stack_walk(),
            }
        })
    }

    pub(super) fn stub(&self, name: &str) -> Option<u64> {
        self.facts.stubs.ask(self.session, name.into(), |session| session.config.stub(name))
    }

    /// The JDK's class with this descriptor, if it is loaded.
    pub(super) fn class_named(&self, descriptor: &str) -> Option<ClassId> {
        let ask = |session: &Session| Some(session.class_id(session.vm.class_named(descriptor, None)?));
        self.facts.named.ask(self.session, descriptor.into(), ask)
    }

    pub(super) fn builtin(&self, number: u32) -> Builtin {
        self.facts.builtins.ask(self.session, number, |session| session.builtins.get(number))
    }

    /// The address of one of Seaway's own functions or strings, which differs from process to process.
    pub(super) fn address<T>(&self, name: &str, pointer: *const T) -> u64 {
        self.facts.addresses.get(name.into(), || pointer.expose_provenance() as u64)
    }
}
