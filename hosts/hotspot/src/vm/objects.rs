//! The "objects" of the stand-in VM, which are plain data on the thread that made them.

use std::cell::RefCell;

use smallvec::SmallVec;

/// The classes that the VM tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Other,
    Type,
    Method,
    Pool,
    Profile,
    Object,
    Primitive,
    Null,
    Text,
    Code,
    Stub,
    Nmethod,
    /// What both `Stub` and `Nmethod` extend.
    Installed,
}

const CLASSES: [Class; 13] = {
    use Class::*;
    [Other, Type, Method, Pool, Profile, Object, Primitive, Null, Text, Code, Stub, Nmethod, Installed]
};

/// A `jobject`: null, the one immortal instance of a class, or the number of an object of this thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(pub u64);

const IMMORTAL: u64 = 1 << 62;
const KEPT_OBJECTS: usize = 1024;

/// An instance has its constructor's arguments and its fields as words. An array or string has only bytes.
struct Object {
    class: Class,
    element_size: usize,
    bytes: SmallVec<u8, 32>,
}

/// What the VM has given this thread, and not yet taken back.
#[derive(Default)]
pub struct Heap {
    objects: Vec<Object>,
    pub frames: u32,
    pub exception: Option<String>,
    pub metadata_handles: Vec<u64>,
    pub object_handles: Vec<u64>,
    /// The class loaders that one of `object_handles` keeps alive.
    pub pinned_loaders: Vec<u64>,
}

thread_local! {
    static HEAP: RefCell<Heap> = RefCell::default();
}

/// `work` must not call the VM, which may call back.
pub fn with_heap<T>(work: impl FnOnce(&mut Heap) -> T) -> T {
    HEAP.with_borrow_mut(work)
}

impl Heap {
    pub fn drop_objects(&mut self) {
        self.objects.clear();
        // One large request must not cost memory for good.
        self.objects.shrink_to(KEPT_OBJECTS);
    }

    fn object(&mut self, handle: Handle) -> Option<&mut Object> {
        self.objects.get_mut(usize::try_from(handle.0.checked_sub(1)?).ok()?)
    }
}

impl Handle {
    pub const NULL: Self = Self(0);

    pub fn immortal(class: Class) -> Self {
        Self(IMMORTAL | class as u64)
    }

    pub fn array(class: Class, element_size: usize, bytes: &[u8]) -> Self {
        with_heap(|heap| {
            heap.objects.push(Object { class, element_size, bytes: SmallVec::from(bytes) });
            Self(heap.objects.len() as u64)
        })
    }

    pub fn instance(class: Class, words: &[u64]) -> Self {
        let mut bytes = SmallVec::<u8, 64>::new();
        words.iter().for_each(|word| bytes.extend(word.to_ne_bytes()));
        Self::array(class, 8, &bytes)
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self::array(Class::Other, 1, bytes)
    }

    pub fn of_text(text: &[u8]) -> Self {
        Self::array(Class::Text, 1, text)
    }

    pub fn get(self) -> Option<Self> {
        (self != Self::NULL).then_some(self)
    }

    pub fn class(self) -> Class {
        match self.0.checked_sub(IMMORTAL) {
            Some(number) => CLASSES.get(number as usize).copied(),
            None => with_heap(|heap| heap.object(self).map(|object| object.class)),
        }
        .unwrap_or(Class::Other)
    }

    pub fn length(self) -> usize {
        with_heap(|heap| heap.object(self).map_or(0, |object| object.bytes.len() / object.element_size))
    }

    pub fn with_bytes<T>(self, work: impl FnOnce(&mut [u8]) -> T) -> T {
        with_heap(|heap| work(heap.object(self).map_or(&mut [], |object| &mut object.bytes)))
    }

    pub fn bytes(self) -> Vec<u8> {
        self.with_bytes(|bytes| bytes.to_vec())
    }

    pub fn text(self) -> String {
        self.with_bytes(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    /// A field that was never set is 0.
    pub fn word(self, index: usize) -> u64 {
        self.with_bytes(|bytes| bytes.as_chunks().0.get(index).copied().map_or(0, u64::from_ne_bytes))
    }

    pub fn set_word(self, index: usize, word: u64) {
        with_heap(|heap| {
            if let Some(Object { bytes, .. }) = heap.object(self) {
                bytes.resize(bytes.len().max(8 * index + 8), 0);
                bytes[8 * index..][..8].copy_from_slice(&word.to_ne_bytes());
            }
        });
    }

    pub fn child(self, index: usize) -> Self {
        Self(self.word(index))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        (0..self.length()).map(move |index| self.child(index))
    }
}
