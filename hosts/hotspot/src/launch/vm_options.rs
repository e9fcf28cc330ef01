//! Finds out which options a VM will get, from all the places where it and its launcher look.
//!
//! Mistakes in them are for `java` to report, so whatever cannot be read counts as empty.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::syntax::{Syntax, split};

/// The launcher's options whose value is the next word.
const WITH_VALUE: [&str; 16] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-exports",
    "--add-opens",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
    "-d",
    "--describe-module",
    "--source",
];

/// Options in the order in which the VM applies them.
#[derive(Default)]
pub struct VmOptions(Vec<String>);

impl VmOptions {
    /// The options that are applied before the `arguments` of `java`, and then all of them.
    pub fn read(arguments: &[OsString], environment: impl Fn(&str) -> Option<OsString>) -> (Self, Self) {
        let variable = |name| split(&environment(name).unwrap_or_default().to_string_lossy(), Syntax::Plain);
        let mut launcher = Launcher::default();
        let mut before = variable("JAVA_TOOL_OPTIONS");
        before.extend(launcher.vm_options(variable("JDK_JAVA_OPTIONS")));
        let mut after = launcher.vm_options(arguments);
        after.extend(variable("_JAVA_OPTIONS"));
        let [before, after] = [before, after].map(with_options_files);

        // Only one such file is read, and before everything else, wherever it is named.
        let flags_file = before.iter().chain(&after).rev().find_map(|option| option.strip_prefix("-XX:Flags="));
        let flags = flags_file.into_iter().flat_map(|path| words_in(path, Syntax::FlagsFile));
        let before: Vec<_> = flags.map(|flag| format!("-XX:{flag}")).chain(before.iter().cloned()).collect();
        (Self(before.clone()), Self([before, after].concat()))
    }

    fn last<'a, T>(&'a self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        self.0.iter().rev().find_map(|option| read(option))
    }

    /// The value of `-XX:+name` or `-XX:-name`.
    pub fn switch(&self, name: &str) -> Option<bool> {
        self.last(|option| match option.strip_suffix(name)? {
            "-XX:+" => Some(true),
            "-XX:-" => Some(false),
            _ => None,
        })
    }

    /// The value of `-XX:name=value`.
    pub fn number(&self, name: &str) -> Option<u64> {
        let text = self.last(|option| option.strip_prefix("-XX:")?.strip_prefix(name)?.strip_prefix('='))?;
        match text.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => u64::from_str_radix(digits, 16).ok(),
            _ => text.parse().ok(),
        }
    }

    pub fn only_interprets(&self) -> bool {
        let last_of = |choices: &[&str]| self.last(|option| choices.contains(&option).then_some(option));
        last_of(&["-Xint", "-Xmixed", "-Xcomp"]) == Some("-Xint")
            || last_of(&["-Xshare:dump", "-Xshare:on", "-Xshare:auto", "-Xshare:off"]) == Some("-Xshare:dump")
            || self.number("TieredStopAtLevel") == Some(0)
            || self.switch("UseCompiler") == Some(false)
    }

    /// Whether an AOT cache is made or read.
    pub fn uses_aot_cache(&self) -> bool {
        self.0.iter().any(|option| option.starts_with("-XX:AOT"))
    }
}

/// How far the `java` command has got with its arguments.
#[derive(Default)]
struct Launcher {
    ignores_files: bool,
    expects_value: bool,
    has_program: bool,
}

impl Launcher {
    /// The options among these arguments and in their `@files`. What follows the program's name is the program's.
    fn vm_options(&mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Vec<String> {
        let mut options = Vec::new();
        for argument in arguments {
            let argument = argument.as_ref();
            let words = match argument.as_bytes() {
                _ if self.has_program => break,
                [b'@', path @ ..] if !self.ignores_files && path.first().is_some_and(|&first| first != b'@') => {
                    words_in(OsStr::from_bytes(path), Syntax::ArgumentFile)
                }
                _ => vec![argument.to_string_lossy().into_owned()],
            };
            options.extend(words.into_iter().filter(|word| self.is_option(word)));
        }
        options
    }

    fn is_option(&mut self, word: &str) -> bool {
        if self.has_program || std::mem::take(&mut self.expects_value) {
            return false;
        }
        self.expects_value = WITH_VALUE.contains(&word);
        self.ignores_files |= word == "--disable-@files";
        self.has_program = !word.starts_with('-') || word.starts_with("--module=");
        !self.has_program
    }
}

/// Puts the options of each `-XX:VMOptionsFile` in its place.
fn with_options_files(options: Vec<String>) -> Vec<String> {
    let expand = |option: String| match option.strip_prefix("-XX:VMOptionsFile=") {
        Some(path) => words_in(path, Syntax::Plain),
        None => vec![option],
    };
    options.into_iter().flat_map(expand).collect()
}

fn words_in(path: impl AsRef<Path>, syntax: Syntax) -> Vec<String> {
    // What is read from a pipe would be lost to `java`.
    let bytes = if path.as_ref().is_file() { fs::read(path).unwrap_or_default() } else { Vec::new() };
    split(&String::from_utf8_lossy(&bytes), syntax)
}
