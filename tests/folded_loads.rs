//! A load that is folded into its user still runs only once, since another thread may store in between.

use iced_x86::{Decoder, DecoderOptions, OpKind};
use seaway::testing::Subject;

#[test]
fn an_int_that_is_widened_both_ways_is_loaded_once() {
    let source = "
        class Cell
        field Cell::value: int
        object &cell: Cell
        graph f(): long
          value = Load(Cell::value) &cell
          signed = Convert(long) value
          unsigned = And signed, 4294967295L
          both = Mul signed, unsigned
          Return both";
    let code = Subject::parse(source).unwrap().compile().unwrap();
    let instructions = Decoder::new(64, &code.code[..code.instruction_bytes as usize], DecoderOptions::NONE);
    let loads = instructions.into_iter().filter(|instruction| {
        instruction.op1_kind() == OpKind::Memory && instruction.memory_size().size() == size_of::<i32>()
    });
    assert_eq!(loads.count(), 1);
}
