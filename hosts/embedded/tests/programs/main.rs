//! Whole programs, run in every mode and compared with the JDK's interpreter.

mod bytecode;
mod harness;
mod launching;
mod linking;

use harness::Program;
use seaway_embedded::Mode;

#[test]
fn null_receivers_throw_with_helpful_messages() {
    Program::named("NullReceiver").check();
}

#[test]
fn boxes_are_identical_only_inside_their_caches() {
    Program::named("BoxIdentity").check();
}

#[test]
fn erased_casts_and_subtype_tests() {
    Program::named("TypeChecks").check();
}

#[test]
fn the_vms_exceptions_have_their_messages() {
    for run in Program::named("VmExceptions").check() {
        assert!(run.stdout.starts_with("0: java.lang.ArithmeticException: / by zero\n"));
    }
}

#[test]
fn an_unloaded_class_traps_once_and_the_method_is_recompiled() {
    let program = Program::named("Unloaded");
    program.check();
    let run = program.run_compiling_only("Unloaded::pick", Mode::Compile);
    assert_eq!(run.history("Unloaded::pick"), ["compiled", "invalidated", "trapped at bci 11: unloaded", "compiled"]);
}

#[test]
fn a_late_subclass_invalidates_a_live_frame() {
    let program = Program::named("LateSubclass");
    program.check();
    // With the replacement out of line, the frame of `sum` is waiting for a call when the class appears.
    let run = program.run_compiling_only("LateSubclass::sum", Mode::Mixed);
    assert_eq!(run.stdout, "10000 5005 10000\n");
    assert_eq!(run.history("LateSubclass::sum")[..2], ["compiled", "invalidated"]);
}

#[test]
fn loops_are_entered_with_locks_held() {
    let [run, _] = Program::named("LockedLoops").check();
    for method in ["LockedLoops::returning", "LockedLoops::throwing"] {
        assert!(run.history(method)[0].starts_with("compiled from bci"), "{:?}", run.history(method));
    }
}

#[test]
fn stack_traces_do_not_show_compilation() {
    Program::named("StackTraces").check();
}

#[test]
fn heap_and_stack_run_out_and_recover() {
    Program::named("Exhaustion").check();
}

#[test]
fn lambdas_records_enums_and_pattern_switches() {
    Program::named("DynamicSites").check();
}

#[test]
fn classes_are_initialized_in_order_and_fail_for_good() {
    Program::named("Initialization").check();
}

#[test]
fn calls_of_every_sort() {
    Program::named("Dispatch").check();
}

#[test]
fn natives_that_compiled_code_runs_itself() {
    Program::named("Intrinsics").check();
}

#[test]
fn exit_runs_no_handlers() {
    Program::named("Exit").check();
}

#[test]
fn old_objects_keep_young_ones_alive() {
    let program = Program::named("Generations");
    let [run, _] = program.check();
    assert!(run.outcome.minor_collections > 0);
    let forced = program.run(|options| options.collect_every = std::num::NonZeroU32::new(2)).unwrap().outcome;
    assert!(forced.minor_collections > 30_000 && forced.full_collections > 0, "{forced:?}");
}
