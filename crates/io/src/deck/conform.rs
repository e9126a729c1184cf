//! Holds a deck's tree against the schema of the spec, and works out its formulas. Every wrong key and value is noted
//! and gets a stand-in, so that serde, which stops at the first, can then read the tree.

use super::diagnostics::Complaint;
use super::parameters;
use super::tree::{Entry, Node, Origin, Value};
use flexcone_spec::{Parameters, Spec, schema, suggestion};
use serde::Deserialize;
use serde_json::Value as Schema;

const FORMAT: f64 = 1.0;

/// Where there are complaints, the spec holds stand-ins.
pub(super) fn read(root: &Node) -> (Spec, Vec<Complaint>) {
    let mut complaints = Vec::new();
    let parameters = parameters::read(root, &mut complaints);
    let mut walk = Walk { root, parameters, path: Vec::new(), complaints };
    let sound = walk.value(root, schema::STRICT.as_value()).unwrap_or(Value::Date);
    let Walk { parameters, mut complaints, .. } = walk;
    let spec = Spec::deserialize(&sound).unwrap_or_else(|error| {
        complaints.push(Complaint::at(Origin::Nowhere, error.to_string()));
        Spec::default()
    });
    let format = ["format".to_string()];
    let is_stated = root.child("format").is_some() && complaints.iter().all(|complaint| complaint.path != format);
    if is_stated && spec.format as f64 != FORMAT {
        // Its keys may mean something else, so nothing more is said of it.
        let remedy = if spec.format as f64 > FORMAT { "use a newer flexcone" } else { "write `format = 1`" };
        let message = format!("this version reads format {FORMAT}, not {}; {remedy}", spec.format);
        return (Spec::default(), vec![Complaint::about(root, &format, &message)]);
    }
    (Spec { parameters, ..spec }, complaints)
}

struct Walk<'a> {
    root: &'a Node,
    parameters: Parameters,
    path: Vec<String>,
    complaints: Vec<Complaint>,
}

fn list<'s>(schema: &'s Schema, keyword: &str) -> &'s [Schema] {
    schema[keyword].as_array().map_or(&[], Vec::as_slice)
}

fn words<'s>(schema: &'s Schema, keyword: &str) -> impl Iterator<Item = &'s str> {
    list(schema, keyword).iter().filter_map(Schema::as_str)
}

fn names(schema: &Schema, name: &str) -> bool {
    words(schema, "enum").any(|word| word == name)
}

fn properties(schema: &Schema) -> impl Iterator<Item = (&str, &Schema)> {
    schema["properties"].as_object().into_iter().flatten().map(|(key, schema)| (key.as_str(), schema))
}

