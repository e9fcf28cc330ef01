//! What the verifier accepts and rejects.

use seaway::bytecode::{Instruction, Invoke, instructions};
use seaway_classfile::ClassFile;
use seaway_classfile::verify::{VerifyError, verify_leniently};

use crate::support::{assembled, java_base, load, verify_with_jdk};

const INFERRED: u16 = 49;
const CHECKED: u16 = 69;

fn verdict(text: &str) -> Result<(), VerifyError<String>> {
    verify_with_jdk(&ClassFile::parse(&assembled(text)).unwrap())
}

/// Checks one method, given as its declaration and code. `problem` is part of the message, or empty for valid code.
#[track_caller]
fn check_in(versions: &[u16], method: &str, problem: &str) {
    for version in versions {
        let class = format!(".version {version}, .class T, .super java/util/AbstractList, .field own I");
        match verdict(&format!("{class}, .method {method}, .end")) {
            Ok(()) => assert!(problem.is_empty(), "version {version} accepts {method}"),
            Err(error) => assert!(!problem.is_empty() && error.to_string().contains(problem), "{method}: {error}"),
        }
    }
}

#[track_caller]
fn check(method: &str, problem: &str) {
    check_in(&[INFERRED, CHECKED], method, problem);
}

#[test]
fn java_base_passes_by_its_stack_maps() {
    let classes = java_base();
    assert!(classes.len() > 7000);
    for name in classes {
        assert_eq!(verify_with_jdk(&load(&name).unwrap()), Ok(()));
    }
}

#[test]
fn java_base_passes_by_inference() {
    for name in java_base() {
        // Version 50 falls back to inference. Calls of interfaces' static and default methods are newer than that.
        let mut class = ClassFile { major_version: 50, ..(*load(&name).unwrap()).clone() };
        let is_too_new = |instruction: Instruction<'_>| {
            matches!(instruction, Instruction::Invoke(Invoke::Static | Invoke::Special, index)
                if class.pool.method(index).unwrap().is_interface)
        };
        for method in &mut class.methods {
            method.code.take_if(|code| instructions(&code.bytecode).any(|decoded| is_too_new(decoded.unwrap().1)));
            method.code.iter_mut().for_each(|code| code.stack_map_table = None);
        }
        assert_eq!(verify_with_jdk(&class), Ok(()));
    }
}

#[test]
fn operands_have_their_types() {
    check("static f (IJ)J, lload_1, iload_0, lshl, lreturn", "");
    check("static f (I)Ljava/lang/Object;, iload_0, areturn", "expected java/lang/Object, found int");
    check("static f (Ljava/lang/Object;)I, iload_0, ireturn", "expected int");
    check("static f (F)V, iinc 0 1, return", "expected int, found float");
    check("static f ()I, iconst_0, iadd, ireturn", "stack is empty");
    check("static f ()V, .limit stack 1, lconst_0, return", "overflows");
    check("static f ()I, return", "cannot return void");
    check("static f ()V, iconst_0, ireturn", "cannot return int");
    check("static f ()V, aload_3, return", "unusable");
    check("static f (Ljava/lang/String;)V, aload_0, athrow", "expected java/lang/Throwable");
    check("static f (I)V, iload_0, monitorenter, return", "found int");
    check("static f ()V, nop", "falls off the end");
}

#[test]
fn longs_and_doubles_stay_whole() {
    for split in ["pop", "dup", "swap", "iconst_0, pop2", "iconst_0, dup_x1", "iconst_0, dup2", "iconst_0, swap"] {
        check(&format!("static f ()V, lconst_0, {split}, return"), "splits");
    }
    check("static f ()V, lconst_0, iconst_0, iconst_0, dup_x2, return", "splits");
    check("static f ()J, iconst_0, lconst_0, dup2_x1, pop2, pop, lreturn", "");
    check("static f (J)J, iconst_0, istore_1, lload_0, lreturn", "expected long");
    check("static f (II)I, lconst_0, lstore_0, iload_1, ireturn", "half of a long");
    check("static f (JJ)J, lconst_0, lstore_1, lload_2, lreturn", "expected long");
    check("static f ()J, iconst_0, iconst_0, lreturn", "expected long");
}

