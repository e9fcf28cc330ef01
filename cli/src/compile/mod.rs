//! `seaway compile`: methods through the compiler, with nothing running.

mod classes;
mod ir_file;
mod summary;

use std::fs::File;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use seaway::host::{Bailout, CompiledMethod, MethodId, MethodInfo, World};
use seaway::pipeline::{self, Observer};
use seaway::{Compiler, inspect};
use seaway_embedded::{Event, EventKind};

use self::summary::Summary;
use crate::arguments::{Compile, Emit, Options};
use crate::dump::dump;
use crate::input::has_extension;
use crate::pattern::Filter;
use crate::statistics::{StatisticsFile, cannot_write};
use crate::{note, panics};

pub fn compile(arguments: &Compile, options: &Options) -> Result<ExitCode> {
    let start = Instant::now();
    let job = Job::new(arguments, options)?;
    let statistics = StatisticsFile::create(options)?;
    let mut output = Output { arguments, stream: None };
    let summary = if has_extension(&arguments.path, "ir") {
        ir_file::compile(&job, &mut output)?
    } else {
        classes::compile(&job, &mut output)?
    };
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

/// Where the results go. A file is made at the first write, so that a mistake in the input leaves an old one alone.
struct Output<'a> {
    arguments: &'a Compile,
    stream: Option<File>,
}

impl Output<'_> {
    fn write_method(&mut self, text: &str) -> Result<()> {
        self.write(&format!("{}\n\n", text.trim_end()))
    }

    fn write(&mut self, text: &str) -> Result<()> {
        let Some(path) = &self.arguments.output else { return Ok(io::stdout().write_all(text.as_bytes())?) };
        let file = self.stream.take().map_or_else(|| File::create(path), Ok);
        file.and_then(|file| self.stream.insert(file).write_all(text.as_bytes())).with_context(|| cannot_write(path))
    }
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
            has_code || arguments.emit != Some(Emit::Asm),
            "these phases stop before there is machine code to emit"
        );
        let filters = [options.filter(), Filter { only: arguments.method.clone(), exclude: Vec::new() }];
        Ok(Self { arguments, options, compiler, filters })
    }

    fn wants(&self, method: &MethodInfo) -> bool {
        self.filters.iter().all(|filter| filter.allows(&method.name, &method.descriptor))
    }

    /// Compiles one method by calling `run`, counts it in `summary`, and gives the text to emit.
    fn compile(
        &self,
        world: &World<'_>,
        method: MethodId,
        summary: &mut Summary,
        run: impl FnOnce(&mut Compiler, Observer<'_>) -> Result<Option<CompiledMethod>, Bailout>,
    ) -> Option<String> {
        let mut compiler = Compiler::new(self.compiler.clone());
        let outcome = panics::catch(|| {
            let (mut phases_left, mut ir) = (self.compiler.pipeline.phases().len(), None);
            let code = run(&mut compiler, &mut |_, compilation| {
                dump(&self.options.dump, compilation);
                phases_left -= 1;
                if phases_left == 0 && self.arguments.emit == Some(Emit::Ir) {
                    ir = Some(inspect::text(&compilation.graph, compilation.world));
                }
            });
            let code = code.map_err(|bailout| bailout.to_string())?.filter(|_| self.arguments.emit == Some(Emit::Asm));
            Ok(ir.or_else(|| Some(inspect::disassembly(&code?, world))))
        });

        let (method, statistics) = (world.method(method), compiler.statistics());
        let name = format!("{}{}", method.name, method.descriptor);
        summary.statistics.merge(statistics);
        summary.bytecode_bytes += method.code.as_ref().map_or(0, |code| code.bytes.len() as u64);
        match outcome.flatten() {
            Ok(text) => {
                summary.compiled += 1;
                summary.parsed_bytes += compiler.report().covered_bytes;
                if self.options.print_compilation {
                    let (code_bytes, time) = (statistics.code_bytes as usize, statistics.compile_time());
                    note(Event { method: name, kind: EventKind::Compiled { osr_bci: None, code_bytes, time } });
                }
                text
            }
            Err(reason) => {
                summary.failures.push((name, reason));
                None
            }
        }
    }
}
