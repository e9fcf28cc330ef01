//! A compilation as plain data, which needs no host to be read. Its JSON has these names; nodes and blocks are ids.

use serde::Serialize;

use crate::host::Position;

/// One compilation, phase by phase. [`Dump::of`] and [`Recorder`](super::Recorder) make one.
#[derive(Clone, Debug, Serialize)]
pub struct Dump {
    /// The version of Seaway.
    pub version: &'static str,
    /// The method, as in `pkg.Class::name`. In all names here, control characters are written as `\u{1b}`.
    pub method: String,
    /// Its descriptor.
    pub descriptor: String,
    /// The loop header, for on-stack replacement.
    pub osr_bci: Option<u32>,
    /// Why the phase after the last one did not finish.
    pub failure: Option<String>,
    /// The methods of the scopes.
    pub methods: Vec<DumpedMethod>,
    /// The method itself, then each inlined call.
    pub scopes: Vec<DumpedScope>,
    /// The phases that finished.
    pub phases: Vec<DumpedPhase>,
    /// The graphs of the phases. A phase that changes nothing shares the one before.
    pub graphs: Vec<DumpedGraph>,
    /// The machine code, whose nodes and blocks are those of the last graph.
    pub code: Option<DumpedCode>,
}

impl Dump {
    /// The method with its descriptor, and its loop header if it is entered there.
    pub fn title(&self) -> String {
        let entry = self.osr_bci.map(|bci| format!(" at bci {bci}"));
        format!("{}{}{}", self.method, self.descriptor, entry.unwrap_or_default())
    }

    /// The dump as one line of JSON.
    pub fn json(&self) -> String {
        serde_json::to_string(self).expect("a dump has no map")
    }
}

/// A method that was compiled or inlined.
#[derive(Clone, Debug, Serialize)]
pub struct DumpedMethod {
    /// As in `pkg.Class::name`.
    pub name: String,
    /// Its descriptor.
    pub descriptor: String,
    /// Its instructions.
    pub bytecode: Vec<DumpedBytecode>,
}

/// An instruction of bytecode.
#[derive(Clone, Debug, Serialize)]
pub struct DumpedBytecode {
    /// Its offset.
    pub bci: u32,
    /// Its mnemonic and operands.
    pub text: String,
}

/// The compiled method, or one inlined call.
#[derive(Clone, Debug, Serialize)]
pub struct DumpedScope {
    /// The index in [`Dump::methods`].
    pub method: usize,
    /// The call.
    pub caller: Option<Position>,
}

/// A phase that has run.
#[derive(Clone, Debug, Serialize)]
pub struct DumpedPhase {
    /// Its name.
    pub name: &'static str,
    /// What it does.
    pub summary: &'static str,
    /// The index in [`Dump::graphs`] of the graph after it.
    pub graph: usize,
    /// What it decided.
    pub decisions: Vec<DumpedDecision>,
}

/// A [`Decision`](crate::report::Decision).
#[derive(Clone, Debug, Serialize)]
pub struct DumpedDecision {
    /// What was decided.
    pub what: &'static str,
    /// Why.
    pub reason: &'static str,
    /// The method, class or other bytecode that it names.
    pub subject: Option<String>,
    /// The node, which the phase may have removed.
    pub node: Option<usize>,
    /// The bytecode.
    pub position: Position,
}

/// A graph.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DumpedGraph {
    /// By rising id. Those that nothing needs are left out.
    pub nodes: Vec<DumpedNode>,
    /// In reverse postorder. A broken graph has none.
    pub blocks: Vec<DumpedBlock>,
}

impl DumpedGraph {
    /// The node with this id.
    pub fn node(&self, id: usize) -> Option<&DumpedNode> {
        self.nodes.binary_search_by_key(&id, |node| node.id).ok().map(|index| &self.nodes[index])
    }
}

/// A node.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DumpedNode {
    /// The same in every phase, and never used again.
    pub id: usize,
    /// The name of its op.
    pub op: &'static str,
    /// Its payload in IR text, without the parentheses.
    pub payload: String,
    /// Its line of IR text.
    pub text: String,
    /// Its type in IR text.
    #[serde(rename = "type")]
    pub ty: String,
    /// `control`, `memory`, `data`, `state` or `constant`.
    pub category: &'static str,
    /// Whether it is on the control chain.
    pub fixed: bool,
    /// Whether it is a macro node.
    #[serde(rename = "macro")]
    pub is_macro: bool,
    /// The bytecode that it came from.
    pub position: Position,
    /// The block that it is scheduled in.
    pub block: Option<usize>,
    /// The inputs that are present.
    pub inputs: Vec<DumpedInput>,
}

/// An edge, seen from its user.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DumpedInput {
    /// The node used.
    pub node: usize,
    /// Which input it is.
    pub slot: usize,
    /// `control`, `pin`, `memory`, `owner`, `state` or `value`.
    pub role: &'static str,
}

/// A block.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DumpedBlock {
    /// The id of its first node.
    pub id: usize,
    /// How often it runs for each run of the code.
    pub frequency: f64,
    /// The header of the innermost loop around it, which may be itself.
    #[serde(rename = "loop")]
    pub loop_header: Option<usize>,
    /// How many loops are around it.
    pub depth: u32,
    /// In the order of its merge's inputs.
    pub predecessors: Vec<usize>,
    /// True before false, cases by number, a return before an exception.
    pub successors: Vec<usize>,
    /// In the order in which they run, without states and without the constants that IR text writes in place.
    pub nodes: Vec<usize>,
}

/// Machine code.
#[derive(Clone, Debug, Serialize)]
pub struct DumpedCode {
    /// Its size.
    pub bytes: usize,
    /// The size of its frame.
    pub frame_bytes: u32,
    /// Its disassembly.
    pub lines: Vec<CodeLine>,
}

/// A line of disassembly.
#[derive(Clone, Debug, Serialize)]
pub struct CodeLine {
    /// What it holds.
    pub kind: LineKind,
    /// The offset in the code.
    pub pc: u32,
    /// The line.
    pub text: String,
    /// The node that the code was made for.
    pub node: Option<usize>,
    /// The block that the code was made for.
    pub block: Option<usize>,
    /// The bytecode that the code was made for.
    pub position: Option<Position>,
}

/// The sorts of [`CodeLine`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LineKind {
    /// An instruction.
    Instruction,
    /// The start of a block, or another place that is jumped to.
    Label,
    /// What the code's tables say of this place.
    Note,
    /// Constants and jump tables.
    Data,
}

/// `name` with the characters that a terminal would obey or that XML cannot hold written as escapes.
pub(super) fn visible(name: &str) -> String {
    let is_hidden = |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
    name.chars().map(|c| if is_hidden(c) { c.escape_unicode().to_string() } else { c.into() }).collect()
}
