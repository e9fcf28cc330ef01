//! Damaged IR text, assembler text and test files are refused with their line, or are sound.

use std::fs;

use fastrand::Rng;
use seaway::host::{Bailout, Isa, World};
use seaway::ir::OpInfo;
use seaway::pipeline::{Compiler, Options};
use seaway::testing::{Model, machine};
use seaway::text::{self, Program};
use seaway_classfile::{ClassFile, assemble};
use seaway_testkit::{Runner, find_tests};

use crate::campaign::{Campaign, Verdict, repository};

const DIRECTIVE: &str = "//>";

#[rustfmt::skip]
const ODD_WORDS: [&str; 24] = [
    "", "_", "|", "(", ")", "\"", "\\", ",", ":", "=", "[]", "[", "é", "\u{0}", "null", "void",
    "0", "-1", "255", "65536", "4294967295", "-9223372036854775808L", "1e999", "NaN",
];

/// The test files with this extension, and `more`.
fn seeds(extension: &str, more: &[&str]) -> Vec<String> {
    let mut paths = find_tests(&[repository("ir-tests")]).unwrap();
    paths.retain(|path| path.extension().is_some_and(|actual| actual == extension));
    paths.extend(more.iter().map(|path| repository(path)));
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn words_of(text: &str) -> Vec<&str> {
    text.split(|sign: char| !sign.is_alphanumeric() && !"_%.-".contains(sign)).filter(|word| !word.is_empty()).collect()
}

/// Changes one or two of the lines for which `is_open` holds, mostly by a word that has a meaning elsewhere.
fn mutate(source: &str, foreign: &[&str], is_open: impl Fn(&str) -> bool, random: &mut Rng) -> String {
    let mut lines: Vec<_> = source.lines().map(String::from).collect();
    let open: Vec<_> = (0..lines.len()).filter(|&line| is_open(lines[line].trim())).collect();
    for _ in 0..random.usize(1..3) {
        let [line, other] = [(); 2].map(|()| *random.choice(&open).unwrap());
        let near = lines[line.saturating_sub(6)..lines.len().min(line + 4)].join(" ");
        match random.u8(..16) {
            0 => lines[line].clear(),
            1 => lines.swap(line, other),
            2 => lines[line] = format!("{}\n{}", lines[other], lines[line]),
            3 => lines[line] = lines[line].chars().take(random.usize(..=lines[line].len())).collect(),
            choice => {
                let Some(old) = random.choice(words_of(&lines[line])).map(String::from) else { continue };
                let sort = |word: &str| word.chars().next().map(|first| (first.is_uppercase(), first.is_alphabetic()));
                let alike = |words: &[&str], random: &mut Rng| {
                    let tries = std::iter::repeat_with(|| *random.choice(words).unwrap());
                    tries.take(50).find(|word| sort(word) == sort(&old)).unwrap_or_default().to_owned()
                };
                let new = match choice {
                    4..7 => (*random.choice(&ODD_WORDS).unwrap()).to_owned(),
                    // Deep nesting and long lists.
                    7 if random.u8(..8) == 0 => [&old, *random.choice(&ODD_WORDS).unwrap()].concat().repeat(20_000),
                    8 if random.u8(..8) == 0 => old.clone() + &random.choice(&ODD_WORDS).unwrap().repeat(50_000),
                    7..11 => alike(foreign, random),
                    _ => alike(&words_of(&near), random),
                };
                let (at, _) = random.choice(lines[line].match_indices(&old).collect::<Vec<_>>()).unwrap();
                lines[line].replace_range(at..at + old.len(), &new);
            }
        }
    }
    lines.join("\n")
}

fn is_code(line: &str) -> bool {
    !line.is_empty() && !line.starts_with("//") && !line.starts_with('#')
}

fn refused(line: usize, source: &str) -> Verdict {
    if line <= source.lines().count() + 1 {
        Ok("refused".into())
    } else {
        Err("the fault is past the last line".into())
    }
}

/// Each graph of an IR text, after its declarations.
fn single_graphs(source: &str) -> Vec<String> {
    let is_declaration = |line: &&str| {
        ["class ", "interface ", "field ", "method ", "object ", "helper ", "sequence "]
            .iter()
            .any(|word| line.starts_with(word))
    };
    let (declarations, rest): (Vec<_>, Vec<_>) =
        source.lines().filter(|line| is_code(line.trim())).partition(is_declaration);
    let graphs = rest.chunk_by(|_, next| !next.starts_with("graph "));
    graphs.map(|graph| [&declarations, graph].concat().join("\n")).collect()
}

fn judge_ir(source: &str) -> Verdict {
    let Program { graphs, declarations, .. } = match text::parse(source) {
        Ok(program) => program,
        Err(error) => return refused(error.line, source),
    };
    let (world, model) = (World::new(&declarations), Model::new(&declarations, machine(Isa::Avx2)));
    for graph in graphs {
        let printed = text::print(&graph, &world);
        let again = text::parse(&printed).map_err(|error| format!("what was printed is refused: {error}"))?;
        if text::print(&again.graphs[0], &World::new(&again.declarations)) != printed {
            return Err("what was printed comes back changed".into());
        }
        match Compiler::new(Options { verify: true, ..Options::default() }).run(&world, &model, graph, &mut |_, _| {}) {
            Ok(_) => {}
            // Text can state what is untrue, or leave out a state.
            Err(Bailout::Verification { phase, .. }) => return Ok(format!("refused in {phase}")),
            Err(bailout) => return Ok(bailout.to_string()),
        }
    }
    Ok("compiled".into())
}

#[test]
fn ir_text() {
    let mut sources: Vec<_> =
        seeds("ir", &["tests/text/sample.ir"]).iter().flat_map(|file| single_graphs(file)).collect();
    // The printer uses forms that people do not write.
    let programs = sources.iter().filter_map(|source| text::parse(source).ok());
    sources
        .extend(programs.map(|read| text::print(&read.graphs[0], &World::new(&read.declarations))).collect::<Vec<_>>());
    let mut foreign: Vec<_> = sources.iter().flat_map(|source| words_of(source)).collect();
    foreign.extend(OpInfo::all().iter().map(|info| info.name));
    foreign.sort_unstable();
    foreign.dedup();
    let mut campaign = Campaign::new("text.ir", 20_000);
    for _ in 0..campaign.rounds {
        let random = &mut campaign.random;
        let source = mutate(random.choice(&sources).unwrap(), &foreign, is_code, random);
        campaign.judge(&source, || judge_ir(&source));
    }
    campaign.finish(&["refused", "compiled"]);
}

#[test]
fn assembler_text() {
    let mut sources = seeds("jasm", &["cli/tests/mutation/old_code.jasm", "cli/tests/mutation/all_forms.jasm"]);
    sources.iter_mut().for_each(|source| *source = source.replace(DIRECTIVE, "#"));
    let mnemonics = Vec::from_iter(seaway::bytecode::mnemonics()).join(" ");
    let foreign: Vec<_> = sources.iter().chain([&mnemonics]).flat_map(|source| words_of(source)).collect();
    let mut campaign = Campaign::new("text.jasm", 3000);
    for _ in 0..campaign.rounds {
        let random = &mut campaign.random;
        let source = mutate(random.choice(&sources).unwrap(), &foreign, is_code, random);
        campaign.judge(&source, || match assemble(&source) {
            Ok(bytes) => crate::classes::compile(&ClassFile::parse(&bytes).unwrap_or_default().name, &bytes, None),
            Err(error) => refused(error.line, &source),
        });
    }
    campaign.finish(&["refused", "unverifiable", "compiled"]);
}

/// Only directives change, since a changed program may never end.
#[test]
fn test_files() {
    let is_directive = |line: &str| line.starts_with(DIRECTIVE);
    let [graphs, classes, java] = ["ir", "jasm", "java"].map(|extension| seeds(extension, &[]));
    let lines = graphs.iter().chain(&classes).chain(&java).flat_map(|source| source.lines());
    let foreign: Vec<_> = lines.filter(|line| is_directive(line.trim())).flat_map(words_of).collect();
    let mut campaign = Campaign::new("test.txt", 100);
    for _ in 0..campaign.rounds {
        let random = &mut campaign.random;
        let (name, sources) = if random.u8(..4) == 0 { ("test.jasm", &classes) } else { ("test.ir", &graphs) };
        let source = mutate(random.choice(sources).unwrap(), &foreign, is_directive, random);
        campaign.judge(&source, || {
            match Runner::default().run_text(name, &source).map_err(|failure| failure.to_string()) {
                Ok(()) => Ok("passed".into()),
                Err(message) => match message.split_once("panicked") {
                    Some((_, panic)) => Err(format!("panic{panic}")),
                    None => Ok("failed".into()),
                },
            }
        });
    }
    campaign.finish(&["passed", "failed"]);
}
