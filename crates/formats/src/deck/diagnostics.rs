//! Messages that show the line at fault.

use super::tree::{Node, Origin, Value};

const MOST_SHOWN: usize = 20;
/// Characters of a long line that are shown on each side of the fault.
const CONTEXT: usize = 100;

/// All that is wrong with a deck, ready to print.
#[derive(Clone, Debug)]
pub struct DeckError(String);

impl DeckError {
    pub(super) fn new(message: String) -> Self {
        Self(message)
    }
}

impl std::fmt::Display for DeckError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for DeckError {}

#[derive(Clone, Debug)]
pub(super) struct Complaint {
    pub origin: Origin,
    pub message: String,
}

impl Complaint {
    /// Points at the value that `path` leads to or, where that is missing, at the table that should hold it.
    pub fn about(root: &Node, path: &[String], message: &str) -> Self {
        let (mut reached, mut exists, mut label) = (root, true, Vec::new());
        for key in path {
            let child = reached.child(key).filter(|_| exists);
            let name = child.filter(|_| matches!(reached.value, Value::List(_))).and_then(Node::name);
            label.push(name.filter(|name| !name.trim().is_empty()).unwrap_or(key).escape_debug().to_string());
            (reached, exists) = (child.unwrap_or(reached), child.is_some());
        }
        Self { origin: reached.origin.clone(), message: format!("{}: {message}", label.join(".")) }
    }
}

pub(super) struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub overrides: &'a [String],
}

impl Source<'_> {
    pub fn report(&self, mut complaints: Vec<Complaint>) -> DeckError {
        complaints.sort_by_key(|complaint| match &complaint.origin {
            Origin::Override(_) => 0,
            Origin::Text(span) => 1 + span.start,
            Origin::Nowhere => usize::MAX,
        });
        let mut shown: Vec<String> = complaints.iter().take(MOST_SHOWN).map(|complaint| self.show(complaint)).collect();
        if complaints.len() > MOST_SHOWN {
            shown.push(format!("{}: and {} more", self.name, complaints.len() - MOST_SHOWN));
        }
        DeckError(shown.join("\n"))
    }

    fn show(&self, Complaint { origin, message }: &Complaint) -> String {
        let span = match origin {
            Origin::Nowhere => return format!("{}: {message}", self.name),
            Origin::Override(index) => return format!("{}, --set {}: {message}", self.name, self.overrides[*index]),
            Origin::Text(span) => span,
        };
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(span.start));
        let (line, lead) = (1 + before.matches('\n').count(), before.rsplit('\n').next().unwrap_or_default());
        let column = lead.chars().count();
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let lead: String = lead.chars().skip(column.saturating_sub(CONTEXT)).map(printable).collect();
        let rest: String = after.lines().next().unwrap_or_default().chars().take(CONTEXT).map(printable).collect();
        let marked = rest.char_indices().take_while(|(at, _)| *at < span.len()).count().max(1);
        let (gutter, indent) = (" ".repeat(line.to_string().len()), " ".repeat(lead.chars().count()));
        let marks = "^".repeat(marked);
        format!("{}:{line}:{}: {message}\n  {line} | {lead}{rest}\n  {gutter} | {indent}{marks}", self.name, column + 1)
    }
}
