//! The builtins that search, compare, hash, convert and fill the arrays of strings and of `Arrays`.

use std::sync::Arc;

use seaway::host::JavaKind::{self, Byte, Char};
use seaway::host::Kind;
use seaway::ir::{Access, Builder, Cond, Fence, HelperEffect, Layout, NodeId, Op, Probability, RefType, Type};
use seaway::lowering::ArrayRange;
use serde::{Deserialize, Serialize};

use super::builtins::{bet, bet_non_null, may_bet, type_of};
use super::short_search::ShortSearch;
use super::{Lowerer, helper};
use crate::kernels::{self, Kernel};

/// Arrays of up to this many bytes are compared without a call.
const SHORT_BYTES: i64 = 16;
const ANY_INT: [i32; 2] = [i32::MIN, i32::MAX];
const INDEX: [i32; 2] = [-1, i32::MAX - 1];

/// How an array holds its characters or numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Coding {
    Elements(JavaKind),
    /// Two bytes of a `byte[]` for each character.
    Utf16,
}

use Coding::{Elements, Utf16};

const LATIN1: Coding = Elements(Byte);

impl Coding {
    fn unit(self) -> JavaKind {
        if let Elements(kind) = self { kind } else { Char }
    }

    /// That of the first `byte[]` or `char[]` in `parameters`, where bytes are pairs.
    fn of_characters(parameters: &str) -> Self {
        if parameters.split('[').nth(1).is_some_and(|rest| rest.starts_with('C')) { Elements(Char) } else { Utf16 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Text {
    GetChar,
    PutChar,
    StringEquals,
    ArraysEquals(JavaKind),
    Compare(Coding, Coding),
    FindChar(Coding),
    /// The coding of the text, and of what is looked for.
    Find(Coding, Coding),
    CountPositives,
    Inflate(Coding),
    /// It stops at a character with any of these bits.
    Compress(Coding, u16),
    ToBytes,
    GetChars,
    Hash,
    Fill(JavaKind),
}

/// `count` units of an array, from `start` on.
#[derive(Clone, Copy)]
struct Span {
    array: NodeId,
    coding: Coding,
    start: NodeId,
    count: NodeId,
}

impl Text {
    /// `class` is a simple name, and the method is one of the VM's intrinsics.
    pub fn of(class: &str, name: &str, descriptor: &str) -> Option<Self> {
        let own = if class == "StringLatin1" { LATIN1 } else { Utf16 };
        Some(match (class, name) {
            ("StringUTF16", "getChar") => Self::GetChar,
            ("StringUTF16", "putChar") => Self::PutChar,
            ("StringUTF16", "toBytes") => Self::ToBytes,
            ("StringUTF16", "getChars") => Self::GetChars,
            ("StringLatin1", "equals") => Self::StringEquals,
            ("Arrays", "equals") => Self::ArraysEquals(if descriptor.starts_with("([C") { Char } else { Byte }),
            ("StringLatin1" | "StringUTF16", "compareTo") => Self::Compare(own, own),
            ("StringLatin1", "compareToUTF16") => Self::Compare(LATIN1, Utf16),
            ("StringUTF16", "compareToLatin1") => Self::Compare(Utf16, LATIN1),
            ("StringLatin1" | "StringUTF16", "indexOfChar") => Self::FindChar(own),
            ("StringLatin1" | "StringUTF16", "indexOf") => Self::Find(own, own),
            ("StringUTF16", "indexOfLatin1") => Self::Find(Utf16, LATIN1),
            ("StringCoding", "countPositives") => Self::CountPositives,
            ("StringLatin1", "inflate") => Self::Inflate(Coding::of_characters(descriptor.strip_prefix("([B")?)),
            ("StringUTF16", "compress") | (_, "implEncodeISOArray") => {
                Self::Compress(Coding::of_characters(descriptor), !0xff)
            }
            ("StringCoding", "implEncodeAsciiArray") => Self::Compress(Elements(Char), !0x7f),
            ("ArraysSupport", "vectorizedHashCode") => Self::Hash,
            _ => return None,
        })
    }

    pub fn has_effect(self) -> bool {
        matches!(self, Self::PutChar | Self::Inflate(_) | Self::Compress(..) | Self::GetChars | Self::Fill(_))
    }
}

/// The array of a string, which is never null.
fn trusted(b: &mut Builder<'_>, array: NodeId) -> NodeId {
    b.cast(array, Type::Ref(RefType::NON_NULL))
}

fn length_of(b: &mut Builder<'_>, array: NodeId, coding: Coding) -> NodeId {
    let length = b.pure(Op::ArrayLength, &[array]);
    b.with_constant(Op::Shr, length, (coding == Utf16).into())
}

/// Bets that each span lies within its array.
fn bet_within<const N: usize>(b: &mut Builder<'_>, spans: [Span; N]) -> [Span; N] {
    let spans = spans.map(|span| Span { array: bet_non_null(b, span.array), ..span });
    let ranges = spans.map(|span| (span.start, span.count, length_of(b, span.array, span.coding)));
    let overruns = b.overruns(&ranges);
    bet(b, overruns, false);
    spans
}

impl Lowerer<'_> {
    pub(super) fn call_kernel(
        &self,
        b: &mut Builder<'_>,
        kernel: Kernel,
        effect: HelperEffect,
        result: Option<Kind>,
        arguments: &[NodeId],
    ) -> NodeId {
        let address = self.address(kernel.name, kernel.entry(self.facts.machine.isa));
        b.call_helper(&helper(kernel.name, address, effect, result), arguments)
    }

    /// Calls a kernel that only reads, and gives an int from `low` to `high`.
    fn ask_kernel(&self, b: &mut Builder<'_>, kernel: Kernel, arguments: &[NodeId], [low, high]: [i32; 2]) -> NodeId {
        let answer = self.call_kernel(b, kernel, HelperEffect::Leaf, Some(Kind::Int), arguments);
        b.cast(answer, Type::ints(low, high))
    }

    fn span_address(&self, b: &mut Builder<'_>, Span { array, coding, start, .. }: Span) -> NodeId {
        self.element_address(b, coding.unit(), ArrayRange { array, start })
    }

    fn checked_addresses<const N: usize>(&self, b: &mut Builder<'_>, spans: [Span; N]) -> [NodeId; N] {
        bet_within(b, spans).map(|span| self.span_address(b, span))
    }

    fn whole(b: &mut Builder<'_>, array: NodeId, coding: Coding) -> Span {
        Span { array, coding, start: b.int(0), count: length_of(b, array, coding) }
    }

    fn whole_strings(b: &mut Builder<'_>, arrays: &[NodeId], codings: [Coding; 2]) -> [Span; 2] {
        [0, 1].map(|index| {
            let array = trusted(b, arrays[index]);
            Self::whole(b, array, codings[index])
        })
    }

    pub(super) fn build_text(&self, b: &mut Builder<'_>, text: Text, arguments: &[NodeId]) -> Option<NodeId> {
        let span = |array: NodeId, coding: Coding, start: NodeId, count: NodeId| Span { array, coding, start, count };
        if !matches!(text, Text::GetChar | Text::PutChar | Text::StringEquals | Text::Compare(..)) {
            may_bet(b)?;
        }
        Some(match (text, arguments) {
            (Text::GetChar | Text::PutChar, &[array, index, ref stored @ ..]) => {
                let layout = Layout { offset: self.element_offset(Byte), shift: 1, compressed: false };
                let access = Access { kind: Char, layout: Some(layout), ..Access::element(Byte) };
                // A long index is never taken for one that a range check of the bytes has made safe.
                let (array, index) = (trusted(b, array), b.zero_extend(index));
                match stored.first() {
                    Some(&character) => b.store(access, array, Some(index), character),
                    None => b.append(Op::Load(access), &[b.control, array, index]),
                }
            }
            (Text::StringEquals, _) => {
                let strings = Self::whole_strings(b, arguments, [LATIN1; 2]);
                self.equal(b, strings)
            }
            (Text::ArraysEquals(element), &[first, second]) => {
                let arrays = [first, second].map(|array| bet_non_null(b, array));
                let spans = arrays.map(|array| Self::whole(b, array, Elements(element)));
                self.equal(b, spans)
            }
            (Text::Compare(first, second), _) => {
                let kernel = match (first, second) {
                    (Utf16, Utf16) => kernels::compare_utf16(),
                    (Utf16, _) => kernels::compare_utf16_to_latin1(),
                    (_, Utf16) => kernels::compare_latin1_to_utf16(),
                    _ => kernels::compare_latin1(),
                };
                let strings = Self::whole_strings(b, arguments, [first, second]);
                let operands = strings.map(|string| [self.span_address(b, string), string.count]);
                self.ask_kernel(b, kernel, operands.as_flattened(), ANY_INT)
            }
            (Text::FindChar(coding), &[array, wanted, start, end]) => {
                let kernel = if coding == Utf16 { kernels::find_utf16_char() } else { kernels::find_latin1_char() };
                let count = b.pure(Op::Sub, &[end, start]);
                let [text] = self.checked_addresses(b, [span(array, coding, start, count)]);
                self.ask_kernel(b, kernel, &[text, count, start, wanted], INDEX)
            }
            (Text::Find(coding, wanted_coding), _) => {
                let [text, wanted] = match *arguments {
                    [text, end, wanted, length, start] => {
                        let is_empty = b.with_constant(Op::Cmp(Cond::Eq), length, 0);
                        bet(b, is_empty, false);
                        let (count, zero) = (b.pure(Op::Sub, &[end, start]), b.int(0));
                        bet_within(b, [span(text, coding, start, count), span(wanted, wanted_coding, zero, length)])
                    }
                    _ => Self::whole_strings(b, arguments, [coding, wanted_coding]),
                };
                self.find(b, text, wanted)
            }
            (Text::CountPositives, &[array, start, count]) => {
                let [bytes] = self.checked_addresses(b, [span(array, LATIN1, start, count)]);
                self.ask_kernel(b, kernels::count_positives(), &[bytes, count], [0, i32::MAX])
            }
            (Text::Inflate(coding), &[source, from, target, to, count]) => {
                let spans = [span(source, LATIN1, from, count), span(target, coding, to, count)];
                let [from, to] = self.checked_addresses(b, spans);
                self.call_kernel(b, kernels::inflate(), HelperEffect::HeapLeaf, None, &[from, to, count])
            }
            (Text::Compress(coding, forbidden), &[source, from, target, to, count]) => {
                let spans = [span(source, coding, from, count), span(target, LATIN1, to, count)];
                let [from, to] = self.checked_addresses(b, spans);
                let arguments = [from, to, count, b.int(forbidden.into())];
                self.call_kernel(b, kernels::compress(), HelperEffect::HeapLeaf, Some(Kind::Int), &arguments)
            }
            (Text::GetChars, &[source, from, end, target, to]) => {
                let count = b.pure(Op::Sub, &[end, from]);
                let spans = [span(source, Utf16, from, count), span(target, Elements(Char), to, count)];
                let spans = bet_within(b, spans);
                self.move_characters(b, spans)
            }
            (Text::ToBytes, &[source, from, count]) => {
                let class = b.world.primitive_array_class(Byte)?;
                let [source] = bet_within(b, [span(source, Elements(Char), from, count)]);
                let is_huge = b.with_constant(Op::Ushr, count, 29);
                bet(b, is_huge, false);
                let bytes = b.with_constant(Op::Shl, count, 1);
                let (array, start) = (self.uncleared_array(b, class, bytes), b.int(0));
                self.move_characters(b, [source, span(array, Utf16, start, count)]);
                array
            }
            (Text::Hash, &[array, start, count, initial, basic_type]) => {
                let element = b.world.class(type_of(b, array).class?).shape.element_kind()?;
                // These are the numbers of `newarray`, with that of booleans for bytes without a sign.
                let (coding, kernel) = match (b.graph.integer(basic_type)?, element) {
                    (4, Byte) => (LATIN1, kernels::hash_unsigned_bytes()),
                    (5, Byte) => (Utf16, kernels::hash_chars()),
                    (5, Char) => (Elements(Char), kernels::hash_chars()),
                    (8, Byte) => (LATIN1, kernels::hash_bytes()),
                    (9, JavaKind::Short) => (Elements(element), kernels::hash_shorts()),
                    (10, JavaKind::Int) => (Elements(element), kernels::hash_ints()),
                    _ => return None,
                };
                let [elements] = self.checked_addresses(b, [span(array, coding, start, count)]);
                self.ask_kernel(b, kernel, &[elements, count, initial], ANY_INT)
            }
            (Text::Fill(element), &[array, ref range @ .., value]) => {
                let array = bet_non_null(b, array);
                let filled = match *range {
                    [start, end] => {
                        Span { count: b.pure(Op::Sub, &[end, start]), ..span(array, Elements(element), start, end) }
                    }
                    _ => Self::whole(b, array, Elements(element)),
                };
                let [to] = self.checked_addresses(b, [filled]);
                let arguments = [to, self.bytes_of(b, element, filled.count), repeated(b, element, value)];
                self.call_kernel(b, kernels::fill(), HelperEffect::HeapLeaf, None, &arguments)
            }
            _ => return None,
        })
    }

    /// The first index of `wanted` in the array of `text`, or -1.
    fn find(&self, b: &mut Builder<'_>, text: Span, wanted: Span) -> NodeId {
        let [in_short, in_any] = match (text.coding, wanted.coding) {
            (Utf16, Utf16) => [kernels::find_in_short_utf16(), kernels::find_utf16()],
            (Utf16, _) => [kernels::find_latin1_in_short_utf16(), kernels::find_latin1_in_utf16()],
            _ => [kernels::find_in_short_latin1(), kernels::find_latin1()],
        };
        let [from, pattern] = [text, wanted].map(|span| self.span_address(b, span));
        let by_kernel = |b: &mut Builder<'_>| {
            let operands = [from, text.count, text.start, pattern, wanted.count];
            let most = kernels::SHORT_BYTES as i64 >> self.element_shift(text.coding.unit());
            let is_short = b.with_constant(Op::Cmp(Cond::Lt), text.count, most + 1);
            let ask = |kernel: Kernel| move |b: &mut Builder<'_>| self.ask_kernel(b, kernel, &operands, INDEX);
            b.choose(is_short, Probability::EVEN, ask(in_short), ask(in_any))
        };
        // A vector that ends with an empty string must still lie in its array.
        if text.coding == Utf16 || self.element_offset(Byte) < ShortSearch::BYTES {
            return by_kernel(b);
        }
        let in_line = |b: &mut Builder<'_>| {
            let place = b.sequence(Arc::new(ShortSearch), &[from, text.count, pattern, wanted.count]);
            let last_place = b.pure(Op::Sub, &[text.count, wanted.count]);
            let choice = [b.compare(Cond::Lt, last_place, place), b.int(-1), b.pure(Op::Add, &[text.start, place])];
            b.pure(Op::Select, &choice)
        };
        let longest = b.pure(Op::Max, &[text.count, wanted.count]);
        let fits = b.with_constant(Op::Cmp(Cond::Lt), longest, (ShortSearch::BYTES + 1).into());
        b.choose(fits, Probability::EVEN, in_line, by_kernel)
    }

