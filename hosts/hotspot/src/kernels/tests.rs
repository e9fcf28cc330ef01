//! Both versions of the kernels against plain loops, on ranges that end where memory does.

use std::ffi::c_void;
use std::mem::transmute;

use seaway::host::Isa;

use super::*;

const PAGE: usize = 4096;
const LONGEST: usize = 140;

/// A page, before one that faults.
struct Fenced(*mut u8);

impl Fenced {
    fn new() -> Self {
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the mapping is new, and lives until the test ends.
        unsafe {
            let start = libc::mmap(std::ptr::null_mut(), 2 * PAGE, access, flags, -1, 0).cast::<u8>();
            assert_eq!(libc::mprotect(start.add(PAGE).cast::<c_void>(), PAGE, libc::PROT_NONE), 0);
            Self(start)
        }
    }

    /// Puts characters of `width` bytes at the end of the page. All before them is 0xff.
    fn hold(&mut self, text: &[u16], width: usize) -> &mut [u8] {
        // SAFETY: the page is this value's.
        let page = unsafe { std::slice::from_raw_parts_mut(self.0, PAGE) };
        page.fill(0xff);
        let held = &mut page[PAGE - text.len() * width..];
        held.chunks_mut(width).zip(text).for_each(|(to, from)| to.copy_from_slice(&from.to_le_bytes()[..width]));
        held
    }
}

/// The arguments must be the kernel's. It ignores those that are left over.
fn call(kernel: Kernel, isa: Isa, arguments: &[usize]) -> i32 {
    type Function = extern "C" fn(usize, usize, usize, usize, usize) -> i32;
    let [a, b, c, d, e] = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
    // SAFETY: all kernels take integers and pointers, and the tests give them ranges that exist.
    unsafe { transmute::<*const (), Function>(kernel.entry(isa))(a, b, c, d, e) }
}

/// Runs `check` on text of each length that has `odd` in each place or nowhere, with the index of that.
fn for_each_text(odd: u16, mut check: impl FnMut(Isa, &[u16], usize)) {
    for isa in [Isa::Sse42, Isa::native()] {
        for (length, place) in (0..=LONGEST).flat_map(|length| (0..=length).map(move |place| (length, place))) {
            let text: Vec<_> = (0..length).map(|index| if index == place { odd } else { letter(index) }).collect();
            check(isa, &text, place);
        }
    }
}

fn letter(index: usize) -> u16 {
    0x61 + u16::from(index.is_multiple_of(3))
}

fn address(bytes: &mut [u8]) -> usize {
    bytes.as_mut_ptr().expose_provenance()
}

#[test]
fn comparisons_find_the_first_difference() {
    let (mut first, mut second) = (Fenced::new(), Fenced::new());
    let kernels = [
        (compare_latin1(), 1, 1),
        (compare_utf16(), 2, 2),
        (compare_latin1_to_utf16(), 1, 2),
        (compare_utf16_to_latin1(), 2, 1),
    ];
    for_each_text(0xe9, |isa, text, place| {
        let (count, plain) = (text.len(), Vec::from_iter((0..text.len()).map(letter)));
        let difference = text.get(place).map_or(0, |&odd| i32::from(odd) - i32::from(letter(place)));
        for (kernel, a, b) in kernels {
            let [a, b] = [first.hold(text, a), second.hold(&plain, b)].map(address);
            assert_eq!(call(kernel, isa, &[a, count, b, count]), difference, "{} {count} {place}", kernel.name);
        }
        let [a, b] = [first.hold(text, 1), second.hold(&plain, 1)].map(address);
        assert_eq!(call(equal(), isa, &[a, b, count]), i32::from(place == count));
        assert_eq!(call(count_positives(), isa, &[a, count]), place as i32);
    });
}

#[test]
fn searches_find_the_first_match() {
    let (mut first, mut second) = (Fenced::new(), Fenced::new());
    let kernels = [
        ([find_latin1(), find_in_short_latin1(), find_latin1_char()], 1, 1),
        ([find_utf16(), find_in_short_utf16(), find_utf16_char()], 2, 2),
        ([find_latin1_in_utf16(), find_latin1_in_short_utf16(), find_utf16_char()], 2, 1),
    ];
    for_each_text(0xff, |isa, text, place| {
        let (count, wanted) =
            (text.len(), [letter(place + 1), letter(place + 2), 0xff, letter(place + 1), letter(place + 2)]);
        let wanted = &wanted[count % 3..3 + place % 3];
        let found = text.windows(wanted.len()).position(|part| part == wanted).map_or(-1, |index| index as i32 + 7);
        for ([any, short, character], width, wanted_width) in kernels {
            let [a, b] = [first.hold(text, width), second.hold(wanted, wanted_width)].map(address);
            for kernel in [any].into_iter().chain((count * width <= SHORT_BYTES).then_some(short)) {
                assert_eq!(
                    call(kernel, isa, &[a, count, 7, b, wanted.len()]),
                    found,
                    "{} {count} {place}",
                    kernel.name
                );
            }
            assert_eq!(call(character, isa, &[a, count, 0, 0xff]), if place < count { place as i32 } else { -1 });
        }
    });
}

#[test]
fn conversions_write_just_what_they_convert() {
    let (mut first, mut second) = (Fenced::new(), Fenced::new());
    for_each_text(0x80, |isa, text, place| {
        let count = text.len();
        let (from, to) = (address(first.hold(text, 2)), second.hold(&vec![0; count], 1));
        assert_eq!(call(compress(), isa, &[from, address(to), count, 0xff80]), place as i32);
        assert!(
            to.iter().enumerate().all(|(index, &byte)| u16::from(byte) == if index < place { text[index] } else { 0 })
        );

        let (from, to) = (address(first.hold(text, 1)), second.hold(&vec![1; count], 2));
        call(inflate(), isa, &[from, address(to), count]);
        assert_eq!(to, first.hold(text, 2));

        let to = second.hold(text, 2);
        call(fill(), isa, &[address(to), 2 * place, 0x0102_0102_0102_0102]);
        assert_eq!(to, first.hold(&[&vec![0x102; place], &text[place..]].concat(), 2));
    });
}

#[test]
fn hashes_extend_signs_as_their_elements_do() {
    let mut memory = Fenced::new();
    type Widening = fn(u16) -> i32;
    let kernels: [(_, _, Widening); 4] = [
        (hash_unsigned_bytes(), 1, |unit| (unit as u8).into()),
        (hash_bytes(), 1, |unit| (unit as i8).into()),
        (hash_chars(), 2, i32::from),
        (hash_shorts(), 2, |unit| (unit as i16).into()),
    ];
    for_each_text(0x9abc, |isa, text, _| {
        for (kernel, width, value) in kernels {
            let hash = text.iter().fold(5i32, |hash, &unit| hash.wrapping_mul(31).wrapping_add(value(unit)));
            assert_eq!(call(kernel, isa, &[address(memory.hold(text, width)), text.len(), 5]), hash, "{}", kernel.name);
        }
    });
}
