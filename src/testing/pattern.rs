//! Picks nodes by their op and payload.

use std::fmt;
use std::str::FromStr;

use super::Error;
use crate::host::{Reason, World};
use crate::ir::{Graph, NodeId, OpInfo};
use crate::text::{Names, payload, unknown_name};

/// The name of an op, as in `Add`, and perhaps words that its payload must have in IR text, as in `Guard(null_check)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    op: &'static str,
    words: Vec<String>,
}

fn words(payload: &str) -> impl Iterator<Item = &str> {
    payload.split(['(', ')', ',', ' ', '\t']).filter(|word| !word.is_empty())
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, payload) = text.trim().split_at(text.trim().find('(').unwrap_or(text.trim().len()));
        let name = name.trim_end();
        let names = || OpInfo::all().iter().map(|info| info.name);
        let op = names().find(|&op| op == name).ok_or_else(|| Error::Spelling(unknown_name("op", name, names())))?;
        if !payload.is_empty() && !payload.ends_with(')') {
            return Err(Error::Spelling(format!("`{}` does not end in `)`", text.trim())));
        }
        Ok(Self { op, words: words(payload).map(String::from).collect() })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.has_words() { write!(f, "{}({})", self.op, self.words.join(" ")) } else { f.write_str(self.op) }
    }
}

impl Pattern {
    /// Whether it asks anything of the payload.
    pub fn has_words(&self) -> bool {
        !self.words.is_empty()
    }

    /// The nodes that match, oldest first. Those that no fixed node needs do not count.
    pub fn find(&self, graph: &Graph, world: &World<'_>) -> Vec<NodeId> {
        describe_nodes(graph, world).iter().filter(|node| self.matches(node)).map(|node| node.id).collect()
    }

    pub(super) fn matches(&self, node: &Described) -> bool {
        node.op == self.op && self.words.iter().all(|word| has_word(&node.payload, word))
    }

    /// Whether it is no misspelling even if no node matches: it has no word, or a reason to trap, or a method that is
    /// inlined in `graph`.
    pub(super) fn is_surely_spelled_right(&self, graph: &str) -> bool {
        match (self.op, &self.words[..]) {
            ("Guard" | "Deoptimize", [word]) => Reason::ALL.iter().any(|reason| reason.name() == word),
            ("Call" | "Invoke", [word]) => graph.lines().any(|line| line.starts_with("scope ") && has_word(line, word)),
            (_, words) => words.is_empty(),
        }
    }
}

/// `Class::method#2` is one of the methods named `Class::method`.
fn has_word(text: &str, wanted: &str) -> bool {
    words(text).any(|word| word == wanted || word.split('#').next() == Some(wanted))
}

/// What a pattern can ask of a node.
#[derive(Clone, Debug)]
pub(super) struct Described {
    id: NodeId,
    op: &'static str,
    payload: String,
}

/// The nodes that some fixed node needs.
pub(super) fn describe_nodes(graph: &Graph, world: &World<'_>) -> Vec<Described> {
    let (mut graph, mut names) = (graph.clone(), Names::new(world));
    graph.remove_unused();
    graph
        .nodes()
        .map(|id| Described { id, op: graph.op(id).name(), payload: payload(&graph, id, &mut names) })
        .collect()
}
