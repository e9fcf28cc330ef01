//! Splits the texts from which a JDK takes options. None of them follows a shell's rules.

/// A kind of text. In each, white space separates words, and either kind of quote protects it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// An environment variable or a `-XX:VMOptionsFile`, which has nothing more.
    Plain,
    /// A `-XX:Flags` file, in which a word that starts with `#` starts a comment, and a line's end closes a quote.
    FlagsFile,
    /// An `@file`, in which any `#` outside quotes starts a comment, a line's end closes a quote, and a backslash inside
    /// quotes escapes a character or continues the line.
    ArgumentFile,
}

pub fn split(text: &str, syntax: Syntax) -> Vec<String> {
    let is_line_end = |c: char| matches!(c, '\n' | '\r');
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut rest = text.chars().peekable();
    while let Some(c) = rest.next() {
        match (c, quote) {
            _ if is_line_end(c) && syntax != Syntax::Plain || c.is_ascii_whitespace() && quote.is_none() => {
                quote = None;
                words.extend(word.take());
            }
            ('#', None) if syntax == Syntax::ArgumentFile || syntax == Syntax::FlagsFile && word.is_none() => {
                // The launcher also drops the word that the comment cuts short.
                word = None;
                rest.find(|&c| is_line_end(c));
            }
            ('"' | '\'', None) => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            _ if quote == Some(c) => quote = None,
            ('\\', Some(_)) if syntax == Syntax::ArgumentFile => match rest.next() {
                Some('\n' | '\r') => while rest.next_if(char::is_ascii_whitespace).is_some() {},
                escaped => word.get_or_insert_default().extend(escaped.map(unescape)),
            },
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

fn unescape(c: char) -> char {
    match c {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'f' => '\x0c',
        _ => c,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_text_has_its_own_rules() {
        assert_eq!(split(" a\\ 'b\n\"c'd #e\r\n", Syntax::Plain), ["a\\", "b\n\"cd", "#e"]);
        assert_eq!(split("+A # +B\r\nC=x#y D='z\n-E", Syntax::FlagsFile), ["+A", "C=x#y", "D=z", "-E"]);
        assert_eq!(
            split("a\\b # c\r\n\"d\\\r\n   e\\t#\" it's open\n'' f#g\nh", Syntax::ArgumentFile),
            ["a\\b", "de\t#", "its open", "", "h"]
        );
    }
}
