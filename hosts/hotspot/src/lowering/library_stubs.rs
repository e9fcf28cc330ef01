//! The JDK's methods for which the VM has a stub: checksums, digests, ciphers, Base64, big integers and sorting.
//!
//! Their callers in the JDK have checked the arguments. A stub is missing where the processor lacks its instructions.

use seaway::host::JavaKind::{self, Byte, Int, Long};
use seaway::host::Kind;
use seaway::ir::{Access, Builder, Cond, HelperEffect, NodeId, Op, Probability};
use seaway::lowering::ArrayRange;

use super::builtins::{bet, may_bet, type_of};
use super::{Lowerer, helper};
use crate::vm::Config;

/// A field, by the descriptor of its class and its name.
type Field = (&'static str, &'static str);

/// What a stub is given. A number is that of an argument of the method, counting its receiver.
#[derive(Clone, Copy)]
enum Argument {
    Value(usize),
    Difference(usize, usize),
    /// The length of an array, less an int.
    LengthLess(usize, usize),
    /// The address of the first element of an array.
    Elements(usize, JavaKind),
    /// The address of the element of a `byte[]` at an index.
    BytesAt(usize, usize),
    /// A native address plus an int.
    NativeAt(usize, usize),
    /// An object or null, plus a long offset.
    Anywhere(usize, usize),
    /// The address of the first element of the array in a field.
    ElementsIn(usize, Field, JavaKind),
    IntIn(usize, Field),
    AddressOf(usize, Field),
    /// The round keys of the AES cipher in a field.
    KeysIn(usize, Field),
}

#[derive(Clone, Copy)]
enum Gives {
    Nothing,
    Int,
    Argument(usize),
}

use Argument::*;

/// The class and name of a method, the name of its stub, what that takes, and what the method gives.
type Row = (&'static str, &'static str, &'static str, &'static [Argument], Gives);

const AES: &str = "Lcom/sun/crypto/provider/AESCrypt;";
const KEYS: Field = (AES, "K");
const CIPHER: Field = ("Lcom/sun/crypto/provider/FeedbackCipher;", "embeddedCipher");
const CHAIN: Field = ("Lcom/sun/crypto/provider/CipherBlockChaining;", "r");
const COUNTER_MODE: &str = "Lcom/sun/crypto/provider/CounterMode;";
const GHASH: &str = "Lcom/sun/crypto/provider/GHASH;";
const BLOCK_SIZE: Field = ("Lsun/security/provider/DigestBase;", "blockSize");

const MD5: Argument = ElementsIn(0, ("Lsun/security/provider/MD5;", "state"), Int);
const SHA1: Argument = ElementsIn(0, ("Lsun/security/provider/SHA;", "state"), Int);
const SHA2: Argument = ElementsIn(0, ("Lsun/security/provider/SHA2;", "state"), Int);
const SHA5: Argument = ElementsIn(0, ("Lsun/security/provider/SHA5;", "state"), Long);
const SHA3: Argument = ElementsIn(0, ("Lsun/security/provider/SHA3;", "state"), Long);

const AES_BLOCK: &[Argument] = &[BytesAt(1, 2), BytesAt(3, 4), ElementsIn(0, KEYS, Int)];
const CBC: &[Argument] = &[BytesAt(1, 2), BytesAt(4, 5), KeysIn(0, CIPHER), ElementsIn(0, CHAIN, Byte), Value(3)];
const ECB: &[Argument] = &[BytesAt(1, 2), BytesAt(4, 5), KeysIn(0, CIPHER), Value(3)];
const SHIFT: &[Argument] = &[Elements(0, Int), Elements(1, Int), Value(2), Value(3), Value(4)];

