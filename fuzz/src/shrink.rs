//! Makes a program smaller for as long as it keeps a property.

use std::collections::VecDeque;
use std::time::Instant;

use crate::tree::build::{block, constant, int};
use crate::tree::types::Ty;
use crate::tree::{Kind, Node, Program, Relation};

/// How many of the nearest descendants of a node are tried in its place.
const MAX_HOISTED: usize = 4;

/// A method, and the kids that lead from its body (0) or its result (1) to a node.
type Path = (usize, Vec<usize>);

/// The smallest program found by `deadline` for which `holds` says yes. It must also refuse programs that are not valid.
pub fn shrink<E>(
    mut program: Program,
    deadline: Instant,
    mut holds: impl FnMut(&Program) -> Result<bool, E>,
) -> Result<Program, E> {
    loop {
        let size = program.size();
        // Large pieces go first: statements from the outside in, and then the expressions that are left.
        for statements_only in [true, false] {
            let roots = (0..program.methods.len()).rev().flat_map(|method| [(method, vec![0]), (method, vec![1])]);
            let mut pending = VecDeque::from_iter(roots);
            while let Some(path) = pending.pop_front() {
                if !is_used(&program, path.0) {
                    continue;
                }
                let mut tried = 0;
                while let Some(simpler) =
                    replacements(node_at(&mut program, &path), statements_only).into_iter().nth(tried)
                {
                    if Instant::now() > deadline {
                        return Ok(pruned(&program));
                    }
                    let old = std::mem::replace(node_at(&mut program, &path), simpler);
                    if holds(&pruned(&program))? {
                        tried = 0;
                    } else {
                        *node_at(&mut program, &path) = old;
                        tried += 1;
                    }
                }
                let kids = 0..node_at(&mut program, &path).kids.len();
                pending.extend(kids.rev().map(|kid| (path.0, [&path.1[..], &[kid]].concat())));
            }
        }
        program.prune();
        program.methods.iter_mut().for_each(|method| flatten(&mut method.body));
        if program.size() == size {
            return Ok(program);
        }
    }
}

fn pruned(program: &Program) -> Program {
    let mut program = program.clone();
    program.prune();
    program
}

fn is_used(program: &Program, method: usize) -> bool {
    pruned(program).methods.iter().any(|kept| kept.name == program.methods[method].name)
}

fn node_at<'a>(program: &'a mut Program, (method, kids): &Path) -> &'a mut Node {
    let method = &mut program.methods[*method];
    let root = if kids[0] == 0 { &mut method.body } else { &mut method.result };
    kids[1..].iter().fold(root, |node, &kid| &mut node.kids[kid])
}

/// Simpler nodes of the same type, the simplest first.
fn replacements(node: &Node, statements_only: bool) -> Vec<Node> {
    if node.is_rigid || statements_only && node.ty != Ty::Void {
        return Vec::new();
    }
    let mut simpler = match node.ty {
        Ty::Void if node.kind == Kind::Block && node.kids.len() > 3 => {
            let (front, back) = node.kids.split_at(node.kids.len() / 2);
            vec![block([]), block(front), block(back)]
        }
        Ty::Void => vec![block([])],
        Ty::Test => Vec::from([Relation::Eq, Relation::Ne].map(|relation| int(0).compare(relation, 0))),
        ty if ty.is_primitive() => vec![constant(ty, 1)],
        _ => Vec::new(),
    };
    // A rigid node is part of its parent's machinery, and the statements of a block go one by one.
    if node.kind != Kind::Block {
        let mut below = VecDeque::from_iter(&node.kids);
        let nearest = std::iter::from_fn(|| below.pop_front().inspect(|kid| below.extend(&kid.kids)));
        simpler.extend(nearest.filter(|kid| kid.ty == node.ty && !kid.is_rigid).take(MAX_HOISTED).cloned());
    }
    simpler.retain(|other| weight(other) < weight(node));
    simpler
}

/// Every replacement lowers this, so shrinking ends.
fn weight(node: &Node) -> usize {
    node.descendants()
        .map(|node| if matches!(node.kind, Kind::Integer(_) | Kind::Fraction(_) | Kind::Block) { 1 } else { 2 })
        .sum()
}

/// Merges blocks into the blocks that hold them.
fn flatten(node: &mut Node) {
    node.kids.iter_mut().for_each(flatten);
    if node.kind == Kind::Block {
        let kids = std::mem::take(&mut node.kids).into_iter();
        node.kids = kids.flat_map(|kid| if kid.kind == Kind::Block { kid.kids } else { vec![kid] }).collect();
    }
}
