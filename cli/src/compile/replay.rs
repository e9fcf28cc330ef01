//! Compiles a replay file, with the lowering of the host that wrote it.

use std::fs;

use anyhow::{Context, Result, bail};
use seaway::inspect::Replay;
use seaway::ir::Graph;
use seaway::lowering::{Lowering, SavedLowering};

use super::{Job, Output, Summary};
use crate::panics;

pub(super) fn compile(job: &Job<'_>, output: &mut Output<'_>) -> Result<Summary> {
    let path = &job.arguments.path;
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let replay = Replay::parse(&text).with_context(|| path.display().to_string())?;
    let lowering = lowering(&replay.lowering).with_context(|| path.display().to_string())?;
    let (world, mut summary) = (replay.world(), Summary::default());
    let Ok(method) = panics::catch(|| world.method(replay.request.method)) else {
        bail!("{} does not describe its own method", path.display());
    };
    if job.wants(&method) {
        output.expect(1)?;
        let options =
            if job.arguments.passes.is_empty() { replay.options(job.compiler.clone()) } else { job.compiler.clone() };
        let compiled = job.compile(options, &world, &*lowering, Graph::new(replay.request));
        summary.is_as_recorded = compiled.code.as_ref().map(|code| replay.has_given(code));
        summary = compiled.deliver(summary, output)?;
    }
    Ok(summary)
}

fn lowering(saved: &SavedLowering) -> Result<Box<dyn Lowering>> {
    match saved.host.as_str() {
        #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
        seaway_embedded::HOST_NAME => Ok(Box::new(seaway_embedded::Lowerer::replaying(saved)?)),
        #[cfg(serves_hotspot)]
        seaway_hotspot::HOST_NAME => Ok(Box::new(seaway_hotspot::Lowerer::replaying(saved)?)),
        host => bail!("it was written by the host {host:?}, which this build of `seaway` does not have"),
    }
}
