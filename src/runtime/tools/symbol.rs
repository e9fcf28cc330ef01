//! A piece of code as the tools see it: its name, its source lines and its frames.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::unwind::{FrameShape, Unwinding};
use crate::host::{CompiledMethod, MethodId, Position};

/// Stands in for a name that is empty or missing.
const UNKNOWN: &str = "unknown";

/// What a VM knows of a method's source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MethodSource {
    /// The name to show, as in `pkg.Class::method(I)V`.
    pub name: String,
    /// The source file, as in `pkg/Class.java`.
    pub file: Option<String>,
    /// The bci at which each line starts, and its number, in any order.
    pub lines: Vec<(u32, u32)>,
}

impl MethodSource {
    /// From what a class file holds. `class` is spelled as in `pkg/Class`, and `file` has no folder.
    pub fn new(class: &str, method: &str, descriptor: &str, file: Option<&str>, lines: Vec<(u32, u32)>) -> Self {
        let package = &class[..class.rfind('/').map_or(0, |slash| slash + 1)];
        let name = format!("{}::{method}{descriptor}", class.replace('/', "."));
        Self { name, file: file.map(|file| format!("{package}{file}")), lines }
    }
}

/// A [`MethodSource`] that is fit to be written.
#[derive(Debug)]
pub(super) struct Method {
    pub name: String,
    pub file: String,
    lines: Vec<(u32, u32)>,
}

impl Method {
    fn new(MethodSource { name, file, mut lines }: MethodSource) -> Self {
        lines.sort_by_key(|&(bci, _)| bci);
        Self { name: printable(&name), file: printable(file.as_deref().unwrap_or_default()), lines }
    }
}

/// Escapes control characters, which would end a name or a record.
fn printable(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    if text.is_empty() { UNKNOWN.into() } else { text.chars().map(escape).collect() }
}

/// A compiled method or a stub, wherever it may be installed.
#[derive(Debug)]
pub struct Symbol {
    pub(super) name: String,
    /// The bytes of instructions, without the data that follows them.
    pub(super) size: u32,
    pub(super) unwinding: Unwinding,
    /// The method itself and each inlined one, with its call. A stub has none.
    pub(super) scopes: Vec<(Rc<Method>, Option<Position>)>,
    positions: Vec<(u32, Position)>,
}

impl Symbol {
    /// Describes `code`, asking `source` once about each method in it.
    pub fn method(code: &CompiledMethod, mut source: impl FnMut(MethodId) -> MethodSource) -> Self {
        let mut methods = FxHashMap::default();
        let mut method = |id| methods.entry(id).or_insert_with(|| Rc::new(Method::new(source(id)))).clone();
        let root = method(code.request.method);
        let instructions = &code.code[..code.instruction_bytes as usize];
        let unwinding = Unwinding::of(instructions, FrameShape::Fixed(code.frame.size), &[]);

        // Out-of-line code follows the last position, and belongs to the instruction that branches to it.
        let mut positions = code.positions.clone();
        for &(target, branch) in &unwinding.forward_branches {
            if positions.last().is_some_and(|&(last, _)| last < target) {
                let after = positions.partition_point(|&(pc, _)| pc <= branch);
                positions.extend(positions[..after].last().map(|&(_, position)| (target, position)));
            }
        }
        Self {
            name: code.request.osr_bci.map_or_else(|| root.name.clone(), |bci| format!("{} [osr {bci}]", root.name)),
            size: code.instruction_bytes,
            unwinding,
            scopes: code.scopes.iter().map(|scope| (method(scope.method), scope.caller)).collect(),
            positions,
        }
    }

    /// Describes instructions that are entered with a return address on top of the stack, and have no source.
    pub fn stub(name: &str, instructions: &[u8]) -> Self {
        Self::stub_with(name, instructions, FrameShape::EMPTY, &[])
    }

    /// The same, with the shapes that [`Unwinding::of`] takes.
    pub(in crate::runtime) fn stub_with(
        name: &str,
        instructions: &[u8],
        body: FrameShape,
        entries: &[(u32, FrameShape)],
    ) -> Self {
        Self {
            name: printable(&format!("seaway::{name}")),
            size: instructions.len() as u32,
            unwinding: Unwinding::of(instructions, body, entries),
            scopes: Vec::new(),
            positions: Vec::new(),
        }
    }

    /// The runs of instructions that have one position, by rising pc.
    pub(super) fn runs(&self) -> impl Iterator<Item = (Range<u32>, Position)> {
        let ends = self.positions.iter().skip(1).map(|&(pc, _)| pc).chain([self.size]);
        let runs = self.positions.iter().zip(ends).map(|(&(start, position), end)| (start..end, position));
        runs.filter(|(run, position)| !run.is_empty() && (position.scope as usize) < self.scopes.len())
    }

    /// The file and line of a position. Line 0 is an unknown one.
    pub(super) fn line(&self, Position { scope, bci }: Position) -> (&str, u32) {
        let method = &self.scopes[scope as usize].0;
        let after = method.lines.partition_point(|&(start, _)| start <= bci);
        (&method.file, method.lines[..after].last().map_or(0, |&(_, line)| line))
    }

    /// The pcs at which the file or line of the innermost method changes.
    pub(super) fn lines(&self) -> Vec<(u32, (&str, u32))> {
        let mut lines: Vec<_> = self.runs().map(|(run, position)| (run.start, self.line(position))).collect();
        lines.dedup_by_key(|&mut (_, line)| line);
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keep_all_but_control_characters() {
        assert_eq!(printable("a b\n\r\0é"), r"a b\n\r\u{0}é");
        assert_eq!(printable(""), UNKNOWN);
    }

    #[test]
    fn a_source_file_is_in_the_folder_of_its_package() {
        let source = |class| MethodSource::new(class, "m", "()V", Some("C.java"), Vec::new());
        assert_eq!((&*source("a/b/C$D").name, source("a/b/C$D").file), ("a.b.C$D::m()V", Some("a/b/C.java".into())));
        assert_eq!(source("C").file, Some("C.java".into()));
    }
}
