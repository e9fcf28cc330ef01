//! Tests of passes in Rust: parse or build a graph, run some phases or a pass of your own, and assert on the result.
//! Every checker runs after every phase. `docs/testing.md` gives the forms of expectations.
//!
//! ```
//! use seaway::testing::Subject;
//!
//! let mut subject = Subject::parse(
//!     "graph f(x: int): int
//!        a = Add x, 1
//!        b = Add a, 2
//!        Return b",
//! )?;
//! subject.run(&["gvn"])?;
//! subject.assert_counts("Add = before - 1, no Sub");
//! subject.assert_lines("check $sum = Add $_, 3 \n next Return $sum");
//! # Ok::<(), seaway::testing::Error>(())
//! ```

mod counts;
mod exact;
mod expectations;
mod model;
mod ordered;
mod pattern;
mod subject;
mod trace;
mod view;

pub use expectations::{Correction, Expectations, Problem, Unmet};
pub use model::{ELEMENTS_OFFSET, LENGTH_OFFSET, Model, Services, machine};
pub use pattern::Pattern;
pub use subject::Subject;
pub use trace::Trace;

use crate::host::Bailout;
use crate::pipeline::PipelineError;
use crate::text;

/// Why a test could not go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The text is no graph.
    #[error(transparent)]
    Text(#[from] text::Error),
    /// A pattern or a directive is misspelled.
    #[error("{0}")]
    Spelling(String),
    /// A phase is misspelled, or the phases cannot run in this order.
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
    /// A phase gave up, or a checker found a fault.
    #[error(transparent)]
    Bailout(#[from] Bailout),
    /// These expectations were not met.
    #[error("{}", .0.iter().map(Unmet::to_string).collect::<Vec<_>>().join("\n"))]
    Unmet(Vec<Unmet>),
}
