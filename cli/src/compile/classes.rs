//! Compiles the methods of class files, through the offline host.

use anyhow::{Context, Result};
use rayon::prelude::*;
use seaway::host::{MethodId, Methods, Request, World};
use seaway::ir::Graph;
use seaway_classfile::{ClassPath, Source};
use seaway_offline::OfflineHost;

use super::{Job, Output, Summary};
use crate::input::{has_extension, push_class_file, push_source_file};

pub(super) fn compile(job: &Job<'_>, output: &mut Output<'_>) -> Result<Summary> {
    let (class_path, classes) = locate(job)?;
    let host = OfflineHost::new(class_path, job.options.isa());
    let (mut methods, mut summary) = (Vec::new(), Summary::default());
    let wanted = classes.par_iter().filter(|class| job.filters.iter().all(|filter| filter.may_allow_class(class)));
    for (class, outcome) in wanted.map(|class| (class, host.methods_of(class))).collect::<Vec<_>>() {
        match outcome {
            Ok(declared) => methods.extend(declared.into_iter().filter(|&method| job.wants(&host.method(method)))),
            Err(error) => summary.bad_classes.push(format!("cannot load {}: {error}", class.replace('/', "."))),
        }
    }

    let compile = |method: MethodId, summary: &mut Summary| {
        let (world, graph) = (World::new(&host), Graph::new(Request::new(method)));
        job.compile(&world, method, summary, |compiler, observer| compiler.run(&world, &host, graph, observer))
    };
    if job.arguments.emit.is_some() {
        // One thread, so that the text comes in order and handles get the same numbers each time.
        let mut texts = methods.into_iter().filter_map(|method| compile(method, &mut summary));
        texts.try_for_each(|text| output.write_method(&text))?;
    } else {
        let parts = methods.into_par_iter().fold(Summary::default, |mut part, method| {
            compile(method, &mut part);
            part
        });
        summary = summary.merge(parts.reduce(Summary::default, Summary::merge));
    }
    summary.missing_classes = host.missing_classes();
    Ok(summary)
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
