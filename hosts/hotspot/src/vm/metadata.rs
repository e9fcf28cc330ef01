//! Classes and methods, read straight from the VM's memory.

use std::hash::{Hash, Hasher};

use seaway::host::JavaKind;

use super::objects::Handle;
use super::{Vm, read};

pub const PRIVATE: u16 = 0x2;
pub const STATIC: u16 = 0x8;
pub const FINAL: u16 = 0x10;
pub const SYNCHRONIZED: u16 = 0x20;
pub const VOLATILE: u16 = 0x40;
pub const NATIVE: u16 = 0x100;
pub const INTERFACE: u16 = 0x200;
pub const ABSTRACT: u16 = 0x400;

macro_rules! metadata {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name {
            pub(super) vm: Vm,
            address: u64,
        }

        impl $name {
            pub fn address(self) -> u64 {
                self.address
            }

            /// `offset` is that of a field of type `T`, from the configuration.
            fn field<T: Copy>(self, offset: i32) -> T {
                // SAFETY: it is alive during the request, and has that field.
                unsafe { read(self.address, offset) }
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.address == other.address
            }
        }

        impl Eq for $name {}

        impl Hash for $name {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.address.hash(state);
            }
        }
    )*};
}

metadata! {
    /// A class that stays loaded during the request.
    Klass,
    /// A method that stays alive during the request.
    Method,
    /// The constant pool of such a class or method.
    Pool,
}

impl Vm {
    /// The text of a symbol that live metadata refers to.
    pub(super) fn symbol(self, symbol: u64) -> String {
        // SAFETY: a symbol is a length and that many bytes.
        let bytes = unsafe {
            let length = read::<u16>(symbol, self.config.symbol_length);
            std::slice::from_raw_parts((symbol + self.config.symbol_bytes as u64) as *const u8, length.into())
        };
        str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), String::from)
    }
}

impl Klass {
    /// `address` is null, or that of a class which a live class, object or answer keeps loaded.
    pub(super) fn at(vm: Vm, address: u64) -> Option<Self> {
        (address != 0).then_some(Self { vm, address })
    }

    /// As in `java/lang/String` or `[I`.
    pub fn name(self) -> String {
        self.vm.symbol(self.field(self.vm.config.class_name))
    }

    /// For an array, the VM gives the array of the element's superclass.
    pub fn superclass(self) -> Option<Self> {
        Self::at(self.vm, self.field(self.vm.config.superclass))
    }

    pub fn is(self, access: u16) -> bool {
        self.field::<u16>(self.vm.config.class_access) & access != 0
    }

    pub fn is_interface(self) -> bool {
        !self.is_array() && self.is(INTERFACE)
    }

    pub fn has_flag(self, flag: u8) -> bool {
        self.field::<u8>(self.vm.config.class_flags) & flag != 0
    }

    fn layout(self) -> i32 {
        self.field(self.vm.config.class_layout)
    }

    pub fn is_array(self) -> bool {
        self.layout() < 0
    }

    /// The size of an instance, unless the VM wants to allocate those itself.
    pub fn instance_size(self) -> Option<u32> {
        u32::try_from(self.layout()).ok().filter(|&size| size > 0 && size & self.vm.config.layout_slow_path as u32 == 0)
    }

    /// The kind of an array's elements, and the offset of the first.
    pub fn elements(self) -> Option<(JavaKind, i32)> {
        use JavaKind::*;
        let (layout, config) = (self.layout(), self.vm.config);
        // The VM numbers the primitive types as `newarray` does.
        let primitive = [Boolean, Char, Float, Double, Byte, Short, Int, Long]
            .get(((layout >> config.layout_type_shift & 0xff) - 4) as usize);
        self.is_array().then(|| (primitive.copied().unwrap_or(Reference), layout >> config.layout_header_shift & 0xff))
    }

    pub fn element_class(self) -> Option<Self> {
        self.elements()
            .filter(|&(kind, _)| kind == JavaKind::Reference)
            .and_then(|_| Self::at(self.vm, self.field(self.vm.config.element_class)))
    }

    /// The VM's number for how far it is initialized. An array always is.
    pub fn state(self) -> u8 {
        if self.is_array() { self.vm.config.initialized } else { self.field(self.vm.config.class_state) }
    }

    pub fn is_linked(self) -> bool {
        self.state() >= self.vm.config.linked
    }

    pub fn is_initialized(self) -> bool {
        self.state() == self.vm.config.initialized
    }

    pub fn prototype_header(self) -> i64 {
        self.field(self.vm.config.prototype_header)
    }

