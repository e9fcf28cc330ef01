//! `ir-tests/` keeps up with the compiler.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use seaway::pipeline::{Phase, Pipeline};
use seaway_testkit::{Runner, find_tests};

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("").join(path)
}

fn tests_of(phase: &str) -> Vec<PathBuf> {
    find_tests(&[repository("ir-tests").join(phase)]).unwrap()
}

#[test]
fn each_phase_has_a_folder() {
    for phase in Pipeline::default().phases() {
        assert!(!tests_of(phase.name).is_empty(), "ir-tests/{} has no test", phase.name);
    }
}

#[test]
fn each_family_of_rules_has_a_file() {
    let sources = ["src/ir/fold", "src/opt/gvn"].into_iter().flat_map(|folder| repository(folder).read_dir().unwrap());
    let families = sources.map(|entry| entry.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned());
    for family in families.filter(|name| name != "mod" && name != "tests") {
        let file = format!("ir-tests/gvn/{family}.ir");
        assert!(repository(&file).is_file(), "{file} is missing");
    }
}

#[test]
fn each_macro_kind_has_a_graph() {
    let source = fs::read_to_string(repository("src/ir/op.rs")).unwrap();
    let variants = source.lines().skip_while(|line| !line.contains("enum MacroKind")).skip(1);
    let variants = variants.take_while(|&line| line != "}").map(str::trim).filter(|line| !line.starts_with("//"));
    let kinds: BTreeSet<_> = variants.map(|line| line.trim_end_matches(',').to_owned()).collect();

    let mut tested = BTreeSet::new();
    let files = ["eliminate_opaque_looplimit_macro_nodes", "expand_macro_nodes"].into_iter().flat_map(tests_of);
    for file in files.filter(|file| file.extension().unwrap() == "ir") {
        for graph in seaway::text::parse(&fs::read_to_string(file).unwrap()).unwrap().graphs {
            tested.extend(graph.macro_nodes().iter().map(|&node| format!("{:?}", graph.macro_kind(node).unwrap())));
        }
    }
    assert_eq!(tested, kinds);
}

/// Whether some graph or code is not as expected once the phase at `place` does nothing. The phase keeps its name, so
/// that its absence alone fails no test.
fn is_missed(pipeline: &Pipeline, place: usize, files: &[PathBuf]) -> bool {
    let (phase, previous) = (pipeline.phases()[place], pipeline.phases()[place - 1]);
    let idle = Phase { run: |_| Ok(()), ..phase };
    let broken = Runner::new(pipeline.clone().without(phase.name).unwrap().with_after(previous.name, idle).unwrap());
    let whole = Runner::new(pipeline.clone());
    let notices = |file: &PathBuf| {
        broken.run_file(file).is_err_and(|failure| failure.has_mismatch()) && whole.run_file(file).is_ok()
    };
    files.iter().any(notices)
}

#[test]
fn no_optional_phase_can_be_disabled_unnoticed() {
    let pipeline = Pipeline::default();
    for (place, phase) in pipeline.phases().iter().enumerate().filter(|(_, phase)| phase.optional) {
        let mut files = tests_of("");
        // Its own folder is the likeliest to notice, and IR text is the quickest to run.
        files.sort_by_key(|file| (!file.parent().unwrap().ends_with(phase.name), file.extension().unwrap() != "ir"));
        assert!(is_missed(&pipeline, place, &files), "no test of a graph or of code needs {}", phase.name);
    }
}

#[test]
fn naming_a_phase_is_not_noticing_it() {
    let (pipeline, folder) = (Pipeline::default(), tempfile::tempdir().unwrap());
    let file = folder.path().join("t.ir");
    fs::write(&file, "graph f()\n Return\n//> after float_loads: no Load").unwrap();
    assert!(!is_missed(&pipeline, pipeline.position("float_loads").unwrap(), &[file]));
}
