//! Dense and sparse switches, with fall-through and shared cases.

use std::collections::BTreeSet;

use super::idioms::narrow;
use super::prelude::*;

pub const FAMILY: Family =
    Family::new("switches", &[Shape::new(4, Ty::is_statement, switch), Shape::new(1, Ty::is_value, switch)]);

fn switch(s: &Site, ty: Ty) -> Option<Node> {
    s.may_nest().then_some(())?;
    let (count, is_dense) = (s.pick(&[1, 2, 3, 5, 8, 14]), !s.one_in(3));
    let low = s.pick(&[0, 0, 0, 1, -3, i32::MIN.into(), i64::from(i32::MAX) - count + 1]);
    let keys: BTreeSet<i64> =
        (0..count).map(|index| if is_dense { low + index } else { (s.integer(Int) as i32).into() }).collect();
    let selector = match s.between(0..4) {
        0 => s.any(Int),
        1 => narrow(s, Int),
        _ => (s.any(Int) & s.pick(&[3, 7, 15])) + low,
    };
    let arms = s.between(1..=count.min(5)) + 1;
    let targets = Vec::from_iter(keys.iter().map(|&key| (key, s.between(1..=arms))));
    let cases =
        targets.iter().map(|(key, arm)| if is_dense { format!(" @arm{arm}") } else { format!(" {key} @arm{arm}") });
    let instruction = if is_dense { format!("tableswitch {low}") } else { "lookupswitch".into() };
    let default = s.between(1..=arms);
    let mut code = format!("$0, {instruction}{} default @arm{default}", String::from_iter(cases));
    let (mut java, mut kids) = ("switch ($0) {\n".to_owned(), vec![selector]);
    for arm in 1..=arms {
        java.extend(targets.iter().filter(|target| target.1 == arm).map(|(key, _)| format!("case {key}:\n")));
        java += if arm == default { "default:\n" } else { "" };
        let (java_end, code_end) = match ty {
            Void if s.one_in(4) => ("", ""),
            Void => ("break;\n", ", goto @end"),
            _ => ("\n", ", goto @end"),
        };
        java += &format!("${arm}{java_end}");
        code += &format!(", @arm{arm}:, ${arm}{code_end}");
        kids.push(if ty == Void { s.statements() } else { s.shallow().any(ty) });
    }
    Some(form(ty, java + "}", code + ", @end:", kids))
}
