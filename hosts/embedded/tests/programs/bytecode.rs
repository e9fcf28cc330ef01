//! Code that `javac` never emits.

use crate::harness::Program;

/// A program that calls `Odd.run(int, Object)`, which has this body, with many arguments.
fn calling(body: &str) -> Program {
    let class = format!(".class public Odd\n.method public static run (ILjava/lang/Object;)I\n{body}\n.end");
    Program::new().with_assembly(&class).with_java(
        r#"public class Main {
            public static void main(String[] args) {
                Object lock = new Object();
                for (int round = 0; round < 4; round++) {
                    long sum = 0;
                    for (int i = 0; i < 200; i++) {
                        try {
                            sum = sum * 3 + Odd.run(i == 0 ? 5000 + round : i % 9, lock);
                        } catch (RuntimeException | IncompatibleClassChangeError | NoClassDefFoundError e) {
                            sum = sum * 3 + e.getClass().getName().hashCode();
                        }
                    }
                    try {
                        lock.notify();
                    } catch (IllegalMonitorStateException e) {
                        System.out.println("unlocked, " + sum);
                    }
                }
            }
        }"#,
    )
}

#[test]
fn irreducible_loop() {
    let body = "iconst_1\n istore_2\n iload_0\n iconst_1\n iand\n ifeq second
        first: iinc 2 3\n iinc 0 -1\n iload_0\n iflt done
        second: iload_2\n bipush 7\n imul\n istore_2\n iinc 0 -1\n iload_0\n ifge first
        done: iload_2\n ireturn";
    calling(body).check();
}

#[test]
fn nested_subroutines() {
    let body = "iconst_0\n istore_2
        again: jsr outer\n aload_1\n astore 6\n jsr outer\n iinc 0 -1\n iload_0\n ifgt again\n iload_2\n ireturn
        outer: astore_3\n iload_0\n istore 5\n jsr inner\n jsr inner\n iload_2\n iload 5\n ixor\n istore_2\n ret 3
        inner: astore 4\n iconst_2\n newarray int\n arraylength\n iload_2\n iconst_3\n imul\n iadd\n istore_2\n ret 4";
    calling(body).check();
}

#[test]
fn every_stack_shuffle() {
    let body =
        "iload_0\n iconst_2\n iconst_3\n iconst_5\n dup2_x2\n isub\n dup_x2\n imul\n swap\n dup2_x1\n isub\n dup_x1
        iadd\n imul\n i2l\n dup2\n lmul\n dup2_x2\n pop2\n nop\n isub\n i2l\n lsub\n l2i\n ixor\n ireturn";
    calling(body).check();
}

#[test]
fn unbalanced_monitors_are_a_listed_bailout() {
    let body = "aload_1\n monitorenter\n iload_0\n iconst_3\n if_icmpeq leave\n aload_1\n monitorexit
        iload_0\n iconst_4\n if_icmpne leave\n aload_1\n monitorexit
        leave: iload_0\n ireturn";
    let [_, run] = calling(body).check_with_bailouts(&["Odd::run(ILjava/lang/Object;)I"]);
    assert_eq!(run.outcome.bailouts[0].reason, seaway::host::Bailout::UnbalancedLocking);
}

#[test]
fn any_object_passes_as_an_interface_until_it_is_called() {
    let body = "iload_0\n iconst_2\n if_icmpeq call\n ldc string text\n astore_1
        call: aload_1\n invokeinterface java/lang/CharSequence length ()I\n ireturn";
    calling(body).check();
}

#[test]
fn booleans_and_bytes_are_narrowed_in_arrays() {
    let body = "iconst_1\n newarray boolean\n dup\n iconst_0\n iload_0\n bastore\n iconst_0\n baload
        iconst_1\n newarray byte\n dup\n iconst_0\n iload_0\n bastore\n iconst_0\n baload\n iconst_4\n ishl\n iadd\n ireturn";
    calling(body).check();
}

#[test]
fn a_missing_class_fails_only_where_it_is_needed() {
    let body = "aconst_null\n checkcast Missing\n instanceof Missing\n iload_0\n iconst_5\n if_icmpne done
        aload_1\n instanceof Missing\n iadd
        done: ireturn";
    calling(body).check();
}
