//! The file that `--stats` writes.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use seaway::pipeline::Statistics;
use serde_json::{Map, Value, json};

use crate::arguments::Options;

/// The file, if one was asked for. It is made before the work, so that a wrong path costs nothing. If the work
/// fails, it gets zeros.
pub struct StatisticsFile<'a>(Option<(File, &'a Path)>);

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl<'a> StatisticsFile<'a> {
    pub fn create(options: &'a Options) -> Result<Self> {
        options.stats.as_deref().map_or(Ok(Self(None)), Self::at)
    }

    pub fn at(path: &'a Path) -> Result<Self> {
        Ok(Self(Some((File::create(path).with_context(|| cannot_write(path))?, path))))
    }

    /// Writes the totals, and each method that was not compiled with its reason.
    pub fn write(
        mut self,
        totals: &Statistics,
        bailouts: impl Iterator<Item = (impl Display, impl Display)>,
    ) -> Result<()> {
        let Some((mut file, path)) = self.0.take() else { return Ok(()) };
        let milliseconds = |time: Duration| json!(time.as_micros() as f64 / 1e3);
        let bailouts =
            bailouts.map(|(method, reason)| json!({"method": method.to_string(), "reason": reason.to_string()}));
        let statistics = json!({
            "compiled": totals.compiled,
            "bailouts": Value::from_iter(bailouts),
            "bytecode_bytes": totals.bytecode_bytes,
            "code_bytes": totals.code_bytes,
            "compile_ms": milliseconds(totals.compile_time()),
            "phases": Map::from_iter(totals.phases.iter().map(|&(name, time)| (name.into(), milliseconds(time)))),
            "decisions": Map::from_iter(totals.decisions.iter().map(|&(what, count)| (what.into(), count.into()))),
        });
        file.write_all(format!("{statistics:#}\n").as_bytes()).with_context(|| cannot_write(path))
    }
}

impl Drop for StatisticsFile<'_> {
    fn drop(&mut self) {
        if self.0.is_some() {
            // The error that has ended the work is the one to report.
            let _ = Self(self.0.take()).write(&Statistics::default(), std::iter::empty::<(&str, &str)>());
        }
    }
}
