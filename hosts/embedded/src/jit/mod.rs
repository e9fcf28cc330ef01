//! Everything that joins the VM to the compiler and to the standard runtime.
//!
//! - [`answers`] tells the compiler about the program, and [`lowering`] and [`intrinsics`] about the heap, from [`facts`].
//! - [`tiering`] decides what is compiled, and when.
//! - [`transitions`] moves between interpreted and compiled code.

mod answers;
mod facts;
mod intrinsics;
mod lowering;
mod stress;
mod tiering;
mod transitions;

use std::cell::RefCell;
use std::ops::ControlFlow;

use seaway::Compiler;
use seaway::host::{Assumption, ClassId, MethodId};
use seaway::runtime::{Entry, Runtime};
use seaway_classfile::resolution::Hierarchy;

pub use self::facts::{HOST_NAME, Lowerer};
pub use self::lowering::chunk_words;
pub use self::stress::Stress;
pub use self::tiering::{Policy, Tier};
pub use self::transitions::Progress;
use crate::classes::{ClassRef, MethodRef, Supertypes};
use crate::vm::Vm;
use crate::{Declined, Event, EventKind, EventObserver, MethodFilter, PhaseObserver};

pub struct Jit {
    pub runtime: Runtime,
    pub compiler: RefCell<Compiler>,
    pub policy: Policy,
    pub stress: Option<Stress>,
    pub method_filter: Option<MethodFilter>,
    pub on_phase: RefCell<Option<PhaseObserver>>,
    pub on_event: RefCell<Option<EventObserver>>,
    pub bailouts: RefCell<Vec<Declined>>,
    pub constants: answers::Constants,
}

/// The name and the descriptor, as in events.
fn full_name(method: MethodRef) -> String {
    answers::qualified_name(method) + method.descriptor()
}

impl Vm {
    /// The cell through which compiled code calls `method`.
    #[inline]
    fn entry<'vm>(&self, method: MethodRef) -> &'vm Entry {
        let declare =
            || self.jit.runtime.declare(MethodId(method.id), method.argument_kinds(), method.signature.result);
        method.get().tier.entry.get_or_init(declare)
    }

    fn report(&self, method: MethodRef, kind: EventKind) {
        if let Some(observer) = &mut *self.jit.on_event.borrow_mut() {
            observer(&Event { method: full_name(method), kind });
        }
    }

    /// Fills in the dispatch table of `class`, and discards the code that assumed there was no such class.
    pub fn prepare_for_instances(&self, class: ClassRef) {
        class.fill_dispatch_table(|method| self.entry(method).address());
        let supertypes = Supertypes.supertypes(class).map(|supertype| ClassId(supertype.id));
        self.jit.runtime.recheck_assumptions(
            self,
            supertypes,
            |Assumption::UniqueTarget { method, target, .. }| {
                answers::selected(class, self.method_by_id(method)) == Some(self.method_by_id(target))
            },
        );
    }

    /// Discards all code, since any of it may use a class whose initializer has just failed.
    pub fn discard_all_code(&self) {
        self.jit.runtime.invalidate(self, |_| true);
    }

    /// Shows `visit` the method and bci of each Java frame, the innermost first, until it breaks.
    pub fn walk_stack(&self, mut visit: impl FnMut(MethodRef, u32) -> ControlFlow<()>) {
        let frames = self.stack.frames.borrow();
        let mut interpreted = frames.iter().rev();
        // A compiled frame's mark is the number of interpreted frames below it.
        let mut visit_down_to = |depth: usize, compiled: Option<(MethodRef, u32)>| {
            let count = interpreted.len() - depth;
            interpreted.by_ref().take(count).try_for_each(|frame| visit(frame.method, frame.step().bci))?;
            compiled.map_or(ControlFlow::Continue(()), |(method, bci)| visit(method, bci))
        };
        let runtime = &self.jit.runtime;
        let walk =
            runtime.walk_stack(|frame| visit_down_to(frame.mark, Some((self.method_by_id(frame.method), frame.bci))));
        if walk.is_continue() {
            _ = visit_down_to(0, None);
        }
    }
}
