//! The methods of `VectorSupport`, on which the Vector API rests.
//!
//! Each takes the classes of its vectors, their element and their length. Unless those are constants, and the
//! instruction set can do what is asked, it stays a call.

mod lanewise;
mod masks;
mod memory;
mod shapes;

use seaway::host::{Action, Constant, Initialization, JavaKind, Kind, Reason};
use seaway::ir::{Boxed, Builder, Lanes, NodeId, Op, RefType, Type, VectorOp};
use seaway::lowering::VectorBuilder;
use serde::{Deserialize, Serialize};

use super::Lowerer;
use super::builtins::may_bet;

pub const SUPPORT_CLASS: &str = "jdk/internal/vm/vector/VectorSupport";

macro_rules! entries {
    ($($name:ident $method:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Entry {
            $($name,)*
        }

        impl Entry {
            pub fn named(method: &str) -> Option<Self> {
                match method {
                    $($method => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

entries! {
    FromBits "fromBitsCoerced",
    Unary "unaryOp",
    Binary "binaryOp",
    Ternary "ternaryOp",
    Shift "broadcastInt",
    LibraryFunction "libraryUnaryOp",
    AddIndex "indexVector",
    Reduce "reductionCoerced",
    Compare "compare",
    Blend "blend",
    Test "test",
    ReduceMask "maskReductionCoerced",
    LanesInRange "indexPartiallyInUpperRange",
    Extract "extract",
    Insert "insert",
    Convert "convert",
    Rearrange "rearrangeOp",
    SelectFrom "selectFromOp",
    SelectFromTwo "selectFromTwoVectorOp",
    Pack "compressExpandOp",
    Load "load",
    LoadMasked "loadMasked",
    Gather "loadWithMap",
    Store "store",
    StoreMasked "storeMasked",
    Scatter "storeWithMap",
}

impl Entry {
    pub fn has_effect(self) -> bool {
        matches!(self, Self::Store | Self::StoreMasked | Self::Scatter)
    }
}

/// The call being built. What it has made by the time that it gives up is harmless, and goes unused.
struct Call<'c, 'a> {
    host: &'c Lowerer<'c>,
    v: VectorBuilder<'c, 'a>,
}

/// The nodes that say what a vector is: its class, its element and its length.
type Species = [NodeId; 3];

impl Lowerer<'_> {
    pub(super) fn build_vectors(&self, b: &mut Builder<'_>, entry: Entry, arguments: &[NodeId]) -> Option<NodeId> {
        let mut call = Call { host: self, v: VectorBuilder { b, isa: self.facts.machine.isa } };
        match entry {
            Entry::FromBits => call.of_bits(arguments),
            Entry::Unary => call.lanewise(arguments, 1),
            Entry::Binary => call.lanewise(arguments, 2),
            Entry::Ternary => call.lanewise(arguments, 3),
            Entry::Shift => call.shift(arguments),
            Entry::LibraryFunction => call.library_function(arguments),
            Entry::AddIndex => call.add_index(arguments),
            Entry::Reduce => call.reduce(arguments),
            Entry::Compare => call.compare(arguments),
            Entry::Blend => call.blend(arguments),
            Entry::Test => call.test(arguments),
            Entry::ReduceMask => call.reduce_mask(arguments),
            Entry::LanesInRange => call.lanes_in_range(arguments),
            Entry::Extract => call.extract(arguments),
            Entry::Insert => call.insert(arguments),
            Entry::Convert => call.convert(arguments),
            Entry::Rearrange => call.rearrange(arguments),
            Entry::SelectFrom => call.select_from(arguments),
            Entry::SelectFromTwo => call.select_from_two(arguments),
            Entry::Pack => call.pack(arguments),
            Entry::Load => call.load(arguments),
            Entry::LoadMasked => call.load_masked(arguments),
            Entry::Gather => call.gather(arguments),
            Entry::Store => call.store(arguments),
            Entry::StoreMasked => call.store_masked(arguments),
            Entry::Scatter => call.scatter(arguments),
        }
    }
}

impl Call<'_, '_> {
    fn number(&self, node: NodeId) -> Option<i64> {
        self.v.b.graph.integer(node)
    }

    fn species(&self, [class, element, length]: Species) -> Option<Boxed> {
        let Constant::Object(element) = self.v.b.graph.constant(element)? else { return None };
        let lanes = Lanes::new(self.host.mirrored_primitive(element)?, self.number(length)?.try_into().ok()?)?;
        self.boxed(class, lanes)
    }

    /// Masks and shuffles have integers, whatever the elements that they are for.
    fn boxed(&self, mirror: NodeId, lanes: Lanes) -> Option<Boxed> {
        let (class, world) = (self.host.known_class(self.v.b, mirror)?, self.v.b.world);
        let is_a = |sort: &str| {
            self.host
                .class_named(&format!("L{SUPPORT_CLASS}${sort};"))
                .is_some_and(|sort| world.is_subtype(class, sort))
        };
        let is_mask = is_a("VectorMask");
        let lanes = if is_mask || is_a("VectorShuffle") { lanes.integral() } else { lanes };
        let is_ready = world.class(class).initialization == Initialization::Done;
        (is_ready && lanes.bytes() <= self.v.isa.vector_bytes()).then_some(Boxed { class, lanes, is_mask })
    }

    /// The callers have checked its class, but the graph may not show that.
    fn unbox(&mut self, boxed: Boxed, mut object: NodeId) -> Option<NodeId> {
        let b = &mut *self.v.b;
        if !b.graph.ty(object).is_within(&Type::Ref(RefType::exactly(boxed.class)), b.world) {
            may_bet(b)?;
            object = b.exactly(object, boxed.class, b.trap(Reason::Intrinsic, Action::Recompile));
        } else if let Some(Constant::Object(constant)) = b.graph.constant(object).filter(|_| !boxed.is_mask)
            && self.host.is_numbered(constant, boxed.lanes, |lane| bits_of(lane.into(), boxed.lanes.element))
        {
            return self.v.op(VectorOp::Numbers, boxed.lanes, &[]);
        }
        Some(b.unbox_vector(boxed, object))
    }

    fn rebox(&mut self, boxed: Boxed, vector: NodeId) -> Option<NodeId> {
        Some(self.v.b.box_vector(boxed, vector))
    }

    /// A mask of the class `mirror`, or one that always holds where the method is given none.
    fn mask(&mut self, mirror: NodeId, lanes: Lanes, object: NodeId) -> Option<NodeId> {
        if self.v.b.graph.constant(object) == Some(Constant::Null) {
            let all = self.v.b.long(-1);
            return self.v.op(VectorOp::FromBits, lanes, &[all]);
        }
        self.unbox(self.boxed(mirror, lanes)?, object)
    }

    /// `x` where `mask` holds, and zeros elsewhere.
    fn or_zeros(&mut self, lanes: Lanes, mask: NodeId, x: NodeId) -> Option<NodeId> {
        let zeros = self.v.constant(lanes, 0)?;
        self.v.op(VectorOp::Blend, lanes, &[mask, x, zeros])
    }

    /// A lane as the long that the methods give for it.
    fn lane_bits(&mut self, mut lane: NodeId) -> NodeId {
        let b = &mut *self.v.b;
        if b.graph.kind(lane).is_float() {
            lane = b.pure(Op::Reinterpret, &[lane]);
        }
        b.converted(lane, Kind::Long)
    }

    /// An int in each lane, converted as by a cast.
    fn broadcast_int(&mut self, lanes: Lanes, int: NodeId) -> Option<NodeId> {
        let scalar = self.v.b.converted(int, lanes.scalar_kind());
        self.v.op(VectorOp::Broadcast, lanes, &[scalar])
    }
}

/// The bits of a number as a lane of this element.
fn bits_of(number: f64, element: JavaKind) -> i64 {
    match element {
        JavaKind::Float => (number as f32).to_bits().into(),
        JavaKind::Double => number.to_bits() as i64,
        _ => {
            let greatest = i64::MAX >> (64 - 8 * element.bytes(0));
            (number as i64).clamp(!greatest, greatest)
        }
    }
}