#[test]
fn arrays_have_their_element_types() {
    check("static f ([Z)I, aload_0, iconst_0, baload, ireturn", "");
    check("static f ()Ljava/lang/String;, aconst_null, iconst_0, aaload, areturn", "");
    check("static f ([[I)[Ljava/lang/Cloneable;, aload_0, areturn", "");
    check("static f ([B)I, aload_0, iconst_0, iaload, ireturn", "array of int");
    check("static f ([I)V, aload_0, iconst_0, aconst_null, aastore, return", "array of ref");
    check("static f (Ljava/lang/Object;)I, aload_0, arraylength, ireturn", "expected an array");
    check("static f ([B)[Z, aload_0, areturn", "expected [Z");
    check("static f ([I)[Ljava/lang/Object;, aload_0, areturn", "found [I");
    check("static f ([Ljava/lang/Object;)[Ljava/lang/String;, aload_0, areturn", "expected [Ljava/lang/String;");
    check("static f ([I)Ljava/lang/Runnable;, aload_0, areturn", "found [I");
    check("static f (Ljava/lang/Cloneable;)[I, aload_0, areturn", "expected [I");
}

#[test]
fn static_constraints_hold_in_dead_code_too() {
    for (code, problem) in [
        (".bytes 203", "unknown opcode"),
        (".bytes 17 0", "truncated"),
        (".bytes 167 0 1", "no instruction starts"),
        (".bytes 167 128 0", "no instruction starts"),
        ("lload 15", "out of range"),
        ("ldc2_w int 1", "cannot load"),
        ("ldc long 1", "cannot load"),
        (".bytes 18 0", "not loadable"),
        (".bytes 178 0 1", "not a field"),
        (".bytes 192 255 255", "not a class"),
        ("new [I", "cannot make an array"),
        ("multianewarray [I 2", "2 dimensions"),
        ("multianewarray [I 0", "0 dimensions"),
        (&format!("anewarray {}I", "[".repeat(255)), "256 dimensions"),
        ("x: lookupswitch 1 x 1 x default x", "do not rise"),
        ("invokevirtual T <init> ()V", "cannot call <init>"),
        ("invokevirtual interface java/util/List size ()I", "do not fit"),
        ("a: .bytes 17, b: .bytes 0 0, .catch any a b a", "inside an instruction"),
        ("a: nop, b: nop, .catch java/lang/String a b a", "expected java/lang/Throwable"),
    ] {
        check(&format!("static f ()V, return, {code}"), problem);
    }
}

#[test]
fn objects_are_initialized_once_before_use() {
    let (new, init) = ("new java/lang/Object", "invokespecial java/lang/Object <init> ()V");
    check(&format!("static f ()Ljava/lang/Object;, {new}, dup, astore_0, {init}, aload_0, areturn"), "");
    check(&format!("static f ()Ljava/lang/Object;, {new}, areturn"), "uninitialized object");
    check(&format!("static f ()V, {new}, checkcast T, return"), "uninitialized object");
    check(&format!("static f ()V, {new}, dup, {init}, {init}, return"), "expected an uninitialized");
    check(&format!("static f ()V, new T, {init}, return"), "cannot initialize a T");
    check(&format!("static f ()Ljava/lang/Object;, {new}, {new}, {init}, areturn"), "uninitialized object");
    let retry = format!("static f ()V, n: {new}, astore_0, aload_0, a: {init}, b: return, .catch any a b h");
    check_in(&[INFERRED], &format!("{retry}, h: aload_0, {init}, return"), "unusable");
    check_in(&[CHECKED], &format!("{retry}, h: .frame new:n / java/lang/Throwable, athrow"), "does not fit");
    check_in(&[CHECKED], &format!("static f ()V, return, n: .frame / new:n, {new}, return"), "still an operand");
    check_in(&[CHECKED], &format!("static f ()V, return, n: .frame new:n, {new}, aload_0, return"), "unusable");
}

