//! Compiles the graphs in a file of IR text.

use std::fs;

use anyhow::{Context, Result, anyhow};
use seaway::host::World;
use seaway::testing::{Model, machine};

use super::{Job, Output, Summary};

pub(super) fn compile(job: &Job<'_>, output: &mut Output<'_>) -> Result<Summary> {
    let path = &job.arguments.path;
    let source = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let program = seaway::text::parse(&source).map_err(|error| anyhow!("{}:{error}", path.display()))?;
    let world = World::new(&program.declarations);
    let model = Model::new(&program.declarations, machine(job.options.isa()));
    let graphs: Vec<_> = program.graphs.iter().filter(|graph| job.wants(&world.method(graph.request.method))).collect();
    output.expect(graphs.len())?;
    graphs.into_iter().try_fold(Summary::default(), |summary, graph| {
        job.compile(job.compiler.clone(), &world, &model, graph.clone()).deliver(summary, output)
    })
}
