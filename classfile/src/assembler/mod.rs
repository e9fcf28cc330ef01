//! Makes class files from text.

mod code;
mod pool;

use std::str::FromStr;

use self::code::CodeWriter;
use self::pool::PoolWriter;
use crate::AccessFlags;
use crate::names::OBJECT;
use crate::reader::MAGIC;

/// A mistake in the text given to [`assemble`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct AssemblyError {
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong there.
    pub problem: String,
}

type Parsed<T = ()> = Result<T, String>;

/// Assembles one class, so that a test can have code that `javac` never emits. The result is not verified.
///
/// ```
/// let bytes = seaway_classfile::assemble(
///     r#"
///     .class public Hello
///     .method public static main ([Ljava/lang/String;)V
///         goto greet
///       done:
///         return
///       greet:
///         getstatic java/lang/System out Ljava/io/PrintStream;
///         ldc string "Hello, world"
///         invokevirtual java/io/PrintStream println (Ljava/lang/String;)V
///         goto done
///     .end
///     "#,
/// )?;
/// assert_eq!(&*seaway_classfile::ClassFile::parse(&bytes)?.name, "Hello");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Words are split and quoted as in a shell, and `#` starts a comment.
///
/// | Line | Meaning |
/// | --- | --- |
/// | `.version N` | The major version. The default, 49, needs no stack maps and allows `jsr`. |
/// | `.class FLAGS NAME`, `.super NAME`, `.implements NAME` | The class. Flags are words such as `public`. |
/// | `.field FLAGS NAME DESCRIPTOR` | A field. |
/// | `.method FLAGS NAME DESCRIPTOR` ... `.end` | A method, which has code if it has instructions. |
/// | `.limit stack N`, `.limit locals N` | The frame's size; each is 16 by default. |
/// | `.catch CLASS START END HANDLER` | An exception handler, by labels. The class may be `any`. |
/// | `.frame TYPES / TYPES` | A stack map: the locals, then the operands. |
/// | `.line N`, `.bytes N...` | A source line; raw bytes. |
/// | `LABEL:` | A label, which an instruction may follow. |
/// | `getfield CLASS NAME DESCRIPTOR` | Any field access or call. `interface CLASS` names an interface's method. |
/// | `ldc int 5` | Also `float`, `string` and `class`; for `ldc2_w`, `long` and `double`. |
/// | `newarray int`, `multianewarray CLASS N`, `iinc LOCAL N` | A `wide` prefix is added where it is needed. |
/// | `tableswitch LOW LABELS default LABEL`, `lookupswitch KEY LABEL ... default LABEL` | Switches. |
///
/// A stack map's types are `top`, `int`, `float`, `long`, `double`, `null`, `this` (uninitialized), `new:LABEL` and
/// class names. There is no `invokedynamic`.
pub fn assemble(text: &str) -> Result<Vec<u8>, AssemblyError> {
    let mut class = ClassWriter { version: 49, superclass: OBJECT.into(), ..ClassWriter::default() };
    let mut line = 0;
    let mut assemble_all = || {
        for text in text.trim_start_matches('\u{feff}').lines() {
            line += 1;
            let words = shlex::split(text).ok_or("a quote is not closed")?;
            class.line(&words.iter().map(String::as_str).collect::<Vec<_>>())?;
        }
        class.finish()
    };
    assemble_all().map_err(|problem| AssemblyError { line, problem })
}

fn number<T: FromStr>(word: &str) -> Parsed<T> {
    word.parse().map_err(|_| format!("{word} is not a number that fits here"))
}

fn two_bytes(value: usize) -> Parsed<[u8; 2]> {
    Ok(u16::try_from(value).map_err(|_| format!("{value} does not fit in two bytes"))?.to_be_bytes())
}

/// Items after their two-byte count.
fn table(items: &[Vec<u8>]) -> Parsed<Vec<u8>> {
    Ok([&two_bytes(items.len())?[..], &items.concat()].concat())
}

fn flag_bytes(words: &[&str]) -> Parsed<[u8; 2]> {
    let flag =
        |word: &&str| AccessFlags::from_name(&word.to_uppercase()).ok_or_else(|| format!("{word} is not a flag"));
    Ok(words.iter().map(flag).collect::<Parsed<AccessFlags>>()?.bits().to_be_bytes())
}

#[derive(Default)]
struct ClassWriter {
    pool: PoolWriter,
    version: u16,
    /// The flags and the name.
    header: Option<Vec<u8>>,
    superclass: String,
    interfaces: Vec<Vec<u8>>,
    fields: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
    /// The declaration and the code of the method being written.
    open_method: Option<(Vec<u8>, CodeWriter)>,
}

impl ClassWriter {
    fn line(&mut self, words: &[&str]) -> Parsed {
        if let Some((declaration, code)) = self.open_method.take_if(|_| words == [".end"]) {
            let attributes = Vec::from_iter(code.finish(&mut self.pool)?);
            self.methods.push([declaration, table(&attributes)?].concat());
            return Ok(());
        }
        match (words, &mut self.open_method) {
            ([], _) => {}
            (_, Some((_, code))) => code.line(&mut self.pool, words)?,
            ([".version", version], _) => self.version = number(version)?,
            ([".class", flags @ .., name], _) => {
                self.header = Some([flag_bytes(flags)?, self.pool.class(name)?].concat())
            }
            ([".super", name], _) => self.superclass = (*name).into(),
            ([".implements", name], _) => self.interfaces.push(self.pool.class(name)?.into()),
            ([directive @ (".field" | ".method"), flags @ .., name, descriptor], _) => {
                let declaration = [flag_bytes(flags)?, self.pool.utf8(name)?, self.pool.utf8(descriptor)?].concat();
                if *directive == ".field" {
                    self.fields.push([declaration, table(&[])?].concat());
                } else {
                    self.open_method = Some((declaration, CodeWriter::new()));
                }
            }
            _ => return Err(format!("cannot understand `{}`", words.join(" "))),
        }
        Ok(())
    }

    fn finish(&mut self) -> Parsed<Vec<u8>> {
        if self.open_method.is_some() {
            return Err("a method has no .end".into());
        }
        let header = self.header.as_ref().ok_or("there is no .class")?;
        let superclass = self.pool.class(&self.superclass)?;
        let tables = [table(&self.interfaces)?, table(&self.fields)?, table(&self.methods)?, table(&[])?].concat();
        Ok([&MAGIC[..], &[0, 0], &self.version.to_be_bytes(), &self.pool.bytes()?, header, &superclass, &tables]
            .concat())
    }
}
