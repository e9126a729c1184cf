//! An HDF5 file as a map from paths to arrays.

use hdf5_pure::{DatasetBuilder, FileBuilder, GroupBuilder};
use hdf5_reader::error::Error;
use hdf5_reader::group::Group;
use hdf5_reader::{Dataset, Datatype, H5Type, Hdf5File, OpenOptions};
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

/// Deflate shrinks data by a factor of 1,032 at most, so a file that claims more is damaged.
const MOST_EXPANSION: u64 = 1100;
/// Links can form cycles. FCLIB's groups are three deep, and it has a few for each guess.
const DEEPEST: usize = 8;
const MOST_OBJECTS: u64 = 100_000;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Array {
    Integers(Vec<i64>),
    Reals(Vec<f64>),
    Text(String),
}

/// Paths have no leading slash.
#[derive(Clone, Debug, Default)]
pub(super) struct Archive(pub BTreeMap<String, Array>);

/// What a file may still ask for.
struct Budget {
    bytes: u64,
    objects: u64,
}

impl Archive {
    /// Reads every array of numbers and every text.
    pub fn read(path: &Path) -> Result<Self, String> {
        let mut bytes = Vec::new();
        let read = |file: std::fs::File| (&file).take(file.metadata()?.len()).read_to_end(&mut bytes);
        std::fs::File::open(path).and_then(read).map_err(|error| format!("cannot read it: {error}; check the path"))?;
        Self::parse(bytes)
    }

    pub fn parse(bytes: Vec<u8>) -> Result<Self, String> {
        if !hdf5_pure::is_hdf5_bytes(&bytes) {
            return Err("it is not an HDF5 file; give a problem in the FCLIB format".into());
        }
        let mut budget = Budget { bytes: MOST_EXPANSION * bytes.len() as u64, objects: MOST_OBJECTS };
        let mut archive = Self::default();
        let most = budget.bytes as usize;
        let options = OpenOptions::default().with_max_chunk_bytes(most).with_max_read_bytes(most);
        let root = Hdf5File::from_vec_with_options(bytes, options).and_then(|file| file.root_group());
        root.map_err(|error| error.to_string())
            .and_then(|root| archive.add_group(&root, "", &mut budget))
            .map_err(|cause| format!("it is truncated or damaged ({cause}); copy or export it again"))?;
        Ok(archive)
    }

    fn add_group(&mut self, group: &Group, prefix: &str, budget: &mut Budget) -> Result<(), String> {
        let here = |error: Error| format!("/{prefix}: {error}");
        let (groups, datasets) = group.member_names().map_err(here)?;
        let left = budget.objects.checked_sub((datasets.len() + groups.len()) as u64);
        budget.objects = left.filter(|_| prefix.matches('/').count() <= DEEPEST).ok_or("its groups have no end")?;
        for name in datasets {
            let array = read_array(&group.dataset(&name).map_err(here)?, budget);
            let array = array.map_err(|cause| format!("/{prefix}{name}: {cause}"))?;
            self.0.extend(array.map(|array| (format!("{prefix}{name}"), array)));
        }
        let mut add =
            |name: &String| self.add_group(&group.group(name).map_err(here)?, &format!("{prefix}{name}/"), budget);
        groups.iter().try_for_each(&mut add)
    }

    /// Whether there is an array at `path` or under it.
    pub fn has(&self, path: &str) -> bool {
        self.0.keys().filter_map(|key| key.strip_prefix(path)).any(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    pub fn set(&mut self, path: &str, array: Array) {
        self.0.insert(path.into(), array);
    }

    fn get(&self, path: &str) -> Result<&Array, String> {
        self.0.get(path).ok_or_else(|| format!("/{path} is missing"))
    }

    pub fn reals(&self, path: &str) -> Result<Vec<f64>, String> {
        match self.get(path)? {
            Array::Reals(values) => Ok(values.clone()),
            Array::Integers(values) => Ok(values.iter().map(|&value| value as f64).collect()),
            Array::Text(_) => Err(format!("/{path} holds text, not numbers")),
        }
    }

    pub fn integers(&self, path: &str) -> Result<Vec<i64>, String> {
        match self.get(path)? {
            Array::Integers(values) => Ok(values.clone()),
            Array::Reals(values) if values.iter().all(|value| value.fract() == 0.0) => {
                Ok(values.iter().map(|&value| value as i64).collect())
            }
            _ => Err(format!("/{path} must hold whole numbers")),
        }
    }

    pub fn integer(&self, path: &str) -> Result<i64, String> {
        match self.integers(path)?[..] {
            [value] => Ok(value),
            _ => Err(format!("/{path} must hold one number")),
        }
    }

    /// Replaces `path` at once, so that it is never half written.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let mut file = FileBuilder::new();
        let entries: Vec<_> = self.0.iter().map(|(path, array)| (path.as_str(), array)).collect();
        for (name, inner) in children(&entries) {
            match inner[..] {
                [("", array)] => fill(file.create_dataset(name), array),
                _ => {
                    let group = filled(file.create_group(name), &inner);
                    file.add_group(group.finish());
                }
            }
        }
        let bytes = file.finish().map_err(io::Error::other)?;
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return std::fs::write(path, bytes);
        }
        let draft = path.with_added_extension("part");
        let written = std::fs::write(&draft, bytes).and_then(|()| std::fs::rename(&draft, path));
        written.inspect_err(|_| _ = std::fs::remove_file(&draft))
    }
}

