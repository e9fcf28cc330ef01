//! What the offline host tells the compiler. These tests need a JDK 25.

use seaway::bytecode::{Instruction, instructions};
use seaway::host::{BoxCache, Classes, Constant, Dispatch, Intrinsic, Isa, MethodId, Methods};
use seaway::lowering::{FieldPlace, Lowering};
use seaway_classfile::jdk::Jdk;
use seaway_classfile::{ClassFile, ClassPath, Source, assemble};
use seaway_offline::{LoadError, OfflineHost};

fn image() -> Source {
    Source::jdk(&Jdk::find().unwrap()).unwrap()
}

/// A host for the JDK and some assembled classes, in whose text a comma also ends a line.
fn host(classes: &[&str]) -> OfflineHost {
    let mut class_path = ClassPath::default();
    for text in classes {
        let bytes = assemble(&text.replace(", ", "\n")).unwrap();
        class_path.push(Source::class(&ClassFile::parse(&bytes).unwrap().name, bytes));
    }
    class_path.push(image());
    OfflineHost::new(class_path, Isa::Sse42)
}

/// A host and its method with this code, which is dead so that it needs no operands.
fn method_with(code: &str) -> (OfflineHost, MethodId) {
    let host = host(&[&format!(".class T, .method static f ()V, return, {code}, .end")]);
    let method = host.methods_of("T").unwrap()[0];
    (host, method)
}

#[test]
fn every_site_of_java_base_is_linked() {
    let host = host(&[]);
    // The holders of method handles' code name classes that the JDK makes at run time.
    for class in image().module("java.base").unwrap().list().unwrap().iter().filter(|class| !class.ends_with("$Holder"))
    {
        for method in host.methods_of(class).unwrap() {
            let info = host.method(method);
            for (bci, instruction, _) in instructions(&info.code.unwrap().bytes).flatten() {
                use Instruction::*;
                let is_linked = match instruction {
                    Invoke(..) => host.link_call(method, bci).is_some(),
                    GetField(_) | PutField(_) | GetStatic(_) | PutStatic(_) => host.link_field(method, bci).is_some(),
                    Constant { index, .. } => host.pool_constant(method, index).is_some(),
                    New(index) | CheckCast(index) | InstanceOf(index) => host.pool_class(method, index).is_some(),
                    _ => true,
                };
                assert!(is_linked, "{} at {bci}: {instruction:?}", info.name);
            }
        }
    }
    assert_eq!(host.missing_classes(), [""; 0]);
}

#[test]
fn calls_are_direct_only_where_nothing_can_override() {
    let link = |call| {
        let (host, method) = method_with(call);
        host.link_call(method, 1).map(|link| (link.dispatch, link.signature.map(|signature| signature.slots())))
    };
    assert_eq!(link("invokevirtual java/lang/String length ()I"), Some((Dispatch::Direct, None)));
    assert_eq!(link("invokevirtual [I clone ()Ljava/lang/Object;"), Some((Dispatch::Direct, None)));
    assert_eq!(link("invokevirtual java/util/ArrayList size ()I"), Some((Dispatch::Virtual, None)));
    assert_eq!(link("invokeinterface java/util/List size ()I"), Some((Dispatch::Interface, None)));
    assert_eq!(
        link("invokevirtual java/lang/invoke/MethodHandle invokeExact (JI)V"),
        Some((Dispatch::Direct, Some(3)))
    );
    assert_eq!(link("invokestatic java/lang/String length ()I"), None);
}

#[test]
fn boxes_fields_and_arrays_are_described() {
    let (host, method) = method_with(
        "invokestatic java/lang/Character valueOf (C)Ljava/lang/Character;, getstatic java/lang/Long MAX_VALUE J",
    );
    let value_of = host.method(host.link_call(method, 1).unwrap().target);
    let Some(Intrinsic::Box(boxing)) = value_of.intrinsic else { panic!("{value_of:?}") };
    let BoxCache::Range { array, low: 0, high: 127 } = boxing.cache else { panic!("{boxing:?}") };
    assert_eq!(host.field_place(boxing.value), Ok(FieldPlace::Instance(12)));
    assert_eq!(host.constant_field(host.link_field(method, 4).unwrap(), None), Some(Constant::Long(i64::MAX)));

    let characters = host.object(array).class;
    assert_eq!((&*host.class(characters).name, host.object(array).length), ("java.lang.Character[]", Some(128)));
    let objects = host.reference_array_class(host.class(characters).superclass.unwrap()).unwrap();
    assert!(host.is_subtype(characters, objects) && !host.is_subtype(objects, characters));
}

#[test]
fn missing_classes_are_named_and_do_not_stop_verification() {
    let user = ".class T, .method static f (LGone;)Ljava/lang/Number;, invokestatic Lost g ()V, aload_0, areturn, .end";
    let host = host(&[user, ".class Orphan, .super Parent"]);
    assert!(host.link_call(host.methods_of("T").unwrap()[0], 0).is_none());
    assert_eq!(host.methods_of("Orphan"), Err(LoadError::NotFound("Parent".into())));
    assert_eq!(host.missing_classes(), ["Gone", "Lost", "Parent"]);
}

#[test]
fn the_compiler_never_sees_bad_classes() {
    let host = host(&[
        ".class A, .super B",
        ".class B, .super A",
        ".class C, .implements java/lang/Number",
        ".class Bad, .method static g ()V, pop, return, .end",
        ".class T, .method static f ()V, invokestatic Bad g ()V, return, .end",
    ]);
    let problem = |class| host.methods_of(class).unwrap_err().to_string();
    assert_eq!(problem("A"), "A.class: the class is its own supertype");
    assert_eq!(problem("C"), "C.class: java/lang/Number cannot be an interface");
    assert!(problem("Bad").contains("Bad::g()V at bci 0"));
    assert!(host.method(host.link_call(host.methods_of("T").unwrap()[0], 0).unwrap().target).code.is_none());
}
