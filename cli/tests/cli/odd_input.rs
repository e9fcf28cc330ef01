//! Old and odd but valid input gives the results of the JDK's interpreter, interpreted and compiled, in both hosts.

use std::io::{Cursor, Write};
use std::process::Command;

use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::support::{Folder, JDK, each, finish};

/// Prints a checksum of `Odd.run` over many arguments.
const MAIN: &str = ".class public Main, .method public static main ([Ljava/lang/String;)V
    iconst_0, istore_1, iconst_0, istore_2
    again: iload_1, bipush 31, imul, iload_2, invokestatic Odd run (I)I, iadd, istore_1
    iinc 2 7, iload_2, sipush 12000, if_icmplt again
    getstatic java/lang/System out Ljava/io/PrintStream;, iload_1, invokevirtual java/io/PrintStream println (I)V
    return, .end";

const HOTSPOT: &str = "java -Xbatch -XX:-DontCompileHugeMethods -XX:CompileCommand=quiet \
    -XX:CompileCommand=compileonly,Odd*::* -XX:-TieredCompilation";

/// Runs the program that `launch` names in every way. Those that compile must compile each of `methods`.
fn check(folder: &Folder, launch: &str, methods: &[String]) {
    let mut oracle = Command::new(JDK.tool("java"));
    oracle.arg("-Xint").args(shlex::split(launch).unwrap()).current_dir(folder.path("")).env("LC_ALL", "C.UTF-8");
    let expected = finish(&mut oracle).success();
    let embedded = launch.replace("-jar ", "");
    assert_eq!(folder.seaway(&format!("run --mode interpret {embedded}")).success(), expected);
    for (command, compiles_all) in [
        (format!("run --mode compile {embedded}"), true),
        (format!("run {embedded}"), false),
        (format!("{HOTSPOT} -Xcomp {launch}"), true),
        (format!("{HOTSPOT} -XX:CompileThreshold=300 {launch}"), false),
    ] {
        let options = "--verify --print-compilation --stats s.json --only 'Odd*::*'";
        let ended = finish(folder.command(&format!("{options} {command}")).env("LC_ALL", "C.UTF-8"));
        assert_eq!((ended.status, &ended.stdout), (Some(0), &expected), "{command}: {}", ended.stderr);
        assert_eq!(folder.json("s.json")["bailouts"], json!([]), "{command}");
        for method in methods.iter().filter(|_| compiles_all) {
            let is_compiled = |line: &str| line.contains(&format!("{method}(")) && line.contains(" compiled ");
            assert!(ended.stderr.lines().any(is_compiled), "{command} does not compile {method}: {}", ended.stderr);
        }
    }
}

fn odd_class(body: &str, more_members: &str) -> String {
    format!(".class public Odd, .method public static run (I)I, {body}, .end, {more_members}")
}

fn with_odd_class(body: &str, more_members: &str) -> Folder {
    let folder = Folder::new();
    folder.assemble("Main.class", MAIN);
    folder.assemble("Odd.class", &odd_class(body, more_members));
    folder
}

fn check_body(body: &str) {
    check(&with_odd_class(body, ""), "Main", &["Odd::run".into()]);
}

#[test]
fn every_class_version() {
    let versions = Vec::from_iter(seaway_classfile::MAJOR_VERSIONS);
    let calls = each(versions.len(), |index| format!("invokestatic Odd{} step (I)I", versions[index]));
    let folder = with_odd_class(&format!("iload_0, {calls}, ireturn"), "");
    for version in &versions {
        // Version 50 may do without stack maps, and later ones may not.
        let frame = if *version > 50 { ".frame int" } else { "" };
        let class = format!(
            ".version {version}, .class public Odd{version}, .method public static step (I)I
            iload_0, iconst_3, irem, ifeq join, iinc 0 {version}
            join: {frame}, iload_0, iconst_5, imul, ireturn, .end"
        );
        folder.assemble(&format!("Odd{version}.class"), &class);
    }
    check(&folder, "Main", &Vec::from_iter(versions.iter().map(|version| format!("Odd{version}::step"))));
}

#[test]
fn finally_as_old_compilers_made_it() {
    check_body(
        "iconst_0, istore_1
        outer: inner: bipush 100, iload_0, iconst_5, irem, idiv, istore_1, inner_end: jsr last, goto done
        thrown: astore_2, jsr last, aload_2, athrow
        last: astore_3, try: iload_1, iload_0, iconst_3, irem, idiv, istore_1, try_end: goto leave
        caught: pop, iload_0, iconst_1, iand, ifeq done, iinc 1 9
        leave: jsr_w nested, ret 3
        nested: astore 4, iinc 1 1, ret 4
        outer_end: failed: pop, iinc 1 -50
        done: iload_1, ireturn
        .catch any inner inner_end thrown, .catch java/lang/ArithmeticException try try_end caught
        .catch java/lang/RuntimeException outer last failed",
    );
}

#[test]
fn a_subroutine_that_moves_its_return_address_and_loops() {
    check_body(
        ".limit locals 300, iload_0, jsr sum, istore_2, iload_0, iconst_1, ishr, jsr sum, iload_2, ixor, ireturn
        sum: swap, istore_1, astore 299, iconst_0
        again: iload_1, iadd, iinc 1 -100, iload_1, ifgt again, ret 299",
    );
}

#[test]
fn a_ret_that_leaves_two_subroutines() {
    check_body(
        "iload_0, jsr outer, iload_1, ireturn
        outer: swap, istore_1, astore_2, jsr inner, iinc 1 5, goto leave
        inner: astore_3, iload_0, iconst_1, iand, ifeq leave, ret 3
        leave: ret 2",
    );
}

