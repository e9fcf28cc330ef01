//! A graph under test.

use super::counts::items;
use super::trace::{Step, Trace};
use super::{Error, Expectations, Model, Pattern, machine};
use crate::host::{Bailout, CompiledMethod, Isa, Kind, Machine, World};
use crate::ir::{Builder, Graph, NodeId, Op};
use crate::pipeline::{Compilation, Compiler, Options, Phase, Pipeline};
use crate::report::Report;
use crate::text::{self, Declarations};

/// The name under which assertions see the graph as it is now.
const NOW: &str = "all";

/// A graph under test, which is lowered by a [`Model`] of its declarations.
///
/// The assertions panic with what was expected, what was found, and the graph.
pub struct Subject {
    /// The graph as it is now.
    pub graph: Graph,
    /// Its host.
    pub declarations: Declarations,
    /// The machine to compile for. It starts as [`machine`] of [`Isa::Sse42`].
    pub machine: Machine,
    /// The phases that names refer to. It starts as the standard pipeline.
    pub pipeline: Pipeline,
    /// All runs so far.
    trace: Trace,
    /// The graph before the last run.
    before: Option<Step>,
}

impl Subject {
    /// The last graph of an IR text.
    pub fn parse(source: &str) -> Result<Self, Error> {
        let text::Program { mut graphs, declarations, .. } = text::parse(source)?;
        let (graph, pipeline) = (graphs.swap_remove(graphs.len() - 1), Pipeline::default());
        Ok(Self { graph, declarations, machine: machine(Isa::Sse42), pipeline, trace: Trace::default(), before: None })
    }

