//! The phases of a compilation, and their driver.

mod phases;

use std::fmt::Debug;
use std::hash::BuildHasher;
use std::ops::AddAssign;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxBuildHasher;

use crate::analysis::{Cfg, Schedule};
use crate::codegen::Backend;
use crate::host::{Bailout, CompiledMethod, Host, Request, Scope, World};
use crate::ir::{self, Builder, Graph, NodeId, Steering};
use crate::lowering::Lowering;
use crate::opt;
use crate::parse::Inliner;
use crate::report::Report;
use crate::text::unknown_name;

/// The most nodes that the phases of one compilation make, removed ones included.
pub const MAX_NODES: usize = 4 * crate::parse::MAX_NODES;

/// One method on its way through the phases.
pub struct Compilation<'a> {
    /// The graph.
    pub graph: Graph,
    /// The host's answers.
    pub world: &'a World<'a>,
    /// The host's object model and code sequences.
    pub lowering: &'a dyn Lowering,
    /// The decisions and counters so far.
    pub report: &'a mut Report,
    /// Whether checkers run.
    pub verify: bool,
    /// The finished code, after the last phase.
    pub code: Option<CompiledMethod>,
    inliner: Inliner,
    pub(crate) backend: Backend,
}

impl Compilation<'_> {
    /// A builder on the graph.
    pub fn builder(&mut self) -> Builder<'_> {
        Builder::new(&mut self.graph, self.world)
    }

    /// Runs a phase with other answers than the host's own, which name the same classes and methods.
    pub fn run_in<'w>(&'w mut self, world: &'w World<'w>, phase: &Phase) -> Result<(), Bailout> {
        let Self { graph, lowering, report, verify, code, inliner, backend, .. } = self;
        let mut other = Compilation {
            graph: std::mem::replace(graph, Graph::new(graph.request)),
            world,
            lowering: *lowering,
            report,
            verify: *verify,
            code: code.take(),
            inliner: std::mem::take(inliner),
            backend: std::mem::take(backend),
        };
        let outcome = (phase.run)(&mut other);
        (*graph, *code, *inliner, *backend) = (other.graph, other.code, other.inliner, other.backend);
        outcome
    }

    /// Runs the phases. If they pass a limit after inlining, they start over without it.
    fn run(&mut self, pipeline: &Pipeline, statistics: &mut Statistics, observer: Observer<'_>) -> Result<(), Bailout> {
        let (is_new, steering) = (self.graph.successor(NodeId::START) == NodeId::NONE, self.graph.steering);
        match self.run_once(pipeline, statistics, observer) {
            Err(Bailout::Limit { what, .. }) if is_new && self.graph.scopes.len() > 1 => {
                (self.graph, self.backend) = (Graph::new(self.graph.request), Backend::default());
                self.graph.steering = Steering { inlines: false, ..steering };
                (*self.report, self.inliner) = (Report::default(), Inliner::default());
                self.report.decide(self.graph.position, "retried", what);
                self.run_once(pipeline, statistics, observer)
            }
            outcome => outcome,
        }
    }

    fn run_once(
        &mut self,
        pipeline: &Pipeline,
        statistics: &mut Statistics,
        observer: Observer<'_>,
    ) -> Result<(), Bailout> {
        for phase in &pipeline.phases {
            let _span = tracing::debug_span!("phase", name = phase.name).entered();
            let start = Instant::now();
            let outcome = (phase.run)(self);
            add_to(&mut statistics.phases, phase.name, start.elapsed());
            self.report.last_step =
                self.report.last_step.or(self.graph.steering.last_step.map(|step| (phase.name, step)));
            if let Some(fault) = self.world.contradiction() {
                return Err(Bailout::InconsistentHost(fault.into()));
            }
            outcome?;
            if self.graph.capacity() > MAX_NODES {
                return Err(Bailout::Limit { what: "nodes", limit: MAX_NODES });
            }
            // The back end reads the graph and no longer changes it.
            if self.verify && !self.backend.has_begun() {
                self.check().map_err(|message| Bailout::Verification { phase: phase.name, message })?;
            }
            observer(phase.name, self);
        }
        Ok(())
    }

    /// Runs the checkers of the graph. One that its pass has left simplified must be at a fixed point.
    fn check(&mut self) -> Result<(), String> {
        check_graph(&self.graph)?;
        if self.graph.is_settled() { opt::check_fixed_point(&mut self.builder()) } else { Ok(()) }
    }
}

fn check_graph(graph: &Graph) -> Result<(), String> {
    ir::verify(graph)?;
    let cfg = Cfg::try_new(graph)?;
    Schedule::new(graph, &cfg).verify(graph, &cfg)
}

/// A row of the table of phases.
#[derive(Clone, Copy, Debug)]
pub struct Phase {
    /// Its name, which is unique in a pipeline.
    pub name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    /// The phases that must have run before it.
    pub needs: &'static [&'static str],
    /// Whether code is right without it.
    pub optional: bool,
    /// The pass.
    pub run: fn(&mut Compilation<'_>) -> Result<(), Bailout>,
}

