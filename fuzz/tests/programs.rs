//! Generating and shrinking. `scripts/test` also runs the fuzzer itself.

use std::time::{Duration, Instant};

use seaway_classfile::{ClassFile, assemble};
use seaway_fuzz::{Program, families, generate, shrink};

fn class_of(program: &Program) -> ClassFile {
    ClassFile::parse(&assemble(&program.assembly()).unwrap()).unwrap()
}

#[test]
fn one_seed_gives_one_program() {
    for seed in [0, 1, 2, u64::MAX] {
        let [first, again, other] = [seed, seed, seed ^ 1].map(|seed| generate(seed, &[]).assembly());
        assert!(first == again && first != other);
    }
}

#[test]
fn programs_use_nearly_every_sort_of_instruction() {
    let all = Vec::from_iter(families().map(String::from));
    let mut text = String::new();
    for seed in 0..300 {
        let program = generate(seed, if seed % 2 == 0 { &all } else { &[] });
        assert_eq!(&*class_of(&program).name, "fuzz/Program");
        text += &program.assembly();
    }
    let wanted = "jsr ret monitorenter athrow tableswitch lookupswitch invokeinterface checkcast instanceof aastore \
                  bastore caload daload multianewarray lushr drem f2l i2c swap dcmpg ifnonnull if_acmpne";
    let is_missing = |word: &&str| !text.lines().any(|line| line.split_whitespace().next() == Some(word));
    assert_eq!(wanted.split_whitespace().find(is_missing), None);
}

#[test]
fn shrinking_leaves_little_but_what_is_asked_for() {
    let has_lock = |program: &Program| program.assembly().contains("monitorenter");
    for program in (0..).map(|seed| generate(seed, &["locks".into()])).filter(has_lock).take(5) {
        let never = Instant::now() + Duration::from_secs(86_400);
        let Ok(small) = shrink::<!>(program, never, |smaller| Ok(has_lock(smaller)));
        assert!(has_lock(&small) && small.size() < 80, "{small}");
        class_of(&small);
    }
}
