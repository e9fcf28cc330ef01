//! The class that makes a test's calls, and the log that it writes.

use std::fmt::Write as _;

use seaway::host::JavaKind;
use seaway_classfile::names;
use seaway_embedded::Thresholds;

use super::Case;
use super::arguments::Arguments;
use crate::calls::{Call, number_text};
use crate::failure::Fault;

/// Start and end each note that the driver and the event observer write. Its first word says what the rest is.
pub(super) const MARKER: &str = "\u{1}";
pub(super) const END: &str = "\u{2}";

impl Case<'_> {
    /// How each call ended, after its first trap or the word `interpreted` if it was not all native code.
    pub(super) fn results(&self, log: &str) -> Vec<String> {
        let (mut results, mut has_code, mut ran_code, mut trap) = (Vec::new(), false, false, None);
        for note in log.split(MARKER).skip(1).filter_map(|rest| Some(rest.split_once(END)?.0)) {
            let ending = match note.split_once(' ').unwrap_or((note, "")) {
                ("bits", bits) => number_text(bits.parse().map_or(0, i64::cast_unsigned), self.signature.result),
                ("text", text) => text.into(),
                ("throw", _) => note.into(),
                (event, _) => {
                    match event {
                        "call" => (ran_code, trap) = (has_code, None),
                        "compiled" => (has_code, ran_code) = (true, true),
                        "invalidated" => has_code = false,
                        _ => trap = trap.or(Some(note)),
                    }
                    continue;
                }
            };
            let detour = trap.or((!ran_code).then_some("interpreted"));
            results.push(detour.map_or_else(|| ending.clone(), |detour| format!("{detour} then {ending}")));
        }
        results
    }

    /// The assembler text of a class whose `main` makes the warm-up calls, and then logs each of the others.
    pub(super) fn driver(&self, class: &str) -> Result<String, Fault> {
        const ERROR_STREAM: &str = "getstatic java/lang/System err Ljava/io/PrintStream;";
        const STRING: &str = "Ljava/lang/String;";
        let (_, returned) = names::split_method_descriptor(self.descriptor).unwrap_or_default();
        let (to_text, sort) = match self.signature.result {
            JavaKind::Void => ("ldc_w string void".into(), "text"),
            JavaKind::Reference if returned.starts_with('[') => {
                let (function, array) = match returned.len() {
                    2 => ("toString", returned),
                    _ => ("deepToString", "[Ljava/lang/Object;"),
                };
                (format!("invokestatic java/util/Arrays {function} ({array}){STRING}"), "text")
            }
            JavaKind::Reference => {
                (format!("invokestatic java/lang/String valueOf (Ljava/lang/Object;){STRING}"), "text")
            }
            kind => {
                let to_long = match kind {
                    JavaKind::Long => "",
                    JavaKind::Float => "invokestatic java/lang/Float floatToRawIntBits (F)I\n i2l",
                    JavaKind::Double => "invokestatic java/lang/Double doubleToRawLongBits (D)J",
                    _ => "i2l",
                };
                (format!("{to_long}\n invokestatic java/lang/Long toString (J){STRING}"), "bits")
            }
        };
        let log = |sort: &str| {
            format!(
                "ldc_w string '{MARKER}{sort} '\n swap\n invokevirtual java/lang/String concat ({STRING}){STRING}
                 ldc_w string '{END}'\n invokevirtual java/lang/String concat ({STRING}){STRING}
                 {ERROR_STREAM}\n swap\n invokevirtual java/io/PrintStream println ({STRING})V"
            )
        };
        let mut text = format!(".class '{class}'\n.method public static main ([{STRING})V\n.limit stack 256\n");
        for class in self.profile.classes() {
            _ = writeln!(text, "new '{class}'\n pop");
        }
        let mut arguments = Arguments::new(class, self.classes);
        let rounds = 2 * Thresholds::default().calls;
        _ = writeln!(text, "ldc_w int {rounds}\n istore_1\n warm:");
        for (index, call) in self.plan.warmups.iter().enumerate() {
            let drop = ["", "pop", "pop2"][self.signature.result.slots()];
            text += &guarded(&format!("w{index}"), &self.invocation(call, &mut arguments)?, drop, "pop");
        }
        text += "iinc 1 -1\n iload_1\n ifgt warm\n";
        let thrown = format!(
            "invokevirtual java/lang/Object getClass ()Ljava/lang/Class;
             invokevirtual java/lang/Class getName (){STRING}\n {}",
            log("throw")
        );
        for (index, call) in self.plan.runs.iter().enumerate() {
            _ = writeln!(text, "ldc_w string ''\n {}", log("call"));
            text += &guarded(
                &format!("r{index}"),
                &self.invocation(call, &mut arguments)?,
                &format!("{to_text}\n {}", log(sort)),
                &thrown,
            );
        }
        Ok(text + "return\n.end\n" + &arguments.methods)
    }

    fn invocation(&self, call: &Call, arguments: &mut Arguments<'_>) -> Result<String, Fault> {
        let (types, _) = names::split_method_descriptor(self.descriptor).unwrap_or_default();
        let kinds = self.signature.parameters.iter().copied();
        let pushes = call.convert_arguments(kinds, |index, text, _| arguments.push(text, types[index]))?;
        Ok(format!("{}invokestatic '{}' '{}' '{}'", pushes.concat(), self.holder(), self.name, self.descriptor))
    }
}

/// Assembler text that runs `call` and then `returned`, or `thrown` with the exception if there is one.
fn guarded(label: &str, call: &str, returned: &str, thrown: &str) -> String {
    format!(
        ".catch any {label}_call {label}_returned {label}_thrown
         {label}_call: {call}
         {label}_returned: {returned}
         goto {label}_done
         {label}_thrown: {thrown}
         {label}_done:\n"
    )
}
