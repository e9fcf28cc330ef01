//! Sums over paths in a growing forest (Tarjan, 1979), with which a pass sees through inner loops in one step.

/// Trees of numbered nodes, with a weight on each link. At first every node is a root.
pub(crate) struct Forest<W> {
    /// For each node, an ancestor and the weight of the path to it. A root has itself and the neutral weight.
    links: Vec<(u32, W)>,
    combine: fn(W, W) -> W,
}

impl Forest<()> {
    pub fn unweighted(nodes: usize) -> Self {
        Self::new(nodes, (), |(), ()| ())
    }
}

impl<W: Copy> Forest<W> {
    pub fn new(nodes: usize, neutral: W, combine: fn(W, W) -> W) -> Self {
        Self { links: (0..nodes as u32).map(|node| (node, neutral)).collect(), combine }
    }

    /// Hangs one root under another.
    pub fn link(&mut self, child: usize, parent: usize, weight: W) {
        self.links[child] = (parent as u32, weight);
    }

    /// The root above `node`, and the weight of the path to it.
    pub fn root(&mut self, mut node: usize) -> (usize, W) {
        let mut total = None;
        loop {
            let (parent, weight) = self.links[node];
            if parent as usize == node {
                return (node, total.unwrap_or(weight));
            }
            let (grandparent, further) = self.links[parent as usize];
            let weight = (self.combine)(weight, further);
            self.links[node] = (grandparent, weight);
            total = Some(total.map_or(weight, |total| (self.combine)(total, weight)));
            node = grandparent as usize;
        }
    }
}
