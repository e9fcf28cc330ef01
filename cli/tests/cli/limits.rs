//! Each stated limit of the compiler ends in a second try or in a bail-out that names it.

use crate::support::{Folder, each};

fn with_method(body: &str, more_members: &str) -> Folder {
    let folder = Folder::new();
    folder.assemble(
        "T.class",
        &format!(".class T, .field static s I, .method static f (I[I)V, {body}, .end, {more_members}"),
    );
    folder
}

#[track_caller]
fn passes(limit: &str, body: &str) {
    let ended = with_method(body, "").seaway("compile T.class");
    assert!(ended.status == Some(1) && ended.stderr.contains(&format!("too many {limit} (the limit is")), "{ended:?}");
}

#[test]
fn blocks_of_nested_subroutines() {
    // Each level doubles the copies.
    let level = |i| format!("level{i}: pop, iload_0, ifeq other{i}, jsr level{0}, other{i}: jsr level{0}", i + 1);
    passes("blocks", &format!("jsr level0, {}, level20: return", each(20, level)));
}

#[test]
fn blocks_of_dense_irreducible_flow() {
    let labels: String = (0..40).map(|i| format!("b{i} ")).collect();
    let switch = format!("iinc 0 1, iload_0, tableswitch 0 {labels} default out");
    passes("blocks", &format!("{switch}, {}, out: return", each(40, |i| format!("b{i}: {switch}"))));
}

#[test]
fn edges_to_handlers_of_different_classes() {
    let code = each(1500, |i| format!("try{i}: nop, .catch Missing{i} try{i} end caught"));
    passes("edges between blocks", &format!("{code}, end: return, caught: return"));
}

#[test]
fn handlers_that_others_hide_have_no_edges() {
    let code = each(1500, |i| format!("try{i}: nop, .catch java/lang/Error try{i} end caught"));
    with_method(&format!("{code}, end: return, caught: return"), "").seaway("compile T.class").success();
}

#[test]
fn frame_slots() {
    passes("frame slots", &format!(".limit locals 65535, {}return", "iload_0, putstatic T s I, ".repeat(600)));
}

#[test]
fn nodes() {
    // The subroutine is parsed once for each call.
    let body = "aload_1, iload_0, iaload, istore_0, ".repeat(1000);
    passes("nodes", &format!("{}return, body: astore_2, {body}ret 2", "jsr body, ".repeat(400)));
}

#[test]
fn a_method_that_passes_a_limit_by_inlining_is_compiled_without() {
    let callee = ".method static g (I)V, .limit locals 65535, iload_0, putstatic T s I, return, .end";
    let folder = with_method(&format!("{}return", "iload_0, invokestatic T g (I)V, ".repeat(600)), callee);
    folder.seaway("--verify --stats s.json compile T.class --method T::f").success();
    assert_eq!(folder.json("s.json")["decisions"], serde_json::json!({"retried": 1, "not inlined": 600}));
}

#[test]
fn inlining_ends_at_its_depth() {
    let chain = each(30, |i| format!(".method static g{i} ()V, invokestatic T g{} ()V, return, .end", i + 1));
    let folder = with_method("invokestatic T g0 ()V, return", &chain);
    folder.seaway("--stats s.json compile T.class --method T::f").success();
    assert_eq!(folder.json("s.json")["decisions"], serde_json::json!({"inlined": 24, "not inlined": 1}));
}

#[cfg(serves_hotspot)]
#[test]
fn code_that_the_vm_would_refuse_is_made_again_without_inlining() {
    let folder = Folder::new();
    let callee = ".method static h (I)I, iload_0, newarray int, putstatic T kept [I, iload_0, ireturn, .end";
    let calls = "aload_0, arraylength, invokestatic T h (I)I, pop, ".repeat(6000);
    let large = format!(".method static large ([Ljava/lang/String;)V, {calls}return, .end");
    // The first call links what the callee names.
    let main = ".method public static main ([Ljava/lang/String;)V, iconst_0, invokestatic T h (I)I
        aload_0, invokestatic T large ([Ljava/lang/String;)V, return, .end";
    folder.assemble("T.class", &format!(".class public T, .field static kept [I, {main}, {large}, {callee}"));
    let flags = "-Xcomp -XX:-TieredCompilation -XX:-DontCompileHugeMethods -XX:CompileCommand=compileonly,T::*";
    folder.seaway(&format!("--stats s.json --only T::large java {flags} T")).success();
    let statistics = folder.json("s.json");
    assert!(
        statistics["decisions"]["retried"] == statistics["compiled"] && statistics["compiled"] != 0,
        "{statistics}"
    );
    assert_eq!(statistics["bailouts"], serde_json::json!([]));
}
