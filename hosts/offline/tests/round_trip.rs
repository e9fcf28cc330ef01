//! The graphs of `java.base` read back from their text after every phase, and what was read compiles.
//!
//! This takes a seeded sample of the classes. With `SEAWAY_ROUND_TRIP=all` it takes every one.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use seaway::host::{Bailout, Isa, MethodId, Request, World};
use seaway::ir::Graph;
use seaway::pipeline::{Compiler, Options, Pipeline};
use seaway::testing::{Model, machine};
use seaway::text::{self, Program};
use seaway_classfile::jdk::Jdk;
use seaway_classfile::{ClassPath, Source};
use seaway_offline::OfflineHost;

const SAMPLED_CLASSES: usize = 150;

/// Reads the text of the graph after the phase at `place`, prints it again, and runs the remaining phases on it.
fn read_back(printed: &str, place: usize) -> Result<(), String> {
    let line = |number: usize| printed.lines().nth(number - 1).unwrap_or_default();
    let Program { mut graphs, declarations, .. } =
        text::parse(printed).map_err(|error| format!("{error} in `{}`", line(error.line)))?;
    let (graph, world) = (graphs.remove(0), World::new(&declarations));
    let again = text::print(&graph, &world);
    if again != printed {
        let (old, new) = printed.lines().zip(again.lines()).find(|(old, new)| old != new).unwrap_or_default();
        return Err(format!("`{old}` came back as `{new}`"));
    }
    let (model, standard) = (Model::new(&declarations, machine(Isa::Avx2)), Pipeline::default());
    let mut optional_and_done = standard.phases()[..=place].iter().filter(|phase| phase.optional);
    let pipeline = optional_and_done.try_fold(standard.clone(), |rest, phase| rest.without(phase.name)).unwrap();
    let code = Compiler::new(Options { pipeline, ..Options::default() }).run(&world, &model, graph, &mut |_, _| {});
    code.map(|code| assert!(code.is_some())).map_err(|bailout| bailout.to_string())
}

/// Gives the number of different graphs that `method` went through.
fn round_trip(host: &OfflineHost, method: MethodId) -> Result<usize, String> {
    let (world, mut texts) = (World::new(host), Vec::new());
    let pipeline = Pipeline::default().until("schedule").unwrap();
    let graph = Graph::new(Request::new(method));
    let outcome =
        Compiler::new(Options { pipeline, ..Options::default() }).run(&world, host, graph, &mut |phase, now| {
            texts.push((texts.len(), phase, text::print(&now.graph, &world)));
        });
    let info = world.method(method);
    let blame = |fault: String| format!("{}{} {fault}", info.name, info.descriptor);
    outcome.map_err(|bailout: Bailout| blame(bailout.to_string()))?;
    texts.dedup_by(|(.., later), (.., earlier)| later == earlier);
    for (place, phase, printed) in &texts {
        read_back(printed, *place).map_err(|fault| blame(format!("after {phase}: {fault}")))?;
    }
    Ok(texts.len())
}

#[test]
fn the_graphs_of_java_base_read_back_and_compile() {
    let library = Source::jdk(&Jdk::find().unwrap()).unwrap();
    let mut classes = library.module("java.base").unwrap().list().unwrap();
    classes.retain(|name| name != "module-info");
    classes.sort();
    fastrand::Rng::with_seed(1).shuffle(&mut classes);
    if std::env::var_os("SEAWAY_ROUND_TRIP").is_none_or(|extent| extent != "all") {
        classes.truncate(SAMPLED_CLASSES);
    }
    let mut class_path = ClassPath::default();
    class_path.push(library);
    let host = OfflineHost::new(class_path, Isa::Avx2);

    let [next, methods, graphs, faults] = [0; 4].map(AtomicUsize::new);
    let work = || {
        while let Some(class) = classes.get(next.fetch_add(1, Ordering::Relaxed)) {
            for method in host.methods_of(class).unwrap() {
                methods.fetch_add(1, Ordering::Relaxed);
                match round_trip(&host, method) {
                    Ok(count) => graphs.fetch_add(count, Ordering::Relaxed),
                    Err(fault) => {
                        eprintln!("{fault}");
                        faults.fetch_add(1, Ordering::Relaxed)
                    }
                };
            }
        }
    };
    thread::scope(|scope| (0..thread::available_parallelism().unwrap().get()).for_each(|_| drop(scope.spawn(work))));
    let [methods, graphs, faults] = [methods, graphs, faults].map(AtomicUsize::into_inner);
    println!("{} classes, {methods} methods, {graphs} graphs", classes.len());
    assert_eq!(faults, 0, "methods failed");
    assert!(graphs > methods && methods > classes.len());
}
