//! Reads a graph from text, exactly as it is written: nothing is folded or merged.

mod build;
mod check;
mod nodes;
mod payload;
mod symbols;
mod tokens;
mod types;

pub use types::parse_number;

use self::nodes::Body;
use self::symbols::{DECLARATIONS, Symbols};
use self::tokens::{Cursor, Line, Parsed, Spot};
use super::Declarations;
use crate::host::{Assumption, Position, Request, Scope, World};
use crate::ir::{Graph, Stage};

/// Graphs with all that they name.
pub struct Program {
    /// At least one graph. Each has passed every check.
    pub graphs: Vec<Graph>,
    /// The line on which each graph starts.
    pub lines: Vec<usize>,
    /// Their host.
    pub declarations: Declarations,
}

/// A fault in IR text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct Error {
    /// The line, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
    /// What is wrong there.
    pub message: String,
}

/// Reads declarations and graphs. Each graph must pass the verifier, and its values must dominate their uses.
pub fn parse(source: &str) -> Result<Program, Error> {
    let source = source.trim_prefix('\u{feff}');
    let split = (1..).zip(source.lines()).filter_map(|(number, text)| Line::split(number, text).transpose());
    let split = split.collect::<Parsed<Vec<_>>>()?;
    let mut rest = split.iter().map(Line::cursor).peekable();

    let (mut symbols, mut graphs, mut lines) = (Symbols::new(), Vec::new(), Vec::new());
    while let Some(mut line) = rest.next() {
        if line.peek(0) == Some("graph") {
            lines.push(line.spot().0);
            let body = std::iter::from_fn(|| rest.next_if(|line| !starts_with(line, &DECLARATIONS)));
            graphs.push(graph(line, body, &mut symbols)?);
        } else {
            symbols.declare(&mut line)?;
            line.finish()?;
        }
    }
    Spot(source.lines().count().max(1), 1).require(!graphs.is_empty(), "expected a line that starts with `graph`")?;
    Ok(Program { graphs, lines, declarations: symbols.declarations })
}

/// Whether a line starts with one of these words, other than as the name of a node.
fn starts_with(line: &Cursor<'_>, words: &[&str]) -> bool {
    line.peek(0).is_some_and(|word| words.contains(&word)) && !nodes::is_named(line)
}

fn graph<'s>(
    mut header: Cursor<'s>,
    lines: impl Iterator<Item = Cursor<'s>>,
    symbols: &mut Symbols<'s>,
) -> Parsed<Graph> {
    let (spot, mut lines) = (header.spot(), lines.peekable());
    let (request, parameters) = request(&mut header, symbols)?;
    let mut graph = Graph::new(request);
    if header.eat("states_assigned") {
        graph.stage = if header.eat("loops_done") { Stage::LoopsDone } else { Stage::StatesAssigned };
    }
    header.finish()?;
    while let Some(mut line) = lines.next_if(|line| starts_with(line, &["scope", "assume"])) {
        fact(&mut line, symbols, &mut graph)?;
        line.finish()?;
    }
    let world = World::new(&symbols.declarations);
    let mut body = Body::new(symbols, &world, graph);
    if parameters.is_some() || lines.peek().is_none_or(|line| line.peek(2) != Some("Start")) {
        body.open(spot, parameters)?;
    }
    lines.try_for_each(|line| body.read(line))?;
    build::graph(body, spot)
}

/// The names of the parameters, where the `graph` line declares its method itself.
type Parameters<'s> = Option<Vec<(&'s str, Spot)>>;

fn request<'s>(line: &mut Cursor<'s>, symbols: &mut Symbols<'s>) -> Parsed<(Request, Parameters<'s>)> {
    line.expect("graph")?;
    let (mut start, name) = (*line, symbols.member_name(line)?);
    if line.peek(0) != Some("(") {
        let (method, osr_bci) = (symbols.method(&mut start)?, line.keyed_integer("osr")?);
        let request = Request { method, osr_bci, speculate: !line.eat("no_speculation") };
        return Ok((request, None));
    }
    let mut parameters = Vec::new();
    let method = symbols.signature(name, line, |line| {
        let spot = line.spot();
        parameters.push((line.word("the name of a parameter")?, spot));
        line.expect(":")
    })?;
    Ok((Request::new(symbols.add_method(name, start.spot(), method)?), Some(parameters)))
}

/// Reads an inlined call or an assumption.
fn fact<'s>(line: &mut Cursor<'s>, symbols: &Symbols<'s>, graph: &mut Graph) -> Parsed<()> {
    if line.eat("scope") {
        line.expect(&graph.scopes.len().to_string())?;
        let scope = Scope { method: symbols.method(line)?, caller: Some(position(line, graph)?) };
        graph.scopes.push(scope);
    } else {
        line.expect("assume").and_then(|()| line.expect("unique_target"))?;
        let (class, method, target) = (symbols.class(line)?, symbols.method(line)?, symbols.method(line)?);
        graph.assumptions.push(Assumption::UniqueTarget { class, method, target });
    }
    Ok(())
}

/// `@BCI` or `@SCOPE:BCI`, or else the start of the method.
fn position(line: &mut Cursor<'_>, graph: &Graph) -> Parsed<Position> {
    if !line.eat("@") {
        return Ok(Position::default());
    }
    let (spot, first) = (line.spot(), line.integer()?);
    let (scope, bci) = if line.eat(":") { (first, line.integer()?) } else { (0, first) };
    spot.require((scope as usize) < graph.scopes.len(), format_args!("there is no scope {scope}"))?;
    Ok(Position { scope, bci })
}
