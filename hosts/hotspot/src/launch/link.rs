//! The folder in which the VM finds the running executable under the name of its compiler.

use std::env;
use std::fs::{self, DirBuilder};
use std::hash::BuildHasher;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};

use rustc_hash::FxBuildHasher;

use super::Unsupported;

const LIBRARY_NAME: &str = "libjvmcicompiler.so";

/// Makes sure of the link, in the user's cache or else among the temporary files. A VM that lacks it would crash.
pub fn folder() -> Result<PathBuf, Unsupported> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = cache.or_else(|| Some(env::home_dir().filter(|home| home.is_dir())?.join(".cache")));
    if let Some(Ok(folder)) = cache.as_deref().map(link_under) {
        return Ok(folder);
    }
    let temporary = env::temp_dir();
    link_under(&temporary).map_err(|error| Unsupported::Link(temporary, error))
}

fn link_under(parent: &Path) -> io::Result<PathBuf> {
    let executable = env::current_exe()?;
    // SAFETY: `geteuid` has no preconditions.
    let user = unsafe { libc::geteuid() };
    let folder = std::path::absolute(parent)?.join(format!("seaway-{user}-{:x}", FxBuildHasher.hash_one(&executable)));
    if folder.as_os_str().as_bytes().contains(&b':') {
        return Err(io::Error::other("the VM takes a colon for the end of a path"));
    }
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    // Whoever can write there chooses code for the VM to run.
    let metadata = folder.symlink_metadata()?;
    if !metadata.is_dir() || metadata.uid() != user || metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other(format!("{} is not a private folder", folder.display())));
    }
    let link = folder.join(LIBRARY_NAME);
    match symlink(&executable, &link) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ if fs::read_link(&link)? == executable && link.is_file() => Ok(folder),
        _ => Err(io::Error::other(format!("{} does not lead to this program", link.display()))),
    }
}
