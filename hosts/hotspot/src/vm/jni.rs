//! The JNI functions of the stand-in VM. Nothing here runs Java: a field is the place of a word, and a method is one of
//! a few upcalls.

use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

use smallvec::SmallVec;

use super::objects::{Class, Handle, with_heap};
use super::{Method, SETTINGS, Task, Vm, natives};
use crate::{Settings, request};

/// The fields that the VM uses, each row those of one class, in the order of its constructor's arguments.
const FIELDS: [&[&str]; 8] = [
    &["klassPointer"],
    &["methodHandle"],
    &["metadataHandle"],
    &["constantPoolHandle"],
    &["methodDataPointer"],
    &["objectHandle", "compressed"],
    &["failureMessage", "retry", "inlinedBytecodes"],
    &["targetCode", "dataSection", "installationFailureMessage", "id"],
];
/// The words of installed code. Any other field shares the word after all named ones.
pub const INSTALLED_FIELDS: [&str; 7] = ["isDefault", "name", "address", "entryPoint", "size", "codeStart", "codeSize"];
const SPARE_WORD: usize = 8;

#[derive(Clone, Copy)]
enum Upcall {
    Construct(Class),
    GetRuntime,
    CreateRuntime,
    CompileMethod,
    IsCollectorSupported,
    Yes,
    Throw,
    Nothing,
}

struct MethodId {
    upcall: Upcall,
    /// The first letter of each parameter's descriptor.
    parameters: Vec<u8>,
}

/// The System V `va_list`. The VM calls through the C++ wrappers of `jni.h`, which turn variadic calls into these.
#[repr(C)]
struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    registers: *const u8,
}

type Env = *const c_void;
/// A C string of the VM's.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Text(*const c_char);

impl Text {
    fn bytes<'a>(self) -> &'a [u8] {
        // SAFETY: only the VM makes these, as arguments of a JNI call, and each is used within that call.
        if self.0.is_null() { b"" } else { unsafe { CStr::from_ptr(self.0) }.to_bytes() }
    }

    fn get<'a>(self) -> &'a str {
        std::str::from_utf8(self.bytes()).unwrap_or_default()
    }
}

impl VaList {
    fn next(&mut self, letter: u8) -> u64 {
        let (offset, limit, step) = if matches!(letter, b'F' | b'D') {
            (&mut self.float_offset, 176, 16)
        } else {
            (&mut self.integer_offset, 48, 8)
        };
        let place = if *offset < limit {
            *offset += step;
            self.registers.wrapping_add((*offset - step) as usize).cast()
        } else {
            self.stack = self.stack.wrapping_add(1);
            self.stack.wrapping_sub(1)
        };
        // SAFETY: the VM passes an argument for each letter of the method's descriptor, where the ABI puts it.
        let word = unsafe { place.read() };
        if b"ZBCSI".contains(&letter) { word as i32 as u64 } else { word }
    }
}

extern "C" fn find_class(_: Env, name: Text) -> Handle {
    Handle::immortal(match name.get().rsplit('/').next().unwrap_or_default() {
        "HotSpotResolvedObjectTypeImpl" => Class::Type,
        "HotSpotResolvedJavaMethodImpl" => Class::Method,
        "HotSpotConstantPool" => Class::Pool,
        "HotSpotMethodData" => Class::Profile,
        "HotSpotObjectConstantImpl" | "IndirectHotSpotObjectConstantImpl" => Class::Object,
        "PrimitiveConstant" => Class::Primitive,
        "String" => Class::Text,
        "HotSpotCompiledCode" | "HotSpotCompiledNmethod" => Class::Code,
        "HotSpotNmethod" => Class::Nmethod,
        "InstalledCode" | "HotSpotInstalledCode" => Class::Installed,
        _ => Class::Other,
    })
}

