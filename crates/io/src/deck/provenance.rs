//! What results record of the deck that they came from.

use super::files::Files;
use super::fingerprint::Fingerprint;
use super::parameters;
use super::tree::{Node, Value};
use crate::inputs::{Input, absolute};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

/// How a resolved deck starts.
pub const RESOLVED_HEAD: &str = "# The deck as flexcone ran it";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    deck: String,
    pub overrides: Vec<String>,
    parameters: BTreeMap<String, f64>,
    inputs: Vec<Input>,
    /// The same for two decks if a run of one may go on under the other.
    pub model_sha256: String,
    /// The deck with its overrides and its parameters' values, and the keys that name its files.
    #[serde(skip)]
    root: Option<Box<Node>>,
    #[serde(skip)]
    named: Vec<(Vec<String>, PathBuf)>,
    #[serde(skip)]
    pub fingerprint: Fingerprint,
}

impl Provenance {
    /// `root` has the overrides in it, and has been read without complaint.
    pub(super) fn new(path: &Path, overrides: &[String], mut root: Node, files: Files, mut inputs: Vec<Input>) -> Self {
        let (parameters, named) = (parameters::read(&root, &mut Vec::new()), files.named);
        named.iter().for_each(|(keys, _)| root.replace(keys, Value::Text(String::new())));
        let fingerprint = Fingerprint::new(&root, &parameters, &inputs);
        let values: BTreeMap<String, f64> = parameters.iter().map(|(name, value)| (name.into(), value)).collect();
        for (name, &value) in &values {
            root.replace(&[parameters::KEY.into(), name.clone()], Value::Number(value));
        }
        let mut seen = HashSet::new();
        inputs.retain(|input| seen.insert(input.clone()));
        Self {
            deck: absolute(path),
            overrides: overrides.into(),
            parameters: values,
            inputs,
            model_sha256: fingerprint.digest(),
            root: Some(root.into()),
            named,
            fingerprint,
        }
    }

    /// A deck for `folder` that gives the same results, also once that has moved with or without the files. It is given once.
    pub fn take_resolved(&mut self, folder: &Path) -> String {
        let Some(mut root) = self.root.take() else { return String::new() };
        // A link to a file stays one, since the files that it names in turn are beside the link.
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| absolute(path).into());
        let folder = real(folder);
        for (keys, file) in &self.named {
            let file = file
                .parent()
                .zip(file.file_name())
                .map_or_else(|| real(file), |(parent, name)| real(&parent.join(".")).join(name));
            root.replace(keys, Value::Text(pathdiff::diff_paths(&file, &folder).unwrap_or(file).display().to_string()));
        }
        let toml::Value::Table(mut table) = to_toml(&root) else { unreachable!("a deck is a table") };
        table.extend((!self.named.is_empty()).then(|| ("written_in".to_string(), folder.display().to_string().into())));
        format!("{RESOLVED_HEAD}: overrides applied, parameters worked out, paths from this folder.\n\n{table}")
    }
}

fn to_toml(node: &Node) -> toml::Value {
    match &node.value {
        &Value::Number(number) if number.abs() < 1e15 && (number as i64 as f64).to_bits() == number.to_bits() => {
            (number as i64).into()
        }
        &Value::Number(number) => number.into(),
        Value::Text(text) => text.as_str().into(),
        &Value::Flag(flag) => flag.into(),
        Value::List(items) => toml::Value::Array(items.iter().map(to_toml).collect()),
        Value::Table(entries) => {
            toml::Value::Table(entries.iter().map(|entry| (entry.key.clone(), to_toml(&entry.node))).collect())
        }
        Value::Date => unreachable!("no key takes a date"),
    }
}