#[test]
fn a_method_of_the_largest_size() {
    let part = |i| {
        format!("iload_0, sipush {i}, if_icmplt skip{i}, iload_1, iconst_3, imul, iload_0, ixor, istore_1, skip{i}:")
    };
    let padding = "nop, ".repeat(65_535 - 13 * 5040 - 4);
    let folder = with_odd_class(&format!("iload_0, istore_1, {}, {padding}iload_1, ireturn", each(5040, part)), "");
    let class = seaway_classfile::ClassFile::parse(&std::fs::read(folder.path("Odd.class")).unwrap()).unwrap();
    assert_eq!(class.methods[0].code.as_ref().unwrap().bytecode.len(), 65_535);
    check(&folder, "Main", &["Odd::run".into()]);
}

#[test]
fn the_most_arguments() {
    // Each kind as its descriptor, its prefix in mnemonics, and the ways from an int and back to one.
    let kinds = [
        ("I", 'i', "nop", "nop"),
        ("J", 'l', "i2l", "l2i"),
        ("F", 'f', "i2f", "f2i"),
        ("D", 'd', "i2d", "d2i"),
        ("[I", 'a', "bipush 7, iand, newarray int", "arraylength"),
    ];
    let (mut descriptor, mut passing, mut summing, mut slot) = (String::new(), String::new(), String::new(), 0);
    for (kind, prefix, from_int, to_int) in kinds.into_iter().cycle().take(182) {
        descriptor += kind;
        passing += &format!("iload_0, sipush {slot}, iadd, {from_int}, ");
        summing += &format!("bipush 31, imul, {prefix}load {slot}, {to_int}, iadd, ");
        slot += if matches!(kind, "J" | "D") { 2 } else { 1 };
    }
    assert_eq!(slot, 255);
    let callee = format!(".method static many ({descriptor})I, .limit locals 255, iconst_1, {summing}ireturn, .end");
    let caller = format!(".limit stack 260, {passing}invokestatic Odd many ({descriptor})I, ireturn");
    check(&with_odd_class(&caller, &callee), "Main", &["Odd::run".into(), "Odd::many".into()]);
}

#[test]
fn the_most_locals() {
    let local = |i| 65_534 - 300 * i;
    let stores = each(200, |i| format!("iload_0, sipush {i}, imul, istore {}", local(i)));
    let loads = each(200, |i| format!("iload {}, ixor", local(i)));
    check_body(&format!(
        ".limit locals 65535, {stores}
        again: iinc 65534 1000, iinc 0 -3000, iload_0, ifgt again
        try: iconst_1, iload_0, idiv, end: goto sum, caught: pop, iconst_m1
        sum: {loads}, ireturn, .catch any try end caught"
    ));
}

#[test]
fn a_table_switch_of_10_000_cases() {
    // The keys repeat their targets, or the method would pass 64 KB.
    let labels: String = (0..10_000).map(|key| format!("case{} ", key * 7 % 5000)).collect();
    let cases = each(5000, |i| format!("case{i}: sipush {i}, ireturn"));
    check_body(&format!("iload_0, tableswitch 500 {labels} default other, {cases}, other: iconst_m1, ireturn"));
}

#[test]
fn a_lookup_switch_of_nearly_the_largest_size() {
    let pairs: String = (0..8000).map(|i| format!("{} case{} ", 1000 * i - 7000, i % 300)).collect();
    let cases = each(300, |i| format!("case{i}: sipush {i}, ireturn"));
    check_body(&format!(
        "iload_0, sipush 500, imul, lookupswitch {pairs} default other, {cases}, other: iload_0, ireturn"
    ));
}

/// A jar whose classes have Zip64 headers, with `padding` empty entries before its classes.
fn jar(manifest: &str, classes: &[(&str, &str)], padding: usize) -> Vec<u8> {
    let assembled = |text: &str| seaway_classfile::assemble(&text.replace(", ", "\n")).unwrap();
    let manifest = ("META-INF/MANIFEST.MF".to_owned(), format!("Manifest-Version: 1.0\r\n{manifest}\r\n").into_bytes());
    let classes = classes.iter().map(|&(name, text)| (name.to_owned(), assembled(text)));
    let padding = (0..padding).map(|index| (index.to_string(), Vec::new()));
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, bytes) in [manifest].into_iter().chain(padding).chain(classes) {
        let is_class = name.ends_with(".class");
        writer.start_file(name, options.large_file(is_class)).unwrap();
        writer.write_all(&bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn jars_of_every_kind() {
    let folder = Folder::new();
    let [base, current, future] = [1, 21, 26].map(|by| odd_class(&format!("iload_0, bipush {by}, imul, ireturn"), ""));
    let releases = [
        ("Odd.class", &*base),
        ("META-INF/versions/21/Odd.class", &current),
        ("META-INF/versions/26/Odd.class", &future),
    ];
    // More entries than the plain format can count.
    folder.write("mes bibliothèques/größe 64.jar", jar("Multi-Release: true\r\n", &releases, 66_000));
    let manifest = "Main-Class: Main\r\nClass-Path: gone.jar ../mes%20biblio\r\n thèques/gr%C3%B6%C3%9Fe%2064.jar\r\n";
    folder.write("应用 程序/app.jar", jar(manifest, &[("Main.class", MAIN)], 0));
    folder.assemble("plain/Main.class", MAIN);
    for launch in ["-jar '应用 程序/app.jar'", "-cp 'plain:mes bibliothèques/*' Main"] {
        check(&folder, launch, &["Odd::run".into()]);
    }
}
