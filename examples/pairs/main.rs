//! A language that is not the JVM's, with a moving collector and no interpreter. It builds its graphs itself.

mod heap;
mod language;

use std::cell::RefCell;

use seaway::host::*;
use seaway::runtime::{Callbacks, Deoptimized, Ended, Outcome, Runtime, RuntimeError, Settings};
use seaway::{Compiler, Options};

use heap::Heap;
use language::{Expr, Function, HEAD, PAIR, TAIL};

const COUNT_DOWN: u32 = 0;
const SUM: u32 = 1;
const MAIN: u32 = 2;
const SECOND: u32 = 3;

#[rustfmt::skip]
const FUNCTIONS: [Function; 4] = {
    use Expr::*;
    [
        // The list n - 1, ..., 1, 0.
        Function { name: "count_down", descriptor: "(J)LPair;", body: Loop {
            first: &[Number(0), Nil],
            test: &Less(&[Variable(1), Variable(0)]),
            next: &[Add(&[Variable(1), Number(1)]), Cons(&[Variable(1), Variable(2)])],
            result: &Variable(2) } },
        Function { name: "sum", descriptor: "(LPair;)J", body: If(&[
            IsNil(&Variable(0)), Number(0), Add(&[Head(&Variable(0)), Call(SUM, &[Tail(&Variable(0))])])]) },
        // It sums n lists that become garbage, while one more grows.
        Function { name: "main", descriptor: "(J)J", body: Loop {
            first: &[Number(0), Nil],
            test: &Less(&[Variable(1), Variable(0)]),
            next: &[Add(&[Variable(1), Number(1)]), Cons(&[Call(SUM, &[Call(COUNT_DOWN, &[Variable(1)])]), Variable(2)])],
            result: &Call(SUM, &[Variable(2)]) } },
        // The head of the tail of a list whose first pair escape analysis removes.
        Function { name: "second", descriptor: "(J)J", body: Head(&Tail(&Cons(&[Number(7), Call(COUNT_DOWN, &[Variable(0)])]))) },
    ]
};

struct Vm {
    runtime: Runtime,
    compiler: RefCell<Compiler>,
    heap: Heap,
}

impl Methods for Vm {
    fn method(&self, method: MethodId) -> MethodInfo {
        let &Function { name, descriptor, .. } = &FUNCTIONS[method.0 as usize];
        MethodInfo {
            holder: PAIR,
            name: name.into(),
            descriptor: descriptor.into(),
            signature: Signature::parse(descriptor).expect("a valid descriptor"),
            is_static: true,
            is_synchronized: false,
            code: None,
            inlining: InlineHint::None,
            intrinsic: None,
        }
    }
}

impl Classes for Vm {
    fn class(&self, _: ClassId) -> ClassInfo {
        let initialization = Initialization::Done;
        ClassInfo { name: "Pair".into(), superclass: None, shape: Shape::Concrete, is_final: true, initialization }
    }

    fn field(&self, field: FieldId) -> FieldInfo {
        let (name, kind) = if field == HEAD { ("head", JavaKind::Long) } else { ("tail", JavaKind::Reference) };
        FieldInfo { holder: PAIR, name: name.into(), kind, class: None, is_static: false, is_volatile: false }
    }

    fn instance_fields(&self, _: ClassId) -> Option<Vec<FieldId>> {
        Some(vec![HEAD, TAIL])
    }
}

impl Profiles for Vm {}

impl Callbacks for Vm {
    fn call(&self, method: MethodId, arguments: &[u64]) -> Outcome {
        let entry = self.runtime.entry_for(self, method);
        if !entry.is_compiled() {
            // Without speculation, the only traps are those that the language asks for.
            let request = Request { speculate: false, ..Request::new(method) };
            let function = &FUNCTIONS[method.0 as usize];
            let code =
                self.compiler.borrow_mut().compile_graph(self, self, request, |b| language::translate(b, function));
            // SAFETY: the functions are well typed, and the lowering is this VM's own.
            unsafe { self.runtime.install(self, code.expect("the function compiles")) }.expect("room for the code");
        }
        // SAFETY: the entry is this runtime's, and compiling has moved no pair.
        match unsafe { self.runtime.call(self, &entry, arguments, 0) } {
            Ended::Finished(outcome) => outcome,
            Ended::Deoptimized(deoptimized) => self.resume(*deoptimized),
        }
    }

    fn resume(&self, _: Deoptimized) -> Outcome {
        Outcome::Aborted
    }

    fn stack_overflow(&self) -> Outcome {
        Outcome::Aborted
    }
}

fn start(options: Options) -> Result<Vm, RuntimeError> {
    Ok(Vm {
        runtime: Runtime::new(Settings::default())?,
        compiler: RefCell::new(Compiler::new(options)),
        heap: Heap::new(),
    })
}

fn main() -> Result<(), RuntimeError> {
    let vm = start(Options::default())?;
    println!("main(1000): {:?}, after {} collections", vm.call(MethodId(MAIN), &[1000]), vm.heap.collections.get());
    println!("second(5): {:?}, second(0): {:?}", vm.call(MethodId(SECOND), &[5]), vm.call(MethodId(SECOND), &[0]));
    Ok(())
}

#[test]
fn lists_survive_collections() {
    let vm = start(Options { verify: true, ..Options::default() }).unwrap();
    assert_eq!(vm.call(MethodId(MAIN), &[1000]), Outcome::Returned(1000 * 999 * 998 / 6));
    assert!(vm.heap.collections.get() > 100);
    assert_eq!(vm.call(MethodId(SECOND), &[5]), Outcome::Returned(4));
    assert_eq!(vm.compiler.borrow().report().count("eliminated"), 1);
    assert_eq!(vm.call(MethodId(SECOND), &[0]), Outcome::Aborted);
}
