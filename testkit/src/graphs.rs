//! Tests whose input is IR text.

use std::panic::{AssertUnwindSafe, catch_unwind};

use seaway::host::{CompiledMethod, Isa, World};
use seaway::ir::Graph;
use seaway::pipeline::{Compilation, Pipeline};
use seaway::testing::{Model, machine};
use seaway::text::{self, Declarations, Program};
use seaway::{Compiler, Options, inspect};

use crate::counts::Count;
use crate::directives::{Directive, Expectations, Located};
use crate::{Fault, native};

/// A graph with what is expected of it.
pub(crate) struct Case {
    pub line: usize,
    pub graph: Graph,
    pub expected: Expectations,
}

pub(crate) fn check(input: &str, directives: Vec<Located>) -> Result<Vec<Fault>, Fault> {
    let Program { graphs, lines, declarations } = text::parse(input)
        .map_err(|error| Fault { column: Some(error.column), ..Fault::at(error.line, error.message) })?;
    let mut cases: Vec<_> = graphs
        .into_iter()
        .zip(lines)
        .map(|(graph, line)| Case { line, graph, expected: Expectations::default() })
        .collect();
    for (line, directive) in directives {
        match (cases.partition_point(|case| case.line < line).checked_sub(1), directive) {
            (_, Directive::Warmup(_)) => return Err(Fault::at(line, "IR text has no profile to warm up")),
            (Some(above), directive) => cases[above].expected.add((line, directive))?,
            (None, Directive::Passes(passes)) => {
                cases.iter_mut().for_each(|case| case.expected.passes = Some(passes.clone()));
            }
            (None, _) => return Err(Fault::at(line, "only `passes` can stand before the first graph")),
        }
    }
    if let Some(idle) = cases.iter().find(|case| case.expected.is_empty()) {
        return Err(Fault::at(idle.line, "nothing is expected of this graph: add `//> after` or `//> run` below it"));
    }

    let mut faults = Vec::new();
    for case in cases.iter().filter(|case| !case.expected.counts.is_empty()) {
        faults.extend(check_counts(case, &declarations).unwrap_or_else(|fault| vec![fault]));
    }
    if cases.iter().any(|case| !case.expected.runs.is_empty()) {
        faults.extend(native::check(&cases, &declarations).unwrap_or_else(|fault| vec![fault]));
    }
    Ok(faults)
}

/// Counts are taken for one machine, so that they do not depend on the processor.
fn check_counts(case: &Case, declarations: &Declarations) -> Result<Vec<Fault>, Fault> {
    let pipeline = match &case.expected.passes {
        Some(passes) => {
            Pipeline::default().only(passes.iter().copied()).map_err(|error| Fault::at(case.line, error))?
        }
        None => Pipeline::default(),
    };
    let mut counts = case.expected.counts.clone();
    let model = Model::new(declarations, machine(Isa::Sse42));
    case.compile(declarations, &model, pipeline, |phase, compilation| {
        counts.iter_mut().for_each(|count| count.observe(phase, compilation));
    })?;
    Ok(counts.iter().filter_map(Count::verdict).collect())
}

impl Case {
    /// Runs `pipeline`. A failure shows the graph that the failing phase was given.
    pub(crate) fn compile(
        &self,
        declarations: &Declarations,
        model: &Model<'_>,
        pipeline: Pipeline,
        mut observer: impl FnMut(&'static str, &Compilation<'_>),
    ) -> Result<Option<CompiledMethod>, Fault> {
        let (world, mut last) = (World::new(declarations), ("reading", self.graph.clone()));
        let mut observer = |phase, compilation: &Compilation<'_>| {
            observer(phase, compilation);
            last = (phase, compilation.graph.clone());
        };
        let mut compiler = Compiler::new(Options { pipeline, verify: true, ..Default::default() });
        let message =
            match catch_unwind(AssertUnwindSafe(|| compiler.run(&world, model, self.graph.clone(), &mut observer))) {
                Ok(Ok(code)) => return Ok(code),
                Ok(Err(bailout)) => bailout.to_string(),
                Err(panic) => {
                    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                    format!("the compiler panicked: {}", text.unwrap_or_default())
                }
            };
        let evidence = format!("// after {}\n{}", last.0, inspect::text(&last.1, &World::new(declarations)));
        Err(Fault::at(self.line, message).showing(evidence))
    }
}
