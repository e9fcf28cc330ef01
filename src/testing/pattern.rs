//! Picks nodes by their op and payload.

use std::fmt;
use std::str::FromStr;

use super::Error;
use crate::host::World;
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
        let (mut graph, mut names) = (graph.clone(), Names::new(world));
        graph.remove_unused();
        let has_words = |&node: &NodeId| {
            let payload = payload(&graph, node, &mut names);
            // `Class::method#2` is one of the methods named `Class::method`.
            let has =
                |wanted: &str| words(&payload).any(|word| word == wanted || word.split('#').next() == Some(wanted));
            self.words.iter().all(|word| has(word))
        };
        graph.nodes().filter(|&node| graph.op(node).name() == self.op).filter(has_words).collect()
    }
}
