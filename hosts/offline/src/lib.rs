//! A host that compiles class files and runs nothing.
//!
//! Every class on its class path counts as loaded and initialized, and every call site and constant as linked, so the
//! compiler parses nearly all of a method. It checks no access rights, has no profiles, and knows nothing of the class
//! hierarchy but what is `final`. Its code has a plausible layout and made-up addresses: it is for reading, counting
//! and checking.

#![forbid(unsafe_code)]

mod answers;
mod classes;
mod handles;
mod lowering;

use seaway::host::{ClassId, FieldId, Isa, Machine, MethodId, ObjectId};
use seaway_classfile::ClassPath;
use seaway_classfile::resolution::Member;

pub use self::classes::LoadError;
use self::classes::Loader;
use self::handles::{Callee, Handles, Object};

/// The answers and the lowering for one class path. Threads may share it.
pub struct OfflineHost {
    classes: Loader,
    methods: Handles<Callee>,
    fields: Handles<Member<ClassId>>,
    objects: Handles<Object>,
    machine: Machine,
}

impl OfflineHost {
    /// A host for the classes on `class_path`, which should include a class library. Its code uses `isa`.
    pub fn new(class_path: ClassPath, isa: Isa) -> Self {
        let (methods, fields, objects) = Default::default();
        Self { classes: Loader::new(class_path), methods, fields, objects, machine: lowering::machine(isa) }
    }

    /// Loads and verifies the class with this internal name, and gives its methods that have code.
    pub fn methods_of(&self, name: &str) -> Result<Vec<MethodId>, LoadError> {
        let class = self.classes.load(name)?;
        self.classes.verify(class)?;
        let methods = self.classes.get(class).file.methods.iter().enumerate();
        let with_code = methods.filter(|(_, method)| method.code.is_some());
        Ok(with_code.map(|(index, _)| self.method_id(Member { class, index })).collect())
    }

    /// The internal names of the classes that have been asked for and are not on the class path, sorted.
    pub fn missing_classes(&self) -> Vec<String> {
        self.classes.missing()
    }

    fn method_id(&self, method: Member<ClassId>) -> MethodId {
        MethodId(self.methods.intern(Callee::Declared(method)))
    }

    fn field_id(&self, field: Member<ClassId>) -> FieldId {
        FieldId(self.fields.intern(field))
    }

    fn object_id(&self, object: Object) -> ObjectId {
        ObjectId(self.objects.intern(object))
    }
}
