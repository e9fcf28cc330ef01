//! All that a VM has said in one compilation, from which the same code can be made without it.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::host::{Answers, CompiledMethod, Request, World};
use crate::lowering::SavedLowering;
use crate::pipeline::{Attempt, Options, Pipeline};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Starts a file's last item. The compiler trusts a VM's answers, so damaged ones must not reach it.
const CHECKSUM: &str = "\"checksum\":";

/// A recorded compilation. As a file it is JSON that only the same version of Seaway reads.
#[derive(Serialize, Deserialize)]
pub struct Replay {
    seaway_replay: String,
    note: String,
    /// What was compiled.
    pub request: Request,
    /// The optional phases that were left out.
    disabled: Vec<String>,
    stress: Option<u64>,
    fuel: Option<u64>,
    /// A hash of the code and its tables, if there was any.
    digest: Option<u64>,
    /// What the host's lowering needs to be made again.
    pub lowering: SavedLowering,
    answers: Answers,
}

/// Why a text cannot be replayed.
#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    /// It is no replay, or is cut short.
    #[error("not a whole replay file: {0}")]
    Malformed(#[from] serde_json::Error),
    /// It was written by this other version.
    #[error("this replay file is for Seaway {}, and this is {VERSION}: use that version, or dump again", .0.escape_debug())]
    Version(String),
    /// Its checksum does not fit.
    #[error("this replay file has changed since it was written: if that is meant, set its checksum to null")]
    Damaged,
}

impl Replay {
    /// Records `attempt`, which gave `code`. `None` if its lowering cannot be saved.
    pub fn of(attempt: &Attempt<'_>, code: Option<&CompiledMethod>) -> Option<Self> {
        let standard = Pipeline::default();
        let optional = standard.phases().iter().filter(|phase| phase.optional).map(|phase| phase.name);
        Some(Self {
            seaway_replay: VERSION.into(),
            note: format!("Only Seaway {VERSION} can read this file."),
            request: attempt.input.request,
            disabled: optional
                .filter(|name| attempt.options.pipeline.position(name).is_err())
                .map(String::from)
                .collect(),
            stress: attempt.options.stress,
            fuel: attempt.options.fuel,
            digest: code.map(digest),
            lowering: attempt.lowering.save()?,
            answers: attempt.world.answers(),
        })
    }

    /// Reads what [`Replay::text`] wrote. A text whose checksum is `null` is trusted as a VM would be.
    pub fn parse(text: &str) -> Result<Self, ReplayError> {
        #[derive(Deserialize)]
        struct Header {
            seaway_replay: String,
        }
        let text = text.trim_start_matches('\u{feff}');
        let Header { seaway_replay: version } = serde_json::from_str(text)?;
        if version != VERSION {
            return Err(ReplayError::Version(version));
        }
        let (body, end) = text.rsplit_once(CHECKSUM).ok_or(ReplayError::Damaged)?;
        let stated: Option<u32> = serde_json::from_str(end.trim_end().trim_end_matches('}'))?;
        if stated.is_some_and(|stated| stated != checksum(body)) {
            return Err(ReplayError::Damaged);
        }
        Ok(serde_json::from_str(text)?)
    }

    /// The contents of its file.
    pub fn text(&self) -> String {
        let mut body = serde_json::to_string(self).expect("maps are saved as lists");
        body.replace_range(body.len() - 1.., ",");
        format!("{body}{CHECKSUM}{}}}\n", checksum(&body))
    }

    /// A world that gives the recorded answers. What was never asked is unresolved, and has no profile.
    pub fn world(&self) -> World<'static> {
        World::replaying(self.answers.clone())
    }

    /// `options` with those of the recorded compilation, where they say nothing else.
    pub fn options(&self, mut options: Options) -> Options {
        for name in &self.disabled {
            options.pipeline = options.pipeline.clone().without(name).unwrap_or(options.pipeline);
        }
        Options { stress: options.stress.or(self.stress), fuel: options.fuel.or(self.fuel), ..options }
    }

    /// Whether `code` is what the recorded compilation gave, with all its tables.
    pub fn has_given(&self, code: &CompiledMethod) -> bool {
        self.digest == Some(digest(code))
    }
}

/// Blanks and line ends do not count.
fn checksum(text: &str) -> u32 {
    crc32fast::hash(text.split_ascii_whitespace().collect::<String>().as_bytes())
}

fn digest(code: &CompiledMethod) -> u64 {
    FxBuildHasher.hash_one(format!("{code:?}"))
}
