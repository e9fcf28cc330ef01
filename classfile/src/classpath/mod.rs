//! Finds class files by name in folders, jars and a JDK's image.

mod image;
mod jar;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use self::image::Image;
pub use self::jar::{Jar, Manifest};
use crate::jdk::Jdk;
use crate::names::is_class_name;

/// The largest class file or manifest that is read: 64 MiB, after decompression.
pub const MAX_CLASS_BYTES: u64 = 64 << 20;

/// A file that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot read {place}: {reason}")]
pub struct ClassPathError {
    /// The file, or the entry of an archive.
    pub place: String,
    /// What is wrong with it.
    pub reason: String,
}

impl ClassPathError {
    fn new(place: impl ToString, reason: impl ToString) -> Self {
        Self { place: place.to_string(), reason: reason.to_string() }
    }
}

type Result<T> = std::result::Result<T, ClassPathError>;

fn read_limited(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_CLASS_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_CLASS_BYTES {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", MAX_CLASS_BYTES >> 20)));
    }
    Ok(bytes)
}

/// Reads a file of at most [`MAX_CLASS_BYTES`].
pub fn read_class_file(path: &Path) -> Result<Vec<u8>> {
    File::open(path).and_then(read_limited).map_err(|error| ClassPathError::new(path.display(), error))
}

/// The class that a file at this relative path would hold.
fn class_at(path: &str) -> Option<&str> {
    let is_class = |name: &&str| is_class_name(name) && *name != "module-info" && !name.starts_with("META-INF/");
    path.strip_suffix(".class").filter(is_class)
}

/// One entry of a class path. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Source(Place);

#[derive(Clone, Debug)]
enum Place {
    Folder(PathBuf),
    Jar(Jar),
    Image { image: Arc<Image>, module: Option<String> },
    Class { name: String, bytes: Arc<[u8]> },
}

impl From<Jar> for Source {
    fn from(jar: Jar) -> Self {
        Self(Place::Jar(jar))
    }
}

impl Source {
    /// A folder, or else a jar.
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() { Ok(Self(Place::Folder(path.to_owned()))) } else { Jar::open(path).map(Self::from) }
    }

    /// One class in memory.
    pub fn class(name: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self(Place::Class { name: name.to_owned(), bytes: bytes.into() })
    }

    /// Every module of a JDK.
    pub fn jdk(jdk: &Jdk) -> Result<Self> {
        Ok(Self(Place::Image { image: Arc::new(Image::open(&jdk.image())?), module: None }))
    }

    /// One module of this source, if it is a JDK and has that module.
    pub fn module(&self, name: &str) -> Option<Self> {
        let Place::Image { image, .. } = &self.0 else { return None };
        image.has_module(name).then(|| Self(Place::Image { image: image.clone(), module: Some(name.to_owned()) }))
    }

    /// The bytes of the class with this internal name, such as `java/lang/String`.
    pub fn find(&self, class: &str) -> Result<Option<Vec<u8>>> {
        // A class name has no dots and no empty parts, so it cannot lead out of a folder.
        if !is_class_name(class) {
            return Ok(None);
        }
        match &self.0 {
            Place::Folder(folder) => {
                let path = folder.join(format!("{class}.class"));
                path.is_file().then(|| read_class_file(&path)).transpose()
            }
            Place::Jar(jar) => jar.find(class),
            Place::Image { image, module } => image.find(class, module.as_deref()),
            Place::Class { name, bytes } => Ok((name == class).then(|| bytes.to_vec())),
        }
    }

    /// The internal names of all classes here, sorted.
    pub fn list(&self) -> Result<Vec<String>> {
        let mut classes = match &self.0 {
            Place::Folder(folder) => list_folder(folder)?,
            Place::Jar(jar) => jar.classes().map(str::to_owned).collect(),
            Place::Image { image, module } => image.classes(module.as_deref()).map(str::to_owned).collect(),
            Place::Class { name, .. } => vec![name.clone()],
        };
        classes.sort_unstable();
        Ok(classes)
    }
}

fn list_folder(folder: &Path) -> Result<Vec<String>> {
    let mut classes = Vec::new();
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry.map_err(|error| ClassPathError::new(folder.display(), error))?;
        let relative = entry.path().strip_prefix(folder).ok().and_then(Path::to_str).unwrap_or_default();
        if let Some(class) = class_at(&relative.replace(std::path::MAIN_SEPARATOR, "/"))
            && entry.path().is_file()
        {
            classes.push(class.to_owned());
        }
    }
    Ok(classes)
}

/// Sources that are searched in order.
#[derive(Clone, Debug, Default)]
pub struct ClassPath {
    sources: Vec<Source>,
    /// The files opened so far, since manifests may refer to each other.
    opened: FxHashSet<PathBuf>,
}

impl ClassPath {
    /// Appends a source.
    pub fn push(&mut self, source: impl Into<Source>) {
        self.sources.push(source.into());
    }

    /// Appends a folder, or a jar and whatever its manifest's `Class-Path` leads to.
    /// As with `java`, a path that does not exist is left out.
    pub fn push_path(&mut self, path: &Path) -> Result<()> {
        let mut pending = vec![path.to_owned()];
        while let Some(path) = pending.pop() {
            let Ok(real) = path.canonicalize() else { continue };
            if self.opened.insert(real.clone()) {
                let source = Source::open(&path)?;
                if let (Place::Jar(jar), Some(folder)) = (&source.0, real.parent()) {
                    pending.extend(jar.manifest().class_path.iter().rev().map(|entry| folder.join(entry)));
                }
                self.push(source);
            }
        }
        Ok(())
    }

    /// Appends a list as `java -cp` takes it: `dir/*` is every jar in `dir`, and an empty entry is `.`.
    pub fn push_list(&mut self, list: impl AsRef<OsStr>) -> Result<()> {
        for entry in std::env::split_paths(&list) {
            let entry = Path::new(".").join(entry);
            if !entry.ends_with("*") {
                self.push_path(&entry)?;
            } else if let Ok(files) = entry.with_file_name("").read_dir() {
                let is_jar = |path: &PathBuf| path.extension().is_some_and(|end| end == "jar" || end == "JAR");
                let mut jars: Vec<_> = files.flatten().map(|file| file.path()).filter(is_jar).collect();
                jars.sort();
                jars.iter().try_for_each(|jar| self.push_path(jar))?;
            }
        }
        Ok(())
    }

    /// The bytes of the first class with this internal name, such as `java/lang/String`.
    pub fn find(&self, class: &str) -> Result<Option<Vec<u8>>> {
        self.sources.iter().find_map(|source| source.find(class).transpose()).transpose()
    }
}
