//! Null checks and zero checks in emitted code: explicit with a stub, or implicit where the host takes faults.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind};
use seaway::host::{CompiledMethod, Reason, SafepointKind, World};
use seaway::inspect::disassembly;
use seaway::testing::Subject;

const PAGE: u32 = 4096;

struct Emitted {
    code: CompiledMethod,
    instructions: Vec<Instruction>,
    text: String,
}

impl Emitted {
    fn new(source: &str, implicit_check_limit: Option<u32>) -> Self {
        let mut subject = Subject::parse(source).unwrap();
        subject.machine.implicit_check_limit = implicit_check_limit;
        let code = subject.compile().unwrap();
        let bytes = &code.code[..code.instruction_bytes as usize];
        let instructions = Decoder::new(64, bytes, DecoderOptions::NONE).into_iter().collect();
        Self { text: disassembly(&code, &World::new(&subject.declarations)), code, instructions }
    }

    /// The instructions from `pc` on.
    fn from(&self, pc: u32) -> &[Instruction] {
        &self.instructions[self.instructions.binary_search_by_key(&pc, Instruction::ip32).expect(&self.text)..]
    }

    /// What runs from `pc` on, up to and including the first call, return or conditional branch.
    fn straight_line(&self, pc: u32) -> impl Iterator<Item = Instruction> {
        std::iter::successors(Some(self.from(pc)[0]), |last| match last.mnemonic() {
            Mnemonic::Jmp => {
                (last.op0_kind() == OpKind::NearBranch64).then(|| self.from(last.near_branch64() as u32)[0])
            }
            Mnemonic::Call | Mnemonic::Ret => None,
            _ => (last.op0_kind() != OpKind::NearBranch64).then(|| self.from(last.next_ip32())[0]),
        })
    }

    /// The reason of the trap that the code at `pc` runs straight into.
    fn trap_at(&self, pc: u32) -> Option<Reason> {
        let safepoint = self.code.safepoint_at(self.straight_line(pc).last()?.next_ip32())?;
        if let SafepointKind::Trap(trap) = safepoint.kind { Some(trap.speculation.reason) } else { None }
    }

    fn branches(&self) -> impl Iterator<Item = &Instruction> {
        let is_conditional =
            |instruction: &&Instruction| !matches!(instruction.mnemonic(), Mnemonic::Jmp | Mnemonic::Call);
        self.instructions
            .iter()
            .filter(|instruction| instruction.op0_kind() == OpKind::NearBranch64)
            .filter(is_conditional)
    }

    fn branches_to_trap(&self, reason: Reason) -> bool {
        self.branches().any(|branch| self.trap_at(branch.near_branch64() as u32) == Some(reason))
    }

    fn assert_explicit(&self, reason: Reason) {
        assert!(self.code.implicit_checks.is_empty() && self.branches_to_trap(reason), "{}", self.text);
    }

    /// The instruction of the one implicit check, whose fault leads to a trap for `reason`.
    fn implicit(&self, reason: Reason) -> Instruction {
        let [check] = self.code.implicit_checks[..] else { panic!("{}", self.text) };
        let named = self.code.safepoints[check.safepoint as usize].kind;
        assert!(matches!(named, SafepointKind::Trap(trap) if trap.speculation.reason == reason), "{}", self.text);
        assert!(self.trap_at(check.target) == Some(reason) && !self.branches_to_trap(reason), "{}", self.text);
        self.from(check.pc)[0]
    }
}

fn divisions() -> impl Iterator<Item = String> {
    let graph = |op: &str, (kind, zero): (&str, &str)| {
        format!(
            "graph f(x: {kind}, y: {kind}): {kind}
               is_zero = Cmp(eq) y, {zero}
               Guard(zero_check recompile, false) is_zero
               r = {op} x, y
               Return r"
        )
    };
    ["Div", "Rem"].into_iter().flat_map(move |op| [("int", "0"), ("long", "0L")].map(|kind| graph(op, kind)))
}

/// A graph that checks `cell`, and then has `access`. `Cell::near` lies at offset 8.
fn null_checked(access: &str) -> String {
    format!(
        "class Cell
         field Cell::near: int
         graph f(cell: Cell, x: int): int
           is_null = Cmp(eq) cell, null
           Guard(null_check recompile, false) is_null
           checked = Cast cell : ref Cell non_null
           {access}"
    )
}

