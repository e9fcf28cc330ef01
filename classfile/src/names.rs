//! The grammar of names and descriptors (JVMS 4.2 and 4.3).

use seaway::host::JavaKind;

/// The root of the class hierarchy.
pub const OBJECT: &str = "java/lang/Object";
/// The name of every constructor.
pub const CONSTRUCTOR: &str = "<init>";
/// The name of a class's initializer.
pub const CLASS_INITIALIZER: &str = "<clinit>";
/// The most dimensions of an array type, and the most slots of a method's arguments.
pub(crate) const MAX_DIMENSIONS_OR_SLOTS: usize = 255;

/// The package of a class, which is empty for the unnamed one.
pub fn package_of(class: &str) -> &str {
    class.rsplit_once('/').map_or("", |(package, _)| package)
}

/// The class or array class that a field descriptor names, as the constant pool would spell it.
pub fn class_of_descriptor(descriptor: &str) -> Option<&str> {
    if descriptor.starts_with('[') { Some(descriptor) } else { descriptor.strip_circumfix('L', ';') }
}

/// The name of the array class whose elements are of the given class or array class.
pub fn array_of(class: &str) -> String {
    if class.starts_with('[') { format!("[{class}") } else { format!("[L{class};") }
}

/// The name of the array class whose elements are of a primitive kind.
pub fn primitive_array(element: JavaKind) -> Option<&'static str> {
    let mut arrays = ["[Z", "[B", "[C", "[S", "[I", "[J", "[F", "[D"].into_iter();
    arrays.find(|array| JavaKind::from_descriptor(array.as_bytes()[1]) == Some(element))
}

/// Whether `name` names a class or interface, not an array.
pub fn is_class_name(name: &str) -> bool {
    name.split('/').all(is_field_name)
}

pub(crate) fn is_field_name(name: &str) -> bool {
    !name.is_empty() && !name.bytes().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

pub(crate) fn is_method_name(name: &str) -> bool {
    name == CONSTRUCTOR || name == CLASS_INITIALIZER || is_field_name(name) && !name.contains(['<', '>'])
}

pub(crate) fn dimensions(descriptor: &str) -> usize {
    descriptor.bytes().take_while(|&byte| byte == b'[').count()
}

/// Splits `text` after the field descriptor with which it starts.
fn split_field_descriptor(text: &str) -> Option<(&str, &str)> {
    let element = Some(dimensions(text)).filter(|&count| count <= MAX_DIMENSIONS_OR_SLOTS)?;
    let last = match text.as_bytes().get(element)? {
        b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' => element,
        b'L' => text.find(';').filter(|&end| is_class_name(&text[element + 1..end]))?,
        _ => return None,
    };
    Some(text.split_at(last + 1))
}

pub(crate) fn is_field_descriptor(text: &str) -> bool {
    matches!(split_field_descriptor(text), Some((_, "")))
}

/// The parameter descriptors and the return descriptor of a method descriptor, if it is well formed.
pub fn split_method_descriptor(descriptor: &str) -> Option<(Vec<&str>, &str)> {
    let mut rest = descriptor.strip_prefix('(')?;
    let mut parameters = Vec::new();
    while let Some((parameter, after)) = split_field_descriptor(rest) {
        parameters.push(parameter);
        rest = after;
    }
    let result = rest.strip_prefix(')')?;
    (result == "V" || is_field_descriptor(result)).then_some((parameters, result))
}

/// The slots that a method's parameters take, without the receiver, if the descriptor is well formed.
pub(crate) fn parameter_slots(descriptor: &str) -> Option<usize> {
    let (parameters, _) = split_method_descriptor(descriptor)?;
    Some(parameters.iter().map(|&parameter| if matches!(parameter, "J" | "D") { 2 } else { 1 }).sum())
}
