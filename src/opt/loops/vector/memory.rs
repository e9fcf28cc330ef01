//! The loads and stores of several rounds at once. They touch no element outside those of the first and the last lane.

use smallvec::SmallVec;

use super::rounds::{Input, Rounds};
use super::shape::Stream;
use crate::host::Isa;
use crate::ir::{NodeId, slot};
use crate::vector::Translated;
use crate::vector::kernel::{Arg, General};
use crate::vector::writer::{Picks, Vector};

/// Streams whose indices differ by less than this share an address.
const MAX_DISPLACEMENT: u32 = 1 << 20;

impl Rounds<'_> {
    /// The memory at so many bytes from the element that a stream has in the first of the rounds.
    pub fn element(&mut self, place: usize, bytes: i32) -> Arg {
        let (graph, streams) = (self.graph, &self.shape.streams);
        let distance =
            |other: &Stream| streams[place].offset_from(other, graph).filter(|it| it.unsigned_abs() < MAX_DISPLACEMENT);
        let (first, distance) =
            (0..).zip(streams).find_map(|(at, other)| Some((at, distance(other)?))).unwrap_or((place, 0));
        let (size, base) = (streams[place].size() as i32, General::Input(self.input(Input::Address(first))));
        let step = streams[place].stride * size;
        let shift = step.trailing_zeros().min(3) as u8;
        Arg::Memory(
            base,
            (step != 0).then(|| (self.multiple_of_round(step >> shift), shift)),
            streams[place].first_element + distance * size + self.ahead * step + bytes,
        )
    }

    /// For each lane, how many elements it is from that of the first round.
    fn lane_offsets(&self, stream: &Stream) -> SmallVec<i32, 64> {
        let (lanes, is_descending) = (self.writer.lanes as i32, self.shape.is_descending());
        (0..lanes).map(|lane| stream.stride * if is_descending { lanes - 1 - lane } else { lane }).collect()
    }

    /// The elements that a load gives, in lanes of their own size.
    pub fn load(&mut self, node: NodeId) -> Translated {
        let place = self.shape.streams.iter().position(|stream| stream.node == node).expect("a load of the loop");
        let stream = &self.shape.streams[place];
        let size = stream.size();
        if let Some(&known) = self.vectors.get(&(node, size)) {
            return Ok(known);
        }
        let is_early =
            |(_, store): (usize, &Stream)| store.kind == stream.kind && (self.turn..place).contains(&store.turn);
        if self.shape.stores().any(is_early) {
            return Err("whether it goes on depends on what it has stored");
        }
        let vector = if stream.stride == 0 { self.load_one(place) } else { self.gather(place) }?;
        Ok(*self.vectors.entry((node, size)).or_insert(vector))
    }

    fn load_one(&mut self, place: usize) -> Translated {
        let (memory, size) = (self.element(place, 0), self.shape.streams[place].size());
        let first = self.writer.load(memory, size, size)?;
        self.writer.spread(Arg::Vector(first.number, 16), size)
    }

    /// Covers the lanes' elements with windows, of which the last may overlap the one before.
    fn gather(&mut self, place: usize) -> Translated {
        let stream = &self.shape.streams[place];
        let (size, offsets) = (stream.size(), self.lane_offsets(stream));
        let lowest = offsets[0].min(offsets[offsets.len() - 1]);
        let span = (offsets[0].abs_diff(offsets[offsets.len() - 1]) + 1) * size;
        let largest = if self.writer.isa == Isa::Avx512 { 64 } else { self.writer.room(size) };
        let window = largest.min(1 << span.ilog2());
        let start_of = |number: u32| (number * window).min(span - window);
        let bytes = offsets.iter().flat_map(|&offset| (0..size).map(move |byte| offset.abs_diff(lowest) * size + byte));
        let picks: Picks = bytes.map(|byte| ((byte / window) as usize, byte - start_of(byte / window))).collect();
        let mut load = |number: u32| {
            let memory = self.element(place, lowest * size as i32 + start_of(number) as i32);
            self.writer.load(memory, window, size)
        };
        let windows = (0..span.div_ceil(window)).map(&mut load).collect::<Translated<SmallVec<_, 8>>>()?;
        self.writer.shuffle(&windows, window, &picks, size)
    }

    /// Makes the stores whose turn this is, after the loads that they could change.
    pub fn store(&mut self, turn: usize) -> Translated<()> {
        let (graph, shape) = (self.graph, self.shape);
        let mut members: SmallVec<_, 8> = shape.stores().filter(|(_, store)| store.turn == turn).collect();
        members.sort_by_key(|(_, store)| store.distance_from(&shape.streams[turn]));
        let Some(&(place, first)) = members.first() else { return Ok(()) };
        let size = first.size();
        let values = members.iter().map(|(_, store)| self.vector(graph.input(store.node, slot::STORED), size));
        let values = values.collect::<Translated<SmallVec<Vector, 8>>>()?;
        let mask = self.reaches(shape.the_loop.cfg.block_of(first.node))?;
        for load in shape.streams[..turn].iter().filter(|load| !load.is_store && load.kind == first.kind) {
            self.load(load.node)?;
        }
        self.turn = turn + 1;

        // Each element of the stretch that the lanes fill, as a lane of one of the values.
        let (offsets, bytes) = (self.lane_offsets(first), self.writer.lanes * size);
        let lowest = offsets[0].min(offsets[offsets.len() - 1]);
        let source = |byte: u32| {
            let (element, count) = (byte / size, values.len() as u32);
            let lane = offsets.iter().position(|offset| offset.abs_diff(lowest) == element - element % count);
            ((element % count) as usize, lane.expect("a lane for each element") as u32 * size + byte % size)
        };
        for part in 0..values.len() as u32 {
            let value =
                self.writer.shuffle(&values, bytes, &(part * bytes..(part + 1) * bytes).map(source).collect(), size)?;
            let memory = self.element(place, lowest * size as i32 + (part * bytes) as i32);
            match mask {
                Some(_) if offsets[0] != lowest => return Err("only some rounds make a store that runs backwards"),
                Some(mask) => self.writer.store_where(mask, memory, value),
                None => self.writer.store(memory, value),
            }?;
        }
        Ok(())
    }
}
