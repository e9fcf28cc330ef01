//! IR text: what the printer writes, and what the parser takes and refuses.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use seaway::host::{Classes, Constant, Isa, Methods, World};
use seaway::ir::{NodeId, Op, Type};
use seaway::pipeline::{Compiler, Options};
use seaway::testing::{Model, Subject, machine};
use seaway::text::{self, Program, parse, parse_number, print_number};

const SAMPLE: &str = include_str!("sample.ir");

/// The last graph of `source`, printed.
fn reprinted(source: &str) -> String {
    Subject::parse(source).unwrap_or_else(|error| panic!("{error}\n{source}")).text()
}

fn refusal(source: &str) -> String {
    parse(source).err().unwrap_or_else(|| panic!("this was accepted:\n{source}")).to_string()
}

fn ir_files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_ir = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "ir");
    paths.flat_map(|path| if path.is_dir() { ir_files(&path) } else { vec![path] }).filter(is_ir).collect()
}

#[test]
fn a_printed_graph_reads_back_as_the_same_text() {
    let printed = reprinted(SAMPLE);
    assert_eq!(reprinted(&printed), printed);
    for kept in [
        r#"interface "odd \"name\" \\ \u{a}""#,
        r#"field Point#2::"": Shape[][] volatile"#,
        r#"method Point::"<init>"(): void synchronized"#,
        "boxes=java.lang.Integer::value cache=&o2 -128 to 127",
        "assume unique_target Base Base::area Base::area",
        "1.5f, NaN, NaN.7f800001f, -Infinity, -0.0, 1e300",
        "int -5 to 5 unsigned 2 to 4294967294",
        "macro=false",
        "valueOf plain)",
        "@1:4",
    ] {
        assert!(printed.contains(kept), "{kept} is not in\n{printed}");
    }
}

#[test]
fn a_load_stays_above_a_sequence_that_writes_its_class() {
    for (class, place) in [("element int", "array, 0"), ("Point::x", "point")] {
        let source = format!(
            "class Point
            field Point::x: int
            sequence fill: void writes {class}
            graph f(array: int[], point: Point): int
              old = Read({class}) {place} memory=entry
              Sequence(fill) array, point
              Return old"
        );
        let printed = reprinted(&reprinted(&source));
        assert!(printed.find("= Read(").unwrap() < printed.find("= Sequence(").unwrap(), "{printed}");
    }
}

#[test]
fn the_graphs_of_all_ir_tests_read_back_after_every_phase() {
    let files = ir_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("ir-tests"));
    assert!(!files.is_empty());
    for file in files {
        let source = std::fs::read_to_string(&file).unwrap();
        let Program { graphs, declarations, .. } = parse(&source).unwrap();
        let isa = if source.contains("//> isa avx512") { Isa::Avx512 } else { Isa::Sse42 };
        let (world, model) = (World::new(&declarations), Model::new(&declarations, machine(isa)));
        for graph in graphs {
            let mut texts = vec![text::print(&graph, &world)];
            let outcome = Compiler::new(Options::default()).run(&world, &model, graph, &mut |_, compilation| {
                texts.push(text::print(&compilation.graph, &world));
            });
            assert_eq!(outcome.err(), None, "{}", file.display());
            texts.dedup();
            texts.iter().for_each(|printed| assert_eq!(&reprinted(printed), printed, "{}", file.display()));
        }
    }
}

#[test]
fn nothing_is_folded_or_merged() {
    let subject = Subject::parse("graph f(): int\n a = Add 1, 2\n b = Add 1, 2\n c = Sub a, b\n Return c").unwrap();
    assert_eq!((subject.count("Add"), subject.count("Sub")), (Ok(2), Ok(1)));
}

#[test]
fn types_are_inferred_whatever_the_order_of_the_lines() {
    let subject = Subject::parse("graph f(x: int): int\n Return sum\n sum = Add low, 10\n low = And x, 7").unwrap();
    assert_eq!(subject.graph.ty(subject.find("Add").unwrap()[0]), &Type::ints(10, 17));
}

