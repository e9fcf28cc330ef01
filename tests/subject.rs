//! The assertions of `seaway::testing`.

use seaway::ir::{NodeId, Op};
use seaway::pipeline::Phase;
use seaway::testing::Subject;

fn doubled() -> Subject {
    Subject::parse("graph f(x: int): int\n r = Mul x, 2\n Return r").unwrap()
}

#[test]
fn a_run_is_asserted_in_each_form() {
    let mut subject = doubled();
    subject.run(&["gvn"]).unwrap();
    subject.assert_counts("Shl = before + 1");
    subject.assert_none("Mul, Guard(null_check)");
    subject.assert_lines("check $r = Shl \n next Return $r");
    subject.assert_text(
        "graph Test::f
         b0: Start state=%9
           %7 = Parameter(0, int)
           %9 = State(0) %7
           %3 = Shl %7, 1
           %4 = Return %3",
    );
    subject.compile().unwrap();
    subject.assert("after all: Shl = before \n match code \n not imul \n check ret");
}

#[test]
#[should_panic(expected = "expected Mul = 0, found 1\n    class Test")]
fn a_failure_shows_the_graph() {
    doubled().assert_none("Mul");
}

#[test]
fn a_graph_is_built_with_or_without_a_result() {
    let subject = Subject::build("graph f(x: int, y: long): long", |b, parameters| b.pure(Op::Abs, &parameters[1..]));
    subject.unwrap().assert_lines("check $y = Parameter(1, long) \n check Abs $y");
    Subject::build("graph f()", |_, _| NodeId::NONE).unwrap().assert_counts("Return = 1, no Deoptimize");
    assert!(Subject::build("graph f(): int", |b, _| b.pure(Op::Thread, &[])).is_err());
}

#[test]
fn a_pass_of_the_user_is_checked() {
    let mut subject = doubled();
    let idle = Phase { name: "idle", summary: "", needs: &["gvn"], optional: true, run: |_| Ok(()) };
    subject.run_phase(idle).unwrap();
    subject.assert("after idle: Mul = before");

    let product = subject.find("Mul").unwrap()[0];
    subject.run_pass(|b, report| report.decide(b.graph.position, "kept", "it is fine")).unwrap();
    subject.assert("decided kept (fine) = 1");
    let error = subject.run_pass(|b, _| b.graph.set_input(product, 1, NodeId::NONE)).unwrap_err().to_string();
    assert!(error.starts_with("verification failed after the pass: "), "{error}");
}
