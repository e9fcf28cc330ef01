//! What a test can steer a compilation by: a seed that makes heuristics choose at random, and a count of steps.

use std::hash::{BuildHasher, Hash};

use fastrand::Rng;
use rustc_hash::FxBuildHasher;

use super::{Graph, NodeId};
use crate::host::Position;

/// The last step of optimization that the fuel allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// The op that rules were tried on, or what a pass did.
    pub what: &'static str,
    /// The node, unless it was still to be made.
    pub node: Option<NodeId>,
    /// The bytecode.
    pub position: Position,
}

#[derive(Clone, Copy)]
pub(crate) struct Steering {
    pub seed: Option<u64>,
    pub fuel: u64,
    pub last_step: Option<Step>,
    /// Off in the second try of a method that has passed a limit.
    pub inlines: bool,
}

impl Default for Steering {
    fn default() -> Self {
        Self { seed: None, fuel: u64::MAX, last_step: None, inlines: true }
    }
}

impl Graph {
    /// Under stress, random numbers for a choice that any outcome is right for. Equal `purpose`s get equal numbers.
    pub fn stress(&self, purpose: impl Hash) -> Option<Rng> {
        self.steering.seed.map(|seed| Rng::with_seed(FxBuildHasher.hash_one((seed, purpose))))
    }

    /// Takes the fuel for one optional step, and says whether there was any. If not, the step must be left out.
    /// `node` may be [`NodeId::NONE`].
    #[inline]
    pub fn spend_fuel(&mut self, what: &'static str, node: NodeId) -> bool {
        if self.steering.fuel <= 1 {
            return self.spend_last_fuel(what, node);
        }
        self.steering.fuel -= 1;
        true
    }

    #[cold]
    fn spend_last_fuel(&mut self, what: &'static str, node: NodeId) -> bool {
        let position = node.get().map_or(self.position, |node| self.position_of(node));
        let had_fuel = std::mem::take(&mut self.steering.fuel) == 1;
        self.steering.last_step =
            self.steering.last_step.or(had_fuel.then_some(Step { what, node: node.get(), position }));
        had_fuel
    }

    /// Whether any fuel is left.
    #[inline]
    pub fn has_fuel(&self) -> bool {
        self.steering.fuel > 0
    }
}