#[test]
fn constructors_call_another() {
    let call_super = "aload_0, invokespecial java/util/AbstractList <init> ()V";
    check(&format!("<init> ()V, aload_0, iconst_0, putfield T own I, {call_super}, return"), "");
    check("<init> ()V, return", "without calling another");
    check("<init> ()V, aconst_null, astore_0, return", "without calling another");
    check("<init> ()V, aload_0, invokespecial java/lang/Object <init> ()V, return", "cannot initialize this");
    check("<init> ()V, aload_0, iconst_0, putfield T modCount I, return", "uninitialized this");
    check("<init> ()V, aload_0, getfield T own I, return", "uninitialized this");
    let skipping = format!("<init> (I)V, iload_1, ifeq x, {call_super}, x: .frame top, return");
    check_in(&[INFERRED], &skipping, "without calling another");
    check_in(&[CHECKED], &skipping, "not initialized yet");
}

#[test]
fn members_need_the_right_receiver() {
    let (count, clone) = ("java/util/AbstractList modCount I", "java/lang/Object clone ()Ljava/lang/Object;");
    check(&format!("f ()I, aload_0, getfield {count}, ireturn"), "");
    check(&format!("f (Ljava/util/ArrayList;)I, aload_1, getfield {count}, ireturn"), "protected");
    check(&format!("f (Ljava/util/ArrayList;)V, aload_1, iconst_0, putfield {count}, return"), "protected");
    check(&format!("f (Ljava/lang/String;)V, aload_1, invokevirtual {clone}, return"), "protected");
    check(&format!("f ([I)V, aload_1, invokevirtual {clone}, return"), "");
    check("f ()V, new java/util/AbstractList, invokespecial java/util/AbstractList <init> ()V, return", "protected");
    check("f (Ljava/lang/String;)I, aload_1, getfield T own I, ireturn", "expected T");
    check("f ()I, aload_0, invokespecial java/lang/String length ()I, ireturn", "cannot call a method of");
    check("f (Ljava/lang/Object;)I, aload_1, invokespecial java/lang/Object hashCode ()I, ireturn", "expected T");
    check("f (Ljava/lang/Object;)I, aload_1, invokeinterface java/util/List size ()I, ireturn", "");
    check_in(&[CHECKED], "f ()V, aload_0, invokespecial interface java/util/List clear ()V, return", "cannot call");
}

#[test]
fn handlers_see_every_state_of_the_locals() {
    let code = "static f (I)I, a: aconst_null, astore_0, nop, b: iconst_0, ireturn, .catch any a b h";
    check(&format!("{code}, h: .frame int / java/lang/Throwable, iload_0, ireturn"), "expected int");
    check(&format!("{}, h: .frame int / java/lang/Throwable, iload_0, ireturn", code.replace("nop, ", "")), "");
}

#[test]
fn stack_maps_are_needed_and_checked() {
    check_in(&[CHECKED], "static f ()V, goto x, x: return", "no stack map");
    check_in(&[50], "static f ()V, goto x, x: return", "");
    check_in(&[CHECKED], "static f ()V, return, return", "no stack map after");
    check_in(&[CHECKED], "static f (I)V, nop, .frame T, return", "expected T, found int in local 0");
    check_in(&[CHECKED], "static f ()V, iconst_0, goto x, x: .frame, return", "expected 0 operand slots");
    check_in(&[CHECKED], "static f ()V, lconst_0, .frame / top top, pop, return", "unusable");
    check_in(&[CHECKED], "static f ()V, .limit locals 1, return, .frame long, return", "too many");
    check_in(&[CHECKED], "static f ()V, x: return, .frame new:x, return", "where there is none");
    check_in(&[CHECKED], "static f ()V, jsr x, x: .frame / top, return", "jsr and ret");
}

#[test]
fn inference_merges_to_the_common_class() {
    let merge = |first: &str, second: &str, result: &str, problem| {
        let code = "iload_0, ifeq a, aload_1, goto b, a: aload_2, b: areturn";
        check_in(&[INFERRED], &format!("static f (I{first}{second}){result}, {code}"), problem);
    };
    merge("Ljava/lang/Long;", "Ljava/lang/Float;", "Ljava/lang/Number;", "");
    merge("[[Ljava/lang/Long;", "[[Ljava/lang/Float;", "[[Ljava/lang/Number;", "");
    merge("Ljava/lang/Long;", "Ljava/lang/Float;", "Ljava/lang/Long;", "found java/lang/Number");
    merge("[I", "[F", "[I", "found java/lang/Object");
    merge("[[I", "[[F", "[Ljava/lang/Object;", "");
    check_in(&[INFERRED], "static f ()V, x: iconst_0, goto x", "different depths");
    check_in(&[INFERRED], "static f ()V, iconst_0, x: pop, fconst_0, goto x", "different types");
    check_in(&[INFERRED], "static f (I)V, x: iload_0, pop, aconst_null, astore_0, goto x", "expected int");
}

