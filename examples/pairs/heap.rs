//! A copying collector, and how compiled code allocates from it.

use std::cell::{Cell, RefCell};

use seaway::host::{ClassId, FieldId, Kind, Machine};
use seaway::ir::{Builder, CallSite, NodeId};
use seaway::lowering::{BumpAllocation, FieldPlace, Lowered, Lowering, ObjectSize, Sequences};
use seaway::runtime::{Runtime, slow_path, vm_word_offset};

use crate::Vm;

#[derive(Default)]
#[repr(C)]
struct Pair {
    head: Cell<i64>,
    tail: Cell<usize>,
    /// Where it has been copied to, or 0.
    moved_to: Cell<usize>,
}

const PAIR_BYTES: usize = size_of::<Pair>();
/// Which of the runtime's words for the VM hold the first free address, and the end of the space.
const TOP: usize = 0;
const END: usize = 1;

pub struct Heap {
    space: RefCell<Vec<Pair>>,
    pub collections: Cell<u32>,
}

fn empty_space(pairs: usize) -> Vec<Pair> {
    std::iter::repeat_with(Pair::default).take(pairs).collect()
}

impl Heap {
    /// It has no room, so the first allocation collects.
    pub fn new() -> Self {
        Self { space: RefCell::default(), collections: Cell::new(0) }
    }

    /// Copies what compiled code can reach into a new space, and gives one zeroed pair of that.
    fn collect(&self, runtime: &Runtime) -> usize {
        let old = self.space.take();
        let mut new = empty_space(2 * old.len() + 1000);
        let (start, used) = (new.as_ptr().expose_provenance(), Cell::new(0));
        let mut copy = |address: usize| {
            let pair = &old[(address - old.as_ptr().addr()) / PAIR_BYTES];
            if pair.moved_to.get() == 0 {
                let place = used.replace(used.get() + 1);
                new[place].head.set(pair.head.get());
                new[place].tail.set(pair.tail.get());
                pair.moved_to.set(start + place * PAIR_BYTES);
            }
            pair.moved_to.get()
        };
        // SAFETY: each answer is the pair's place in the new space, which stays where it is.
        unsafe { runtime.visit_roots(&mut copy) };
        for (_, Pair { tail, .. }) in new.iter().enumerate().take_while(|&(place, _)| place < used.get()) {
            tail.set(if tail.get() == 0 { 0 } else { copy(tail.get()) });
        }
        new.truncate(2 * used.get() + 1000);
        runtime.vm_words()[TOP].set(start + (used.get() + 1) * PAIR_BYTES);
        runtime.vm_words()[END].set(start + new.len() * PAIR_BYTES);
        self.space.replace(new);
        self.collections.set(self.collections.get() + 1);
        start + used.get() * PAIR_BYTES
    }
}

extern "C-unwind" fn allocate_slowly(vm: &Vm, _: &[u64; 0]) -> u64 {
    vm.heap.collect(&vm.runtime) as u64
}

impl Lowering for Vm {
    fn machine(&self) -> &Machine {
        self.runtime.machine()
    }

    fn sequences(&self) -> &dyn Sequences {
        self.runtime.sequences()
    }

    fn call_target(&self, b: &mut Builder<'_>, site: CallSite, receiver: Option<NodeId>) -> Lowered<Option<NodeId>> {
        self.runtime.call_target(b, site, receiver)
    }

    fn field_place(&self, field: FieldId) -> Lowered<FieldPlace> {
        Ok(FieldPlace::Instance(8 * field.0 as i32))
    }

    fn allocate(&self, b: &mut Builder<'_>, _: ClassId, _: Option<NodeId>) -> Lowered {
        let bump = BumpAllocation { top_offset: vm_word_offset(TOP), end_offset: vm_word_offset(END) };
        let slowly =
            |b: &mut Builder<'_>| b.call_allocator(&slow_path("allocate", allocate_slowly, Some(Kind::Ref)), &[]);
        // A space starts zeroed, and a pair has no header to write.
        Ok(bump.allocate(b, ObjectSize::Fixed(PAIR_BYTES as u32), |_, _| {}, slowly))
    }
}
