//! The offsets, constants, addresses and options of the running VM, looked up by name once.

use std::ffi::CStr;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::natives::{Natives, call_plain};
use super::objects::Handle;
use super::read;

/// A value of the VM's tables, cut to a field's type.
trait Setting {
    fn from_word(word: u64) -> Self;
}

macro_rules! settings {
    ($($type:ty),*) => {$(
        impl Setting for $type {
            fn from_word(word: u64) -> Self {
                word as Self
            }
        }
    )*};
}
settings!(u8, u32, i32, u64);

impl Setting for bool {
    fn from_word(word: u64) -> Self {
        word as u8 != 0
    }
}

macro_rules! config {
    ($($field:ident: $type:ty = $first:literal $(+ $second:literal)?,)*) => {
        #[derive(Serialize, Deserialize)]
        pub struct Config {
            $(pub $field: $type,)*
            #[serde(skip)]
            values: FxHashMap<String, u64>,
            /// By number: whether the VM lets each intrinsic be used, and its name.
            #[serde(skip)]
            intrinsics: FxHashMap<u16, (bool, String)>,
        }

        impl Config {
            fn from_tables(values: FxHashMap<String, u64>, intrinsics: FxHashMap<u16, (bool, String)>, natives: &Natives) -> Result<Self, String> {
                let value = |name: &str| look_up(name, &values, natives).ok_or_else(|| format!("the VM does not export `{name}`"));
                Ok(Self { $($field: Setting::from_word(value($first)? $(+ value($second)?)?),)* values, intrinsics })
            }
        }
    };
}

