//! The limits that the driver of the phases keeps.

use seaway::host::Kind;
use seaway::ir::{Op, Type};
use seaway::pipeline::{Compilation, MAX_NODES, Phase};
use seaway::testing::Subject;

#[test]
fn a_phase_that_makes_too_many_nodes_bails_out() {
    let run = |compilation: &mut Compilation<'_>| {
        while compilation.graph.capacity() <= MAX_NODES {
            compilation.graph.add(Op::Thread, &[], Type::any(Kind::Long));
        }
        Ok(())
    };
    let phase = Phase { name: "grow", summary: "", needs: &[], optional: true, run };
    let error = Subject::parse("graph f()\n Return").unwrap().run_phase(phase).unwrap_err();
    assert!(error.to_string().contains("too many nodes (the limit is 4000000)"), "{error}");
}

#[test]
fn code_past_the_machines_limit_is_a_bailout() {
    let mut subject = Subject::parse("graph f()\n Return").unwrap();
    subject.machine.max_code_bytes = 1;
    let error = subject.compile().unwrap_err();
    assert!(error.to_string().contains("too many bytes of code (the limit is 1)"), "{error}");
}
