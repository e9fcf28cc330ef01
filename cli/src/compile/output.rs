//! Where the results of `seaway compile` go.

use std::fs::File;
use std::io::{self, Write};

use anyhow::{Context, Result, bail};

use crate::arguments::Compile;
use crate::dump::{DumpFolder, Form};
use crate::statistics::cannot_write;

/// A file is made at the first write, so that a mistake in the input leaves an old one alone.
pub(super) struct Output<'a> {
    arguments: &'a Compile,
    file: Option<File>,
    /// For pages, of which a file holds only one.
    folder: Option<DumpFolder>,
    has_started: bool,
}

impl<'a> Output<'a> {
    pub fn new(arguments: &'a Compile) -> Self {
        Self { arguments, file: None, folder: None, has_started: false }
    }

    /// Prepares for this many methods.
    pub fn expect(&mut self, methods: usize) -> Result<()> {
        match &self.arguments.output {
            _ if self.arguments.emit != Some(Form::Html) => {}
            Some(path) if path.is_dir() || methods > 1 && path.extension().is_none() => {
                self.folder = Some(DumpFolder::new(path)?);
            }
            _ if methods > 1 => {
                bail!("a page shows one method, and {methods} match: choose with --method, or name a folder with -o")
            }
            _ => {}
        }
        Ok(())
    }

    pub fn write_method(&mut self, method: &str, form: Form, text: String) -> Result<()> {
        if let Some(folder) = &self.folder {
            return folder.write(method, &[(form, text)]).map(|_| ());
        }
        if !std::mem::replace(&mut self.has_started, true) {
            self.write(form.frame()[0])?;
        }
        self.write(&text)
    }

    pub fn finish(&mut self) -> Result<()> {
        self.arguments.emit.filter(|_| self.has_started).map_or(Ok(()), |form| self.write(form.frame()[1]))
    }

    pub fn write(&mut self, text: &str) -> Result<()> {
        let Some(path) = &self.arguments.output else { return Ok(io::stdout().write_all(text.as_bytes())?) };
        let file = self.file.take().map_or_else(|| File::create(path), Ok);
        file.and_then(|file| self.file.insert(file).write_all(text.as_bytes())).with_context(|| cannot_write(path))
    }
}
