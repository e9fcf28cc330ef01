//! What each phase changed, as text.

use super::dump::{Dump, DumpedDecision, DumpedGraph, DumpedNode};

/// For each phase: its decisions, and the lines of the nodes that it removed (`-`), added (`+`) or changed (both).
/// Nodes are matched by id, so one that has only moved is not shown. Of the first phase there is just the count.
pub fn diff(dump: &Dump) -> String {
    let mut text = format!("# {}\n", dump.title());
    let mut before = None;
    for phase in &dump.phases {
        let after = &dump.graphs[phase.graph];
        let (summary, lines) = match before.replace(after) {
            Some(before) => changes(before, after),
            None => (format!("{} nodes", written(after).count()), String::new()),
        };
        text += &format!("@@ {}: {summary}\n", phase.name);
        text.extend(phase.decisions.iter().map(|decision| describe(decision, dump)));
        text += &lines;
    }
    text.extend(dump.failure.iter().map(|failure| format!("@@ failed: {failure}\n")));
    text
}

/// The nodes that have a line of their own in IR text.
fn written(graph: &DumpedGraph) -> impl Iterator<Item = &DumpedNode> {
    graph.nodes.iter().filter(|node| node.op != "Const")
}

fn changes(before: &DumpedGraph, after: &DumpedGraph) -> (String, String) {
    let mut ids: Vec<_> = written(before).chain(written(after)).map(|node| node.id).collect();
    ids.sort_unstable();
    ids.dedup();
    let (mut lines, [mut removed, mut added, mut changed]) = (String::new(), [0; 3]);
    for id in ids {
        let [old, new] = [before, after].map(|graph| graph.node(id).map(|node| &node.text));
        *match (old, new) {
            _ if old == new => continue,
            (_, None) => &mut removed,
            (None, _) => &mut added,
            _ => &mut changed,
        } += 1;
        lines.extend(old.map(|old| format!("- {old}\n")).into_iter().chain(new.map(|new| format!("+ {new}\n"))));
    }
    let summary = format!("{removed} removed, {added} added, {changed} changed");
    (if lines.is_empty() { "no change".into() } else { summary }, lines)
}

fn describe(decision: &DumpedDecision, dump: &Dump) -> String {
    let DumpedDecision { what, reason, subject, node, position } = decision;
    let method = &dump.methods[dump.scopes[position.scope as usize].method].name;
    let node = node.map(|node| format!(" %{node}")).unwrap_or_default();
    let subject = subject.as_ref().map(|subject| format!(" ({subject})")).unwrap_or_default();
    format!("# {method} @{}{node}: {what}, {reason}{subject}\n", position.bci)
}
