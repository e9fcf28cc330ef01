//! Each file of `ir-tests/` as one test case.

fn main() -> std::process::ExitCode {
    seaway_testkit::Runner::default().main(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("ir-tests"))
}