/// An id must not be 0, so it is one more than the word.
extern "C" fn field_id(_: Env, _: Handle, name: Text) -> usize {
    let rows = FIELDS.into_iter().chain([&INSTALLED_FIELDS[..]]);
    1 + rows.filter_map(|row| row.iter().position(|field| *field == name.get())).next().unwrap_or(SPARE_WORD)
}

/// The id of a static field is its value.
extern "C" fn static_field_id(_: Env, _: Handle, name: Text) -> Handle {
    Handle::immortal(if name.get() == "NULL_POINTER" { Class::Null } else { Class::Other })
}

extern "C" fn method_id(_: Env, class: Handle, name: Text, descriptor: Text) -> &'static MethodId {
    let upcall = match name.get() {
        "<init>" | "fromMetaspace" => Upcall::Construct(class.class()),
        "forPrimitive" => Upcall::Construct(Class::Primitive),
        "getRuntime" => Upcall::GetRuntime,
        "runtime" | "getCompiler" => Upcall::CreateRuntime,
        "compileMethod" => Upcall::CompileMethod,
        "isGCSupported" => Upcall::IsCollectorSupported,
        "isIntrinsicSupported" => Upcall::Yes,
        "decodeAndThrowThrowable" => Upcall::Throw,
        _ => Upcall::Nothing,
    };
    let parameters =
        seaway::host::split_descriptor(descriptor.get()).into_iter().flat_map(|(parameters, _)| parameters);
    // The VM looks up each of its few hundred ids once.
    Box::leak(Box::new(MethodId { upcall, parameters: parameters.map(|parameter| parameter.as_bytes()[0]).collect() }))
}

/// `NewObjectV` and each `Call...MethodV`.
extern "C" fn call(_: Env, _: Handle, id: &MethodId, list: &mut VaList) -> u64 {
    let mut words: SmallVec<u64, 8> = id.parameters.iter().map(|&letter| list.next(letter)).collect();
    words.resize(words.len().max(4), 0);
    match id.upcall {
        Upcall::Construct(class) => {
            match class {
                Class::Object => with_heap(|heap| heap.object_handles.push(words[0])),
                Class::Method | Class::Pool => with_heap(|heap| heap.metadata_handles.push(words[0])),
                Class::Type => Vm::connected().into_iter().for_each(|vm| vm.keep_loaded(words[0])),
                _ => {}
            }
            Handle::instance(class, &words).0
        }
        Upcall::GetRuntime => {
            // These are the mirrors of the primitive types, which the VM keeps.
            with_heap(|heap| heap.object_handles.clear());
            natives::call_plain("initializeRuntime").map_or(0, |runtime| runtime.0)
        }
        Upcall::CreateRuntime => {
            super::connect();
            Handle::immortal(Class::Other).0
        }
        Upcall::CompileMethod => compile_method(Handle(words[0]), words[1] as i32, words[2], words[3] as i32).0,
        // A collector that is not served has been named in a message, and each request is refused; a "no" would end the VM.
        Upcall::IsCollectorSupported | Upcall::Yes => 1,
        Upcall::Throw => {
            with_heap(|heap| heap.exception = Some("an exception in the VM".into()));
            0
        }
        Upcall::Nothing => 0,
    }
}

fn compile_method(method: Handle, entry_bci: i32, state: u64, id: i32) -> Handle {
    let reply = match Vm::connected().zip(SETTINGS.get()) {
        None => {
            request::Reply { failure: Some("Seaway does not support this VM".into()), retry: false, inlined_bytes: 0 }
        }
        Some((vm, settings)) => {
            let task = Task { method: Method::of_wrapper(vm, method), osr_bci: entry_bci.try_into().ok(), id, state };
            let reply = request::serve(vm, settings, &task);
            vm.release();
            reply
        }
    };
    let message = reply.failure.map_or(Handle::NULL, |message| Handle::of_text(message.as_bytes()));
    Handle::instance(Class::Other, &[message.0, reply.retry.into(), reply.inlined_bytes])
}

extern "C" fn call_nonvirtual(env: Env, receiver: Handle, _: Handle, id: &MethodId, list: &mut VaList) -> u64 {
    call(env, receiver, id, list)
}

