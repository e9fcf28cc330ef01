//! The kernels of the loop benchmark give the interpreter's results, at every length and instruction set.

use std::process::Command;

use seaway::host::Isa;

use crate::support::{Folder, JDK, finish, repository};

#[test]
fn loop_kernels_agree_with_the_interpreter() {
    let folder = Folder::new();
    let sources = ["benches/loops/java/Kernels.java", "benches/turns/Operation.java"].map(repository);
    JDK.javac(&folder.path(""), sources).unwrap();
    let mut java = Command::new(JDK.tool("java"));
    let expected = finish(java.args(["-Xint", "Kernels", "0"]).current_dir(folder.path(""))).success();
    for isa in Isa::ALL.into_iter().filter(|&isa| isa <= Isa::native()).map(Isa::name) {
        let options = format!("--verify --isa {isa} --only Kernels::lambda* --stats stats.json");
        assert_eq!(folder.seaway(&format!("{options} java -Xbatch Kernels 1000")).success(), expected, "{isa}");
        assert!(folder.json("stats.json")["decisions"]["vectorized"].as_u64() >= Some(25), "{isa}");
    }
}
