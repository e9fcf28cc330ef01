//! The installer's byte stream: little-endian and unaligned, with tags that the VM numbers.

use seaway::host::{Action, Mark, Reason, Reg};
use serde::{Deserialize, Serialize};

use crate::vm::Config;

macro_rules! protocol {
    ($($field:ident = $name:literal,)*) => {
        /// The VM's numbers for tags, flags, marks and traps.
        #[derive(Clone, Copy, Serialize, Deserialize)]
        pub struct Protocol {
            $(pub $field: u8,)*
            reasons: [u8; Reason::ALL.len()],
            actions: [u8; Action::ALL.len()],
        }

        impl Protocol {
            pub fn new(config: &Config) -> Result<Self, String> {
                let number = |name: &str| config.required(name).map(|number| number as u8);
                let (mut reasons, mut actions) = ([0; _], [0; _]);
                for reason in Reason::ALL {
                    reasons[reason as usize] = number(&format!("Deoptimization::Reason_{}", reason_name(reason)))?;
                }
                for (action, name) in actions.iter_mut().zip(["none", "maybe_recompile", "reinterpret", "make_not_entrant"]) {
                    *action = number(&format!("Deoptimization::Action_{name}"))?;
                }
                Ok(Self { $($field: number(concat!("CodeInstaller::", $name))?,)* reasons, actions })
            }
        }
    };
}

protocol! {
    is_nmethod = "HCC_IS_NMETHOD",
    has_assumptions = "HCC_HAS_ASSUMPTIONS",
    has_methods = "HCC_HAS_METHODS",
    has_rescue_slot = "HCC_HAS_DEOPT_RESCUE_SLOT",
    concrete_method = "CONCRETE_METHOD",
    site_mark = "SITE_MARK",
    site_call = "SITE_CALL",
    site_foreign_call = "SITE_FOREIGN_CALL",
    site_leaf_call = "SITE_FOREIGN_CALL_NO_DEBUG_INFO",
    site_safepoint = "SITE_SAFEPOINT",
    site_position = "SITE_INFOPOINT",
    site_implicit_check = "SITE_IMPLICIT_EXCEPTION_DISPATCH",
    site_patch = "SITE_DATA_PATCH",
    site_handler = "SITE_EXCEPTION_HANDLER",
    patch_object = "PATCH_JOBJECT",
    patch_narrow_object = "PATCH_NARROW_JOBJECT",
    patch_narrow_class = "PATCH_NARROW_KLASS",
    has_reference_map = "DI_HAS_REFERENCE_MAP",
    has_saved_registers = "DI_HAS_CALLEE_SAVE_INFO",
    has_frames = "DI_HAS_FRAMES",
    has_locals = "DIF_HAS_LOCALS",
    has_stack = "DIF_HAS_STACK",
    has_locks = "DIF_HAS_LOCKS",
    during_call = "DIF_DURING_CALL",
    rethrow = "DIF_RETHROW_EXCEPTION",
    dead = "ILLEGAL",
    null = "NULL_CONSTANT",
    object = "JOBJECT",
    small_number = "PRIMITIVE4",
    number = "PRIMITIVE8",
    virtual_object = "VIRTUAL_OBJECT_ID2",
    number_in_register = "REGISTER_PRIMITIVE",
    reference_in_register = "REGISTER_OOP",
    narrow_in_register = "REGISTER_NARROW_OOP",
    number_on_stack = "STACK_SLOT_PRIMITIVE",
    reference_on_stack = "STACK_SLOT_OOP",
    narrow_on_stack = "STACK_SLOT_NARROW_OOP",
    unverified_entry = "UNVERIFIED_ENTRY",
    verified_entry = "VERIFIED_ENTRY",
    osr_entry = "OSR_ENTRY",
    frame_complete = "FRAME_COMPLETE",
    entry_barrier = "ENTRY_BARRIER_PATCH",
    exception_handler = "EXCEPTION_HANDLER_ENTRY",
    deopt_handler = "DEOPT_HANDLER_ENTRY",
    handle_deopt_handler = "DEOPT_MH_HANDLER_ENTRY",
    poll = "POLL_FAR",
    return_poll = "POLL_RETURN_FAR",
    invoke_static = "INVOKESTATIC",
    invoke_special = "INVOKESPECIAL",
    invoke_virtual = "INVOKEVIRTUAL",
    invoke_interface = "INVOKEINTERFACE",
}

