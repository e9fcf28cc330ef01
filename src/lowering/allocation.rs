//! Allocation by bumping a pointer.

use crate::host::{JavaKind, Kind};
use crate::ir::{Access, Builder, Cond, NodeId, Op, Probability};

const OBJECT_ALIGNMENT: i64 = 8;

/// Allocates from a range of memory whose bounds are two words of the thread's.
#[derive(Clone, Copy, Debug)]
pub struct BumpAllocation {
    /// The offset, from the thread register, of the first free address.
    pub top_offset: i32,
    /// The offset of the address past the range.
    pub end_offset: i32,
}

/// The size of an object, before it is rounded up to a multiple of 8.
#[derive(Clone, Copy, Debug)]
pub enum ObjectSize {
    /// This many bytes.
    Fixed(u32),
    /// As many bytes as this long says.
    Computed(NodeId),
    /// `header` bytes and `length` elements of `1 << shift` bytes.
    #[allow(missing_docs)]
    Array { header: u32, shift: u8, length: NodeId },
}

impl ObjectSize {
    /// The bytes that the object takes, as a long.
    pub fn rounded(self, builder: &mut Builder<'_>) -> NodeId {
        let unrounded = match self {
            Self::Fixed(bytes) => builder.long(bytes.into()),
            Self::Computed(bytes) => bytes,
            Self::Array { header, shift, length } => {
                let length = builder.pure(Op::Convert(Kind::Long), &[length]);
                let elements = builder.with_constant(Op::Shl, length, shift.into());
                builder.with_constant(Op::Add, elements, header.into())
            }
        };
        let padded = builder.with_constant(Op::Add, unrounded, OBJECT_ALIGNMENT - 1);
        builder.with_constant(Op::And, padded, -OBJECT_ALIGNMENT)
    }
}

impl BumpAllocation {
    /// Builds the allocation. `write_header` gets the address of the new memory, and clears it unless it is known to be;
    /// `slow_path` makes the object when the
    /// range is used up, as [`Builder::call_allocator`] does.
    pub fn allocate(
        &self,
        builder: &mut Builder<'_>,
        size: ObjectSize,
        write_header: impl FnOnce(&mut Builder<'_>, NodeId),
        slow_path: impl FnOnce(&mut Builder<'_>) -> NodeId,
    ) -> NodeId {
        let bytes = size.rounded(builder);
        let thread = builder.pure(Op::Thread, &[]);
        let top_word = Access::raw(JavaKind::Long, self.top_offset);
        let top = builder.load(top_word, thread, None);
        let new_top = builder.pure(Op::Add, &[top, bytes]);
        let end = builder.load(Access::raw(JavaKind::Long, self.end_offset), thread, None);
        let is_full = builder.compare(Cond::Below, end, new_top);
        builder.choose(
            is_full,
            Probability::RARE,
            |builder| slow_path(builder),
            |builder| {
                builder.store(top_word, thread, None, new_top);
                write_header(builder, top);
                builder.append(Op::ObjectAt, &[top])
            },
        )
    }
}
