//! `seaway explain`: what a log says of a whole run, or of some methods.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::arguments::Explain;
use crate::log::{Record, last_record, spot};
use crate::pattern::Pattern;
use crate::{note, printable};

/// The rows of a ranking.
const TOP: usize = 10;
/// Decisions that every compilation makes, and that no change to a program would turn.
const ROUTINE: [&str; 4] = ["expanded", "no barrier", "no poll", "kept"];

/// Says something about a line, or else a bci, of a method.
type Remark = (Option<u32>, Option<u32>, String);

/// One entry of one method.
#[derive(Default)]
struct Entry {
    /// By process.
    compilations: BTreeMap<u32, usize>,
    milliseconds: f64,
    bailout: Option<String>,
    speculations: BTreeSet<String>,
    /// Of its last compilation: the remarks on the lines of each method that is asked about, and on the calls of it.
    lines: Vec<(String, Remark)>,
    calls: Vec<(String, String)>,
}

impl Entry {
    fn count(&self) -> usize {
        self.compilations.values().sum()
    }

    fn recompilations(&self) -> usize {
        self.count() - self.compilations.len()
    }
}

#[derive(Default)]
struct Account {
    /// By method and OSR entry.
    entries: BTreeMap<(String, Option<u32>), Entry>,
    current: (String, Option<u32>),
    failures: BTreeSet<(String, Remark)>,
}

fn remark(line: Option<u32>, bci: u32, text: String) -> Remark {
    (line, line.is_none().then_some(bci), text)
}

fn title((method, osr_bci): &(String, Option<u32>)) -> String {
    osr_bci.map_or(method.clone(), |bci| format!("{method} from bci {bci}"))
}

impl Account {
    fn add(&mut self, record: Record<'_>, is_asked: impl Fn(&str) -> bool) {
        match (record, self.entries.get_mut(&self.current)) {
            (Record::Compilation { method, osr_bci, pid, compile_ms, bailout, .. }, _) => {
                self.current = (method.into(), osr_bci);
                let entry = self.entries.entry(self.current.clone()).or_default();
                *entry.compilations.entry(pid).or_default() += 1;
                entry.milliseconds += compile_ms;
                entry.bailout = bailout.or(entry.bailout.take());
                (entry.lines, entry.calls) = Default::default();
            }
            (Record::Rejection { method, osr_bci, reason }, _) => {
                self.entries.entry((method.into(), osr_bci)).or_default().bailout = Some(reason);
            }
            (Record::FailedSpeculation { method, line, bci, reason }, Some(entry)) => {
                entry.speculations.insert(format!("{reason} at {method} {}", spot(line, bci)));
                if is_asked(&method) {
                    self.failures.insert((method.into(), remark(line, bci, format!("failed speculation: {reason}"))));
                }
            }
            (Record::Decision { method, line, bci, what, reason, subject }, Some(entry))
                if !ROUTINE.contains(&&*what) =>
            {
                if let Some(callee) = subject.as_ref().filter(|subject| what.ends_with("inlined") && is_asked(subject))
                {
                    entry.calls.push((callee.clone(), format!("{what} at {method} {}: {reason}", spot(line, bci))));
                }
                if is_asked(&method) {
                    let subject = subject.map(|subject| format!(" {subject}")).unwrap_or_default();
                    let is_own = self.current.0 == method && self.current.1.is_none();
                    let root = if is_own { String::new() } else { format!(" (in {})", title(&self.current)) };
                    entry.lines.push((method.into(), remark(line, bci, format!("{what}{subject}: {reason}{root}"))));
                }
            }
            _ => {}
        }
    }

    fn ranking(
        &self,
        heading: &str,
        weight: impl Fn(&Entry) -> f64,
        row: impl Fn(String, &Entry) -> Vec<String>,
    ) -> Vec<String> {
        let mut ranked = Vec::from_iter(self.entries.iter().filter(|(_, entry)| weight(entry) > 0.0));
        ranked.sort_by(|(_, a), (_, b)| weight(b).total_cmp(&weight(a)));
        let heading = format!("{heading}{}", if ranked.is_empty() { ": none" } else { "" });
        let rows = ranked.iter().take(TOP).flat_map(|(key, entry)| row(title(key), entry));
        let rest = (ranked.len() > TOP).then(|| format!("{:10}  and {} more", "", ranked.len() - TOP));
        [String::new(), heading].into_iter().chain(rows).chain(rest).collect()
    }

