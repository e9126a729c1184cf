//! The deck's vocabulary as a JSON Schema.

use super::vocabulary::{DECK, Kind, TABULATED};
use serde_json::{Map, Value, json};

/// In draft 7, which TOML editors read.
pub fn deck_schema() -> Value {
    let mut schema = json!({ "$schema": "http://json-schema.org/draft-07/schema#", "title": "A flexcone deck" });
    for (key, value) in described(DECK).as_object().into_iter().flatten() {
        schema[key] = value.clone();
    }
    schema["definitions"] = json!({ "function": { "anyOf": [described(Kind::Number), described(TABULATED)] } });
    schema
}

fn described(kind: Kind) -> Value {
    match kind {
        Kind::Number => json!({ "type": ["number", "string"] }),
        Kind::Whole => json!({ "type": ["integer", "string"], "minimum": 0 }),
        Kind::Flag => json!({ "type": "boolean" }),
        Kind::Text => json!({ "type": "string" }),
        // Draft 7 ignores a description that stands beside a reference.
        Kind::Function => json!({ "allOf": [{ "$ref": "#/definitions/function" }] }),
        Kind::Choice(names) => json!({ "enum": names() }),
        Kind::List(item) => json!({ "type": "array", "items": described(*item) }),
        Kind::Row(count, item) => {
            json!({ "type": "array", "items": described(*item), "minItems": count, "maxItems": count })
        }
        Kind::Named(entry) => json!({ "type": "object", "additionalProperties": described(*entry) }),
        Kind::Either(first, second) => json!({ "anyOf": [described(*first), described(*second)] }),
        Kind::Table(groups) => {
            let (mut properties, mut required) = (Map::new(), Vec::new());
            for &(key, kind, description) in groups.iter().copied().flatten() {
                let mut property = described(kind);
                property["description"] = description.into();
                properties.insert(key.trim_end_matches('!').into(), property);
                required.extend(key.strip_suffix('!'));
            }
            json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::diagnostics::Complaint;
    use super::super::reader::Files;
    use super::super::tree::Node;
    use super::*;
    use std::collections::{BTreeMap, BTreeSet};
    use std::path::Path;

    /// The reader can only know keys that its source spells out.
    fn words_in_sources(folder: &Path, words: &mut BTreeSet<String>) {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                words_in_sources(&path, words);
                continue;
            }
            let is_key =
                |word: &&str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            words.extend(std::fs::read_to_string(path).unwrap().split(['"', '!']).filter(is_key).map(String::from));
        }
    }

    fn sample(kind: Kind) -> String {
        match kind {
            Kind::Number | Kind::Whole | Kind::Function => "'2 - 1'".into(),
            Kind::Flag => "true".into(),
            Kind::Text => "'no formula'".into(),
            Kind::Choice(names) => format!("'{}'", names()[0]),
            Kind::List(item) => sample(Kind::Row(1, item)),
            Kind::Row(count, item) => format!("[{}]", vec![sample(*item); count].join(", ")),
            Kind::Table(_) | Kind::Named(_) => "{}".into(),
            Kind::Either(first, _) => sample(*first),
        }
    }

    /// A place for a value: the deck's text with `@` there, and the path to it.
    #[derive(Clone)]
    struct Place(String, Vec<String>);

    impl Place {
        fn within(&self, text: &str, key: &str) -> Self {
            Self(self.0.replace('@', text), [&self.1[..], &[key.into()]].concat())
        }

        /// What the reader says of each key of a table with these entries, put here.
        fn complaints(&self, entries: &str) -> Vec<(String, String)> {
            let deck = Node::parse_value(
                &self.0.replace('@', &format!("{{ {entries} }}")),
                &super::super::tree::Origin::Nowhere,
            );
            let (_, complaints) = super::super::schema::read(
                &deck.unwrap(),
                &Files { folder: Path::new("no folder"), named: Default::default() },
            );
            let own =
                |Complaint { path, message, .. }| Some((path.strip_prefix(&self.1[..])?.first()?.clone(), message));
            complaints.into_iter().filter_map(own).collect()
        }
    }

    fn compare(kind: Kind, place: &Place, words: &BTreeSet<String>, found: &mut Vec<String>) {
        let groups = match kind {
            Kind::Function => return compare(TABULATED, place, words, found),
            Kind::List(item) => return compare(*item, &place.within("[@]", "0"), words, found),
            Kind::Row(count, item) => {
                let row = format!("[@{}]", format!(", {}", sample(*item)).repeat(count - 1));
                return compare(*item, &place.within(&row, "0"), words, found);
            }
            Kind::Named(entry) => return compare(*entry, &place.within("{ a = @ }", "a"), words, found),
            Kind::Either(first, second) => {
                return [first, second].iter().for_each(|kind| compare(**kind, place, words, found));
            }
            Kind::Table(groups) => groups,
            _ => return,
        };
        let listed = || groups.iter().copied().flatten();
        let keys: BTreeMap<&str, Kind> = listed().map(|&(key, kind, _)| (key.trim_end_matches('!'), kind)).collect();
        // Some keys are known only beside another: a `type`, or a `urdf`.
        let mut contexts = vec![("", String::new())];
        for (&key, &kind) in &keys {
            match kind {
                Kind::Choice(names) if key == "type" => {
                    contexts.extend(names().iter().map(|name| (key, format!("type = '{name}', "))))
                }
                Kind::Text => contexts.push((key, format!("{key} = 'x', "))),
                _ => {}
            }
        }
        let mut known = BTreeMap::new();
        for (given, context) in &contexts {
            let rivals = |word: &str| word == "type" || matches!(keys.get(word), Some(Kind::Text)) && *given != "type";
            let others = || words.iter().map(String::as_str).filter(|word| given.is_empty() || !rivals(word));
            // A reader that reports no made-up key has not looked at the keys here.
            let entries: String = others()
                .map(|word| format!("{word} = {}, ", if word == "format" { "1" } else { "1979-05-27" }))
                .collect();
            let said = place.complaints(&format!("{context}{entries}made-up = 0"));
            let unknown: BTreeSet<&str> = said
                .iter()
                .filter(|(_, message)| message.contains("unknown key"))
                .map(|(key, _)| key.as_str())
                .collect();
            if unknown.contains("made-up") {
                for word in others().filter(|word| !unknown.contains(word)) {
                    known.entry(word).or_insert_with(Vec::new).push(context);
                }
            }
        }
        let at = |key: &str| [&place.1[..], &[key.into()]].concat().join(".");
        found.extend(known.keys().filter(|key| !keys.contains_key(*key)).map(|key| format!("add {}", at(key))));
        let missing = place.complaints("");
        for key in listed().filter_map(|(key, ..)| key.strip_suffix('!')) {
            let needed = missing.iter().any(|(own, message)| own == key && message.contains("is missing"));
            found.extend((!needed).then(|| format!("{} is not required", at(key))));
        }
        for (&key, &kind) in &keys {
            let Some(contexts) = known.get(key) else {
                found.push(format!("remove {}", at(key)));
                continue;
            };
            let context = contexts.iter().find(|context| context.starts_with("type")).unwrap_or(&contexts[0]);
            let said = place.complaints(&format!("{context}{key} = {}", sample(kind)));
            let mistyped = said.into_iter().filter(|(own, message)| own == key && message.contains(": must be"));
            found.extend(mistyped.map(|(_, message)| format!("mend the kind of {message}")));
            // The parts of an assembly are those of a deck.
            if place.1.first().is_none_or(|first| first != "assembly") {
                compare(kind, &place.within(&format!("{{ {context}{key} = @ }}"), key), words, found);
            }
        }
    }

    #[test]
    fn the_vocabulary_has_the_keys_and_kinds_that_the_reader_takes() {
        let (mut words, mut found) = (BTreeSet::new(), Vec::new());
        words_in_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/deck"), &mut words);
        compare(DECK, &Place("@".into(), Vec::new()), &words, &mut found);
        assert!(found.is_empty(), "in src/deck/vocabulary.rs:\n{}", found.join("\n"));
    }
}
