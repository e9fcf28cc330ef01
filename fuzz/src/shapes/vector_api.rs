//! Vectors and masks of `jdk.incubator.vector` that merge, go round loops, escape, and outlive traps and collections.

use super::control::rarely;
use super::loops::counted;
use super::prelude::*;
use crate::tree::Local;

pub const FAMILY: Family = Family::new("vector_api", &[Shape::new(30, Ty::is_statement, scene)]).for_hotspot();

macro_rules! api {
    ($name:literal) => {
        Class(concat!("jdk/incubator/vector/", $name))
    };
}

const VECTOR: Ty = api!("Vector");
const MASK: Ty = api!("VectorMask");
const SHUFFLE: Ty = api!("VectorShuffle");
const SPECIES: Ty = api!("VectorSpecies");
const UNARY: Ty = api!("VectorOperators$Unary");
const BINARY: Ty = api!("VectorOperators$Binary");
const ASSOCIATIVE: Ty = api!("VectorOperators$Associative");
const TERNARY: Ty = api!("VectorOperators$Ternary");
const COMPARISON: Ty = api!("VectorOperators$Comparison");
const CLASSES: [(Ty, Ty); 6] = [
    (Byte, api!("ByteVector")),
    (Short, api!("ShortVector")),
    (Int, api!("IntVector")),
    (Long, api!("LongVector")),
    (Float, api!("FloatVector")),
    (Double, api!("DoubleVector")),
];

#[derive(Clone, Copy)]
struct Species {
    element: Ty,
    class: Ty,
    bits: i64,
}

impl Species {
    fn random(s: &Site) -> Species {
        let (element, class) = s.pick(&CLASSES);
        Species { element, class, bits: s.pick(&[64, 128, 256, 256, 512, 512]) }
    }

    fn lanes(self) -> i64 {
        self.bits / self.element.bits()
    }

    fn get(self) -> Node {
        Place::global(self.class, &format!("SPECIES_{}", self.bits), SPECIES).get().rigid()
    }

    /// One of the operators for any lanes, or of those for integers only.
    fn operator(self, s: &Site, ty: Ty, [general, integral]: [&str; 2]) -> Node {
        let integral = if self.element.is_floating() { "" } else { integral };
        let name = s.pick(&Vec::from_iter(general.split_whitespace().chain(integral.split_whitespace())));
        Place::global(api!("VectorOperators"), name, ty).get().rigid()
    }
}

/// The variables of one species that some statements share.
struct Scene {
    species: Species,
    vectors: [Local; 3],
    mask: Local,
    /// It has room for two vectors.
    array: Local,
}

fn scene(s: &Site, _: Ty) -> Option<Node> {
    s.spend(40)?;
    let species = Species::random(s);
    let [mask, array] = [MASK, species.element.array()?].map(|ty| s.temporary(ty));
    let scene = Scene { species, vectors: [(); 3].map(|()| s.temporary(species.class)), mask, array };
    let mut statements = vec![
        array.set(new_array(species.element, int(2 * species.lanes()))?).frozen(),
        mask.set(scene.new_mask(s)).rigid(),
    ];
    statements.extend(scene.vectors.map(|vector| vector.set(scene.new_vector(s)).rigid()));
    statements.extend((0..s.between(2..6)).map(|_| scene.statement(s, 2)));
    statements.extend(scene.vectors.iter().filter(|_| !s.one_in(3)).map(|vector| scene.look(s, vector.get())));
    statements.push(s.observe(call_static(Class("java/util/Arrays"), "hashCode", Int, [array.get()])));
    Some(block(statements))
}

impl Scene {
    fn statement(&self, s: &Site, depth: i64) -> Node {
        let (variable, inner) = (s.pick(&self.vectors), |s: &Site| self.statements(s, depth - 1));
        match s.between(if depth > 0 { 0..20 } else { 7..20 }) {
            0 | 1 => choose(s.any(Test), inner(s), inner(s)),
            2 => when(rarely(s), inner(s)),
            3..6 => counted(s, s.pick(&[3, 7]), |s, _| inner(s)).unwrap_or_else(|| inner(s)),
            6 => s.statements(),
            7 => when(s.late(), self.look(s, variable.get())),
            8 => call_static(HARNESS, s.pick(&["churn", "age"]), Void, []),
            9 => self.look(s, self.vector(s, 1)),
            10 => self.mask.set(self.mask(s, 2)),
            11 => self.element(s).set(self.scalar(s)),
            12 => s.observe(self.element(s).get()),
            13 => self.vector(s, 1).call("intoArray", Void, self.masked(s, vec![self.array.get(), self.index(s)])),
            _ => variable.set(self.vector(s, 2)),
        }
    }

    fn statements(&self, s: &Site, depth: i64) -> Node {
        block(Vec::from_iter((0..s.between(1..4)).map(|_| self.statement(s, depth))))
    }

    fn scalar(&self, s: &Site) -> Node {
        s.shallow().any(self.species.element)
    }

    fn lane(&self, s: &Site) -> Node {
        let lanes = self.species.lanes();
        if s.one_in(2) { int(s.between(0..lanes)) } else { s.operand(Int) & (lanes - 1) }
    }

    fn index(&self, s: &Site) -> Node {
        if s.dares() { s.operand(Int) } else { self.lane(s) + s.between(0..2) }
    }

    fn element(&self, s: &Site) -> Place {
        Place::element(self.array.get(), self.index(s))
    }

    /// The arguments, at times with a mask after them.
    fn masked(&self, s: &Site, mut arguments: Vec<Node>) -> Vec<Node> {
        arguments.extend(s.one_in(3).then(|| self.mask(s, 1)));
        arguments
    }