/// None for a type that FCLIB does not use.
fn read_array(dataset: &Dataset, budget: &mut Budget) -> Result<Option<Array>, String> {
    fn values<T: H5Type + Copy, U>(dataset: &Dataset, widen: fn(T) -> U) -> Result<Vec<U>, Error> {
        Ok(dataset.read_array::<T>()?.iter().copied().map(widen).collect())
    }
    let bytes = dataset.raw_byte_len().map_err(|error| error.to_string())? as u64;
    budget.bytes = budget.bytes.checked_sub(bytes).ok_or("it claims more data than the file can hold")?;
    let array = match *dataset.dtype() {
        Datatype::FloatingPoint { size: 4, .. } => values::<f32, _>(dataset, f64::from).map(Array::Reals),
        Datatype::FloatingPoint { .. } => values::<f64, _>(dataset, f64::from).map(Array::Reals),
        Datatype::FixedPoint { size, signed, .. } => match (size, signed) {
            (1, true) => values::<i8, _>(dataset, i64::from),
            (1, false) => values::<u8, _>(dataset, i64::from),
            (2, true) => values::<i16, _>(dataset, i64::from),
            (2, false) => values::<u16, _>(dataset, i64::from),
            (4, true) => values::<i32, _>(dataset, i64::from),
            (4, false) => values::<u32, _>(dataset, i64::from),
            (_, true) => values::<i64, _>(dataset, i64::from),
            (_, false) => values(dataset, u64::cast_signed),
        }
        .map(Array::Integers),
        // A description is not worth refusing a problem for.
        _ => return Ok(dataset.read_strings().ok().map(|lines| Array::Text(lines.join("\n")))),
    };
    array.map(Some).map_err(|error| error.to_string())
}

type Entries<'a> = Vec<(&'a str, &'a Array)>;

/// The entries by the first part of their paths, each with the rest of its path.
fn children<'a>(entries: &[(&'a str, &'a Array)]) -> BTreeMap<&'a str, Entries<'a>> {
    let mut children = BTreeMap::<_, Entries>::new();
    for &(path, array) in entries {
        let (name, rest) = path.split_once('/').unwrap_or((path, ""));
        children.entry(name).or_default().push((rest, array));
    }
    children
}

fn filled(mut group: GroupBuilder, entries: &Entries) -> GroupBuilder {
    for (name, inner) in children(entries) {
        match inner[..] {
            [("", array)] => fill(group.create_dataset(name), array),
            _ => {
                let child = filled(group.create_group(name), &inner);
                group.add_group(child.finish());
            }
        }
    }
    group
}

/// libfclib reads integers as C's `int`, and text as one string with a closing NUL.
fn fill(dataset: &mut DatasetBuilder, array: &Array) {
    match array {
        Array::Reals(values) => _ = dataset.with_f64_data(values),
        Array::Integers(values) => {
            match values.iter().map(|&value| i32::try_from(value)).collect::<Result<Vec<_>, _>>() {
                Ok(narrow) => _ = dataset.with_i32_data(&narrow),
                Err(_) => _ = dataset.with_i64_data(values),
            }
        }
        Array::Text(text) => {
            let (padding, charset) = (hdf5_pure::StringPadding::NullTerminate, hdf5_pure::CharacterSet::Ascii);
            let datatype = hdf5_pure::Datatype::String { size: text.len() as u32 + 1, padding, charset };
            dataset.with_raw_data(datatype, text.bytes().chain([0]).collect(), 1).with_shape(&[]);
        }
    }
}
