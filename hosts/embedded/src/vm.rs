//! One virtual machine: its state, its start and its end.

use std::cell::{Cell, OnceCell, RefCell};
use std::io::Write;
use std::time::Instant;

use rustc_hash::FxHashMap;
use seaway::Compiler;
use seaway::host::{Isa, JavaKind};
use seaway::runtime::{HeapEncoding, Runtime, Settings};
use seaway_classfile::names::CONSTRUCTOR;
use seaway_classfile::resolution::Hierarchy;
use seaway_classfile::{Jar, MemberRef};

use crate::classes::{ARRAY_INTERFACES, ClassRef, Classes, Loading, MethodRef, Supertypes, names};
use crate::exceptions::{Abrupt, Completion, JavaError};
use crate::heap::{Heap, Reference, Reservation};
use crate::interpreter::Stack;
use crate::jit::{Jit, Policy, Stress, chunk_words};
use crate::memory::FixedSpace;
use crate::objects::bits_of;
use crate::roots::Root;
use crate::{Error, MAX_HEAP, MIN_HEAP, Options, Outcome};

static LIBRARY: &[u8] = include_bytes!("../library/library.jar");
/// The library's class of services that only the VM can give.
pub const VM_CLASS: &str = "seaway/vm/Vm";
pub const PRIMITIVES: [JavaKind; 8] = {
    use JavaKind::*;
    [Boolean, Byte, Char, Short, Int, Long, Float, Double]
};
const ROOT_SPACE_SIZE: usize = 32 << 20;

/// The whole state. Java code can run inside any call, so everything changes through shared references.
pub struct Vm {
    pub heap: Heap,
    pub stack: Stack,
    pub jit: Jit,
    pub classes: Classes,
    /// Each [`Root`], static fields included.
    pub roots: FixedSpace,
    pub held: RefCell<Vec<Reference>>,
    pub interned: RefCell<FxHashMap<Box<[u16]>, Root>>,
    pub exception_classes: RefCell<FxHashMap<&'static str, ClassRef>>,
    /// The messages of `NullPointerException`s, by method and bci.
    pub null_messages: RefCell<FxHashMap<(MethodRef, u32), Root>>,
    pub known: OnceCell<Known>,
    pub started: Instant,
    /// Standard output and standard error.
    outputs: RefCell<[Box<dyn Write>; 2]>,
    /// Why the VM is stopping: an exit status, or a failure of its own.
    ending: Cell<Option<Result<i32, Error>>>,
}

/// The library's classes and fields that the VM itself uses.
pub struct Known {
    pub string: ClassRef,
    pub class: ClassRef,
    pub error: ClassRef,
    pub cloneable: ClassRef,
    /// By [`JavaKind`].
    primitives: [Option<ClassRef>; 10],
    pub string_value: usize,
    pub class_handle: usize,
    pub detail_message: usize,
    pub cause: usize,
    pub backtrace: usize,
    /// What is thrown when there is no room even for an `OutOfMemoryError`.
    pub spare_out_of_memory: Root,
}

/// A quarter of the machine's memory, as a JVM takes.
fn default_heap_size() -> usize {
    // SAFETY: `sysconf` only reads.
    let [pages, page_size] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    (pages.max(0) as usize * page_size.max(0) as usize / 4).clamp(MIN_HEAP, MAX_HEAP)
}

pub fn run(options: Options, main_class: &str, arguments: &[String]) -> Result<Outcome, Error> {
    let vm = Box::new(Vm::new(options)?);
    vm.start().map_err(|error| Error::Library(error.to_string()))?;
    let (class, main) = vm.find_main(main_class)?;
    let status = vm.finish(vm.run_main(class, main, arguments));
    let status = vm.ending.take().unwrap_or(Ok(status))?;
    let (minor_collections, full_collections) = vm.heap.collections();
    let statistics = vm.jit.compiler.borrow().statistics().clone();
    Ok(Outcome { status, statistics, bailouts: vm.jit.bailouts.take(), minor_collections, full_collections })
}

