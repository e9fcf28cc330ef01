//! The graph: nodes, their ops and types, the macro list, and the builder that folds nodes as they are made.
//!
//! *Fixed* nodes form the control chain, each naming its predecessor. All others *float*, and are placed by the
//! scheduler. A floating node that is safe only after some point names that fixed node as its *pin*.

mod builder;
mod edit;
mod fold;
mod front_end;
mod graph;
mod macros;
mod op;
mod payload;
mod state;
mod steering;
mod types;
mod vector;
mod verify;

pub use builder::Builder;
pub use front_end::OpenLoop;
pub use graph::{Graph, NodeId, Stage, Use};
pub use op::{Flags, Input, MacroKind, Op, OpInfo, Role, slot};
pub(crate) use op::{PayloadSource, PayloadVisitor};
pub use payload::*;
pub use state::{StateInfo, StateView};
pub(crate) use steering::Steering;
pub use steering::Step;
pub use types::{IntType, Nullness, RefType, Type};
pub use vector::{Boxed, Conversion, Lanes, Part, VectorOp};
pub use verify::verify;

pub use fold::infer;
pub(crate) use fold::outcome_of;
