//! Expectations on the number of nodes after a phase.

use seaway::pipeline::Compilation;
use seaway::testing::Pattern;

use crate::Fault;

type Comparison = (&'static str, fn(&usize, &usize) -> bool);

/// Longer signs come first, since they end in shorter ones.
const COMPARISONS: [Comparison; 6] =
    [("!=", usize::ne), ("<=", usize::le), (">=", usize::ge), ("=", usize::eq), ("<", usize::lt), (">", usize::gt)];

/// One expectation, with what has been seen of it.
#[derive(Clone)]
pub(crate) struct Count {
    line: usize,
    pub phase: &'static str,
    pattern: Pattern,
    comparison: Comparison,
    bound: usize,
    /// The count after the last run of the phase, and the graph if that was wrong.
    found: Option<(usize, String)>,
    has_ever_matched: bool,
}

impl Count {
    /// Reads `PATTERN SIGN NUMBER`.
    pub(crate) fn parse(line: usize, phase: &'static str, text: &str) -> Result<Self, String> {
        let malformed = || format!("expected an op, one of = != < <= > >= and a number, found `{}`", text.trim());
        let rest = text.trim_end().trim_end_matches(|character: char| character.is_ascii_digit());
        let bound = text.trim_end()[rest.len()..].parse().map_err(|_| malformed())?;
        let split = |comparison: Comparison| Some((rest.trim_end().strip_suffix(comparison.0)?, comparison));
        let (pattern, comparison) = COMPARISONS.into_iter().find_map(split).ok_or_else(malformed)?;
        let pattern = pattern.parse::<Pattern>().map_err(|error| error.to_string())?;
        Ok(Self { line, phase, pattern, comparison, bound, found: None, has_ever_matched: false })
    }

    /// Looks at a compilation after each of its phases.
    pub(crate) fn observe(&mut self, phase: &str, Compilation { graph, world, .. }: &Compilation<'_>) {
        if phase != self.phase && (self.has_ever_matched || !self.pattern.has_words()) {
            return;
        }
        let count = self.pattern.find(graph, world).len();
        self.has_ever_matched |= count > 0;
        if phase == self.phase {
            let evidence = if self.holds(count) { String::new() } else { seaway::inspect::text(graph, world) };
            self.found = Some((count, evidence));
        }
    }

    fn holds(&self, count: usize) -> bool {
        self.comparison.1(&count, &self.bound)
    }

    /// The fault, unless the expectation was met.
    pub(crate) fn verdict(&self) -> Option<Fault> {
        let Self { line, phase, pattern, comparison: (sign, _), bound, .. } = self;
        let fault =
            |found: &str| Fault::at(*line, format!("after {phase}: expected {pattern} {sign} {bound}, {found}"));
        match &self.found {
            None => Some(fault("but that phase did not run")),
            Some((count, graph)) if !self.holds(*count) => {
                Some(fault(&format!("found {count}")).showing(graph.clone()))
            }
            // Nothing else would tell of a misspelled word.
            _ if pattern.has_words() && !self.has_ever_matched => {
                Some(fault("but no phase has a node with those words"))
            }
            _ => None,
        }
    }
}
