//! What is expected of the graphs, the decisions and the code of one compilation.

use std::fmt;

use super::counts::{DecisionCount, NodeCount, items};
use super::exact::Exact;
use super::ordered::{Place, Script};
use super::trace::Trace;
use super::view::View;
use crate::report::Decision;
use crate::text::unknown_name;

/// An expectation that was not met. It prints as its message and its evidence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unmet {
    /// The line of its directive.
    pub line: usize,
    /// What sort of thing is wrong.
    pub problem: Problem,
    /// What was expected, and what was found.
    pub message: String,
    /// The graph, the code or the decisions.
    pub evidence: String,
    /// For exact output, the edit that would make it right.
    pub correction: Option<Correction>,
}

/// The sorts of [`Unmet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The graph or the code is not as expected.
    Graph,
    /// The decisions are not as expected.
    Decision,
    /// Nothing was proved: the phase did not run, or a word may be misspelled.
    Unchecked,
}

/// New exact output for a test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Correction {
    /// The line of the `exact` directive.
    pub below: usize,
    /// How many lines of output follow it now.
    pub old_lines: usize,
    /// The output that should.
    pub new_lines: Vec<String>,
}

impl Unmet {
    pub(super) fn new(line: usize, problem: Problem, message: String) -> Self {
        Self { line, problem, message, evidence: String::new(), correction: None }
    }

    pub(super) fn showing(self, evidence: &str) -> Self {
        Self { evidence: evidence.into(), ..self }
    }
}

impl fmt::Display for Unmet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.evidence.lines().try_for_each(|line| write!(f, "\n    {line}"))
    }
}

#[derive(Clone, Debug)]
enum Expectation {
    Nodes(NodeCount),
    Decisions(DecisionCount),
    Ordered(Script),
    Exact(Exact),
}

/// The directives of a test that speak of a [`Trace`].
#[derive(Clone, Debug, Default)]
pub struct Expectations(Vec<Expectation>);

impl Expectations {
    /// The words that start those directives.
    pub const DIRECTIVES: [&str; 8] = ["after", "decided", "match", "check", "next", "not", "exact", "|"];

    /// Whether nothing is expected.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a directive, such as `after gvn: Mul = 0`, that can name these `phases`.
    pub fn add(&mut self, line: usize, directive: &str, phases: &[&'static str]) -> Result<(), String> {
        let directive = directive.trim();
        if let Some(text) = directive.strip_prefix('|') {
            return match self.0.last_mut() {
                Some(Expectation::Exact(exact)) if exact.line + exact.expected.len() + 1 == line => {
                    exact.expected.push(text.into());
                    Ok(())
                }
                _ => Err("a line of output must stand right below `exact`, or below another".into()),
            };
        }
        let (word, rest) = directive.split_once(char::is_whitespace).unwrap_or((directive, ""));
        let rest = rest.trim();
        let phase = |name: &str, others: &[&'static str]| {
            let unknown = || unknown_name("phase", name, phases.iter().chain(others).copied());
            phases.iter().copied().find(|&known| known == name).ok_or_else(unknown)
        };
        let view = || if rest == "code" { Ok(View::Code) } else { phase(rest, &["code"]).map(View::Graph) };
        let place = match word {
            "check" => Place::Later,
            "next" => Place::Next,
            "not" => Place::Nowhere,
            _ => {
                let new: Result<Vec<_>, _> = match word {
                    "after" => {
                        let (name, counts) = rest.split_once(':').ok_or("expected `after PHASE: OP = COUNT, ...`")?;
                        let phase = phase(name.trim(), &[])?;
                        items(counts).map(|text| NodeCount::parse(line, phase, text).map(Expectation::Nodes)).collect()
                    }
                    "decided" => {
                        items(rest).map(|text| DecisionCount::parse(line, text).map(Expectation::Decisions)).collect()
                    }
                    "match" => Ok(vec![Expectation::Ordered(Script::new(line, view()?))]),
                    "exact" => Ok(vec![Expectation::Exact(Exact { line, view: view()?, expected: Vec::new() })]),
                    _ => Err(unknown_name("directive", word, Self::DIRECTIVES)),
                };
                return new.map(|new| self.0.extend(new));
            }
        };
        match self.0.last_mut() {
            Some(Expectation::Ordered(script)) => script.add(line, place, rest),
            _ => Err(format!("`{word}` must follow `match PHASE` or `match code`")),
        }
    }

    /// All that `trace` does not meet. A decision can be ruled out only if it is among the `known` ones, which
    /// other parts of the test have made.
    pub fn check(&self, trace: &Trace, known: &[Decision]) -> Vec<Unmet> {
        let check = |expectation: &Expectation| match expectation {
            Expectation::Nodes(count) => count.check(trace),
            Expectation::Decisions(count) => count.check(trace, known),
            Expectation::Ordered(script) => script.check(trace),
            Expectation::Exact(exact) => exact.check(trace),
        };
        self.0.iter().map(check).filter_map(Result::err).collect()
    }
}
