//! What `--dump` prints.

use seaway::inspect;
use seaway::pipeline::Compilation;

use crate::note;
use crate::pattern::Pattern;

/// Prints the graph and the code of a compilation that is finished, if its method matches.
pub fn dump(patterns: &[Pattern], Compilation { graph, world, code, .. }: &Compilation<'_>) {
    let Some(code) = code else { return };
    let method = world.method(graph.request.method);
    if patterns.iter().any(|pattern| pattern.matches(&method.name, &method.descriptor)) {
        note(format_args!("{}\n{}", inspect::text(graph, world), inspect::disassembly(code, world)));
    }
}
