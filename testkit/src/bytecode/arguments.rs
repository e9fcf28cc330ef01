//! The arguments of calls, as assembler text that pushes them.

use std::fmt::Write as _;

use seaway::host::{JavaKind, Signature};
use seaway_classfile::names::class_of_descriptor;

use super::Class;
use crate::calls::{items, number_bits, split_outside, unquoted};

/// Arrays are nested no deeper than this, which bounds the recursion.
const MAX_DIMENSIONS: usize = 8;

/// Writes arguments for one driver class.
pub(super) struct Arguments<'a> {
    driver: &'a str,
    classes: &'a [Class],
    /// The driver's methods that make arrays. Each call gets new ones.
    pub methods: String,
}

impl<'a> Arguments<'a> {
    pub(super) fn new(driver: &'a str, classes: &'a [Class]) -> Self {
        Self { driver, classes, methods: String::new() }
    }

    /// The code that pushes what `text` spells, if that suits the type with this descriptor.
    pub(super) fn push(&mut self, text: &str, descriptor: &str) -> Option<String> {
        let kind = kind_of(descriptor)?;
        if kind != JavaKind::Reference {
            return number(text, kind);
        } else if text == "null" {
            return Some("aconst_null\n".into());
        } else if let Some(element) = descriptor.strip_prefix('[') {
            return self.array(text.strip_circumfix('[', ']')?, element);
        }
        let make = if let Some(string) = unquoted(text) {
            let units: Vec<_> = string.encode_utf16().map(|unit| unit.to_string()).collect();
            let characters = self.array(&units.join(","), "C")?;
            format!("{characters} invokestatic java/lang/String valueOf ([C)Ljava/lang/String;")
        } else {
            let name = text.strip_prefix("new")?.trim().trim_end_matches("()").replace('.', "/");
            let is_own = self.classes.iter().any(|class| *class.file.name == name);
            (is_own || name.starts_with("java/") && !name.contains('\''))
                .then(|| format!("new '{name}'\n dup\n invokespecial '{name}' <init> ()V"))?
        };
        Some(format!("{make}\n checkcast '{}'\n", class_of_descriptor(descriptor)?))
    }

    /// `text` is `A, B, ...`, `A; LENGTH` or `FROM..TO`.
    fn array(&mut self, text: &str, element: &str) -> Option<String> {
        let kind = kind_of(element).filter(|_| element.matches('[').count() < MAX_DIMENSIONS)?;
        let (make, store) = match kind {
            JavaKind::Reference => (format!("anewarray '{}'", class_of_descriptor(element)?), 'a'),
            JavaKind::Boolean => ("newarray boolean".into(), 'b'),
            _ => (format!("newarray {}", kind.name()), kind.name().chars().next()?),
        };
        let fill = |value: &str| {
            format!(
                "iconst_0\n istore_0\n goto test
                 more: dup\n iload_0\n {value}\n {store}astore\n iinc 0 1
                 test: dup\n arraylength\n iload_0\n if_icmpgt more\n"
            )
        };
        let (length, elements) = if let Some((value, length)) = split_outside(text, ";") {
            (length.trim().parse::<i32>().ok()?, fill(&self.push(value.trim(), element)?))
        } else if let Some((from, to)) = split_outside(text, "..") {
            let [from, to] = [from, to].map(|bound| bound.trim().parse::<i32>().ok());
            let convert = match kind {
                JavaKind::Reference | JavaKind::Boolean => return None,
                JavaKind::Long | JavaKind::Float | JavaKind::Double => format!("i2{store}"),
                _ => String::new(),
            };
            (to?.checked_sub(from?)?, fill(&format!("iload_0\n ldc_w int {}\n iadd\n {convert}", from?)))
        } else {
            let mut set = |(index, item)| {
                Some(format!("dup\n ldc_w int {index}\n {} {store}astore\n", self.push(item, element)?))
            };
            let stores = items(text).enumerate().map(&mut set).collect::<Option<Vec<_>>>()?;
            (stores.len().try_into().ok()?, stores.concat())
        };
        let method = format!("make{} '()[{element}'", self.methods.len());
        _ = writeln!(self.methods, ".method static {method}\n ldc_w int {length}\n {make}\n {elements} areturn\n.end");
        (length >= 0).then(|| format!("invokestatic '{}' {method}\n", self.driver))
    }
}

fn kind_of(descriptor: &str) -> Option<JavaKind> {
    Some(Signature::parse(&format!("(){descriptor}"))?.result)
}

fn number(text: &str, kind: JavaKind) -> Option<String> {
    let bits = number_bits(text, kind)?;
    let (int, long) = (format!("ldc_w int {}\n", bits as i32), format!("ldc2_w long {}\n", bits as i64));
    Some(match kind {
        JavaKind::Long => long,
        JavaKind::Double => long + "invokestatic java/lang/Double longBitsToDouble (J)D\n",
        JavaKind::Float => int + "invokestatic java/lang/Float intBitsToFloat (I)F\n",
        _ => int,
    })
}
