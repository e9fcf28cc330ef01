//! What goes wrong with a test.

use std::fmt;
use std::path::PathBuf;

use seaway::testing::{Problem, Unmet};

/// All that went wrong with a file. It prints as a whole report.
pub struct Failure {
    pub(crate) path: PathBuf,
    pub(crate) faults: Vec<Fault>,
}

/// One thing that went wrong.
#[derive(Debug)]
pub(crate) struct Fault {
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub message: String,
    /// The graph or code that it happened in.
    pub evidence: String,
    /// Whether a graph or the code was not as expected.
    pub is_mismatch: bool,
}

impl Fault {
    pub(crate) fn whole(message: impl fmt::Display) -> Self {
        Self { line: None, column: None, message: message.to_string(), evidence: String::new(), is_mismatch: false }
    }

    pub(crate) fn at(line: usize, message: impl fmt::Display) -> Self {
        Self { line: Some(line), ..Self::whole(message) }
    }

    pub(crate) fn showing(self, evidence: String) -> Self {
        Self { evidence, ..self }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, fault) in self.faults.iter().enumerate() {
            write!(f, "{}{}:", if index == 0 { "" } else { "\n" }, self.path.display())?;
            fault.line.iter().chain(&fault.column).try_for_each(|number| write!(f, "{number}:"))?;
            write!(f, " {}", fault.message)?;
            if self.faults.get(index + 1).is_none_or(|next| next.evidence != fault.evidence) {
                fault.evidence.lines().try_for_each(|line| write!(f, "\n    {line}"))?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Failure {}

/// The same as the report, so that `unwrap` shows that.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Failure {
    /// Whether some graph or code was not as expected, rather than just a result, a decision or the test itself.
    pub fn has_mismatch(&self) -> bool {
        self.faults.iter().any(|fault| fault.is_mismatch)
    }
}

impl From<Unmet> for Fault {
    fn from(Unmet { line, problem, message, evidence, correction }: Unmet) -> Self {
        let hint = if correction.is_some() { "; `--bless` accepts what was found" } else { "" };
        Self { is_mismatch: problem == Problem::Graph, evidence, ..Self::at(line, message + hint) }
    }
}
