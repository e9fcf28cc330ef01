//! One request, from the VM's question to its answer.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::time::Instant;

use seaway::Compiler;
use seaway::host::{Bailout, CompiledMethod, InlineHint, Request, World};
use seaway::ir::Graph;

use crate::install::{Protocol, Stubs, install};
use crate::lowering::Lowerer;
use crate::session::Session;
use crate::vm::{Task, Vm};
use crate::{Finished, Refusal, Settings, osr};

/// After its code has been thrown away this often, a method is compiled without speculation.
const MAX_DECOMPILATIONS: u32 = 40;
/// An upper bound on the words of an interpreter frame beyond its locals, operands and locks.
const INTERPRETER_FRAME_WORDS: usize = 16;

pub struct Reply {
    pub failure: Option<String>,
    pub retry: bool,
    pub inlined_bytes: u64,
}

pub fn serve(vm: Vm, settings: &'static Settings, task: &Task) -> Reply {
    let start = Instant::now();
    let mut compiler = Compiler::new(settings.compiler.clone());
    let outcome =
        catch_unwind(AssertUnwindSafe(|| compile(vm, settings, task, &mut compiler))).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(Refusal::Panic(message.unwrap_or_default().into()))
        });
    if let Some(observer) = &settings.on_request {
        let method = format!(
            "{}::{}{}",
            task.method.holder().name().replace('/', "."),
            task.method.name(),
            task.method.descriptor()
        );
        let (time, statistics) = (start.elapsed(), compiler.statistics());
        observer(&Finished {
            method: &method,
            osr_bci: task.osr_bci,
            outcome: outcome.as_ref().copied(),
            time,
            statistics,
        });
    }
    Reply {
        retry: matches!(outcome, Err(Refusal::Outdated)),
        failure: outcome.err().map(|refusal| refusal.to_string()),
        inlined_bytes: compiler.report().parsed_bytes.saturating_sub(compiler.report().covered_bytes),
    }
}

fn compile(vm: Vm, settings: &'static Settings, task: &Task, compiler: &mut Compiler) -> Result<usize, Refusal> {
    static SHARED: OnceLock<Result<(Protocol, Stubs), String>> = OnceLock::new();
    let shared = SHARED
        .get_or_init(|| Protocol::new(vm.config).and_then(|protocol| Ok((protocol, Stubs::install(vm, &protocol)?))));
    let (protocol, stubs) = shared.as_ref().map_err(|reason| Refusal::NotInstalled(reason.clone()))?;

    let session = Session::new(vm, protocol, task.method, settings.inlining_filter.as_ref());
    let lowerer = Lowerer::new(&session, stubs, settings.isa, task.debugging(vm.config));
    let world = World::new(&session);
    let speculate = lowerer.facts.root.decompilations < MAX_DECOMPILATIONS;
    let request = Request { method: session.method_id(task.method), osr_bci: task.osr_bci, speculate };
    let method = world.method(request.method);
    if settings.method_filter.as_ref().is_some_and(|allows| !allows(&method.name, &method.descriptor)) {
        return Err(Refusal::Declined("the options exclude it"));
    }
    // `Object.<init>` is compiled on the bet that the object has no finalizer. C1 knows how to register one.
    if method.inlining == InlineHint::Misleading && !(speculate && session.failed.is_empty()) {
        return Err(Refusal::Declined("it has met what its intrinsic leaves to the VM"));
    }
    if let Some((bci, code)) = task.osr_bci.zip(method.code.as_ref())
        && osr::operands_at(&session, code, bci) != Some(0)
    {
        return Err(Bailout::OsrDeclined("operands are on the stack").into());
    }

    loop {
        let code = compiler
            .run(&world, &lowerer, Graph::new(request), &mut |_, _| {})?
            .ok_or(Refusal::Declined("the pipeline emits no code"))?;
        // Deoptimization does not check for overflow, so the prologue must. Few methods need more than it allows for.
        let needed = interpreter_frame_bytes(&session, &code);
        if needed <= lowerer.facts.interpreter_frame_bytes.replace(needed) {
            if task.osr_bci.is_none() {
                crate::code_sizes::record(task.method, code.instruction_bytes);
            }
            return install(&session, &lowerer, task, &code).map(|()| code.code.len());
        }
    }
}

fn interpreter_frame_bytes(session: &Session, code: &CompiledMethod) -> u32 {
    let words = |frame: &seaway::host::DeoptFrame| {
        frame.locals.len()
            + usize::from(session.method_of(frame.method).max_stack())
            + 2 * frame.locks.len()
            + INTERPRETER_FRAME_WORDS
    };
    code.states.iter().map(|state| 8 * state.frames.iter().map(words).sum::<usize>() as u32).max().unwrap_or(0)
}
