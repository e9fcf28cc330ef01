//! Reads the payloads of ops, by the types of their parts.

use super::Error;
use super::symbols::Symbols;
use super::tokens::{Cursor, Parsed};
use crate::host::{
    Action, ClassId, Classes, Constant, Dispatch, Intrinsic, JavaKind, Methods, ObjectId, Resume, Speculation, Trap,
};
use crate::ir::{
    Access, Boxed, CallId, CallSite, Graph, HelperId, Lanes, Layout, Location, Op, OpInfo, PayloadSource, Probability,
    SequenceId, StateInfo, SwitchId, SwitchTable,
};
use crate::text::words::Keyword;

/// Reads the name of an op and its payload, for a node at the graph's current position.
pub(super) fn op<'s>(cursor: &mut Cursor<'s>, symbols: &Symbols<'s>, graph: &mut Graph) -> Parsed<Op> {
    let (at, name) = (*cursor, cursor.word("an op")?);
    let mut reader = Reader { cursor: cursor.parenthesized()?, symbols, graph, is_first: true };
    let op = Op::with_payload(name, &mut reader)?;
    let op = op.ok_or_else(|| at.unknown("op", name, OpInfo::all().iter().map(|info| info.name)))?;
    if let Op::Lock(depth) | Op::Unlock(depth) = op {
        at.spot().require(depth <= u16::MAX.into(), "at most 65535 locks are held at once")?;
    }
    reader.cursor.finish().map(|()| op)
}

struct Reader<'r, 's> {
    cursor: Cursor<'s>,
    symbols: &'r Symbols<'s>,
    graph: &'r mut Graph,
    is_first: bool,
}

trait Read: Sized {
    fn read(reader: &mut Reader<'_, '_>) -> Parsed<Self>;
}

impl<T: Read> PayloadSource<T, Error> for Reader<'_, '_> {
    fn part(&mut self) -> Parsed<T> {
        if !std::mem::take(&mut self.is_first) {
            self.cursor.expect(",")?;
        }
        T::read(self)
    }
}

impl<T: Keyword> Read for T {
    fn read(reader: &mut Reader<'_, '_>) -> Parsed<Self> {
        reader.cursor.keyword()
    }
}

macro_rules! read {
    ($($type:ty = |$reader:ident| $part:expr;)*) => {$(
        impl Read for $type {
            fn read($reader: &mut Reader<'_, '_>) -> Parsed<Self> {
                Ok($part)
            }
        }
    )*};
}

read! {
    u32 = |reader| reader.cursor.integer()?;
    i32 = |reader| reader.cursor.integer()?;
    Probability = |reader| if reader.cursor.is_done() { Self::EVEN } else { Self::new(chance(&mut reader.cursor)?) };
    ClassId = |reader| reader.symbols.class(&mut reader.cursor)?;
    Constant = |reader| reader.symbols.constant(&mut reader.cursor)?;
    Option<ObjectId> = |reader| (!reader.cursor.eat("null")).then(|| reader.symbols.object(&mut reader.cursor)).transpose()?;
    HelperId = |reader| reader.graph.add_helper(&reader.symbols.helper(&mut reader.cursor)?);
    SequenceId = |reader| reader.graph.add_sequence(reader.symbols.sequence(&mut reader.cursor)?);
}

fn chance(cursor: &mut Cursor<'_>) -> Parsed<f32> {
    let chance = cursor.take(|word| word.parse().ok().filter(|chance| (0.0..=1.0).contains(chance)));
    chance.ok_or_else(|| cursor.expected("a chance from 0 to 1"))
}

const NO_VECTOR: &str = "a vector has a power of two of signed numbers, in 64 bytes at most";

impl Read for Lanes {
    fn read(Reader { cursor, .. }: &mut Reader<'_, '_>) -> Parsed<Self> {
        let (spot, count) = (cursor.spot(), cursor.integer()?);
        Self::new(cursor.keyword()?, count).ok_or_else(|| spot.error(NO_VECTOR))
    }
}

impl Read for Boxed {
    fn read(reader: &mut Reader<'_, '_>) -> Parsed<Self> {
        let (spot, class) = (reader.cursor.spot(), ClassId::read(reader)?);
        let (lanes, is_mask): (Lanes, _) = (reader.part()?, reader.cursor.eat("mask"));
        spot.require(!is_mask || !lanes.is_float(), "a mask has integers")?;
        Ok(Self { class, lanes, is_mask })
    }
}