#[test]
fn subroutines_return_their_callers_locals() {
    let callers = "static f ()I, fconst_0, fstore_0, jsr s, fload_0, f2i, istore_0, jsr s, iload_0, ireturn";
    check_in(&[INFERRED, 50], &format!("{callers}, s: astore_1, jsr t, ret 1, t: astore_2, ret 2"), "");
    check_in(&[INFERRED], &format!("{callers}, s: astore_1, aconst_null, astore_0, ret 1"), "expected float");
    check_in(&[INFERRED], &format!("{callers}, s: astore_1, aload_1, athrow"), "a return address");
    check_in(&[INFERRED], "static f (I)V, ret 0", "no return address");
    check_in(&[INFERRED], "static f ()V, jsr s, ret 0, s: astore_0, ret 0", "may have ended");
    check_in(&[INFERRED], "static f ()V, goto x, s: astore_0, ret 0, x: jsr s", "falls off the end");
    check_in(&[INFERRED], "static f ()V, s: jsr s", "different depths");
    check_in(&[INFERRED], "static f ()V, jsr s, return, s: astore_0, jsr s, ret 0", "calls itself");
    check_in(&[INFERRED], "static f (I)V, jsr s, return, s: astore_1, iload_0, ifeq x, ret 1, x: ret 1", "two rets");
    check_in(&[INFERRED], "static f ()V, new T, jsr s, return, s: astore_0, ret 0", "uninitialized");
    let escape = "static f (I)V, jsr s, x: jsr s, return, s: astore_1, jsr t, iload_0, iflt x, jsr t, ret 1";
    check_in(&[INFERRED], &format!("{escape}, t: astore_2, ret 2"), "calls itself");
    let split = "static f ()J, lconst_0, lstore_0, jsr s, lload_0, lreturn, s: astore_1, ret 1";
    check_in(&[INFERRED], split, "expected long");
}

#[test]
fn version_50_does_without_stale_stack_maps_but_not_with_malformed_ones() {
    check_in(&[50], "static f ()V, nop, .frame / int, return", "");
    check_in(&[50], "static f ()V, .limit locals 0, nop, .frame int, return", "malformed");
}

#[test]
fn final_classes_and_methods_stay_final() {
    let problem = |text| verdict(text).unwrap_err().to_string();
    assert_eq!(problem(".class T, .super java/lang/String"), "T: it extends the final class java/lang/String");
    assert!(problem(".class T, .method public notify ()V, return, .end").contains("overrides the final method"));
}

#[test]
fn classes_are_loaded_only_when_needed() {
    check("static f (LMissing;)Ljava/lang/Object;, aload_0, checkcast Other, areturn", "");
    let needed = verdict(".class T, .method static f (LMissing;)Ljava/lang/Number;, aload_0, areturn, .end");
    assert_eq!(needed, Err(VerifyError::Load("Missing".into())));
}

#[test]
fn a_lenient_verifier_assumes_the_best_of_missing_classes_only() {
    let is_accepted = |second| {
        let code = "iload_0, ifeq a, aload_1, goto b, a: aload_2, b: areturn";
        let text = format!(".class T, .method static f (ILjava/lang/Long;{second})Ljava/lang/Number;, {code}, .end");
        verify_leniently(&ClassFile::parse(&assembled(&text)).unwrap(), |name| load(name).ok()).is_ok()
    };
    assert!(is_accepted("LMissing;") && !is_accepted("Ljava/lang/String;") && !is_accepted("I"));
}

#[test]
fn oversized_work_is_refused() {
    let jumps: String = (0..2000).map(|label| format!("goto l{label}, l{label}: ")).collect();
    let method = format!("static f ()V, .limit locals 65535, iconst_0, istore 65000, {jumps} return");
    check_in(&[INFERRED], &method, "too complex");
}
