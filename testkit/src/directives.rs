//! The lines that start with `//>`.

use std::fmt;

use seaway::host::{Constant, JavaKind, Kind};
use seaway::pipeline::Pipeline;
use seaway::testing::phase;
use seaway::text::{parse_number, print_number, unknown_name};

use crate::Fault;
use crate::counts::Count;

const MARKER: &str = "//>";

pub(crate) enum Directive {
    /// The method that the next directives speak of.
    Method(String),
    Passes(Vec<&'static str>),
    After(Vec<Count>),
    Run(Call),
    Warmup(Call),
}

/// A directive with its line.
pub(crate) type Located = (usize, Directive);

/// A call, and how it should end.
pub(crate) struct Call {
    pub line: usize,
    pub arguments: Vec<String>,
    expected: String,
}

/// What is expected of one graph or method.
#[derive(Default)]
pub(crate) struct Expectations {
    pub passes: Option<Vec<&'static str>>,
    pub counts: Vec<Count>,
    pub runs: Vec<Call>,
    pub warmups: Vec<Call>,
}

/// The source with its directives blanked, and the directives.
pub(crate) fn split(source: &str) -> Result<(String, Vec<Located>), Fault> {
    let (mut input, mut directives) = (String::new(), Vec::new());
    for (line, text) in (1..).zip(source.lines()) {
        match text.trim_start().strip_prefix(MARKER) {
            Some(rest) => directives.push((line, directive(line, rest).map_err(|fault| Fault::at(line, fault))?)),
            // Taking it for a comment would let the test pass without it.
            None if text.contains(MARKER) => return Err(Fault::at(line, format!("`{MARKER}` must start its line"))),
            None => input += text,
        }
        input.push('\n');
    }
    Ok((input, directives))
}

fn directive(line: usize, text: &str) -> Result<Directive, String> {
    let text = text.split("//").next().unwrap_or_default().trim();
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let phase = |name: &str| phase(name.trim()).map_err(|error| error.to_string());
    let call = |arguments: &str, expected: &str| Call {
        line,
        arguments: items(arguments).map(String::from).collect(),
        expected: expected.into(),
    };
    Ok(match word {
        "method" => Directive::Method(rest.trim().into()),
        "passes" => Directive::Passes(items(rest).map(phase).collect::<Result<_, _>>()?),
        "after" => {
            let (name, counts) = rest.split_once(':').ok_or("expected `after PHASE: OP = COUNT, ...`")?;
            let phase = phase(name)?;
            Directive::After(counts.split(',').map(|text| Count::parse(line, phase, text)).collect::<Result<_, _>>()?)
        }
        "run" => {
            let parts = rest.split_once("=>").filter(|(_, expected)| !expected.trim().is_empty());
            let (arguments, expected) = parts.ok_or("expected `run ARGUMENTS => RESULT`")?;
            Directive::Run(call(arguments, expected.trim()))
        }
        "warmup" => Directive::Warmup(call(rest, "")),
        _ => return Err(unknown_name("directive", word, ["method", "passes", "after", "run", "warmup"])),
    })
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

impl Expectations {
    pub(crate) fn add(&mut self, (line, directive): Located) -> Result<(), Fault> {
        match directive {
            Directive::Passes(passes) => self.passes = Some(passes),
            Directive::After(counts) => self.counts.extend(counts),
            Directive::Run(call) => self.runs.push(call),
            Directive::Warmup(call) => self.warmups.push(call),
            Directive::Method(_) => {
                return Err(Fault::at(line, "in IR text, a directive speaks of the graph above it"));
            }
        }
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.counts.is_empty() && self.runs.is_empty()
    }
}

/// The standard pipeline without the optional phases that are not among `passes`, if those are given.
pub(crate) fn pipeline_with(passes: Option<&[&str]>) -> Pipeline {
    let standard = Pipeline::default();
    let unwanted = standard.phases().iter().filter(|phase| passes.is_some_and(|passes| !passes.contains(&phase.name)));
    // A phase that is not optional refuses to go.
    unwanted.fold(standard.clone(), |pipeline, phase| pipeline.clone().without(phase.name).unwrap_or(pipeline))
}

impl Call {
    /// Each argument as `convert` makes it from its text and its kind.
    pub(crate) fn convert_arguments<T>(
        &self,
        kinds: impl IntoIterator<Item = JavaKind>,
        mut convert: impl FnMut(usize, &str, JavaKind) -> Option<T>,
    ) -> Result<Vec<T>, Fault> {
        let kinds: Vec<_> = kinds.into_iter().collect();
        if kinds.len() != self.arguments.len() {
            return Err(Fault::at(self.line, format!("the number of arguments must be {}", kinds.len())));
        }
        let unfit = |text, kind: JavaKind| Fault::at(self.line, format!("`{text}` does not fit its `{}`", kind.name()));
        let arguments = self.arguments.iter().zip(kinds).enumerate();
        arguments.map(|(index, (text, kind))| convert(index, text, kind).ok_or_else(|| unfit(text, kind))).collect()
    }

    /// The fault, unless the call ended as it should. `trap REASON` says nothing of what follows it.
    pub(crate) fn compare(&self, found: &str, circumstances: impl fmt::Display) -> Option<Fault> {
        let (expected, words) = (canonical(&self.expected), canonical(found));
        let is_met = if let [first, _] = &expected[..]
            && first == "trap"
        {
            words.starts_with(&expected)
        } else {
            words == expected
        };
        let call = self.arguments.join(", ");
        let message = || format!("call ({call}): expected {}, found {found}{circumstances}", self.expected);
        (!is_met).then(|| Fault::at(self.line, message()))
    }
}

/// The words and signs of a result, with one spelling for each number and for all NaNs of a kind.
fn canonical(text: &str) -> Vec<String> {
    let spelled = |word: &str| {
        let number = parse_number(word).map(|number| match number {
            Constant::Float(bits) if f32::from_bits(bits).is_nan() => Constant::Float(f32::NAN.to_bits()),
            Constant::Double(bits) if f64::from_bits(bits).is_nan() => Constant::Double(f64::NAN.to_bits()),
            _ => number,
        });
        number.and_then(print_number).unwrap_or_else(|| word.into())
    };
    text.split(|sign: char| sign.is_whitespace() || ",()".contains(sign))
        .filter(|word| !word.is_empty())
        .map(spelled)
        .collect()
}

/// The bits of the number that `text` spells, if it is of `kind`.
pub(crate) fn number_bits(text: &str, kind: JavaKind) -> Option<u64> {
    let range = match kind {
        JavaKind::Boolean => 0..=1,
        JavaKind::Byte => i8::MIN.into()..=i8::MAX.into(),
        JavaKind::Char => 0..=u16::MAX.into(),
        JavaKind::Short => i16::MIN.into()..=i16::MAX.into(),
        _ => i32::MIN..=i32::MAX,
    };
    match (parse_number(text)?, Kind::of(kind)?) {
        (Constant::Int(value), Kind::Int) if range.contains(&value) => Some(value.cast_unsigned().into()),
        (Constant::Long(value), Kind::Long) => Some(value.cast_unsigned()),
        (Constant::Float(bits), Kind::Float) => Some(bits.into()),
        (Constant::Double(bits), Kind::Double) => Some(bits),
        _ => None,
    }
}

/// The number of `kind` with these bits, as IR text spells it; `void` if there is none.
pub(crate) fn number_text(bits: u64, kind: JavaKind) -> String {
    let number = match Kind::of(kind) {
        Some(Kind::Int) => Constant::Int(bits as i32),
        Some(Kind::Long) => Constant::Long(bits as i64),
        Some(Kind::Float) => Constant::Float(bits as u32),
        Some(Kind::Double) => Constant::Double(bits),
        _ => Constant::Null,
    };
    print_number(number).unwrap_or_else(|| "void".into())
}
