//! `seaway run`: a program in the embedded VM.

use std::ffi::OsStr;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use seaway_classfile::{ClassFile, ClassPath, Jar};

use crate::arguments::{Mode, Options, Run};
use crate::input::{has_extension, push_class_file, push_source_file};
use crate::note;
use crate::statistics::StatisticsFile;

pub fn run(arguments: Run, options: &Options) -> Result<ExitCode> {
    let compiler = options.compiler()?;
    let (main, program_arguments) = arguments.program.split_first().context("no program was named")?;
    let program_arguments: Vec<_> = program_arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let (class_path, main_class) = locate(Path::new(main), arguments.class_path.as_deref(), options)?;

    let mut vm = seaway_embedded::Options::new(class_path);
    vm.mode = match arguments.mode {
        Mode::Mixed => seaway_embedded::Mode::Mixed,
        Mode::Interpret => seaway_embedded::Mode::Interpret,
        Mode::Compile => seaway_embedded::Mode::Compile,
    };
    if let Some(calls) = arguments.compile_after {
        vm.thresholds = seaway_embedded::Thresholds { calls, back_edges: 10 * calls };
    }
    vm.max_heap = arguments.max_heap;
    vm.collect_every = arguments.collect_every;
    vm.compressed_references = !arguments.no_compressed_references;
    vm.compiler = compiler;
    vm.isa = options.isa();
    vm.tools.perf = options.perf()?;
    vm.tools.gdb = arguments.gdb.then_some(seaway::gdb_symbols!());
    let filter = options.filter();
    vm.method_filter = Some(Box::new(move |name, descriptor| filter.allows(name, descriptor)));
    if options.print_compilation {
        vm.on_event = Some(Box::new(|event| note(event)));
    }

    let statistics = StatisticsFile::create(options)?;
    let outcome = seaway_embedded::run(vm, &main_class, &program_arguments)?;
    statistics.write(&outcome.statistics, outcome.bailouts.iter().map(|bailout| (&bailout.method, &bailout.reason)))?;
    // The operating system keeps only the low byte.
    Ok((outcome.status as u8).into())
}

/// The class path and the main class for what the user named.
fn locate(main: &Path, libraries: Option<&OsStr>, options: &Options) -> Result<(ClassPath, String)> {
    let mut class_path = ClassPath::default();
    let name = if has_extension(main, "jar") {
        let main_class = Jar::open(main)?.manifest().main_class.clone();
        class_path.push_path(main)?;
        main_class.with_context(|| format!("the manifest of {} names no Main-Class", main.display()))?
    } else if has_extension(main, "class") {
        push_class_file(&mut class_path, main)?
    } else if has_extension(main, "java") {
        let classes = push_source_file(&mut class_path, main, libraries, &options.jdk()?)?;
        let class = main_class_of_source(main, &classes);
        class.with_context(|| format!("{} declares no class", main.display()))?.name.to_string()
    } else {
        class_path.push_list(libraries.unwrap_or(".".as_ref()))?;
        return Ok((class_path, main.to_string_lossy().replace('.', "/")));
    };
    libraries.map(|libraries| class_path.push_list(libraries)).transpose()?;
    Ok((class_path, name))
}

/// Among a file's top-level classes, prefers those with a `main`, and then the one named like the file.
fn main_class_of_source<'a>(source: &Path, classes: &'a [ClassFile]) -> Option<&'a ClassFile> {
    let is_top_level = |class: &&ClassFile| {
        class.nest_host.is_none() && class.source_file.as_deref().map(OsStr::new) == source.file_name()
    };
    classes.iter().filter(is_top_level).max_by_key(|class| {
        let has_main = class.methods.iter().any(|method| &*method.name == "main");
        (has_main, class.name.rsplit('/').next().map(OsStr::new) == source.file_stem())
    })
}
