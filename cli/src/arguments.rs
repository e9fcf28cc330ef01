//! The grammar of the command line.

use std::collections::BTreeSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::mem::take;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use seaway::host::Isa;
use seaway::pipeline::{self, Pipeline, PipelineError};
use seaway::runtime::RuntimeError;
use seaway::runtime::tools::Perf;
use seaway_classfile::jdk::{Jdk, JdkError};

use crate::dump::{Dumper, Form};
use crate::log::Log;
use crate::pattern::{Filter, Pattern};
use crate::watcher::Watcher;

/// The environment variable that holds further [`Options`].
pub const OPTIONS_VARIABLE: &str = "SEAWAY_OPTIONS";

/// A sea-of-nodes JIT compiler for JVM bytecode.
#[derive(Parser)]
#[command(name = "seaway", version, args_override_self = true)]
#[command(after_help = "These options are also read from SEAWAY_OPTIONS.")]
pub struct CommandLine {
    #[command(flatten)]
    pub options: Options,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a program in the embedded VM
    Run(Run),
    /// Run a program in a JDK 25, with Seaway in the place of C2
    Java(Java),
    /// Print the flags that put Seaway into any `java`, for JAVA_TOOL_OPTIONS
    JavaFlags,
    /// Compile methods without running anything
    Compile(Compile),
    /// Run test files of IR, Java source or assembler text
    Test(Test),
    /// List the compiler's phases
    Phases,
    /// Print the settings that put Seaway into every JDK 25 of a shell: eval "$(seaway env)"
    Env(Env),
    /// Say from a log what was compiled again, failed or took long, or what became of a method
    Explain(Explain),
    /// Print the script that completes this command in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

// These may stand before the command, or among its own options.
#[derive(Args, Default)]
pub struct Options {
    /// Run every checker after every phase; a failure is fatal
    #[arg(long)]
    pub verify: bool,
    /// Choose at random by this seed, use few registers, and deoptimize and collect for no reason
    #[arg(long, value_name = "SEED")]
    stress: Option<u64>,
    /// Allow each compilation this many steps of optimization, and print the last
    #[arg(long, value_name = "N")]
    fuel: Option<u64>,
    /// Leave out an optional phase
    #[arg(long, value_name = "PHASE", value_delimiter = ',')]
    pub disable: Vec<String>,
    /// Compile only the methods that match, as in 'pkg.Class::method*'
    #[arg(long, value_name = "PATTERN")]
    pub only: Vec<Pattern>,
    /// Neither compile nor inline the methods that match
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<Pattern>,
    /// Print a line to stderr for each compilation, trap and invalidation
    #[arg(long)]
    pub print_compilation: bool,
    /// Write a page and a replay file for each compilation that matches, or inlines a method that does
    #[arg(long, value_name = "PATTERN")]
    dump: Vec<Pattern>,
    /// Where dumps go; `-` prints the graph and the code to stderr [default: seaway-dumps]
    #[arg(long, value_name = "DIR")]
    pub dump_dir: Option<PathBuf>,
    /// The forms of dumps [default: html,replay]
    #[arg(long, value_name = "FORM", value_delimiter = ',')]
    dump_as: Vec<Form>,
    /// Write the compiler's totals as JSON at exit
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Append a JSON line for each compilation, decision and failed speculation; %p in a path is the process id
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// Tell Linux perf about compiled code; both files may be asked for
    #[arg(long, value_name = "FILE", value_delimiter = ',')]
    pub perf: Vec<PerfFile>,
    /// Use no newer instructions than these [default: the processor's]
    #[arg(long)]
    isa: Option<IsaName>,
    /// The JDK 25 that runs `java`, compiles sources and has the classes for `compile`
    #[arg(long, value_name = "DIR")]
    pub jdk: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum PerfFile {
    /// Names, in /tmp/perf-PID.map
    Map,
    /// Names, code, lines and unwind tables, in ./jit-PID.dump, for `perf inject --jit`
    Jitdump,
}

#[derive(Clone, Copy, ValueEnum)]
enum IsaName {
    #[value(name = "sse4.2")]
    Sse42,
    Avx2,
    Avx512,
}

impl Options {
    /// Adds the options that stand later on the command line.
    fn extend(&mut self, later: Self) {
        let Self {
            verify,
            stress,
            fuel,
            disable,
            only,
            exclude,
            print_compilation,
            dump,
            dump_dir,
            dump_as,
            stats,
            log,
            perf,
            isa,
            jdk,
        } = later;
        self.verify |= verify;
        self.print_compilation |= print_compilation;
        self.disable.extend(disable);
        self.only.extend(only);
        self.exclude.extend(exclude);
        self.dump.extend(dump);
        self.dump_as.extend(dump_as);
        self.dump_dir = dump_dir.or(self.dump_dir.take());
        self.perf.extend(perf);
        self.stats = stats.or(self.stats.take());
        self.log = log.or(self.log.take());
        self.stress = stress.or(self.stress);
        self.fuel = fuel.or(self.fuel);
        self.isa = isa.or(self.isa);
        self.jdk = jdk.or(self.jdk.take());
    }