const LOAD: &str = "r = Load(Cell::near) checked\n Return r";
const STORE: &str = "Store(Cell::near) checked, _, x\n Return x";

#[test]
fn without_faults_a_check_is_a_branch_to_a_stub() {
    divisions().for_each(|source| Emitted::new(&source, None).assert_explicit(Reason::ZeroCheck));
    for access in [LOAD, STORE] {
        Emitted::new(&null_checked(access), None).assert_explicit(Reason::NullCheck);
    }
}

#[test]
fn an_implicit_zero_check_is_the_division_itself() {
    for source in divisions() {
        let emitted = Emitted::new(&source, Some(PAGE));
        assert_eq!(emitted.implicit(Reason::ZeroCheck).mnemonic(), Mnemonic::Idiv, "{}", emitted.text);
    }
}

/// The least number over -1 would fault too, and be taken for a zero divisor.
#[test]
fn a_divisor_of_minus_one_does_not_reach_the_division() {
    for source in divisions() {
        let emitted = Emitted::new(&source, Some(PAGE));
        let division = emitted.implicit(Reason::ZeroCheck);
        let is_test = |pair: &&[Instruction]| {
            pair[0].mnemonic() == Mnemonic::Cmp
                && pair[0].op0_register() == division.op0_register()
                && pair[0].try_immediate(1).is_ok_and(|value| value as i32 == -1)
                && pair[1].mnemonic() == Mnemonic::Je
        };
        let branch = emitted.instructions.windows(2).find(is_test).expect(&emitted.text)[1];
        let divides = |pc: u32| emitted.straight_line(pc).any(|instruction| instruction.mnemonic() == Mnemonic::Idiv);
        assert!(divides(branch.next_ip32()) && !divides(branch.near_branch64() as u32), "{}", emitted.text);
    }
}

#[test]
fn an_implicit_null_check_is_the_access_itself() {
    for (access, memory_operand) in [(LOAD, 1), (STORE, 0)] {
        let emitted = Emitted::new(&null_checked(access), Some(PAGE));
        let instruction = emitted.implicit(Reason::NullCheck);
        assert_eq!(instruction.op_kind(memory_operand), OpKind::Memory, "{}", emitted.text);
        assert_eq!(instruction.memory_displacement64(), 8, "{}", emitted.text);
    }
}

#[test]
fn an_access_that_might_not_fault_is_no_check() {
    let emitted = Emitted::new(&null_checked(LOAD), Some(8));
    let is_safe = |check: &seaway::host::ImplicitCheck| emitted.from(check.pc)[0].memory_displacement64() < 8;
    assert!(emitted.code.implicit_checks.iter().all(is_safe), "{}", emitted.text);
    assert!(
        emitted.branches_to_trap(Reason::NullCheck) || !emitted.code.implicit_checks.is_empty(),
        "{}",
        emitted.text
    );
}

#[test]
fn the_disassembly_shows_what_the_tables_say() {
    let emitted = Emitted::new(
        "class Cell
         object &cell: Cell
         method callee(ref) static
         graph f(x: int, held: ref): int
           during = State(3 after_call) x, held
           Call(callee next=6) &cell state=during @3
           Guard(unreached reinterpret, true) x @7
           Return x",
        None,
    );
    for part in [
        "; Test::f (ILjava/lang/Object;)I",
        "; object &o1: Cell",
        "; Test::f @3",
        "; safepoint: static call of Test::callee",
        "stack map: {ref [rsp",
        "frame Test::f @3 after_call locals {int [rsp",
        "; safepoint: trap unreached reinterpret at Test::f @7",
        "frame Test::f @6 locals",
        "\nL0:\n",
    ] {
        assert!(emitted.text.contains(part), "{part} is not in\n{}", emitted.text);
    }
}

#[test]
fn any_test_for_null_that_fails_only_once_can_be_implicit() {
    let with = |trap: &str| Emitted::new(&null_checked(LOAD).replace("null_check recompile", trap), Some(PAGE));
    assert_eq!(with("unreached reinterpret").implicit(Reason::Unreached).mnemonic(), Mnemonic::Mov);
    with("unreached none").assert_explicit(Reason::Unreached);
}
