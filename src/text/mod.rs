//! The graph as text. `docs/ir.md` gives the syntax.
//!
//! ```
//! use seaway::host::World;
//!
//! let program = seaway::text::parse(
//!     "graph twice(x: int): int
//!        sum = Add x, x
//!        Return sum",
//! )?;
//! let text = seaway::text::print(&program.graphs[0], &World::new(&program.declarations));
//! assert!(text.contains("= Add %1, %1"));
//! # Ok::<(), seaway::text::Error>(())
//! ```

mod declarations;
mod parse;
mod print;
mod words;

pub use declarations::Declarations;
pub use parse::{Error, Program, parse, parse_number};
#[cfg_attr(not(feature = "inspect"), expect(unused_imports))]
pub(crate) use print::{Names, node_line, payload, scheduled};
pub use print::{list, print, print_number};
#[cfg_attr(not(feature = "inspect"), expect(unused_imports))]
pub(crate) use words::Keyword;
pub use words::unknown_name;
