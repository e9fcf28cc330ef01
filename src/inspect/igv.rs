//! The XML of the Ideal Graph Visualizer.

use quick_xml::escape::escape;

use super::dump::{Dump, DumpedGraph, DumpedMethod, DumpedNode, visible};

/// What a file has before its groups.
pub const IGV_START: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphDocument>\n";
/// What a file has after its groups.
pub const IGV_END: &str = "</graphDocument>\n";

/// One compilation as a group, with a graph for each phase that has changed it.
pub fn igv_group(dump: &Dump) -> String {
    let mut xml = format!("<group>\n{}\n", properties([("name", dump.title().as_str())]));
    write_methods(&mut xml, dump);
    for phases in dump.phases.chunk_by(|a, b| a.graph == b.graph) {
        xml += &format!("<graph name=\"{}\">\n", escape(visible(phases[0].name)));
        write_graph(&mut xml, &dump.graphs[phases[0].graph], dump);
        xml += "</graph>\n";
    }
    xml + "</group>\n"
}

fn properties<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let each = pairs.into_iter().map(|(name, value)| format!("<p name=\"{name}\">{}</p>", escape(value)));
    format!("<properties>{}</properties>", each.collect::<String>())
}

/// The tree of inlined calls. IGV allows one callee for each bytecode, so further ones are left out.
fn write_methods(xml: &mut String, dump: &Dump) {
    let mut callees = vec![Vec::new(); dump.scopes.len()];
    for (scope, caller) in dump.scopes.iter().enumerate().filter_map(|(index, scope)| Some((index, scope.caller?))) {
        callees[caller.scope as usize].push((caller.bci, scope));
    }
    let mut pending = vec![Some((0, 0))];
    while let Some(next) = pending.pop() {
        let Some((bci, scope)) = next else {
            *xml += "</inline></method>\n";
            continue;
        };
        let DumpedMethod { name, bytecode, .. } = &dump.methods[dump.scopes[scope].method];
        let short = name.rsplit("::").next().unwrap_or_default();
        *xml +=
            &format!("<method name=\"{}\" shortName=\"{}\" bci=\"{bci}\">\n<bytecodes>\n", escape(name), escape(short));
        xml.extend(bytecode.iter().map(|line| format!("{} {}\n", line.bci, escape(&line.text))));
        *xml += "</bytecodes>\n<inline>\n";
        callees[scope].sort_unstable();
        callees[scope].dedup_by_key(|&mut (bci, _)| bci);
        pending.push(None);
        pending.extend(callees[scope].iter().rev().copied().map(Some));
    }
}

fn write_graph(xml: &mut String, graph: &DumpedGraph, dump: &Dump) {
    *xml += "<nodes>\n";
    xml.extend(graph.nodes.iter().map(|node| node_element(node, dump)));
    *xml += "</nodes>\n<edges>\n";
    for (user, input) in graph.nodes.iter().flat_map(|node| node.inputs.iter().map(move |input| (node, input))) {
        // IGV keeps the index in 16 signed bits.
        let (from, to, slot) = (input.node, user.id, input.slot.min(i16::MAX as usize));
        *xml += &format!("<edge from=\"{from}\" to=\"{to}\" toIndex=\"{slot}\" type=\"{}\"/>\n", input.role);
    }
    *xml += "</edges>\n<controlFlow>\n";
    let mut members: Vec<_> = graph.nodes.iter().filter_map(|node| Some((node.block?, node.id))).collect();
    members.sort_unstable();
    for block in &graph.blocks {
        *xml += &format!("<block name=\"{}\"><successors>", block.id);
        xml.extend(block.successors.iter().map(|successor| format!("<successor name=\"{successor}\"/>")));
        *xml += "</successors><nodes>";
        let own = members[members.partition_point(|&(id, _)| id < block.id)..].iter();
        let unlisted = own
            .take_while(|&&(id, _)| id == block.id)
            .map(|(_, node)| node)
            .filter(|&&node| graph.node(node).is_some_and(|node| node.op == "Const" || node.category == "state"));
        xml.extend(block.nodes.iter().chain(unlisted).map(|node| format!("<node id=\"{node}\"/>")));
        *xml += "</nodes></block>\n";
    }
    *xml += "</controlFlow>\n";
}

fn node_element(node: &DumpedNode, dump: &Dump) -> String {
    let category = match node.category {
        "control" if node.ty != "void" => "mixed",
        "constant" => "data",
        "state" => "other",
        same => same,
    };
    let (id, bci) = (node.id.to_string(), node.position.bci.to_string());
    let scope = dump.scopes.get(node.position.scope as usize);
    let pairs = [
        ("name", node.op),
        ("idx", &id),
        ("type", &node.ty),
        ("category", category),
        ("dump_spec", &node.payload),
        ("method", scope.map_or("", |scope| &dump.methods[scope.method].name)),
        ("bci", &bci),
    ];
    let pairs = pairs.into_iter().chain(node.is_macro.then_some(("is_macro", "true")));
    format!("<node id=\"{id}\">{}</node>\n", properties(pairs))
}
