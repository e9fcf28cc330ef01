//! Narrows a fault down to options, methods, phases and one step of optimization.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::lab::Run;
use crate::setup::{Host, Setup};

/// More steps than any compilation of a generated method takes.
const AMPLE_FUEL: u64 = 1 << 20;

/// Runs the program with a setup, and says whether the fault showed.
pub type Trial<'a> = &'a dyn Fn(&Setup) -> Result<(bool, Run)>;

/// Drops the options that the fault does not need.
pub fn simplify(mut setup: Setup, trial: Trial) -> Result<Setup> {
    let mut kept = 0;
    while let Some(simpler) = { setup.simpler().nth(kept) } {
        if trial(&simpler)?.0 {
            setup = simpler;
        } else {
            kept += 1;
        }
    }
    Ok(setup)
}

/// The setup that compiles the fewest methods, and what the trials have shown, a line each.
pub fn trace(mut setup: Setup, phases: &[String], trial: Trial) -> Result<(Setup, Vec<String>)> {
    if setup.host == Host::Embedded && trial(&Setup::interpreter())?.0 {
        return Ok((
            Setup::interpreter(),
            vec!["it needs no compiler: the interpreter or its library is wrong".into()],
        ));
    }
    let run = trial(&setup)?.1;
    let compiled = BTreeSet::from_iter(run.attempts().filter_map(|method| method.split('(').next()));
    let only = |methods: &BTreeSet<&str>| {
        setup.with(Vec::from_iter(methods.iter().map(|name| format!("--only {name}"))).join(" "))
    };
    let mut needed = compiled.clone();
    for method in compiled {
        needed.remove(method);
        if needed.is_empty() || !trial(&only(&needed))?.0 {
            needed.insert(method);
        }
    }
    // In `run`, a method that is not compiled is not inlined either, and one that was only inlined is not in the log.
    let narrowed = only(&needed);
    if trial(&narrowed)?.0 {
        setup = narrowed;
    }
    let mut lines = vec![format!("methods: {}", Vec::from_iter(needed).join(", "))];

    let mut cures = Vec::new();
    for phase in phases {
        if !trial(&setup.with(format!("--disable {phase}")))?.0 {
            cures.push(phase.as_str());
        }
    }
    lines.push(match cures.is_empty() {
        true => "phases: it stays without any one optional phase".into(),
        false => format!("phases: it goes with --disable {}", cures.join(" or ")),
    });
    lines.extend(bisect_fuel(&setup, trial)?);
    Ok((setup, lines))
}

fn bisect_fuel(setup: &Setup, trial: Trial) -> Result<Vec<String>> {
    let with = |fuel: u64| trial(&setup.with(format!("--fuel {fuel}")));
    if with(0)?.0 {
        return Ok(vec![
            "step: it stays with --fuel 0, so look at parsing, lowering, the back end and the host".into(),
        ]);
    }
    let (mut good, mut bad) = (0, AMPLE_FUEL);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        if with(middle)?.0 { bad = middle } else { good = middle }
    }
    let run = with(bad)?.1;
    let steps = BTreeSet::from_iter(run.log.lines().filter(|line| line.contains(" ran out of fuel ")));
    let heading = format!("step: it comes with --fuel {bad}, and not with --fuel {good}");
    Ok([heading].into_iter().chain(steps.into_iter().take(4).map(|step| format!("  {step}"))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lab::End;

    /// A compiler that breaks `A::bad` under stress, by its 37th step, in the phase `second`.
    fn faulty(setup: &Setup) -> Result<(bool, Run)> {
        let line = setup.compiler.join(" ");
        let fuel = line.split_once("--fuel ").map_or(Ok(u64::MAX), |(_, fuel)| fuel.parse())?;
        let is_compiled = !line.contains("--only") || line.contains("--only A::bad");
        let fails = is_compiled && line.contains("--stress") && !line.contains("--disable second") && fuel >= 37;
        let log = ["bad", "good", "other"].map(|name| format!("A::{name}()V compiled to 1 bytes in 1ms\n")).concat();
        Ok((fails, Run { output: String::new(), log, end: End::Normal }))
    }

    #[test]
    fn a_fault_is_traced_to_its_option_method_phase_and_step() -> Result<()> {
        let setup = simplify(Setup::random(Host::Embedded, 5, true, true), &faulty)?;
        let (setup, lines) = trace(setup, &["first".into(), "second".into()], &faulty)?;
        assert_eq!([setup.compiler, setup.vm].concat(), ["--stress 5", "--only A::bad"]);
        let step = "step: it comes with --fuel 37, and not with --fuel 36";
        assert_eq!(lines, ["methods: A::bad", "phases: it goes with --disable second", step]);
        Ok(())
    }
}
