//! Calls of the VM's natives. None loads or initializes a class, and an exception reads as "no answer".

use seaway::host::{Handler, JavaKind};

use super::jni::INSTALLED_FIELDS;
use super::natives::Native;
use super::objects::{Class, Handle, with_heap};
use super::{Klass, Method, Vm, read};

/// A heap object that stays alive during the request. Each answer is a new handle, even for an object seen before.
#[derive(Clone, Copy)]
pub struct Oop {
    vm: Vm,
    handle: u64,
}

#[derive(Clone, Copy)]
pub enum Answer {
    Null,
    Bits(u64),
    Object(Oop),
}

#[derive(Clone)]
pub struct Field {
    pub holder: Klass,
    pub name: String,
    pub descriptor: String,
    pub offset: i32,
    pub access: u16,
    pub is_stable: bool,
}

/// The VM's verdict on code.
pub enum Installed {
    At(u64),
    /// With its status, and its message if it has one.
    Refused(i32, String),
}

/// The letter by which the VM's readers know a kind.
fn letter(kind: JavaKind) -> u64 {
    b"ZBCSIJFDAV"[kind as usize].into()
}

impl Vm {
    /// Each caller passes what the native's checked descriptor asks for, with addresses taken from live metadata.
    fn ask(self, native: Native, arguments: &[u64]) -> Option<u64> {
        // SAFETY: as above; this is private to the file.
        unsafe { native.call(arguments) }.ok()
    }

    fn ask_object(self, native: Native, arguments: &[u64]) -> Option<Handle> {
        Handle(self.ask(native, arguments)?).get()
    }

    fn ask_truth(self, native: Native, arguments: &[u64]) -> bool {
        self.ask(native, arguments).is_some_and(|answer| answer as u8 != 0)
    }

    fn ask_class(self, native: Native, arguments: &[u64]) -> Option<Klass> {
        Klass::at(self, self.ask_object(native, arguments).filter(|answer| answer.class() == Class::Type)?.word(0))
    }

    fn ask_method(self, native: Native, arguments: &[u64]) -> Option<Method> {
        self.ask_object(native, arguments).map(|wrapper| Method::of_wrapper(self, wrapper))
    }

    fn ask_constant(self, native: Native, arguments: &[u64]) -> Option<Answer> {
        let answer = self.ask_object(native, arguments)?;
        match answer.class() {
            Class::Null => Some(Answer::Null),
            Class::Primitive => Some(Answer::Bits(answer.word(1))),
            Class::Object => Some(Answer::Object(Oop { vm: self, handle: answer.word(0) })),
            _ => None,
        }
    }

    /// Keeps a class from being unloaded, by holding a mirror of its loader's. The VM holds the class during its upcall.
    pub(super) fn keep_loaded(self, class: u64) {
        // SAFETY: the VM has just passed this class.
        let loader = unsafe { read(class, self.config.class_loader) };
        if with_heap(|heap| {
            !heap.pinned_loaders.contains(&loader) && {
                heap.pinned_loaders.push(loader);
                true
            }
        }) {
            self.ask(self.natives.mirror, &[0, class]);
        }
    }

    /// Gives back everything that the request was given. Installed code holds its own references.
    pub(super) fn release(self) {
        let (metadata, objects) = with_heap(|heap| {
            heap.pinned_loaders.clear();
            (std::mem::take(&mut heap.metadata_handles), std::mem::take(&mut heap.object_handles))
        });
        // SAFETY: a metadata handle is a word of the VM's, which is released by clearing it.
        metadata.into_iter().for_each(|handle| unsafe { (handle as *mut u64).write_volatile(0) });
        objects.into_iter().for_each(|handle| _ = self.ask(self.natives.clear_handle, &[handle]));
        self.ask(self.natives.release_cleared_handles, &[]);
    }

    /// The loaded class with this descriptor, as `user` sees it, or else the boot loader.
    pub fn class_named(self, descriptor: &str, user: Option<Klass>) -> Option<Klass> {
        let (user, loader) = user.map_or((0, 0), |user| (user.address(), u64::MAX));
        self.ask_class(self.natives.named_class, &[Handle::of_text(descriptor.as_bytes()).0, 0, user, loader, 0])
    }

    pub fn primitive_array_class(self, element: JavaKind) -> Option<Klass> {
        self.ask_class(self.natives.array_class, &[letter(element), 0, 0])
    }

    /// `Math.pow`, by the stub that the interpreter uses.
    pub fn pow(self, base: f64, exponent: f64) -> Option<f64> {
        // SAFETY: the stub is a C function of two doubles, which touches nothing else.
        let stub = unsafe { std::mem::transmute::<u64, Option<extern "C" fn(f64, f64) -> f64>>(self.config.pow) };
        Some(stub?(base, exponent))
    }

