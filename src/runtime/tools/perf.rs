//! The two files that Linux perf reads: the map of names, and the jitdump with code, lines and unwind tables.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashSet;

use super::Symbol;
use crate::runtime::RuntimeError;
use crate::runtime::platform::{self, Mapping};

const MAGIC: u32 = 0x4a69_5444;
const HEADER_BYTES: u32 = 40;
const RECORD_HEADER_BYTES: usize = 16;
const LOAD: u32 = 0;
const LINES: u32 = 2;
const UNWIND: u32 = 4;
/// The size of an `.eh_frame_hdr` with one entry.
const INDEX_BYTES: usize = 20;

/// A process's files for perf. Make only one, and share it among threads and runtimes.
///
/// Each record is written at once, so the files are whole however the process ends.
#[derive(Debug, Default)]
pub struct Perf {
    map: Option<Mutex<Map>>,
    jitdump: Option<Mutex<Jitdump>>,
}

#[derive(Debug)]
struct Map {
    output: Output,
    /// All that has been written.
    text: String,
}

#[derive(Debug)]
struct Jitdump {
    output: Output,
    loads: u64,
    /// perf finds the file by seeing it mapped.
    _marker: Mapping,
}

#[derive(Debug)]
struct Output {
    file: File,
    has_failed: bool,
}

impl Output {
    /// Makes a new file in the place of whatever has its name, so that no link is followed.
    fn create(path: &Path) -> io::Result<Self> {
        fs::remove_file(path).or_else(|error| (error.kind() == io::ErrorKind::NotFound).ok_or(error))?;
        Ok(Self { file: platform::create_private(path)?, has_failed: false })
    }

    /// A full disk must not stop the program, but nothing may follow a broken record.
    fn append(&mut self, bytes: &[u8]) {
        if !self.has_failed
            && let Err(error) = self.file.write_all(bytes)
        {
            tracing::warn!(%error, "a file for perf ends early");
            self.has_failed = true;
        }
    }
}

fn lock<T>(file: &Option<Mutex<T>>) -> Option<MutexGuard<'_, T>> {
    file.as_ref().map(|file| file.lock().unwrap_or_else(PoisonError::into_inner))
}

impl Perf {
    /// Also writes `/tmp/perf-PID.map`, which is the only place where perf looks.
    pub fn with_map(self) -> Result<Self, RuntimeError> {
        self.with_map_at(format!("/tmp/perf-{}.map", process::id()).into())
    }

    fn with_map_at(self, path: PathBuf) -> Result<Self, RuntimeError> {
        let output = Output::create(&path).map_err(|error| RuntimeError::File(path, error))?;
        Ok(Self { map: Some(Mutex::new(Map { output, text: String::new() })), ..self })
    }

    /// Also writes `jit-PID.dump` in `folder`, where `perf inject` will put an object file for each symbol.
    pub fn with_jitdump(self, folder: &Path) -> Result<Self, RuntimeError> {
        let path = folder.join(format!("jit-{}.dump", process::id()));
        let create = || {
            let mut output = Output::create(&path)?;
            let machine = object::elf::EM_X86_64.0.into();
            let header = Fields::default().u32s([MAGIC, 1, HEADER_BYTES, machine, 0, process::id()]);
            output.file.write_all(&header.u64s([platform::monotonic_nanoseconds(), 0]).0)?;
            Ok(Jitdump { _marker: Mapping::executable(&output.file, HEADER_BYTES as usize)?, output, loads: 0 })
        };
        let jitdump = create().map_err(|error| RuntimeError::File(path, error))?;
        Ok(Self { jitdump: Some(Mutex::new(jitdump)), ..self })
    }

    /// For a VM that writes a map of its own over this one: puts these lines back, in the place of the VM's for the
    /// same addresses.
    pub fn restore_map(&self) -> io::Result<()> {
        let Some(mut map) = lock(&self.map) else { return Ok(()) };
        let Map { output: Output { file, .. }, text } = &mut *map;
        let mut found = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut found))?;
        let start = |line: &str| u64::from_str_radix(line.split(' ').next()?.trim_start_matches("0x"), 16).ok();
        let own: FxHashSet<_> = text.lines().map(start).collect();
        let found = String::from_utf8_lossy(&found);
        let others: String =
            found.lines().filter(|line| !own.contains(&start(line))).flat_map(|line| [line, "\n"]).collect();
        file.set_len(0).and_then(|()| file.write_all((others + text).as_bytes()))
    }

    pub(super) fn room(&self, symbol: &Symbol) -> usize {
        self.jitdump.as_ref().map_or(0, |_| unwind_tables(symbol).1)
    }

    pub(super) fn announce(&self, symbol: &Symbol, address: u64, block: &[u8]) {
        if let Some(mut map) = lock(&self.map) {
            let line = format!("{address:x} {:x} {}\n", symbol.size, symbol.name);
            map.output.append(line.as_bytes());
            map.text.push_str(&line);
        }
        if let Some(mut jitdump) = lock(&self.jitdump) {
            jitdump.loads += 1;
            let records = records(symbol, address, block, jitdump.loads);
            jitdump.output.append(&records);
        }
    }
}

