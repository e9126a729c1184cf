//! The `[output]` table.

use super::reader::Table;
use super::tree::Value;
use flexcone_dynamics::{Field, Output, Spheres, suggestion};

pub(super) fn output(table: Table) -> Output {
    let table = table.only(&["every", "checkpoint", "fields", "spheres"]);
    Output {
        every: table.optional("every"),
        checkpoint: table.optional("checkpoint"),
        fields: fields(&table),
        spheres: choice(&table, "spheres", "way to draw spheres as", &Spheres::NAMED),
    }
}

fn fields(table: &Table) -> Option<Vec<Field>> {
    let Value::List(items) = table.value("fields")? else {
        table.mistyped("fields", "a list of names, as in [\"velocity\", \"von_mises\"]");
        return None;
    };
    let list = table.list("fields");
    Some((0..items.len()).filter_map(|index| choice(&list, &index.to_string(), "field", &Field::NAMED)).collect())
}

fn choice<T: Copy>(table: &Table, key: &str, kind: &str, named: &[(&str, T)]) -> Option<T> {
    let name: String = table.optional(key)?;
    let found = named.iter().find(|(known, _)| *known == name).map(|(_, value)| *value);
    if found.is_none() {
        let advice = suggestion(&name, named.iter().map(|(known, _)| *known));
        table.complain(key, &format!("there is no {kind} `{name}`; {advice}"));
    }
    found
}
