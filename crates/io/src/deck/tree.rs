//! A deck as a tree of values, each of which knows where it was written.

use serde::de::{Deserializer, IntoDeserializer, Visitor, value};
use std::ops::Range;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Origin {
    /// The deck as a whole.
    Nowhere,
    /// These bytes of the deck.
    Text(Range<usize>),
    /// The `--set` with this index.
    Override(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Number(f64),
    Text(String),
    Flag(bool),
    List(Vec<Node>),
    Table(Vec<Entry>),
    Date,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub key: String,
    pub origin: Origin,
    pub node: Node,
}

impl Node {
    pub fn parse(text: &str) -> Result<Self, toml::de::Error> {
        let table = DeTable::parse(text)?;
        Ok(Self { value: convert_table(table.get_ref(), &Origin::Text), origin: Origin::Nowhere })
    }

    /// One TOML value, all of whose parts have the same origin.
    pub fn parse_value(text: &str, origin: &Origin) -> Option<Self> {
        DeValue::parse(text).ok().map(|value| convert(&value, &|_| origin.clone()))
    }

    /// The entry of a table by its key, or of a list by its index.
    pub fn child(&self, key: &str) -> Option<&Self> {
        match &self.value {
            Value::Table(entries) => entries.iter().find(|entry| entry.key == key).map(|entry| &entry.node),
            Value::List(items) => items.get(key.parse::<usize>().ok()?),
            _ => None,
        }
    }

    /// Replaces the value that `keys` lead to, if there is one.
    pub fn replace(&mut self, keys: &[String], value: Value) {
        let Some((key, rest)) = keys.split_first() else { return self.value = value };
        let child = match &mut self.value {
            Value::Table(entries) => entries.iter_mut().find(|entry| entry.key == *key).map(|entry| &mut entry.node),
            Value::List(items) => key.parse().ok().and_then(|index: usize| items.get_mut(index)),
            _ => None,
        };
        if let Some(child) = child {
            child.replace(rest, value);
        }
    }

    /// The `name` of a table.
    pub fn name(&self) -> Option<&str> {
        self.child("name")?.text()
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// What it is, for messages.
    pub fn describe(&self) -> String {
        match &self.value {
            Value::Number(number) => number.to_string(),
            Value::Text(text) => format!("the text {text:?}"),
            Value::Flag(flag) => flag.to_string(),
            Value::List(items) => format!("a list of {}", items.len()),
            Value::Table(_) => "a table".into(),
            Value::Date => "a date".into(),
        }
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self { value, origin: Origin::Nowhere }
    }
}

impl Entry {
    pub fn new(key: &str, node: Node) -> Self {
        Self { key: key.into(), origin: node.origin.clone(), node }
    }
}

impl<'de> Deserializer<'de> for &'de Value {
    type Error = value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        match self {
            &Value::Number(number) if (number as u64 as f64).to_bits() == number.to_bits() => {
                visitor.visit_u64(number as u64)
            }
            &Value::Number(number) => visitor.visit_f64(number),
            Value::Text(text) => visitor.visit_borrowed_str(text),
            &Value::Flag(flag) => visitor.visit_bool(flag),
            Value::List(items) => visitor.visit_seq(value::SeqDeserializer::new(items.iter().map(|item| &item.value))),
            Value::Table(entries) => visitor
                .visit_map(value::MapDeserializer::new(entries.iter().map(|entry| (&*entry.key, &entry.node.value)))),
            Value::Date => visitor.visit_unit(),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        visitor.visit_some(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Self::Error> {
        let Value::Text(name) = self else { return self.deserialize_any(visitor) };
        visitor.visit_enum(name.as_str().into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq
        tuple tuple_struct map struct identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de> for &'de Value {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

type Locate<'a> = &'a dyn Fn(Range<usize>) -> Origin;

fn convert(value: &Spanned<DeValue>, locate: Locate) -> Node {
    let decimal = |digits: &str| digits.parse().unwrap_or(f64::NAN);
    let converted = match value.get_ref() {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Integer(whole) if whole.radix() == 10 => Value::Number(decimal(whole.as_str())),
        DeValue::Integer(whole) => {
            Value::Number(i64::from_str_radix(whole.as_str(), whole.radix()).map_or(f64::NAN, |n| n as f64))
        }
        DeValue::Float(real) => Value::Number(decimal(real.as_str())),
        DeValue::Boolean(flag) => Value::Flag(*flag),
        DeValue::Datetime(_) => Value::Date,
        DeValue::Array(items) => Value::List(items.iter().map(|item| convert(item, locate)).collect()),
        DeValue::Table(table) => convert_table(table, locate),
    };
    Node { value: converted, origin: locate(value.span()) }
}

fn convert_table(table: &DeTable, locate: Locate) -> Value {
    let entry = |(key, value): (&Spanned<std::borrow::Cow<str>>, _)| Entry {
        key: key.get_ref().to_string(),
        origin: locate(key.span()),
        node: convert(value, locate),
    };
    Value::Table(table.iter().map(entry).collect())
}