    /// Installs what `stream` describes, which must be in the VM's format and name only things of this request.
    pub fn install(
        self,
        stream: &[u8],
        code: &[u8],
        speculations: Option<(Method, &[u8])>,
    ) -> Result<Installed, String> {
        let word =
            |name: &str| INSTALLED_FIELDS.iter().position(|field| *field == name).expect("a field of installed code");
        let compiled = Handle::instance(Class::Code, &[Handle::of_bytes(code).0, Handle::of_bytes(&[]).0]);
        let installed = Handle::instance(if speculations.is_some() { Class::Nmethod } else { Class::Stub }, &[]);
        installed.set_word(word("isDefault"), speculations.is_some().into());
        let (log, names) =
            speculations.map_or((0, 0), |(root, names)| (root.speculation_log(), Handle::of_bytes(names).0));
        // SAFETY: the arguments are those of its descriptor, and the stream outlives the call.
        let status = unsafe {
            self.natives.install.call(&[stream.as_ptr() as u64, 0, 0, compiled.0, 0, installed.0, log, names])
        }? as i32;
        Ok(if status == 0 {
            Installed::At(installed.word(word("codeStart")))
        } else {
            Installed::Refused(status, compiled.child(2).text())
        })
    }

    pub(super) fn is_mature(self, profile: u64) -> bool {
        self.ask_truth(self.natives.is_mature, &[profile])
    }

    pub(super) fn record_size(self, profile: u64, position: i32) -> Option<i32> {
        self.ask(self.natives.record_size, &[profile, position as u64]).map(|size| size as i32)
    }

    pub(super) fn exception_seen(self, profile: u64, bci: u32) -> bool {
        self.ask(self.natives.exception_seen, &[profile, bci.into()]).is_some_and(|answer| answer as i32 != 0)
    }

    /// The class in a profile's cell. The word itself must not be followed, since the class may be dying.
    pub(super) fn profiled_class(self, profile: u64, offset: i32) -> Option<Klass> {
        self.ask_class(self.natives.class_at, &[Handle::instance(Class::Profile, &[profile]).0, offset as u64, 0])
    }
}

/// An operand is the VM's own index, as it stands in the bytecode that the VM gives, and comes with its opcode.
impl Method {
    /// `None` if it has none, or if its class is not linked and so not verified.
    pub fn bytecode(self) -> Option<Vec<u8>> {
        (self.code_size() > 0 && self.holder().is_linked())
            .then(|| self.vm.ask_object(self.vm.natives.bytecode, &[0, self.address()]))?
            .map(Handle::bytes)
    }

    pub fn handlers(self) -> Vec<Handler> {
        let (vm, arguments) = (self.vm, [0, self.address()]);
        if !self.has_flag(vm.config.has_handlers) {
            return Vec::new();
        }
        let [count, table] = [vm.natives.handler_count, vm.natives.handlers]
            .map(|native| vm.ask(native, &arguments).expect("an exception table"));
        // SAFETY: the table has that many rows of four numbers.
        let rows = (0..count as i32).map(|row| unsafe { read::<[u16; 4]>(table, 8 * row) });
        rows.map(|[start, end, target, class_index]| Handler {
            start: start.into(),
            end: end.into(),
            target: target.into(),
            class_index,
        })
        .collect()
    }

    /// The bci at which each source line starts, and its number.
    pub fn lines(self) -> Vec<(u32, u32)> {
        let Some(table) = self.vm.ask_object(self.vm.natives.lines, &[0, self.address()]) else { return Vec::new() };
        (0..table.length() / 2).map(|row| (table.word(2 * row) as u32, table.word(2 * row + 1) as u32)).collect()
    }

    /// By `@DontInline` or a compile command.
    pub fn must_not_inline(self) -> bool {
        self.vm.ask_truth(self.vm.natives.never_inline, &[0, self.address()])
    }

    /// By `@ForceInline` or a compile command.
    pub fn must_inline(self) -> bool {
        self.vm.ask_truth(self.vm.natives.should_inline, &[0, self.address()])
    }

    /// Whether the search for the caller of a method passes over a frame of this one.
    pub fn is_ignored_by_stack_walk(self) -> bool {
        self.vm.ask_truth(self.vm.natives.is_ignored_by_stack_walk, &[0, self.address()])
    }

    fn site(self, operand: u32, opcode: u8) -> [u64; 4] {
        [0, self.pool().address(), operand.into(), opcode.into()]
    }

    pub fn pool_class(self, index: u16) -> Option<Klass> {
        self.vm.ask_class(self.vm.natives.pool_class, &[0, self.pool().address(), index.into()])
    }

