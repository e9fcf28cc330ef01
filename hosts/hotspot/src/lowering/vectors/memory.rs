//! Loads and stores. Their callers have checked the bounds, and give an object and an offset as for `Unsafe`.

use seaway::host::JavaKind;
use seaway::ir::{Access, Boxed, Lanes, Layout, NodeId, Op};

use super::Call;
use crate::lowering::unsafe_access::Place;

/// Says that the lanes which a mask lacks are in range too.
const ALL_IN_RANGE: i64 = 1;

impl Call<'_, '_> {
    fn place(&mut self, boxed: Boxed, [object, offset, is_segment]: [NodeId; 3]) -> Place {
        let (host, whole) = (self.host, boxed.access());
        if self.number(is_segment) != Some(0) {
            host.has_unsafe_access.set(true);
        }
        let plain = host.plain_place(self.v.b, whole.kind, object, offset);
        let (access, base, index) = plain.unwrap_or((host.ordered_access(whole.kind, 0), object, Some(offset)));
        // The access is pinned below its check itself, and a cast would hide the counter of a loop.
        (Access { lanes: whole.lanes, ..access }, base, index.map(|index| self.v.b.graph.uncast(index)))
    }

    /// The place of lanes of which only some need exist, so that the first may lie before its array.
    fn partial_place(&mut self, boxed: Boxed, address @ [_, offset, _]: [NodeId; 3]) -> (Access, NodeId, NodeId) {
        let (access, base, index) = self.place(boxed, address);
        (Access { layout: Some(Layout::default()), ..access }, base, index.map_or(NodeId::NONE, |_| offset))
    }

    /// The place of the elements of `array` that the vector `indices`, of the class `mirror`, names.
    fn scattered_place(
        &mut self,
        boxed: Boxed,
        [array, offset]: [NodeId; 2],
        [mirror, indices]: [NodeId; 2],
    ) -> Option<(Access, NodeId, NodeId)> {
        let layout = Layout {
            offset: self.number(offset)?.try_into().ok()?,
            shift: boxed.lanes.size().ilog2() as u8,
            compressed: false,
        };
        // No vector is shorter than 8 bytes.
        let ints = Lanes { element: JavaKind::Int, count: boxed.lanes.count.max(2) };
        let indices = self.unbox(self.boxed(mirror, ints)?, indices)?;
        Some((Access { layout: Some(layout), ..boxed.access() }, array, indices))
    }

    fn load_all(&mut self, boxed: Boxed, address: [NodeId; 3]) -> NodeId {
        let ((access, base, index), b) = (self.place(boxed, address), &mut *self.v.b);
        b.append(Op::Load(access), &[b.control, base, index.unwrap_or(NodeId::NONE)])
    }

    pub(super) fn load(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, element, length, object, offset, is_segment, ..] = arguments else { return None };
        let boxed = self.species([class, element, length])?;
        let loaded = self.load_all(boxed, [object, offset, is_segment]);
        let vector = if boxed.is_mask { self.v.mask_of_booleans(boxed.lanes, loaded)? } else { loaded };
        self.rebox(boxed, vector)
    }

    pub(super) fn load_masked(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, masks, element, length, object, offset, is_segment, mask, range, ..] = arguments else {
            return None;
        };
        let (boxed, address) = (self.species([class, element, length])?, [object, offset, is_segment]);
        let mask = self.mask(masks, boxed.lanes, mask)?;
        let vector = if self.number(range) == Some(ALL_IN_RANGE) {
            let all = self.load_all(boxed, address);
            self.or_zeros(boxed.lanes, mask, all)?
        } else {
            let (access, base, index) = self.partial_place(boxed, address);
            self.v.b.append(Op::LoadLanes(access), &[mask, base, index])
        };
        self.rebox(boxed, vector)
    }

    pub(super) fn gather(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, masks, element, length, ints, array, offset, indices, mask, ..] = arguments else { return None };
        let boxed = self.species([class, element, length]).filter(|boxed| self.v.can_index(boxed.lanes, false))?;
        let (access, base, index) = self.scattered_place(boxed, [array, offset], [ints, indices])?;
        let mask = self.mask(masks, boxed.lanes, mask)?;
        let vector = self.v.b.append(Op::LoadLanes(access), &[mask, base, index]);
        self.rebox(boxed, vector)
    }

    pub(super) fn store(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, element, length, object, offset, is_segment, x, ..] = arguments else { return None };
        let boxed = self.species([class, element, length])?;
        let x = self.unbox(boxed, x)?;
        let stored = if boxed.is_mask { self.v.booleans_of_mask(boxed.lanes, x)? } else { x };
        let (access, base, index) = self.place(boxed, [object, offset, is_segment]);
        Some(self.v.b.store(access, base, index, stored))
    }

    pub(super) fn store_masked(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, masks, element, length, object, offset, is_segment, x, mask, ..] = arguments else { return None };
        let boxed = self.species([class, element, length])?;
        let (x, mask) = (self.unbox(boxed, x)?, self.mask(masks, boxed.lanes, mask)?);
        let (access, base, index) = self.partial_place(boxed, [object, offset, is_segment]);
        Some(self.v.b.append(Op::StoreLanes(access), &[mask, base, index, x]))
    }

    pub(super) fn scatter(&mut self, arguments: &[NodeId]) -> Option<NodeId> {
        let &[class, masks, element, length, ints, array, offset, indices, x, mask, ..] = arguments else {
            return None;
        };
        let boxed = self.species([class, element, length]).filter(|boxed| self.v.can_index(boxed.lanes, true))?;
        let (access, base, index) = self.scattered_place(boxed, [array, offset], [ints, indices])?;
        let (x, mask) = (self.unbox(boxed, x)?, self.mask(masks, boxed.lanes, mask)?);
        Some(self.v.b.append(Op::StoreLanes(access), &[mask, base, index, x]))
    }
}
