//! Runs the graphs of IR text as native code, on the standard runtime.

mod heap;
mod process;
mod vm;

use std::fmt;

use seaway::host::{CompiledMethod, Isa, Methods, World};
use seaway::inspect;
use seaway::pipeline::Pipeline;
use seaway::text::Declarations;

use self::vm::Vm;
use crate::directives::without_optional_phases;
use crate::failure::Fault;
use crate::graphs::Case;

/// One way to compile. Each call must end alike in all of them.
#[derive(Clone, Copy)]
struct Variant {
    isa: Isa,
    compresses: bool,
    optimizes: bool,
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let references = if self.compresses { "compressed" } else { "full" };
        let phases = if self.optimizes { "" } else { ", no optional phases" };
        write!(f, " ({:?}, {references} references{phases})", self.isa)
    }
}

/// What is done with the results of a case's calls in one variant: it gives their faults.
pub(crate) type Judge<'j> = &'j mut dyn FnMut(&Case, &[String], &dyn fmt::Display) -> Vec<Fault>;

/// The faults of the first variant that has any.
pub(crate) fn check(
    cases: &[Case],
    declarations: &Declarations,
    pipeline: &Pipeline,
    judge: Judge<'_>,
) -> Result<Vec<Fault>, Fault> {
    let best = Isa::native();
    let variants = [(best, true, true), (Isa::Sse42, false, true), (best, false, false), (Isa::Sse42, true, false)];
    for (isa, compresses, optimizes) in variants {
        let faults = check_variant(cases, declarations, pipeline, Variant { isa, compresses, optimizes }, judge)?;
        if !faults.is_empty() {
            return Ok(faults);
        }
    }
    Ok(Vec::new())
}

fn check_variant(
    cases: &[Case],
    declarations: &Declarations,
    pipeline: &Pipeline,
    variant: Variant,
    judge: Judge<'_>,
) -> Result<Vec<Fault>, Fault> {
    let vm = Vm::new(declarations, variant.isa, variant.compresses).map_err(Fault::whole)?;
    let model = vm.model();
    // All are compiled, since one graph can call another.
    let compile = |case: &Case| {
        let pipeline = match variant.optimizes {
            true => case.plan.pipeline_for_calls(pipeline),
            false => without_optional_phases(pipeline, &[]),
        };
        let code = case.compile(declarations, &model, pipeline);
        let code = code.map_err(|fault| Fault { message: format!("{}{variant}", fault.message), ..fault })?;
        code.ok_or_else(|| Fault::at(case.line, "the pipeline emits no code"))
    };
    let codes = cases.iter().map(compile).collect::<Result<Vec<_>, _>>()?;

    let mut faults = Vec::new();
    for (case, code) in cases.iter().zip(&codes).filter(|(case, _)| !case.plan.runs.is_empty()) {
        let (method, runs) = (case.graph.request.method, &case.plan.runs);
        if case.graph.request.osr_bci.is_some() {
            return Err(Fault::at(runs[0].line, "a graph that is entered at a loop cannot be called"));
        }
        let kinds: Vec<_> = declarations.method(method).argument_kinds().collect();
        let argument = |index: usize, text: &str, kind| vm.argument(method, index, text, kind);
        let calls = runs.iter().map(|run| run.convert_arguments(kinds.iter().copied(), argument));
        let calls = calls.collect::<Result<Vec<_>, _>>()?;
        let results = process::isolated(calls.iter().map(|arguments| vm.run(&codes, method, arguments)));
        let results = results.map_err(|error| Fault::at(case.line, format!("cannot start a process: {error}")))?;
        let unmet = judge(case, &results, &variant).into_iter();
        faults.extend(unmet.map(|fault| fault.showing(evidence(case, code, declarations))));
    }
    Ok(faults)
}

fn evidence(case: &Case, code: &CompiledMethod, declarations: &Declarations) -> String {
    let world = World::new(declarations);
    format!("{}\n{}", inspect::text(&case.graph, &world), inspect::disassembly(code, &world))
}
