//! Tests whose input is IR text.

use seaway::host::{CompiledMethod, World};
use seaway::inspect;
use seaway::ir::Graph;
use seaway::pipeline::{Compilation, Pipeline};
use seaway::testing::{Model, machine};
use seaway::text::{self, Declarations, Program};

use crate::directives::{Directive, Plan};
use crate::failure::Fault;
use crate::watch::{self, Findings, Observed, Watch};
use crate::{Runner, native};

/// A graph with what is expected of it.
pub(crate) struct Case {
    pub line: usize,
    pub graph: Graph,
    pub plan: Plan,
}

pub(crate) fn check(runner: &Runner, input: &str, directives: &[Directive]) -> Result<Findings, Fault> {
    let Program { graphs, lines, declarations } = text::parse(input)
        .map_err(|error| Fault { column: Some(error.column), ..Fault::at(error.line, error.message) })?;
    if let Some(unfit) = directives.iter().find(|directive| matches!(directive.word(), "warmup" | "profile")) {
        return Err(Fault::at(unfit.line, "IR text has no profile: it states its chances, as in `If(0.9)`"));
    }
    let above = |line: usize| directives.partition_point(|directive| directive.line < line);
    let shared = Plan::shared(&directives[..above(lines[0])], "graph")?;
    let case = |(index, graph): (usize, Graph)| {
        let (line, next) = (lines[index], lines.get(index + 1).copied().unwrap_or(usize::MAX));
        let plan = Plan::new(shared.iter().chain(&directives[above(line)..above(next)]), &runner.pipeline)?;
        if plan.is_idle() {
            return Err(Fault::at(line, "nothing is expected of this graph: add `//> after` or `//> run` below it"));
        }
        Ok(Case { line, graph, plan })
    };
    let cases = graphs.into_iter().enumerate().map(case).collect::<Result<Vec<_>, _>>()?;

    let mut findings = Findings::default();
    let dumps = runner.dumps.is_some();
    for case in cases.iter().filter(|case| dumps || !case.plan.expected.is_empty()) {
        // The machine is stated, so that no expectation depends on the processor.
        let model = Model::new(&declarations, machine(case.plan.isa));
        let pipeline = case.plan.chosen.as_ref().unwrap_or(&runner.pipeline);
        let watch = Watch::of(&World::new(&declarations), &model, case.graph.clone(), pipeline, dumps);
        findings.faults.extend(watch.fault(case.line));
        let expected = if watch.failure.is_none() { case.plan.expected.clone() } else { Default::default() };
        findings.cases.push(Observed { line: case.line, expected, watch });
    }
    if cases.iter().any(|case| !case.plan.runs.is_empty()) {
        let faults = native::check(&cases, &declarations, &runner.pipeline, &mut |case, results, variant| {
            case.plan.runs.iter().zip(results).filter_map(|(run, found)| run.compare(found, variant)).collect()
        });
        findings.faults.extend(faults.unwrap_or_else(|fault| vec![fault]));
    }
    Ok(findings)
}

impl Case {
    /// Runs `pipeline`. A failure shows the graph that the failing phase was given.
    pub(crate) fn compile(
        &self,
        declarations: &Declarations,
        model: &Model<'_>,
        pipeline: Pipeline,
    ) -> Result<Option<CompiledMethod>, Fault> {
        let mut last = ("reading", self.graph.clone());
        let mut observer = |phase, compilation: &Compilation<'_>| {
            last = (phase, compilation.graph.clone());
        };
        watch::compile(&World::new(declarations), model, self.graph.clone(), pipeline, &mut observer).map_err(
            |message| {
                let evidence = format!("// after {}\n{}", last.0, inspect::text(&last.1, &World::new(declarations)));
                Fault::at(self.line, message).showing(evidence)
            },
        )
    }
}
