//! The basic blocks of a method. A subroutine gets a copy of its blocks for each chain of `jsr`s that reaches it.

use bitvec::bitvec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::coverage::Coverage;
use super::{Arithmetic, DecodeError, Instruction, decode, instructions};
use crate::host::{Bailout, Code, JavaKind};

/// The most blocks in one method, copies included.
pub const MAX_BLOCKS: usize = 100_000;
/// The most edges between them, those to handlers included.
pub const MAX_EDGES: usize = 1_000_000;

pub(super) fn check_edges(count: usize) -> Result<(), Bailout> {
    if count > MAX_EDGES { Err(Bailout::Limit { what: "edges between blocks", limit: MAX_EDGES }) } else { Ok(()) }
}

/// A run of instructions that is entered only at its first, and is covered by the same handlers throughout.
#[derive(Clone, Debug)]
pub struct Block {
    /// The bci of its first instruction.
    pub start: u32,
    /// The bci after its last.
    pub end: u32,
    /// The indices of the blocks that it goes on to, by rising bci.
    pub successors: SmallVec<u32, 2>,
    /// In the order of the search: the pool index of the class caught (0 for any), and the handler's block. A
    /// handler that an earlier one hides is left out.
    pub handlers: SmallVec<(u16, u32), 1>,
    /// Whether any of its instructions [`Instruction::can_throw`].
    pub can_throw: bool,
    /// Whether it runs inside a subroutine.
    pub in_subroutine: bool,
}

impl Block {
    /// Its instructions, each with its bci and the bci after it.
    pub fn instructions<'a>(&self, code: &'a Code) -> impl Iterator<Item = (u32, Instruction<'a>, u32)> + use<'a> {
        let (mut bci, end) = (self.start, self.end);
        std::iter::from_fn(move || {
            let (instruction, next) = (bci < end).then(|| decode(&code.bytes, bci).ok())??;
            Some((std::mem::replace(&mut bci, next), instruction, next))
        })
    }
}

impl Instruction<'_> {
    /// Whether compiled code can throw here. Linkage errors and running out of memory are left to the interpreter.
    pub fn can_throw(&self) -> bool {
        match self {
            Self::Binary(Arithmetic::Div | Arithmetic::Rem, kind) => matches!(kind, JavaKind::Int | JavaKind::Long),
            Self::ArrayLoad(_) | Self::ArrayStore(_) | Self::ArrayLength | Self::GetField(_) | Self::PutField(_) => {
                true
            }
            Self::NewPrimitiveArray(_) | Self::NewReferenceArray(_) | Self::NewMultiArray { .. } => true,
            Self::Invoke(..) | Self::Throw | Self::CheckCast(_) | Self::MonitorEnter => true,
            _ => false,
        }
    }
}

impl From<DecodeError> for Bailout {
    fn from(error: DecodeError) -> Self {
        Self::MalformedBytecode(error.to_string())
    }
}

/// The subroutines that are running, the innermost last, each as its first bci and the bci that it returns to.
type Subroutines = SmallVec<(u32, u32), 1>;

/// The blocks that can be reached from bci 0, whose block is the first.
pub fn find_blocks(code: &Code) -> Result<Vec<Block>, Bailout> {
    let length = code.bytes.len();
    let mut starts = bitvec![0; length + 1];
    let mut mark = |bci: u32| starts.set((bci as usize).min(length), true);
    code.handlers.iter().flat_map(|handler| [handler.start, handler.end, handler.target]).for_each(&mut mark);
    for decoded in instructions(&code.bytes) {
        let (_, instruction, next) = decoded?;
        instruction.for_each_target(&mut mark);
        if !instruction.falls_through() || matches!(instruction, Instruction::If { .. }) {
            mark(next);
        }
    }

    let coverage = Coverage::new(code)?;
    let mut keys = vec![(0, Subroutines::new())];
    let mut numbers: FxHashMap<_, _> = [(keys[0].clone(), 0)].into_iter().collect();
    let (mut blocks, mut edges) = (Vec::new(), 0);
    while let Some((start, subroutines)) = keys.get(blocks.len()).cloned() {
        let (mut last, mut end) = decode(&code.bytes, start)?;
        let mut can_throw = last.can_throw();
        while !starts[end as usize] {
            (last, end) = decode(&code.bytes, end)?;
            can_throw |= last.can_throw();
        }
        let mut block_at = |bci: u32, subroutines: &Subroutines| {
            *numbers.entry((bci, subroutines.clone())).or_insert_with_key(|key| {
                keys.push(key.clone());
                keys.len() as u32 - 1
            })
        };

        let handlers: SmallVec<_, _> =
            coverage.at(start).iter().map(|&(class, target)| (class, block_at(target, &subroutines))).collect();
        let in_subroutine = !subroutines.is_empty();
        let (targets, subroutines) = targets_of(code, last, end, subroutines)?;
        let successors = targets.iter().map(|&bci| block_at(bci, &subroutines)).collect();
        edges += targets.len() + handlers.len();
        check_edges(edges)?;
        blocks.push(Block { start, end, successors, handlers, can_throw, in_subroutine });
        if keys.len() > MAX_BLOCKS {
            return Err(Bailout::Limit { what: "blocks", limit: MAX_BLOCKS });
        }
    }
    Ok(blocks)
}

fn targets_of(
    code: &Code,
    last: Instruction<'_>,
    end: u32,
    mut subroutines: Subroutines,
) -> Result<(SmallVec<u32, 2>, Subroutines), Bailout> {
    let mut targets = SmallVec::new();
    last.for_each_target(|target| targets.push(target));
    match last {
        Instruction::Jsr(target) => {
            // Subroutines are not recursive, so one that seems to be running was left without a `ret`.
            subroutines.truncate(subroutines.iter().position(|&(first, _)| first == target).unwrap_or(usize::MAX));
            subroutines.push((target, end));
        }
        Instruction::Ret(local) => {
            // Nearly every subroutine starts by storing its address. The parser checks what is chosen here.
            let home = |first: u32| match decode(&code.bytes, first) {
                Ok((Instruction::Store(_, home), _)) => Some(home),
                _ => None,
            };
            let innermost = |wanted| subroutines.iter().rposition(|&(first, _)| home(first) == wanted);
            let left = innermost(Some(local)).or(innermost(None)).or(subroutines.len().checked_sub(1));
            let left = left.ok_or(Bailout::UnstructuredSubroutine)?;
            targets.push(subroutines[left].1);
            subroutines.truncate(left);
        }
        _ if last.falls_through() => targets.push(end),
        _ => {}
    }
    targets.sort_unstable();
    targets.dedup();
    Ok((targets, subroutines))
}
