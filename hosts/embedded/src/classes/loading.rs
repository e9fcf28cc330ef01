//! Finds and defines classes (JVMS 5.3). Nothing here runs Java code or moves an object.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

use seaway::host::JavaKind;
use seaway_classfile::names::{OBJECT, array_of, class_of_descriptor};
use seaway_classfile::resolution::Hierarchy;
use seaway_classfile::{AccessFlags, ClassFile, FormatError, Name};

use super::{Body, Class, ClassRef, Form, Link, Origin, Parts, State, Supertypes, names};
use crate::exceptions::JavaError;
use crate::natives;
use crate::vm::Vm;

/// The most supertypes on one path from a class to `Object`.
const MAX_HEIGHT: usize = 500;
const MAX_DIMENSIONS: usize = 255;

/// Whether a look-up may load classes. The compiler's questions never do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loading {
    Allowed,
    Forbidden,
}

impl Vm {
    /// The class or array class with this internal name.
    pub fn find_class(&self, name: &str, loading: Loading) -> Result<ClassRef, JavaError> {
        if let Some(class) = self.classes.loaded(name) {
            return Ok(class);
        }
        let element = name.trim_start_matches('[');
        let dimensions = name.len() - element.len();
        match (dimensions, loading) {
            (0, Loading::Allowed) => self.load(name),
            (0, Loading::Forbidden) => Err(JavaError::new("NoClassDefFoundError", name)),
            _ => (0..dimensions).try_fold(self.find_type(element, loading)?, |class, _| self.array_class(class)),
        }
    }

    /// The class of a field descriptor.
    pub fn find_type(&self, descriptor: &str, loading: Loading) -> Result<ClassRef, JavaError> {
        match class_of_descriptor(descriptor) {
            Some(name) => self.find_class(name, loading),
            None => Ok(self.primitive_class(names::kind_of(descriptor))),
        }
    }

    /// Loads `name` after the supertypes that it still lacks.
    fn load(&self, name: &str) -> Result<ClassRef, JavaError> {
        let mut pending = vec![self.read_class(name)?];
        loop {
            let (file, _) = &pending[pending.len() - 1];
            let mut supertypes = file.superclass.iter().chain(&file.interfaces);
            if let Some(missing) = supertypes.find(|name| self.classes.loaded(name).is_none()) {
                if pending.iter().any(|(waiting, _)| waiting.name == *missing) {
                    return Err(JavaError::new("ClassCircularityError", &**missing));
                }
                check_height(name, pending.len())?;
                pending.push(self.read_class(missing)?);
            } else if let Some((file, origin)) = pending.pop() {
                let links = vec![Link::Unresolved; file.pool.entries().len()];
                let class = self.define(file, origin, Form::Declared, links)?;
                if pending.is_empty() {
                    return Ok(class);
                }
            }
        }
    }

    fn read_class(&self, name: &str) -> Result<(ClassFile, Origin), JavaError> {
        let unreadable = |error| JavaError::new("NoClassDefFoundError", format!("{name} ({error})"));
        let (bytes, origin) = match self.classes.library.find(name).map_err(unreadable)? {
            Some(bytes) => (Some(bytes), Origin::Library),
            None if name.starts_with("java/") => (None, Origin::Library),
            None => (self.classes.class_path.find(name).map_err(unreadable)?, Origin::ClassPath),
        };
        let file = ClassFile::parse(&bytes.ok_or_else(|| missing_class(name))?).map_err(|error| {
            let is_version = matches!(error, FormatError::UnsupportedVersion { .. });
            let class = if is_version { "UnsupportedClassVersionError" } else { "ClassFormatError" };
            JavaError::new(class, format!("{name}: {error}"))
        })?;
        if *file.name != *name {
            return Err(JavaError::new("NoClassDefFoundError", format!("{name} (wrong name: {})", file.name)));
        }
        Ok((file, origin))
    }

    /// Makes a class of `file`, whose supertypes are loaded.
    pub fn define(&self, file: ClassFile, origin: Origin, form: Form, links: Vec<Link>) -> Result<ClassRef, JavaError> {
        let find = |name: &Name| self.find_class(name, Loading::Forbidden);
        let superclass = file.superclass.as_ref().map(find).transpose()?;
        let interfaces = file.interfaces.iter().map(find).collect::<Result<Vec<_>, _>>()?;
        let height = superclass.iter().chain(&interfaces).map(|supertype| supertype.height + 1).max().unwrap_or(0);
        check_height(&file.name, height)?;
        let classes = &self.classes;
        let interface_number = classes.interface_count.get();
        classes.interface_count.set(interface_number + u32::from(file.flags.is_interface()));
        let class = classes.arena.keep(Class {
            id: classes.all.borrow().len() as u32,
            file: Arc::new(file),
            origin,
            form,
            superclass,
            interfaces,
            height,
            interface_number,
            state: Cell::new(State::Loaded),
            links: links.into_iter().map(Cell::new).collect(),
            parts: OnceCell::new(),
            array_class: Cell::new(None),
            instantiable_subtypes: RefCell::default(),
            failure: OnceCell::new(),
        });
        superclass.iter().try_for_each(|&superclass| check_supertype(class, superclass, false))?;
        class.interfaces.iter().try_for_each(|&interface| check_supertype(class, interface, true))?;

        let indices = 0..class.file.methods.len();
        let methods: Vec<_> = indices.map(|index| classes.add_method(class, index, body(class, index))).collect();
        let layout = self.lay_out(class)?;
        let tables = self.build_tables(class, &methods)?;
        let record = self.write_record(class, &layout, &tables)?;
        class.parts.get_or_init(|| Parts { methods, layout, tables, record });
        self.create_mirror(class)?;
        classes.all.borrow_mut().push(class);
        if origin != Origin::Hidden && class.kind() == JavaKind::Reference {
            classes.by_name.borrow_mut().insert(class.file.name.clone(), class);
        }
        if form != Form::Declared {
            self.begin_use(class);
            class.state.set(State::Initialized);
        }
        Ok(class)
    }

