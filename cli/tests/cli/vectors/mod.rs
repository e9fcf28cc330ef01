//! The Vector API gives the interpreter's results, for each operation, element, species and instruction set.

use std::collections::BTreeSet;

use seaway::host::Isa;

use crate::support::{Folder, JDK, finish, repository};

const ELEMENTS: [&str; 6] = ["Byte", "Short", "Int", "Long", "Float", "Double"];
const BITS: [u32; 4] = [64, 128, 256, 512];
const MODULE: &str = "--add-modules=jdk.incubator.vector";
/// With these, a few passes over the inputs bring an operation to the top tier.
const EAGER: &str = "-Xbatch -XX:Tier3InvocationThreshold=8 -XX:Tier0InvokeNotifyFreqLog=3 -XX:Tier4InvocationThreshold=100 \
    -XX:Tier3InvokeNotifyFreqLog=5 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Lanes::pause -Xmx64m";
const PASSES: u32 = 24;

fn is_for(sort: &str, element: &str) -> bool {
    let is_float = matches!(element, "Float" | "Double");
    match sort {
        "all" => true,
        "integer" => !is_float,
        "float" => is_float,
        "wide" => matches!(element, "Int" | "Long"),
        _ => sort == element,
    }
}

fn source(element: &str, bits: u32) -> String {
    let mut operations = String::new();
    for line in include_str!("operations.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (sort, (name, code)) =
            line.split_once(' ').map(|(sort, rest)| (sort, rest.trim().split_once(": ").unwrap())).unwrap();
        let (name, words) =
            name.split_once('{').map_or((name, ""), |(name, words)| (name, words.trim_end_matches('}')));
        for word in words.split(' ').filter(|_| is_for(sort, element)) {
            let code = code.replace('#', word).replace('@', &word.to_lowercase()).replace("put(", "Lanes.put(");
            operations += &format!("all.put(\"{name}{word}\", t -> {{ {code}; }});\n");
        }
    }
    let words = [
        ("$operations", operations),
        ("$Class", format!("{element}{bits}")),
        ("$Boxed", element.replace("Int", "Integer")),
        ("$Vector", format!("{element}Vector")),
        ("$type", element.to_lowercase()),
        ("$bits", bits.to_string()),
    ];
    words.iter().fold(include_str!("Species.template").into(), |text, (word, meaning)| text.replace(word, meaning))
}

/// A folder with the classes for each species of an element.
fn compile(element: &str) -> Folder {
    let folder = Folder::new();
    let mut javac = folder.program(JDK.tool("javac"));
    javac.args([MODULE, "-d", "."]).arg(repository("cli/tests/cli/vectors/Lanes.java"));
    for bits in BITS {
        folder.write(&format!("{element}{bits}.java"), source(element, bits));
        javac.arg(format!("{element}{bits}.java"));
    }
    finish(&mut javac).success();
    folder
}

/// The classes to run. Below the processor's instruction set, only the full matrix has more than the widest.
fn species(element: &str, isa: Isa) -> Vec<String> {
    let widest = 8 * isa.vector_bytes();
    let narrowest = if isa == Isa::native() || cfg!(feature = "full-matrix") { 0 } else { widest };
    // A species that is too wide is plain Java, so one element stands for all.
    let fitting = narrowest..=if element == "Long" { 2 * widest } else { widest };
    BITS.iter().filter(|&bits| fitting.contains(bits)).map(|bits| format!("{element}{bits}")).collect()
}

/// Whether an operation runs as Java, or has to make an object.
fn may_allocate(isa: Isa, element: &str, bits: u32, operation: &str) -> bool {
    let size = [1, 2, 4, 8, 4, 8][ELEMENTS.iter().position(|&known| known == element).unwrap()];
    let lanes = bits / 8 / size;
    match operation.split(' ').next().unwrap() {
        _ if bits > 8 * isa.vector_bytes() => true,
        _ if operation == "escape" || operation == "reinterpret 256" && isa == Isa::Sse42 => true,
        "out_of_bounds" | "bits" | "unsigned_reduce" | "math_of_two" => true,
        "divide" if operation.ends_with("by_zero") => is_for("integer", element),
        "divide" => element == "Long",
        "math" => lanes == 1,
        "fma" => isa == Isa::Sse42,
        "gather" => size < 4 || isa == Isa::Sse42,
        "scatter" => size < 4 || isa < Isa::Avx512,
        "compress" | "expand" => lanes > 8 && isa < Isa::Avx512,
        _ => false,
    }
}