    fn new_vector(&self, s: &Site) -> Node {
        let class = self.species.class;
        let all = call_static(class, "broadcast", class, [self.species.get(), self.scalar(s)]);
        if s.one_in(4) { all } else { all.call("addIndex", class, [int(s.pick(&[1, 1, -1]))]) }
    }

    fn new_mask(&self, s: &Site) -> Node {
        let (species, lanes) = (self.species.get(), self.species.lanes());
        match s.one_in(2) {
            true => call_static(MASK, "fromLong", MASK, [species, s.shallow().any(Long)]),
            false => species.invoke("invokeinterface", "indexInRange", MASK, [s.leaf(Int), int(lanes)]),
        }
    }

    fn vector(&self, s: &Site, depth: i64) -> Node {
        let (species, class) = (self.species, self.species.class);
        if depth == 0 || s.one_in(5) {
            return s.pick(&self.vectors).get();
        }
        let (x, other) = (self.vector(s, depth - 1), || self.vector(s, depth - 1).to(VECTOR));
        let lanewise = |x: Node, arguments| x.call("lanewise", class, self.masked(s, arguments));
        let binary = || match s.one_in(2) {
            true => species.operator(s, ASSOCIATIVE, ["ADD ADD MUL MIN MAX", "AND OR XOR UMIN UMAX"]).to(BINARY),
            false => species.operator(s, BINARY, ["SUB DIV", "SUB AND_NOT LSHL ASHR LSHR ROL ROR SADD SSUB SUSUB"]),
        };
        match s.between(0..20) {
            0..5 => lanewise(x, vec![binary(), other()]),
            5 | 6 => lanewise(x, vec![binary(), self.scalar(s)]),
            7 => {
                let counts = "BIT_COUNT LEADING_ZEROS_COUNT TRAILING_ZEROS_COUNT";
                let integral = format!("NOT ZOMO REVERSE REVERSE_BYTES {counts}");
                lanewise(x, vec![species.operator(s, UNARY, ["NEG ABS", &integral])])
            }
            8 => {
                let name = if species.element.is_floating() { "FMA" } else { "BITWISE_BLEND" };
                lanewise(x, vec![species.operator(s, TERNARY, [name, ""]), other(), other()])
            }
            9 | 10 => x.call("blend", class, [other(), self.mask(s, depth)]),
            11 => x.call(s.pick(&["compress", "expand"]), class, [self.mask(s, depth)]),
            12 => x.call("rearrange", class, [other().call("toShuffle", SHUFFLE, []).call("wrapIndexes", SHUFFLE, [])]),
            13 => x.call(s.pick(&["slice", "unslice"]), class, [self.lane(s)]),
            14 => x.call("withLane", class, [self.lane(s), self.scalar(s)]),
            15 => self.converted(s, x),
            16 => call_static(
                class,
                "fromArray",
                class,
                self.masked(s, vec![species.get(), self.array.get(), self.index(s)]),
            ),
            17 => choose(s.shallow().any(Test), x, self.vector(s, depth - 1)),
            18 => hidden(x),
            _ => self.new_vector(s),
        }
    }

    /// To another species and back. The bits of a NaN must not show, so only integers are reinterpreted.
    fn converted(&self, s: &Site, vector: Node) -> Node {
        let other = Species::random(s);
        let is_cast = self.species.element.is_floating() || other.element.is_floating() || s.one_in(2);
        let name = if is_cast { "castShape" } else { "reinterpretShape" };
        let to = |vector: Node, species: Species| vector.call(name, VECTOR, [species.get(), int(0).rigid()]);
        to(to(vector, other), self.species).cast(self.species.class)
    }

    fn mask(&self, s: &Site, depth: i64) -> Node {
        let relation = || self.species.operator(s, COMPARISON, ["EQ NE LT LE GT GE", "ULT ULE UGT UGE"]);
        match s.between(if depth > 0 { 0..10 } else { 7..10 }) {
            0..3 => self.vector(s, depth - 1).call("compare", MASK, [relation(), self.vector(s, 0).to(VECTOR)]),
            3 => self.mask(s, depth - 1).call(s.pick(&["not", "not", "compress"]), MASK, []),
            4 | 5 => {
                let name = s.pick(&["and", "or", "xor", "andNot", "eq"]);
                self.mask(s, depth - 1).call(name, MASK, [self.mask(s, depth - 1)])
            }
            6 => hidden(self.mask(s, depth - 1)),
            7 => self.new_mask(s),
            _ => self.mask.get(),
        }
    }

    /// Floating-point sums and products may be made in any order, so they are left out.
    fn look(&self, s: &Site, vector: Node) -> Node {
        let element = self.species.element;
        s.observe(match s.between(0..6) {
            0 => vector.call("lane", element, [self.lane(s)]),
            1 | 2 => {
                let operator = self.species.operator(s, ASSOCIATIVE, ["MIN MAX", "ADD ADD MUL AND OR XOR"]);
                vector.call("reduceLanes", element, self.masked(s, vec![operator]))
            }
            3 => {
                let queries = [("toLong", Long), ("trueCount", Int), ("firstTrue", Int), ("anyTrue", Boolean)];
                let (name, ty) = s.pick(&queries);
                self.mask(s, 2).call(name, ty, [])
            }
            _ => call_static(Class("java/util/Arrays"), "hashCode", Int, [vector.call("toArray", self.array.ty, [])]),
        })
    }
}

/// The object escapes, and comes back as one that the compiler knows nothing of.
fn hidden(object: Node) -> Node {
    let ty = object.ty;
    call_static(HARNESS, "opaque", OBJECT, [object.to(OBJECT)]).cast(ty)
}