// A name with `&` is the address of a static, where the plain name would be its value.
config! {
    // Offsets in metadata.
    method_constants: i32 = "Method::_constMethod",
    method_profile: i32 = "Method::_method_data",
    method_access: i32 = "Method::_access_flags",
    method_intrinsic: i32 = "Method::_intrinsic_id",
    method_counters: i32 = "Method::_method_counters",
    breakpoints: i32 = "MethodCounters::_number_of_breakpoints",
    method_pool: i32 = "ConstMethod::_constants",
    method_code_size: i32 = "ConstMethod::_code_size",
    method_flags: i32 = "ConstMethod::_flags._flags",
    method_name: i32 = "ConstMethod::_name_index",
    method_descriptor: i32 = "ConstMethod::_signature_index",
    max_locals: i32 = "ConstMethod::_max_locals",
    max_stack: i32 = "ConstMethod::_max_stack",
    pool_holder: i32 = "ConstantPool::_pool_holder",
    pool_tags: i32 = "ConstantPool::_tags",
    pool_entries: i32 = "CompilerToVM::Data::sizeof_ConstantPool",
    pool_source_file: i32 = "ConstantPool::_source_file_name_index",
    pool_major_version: i32 = "ConstantPool::_major_version",
    byte_array_data: i32 = "Array<u1>::_data",
    class_array_length: i32 = "Array<Klass*>::_length",
    class_array_data: i32 = "Array<Klass*>::_data[0]",
    symbol_length: i32 = "Symbol::_length",
    symbol_bytes: i32 = "Symbol::_body[0]",
    class_name: i32 = "Klass::_name",
    superclass: i32 = "Klass::_super",
    class_access: i32 = "Klass::_access_flags",
    class_flags: i32 = "Klass::_misc_flags._flags",
    class_loader: i32 = "Klass::_class_loader_data",
    class_layout: i32 = "Klass::_layout_helper",
    class_mirror: i32 = "Klass::_java_mirror",
    prototype_header: i32 = "Klass::_prototype_header",
    super_check_offset: i32 = "Klass::_super_check_offset",
    secondary_cache: i32 = "Klass::_secondary_super_cache",
    secondary_supers: i32 = "Klass::_secondary_supers",
    secondary_bitmap: i32 = "Klass::_secondary_supers_bitmap",
    hash_slot: i32 = "Klass::_hash_slot",
    element_class: i32 = "ObjArrayKlass::_element_klass",
    class_pool: i32 = "InstanceKlass::_constants",
    class_state: i32 = "InstanceKlass::_init_state",
    initializing_thread: i32 = "InstanceKlass::_init_thread",
    cached_class: i32 = "CompiledICData::_speculated_klass",
    can_access_locals: i32 = "JVMCICompileState::_jvmti_can_access_local_variables",
    can_pop_frame: i32 = "JVMCICompileState::_jvmti_can_pop_frame",
    can_post_on_exceptions: i32 = "JVMCICompileState::_jvmti_can_post_on_exceptions",
    // Offsets in profiles.
    records: i32 = "MethodData::_data[0]",
    records_size: i32 = "MethodData::_data_size",
    decompilations: i32 = "MethodData::_compiler_counters._nof_decompiles",
    record_tag: i32 = "DataLayout::_header._struct._tag",
    record_flags: i32 = "DataLayout::_header._struct._flags",
    record_bci: i32 = "DataLayout::_header._struct._bci",
    record_cells: i32 = "DataLayout::_cells[0]",
    receiver_rows: i32 = "TypeProfileWidth",
    // Offsets in objects and monitors.
    object_class: i32 = "CompilerToVM::Data::oopDesc_klass_offset_in_bytes",
    array_length: i32 = "CompilerToVM::Data::arrayOopDesc_length_offset_in_bytes",
    mirror_class: i32 = "java_lang_Class::_klass_offset",
    mirror_array_class: i32 = "java_lang_Class::_array_klass_offset",
    monitor_owner: i32 = "ObjectMonitor::_owner",
    monitor_recursions: i32 = "ObjectMonitor::_recursions",
    monitor_entry_list: i32 = "ObjectMonitor::_entry_list",
    monitor_successor: i32 = "ObjectMonitor::_succ",
    // Offsets from the thread.
    allocation_top: i32 = "Thread::_tlab" + "ThreadLocalAllocBuffer::_top",
    allocation_end: i32 = "Thread::_tlab" + "ThreadLocalAllocBuffer::_end",
    polling_word: i32 = "Thread::_poll_data" + "SafepointMechanism::ThreadData::_polling_word",
    polling_page: i32 = "Thread::_poll_data" + "SafepointMechanism::ThreadData::_polling_page",
    last_java_sp: i32 = "JavaThread::_anchor" + "JavaFrameAnchor::_last_Java_sp",
    last_java_fp: i32 = "JavaThread::_anchor" + "JavaFrameAnchor::_last_Java_fp",
    last_java_pc: i32 = "JavaThread::_anchor" + "JavaFrameAnchor::_last_Java_pc",
    lock_stack_top: i32 = "JavaThread::_lock_stack" + "LockStack::_top",
    lock_stack_end: i32 = "LockStack::_end_offset",
    monitor_owner_id: i32 = "JavaThread::_monitor_owner_id",
    unlocked_monitor: i32 = "JavaThread::_unlocked_inflated_monitor",
    entry_guard: i32 = "CompilerToVM::Data::thread_disarmed_guard_value_offset",
    pending_deoptimization: i32 = "JavaThread::_pending_deoptimization",
    pending_speculation: i32 = "JavaThread::_pending_failed_speculation",
    pending_exception: i32 = "ThreadShadow::_pending_exception",
    posts_exceptions: i32 = "JavaThread::_should_post_on_exceptions_flag",
    exception_object: i32 = "JavaThread::_exception_oop",
    exception_pc: i32 = "JavaThread::_exception_pc",
    saved_exception_pc: i32 = "JavaThread::_saved_exception_pc",
    result_object: i32 = "JavaThread::_vm_result_oop",
    reserved_activation: i32 = "JavaThread::_stack_overflow_state._reserved_stack_activation",
    current_thread: i32 = "JavaThread::_vthread",
    carrier_thread: i32 = "JavaThread::_threadObj",
    scoped_value_cache: i32 = "JavaThread::_scopedValueCache",
    doing_unsafe_access: i32 = "JavaThread::_doing_unsafe_access",
    // Numbers.
    page_size: i32 = "CompilerToVM::Data::vm_page_size",
    shadow_pages: i32 = "StackShadowPages",
    object_alignment: i32 = "ObjectAlignmentInBytes",
    locking_mode: i32 = "LockingMode",
    lightweight_locking: i32 = "LockingMode::LM_LIGHTWEIGHT",
    avx_level: i32 = "UseAVX",
    code_size_limit: i32 = "JVMCINMethodSizeLimit",
    unlocked_bit: i32 = "markWord::unlocked_value",
    monitor_bit: i32 = "markWord::monitor_value",
    lock_bits: i32 = "markWord::lock_mask_in_place",
    hash_shift: i32 = "markWord::hash_shift",
    hash_mask: i32 = "markWord::hash_mask",
    header_class_shift: i32 = "markWord::klass_shift",
    layout_header_shift: i32 = "Klass::_lh_header_size_shift",
    layout_type_shift: i32 = "Klass::_lh_element_type_shift",
    layout_slow_path: i32 = "Klass::_lh_instance_slow_path_bit",
    reason_shift: i32 = "Deoptimization::_reason_shift",
    action_shift: i32 = "Deoptimization::_action_shift",
    speculation_length_bits: i32 = "JVMCINMethodData::SPECULATION_LENGTH_BITS",
    dependencies_failed: i32 = "JVMCI::dependencies_failed",
    first_permanent_failure: i32 = "JVMCI::first_permanent_bailout",
    sync_diagnosis: i32 = "DiagnoseSyncOnValueBasedClasses",
    // Flag bits.
    has_handlers: u32 = "ConstMethodFlags::_misc_has_exception_table",
    is_caller_sensitive: u32 = "ConstMethodFlags::_misc_caller_sensitive",
    is_scoped: u32 = "ConstMethodFlags::_misc_is_scoped",
    changes_thread: u32 = "ConstMethodFlags::_misc_changes_current_thread",
    uses_reserved_stack: u32 = "ConstMethodFlags::_misc_reserved_stack_access",
    injected_bit: u32 = "FieldInfo::FieldFlags::_ff_injected",
    stable_bit: u32 = "FieldInfo::FieldFlags::_ff_stable",
    // Bytes.
    reference_shift: u8 = "CompilerToVM::Data::Universe_narrow_oop_shift",
    class_shift: u8 = "CompilerToVM::Data::Universe_narrow_klass_shift",
    card_shift: u8 = "CompilerToVM::Data::cardtable_shift",
    dirty_card: u8 = "CardTable::dirty_card",
    linked: u8 = "InstanceKlass::linked",
    being_initialized: u8 = "InstanceKlass::being_initialized",
    initialized: u8 = "InstanceKlass::fully_initialized",
    has_finalizer: u8 = "KlassFlags::_misc_has_finalizer",
    is_cloneable: u8 = "KlassFlags::_misc_is_cloneable_fast",
    is_hidden: u8 = "KlassFlags::_misc_is_hidden_class",
    null_seen_bit: u8 = "BitData::null_seen_flag",
    exception_seen_bit: u8 = "BitData::exception_seen_flag",
    counter_record: u8 = "DataLayout::counter_data_tag",
    jump_record: u8 = "DataLayout::jump_data_tag",
    branch_record: u8 = "DataLayout::branch_data_tag",
    switch_record: u8 = "DataLayout::multi_branch_data_tag",
    type_test_record: u8 = "DataLayout::receiver_type_data_tag",
    virtual_call_record: u8 = "DataLayout::virtual_call_data_tag",
    typed_call_record: u8 = "DataLayout::call_type_data_tag",
    typed_virtual_call_record: u8 = "DataLayout::virtual_call_type_data_tag",
    // Options.
    compresses_references: bool = "UseCompressedOops",
    compresses_classes: bool = "UseCompressedClassPointers",
    has_compact_headers: bool = "UseCompactObjectHeaders",
    has_monitor_table: bool = "UseObjectMonitorTable",
    uses_g1: bool = "UseG1GC",
    uses_serial: bool = "UseSerialGC",
    uses_parallel: bool = "UseParallelGC",
    preserves_frame_pointer: bool = "PreserveFramePointer",
    defers_initial_cards: bool = "ReduceInitialCardMarks",
    has_implicit_null_checks: bool = "ImplicitNullChecks",
    folds_stable_values: bool = "FoldStableValues",
    sorts_wide_elements: bool = "CompilerToVM::Data::supports_avx512_simd_sort",
    inlines: bool = "Inline",
    wants_positions: bool = "DebugNonSafepoints",
    // Addresses.
    heap_base: u64 = "CompilerToVM::Data::Universe_narrow_oop_base",
    class_base: u64 = "CompilerToVM::Data::Universe_narrow_klass_base",
    card_table: u64 = "CompilerToVM::Data::cardtable_start_address",
    no_object: u64 = "CompilerToVM::Data::Universe_non_oop_bits",
    vm_symbols: u64 = "&Symbol::_vm_symbols[0]",
    entry_barrier: u64 = "CompilerToVM::Data::nmethod_entry_barrier",
    uncommon_trap: u64 = "CompilerToVM::Data::SharedRuntime_deopt_blob_uncommon_trap",
    deoptimize: u64 = "CompilerToVM::Data::SharedRuntime_deopt_blob_unpack",
    deoptimize_with_exception: u64 = "CompilerToVM::Data::SharedRuntime_deopt_blob_unpack_with_exception_in_tls",
    cache_miss: u64 = "CompilerToVM::Data::SharedRuntime_ic_miss_stub",
    wrong_method: u64 = "CompilerToVM::Data::SharedRuntime_handle_wrong_method_stub",
    return_poll: u64 = "CompilerToVM::Data::SharedRuntime_polling_page_return_handler",
    throw_delayed_overflow: u64 = "CompilerToVM::Data::SharedRuntime_throw_delayed_StackOverflowError_entry",
    enable_reserved_zone: u64 = "SharedRuntime::enable_stack_reserved_zone",
    handler_for_return_address: u64 = "SharedRuntime::exception_handler_for_return_address",
    handler_for_pc: u64 = "JVMCIRuntime::exception_handler_for_pc",
    end_osr: u64 = "SharedRuntime::OSR_migration_end",
    new_instance: u64 = "JVMCIRuntime::new_instance_or_null",
    new_array: u64 = "JVMCIRuntime::new_array_or_null",
    new_multi_array: u64 = "JVMCIRuntime::new_multi_array_or_null",
    monitor_enter: u64 = "JVMCIRuntime::monitorenter",
    monitor_exit: u64 = "JVMCIRuntime::monitorexit",
    identity_hash: u64 = "JVMCIRuntime::identity_hash_code",
    throw_with_message: u64 = "JVMCIRuntime::throw_and_post_jvmti_exception",
    throw_with_class: u64 = "JVMCIRuntime::throw_klass_external_name_exception",
    throw_class_cast: u64 = "JVMCIRuntime::throw_class_cast_exception",
    float_remainder: u64 = "SharedRuntime::frem",
    double_remainder: u64 = "SharedRuntime::drem",
    pow: u64 = "CompilerToVM::Data::dpow",
    nano_time: u64 = "os::javaTimeNanos",
    millis_time: u64 = "os::javaTimeMillis",
    copy_bytes: u64 = "StubRoutines::_jbyte_arraycopy",
    copy_shorts: u64 = "StubRoutines::_jshort_arraycopy",
    copy_ints: u64 = "StubRoutines::_jint_arraycopy",
    copy_longs: u64 = "StubRoutines::_jlong_arraycopy",
    copy_references: u64 = "StubRoutines::_oop_arraycopy",
    copy_anything: u64 = "StubRoutines::_generic_arraycopy",
    // G1's queues and cards.
    marking_active: i32 = "G1ThreadLocalData::satb_mark_queue_active_offset",
    marking_index: i32 = "G1ThreadLocalData::satb_mark_queue_index_offset",
    marking_buffer: i32 = "G1ThreadLocalData::satb_mark_queue_buffer_offset",
    card_index: i32 = "G1ThreadLocalData::dirty_card_queue_index_offset",
    card_buffer: i32 = "G1ThreadLocalData::dirty_card_queue_buffer_offset",
    young_card: i32 = "G1CardTable::g1_young_gen",
    region_shift: i32 = "G1HeapRegion::LogOfHRGrainBytes",
    // G1's slow paths.
    enqueue_marked: u64 = "JVMCIRuntime::write_barrier_pre",
    enqueue_card: u64 = "JVMCIRuntime::write_barrier_post",
}