#[rustfmt::skip]
const STUBS: &[Row] = &[
    ("CRC32", "updateBytes0", "updateBytesCRC32", &[Value(0), BytesAt(1, 2), Value(3)], Gives::Int),
    ("CRC32", "updateByteBuffer0", "updateBytesCRC32", &[Value(0), NativeAt(1, 2), Value(3)], Gives::Int),
    ("CRC32C", "updateBytes", "updateBytesCRC32C", &[Value(0), BytesAt(1, 2), Difference(3, 2)], Gives::Int),
    ("CRC32C", "updateDirectByteBuffer", "updateBytesCRC32C", &[Value(0), NativeAt(1, 2), Difference(3, 2)], Gives::Int),
    ("Adler32", "updateBytes", "updateBytesAdler32", &[Value(0), BytesAt(1, 2), Value(3)], Gives::Int),
    ("Adler32", "updateByteBuffer", "updateBytesAdler32", &[Value(0), NativeAt(1, 2), Value(3)], Gives::Int),

    ("MD5", "implCompress0", "md5_implCompress", &[BytesAt(1, 2), MD5], Gives::Nothing),
    ("SHA", "implCompress0", "sha1_implCompress", &[BytesAt(1, 2), SHA1], Gives::Nothing),
    ("SHA2", "implCompress0", "sha256_implCompress", &[BytesAt(1, 2), SHA2], Gives::Nothing),
    ("SHA5", "implCompress0", "sha512_implCompress", &[BytesAt(1, 2), SHA5], Gives::Nothing),
    ("SHA3", "implCompress0", "sha3_implCompress", &[BytesAt(1, 2), SHA3, IntIn(0, BLOCK_SIZE)], Gives::Nothing),

    ("AESCrypt", "implEncryptBlock", "aescrypt_encryptBlock", AES_BLOCK, Gives::Nothing),
    ("AESCrypt", "implDecryptBlock", "aescrypt_decryptBlock", AES_BLOCK, Gives::Nothing),
    ("CipherBlockChaining", "implEncrypt", "cipherBlockChaining_encryptAESCrypt", CBC, Gives::Int),
    ("CipherBlockChaining", "implDecrypt", "cipherBlockChaining_decryptAESCrypt", CBC, Gives::Int),
    ("ElectronicCodeBook", "implECBEncrypt", "electronicCodeBook_encryptAESCrypt", ECB, Gives::Int),
    ("ElectronicCodeBook", "implECBDecrypt", "electronicCodeBook_decryptAESCrypt", ECB, Gives::Int),
    ("CounterMode", "implCrypt", "counterMode_AESCrypt", &[
        BytesAt(1, 2), BytesAt(4, 5), KeysIn(0, CIPHER), ElementsIn(0, (COUNTER_MODE, "counter"), Byte), Value(3),
        ElementsIn(0, (COUNTER_MODE, "encryptedCounter"), Byte), AddressOf(0, (COUNTER_MODE, "used")),
    ], Gives::Int),
    ("GaloisCounterMode", "implGCMCrypt0", "galoisCounterMode_AESCrypt", &[
        BytesAt(0, 1), Value(2), BytesAt(3, 4), BytesAt(5, 6), KeysIn(7, CIPHER), ElementsIn(8, (GHASH, "state"), Long),
        ElementsIn(8, (GHASH, "subkeyHtbl"), Long), ElementsIn(7, (COUNTER_MODE, "counter"), Byte),
    ], Gives::Int),
    ("GHASH", "processBlocks", "ghash_processBlocks",
        &[Elements(3, Long), Elements(4, Long), BytesAt(0, 1), Value(2)], Gives::Nothing),
    ("ChaCha20Cipher", "implChaCha20Block", "chacha20Block", &[Elements(0, Int), Elements(1, Byte)], Gives::Int),
    ("Poly1305", "processMultipleBlocks", "poly1305_processBlocks",
        &[BytesAt(1, 2), Value(3), Elements(4, Long), Elements(5, Long)], Gives::Nothing),

    ("Base64$Encoder", "encodeBlock", "base64_encodeBlock",
        &[Elements(1, Byte), Value(2), Value(3), Elements(4, Byte), Value(5), Value(6)], Gives::Nothing),
    ("Base64$Decoder", "decodeBlock", "base64_decodeBlock",
        &[Elements(1, Byte), Value(2), Value(3), Elements(4, Byte), Value(5), Value(6), Value(7)], Gives::Int),

    ("BigInteger", "implMultiplyToLen", "multiplyToLen",
        &[Elements(0, Int), Value(1), Elements(2, Int), Value(3), Elements(4, Int)], Gives::Argument(4)),
    ("BigInteger", "implSquareToLen", "squareToLen",
        &[Elements(0, Int), Value(1), Elements(2, Int), Value(3)], Gives::Argument(2)),
    ("BigInteger", "implMulAdd", "mulAdd",
        &[Elements(0, Int), Elements(1, Int), LengthLess(0, 2), Value(3), Value(4)], Gives::Int),
    ("BigInteger", "implMontgomeryMultiply", "montgomeryMultiply",
        &[Elements(0, Int), Elements(1, Int), Elements(2, Int), Value(3), Value(4), Elements(5, Int)], Gives::Argument(5)),
    ("BigInteger", "implMontgomerySquare", "montgomerySquare",
        &[Elements(0, Int), Elements(1, Int), Value(2), Value(3), Elements(4, Int)], Gives::Argument(4)),
    ("BigInteger", "shiftLeftImplWorker", "bigIntegerLeftShiftWorker", SHIFT, Gives::Nothing),
    ("BigInteger", "shiftRightImplWorker", "bigIntegerRightShiftWorker", SHIFT, Gives::Nothing),

    ("ArraysSupport", "vectorizedMismatch", "vectorizedMismatch",
        &[Anywhere(0, 1), Anywhere(2, 3), Value(4), Value(5)], Gives::Int),
    ("Unsafe", "copyMemory0", "unsafe_arraycopy", &[Anywhere(1, 2), Anywhere(3, 4), Value(5)], Gives::Nothing),
    ("Unsafe", "setMemory0", "unsafe_setmemory", &[Anywhere(1, 2), Value(3), Value(4)], Gives::Nothing),
];

