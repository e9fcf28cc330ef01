//! Installs, invalidates and frees code.
//!
//! Invalidation redirects the return address into each frame of the code, so no instruction of it runs again and its
//! memory is free at once. Its stack maps and states last as long as its frames.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::embedded::EmbeddedObjects;
use super::frames::ReturnSlot;
use super::tools::{GdbEntry, Symbol};
use super::{Callbacks, Entry, Runtime, RuntimeError, platform};
use crate::host::{
    Action, Assumption, ClassId, CompiledMethod, DeoptState, MethodId, Relocation, RelocationTarget, Request, Safepoint,
};

/// A method, and the loop at which the code enters it. Each has at most one valid code.
type Key = (MethodId, Option<u32>);

fn key(request: Request) -> Key {
    (request.method, request.osr_bci)
}

/// The class whose new subtypes can break an assumption.
fn subject(assumption: &Assumption) -> ClassId {
    let Assumption::UniqueTarget { class, .. } = assumption;
    *class
}

/// What is kept of a [`CompiledMethod`].
pub(super) struct Installed {
    pub request: Request,
    pub block: Range<usize>,
    pub frame_bytes: usize,
    pub is_valid: Cell<bool>,
    entry: Entry,
    gdb_entry: Cell<Option<GdbEntry>>,
    safepoints: Vec<Safepoint>,
    states: Vec<DeoptState>,
    relocations: Vec<Relocation>,
    assumptions: Vec<Assumption>,
}

impl Installed {
    fn address(&self, offset: u32) -> usize {
        self.block.start + offset as usize
    }
}

/// A safepoint of some code.
#[derive(Clone)]
pub(super) struct Site {
    pub code: Rc<Installed>,
    index: usize,
}

impl Site {
    pub fn safepoint(&self) -> &Safepoint {
        &self.code.safepoints[self.index]
    }

    pub fn state(&self) -> &DeoptState {
        &self.code.states[self.safepoint().state as usize]
    }
}

/// The valid code, and the frames of code that is gone.
#[derive(Default)]
pub(super) struct Registry {
    valid: FxHashMap<Key, Rc<Installed>>,
    /// The safepoints of valid code, by address.
    sites: FxHashMap<usize, Site>,
    /// Where each frame stood when its return address was redirected.
    redirected: FxHashMap<ReturnSlot, Site>,
    /// The valid code that assumes something of each class's subtypes.
    dependents: FxHashMap<ClassId, BTreeSet<Key>>,
    pub embedded: EmbeddedObjects,
}

impl Registry {
    pub fn find(&self, method: MethodId, osr_bci: Option<u32>) -> Option<&Rc<Installed>> {
        self.valid.get(&(method, osr_bci))
    }

    /// Where the frame above `slot` stands.
    pub fn site(&self, slot: ReturnSlot) -> &Site {
        self.sites.get(&slot.pc()).or_else(|| self.redirected.get(&slot)).expect("a compiled frame is at a safepoint")
    }

    /// Notes that the frame above `slot` is being dropped.
    pub fn forget_frame(&mut self, slot: ReturnSlot) {
        self.redirected.remove(&slot);
    }

    fn add(&mut self, code: &Rc<Installed>) {
        for (index, safepoint) in code.safepoints.iter().enumerate() {
            self.sites.insert(code.address(safepoint.pc), Site { code: code.clone(), index });
        }
        for assumption in &code.assumptions {
            self.dependents.entry(subject(assumption)).or_default().insert(key(code.request));
        }
        self.valid.insert(key(code.request), code.clone());
    }

    fn remove(&mut self, code: &Installed) {
        for safepoint in &code.safepoints {
            self.sites.remove(&code.address(safepoint.pc));
        }
        for assumption in &code.assumptions {
            self.dependents.entry(subject(assumption)).or_default().remove(&key(code.request));
        }
        for relocation in &code.relocations {
            if let RelocationTarget::Object(object) | RelocationTarget::NarrowObject(object) = relocation.target {
                self.embedded.remove(code.address(relocation.field), object);
            }
        }
        self.valid.remove(&key(code.request));
    }
}

impl Runtime {
    /// Makes `code` the one that runs for its method or loop. Code that it replaces is invalidated, without
    /// [`Callbacks::invalidated`].
    ///
    /// # Safety
    ///
    /// `code` must have been compiled for [`Runtime::machine`] with [`StandardSequences`](super::StandardSequences),
    /// from verified bytecode, true answers and a lowering that fits the VM. Its assumptions must still hold.
    pub unsafe fn install(&self, vm: &dyn Callbacks, code: CompiledMethod) -> Result<(), RuntimeError> {
        let request = code.request;
        let entry = self.entry(request.method).ok_or(RuntimeError::Undeclared(request.method))?;
        let symbol = self.tools.are_on().then(|| Symbol::method(&code, |method| vm.source(method)));
        let room = symbol.as_ref().map_or(0, |symbol| self.tools.room(symbol));
        let block = self.cache.borrow_mut().add(&code.code, room)?;
        let code = Rc::new(Installed {
            request,
            block,
            frame_bytes: code.frame.size as usize,
            is_valid: Cell::new(true),
            entry,
            gdb_entry: Cell::new(None),
            safepoints: code.safepoints,
            states: code.states,
            relocations: code.relocations,
            assumptions: code.assumptions,
        });
        self.link(vm, &code).inspect_err(|_| self.cache.borrow_mut().remove(code.block.clone()))?;
        if let Some(symbol) = &symbol {
            let (mut cache, block) = (self.cache.borrow_mut(), code.block.clone());
            code.gdb_entry.set(self.tools.announce(symbol, block.start as u64, cache.contents(block)));
        }
        platform::serialize();

        let replaced = self.registry.borrow().find(request.method, request.osr_bci).cloned();
        self.discard(replaced.as_slice());
        self.registry.borrow_mut().add(&code);
        if request.osr_bci.is_none() {
            code.entry.0.code.set(code.block.start);
        }
        Ok(())
    }