impl std::fmt::Debug for Config {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Config").finish_non_exhaustive()
    }
}

impl Config {
    /// Reads the tables. Fails on a VM whose options the generated code does not allow for.
    pub(super) fn read(natives: &Natives) -> Result<Self, String> {
        let tables = call_plain("readConfiguration")?;
        let mut values = FxHashMap::with_capacity_and_hasher(1200, Default::default());
        // A field is its name, type, offset, address and boxed value; a flag its name, type and boxed value.
        for field in tables.child(0).children() {
            values.insert(
                field.child(0).text(),
                field.child(4).get().map_or(field.word(2) | field.word(3), |value| value.word(0)),
            );
        }
        for pairs in [tables.child(1), tables.child(2)] {
            values
                .extend((0..pairs.length()).step_by(2).map(|at| (pairs.child(at).text(), pairs.child(at + 1).word(0))));
        }
        values.extend(tables.child(3).children().map(|flag| (flag.child(0).text(), flag.child(2).word(0))));
        let intrinsics =
            tables.child(4).children().map(|row| (row.word(3) as u16, (row.word(4) != 0, row.child(1).text())));
        let config = Self::from_tables(values, intrinsics.collect(), natives)?;

        let unsupported = [
            (
                !(config.uses_g1 || config.uses_serial || config.uses_parallel),
                "collectors other than G1, Serial and Parallel",
            ),
            (!config.compresses_classes, "-XX:-UseCompressedClassPointers"),
            (config.locking_mode != config.lightweight_locking, "this LockingMode"),
            (config.object_alignment != 8, "this ObjectAlignmentInBytes"),
            (config.preserves_frame_pointer, "-XX:+PreserveFramePointer"),
            (!config.defers_initial_cards, "-XX:-ReduceInitialCardMarks"),
            (config.sync_diagnosis != 0, "-XX:DiagnoseSyncOnValueBasedClasses"),
            (config.value("ASSERT") != 0, "debug builds of the VM"),
        ];
        unsupported
            .iter()
            .find(|(applies, _)| *applies)
            .map_or(Ok(config), |(_, what)| Err(format!("Seaway does not support {what}")))
    }

