//! Where HotSpot can be served, links the executable so that it is also the shared library that the VM loads.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=exports.map");
    println!("cargo::rustc-check-cfg=cfg(serves_hotspot)");
    if env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        println!("cargo::rustc-cfg=serves_hotspot");
        let exports = format!("--version-script={}/exports.map", env!("CARGO_MANIFEST_DIR"));
        // `-shared` leaves out the start-up code, so it is named again.
        for argument in ["-shared", "-l:Scrt1.o", "-Wl,-e,_start,-z,defs", "-Xlinker", &exports] {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
}