    fn link(&self, vm: &dyn Callbacks, code: &Installed) -> Result<(), RuntimeError> {
        let (mut cache, mut objects) = (self.cache.borrow_mut(), Vec::new());
        for relocation in &code.relocations {
            let field = code.address(relocation.field);
            match relocation.target {
                RelocationTarget::Object(object) => objects.push((field, None, object)),
                RelocationTarget::NarrowObject(object) => objects.push((field, self.encoding, object)),
                RelocationTarget::Class(class) => cache.write(field, &vm.class_word(class).to_le_bytes()),
                RelocationTarget::Code(target) => {
                    let distance = target.wrapping_sub((field + size_of::<i32>()) as u64).cast_signed();
                    let distance = i32::try_from(distance).map_err(|_| RuntimeError::OutOfReach(target))?;
                    cache.write(field, &distance.to_le_bytes());
                }
            }
        }
        // These come last, so that a failure leaves no root behind.
        let embedded = &mut self.registry.borrow_mut().embedded;
        for (field, encoding, object) in objects {
            embedded.add(&mut cache, field, encoding, object, vm.object_address(object));
        }
        Ok(())
    }

    /// Invalidates all code whose request `chosen` accepts. Its frames are deoptimized when they next would run.
    pub fn invalidate(&self, vm: &dyn Callbacks, mut chosen: impl FnMut(Request) -> bool) {
        let mut doomed: Vec<_> = self.registry.borrow().valid.values().cloned().collect();
        doomed.sort_by_key(|code| key(code.request));
        doomed.retain(|code| chosen(code.request));
        self.retire(vm, &doomed, Action::Recompile);
    }

    /// Invalidates the code that relies on an assumption about one of `classes` for which `holds` is false. A VM calls
    /// it with a new class and all its supertypes, before that class has instances.
    pub fn recheck_assumptions(
        &self,
        vm: &dyn Callbacks,
        classes: impl IntoIterator<Item = ClassId>,
        mut holds: impl FnMut(Assumption) -> bool,
    ) {
        for class in classes {
            let mut doomed: Vec<_> = {
                let registry = self.registry.borrow();
                registry.dependents.get(&class).into_iter().flatten().map(|key| registry.valid[key].clone()).collect()
            };
            doomed.retain(|code| code.assumptions.iter().any(|&fact| subject(&fact) == class && !holds(fact)));
            doomed.iter().for_each(|code| self.history.borrow_mut().count_invalidation(code.request.method));
            self.retire(vm, &doomed, Action::Recompile);
        }
    }

    /// The bytes of the code cache that are in use, the runtime's own stubs included.
    pub fn code_bytes(&self) -> usize {
        self.cache.borrow().used_bytes()
    }

    /// Invalidates code, and tells the VM.
    pub(super) fn retire(&self, vm: &dyn Callbacks, doomed: &[Rc<Installed>], action: Action) {
        self.discard(doomed);
        doomed.iter().for_each(|code| vm.invalidated(code.request, action));
    }

    /// Asks `chosen` about each compiled frame, and has those that it accepts deoptimized when they next would run.
    /// Their code stays.
    pub fn deoptimize_frames(&self, mut chosen: impl FnMut() -> bool) {
        self.redirect_frames(|_| chosen());
    }

    fn redirect_frames(&self, mut chosen: impl FnMut(&Site) -> bool) {
        let mut registry = self.registry.borrow_mut();
        let frames = self.activations().flat_map(|activation| activation.frames(&registry));
        let stranded: Vec<_> = frames
            .filter(|(slot, site)| !self.stubs.is_invalid_return(slot.pc()) && chosen(site))
            .map(|(slot, site)| (slot, site.clone()))
            .collect();
        stranded.iter().for_each(|(slot, site)| slot.set_pc(self.stubs.invalid_return(site.code.frame_bytes)));
        registry.redirected.extend(stranded);
    }

    fn discard(&self, doomed: &[Rc<Installed>]) {
        let doomed: Vec<_> = doomed.iter().filter(|code| code.is_valid.replace(false)).collect();
        if doomed.is_empty() {
            return;
        }
        self.redirect_frames(|site| !site.code.is_valid.get());
        let mut registry = self.registry.borrow_mut();
        for code in doomed {
            if code.request.osr_bci.is_none() {
                code.entry.0.code.set(self.stubs.call_vm);
            }
            registry.remove(code);
            code.gdb_entry.set(None);
            self.cache.borrow_mut().remove(code.block.clone());
        }
    }
}