    /// An entry of the VM's own tables, or 0 if there is none.
    pub fn value(&self, name: &str) -> u64 {
        self.values.get(name).copied().unwrap_or(0)
    }

    /// The address of the VM's stub with this name, if it has made one for this processor.
    pub fn stub(&self, name: &str) -> Option<u64> {
        Some(self.value(&format!("StubRoutines::_{name}"))).filter(|&address| address != 0)
    }

    /// An entry of the VM's own tables that must be there.
    pub fn required(&self, name: &str) -> Result<u64, String> {
        self.values.get(name).copied().ok_or_else(|| format!("the VM does not export `{name}`"))
    }

    /// Whether the VM lets the intrinsic with this number be used, and its name.
    pub fn intrinsic(&self, number: u16) -> Option<(bool, &str)> {
        self.intrinsics.get(&number).map(|(is_available, name)| (*is_available, name.as_str()))
    }
}

fn look_up(name: &str, values: &FxHashMap<String, u64>, natives: &Natives) -> Option<u64> {
    if let Some(&value) = values.get(name) {
        return Some(value);
    }
    if name.contains("::") {
        return serviceability_field(name.trim_start_matches('&'));
    }
    // SAFETY: it takes a string.
    let flag = unsafe { natives.flag.call(&[Handle::of_text(name.as_bytes()).0]) };
    Handle(flag.ok()?).get().map(|boxed| boxed.word(0))
}

