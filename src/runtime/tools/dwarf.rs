//! Source lines and inlined calls, as DWARF.

use std::iter::successors;
use std::ops;

use gimli::write::{
    Address, AttributeValue as Value, DwarfUnit, EndianVec, Error, LineProgram, LineString, Range, RangeList, Sections,
    UnitEntryId,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};

use super::Symbol;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

/// The names and contents of the debugging sections for `symbol` at `address`.
pub(super) fn sections(symbol: &Symbol, address: u64) -> Vec<(&'static str, Vec<u8>)> {
    let Some((root, _)) = symbol.scopes.first() else { return Vec::new() };
    let mut dwarf = DwarfUnit::new(ENCODING);
    dwarf.unit.line_program = line_program(symbol, address, &root.file);

    let unit = dwarf.unit.root();
    let function = dwarf.unit.add(unit, gimli::DW_TAG_subprogram);
    for (id, name) in [(unit, &root.file), (function, &symbol.name)] {
        let entry = dwarf.unit.get_mut(id);
        entry.set(gimli::DW_AT_name, Value::String(name.clone().into()));
        entry.set(gimli::DW_AT_low_pc, Value::Address(Address::Constant(address)));
        entry.set(gimli::DW_AT_high_pc, Value::Udata(symbol.size.into()));
    }
    // GDB takes Java for C++, and would add parameters to the names.
    dwarf.unit.get_mut(unit).set(gimli::DW_AT_language, Value::Language(gimli::DW_LANG_C));
    dwarf.unit.get_mut(function).set(gimli::DW_AT_external, Value::Flag(true));
    add_inlined_calls(&mut dwarf, symbol, function);

    let (mut sections, mut written) = (Sections::new(EndianVec::new(LittleEndian)), Vec::new());
    let collect = |id: gimli::SectionId, section: &mut EndianVec<_>| {
        written.push((id.name(), section.take()));
        Ok::<_, Error>(())
    };
    dwarf.write(&mut sections).and_then(|()| sections.for_each_mut(collect)).expect("DWARF that can be encoded");
    written.retain(|(_, bytes)| !bytes.is_empty());
    written
}

fn text(text: &str) -> LineString {
    LineString::String(text.into())
}

fn line_program(symbol: &Symbol, address: u64, file: &str) -> LineProgram {
    let mut program = LineProgram::new(ENCODING, LineEncoding::default(), text("."), None, text(file), None);
    program.begin_sequence(Some(Address::Constant(address)));
    for (pc, (file, line)) in symbol.lines() {
        let file = program.add_file(text(file), program.default_directory(), None);
        let row = program.row();
        (row.address_offset, row.file, row.line) = (pc.into(), file, line.into());
        program.generate_row();
    }
    program.end_sequence(symbol.size.into());
    program
}

/// The instructions of each scope, with those of the calls inlined into it.
fn ranges_of_scopes(symbol: &Symbol) -> Vec<Vec<ops::Range<u32>>> {
    let mut ranges = vec![Vec::<ops::Range<u32>>::new(); symbol.scopes.len()];
    for (run, position) in symbol.runs() {
        for position in successors(Some(position), |position| symbol.scopes[position.scope as usize].1) {
            let ranges = &mut ranges[position.scope as usize];
            match ranges.last_mut().filter(|last| last.end == run.start) {
                Some(last) => last.end = run.end,
                None => ranges.push(run.clone()),
            }
        }
    }
    ranges
}

fn add_inlined_calls(dwarf: &mut DwarfUnit, symbol: &Symbol, function: UnitEntryId) {
    let unit = &mut dwarf.unit;
    // A scope comes after that of its caller.
    let mut entries = vec![function; symbol.scopes.len()];
    for (index, ((method, call), ranges)) in symbol.scopes.iter().zip(ranges_of_scopes(symbol)).enumerate() {
        let Some(call) = call.filter(|_| !ranges.is_empty()) else { continue };
        let origin = unit.add(unit.root(), gimli::DW_TAG_subprogram);
        unit.get_mut(origin).set(gimli::DW_AT_name, Value::String(method.name.clone().into()));
        unit.get_mut(origin).set(gimli::DW_AT_inline, Value::Inline(gimli::DW_INL_inlined));

        let offsets = |range: ops::Range<u32>| Range::OffsetPair { begin: range.start.into(), end: range.end.into() };
        let ranges = unit.ranges.add(RangeList(ranges.into_iter().map(offsets).collect()));
        let (file, line) = symbol.line(call);
        let file = unit.line_program.add_file(text(file), unit.line_program.default_directory(), None);
        entries[index] = unit.add(entries[call.scope as usize], gimli::DW_TAG_inlined_subroutine);
        let entry = unit.get_mut(entries[index]);
        entry.set(gimli::DW_AT_abstract_origin, Value::UnitRef(origin));
        entry.set(gimli::DW_AT_ranges, Value::RangeListRef(ranges));
        entry.set(gimli::DW_AT_call_file, Value::FileIndex(Some(file)));
        entry.set(gimli::DW_AT_call_line, Value::Udata(line.into()));
    }
}
