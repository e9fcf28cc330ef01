//! Entry cells, through which every call goes, so that no call site is ever patched.

use std::cell::Cell;
use std::rc::Rc;

use super::Runtime;
use super::stubs::SAVE_AREA_WORDS;
use crate::host::{ArgumentPlace, JavaKind, Kind, MethodId, Methods};

/// Where an argument is when a method is entered.
#[derive(Clone, Copy)]
pub(super) struct Argument {
    /// Counted in words from the start of the save area under the return address.
    pub word: usize,
    pub valid_bits: u64,
}

/// The bits of a word that a value of `kind` has.
pub(super) fn valid_bits(kind: Option<Kind>) -> u64 {
    kind.map_or(0, |kind| if kind.is_wide() { u64::MAX } else { u32::MAX.into() })
}

/// Room for `words` values: in `small`, which is zeroed, unless they are too many.
#[inline(always)]
pub(super) fn zeroed<'a>(small: &'a mut [u64], large: &'a mut Vec<u64>, words: usize) -> &'a mut [u64] {
    small.get_mut(..words).unwrap_or_else(|| {
        large.resize(words, 0);
        large
    })
}

#[repr(C)]
pub(super) struct EntryCell {
    /// What a call jumps to. It must come first.
    pub code: Cell<usize>,
    /// What `code` is while the method is not compiled.
    pub call_vm: usize,
    pub method: MethodId,
    pub result: Option<Kind>,
    pub arguments: Box<[Argument]>,
    /// The words of arguments on the stack, rounded up to keep it aligned.
    pub stack_words: usize,
}

/// The way into one method: into its compiled code if it has any, and otherwise into
/// [`Callbacks::call`](super::Callbacks::call). Clones are the same entry.
#[derive(Clone)]
pub struct Entry(pub(super) Rc<EntryCell>);

impl Entry {
    /// The value for [`Lowering::call_target`](crate::lowering::Lowering::call_target), and so for dispatch tables.
    /// It stays the same while the runtime lives.
    #[inline]
    pub fn address(&self) -> usize {
        Rc::as_ptr(&self.0).expose_provenance()
    }

    /// The method.
    #[inline]
    pub fn method(&self) -> MethodId {
        self.0.method
    }

    /// Whether the method has valid code for its ordinary entry.
    #[inline]
    pub fn is_compiled(&self) -> bool {
        self.0.code.get() != self.0.call_vm
    }
}

impl Runtime {
    /// The entry of `method`, which is made when it is first asked for. `arguments` has the receiver first, if there
    /// is one.
    pub fn declare(&self, method: MethodId, arguments: impl IntoIterator<Item = JavaKind>, result: JavaKind) -> Entry {
        let new_entry = || {
            let kinds: Vec<_> = arguments.into_iter().filter_map(Kind::of).collect();
            let mut stack_words = 0;
            let locate = |(place, &kind)| {
                let word = match place {
                    ArgumentPlace::Register(register) => register.index(),
                    ArgumentPlace::Stack(_) => {
                        stack_words += 1;
                        SAVE_AREA_WORDS + stack_words
                    }
                };
                Argument { word, valid_bits: valid_bits(Some(kind)) }
            };
            let arguments = self.machine.java.places(kinds.iter().copied()).zip(&kinds).map(locate).collect();
            Entry(Rc::new(EntryCell {
                code: Cell::new(self.stubs.call_vm),
                call_vm: self.stubs.call_vm,
                method,
                result: Kind::of(result),
                arguments,
                stack_words: stack_words.next_multiple_of(2),
            }))
        };
        self.entries.borrow_mut().entry(method).or_insert_with(new_entry).clone()
    }

    /// The same, with the kinds that `host` gives.
    pub fn entry_for(&self, host: &impl Methods, method: MethodId) -> Entry {
        self.entry(method).unwrap_or_else(|| {
            let info = host.method(method);
            self.declare(method, info.argument_kinds(), info.signature.result)
        })
    }

    /// The entry of a method that has been declared.
    pub fn entry(&self, method: MethodId) -> Option<Entry> {
        self.entries.borrow().get(&method).cloned()
    }
}
