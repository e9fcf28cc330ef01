//! A damaged replay file is refused, or still gives the recorded code.

use std::fs;
use std::process::Command;

use fastrand::Rng;
use seaway::inspect::Replay;
use seaway::ir::Graph;
use seaway::lowering::Lowering;
use seaway::pipeline::{Compiler, Options};
use serde_json::{Value, json};

use crate::campaign::{Campaign, Verdict, damage_bytes, repository};

/// Replay files of both hosts.
fn record() -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for command in ["run", "java -Xbatch -jar"] {
        let mut seaway = Command::new(env!("CARGO_BIN_EXE_seaway"));
        seaway.args(["--dump", "Demo::*", "--dump-as", "replay", "--dump-dir", &command[..3]]).args(command.split(' '));
        seaway.arg(repository("examples/demo/demo.jar")).env("XDG_CACHE_HOME", folder.path()).current_dir(&folder);
        assert!(seaway.output().unwrap().status.success());
    }
    let files = ["run", "jav"].iter().flat_map(|host| fs::read_dir(folder.path().join(host)).unwrap());
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

/// Changes one value, and leaves valid JSON.
fn mutate(value: &mut Value, random: &mut Rng) {
    let parts = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    if let Some(part) = random.choice(parts).filter(|_| random.u8(..12) != 0) {
        return mutate(part, random);
    }
    match value {
        Value::Bool(truth) => *truth = !*truth,
        Value::Number(_) => *value = json!(random.i64(-1..4) << random.u8(..40)),
        Value::Array(items) if random.bool() => items.truncate(items.len() / 2),
        Value::Array(items) => items.extend(items.clone()),
        _ => *value = (0..random.usize(..200)).fold(json!(""), |inner, _| json!([inner])),
    }
}

fn judge(text: &str) -> Verdict {
    let Ok(replay) = Replay::parse(text) else { return Ok("refused".into()) };
    let lowering: Box<dyn Lowering> = match &*replay.lowering.host {
        seaway_embedded::HOST_NAME => Box::new(seaway_embedded::Lowerer::replaying(&replay.lowering).unwrap()),
        _ => Box::new(seaway_hotspot::Lowerer::replaying(&replay.lowering).unwrap()),
    };
    let mut compiler = Compiler::new(replay.options(Options::default()));
    match compiler.run(&replay.world(), &*lowering, Graph::new(replay.request), &mut |_, _| {}) {
        Ok(Some(code)) if replay.has_given(&code) => Ok("the same code".into()),
        _ => Err("it is read, and does not give the recorded code".into()),
    }
}

#[test]
fn replay_files() {
    let (sources, mut campaign) = (record(), Campaign::new("damaged.replay", 1000));
    for _ in 0..campaign.rounds {
        let random = &mut campaign.random;
        let mut bytes = random.choice(&sources).unwrap().clone().into_bytes();
        match random.u8(..10) {
            // Blanks between items mean nothing.
            0 => bytes = String::from_utf8(bytes).unwrap().replace(",\"", ",\r\n\t\"").into_bytes(),
            1..5 => damage_bytes(&mut bytes, random),
            _ => {
                let mut value = serde_json::from_slice(&bytes).unwrap();
                mutate(&mut value, random);
                bytes = value.to_string().into_bytes();
            }
        }
        campaign.judge(&bytes, || judge(&String::from_utf8_lossy(&bytes)));
    }
    campaign.finish(&["refused", "the same code"]);
}
