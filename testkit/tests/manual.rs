//! The test files that the docs show. Their Rust runs among this crate's doctests.

use seaway_testkit::Runner;

/// The language and the text of each fenced block.
fn examples(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .map(|block| block.split_once('\n').unwrap())
        .map(|(tag, text)| (tag.trim(), text))
}

#[test]
fn the_examples_of_the_manual_pass() {
    let tests = examples(include_str!("../../docs/testing.md")).filter(|(tag, _)| !["rust", "sh"].contains(tag));
    let passed = tests.map(|(tag, text)| Runner::default().run_text(&format!("Example.{tag}"), text).unwrap());
    assert!(passed.count() >= 5);
}

#[test]
fn the_example_of_ir_text_compiles() {
    let (_, text) = examples(include_str!("../../docs/ir.md")).next().unwrap();
    Runner::default().run_text("example.ir", &format!("{text}//> run null => 0")).unwrap();
}
