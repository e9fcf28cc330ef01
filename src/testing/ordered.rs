//! Expectations on the order of lines.

use std::sync::LazyLock;

use iced_x86::{Mnemonic, Register};
use rustc_hash::FxHashSet;

use super::trace::Trace;
use super::view::{View, is_comment, is_word, tokens};
use super::{Problem, Unmet};
use crate::host::Reason;
use crate::ir::OpInfo;
use crate::text::unknown_name;

/// Stands for any tokens.
const GAP: &str = "...";
/// Each gap multiplies the time of a match by the length of the line.
const MAX_GAPS: usize = 3;

/// Where the line of a rule must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// Anywhere after the last match.
    Later,
    /// Right after the last match.
    Next,
    /// Nowhere between the matches around it.
    Nowhere,
}

#[derive(Clone, Debug)]
struct Rule {
    line: usize,
    place: Place,
    text: String,
}

/// The words that names such as `$sum` stand for.
type Captures<'t> = Vec<(&'t str, &'t str)>;

/// Rules on the lines of one text.
#[derive(Clone, Debug)]
pub(super) struct Script {
    line: usize,
    view: View,
    rules: Vec<Rule>,
}

impl Script {
    pub(super) fn new(line: usize, view: View) -> Self {
        Self { line, view, rules: Vec::new() }
    }

    pub(super) fn add(&mut self, line: usize, place: Place, text: &str) -> Result<(), String> {
        let words = tokens(text);
        let gaps = words.iter().filter(|&&word| word == GAP).count();
        if gaps == words.len() || gaps > MAX_GAPS {
            return Err(format!("expected some text to look for, with at most {MAX_GAPS} of `{GAP}`"));
        } else if place == Place::Next && self.rules.last().is_none_or(|rule| rule.place == Place::Nowhere) {
            return Err("`next` must follow `check` or `next`".into());
        }
        // A misspelled name would match any word, and so prove nothing.
        let earlier = self.rules.iter().filter(|rule| rule.place != Place::Nowhere).flat_map(|rule| tokens(&rule.text));
        if place == Place::Nowhere {
            let names: Vec<_> = earlier.filter(|word| is_capture(word)).chain(["$_"]).collect();
            if let Some(unknown) = words.iter().find(|word| is_capture(word) && !names.contains(word)) {
                return Err(unknown_name("capture above", unknown, names));
            }
        }
        self.rules.push(Rule { line, place, text: text.into() });
        Ok(())
    }