    fn move_characters(&self, b: &mut Builder<'_>, spans: [Span; 2]) -> NodeId {
        b.append(Op::Fence(Fence::Compiler), &[]);
        let [from, to] = spans.map(|span| self.span_address(b, span));
        self.move_elements(b, Char, from, to, spans[0].count);
        b.append(Op::Fence(Fence::Compiler), &[])
    }

    /// Whether two whole arrays of one class are equal.
    fn equal(&self, b: &mut Builder<'_>, spans: [Span; 2]) -> NodeId {
        let element = spans[0].coding.unit();
        let is_as_long = b.compare(Cond::Eq, spans[0].count, spans[1].count);
        // The length of a constant, if there is one, settles which way is taken.
        let count = if b.graph.integer(spans[1].count).is_some() { spans[1].count } else { spans[0].count };
        let bytes = self.bytes_of(b, element, count);
        // Two words cover a short array. If they start before its elements, they hold its length and, unless headers
        // are compact, its class, and both are the same in the other array.
        let least = if self.config.has_compact_headers { 4 } else { 0 };
        let in_line = |b: &mut Builder<'_>| {
            let word = Access::raw(JavaKind::Long, self.element_offset(element) - 8);
            let eight = b.int(8);
            let last = b.pure(Op::Convert(Kind::Int), &[bytes]);
            let differences = [b.pure(Op::Min, &[last, eight]), last].map(|end| {
                let words = spans.map(|span| b.load(word, span.array, Some(end)));
                b.pure(Op::Xor, &words)
            });
            let difference = b.pure(Op::Or, &differences);
            b.with_constant(Op::Cmp(Cond::Eq), difference, 0)
        };
        let by_kernel = |b: &mut Builder<'_>| {
            let [first, second] = spans.map(|span| self.span_address(b, span));
            self.ask_kernel(b, kernels::equal(), &[first, second, bytes], [0, 1])
        };
        let by_contents = |b: &mut Builder<'_>| {
            let excess = b.with_constant(Op::Sub, bytes, least);
            let is_short = b.with_constant(Op::Cmp(Cond::Below), excess, SHORT_BYTES - least + 1);
            b.choose(is_short, Probability::new(0.8), in_line, by_kernel)
        };
        b.choose(is_as_long, Probability::EVEN, by_contents, |b| b.int(0))
    }
}

/// A long that is full of the bits of an element.
fn repeated(b: &mut Builder<'_>, element: JavaKind, value: NodeId) -> NodeId {
    let value = if element == JavaKind::Boolean { b.narrowed(value, element) } else { value };
    let bits = if b.graph.kind(value).is_float() { b.pure(Op::Reinterpret, &[value]) } else { value };
    if b.graph.kind(bits) == Kind::Long {
        return bits;
    }
    let (wide, mask) = (b.pure(Op::Convert(Kind::Long), &[bits]), (1u64 << (8 * element.bytes(0))) - 1);
    let single = b.with_constant(Op::And, wide, mask as i64);
    b.with_constant(Op::Mul, single, (u64::MAX / mask) as i64)
}
