//! A VM without an interpreter, for the declarations of IR text. A trap ends the call, and a method that has no graph
//! returns zero, unless it boxes.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::error::Error;

use seaway::host::{
    BoxCache, BoxInfo, ClassId, Classes, CompiledMethod, Intrinsic, Isa, JavaKind, MethodId, Methods, ObjectId, Shape,
};
use seaway::runtime::{Callbacks, Deoptimized, Ended, Entry, Outcome, Runtime, Settings, Slot, SlowPath};
use seaway::testing::{ELEMENTS_OFFSET, LENGTH_OFFSET, Model, Services};
use seaway::text::Declarations;

use super::heap::Heap;
use crate::calls::{number_bits, number_text};

/// The range that compiled code allocates from is this small so that a few allocations take both of their paths.
const RANGE_BYTES: usize = 256;
const NO_ROOM: &str = "the declared objects do not fit in the heap";

pub(super) struct Vm<'a> {
    declarations: &'a Declarations,
    runtime: Runtime,
    layout: Model<'a>,
    heap: Heap,
    statics: usize,
    entries: Vec<Entry>,
    objects: Vec<usize>,
    boxes: Vec<(ClassId, JavaKind, BoxInfo)>,
    mirrors: RefCell<HashMap<u32, usize>>,
    locks_held: Cell<i64>,
    /// Why the current call was aborted.
    abortion: Cell<String>,
}

impl<'a> Vm<'a> {
    pub(super) fn new(declarations: &'a Declarations, isa: Isa, compresses: bool) -> Result<Self, Box<dyn Error>> {
        let heap = Heap::new();
        let runtime =
            Runtime::new(Settings { isa, encoding: compresses.then(|| heap.encoding()), ..Settings::default() })?;
        let layout = Model::new(declarations, runtime.machine().clone());
        let statics = heap.take(layout.instance_bytes() as usize).ok_or(NO_ROOM)?;
        let (entries, objects, boxes, mirrors, locks_held, abortion) = Default::default();
        let mut vm = Self {
            declarations,
            runtime,
            layout,
            heap,
            statics,
            entries,
            objects,
            boxes,
            mirrors,
            locks_held,
            abortion,
        };
        for (object, _) in declarations.objects() {
            let info = declarations.object(object);
            vm.objects.push(vm.allocate(info.class, info.length.unwrap_or(0) as u32).ok_or(NO_ROOM)?);
        }
        for method in declarations.methods() {
            let info = declarations.method(method);
            vm.entries.push(vm.runtime.declare(method, info.argument_kinds(), info.signature.result));
            if let Some(Intrinsic::Box(boxing)) = info.intrinsic {
                vm.boxes.push((info.holder, info.signature.parameters[0], boxing));
                vm.fill_cache(info.holder, boxing).ok_or(NO_ROOM)?;
            }
        }
        Ok(vm)
    }

