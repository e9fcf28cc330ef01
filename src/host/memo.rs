//! Answers that are asked for once, and can be saved for a replay.

use std::cell::RefCell;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The answers to one question. It is saved as a sorted list of pairs.
#[derive(Clone, Debug)]
pub struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// The answer for `key`, which `ask` gives the first time.
    #[inline]
    pub fn get(&self, key: K, ask: impl FnOnce() -> V) -> V {
        self.known(&key).unwrap_or_else(|| {
            let answer = ask();
            self.0.borrow_mut().entry(key).or_insert(answer).clone()
        })
    }

    #[inline]
    pub(super) fn known(&self, key: &K) -> Option<V> {
        self.0.borrow().get(key).cloned()
    }

    /// Like [`Memo::get`], for a question to `vm`. In a replay there is none, and a new question ends the compilation
    /// by unwinding with [`Unrecorded`].
    pub fn ask<T>(&self, vm: Option<T>, key: K, ask: impl FnOnce(T) -> V) -> V {
        self.get(key, || vm.map_or_else(|| Unrecorded::unwind(), ask))
    }

    #[cfg_attr(not(feature = "inspect"), expect(dead_code))]
    pub(super) fn keys(&self) -> Vec<K>
    where
        K: Clone + Ord,
    {
        let mut keys: Vec<_> = self.0.borrow().keys().cloned().collect();
        keys.sort_unstable();
        keys
    }

    #[cfg_attr(not(feature = "inspect"), expect(dead_code))]
    pub(super) fn retain(&mut self, is_kept: impl Fn(&V) -> bool) {
        self.0.get_mut().retain(|_, answer| is_kept(answer));
    }
}

impl<K: Serialize + Ord, V: Serialize> Serialize for Memo<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let answers = self.0.borrow();
        let mut pairs: Vec<_> = answers.iter().collect();
        pairs.sort_unstable_by_key(|&(key, _)| key);
        pairs.serialize(serializer)
    }
}

impl<'de, K: Deserialize<'de> + Hash + Eq, V: Deserialize<'de>> Deserialize<'de> for Memo<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(RefCell::new(Vec::deserialize(deserializer)?.into_iter().collect())))
    }
}

/// The payload with which a replay unwinds when it needs an answer that only the VM could give.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("it has gone another way than the recorded compilation, and needs an answer that only the VM could give")]
pub struct Unrecorded;

impl Unrecorded {
    /// Unwinds without a panic message.
    pub fn unwind() -> ! {
        std::panic::resume_unwind(Box::new(Self))
    }
}
