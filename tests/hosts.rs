//! What a host's mistakes lead to, and compilers on several threads.

use seaway::Compiler;
use seaway::host::*;
use seaway::ir::Op;
use seaway::lowering::{FieldPlace, Lowered, Lowering, Sequences};
use seaway::runtime::{StandardSequences, standard_machine};

const GET_FIELD: &[u8] = &[0x2a, 0xb4, 0, 0, 0xac];
const GET_STATIC: &[u8] = &[0xb2, 0, 0, 0xac];
const CALL: &[u8] = &[0x2a, 0xb8, 0, 0, 0xac];
const CONSTANT: &[u8] = &[0x12, 0, 0xac];
const NEW_ARRAY: &[u8] = &[0x04, 0xbc, 10, 0xbe, 0xac];
const NEW: &[u8] = &[0xbb, 0, 0, 0x57, 0x03, 0xac];

/// A host with one method, `static int f(Thing)`, whose answers fit until a test changes one.
struct Sloppy {
    machine: Machine,
    code: &'static [u8],
    descriptor: &'static str,
    max_locals: u16,
    dispatch: Dispatch,
    superclass: Option<ClassId>,
    has_static_field: bool,
    place: FieldPlace,
    constant: Constant,
    fields: Vec<FieldId>,
}

fn host(code: &'static [u8]) -> Sloppy {
    Sloppy {
        machine: standard_machine(Isa::Sse42, None),
        code,
        descriptor: "(LThing;)I",
        max_locals: 1,
        dispatch: Dispatch::Static,
        superclass: None,
        has_static_field: code == GET_STATIC,
        place: FieldPlace::Instance(8),
        constant: Constant::Int(1),
        fields: vec![FieldId(0)],
    }
}

impl Methods for Sloppy {
    fn method(&self, _: MethodId) -> MethodInfo {
        MethodInfo {
            holder: ClassId(0),
            name: "Thing::f".into(),
            descriptor: self.descriptor.into(),
            signature: Signature::parse("(LThing;)I").unwrap(),
            is_static: true,
            is_synchronized: false,
            code: Some(Code { bytes: self.code.into(), max_locals: self.max_locals, handlers: Vec::new() }),
            inlining: InlineHint::Never,
            intrinsic: None,
        }
    }

    fn pool_constant(&self, _: MethodId, _: u16) -> Option<Constant> {
        Some(self.constant)
    }

    fn link_call(&self, target: MethodId, _: u32) -> Option<CallLink> {
        Some(CallLink { target, dispatch: self.dispatch, named_class: ClassId(0), signature: None, appendix: None })
    }
}

impl Classes for Sloppy {
    fn class(&self, _: ClassId) -> ClassInfo {
        let (name, initialization) = ("Thing".into(), Initialization::Done);
        ClassInfo { name, superclass: self.superclass, shape: Shape::Concrete, is_final: false, initialization }
    }

    fn pool_class(&self, _: MethodId, _: u16) -> Option<ClassId> {
        Some(ClassId(0))
    }

    fn primitive_array_class(&self, _: JavaKind) -> Option<ClassId> {
        Some(ClassId(0))
    }

    fn link_field(&self, _: MethodId, _: u32) -> Option<FieldId> {
        Some(FieldId(0))
    }

    fn field(&self, _: FieldId) -> FieldInfo {
        let (name, is_static) = ("count".into(), self.has_static_field);
        FieldInfo { holder: ClassId(0), name, kind: JavaKind::Int, class: None, is_static, is_volatile: false }
    }

    fn instance_fields(&self, _: ClassId) -> Option<Vec<FieldId>> {
        Some(self.fields.clone())
    }

    fn constant_field(&self, _: FieldId, _: Option<ObjectId>) -> Option<Constant> {
        Some(self.constant)
    }
}

impl Profiles for Sloppy {}

impl Lowering for Sloppy {
    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn sequences(&self) -> &dyn Sequences {
        &StandardSequences
    }

    fn field_place(&self, _: FieldId) -> Lowered<FieldPlace> {
        Ok(self.place)
    }
}

fn compile(compiler: &mut Compiler, host: &Sloppy) -> Result<Vec<u8>, Bailout> {
    compiler.compile(host, host, Request::new(MethodId(0))).map(|code| code.code)
}

#[test]
fn an_answer_that_does_not_fit_is_named() {
    for code in [GET_FIELD, GET_STATIC, CONSTANT, NEW] {
        compile(&mut Compiler::default(), &host(code)).unwrap();
    }
    for (host, expected) in [
        (
            Sloppy { descriptor: "(I)I", ..host(CONSTANT) },
            "the signature of Thing::f is not that of its descriptor (I)I",
        ),
        (Sloppy { max_locals: 0, ..host(CONSTANT) }, "Thing::f has 0 locals, but its arguments take 1"),
        (Sloppy { constant: Constant::Long(1), ..host(CONSTANT) }, "Thing::f @0 cannot load Long(1)"),
        (
            Sloppy { dispatch: Dispatch::Virtual, ..host(CALL) },
            "cannot have Virtual dispatch to Thing::f, which is static",
        ),
        (
            Sloppy { has_static_field: true, ..host(GET_FIELD) },
            "Thing::f @1 cannot access the field count, which is static",
        ),
        (Sloppy { place: FieldPlace::Absolute(8), ..host(GET_FIELD) }, "the field count cannot lie at Absolute(8)"),
        (Sloppy { constant: Constant::Null, ..host(GET_STATIC) }, "the int field count holds Null"),
        (Sloppy { superclass: Some(ClassId(0)), ..host(NEW) }, "Thing is among its own superclasses"),
        (Sloppy { fields: vec![FieldId(0); 2], ..host(NEW) }, "twice among the instance fields of Thing"),
        (host(NEW_ARRAY), "Thing was given as the class of PrimitiveArray(Int)"),
    ] {
        let outcome = compile(&mut Compiler::default(), &host);
        assert!(
            matches!(&outcome, Err(Bailout::InconsistentHost(fault)) if fault.contains(expected)),
            "{expected}: {outcome:?}"
        );
    }
}

#[test]
fn a_front_ends_broken_graph_is_refused() {
    let host = host(CONSTANT);
    let outcome = Compiler::default().compile_graph(&host, &host, Request::new(MethodId(0)), |b| {
        let object = b.parameter(0, Kind::Ref);
        b.append(Op::If(seaway::ir::Probability::EVEN), &[object]);
    });
    assert!(matches!(outcome, Err(Bailout::Verification { phase: "the front end", .. })), "{outcome:?}");
}

#[test]
fn a_compiler_moves_to_another_thread_and_makes_the_same_code() {
    let mut compiler = Compiler::default();
    let here = compile(&mut compiler, &host(GET_FIELD)).unwrap();
    assert_eq!(std::thread::spawn(move || compile(&mut compiler, &host(GET_FIELD))).join().unwrap(), Ok(here));
}
