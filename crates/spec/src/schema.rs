//! The JSON Schema that derives from the spec: one form that decks are held against, and one for editors.

use crate::Spec;
use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use schemars::{Schema, json_schema};
use serde_json::{Value, json};
use std::sync::LazyLock;

/// Each schema in it has one `type`, or else an `anyOf` of different types. An object's `oneOf` lists the groups of
/// keys that exclude each other, each with its `tag` if the key `type` selects it.
pub static STRICT: LazyLock<Schema> = LazyLock::new(|| {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<Spec>();
    normalize(&mut schema);
    schema
});

/// In draft 7, which TOML editors read. It knows keys, types and choices, but not which keys go together.
pub fn for_editors() -> Value {
    let mut schema = STRICT.clone();
    loosen(&mut schema);
    schema.insert("title".into(), "A flexcone deck".into());
    schema.into()
}

fn take_list(schema: &mut Schema, key: &str) -> Vec<Value> {
    if let Some(Value::Array(items)) = schema.remove(key) { items } else { Vec::new() }
}

/// Adds the keywords or the keys that `to` lacks.
fn fill(to: &mut Value, from: &Value) {
    for (key, value) in from.as_object().into_iter().flatten() {
        if to.get(key).is_none() {
            to[key] = value.clone();
        }
    }
}

fn normalize(schema: &mut Schema) {
    transform_subschemas(&mut normalize, schema);
    let mut options = [take_list(schema, "anyOf"), take_list(schema, "oneOf")].concat();
    // TOML has no null, which schemars allows for an `Option`.
    options.retain(|option| option["type"] != "null");
    let mut value = std::mem::replace(schema, json_schema!({})).to_value();
    if let Some(kind) = value["type"].get(0).cloned() {
        value["type"] = kind;
    }
    value.get_mut("enum").and_then(Value::as_array_mut).into_iter().for_each(|names| names.retain(Value::is_string));
    value.as_object_mut().into_iter().for_each(|keywords| keywords.retain(|_, value| !value.is_null()));
    match options.len() {
        0 => {}
        1 => fill(&mut value, &options[0]),
        _ if options.iter().any(|option| option["type"] != "object") => value["anyOf"] = options.into(),
        _ => {
            for option in &mut options {
                let tag = option["properties"].as_object_mut().and_then(|keys| keys.shift_remove("type"));
                option["tag"] = tag.map_or(Value::Null, |tag| tag["const"].clone());
            }
            if let tags @ [Value::String(_), ..] =
                &options.iter().map(|option| option["tag"].clone()).collect::<Vec<_>>()[..]
            {
                value["properties"]["type"] = json!({ "type": "string", "enum": tags, "description": "Its kind" });
                value["required"] = json!(["type"]);
            }
            (value["type"], value["oneOf"]) = ("object".into(), options.into());
        }
    }
    *schema = value.try_into().expect("an object is a schema");
}

fn loosen(schema: &mut Schema) {
    for option in take_list(schema, "oneOf") {
        let mut keys = option["properties"].clone();
        keys.as_object_mut().into_iter().flat_map(|keys| keys.values_mut()).for_each(|key| {
            fill(key, &json!({ "description": option["description"].as_str().unwrap_or_default() }));
        });
        fill(schema.ensure_object().entry("properties").or_insert(json!({})), &keys);
    }
    transform_subschemas(&mut loosen, schema);
    let keywords = schema.ensure_object();
    keywords.retain(|keyword, _| !["title", "format", "$comment"].contains(&keyword.as_str()));
    match keywords.get("type").and_then(Value::as_str) {
        // Any number may be a formula.
        Some(kind @ ("number" | "integer")) => keywords["type"] = json!([kind, "string"]),
        Some("object") => _ = keywords.entry("additionalProperties").or_insert(false.into()),
        _ => {}
    }
}