impl Walk<'_> {
    fn complain<T>(&mut self, key: Option<&str>, message: &str) -> Option<T> {
        let path: Vec<String> = self.path.iter().cloned().chain(key.map(String::from)).collect();
        self.complaints.push(Complaint::about(self.root, &path, message));
        None
    }

    fn child(&mut self, key: String, node: &Node, schema: &Schema) -> Option<Node> {
        self.path.push(key);
        let value = self.value(node, schema);
        self.path.pop();
        value.map(Node::from)
    }

    /// `None` after a complaint.
    fn value(&mut self, node: &Node, whole: &Schema) -> Option<Value> {
        let (options, mistyped) =
            (list(whole, "anyOf"), |cause: &str| format!("must be {}, not {}{cause}", wanted(whole), node.describe()));
        let of_type = |kinds: &[&str]| options.iter().find(|option| kinds.iter().any(|kind| option["type"] == *kind));
        let option = match &node.value {
            Value::Text(text) => of_type(&["string"]).filter(|option| option["enum"].is_null() || names(option, text)),
            Value::List(_) => of_type(&["array"]),
            Value::Table(_) => of_type(&["object"]),
            _ => None,
        };
        let schema = option.or_else(|| of_type(&["number", "integer"])).unwrap_or(whole);
        match (schema["type"].as_str(), &node.value) {
            (Some("number"), Value::Number(_)) | (Some("boolean"), Value::Flag(_)) => Some(node.value.clone()),
            (Some("integer"), &Value::Number(number)) => count(number).or_else(|| self.complain(None, &mistyped(""))),
            (Some(kind @ ("number" | "integer")), Value::Text(formula)) => match self.parameters.evaluate(formula) {
                Ok(number) if kind == "number" => Some(Value::Number(number)),
                Ok(number) => count(number).or_else(|| {
                    self.complain(None, &format!("must be {}, but {formula:?} is {number}", wanted(whole)))
                }),
                Err(cause) if options.is_empty() => {
                    self.complain(None, &format!("must be a number or a formula, not {}: {cause}", node.describe()))
                }
                Err(cause) => self.complain(None, &mistyped(&format!(": {cause}"))),
            },
            (Some("string"), Value::Text(name)) if schema["enum"].is_array() && !names(schema, name) => {
                let is_noun = |key: &&String| key.parse::<usize>().is_err() && *key != "type";
                let noun = self.path.iter().rfind(is_noun)?.trim_end_matches('s');
                let hint = schema["$comment"].as_str().map(|hint| format!(" ({hint})")).unwrap_or_default();
                let noun = schema["title"].as_str().unwrap_or(noun);
                let advice = suggestion(name, words(schema, "enum"));
                self.complain(None, &format!("there is no {noun} `{name}`; {advice}{hint}"))
            }
            (Some("string"), Value::Text(_)) => Some(node.value.clone()),
            (Some("array"), Value::List(items))
                if schema["maxItems"].as_u64().is_none_or(|count| count == items.len() as u64) =>
            {
                let schema = &schema["items"];
                let item = |(at, item): (usize, &Node)| {
                    self.child(at.to_string(), item, schema).unwrap_or_else(|| stand_in(schema))
                };
                Some(Value::List(items.iter().enumerate().map(item).collect()))
            }
            (Some("object"), Value::Table(entries)) => Some(Value::Table(self.table(node, entries, schema))),
            _ => self.complain(None, &mistyped("").replace("[[key]]", &format!("[[{}]]", self.path.last()?))),
        }
    }

    /// Where a `key` belongs that is not among the `known` ones of its table.
    fn elsewhere(&self, key: &str, known: &[(&str, &Schema)]) -> Option<String> {
        let has = |schema: &Schema| {
            [schema].into_iter().chain(list(schema, "anyOf")).any(|own| !own["properties"][key].is_null())
        };
        let inner = Vec::from_iter(known.iter().filter(|(_, schema)| has(schema)).map(|(name, _)| format!("`{name}`")));
        if self.path.is_empty() && self.parameters.get(key).is_some() {
            Some(format!("the parameter is `parameters.{key}`"))
        } else if !inner.is_empty() {
            Some(format!("it belongs inside {}", inner.join(" or ")))
        } else {
            let is_plain =
                |own: &Schema| own["type"] == "array" && own["items"]["type"] == "number" || own["type"] == "integer";
            is_plain(&schema::STRICT.as_value()["properties"][key])
                .then(|| "it belongs at the top of the deck, above the first table".into())
        }
    }

    fn table<'s>(&mut self, node: &Node, entries: &[Entry], schema: &'s Schema) -> Vec<Entry> {
        let (groups, mut sound) = (list(schema, "oneOf"), Vec::new());
        let present = |group: &'s Schema| properties(group).map(|(key, _)| key).filter(|key| node.child(key).is_some());
        let holders = |key: &'s str| groups.iter().filter(move |group| present(group).any(|other| other == key));
        let own = |group: &'s Schema| present(group).find(|key| holders(key).count() == 1);
        // A key that several groups share stands for the first, unless another key tells which.
        let stands_for = |group: &'s Schema, key: &'s str| {
            holders(key).all(|other| own(other).is_none()) && holders(key).next().is_some_and(|first| first == group)
        };
        let given = |group: &'s Schema| own(group).or_else(|| present(group).find(|key| stands_for(group, key)));
        let tag = node.child("type").and_then(Node::text);
        let is_chosen =
            |group: &&'s Schema| group["tag"].as_str().map_or(given(group).is_some(), |name| tag == Some(name));
        let (chosen, tagged): (Vec<&Schema>, _) =
            (groups.iter().filter(is_chosen).collect(), groups.iter().any(|group| group["tag"].is_string()));
        let allowed = groups.iter().filter(|group| !tagged || chosen.is_empty() || is_chosen(group));
        let known: Vec<(&str, &Schema)> = [schema].into_iter().chain(allowed).flat_map(properties).collect();
        // A stray key may be a missing one misspelt.
        let mut excused = false;
        for Entry { key, origin, node } in entries {
            let named = Some(&schema["additionalProperties"]).filter(|schema| schema.is_object());
            match known.iter().find(|(known, _)| known == key).map(|(_, schema)| *schema).or(named) {
                _ if self.path.is_empty() && key == parameters::KEY => {}
                Some(schema) => sound.extend(self.child(key.clone(), node, schema).map(|node| Entry::new(key, node))),
                None => {
                    let mut keys: Vec<&str> = Vec::new();
                    known.iter().for_each(|(key, _)| keys.extend((!keys.contains(key)).then_some(key)));
                    let advice = self.elsewhere(key, &known).unwrap_or_else(|| suggestion(key, keys));
                    self.complain::<()>(Some(key), &format!("unknown key; {advice}"));
                    self.complaints.last_mut().into_iter().for_each(|complaint| complaint.origin = origin.clone());
                    excused = true;
                }
            }
        }
        let leaders = || groups.iter().filter_map(|group| words(group, "required").next());
        match chosen.iter().filter_map(|group| given(group)).collect::<Vec<_>>()[..] {
            [first, second, ..] => self.complain(Some(second), &format!("keep only one of `{first}` and `{second}`")),
            [] if !(excused || tagged || groups.is_empty()) => {
                let quoted: Vec<String> = leaders().map(|key| format!("`{key}`")).collect();
                self.complain(leaders().next(), &format!("is missing; give {}", quoted.join(" or ")))
            }
            _ => Some(()),
        };
        // The group that serde will take is the one that the stand-in of a tag names.
        let group = chosen.first().copied().or(groups.first());
        let group = group.map(|group| (group, excused || chosen.len() != 1));
        for (part, excused) in [(schema, excused)].into_iter().chain(group) {
            let lacking = words(part, "required").filter(|key| sound.iter().all(|entry| entry.key != *key));
            for key in lacking.collect::<Vec<_>>() {
                let Some(schema) = part["properties"].get(key) else { continue };
                if !excused && node.child(key).is_none() {
                    self.complain::<()>(Some(key), &format!("is missing; give {}", wanted(schema)));
                }
                sound.push(Entry::new(key, stand_in(schema)));
            }
        }
        sound
    }
}

