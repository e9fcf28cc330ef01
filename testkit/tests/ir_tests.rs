//! Each file of `ir-tests/` as one test case.

use std::path::Path;

use libtest_mimic::{Arguments, Trial};

fn main() -> Result<std::process::ExitCode, seaway_testkit::Failure> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("ir-tests");
    let trials = seaway_testkit::find_tests(std::slice::from_ref(&root))?.into_iter().map(|file| {
        let name = file.strip_prefix(&root).unwrap_or(&file).display().to_string();
        Trial::test(name, move || Ok(seaway_testkit::run_file(&file)?))
    });
    Ok(libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code())
}