/// The offset of a field, or the address of a static, from the table that the VM exports for debuggers.
fn serviceability_field(name: &str) -> Option<u64> {
    // SAFETY: each of these symbols is a word, if it exists.
    let exported =
        |symbol: &CStr| unsafe { libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr()).cast::<u64>().as_ref().copied() };
    let (owner, field) = name.rsplit_once("::")?;
    let column = |symbol: &CStr| exported(symbol).map(|offset| offset as i32);
    let (owner_at, field_at) =
        (column(c"gHotSpotVMStructEntryTypeNameOffset")?, column(c"gHotSpotVMStructEntryFieldNameOffset")?);
    let is_static_at = column(c"gHotSpotVMStructEntryIsStaticOffset")?;
    let (offset_at, address_at) =
        (column(c"gHotSpotVMStructEntryOffsetOffset")?, column(c"gHotSpotVMStructEntryAddressOffset")?);
    let stride = exported(c"gHotSpotVMStructEntryArrayStride")?;
    let mut rows = std::iter::successors(exported(c"gHotSpotVMStructs"), |row| Some(row + stride));
    // SAFETY: the table has rows of these columns, up to one without an owner, and its names are C strings.
    unsafe {
        let is = |row: u64, column: i32, text: &str| CStr::from_ptr(read(row, column)).to_bytes() == text.as_bytes();
        let row = rows
            .by_ref()
            .take_while(|&row| read::<u64>(row, owner_at) != 0)
            .find(|&row| is(row, owner_at, owner) && is(row, field_at, field))?;
        Some(read(row, if read::<i32>(row, is_static_at) != 0 { address_at } else { offset_at }))
    }
}