/// Bytes in the processor's order.
#[derive(Default)]
struct Fields(Vec<u8>);

impl Fields {
    fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    fn u32s<const N: usize>(self, values: [u32; N]) -> Self {
        self.bytes(values.map(u32::to_ne_bytes).as_flattened())
    }

    fn u64s<const N: usize>(self, values: [u64; N]) -> Self {
        self.bytes(values.map(u64::to_ne_bytes).as_flattened())
    }

    fn text(self, text: &str) -> Self {
        self.bytes(text.as_bytes()).bytes(&[0])
    }

    fn record(self, kind: u32, body: Self) -> Self {
        let size = (RECORD_HEADER_BYTES + body.0.len()) as u32;
        self.u32s([kind, size]).u64s([platform::monotonic_nanoseconds()]).bytes(&body.0)
    }
}

/// The load record of `symbol`, after those that describe it.
fn records(symbol: &Symbol, address: u64, block: &[u8], index: u64) -> Vec<u8> {
    let (mut records, size) = (Fields::default(), symbol.size as usize);
    let mut lines = symbol.lines();
    // perf ends the table at the last entry, so that one covers nothing.
    lines.extend(lines.last().map(|&(_, line)| (symbol.size, line)));
    if lines.iter().any(|&(_, (_, line))| line != 0) {
        let entry = |body: Fields, &(pc, (file, line))| body.u64s([address + u64::from(pc)]).u32s([line, 0]).text(file);
        records =
            records.record(LINES, lines.iter().fold(Fields::default().u64s([address, lines.len() as u64]), entry));
    }
    // perf takes the tables to lie after the code, where they would hide any other code.
    let (tables, room) = unwind_tables(symbol);
    if size + room <= block.len() {
        let sizes = [tables.len(), INDEX_BYTES, room].map(|size| size as u64);
        records = records.record(UNWIND, Fields::default().u64s(sizes).bytes(&tables));
    }
    let load = Fields::default().u32s([process::id(), platform::thread_id()]);
    records.record(LOAD, load.u64s([address, address, size as u64, index]).text(&symbol.name).bytes(&block[..size])).0
}

/// An `.eh_frame` and its `.eh_frame_hdr` as perf lays them out, at the first multiple of 8 after the code, and how far
/// beyond the code they end.
fn unwind_tables(symbol: &Symbol) -> (Vec<u8>, usize) {
    use gimli::{DW_EH_PE_datarel, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DW_EH_PE_udata4};
    let (start, relative) = (symbol.size.next_multiple_of(8), DW_EH_PE_pcrel | DW_EH_PE_sdata4);
    let (frames, entry) = symbol.unwinding.eh_frame(u64::from(start).wrapping_neg(), symbol.size, relative);
    let back = |bytes: usize| (bytes as u32).wrapping_neg();
    let index = [back(frames.len() + 4), 1, back(frames.len() + start as usize), back(frames.len() - entry)];
    let encodings = [1, relative.0, DW_EH_PE_udata4.0, (DW_EH_PE_datarel | DW_EH_PE_sdata4).0];
    let tables = Fields(frames).bytes(&encodings).u32s(index).0;
    let room = (start - symbol.size) as usize + tables.len();
    (tables, room)
}

#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod tests {
    use super::*;

    const RETURN: [u8; 1] = [0xc3];

    #[test]
    fn a_link_in_the_place_of_the_map_is_replaced_and_not_followed() {
        let folder = tempfile::tempdir().unwrap();
        let [map, other] = ["map", "other"].map(|name| folder.path().join(name));
        fs::write(&other, "kept").unwrap();
        std::os::unix::fs::symlink(&other, &map).unwrap();
        Perf::default().with_map_at(map.clone()).unwrap().announce(&Symbol::stub("a\nb é", &RETURN), 0x10, &RETURN);
        assert_eq!([map, other].map(|path| fs::read_to_string(path).unwrap()), ["10 1 seaway::a\\nb é\n", "kept"]);
    }

    #[test]
    fn a_map_that_was_written_over_keeps_the_lines_of_both() {
        let folder = tempfile::tempdir().unwrap();
        let map = folder.path().join("map");
        let perf = Perf::default().with_map_at(map.clone()).unwrap();
        perf.announce(&Symbol::stub("own", &RETURN), 0x10, &RETURN);
        fs::write(&map, "0x0010 0x8 same\n0x0020 0x8 other\n").unwrap();
        perf.restore_map().unwrap();
        assert_eq!(fs::read_to_string(map).unwrap(), "0x0020 0x8 other\n10 1 seaway::own\n");
    }

    #[test]
    fn a_missing_folder_is_an_error_that_names_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let error = Perf::default().with_jitdump(&folder.path().join("absent")).unwrap_err().to_string();
        assert!(error.starts_with("cannot create ") && error.contains("absent/jit-"), "{error}");
    }
}
