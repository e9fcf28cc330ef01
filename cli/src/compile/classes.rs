//! Compiles the methods of class files, through the offline host.

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;
use seaway::host::{MethodId, Methods, Request, World};
use seaway::ir::Graph;
use seaway_classfile::{ClassPath, Source};
use seaway_offline::OfflineHost;

use super::{Compiled, Job, Output, Summary};
use crate::input::{has_extension, push_assembler_file, push_class_file, push_source_file};

/// Each thread compiles about this many methods before their texts are written, in order.
const BATCH: usize = 128;

pub(super) fn compile(job: &Job<'_>, output: &mut Output<'_>) -> Result<Summary> {
    let (class_path, mut classes) = locate(job)?;
    let host = OfflineHost::new(class_path, job.options.isa());
    let (mut methods, mut summary) = (Vec::new(), Summary::default());
    let progress = |what: &'static str, count: usize| progress(what, count, job.options.print_compilation);
    classes.retain(|class| job.filters.iter().all(|filter| filter.may_allow_class(class)));
    let loading = progress("classes", classes.len());
    let loaded: Vec<_> = classes.par_iter().map(|class| host.methods_of(class)).inspect(|_| loading.inc(1)).collect();
    drop(loading);
    for (class, outcome) in classes.iter().zip(loaded) {
        match outcome {
            Ok(declared) => methods.extend(declared.into_iter().filter(|&method| job.wants(&host.method(method)))),
            Err(error) => summary.bad_classes.push(format!("cannot load {}: {error}", class.replace('/', "."))),
        }
    }

    output.expect(methods.len())?;
    let compiling = progress("methods", methods.len());
    let compile = |&method: &MethodId| {
        let compiled = job.compile(job.compiler.clone(), &World::new(&host), &host, Graph::new(Request::new(method)));
        compiling.inc(1);
        Compiled { code: None, ..compiled }
    };
    for batch in methods.chunks(BATCH * rayon::current_num_threads()) {
        let batch: Vec<_> = batch.par_iter().map(compile).collect();
        summary = compiling.suspend(|| batch.into_iter().try_fold(summary, |sum, one| one.deliver(sum, output)))?;
    }
    summary.missing_classes = host.missing_classes();
    Ok(summary)
}

/// A bar on stderr, if that is a terminal which nothing else writes to. It vanishes when it is dropped.
fn progress(what: &'static str, count: usize, is_hidden: bool) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}").expect("a valid template");
    let bar = if is_hidden { ProgressBar::hidden() } else { ProgressBar::new(count as u64) };
    bar.with_style(style).with_message(what).with_finish(ProgressFinish::AndClear)
}

/// The class path, and the classes on it that the user named. They come first, and the JDK last.
fn locate(job: &Job<'_>) -> Result<(ClassPath, Vec<String>)> {
    let (path, libraries) = (&job.arguments.path, job.arguments.class_path.as_deref());
    let jdk = job.options.jdk()?;
    let (image, mut class_path) = (Source::jdk(&jdk)?, ClassPath::default());
    let classes = if let Some(name) = path.to_str().and_then(|path| path.strip_prefix("jrt:/")) {
        let name = name.trim_end_matches('/');
        let module = image.module(name).with_context(|| format!("the JDK has no module named `{name}`"))?;
        class_path.push(module.clone());
        module.list()?
    } else if has_extension(path, "class") {
        vec![push_class_file(&mut class_path, path)?]
    } else if has_extension(path, "jasm") {
        vec![push_assembler_file(&mut class_path, path)?]
    } else if has_extension(path, "java") {
        push_source_file(&mut class_path, path, libraries, &jdk)?.iter().map(|class| class.name.to_string()).collect()
    } else {
        class_path.push_path(path)?;
        Source::open(path)?.list()?
    };
    libraries.map(|libraries| class_path.push_list(libraries)).transpose()?;
    class_path.push(image);
    Ok((class_path, classes))
}
