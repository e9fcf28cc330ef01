//! What is seen of the compilations of a test.

use std::panic::{AssertUnwindSafe, catch_unwind};

use seaway::host::{CompiledMethod, World};
use seaway::inspect::{Dump, Recorder};
use seaway::ir::Graph;
use seaway::lowering::Lowering;
use seaway::pipeline::{Compilation, Observer, Pipeline};
use seaway::testing::{Expectations, Trace};
use seaway::{Compiler, Options};

use crate::failure::Fault;

/// What came of running the cases of a file.
#[derive(Default)]
pub(crate) struct Findings {
    pub faults: Vec<Fault>,
    /// In the order of their lines.
    pub cases: Vec<Observed>,
}

/// A compilation, with what is expected of it.
pub(crate) struct Observed {
    pub line: usize,
    pub expected: Expectations,
    pub watch: Watch,
}

/// What was seen of one compilation.
#[derive(Default)]
pub(crate) struct Watch {
    pub trace: Trace,
    /// Only if the runner writes dumps.
    pub dump: Option<Dump>,
    /// Why it gave up.
    pub failure: Option<String>,
}

impl Watch {
    pub(crate) fn of(
        world: &World<'_>,
        lowering: &dyn Lowering,
        graph: Graph,
        pipeline: &Pipeline,
        dumps: bool,
    ) -> Self {
        let (mut trace, mut recorder) = (Trace::default(), dumps.then(|| Recorder::new(graph.request, pipeline)));
        let mut observer = |phase, compilation: &Compilation<'_>| {
            trace.observe(phase, compilation);
            recorder.iter_mut().for_each(|recorder| recorder.observe(phase, compilation));
        };
        let failure = compile(world, lowering, graph, pipeline.clone(), &mut observer).err();
        Self { trace, dump: recorder.map(|recorder| recorder.finish(world, failure.clone())), failure }
    }

    /// Why it gave up, with the last good graph.
    pub(crate) fn fault(&self, line: usize) -> Option<Fault> {
        self.failure.as_ref().map(|message| Fault::at(line, message).showing(self.trace.outcome()))
    }
}

/// Runs `pipeline` with every checker on. A panic is a failure like any other.
pub(crate) fn compile(
    world: &World<'_>,
    lowering: &dyn Lowering,
    graph: Graph,
    pipeline: Pipeline,
    observer: Observer<'_>,
) -> Result<Option<CompiledMethod>, String> {
    let mut compiler = Compiler::new(Options { pipeline, verify: true, ..Options::default() });
    match catch_unwind(AssertUnwindSafe(|| compiler.run(world, lowering, graph, observer))) {
        Ok(outcome) => outcome.map_err(|bailout| bailout.to_string()),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(format!("the compiler panicked: {}", text.unwrap_or_default()))
        }
    }
}