    /// The lowering for code that runs here. It holds the address of this VM.
    pub(super) fn model(&self) -> Model<'a> {
        let mut model = Model::new(self.declarations, self.runtime.machine().clone());
        let address = |function: *const ()| function.expose_provenance() as u64;
        model.services = Services {
            allocate: address(allocate as SlowPath<Self, 2> as _),
            new_multi_array: address(new_multi_array as SlowPath<Self, 2> as _),
            new_exception: address(new_exception as SlowPath<Self, 1> as _),
            lock: address(lock as SlowPath<Self, 1> as _),
            unlock: address(unlock as _),
            copy_array: address(copy_array as _),
            is_subtype: address(is_subtype as _),
            element_class: address(element_class as _),
            mirror: address(mirror as _),
            context: address(std::ptr::from_ref(self).cast()),
            cards: self.heap.card_base() as u64,
            statics: self.statics as u64,
            entries: self.entries.iter().map(|entry| entry.address() as u64).collect(),
        };
        model
    }

    /// The value that `text` spells, if it suits the argument of `method` with this index.
    pub(super) fn argument(&self, method: MethodId, index: usize, text: &str, kind: JavaKind) -> Option<u64> {
        if kind != JavaKind::Reference {
            return number_bits(text, kind);
        }
        let info = self.declarations.method(method);
        let parameter = index.checked_sub(usize::from(!info.is_static));
        if text == "null" {
            return parameter.map(|_| 0);
        }
        let (object, _) = self.declarations.objects().find(|&(_, name)| Some(name) == text.strip_prefix('&'))?;
        let declared = parameter.map_or(Some(info.holder), |_| self.declarations.declared_class(method, parameter));
        let fits = |declared| self.declarations.is_subtype(self.declarations.object(object).class, declared);
        declared.is_none_or(fits).then(|| self.object_address(object) as u64)
    }

    /// Calls `method`, and says how that ended. Only a process that may crash can call this.
    pub(super) fn run(&self, codes: &[CompiledMethod], method: MethodId, arguments: &[u64]) -> String {
        // A trap may have invalidated some.
        for code in codes.iter().filter(|code| !self.entries[code.request.method.0 as usize].is_compiled()) {
            // SAFETY: the code was compiled for this runtime with this VM's model. Whatever else its text does wrong
            // stays in this process.
            if let Err(error) = unsafe { self.runtime.install(self, code.clone()) } {
                return error.to_string();
            }
        }
        self.locks_held.set(0);
        // SAFETY: `argument` has checked the references, and the slow paths take this type of VM.
        let outcome = match unsafe { self.runtime.call(self, &self.entries[method.0 as usize], arguments, 0) } {
            Ended::Finished(outcome) => outcome,
            Ended::Deoptimized(frames) => self.resume(*frames),
        };
        let result = match outcome {
            Outcome::Returned(bits) => self.describe(bits, self.declarations.method(method).signature.result),
            Outcome::Threw(exception) => format!("throw {}", self.describe(exception as u64, JavaKind::Reference)),
            Outcome::Aborted => return self.abortion.take(),
        };
        if self.locks_held.get() == 0 { result } else { format!("{result} holding {}", self.locks_held.get()) }
    }

    /// A number, `null`, `&name`, a box as `Class(value)`, or else the name of the object's class.
    fn describe(&self, bits: u64, kind: JavaKind) -> String {
        let address = bits as usize;
        if kind != JavaKind::Reference {
            return number_text(bits, kind);
        } else if address == 0 {
            return "null".into();
        } else if let Some((_, name)) = self.declarations.objects().find(|&(id, _)| self.object_address(id) == address)
        {
            return format!("&{name}");
        }
        let class = ClassId(self.heap.read(address, 4) as u32);
        let value = self.boxes.iter().find(|&&(boxed, ..)| boxed == class).map(|&(_, kind, boxing)| {
            let bits = self.heap.read(address + Model::field_offset(boxing.value) as usize, 8);
            let bits = match kind {
                JavaKind::Byte => bits as i8 as u64,
                JavaKind::Short => bits as i16 as u64,
                _ => bits,
            };
            format!("({})", number_text(bits, kind))
        });
        self.declarations.class(class).name + &value.unwrap_or_default()
    }

    fn describe_slots(&self, slots: &[Slot]) -> String {
        let describe = |slot: &Slot| {
            let kind = match slot {
                Slot::Dead => return " _".into(),
                Slot::Int(_) => JavaKind::Int,
                Slot::Long(_) => JavaKind::Long,
                Slot::Float(_) => JavaKind::Float,
                Slot::Double(_) => JavaKind::Double,
                Slot::Reference(_) => JavaKind::Reference,
            };
            format!(" {}", self.describe(slot.bits(), kind))
        };
        slots.iter().map(describe).collect::<Vec<_>>().join(",")
    }

    fn allocate(&self, class: ClassId, length: u32) -> Option<usize> {
        let bytes = match self.declarations.class(class).shape.element_kind() {
            Some(kind) => element_offset(length, self.layout.element_bytes(kind)),
            None => self.layout.instance_bytes() as usize,
        };
        let address = self.heap.take(bytes)?;
        self.heap.write(address, 4, class.0.into());
        self.heap.write(address + LENGTH_OFFSET as usize, 4, length.into());
        Some(address)
    }

    fn set_element(&self, array: usize, index: u32, object: usize) {
        let size = self.layout.element_bytes(JavaKind::Reference);
        self.heap.write_reference(array + element_offset(index, size), size, object);
    }

    /// Nested arrays. There are at most 255 levels.
    fn allocate_nested(&self, class: ClassId, lengths: &[u32]) -> Option<usize> {
        let (&length, inner) = lengths.split_first()?;
        let array = self.allocate(class, length)?;
        if let (Shape::ReferenceArray(element), [_, ..]) = (self.declarations.class(class).shape, inner) {
            for index in 0..length {
                self.set_element(array, index, self.allocate_nested(element, inner)?);
            }
        }
        Some(array)
    }

    fn fill_box(&self, address: usize, boxing: BoxInfo, value: u64) -> usize {
        let size = self.layout.element_bytes(self.declarations.field(boxing.value).kind);
        self.heap.write(address + Model::field_offset(boxing.value) as usize, size, value);
        address
    }

    fn fill_cache(&self, class: ClassId, boxing: BoxInfo) -> Option<()> {
        match boxing.cache {
            BoxCache::Range { array, low, high } => {
                for (index, value) in (0..).zip(low..=high) {
                    let object = self.fill_box(self.allocate(class, 0)?, boxing, value as u64);
                    self.set_element(self.object_address(array), index, object);
                }
            }
            BoxCache::Booleans([_, yes]) => _ = self.fill_box(self.object_address(yes), boxing, 1),
            BoxCache::Unknown | BoxCache::None => {}
        }
        Some(())
    }

    fn abort(&self, why: String) -> Outcome {
        self.abortion.set(why);
        Outcome::Aborted
    }
}

