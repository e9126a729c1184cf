//! The keyword and data lines of an input deck, with its includes spliced in.

use crate::mesh::allowance::Allowance;
use crate::mesh::scan::{self, Scanner};
use crate::mesh::{FileError, load};
use std::collections::HashSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const DEEPEST_INCLUDE: usize = 32;

#[derive(Clone)]
pub struct Place {
    file: Rc<Path>,
    line: usize,
}

impl Place {
    pub fn fault(&self, cause: impl Display) -> FileError {
        FileError::on_line(&self.file, self.line, cause)
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file.file_name().unwrap_or_default().display(), self.line)
    }
}

/// A keyword line. Its name and its parameters' names are in capitals, without spaces.
pub struct Keyword {
    pub name: String,
    /// The name as the line has it.
    pub written: String,
    /// Values keep their quotes.
    pub parameters: Vec<(String, String)>,
}

impl Keyword {
    fn parse(line: &[u8]) -> Self {
        let capitals = |name: &[u8]| scan::text(name).replace(char::is_whitespace, "").to_uppercase();
        let mut fields = fields(line);
        let first = fields.next().unwrap_or_default();
        let (name, written) = (capitals(first), scan::quoted(first).replace('`', ""));
        let parameter = |field: &[u8]| {
            let mut halves = field.splitn(2, |&byte| byte == b'=');
            (capitals(halves.next().unwrap_or_default()), scan::text(halves.next().unwrap_or_default().trim_ascii()))
        };
        Self { name, written, parameters: fields.filter(|field| !field.is_empty()).map(parameter).collect() }
    }

    /// A parameter's value, which is empty for a flag. Its name may be shortened, as in `GEN`.
    pub fn get(&self, parameter: &str) -> Option<&str> {
        self.raw(parameter).map(|value| value.trim_matches('"'))
    }

    /// The same with its quotes.
    pub fn raw(&self, parameter: &str) -> Option<&str> {
        let matches = |name: &str| name.len() >= 3 && parameter.starts_with(name);
        self.parameters.iter().find(|(name, _)| matches(name)).map(|(_, value)| value.as_str())
    }

    pub fn needed(&self, parameter: &str) -> Result<&str, String> {
        let value = self.get(parameter).filter(|value| !value.is_empty());
        value.ok_or_else(|| format!("*{} needs a value for {parameter}; add `{parameter}=...`", self.name))
    }
}

/// What lies between the commas that are outside quotes, trimmed.
pub fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut in_quotes = false;
    let separates = move |&byte: &u8| {
        in_quotes ^= byte == b'"';
        byte == b',' && !in_quotes
    };
    line.split(separates).map(<[u8]>::trim_ascii)
}

pub fn name(field: &[u8]) -> String {
    scan::text(field.trim_ascii()).replace('"', "")
}

pub trait Listener {
    fn keyword(&mut self, keyword: &Keyword, place: &Place) -> Result<(), String>;
    /// A data line's fields, without the empty ones at its end.
    fn data(&mut self, fields: &[&[u8]], place: &Place) -> Result<(), String>;
}

pub struct Lines<'a, L> {
    listener: &'a mut L,
    allowance: &'a mut Allowance,
    deck: &'a Path,
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
}

impl<'a, L: Listener> Lines<'a, L> {
    pub fn new(deck: &'a Path, listener: &'a mut L, allowance: &'a mut Allowance) -> Self {
        let open = Vec::from_iter(deck.canonicalize());
        Self { listener, allowance, deck, seen: open.iter().cloned().collect(), open }
    }

    pub fn read(&mut self, path: &Path, bytes: &[u8]) -> Result<(), FileError> {
        let (mut scan, mut place) = (Scanner::new(path, bytes), Place { file: path.into(), line: 0 });
        let mut data = Vec::new();
        while let Some(line) = scan.line() {
            place.line += 1;
            match line.trim_ascii() {
                [] | [b'*', b'*', ..] => {}
                [b'*', start @ ..] => {
                    let (mut text, first) = (start.to_vec(), place.clone());
                    while text.ends_with(b",") && scan.clone().line().is_some_and(continues_keyword) {
                        text.extend(scan.line().unwrap_or_default().trim_ascii());
                        place.line += 1;
                    }
                    self.keyword(&Keyword::parse(&text), &first)?;
                }
                line => {
                    data.clear();
                    data.extend(fields(line));
                    data.truncate(data.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1));
                    self.listener.data(&data, &place).map_err(|cause| place.fault(cause))?;
                }
            }
        }
        Ok(())
    }

    fn keyword(&mut self, keyword: &Keyword, place: &Place) -> Result<(), FileError> {
        let fault = |cause| place.fault(cause);
        if keyword.name != "INCLUDE" {
            self.listener.keyword(keyword, place).map_err(fault)?;
            let holds_mesh = ["NODE", "ELEMENT", "NSET", "ELSET", "SURFACE"].contains(&keyword.name.as_str());
            if !holds_mesh || keyword.get("INPUT").is_none() {
                return Ok(());
            }
        }
        let path = self.locate(keyword.needed("INPUT").map_err(fault)?, &place.file);
        let bytes = self.enter(&path).map_err(|cause| fault(format!("cannot include {}: {cause}", path.display())))?;
        self.read(&path, &bytes)?;
        self.open.pop();
        Ok(())
    }

    /// Solvers look in the folder of the job, which is the deck's. Failing that, the file is beside its includer.
    fn locate(&self, name: &str, includer: &Path) -> PathBuf {
        let beside = |file: &Path| file.parent().unwrap_or(file).join(name.replace('\\', "/"));
        if beside(self.deck).exists() { beside(self.deck) } else { beside(includer) }
    }

    fn enter(&mut self, path: &Path) -> Result<Vec<u8>, String> {
        let (bytes, identity) = (load(path)?, path.canonicalize().unwrap_or_else(|_| path.into()));
        if self.open.contains(&identity) || self.open.len() > DEEPEST_INCLUDE {
            return Err(format!("it includes itself, or lies over {DEEPEST_INCLUDE} includes deep; remove this line"));
        }
        if self.seen.insert(identity.clone()) {
            self.allowance.add_file(bytes.len());
        }
        // A byte of text may become several of mesh, and opening even an empty file takes time.
        self.allowance.spend::<[u8; 16]>(bytes.len() + 256)?;
        self.open.push(identity);
        Ok(bytes)
    }
}

/// A comma at the end of a keyword line promises more parameters, but some writers put one before the data too.
fn continues_keyword(line: &[u8]) -> bool {
    let first = fields(line).next().unwrap_or_default();
    let is_flag =
        ["GENERATE", "GEN", "INTERNAL", "UNSORTED"].iter().any(|flag| first.eq_ignore_ascii_case(flag.as_bytes()));
    !first.starts_with(b"*") && (is_flag || line.contains(&b'='))
}
