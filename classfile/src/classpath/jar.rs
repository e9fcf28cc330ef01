//! Jars and their manifests.

use std::fmt::Debug;
use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;
use zip::ZipArchive;

use super::{ClassPathError, Result, class_at, read_limited};
use crate::jdk::FEATURE_VERSION;

/// What the main section of a jar's manifest says about its classes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// The internal name of the class to run, such as `app/Main`.
    pub main_class: Option<String>,
    /// Further jars and folders, relative to the jar's own folder.
    pub class_path: Vec<PathBuf>,
    /// Whether classes under `META-INF/versions` replace the others.
    pub multi_release: bool,
}

impl Manifest {
    fn parse(bytes: &[u8]) -> Self {
        // Lines are folded by bytes, even inside a character, so they are joined before they are decoded.
        let mut headers: Vec<Vec<u8>> = Vec::new();
        for line in bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).split(|&byte| byte == b'\n') {
            match (line.trim_suffix(b"\r"), headers.last_mut()) {
                ([], _) => break,
                ([b' ', rest @ ..], Some(header)) => header.extend(rest),
                (line, _) => headers.push(line.to_vec()),
            }
        }
        let mut manifest = Self::default();
        for header in &headers {
            let header = String::from_utf8_lossy(header);
            let Some((key, value)) = header.split_once(':') else { continue };
            match key.to_ascii_lowercase().as_str() {
                "main-class" => manifest.main_class = Some(value.trim().replace('.', "/")),
                "class-path" => manifest.class_path = value.split_whitespace().map(path_of_url).collect(),
                "multi-release" => manifest.multi_release = value.trim().eq_ignore_ascii_case("true"),
                _ => {}
            }
        }
        manifest
    }
}

fn path_of_url(url: &str) -> PathBuf {
    percent_decode_str(url.trim_prefix("file:")).decode_utf8_lossy().into_owned().into()
}

trait Storage: Read + Seek + Send + Debug {}
impl<T: Read + Seek + Send + Debug> Storage for T {}

/// An open jar. Clones share it.
#[derive(Clone, Debug)]
pub struct Jar(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    label: String,
    archive: Mutex<ZipArchive<Box<dyn Storage>>>,
    manifest: Manifest,
    /// For each class, the Java release that its entry is for, and the entry's index.
    classes: FxHashMap<String, (u32, usize)>,
}

impl Jar {
    /// Opens a jar file.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| ClassPathError::new(path.display(), error))?;
        Self::index(path.display().to_string(), Box::new(BufReader::new(file)))
    }

    /// Opens a jar in memory, such as one from `include_bytes!`. Errors call it `label`.
    pub fn from_bytes(label: &str, bytes: impl AsRef<[u8]> + Send + Debug + 'static) -> Result<Self> {
        Self::index(label.to_owned(), Box::new(Cursor::new(bytes)))
    }

    fn index(label: String, storage: Box<dyn Storage>) -> Result<Self> {
        let failed = |error| ClassPathError::new(&label, error);
        let mut archive = ZipArchive::new(storage).map_err(failed)?;
        let manifest = match archive.index_for_name("META-INF/MANIFEST.MF") {
            Some(index) => Manifest::parse(&read_entry(&mut archive, index).map_err(failed)?),
            None => Manifest::default(),
        };
        let mut classes = FxHashMap::default();
        for (index, path) in archive.file_names().enumerate() {
            let path = path.map_err(failed)?;
            let (release, path) = versioned(&path).filter(|_| manifest.multi_release).unwrap_or((0, &path));
            if let Some(class) = class_at(path) {
                let best = classes.entry(class.to_owned()).or_insert((release, index));
                *best = (release, index).max(*best);
            }
        }
        Ok(Self(Arc::new(Contents { label, archive: Mutex::new(archive), manifest, classes })))
    }

    /// The manifest, which is empty if the jar has none.
    pub fn manifest(&self) -> &Manifest {
        &self.0.manifest
    }

    pub(super) fn classes(&self) -> impl Iterator<Item = &str> {
        self.0.classes.keys().map(String::as_str)
    }

    pub(super) fn find(&self, class: &str) -> Result<Option<Vec<u8>>> {
        let Some(&(_, index)) = self.0.classes.get(class) else { return Ok(None) };
        let mut archive = self.0.archive.lock().unwrap_or_else(PoisonError::into_inner);
        let failed = |error| ClassPathError::new(format!("{class}.class in {}", self.0.label), error);
        read_entry(&mut archive, index).map(Some).map_err(failed)
    }
}

fn read_entry(archive: &mut ZipArchive<Box<dyn Storage>>, index: usize) -> zip::result::ZipResult<Vec<u8>> {
    Ok(read_limited(archive.by_index(index)?)?)
}

/// Splits `META-INF/versions/N/path`, if release `N` applies.
fn versioned(path: &str) -> Option<(u32, &str)> {
    let (release, path) = path.strip_prefix("META-INF/versions/")?.split_once('/')?;
    Some((release.parse().ok().filter(|release| (8..=FEATURE_VERSION).contains(release))?, path))
}