    pub(super) fn check(&self, trace: &Trace) -> Result<(), Unmet> {
        if self.rules.is_empty() {
            return Err(Unmet::new(
                self.line,
                Problem::Unchecked,
                "`match` needs a `check` or a `not` below it".into(),
            ));
        }
        let lines = self.view.lines(trace, self.line)?;
        let unmet = |rule: &Rule, mark: Option<usize>, captures: &Captures<'_>, found: String| {
            let mut message = format!("{}: {found}", self.view);
            let mentioned = captures.iter().filter(|(name, _)| tokens(&rule.text).contains(name));
            message.extend(mentioned.map(|(name, word)| format!(", with {name} = {word}")));
            let show = |(index, line)| format!("{} {line}\n", if Some(index) == mark { '>' } else { ' ' });
            Unmet::new(rule.line, Problem::Graph, message)
                .showing(&lines.iter().enumerate().map(show).collect::<String>())
        };
        let none_within = |forbidden: &[&Rule], range: std::ops::Range<usize>, captures: &Captures<'_>| {
            forbidden.iter().try_for_each(|rule| {
                let hit = range.clone().find(|&at| find(&rule.text, lines[at], &mut captures.clone()));
                let found = |at: usize| format!("expected no `{}`, found `{}`", rule.text, lines[at].trim());
                hit.map_or(Ok(()), |at| Err(unmet(rule, hit, captures, found(at))))
            })
        };

        let (mut from, mut captures, mut forbidden) = (0, Captures::new(), Vec::new());
        for group in self.rules.chunk_by(|_, next| next.place == Place::Next) {
            if group[0].place == Place::Nowhere {
                forbidden.push(&group[0]);
                continue;
            }
            let mut best = Attempt { matched: 0, end: from, captures: captures.clone() };
            let start = (from..lines.len()).find(|&start| {
                let attempt = Attempt::new(group, &lines, start, captures.clone());
                if attempt.matched > best.matched {
                    best = attempt;
                }
                best.matched == group.len()
            });
            let Some(start) = start else {
                let rule = &group[best.matched];
                let found = match lines[best.end..].iter().find(|line| !is_comment(line)) {
                    Some(line) if best.matched > 0 => format!("expected `{}` next, found `{}`", rule.text, line.trim()),
                    _ if best.end > 0 => format!("expected `{}` below the marked line, found none", rule.text),
                    _ => format!("expected `{}`, found no such line", rule.text),
                };
                return Err(unmet(rule, best.end.checked_sub(1), &best.captures, found));
            };
            none_within(&std::mem::take(&mut forbidden), from..start, &captures)?;
            (from, captures) = (best.end, best.captures);
        }
        none_within(&forbidden, from..lines.len(), &captures)?;
        self.check_spelling(trace)
    }

    /// A `not` with a misspelled word always holds. So each must be a word of the language, or of some phase's text.
    fn check_spelling(&self, trace: &Trace) -> Result<(), Unmet> {
        static LANGUAGE: LazyLock<Vec<String>> = LazyLock::new(|| {
            let machine = Mnemonic::values().map(|name| format!("{name:?}"));
            let machine = machine.chain(Register::values().map(|name| format!("{name:?}")));
            let ir = OpInfo::all().iter().map(|info| info.name).chain(Reason::ALL.map(Reason::name));
            ir.map(String::from).chain(machine.map(|name| name.to_lowercase())).collect()
        });
        let ir_words = OpInfo::all().len() + Reason::ALL.len();
        let (language, texts): (_, Vec<_>) = match self.view {
            View::Graph(_) => (&LANGUAGE[..ir_words], trace.steps.iter().map(|step| &step.text).collect()),
            View::Code => (&LANGUAGE[OpInfo::all().len()..], trace.code.iter().collect()),
        };
        let known: FxHashSet<_> = language.iter().chain(texts).flat_map(|text| tokens(text)).collect();
        for rule in self.rules.iter().filter(|rule| rule.place == Place::Nowhere) {
            let is_unknown = |word: &&str| word.starts_with(char::is_alphabetic) && !known.contains(word);
            if let Some(word) = tokens(&rule.text).into_iter().find(is_unknown) {
                let message = format!("{}: {}", self.view, unknown_name("word", word, known));
                return Err(Unmet::new(rule.line, Problem::Unchecked, message));
            }
        }
        Ok(())
    }
}

/// How far a `check` and the `next` rules after it get from one line.
struct Attempt<'t> {
    matched: usize,
    /// The line after the last that matched.
    end: usize,
    captures: Captures<'t>,
}

impl<'t> Attempt<'t> {
    fn new(group: &'t [Rule], lines: &[&'t str], start: usize, captures: Captures<'t>) -> Self {
        let mut attempt = Self { matched: 0, end: start, captures };
        for (at, line) in lines.iter().enumerate().skip(start) {
            let Some(rule) = group.get(attempt.matched) else { break };
            if find(&rule.text, line, &mut attempt.captures) {
                (attempt.matched, attempt.end) = (attempt.matched + 1, at + 1);
            } else if attempt.matched == 0 || !is_comment(line) {
                break;
            }
        }
        attempt
    }
}

fn is_capture(token: &str) -> bool {
    token.starts_with('$')
}

/// Whether `line` holds the tokens of `wanted`. If so, its new names are captured.
fn find<'t>(wanted: &'t str, line: &'t str, captures: &mut Captures<'t>) -> bool {
    let wanted = tokens(wanted);
    find_pieces(&wanted.split(|&token| token == GAP).collect::<Vec<_>>(), &tokens(line), captures)
}

fn find_pieces<'t>(pieces: &[&[&'t str]], line: &[&'t str], captures: &mut Captures<'t>) -> bool {
    let Some((piece, rest)) = pieces.split_first() else { return true };
    let known = captures.len();
    (piece.len()..=line.len()).any(|end| {
        let agrees = |(&wanted, &found): (&&'t str, &&'t str)| match captures.iter().find(|(name, _)| *name == wanted) {
            Some(&(_, word)) => word == found,
            None if is_capture(wanted) => {
                captures.extend((wanted != "$_").then_some((wanted, found)));
                is_word(found)
            }
            None => wanted == found,
        };
        let is_found =
            piece.iter().zip(&line[end - piece.len()..]).all(agrees) && find_pieces(rest, &line[end..], captures);
        if !is_found {
            captures.truncate(known);
        }
        is_found
    })
}
