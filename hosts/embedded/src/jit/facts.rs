//! All that the lowering knows of the VM. It is plain data, so a compilation can be replayed without the VM.

use seaway::host::{ClassId, FieldId, Machine, Memo, MethodId};
use seaway::ir::Helper;
use seaway::lowering::{FieldPlace, SavedLowering};
use serde::{Deserialize, Serialize};

use super::intrinsics::{Recipe, recipe};
use crate::vm::Vm;

/// The name of this host in replay files.
pub const HOST_NAME: &str = "embedded";

/// The VM's [`Lowering`](seaway::lowering::Lowering), for one compilation.
#[derive(Serialize, Deserialize)]
pub struct Lowerer<'vm> {
    /// There is none in a replay.
    #[serde(skip)]
    vm: Option<&'vm Vm>,
    pub(super) machine: Machine,
    pub(super) heap: u64,
    pub(super) card_table: u64,
    pub(super) class_records: u64,
    classes: Memo<ClassId, ClassLayout>,
    fields: Memo<FieldId, FieldPlace>,
    entries: Memo<MethodId, u64>,
    slots: Memo<MethodId, DispatchSlot>,
    recipes: Memo<u32, Option<Recipe>>,
    addresses: Memo<String, u64>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct ClassLayout {
    pub word: u32,
    pub instance_size: u32,
    pub element_shift: u8,
    /// 0 for a secondary supertype.
    pub display_slot: i32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct DispatchSlot {
    pub index: usize,
    /// The number of the interface that declares the method, if one does.
    pub interface: Option<usize>,
}

impl<'vm> Lowerer<'vm> {
    pub(super) fn new(vm: &'vm Vm) -> Self {
        Self {
            vm: Some(vm),
            machine: vm.jit.runtime.machine().clone(),
            heap: std::ptr::from_ref(&vm.heap).expose_provenance() as u64,
            card_table: vm.heap.card_table() as u64,
            class_records: vm.heap.encoding.class_base as u64,
            classes: Memo::default(),
            fields: Memo::default(),
            entries: Memo::default(),
            slots: Memo::default(),
            recipes: Memo::default(),
            addresses: Memo::default(),
        }
    }

    /// The lowering of a recorded compilation.
    pub fn replaying(saved: &SavedLowering) -> Result<Self, serde_json::Error> {
        saved.read()
    }

    pub(super) fn layout(&self, id: ClassId) -> ClassLayout {
        self.classes.ask(self.vm, id, |vm| {
            let class = vm.class_by_id(id);
            let (word, shape, display_slot) = (class.word(), class.record().shape, class.record().display_slot as i32);
            ClassLayout { word, instance_size: shape.instance_size, element_shift: shape.element_shift, display_slot }
        })
    }

    pub(super) fn place_of(&self, id: FieldId) -> FieldPlace {
        self.fields.ask(self.vm, id, |vm| {
            let field = vm.field_by_id(id);
            let is_static = field.declaration().flags.is_static();
            if is_static { FieldPlace::Absolute(field.place as u64) } else { FieldPlace::Instance(field.place as i32) }
        })
    }

    /// The address of the cell through which a method is called.
    pub(super) fn entry_of(&self, id: MethodId) -> u64 {
        self.entries.ask(self.vm, id, |vm| vm.entry(vm.method_by_id(id)).address() as u64)
    }

    pub(super) fn dispatch_slot(&self, id: MethodId) -> DispatchSlot {
        self.slots.ask(self.vm, id, |vm| {
            let method = vm.method_by_id(id);
            let interface = method.class.is_interface().then(|| method.class.interface_number as usize);
            DispatchSlot { index: method.dispatch_slot.get() as usize, interface }
        })
    }

    pub(super) fn recipe(&self, id: u32) -> Option<Recipe> {
        self.recipes.ask(self.vm, id, |vm| recipe(&vm.method_by_id(MethodId(id))))
    }

    /// `helper` where it was in the process that compiled.
    pub(super) fn located(&self, helper: Helper) -> Helper {
        Helper { address: self.addresses.get(helper.name.to_string(), || helper.address), ..helper }
    }
}
