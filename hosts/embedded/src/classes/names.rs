//! Names of classes and members, spelled as Java's messages spell them.

use seaway::host::{JavaKind, split_descriptor};

use super::{ClassRef, Method, Origin};

/// The kind of a field descriptor or of `V`.
pub fn kind_of(descriptor: &str) -> JavaKind {
    descriptor.bytes().next().and_then(JavaKind::from_descriptor).unwrap_or(JavaKind::Reference)
}

/// The descriptor of a primitive kind or of `void`; for references, that of `Object`.
pub fn descriptor_of(kind: JavaKind) -> &'static str {
    ["Z", "B", "C", "S", "I", "J", "F", "D", "Ljava/lang/Object;", "V"][kind as usize]
}

/// The descriptor of a class or array class.
pub fn descriptor_of_class(name: &str) -> String {
    if name.starts_with('[') { name.to_owned() } else { format!("L{name};") }
}

/// The descriptors of the parameters and of the result, in a method descriptor that the reader has checked.
pub fn split(descriptor: &str) -> (Vec<&str>, &str) {
    let (parameters, result) = split_descriptor(descriptor).expect("the reader has checked the descriptor");
    (parameters.into_vec(), result)
}

/// As `Class.getName`.
pub fn dotted(name: &str) -> String {
    name.replace('/', ".")
}

/// A type as source code spells it: `int[]` for `[I`.
pub fn source_type(descriptor: &str) -> String {
    let element = descriptor.trim_start_matches('[');
    let name = match kind_of(element) {
        JavaKind::Reference => dotted(&element[1..element.len() - 1]),
        kind => kind.name().to_owned(),
    };
    name + &"[]".repeat(descriptor.len() - element.len())
}

/// As in `int java.lang.String.indexOf(int, int)`, or for a field `int Point.x`.
pub fn member_signature(class: Option<&str>, name: &str, descriptor: &str) -> String {
    let holder = class.map(|class| dotted(class) + ".").unwrap_or_default();
    match split_descriptor(descriptor) {
        Some((parameters, result)) => {
            let parameters: Vec<_> = parameters.into_iter().map(source_type).collect();
            format!("{} {holder}{name}({})", source_type(result), parameters.join(", "))
        }
        None => format!("{} {holder}{name}", source_type(descriptor)),
    }
}

pub fn method_signature(method: &Method) -> String {
    member_signature(Some(method.class.name()), method.name(), method.descriptor())
}

/// What a JVM adds to a message about two classes: the modules and loaders that they would have there.
pub fn whereabouts(first: ClassRef, second: ClassRef) -> String {
    let home = |class: ClassRef| match class.innermost().origin {
        Origin::Library => "module java.base of loader 'bootstrap'",
        Origin::ClassPath | Origin::Hidden => "unnamed module of loader 'app'",
    };
    let (first_name, second_name) = (dotted(first.name()), dotted(second.name()));
    if home(first) == home(second) {
        format!("({first_name} and {second_name} are in {})", home(first))
    } else {
        format!("({first_name} is in {}; {second_name} is in {})", home(first), home(second))
    }
}
