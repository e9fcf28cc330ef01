//! Rewrites the exact output in a test file.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use seaway::testing::Correction;

use crate::directives::MARKER;

/// `source` with the `corrections`, which are in order. New lines start and end as their `exact` line does.
pub(crate) fn corrected(source: &str, corrections: &[Correction]) -> String {
    let mut lines = (1..).zip(source.split_inclusive('\n'));
    let (mut text, mut corrections) = (String::new(), corrections.iter().peekable());
    let mut end = "\n";
    while let Some((number, line)) = lines.next() {
        end = ["\r\n", "\n"].into_iter().find(|end| line.ends_with(end)).unwrap_or(end);
        let Some(correction) = corrections.next_if(|correction| correction.below == number) else {
            text += line;
            continue;
        };
        let indent = &line[..line.len() - line.trim_start().len()];
        let last = lines.by_ref().take(correction.old_lines).last().map_or(line, |(_, last)| last);
        text += line.trim_suffix(end);
        text.extend(correction.new_lines.iter().map(|new| format!("{end}{indent}{MARKER} | {new}")));
        text += if last.ends_with('\n') { end } else { "" };
    }
    text
}

/// Puts `text` in the file at once or not at all. Links to the file, and its permissions, stay.
pub(crate) fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize()?;
    let permissions = fs::metadata(&path)?.permissions();
    if permissions.readonly() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(permissions)?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}
