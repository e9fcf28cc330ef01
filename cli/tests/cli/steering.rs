//! `--stress` and `--fuel`.

use crate::support::Folder;

#[test]
fn one_seed_gives_one_code() {
    let folder = Folder::new();
    let code = |options: &str| {
        folder.seaway(&format!("{options} compile jrt:/java.base --method 'java.util.TreeMap::*' --emit asm")).success()
    };
    let [plain, first, again, other] = ["", "--stress 1", "--stress 1", "--stress 2"].map(code);
    assert!(first == again && first != other && first != plain);
    assert!(first.contains("trap stress") && !plain.contains("trap stress"));
}

#[test]
fn stress_deoptimizes_for_no_reason_and_changes_no_result() {
    let folder = Folder::with_demo();
    let expected = folder.seaway("run demo.jar").success();
    let mut log = String::new();
    for seed in 0..4 {
        let ended = folder.seaway(&format!("--stress {seed} --print-compilation run demo.jar"));
        log += &ended.stderr;
        assert_eq!(ended.success(), expected);
    }
    assert!(log.lines().any(|line| line.contains("trapped") && line.contains("stress")), "{log}");
}

#[test]
fn bisecting_on_fuel_finds_the_step_that_changes_the_graph() {
    let folder = Folder::new();
    folder.write("f.ir", "graph f(x: int): int\n a = Add x, 1\n b = Mul a, 8\n Return b\n");
    let with = |fuel: usize| folder.seaway(&format!("--verify --fuel {fuel} compile f.ir --emit ir"));
    let enough = Vec::from_iter(0..100).partition_point(|&fuel| with(fuel).success().contains("Mul"));
    let message = with(enough).stderr;
    assert!(message.starts_with("Test::f(I)I ran out of fuel in gvn, after Mul %"), "{message}");
    assert_eq!(with(100).stderr, "");
}
