//! Classes that have changed since their users were compiled, and what the class library lacks.

use crate::harness::Program;

const USER: &str = r#"
    class Holder {
        static int gone, madeInstance, madePrivate, madeFinal;
        static void goneMethod(int[] values, String text) {}
        static void madeInstanceMethod() {}
        void madePrivateMethod() {}
    }
    class Deleted {}
    class MadeAbstract {}
    class MadeInterface { void run() {} }
    class MadeFinal {}
    class BelowFinal extends MadeFinal {}
    class Circular {}
    class Unverifiable {}
    class Garbled {}
    interface Task { void work(); }
    class Lazy implements Task { public void work() {} }
    class Hidden implements Task { public void work() {} }
    interface Left { default void side() {} }
    interface Right {}
    class Torn implements Left, Right {}
    public class Main {
        static void attempt(int kind) {
            switch (kind) {
                case 0 -> Holder.gone++;
                case 1 -> Holder.madeInstance++;
                case 2 -> Holder.madePrivate++;
                case 3 -> Holder.madeFinal++;
                case 4 -> Holder.goneMethod(null, null);
                case 5 -> Holder.madeInstanceMethod();
                case 6 -> new Holder().madePrivateMethod();
                case 7 -> new Deleted();
                case 8 -> new MadeAbstract();
                case 9 -> ((MadeInterface) null).run();
                case 10 -> ((Task) new Lazy()).work();
                case 11 -> new BelowFinal();
                case 12 -> new Circular();
                case 13 -> new Unverifiable();
                case 14 -> new Garbled();
                case 15 -> ((Task) new Hidden()).work();
                case 16 -> new Torn().side();
            }
        }

        public static void main(String[] args) {
            for (int i = 0; i < 17 * 20; i++) {
                try {
                    attempt(i % 17);
                    System.out.println("no error");
                } catch (LinkageError e) {
                    if (i < 17 || i >= 17 * 19) System.out.println(i <= 11 ? e.toString() : e.getClass().getName());
                }
            }
        }
    }"#;

const CONSTRUCTOR: &str = ".method <init> ()V\n aload_0\n invokespecial java/lang/Object <init> ()V\n return\n.end";

#[test]
fn incompatible_changes_give_the_jdks_errors() {
    let changed = [
        format!(
            ".class Holder\n{CONSTRUCTOR}
            .field madeInstance I\n.field private static madePrivate I\n.field static final madeFinal I
            .method madeInstanceMethod ()V\n return\n.end\n.method private madePrivateMethod ()V\n return\n.end"
        ),
        format!(".class abstract MadeAbstract\n{CONSTRUCTOR}"),
        ".class abstract interface MadeInterface".to_owned(),
        format!(".class final MadeFinal\n{CONSTRUCTOR}"),
        ".class Circular\n.super Circular".to_owned(),
        ".class Unverifiable\n.method <init> ()V\n iconst_0\n athrow\n.end".to_owned(),
        format!(".class Lazy\n.implements Task\n{CONSTRUCTOR}"),
        format!(".class Hidden\n.implements Task\n{CONSTRUCTOR}\n.method work ()V\n return\n.end"),
        ".version 52\n.class abstract interface Right\n.method public side ()V\n return\n.end".to_owned(),
    ];
    let program = Program::new().with_java(USER).without("Deleted").with_bytes("Garbled", b"\xca\xfe\xba\xbe\0");
    changed.iter().fold(program, |program, class| program.with_assembly(class)).check();
}

#[test]
fn a_package_private_method_is_overridden_only_from_its_package() {
    let class = |name: &str, parent: &str, access: &str, value: u8, more: &str| {
        format!(
            ".version 52\n.class public {name}\n.super {parent}
            .method public <init> ()V\n aload_0\n invokespecial {parent} <init> ()V\n return\n.end
            .method {access} value ()I\n bipush {value}\n ireturn\n.end
            .method public from{more} ()I\n aload_0\n invokevirtual {name} value ()I\n ireturn\n.end"
        )
    };
    let classes = [
        class("p/A", "java/lang/Object", "", 1, "A"),
        class("q/B", "p/A", "", 2, "B"),
        class("p/C", "q/B", "public", 3, "C"),
        class("q/D", "p/C", "public", 4, "D"),
    ];
    let main = r#"public class Main {
        public static void main(String[] args) {
            for (q.B b : new q.B[] {new q.B(), new p.C(), new q.D()}) System.out.println(b.fromA() + " " + b.fromB());
        }
    }"#;
    classes.iter().fold(Program::new(), |program, class| program.with_assembly(class)).with_java(main).check();
}

#[test]
fn what_the_library_lacks_is_named() {
    let program = Program::new().with_java(
        r#"public class Main {
            public static void main(String[] args) {
                try {
                    "text".getClass().getModule();
                } catch (NoSuchMethodError e) {
                    System.out.println(e.getMessage());
                }
                Thread.yield();
            }
        }"#,
    );
    let run = program.run(|_| {}).unwrap();
    let advice = "(not in the embedded VM's class library; use `seaway java` for a full JDK)";
    assert_eq!(run.stdout, format!("'java.lang.Module java.lang.Class.getModule()' {advice}\n"));
    let error = "java.lang.NoClassDefFoundError: java/lang/Thread, for 'void java.lang.Thread.yield()'";
    assert_eq!(run.stderr, format!("Exception in thread \"main\" {error} {advice}\n\tat Main.main(Main.java:8)\n"));
    assert_eq!(run.outcome.status, 1);
}

#[test]
fn a_hierarchy_past_the_limit_is_refused() {
    let chain = (1..=501).map(|depth| format!(".class public C{depth}\n.super C{}", depth - 1));
    let program =
        chain.fold(Program::new().with_assembly(".class public C0"), |program, class| program.with_assembly(&class));
    let main = ".class public Main\n.method public static main ()V\n iconst_0\n anewarray [LC499;\n ldc class C501\n return\n.end";
    let run = program.with_assembly(main).run(|_| {}).unwrap();
    assert!(
        run.stderr.contains("java.lang.LinkageError: C500 has more than 500 levels of supertypes"),
        "{}",
        run.stderr
    );
}
