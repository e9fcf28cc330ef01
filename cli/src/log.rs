//! The file that `--log` appends to: JSON lines, of which each compilation's go out in one write.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use seaway::host::{MethodId, Position, World};
use seaway::pipeline::{Attempt, End};
use seaway::report::Subject;
use serde::{Deserialize, Serialize};

use crate::note;
use crate::statistics::cannot_write;

/// One line. Decisions and speculations belong to the compilation before them.
#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Record<'a> {
    Compilation {
        method: Cow<'a, str>,
        osr_bci: Option<u32>,
        pid: u32,
        unix_ms: u64,
        compile_ms: f64,
        code_bytes: usize,
        bailout: Option<String>,
    },
    Decision {
        method: Cow<'a, str>,
        line: Option<u32>,
        bci: u32,
        what: Cow<'a, str>,
        reason: Cow<'a, str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        subject: Option<String>,
    },
    /// The VM could take no code for a request.
    Rejection {
        method: Cow<'a, str>,
        osr_bci: Option<u32>,
        reason: String,
    },
    FailedSpeculation {
        method: Cow<'a, str>,
        line: Option<u32>,
        bci: u32,
        reason: Cow<'a, str>,
    },
}

impl Record<'_> {
    fn add_to(&self, text: &mut Vec<u8>) {
        serde_json::to_writer(&mut *text, self).expect("plain data");
        text.push(b'\n');
    }
}

/// Where the last record in some text starts. No string within one can look like that.
pub fn last_record(text: &[u8]) -> Option<usize> {
    const START: &[u8] = br#"{"event""#;
    text.windows(START.len()).rposition(|window| window == START)
}

#[derive(Debug)]
pub struct Log {
    file: File,
    path: PathBuf,
    first_error: Once,
}

fn full_name(world: &World<'_>, method: MethodId) -> String {
    let info = world.method(method);
    [&*info.name, &info.descriptor].concat()
}

fn line_of(world: &World<'_>, method: MethodId, bci: u32) -> Option<u32> {
    world.lines(method)?.iter().filter(|&&(start, _)| start <= bci).max().map(|&(_, line)| line)
}

impl Log {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            ensure!(path != "-", "a log needs a file, such as /dev/stderr");
            path.parent().map(fs::create_dir_all).transpose()?;
            let (file, mut start) = (File::options().read(true).append(true).create(true).open(path)?, Vec::new());
            if file.metadata()?.is_file() {
                (&file).take(64).read_to_end(&mut start)?;
            }
            ensure!(
                start.trim_ascii().is_empty() || last_record(&start).is_some(),
                "it holds something else than a log"
            );
            Ok(file)
        };
        let file = open().with_context(|| cannot_write(path))?;
        Ok(Self { file, path: path.into(), first_error: Once::new() })
    }

    pub fn append(&self, &Attempt { world, input, scopes, report, end, time, .. }: &Attempt<'_>) {
        let mut text = Vec::new();
        let mut add = |record: Record<'_>| record.add_to(&mut text);
        let names = Vec::from_iter(scopes.iter().map(|scope| full_name(world, scope.method)));
        let (code, bailout) = match end {
            End::Finished(code) => (code, None),
            End::BailedOut(bailout) => (None, Some(bailout.to_string())),
            End::Panicked => (None, Some("the compiler panicked".into())),
        };
        add(Record::Compilation {
            method: names[0].as_str().into(),
            osr_bci: input.request.osr_bci,
            pid: std::process::id(),
            unix_ms: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64),
            compile_ms: time.as_micros() as f64 / 1e3,
            code_bytes: code.map_or(0, |code| code.code.len()),
            bailout,
        });

        let mut methods = Vec::from_iter(scopes.iter().map(|scope| scope.method).zip(&names));
        methods.sort_unstable_by_key(|&(method, _)| method);
        methods.dedup_by_key(|&mut (method, _)| method);
        for (method, name) in methods {
            for failure in world.failures(method).iter().flat_map(|failures| failures.iter()) {
                let (bci, reason) = (failure.bci, failure.reason.name().into());
                add(Record::FailedSpeculation { method: name.into(), line: line_of(world, method, bci), bci, reason });
            }
        }

        let line_at = |Position { scope, bci }| line_of(world, scopes[scope as usize].method, bci);
        let describe = |subject| match subject {
            Subject::Method(method) => full_name(world, method),
            Subject::Class(class) => world.class(class).name.clone(),
            Subject::Place(place) => format!("at {} {}", names[place.scope as usize], spot(line_at(place), place.bci)),
        };
        for decision in &report.decisions {
            let position = decision.site.position;
            add(Record::Decision {
                method: names[position.scope as usize].as_str().into(),
                line: line_at(position),
                bci: position.bci,
                what: decision.what.into(),
                reason: decision.reason.into(),
                subject: decision.site.subject.map(describe),
            });
        }
        self.write(&text);
    }

    #[cfg(serves_hotspot)]
    pub fn reject(&self, method: &str, osr_bci: Option<u32>, reason: String) {
        let mut text = Vec::new();
        Record::Rejection { method: method.into(), osr_bci, reason }.add_to(&mut text);
        self.write(&text);
    }

    fn write(&self, text: &[u8]) {
        if let Err(error) = (&self.file).write_all(text) {
            self.first_error.call_once(|| note(format_args!("seaway: {}: {error}", cannot_write(&self.path))));
        }
    }
}

/// A place in a method, for people.
pub fn spot(line: Option<u32>, bci: u32) -> String {
    line.map_or_else(|| format!("bci {bci}"), |line| format!("line {line}"))
}
