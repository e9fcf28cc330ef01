//! How a run starts, and why it may not.

use seaway::host::Bailout;
use seaway::pipeline::Phase;
use seaway_embedded::{Error, Mode};

use crate::harness::Program;

fn error_of(program: &Program) -> String {
    program.run(|_| {}).err().expect("the program cannot start").to_string()
}

#[test]
fn main_may_be_an_instance_method_without_parameters() {
    Program::new().with_java(r#"class Main { int field = 4; void main() { System.out.println(field); } }"#).check();
}

#[test]
fn an_unusable_main_class_is_one_clear_error() {
    assert_eq!(error_of(&Program::new()), "cannot load the main class Main: java.lang.NoClassDefFoundError: Main");
    assert_eq!(
        error_of(&Program::new().with_bytes("Main", b"\xca\xfe\xba\xbe")),
        "cannot load the main class Main: java.lang.ClassFormatError: Main: truncated class file"
    );
    let unverifiable = ".class Main\n.method public static main ()V\n pop\n return\n.end";
    assert!(error_of(&Program::new().with_assembly(unverifiable)).contains("java.lang.VerifyError"));
    assert!(error_of(&Program::new().with_assembly(".class Main")).starts_with("class Main has no main method"));
}

#[test]
fn an_impossible_heap_is_refused() {
    for size in [0, usize::MAX] {
        assert!(matches!(Program::new().run(|options| options.max_heap = Some(size)), Err(Error::HeapSize(_))));
    }
}

#[test]
fn references_are_compressed_in_every_way() {
    let program = Program::named("Generations");
    let expected = program.run(|options| options.mode = Mode::Interpret).unwrap().stdout;
    // These need a shift, then a base too, and the last is too large to compress. Their memory is hardly touched.
    for megabytes in [5 << 10, (32 << 10) - 300, 40 << 10] {
        let run = program.run(|options| {
            options.max_heap = Some(megabytes << 20);
            options.collect_every = std::num::NonZeroU32::new(100);
        });
        assert_eq!(run.unwrap().stdout, expected);
    }
}

#[test]
fn a_fault_that_a_checker_finds_ends_the_run() {
    let run =
        |_: &mut seaway::pipeline::Compilation| Err(Bailout::Verification { phase: "faulty", message: "bad".into() });
    let faulty = Phase { name: "faulty", summary: "", needs: &[], optional: true, run };
    let outcome = Program::named("Exit").run(|options| {
        let pipeline = options.compiler.pipeline.clone();
        let first = pipeline.phases()[0].name;
        options.compiler.pipeline = pipeline.with_after(first, faulty).unwrap();
    });
    assert_eq!(
        outcome.err().unwrap().to_string(),
        "the compiler failed on Exit::step(I)V: verification failed after faulty: bad"
    );
}

#[test]
fn class_records_need_not_be_in_low_memory() {
    const BLOCK: usize = 16 << 20;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
    let occupy = |address| {
        // SAFETY: this mapping replaces no other, and nothing reads it.
        unsafe { libc::mmap(std::ptr::without_provenance_mut(address), BLOCK, libc::PROT_NONE, flags, -1, 0) }
    };
    let blocks: Vec<_> = (BLOCK..1 << 31).step_by(BLOCK).map(occupy).filter(|&at| at != libc::MAP_FAILED).collect();
    for name in ["Dispatch", "TypeChecks"] {
        Program::named(name).check();
    }
    for block in blocks {
        // SAFETY: the block was mapped above.
        unsafe { libc::munmap(block, BLOCK) };
    }
}