#[test]
fn numbered_nodes_keep_their_numbers() {
    let source = |number: u64| format!("graph f(x: int): int\n %{number} = Abs x\n Return %{number}");
    assert!(reprinted(&source(700)).contains("%700 = Abs"));
    assert!(Subject::parse(&source(4_000_000_000)).unwrap().graph.capacity() < 10);
}

#[test]
fn the_host_answers_from_the_declarations() {
    let Program { declarations, .. } = parse(SAMPLE).unwrap();
    let class = |name: &str| declarations.classes().find(|&class| declarations.class(class).name == name).unwrap();
    let array = |name: &str| declarations.reference_array_class(class(name)).unwrap();
    assert!(declarations.is_subtype(class("Point"), class("Shape")));
    assert!(declarations.is_subtype(array("Point"), array("Base")));
    assert!(!declarations.is_subtype(class("Base"), class("Shape")));
    assert!(!declarations.is_subtype(class("byte[]"), array("java.lang.Object")));
    let sample = declarations.method(declarations.methods().last().unwrap());
    assert_eq!((&*sample.name, &*sample.descriptor), ("Test::sample", "(ILPoint;LPoint;[BD)Ljava/lang/Object;"));
}

#[test]
fn line_ends_marks_and_blanks_change_nothing() {
    let varied =
        format!("\u{feff}\n{}", SAMPLE.replace("\n  ", "\n\t").replace(", ", ",\t").replace('\n', " \t\r\n\r\n"));
    assert_eq!(reprinted(&varied), reprinted(SAMPLE));
}

#[test]
fn every_number_reads_back_with_its_bits() {
    let mut random = Rng::with_seed(1);
    for _ in 0..20_000 {
        let bits = (random.u64(..) | if random.bool() { 0x7ff0_0000_7f80_0000 } else { 0 }) >> random.u32(..3).pow(5);
        let (low, signed) = (bits as u32, bits as i64);
        for number in [Constant::Int(low as i32), Constant::Long(signed), Constant::Float(low), Constant::Double(bits)]
        {
            assert_eq!(parse_number(&print_number(number).unwrap()), Some(number));
        }
    }
    for bad in ["2147483648", "9223372036854775808L", "0x100000000", "1.5L", "1ff", "nan", "inf", "x", "", "-", "0x"] {
        assert_eq!(parse_number(bad), None, "{bad}");
    }
}

#[test]
fn a_fault_is_named_with_its_line_and_column() {
    let in_graph = [
        (" y = Ad x, 1", "2:6: there is no op named `Ad`; did you mean `Add`?"),
        (" total = Abs x\n Return totl", "3:9: there is no node or block named `totl`; did you mean `total`?"),
        (" y = Add x", "2:11: `Add` needs more inputs"),
        (" y = Abs x, x", "2:2: `Abs` has too many inputs"),
        (" x = Abs 1", "2:2: `x` is defined twice"),
        (" y = Add x, 3000000000", "2:13: expected a constant"),
        (" y = Add x, 1L\n Return y", "2:2: `y`: its operands are of the wrong kinds"),
        (" y = Abs x : long\n Return x", "2:2: its kind is `int`"),
        (" y = Abs x : int 5 to 1", "2:18: this type has no values"),
        (" y = Add y, 1\n Return y", "2:2: this depends on itself"),
        (" y = Phi(int) x", "2:2: a phi stands in the block of a merge"),
        (" c = ClassConst(int[])\n s = State c\n Return x", "3:2: an interpreter holds no class word"),
        (" Return 1L", "2:2: this is not what the method returns"),
        (" Return x\n Return x", "3:2: the block has ended with its `Return`"),
        (" f = Fence(compiler)\n Return f", "3:2: `f` has no value"),
        (" Fence(compiler)", "2:2: Fence: it has the wrong successors"),
        (
            "b: Region entry state=s\n s = State late\n late = Allocate(int[]) x\n Return x",
            "2:1: `late` does not come before its use in `b`",
        ),
        (" Poll", "2:6: `Poll` needs `state=`"),
        (" Guard(nul, true) x", "2:8: expected one of null_check, range_check"),
        (" Guard(null_check, true) x stat=x", "2:28: there is no input of `Guard` named `stat`; did you mean `state`?"),
        (" Return x @2:0", "2:12: there is no scope 2"),
        (" é = Abs ?", "2:10: unexpected '?'"),
        (
            " If x\na: IfTrue entry\n y = Load(raw int) 8L\n Return y\nb: IfFalse entry\n Return y",
            "7:2: `y` does not come",
        ),
        (" Return x\na: Region b\nb: Region a", "3:1: this cannot be reached"),
    ];
    let in_declarations = [
        ("", "1:1: expected a line that starts with `graph`"),
        ("clas A", "1:1: there is no declaration named `clas`; did you mean `class`?"),
        ("class A extends A", "1:17: there is no class named `A`"),
        ("class A final\nclass B extends A", "2:17: this cannot be extended"),
        ("class A\nclass A", "2:7: the class `A` is declared twice"),
        ("class \"A", "1:7: the quotes are not closed"),
        ("field x: void", "1:10: only a result can be `void`"),
        ("object &a: int[]", "1:9: an array, and nothing else, needs a `length=`"),
    ];
    let in_graph = in_graph.map(|(body, message)| (format!("graph f(x: int): int\n{body}"), message));
    for (source, message) in
        in_graph.into_iter().chain(in_declarations.map(|(source, message)| (source.into(), message)))
    {
        let found = refusal(&source);
        assert!(found.starts_with(message), "{source}\ngave {found}");
    }
}