/// A choice of phases that cannot run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PipelineError {
    /// No phase has this name. The message suggests the nearest of those that follow it, which the pipeline has.
    #[error("{}", unknown_name("phase", .0, .1.iter().copied()))]
    UnknownPhase(String, Vec<&'static str>),
    /// The phase is not optional.
    #[error("the phase `{0}` is needed, and cannot be disabled")]
    Required(&'static str),
    /// The first phase would run without the second before it.
    #[error("the phase `{0}` needs `{1}` before it")]
    Order(&'static str, &'static str),
}

/// Phases, in the order in which they run.
#[derive(Clone, Debug)]
pub struct Pipeline {
    phases: Vec<Phase>,
}

impl Default for Pipeline {
    /// From bytecode to machine code.
    fn default() -> Self {
        Self { phases: phases::STANDARD.to_vec() }
    }
}

impl Pipeline {
    /// The phases.
    pub fn phases(&self) -> &[Phase] {
        &self.phases
    }

    /// The place of the phase with this name.
    pub fn position(&self, name: &str) -> Result<usize, PipelineError> {
        let names = || self.phases.iter().map(|phase| phase.name);
        names()
            .position(|known| known == name)
            .ok_or_else(|| PipelineError::UnknownPhase(name.into(), names().collect()))
    }

    /// The same without an optional phase.
    pub fn without(mut self, name: &str) -> Result<Self, PipelineError> {
        let phase = self.phases.remove(self.position(name)?);
        if phase.optional { Ok(self) } else { Err(PipelineError::Required(phase.name)) }
    }

    /// The same, ending after the phase with this name.
    pub fn until(mut self, name: &str) -> Result<Self, PipelineError> {
        self.phases.truncate(self.position(name)? + 1);
        Ok(self)
    }

    /// The same, with `phase` after the one with this name.
    pub fn with_after(mut self, name: &str, phase: Phase) -> Result<Self, PipelineError> {
        self.phases.insert(self.position(name)? + 1, phase);
        self.checked()
    }

    /// The same, with `phase` in the place of the one that has its name.
    pub fn with_replaced(mut self, phase: Phase) -> Result<Self, PipelineError> {
        let place = self.position(phase.name)?;
        self.phases[place] = phase;
        self.checked()
    }

    /// The first phase, which makes the graph, and then just the phases with these names, in this order.
    pub fn only<'n>(self, names: impl IntoIterator<Item = &'n str>) -> Result<Self, PipelineError> {
        let mut phases: Vec<_> = self.phases.first().copied().into_iter().collect();
        for name in names {
            phases.extend(Some(self.position(name)?).filter(|&place| place > 0).map(|place| self.phases[place]));
        }
        Self { phases }.checked()
    }

    fn checked(self) -> Result<Self, PipelineError> {
        for (place, phase) in self.phases.iter().enumerate() {
            let has_run = |name: &str| self.phases[..place].iter().any(|earlier| earlier.name == name);
            if let Some(missing) = phase.needs.iter().find(|name| !has_run(name)) {
                return Err(PipelineError::Order(phase.name, missing));
            }
        }
        Ok(self)
    }
}

/// How to compile.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The phases.
    pub pipeline: Pipeline,
    /// Whether every checker runs after every phase. A fault ends in [`Bailout::Verification`].
    pub verify: bool,
    /// A seed by which heuristics choose at random, registers are scarce, and some guards fail for no reason. The code
    /// is as right as without, and slower.
    pub stress: Option<u64>,
    /// How many optional steps each compilation may take. The last is in [`Report::last_step`].
    pub fuel: Option<u64>,
    /// Sees the end of each compilation, also of one that has failed.
    pub inspector: Option<Arc<dyn Inspector>>,
}

/// A compilation that has ended. Its world remembers every answer, so running it again does the same.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    /// The host's answers.
    pub world: &'a World<'a>,
    /// The host's object model and code sequences.
    pub lowering: &'a dyn Lowering,
    /// The options that it ran with.
    pub options: &'a Options,
    /// The graph that it started from.
    pub input: &'a Graph,
    /// The method, and then each call that was inlined.
    pub scopes: &'a [Scope],
    /// Its decisions.
    pub report: &'a Report,
    /// How it ended.
    pub end: End<'a>,
    /// How long it took.
    pub time: Duration,
}