/// `NewObjectA`, with which the VM boxes numbers. Only as much of the union is set as the parameter needs.
extern "C" fn new_box(_: Env, _: Handle, id: &MethodId, value: &[u8; 8]) -> Handle {
    let word = i64::from_ne_bytes(*value);
    let word = match id.parameters.first() {
        Some(b'Z' | b'B') => (word as i8).into(),
        Some(b'I') => (word as i32).into(),
        _ => word,
    };
    Handle::instance(Class::Other, &[word as u64])
}

extern "C" fn get_field(_: Env, object: Handle, id: usize) -> u64 {
    object.word(id - 1)
}

extern "C" fn set_field<T: Into<i64>>(_: Env, object: Handle, id: usize, value: T) {
    object.set_word(id - 1, value.into() as u64);
}

extern "C" fn second_handle(_: Env, _: Handle, handle: Handle) -> Handle {
    handle
}

extern "C" fn same_handle(_: Env, handle: Handle) -> Handle {
    handle
}

extern "C" fn is_instance_of(_: Env, object: Handle, class: Handle) -> bool {
    match (object.class(), class.class()) {
        _ if object == Handle::NULL => true,
        (Class::Stub | Class::Nmethod, Class::Installed) => true,
        (actual, expected) => actual == expected && expected != Class::Other,
    }
}

extern "C" fn length(_: Env, array: Handle) -> i32 {
    array.length() as i32
}

extern "C" fn new_array<const SIZE: usize>(_: Env, length: u32) -> Handle {
    Handle::array(Class::Other, SIZE, &vec![0; SIZE * length as usize])
}

extern "C" fn get_element(_: Env, array: Handle, index: u32) -> u64 {
    array.word(index as usize)
}

extern "C" fn set_element(_: Env, array: Handle, index: u32, value: u64) {
    array.set_word(index as usize, value);
}

/// `Get...ArrayRegion` if `READS`, else `Set...ArrayRegion`.
unsafe extern "C" fn region<const SIZE: usize, const READS: bool>(
    _: Env,
    array: Handle,
    start: u32,
    count: u32,
    buffer: *mut u8,
) {
    array.with_bytes(|bytes| {
        let Some(part) = bytes.get_mut(SIZE * start as usize..SIZE * (start + count) as usize) else { return };
        let (from, to) = if READS { (part.as_mut_ptr(), buffer) } else { (buffer, part.as_mut_ptr()) };
        // SAFETY: the VM's buffer has `count` elements, as `part` does, and is not this array.
        unsafe { to.copy_from_nonoverlapping(from, part.len()) }
    });
}

extern "C" fn new_string(_: Env, text: Text) -> Handle {
    Handle::of_text(text.bytes())
}

/// Strings stay in modified UTF-8 and both of their lengths count bytes, since the VM only ever copies all of one.
unsafe extern "C" fn string_region(env: Env, string: Handle, _: u32, count: u32, buffer: *mut u8) {
    // SAFETY: JNI's buffer has room for the bytes and a terminator.
    unsafe {
        region::<1, true>(env, string, 0, count, buffer);
        buffer.add(count as usize).write(0);
    }
}

extern "C" fn throw_new(_: Env, _: Handle, message: Text) -> i32 {
    with_heap(|heap| heap.exception = Some(String::from_utf8_lossy(message.bytes()).into_owned()));
    0
}

extern "C" fn exception_check() -> bool {
    with_heap(|heap| heap.exception.is_some())
}

extern "C" fn exception_clear() {
    with_heap(|heap| heap.exception = None);
}

extern "C" fn push_frame() -> i32 {
    with_heap(|heap| heap.frames += 1);
    0
}

/// The outermost frame ends once the VM has read the reply to a request.
extern "C" fn pop_frame() -> Handle {
    with_heap(|heap| {
        heap.frames = heap.frames.saturating_sub(1);
        if heap.frames == 0 {
            heap.drop_objects();
        }
    });
    Handle::NULL
}