fn element_offset(index: u32, size: u32) -> usize {
    ELEMENTS_OFFSET as usize + index as usize * size as usize
}

impl Callbacks for Vm<'_> {
    fn call(&self, method: MethodId, arguments: &[u64]) -> Outcome {
        let info = self.declarations.method(method);
        let Some(Intrinsic::Box(_)) = info.intrinsic else { return Outcome::Returned(0) };
        let object = self.make_box(info.holder, info.signature.parameters[0], arguments[0]);
        object.map_or_else(|| self.abort("no more memory".into()), |address| Outcome::Returned(address as u64))
    }

    /// Describes the trap and its frames, the outermost first.
    fn resume(&self, deoptimized: Deoptimized) -> Outcome {
        let mut text = format!("trap {}", deoptimized.trap.map_or("none", |trap| trap.speculation.reason.name()));
        for frame in &deoptimized.frames {
            let parts = [&frame.locals, &frame.stack, &frame.locks].map(|slots| self.describe_slots(slots));
            text += &format!(" @{}{}", frame.bci, parts.join(" |").trim_end_matches(" |"));
        }
        self.abort(text)
    }

    fn stack_overflow(&self) -> Outcome {
        self.abort("stack_overflow".into())
    }

    fn object_address(&self, object: ObjectId) -> usize {
        self.objects[object.0 as usize]
    }

    fn make_object(&self, class: ClassId, length: usize) -> Option<usize> {
        self.allocate(class, length as u32)
    }

    fn fill_object(&self, object: usize, class: ClassId, values: &[Slot]) {
        let element = self.declarations.class(class).shape.element_kind();
        let fields = self.declarations.instance_fields(class).unwrap_or_default();
        for (place, value) in values.iter().enumerate() {
            let (kind, offset) = match (element, fields.get(place)) {
                (Some(kind), _) => (kind, element_offset(place as u32, self.layout.element_bytes(kind))),
                (_, Some(&field)) => (self.declarations.field(field).kind, Model::field_offset(field) as usize),
                _ => return,
            };
            match *value {
                Slot::Reference(other) => {
                    self.heap.write_reference(object + offset, self.layout.element_bytes(kind), other)
                }
                _ => self.heap.write(object + offset, self.layout.element_bytes(kind), value.bits()),
            }
        }
    }

    fn relock(&self, _: usize) {
        self.locks_held.update(|count| count + 1);
    }

    fn make_box(&self, class: ClassId, kind: JavaKind, value: u64) -> Option<usize> {
        let &(.., boxing) = self.boxes.iter().find(|&&(boxed, ..)| boxed == class)?;
        let number = if kind == JavaKind::Long { value as i64 } else { (value as i32).into() };
        match boxing.cache {
            BoxCache::Booleans(objects) => Some(self.object_address(objects[usize::from(number != 0)])),
            BoxCache::Range { array, low, high } if (low.into()..=high.into()).contains(&number) => {
                let size = self.layout.element_bytes(JavaKind::Reference);
                let offset = element_offset((number - i64::from(low)) as u32, size);
                Some(self.heap.read_reference(self.object_address(array) + offset, size))
            }
            _ => Some(self.fill_box(self.allocate(class, 0)?, boxing, value)),
        }
    }
}

