//! Expectations on the number of nodes, and of decisions.

use std::fmt;

use super::pattern::Pattern;
use super::trace::{Step, Trace};
use super::{Problem, Unmet};
use crate::report::Decision;
use crate::text::unknown_name;

type Sign = (&'static str, fn(&i64, &i64) -> bool);

/// Longer signs come first, since they end in shorter ones.
const SIGNS: [Sign; 6] =
    [("!=", i64::ne), ("<=", i64::le), (">=", i64::ge), ("=", i64::eq), ("<", i64::lt), (">", i64::gt)];

/// As in `= 2` or `<= before - 1`.
#[derive(Clone, Copy, Debug)]
struct Bound {
    sign: Sign,
    /// Whether `number` is added to the count in the phase's input.
    is_relative: bool,
    number: i64,
}

impl Bound {
    const NONE: Self = Self { sign: SIGNS[3], is_relative: false, number: 0 };
    const SOME: Self = Self { sign: SIGNS[2], is_relative: false, number: 1 };

    /// Splits `THING SIGN NUMBER` and `no THING`.
    fn split(text: &str) -> Option<(&str, Self)> {
        if let Some(("no", thing)) = text.split_once(char::is_whitespace)
            && Self::split_at_sign(text).is_none()
        {
            return Some((thing.trim(), Self::NONE));
        }
        Self::split_at_sign(text)
    }

    fn split_at_sign(text: &str) -> Option<(&str, Self)> {
        let (left, right) = text.split_at(text.rfind(['=', '<', '>'])? + 1);
        let (thing, sign) = SIGNS.into_iter().find_map(|sign| Some((left.strip_suffix(sign.0)?, sign)))?;
        let number = match right.trim().strip_prefix("before").map(str::trim) {
            None => right.trim().parse::<u32>().ok()?.into(),
            Some("") => 0,
            Some(change) => {
                let size = i64::from(change.strip_prefix(['+', '-'])?.trim().parse::<u32>().ok()?);
                if change.starts_with('-') { -size } else { size }
            }
        };
        Some((thing.trim(), Self { sign, is_relative: right.contains("before"), number }))
    }

    fn holds(self, count: usize, before: usize) -> bool {
        self.sign.1(&(count as i64), &(self.number + if self.is_relative { before as i64 } else { 0 }))
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_relative, self.number) {
            (false, number) => write!(f, "{} {number}", self.sign.0),
            (true, 0) => write!(f, "{} before", self.sign.0),
            (true, number) => {
                write!(f, "{} before {} {}", self.sign.0, if number < 0 { '-' } else { '+' }, number.abs())
            }
        }
    }
}

/// The items of a list with commas, of which those in parentheses do not count.
pub(super) fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    let divides = move |character| {
        is_inside = character == '(' || is_inside && character != ')';
        character == ',' && !is_inside
    };
    list.split(divides).map(str::trim)
}

/// How many nodes of a pattern there are after a phase.
#[derive(Clone, Debug)]
pub(super) struct NodeCount {
    line: usize,
    phase: &'static str,
    pattern: Pattern,
    bound: Bound,
}

impl NodeCount {
    pub(super) fn parse(line: usize, phase: &'static str, text: &str) -> Result<Self, String> {
        let malformed = || format!("expected an op, one of = != < <= > >= and a number, or `no OP`, found `{text}`");
        let (pattern, bound) = Bound::split(text).ok_or_else(malformed)?;
        Ok(Self { line, phase, pattern: pattern.parse::<Pattern>().map_err(|error| error.to_string())?, bound })
    }

    pub(super) fn check(&self, trace: &Trace) -> Result<(), Unmet> {
        let Self { line, phase, pattern, bound } = self;
        let unmet = |problem, found: &str| {
            Unmet::new(*line, problem, format!("after {phase}: expected {pattern} {bound}, {found}"))
        };
        let count = |step: &Step| step.nodes.iter().filter(|node| pattern.matches(node)).count();
        let (step, before) = match trace.until(phase) {
            Some([.., input, step]) => (step, count(input)),
            Some([step]) if !bound.is_relative => (step, 0),
            Some(_) => return Err(unmet(Problem::Unchecked, "but the first phase has no `before`")),
            None => return Err(unmet(Problem::Unchecked, "but that phase did not run")),
        };
        if !bound.holds(count(step), before) {
            let earlier = if bound.is_relative { format!(", and {before} before") } else { String::new() };
            return Err(unmet(Problem::Graph, &format!("found {}{earlier}", count(step))).showing(&step.text));
        }
        // Nothing else would tell of a misspelled word.
        let is_sound = trace.steps.iter().any(|step| count(step) > 0 || pattern.is_surely_spelled_right(&step.text));
        if is_sound { Ok(()) } else { Err(unmet(Problem::Unchecked, "but no phase has a node with those words")) }
    }
}

/// How often something was decided.
#[derive(Clone, Debug)]
pub(super) struct DecisionCount {
    line: usize,
    what: String,
    /// Words that follow each other in the reason.
    reason: String,
    bound: Bound,
}

impl DecisionCount {
    /// Reads `WHAT [(WORDS)] [SIGN NUMBER]`.
    pub(super) fn parse(line: usize, text: &str) -> Result<Self, String> {
        let (thing, bound) = Bound::split_at_sign(text).unwrap_or((text, Bound::SOME));
        let (what, reason) = thing.strip_suffix(')').and_then(|rest| rest.split_once('(')).unwrap_or((thing, ""));
        let [what, reason] = [what, reason].map(|words| words.split_whitespace().collect::<Vec<_>>().join(" "));
        if what.is_empty() || what.contains(['(', ')', '=', '<', '>']) || bound.is_relative {
            return Err(format!("expected `WHAT [(WORDS OF THE REASON)] [SIGN NUMBER]`, found `{text}`"));
        }
        Ok(Self { line, what, reason, bound })
    }

    fn matches(&self, decision: &Decision) -> bool {
        decision.what == self.what && decision.reason.contains(&self.reason)
    }

    pub(super) fn check(&self, trace: &Trace, known: &[Decision]) -> Result<(), Unmet> {
        let Self { line, what, reason, bound } = self;
        let count = trace.decisions.iter().filter(|decision| self.matches(decision)).count();
        let known = || known.iter().chain(&trace.decisions);
        let (problem, mut found) = if !bound.holds(count, 0) {
            (Problem::Decision, format!("found {count}"))
        } else if !known().any(|decision| self.matches(decision)) {
            (Problem::Unchecked, "but only a decision that this test makes somewhere can be ruled out".into())
        } else {
            return Ok(());
        };
        if known().all(|decision| decision.what != what) {
            found += &format!(": {}", unknown_name("decision", what, known().map(|decision| decision.what)));
        }
        let reason = if reason.is_empty() { String::new() } else { format!(" ({reason})") };
        let describe = |Decision { site, what, reason }: &Decision| {
            format!("@{}:{} {what} ({reason})\n", site.position.scope, site.position.bci)
        };
        let unmet = Unmet::new(*line, problem, format!("expected the decision {what}{reason} {bound}, {found}"));
        Err(unmet.showing(&trace.decisions.iter().map(describe).collect::<String>()))
    }
}
