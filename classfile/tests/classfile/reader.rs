//! What the reader finds in a class, and what it refuses.

use std::fs;

use seaway::bytecode::{Instruction, instructions};
use seaway_classfile::{ClassFile, Constant, FormatError, ReferenceKind, Source, assemble};

use crate::support::{IMAGE, JDK, assembled};

const SOURCE: &str = r#"sealed interface Outer {
    long BIG = 1L << 40;
    String ODD = "\0é😀\uD800";
    record Pair(int left, String right) implements Outer {}
    static Runnable make() {
        try {
            return () -> {};
        } catch (Error error) {
            return null;
        }
    }
}"#;

#[test]
fn reads_what_javac_writes() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("Outer.java");
    fs::write(&source, SOURCE).unwrap();
    JDK.javac(folder.path(), ["-g".as_ref(), source.as_os_str()]).unwrap();
    let read = |name| ClassFile::parse(&Source::open(folder.path()).unwrap().find(name).unwrap().unwrap()).unwrap();
    let (outer, pair) = (read("Outer"), read("Outer$Pair"));

    assert_eq!(outer.source_file.as_deref(), Some("Outer.java"));
    assert_eq!(outer.permitted_subclasses, Some(vec![pair.name.clone()]));
    assert_eq!((&outer.nest_members[0], pair.nest_host.as_ref()), (&pair.name, Some(&outer.name)));
    assert_eq!(pair.inner_classes[0].simple_name.as_deref(), Some("Pair"));
    assert_eq!(&*pair.record_components.unwrap()[1].descriptor, "Ljava/lang/String;");
    assert_eq!(outer.pool.get(outer.fields[0].constant_value.unwrap()), &Constant::Long(1 << 40));
    let odd = outer.pool.string(outer.fields[1].constant_value.unwrap()).unwrap();
    assert_eq!(odd.to_utf16(), [0, 0xe9, 0xd83d, 0xde00, 0xd800]);

    let bootstrap = &outer.bootstrap_methods[0].method;
    assert_eq!((bootstrap.kind, &*bootstrap.member.name), (ReferenceKind::InvokeStatic, "metafactory"));
    let code = outer.methods[outer.method_index("make", "()Ljava/lang/Runnable;").unwrap()].code.as_ref().unwrap();
    assert_eq!([0, 5, 6, 7, 8].map(|bci| code.line_at(bci).unwrap()), [7, 7, 8, 9, 9]);
    assert_eq!(&**outer.pool.class(code.handlers[0].catch_type.unwrap()).unwrap(), "java/lang/Error");
}

#[test]
fn reads_every_class_of_the_jdk() {
    for name in IMAGE.list().unwrap() {
        let class = ClassFile::parse(&IMAGE.find(&name).unwrap().unwrap());
        assert_eq!(class.map(|class| class.name.to_string()), Ok(name));
    }
}

#[test]
fn format_rules_are_checked() {
    let slots_255 = "I".repeat(255);
    for (text, problem) in [
        (".version 70, .class T", "version 70.0"),
        (".version 44, .class T", "version 44.0"),
        (".class a.b", "not a valid class name"),
        (".class a//b", "not a valid class name"),
        (".class [I", "array type"),
        (".class final abstract T", "illegal flags"),
        (".version 69, .class module T", "module"),
        (".class java/lang/Object", "without a superclass"),
        (".class interface T, .super java/lang/Number", "interface's superclass"),
        (".class T, .implements I, .implements I", "listed twice"),
        (".class T, .field x V", "not a valid field descriptor"),
        (".class T, .field x L;", "not a valid field descriptor"),
        (&format!(".class T, .field x {}I", "[".repeat(256)), "not a valid field descriptor"),
        (".class T, .field x I, .field static x I", "declared twice"),
        (".class T, .field public private x I", "illegal flags"),
        (".class interface T, .field x I", "illegal flags"),
        (".class T, .method native <x> ()V, .end", "not a valid method name"),
        (".class T, .method <init> ()I, return, .end", "cannot have the descriptor"),
        (".class T, .method static <init> ()V, return, .end", "illegal flags"),
        (".class T, .method abstract static f ()V, .end", "illegal flags"),
        (".class T, .method f ()V, .end", "must have code"),
        (".class T, .method native f ()V, return, .end", "must have code"),
        (".class T, .method f (J)V, .limit locals 2, return, .end", "do not fit its locals"),
        (&format!(".class T, .method native f ({slots_255})V, .end"), "do not fit its locals"),
        (".class T, .method f ()V, a: return, .catch any a a a, .end", "empty range"),
        (".class T, .method f ()V, return, .line 1, .end", "outside the code"),
        (".class T, .method f ()V, getstatic T x ()V, .end", "not a valid field descriptor"),
        (".class T, .method f ()V, invokestatic T <clinit> ()V, .end", "class initializer"),
    ] {
        let error = ClassFile::parse(&assembled(text)).map(drop).expect_err(text);
        assert!(error.to_string().contains(problem), "{text}: {error}");
    }
    assert!(ClassFile::parse(&assembled(&format!(".class T, .method static native f ({slots_255})V, .end"))).is_ok());
    let padded = [assembled(".class T"), vec![0]].concat();
    std::assert_matches!(ClassFile::parse(&padded), Err(FormatError::Malformed(_)));
}

#[test]
fn the_assembler_encodes_operands() {
    let code = "a: iload 300, iinc 1 -200, jsr_w a, b: tableswitch -1 a b default b, newarray long, ldc string 'é\0€'";
    let class = ClassFile::parse(&assembled(&format!(".class T, .method f ()V, {code}, .end"))).unwrap();
    let bytecode = &class.methods[0].code.as_ref().unwrap().bytecode;
    let decoded: Vec<_> = instructions(bytecode).map(|decoded| decoded.unwrap().1).collect();
    let [
        Instruction::Load(_, 300),
        increment,
        jsr,
        Instruction::Switch(switch),
        array,
        Instruction::Constant { index, .. },
    ] = decoded[..]
    else {
        panic!("{decoded:?}")
    };
    assert_eq!((increment, jsr), (Instruction::Increment { local: 1, by: -200 }, Instruction::Jsr(0)));
    assert_eq!((switch.cases().collect(), switch.default), (vec![(-1, 0), (0, 15)], 15));
    assert_eq!(array, Instruction::NewPrimitiveArray(seaway::host::JavaKind::Long));
    assert_eq!(&**class.pool.string(index).unwrap().text(), "é\0€");
}

#[test]
fn the_assembler_names_the_line_of_a_mistake() {
    let error = assemble("\u{feff}.class T\r\n\r\n.method f ()V # comment\r\nbipush\r\n.end").unwrap_err();
    assert_eq!(error.to_string(), "line 4: these are not the operands of bipush");
}
