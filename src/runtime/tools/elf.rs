//! The object file that describes one symbol to GDB. It holds no code, which GDB reads from the process.

use object::write::elf::{FileHeader, SectionHeader, Sym, Writer};
use object::{Endianness, elf};

use super::{Symbol, dwarf};

const ALIGNMENT: u64 = 8;

pub(super) fn object_file(symbol: &Symbol, address: u64) -> Vec<u8> {
    let mut sections = dwarf::sections(symbol, address);
    sections.push((".eh_frame", symbol.unwinding.eh_frame(address, symbol.size, gimli::DW_EH_PE_absptr).0));
    let mut file = Vec::new();
    write(&mut file, symbol, address, &sections).expect("an object file that can be encoded");
    file
}

fn write(file: &mut Vec<u8>, symbol: &Symbol, address: u64, sections: &[(&str, Vec<u8>)]) -> object::write::Result<()> {
    let mut writer = Writer::new(Endianness::Little, true, file);
    writer.reserve_file_header();
    let (text_name, text) = (writer.add_section_name(b".text"), writer.reserve_section_index());
    let mut places = Vec::new();
    for (name, bytes) in sections {
        writer.reserve_section_index();
        places.push((writer.add_section_name(name.as_bytes()), writer.reserve(bytes.len() as u64, ALIGNMENT)));
    }
    let name = writer.add_string(symbol.name.as_bytes());
    writer.reserve_symbol_index(Some(text));
    writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab()?;
    writer.reserve_shstrtab()?;
    writer.reserve_section_headers();

    writer.write_file_header(&FileHeader { e_type: elf::ET_EXEC, e_machine: elf::EM_X86_64, ..Default::default() })?;
    for (_, bytes) in sections {
        writer.write_align(ALIGNMENT);
        writer.write(bytes);
    }
    writer.write_null_symbol();
    writer.write_symbol(&Sym {
        section: Some(text.0),
        st_name: writer.string_offset(Some(name)),
        st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_FUNC),
        st_value: address,
        st_size: symbol.size.into(),
        st_other: Default::default(),
        st_shndx: Default::default(),
    });
    writer.write_strtab();
    writer.write_shstrtab();

    writer.write_null_section_header();
    writer.write_section_header(&SectionHeader {
        sh_name: writer.section_name_offset(Some(text_name)),
        sh_type: elf::SHT_NOBITS,
        sh_flags: elf::SHF_ALLOC | elf::SHF_EXECINSTR,
        sh_addr: address,
        sh_size: symbol.size.into(),
        ..Default::default()
    });
    for ((_, bytes), (name, offset)) in sections.iter().zip(places) {
        writer.write_section_header(&SectionHeader {
            sh_name: writer.section_name_offset(Some(name)),
            sh_type: elf::SHT_PROGBITS,
            sh_offset: offset,
            sh_size: bytes.len() as u64,
            ..Default::default()
        });
    }
    writer.write_symtab_section_header(1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(())
}
