//! Words, lines and numbers from a file that may mix text with binary data.

use super::FileError;
use std::fmt::Display;
use std::path::Path;

pub const DAMAGED: &str = "the file is damaged or cut short, so export it again";

/// How numbers are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

impl Encoding {
    /// The byte order in which `bytes` are the 32-bit number 1.
    pub fn of_one(bytes: &[u8]) -> Option<Self> {
        [Self::LittleEndian, Self::BigEndian].into_iter().find(|order| order.unsigned(bytes) == 1)
    }

    pub fn unsigned(self, bytes: &[u8]) -> u64 {
        let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        if self == Self::BigEndian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) }
    }

    pub fn signed(self, bytes: &[u8]) -> i64 {
        let unused = 64 - 8 * bytes.len();
        (self.unsigned(bytes) << unused) as i64 >> unused
    }

    pub fn real(self, bytes: &[u8]) -> f64 {
        let bits = self.unsigned(bytes);
        if bytes.len() == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }
}

/// A position in a file. Methods that take a `width` read that many bytes of a binary file, and a word of a text file.
#[derive(Clone)]
pub struct Scanner<'a> {
    pub path: &'a Path,
    bytes: &'a [u8],
    next: usize,
    /// Where the last item began, which is the place that a fault names.
    last: usize,
    comments: bool,
    pub encoding: Encoding,
}

impl<'a> Scanner<'a> {
    pub fn new(path: &'a Path, bytes: &'a [u8]) -> Self {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        Self { path, bytes, next: 0, last: 0, comments: false, encoding: Encoding::Text }
    }

    /// Lets `word` pass over everything from a `#` to the end of its line.
    pub fn with_comments(self) -> Self {
        Self { comments: true, ..self }
    }

    pub fn fault(&self, cause: impl Display) -> FileError {
        if self.encoding != Encoding::Text {
            return FileError::new(self.path, format!("at byte {}: {cause}", self.last));
        }
        let mut lines = Self::new(self.path, &self.bytes[..(self.last + 1).min(self.bytes.len())]);
        FileError::on_line(self.path, std::iter::from_fn(|| lines.line()).count().max(1), cause)
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.next..]
    }

    /// Moves forwards to a position that the file gives.
    pub fn jump(&mut self, position: usize) -> Result<(), FileError> {
        let distance = position.checked_sub(self.next);
        self.take(distance.ok_or_else(|| self.fault(format!("a section ends before its data; {DAMAGED}")))?).map(drop)
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [u8], FileError> {
        self.last = self.next;
        let taken = self.rest().get(..count).ok_or_else(|| self.ended())?;
        self.next += count;
        Ok(taken)
    }

    fn ended(&self) -> FileError {
        self.fault(format!("the data end too soon; {DAMAGED}"))
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let taken = &rest[..rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len())];
        self.next += taken.len();
        taken
    }

    /// The rest of the current line, without its LF, CRLF or CR.
    pub fn line(&mut self) -> Option<&'a [u8]> {
        self.rest().first()?;
        self.last = self.next;
        let line = self.take_while(|byte| byte != b'\n' && byte != b'\r');
        self.next += if self.rest().starts_with(b"\r\n") { 2 } else { self.rest().len().min(1) };
        Some(line)
    }

    pub fn word(&mut self) -> Option<&'a [u8]> {
        self.take_while(|byte| byte.is_ascii_whitespace());
        while self.comments && self.rest().starts_with(b"#") {
            self.line();
            self.take_while(|byte| byte.is_ascii_whitespace());
        }
        self.rest().first()?;
        self.last = self.next;
        let comments = self.comments;
        Some(self.take_while(|byte| !(byte.is_ascii_whitespace() || comments && byte == b'#')))
    }

    pub fn needed_word(&mut self) -> Result<&'a [u8], FileError> {
        self.word().ok_or_else(|| self.ended())
    }

    /// Passes over the next word if it is `keyword`, in any case.
    pub fn accept(&mut self, keyword: &str) -> bool {
        let found = self.clone().word().is_some_and(|word| word.eq_ignore_ascii_case(keyword.as_bytes()));
        found && self.word().is_some()
    }

    pub fn expect(&mut self, keyword: &str) -> Result<(), FileError> {
        if self.accept(keyword) {
            return Ok(());
        }
        let found = self.word().map_or("the end of the file".into(), quoted);
        Err(self.fault(format!("expected `{keyword}`, but found {found}; check the counts, or export the mesh again")))
    }

    fn parsed<T>(&mut self, parse: impl Fn(&[u8]) -> Result<T, String>) -> Result<T, FileError> {
        parse(self.needed_word()?).map_err(|cause| self.fault(cause))
    }

    pub fn integer(&mut self, width: usize) -> Result<i64, FileError> {
        match self.encoding {
            Encoding::Text => self.parsed(integer),
            order => Ok(order.signed(self.take(width)?)),
        }
    }

    /// A count or a label. No count is trusted with an allocation: lists grow as their items are read.
    pub fn natural(&mut self, width: usize) -> Result<usize, FileError> {
        let value = self.integer(width)?;
        usize::try_from(value).map_err(|_| self.fault(format!("{value} cannot be a count or a label; {DAMAGED}")))
    }

    pub fn real(&mut self, width: usize) -> Result<f64, FileError> {
        match self.encoding {
            Encoding::Text => self.parsed(real),
            order => Ok(order.real(self.take(width)?)),
        }
    }

    pub fn point(&mut self, width: usize) -> Result<[f64; 3], FileError> {
        Ok([self.real(width)?, self.real(width)?, self.real(width)?])
    }

    /// Passes over `count` values, whatever they are.
    pub fn skip(&mut self, count: usize, width: usize) -> Result<(), FileError> {
        match self.encoding {
            Encoding::Text => (0..count).try_for_each(|_| self.needed_word().map(drop)),
            _ => self.take(count.saturating_mul(width)).map(drop),
        }
    }
}

fn parse<T: std::str::FromStr>(word: &[u8]) -> Option<T> {
    std::str::from_utf8(word).ok()?.parse().ok()
}

fn unexpected(kind: &str, word: &[u8]) -> String {
    format!("expected {kind}, but found {}; correct it or the count before it, or export the mesh again", quoted(word))
}

pub fn integer(word: &[u8]) -> Result<i64, String> {
    parse(word).ok_or_else(|| unexpected("a whole number", word))
}

pub fn natural(word: &[u8]) -> Result<usize, String> {
    parse(word).ok_or_else(|| unexpected("a whole number that is not negative", word))
}

/// A number, whose exponent may be Fortran's.
pub fn real(word: &[u8]) -> Result<f64, String> {
    let word_text = std::str::from_utf8(word).unwrap_or_default();
    crate::text::real(word_text).ok_or_else(|| match crate::text::real(&word_text.replacen(',', ".", 1)) {
        Some(_) => format!("{} has a decimal comma; export the mesh with decimal points", quoted(word)),
        None => unexpected("a number", word),
    })
}

/// A whole number that may be written as a real.
pub fn whole_real(word: &[u8]) -> Result<i64, String> {
    let whole = || real(word).ok().filter(|value| value.fract() == 0.0).map(|value| value as i64);
    parse(word).or_else(whole).ok_or_else(|| unexpected("a whole number", word))
}

pub fn text(bytes: &[u8]) -> String {
    crate::text::decode(bytes).into()
}

/// The start of `bytes`, fit for a message.
pub fn quoted(bytes: &[u8]) -> String {
    let start = text(&bytes[..bytes.len().min(40)]);
    format!("`{}`", start.replace(char::is_control, "?"))
}
