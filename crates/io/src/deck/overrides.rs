//! `--set KEY=VALUE`.

use super::tree::{Entry, Node, Origin, Value};
use flexcone_spec::suggestion;

const LONGEST_KEY: usize = 16;

/// Sets one value, making tables on the way as needed. An entry of a list is named by its index or its `name`.
pub(super) fn apply(root: &mut Node, assignment: &str, index: usize) -> Result<(), String> {
    let malformed = || "write it as KEY=VALUE, such as time.step=0.01".to_string();
    let (key, text) = assignment.split_once('=').ok_or_else(malformed)?;
    let (key, text, origin) = (key.replace('[', ".").replace(']', ""), text.trim(), Origin::Override(index));
    let parts: Vec<&str> = key.split('.').map(str::trim).collect();
    if parts.contains(&"") || parts.len() > LONGEST_KEY || text.is_empty() {
        return Err(malformed());
    }
    let mut node = root;
    for part in parts {
        node = descend(node, part, &origin)?;
    }
    // The shell strips quotes, so a bare word is text. TOML itself has no numbers like `.5`.
    let bare = text.parse().map_or_else(|_| Value::Text(text.into()), Value::Number);
    *node = Node::parse_value(text, &origin).unwrap_or(Node { value: bare, origin });
    Ok(())
}

fn descend<'a>(node: &'a mut Node, key: &str, origin: &Origin) -> Result<&'a mut Node, String> {
    let description = node.describe();
    match &mut node.value {
        Value::Table(entries) => {
            let at = entries.iter().position(|entry| entry.key == key).unwrap_or_else(|| {
                let node = Node { value: Value::Table(Vec::new()), origin: origin.clone() };
                entries.push(Entry { key: key.into(), origin: origin.clone(), node });
                entries.len() - 1
            });
            Ok(&mut entries[at].node)
        }
        Value::List(items) => {
            let named = items.iter().position(|item| item.name() == Some(key));
            match named.or(key.parse().ok().filter(|&at: &usize| at < items.len())) {
                Some(at) => Ok(&mut items[at]),
                None if items.iter().any(|item| item.name().is_some()) => {
                    Err(format!("no entry is named `{key}`; {}", suggestion(key, items.iter().filter_map(Node::name))))
                }
                None => Err(format!("`{key}` is not an entry of {description}; count entries from 0")),
            }
        }
        _ => Err(format!("`{key}` cannot be set inside {description}; end the key before it")),
    }
}