    pub fn pool_constant(self, index: u16) -> Option<(JavaKind, Answer)> {
        let (vm, pool) = (self.vm, self.pool());
        let arguments = [0, pool.address(), index.into(), 0];
        let reference = |answer: Option<Answer>| {
            answer.filter(|answer| !matches!(answer, Answer::Bits(_))).map(|answer| (JavaKind::Reference, answer))
        };
        // The tags are those of class files, and the VM's own from 100 on for classes that are not resolved.
        match pool.tag(index) {
            tag @ (3 | 4) => Some((
                if tag == 3 { JavaKind::Int } else { JavaKind::Float },
                Answer::Bits(pool.entry::<u32>(index).into()),
            )),
            tag @ (5 | 6) => {
                Some((if tag == 5 { JavaKind::Long } else { JavaKind::Double }, Answer::Bits(pool.entry(index))))
            }
            8 => reference(vm.ask_constant(vm.natives.pool_string, &arguments)),
            7 | 100 => reference(self.pool_class(index)?.mirror().map(Answer::Object)),
            15..=17 => {
                let answer = vm.ask_object(vm.natives.pool_constant, &arguments)?;
                match answer.class() {
                    Class::Primitive => {
                        Some((JavaKind::from_descriptor(answer.word(0) as u8)?, Answer::Bits(answer.word(1))))
                    }
                    Class::Object => reference(Some(Answer::Object(Oop { vm, handle: answer.word(0) }))),
                    class => reference((class == Class::Null).then_some(Answer::Null)),
                }
            }
            _ => None,
        }
    }

    pub fn site_descriptor(self, operand: u32, opcode: u8) -> Option<String> {
        self.vm.ask_object(self.vm.natives.pool_descriptor, &self.site(operand, opcode)).map(Handle::text)
    }

    pub fn site_class(self, operand: u32, opcode: u8) -> Option<Klass> {
        self.pool_class(self.vm.ask(self.vm.natives.pool_class_index, &self.site(operand, opcode))? as u16)
    }

    pub fn site_method(self, operand: u32, opcode: u8) -> Option<Method> {
        self.vm.ask_method(
            self.vm.natives.pool_method,
            &[0, self.pool().address(), operand.into(), opcode as i8 as u64, 0, self.address()],
        )
    }

    pub fn site_appendix(self, operand: u32, opcode: u8) -> Option<Oop> {
        self.vm.ask_constant(self.vm.natives.pool_appendix, &self.site(operand, opcode))?.object()
    }

    /// Like [`Method::site_field`], but has the pool resolve the field's class, if that is loaded. The VM lets only a
    /// thread that may call Java do that.
    pub fn resolve_site_field(self, operand: u32, opcode: u8) -> Option<Field> {
        self.site_class(operand, opcode)?;
        let allow = |is_allowed: bool| self.vm.ask_truth(self.vm.natives.allow_java_calls, &[is_allowed.into()]);
        let has_changed = allow(true);
        let field = self.site_field(operand, opcode);
        if has_changed {
            allow(false);
        }
        field
    }

    /// `None` also if this pool has never resolved the field's class.
    pub fn site_field(self, operand: u32, opcode: u8) -> Option<Field> {
        let (vm, facts) = (self.vm, Handle::array(Class::Other, 4, &[0; 16]));
        let arguments = [0, self.pool().address(), operand.into(), 0, self.address(), opcode as i8 as u64, facts.0];
        let holder = vm.ask_class(vm.natives.pool_field, &arguments)?;
        let [access, offset, _, flags] =
            facts.with_bytes(|bytes| std::array::from_fn(|at| u32::from_ne_bytes(bytes.as_chunks().0[at])));
        Some(Field {
            holder,
            name: vm.ask_object(vm.natives.pool_name, &self.site(operand, opcode))?.text(),
            descriptor: self.site_descriptor(operand, opcode)?,
            offset: offset as i32,
            access: access as u16,
            is_stable: flags >> vm.config.stable_bit & 1 != 0,
        })
    }

    fn speculation_log(self) -> u64 {
        self.vm.ask(self.vm.natives.speculation_log, &[0, self.address()]).unwrap_or(0)
    }

    /// The names of the speculations that have failed in code compiled for this method.
    pub fn failed_speculations(self) -> Vec<Vec<u8>> {
        let log = Some(self.speculation_log()).filter(|&log| log != 0);
        log.and_then(|log| self.vm.ask_object(self.vm.natives.failed_speculations, &[log, 0]))
            .into_iter()
            .flat_map(Handle::children)
            .map(Handle::bytes)
            .collect()
    }
}

impl Klass {
    pub fn mirror(self) -> Option<Oop> {
        self.vm.ask_constant(self.vm.natives.mirror, &[0, self.address()])?.object()
    }

    pub fn array_class(self) -> Option<Self> {
        self.vm.ask_class(self.vm.natives.array_class, &[0, 0, self.address()])
    }