    fn overview(&self) -> Vec<String> {
        let entries = || self.entries.values();
        let (count, time) =
            (entries().map(Entry::count).sum::<usize>(), entries().fold(0.0, |sum, it| sum + it.milliseconds));
        let methods = BTreeSet::from_iter(self.entries.keys().map(|(method, _)| method)).len();
        let recompiled = |name, entry: &Entry| {
            let causes = entry.speculations.iter().map(|cause| format!("{:14}{cause}", ""));
            [format!("{:10}  {name}", entry.recompilations())].into_iter().chain(causes).collect()
        };
        let failed = |name, entry: &Entry| {
            vec![format!("{:10}  {name}: {}", entry.count().max(1), entry.bailout.as_deref().unwrap_or(""))]
        };
        [
            vec![format!("{count} compilations of {methods} methods, in {time:.1} ms")],
            self.ranking("Recompilations", |entry| entry.recompilations() as f64, recompiled),
            self.ranking(
                "Bail-outs",
                |entry| entry.bailout.as_ref().map_or(0.0, |_| entry.count().max(1) as f64),
                failed,
            ),
            self.ranking(
                "Compile time",
                |entry| entry.milliseconds,
                |name, entry| vec![format!("{:7.1} ms  {name}", entry.milliseconds)],
            ),
        ]
        .concat()
    }

    fn methods(&self, is_asked: impl Fn(&str) -> bool) -> Vec<String> {
        #[derive(Default)]
        struct Section<'a> {
            own: Vec<String>,
            calls: BTreeSet<String>,
            lines: BTreeSet<&'a Remark>,
        }
        let mut sections = BTreeMap::<&str, Section<'_>>::new();
        for (key @ (method, osr_bci), entry) in &self.entries {
            if is_asked(method) {
                let start = osr_bci.map(|bci| format!(" from bci {bci}")).unwrap_or_default();
                let end = entry.bailout.as_ref().map(|reason| format!(", bailed out: {reason}")).unwrap_or_default();
                let row = format!("compilations{start}: {}, in {:.1} ms{end}", entry.count(), entry.milliseconds);
                sections.entry(method).or_default().own.push(row);
            }
            for (callee, call) in &entry.calls {
                sections.entry(callee).or_default().calls.insert(format!("{call} (in {})", title(key)));
            }
        }
        for (method, remark) in self.entries.values().flat_map(|entry| &entry.lines).chain(&self.failures) {
            sections.entry(method).or_default().lines.insert(remark);
        }
        let rows = |(method, Section { own, calls, lines }): (&str, Section<'_>)| {
            let lines =
                lines.into_iter().map(|(line, bci, text)| format!("{:10}  {text}", spot(*line, bci.unwrap_or(0))));
            let rows = own.into_iter().chain(calls).chain(lines).map(|row| format!("  {row}"));
            Vec::from_iter([String::new(), method.into()].into_iter().chain(rows))
        };
        sections.into_iter().flat_map(rows).skip(1).collect()
    }
}

/// A process that was killed can leave part of a line, so a few that are no record are passed over.
fn read(path: &Path, is_asked: impl Fn(&str) -> bool) -> Result<Account> {
    let (mut account, mut damaged) = (Account::default(), 0);
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        let line = line?;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        match serde_json::from_slice(line) {
            Ok(record) => account.add(record, &is_asked),
            Err(_) if line.is_empty() => {}
            Err(_) => {
                let last = last_record(line);
                ensure!(last.is_some() || !account.entries.is_empty(), "it is not what --log writes");
                // What follows may belong to a compilation whose own line is lost, or have been appended to this line.
                (damaged, account.current) = (damaged + 1, Default::default());
                last.and_then(|start| serde_json::from_slice(&line[start..]).ok())
                    .into_iter()
                    .for_each(|record| account.add(record, &is_asked));
            }
        }
    }
    if damaged > 0 {
        note(format_args!("seaway: lines of {} that are cut short or damaged: {damaged}", path.display()));
    }
    Ok(account)
}

pub fn explain(Explain { log, pattern }: &Explain) -> Result<ExitCode> {
    let matches = |pattern: &Pattern, method: &str| {
        let (name, descriptor) = method.split_at(method.rfind('(').unwrap_or(method.len()));
        pattern.matches(name, descriptor)
    };
    let is_asked = |method: &str| pattern.as_ref().is_some_and(|pattern| matches(pattern, method));
    let account = read(log, is_asked).with_context(|| format!("cannot read {}", log.display()))?;
    let rows = if pattern.is_some() { account.methods(is_asked) } else { account.overview() };
    ensure!(!rows.is_empty(), "no compilation in {} has met a method that matches", log.display());
    io::stdout().write_all(rows.iter().map(|row| printable(row) + "\n").collect::<String>().as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
