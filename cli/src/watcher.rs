//! What the options ask for at the end of each compilation, and the replay file of a panic.

use std::path::{Path, PathBuf};
use std::sync::Once;

use seaway::inspect::Replay;
use seaway::pipeline::{Attempt, End, Inspector};

use crate::dump::{DEFAULT_FOLDER, DumpFolder, Dumper, Form};
use crate::log::Log;
use crate::{note, one_line};

#[derive(Debug)]
pub struct Watcher {
    dumper: Option<Dumper>,
    log: Option<Log>,
    replay_folder: PathBuf,
    /// One fault can hit thousands of methods.
    first_panic: Once,
}

impl Watcher {
    pub fn new(dumper: Option<Dumper>, log: Option<Log>, dump_folder: Option<&Path>) -> Self {
        let replay_folder = dump_folder.filter(|&folder| folder != "-").unwrap_or(DEFAULT_FOLDER.as_ref()).into();
        Self { dumper, log, replay_folder, first_panic: Once::new() }
    }

    fn save_panic(&self, attempt: &Attempt<'_>) {
        let Some(replay) = Replay::of(attempt, None) else { return };
        let name = &attempt.world.method(attempt.input.request.method).name;
        match DumpFolder::new(&self.replay_folder)
            .and_then(|folder| folder.write(name, &[(Form::Replay, replay.text())]))
        {
            Ok(path) => note(format_args!("seaway: to repeat the panic, compile {}", path.display())),
            Err(error) => note(format_args!("seaway: {}", one_line(&error))),
        }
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
        if let End::Panicked = attempt.end {
            self.first_panic.call_once(|| self.save_panic(attempt));
        }
        self.dumper.iter().for_each(|dumper| dumper.dump(attempt));
        self.log.iter().for_each(|log| log.append(attempt));
    }
}

#[cfg(all(test, serves_hotspot))]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::sync::Arc;

    use seaway::pipeline::{Phase, Pipeline};
    use seaway_classfile::ClassPath;

    use super::*;

    #[test]
    fn a_panic_leaves_a_replay_file() {
        let (folder, mut class_path) = (tempfile::tempdir().unwrap(), ClassPath::default());
        class_path.push_path(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/demo/demo.jar")).unwrap();
        let mut vm = seaway_embedded::Options::new(class_path);
        let fault = Phase { name: "fault", summary: "", needs: &[], optional: true, run: |_| panic!("planted") };
        vm.compiler.pipeline = Pipeline::default().with_after("gvn", fault).unwrap();
        vm.compiler.inspector = Some(Arc::new(Watcher::new(None, None, Some(folder.path()))));
        vm.stdout = Box::new(std::io::sink());
        let _ = catch_unwind(AssertUnwindSafe(|| seaway_embedded::run(vm, "Demo", &[])));
        let files = Vec::from_iter(folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path()));
        assert_eq!(files.len(), 1);
        Replay::parse(&std::fs::read_to_string(&files[0]).unwrap()).unwrap();
    }
}
