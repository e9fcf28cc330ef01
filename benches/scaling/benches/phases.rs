//! The compile time of each phase, over the methods of `java.base` whose classes start with a prefix.
//!
//! `cargo bench -p seaway-scaling [-- java.util.]`

use std::error::Error;

use seaway::Compiler;
use seaway::host::{Isa, Request};
use seaway_classfile::jdk::Jdk;
use seaway_classfile::{ClassPath, Source};
use seaway_offline::OfflineHost;

/// Each phase counts with its fastest round. The first one also loads classes.
const ROUNDS: usize = 3;

fn main() -> Result<(), Box<dyn Error>> {
    let prefix = std::env::args().skip(1).find(|word| !word.starts_with("--")).unwrap_or_default().replace('.', "/");
    let (library, mut class_path) = (Source::jdk(&Jdk::find()?)?, ClassPath::default());
    let mut classes = library.module("java.base").ok_or("the JDK has no java.base")?.list()?;
    classes.retain(|class| class.starts_with(&prefix) && class != "module-info");
    class_path.push(library);
    let host = OfflineHost::new(class_path, Isa::Avx2);
    let methods = classes.iter().map(|class| host.methods_of(class)).collect::<Result<Vec<_>, _>>()?.concat();

    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let mut compiler = Compiler::default();
        methods.iter().try_for_each(|&method| compiler.compile(&host, &host, Request::new(method)).map(drop))?;
        rounds.push(compiler.statistics().clone());
    }
    let mut best = rounds.pop().filter(|best| best.compiled > 0).ok_or("no class of java.base starts like that")?;
    for round in rounds {
        best.phases.iter_mut().zip(round.phases).for_each(|((_, best), (_, time))| *best = time.min(*best));
    }
    let (total, bytes) = (best.compile_time(), best.bytecode_bytes);
    println!("{} methods, {bytes} bytes of bytecode with inlining", best.compiled);
    for (phase, time) in best.phases.into_iter().chain([("all", total)]) {
        let (share, each) = (100.0 * time.div_duration_f64(total), time.as_nanos() as f64 / bytes as f64);
        println!("{phase:40}{:9.1} ms{share:7.1} %{each:8.0} ns/byte", time.as_secs_f64() * 1e3);
    }
    Ok(())
}