unsafe extern "C" fn register_natives(_: Env, _: Handle, methods: *const [Text; 3], count: u32) -> i32 {
    // SAFETY: JNI passes `count` rows of name, descriptor and function.
    for [name, descriptor, function] in unsafe { std::slice::from_raw_parts(methods, count as usize) } {
        natives::register(name.get(), descriptor.get(), function.0 as usize);
    }
    0
}

extern "C" fn succeed() -> i32 {
    0
}

extern "C" fn missing() {
    SETTINGS
        .get()
        .into_iter()
        .for_each(|settings| (settings.on_unsupported)("the VM called a JNI function that Seaway lacks"));
    std::process::abort();
}

extern "C" fn get_env(_: *const c_void, env: &mut Env) -> i32 {
    *env = self::env();
    0
}

macro_rules! table {
    ($size:literal; $($places:pat => $function:expr,)*) => {
        (0..$size).map(|place| match place { $($places => $function as *const () as usize,)* _ => missing as *const () as usize }).collect::<Vec<_>>().leak().as_ptr() as usize
    };
}

/// The places are those of the JNI specification. A family has one function for each type, in JNI's order of types.
static FUNCTIONS: LazyLock<usize> = LazyLock::new(|| {
    table! { 240;
        6 => find_class,
        14 => throw_new,
        17 => exception_clear,
        19 => push_frame,
        20 => pop_frame,
        21 | 25 => same_handle,
        22 | 23 | 26 => succeed,
        29 | 35 | 38 | 41 | 44 | 47 | 50 | 53 | 62 | 115 | 118 | 121 | 124 | 127 | 130 | 133 | 142 => call,
        30 => new_box,
        32 => is_instance_of,
        33 | 113 => method_id,
        65 | 68 | 71 | 74 | 77 | 80 | 83 | 92 => call_nonvirtual,
        94 => field_id,
        95..=101 => get_field,
        104 | 110 => set_field::<i64>,
        105 | 106 => set_field::<i8>,
        107 | 108 => set_field::<i16>,
        109 => set_field::<i32>,
        144 => static_field_id,
        145 => second_handle,
        164 | 168 | 171 => length,
        167 => new_string,
        173 => get_element,
        174 => set_element,
        175 | 176 => new_array::<1>,
        177 | 178 => new_array::<2>,
        179 | 181 => new_array::<4>,
        172 | 180 | 182 => new_array::<8>,
        199 | 200 => region::<1, true>,
        201 | 202 => region::<2, true>,
        203 | 205 => region::<4, true>,
        204 | 206 => region::<8, true>,
        207 | 208 => region::<1, false>,
        209 | 210 => region::<2, false>,
        211 | 213 => region::<4, false>,
        212 | 214 => region::<8, false>,
        215 => register_natives,
        221 => string_region,
        228 => exception_check,
    }
});

/// Destroying the VM and detaching do nothing, and every thread counts as attached.
static INVOCATION_FUNCTIONS: LazyLock<usize> = LazyLock::new(|| table! { 8; 3 | 5 => succeed, 4 | 6 | 7 => get_env, });

/// The `JNIEnv` of every thread, since all state is in thread-locals.
pub fn env() -> Env {
    std::ptr::from_ref::<usize>(&FUNCTIONS).cast()
}

/// The body of the `JNI_CreateJavaVM` that the compiler library must export. The VM may call that many times, and
/// `settings` is called the first time.
///
/// # Safety
///
/// The caller must be HotSpot, and both pointers must be writable.
pub unsafe fn create_java_vm(vm: *mut *const c_void, env: *mut *const c_void, settings: fn() -> Settings) -> i32 {
    SETTINGS.get_or_init(settings);
    // SAFETY: the caller's promise.
    unsafe {
        vm.write(std::ptr::from_ref::<usize>(&INVOCATION_FUNCTIONS).cast());
        env.write(self::env());
    }
    0
}
