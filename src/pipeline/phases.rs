//! The one table of phases.

use super::{Compilation, Phase};
use crate::host::Bailout;
use crate::ir::{Builder, NodeId};
use crate::report::Report;
use crate::{opt, parse};

/// How often one phase goes over the innermost loops.
const MAX_LOOP_PASSES: usize = 3;

pub(super) const STANDARD: &[Phase] = &[
    Phase {
        name: "parse",
        summary: "builds the graph from bytecode, inlining small methods and pruning by profile",
        needs: &[],
        optional: false,
        run: |c| match c.graph.successor(NodeId::START) {
            NodeId::NONE => parse::parse(&mut c.graph, c.world, c.lowering, c.report, &mut c.inliner),
            _ => Ok(()),
        },
    },
    Phase {
        name: "gvn",
        summary: "runs all rules to a fixed point; later passes do that after their own changes",
        needs: &[],
        optional: false,
        run: |c| edit(c, |_, _| Ok(())),
    },
    Phase {
        name: "inline",
        summary: "inlines the other calls, those that are worth most first, and tests for likely receivers",
        needs: &[],
        optional: true,
        run: |c| inline(c).map(|_| ()),
    },
    Phase {
        name: "unbox_vectors",
        summary: "takes vectors out of their boxes through phis, and leaves to deoptimization the boxes that only states need",
        needs: &[],
        optional: true,
        run: unbox_vectors,
    },
    Phase {
        name: "forward_loads",
        summary: "gives loads the values that earlier loads and stores have seen",
        needs: &[],
        optional: true,
        run: |c| pass(c, |b, _| opt::forward_loads(b)),
    },
    Phase {
        name: "propagate_constants",
        summary: "finds what holds round loops because it holds at their entry",
        needs: &[],
        optional: true,
        run: |c| pass(c, |b, _| opt::propagate_constants(b)),
    },
    Phase {
        name: "unroll_short_loops",
        summary: "replaces a small loop with a few rounds, known in number, by a copy of each",
        needs: &[],
        optional: true,
        run: |c| repeat(c, opt::unroll_short_loops, |c| pass(c, |b, _| opt::forward_loads(b))),
    },
    Phase {
        name: "peel_first_objects",
        summary: "copies the first round of a loop that starts with an existing object, and goes on with new ones",
        needs: &[],
        optional: true,
        run: |c| pass(c, opt::peel_first_objects),
    },
    Phase {
        name: "split_merges",
        summary: "copies a branch for each path into the merge before it that decides it",
        needs: &[],
        optional: true,
        run: |c| pass(c, opt::split_merges),
    },
    Phase {
        name: "escape_analysis",
        summary: "replaces objects, boxes and their locks by plain values, and allocates only where they escape",
        needs: &[],
        optional: true,
        run: escape_analysis,
    },
    Phase {
        name: "dominated_tests",
        summary: "removes tests and guards that earlier ones have settled, and merges range checks",
        needs: &[],
        optional: true,
        run: |c| pass(c, opt::remove_dominated_tests),
    },
    Phase {
        name: "eliminate_macro_nodes",
        summary: "cancels boxing against unboxing, and removes boxes, copies and objects that nothing needs",
        needs: &[],
        optional: true,
        run: |c| pass(c, opt::eliminate_macro_nodes),
    },
    Phase {
        name: "assign_states",
        summary: "gives each guard, trap and allocation the last state before it",
        needs: &[],
        optional: false,
        run: |c| {
            c.inliner.finish(&c.graph, c.report);
            edit(c, |b, _| opt::assign_states(b.graph).map_err(fault_in("assign_states")))
        },
    },
    Phase {
        name: "eliminate_locks",
        summary: "removes the locking of objects that are held already, or have just been released",
        needs: &["assign_states"],
        optional: true,
        run: |c| {
            // A debugger could see a lock that is not there.
            let elides_nested = !c.lowering.keeps_dead_locals();
            pass(c, |b, report| opt::eliminate_locks(b, elides_nested, report))
        },
    },
    Phase {
        name: "hoist_invariants",
        summary: "moves before a loop the loads and guards that are the same in every round",
        needs: &["assign_states"],
        optional: true,
        run: hoist_invariants,
    },
    Phase {
        name: "peel_loops",
        summary: "copies the first round of a loop, if that settles checks or flags for the others",
        needs: &["assign_states"],
        optional: true,
        run: |c| repeat(c, opt::peel_loops, hoist_invariants),
    },
    Phase {
        name: "unswitch_loops",
        summary: "gives each way of a branch that is the same in every round a loop of its own",
        needs: &["assign_states"],
        optional: true,
        run: |c| repeat(c, opt::unswitch_loops, hoist_invariants),
    },
    Phase {
        name: "predicate_loops",
        summary: "checks before a counted loop that its counter cannot wrap, and the ends of its indices",
        needs: &["assign_states"],
        optional: true,
        run: |c| {
            let restates = c.verify;
            pass(c, |b, report| opt::predicate_loops(b, restates, report))
        },
    },
    Phase {
        name: "split_ranges",
        summary: "where such a check has failed, runs the rounds whose indices are in range in a loop without checks",
        needs: &["assign_states"],
        optional: true,
        run: |c| {
            let restates = c.verify;
            pass(c, |b, report| opt::split_ranges(b, restates, report))
        },
    },
    Phase {
        name: "remove_empty_loops",
        summary: "works out the end of a loop that only counts",
        needs: &[],
        optional: true,
        run: |c| repeat(c, opt::remove_empty_loops, |_| Ok(())),
    },
    Phase {
        name: "select_values",
        summary: "turns unpredictable branches that only choose values into conditional moves",
        needs: &["assign_states"],
        optional: true,
        run: |c| pass(c, opt::select_values),
    },
    Phase {
        name: "place_polls",
        summary: "puts a poll in each loop that could run long without one, or between the strips of a counted loop",
        needs: &[],
        optional: false,
        run: |c| edit(c, |b, report| opt::place_polls(b, report).map_err(fault_in("place_polls"))),
    },
    Phase {
        name: "sink_stores",
        summary: "moves behind a loop the stores to a place that nothing in it reads",
        needs: &["assign_states", "place_polls"],
        optional: true,
        run: |c| pass(c, opt::sink_stores),
    },
    Phase {
        name: "vectorize_loops",
        summary: "runs the rounds of counted loops over arrays in vectors",
        needs: &["place_polls"],
        optional: true,
        run: |c| {
            let lowering = c.lowering;
            pass(c, |b, report| opt::vectorize_loops(b, lowering, report))
        },
    },
    Phase {
        name: "carry_elements",
        summary: "keeps in a register the element that one round stores and the next loads",
        needs: &[],
        optional: true,
        run: |c| pass(c, opt::carry_elements),
    },
    Phase {
        name: "unroll_loops",
        summary: "runs several rounds of a small counted loop for each test of its counter",
        needs: &["assign_states", "place_polls"],
        optional: true,
        run: |c| pass(c, opt::unroll_loops),
    },
    Phase {
        name: "combine_stores",
        summary: "removes stores that are overwritten, and merges those to neighbouring elements",
        needs: &["assign_states"],
        optional: true,
        run: |c| if_heap_has_addresses(c, opt::combine_stores),
    },
    Phase {
        name: "float_loads",
        summary: "lets loads float within their alias class, which merges them and forwards stores",
        needs: &[],
        optional: true,
        run: |c| if_heap_has_addresses(c, |b, _| opt::float_loads(b.graph)),
    },
    Phase {
        name: "eliminate_opaque_looplimit_macro_nodes",
        summary: "replaces the macro nodes that serve only loop passes",
        needs: &[],
        optional: false,
        run: |c| pass(c, |b, _| opt::eliminate_opaque_looplimit_macro_nodes(b)),
    },
    Phase {
        name: "expand_macro_nodes",
        summary: "expands boxing, array copies, locks, subtype checks, pure math and allocations, in that order",
        needs: &["assign_states", "eliminate_opaque_looplimit_macro_nodes"],
        optional: false,
        run: |c| {
            let lowering = c.lowering;
            edit(c, |b, report| {
                opt::add_failing_guards(b);
                opt::expand_macro_nodes(b, lowering, report).map(|()| {
                    opt::isolate_vector_exits(b, lowering);
                    opt::make_masks_before_merges(b, lowering.machine().isa);
                })
            })
        },
    },
    Phase {
        name: "lower_accesses",
        summary: "puts in the host's layout of fields, arrays and classes, and its call targets",
        needs: &["expand_macro_nodes"],
        optional: false,
        run: |c| {
            let lowering = c.lowering;
            edit(c, |b, _| opt::lower_accesses(b, lowering))
        },
    },
    Phase {
        name: "expand_barriers",
        summary: "adds the collector's barriers where they are needed, and drops the clearing that is not",
        needs: &["lower_accesses"],
        optional: false,
        run: |c| {
            let lowering = c.lowering;
            edit(c, |b, report| {
                opt::expand_barriers(b, lowering, report);
                opt::remove_needless_zeroing(b.graph, report);
                Ok(())
            })
        },
    },
    Phase {
        name: "schedule",
        summary: "gives each floating node its place, by frequency",
        needs: &["expand_barriers"],
        optional: false,
        run: |c| {
            c.backend.schedule(&mut c.graph);
            Ok(())
        },
    },
    Phase {
        name: "match",
        summary: "chooses x86-64 instructions, folding addresses, loads, immediates and implicit checks",
        needs: &["schedule"],
        optional: false,
        run: |c| c.backend.match_instructions(&c.graph, c.world, c.lowering.machine()),
    },
    Phase {
        name: "allocate_registers",
        summary: "gives values registers and spill slots, and makes the stack maps",
        needs: &["match"],
        optional: false,
        run: |c| {
            c.backend
                .allocate_registers(&c.graph, c.lowering.machine(), c.verify)
                .map_err(fault_in("allocate_registers"))
        },
    },
    Phase {
        name: "emit",
        summary: "lays out the blocks, and writes the code and its deoptimization data",
        needs: &["allocate_registers"],
        optional: false,
        run: |c| {
            let (code, limit) = (c.backend.emit(&c.graph, c.world, c.lowering), c.lowering.machine().max_code_bytes);
            if code.code.len() > limit {
                return Err(Bailout::Limit { what: "bytes of code", limit });
            }
            c.code = Some(code);
            Ok(())
        },
    },
];