    /// Defines the class of a primitive kind or of `void`.
    pub fn define_primitive(&self, kind: JavaKind) -> Result<ClassRef, JavaError> {
        let flags = AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT;
        let file = ClassFile { name: kind.name().into(), flags, ..ClassFile::default() };
        self.define(file, Origin::Library, Form::Primitive(kind), Vec::new())
    }

    /// The class of arrays of `component`.
    pub fn array_class(&self, component: ClassRef) -> Result<ClassRef, JavaError> {
        if let Some(class) = component.array_class.get() {
            return Ok(class);
        }
        // The arrays of the component's supertypes are supertypes of this array, and must exist before it.
        let mut pending = vec![component];
        while let Some(component) = pending.pop() {
            if component.array_class.get().is_some() {
                continue;
            }
            let mut missing = component.proper_supertypes();
            missing.retain(|supertype| supertype.array_class.get().is_none());
            if !missing.is_empty() {
                pending.push(component);
                pending.extend(missing);
                continue;
            }
            let name = match component.form {
                Form::Primitive(kind) => format!("[{}", names::descriptor_of(kind)),
                _ => array_of(component.name()),
            };
            if name == "[V" || name.bytes().take_while(|&byte| byte == b'[').count() > MAX_DIMENSIONS {
                return Err(JavaError::new("IllegalArgumentException", format!("there is no array type {name}")));
            }
            let file = ClassFile {
                name: name.into(),
                flags: AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT,
                superclass: Some(OBJECT.into()),
                interfaces: ARRAY_INTERFACES.map(Name::from).to_vec(),
                ..ClassFile::default()
            };
            // The name of an array of a hidden class leads nowhere either.
            let origin = if component.origin == Origin::Hidden { Origin::Hidden } else { Origin::Library };
            component.array_class.set(Some(self.define(file, origin, Form::Array(component), Vec::new())?));
        }
        Ok(component.array_class.get().expect("it was just defined"))
    }
}

/// What every array implements.
pub const ARRAY_INTERFACES: [&str; 2] = ["java/lang/Cloneable", "java/io/Serializable"];

fn body(class: ClassRef, index: usize) -> Body {
    let method = &class.file.methods[index];
    if method.code.is_some() {
        return Body::Bytecode(OnceCell::new());
    }
    let native = natives::find(class.name(), &method.name, &method.descriptor);
    native.filter(|_| class.origin == Origin::Library).map_or_else(
        || {
            let error = if method.flags.is_native() { "UnsatisfiedLinkError" } else { "AbstractMethodError" };
            let signature = names::member_signature(Some(class.name()), &method.name, &method.descriptor);
            Body::Throws(JavaError::new(error, format!("'{signature}'")))
        },
        Body::Native,
    )
}

fn missing_class(name: &str) -> JavaError {
    if is_platform_class(name) {
        return JavaError::not_in_library("NoClassDefFoundError", name);
    }
    JavaError::new("NoClassDefFoundError", name)
        .caused_by(JavaError::new("ClassNotFoundException", names::dotted(name)))
}

/// Whether a JDK might have a class of this name.
pub(super) fn is_platform_class(name: &str) -> bool {
    ["java/", "javax/", "jdk/", "sun/", "com/sun/"].iter().any(|prefix| name.starts_with(prefix))
}

fn check_height(name: &str, height: usize) -> Result<(), JavaError> {
    if height > MAX_HEIGHT {
        return Err(JavaError::new("LinkageError", format!("{name} has more than {MAX_HEIGHT} levels of supertypes")));
    }
    Ok(())
}

fn check_supertype(class: ClassRef, supertype: ClassRef, as_interface: bool) -> Result<(), JavaError> {
    let (name, upper) = (names::dotted(class.name()), names::dotted(supertype.name()));
    let is_permitted = |permitted: &Vec<Name>| permitted.contains(&class.file.name);
    let problem = if as_interface && !supertype.is_interface() {
        format!("class {name} can not implement {upper}, because it is not an interface")
    } else if !as_interface && supertype.is_interface() {
        format!("class {name} has interface {upper} as super class")
    } else if supertype.file.flags.is_final() {
        format!("class {name} cannot inherit from final class {upper}")
    } else if !supertype.file.permitted_subclasses.as_ref().is_none_or(is_permitted) {
        let what = if as_interface { "implement sealed interface" } else { "inherit from sealed class" };
        format!("class {name} cannot {what} {upper}")
    } else if class.origin != Origin::Hidden && !Supertypes.can_access_class(class, supertype) {
        let what = if as_interface { "superinterface" } else { "superclass" };
        return Err(JavaError::new("IllegalAccessError", format!("class {name} cannot access its {what} {upper}")));
    } else {
        return Ok(());
    };
    Err(JavaError::new("IncompatibleClassChangeError", problem))
}