    /// Where the records of its subtypes hold it, unless it is a secondary supertype.
    pub fn display_offset(self) -> Option<i32> {
        Some(self.field(self.vm.config.super_check_offset)).filter(|&offset| offset != self.vm.config.secondary_cache)
    }

    /// Its bit in the bitmap of secondary supertypes.
    pub fn hash_slot(self) -> u8 {
        self.field(self.vm.config.hash_slot)
    }

    pub fn is_subtype_of(self, target: Self) -> bool {
        let config = self.vm.config;
        if let Some(offset) = target.display_offset() {
            return self.field::<u64>(offset) == target.address;
        }
        let list: u64 = self.field(config.secondary_supers);
        // SAFETY: each class has this array of classes, with its length.
        self == target
            || unsafe {
                (0..read(list, config.class_array_length))
                    .any(|at: i32| read::<u64>(list, config.class_array_data + 8 * at) == target.address)
            }
    }

    pub(super) fn pool(self) -> Option<Pool> {
        (!self.is_array()).then(|| Pool { vm: self.vm, address: self.field(self.vm.config.class_pool) })
    }

    /// The name of its source file, without a folder.
    pub fn source_file(self) -> Option<String> {
        let pool = self.pool()?;
        let index: u16 = pool.field(self.vm.config.pool_source_file);
        (index != 0).then(|| self.vm.symbol(pool.entry(index)))
    }

    /// The major version of its class file.
    pub fn version(self) -> u16 {
        self.pool().map_or(0, |pool| pool.field(self.vm.config.pool_major_version))
    }
}

impl Pool {
    /// `index` comes from verified code or from the VM, and the entry is a `T`.
    pub(super) fn entry<T: Copy>(self, index: u16) -> T {
        self.field(self.vm.config.pool_entries + 8 * i32::from(index))
    }

    pub(super) fn tag(self, index: u16) -> u8 {
        // SAFETY: a pool has a tag for each index.
        unsafe { read(self.field(self.vm.config.pool_tags), self.vm.config.byte_array_data + i32::from(index)) }
    }
}

impl Method {
    /// The method behind a wrapper that the VM has made in this request.
    pub(super) fn of_wrapper(vm: Vm, wrapper: Handle) -> Self {
        // SAFETY: the wrapper's word is a handle, which points at the method's address.
        Self { vm, address: unsafe { read(wrapper.word(0), 0) } }
    }

    fn constant<T: Copy>(self, offset: i32) -> T {
        // SAFETY: each method has its constant part, and `offset` is that of a field of type `T` there.
        unsafe { read(self.field(self.vm.config.method_constants), offset) }
    }

    pub(super) fn pool(self) -> Pool {
        Pool { vm: self.vm, address: self.constant(self.vm.config.method_pool) }
    }

    pub fn holder(self) -> Klass {
        Klass { vm: self.vm, address: self.pool().field(self.vm.config.pool_holder) }
    }

    pub fn name(self) -> String {
        self.vm.symbol(self.pool().entry(self.constant(self.vm.config.method_name)))
    }

    pub fn descriptor(self) -> String {
        self.vm.symbol(self.pool().entry(self.constant(self.vm.config.method_descriptor)))
    }

    pub fn is(self, access: u16) -> bool {
        self.field::<u16>(self.vm.config.method_access) & access != 0
    }

    /// Whether a call of it needs no dispatch.
    pub fn is_bound(self) -> bool {
        self.is(PRIVATE | STATIC | FINAL) || self.holder().is(FINAL)
    }

    pub fn has_flag(self, flag: u32) -> bool {
        self.constant::<u32>(self.vm.config.method_flags) & flag != 0
    }

    /// The VM's number for it as an intrinsic, or 0.
    pub fn intrinsic(self) -> u16 {
        self.field(self.vm.config.method_intrinsic)
    }

    pub fn code_size(self) -> u16 {
        self.constant(self.vm.config.method_code_size)
    }

    pub fn max_locals(self) -> u16 {
        self.constant(self.vm.config.max_locals)
    }

    pub fn max_stack(self) -> u16 {
        self.constant(self.vm.config.max_stack)
    }

    pub fn has_breakpoints(self) -> bool {
        let counters: u64 = self.field(self.vm.config.method_counters);
        // SAFETY: counters live as long as their method.
        counters != 0 && unsafe { read::<u16>(counters, self.vm.config.breakpoints) } != 0
    }

    pub(super) fn profile_address(self) -> u64 {
        self.field(self.vm.config.method_profile)
    }
}