/// How a compilation ended.
#[derive(Clone, Copy, Debug)]
pub enum End<'a> {
    /// After its last phase, with the code if the pipeline emits any.
    Finished(Option<&'a CompiledMethod>),
    /// It gave up.
    BailedOut(&'a Bailout),
    /// In a panic.
    Panicked,
}

/// Looks into compilations, on the thread that runs them. [`Dump`](crate::inspect::Dump) shows one phase by phase.
pub trait Inspector: Debug + Send + Sync {
    /// Is called at the end of each compilation. If that was a panic, it goes on afterwards.
    fn inspect(&self, attempt: &Attempt<'_>);
}

/// Totals over all compilations of one [`Compiler`].
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    /// How many compilations gave code.
    pub compiled: u64,
    /// The bytes of bytecode parsed, inlined methods included.
    pub bytecode_bytes: u64,
    /// The bytes of machine code made.
    pub code_bytes: u64,
    /// The time in each phase, in the order of their first runs. Checkers between phases are not counted.
    pub phases: Vec<(&'static str, Duration)>,
    /// How often each sort of [`Decision`](crate::report::Decision) was made.
    pub decisions: Vec<(&'static str, u64)>,
}

impl Statistics {
    /// The time in all phases.
    pub fn compile_time(&self) -> Duration {
        self.phases.iter().map(|&(_, time)| time).sum()
    }

    /// Adds the totals of another compiler.
    pub fn merge(&mut self, other: &Self) {
        self.compiled += other.compiled;
        self.bytecode_bytes += other.bytecode_bytes;
        self.code_bytes += other.code_bytes;
        other.phases.iter().for_each(|&(name, time)| add_to(&mut self.phases, name, time));
        other.decisions.iter().for_each(|&(what, count)| add_to(&mut self.decisions, what, count));
    }
}

fn add_to<T: AddAssign>(totals: &mut Vec<(&'static str, T)>, name: &'static str, amount: T) {
    match totals.iter_mut().find(|(known, _)| *known == name) {
        Some((_, total)) => *total += amount,
        None => totals.push((name, amount)),
    }
}

/// Sees a compilation after each phase, with the name of that phase. A compilation that is tried again with less
/// optimization comes by its first phase again.
pub type Observer<'o> = &'o mut dyn FnMut(&'static str, &Compilation<'_>);

/// Compiles methods, one at a time. Use one for each thread.
#[derive(Debug, Default)]
pub struct Compiler {
    options: Options,
    statistics: Statistics,
    report: Report,
}

impl Compiler {
    /// A compiler with these options.
    pub fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    /// Its totals.
    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    /// The decisions and counters of its last compilation.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Compiles one method.
    pub fn compile(
        &mut self,
        host: &dyn Host,
        lowering: &dyn Lowering,
        request: Request,
    ) -> Result<CompiledMethod, Bailout> {
        self.finish(&World::new(host), lowering, Graph::new(request))
    }

    /// Compiles a method that has no bytecode: `build` makes its graph, which is checked first.
    pub fn compile_graph(
        &mut self,
        host: &dyn Host,
        lowering: &dyn Lowering,
        request: Request,
        build: impl FnOnce(&mut Builder<'_>),
    ) -> Result<CompiledMethod, Bailout> {
        let (world, mut graph) = (World::new(host), Graph::new(request));
        let mut builder = Builder::new(&mut graph, &world);
        builder.control = NodeId::START;
        build(&mut builder);
        check_graph(&graph).map_err(|message| Bailout::Verification { phase: "the front end", message })?;
        self.finish(&world, lowering, graph)
    }

    fn finish(&mut self, world: &World<'_>, lowering: &dyn Lowering, graph: Graph) -> Result<CompiledMethod, Bailout> {
        self.run(world, lowering, graph, &mut |_, _| {})?.ok_or(Bailout::Unsupported("a pipeline that emits no code"))
    }

    /// Runs the pipeline on `graph`, and gives the code if it reaches that far. A new graph is filled from its
    /// method's bytecode by the first phase, which leaves any other graph as it is.
    pub fn run(
        &mut self,
        world: &World<'_>,
        lowering: &dyn Lowering,
        mut graph: Graph,
        observer: Observer<'_>,
    ) -> Result<Option<CompiledMethod>, Bailout> {
        self.report = Report::default();
        let Self { options, statistics, report } = self;
        let inspection = options.inspector.as_ref().map(|inspector| (inspector, graph.clone()));
        let seed_for =
            |seed: u64| FxBuildHasher.hash_one((seed, &world.method(graph.request.method).name, graph.request.osr_bci));
        graph.steering = Steering {
            seed: options.stress.map(seed_for),
            fuel: options.fuel.unwrap_or(u64::MAX),
            ..Steering::default()
        };
        let (verify, backend) = (options.verify, Backend::default());
        let mut compilation =
            Compilation { graph, world, lowering, report, verify, code: None, inliner: Inliner::default(), backend };
        let start = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(|| compilation.run(&options.pipeline, statistics, observer)));
        if let Some((inspector, input)) = &inspection {
            let (scopes, report) = (&compilation.graph.scopes, &*compilation.report);
            let end = match &outcome {
                Ok(Ok(())) => End::Finished(compilation.code.as_ref()),
                Ok(Err(bailout)) => End::BailedOut(bailout),
                Err(_) => End::Panicked,
            };
            inspector.inspect(&Attempt { world, lowering, options, input, scopes, report, end, time: start.elapsed() });
        }
        outcome.unwrap_or_else(|panic| resume_unwind(panic))?;

        statistics.bytecode_bytes += compilation.report.parsed_bytes;
        compilation.report.decisions.iter().for_each(|decision| add_to(&mut statistics.decisions, decision.what, 1));
        if let Some(code) = &compilation.code {
            statistics.compiled += 1;
            statistics.code_bytes += code.code.len() as u64;
        }
        Ok(compilation.code)
    }
}