    /// A graph made by `body`, which gets the parameters and gives the value to return, or [`NodeId::NONE`].
    /// `header` is IR text that ends in a line such as `graph f(x: int): int`. A [`Builder`] folds as it goes;
    /// [`Graph::add`] does not.
    pub fn build(header: &str, body: impl FnOnce(&mut Builder<'_>, &[NodeId]) -> NodeId) -> Result<Self, Error> {
        let mut subject = Self::parse(&format!("{header}\nDeoptimize(unreached)"))?;
        let parameters = subject.find("Parameter")?;
        let placeholder = subject.graph.successor(NodeId::START);
        subject.graph.remove(placeholder);
        {
            let world = World::new(&subject.declarations);
            let mut builder = Builder::new(&mut subject.graph, &world);
            builder.control = NodeId::START;
            let result = body(&mut builder, &parameters);
            let declared = world.method(builder.graph.request.method).signature.result;
            if result.get().and_then(|result| builder.graph.ty(result).kind()) != Kind::of(declared) {
                let message = format!("the graph must return `{}`", declared.name());
                return Err(Bailout::Verification { phase: "building", message }.into());
            }
            builder.append(Op::Return, &[result]);
        }
        subject.run(&[]).map(|()| subject)
    }

    /// Runs just these phases, in this order.
    pub fn run(&mut self, phases: &[&str]) -> Result<(), Error> {
        self.run_pipeline(self.pipeline.clone().only(phases.iter().copied())?).map(|_| ())
    }

    /// Runs the phases up to and including this one.
    pub fn run_until(&mut self, last: &str) -> Result<(), Error> {
        self.run_pipeline(self.pipeline.clone().until(last)?).map(|_| ())
    }

    /// Runs one phase, which need not be in the pipeline. The phases that it needs are not run.
    pub fn run_phase(&mut self, phase: Phase) -> Result<(), Error> {
        let first = self.pipeline.clone().only([])?;
        let name = first.phases()[0].name;
        self.run_pipeline(first.with_after(name, Phase { needs: &[], ..phase })?).map(|_| ())
    }

    /// Runs a closure as a pass, and then the checkers.
    pub fn run_pass(&mut self, pass: impl FnOnce(&mut Builder<'_>, &mut Report)) -> Result<(), Error> {
        self.run(&[])?;
        let (before, mut report) = (self.before.take(), Report::default());
        pass(&mut Builder::new(&mut self.graph, &World::new(&self.declarations)), &mut report);
        self.trace.decisions.extend(report.decisions);
        let checked = self.run(&[]);
        self.before = before;
        checked.map_err(|error| match error {
            Error::Bailout(Bailout::Verification { message, .. }) => {
                Bailout::Verification { phase: "the pass", message }.into()
            }
            other => other,
        })
    }

    /// Runs all phases.
    pub fn compile(&mut self) -> Result<CompiledMethod, Error> {
        Ok(self.run_pipeline(self.pipeline.clone())?.ok_or(Bailout::Unsupported("a pipeline that emits no code"))?)
    }

    /// Runs any pipeline, and gives the code if it reaches that far. After an error, the graph is as the last good
    /// phase left it.
    pub fn run_pipeline(&mut self, pipeline: Pipeline) -> Result<Option<CompiledMethod>, Error> {
        let (world, model) = (World::new(&self.declarations), Model::new(&self.declarations, self.machine.clone()));
        let (input, mut run) = (self.graph.clone(), Trace::default());
        let mut keep = |phase, compilation: &Compilation<'_>| {
            self.graph = compilation.graph.clone();
            run.observe(phase, compilation);
        };
        let code = Compiler::new(Options { pipeline, verify: true, ..Options::default() })
            .run(&world, &model, input, &mut keep);
        self.before = run.steps.first().cloned();
        self.trace.steps.extend(run.steps);
        self.trace.decisions.extend(run.decisions);
        self.trace.code = run.code;
        Ok(code?)
    }

    /// The nodes that match a [`Pattern`], oldest first.
    pub fn find(&self, pattern: &str) -> Result<Vec<NodeId>, Error> {
        Ok(pattern.parse::<Pattern>()?.find(&self.graph, &World::new(&self.declarations)))
    }

    /// How many nodes match a [`Pattern`].
    pub fn count(&self, pattern: &str) -> Result<usize, Error> {
        self.find(pattern).map(|nodes| nodes.len())
    }

    /// The graph as IR text.
    pub fn text(&self) -> String {
        text::print(&self.graph, &World::new(&self.declarations))
    }

    /// Checks the runs so far against directives of a test file, one to a line and without their `//>`. The phase
    /// `all` stands for the graph as it is now, and its `before` is the graph before the last run.
    pub fn check(&self, directives: &str) -> Result<(), Error> {
        let mut trace = self.trace.clone();
        // Under a name of its own, so that it does not hide a later run of its phase.
        trace.steps.extend(self.before.clone().map(|step| Step { phase: NOW, ..step }));
        trace.steps.push(Step::new(NOW, &self.graph, &World::new(&self.declarations)));
        let known = self.pipeline.phases().iter().map(|phase| phase.name);
        let phases: Vec<_> = known.chain(trace.steps.iter().map(|step| step.phase)).collect();
        let mut expectations = Expectations::default();
        for (line, directive) in (1..).zip(directives.lines().filter(|line| !line.trim().is_empty())) {
            expectations.add(line, directive, &phases).map_err(Error::Spelling)?;
        }
        if expectations.is_empty() {
            return Err(Error::Spelling("nothing is expected".into()));
        }
        let unmet = expectations.check(&trace, &[]);
        if unmet.is_empty() { Ok(()) } else { Err(Error::Unmet(unmet)) }
    }

    /// Asserts what [`Self::check`] checks, as in `decided eliminated`.
    #[track_caller]
    pub fn assert(&self, directives: &str) {
        if let Err(error) = self.check(directives) {
            panic!("{error}");
        }
    }

    /// Asserts counts of nodes, as in `Add = 1, Load < before`.
    #[track_caller]
    pub fn assert_counts(&self, counts: &str) {
        self.assert(&format!("after {NOW}: {}", counts.replace('\n', " ")));
    }

    /// Asserts that there is no node of these patterns, as in `Mul, Guard(null_check)`.
    #[track_caller]
    pub fn assert_none(&self, patterns: &str) {
        self.assert_counts(&items(patterns).map(|pattern| format!("no {pattern}")).collect::<Vec<_>>().join(", "));
    }

    /// Asserts `check`, `next` and `not` rules, one to a line, on the text of the graph.
    #[track_caller]
    pub fn assert_lines(&self, rules: &str) {
        self.assert(&format!("match {NOW}\n{rules}"));
    }

    /// Asserts the whole text of the graph from its `graph` line, but for blanks, comments and the numbers of nodes.
    #[track_caller]
    pub fn assert_text(&self, text: &str) {
        self.assert(&text.lines().fold(format!("exact {NOW}"), |all, line| all + "\n|" + line));
    }
}
