//! A pass from outside the compiler, with test files of its own. `cargo test` runs them.

use std::process::ExitCode;

use seaway::host::Bailout;
use seaway::ir::Op;
use seaway::pipeline::{Compilation, Phase, Pipeline, PipelineError};
use seaway_testkit::Runner;

/// `(x & y) + (x | y)` is `x + y`.
fn merge_bit_sums(compilation: &mut Compilation<'_>) -> Result<(), Bailout> {
    for sum in compilation.graph.nodes().collect::<Vec<_>>() {
        let graph = &compilation.graph;
        let (Op::Add, &[left, right]) = (graph.op(sum), graph.inputs(sum)) else { continue };
        let ops = [graph.op(left), graph.op(right)];
        if ops.contains(&Op::And) && ops.contains(&Op::Or) && graph.inputs(left) == graph.inputs(right) {
            let operands = graph.inputs(left).to_vec();
            compilation.report.decide(graph.position_of(sum), "merged", "each bit is added once");
            let merged = compilation.builder().pure(Op::Add, &operands);
            compilation.graph.replace(sum, merged);
        }
    }
    seaway::opt::simplify(&mut compilation.builder());
    Ok(())
}

fn main() -> Result<ExitCode, PipelineError> {
    let summary = "adds two values in place of their common and their joined bits";
    let phase = Phase { name: "merge_bit_sums", summary, needs: &["gvn"], optional: true, run: merge_bit_sums };
    let pipeline = Pipeline::default().with_after("gvn", phase)?;
    Ok(Runner::new(pipeline).main(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/own_pass/tests")))
}
