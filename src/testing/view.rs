//! The texts that expectations speak of, and their words.

use std::fmt;

use super::trace::Trace;
use super::{Problem, Unmet};

/// A text of a compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    /// The graph after this phase.
    Graph(&'static str),
    /// The disassembly.
    Code,
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Graph(phase) => write!(f, "after {phase}"),
            Self::Code => f.write_str("in the code"),
        }
    }
}

impl View {
    /// The lines without what seldom matters: declarations and comments on blocks, or the offsets of instructions.
    pub(super) fn lines(self, trace: &Trace, line: usize) -> Result<Vec<&str>, Unmet> {
        let absent = |what| Unmet::new(line, Problem::Unchecked, format!("{self}: {what}"));
        Ok(match self {
            Self::Graph(phase) => {
                let step = trace.until(phase).and_then(<[_]>::last).ok_or_else(|| absent("that phase did not run"))?;
                let body = step.text.lines().skip_while(|line| !line.starts_with("graph "));
                body.map(|line| line.rsplit_once("  // block ").map_or(line, |(code, _)| code)).collect()
            }
            Self::Code => {
                let code = trace.code.as_ref().ok_or_else(|| absent("these phases emit no code"))?;
                code.lines().map(without_offset).collect()
            }
        })
    }
}

fn without_offset(line: &str) -> &str {
    let rest = line.trim_start().trim_start_matches(|character: char| character.is_ascii_hexdigit());
    if rest.starts_with("  ") { rest } else { line }
}

/// Whether this line of a disassembly holds no instruction and no label.
pub(super) fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(';')
}

pub(super) fn is_word(token: &str) -> bool {
    token.ends_with(is_word_character)
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || "_.$%".contains(character)
}

/// The words and signs of a line, each with its offset. `-1` and `&name` are words, and `rsp-8` is three tokens.
pub(super) fn spans(line: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = line.len() - line[end..].trim_start().len();
        let first = line[start..].chars().next()?;
        end = start + first.len_utf8();
        if is_word_character(first) || "-&".contains(first) && !line[..start].ends_with(is_word_character) {
            end = line.len() - line[end..].trim_start_matches(is_word_character).len();
        }
        Some((start, &line[start..end]))
    })
}

pub(super) fn tokens(line: &str) -> Vec<&str> {
    spans(line).map(|(_, token)| token).collect()
}
