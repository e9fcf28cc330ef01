//! The forms in which a compilation is shown, and the files that `--dump` writes.

use std::cell::OnceCell;
use std::fs::{self, DirEntry, File};
use std::io::{self, ErrorKind, Write};
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use clap::ValueEnum;
use seaway::host::{Scope, World};
use seaway::inspect::{self, Dump, Recorder, Replay};
use seaway::pipeline::Attempt;

use crate::pattern::Pattern;
use crate::statistics::cannot_write;
use crate::{note, one_line};

pub const DEFAULT_FOLDER: &str = "seaway-dumps";
/// A file's name holds at most this many characters of a method's.
const MAX_NAME: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Form {
    /// The last graph as text
    Ir,
    /// What each phase changed and decided
    Diff,
    /// The machine code
    Asm,
    /// The last graph, for Graphviz
    Dot,
    /// All graphs, for the Ideal Graph Visualizer
    Igv,
    /// All graphs, decisions and code
    Json,
    /// The same, in a page that shows them
    Html,
    /// The VM's answers, from which `compile` makes the same code
    Replay,
}

impl Form {
    pub fn extension(self) -> &'static str {
        ["ir", "diff", "asm", "dot", "xml", "json", "html", "replay"][self as usize]
    }

    /// What a file has before and after its compilations.
    pub fn frame(self) -> [&'static str; 2] {
        if self == Self::Igv { [inspect::IGV_START, inspect::IGV_END] } else { ["", ""] }
    }
}

/// A compilation that has been recorded.
pub struct Views<'a> {
    world: &'a World<'a>,
    recorder: Recorder,
    failure: Option<String>,
    dump: OnceCell<Dump>,
}

impl<'a> Views<'a> {
    pub fn new(world: &'a World<'a>, recorder: Recorder, failure: Option<String>) -> Self {
        Self { world, recorder, failure, dump: OnceCell::new() }
    }

    /// The compilation in `form`, if it got far enough for that.
    pub fn show(&self, form: Form) -> Option<String> {
        let dump = || self.dump.get_or_init(|| self.recorder.finish(self.world, self.failure.clone()));
        Some(match form {
            Form::Ir => inspect::text(self.recorder.graph()?, self.world) + "\n",
            Form::Diff => inspect::diff(dump()) + "\n",
            Form::Asm => self.recorder.disassembly(self.world)? + "\n",
            Form::Dot => inspect::dot(dump()),
            Form::Igv => inspect::igv_group(dump()),
            Form::Json => dump().json() + "\n",
            Form::Html => inspect::html(dump()),
            Form::Replay => return None,
        })
    }
}

/// A folder with files for each compilation, which are numbered so that none is overwritten.
#[derive(Debug)]
pub struct DumpFolder {
    path: PathBuf,
    last_number: AtomicU64,
}

impl DumpFolder {
    pub fn new(path: &Path) -> Result<Self> {
        let number =
            |entry: io::Result<DirEntry>| entry.ok()?.file_name().to_str()?.split_once('-')?.0.parse::<u32>().ok();
        let last = fs::read_dir(path).into_iter().flatten().filter_map(number).max().unwrap_or(0);
        Ok(Self {
            path: path::absolute(path).with_context(|| cannot_write(path))?,
            last_number: AtomicU64::new(last.into()),
        })
    }

    /// Writes the texts of one compilation of `method`, and gives the path of the first.
    pub fn write(&self, method: &str, texts: &[(Form, String)]) -> Result<PathBuf> {
        fs::create_dir_all(&self.path).with_context(|| cannot_write(&self.path))?;
        let name = method.replace("::", ".");
        let plain = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '.' { c } else { '_' });
        let name: String = plain.skip(name.chars().count().saturating_sub(MAX_NAME)).collect();
        let paths = loop {
            let number = self.last_number.fetch_add(1, Ordering::Relaxed) + 1;
            let path = |(form, _): &(Form, _)| self.path.join(format!("{number:04}-{name}.{}", form.extension()));
            let paths: Vec<_> = texts.iter().map(path).collect();
            // Making the first file claims the number against other processes.
            if !paths.iter().any(|path| path.exists()) {
                match File::create_new(&paths[0]) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                    claim => break claim.map(|_| paths.clone()).with_context(|| cannot_write(&paths[0]))?,
                }
            }
        };
        for (path, (form, text)) in paths.iter().zip(texts) {
            let [start, end] = form.frame();
            File::create(path)
                .and_then(|mut file| write!(file, "{start}{text}{end}"))
                .with_context(|| cannot_write(path))?;
        }
        Ok(paths[0].clone())
    }
}

/// Dumps each compilation that matches a pattern, or inlines a method that does.
#[derive(Debug)]
pub struct Dumper {
    patterns: Vec<Pattern>,
    forms: Vec<Form>,
    /// Without one, dumps go to stderr.
    folder: Option<DumpFolder>,
}

impl Dumper {
    pub fn new(patterns: &[Pattern], forms: &[Form], folder: Option<&Path>) -> Result<Self> {
        let folder = Some(folder.unwrap_or(DEFAULT_FOLDER.as_ref())).filter(|&folder| folder != "-");
        let usual = if folder.is_some() { [Form::Html, Form::Replay] } else { [Form::Ir, Form::Asm] };
        let mut forms = if forms.is_empty() { usual.to_vec() } else { forms.to_vec() };
        // A replay comes last, so that it also has the answers that showing the compilation needs.
        forms.sort_by_key(|&form| (form != Form::Html, form as usize));
        forms.dedup();
        Ok(Self { patterns: patterns.to_vec(), forms, folder: folder.map(DumpFolder::new).transpose()? })
    }

    pub fn dump(&self, attempt: &Attempt<'_>) {
        let &Attempt { world, lowering, options, input, scopes, .. } = attempt;
        let matches = |scope: &Scope| {
            let method = world.method(scope.method);
            self.patterns.iter().any(|pattern| pattern.matches(&method.name, &method.descriptor))
        };
        if !scopes.iter().any(matches) {
            return;
        }
        let (recorder, failure) = Recorder::run(world, lowering, options, input);
        let views = Views::new(world, recorder, failure);
        let show = |&form: &Form| match form {
            Form::Replay => {
                views.show(Form::Json);
                Some((form, Replay::of(attempt, views.recorder.code())?.text()))
            }
            _ => Some((form, views.show(form)?)),
        };
        let texts: Vec<_> = self.forms.iter().filter_map(show).collect();
        match &self.folder {
            _ if texts.is_empty() => {}
            None => note(texts.iter().map(|(_, text)| text.as_str()).collect::<String>().trim_end()),
            Some(folder) => match folder.write(&world.method(input.request.method).name, &texts) {
                Ok(path) => note(format_args!("seaway: wrote {}", path.display())),
                Err(error) => note(format_args!("seaway: {}", one_line(&error))),
            },
        }
    }
}
