//! The spellings that the printer and the parser share.

use crate::host::{Action, Dispatch, Initialization, JavaKind, Kind, Reason, Resume, Rounding, VmException};
use crate::ir::{Cond, Conversion, Fence, HelperEffect, Op, Role, VectorOp, slot};

/// The class at the root of every hierarchy, which needs no declaration.
pub(super) const ROOT_CLASS: &str = "java.lang.Object";

/// A type whose values are each spelled by one word.
pub(crate) trait Keyword: Copy + PartialEq + 'static {
    /// Every value.
    const ALL: &'static [Self];

    fn word(self) -> &'static str;
}

macro_rules! keywords {
    ($($type:ident { $($variant:ident $word:literal)* })*) => {$(
        impl Keyword for $type {
            const ALL: &'static [Self] = &[$(Self::$variant),*];

            fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }
        }
    )*};
}

keywords! {
    Cond { Eq "eq" Lt "lt" Le "le" Below "below" }
    Dispatch { Static "static" Direct "direct" Virtual "virtual" Interface "interface" }
    Fence { Compiler "compiler" StoreLoad "store_load" }
    HelperEffect { Pure "pure" Leaf "leaf" HeapLeaf "heap_leaf" Safepoint "safepoint" }
    Initialization { NotDone "uninitialized" Running "initializing" Done "initialized" }
    Kind { Int "int" Long "long" Float "float" Double "double" Ref "ref" Narrow "narrow" V128 "v128" V256 "v256" V512 "v512" }
    Conversion { Signed "signed" Unsigned "unsigned" Mask "mask" }
    Resume { Execute "execute" AfterCall "after_call" Rethrow "rethrow" }
    Rounding { ToEven "to_even" Down "down" Up "up" }
    VmException {
        NullPointer "null_pointer" IndexOutOfBounds "index_out_of_bounds" DivisionByZero "division_by_zero"
        ClassCast "class_cast" ArrayStore "array_store" NegativeArraySize "negative_array_size"
    }
}

macro_rules! named {
    ($($type:ident = $all:expr;)*) => {$(
        impl Keyword for $type {
            const ALL: &'static [Self] = &$all;

            fn word(self) -> &'static str {
                self.name()
            }
        }
    )*};
}

named! {
    Action = Action::ALL;
    Reason = Reason::ALL;
    VectorOp = VectorOp::ALL;
    JavaKind = {
        use JavaKind::*;
        [Boolean, Byte, Char, Short, Int, Long, Float, Double, Reference, Void]
    };
}

impl Keyword for bool {
    const ALL: &'static [Self] = &[false, true];

    fn word(self) -> &'static str {
        if self { "true" } else { "false" }
    }
}

/// Whether `character` can stand in a word without quotes.
pub(super) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || "_.$%+-".contains(character)
}

/// Whether a class of this name would be taken for a kind, or for a word that can follow one.
pub(super) fn is_reserved(name: &str) -> bool {
    JavaKind::ALL.iter().any(|kind| kind.word() == name)
        || ["narrow", "null", "non_null", "exact", "length", "element", "raw", "immutable", "static", "plain"]
            .contains(&name)
}

/// The key that an input is written with, as in `state=s`. Those without one are written in order.
pub(super) fn input_key(op: Op, slot: usize) -> Option<&'static str> {
    match op.info().input(slot)?.role {
        Role::Pin => Some("pin"),
        Role::Memory => Some("memory"),
        Role::State if matches!(op, Op::State(_)) => Some("caller"),
        Role::State => Some("state"),
        Role::Value if slot == slot::CALL_TARGET && matches!(op, Op::Call(_) | Op::Invoke(_)) => Some("target"),
        Role::Control | Role::Owner | Role::Value => None,
    }
}

/// The message for a `name` that is not among the `known` ones of its sort, with the nearest of them if one is near.
pub fn unknown_name<'k>(sort: &str, name: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    // The distance takes quadratic time, and nobody mistypes a longer name.
    const LONGEST: usize = 100;
    let lowercase = name.to_lowercase();
    let nearest = known
        .into_iter()
        .filter(|known| known.len().max(name.len()) <= LONGEST)
        .map(|known| (strsim::osa_distance(&lowercase, &known.to_lowercase()), known))
        .min()
        .filter(|&(distance, _)| distance <= name.len().div_ceil(3) && distance < name.len());
    let hint = nearest.map(|(_, known)| format!("; did you mean `{known}`?"));
    format!("there is no {sort} named `{name}`{}", hint.unwrap_or_default())
}
