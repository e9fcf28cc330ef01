//! The natives of `CompilerToVM`, which the VM registers with us and we call as C functions.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};

use super::objects::{Handle, with_heap};

/// By name: the descriptor with each class cut down to `L`, and the function.
static REGISTERED: Mutex<BTreeMap<String, (String, usize)>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy)]
pub struct Native(usize);

pub fn register(name: &str, descriptor: &str, function: usize) {
    let shape = descriptor.split(';').map(|part| part.find('L').map_or(part, |class| &part[..=class])).collect();
    REGISTERED.lock().unwrap_or_else(PoisonError::into_inner).insert(name.into(), (shape, function));
}

fn find(name: &str, fits: impl Fn(&str) -> bool) -> Result<Native, String> {
    let registered = REGISTERED.lock().unwrap_or_else(PoisonError::into_inner);
    let found = registered.get(name).filter(|(shape, _)| fits(shape));
    found
        .map(|&(_, function)| Native(function))
        .ok_or_else(|| format!("this is not a JDK 25 that Seaway knows: its `{name}` is missing or differs"))
}

/// Calls a native that takes no arguments.
pub fn call_plain(name: &str) -> Result<Handle, String> {
    // SAFETY: it has just been found to take none.
    unsafe { find(name, |shape| shape.starts_with("()"))?.call(&[]) }.map(Handle)
}

impl Native {
    /// Calls it without a receiver, and gives its result or the message of its exception. The upper bits of a result
    /// narrower than 64 bits are undefined.
    ///
    /// # Safety
    ///
    /// The arguments must be those of its descriptor, and each address must be that of something alive.
    pub unsafe fn call(self, arguments: &[u64]) -> Result<u64, String> {
        type Function = unsafe extern "C" fn(*const c_void, u64, u64, u64, u64, u64, u64, u64, u64, u64) -> u64;
        let [a, b, c, d, e, f, g, h] = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        // SAFETY: each native takes only integers and pointers, and in the System V ABI ignores any that are left over.
        let result =
            unsafe { std::mem::transmute::<usize, Function>(self.0)(super::jni::env(), 0, a, b, c, d, e, f, g, h) };
        with_heap(|heap| heap.exception.take()).map_or(Ok(result), Err)
    }
}

macro_rules! natives {
    ($($field:ident = $name:literal $shape:literal,)*) => {
        pub struct Natives { $(pub $field: Native,)* }

        impl Natives {
            /// Fails if the VM lacks one or declares it otherwise, since the protocol changes between updates.
            pub fn link() -> Result<Self, String> {
                call_plain("registerNatives")?;
                Ok(Self { $($field: find($name, |shape| shape == $shape)?,)* })
            }
        }
    };
}

// `LJ` is a wrapper and the address that it wraps. The VM reads only the address, so the wrapper is null.
natives! {
    flag = "getFlagValue" "(L)L",
    bytecode = "getBytecode" "(LJ)[B",
    handler_count = "getExceptionTableLength" "(LJ)I",
    handlers = "getExceptionTableStart" "(LJ)J",
    lines = "getLineNumberTable" "(LJ)[J",
    never_inline = "hasNeverInlineDirective" "(LJ)Z",
    is_ignored_by_stack_walk = "methodIsIgnoredBySecurityStackWalk" "(LJ)Z",
    should_inline = "shouldInlineMethod" "(LJ)Z",
    pool_class = "lookupKlassInPool" "(LJI)L",
    pool_class_index = "lookupKlassRefIndexInPool" "(LJII)I",
    pool_method = "lookupMethodInPool" "(LJIBLJ)L",
    pool_appendix = "lookupAppendixInPool" "(LJII)L",
    pool_constant = "lookupConstantInPool" "(LJIZ)L",
    pool_string = "getUncachedStringInPool" "(LJI)L",
    pool_descriptor = "lookupSignatureInPool" "(LJII)L",
    pool_field = "resolveFieldInPool" "(LJILJB[I)L",
    allow_java_calls = "updateCompilerThreadCanCallJava" "(Z)Z",
    pool_name = "lookupNameInPool" "(LJII)L",
    named_class = "lookupType" "(LLJIZ)L",
    array_class = "getArrayType" "(CLJ)L",
    declared_fields = "getDeclaredFieldsInfo" "(LJ)[L",
    select_method = "resolveMethod" "(LJLJLJ)L",
    unique_method = "findUniqueConcreteMethod" "(LJLJ)L",
    class_at = "getResolvedJavaType0" "(LJZ)L",
    method_at = "getResolvedJavaMethod" "(LJ)L",
    mirror = "getJavaMirror" "(LJ)L",
    static_value = "readStaticFieldValue" "(LJJC)L",
    field_value = "readFieldValue" "(LLJJC)L",
    array_length = "getArrayLength" "(L)I",
    as_string = "asString" "(L)L",
    same_object = "equals" "(LJLJ)Z",
    is_mature = "isMature" "(J)Z",
    record_size = "methodDataProfileDataSize" "(JI)I",
    exception_seen = "methodDataExceptionSeen" "(JI)I",
    speculation_log = "getFailedSpeculationsAddress" "(LJ)J",
    failed_speculations = "getFailedSpeculations" "(J[[B)[[B",
    install = "installCode0" "(JJZL[LLJ[B)I",
    clear_handle = "clearOopHandle" "(J)V",
    release_cleared_handles = "releaseClearedOopHandles" "()V",
}
