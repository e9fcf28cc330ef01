//! A profile that a test states, in place of the one that the VM has counted.

use std::cell::RefCell;

use seaway::bytecode::{Instruction, Invoke, instructions};
use seaway::host::{
    Bailout, CallLink, ClassId, ClassInfo, Classes, Constant, Dispatch, FieldId, FieldInfo, JavaKind, MethodId,
    MethodInfo, Methods, ObjectId, ObjectInfo, Profiles, SiteProfile, Speculation, VmException, World,
};
use seaway::pipeline::{Compilation, Phase, Pipeline};
use seaway::text::unknown_name;
use seaway_classfile::{ClassFile, Method};

use super::dotted;
use crate::calls::items;
use crate::directives::Directive;
use crate::failure::Fault;

const SORTS: [&str; 4] = ["branch", "switch", "call", "test"];

thread_local! {
    /// The method under test and its profile. A phase is a plain function, and the VM compiles on its caller's thread.
    static STATED: RefCell<(String, Profile)> = RefCell::default();
}

/// What is stated of the sites of one method.
#[derive(Clone, Default)]
pub(super) struct Profile(Vec<Site>);

#[derive(Clone, Default)]
struct Site {
    bci: u32,
    /// All but the classes, which have no ids yet.
    counts: SiteProfile,
    /// Each with its name, its index in the constant pool, and its count.
    classes: Vec<(String, u16, u64)>,
}

impl Profile {
    pub(super) fn new(directives: &[Directive], class: &ClassFile, method: &Method) -> Result<Self, Fault> {
        let code = method.code.as_ref().map_or(&[][..], |code| &code.bytecode);
        let site = |directive: &Directive| {
            Site::parse(directive.rest(), class, code).map_err(|fault| Fault::at(directive.line, fault))
        };
        directives.iter().map(site).collect::<Result<_, _>>().map(Self)
    }

    /// Runs `work` in a world that is `world` but for this profile of `method`.
    pub(super) fn within<T>(&self, world: &World<'_>, method: MethodId, work: impl FnOnce(&World<'_>) -> T) -> T {
        if self.0.is_empty() { work(world) } else { work(&World::new(&Stated { world, method, profile: self })) }
    }

    /// The internal names of the classes, which must have instances before the method is compiled.
    pub(super) fn classes(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|site| &site.classes).map(|(name, ..)| name.as_str())
    }

    /// `pipeline`, which on this thread now compiles `method` with this profile.
    pub(super) fn apply(&self, method: String, pipeline: Pipeline) -> Pipeline {
        if self.0.is_empty() {
            return pipeline;
        }
        STATED.set((method, self.clone()));
        let runs: [fn(&mut Compilation<'_>) -> _; 2] = [|c| run_stated(c, "parse"), |c| run_stated(c, "inline")];
        ["parse", "inline"].into_iter().zip(runs).fold(pipeline, |pipeline, (name, run)| {
            pipeline.clone().with_replaced(Phase { run, ..standard_phase(name) }).unwrap_or(pipeline)
        })
    }
}

fn standard_phase(name: &str) -> Phase {
    let pipeline = Pipeline::default();
    pipeline.phases()[pipeline.position(name).expect("a standard phase")]
}

/// Runs one of the phases that read profiles.
fn run_stated(compilation: &mut Compilation<'_>, phase: &str) -> Result<(), Bailout> {
    STATED.with_borrow(|(name, profile)| {
        let (world, method, phase) = (compilation.world, compilation.graph.request.method, standard_phase(phase));
        let info = world.method(method);
        if name.strip_prefix(&info.name) != Some(&info.descriptor) {
            return (phase.run)(compilation);
        }
        compilation.run_in(&World::new(&Stated { world, method, profile }), &phase)
    })
}

impl Site {
    /// Reads `SORT NUMBER: ITEM, ...`.
    fn parse(text: &str, class: &ClassFile, code: &[u8]) -> Result<Self, String> {
        let malformed = "expected `profile branch|switch|call|test NUMBER: COUNT, ...`";
        let (place, list) = text.split_once(':').ok_or(malformed)?;
        let (sort, number) = place.trim().split_once(char::is_whitespace).ok_or(malformed)?;
        let number: usize = number.trim().parse().map_err(|_| malformed)?;
        if !SORTS.contains(&sort) {
            return Err(unknown_name("sort of site", sort, SORTS));
        }
        let ways = |(bci, instruction, _)| match (sort, instruction) {
            ("branch", Instruction::If { .. }) => Some((bci, 2)),
            ("switch", Instruction::Switch(switch)) => Some((bci, switch.case_count() + 1)),
            ("call", Instruction::Invoke(Invoke::Virtual | Invoke::Interface, _))
            | (
                "test",
                Instruction::CheckCast(_) | Instruction::InstanceOf(_) | Instruction::ArrayStore(JavaKind::Reference),
            ) => Some((bci, 0)),
            _ => None,
        };
        let sites: Vec<_> = instructions(code).map_while(Result::ok).filter_map(ways).collect();
        let absent = || format!("there is no {sort} {number}: they count from 1, and the method has {}", sites.len());
        let &(bci, ways) = sites.get(number.wrapping_sub(1)).ok_or_else(absent)?;

        let mut site = Self { bci, ..Self::default() };
        let count = |text: &str| text.parse::<u32>().map(u64::from).map_err(|_| format!("`{text}` is no count"));
        for item in items(list) {
            match item.split_whitespace().collect::<Vec<_>>()[..] {
                _ if ways > 0 => site.counts.targets.push(count(item)?),
                ["null"] => site.counts.null_seen = true,
                ["throws"] => site.counts.exception_seen = true,
                ["other", times] => site.counts.other_classes = count(times)?,
                [name, times] => site.classes.push((name.replace('.', "/"), pool_index(class, name)?, count(times)?)),
                _ => return Err(format!("expected `CLASS COUNT`, `other COUNT`, `null` or `throws`, found `{item}`")),
            }
        }
        if site.counts.targets.len() == ways { Ok(site) } else { Err(format!("this {sort} needs {ways} counts")) }
    }
}

fn pool_index(class: &ClassFile, wanted: &str) -> Result<u16, String> {
    let indices = (0..=u16::MAX).take(class.pool.entries().len());
    let named: Vec<_> = indices.filter_map(|index| Some((index, dotted(class.pool.class(index)?)))).collect();
    let unknown = || {
        unknown_name(
            &format!("class that `{}` mentions", dotted(&class.name)),
            wanted,
            named.iter().map(|(_, name)| &**name),
        )
    };
    named.iter().find(|(_, name)| name == wanted).map(|&(index, _)| index).ok_or_else(unknown)
}

/// A host that answers as `world` does, but for the profile of `method`.
struct Stated<'a> {
    world: &'a World<'a>,
    method: MethodId,
    profile: &'a Profile,
}

