//! Reads declarations, and finds what a name refers to.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::tokens::{Cursor, Parsed, Spot};
use crate::asm::{Assembler, Code};
use crate::host::{
    BoxCache, BoxInfo, ClassId, ClassInfo, Classes, FieldId, FieldInfo, Initialization, InlineHint, Intrinsic,
    JavaKind, Kind, MethodId, MethodInfo, ObjectId, ObjectInfo, Shape, Signature,
};
use crate::ir::{Access, Helper, Location, Sequence, SequenceRegisters};
use crate::text::declarations::{Declarations, Element, Method, plain_class};
use crate::text::words::ROOT_CLASS;

/// The words that start a declaration.
pub(super) const DECLARATIONS: [&str; 8] =
    ["class", "interface", "field", "method", "object", "helper", "sequence", "graph"];
/// The holder of the members that are declared without one.
const DEFAULT_HOLDER: &str = "Test";
const MAX_DIMENSIONS: usize = 255;

/// A Java type: a kind, and the class of a reference if that is known.
pub(super) type JavaType = (JavaKind, Option<ClassId>);

/// A name as it is written: `holder::text#number`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Name<'s> {
    holder: Option<ClassId>,
    text: &'s str,
    number: u32,
}

struct Table<'s, T> {
    sort: &'static str,
    entries: FxHashMap<Name<'s>, T>,
}

impl<'s, T: Clone> Table<'s, T> {
    fn new(sort: &'static str) -> Self {
        Self { sort, entries: FxHashMap::default() }
    }

    fn define(&mut self, name: Name<'s>, spot: Spot, value: T) -> Parsed<()> {
        let is_new = self.entries.insert(name, value).is_none();
        spot.require(is_new, format_args!("the {} `{}` is declared twice", self.sort, name.text))
    }

    fn find(&self, name: Name<'s>, at: Cursor<'_>) -> Parsed<T> {
        self.entries.get(&name).cloned().ok_or_else(|| {
            let others = self.entries.keys().filter(|known| known.holder == name.holder && known.text != name.text);
            at.unknown(self.sort, name.text, others.map(|known| known.text))
        })
    }

    fn read(&self, cursor: &mut Cursor<'s>) -> Parsed<T> {
        let at = *cursor;
        self.find(simple_name(cursor)?, at)
    }
}

fn simple_name<'s>(cursor: &mut Cursor<'s>) -> Parsed<Name<'s>> {
    let text = cursor.name("a name")?;
    Ok(Name { holder: None, text, number: if cursor.eat("#") { cursor.integer()? } else { 1 } })
}

/// A sequence of which only the declaration is known. Its code is an invalid instruction.
#[derive(Debug)]
struct DeclaredSequence {
    name: String,
    result: Option<Kind>,
    temporaries: u8,
    writes: Option<Location>,
}

impl Sequence for DeclaredSequence {
    fn name(&self) -> &str {
        &self.name
    }

    fn result(&self) -> Option<Kind> {
        self.result
    }

    fn temporaries(&self) -> usize {
        self.temporaries.into()
    }

    fn writes(&self) -> Option<Location> {
        self.writes
    }

    fn emit(&self, asm: &mut Assembler, _: &SequenceRegisters<'_>) {
        asm.op0(Code::Ud2);
    }
}

/// What is declared so far. A declaration can name only earlier ones, so the hierarchy has no cycle.
pub(super) struct Symbols<'s> {
    pub declarations: Declarations,
    classes: Table<'s, ClassId>,
    fields: Table<'s, FieldId>,
    methods: Table<'s, MethodId>,
    objects: Table<'s, ObjectId>,
    helpers: Table<'s, Helper>,
    sequences: Table<'s, Arc<dyn Sequence>>,
    default_holder: ClassId,
}

impl<'s> Symbols<'s> {
    pub(super) fn new() -> Self {
        let declarations = Declarations::new();
        let mut classes = Table::new("class");
        classes.entries.insert(Name { holder: None, text: ROOT_CLASS, number: 1 }, Declarations::ROOT);
        Self {
            default_holder: declarations.add_class(plain_class(DEFAULT_HOLDER.into()), Vec::new()),
            declarations,
            classes,
            fields: Table::new("field"),
            methods: Table::new("method"),
            objects: Table::new("object"),
            helpers: Table::new("helper"),
            sequences: Table::new("sequence"),
        }
    }

