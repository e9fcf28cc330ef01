//! Common idioms allocate nothing on HotSpot once they are compiled.

use std::process::Command;

use crate::support::{Folder, JDK, finish, repository};

#[test]
fn objects_that_do_not_escape_are_not_allocated() {
    let folder = Folder::new();
    JDK.javac(&folder.path(""), [repository("cli/tests/cli/Allocations.java")]).unwrap();
    for task in ["iterator", "optional", "boxedSum", "vector", "key", "escaping"] {
        let ours = folder.seaway(&format!("--verify java -Xbatch Allocations {task}")).success();
        let mut java = Command::new(JDK.tool("java"));
        let plain = finish(java.args(["-XX:TieredStopAtLevel=1", "Allocations", task]).current_dir(folder.path("")));
        let plain = plain.success();
        let [(sum, bytes), (expected, plain_bytes)] = [&ours, &plain].map(|text| text.trim().split_once(' ').unwrap());
        assert_eq!((sum, bytes == "0"), (expected, task != "escaping"), "{task}: {bytes} bytes");
        assert_ne!(plain_bytes, "0", "{task}");
    }
}