macro_rules! passed_on {
    ($($question:ident($($argument:ident: $type:ty),*) -> $answer:ty;)*) => {$(
        fn $question(&self, $($argument: $type),*) -> $answer {
            std::borrow::Borrow::<$answer>::borrow(&self.world.$question($($argument),*)).clone()
        }
    )*};
}

impl Methods for Stated<'_> {
    passed_on! {
        method(method: MethodId) -> MethodInfo;
        pool_constant(method: MethodId, index: u16) -> Option<Constant>;
        link_call(method: MethodId, bci: u32) -> Option<CallLink>;
        handle_target(linker: MethodId, handle: ObjectId) -> Option<(MethodId, Dispatch)>;
        pow(base: f64, exponent: f64) -> Option<f64>;
    }
}

impl Classes for Stated<'_> {
    fn instance_fields(&self, class: ClassId) -> Option<Vec<FieldId>> {
        self.world.instance_fields(class).as_deref().cloned()
    }

    passed_on! {
        class(class: ClassId) -> ClassInfo;
        pool_class(method: MethodId, index: u16) -> Option<ClassId>;
        declared_class(method: MethodId, parameter: Option<usize>) -> Option<ClassId>;
        reference_array_class(element: ClassId) -> Option<ClassId>;
        primitive_array_class(element: JavaKind) -> Option<ClassId>;
        exception_class(exception: VmException) -> Option<ClassId>;
        is_subtype(class: ClassId, target: ClassId) -> bool;
        select_method(class: ClassId, method: MethodId) -> Option<MethodId>;
        unique_target(class: ClassId, method: MethodId) -> Option<MethodId>;
        link_field(method: MethodId, bci: u32) -> Option<FieldId>;
        field(field: FieldId) -> FieldInfo;
        constant_field(field: FieldId, object: Option<ObjectId>) -> Option<Constant>;
        constant_element(array: ObjectId, index: i32) -> Option<Constant>;
        object(object: ObjectId) -> ObjectInfo;
        class_object(class: ClassId) -> Option<ObjectId>;
    }
}

impl Profiles for Stated<'_> {
    passed_on! {
        invocations(method: MethodId) -> u64;
        code_bytes(method: MethodId) -> u32;
        has_failed(speculation: Speculation) -> bool;
    }

    fn is_mature(&self, method: MethodId) -> bool {
        method == self.method || self.world.is_mature(method)
    }

    fn site_profile(&self, method: MethodId, bci: u32) -> Option<SiteProfile> {
        let Some(site) = self.profile.0.iter().rfind(|site| method == self.method && site.bci == bci) else {
            return self.world.site_profile(method, bci).as_deref().cloned();
        };
        let classes =
            site.classes.iter().map(|&(_, index, count)| Some((self.world.pool_class(method, index)?, count)));
        Some(SiteProfile { classes: classes.collect::<Option<_>>()?, ..site.counts.clone() })
    }
}