    /// Puts the process id for each `%p` in the paths that are written to.
    pub fn expand_process_id(&mut self) {
        let id = std::process::id().to_string();
        for path in [&mut self.stats, &mut self.log, &mut self.dump_dir].into_iter().flatten() {
            let expand =
                |part: &OsStr| part.to_str().map_or(part.into(), |part| OsString::from(part.replace("%p", &id)));
            if path.to_string_lossy().contains("%p") {
                *path = path.iter().map(expand).collect();
            }
        }
    }

    pub fn jdk(&self) -> Result<Jdk, JdkError> {
        self.jdk.as_deref().map_or_else(Jdk::find, Jdk::at)
    }

    pub fn isa(&self) -> Isa {
        self.isa.map_or_else(Isa::native, |name| match name {
            IsaName::Sse42 => Isa::Sse42,
            IsaName::Avx2 => Isa::Avx2,
            IsaName::Avx512 => Isa::Avx512,
        })
    }

    /// Creates the files for perf, if any are asked for.
    pub fn perf(&self) -> Result<Option<Arc<Perf>>, RuntimeError> {
        let mut perf = Perf::default();
        if self.perf.contains(&PerfFile::Map) {
            perf = perf.with_map()?;
        }
        if self.perf.contains(&PerfFile::Jitdump) {
            perf = perf.with_jitdump(".".as_ref())?;
        }
        Ok((!self.perf.is_empty()).then(|| perf.into()))
    }

    pub fn filter(&self) -> Filter {
        Filter { only: self.only.clone(), exclude: self.exclude.clone() }
    }

    pub fn pipeline(&self) -> Result<Pipeline, PipelineError> {
        let mut disabled = self.disable.iter().collect::<BTreeSet<_>>().into_iter();
        disabled.try_fold(Pipeline::default(), |pipeline, name| pipeline.without(name))
    }

