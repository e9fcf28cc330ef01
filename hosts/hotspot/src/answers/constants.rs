//! Which fields and elements are constants. The VM reads whatever it is asked to, so the policy is here.

use seaway::host::{Constant, JavaKind, ObjectId};

use crate::session::Session;
use crate::vm::{Answer, FINAL, Field, Klass};

/// From this version of class files on, only an initializer can assign a final field.
const FINALS_ENFORCED_VERSION: u16 = 53;
/// The packages whose final fields reflection cannot change.
const TRUSTED_PACKAGES: [&str; 8] = [
    "java/lang",
    "java/lang/invoke",
    "sun/invoke",
    "jdk/internal/foreign",
    "jdk/internal/foreign/layout",
    "jdk/internal/reflect",
    "jdk/incubator/vector",
    "jdk/internal/vm/vector",
];

fn is_zero(answer: &Answer) -> bool {
    matches!(answer, Answer::Null | Answer::Bits(0))
}

impl Session {
    pub(super) fn constant(&self, kind: JavaKind, answer: Answer) -> Option<Constant> {
        Some(match (answer, kind) {
            (Answer::Null, _) => Constant::Null,
            (Answer::Object(object), _) => Constant::Object(self.object_id(object)?),
            (Answer::Bits(bits), JavaKind::Long) => Constant::Long(bits as i64),
            (Answer::Bits(bits), JavaKind::Float) => Constant::Float(bits as u32),
            (Answer::Bits(bits), JavaKind::Double) => Constant::Double(bits),
            (Answer::Bits(bits), JavaKind::Boolean) => Constant::Int((bits as u8 != 0).into()),
            (Answer::Bits(bits), JavaKind::Byte) => Constant::Int((bits as i8).into()),
            (Answer::Bits(bits), JavaKind::Char) => Constant::Int((bits as u16).into()),
            (Answer::Bits(bits), JavaKind::Short) => Constant::Int((bits as i16).into()),
            (Answer::Bits(bits), _) => Constant::Int(bits as i32),
        })
    }

    pub(super) fn fold_field(&self, field: &Field, object: Option<ObjectId>) -> Option<Constant> {
        let is_stable = field.is_stable && self.config.folds_stable_values;
        let is_final = field.is(FINAL) && self.trusts_final(field, object.is_none());
        if !(is_stable || is_final) || object.is_none() && !field.holder.is_initialized() {
            return None;
        }
        let answer = field
            .value(object.map(|object| self.object_of(object).oop))
            .filter(|answer| is_final || !is_zero(answer))?;
        let dimensions =
            if is_stable { field.descriptor.bytes().take_while(|&letter| letter == b'[').count() } else { 0 };
        self.constant(field.kind(), answer).inspect(|&constant| self.note_stability(constant, dimensions))
    }

    pub(super) fn fold_element(&self, array: ObjectId, index: i32) -> Option<Constant> {
        let array = Some(self.object_of(array)).filter(|array| array.stable_dimensions > 0)?;
        let (kind, first) =
            array.class.elements().filter(|_| array.oop.length().is_some_and(|length| (0..length).contains(&index)))?;
        let size = kind.bytes(if self.config.compresses_references { 4 } else { 8 });
        let answer = array.oop.read(i64::from(first) + i64::from(index) * i64::from(size), kind);
        self.constant(kind, answer.filter(|answer| !is_zero(answer))?)
            .inspect(|&constant| self.note_stability(constant, array.stable_dimensions - 1))
    }

    fn note_stability(&self, constant: Constant, dimensions: usize) {
        if let Constant::Object(object) = constant {
            let known = &mut self.objects.borrow_mut()[object.0 as usize].stable_dimensions;
            *known = dimensions.max(*known);
        }
    }

    fn trusts_final(&self, field: &Field, is_static: bool) -> bool {
        let (holder, name) = (field.holder, field.holder.name());
        // The VM itself changes the standard streams and the target of a call site.
        if name == "java/lang/System" && matches!(field.name.as_str(), "in" | "out" | "err")
            || name == "java/lang/invoke/CallSite"
        {
            return false;
        }
        let is_record = |class: Klass| class.superclass().is_some_and(|class| class.name() == "java/lang/Record");
        let is_hidden = holder.has_flag(self.config.is_hidden);
        if is_static {
            return holder.version() >= FINALS_ENFORCED_VERSION || is_hidden && name.starts_with("java/lang/invoke/");
        }
        is_hidden
            || is_record(holder)
            || name.rsplit_once('/').is_some_and(|(package, _)| TRUSTED_PACKAGES.contains(&package))
            // These are value-based, and their package is not open to reflection.
            || name.starts_with("java/util/Optional")
            || name.starts_with("java/util/concurrent/atomic/Atomic") && name.contains("FieldUpdater$")
    }
}
