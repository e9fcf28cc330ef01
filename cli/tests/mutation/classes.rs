//! A damaged class is refused, or each of its methods compiles or bails out for a stated reason.

use seaway::host::{Bailout, Isa, Request};
use seaway::pipeline::{Compiler, Options};
use seaway_classfile::{ClassPath, Source};
use seaway_offline::{LoadError, OfflineHost};

use crate::campaign::{Campaign, Verdict, damage_bytes};
use crate::class_mutants::{JAVA_BASE, LIBRARY, choose_method, mutate};

/// Compiles the method at this place among those with code, or else all.
pub fn compile(name: &str, bytes: &[u8], only: Option<usize>) -> Verdict {
    let mut class_path = ClassPath::default();
    class_path.push(Source::class(name, bytes));
    class_path.push(LIBRARY.clone());
    let host = OfflineHost::new(class_path, Isa::Avx2);
    let methods = match host.methods_of(name) {
        Ok(methods) => methods,
        Err(LoadError::Unverifiable(_)) => return Ok("unverifiable".into()),
        Err(_) => return Ok("malformed".into()),
    };
    // Half of the inputs are compiled under stress.
    let stress = Some(bytes.iter().map(|&byte| u64::from(byte)).sum::<u64>()).filter(|sum| sum % 2 == 0);
    let mut compiler = Compiler::new(Options { verify: true, stress, ..Options::default() });
    for (_, &method) in methods.iter().enumerate().filter(|&(place, _)| only.is_none_or(|only| only == place)) {
        match compiler.compile(&host, &host, Request::new(method)) {
            Ok(_) => {}
            Err(stated @ (Bailout::UnbalancedLocking | Bailout::UnstructuredSubroutine | Bailout::Limit { .. })) => {
                return Ok(stated.to_string());
            }
            Err(other) => return Err(other.to_string()),
        }
    }
    Ok("compiled".into())
}

#[test]
fn mutants_of_methods() {
    let mut campaign = Campaign::new("method.class", 3000);
    for _ in 0..campaign.rounds {
        let (mut class, index) = choose_method(&JAVA_BASE, &mut campaign.random);
        mutate(&mut class, index, &mut campaign.random);
        let (bytes, place) = (class.bytes(), class.methods[..index].iter().flat_map(|method| &method.code).count());
        campaign.judge(&bytes, || compile(&class.name, &bytes, Some(place)));
    }
    campaign.finish(&["compiled", "unverifiable"]);
}

#[test]
fn damaged_bytes() {
    let mut campaign = Campaign::new("damaged.class", 1000);
    let small: Vec<_> = JAVA_BASE.iter().filter(|class| class.methods.len() < 10).collect();
    for _ in 0..campaign.rounds {
        let name = &campaign.random.choice(&small).unwrap().name;
        let mut bytes = LIBRARY.find(name).unwrap().unwrap();
        (0..campaign.random.usize(1..3)).for_each(|_| damage_bytes(&mut bytes, &mut campaign.random));
        campaign.judge(&bytes, || compile(name, &bytes, None));
    }
    campaign.finish(&["compiled", "malformed"]);
}