fn reason_name(reason: Reason) -> &'static str {
    match reason {
        Reason::NullCheck | Reason::UnexpectedNull => "null_check",
        Reason::RangeCheck => "range_check",
        Reason::ZeroCheck => "div0_check",
        Reason::ClassCheck | Reason::InterfaceCheck => "class_check",
        Reason::StoreCheck => "array_check",
        Reason::UnexpectedClass => "type_checked_inlining",
        // The VM counts this reason for each site, which lets `Action::RecompileIfFrequent` wait.
        Reason::Unreached | Reason::Uninitialized | Reason::Stress => "unreached0",
        Reason::Unloaded => "unresolved",
        _ => "constraint",
    }
}

impl Protocol {
    /// What a trap leaves in the thread for the VM.
    pub fn trap_request(&self, config: &Config, reason: Reason, action: Action) -> i32 {
        !(i32::from(self.reasons[reason as usize]) << config.reason_shift
            | i32::from(self.actions[action as usize]) << config.action_shift)
    }
}

/// A chunk starts with the address of the next, of which there is none, and its own size.
const HEADER_BYTES: usize = 12;

#[derive(Default)]
pub struct Stream {
    bytes: Vec<u8>,
    has_overflowed: bool,
}

impl Stream {
    pub fn with_header() -> Self {
        Self { bytes: vec![0; HEADER_BYTES], has_overflowed: false }
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend_from_slice(bytes);
        self
    }

    pub fn u8(&mut self, value: u8) -> &mut Self {
        self.bytes(&[value])
    }

    pub fn i32(&mut self, value: i32) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    pub fn u64(&mut self, value: u64) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    /// A number that must fit in 16 bits.
    pub fn count(&mut self, value: usize) -> &mut Self {
        self.has_overflowed |= value > u16::MAX.into();
        self.bytes(&(value as u16).to_le_bytes())
    }

    /// An offset from `rsp`. The VM has a wider form, but takes a compressed reference there for a full one.
    pub fn stack_slot(&mut self, offset: u32) -> &mut Self {
        self.has_overflowed |= i16::try_from(offset).is_err();
        self.count(offset as usize).u8(0)
    }

    /// The VM leaves room for 32 general registers.
    pub fn register(&mut self, register: Reg) -> &mut Self {
        self.count(usize::from(register.number()) + if register.is_vector() { 32 } else { 0 })
    }

    /// What methods and stubs have in common. `call_stubs` counts the calls that need a way into the interpreter, and all.
    pub fn body(
        &mut self,
        code_size: usize,
        frame_size: u32,
        rescue_slot: Option<u32>,
        call_stubs: [usize; 2],
        mut sites: Sites,
    ) {
        self.i32(sites.starts.len() as i32).i32(code_size as i32).i32(frame_size as i32);
        rescue_slot.inspect(|&offset| _ = self.i32(offset as i32).u8(0));
        // Numbers stand after the code, so the data section is empty and has no patches.
        self.i32(0).u8(8).count(call_stubs[0]).count(call_stubs[1]).count(0);

        let ends: Vec<_> =
            sites.starts.iter().skip(1).map(|&(_, start)| start).chain([sites.stream.bytes.len()]).collect();
        let mut ranges: Vec<_> = sites.starts.drain(..).zip(ends).collect();
        ranges.sort_by_key(|&((pc, _), _)| pc);
        ranges
            .into_iter()
            .for_each(|((pc, start), end)| _ = self.i32(pc as i32).bytes(&sites.stream.bytes[start..end]));
        self.has_overflowed |= sites.stream.has_overflowed;
    }

    pub fn finish(mut self) -> Result<Vec<u8>, String> {
        let size = (self.bytes.len() - HEADER_BYTES) as u32;
        self.bytes[8..HEADER_BYTES].copy_from_slice(&size.to_le_bytes());
        if self.has_overflowed { Err("a count or an offset does not fit in 16 bits".into()) } else { Ok(self.bytes) }
    }
}

/// Sites, which the VM must get by rising pc, and a mark before what it marks.
pub struct Sites {
    stream: Stream,
    starts: Vec<(u32, usize)>,
}

impl Sites {
    pub fn with_marks(protocol: &Protocol, marks: &[Mark]) -> Self {
        let mut sites = Self { stream: Stream::default(), starts: Vec::new() };
        marks.iter().for_each(|mark| _ = sites.add(mark.pc).u8(protocol.site_mark).u8(mark.id as u8));
        sites
    }

    /// Starts a site, whose tag and data the caller writes.
    pub fn add(&mut self, pc: u32) -> &mut Stream {
        self.starts.push((pc, self.stream.bytes.len()));
        &mut self.stream
    }
}
