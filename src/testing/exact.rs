//! Expectations on a whole text.

use rustc_hash::FxHashMap;

use super::trace::Trace;
use super::view::{View, is_comment, spans, tokens};
use super::{Correction, Problem, Unmet};

#[derive(Clone, Debug)]
pub(super) struct Exact {
    pub line: usize,
    pub view: View,
    /// The lines that follow `line`.
    pub expected: Vec<String>,
}

impl Exact {
    pub(super) fn check(&self, trace: &Trace) -> Result<(), Unmet> {
        let found = self.normalized(self.view.lines(trace, self.line)?);
        let expected = self.normalized(self.expected.iter().map(String::as_str).collect());
        let differs = |&at: &usize| expected.get(at).map(|line| tokens(line)) != found.get(at).map(|line| tokens(line));
        let Some(at) = (0..found.len().max(expected.len())).find(differs) else { return Ok(()) };
        let quote = |lines: &[String]| lines.get(at).map_or("the end".into(), |line| format!("`{}`", line.trim()));
        let message = format!("{}: expected {}, found {}", self.view, quote(&expected), quote(&found));
        let unmet = Unmet::new(self.line + self.expected.len().min(at + 1), Problem::Graph, message);
        let unmet = unmet.showing(&found.join("\n"));
        let correction = Correction { below: self.line, old_lines: self.expected.len(), new_lines: found };
        Err(Unmet { correction: Some(correction), ..unmet })
    }

    /// The lines without what changes for unrelated reasons: the ids of nodes, or comments and addresses.
    fn normalized(&self, mut lines: Vec<&str>) -> Vec<String> {
        lines.retain(|line| !line.trim().is_empty() && !is_comment(line));
        if self.view == View::Code {
            let instructions = lines.iter().map(|line| line.split(';').next().unwrap_or_default().trim_end());
            let masked = |line| respelled(line, |word| is_address(word).then(|| "ADDRESS".into()));
            return instructions.map(masked).collect();
        }
        let defined = lines.iter().filter_map(|line| spans(line).next()).map(|(_, word)| word);
        let numbers: FxHashMap<_, usize> = defined.filter(|word| is_node(word)).zip(0..).collect();
        lines
            .iter()
            .map(|line| respelled(line, |word| Some(format!("{}{}", word.get(..1)?, numbers.get(word)?))))
            .collect()
    }
}

fn is_node(word: &str) -> bool {
    word.strip_prefix(['%', 'b']).is_some_and(|number| number.parse::<u32>().is_ok())
}

/// Whether this is a number in the range where Linux maps code and heaps.
fn is_address(word: &str) -> bool {
    word.strip_prefix("0x").is_some_and(|digits| digits.len() == 12 && digits.starts_with(['5', '6', '7']))
}

fn respelled(line: &str, respell: impl Fn(&str) -> Option<String>) -> String {
    let (mut text, mut done) = (String::new(), 0);
    for (start, word) in spans(line) {
        if let Some(new) = respell(word) {
            text.extend([&line[done..start], &new]);
            done = start + word.len();
        }
    }
    text + &line[done..]
}
