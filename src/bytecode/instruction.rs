//! The JVM's instructions, with the opcodes that differ only in type or operand width folded together.

use crate::host::JavaKind;

/// One instruction. Branch targets are absolute, and `u16` operands are locals or constant pool indices.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Instruction<'a> {
    Nop,
    Null,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// `ldc` and `ldc_w`, or `ldc2_w` if `two_slots`.
    Constant {
        index: u16,
        two_slots: bool,
    },
    Load(JavaKind, u16),
    Store(JavaKind, u16),
    Increment {
        local: u16,
        by: i16,
    },
    /// [`JavaKind::Byte`] stands for boolean arrays too.
    ArrayLoad(JavaKind),
    /// [`JavaKind::Byte`] stands for boolean arrays too.
    ArrayStore(JavaKind),
    ArrayLength,
    /// Drops this many slots.
    Pop(u8),
    /// Copies the top `slots` slots, and puts the copy below the `under` slots beneath them.
    Dup {
        slots: u8,
        under: u8,
    },
    Swap,
    Binary(Arithmetic, JavaKind),
    Negate(JavaKind),
    Convert {
        from: JavaKind,
        to: JavaKind,
    },
    /// `lcmp`, `fcmp<op>` and `dcmp<op>`.
    Compare {
        kind: JavaKind,
        nan_is_greater: bool,
    },
    /// Compares an int or reference with another, or with zero or null if `with_zero`.
    If {
        test: Test,
        kind: JavaKind,
        with_zero: bool,
        target: u32,
    },
    Goto(u32),
    Jsr(u32),
    Ret(u16),
    Switch(Switch<'a>),
    Return(JavaKind),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(Invoke, u16),
    New(u16),
    NewPrimitiveArray(JavaKind),
    /// The operand names the class of the elements.
    NewReferenceArray(u16),
    /// `index` names the class of the array.
    NewMultiArray {
        index: u16,
        dimensions: u8,
    },
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

/// An operation on two numbers. The count of a shift is always an int.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

/// The condition of a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Test {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Test {
    /// Whether the test passes for operands that compare so.
    pub fn holds(self, ordering: std::cmp::Ordering) -> bool {
        match self {
            Self::Eq => ordering.is_eq(),
            Self::Ne => ordering.is_ne(),
            Self::Lt => ordering.is_lt(),
            Self::Ge => ordering.is_ge(),
            Self::Gt => ordering.is_gt(),
            Self::Le => ordering.is_le(),
        }
    }
}

/// The five invoke instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Invoke {
    Virtual,
    Special,
    Static,
    Interface,
    Dynamic,
}

/// A `tableswitch` or `lookupswitch`, read in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch<'a> {
    pub(super) bci: u32,
    /// The target when no case matches.
    pub default: u32,
    /// The first key of a `tableswitch`.
    pub(super) low: Option<i32>,
    pub(super) table: &'a [[u8; 4]],
}

impl Switch<'_> {
    /// The number of cases, without the default.
    pub fn case_count(&self) -> usize {
        if self.low.is_some() { self.table.len() } else { self.table.len() / 2 }
    }

    /// The key and target of a case.
    pub fn case(&self, index: usize) -> (i32, u32) {
        let word = |index: usize| i32::from_be_bytes(self.table[index]);
        let (key, offset) = match self.low {
            Some(low) => (low + index as i32, word(index)),
            None => (word(2 * index), word(2 * index + 1)),
        };
        (key, self.bci.wrapping_add_signed(offset))
    }

    /// The keys and targets. In verified code the keys rise.
    pub fn cases(&self) -> impl Iterator<Item = (i32, u32)> + '_ {
        (0..self.case_count()).map(|index| self.case(index))
    }

    /// The index of the case for `key`, if there is one.
    pub fn find(&self, key: i32) -> Option<usize> {
        match self.low {
            Some(low) => usize::try_from(i64::from(key) - i64::from(low)).ok().filter(|&at| at < self.table.len()),
            None => self.table.as_chunks::<2>().0.binary_search_by_key(&key, |pair| i32::from_be_bytes(pair[0])).ok(),
        }
    }
}

impl Instruction<'_> {
    /// Whether the next instruction can run straight after this one. After a `jsr` it runs only through a `ret`.
    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Goto(_) | Self::Jsr(_) | Self::Ret(_) | Self::Switch(_) | Self::Return(_) | Self::Throw)
    }

    /// Calls `visit` with each target that the instruction names.
    pub fn for_each_target(&self, mut visit: impl FnMut(u32)) {
        match *self {
            Self::If { target, .. } | Self::Goto(target) | Self::Jsr(target) => visit(target),
            Self::Switch(switch) => {
                switch.cases().for_each(|(_, target)| visit(target));
                visit(switch.default);
            }
            _ => {}
        }
    }
}
