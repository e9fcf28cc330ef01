//! A first host: static methods on numbers, each compiled when it is first called.

use std::cell::RefCell;
use std::error::Error;

use seaway::Compiler;
use seaway::host::*;
use seaway::runtime::{Callbacks, Deoptimized, Ended, Outcome, Runtime, Settings};

/// Names, descriptors and bytecode. The operand of an `invokestatic` is an index into this table.
#[rustfmt::skip]
const METHODS: [(&str, &str, &[u8]); 3] = [
    // return n < 2 ? n : fib(n - 1) + fib(n - 2);
    ("fib", "(I)I", &[0x1a, 0x05, 0xa2, 0, 5, 0x1a, 0xac,
                      0x1a, 0x04, 0x64, 0xb8, 0, 0, 0x1a, 0x05, 0x64, 0xb8, 0, 0, 0x60, 0xac]),
    // while (b != 0) { int rest = a % b; a = b; b = rest; } return a;
    ("gcd", "(II)I", &[0x1b, 0x99, 0, 12, 0x1a, 0x1b, 0x70, 0x1b, 0x3b, 0x3c, 0xa7, 0xff, 0xf6, 0x1a, 0xac]),
    // return fib(a) / gcd(a, b);
    ("ratio", "(II)I", &[0x1a, 0xb8, 0, 0, 0x1a, 0x1b, 0xb8, 0, 1, 0x6c, 0xac]),
];
const RATIO: MethodId = MethodId(2);

struct Numbers {
    runtime: Runtime,
    compiler: RefCell<Compiler>,
}

impl Methods for Numbers {
    fn method(&self, method: MethodId) -> MethodInfo {
        let (name, descriptor, bytecode) = METHODS[method.0 as usize];
        MethodInfo {
            holder: ClassId(0),
            name: format!("Numbers::{name}"),
            descriptor: descriptor.into(),
            signature: Signature::parse(descriptor).expect("a valid descriptor"),
            is_static: true,
            is_synchronized: false,
            code: Some(Code { bytes: bytecode.into(), max_locals: 2, handlers: Vec::new() }),
            inlining: InlineHint::None,
            intrinsic: None,
        }
    }

    fn link_call(&self, method: MethodId, bci: u32) -> Option<CallLink> {
        let target = MethodId(METHODS[method.0 as usize].2[bci as usize + 2].into());
        Some(CallLink { target, dispatch: Dispatch::Static, named_class: ClassId(0), signature: None, appendix: None })
    }
}

impl Classes for Numbers {}
impl Profiles for Numbers {}

impl Callbacks for Numbers {
    fn call(&self, method: MethodId, arguments: &[u64]) -> Outcome {
        let entry = self.runtime.entry_for(self, method);
        if !entry.is_compiled() {
            let code = self.compiler.borrow_mut().compile(self, &self.runtime, self.runtime.request(method, None));
            // SAFETY: the bytecode is valid, and the runtime was its lowering.
            unsafe { self.runtime.install(self, code.expect("the method compiles")) }.expect("room for the code");
        }
        // SAFETY: the entry is this runtime's, and there are no references.
        match unsafe { self.runtime.call(self, &entry, arguments, 0) } {
            Ended::Finished(outcome) => outcome,
            Ended::Deoptimized(deoptimized) => self.resume(*deoptimized),
        }
    }

    /// A VM goes on in its interpreter. Without profiles only a failed check leads here, so this host just stops.
    fn resume(&self, _: Deoptimized) -> Outcome {
        Outcome::Aborted
    }

    fn stack_overflow(&self) -> Outcome {
        Outcome::Aborted
    }
}

fn start() -> Result<Numbers, Box<dyn Error>> {
    Ok(Numbers { runtime: Runtime::new(Settings::default())?, compiler: RefCell::default() })
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("fib(30) / gcd(30, 25): {:?}", start()?.call(RATIO, &[30, 25]));
    Ok(())
}

#[test]
fn it_computes_and_stops_at_a_division_by_zero() {
    let host = start().unwrap();
    assert_eq!(host.call(RATIO, &[30, 25]), Outcome::Returned(832_040 / 5));
    assert_eq!(host.call(RATIO, &[0, 0]), Outcome::Aborted);
}