#[test]
fn a_mistyped_phase_or_pattern_gets_a_suggestion() {
    let mut subject = Subject::parse("graph f()\n Return").unwrap();
    assert_eq!(subject.run(&["gnv"]).unwrap_err().to_string(), "there is no phase named `gnv`; did you mean `gvn`?");
    assert_eq!(
        subject.count("return").unwrap_err().to_string(),
        "there is no op named `return`; did you mean `Return`?"
    );
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let steps: String = (1..100_000).map(|step| format!("v{} = Xor v{step}, x\n", step - 1)).collect();
    let printed = reprinted(&format!("graph f(x: int): int\nReturn v0\n{steps}v99999 = Abs x"));
    assert_eq!(printed.matches("= Xor").count(), 99_999);
}

#[test]
fn a_broken_graph_is_listed_with_its_fault() {
    let mut subject = Subject::parse(SAMPLE).unwrap();
    let (guard, add) = (subject.find("Guard").unwrap()[0], subject.find("Add").unwrap()[0]);
    subject.graph.remove(guard);
    subject.graph.set_input(add, 0, NodeId::NONE);
    subject.graph.add(Op::Mul, &[], Type::Float);
    let listed = subject.text();
    assert!(listed.starts_with("// This graph is broken: "), "{listed}");
    assert!(listed.contains(&format!("{add:?} = Add [_, ")) && listed.contains("= Mul [] : float"), "{listed}");
}

#[test]
fn arrays_nest_as_deeply_as_in_a_class_file() {
    let source = |dimensions| format!("graph f(x: int{})\n Return", "[]".repeat(dimensions));
    assert!(parse(&source(255)).is_ok());
    assert!(refusal(&source(256)).contains("at most 255 dimensions"));
}

#[test]
fn chains_of_inputs_callers_and_classes_have_any_length() {
    let link = |i| format!(" v{i} = Mul v{0}, v{0}\n s{i} = State(0 after_call) v{i} caller=s{0}\n", i - 1);
    let classes: String = (1..=30_000).map(|i| format!("class C{i} extends C{}\n", i - 1)).collect();
    let source = format!(
        "class C0\n{classes}graph f(v0: int, c: C30000)\n s0 = State(0 after_call) v0\n{}\
         last = State(0) v0 caller=s30000\n Deoptimize(unreached) state=last",
        (1..=30_000).rev().map(link).collect::<String>()
    );
    assert_eq!(reprinted(&source).matches(" = Mul ").count(), 30_000);
}