/// The stubs for `DigestBase.implCompressMultiBlock0`. The class of each is the one that holds its state.
const MULTI_BLOCK: [(&str, &[Argument]); 5] = [
    ("sha256_implCompressMB", &[BytesAt(1, 2), SHA2, Value(2), Value(3)]),
    ("sha1_implCompressMB", &[BytesAt(1, 2), SHA1, Value(2), Value(3)]),
    ("md5_implCompressMB", &[BytesAt(1, 2), MD5, Value(2), Value(3)]),
    ("sha512_implCompressMB", &[BytesAt(1, 2), SHA5, Value(2), Value(3)]),
    ("sha3_implCompressMB", &[BytesAt(1, 2), SHA3, IntIn(0, BLOCK_SIZE), Value(2), Value(3)]),
];

/// The row of one of the VM's intrinsics, if its stub exists. `class` is a simple name.
pub fn stub_row(config: &Config, class: &str, name: &str) -> Option<u8> {
    let row = STUBS.iter().position(|row| (row.0, row.1) == (class, name))?;
    config.stub(STUBS[row].2).map(|_| row as u8)
}

impl Lowerer<'_> {
    pub(super) fn call_stub_of_row(&self, b: &mut Builder<'_>, row: u8, arguments: &[NodeId]) -> Option<NodeId> {
        let (class, _, name, wanted, gives) = STUBS[usize::from(row)];
        self.check_ready(b, name, wanted)?;
        // While this is set, a fault in mapped memory becomes an exception.
        let mark_unsafe_access = |b: &mut Builder<'_>, is_set: bool| {
            if class == "Unsafe" {
                let (thread, flag) = (b.pure(Op::Thread, &[]), b.int(is_set.into()));
                b.store(Access::raw(Byte, self.config.doing_unsafe_access), thread, None, flag);
                self.has_unsafe_access.set(true);
            }
        };
        mark_unsafe_access(b, true);
        let result = self.call_stub(b, name, wanted, arguments, matches!(gives, Gives::Int).then_some(Kind::Int));
        mark_unsafe_access(b, false);
        if let Gives::Argument(index) = gives { Some(arguments[index]) } else { result }
    }

    /// Bets that the digest is one that has a stub.
    pub(super) fn compress_blocks(&self, b: &mut Builder<'_>, arguments: &[NodeId]) -> Option<NodeId> {
        may_bet(b)?;
        let mut digests = Vec::new();
        for (name, wanted) in MULTI_BLOCK {
            if let (ElementsIn(_, (class, _), _), Some(())) = (wanted[1], self.check_ready(b, name, wanted)) {
                digests.push((self.class_named(class)?, name, wanted));
            }
        }
        let last = digests.len().checked_sub(1)?;
        let (mut ends, mut results) = (Vec::new(), Vec::new());
        for (index, (class, name, wanted)) in digests.into_iter().enumerate() {
            let classes = [b.pure(Op::ClassOf, &arguments[..1]), b.pure(Op::ClassConst(class), &[])];
            let is_this = b.pure(Op::SubTypeCheck, &classes);
            let other_way = (index < last).then(|| b.branch(is_this, Probability::EVEN));
            if other_way.is_none() {
                bet(b, is_this, true);
            }
            results.extend(self.call_stub(b, name, wanted, arguments, Some(Kind::Int)));
            ends.push(std::mem::replace(&mut b.control, other_way.unwrap_or(NodeId::NONE)));
        }
        b.merge(&ends);
        Some(b.phi(&results))
    }

    /// `DualPivotQuicksort.sort`, or with two pivots `partition`.
    pub(super) fn sort(&self, b: &mut Builder<'_>, arguments: &[NodeId]) -> Option<NodeId> {
        let &[_, array, offset, low, high, ref pivots @ .., _] = arguments else { return None };
        // These are the numbers of `newarray`.
        let basic_type = match b.world.class(type_of(b, array).class?).shape.element_kind()? {
            JavaKind::Float => 6,
            Int => 10,
            JavaKind::Double if self.config.sorts_wide_elements => 7,
            Long if self.config.sorts_wide_elements => 11,
            _ => return None,
        };
        let name = if pivots.is_empty() { "array_sort" } else { "array_partition" };
        let (ints, _) = (b.world.primitive_array_class(Int)?, self.stub(name)?);
        let mut values = vec![array, offset, b.int(basic_type), low, high];
        let wanted = [Anywhere(0, 1), Value(2), Value(3), Value(4), Elements(5, Int), Value(6), Value(7)];
        if pivots.is_empty() {
            return self.call_stub(b, name, &wanted[..4], &values, None);
        }
        let two = b.int(2);
        values.extend([b.append(Op::Allocate(ints), &[NodeId::NONE, two])].iter().chain(pivots));
        self.call_stub(b, name, &wanted, &values, None).map(|_| values[5])
    }

    /// `CRC32.update` of one byte, by the VM's table.
    pub(super) fn update_crc(&self, b: &mut Builder<'_>, crc: NodeId, byte: NodeId) -> Option<NodeId> {
        let table = b.long(self.stub("crc_table_adr")? as i64);
        let crc = b.with_constant(Op::Xor, crc, -1);
        let mixed = b.pure(Op::Xor, &[crc, byte]);
        let index = b.with_constant(Op::And, mixed, 0xff);
        let parts =
            [b.read(Access::immutable(Int, 0).scaled(2), table, Some(index)), b.with_constant(Op::Ushr, crc, 8)];
        let updated = b.pure(Op::Xor, &parts);
        Some(b.with_constant(Op::Xor, updated, -1))
    }

    /// Whether [`Self::call_stub`] can build the call.
    fn check_ready(&self, b: &Builder<'_>, name: &str, wanted: &[Argument]) -> Option<()> {
        let offset = |(class, name): Field| self.field_offset(class, name).map(drop);
        self.stub(name)?;
        wanted.iter().try_for_each(|&argument| match argument {
            ElementsIn(_, field, _) | IntIn(_, field) | AddressOf(_, field) => offset(field),
            KeysIn(_, field) => offset(field).and(offset(KEYS)).and(may_bet(b)),
            _ => Some(()),
        })
    }

    fn call_stub(
        &self,
        b: &mut Builder<'_>,
        name: &'static str,
        wanted: &[Argument],
        arguments: &[NodeId],
        result: Option<Kind>,
    ) -> Option<NodeId> {
        let operands: Vec<_> =
            wanted.iter().map(|&argument| self.stub_operand(b, argument, arguments)).collect::<Option<_>>()?;
        Some(b.call_helper(&helper(name, self.stub(name)?, HelperEffect::HeapLeaf, result), &operands))
    }

    fn stub_operand(&self, b: &mut Builder<'_>, argument: Argument, arguments: &[NodeId]) -> Option<NodeId> {
        let load = |b: &mut Builder<'_>, object: NodeId, (class, name): Field, kind: JavaKind| {
            let loaded = b.load(self.ordered_access(kind, self.field_offset(class, name)?), object, None);
            Some(Self::decoded(b, loaded))
        };
        let elements = |b: &mut Builder<'_>, array: NodeId, kind: JavaKind| {
            let start = b.int(0);
            self.element_address(b, kind, ArrayRange { array, start })
        };
        Some(match argument {
            Value(index) => arguments[index],
            Difference(end, start) => b.pure(Op::Sub, &[arguments[end], arguments[start]]),
            LengthLess(array, count) => {
                let length = b.load(Access::raw(Int, self.config.array_length), arguments[array], None);
                b.pure(Op::Sub, &[length, arguments[count]])
            }
            Elements(array, kind) => elements(b, arguments[array], kind),
            BytesAt(array, start) => {
                self.element_address(b, Byte, ArrayRange { array: arguments[array], start: arguments[start] })
            }
            NativeAt(address, offset) => {
                let offset = b.pure(Op::Convert(Kind::Long), &[arguments[offset]]);
                b.pure(Op::Add, &[arguments[address], offset])
            }
            Anywhere(object, offset) => {
                let base = b.append(Op::AddressOf, &[arguments[object]]);
                b.pure(Op::Add, &[base, arguments[offset]])
            }
            ElementsIn(object, field, kind) => {
                let array = load(b, arguments[object], field, JavaKind::Reference)?;
                elements(b, array, kind)
            }
            IntIn(object, field) => load(b, arguments[object], field, Int)?,
            AddressOf(object, (class, name)) => {
                let base = b.append(Op::AddressOf, &[arguments[object]]);
                b.with_constant(Op::Add, base, self.field_offset(class, name)?.into())
            }
            KeysIn(mode, field) => {
                let cipher = load(b, arguments[mode], field, JavaKind::Reference)?;
                let classes = [b.pure(Op::ClassOf, &[cipher]), b.pure(Op::ClassConst(self.class_named(AES)?), &[])];
                let is_aes = b.pure(Op::Cmp(Cond::Eq), &classes);
                bet(b, is_aes, true);
                let keys = load(b, cipher, KEYS, JavaKind::Reference)?;
                elements(b, keys, Int)
            }
        })
    }
}
