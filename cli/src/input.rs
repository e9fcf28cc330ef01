//! Turns the file that a user names into classes on a class path.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result};
use seaway_classfile::jdk::Jdk;
use seaway_classfile::{ClassFile, ClassPath, Source, read_class_file};

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

/// Adds a class file, and the folder in which the classes that it uses are expected. Gives the class's name.
pub fn push_class_file(class_path: &mut ClassPath, path: &Path) -> Result<String> {
    let bytes = read_class_file(path)?;
    let name = ClassFile::parse(&bytes).with_context(|| path.display().to_string())?.name;
    class_path.push(Source::class(&name, bytes));
    let path = std::path::absolute(path)?;
    let depth = if path.ends_with(format!("{name}.class")) { name.split('/').count() } else { 1 };
    if let Some(root) = path.ancestors().nth(depth) {
        class_path.push_path(root)?;
    }
    Ok(name.to_string())
}

/// Assembles a class from text, and adds it. Gives its name.
pub fn push_assembler_file(class_path: &mut ClassPath, path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let bytes = seaway_classfile::assemble(&text).with_context(|| path.display().to_string())?;
    let name = ClassFile::parse(&bytes).with_context(|| path.display().to_string())?.name;
    class_path.push(Source::class(&name, bytes));
    Ok(name.to_string())
}

/// Compiles a source file, and those next to it that it uses, against `libraries`. Adds the classes, and gives them.
pub fn push_source_file(
    class_path: &mut ClassPath,
    path: &Path,
    libraries: Option<&OsStr>,
    jdk: &Jdk,
) -> Result<Vec<ClassFile>> {
    // An absolute path cannot be taken for an option of javac's.
    let source = std::path::absolute(path)?;
    source.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    let output = tempfile::tempdir().context("cannot make a temporary folder")?;
    let folder = source.parent().unwrap_or(&source).as_os_str();
    let libraries = libraries.unwrap_or(output.path().as_os_str());
    jdk.javac(output.path(), ["-sourcepath".as_ref(), folder, "-cp".as_ref(), libraries, source.as_os_str()])?;
    let (compiled, mut classes) = (Source::open(output.path())?, Vec::new());
    for name in compiled.list()? {
        let bytes = compiled.find(&name)?.context("a file that javac wrote is gone")?;
        classes.push(ClassFile::parse(&bytes)?);
        class_path.push(Source::class(&name, bytes));
    }
    Ok(classes)
}
