//! The totals of `seaway compile`.

use std::time::Duration;

use seaway::pipeline::Statistics;

use crate::note;

#[derive(Default)]
pub(super) struct Summary {
    /// How many methods went through all the chosen phases.
    pub compiled: u64,
    /// The other methods, with the reasons.
    pub failures: Vec<(String, String)>,
    /// A message for each class whose methods could not be looked at.
    pub bad_classes: Vec<String>,
    pub missing_classes: Vec<String>,
    /// The length of the chosen methods, and how much of that was parsed.
    pub bytecode_bytes: u64,
    pub parsed_bytes: u64,
    pub statistics: Statistics,
    /// For a replay: whether its code is the recorded one.
    pub is_as_recorded: Option<bool>,
}

impl Summary {
    pub fn merge(mut self, other: Self) -> Self {
        self.compiled += other.compiled;
        self.failures.extend(other.failures);
        self.bad_classes.extend(other.bad_classes);
        self.missing_classes.extend(other.missing_classes);
        self.bytecode_bytes += other.bytecode_bytes;
        self.parsed_bytes += other.parsed_bytes;
        self.statistics.merge(&other.statistics);
        self
    }

    pub fn note_problems(&self) {
        self.bad_classes.iter().for_each(|message| note(format_args!("seaway: {message}")));
        self.failures
            .iter()
            .for_each(|(method, reason)| note(format_args!("seaway: cannot compile {method}: {reason}")));
        // With nothing compiled, the messages above have said what was missing.
        if self.compiled > 0 && !self.missing_classes.is_empty() {
            note(format_args!("seaway: classes not found: {}", self.missing_classes.join(", ").replace('/', ".")));
        }
    }

    pub fn text(&self, elapsed: Duration) -> String {
        let Self { compiled, bytecode_bytes, parsed_bytes, statistics, .. } = self;
        let mut text = format!("methods   {compiled} compiled, {} failed\n", self.failures.len());
        if !self.bad_classes.is_empty() {
            text += &format!("classes   {} could not be loaded\n", self.bad_classes.len());
        }
        if *bytecode_bytes > 0 {
            let percent = 100.0 * *parsed_bytes as f64 / *bytecode_bytes as f64;
            text += &format!("bytecode  {parsed_bytes} of {bytecode_bytes} bytes parsed ({percent:.1} %)");
            text += &format!(", {} with inlining\n", statistics.bytecode_bytes);
        }
        text += &format!("code      {} bytes\n", statistics.code_bytes);
        if let Some(is_same) = self.is_as_recorded {
            text +=
                &format!("replay    {} the VM\n", if is_same { "the same code as in" } else { "other code than in" });
        }
        text + &format!("time      {:.2?} in phases, {elapsed:.2?} elapsed\n", statistics.compile_time())
    }
}