fn check(element: &str) {
    let folder = compile(element);
    let mut java = folder.program(JDK.tool("java"));
    let expected = finish(java.args(["-Xint", MODULE, "Lanes", "0"]).args(species(element, Isa::native()))).success();
    for isa in Isa::ALL.into_iter().filter(|&isa| isa <= Isa::native()) {
        let classes = species(element, isa);
        let expected = expected.lines().filter(|line| classes.iter().any(|class| line.starts_with(class)));
        let options = format!("--verify --isa {} --only '{element}*' --stats stats.json", isa.name());
        let found =
            folder.seaway(&format!("{options} java {EAGER} {MODULE} Lanes {PASSES} {}", classes.join(" "))).success();
        assert!(found.lines().count() == expected.clone().count() && found.lines().count() > 100, "{found}");
        assert_eq!(folder.json("stats.json")["bailouts"], serde_json::json!([]));
        let mut faults = BTreeSet::new();
        for (line, expected) in found.lines().zip(expected) {
            let (result, (class, rest)) = (line.trim_end_matches(" allocates"), line.split_once(' ').unwrap());
            let operation = rest.trim_end_matches(" allocates").rsplit_once(' ').unwrap().0;
            let is_boxed =
                result != line && !may_allocate(isa, element, class[element.len()..].parse().unwrap(), operation);
            faults.extend((result != expected || is_boxed).then_some(line));
        }
        assert!(faults.is_empty(), "{}: {faults:#?}", isa.name());
    }
}

#[test]
fn the_kernels_of_the_benchmark_agree_with_the_interpreter() {
    let folder = Folder::new();
    let sources = ["benches/vectors/java/VectorKernels.java", "benches/turns/Operation.java"].map(repository);
    finish(folder.program(JDK.tool("javac")).args([MODULE, "-d", "."]).args(sources)).success();
    for (isa, seed) in Isa::ALL.into_iter().filter(|&isa| isa <= Isa::native()).zip(1..) {
        let flags = format!("{MODULE} -XX:MaxVectorSize={}", isa.vector_bytes());
        let expected =
            finish(folder.program(JDK.tool("java")).args(flags.split(' ')).args(["-Xint", "VectorKernels", "0"]));
        let expected = expected.success();
        for stress in [String::new(), format!("--stress {seed}")] {
            let options = format!("--verify {stress} --isa {} --only VectorKernels::*", isa.name());
            let found = folder.seaway(&format!("{options} java {EAGER} {MODULE} VectorKernels 1000"));
            assert_eq!(found.success(), expected, "{options}");
        }
    }
}

#[test]
fn compiled_loops_keep_the_rules_of_arenas() {
    let folder = Folder::new();
    let source = repository("cli/tests/cli/vectors/Segments.java");
    finish(folder.program(JDK.tool("javac")).args([MODULE, "-d", "."]).arg(source)).success();
    for (sum, isa) in [("vectors", Isa::native()), ("vectors", Isa::Sse42), ("scalars", Isa::native())] {
        for (arena, exception) in [("shared", "IllegalStateException"), ("confined", "WrongThreadException")] {
            let options = format!("--verify --isa {} --only Segments::{sum} --stats stats.json", isa.name());
            let found = folder.seaway(&format!("{options} java {EAGER} {MODULE} Segments {sum} {arena}"));
            // The species that programs prefer is the widest that is compiled.
            assert_eq!(found.success(), format!("{}\n{exception}\n", isa.vector_bytes()), "{options}");
            assert_ne!(folder.json("stats.json")["compiled"], 0);
        }
    }
}

macro_rules! tests {
    ($($name:ident $element:literal)*) => {$(
        #[test]
        fn $name() {
            check($element);
        }
    )*};
}

tests! { bytes "Byte" shorts "Short" ints "Int" longs "Long" floats "Float" doubles "Double" }
