//! Writes a program as assembler text. Class version 49 needs no stack maps, and allows `jsr`.

use std::collections::BTreeMap;

use super::types::{Ty, method_descriptor};
use super::{Form, Kind, Local, Method, Node, Program, Relation};

/// The slots that a [`Form`] can have to itself.
const OWN_SLOTS: usize = 4;

const PROLOGUE: &str = "\
.class public super fuzz/Program
.super fuzz/Harness
.method <init> ()V
    aload_0
    invokespecial fuzz/Harness <init> ()V
    return
.end
.method public static main ([Ljava/lang/String;)V
    new fuzz/Program
    dup
    invokespecial fuzz/Program <init> ()V
    aload_0
    invokevirtual fuzz/Harness run ([Ljava/lang/String;)V
    return
.end
";

impl Program {
    /// The text for [`seaway_classfile::assemble`].
    pub fn assembly(&self) -> String {
        let mut text = PROLOGUE.to_owned();
        text.extend(self.fields.iter().map(|(flags, name, ty)| format!(".field {flags} {name} {}\n", ty.descriptor())));
        text.extend(self.methods.iter().map(Writer::method));
        text
    }
}

#[derive(Default)]
struct Writer {
    text: String,
    slots: BTreeMap<usize, usize>,
    free_slot: usize,
    max_slots: usize,
    labels: usize,
    /// The labelled blocks that are open, each with the label after it.
    exits: Vec<(usize, String)>,
}

impl Writer {
    fn method(method: &Method) -> String {
        let mut writer = Writer { free_slot: usize::from(!method.flags.contains("static")), ..Writer::default() };
        for &parameter in &method.parameters {
            writer.declare(parameter);
        }
        let statements =
            if method.body.kind == Kind::Block { &method.body.kids } else { std::slice::from_ref(&method.body) };
        for statement in statements.iter().chain([&method.result]) {
            let is_assignment = matches!(statement.kind, Kind::Store(_));
            for local in statement.descendants().skip(is_assignment.into()).filter_map(Node::local) {
                if writer.declare(local) {
                    writer.value(&local.set(super::build::constant(local.ty, 0)));
                }
            }
            statement.local().map(|local| writer.declare(local));
        }
        writer.value(&method.body);
        writer.value(&method.result);
        let result = method.result.ty;
        writer.line(if result == Ty::Void { "return".into() } else { format!("{}return", result.prefix()) });
        let descriptor = method_descriptor(method.parameters.iter().map(|parameter| parameter.ty), result);
        let (locals, stack) = (writer.max_slots.max(1), stack_bound(&method.body).max(stack_bound(&method.result)));
        let limits = format!("    .limit locals {locals}\n    .limit stack {stack}\n");
        format!(".method {} {} {descriptor}\n{limits}{}.end\n", method.flags, method.name, writer.text)
    }

    /// Gives the local a slot, and says whether it is new.
    fn declare(&mut self, local: Local) -> bool {
        let is_new = !self.slots.contains_key(&local.id);
        if is_new {
            self.slots.insert(local.id, self.free_slot);
            self.free_slot += local.ty.slots();
            self.max_slots = self.max_slots.max(self.free_slot);
        }
        is_new
    }

    fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.text.extend([if line.ends_with(':') { "  " } else { "    " }, line, "\n"]);
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("L{}", self.labels)
    }

    fn value(&mut self, node: &Node) {
        let prefix = node.ty.prefix();
        match node.kind {
            Kind::Integer(_) if node.ty.is_reference() => self.line("aconst_null"),
            Kind::Integer(value) if node.ty == Ty::Long => self.line(format!("ldc2_w long {value}")),
            Kind::Integer(value @ 0..=5) => self.line(format!("iconst_{value}")),
            Kind::Integer(value @ -32768..=32767) => self.line(format!("sipush {value}")),
            Kind::Integer(value) => self.line(format!("ldc_w int {value}")),
            Kind::Fraction(value) if node.ty == Ty::Float => self.line(format!("ldc_w float {:?}", value as f32)),
            Kind::Fraction(value) => self.line(format!("ldc2_w double {value:?}")),
            Kind::Load(local) => self.line(format!("{prefix}load {}", self.slots[&local.id])),
            Kind::Store(local) => {
                self.value(&node.kids[0]);
                self.line(format!("{}store {}", local.ty.prefix(), self.slots[&local.id]));
            }
            Kind::Increment(local, step) => self.line(format!("iinc {} {step}", self.slots[&local.id])),
            Kind::Block => node.kids.iter().for_each(|kid| self.value(kid)),
            Kind::Labelled(id) => {
                let label = self.label();
                self.exits.push((id, label.clone()));
                self.value(&node.kids[0]);
                self.exits.pop();
                self.line(label + ":");
            }
            // Shrinking may have taken the block away, and then there is nothing to leave.
            Kind::Break(id) => {
                if let Some((_, label)) = self.exits.iter().rfind(|exit| exit.0 == id) {
                    self.line(format!("goto {label}"));
                }
            }
            Kind::Form(ref form) => self.form(form, &node.kids),
            Kind::Compare(_) | Kind::Not | Kind::And | Kind::Or => unreachable!("a condition is no value"),
        }
    }

    fn form(&mut self, form: &Form, kids: &[Node]) {
        let first_slot = self.free_slot;
        self.free_slot +=
            (0..OWN_SLOTS).rfind(|slot| form.code.contains(&format!("%{slot}"))).map_or(0, |last| last + 1);
        self.max_slots = self.max_slots.max(self.free_slot);
        let mut code = if form.code.contains('@') { form.code.replace('@', &self.label()) } else { form.code.clone() };
        for slot in first_slot..self.free_slot {
            code = code.replace(&format!("%{}", slot - first_slot), &slot.to_string());
        }
        let kid = |word: &str| &kids[word[1..].parse::<usize>().expect("a template names its kids by number")];
        for line in code.split(',').map(str::trim).filter(|line| !line.is_empty()) {
            match Vec::from_iter(line.split(' '))[..] {
                [word] if word.starts_with('$') => self.value(kid(word)),
                [sense @ ("if" | "unless"), word, label] => self.jump(kid(word), sense == "if", label),
                _ => self.line(line),
            }
        }
        self.free_slot = first_slot;
    }

    /// Goes to `label` if the condition's value is `sense`.
    fn jump(&mut self, test: &Node, sense: bool, label: &str) {
        match test.kind {
            Kind::Compare(relation) => self.compare(relation, &test.kids, sense, label),
            Kind::Not => self.jump(&test.kids[0], !sense, label),
            _ if (test.kind == Kind::Or) == sense => test.kids.iter().for_each(|kid| self.jump(kid, sense, label)),
            _ => {
                let past = self.label();
                self.jump(&test.kids[0], !sense, &past);
                self.jump(&test.kids[1], sense, label);
                self.line(past + ":");
            }
        }
    }

    fn compare(&mut self, relation: Relation, operands: &[Node], sense: bool, label: &str) {
        let name = format!("{:?}", if sense { relation } else { relation.negated() }).to_lowercase();
        let prefix = operands[0].ty.prefix();
        let is_unary = matches!(prefix, 'i' | 'a') && operands[1].kind == Kind::Integer(0);
        operands[..2 - usize::from(is_unary)].iter().for_each(|operand| self.value(operand));
        match prefix {
            'l' => self.line("lcmp"),
            'f' | 'd' if matches!(relation, Relation::Lt | Relation::Le) => self.line(format!("{prefix}cmpg")),
            'f' | 'd' => self.line(format!("{prefix}cmpl")),
            _ => {}
        }
        self.line(match (prefix, is_unary) {
            ('a', true) => format!("if{}null {label}", if name == "eq" { "" } else { "non" }),
            ('i' | 'a', false) => format!("if_{prefix}cmp{name} {label}"),
            _ => format!("if{name} {label}"),
        });
    }
}

/// No less than the operand stack's depth. A form may push a few slots of its own.
fn stack_bound(node: &Node) -> usize {
    let operands: usize = node.kids.iter().filter(|kid| kid.ty.is_value()).map(|kid| kid.ty.slots()).sum();
    operands + node.kids.iter().map(stack_bound).max().unwrap_or(6) + 2 * usize::from(node.ty.is_reference())
}
