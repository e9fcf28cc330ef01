//! Which flags may go together (JVMS 4.1, 4.5 and 4.6). Compilers before Java 5 were held to looser rules.

use crate::AccessFlags as Flags;
use crate::names::CONSTRUCTOR;

const JAVA_5: u16 = 49;
const JAVA_8: u16 = 52;
const VISIBILITY: Flags = Flags::PUBLIC.union(Flags::PROTECTED).union(Flags::PRIVATE);

fn has_one_visibility(flags: Flags) -> bool {
    (flags & VISIBILITY).bits().count_ones() <= 1
}

pub(super) fn fit_class(flags: Flags, version: u16) -> bool {
    if flags.is_interface() {
        flags.is_abstract() && !flags.is_final() && (version < JAVA_5 || !flags.intersects(Flags::SUPER | Flags::ENUM))
    } else {
        !flags.contains(Flags::FINAL | Flags::ABSTRACT) && (version < JAVA_5 || !flags.contains(Flags::ANNOTATION))
    }
}

pub(super) fn fit_field(flags: Flags, in_interface: bool, version: u16) -> bool {
    let fits_interface = flags.contains(Flags::PUBLIC | Flags::STATIC | Flags::FINAL)
        && !flags.contains(Flags::TRANSIENT)
        && (version < JAVA_5 || !flags.contains(Flags::ENUM));
    has_one_visibility(flags) && !flags.contains(Flags::FINAL | Flags::VOLATILE) && (!in_interface || fits_interface)
}

pub(super) fn fit_method(flags: Flags, name: &str, in_interface: bool, version: u16) -> bool {
    let since_java_5 = |flags| if version >= JAVA_5 { flags } else { Flags::empty() };
    let mut forbidden = Flags::empty();
    if flags.is_abstract() {
        forbidden |= Flags::PRIVATE | Flags::STATIC | Flags::FINAL | Flags::NATIVE | since_java_5(Flags::SYNCHRONIZED);
        if version <= 60 {
            forbidden |= since_java_5(Flags::STRICT);
        }
    }
    if name == CONSTRUCTOR {
        forbidden |= Flags::STATIC | Flags::FINAL | Flags::SYNCHRONIZED | Flags::NATIVE | Flags::ABSTRACT;
        forbidden |= since_java_5(Flags::BRIDGE);
    }
    if in_interface {
        forbidden |= Flags::PROTECTED | Flags::FINAL | Flags::NATIVE | since_java_5(Flags::SYNCHRONIZED);
        let has_required = if version >= JAVA_8 {
            flags.intersects(Flags::PUBLIC | Flags::PRIVATE)
        } else {
            flags.contains(Flags::PUBLIC | Flags::ABSTRACT)
        };
        if !has_required || name == CONSTRUCTOR {
            return false;
        }
    }
    has_one_visibility(flags) && !flags.intersects(forbidden)
}