    /// Reads a line that declares something.
    pub(super) fn declare(&mut self, cursor: &mut Cursor<'s>) -> Parsed<()> {
        let at = *cursor;
        match cursor.word("a declaration")? {
            "class" => self.declare_class(cursor, Shape::Concrete),
            "interface" => self.declare_class(cursor, Shape::Interface),
            "field" => self.declare_field(cursor),
            "method" => self.declare_method(cursor),
            "object" => self.declare_object(cursor),
            "helper" => self.declare_helper(cursor),
            "sequence" => self.declare_sequence(cursor),
            other => Err(at.unknown("declaration", other, DECLARATIONS)),
        }
    }

    fn declare_class(&mut self, cursor: &mut Cursor<'s>, shape: Shape) -> Parsed<()> {
        let (spot, name) = (cursor.spot(), simple_name(cursor)?);
        let supertype = |cursor: &mut Cursor<'s>, shapes: &[Shape], fault: &str| {
            let (spot, class) = (cursor.spot(), self.class(cursor)?);
            let info = self.declarations.class(class);
            spot.require(shapes.contains(&info.shape) && !info.is_final, fault).map(|()| class)
        };
        let mut info = ClassInfo { shape, ..plain_class(name.text.into()) };
        if shape != Shape::Interface && cursor.eat("extends") {
            info.superclass = Some(supertype(cursor, &[Shape::Concrete, Shape::Abstract], "this cannot be extended")?);
        }
        let interface = |cursor: &mut Cursor<'s>| supertype(cursor, &[Shape::Interface], "this is no interface");
        let interfaces = if cursor.eat("implements") { cursor.list(interface)? } else { Vec::new() };
        if shape != Shape::Interface {
            let [is_abstract, is_final] = cursor.flags(["abstract", "final"]);
            (info.shape, info.is_final) = (if is_abstract { Shape::Abstract } else { shape }, is_final);
        }
        info.initialization = cursor.optional_keyword().unwrap_or(Initialization::Done);
        self.classes.define(name, spot, self.declarations.add_class(info, interfaces))
    }

    fn declare_field(&mut self, cursor: &mut Cursor<'s>) -> Parsed<()> {
        let (spot, name) = (cursor.spot(), self.member_name(cursor)?);
        cursor.expect(":")?;
        let (kind, class) = self.value_type(cursor)?;
        let [is_static, is_volatile] = cursor.flags(["static", "volatile"]);
        let (holder, fields) = (name.holder.unwrap_or(self.default_holder), &mut self.declarations.fields);
        fields.push(FieldInfo { holder, name: name.text.into(), kind, class, is_static, is_volatile });
        self.fields.define(name, spot, FieldId(fields.len() as u32 - 1))
    }

    fn declare_method(&mut self, cursor: &mut Cursor<'s>) -> Parsed<()> {
        let (spot, name) = (cursor.spot(), self.member_name(cursor)?);
        let mut method = self.signature(name, cursor, |_| Ok(()))?;
        [method.info.is_static, method.info.is_synchronized] = cursor.flags(["static", "synchronized"]);
        if cursor.eat_key("boxes") {
            let (spot, value) = (cursor.spot(), self.field(cursor)?);
            let (field, info) = (self.declarations.field(value), &mut method.info);
            let fits = info.argument_kinds().eq([field.kind]) && info.signature.result == JavaKind::Reference;
            let is_own = field.holder == info.holder && !field.is_static && field.kind != JavaKind::Reference;
            spot.require(fits && is_own, "a boxing method is static, and puts its one number in a field of its class")?;
            info.intrinsic = Some(Intrinsic::Box(BoxInfo { value, cache: self.box_cache(cursor)? }));
        }
        self.add_method(name, spot, method).map(|_| ())
    }

    /// Reads `(TYPES): TYPE` as the signature of a static method. `before_parameter` reads what precedes each type.
    pub(super) fn signature(
        &self,
        name: Name<'s>,
        cursor: &mut Cursor<'s>,
        mut before_parameter: impl FnMut(&mut Cursor<'s>) -> Parsed<()>,
    ) -> Parsed<Method> {
        let spot = cursor.spot();
        cursor.expect("(")?;
        let parameter = |cursor: &mut Cursor<'s>| before_parameter(cursor).and_then(|()| self.value_type(cursor));
        let parameters = if cursor.peek(0) == Some(")") { Vec::new() } else { cursor.list(parameter)? };
        cursor.expect(")")?;
        let result = if cursor.eat(":") { self.java_type(cursor)? } else { (JavaKind::Void, None) };
        let signature = Signature { parameters: parameters.iter().map(|&(kind, _)| kind).collect(), result: result.0 };
        spot.require(signature.slots() <= 255, "the parameters of a method take at most 255 slots")?;
        let holder = name.holder.unwrap_or(self.default_holder);
        let descriptors: String = parameters.iter().map(|&parameter| self.descriptor(parameter)).collect();
        let info = MethodInfo {
            holder,
            name: format!("{}::{}", self.declarations.class(holder).name, name.text),
            descriptor: format!("({descriptors}){}", self.descriptor(result)),
            signature,
            is_static: true,
            is_synchronized: false,
            code: None,
            inlining: InlineHint::None,
            intrinsic: None,
        };
        Ok(Method { info, parameters: parameters.iter().map(|&(_, class)| class).collect(), result: result.1 })
    }

    pub(super) fn add_method(&mut self, name: Name<'s>, spot: Spot, method: Method) -> Parsed<MethodId> {
        let id = MethodId(self.declarations.methods.len() as u32);
        self.declarations.methods.push(method);
        self.methods.define(name, spot, id).map(|()| id)
    }

    fn descriptor(&self, (mut kind, class): JavaType) -> String {
        let (mut info, mut brackets) = (self.declarations.class(class.unwrap_or(Declarations::ROOT)), String::new());
        while let Some(element) = info.shape.element_kind() {
            (kind, brackets) = (element, brackets + "[");
            let Shape::ReferenceArray(class) = info.shape else { break };
            info = self.declarations.class(class);
        }
        match kind {
            JavaKind::Reference => format!("{brackets}L{};", info.name.replace('.', "/")),
            _ => format!("{brackets}{}", char::from(b"ZBCSIJFDLV"[kind as usize])),
        }
    }

    fn box_cache(&self, cursor: &mut Cursor<'s>) -> Parsed<BoxCache> {
        if !cursor.eat_key("cache") {
            return Ok(BoxCache::Unknown);
        }
        if cursor.eat("none") {
            return Ok(BoxCache::None);
        }
        let (spot, array) = (cursor.spot(), self.object(cursor)?);
        if cursor.eat(",") {
            return Ok(BoxCache::Booleans([array, self.object(cursor)?]));
        }
        let low: i32 = cursor.integer()?;
        let high: i32 = cursor.expect("to").and_then(|()| cursor.integer())?;
        let (info, count) = (self.declarations.object(array), i64::from(high) - i64::from(low) + 1);
        let holds_references = matches!(self.declarations.class(info.class).shape, Shape::ReferenceArray(_));
        let fits = holds_references && info.length.is_some_and(|length| (1..=length.into()).contains(&count));
        spot.require(fits, "the cache must be an array with a box for each number of the range")?;
        Ok(BoxCache::Range { array, low, high })
    }

    fn declare_object(&mut self, cursor: &mut Cursor<'s>) -> Parsed<()> {
        cursor.expect("&")?;
        let (spot, name) = (cursor.spot(), simple_name(cursor)?);
        cursor.expect(":")?;
        let (class, length) = (self.class(cursor)?, cursor.keyed_integer("length")?);
        let is_array = self.declarations.class(class).shape.element_kind().is_some();
        let fits = length.map_or(!is_array, |length| is_array && length >= 0);
        spot.require(fits, "an array, and nothing else, needs a `length=` that is not negative")?;
        let objects = &mut self.declarations.objects;
        objects.push((name.text.into(), ObjectInfo { class, length }));
        self.objects.define(name, spot, ObjectId(objects.len() as u32 - 1))
    }

    fn declare_helper(&mut self, cursor: &mut Cursor<'s>) -> Parsed<()> {
        let (spot, name, result) = (cursor.spot(), simple_name(cursor)?, result_kind(cursor)?);
        let (effect, address) = (cursor.keyword()?, cursor.keyed_integer("address")?.unwrap_or(0));
        self.helpers.define(name, spot, Helper { name: name.text.to_owned().into(), address, effect, result })
    }

    fn declare_sequence(&mut self, cursor: &mut Cursor<'s>) -> Parsed<()> {
        let (spot, name, result) = (cursor.spot(), simple_name(cursor)?, result_kind(cursor)?);
        let temporaries = cursor.keyed_integer("temporaries")?.unwrap_or(0);
        let writes = match cursor.eat("writes") {
            true if cursor.eat("element") => Some(Access::element(cursor.keyword()?).location),
            true => Some(Location::Field(self.field(cursor)?)),
            false => None,
        };
        spot.require(writes != Some(Location::Element(JavaKind::Void)), "memory holds no `void`")?;
        let sequence = DeclaredSequence { name: name.text.into(), result, temporaries, writes };
        self.sequences.define(name, spot, Arc::new(sequence))
    }

    /// A kind, a class or an array of either.
    fn java_type(&self, cursor: &mut Cursor<'s>) -> Parsed<JavaType> {
        let spot = cursor.spot();
        let mut ty = match cursor.optional_keyword() {
            Some(kind) => (kind, None),
            None => (JavaKind::Reference, Some(self.classes.read(cursor)?)),
        };
        for dimensions in 1.. {
            if !cursor.eat("[]") {
                break;
            }
            spot.require(
                dimensions <= MAX_DIMENSIONS,
                format_args!("an array has at most {MAX_DIMENSIONS} dimensions"),
            )?;
            let element = match ty {
                (_, Some(class)) => Element::Class(class),
                (JavaKind::Void | JavaKind::Reference, _) => return Err(spot.error("there are no arrays of this")),
                (kind, None) => Element::Primitive(kind),
            };
            ty = (JavaKind::Reference, Some(self.declarations.array_of(element)));
        }
        Ok(ty)
    }

    fn value_type(&self, cursor: &mut Cursor<'s>) -> Parsed<JavaType> {
        let (spot, ty) = (cursor.spot(), self.java_type(cursor)?);
        spot.require(ty.0 != JavaKind::Void, "only a result can be `void`").map(|()| ty)
    }

    pub(super) fn class(&self, cursor: &mut Cursor<'s>) -> Parsed<ClassId> {
        let at = *cursor;
        self.java_type(cursor)?.1.ok_or_else(|| at.expected("a class"))
    }

    pub(super) fn member_name(&self, cursor: &mut Cursor<'s>) -> Parsed<Name<'s>> {
        let mut ahead = *cursor;
        let name = simple_name(&mut ahead)?;
        if !matches!(ahead.peek(0), Some("::" | "[]")) {
            *cursor = ahead;
            return Ok(name);
        }
        let holder = Some(self.class(cursor)?);
        cursor.expect("::")?;
        Ok(Name { holder, ..simple_name(cursor)? })
    }

    pub(super) fn field(&self, cursor: &mut Cursor<'s>) -> Parsed<FieldId> {
        let at = *cursor;
        self.fields.find(self.member_name(cursor)?, at)
    }

    pub(super) fn method(&self, cursor: &mut Cursor<'s>) -> Parsed<MethodId> {
        let at = *cursor;
        self.methods.find(self.member_name(cursor)?, at)
    }

    pub(super) fn object(&self, cursor: &mut Cursor<'s>) -> Parsed<ObjectId> {
        cursor.expect("&")?;
        self.objects.read(cursor)
    }

    pub(super) fn helper(&self, cursor: &mut Cursor<'s>) -> Parsed<Helper> {
        self.helpers.read(cursor)
    }

    pub(super) fn sequence(&self, cursor: &mut Cursor<'s>) -> Parsed<Arc<dyn Sequence>> {
        self.sequences.read(cursor)
    }
}

fn result_kind(cursor: &mut Cursor<'_>) -> Parsed<Option<Kind>> {
    cursor.expect(":")?;
    if cursor.eat("void") { Ok(None) } else { cursor.keyword().map(Some) }
}
