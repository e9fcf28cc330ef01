//! The lines that start with `//>`.

use seaway::host::Isa;
use seaway::pipeline::Pipeline;
use seaway::testing::Expectations;
use seaway::text::unknown_name;

use crate::calls::{Call, items, split_outside};
use crate::failure::Fault;

pub(crate) const MARKER: &str = "//>";
/// The directives that are not those of [`Expectations`].
const DIRECTIVES: [&str; 6] = ["method", "passes", "isa", "run", "warmup", "profile"];

/// A directive without its marker and its comment.
#[derive(Clone)]
pub(crate) struct Directive {
    pub line: usize,
    text: String,
}

impl Directive {
    pub(crate) fn word(&self) -> &str {
        if self.text.starts_with('|') { "|" } else { self.text.split_whitespace().next().unwrap_or_default() }
    }

    pub(crate) fn rest(&self) -> &str {
        self.text[self.word().len()..].trim()
    }
}

/// The source with its directives blanked, and the directives.
pub(crate) fn split(source: &str) -> Result<(String, Vec<Directive>), Fault> {
    let (mut input, mut directives) = (String::new(), Vec::new());
    for (line, text) in (1..).zip(source.trim_prefix('\u{feff}').lines()) {
        match text.trim_start().strip_prefix(MARKER) {
            Some(rest) => {
                let directive =
                    Directive { line, text: split_outside(rest, "//").map_or(rest, |parts| parts.0).trim().into() };
                let known = || DIRECTIVES.into_iter().chain(Expectations::DIRECTIVES);
                if !known().any(|word| word == directive.word()) {
                    return Err(Fault::at(line, unknown_name("directive", directive.word(), known())));
                }
                directives.push(directive);
            }
            // Taking it for a comment would let the test pass without it.
            None if text.contains(MARKER) => return Err(Fault::at(line, format!("`{MARKER}` must start its line"))),
            None => input += text,
        }
        input.push('\n');
    }
    Ok((input, directives))
}

/// How one graph or method is tested.
pub(crate) struct Plan {
    /// Just the phases of `passes`, if that is given.
    pub chosen: Option<Pipeline>,
    /// The instruction set of the compilation that `expected` speaks of.
    pub isa: Isa,
    pub expected: Expectations,
    pub runs: Vec<Call>,
    pub warmups: Vec<Call>,
    pub profiles: Vec<Directive>,
}

impl Plan {
    /// The `directives` before the first `case`, which hold for all of them.
    pub(crate) fn shared<'d>(directives: &'d [Directive], case: &str) -> Result<&'d [Directive], Fault> {
        match directives.iter().find(|directive| !matches!(directive.word(), "passes" | "isa")) {
            Some(other) => {
                Err(Fault::at(other.line, format!("only `passes` and `isa` can stand before the first {case}")))
            }
            None => Ok(directives),
        }
    }

    pub(crate) fn new<'d>(
        directives: impl IntoIterator<Item = &'d Directive>,
        pipeline: &Pipeline,
    ) -> Result<Self, Fault> {
        let (expected, runs, warmups, profiles) = Default::default();
        let mut plan = Self { chosen: None, isa: Isa::Sse42, expected, runs, warmups, profiles };
        for directive in directives {
            plan.add(directive, pipeline).map_err(|message| Fault::at(directive.line, message))?;
        }
        Ok(plan)
    }

    fn add(&mut self, directive: &Directive, pipeline: &Pipeline) -> Result<(), String> {
        let (line, rest) = (directive.line, directive.rest());
        match directive.word() {
            "passes" => self.chosen = Some(pipeline.clone().only(items(rest)).map_err(|error| error.to_string())?),
            "isa" => {
                let isa = Isa::ALL.into_iter().find(|isa| isa.name() == rest);
                self.isa = isa.ok_or_else(|| unknown_name("instruction set", rest, Isa::ALL.map(Isa::name)))?;
            }
            "run" => {
                let parts = split_outside(rest, "=>").filter(|(_, expected)| !expected.is_empty());
                let (arguments, expected) = parts.ok_or("expected `run ARGUMENTS => RESULT`")?;
                self.runs.push(Call::new(line, arguments, expected));
            }
            "warmup" => self.warmups.push(Call::new(line, rest, "")),
            "profile" => self.profiles.push(directive.clone()),
            "method" => return Err("in IR text, a directive speaks of the graph above it".into()),
            _ => self.expected.add(line, &directive.text, &names(pipeline))?,
        }
        Ok(())
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.expected.is_empty() && self.runs.is_empty()
    }

    /// Calls need code, so they get all of `pipeline` but the optional phases that `passes` leaves out.
    pub(crate) fn pipeline_for_calls(&self, pipeline: &Pipeline) -> Pipeline {
        without_optional_phases(pipeline, &names(self.chosen.as_ref().unwrap_or(pipeline)))
    }
}

fn names(pipeline: &Pipeline) -> Vec<&'static str> {
    pipeline.phases().iter().map(|phase| phase.name).collect()
}

/// `pipeline` without the optional phases that are not `kept`.
pub(crate) fn without_optional_phases(pipeline: &Pipeline, kept: &[&str]) -> Pipeline {
    let unwanted = pipeline.phases().iter().filter(|phase| !kept.contains(&phase.name));
    // A phase that is not optional refuses to go.
    unwanted.fold(pipeline.clone(), |pipeline, phase| pipeline.clone().without(phase.name).unwrap_or(pipeline))
}
