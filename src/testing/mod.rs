//! Tests of passes in Rust: parse a graph, run some phases, and count nodes. Every checker runs after every phase.
//!
//! ```
//! use seaway::testing::Subject;
//!
//! let mut subject = Subject::parse(
//!     "graph f(x: int): int
//!        a = Add x, 1
//!        b = Add a, 2
//!        Return b",
//! )?;
//! subject.run(&["gvn"])?;
//! assert_eq!(subject.count("Add")?, 1, "{}", subject.text());
//! # Ok::<(), seaway::testing::Error>(())
//! ```

mod model;
mod pattern;

pub use model::{ELEMENTS_OFFSET, LENGTH_OFFSET, Model, Services, machine};
pub use pattern::Pattern;

use crate::host::{Bailout, CompiledMethod, Isa, Machine, World};
use crate::ir::{Graph, NodeId};
use crate::pipeline::{Compilation, Compiler, Options, Pipeline, PipelineError};
use crate::text::{self, Declarations, unknown_name};

/// Why a test could not go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The text is no graph.
    #[error(transparent)]
    Text(#[from] text::Error),
    /// A phase or a pattern is misspelled.
    #[error("{0}")]
    Spelling(String),
    /// The phases cannot run in this order.
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
    /// A phase gave up, or a checker found a fault.
    #[error(transparent)]
    Bailout(#[from] Bailout),
}

/// The name of the standard phase that `name` spells.
pub fn phase(name: &str) -> Result<&'static str, Error> {
    let pipeline = Pipeline::default();
    let names = || pipeline.phases().iter().map(|phase| phase.name);
    names().find(|&known| known == name).ok_or_else(|| Error::Spelling(unknown_name("phase", name, names())))
}

/// A graph under test, which is lowered by a [`Model`] of its declarations.
pub struct Subject {
    /// The graph as it is now.
    pub graph: Graph,
    /// Its host.
    pub declarations: Declarations,
    /// The machine to compile for. It starts as [`machine`] of [`Isa::Sse42`].
    pub machine: Machine,
}

impl Subject {
    /// The last graph of an IR text.
    pub fn parse(source: &str) -> Result<Self, Error> {
        let text::Program { mut graphs, declarations, .. } = text::parse(source)?;
        Ok(Self { graph: graphs.swap_remove(graphs.len() - 1), declarations, machine: machine(Isa::Sse42) })
    }

    /// Runs just these phases, in this order.
    pub fn run(&mut self, phases: &[&str]) -> Result<(), Error> {
        let phases = phases.iter().map(|name| phase(name)).collect::<Result<Vec<_>, _>>()?;
        self.run_pipeline(Pipeline::default().only(phases)?).map(|_| ())
    }

    /// Runs the standard phases, up to and including this one.
    pub fn run_until(&mut self, last: &str) -> Result<(), Error> {
        self.run_pipeline(Pipeline::default().until(phase(last)?)?).map(|_| ())
    }

    /// Runs all standard phases.
    pub fn compile(&mut self) -> Result<CompiledMethod, Error> {
        Ok(self.run_pipeline(Pipeline::default())?.ok_or(Bailout::Unsupported("a pipeline that emits no code"))?)
    }

    /// Runs any pipeline, and gives the code if it reaches that far. After an error, the graph is as the last good
    /// phase left it.
    pub fn run_pipeline(&mut self, pipeline: Pipeline) -> Result<Option<CompiledMethod>, Error> {
        let (world, model) = (World::new(&self.declarations), Model::new(&self.declarations, self.machine.clone()));
        let input = self.graph.clone();
        let mut keep = |_, compilation: &Compilation<'_>| self.graph = compilation.graph.clone();
        Ok(Compiler::new(Options { pipeline, verify: true, ..Default::default() })
            .run(&world, &model, input, &mut keep)?)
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
}
