//! The passes between parsing and code generation. They edit the graph, and [`simplify`] cleans up after them.

mod accesses;
mod barriers;
mod ccp;
mod conditions;
mod duplicate;
mod escape;
mod gvn;
mod locks;
mod loops;
mod macros;
mod memory;
mod select;
mod split;
mod states;
mod stress;
mod zeroing;

pub use accesses::lower_accesses;
pub use barriers::expand_barriers;
pub use ccp::propagate_constants;
pub use conditions::remove_dominated_tests;
pub use escape::analyze_escapes;
pub use gvn::{apply_rules, check_fixed_point, simplify};
pub use locks::eliminate_locks;
pub use loops::{
    carry_elements, hoist_invariants, peel_first_objects, peel_loops, place_polls, predicate_loops, remove_empty_loops,
    sink_stores, split_ranges, unroll_loops, unroll_short_loops, unswitch_loops, vectorize_loops,
};
pub use macros::{
    eliminate_macro_nodes, eliminate_opaque_looplimit_macro_nodes, eliminate_vector_boxes, expand_macro_nodes,
    isolate_vector_exits, make_masks_before_merges, unbox_vector_phis,
};
pub use memory::{combine_stores, float_loads, forward_loads};
pub use select::select_values;
pub use split::split_merges;
pub use states::assign_states;
pub use stress::add_failing_guards;
pub use zeroing::remove_needless_zeroing;