/// Runs a pass, and then the rules on whatever it has changed.
fn edit(
    compilation: &mut Compilation<'_>,
    pass: impl FnOnce(&mut Builder<'_>, &mut Report) -> Result<(), Bailout>,
) -> Result<(), Bailout> {
    let mut builder = Builder::new(&mut compilation.graph, compilation.world);
    pass(&mut builder, compilation.report)?;
    opt::simplify(&mut builder);
    Ok(())
}

/// The same for a pass that cannot fail.
fn pass(compilation: &mut Compilation<'_>, pass: impl FnOnce(&mut Builder<'_>, &mut Report)) -> Result<(), Bailout> {
    edit(compilation, |builder, report| {
        pass(builder, report);
        Ok(())
    })
}

/// An access that is a call stays whole, and on the control chain.
fn if_heap_has_addresses(
    c: &mut Compilation<'_>,
    on_accesses: fn(&mut Builder<'_>, &mut Report),
) -> Result<(), Bailout> {
    if c.lowering.heap_calls().is_some() { Ok(()) } else { pass(c, on_accesses) }
}

/// Runs a pass on loops, and `follow_up` if it says that it has changed any. That can give it more to do.
fn repeat(
    c: &mut Compilation<'_>,
    on_loops: fn(&mut Builder<'_>, &mut Report) -> bool,
    follow_up: fn(&mut Compilation<'_>) -> Result<(), Bailout>,
) -> Result<(), Bailout> {
    for _ in 0..MAX_LOOP_PASSES {
        let mut has_changed = false;
        pass(c, |b, report| has_changed = on_loops(b, report))?;
        if !has_changed {
            break;
        }
        follow_up(c)?;
    }
    Ok(())
}

fn hoist_invariants(c: &mut Compilation<'_>) -> Result<(), Bailout> {
    pass(c, opt::hoist_invariants)
}

fn unbox_vectors(c: &mut Compilation<'_>) -> Result<(), Bailout> {
    pass(c, opt::unbox_vector_phis)?;
    pass(c, opt::eliminate_vector_boxes)
}

/// Says whether any call was replaced.
fn inline(c: &mut Compilation<'_>) -> Result<bool, Bailout> {
    let has_changed =
        c.inliner.run(&mut Builder::new(&mut c.graph, c.world), c.lowering, c.report, opt::apply_rules)?;
    if has_changed {
        c.graph.remove_unused();
    }
    edit(c, |_, _| Ok(())).map(|()| has_changed)
}

/// The values of fields can reveal receivers and decide branches, which may free more objects in turn.
fn escape_analysis(c: &mut Compilation<'_>) -> Result<(), Bailout> {
    let mut has_changed = false;
    pass(c, |b, report| has_changed = opt::analyze_escapes(b, report))?;
    if !has_changed {
        return Ok(());
    }
    has_changed = c.inliner.has_run && inline(c)?;
    if has_changed {
        unbox_vectors(c)?;
        pass(c, |b, _| opt::forward_loads(b))?;
    }
    let splits = c.report.count("split");
    pass(c, opt::split_merges)?;
    if has_changed || c.report.count("split") > splits {
        pass(c, |b, report| _ = opt::analyze_escapes(b, report))?;
    }
    Ok(())
}

fn fault_in(phase: &'static str) -> impl Fn(String) -> Bailout {
    move |message| Bailout::Verification { phase, message }
}
