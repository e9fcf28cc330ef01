//! Resolution, selection and access control, on hierarchies that `javac` would not all accept.

use seaway_classfile::resolution::{Hierarchy, Member, MethodError};
use seaway_classfile::{AccessFlags, ClassFile, MemberRef};

use crate::support::{assembled, load};

/// Classes whose handles are their names.
struct Classes(Vec<(&'static str, ClassFile)>);

impl Classes {
    /// Each class is its name, its flags, its supertypes, and the flags of its method `m()V` if it has one.
    fn new(classes: &[(&'static str, &str, &str, Option<&str>)]) -> Self {
        let define = |&(name, flags, supertypes, method): &(&'static str, &str, &str, Option<&str>)| {
            let method = method.map_or(String::new(), |flags| {
                format!(".method {flags} m ()V, {}, .end", if flags.contains("abstract") { "" } else { "return" })
            });
            let text = format!(".version 69, .class {flags} {name}, {supertypes}, {method}");
            (name, ClassFile::parse(&assembled(&text)).unwrap())
        };
        let object = ("java/lang/Object", (*load("java/lang/Object").unwrap()).clone());
        Self(classes.iter().map(define).chain([object]).collect())
    }

    fn entry(&self, name: &str) -> &(&'static str, ClassFile) {
        self.0.iter().find(|(known, _)| *known == name).unwrap()
    }

    fn resolve(&self, class: &'static str, name: &str) -> Result<Member<&'static str>, MethodError> {
        self.resolve_method(class, &reference(name, "()V", self.class_file(class).flags.is_interface()))
    }

    fn call(&self, named: &'static str, receiver: &'static str) -> Result<&'static str, MethodError> {
        Ok(self.select_method(receiver, self.resolve(named, "m")?)?.class)
    }
}

fn reference(name: &str, descriptor: &str, is_interface: bool) -> MemberRef {
    MemberRef { class: "".into(), class_index: 0, name: name.into(), descriptor: descriptor.into(), is_interface }
}

impl Hierarchy for Classes {
    type Class = &'static str;

    fn class_file(&self, class: Self::Class) -> &ClassFile {
        &self.entry(class).1
    }

    fn superclass(&self, class: Self::Class) -> Option<Self::Class> {
        self.class_file(class).superclass.as_ref().map(|name| self.entry(name).0)
    }

    fn interfaces(&self, class: Self::Class) -> impl Iterator<Item = Self::Class> {
        self.class_file(class).interfaces.iter().map(|name| self.entry(name).0)
    }
}

const INTERFACE: &str = "interface abstract";

#[test]
fn the_most_specific_default_method_is_selected() {
    let classes = Classes::new(&[
        ("I", INTERFACE, "", Some("public")),
        ("Refined", INTERFACE, ".implements I", Some("public")),
        ("Reabstracted", INTERFACE, ".implements I", Some("public abstract")),
        ("Other", INTERFACE, "", Some("public")),
        ("Static", INTERFACE, "", Some("public static")),
        ("A", "", ".implements I, .implements Refined, .implements Static", None),
        ("B", "", ".implements I, .implements Reabstracted", None),
        ("C", "", ".implements I, .implements Other", None),
        ("D", "", ".implements Reabstracted, .implements Other", None),
        ("Own", "", "", Some("public")),
        ("E", "", ".super Own, .implements I", None),
        ("F", "", ".implements Static", None),
    ]);
    let selected = ["A", "B", "C", "D", "E"].map(|receiver| classes.call("I", receiver));
    assert_eq!(
        selected,
        [Ok("Refined"), Err(MethodError::Abstract), Err(MethodError::Conflict), Ok("Other"), Ok("Own")]
    );
    assert_eq!(classes.resolve("F", "m"), Err(MethodError::Missing));
    assert_eq!(classes.resolve_method("I", &reference("m", "()V", false)), Err(MethodError::WrongKindOfClass));
    assert!(classes.resolve("I", "notify").is_ok());
    assert_eq!([classes.resolve("I", "finalize"), classes.resolve("A", "<init>")], [Err(MethodError::Missing); 2]);
}

#[test]
fn a_package_private_method_is_overridden_only_from_its_package() {
    let classes = Classes::new(&[
        ("p/A", "public", "", Some("")),
        ("q/Stranger", "public", ".super p/A", Some("public")),
        ("p/Back", "public", ".super q/Stranger", Some("")),
        ("p/Opens", "public", ".super p/A", Some("protected")),
        ("q/Heir", "public", ".super p/Opens", Some("public")),
        ("p/Private", "public", ".super p/A", Some("private")),
    ]);
    let selected =
        ["q/Stranger", "p/Back", "q/Heir", "p/Private"].map(|receiver| classes.call("p/A", receiver).unwrap());
    assert_eq!(selected, ["p/A", "p/Back", "q/Heir", "p/A"]);

    let may_use = |from, named, flags| classes.can_access_member(from, named, "p/A", flags, || false);
    assert!(
        may_use("q/Heir", "p/A", AccessFlags::PROTECTED) && !may_use("q/Heir", "q/Stranger", AccessFlags::PROTECTED)
    );
    assert!(may_use("p/Back", "p/A", AccessFlags::empty()) && !may_use("q/Heir", "p/A", AccessFlags::empty()));
    assert!(!may_use("p/Back", "p/A", AccessFlags::PRIVATE));
}

#[test]
fn a_super_call_starts_at_the_direct_superclass() {
    let classes =
        Classes::new(&[("A", "", "", Some("")), ("B", "", ".super A", Some("")), ("C", "", ".super B", Some(""))]);
    let call = |named| classes.select_special("C", named, classes.resolve(named, "m").unwrap()).unwrap().class;
    assert_eq!([call("A"), call("C")], ["B", "C"]);
}

#[test]
fn an_interfaces_field_hides_the_superclasss() {
    let field = ".field public static final x I";
    let classes = Classes::new(&[
        ("I", INTERFACE, field, None),
        ("A", "", field, None),
        ("B", "", ".super A, .implements I", None),
    ]);
    assert_eq!(classes.resolve_field("B", &reference("x", "I", false)), Some(Member { class: "I", index: 0 }));
    assert_eq!(classes.resolve_field("B", &reference("x", "J", false)), None);
}
