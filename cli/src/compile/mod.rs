//! `seaway compile`: methods through the compiler, with nothing running.

mod classes;
mod ir_file;
mod output;
mod replay;
mod summary;

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use seaway::Compiler;
use seaway::host::{CompiledMethod, MethodInfo, World};
use seaway::inspect::Recorder;
use seaway::ir::Graph;
use seaway::lowering::Lowering;
use seaway::pipeline::{self, Compilation};
use seaway_embedded::{Event, EventKind};

use self::output::Output;
use self::summary::Summary;
use crate::arguments::{Compile, Options};
use crate::dump::{Form, Views};
use crate::input::has_extension;
use crate::pattern::Filter;
use crate::statistics::StatisticsFile;
use crate::{note, panics};

pub fn compile(arguments: &Compile, options: &Options) -> Result<ExitCode> {
    let start = Instant::now();
    let job = Job::new(arguments, options)?;
    let statistics = StatisticsFile::create(options)?;
    let mut output = Output::new(arguments);
    let summary = if has_extension(&arguments.path, "ir") {
        ir_file::compile(&job, &mut output)?
    } else if has_extension(&arguments.path, "replay") {
        replay::compile(&job, &mut output)?
    } else {
        classes::compile(&job, &mut output)?
    };
    output.finish()?;
    summary.note_problems();
    statistics.write(&summary.statistics, summary.failures.iter().map(|(method, reason)| (method, reason)))?;
    let has_failed = !summary.failures.is_empty() || !summary.bad_classes.is_empty();
    let has_matched = summary.compiled > 0 || !summary.failures.is_empty();
    ensure!(has_matched || has_failed, "no method with code in {} matches", arguments.path.display());
    if has_matched && arguments.emit.is_none() {
        output.write(&summary.text(start.elapsed()))?;
    }
    Ok(u8::from(has_failed).into())
}

/// What to do with each method.
struct Job<'a> {
    arguments: &'a Compile,
    options: &'a Options,
    compiler: pipeline::Options,
    filters: [Filter; 2],
}

impl<'a> Job<'a> {
    fn new(arguments: &'a Compile, options: &'a Options) -> Result<Self> {
        let mut compiler = options.compiler()?;
        let last_name = |compiler: &pipeline::Options| compiler.pipeline.phases().last().map(|phase| phase.name);
        let emission = last_name(&compiler);
        if !arguments.passes.is_empty() {
            compiler.pipeline = compiler.pipeline.only(arguments.passes.iter().map(String::as_str))?;
        }
        if let Some(phase) = &arguments.after {
            compiler.pipeline = compiler.pipeline.until(phase)?;
        }
        let has_code = last_name(&compiler) == emission;
        ensure!(
            has_code || arguments.emit != Some(Form::Asm),
            "these phases stop before there is machine code to emit"
        );
        let filters = [options.filter(), Filter { only: arguments.method.clone(), exclude: Vec::new() }];
        Ok(Self { arguments, options, compiler, filters })
    }

    fn wants(&self, method: &MethodInfo) -> bool {
        self.filters.iter().all(|filter| filter.allows(&method.name, &method.descriptor))
    }

    fn compile(
        &self,
        options: pipeline::Options,
        world: &World<'_>,
        lowering: &dyn Lowering,
        graph: Graph,
    ) -> Compiled {
        let (method, emit) = (world.method(graph.request.method), self.arguments.emit);
        let mut recorder = Recorder::new(graph.request, &options.pipeline);
        let (mut compiler, mut summary) = (Compiler::new(options), Summary::default());
        let mut observer = |phase, compilation: &Compilation<'_>| {
            if emit.is_some() {
                recorder.observe(phase, compilation);
            }
        };
        let run = || compiler.run(world, lowering, graph, &mut observer).map_err(|bailout| bailout.to_string());
        let mut outcome = panics::catch(run).flatten();
        // The graph of a failed compilation could be taken for a finished one, unless the form says otherwise.
        let form = emit.filter(|&form| outcome.is_ok() || matches!(form, Form::Diff | Form::Json | Form::Html));
        let views = Views::new(world, recorder, outcome.as_ref().err().cloned());
        let text = panics::catch(|| form.and_then(|form| Some((form, views.show(form)?)))).unwrap_or_else(|reason| {
            outcome = Err(reason);
            None
        });

        let (name, statistics) = (format!("{}{}", method.name, method.descriptor), compiler.statistics());
        summary.statistics.merge(statistics);
        summary.bytecode_bytes = method.code.as_ref().map_or(0, |code| code.bytes.len() as u64);
        match &outcome {
            Ok(_) => {
                (summary.compiled, summary.parsed_bytes) = (1, compiler.report().covered_bytes);
                if self.options.print_compilation {
                    let (code_bytes, time) = (statistics.code_bytes as usize, statistics.compile_time());
                    note(Event { method: name, kind: EventKind::Compiled { osr_bci: None, code_bytes, time } });
                }
            }
            Err(reason) => summary.failures.push((name, reason.clone())),
        }
        Compiled { method: method.name.clone(), summary, text, code: outcome.ok().flatten() }
    }
}

/// What has come of one method.
struct Compiled {
    method: String,
    summary: Summary,
    text: Option<(Form, String)>,
    code: Option<CompiledMethod>,
}

impl Compiled {
    /// Writes its text, and adds it to `summary`.
    fn deliver(self, summary: Summary, output: &mut Output<'_>) -> Result<Summary> {
        self.text.map(|(form, text)| output.write_method(&self.method, form, text)).transpose()?;
        Ok(summary.merge(self.summary))
    }
}
