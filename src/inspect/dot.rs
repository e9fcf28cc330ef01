//! A graph for Graphviz.

use super::dump::{Dump, DumpedGraph, DumpedInput, DumpedNode};

/// Graphviz refuses longer strings than 16,384 bytes, and nobody reads even this many characters in a box.
const MAX_LABEL: usize = 200;

/// The last graph of `dump` in the DOT language. Edges run from a node to its users, and constants are repeated at each.
pub fn dot(dump: &Dump) -> String {
    let phase = dump.phases.last();
    let title = format!("{} after {}", dump.title(), phase.map_or("nothing", |phase| phase.name));
    let mut text = format!("digraph {{\n  label={} labelloc=t fontname=sans\n", label(&title));
    text +=
        "  node [fontname=monospace fontsize=10 shape=box style=\"filled,rounded\" margin=\"0.08,0.04\" height=0.2]\n";
    text += "  edge [fontname=monospace fontsize=8 arrowsize=0.6]\n";
    if let Some(graph) = phase.map(|phase| &dump.graphs[phase.graph]) {
        for node in graph.nodes.iter().filter(|node| node.category != "constant") {
            text += &statement(&format!("n{}", node.id), node);
            text.extend(node.inputs.iter().map(|input| edge(graph, node, input)));
        }
    }
    text + "}\n"
}

fn statement(name: &str, node: &DumpedNode) -> String {
    let colour = match node.category {
        "control" => "#fde2dd",
        "memory" => "#dbe9fb",
        "data" => "#e1f3dc",
        _ => "#f2f2f2",
    };
    let caption = match node.op {
        "Const" => node.payload.clone(),
        op if node.payload.is_empty() => format!("%{} {op}", node.id),
        op => format!("%{} {op}({})", node.id, node.payload),
    };
    let frame = if node.is_macro { " peripheries=2" } else { "" };
    format!("  {name} [label={} fillcolor=\"{colour}\"{frame}]\n", label(&caption))
}

fn edge(graph: &DumpedGraph, user: &DumpedNode, input: &DumpedInput) -> String {
    let (mut text, mut source) = (String::new(), format!("n{}", input.node));
    if let Some(constant) = graph.node(input.node).filter(|node| node.category == "constant") {
        source = format!("c{}_{}", user.id, input.slot);
        text = statement(&source, constant);
    }
    let style = match input.role {
        "control" => "color=\"#c0392b\" penwidth=2 weight=8",
        "pin" | "owner" => "color=\"#c0392b\" style=dashed",
        "memory" => "color=\"#2a6fbb\"",
        "state" => "color=\"#999999\" style=dotted",
        _ if user.category == "state" => "color=\"#bbbbbb\" fontcolor=\"#999999\"",
        _ => "color=\"#333333\"",
    };
    let is_loop = |node: &DumpedNode| node.op == "Loop";
    let is_of_loop = is_loop(user)
        || user.op == "Phi" && user.inputs.first().and_then(|owner| graph.node(owner.node)).is_some_and(is_loop);
    let back = if is_of_loop && input.slot == crate::ir::slot::BACK { " constraint=false" } else { "" };
    let has_several = user.inputs.iter().filter(|other| other.role == input.role).nth(1).is_some();
    let number = if has_several { format!(" label={}", input.slot) } else { String::new() };
    text + &format!("  {source} -> n{} [{style}{back}{number}]\n", user.id)
}

/// A quoted string in which neither a backslash nor an entity means anything.
fn label(text: &str) -> String {
    let mut shown: String = text.chars().take(MAX_LABEL).collect();
    if shown.len() < text.len() {
        shown.push('…');
    }
    format!("\"{}\"", shown.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}
