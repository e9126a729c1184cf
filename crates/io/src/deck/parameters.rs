//! `[parameters]`.

use super::diagnostics::Complaint;
use super::tree::{Entry, Node, Origin, Value};
use flexcone_spec::{Parameters, suggestion};

pub(super) const KEY: &str = "parameters";
const MOST_PARAMETERS: usize = 10_000;
/// Takes the place of a value that has been complained of, so that its uses raise no more complaints.
const STAND_IN: f64 = 1.0;

/// Each parameter may use those that are written above it.
pub(super) fn read(root: &Node, complaints: &mut Vec<Complaint>) -> Parameters {
    let mut parameters = Parameters::default();
    let mut complain = |path: &[&str], message: &str| {
        let path: Vec<String> = path.iter().map(|&key| key.into()).collect();
        complaints.push(Complaint::about(root, &path, message));
    };
    let entries = match root.child(KEY).map(|node| &node.value) {
        None => &[][..],
        Some(Value::Table(entries)) if entries.len() <= MOST_PARAMETERS => entries,
        Some(_) => {
            complain(&[KEY], &format!("must be a table of at most {MOST_PARAMETERS} numbers, as in {{ length = 2 }}"));
            &[]
        }
    };
    let (mut written, added): (Vec<&Entry>, Vec<&Entry>) =
        entries.iter().partition(|entry| matches!(entry.origin, Origin::Text(_)));
    written.sort_by_key(|entry| if let Origin::Text(span) = &entry.origin { span.start } else { 0 });
    for Entry { key, node, .. } in &written {
        let value = match &node.value {
            Value::Number(number) if number.is_finite() => Ok(*number),
            Value::Text(formula) => parameters.evaluate(formula).map_err(|cause| {
                let words: Vec<&str> = words(formula).collect();
                let is_later = |entry: &&&Entry| parameters.get(&entry.key).is_none() && words.contains(&&*entry.key);
                written.iter().find(is_later).map_or(cause.to_string(), |later| {
                    format!("a parameter may only use those above it; define `{}` first", later.key)
                })
            }),
            _ => Err(format!("must be a finite number or a formula such as \"2 * pi\", not {}", node.describe())),
        };
        let value = value.map_err(|cause| complain(&[KEY, key], &cause)).unwrap_or(STAND_IN);
        _ = parameters.define(key, value).map_err(|cause| complain(&[KEY, key], &cause.to_string()));
    }
    // A misspelt `--set` would otherwise change nothing, in silence.
    for Entry { key, .. } in added {
        let advice = match written.is_empty() {
            true => "define it under [parameters]".into(),
            false => suggestion(key, parameters.names()),
        };
        complain(&[KEY, key], &format!("the deck has no such parameter; {advice}"));
    }
    parameters
}

/// The parts of a formula that could be the names of parameters.
pub(super) fn words(formula: &str) -> impl Iterator<Item = &str> {
    formula.split(|next: char| !next.is_alphanumeric() && next != '_')
}

/// Those of a deck, which need not be valid.
pub fn parameter_names(text: &str) -> Vec<String> {
    match Node::parse(text).ok().as_ref().and_then(|root| root.child(KEY)).map(|node| &node.value) {
        Some(Value::Table(entries)) => entries.iter().map(|entry| entry.key.clone()).collect(),
        _ => Vec::new(),
    }
}
