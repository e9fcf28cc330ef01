//! Gives each class, field, method, object, helper and sequence a name of its own, and declares it.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::host::{
    BoxCache, BoxInfo, ClassId, FieldId, Initialization, Intrinsic, JavaKind, MethodId, ObjectId, Shape, World,
};
use crate::ir::{Helper, Location, Sequence};
use crate::text::words::{Keyword, ROOT_CLASS, is_reserved, is_word_character};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Named {
    Class(ClassId),
    Field(FieldId),
    Method(MethodId),
    Object(ObjectId),
    /// A helper or a sequence, by what its declaration says.
    Code(&'static str, String, String),
}

/// The names given so far.
pub(crate) struct Names<'a> {
    world: &'a World<'a>,
    given: FxHashMap<Named, String>,
    /// In the order of their first mention.
    order: Vec<Named>,
    /// How many things of one sort have each spelling.
    homonyms: FxHashMap<(&'static str, String), u32>,
    objects: usize,
}

impl<'a> Names<'a> {
    pub(crate) fn new(world: &'a World<'a>) -> Self {
        Self { world, given: FxHashMap::default(), order: Vec::new(), homonyms: FxHashMap::default(), objects: 0 }
    }

    pub(crate) fn world(&self) -> &'a World<'a> {
        self.world
    }

    pub(crate) fn class(&mut self, class: ClassId) -> String {
        let (mut info, mut innermost, mut brackets) = (self.world.class(class), class, String::new());
        while let Shape::ReferenceArray(element) = info.shape {
            (info, innermost) = (self.world.class(element), element);
            brackets += "[]";
        }
        match info.shape {
            Shape::PrimitiveArray(kind) => format!("{}[]{brackets}", kind.word()),
            _ if info.superclass.is_none() && info.name == ROOT_CLASS => format!("{ROOT_CLASS}{brackets}"),
            _ => self.give(Named::Class(innermost), "class", quoted(&info.name)) + &brackets,
        }
    }

    pub(crate) fn field(&mut self, field: FieldId) -> String {
        let info = self.world.field(field);
        let spelling = format!("{}::{}", self.class(info.holder), quoted(&info.name));
        self.give(Named::Field(field), "field", spelling)
    }

    pub(crate) fn method(&mut self, method: MethodId) -> String {
        let info = self.world.method(method);
        let prefix = format!("{}::", self.world.class(info.holder).name);
        let simple = info.name.trim_prefix(&prefix);
        let spelling = format!("{}::{}", self.class(info.holder), quoted(simple));
        self.give(Named::Method(method), "method", spelling)
    }

    pub(crate) fn object(&mut self, object: ObjectId) -> String {
        self.objects += usize::from(!self.given.contains_key(&Named::Object(object)));
        self.give(Named::Object(object), "object", format!("&o{}", self.objects))
    }

    pub(super) fn helper(&mut self, helper: &Helper) -> String {
        let result = helper.result.map_or("void", Keyword::word);
        self.code("helper", &helper.name, format!("{result} {} address={:#x}", helper.effect.word(), helper.address))
    }

    pub(super) fn sequence(&mut self, sequence: &dyn Sequence) -> String {
        let result = sequence.result().map_or("void", Keyword::word);
        let writes = match sequence.writes() {
            Some(Location::Element(kind)) => format!(" writes element {}", kind.word()),
            Some(Location::Field(field)) => format!(" writes {}", self.field(field)),
            _ => String::new(),
        };
        self.code("sequence", sequence.name(), format!("{result} temporaries={}{writes}", sequence.temporaries()))
    }

    fn code(&mut self, sort: &'static str, name: &str, facts: String) -> String {
        self.give(Named::Code(sort, name.into(), facts), sort, quoted(name))
    }

    fn give(&mut self, named: Named, sort: &'static str, spelling: String) -> String {
        match self.given.entry(named) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => {
                self.order.push(entry.key().clone());
                let count = self.homonyms.entry((sort, spelling.clone())).or_default();
                *count += 1;
                entry.insert(if *count == 1 { spelling } else { format!("{spelling}#{count}") }).clone()
            }
        }
    }

    /// The declarations of all that was named, each after those that it names itself.
    pub(super) fn declarations(mut self) -> String {
        let (mut lines, mut classes) = (Vec::new(), Vec::new());
        let mut done = 0;
        while let Some(named) = self.order.get(done).cloned() {
            done += 1;
            let name = self.given[&named].clone();
            match named {
                Named::Class(class) => {
                    let superclass = self.world.class(class).superclass.map(|superclass| self.class(superclass));
                    classes.push((class, name, superclass));
                }
                Named::Object(object) => lines.push((0, self.declare_object(object, &name))),
                Named::Field(field) => lines.push((1, self.declare_field(field, &name))),
                Named::Method(method) => lines.push((2, self.declare_method(method, &name))),
                Named::Code(sort, _, facts) => lines.push((3, format!("{sort} {name}: {facts}"))),
            }
        }
        lines.sort_by_key(|&(sort, _)| sort);
        self.declare_classes(&classes).into_iter().chain(lines).map(|(_, line)| line + "\n").collect()
    }

    /// Sorted by how many supertypes each has, which is more than any of those has.
    fn declare_classes(&self, classes: &[(ClassId, String, Option<String>)]) -> Vec<(usize, String)> {
        let world = self.world;
        let interfaces: Vec<_> =
            classes.iter().filter(|(class, ..)| world.class(*class).shape == Shape::Interface).collect();
        let mut depths = FxHashMap::default();
        let declare = |(class, name, superclass): &(ClassId, String, Option<String>)| {
            let info = world.class(*class);
            let mut line = format!("{} {name}", if info.shape == Shape::Interface { "interface" } else { "class" });
            line.extend(superclass.iter().filter(|name| *name != ROOT_CLASS).map(|name| format!(" extends {name}")));
            let implemented =
                interfaces.iter().filter(|(interface, ..)| interface != class && world.is_subtype(*class, *interface));
            let implemented: Vec<_> = implemented.map(|(_, name, _)| name.as_str()).collect();
            if !implemented.is_empty() {
                line += &format!(" implements {}", implemented.join(", "));
            }
            line += &flags([
                (info.shape == Shape::Abstract, "abstract"),
                (info.is_final, "final"),
                (info.initialization != Initialization::Done, info.initialization.word()),
            ]);
            (class_depth(world, *class, &mut depths).max(1) + implemented.len(), line)
        };
        let mut lines: Vec<_> = classes.iter().map(declare).collect();
        lines.sort_by_key(|&(supertypes, _)| supertypes);
        lines
    }

    fn declare_object(&mut self, object: ObjectId, name: &str) -> String {
        let info = self.world.object(object);
        let length = info.length.map(|length| format!(" length={length}")).unwrap_or_default();
        format!("object {name}: {}{length}", self.class(info.class))
    }

    fn declare_field(&mut self, field: FieldId, name: &str) -> String {
        let info = self.world.field(field);
        let flags = flags([(info.is_static, "static"), (info.is_volatile, "volatile")]);
        format!("field {name}: {}{flags}", self.java_type(info.kind, info.class))
    }

    fn declare_method(&mut self, method: MethodId, name: &str) -> String {
        let (world, info) = (self.world, self.world.method(method));
        let mut declared = |kind: JavaKind, parameter: Option<usize>| {
            let class = if kind == JavaKind::Reference { world.declared_class(method, parameter) } else { None };
            self.java_type(kind, class)
        };
        let parameters: Vec<_> =
            info.signature.parameters.iter().enumerate().map(|(index, &kind)| declared(kind, Some(index))).collect();
        let mut line = format!("method {name}({}): {}", parameters.join(", "), declared(info.signature.result, None));
        line += &flags([(info.is_static, "static"), (info.is_synchronized, "synchronized")]);
        if let Some(Intrinsic::Box(BoxInfo { value, cache })) = info.intrinsic {
            line += &format!(" boxes={}", self.field(value));
            line += &match cache {
                BoxCache::Unknown => String::new(),
                BoxCache::None => " cache=none".into(),
                BoxCache::Range { array, low, high } => format!(" cache={} {low} to {high}", self.object(array)),
                BoxCache::Booleans([no, yes]) => format!(" cache={}, {}", self.object(no), self.object(yes)),
            };
        }
        line
    }

    fn java_type(&mut self, kind: JavaKind, class: Option<ClassId>) -> String {
        class.filter(|_| kind == JavaKind::Reference).map_or_else(|| kind.word().into(), |class| self.class(class))
    }
}

/// How many superclasses `class` has. `known` keeps the answers for it and for those.
fn class_depth(world: &World<'_>, class: ClassId, known: &mut FxHashMap<ClassId, usize>) -> usize {
    let superclass = |class: &ClassId| world.class(*class).superclass;
    let chain = std::iter::successors(Some(class), superclass);
    let unknown: Vec<_> = chain.take_while(|class| !known.contains_key(class)).collect();
    for class in unknown.into_iter().rev() {
        known.insert(class, superclass(&class).map_or(0, |superclass| known[&superclass] + 1));
    }
    known[&class]
}

/// The words whose condition holds, each after a space.
pub(super) fn flags<const N: usize>(words: [(bool, &str); N]) -> String {
    words.iter().filter(|(holds, _)| *holds).flat_map(|&(_, word)| [" ", word]).collect()
}

fn quoted(name: &str) -> String {
    if !name.is_empty() && name.chars().all(is_word_character) && !is_reserved(name) {
        return name.into();
    }
    let escaped = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        ' '..='~' => character.into(),
        _ if character.is_alphanumeric() => character.into(),
        _ => character.escape_unicode().to_string(),
    };
    format!("\"{}\"", name.chars().map(escaped).collect::<String>())
}