extern "C-unwind" fn allocate(vm: &Vm<'_>, &[class, length]: &[u64; 2]) -> u64 {
    if let (Some(start), [top, end, ..]) = (vm.heap.take(RANGE_BYTES), vm.runtime.vm_words()) {
        top.set(start);
        end.set(start + RANGE_BYTES);
    }
    vm.allocate(ClassId(class as u32), length as u32).unwrap_or(0) as u64
}

extern "C-unwind" fn new_multi_array(vm: &Vm<'_>, &[class, lengths]: &[u64; 2]) -> u64 {
    let read = |offset: usize| vm.heap.read(lengths as usize + offset, 4) as u32;
    let lengths: Vec<_> = (0..read(LENGTH_OFFSET as usize)).map(|index| read(element_offset(index, 4))).collect();
    vm.allocate_nested(ClassId(class as u32), &lengths).unwrap_or(0) as u64
}

extern "C-unwind" fn new_exception(vm: &Vm<'_>, &[class]: &[u64; 1]) -> u64 {
    allocate(vm, &[class, 0])
}

extern "C-unwind" fn lock(vm: &Vm<'_>, _: &[u64; 1]) -> u64 {
    vm.locks_held.update(|count| count + 1);
    0
}

extern "C" fn unlock(vm: &Vm<'_>, _: usize) {
    vm.locks_held.update(|count| count - 1);
}

extern "C" fn copy_array(vm: &Vm<'_>, size: u32, from: usize, from_start: u32, to: usize, to_start: u32, count: u32) {
    let values: Vec<_> =
        (0..count).map(|index| vm.heap.read(from + element_offset(from_start + index, size), size)).collect();
    (to_start..).zip(values).for_each(|(index, value)| vm.heap.write(to + element_offset(index, size), size, value));
}

extern "C" fn is_subtype(vm: &Vm<'_>, class: u32, target: u32) -> u32 {
    vm.declarations.is_subtype(ClassId(class), ClassId(target)).into()
}

extern "C" fn element_class(vm: &Vm<'_>, array: u32) -> u32 {
    // It is pure, so it may be asked ahead of the test that the class is an array's.
    if let Shape::ReferenceArray(element) = vm.declarations.class(ClassId(array)).shape { element.0 } else { 0 }
}

extern "C" fn mirror(vm: &Vm<'_>, class: u32) -> usize {
    *vm.mirrors.borrow_mut().entry(class).or_insert_with(|| vm.allocate(ClassId(class), 0).unwrap_or(0))
}
