//! The programs in `tests/cases/core`, in every mode of the embedded VM and under every checker.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;

use crate::support::{Folder, JDK, finish, repository};

static SOURCES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let files = repository("tests/cases/core").read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "java")).collect()
});

static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cases");
    JDK.javac(&folder, &*SOURCES).unwrap();
    folder
});

/// What is wrong with one run of a case.
fn problem(source: &Path, options: &str) -> Option<String> {
    let (name, text) = (source.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(source).unwrap());
    let status = text.lines().find_map(|line| line.strip_prefix("// Exit status: ")).map_or(0, |n| n.parse().unwrap());
    let expected = fs::read_to_string(source.with_extension("expected")).unwrap();

    let folder = Folder::new();
    let ended = finish(folder.command(&format!("--verify --stats s.json run {options} -cp")).arg(&*CLASSES).arg(name));
    if ended.status != Some(status) || !ended.stdout.lines().eq(expected.lines()) {
        return Some(format!(
            "{name}: status {:?}\n{}expected:\n{expected}{}",
            ended.status, ended.stdout, ended.stderr
        ));
    }
    let statistics = folder.json("s.json");
    let is_as_asked = (statistics["compiled"] == 0) == options.contains("interpret");
    (!is_as_asked || statistics["bailouts"] != serde_json::json!([])).then(|| format!("{name}: {statistics}"))
}

fn check_all(options: &str) {
    assert!(!SOURCES.is_empty() && CLASSES.is_dir());
    let problems: Vec<_> = SOURCES.par_iter().filter_map(|source| problem(source, options)).collect();
    assert!(problems.is_empty(), "{} cases fail with `run {options}`:\n{}", problems.len(), problems.join("\n"));
}

macro_rules! in_modes {
    ($($test:ident: $options:literal,)*) => {$(
        #[test]
        fn $test() {
            check_all($options);
        }
    )*};
}

in_modes! {
    interpreted: "--mode interpret",
    mixed: "",
    compiled: "--mode compile",
    interpreted_with_forced_collections: "--mode interpret --collect-every 101",
    mixed_with_forced_collections: "--collect-every 7",
    compiled_with_forced_collections: "--mode compile --collect-every 5",
    mixed_without_compressed_references: "--no-compressed-references --collect-every 101",
    compiled_without_compressed_references: "--mode compile --no-compressed-references",
    compiled_without_avx: "--mode compile --isa sse4.2",
}