    pub fn compiler(&self) -> anyhow::Result<pipeline::Options> {
        let dumper = (!self.dump.is_empty()).then(|| Dumper::new(&self.dump, &self.dump_as, self.dump_dir.as_deref()));
        let (pipeline, log) = (self.pipeline()?, self.log.as_deref().map(Log::open).transpose()?);
        let inspector = Some(Arc::new(Watcher::new(dumper.transpose()?, log, self.dump_dir.as_deref())) as _);
        Ok(pipeline::Options { pipeline, verify: self.verify, stress: self.stress, fuel: self.fuel, inspector })
    }
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Run {
    /// When methods are compiled
    #[arg(long, default_value = "mixed")]
    pub mode: Mode,
    /// Compile a method after this many calls, and a running loop after ten times as many iterations [default: 2000]
    #[arg(long, value_name = "CALLS", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub compile_after: Option<u32>,
    /// Folders and jars, as for `java`; also spelled -cp
    #[arg(long, value_name = "PATH")]
    pub class_path: Option<OsString>,
    /// The largest heap, as in 512m; also spelled -Xmx512m
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub max_heap: Option<usize>,
    /// Force a garbage collection every N allocations
    #[arg(long, value_name = "N")]
    pub collect_every: Option<NonZeroU32>,
    /// Keep references in the heap 64 bits wide
    #[arg(long)]
    pub no_compressed_references: bool,
    /// Tell GDB about compiled code, for backtraces and breakpoints
    #[arg(long)]
    pub gdb: bool,
    /// Main, Main.class, app.jar or Main.java, and then the program's arguments
    #[arg(required = true, trailing_var_arg = true, num_args = 1.., value_names = ["MAIN", "ARGS"])]
    pub program: Vec<OsString>,
    #[command(flatten, next_help_heading = "Compiler options")]
    options: Options,
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Test {
    /// Test files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Rewrite the exact output that differs
    #[arg(long)]
    pub bless: bool,
    /// Write the HTML dump of each case that fails under this folder
    #[arg(long, value_name = "DIR")]
    dump_dir: Option<PathBuf>,
    /// Also write the dumps of the cases that pass
    #[arg(long)]
    pub dump_all: bool,
    /// The JDK 25 that compiles Java input
    #[arg(long, value_name = "DIR")]
    jdk: Option<PathBuf>,
}

#[derive(Args)]
#[command(disable_help_flag = true)]
pub struct Java {
    /// Exactly what `java` takes
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "JAVA-ARGUMENTS")]
    pub arguments: Vec<OsString>,
    /// Seaway's own options as they were typed.
    #[arg(skip)]
    pub option_words: Vec<OsString>,
}

#[derive(Args)]
pub struct Env {
    /// Seaway's own options as they were typed.
    #[arg(skip)]
    pub option_words: Vec<OsString>,
}

#[derive(Args)]
pub struct Explain {
    /// A file that --log has written
    pub log: PathBuf,
    /// The methods to explain line by line, as in 'pkg.Class::method*'
    pub pattern: Option<Pattern>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Mode {
    /// When they are hot
    Mixed,
    /// Never
    Interpret,
    /// At their first call
    Compile,
}

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Compile {
    /// A .class, .java, .jasm, .ir or .replay file, a jar, a folder, or jrt:/MODULE of the JDK
    pub path: PathBuf,
    /// Where the other classes are, as for `java`; also spelled -cp
    #[arg(long, value_name = "PATH")]
    pub class_path: Option<OsString>,
    /// Compile only the methods that match, as in 'pkg.Class::method*'
    #[arg(long, value_name = "PATTERN")]
    pub method: Vec<Pattern>,
    /// Run only these phases after parsing, in this order
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub passes: Vec<String>,
    /// Stop after this phase
    #[arg(long, value_name = "PHASE")]
    pub after: Option<String>,
    /// Print each method in this form, and no summary
    #[arg(long, value_name = "FORM", value_parser = emitted_forms())]
    pub emit: Option<Form>,
    /// Write to this file, not to stdout; for several pages, a folder
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Compiler options")]
    options: Options,
}

/// Nothing runs in `compile`, so there is nothing to replay.
fn emitted_forms() -> impl TypedValueParser<Value = Form> {
    let forms = Form::value_variants().iter().filter(|&&form| form != Form::Replay);
    PossibleValuesParser::new(forms.filter_map(Form::to_possible_value)).try_map(|name| Form::from_str(&name, false))
}

/// A number of bytes as `java` spells it.
fn parse_size(text: &str) -> Result<usize, &'static str> {
    let text = text.to_ascii_lowercase();
    let mut units = ['k', 'm', 'g', 't'].into_iter().zip(1..);
    let (digits, power) = units.find_map(|(unit, power)| Some((text.strip_suffix(unit)?, power))).unwrap_or((&text, 0));
    let bytes = digits.parse::<usize>().ok().and_then(|count| count.checked_mul(1024_usize.checked_pow(power)?));
    bytes.ok_or("expected a size such as 512m or 2g")
}

/// Respells the options of `java` that have one dash and a long name.
fn respell(word: &OsString) -> OsString {
    match word.to_str() {
        Some("-cp" | "-classpath") => "--class-path".into(),
        text => text
            .and_then(|text| text.strip_prefix("-Xmx"))
            .map_or(word.clone(), |size| format!("--max-heap={size}").into()),
    }
}

impl CommandLine {
    /// The process's arguments, after the options in the environment. Exits on a mistake or a request for help.
    pub fn from_environment() -> Self {
        let Some(preset) = shlex::split(&env::var_os(OPTIONS_VARIABLE).unwrap_or_default().to_string_lossy()) else {
            Self::command()
                .error(ErrorKind::InvalidValue, format!("a quote in {OPTIONS_VARIABLE} is not closed"))
                .exit()
        };
        let mut words: Vec<_> = env::args_os().collect();
        let after_name = words.len().min(1);
        words.splice(after_name..after_name, preset.into_iter().map(OsString::from));
        let mut line = Self::parse_from(words.iter().map(respell));
        match &mut line.command {
            Command::Run(run) => {
                // The program gets its own arguments as they were typed.
                run.program = words.split_off(words.len() - run.program.len());
                line.options.extend(take(&mut run.options));
            }
            Command::Java(java) => {
                let mut first = words.len() - java.arguments.len();
                // The parser drops a leading `--`.
                first -= usize::from(words[first - 1] == "--");
                java.arguments = words.split_off(first);
                java.option_words.extend_from_slice(&words[after_name..first - 1]);
            }
            Command::Compile(compile) => line.options.extend(take(&mut compile.options)),
            Command::Test(test) => line.options.extend(Options {
                jdk: test.jdk.take(),
                dump_dir: test.dump_dir.take(),
                ..Options::default()
            }),
            Command::Env(env) => {
                words.pop_if(|word| word == "--");
                env.option_words.extend_from_slice(&words[after_name..words.len() - 1]);
            }
            Command::JavaFlags | Command::Phases | Command::Explain(_) | Command::Completions { .. } => {}
        }
        line.options.expand_process_id();
        line
    }
}