impl Vm {
    fn new(options: Options) -> Result<Vm, Error> {
        let heap_size = options.max_heap.unwrap_or_else(default_heap_size);
        if !(MIN_HEAP..=MAX_HEAP).contains(&heap_size) {
            return Err(Error::HeapSize(heap_size));
        }
        let library =
            Jar::from_bytes("the class library", LIBRARY).map_err(|error| Error::Library(error.to_string()))?;
        let policy = Policy { mode: options.mode, thresholds: options.thresholds };
        let classes = Classes::new(library.into(), options.class_path, policy)?;
        let roots = FixedSpace::new(ROOT_SPACE_SIZE)?;
        let reservation = Reservation::new(heap_size, options.compressed_references, classes.base())?;
        let encoding = reservation.encoding;
        let runtime = Runtime::new(Settings {
            isa: options.isa.min(Isa::native()),
            encoding: encoding.compressed.then_some(HeapEncoding { base: encoding.base, shift: encoding.shift as u8 }),
            tools: options.tools,
            ..Settings::default()
        })?;
        Ok(Vm {
            roots,
            // SAFETY: the runtime keeps its words in place, and the VM keeps the runtime.
            heap: unsafe { Heap::new(reservation, chunk_words(&runtime), options.collect_every) }?,
            stack: Stack::new()?,
            jit: Jit {
                runtime,
                stress: options.compiler.stress.map(Stress::new),
                compiler: RefCell::new(Compiler::new(options.compiler)),
                policy,
                method_filter: options.method_filter,
                on_phase: RefCell::new(options.on_phase),
                on_event: RefCell::new(options.on_event),
                bailouts: RefCell::default(),
                constants: Default::default(),
            },
            classes,
            held: RefCell::default(),
            interned: RefCell::default(),
            exception_classes: RefCell::default(),
            null_messages: RefCell::default(),
            known: OnceCell::new(),
            started: Instant::now(),
            outputs: RefCell::new([options.stdout, options.stderr]),
            ending: Cell::new(None),
        })
    }

    /// Loads what the VM cannot do without.
    fn start(&self) -> Result<(), JavaError> {
        let load = |name| self.find_class(name, Loading::Allowed);
        let offset = |class: ClassRef, name| {
            class.declared_field(name).map(|field| field.place).ok_or_else(|| JavaError::new("NoSuchFieldError", name))
        };
        let [cloneable, _] = [load(ARRAY_INTERFACES[0])?, load(ARRAY_INTERFACES[1])?];
        let (string, class, throwable) =
            (load("java/lang/String")?, load("java/lang/Class")?, load("java/lang/Throwable")?);
        let mut primitives = [None; 10];
        for kind in PRIMITIVES.into_iter().chain([JavaKind::Void]) {
            primitives[kind as usize] = Some(self.define_primitive(kind)?);
        }
        let out_of_memory = load("java/lang/OutOfMemoryError")?;
        let known = Known {
            string,
            class,
            error: load("java/lang/Error")?,
            cloneable,
            primitives,
            string_value: offset(string, "value")?,
            class_handle: offset(class, "handle")?,
            detail_message: offset(throwable, "detailMessage")?,
            cause: offset(throwable, "cause")?,
            backtrace: offset(throwable, "backtrace")?,
            spare_out_of_memory: self.new_root(Some(self.new_lasting_instance(&out_of_memory)?))?,
        };
        self.known.get_or_init(|| known);
        self.classes.all.borrow().iter().try_for_each(|&class| self.create_mirror(class))?;
        PRIMITIVES.iter().try_for_each(|&kind| self.array_class(self.primitive_class(kind)).map(drop))?;
        for class in [string, class, out_of_memory] {
            self.initialize(class).map_err(|_| JavaError::new("ExceptionInInitializerError", class.name()))?;
        }
        Ok(())
    }

    #[inline]
    pub fn known(&self) -> &Known {
        self.known.get().expect("the VM has started")
    }

    pub fn primitive_class(&self, kind: JavaKind) -> ClassRef {
        self.known().primitives[kind as usize].expect("the kind is primitive")
    }

    pub fn primitive_array_class(&self, kind: JavaKind) -> ClassRef {
        self.primitive_class(kind).array_class.get().expect("the VM has started")
    }

    /// A method that a class of the library declares.
    pub fn library_method(&self, class: &str, name: &str, descriptor: &str) -> Result<MethodRef, JavaError> {
        self.find_class(class, Loading::Allowed)?.declared_method(name, descriptor).ok_or_else(|| {
            JavaError::not_in_library("NoSuchMethodError", &names::member_signature(Some(class), name, descriptor))
        })
    }