fn count(number: f64) -> Option<Value> {
    (number.fract() == 0.0 && number >= 0.0).then(|| Value::Number(number.abs().min(u64::MAX as f64)))
}

/// Completes "must be" and "give".
fn wanted(schema: &Schema) -> String {
    let plural = |schema: &Schema| match schema["type"].as_str() {
        Some("number") => "numbers",
        Some("integer") => "whole numbers",
        Some("string") => "names",
        Some("array") => "lists of numbers",
        _ => "numbers or functions of time",
    };
    match (schema["type"].as_str(), &schema["items"], schema["maxItems"].as_u64()) {
        _ if schema["enum"].is_array() => {
            format!("one of {}", words(schema, "enum").take(14).collect::<Vec<_>>().join(", "))
        }
        _ if let Some(title) = schema["title"].as_str() => title.into(),
        (Some("number"), ..) => "a number".into(),
        (Some("integer"), ..) => "a whole number, not negative".into(),
        (Some("boolean"), ..) => "true or false".into(),
        (Some("string"), ..) => "text in quotes".into(),
        (Some("object"), ..) => "a table, as in { key = value }".into(),
        (Some("array"), items, _) if items["type"] == "object" => "a list of tables, as in [[key]] or [{ ... }]".into(),
        (Some("array"), items, Some(2)) if items["type"] == "string" => "two names, as in [\"a\", \"b\"]".into(),
        (Some("array"), items, Some(2)) => format!("two {}, as in [0, 1]", plural(items)),
        (Some("array"), items, Some(3)) => format!("three {}, as in [0, 0, 1]", plural(items)),
        (Some("array"), items, _) => format!("a list of {}", plural(items)),
        _ => list(schema, "anyOf").iter().map(wanted).collect::<Vec<_>>().join(", or "),
    }
}

/// Any value that serde will take for it.
fn stand_in(schema: &Schema) -> Node {
    Node::from(match schema["type"].as_str() {
        Some("number" | "integer") => Value::Number(0.0),
        Some("boolean") => Value::Flag(false),
        Some("string") => Value::Text(words(schema, "enum").next().unwrap_or_default().into()),
        Some("array") => {
            Value::List(vec![stand_in(&schema["items"]); schema["minItems"].as_u64().unwrap_or(0) as usize])
        }
        Some(_) => {
            let parts = [schema].into_iter().chain(list(schema, "oneOf").first());
            let keys = parts.flat_map(|part| {
                properties(part).filter(move |(key, _)| words(part, "required").any(|known| known == *key))
            });
            Value::Table(keys.map(|(key, schema)| Entry::new(key, stand_in(schema))).collect())
        }
        None => return stand_in(&schema["anyOf"][0]),
    })
}