impl Read for SwitchId {
    fn read(Reader { cursor, graph, .. }: &mut Reader<'_, '_>) -> Parsed<Self> {
        let (spot, mut cases) = (cursor.spot(), vec![cursor.integer()?]);
        cases.extend(std::iter::from_fn(|| cursor.optional_integer::<u32>()));
        let chances = if cursor.eat("chances") {
            std::iter::from_fn(|| (!cursor.is_done()).then(|| chance(cursor))).collect::<Parsed<_>>()?
        } else {
            let count = cases.iter().map(|&case| case as usize + 1).max().unwrap_or(1);
            spot.require(count <= cases.len(), "the cases must be numbered from 0")?;
            vec![(count as f32).recip(); count]
        };
        Ok(graph.add_switch(SwitchTable { cases, chances }))
    }
}

impl Read for Trap {
    fn read(Reader { cursor, symbols, graph, .. }: &mut Reader<'_, '_>) -> Parsed<Self> {
        let (reason, action) = (cursor.keyword()?, cursor.optional_keyword().unwrap_or(Action::None));
        let (method, bci) = match cursor.eat_key("site") {
            true => (symbols.method(cursor)?, cursor.integer()?),
            false => (graph.scopes[graph.position.scope as usize].method, graph.position.bci),
        };
        Ok(Self { speculation: Speculation { reason, method, bci }, action })
    }
}

impl Read for StateInfo {
    /// The numbers of locals and operands come from the inputs.
    fn read(Reader { cursor, symbols, graph, .. }: &mut Reader<'_, '_>) -> Parsed<Self> {
        let (bci, resume) = (cursor.optional_integer().unwrap_or(0), cursor.optional_keyword());
        let method = if cursor.eat("in") { symbols.method(cursor)? } else { graph.request.method };
        Ok(Self { method, bci, resume: resume.unwrap_or(Resume::Execute), locals: 0, stack: 0 })
    }
}

impl Read for CallId {
    fn read(Reader { cursor, symbols, graph, .. }: &mut Reader<'_, '_>) -> Parsed<Self> {
        let target = symbols.method(cursor)?;
        let info = symbols.declarations.method(target);
        let usual = if info.is_static { Dispatch::Static } else { Dispatch::Direct };
        let dispatch = cursor.optional_keyword().unwrap_or(usual);
        let result = if cursor.eat_key("result") { cursor.keyword()? } else { info.signature.result };
        let next_bci = cursor.keyed_integer("next")?.unwrap_or(0);
        let [unwinds, is_plain] = cursor.flags(["unwinds", "plain"]);
        let boxing =
            if let (Some(Intrinsic::Box(boxing)), false) = (info.intrinsic, is_plain) { Some(boxing) } else { None };
        Ok(graph.add_call(CallSite { target, dispatch, result, next_bci, unwinds, boxing }))
    }
}

impl Read for Access {
    fn read(Reader { cursor, symbols, .. }: &mut Reader<'_, '_>) -> Parsed<Self> {
        let spot = cursor.spot();
        let mut access = match cursor.flags(["element", "raw", "immutable"]) {
            [true, ..] => cursor.keyword().map(Self::element)?,
            [_, true, _] => Self::raw(cursor.keyword()?, 0),
            [.., true] => Self::immutable(cursor.keyword()?, 0),
            _ => symbols.field(cursor).map(|field| Self::field(field, symbols.declarations.field(field).kind))?,
        };
        if cursor.eat("as") {
            access.kind = cursor.keyword()?;
        }
        let is_void = access.kind == JavaKind::Void || access.location == Location::Element(JavaKind::Void);
        spot.require(!is_void, "memory holds no `void`")?;
        if let Some(count) = cursor.keyed_integer("lanes")? {
            access.lanes = Lanes::new(access.kind, count).ok_or_else(|| spot.error(NO_VECTOR))?.count;
        }
        if let Some(offset) = cursor.keyed_integer("offset")? {
            let (shift, compressed) = (cursor.keyed_integer("shift")?.unwrap_or(0), cursor.eat("compressed"));
            spot.require(shift <= 3, "the shift is at most 3")?;
            spot.require(!compressed || access.kind == JavaKind::Reference, "only references are compressed")?;
            access.layout = Some(Layout { offset, shift, compressed });
        }
        access.ordered = cursor.eat("ordered");
        Ok(access)
    }
}
