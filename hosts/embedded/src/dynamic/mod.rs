//! Links `invokedynamic` for the bootstrap methods that `javac` uses.
//!
//! The VM has no method handles. It writes each site's behaviour as an ordinary static method of a hidden class, so
//! a linked site is a plain call, which the compiler can inline.

mod builder;
mod concatenation;
mod lambdas;
mod records;
mod switches;

use seaway::host::JavaKind;
use seaway_classfile::{Constant, MethodHandle};

use self::builder::Result;
use crate::classes::{ClassRef, Loading, MethodRef, names};
use crate::exceptions::{Completion, JavaError};
use crate::vm::Vm;

/// A call site, with the static arguments of its bootstrap method that have not been read yet.
struct Site<'vm> {
    vm: &'vm Vm,
    caller: ClassRef,
    name: &'vm str,
    descriptor: &'vm str,
    arguments: std::slice::Iter<'vm, u16>,
}

impl<'vm> Site<'vm> {
    /// The next static argument and its index in the pool.
    fn next(&mut self) -> Option<(u16, &'vm Constant)> {
        self.arguments.next().map(|&index| (index, self.caller.get().file.pool.get(index)))
    }

    /// The next static argument, which `pick` must accept.
    fn expect<T>(&mut self, what: &str, pick: impl FnOnce(u16, &'vm Constant) -> Option<T>) -> Result<T> {
        let argument = self.next().and_then(|(index, constant)| pick(index, constant));
        argument.ok_or_else(|| rejected(&format!("a bootstrap argument is not {what}")))
    }

    fn int(&mut self) -> Result<i32> {
        self.expect("an int", |_, constant| if let Constant::Integer(value) = constant { Some(*value) } else { None })
    }

    fn string(&mut self) -> Result<Vec<u16>> {
        let pool = &self.caller.get().file.pool;
        self.expect("a string", |index, _| Some(pool.string(index)?.to_utf16()))
    }

    fn method_type(&mut self) -> Result<&'vm str> {
        let pool = &self.caller.get().file.pool;
        self.expect("a method type", |index, _| Some(&**pool.method_type(index)?))
    }

    fn method_handle(&mut self) -> Result<&'vm MethodHandle> {
        let pool = &self.caller.get().file.pool;
        self.expect("a method handle", |index, _| pool.method_handle(index))
    }

    fn class(&mut self) -> Result<ClassRef> {
        let index =
            self.expect("a class", |index, constant| matches!(constant, Constant::Class(_)).then_some(index))?;
        self.vm.resolve_class(self.caller, index, Loading::Allowed)
    }
}

/// The error for arguments that the real bootstrap method would refuse too.
fn rejected(problem: &str) -> JavaError {
    JavaError::new("BootstrapMethodError", problem)
}

fn require(condition: bool, problem: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(rejected(problem)) }
}

/// The class that boxes values of a primitive kind.
pub fn box_class(kind: JavaKind) -> String {
    let name = ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double", "Object", "Void"];
    format!("java/lang/{}", name[kind as usize])
}

/// The descriptor of each parameter, with its first local slot, if the first parameter is in slot `first`.
fn with_slots<'text>(parameters: &[&'text str], first: usize) -> impl Iterator<Item = (&'text str, usize)> {
    parameters.iter().scan(first, |next, &parameter| {
        Some((parameter, std::mem::replace(next, *next + names::kind_of(parameter).slots())))
    })
}

impl Vm {
    /// The static method that the `invokedynamic` at `bci` runs. `index` is its pool entry.
    pub fn link_dynamic(&self, method: MethodRef, bci: u32, index: u16) -> Completion<MethodRef> {
        let file = &method.class.get().file;
        let reference = file.pool.invoke_dynamic(index).expect("verified code names a call site here");
        let bootstrap = &file.bootstrap_methods[usize::from(reference.bootstrap)];
        let (name, descriptor, arguments) = (&*reference.name, &*reference.descriptor, bootstrap.arguments.iter());
        let site = Site { vm: self, caller: method.class, name, descriptor, arguments };
        let member = &bootstrap.method.member;
        let target = match (&*member.class, &*member.name) {
            ("java/lang/invoke/LambdaMetafactory", "metafactory") => lambdas::link(site, false),
            ("java/lang/invoke/LambdaMetafactory", "altMetafactory") => lambdas::link(site, true),
            ("java/lang/invoke/StringConcatFactory", "makeConcat") => concatenation::link(site, false),
            ("java/lang/invoke/StringConcatFactory", "makeConcatWithConstants") => concatenation::link(site, true),
            ("java/lang/runtime/ObjectMethods", "bootstrap") => records::link(site),
            ("java/lang/runtime/SwitchBootstraps", "typeSwitch") => switches::link(site, false),
            ("java/lang/runtime/SwitchBootstraps", "enumSwitch") => switches::link(site, true),
            (class, name) => {
                let what = format!("java.lang.invoke, for the bootstrap method {}.{name}", names::dotted(class));
                Err(JavaError::not_in_library("BootstrapMethodError", &what).into())
            }
        }?;
        // An initializer that ran meanwhile may have linked the same site, and the first link counts.
        Ok(*method.call_sites.borrow_mut().entry(bci).or_insert(target))
    }
}
