//! Takes a well-formed class file apart, and puts it together with other methods.

use std::ops::Range;

use seaway_classfile::{ClassFile, Code};

const UTF8: u8 = 1;

#[derive(Clone)]
pub struct EditedClass {
    pub name: String,
    /// Everything before the methods.
    pub head: Vec<u8>,
    /// By pool index: the tag, and where the rest of the entry is in `head`.
    pub pool: Vec<(u8, Range<usize>)>,
    pub methods: Vec<EditedMethod>,
    tail: Vec<u8>,
}

#[derive(Clone)]
pub struct EditedMethod {
    /// The flags, and the pool indices of the name and the descriptor.
    pub header: [u16; 3],
    pub code: Option<Code>,
}

struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    fn number(&mut self, width: usize) -> usize {
        self.at += width;
        self.bytes[self.at - width..self.at].iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
    }

    /// Gives the header of a field or method, and skips its attributes.
    fn member(&mut self) -> [u16; 3] {
        let header = [(); 3].map(|()| self.number(2) as u16);
        for _ in 0..self.number(2) {
            self.at += 2;
            self.at += self.number(4);
        }
        header
    }
}

fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

impl EditedClass {
    pub fn new(bytes: &[u8]) -> Self {
        let (file, mut cursor) = (ClassFile::parse(bytes).unwrap(), Cursor { bytes, at: 8 });
        let (count, mut pool) = (cursor.number(2), vec![(0, 0..0)]);
        while pool.len() < count {
            let tag = cursor.number(1) as u8;
            let length = match tag {
                UTF8 => cursor.number(2),
                5 | 6 => 8,
                7 | 8 | 16 | 19 | 20 => 2,
                15 => 3,
                _ => 4,
            };
            pool.push((tag, cursor.at..cursor.at + length));
            pool.extend(matches!(tag, 5 | 6).then_some((0, 0..0)));
            cursor.at += length;
        }
        cursor.at += 6;
        cursor.at += 2 * cursor.number(2);
        (0..cursor.number(2)).for_each(|_| _ = cursor.member());
        let head = bytes[..cursor.at].to_vec();
        cursor.at += 2;
        let methods =
            file.methods.into_iter().map(|method| EditedMethod { header: cursor.member(), code: method.code });
        let methods = methods.collect();
        Self { name: file.name.to_string(), head, pool, methods, tail: bytes[cursor.at..].to_vec() }
    }

    /// Of its methods' attributes, only the code and its stack maps are kept.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = [&self.head[..], &words(&[self.methods.len() as u16])].concat();
        for method in &self.methods {
            bytes.extend(words(&method.header));
            bytes.extend(self.attributes("Code", method.code.as_ref().map(|code| self.code_bytes(code)).as_deref()));
        }
        [&bytes[..], &self.tail].concat()
    }

    fn code_bytes(&self, code: &Code) -> Vec<u8> {
        let mut bytes = [words(&[code.max_stack, code.max_locals]), with_length(&code.bytecode)].concat();
        bytes.extend(words(&[code.handlers.len() as u16]));
        for handler in &code.handlers {
            bytes.extend(words(&[handler.start, handler.end, handler.target, handler.catch_type.unwrap_or(0)]));
        }
        [bytes, self.attributes("StackMapTable", code.stack_map_table.as_deref())].concat()
    }

    /// A table of one attribute or none.
    fn attributes(&self, name: &str, body: Option<&[u8]>) -> Vec<u8> {
        let Some(body) = body else { return words(&[0]) };
        let is_name = |(tag, text): &(u8, Range<usize>)| *tag == UTF8 && self.head[text.clone()] == *name.as_bytes();
        [words(&[1, self.pool.iter().position(is_name).unwrap() as u16]), with_length(body)].concat()
    }

    /// Applies `edit` to each text in the pool.
    pub fn edit_texts(&mut self, edit: impl Fn(&mut [u8])) {
        self.pool.iter().filter(|(tag, _)| *tag == UTF8).for_each(|(_, text)| edit(&mut self.head[text.clone()]));
    }

    pub fn set_version(&mut self, major: u8) {
        self.head[7] = major;
    }
}
