//! A VM as they are written in Rust, with Seaway as its JIT. Values are `enum`s, objects are behind locks in a table,
//! and instructions are kept decoded. Compiled code calls the VM for each use of an object, and leaves printing, and all
//! that it has bet against, to the interpreter.

mod interpreter;
mod jit;
mod program;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use seaway::bytecode::Encoded;
use seaway::host::{InlineHint, Reason};
use seaway::runtime::{Runtime, RuntimeError, Settings};
use seaway::{Compiler, Options};

use interpreter::{Completion, Object, Value};
use program::{METHODS, SHARE};

struct Vm {
    objects: RefCell<Vec<Arc<Object>>>,
    output: RefCell<Vec<i32>>,
    calls: [Cell<u32>; METHODS.len()],
    /// By method and instruction: how often the branch was taken, and how often not.
    branches: RefCell<HashMap<(u16, usize), [u64; 2]>>,

    /// The calls after which a method is compiled.
    threshold: u32,
    inlining: InlineHint,
    encoded: Vec<Encoded>,
    runtime: Runtime,
    compiler: RefCell<Compiler>,
    traps: RefCell<Vec<Reason>>,
}

impl Vm {
    fn new(threshold: u32, options: Options) -> Result<Self, RuntimeError> {
        Ok(Self {
            objects: RefCell::default(),
            output: RefCell::default(),
            calls: Default::default(),
            branches: RefCell::default(),
            threshold,
            inlining: InlineHint::None,
            encoded: METHODS.iter().map(jit::encode).collect(),
            runtime: Runtime::new(Settings::default())?,
            compiler: RefCell::new(Compiler::new(options)),
            traps: RefCell::default(),
        })
    }

    /// Many plain calls, and then three times each: a new class, a division by zero, and a null.
    fn run(&self) -> Vec<Completion> {
        let plain = || (0..200).map(|from| [from, 2]);
        let surprises = [[4999, 1], [7, 0], [-1, 9]].repeat(3);
        let calls = surprises.into_iter().flat_map(|surprise| plain().chain([surprise]));
        calls.map(|arguments| self.invoke(SHARE, &arguments.map(Value::Int))).collect()
    }
}

fn main() -> Result<(), RuntimeError> {
    let vm = Vm::new(50, Options::default())?;
    println!("{} calls printed {:?}", vm.run().len(), vm.output.borrow());
    println!("{} compilations, and the traps {:?}", vm.compiler.borrow().statistics().compiled, vm.traps.borrow());
    Ok(())
}

#[test]
fn compiled_code_does_what_the_interpreter_does() {
    let expected = Vm::new(u32::MAX, Options::default()).unwrap().run();
    assert_eq!(expected[200], Ok(Value::Int(4999 + 5000 * 5000 + 5001 * 5001)));
    for inlining in [InlineHint::None, InlineHint::Never] {
        for (threshold, stress) in [(50, None), (1, None)].into_iter().chain((0..10).map(|seed| (50, Some(seed)))) {
            let vm =
                Vm { inlining, ..Vm::new(threshold, Options { verify: true, stress, ..Options::default() }).unwrap() };
            assert_eq!(vm.run(), expected);
            assert_eq!(*vm.output.borrow(), [0, 9].repeat(3));
            let traps = vm.traps.borrow();
            assert!(
                stress.is_some() || [Reason::ZeroCheck, Reason::Declined].iter().all(|it| traps.contains(it)),
                "{traps:?}"
            );
        }
    }
}
