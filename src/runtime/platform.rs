//! What the runtime needs of the operating system and the processor.

pub(super) use system::{CodeMemory, serialize, stack_end, supports};

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod system {
    use std::fs::File;
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::fd::{AsRawFd, FromRawFd};

    use crate::host::Isa;
    use crate::runtime::RuntimeError;

    struct Mapping {
        start: *mut libc::c_void,
        size: usize,
    }

    impl Mapping {
        fn new(file: &File, size: usize, protection: i32) -> io::Result<Self> {
            // SAFETY: the system chooses an address that is not in use.
            let start =
                unsafe { libc::mmap(std::ptr::null_mut(), size, protection, libc::MAP_SHARED, file.as_raw_fd(), 0) };
            if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(Self { start, size }) }
        }
    }

    impl Drop for Mapping {
        fn drop(&mut self) {
            // SAFETY: the range is this mapping's own, and code runs only while its runtime is borrowed.
            unsafe { libc::munmap(self.start, self.size) };
        }
    }

    /// Memory that is mapped twice, so that no page is both writable and executable.
    pub struct CodeMemory {
        writable: Mapping,
        executable: Mapping,
    }

    impl CodeMemory {
        pub fn new(size: usize) -> Result<Self, RuntimeError> {
            Self::map(size).map_err(|error| RuntimeError::System("map the code cache", error))
        }

        fn map(size: usize) -> io::Result<Self> {
            // SAFETY: the name ends in a zero byte.
            let descriptor = unsafe { libc::memfd_create(c"seaway-code".as_ptr(), libc::MFD_CLOEXEC) };
            if descriptor < 0 {
                return Err(io::Error::last_os_error());
            }
            // SAFETY: the descriptor is new, so nothing else owns it.
            let file = unsafe { File::from_raw_fd(descriptor) };
            file.set_len(size as u64)?;
            Ok(Self {
                writable: Mapping::new(&file, size, libc::PROT_READ | libc::PROT_WRITE)?,
                executable: Mapping::new(&file, size, libc::PROT_READ | libc::PROT_EXEC)?,
            })
        }

        /// The address at which the first byte is executed.
        pub fn start(&self) -> usize {
            self.executable.start.expose_provenance()
        }

        pub fn bytes(&mut self) -> &mut [u8] {
            // SAFETY: the mapping is writable, and Rust code never reads the other one.
            unsafe { std::slice::from_raw_parts_mut(self.writable.start.cast(), self.writable.size) }
        }
    }

    /// Makes the processor fetch instructions anew, as its manual demands after they were written at another address.
    pub fn serialize() {
        std::hint::black_box(std::arch::x86_64::__cpuid(0));
    }

    pub fn supports(isa: Isa) -> bool {
        isa <= Isa::native() && is_x86_feature_detected!("sse4.2") && is_x86_feature_detected!("popcnt")
    }

    /// The lowest address of the current thread's stack.
    pub fn stack_end() -> Result<usize, RuntimeError> {
        let mut attributes = MaybeUninit::uninit();
        let (mut lowest, mut size) = (std::ptr::null_mut(), 0);
        // SAFETY: the attributes are read only after the first call has filled them in, and are destroyed once.
        unsafe {
            match libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) {
                0 => libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size),
                code => return Err(RuntimeError::System("find the stack", io::Error::from_raw_os_error(code))),
            };
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
        Ok(lowest.addr())
    }
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
mod system {
    use crate::host::Isa;
    use crate::runtime::RuntimeError;

    /// There is none here.
    pub struct CodeMemory(std::convert::Infallible);

    impl CodeMemory {
        pub fn new(_: usize) -> Result<Self, RuntimeError> {
            Err(RuntimeError::UnsupportedPlatform)
        }

        pub fn start(&self) -> usize {
            match self.0 {}
        }

        pub fn bytes(&mut self) -> &mut [u8] {
            match self.0 {}
        }
    }

    pub fn serialize() {}

    pub fn supports(_: Isa) -> bool {
        false
    }

    pub fn stack_end() -> Result<usize, RuntimeError> {
        Err(RuntimeError::UnsupportedPlatform)
    }
}
