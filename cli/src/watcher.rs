//! What the options ask for at the end of each compilation.

use std::sync::Arc;

use seaway::pipeline::{Attempt, Inspector};

use crate::dump::Dumper;
use crate::note;

#[derive(Debug)]
pub struct Watcher(Option<Dumper>);

impl Watcher {
    /// A watcher, if there is anything to watch for.
    pub fn inspector(dumper: Option<Dumper>, limits_fuel: bool) -> Option<Arc<dyn Inspector>> {
        (dumper.is_some() || limits_fuel).then(|| Arc::new(Self(dumper)) as _)
    }
}

impl Inspector for Watcher {
    fn inspect(&self, attempt: &Attempt<'_>) {
        if let Some((phase, step)) = attempt.report.last_step {
            let [root, inner] =
                [0, step.position.scope].map(|scope| attempt.world.method(attempt.scopes[scope as usize].method));
            let node = step.node.map(|node| format!(" {node:?}")).unwrap_or_default();
            let (name, at) =
                (format!("{}{}", root.name, root.descriptor), format!("{} @{}", inner.name, step.position.bci));
            note(format_args!("{name} ran out of fuel in {phase}, after {}{node} at {at}", step.what));
        }
        self.0.iter().for_each(|dumper| dumper.dump(attempt));
    }
}