    /// What a call of `method` runs on an instance of exactly this class, which may be an abstract method.
    pub fn select(self, method: Method) -> Option<Method> {
        let is_askable = self.is_linked() && !self.is_interface() && self.is_subtype_of(method.holder());
        is_askable.then(|| {
            self.vm.ask_method(
                self.vm.natives.select_method,
                &[0, self.address(), 0, method.address(), 0, method.holder().address()],
            )
        })?
    }

    /// The only implementation at or below this class of a class's method that can be overridden.
    pub fn unique_implementation(self, method: Method) -> Option<Method> {
        let is_askable = self.is_linked()
            && !self.is_interface()
            && !self.is_array()
            && !method.is_bound()
            && !method.holder().is_interface();
        is_askable
            .then(|| self.vm.ask_method(self.vm.natives.unique_method, &[0, self.address(), 0, method.address()]))?
    }

    /// The fields that it declares, and those that the VM injects into it.
    pub fn declared_fields(self) -> impl Iterator<Item = Field> {
        let vm = self.vm;
        let rows =
            self.pool().and_then(|pool| Some((pool, vm.ask_object(vm.natives.declared_fields, &[0, self.address()])?)));
        // A row is the indices of its name and descriptor, its offset, its access flags and the VM's flags.
        rows.into_iter().flat_map(|(pool, rows)| rows.children().map(move |row| (pool, row))).map(move |(pool, row)| {
            let symbol = |index: u64| match row.word(4) >> vm.config.injected_bit & 1 {
                0 => vm.symbol(pool.entry(index as u16)),
                // SAFETY: the names of an injected field are indices into the VM's own symbols.
                _ => vm.symbol(unsafe { read(vm.config.vm_symbols, 8 * index as i32) }),
            };
            Field {
                holder: self,
                name: symbol(row.word(0)),
                descriptor: symbol(row.word(1)),
                offset: row.word(2) as i32,
                access: row.word(3) as u16,
                is_stable: row.word(4) >> vm.config.stable_bit & 1 != 0,
            }
        })
    }

    pub fn declared_field(self, name: &str) -> Option<Field> {
        self.declared_fields().find(|field| field.name == name)
    }
}

impl Field {
    pub fn kind(&self) -> JavaKind {
        self.descriptor.bytes().next().and_then(JavaKind::from_descriptor).unwrap_or(JavaKind::Reference)
    }

    pub fn is(&self, access: u16) -> bool {
        self.access & access != 0
    }

    /// Its value now, in `object` or else in its class.
    pub fn value(&self, object: Option<Oop>) -> Option<Answer> {
        let vm = self.holder.vm;
        match object {
            Some(object) => {
                object.class()?.is_subtype_of(self.holder).then(|| object.read(self.offset.into(), self.kind()))?
            }
            None => vm.ask_constant(
                vm.natives.static_value,
                &[0, self.holder.address(), self.offset as u64, letter(self.kind())],
            ),
        }
    }
}

impl Answer {
    pub fn object(self) -> Option<Oop> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }
}

impl Oop {
    /// The handle, for the installer.
    pub fn handle(self) -> u64 {
        self.handle
    }

    fn wrapped(self) -> u64 {
        Handle::instance(Class::Object, &[self.handle]).0
    }

    pub fn is_same(self, other: Self) -> bool {
        self.vm.ask_truth(self.vm.natives.same_object, &[self.wrapped(), self.handle, other.wrapped(), other.handle])
    }

    pub fn class(self) -> Option<Klass> {
        self.vm.ask_class(self.vm.natives.class_at, &[self.wrapped(), self.vm.config.object_class as u64, 1])
    }

    /// It must be an array.
    pub fn length(self) -> Option<i32> {
        self.vm.ask(self.vm.natives.array_length, &[self.wrapped()]).map(|length| length as i32)
    }

    /// It must be a string.
    pub fn string_bytes(self) -> Option<Vec<u8>> {
        self.vm.ask_object(self.vm.natives.as_string, &[self.wrapped()]).map(Handle::bytes)
    }

    /// A field or element. The VM checks that it lies in the object.
    pub fn read(self, offset: i64, kind: JavaKind) -> Option<Answer> {
        self.vm.ask_constant(self.vm.natives.field_value, &[self.wrapped(), 0, 0, offset as u64, letter(kind)])
    }

    /// It must be a `Class`. That of a primitive type has none.
    pub fn mirrored_class(self) -> Option<Klass> {
        let Answer::Bits(address) = self.read(self.vm.config.mirror_class.into(), JavaKind::Long)? else { return None };
        Klass::at(self.vm, address)
    }

    /// It must be a `ResolvedMethodName`, and `offset` that of its target.
    pub fn resolved_method(self, offset: i32) -> Option<Method> {
        self.vm.ask_method(self.vm.natives.method_at, &[self.wrapped(), offset as u64])
    }
}
