//! Methods of any size, as assembler text.

/// A kind of method. Its locals are two ints, an `int[]` and an object, and it returns local 0.
pub struct Shape {
    pub name: &'static str,
    /// How many parts make a method of nearly the largest size that a class file allows.
    pub most_parts: usize,
    body: fn(usize) -> String,
}

pub const CLASS: &str = "Big";

pub const SHAPES: &[Shape] = &[
    Shape { name: "straight", most_parts: 2500, body: |parts| each(parts, straight) },
    Shape { name: "branchy", most_parts: 2000, body: |parts| each(parts, branchy) },
    Shape { name: "loops", most_parts: 2000, body: |parts| each(parts, counted_loop) },
    Shape { name: "allocations", most_parts: 2000, body: |parts| each(parts, allocation) },
    Shape { name: "handlers", most_parts: 2500, body: |parts| each(parts, guarded_call) },
    Shape { name: "nested-loops", most_parts: 2000, body: nested_loops },
    Shape { name: "nested-handlers", most_parts: 2000, body: nested_handlers },
    Shape { name: "switch", most_parts: 2500, body: switch },
];

impl Shape {
    /// A class whose first method has this shape. In the text, a comma also ends a line.
    pub fn class(&self, parts: usize) -> Vec<u8> {
        let body = (self.body)(parts);
        let text = format!(
            ".class {CLASS}, .field value I, .field next Ljava/lang/Object;, .field static kept Ljava/lang/Object;
            .method static run (II[ILjava/lang/Object;)I, {body}, iload_0, ireturn, .end
            .method <init> ()V, aload_0, invokespecial java/lang/Object <init> ()V, return, .end
            .method static native call (I)I, .end"
        );
        seaway_classfile::assemble(&text.replace(", ", "\n")).expect("a shape is well-formed")
    }
}

fn each(parts: usize, part: impl Fn(usize) -> String) -> String {
    (0..parts).map(|index| part(index) + "\n").collect()
}

fn straight(i: usize) -> String {
    format!(
        "iload_0, sipush {i}, imul, aload_2, iload_1, iaload, ixor, istore_0, aload_2, sipush {i}, iload_0, iastore
        iload_1, iload_0, iadd, istore_1"
    )
}

fn branchy(i: usize) -> String {
    format!(
        "iload_0, sipush {i}, if_icmplt else{i}, iload_0, iload_1, ixor, istore_0, goto join{i}
        else{i}: aload_2, iload_0, iaload, iload_1, iadd, istore_1, iinc 0 7, join{i}:"
    )
}

fn counted_loop(i: usize) -> String {
    format!(
        "iconst_0, istore 4, head{i}: iload 4, iload_1, if_icmpge done{i}
        aload_2, iload 4, dup2, iaload, iload_0, iadd, dup, istore_0, iastore, iinc 4 1, goto head{i}, done{i}:"
    )
}

fn allocation(i: usize) -> String {
    let escape = if i.is_multiple_of(2) { "dup, putstatic Big kept Ljava/lang/Object;" } else { "nop" };
    format!(
        "new Big, dup, invokespecial Big <init> ()V, dup, iload_0, putfield Big value I
        dup, iload_1, newarray int, putfield Big next Ljava/lang/Object;, {escape}
        getfield Big value I, iload_1, iadd, istore_0"
    )
}

fn guarded_call(i: usize) -> String {
    format!(
        "try{i}: aload_2, iload_0, iaload, invokestatic Big call (I)I, istore_0, end{i}: goto done{i}
        catch{i}: putstatic Big kept Ljava/lang/Object;, iload_1, sipush {i}, iadd, istore_0, done{i}:
        .catch java/lang/RuntimeException try{i} end{i} catch{i}"
    )
}

fn nested_loops(parts: usize) -> String {
    let tail = |i| format!("aload_2, iload_0, iaload, istore_0, iload_0, iload_1, if_icmplt head{}", parts - 1 - i);
    each(parts, |i| format!("head{i}: iinc 0 1")) + &each(parts, tail)
}

fn nested_handlers(parts: usize) -> String {
    let call = "iload_0, invokestatic Big call (I)I, istore_0";
    let catch = |i| {
        let level = parts - 1 - i;
        format!(
            "end{i}: goto done{i}, catch{i}: pop, iinc 0 1, {call}, done{i}:
            .catch java/lang/RuntimeException try{level} end{i} catch{i}"
        )
    };
    each(parts, |i| format!("try{i}: {call}")) + &each(parts, catch)
}

fn switch(parts: usize) -> String {
    let keys: String = (0..parts).map(|i| format!("{} case{i} ", 1000 * i)).collect();
    let cases = each(parts, |i| format!("case{i}: iload_1, sipush {i}, imul, istore_0, goto done"));
    format!("iload_0, lookupswitch {keys} default done, {cases}, done: iinc 0 1")
}
