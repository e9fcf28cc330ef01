//! The `core` cases in every mode of the embedded VM.

use super::{CORE, assert_none};

fn check_all(options: &str) {
    let command = format!("run {options}");
    let problems = CORE.problems(&command, |run| {
        let is_as_asked = (run.statistics["compiled"] == 0) == options.contains("interpret");
        (!is_as_asked).then(|| format!("{}\n{}", run.statistics, run.stderr))
    });
    assert_none(&problems, &command);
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
    mixed: "",
    compiled: "--mode compile",
    interpreted_with_forced_collections: "--mode interpret --collect-every 101",
    mixed_with_forced_collections: "--collect-every 7",
    compiled_with_forced_collections: "--mode compile --collect-every 5",
    mixed_without_compressed_references: "--no-compressed-references --collect-every 101",
    compiled_without_compressed_references: "--mode compile --no-compressed-references",
    compiled_without_avx: "--mode compile --isa sse4.2",
    mixed_under_stress: "--stress 1",
    compiled_under_stress: "--stress 2 --mode compile",
    without_fuel: "--fuel 0",
    with_little_fuel: "--fuel 60 --mode compile",
}