    /// The main class and its main method, which may be an instance method and may lack parameters (JLS 12.1.4).
    fn find_main(&self, name: &str) -> Result<(ClassRef, MethodRef), Error> {
        let unusable = |error: JavaError| Error::MainClass { name: names::dotted(name), reason: error.to_string() };
        let internal = name.replace('.', "/");
        if !seaway_classfile::names::is_class_name(&internal) {
            return Err(unusable(JavaError::new("ClassNotFoundException", name)));
        }
        let class = self.find_class(&internal, Loading::Allowed).map_err(unusable)?;
        self.link(class).map_err(unusable)?;
        let candidates = ["([Ljava/lang/String;)V", "()V"].into_iter().filter_map(|descriptor| {
            let (class_name, is_interface) = (class.file.name.clone(), class.is_interface());
            let member = MemberRef {
                class: class_name,
                class_index: 0,
                name: "main".into(),
                descriptor: descriptor.into(),
                is_interface,
            };
            Supertypes.resolve_method(class, &member).ok().map(|found| found.class.methods()[found.index])
        });
        let mut usable = candidates
            .filter(|main| !main.flags.is_private() && (main.flags.is_static() || constructor_of(class).is_some()));
        usable.next().map(|main| (class, main)).ok_or_else(|| Error::NoMainMethod(names::dotted(name)))
    }

    fn run_main(&self, class: ClassRef, main: MethodRef, arguments: &[String]) -> Completion<()> {
        let strings = self.array_class(self.known().string)?;
        let array = self.hold(self.new_array(&strings, arguments.len() as i32)?);
        for (index, argument) in arguments.iter().enumerate() {
            let string = self.new_string(argument)?;
            self.heap.set_reference(array.object(), self.heap.reference_element(index), Some(string));
        }
        self.initialize(class)?;
        match constructor_of(class).filter(|_| !main.flags.is_static()) {
            Some(constructor) => {
                let instance = self.hold(self.new_instance(&class)?);
                self.call(constructor, &[bits_of(instance.get())])?;
                self.call(main, &[bits_of(instance.get()), bits_of(array.get())][..main.argument_slots])
            }
            None => self.call(main, &[bits_of(array.get())][..main.argument_slots]),
        }
        .map(drop)
    }

    /// Reports how the main method ended, and returns the exit status for that.
    fn finish(&self, outcome: Completion<()>) -> i32 {
        let (status, exception) = match outcome.map_err(|abrupt| self.materialize(abrupt, None)) {
            Ok(()) => (0, None),
            Err(Abrupt::Thrown(exception)) => (1, Some(exception)),
            Err(_) => return 1,
        };
        let exception = self.hold(exception);
        let report = || {
            let (name, descriptor) =
                if status == 0 { ("flush", "()V") } else { ("uncaught", "(Ljava/lang/Throwable;)V") };
            let method = self.library_method(VM_CLASS, name, descriptor)?;
            self.initialize(method.class)?;
            self.call(method, &[bits_of(exception.get())][..method.argument_slots])
        };
        let failure = self.heap.with_reserve(report).err().map(|abrupt| self.materialize(abrupt, None));
        if let Some(Abrupt::Thrown(second)) = failure {
            let class = names::dotted(self.class_of(second).name());
            let message = format!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"main\"\n");
            self.write(2, message.as_bytes());
        }
        status
    }

    /// Writes to standard output (1) or standard error. Like a `PrintStream`, it ignores errors.
    pub fn write(&self, descriptor: i32, bytes: &[u8]) {
        let output = &mut self.outputs.borrow_mut()[usize::from(descriptor != 1)];
        _ = output.write_all(bytes).and_then(|()| output.flush());
    }

    /// Ends the program at once.
    pub fn stop(&self, ending: Result<i32, Error>) -> Abrupt {
        self.ending.set(Some(ending));
        Abrupt::Stopped
    }
}

/// The constructor with which the launcher can make an instance of the main class.
fn constructor_of(class: ClassRef) -> Option<MethodRef> {
    class
        .declared_method(CONSTRUCTOR, "()V")
        .filter(|constructor| class.is_concrete() && !constructor.flags.is_private())
}
