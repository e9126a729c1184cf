//! Messages that show the line at fault.

use super::tree::{Node, Origin, Value};

const MOST_SHOWN: usize = 20;
/// Characters of a long line that are shown on each side of the fault.
const CONTEXT: usize = 100;
/// Bytes that are shown at each end of a message that quotes a huge value.
const ENDS: usize = 400;

/// All that is wrong with a deck, ready to print.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct DeckError(pub(super) String);

#[derive(Clone, Debug)]
pub(super) struct Complaint {
    pub origin: Origin,
    /// The keys that lead to the value at fault, if it is one.
    pub path: Vec<String>,
    pub message: String,
}

impl Complaint {
    pub fn at(origin: Origin, message: String) -> Self {
        Self { origin, path: Vec::new(), message }
    }

    /// The same complaint about `whole`, from which `part` was made by leaving out entries of lists. `None` if it is
    /// about something that `whole` lacks.
    pub fn moved(&self, part: &Node, whole: &Node) -> Option<Self> {
        let (mut path, label) = (self.path.clone(), Self::about(part, &self.path, "").message);
        let [key, index, ..] = &mut path[..] else { return None };
        if let Value::List(items) = &whole.child(key)?.value {
            // Entries from one `--set` have the same origin.
            let entry = part.child(key)?.child(index)?;
            *index =
                items.iter().position(|item| item.origin == entry.origin && item.name() == entry.name())?.to_string();
        }
        (self.origin != Origin::Nowhere).then_some(Self::about(whole, &path, self.message.strip_prefix(&label)?))
    }

    /// Points at the value that `path` leads to or, where that is missing, at the table that should hold it.
    pub fn about(root: &Node, path: &[String], message: &str) -> Self {
        let (mut reached, mut exists, mut label) = (root, true, Vec::new());
        for key in path {
            let child = reached.child(key).filter(|_| exists);
            let name = child.filter(|_| matches!(reached.value, Value::List(_))).and_then(Node::name);
            label.push(name.filter(|name| !name.trim().is_empty()).unwrap_or(key).escape_debug().to_string());
            (reached, exists) = (child.unwrap_or(reached), child.is_some());
        }
        Self { origin: reached.origin.clone(), path: path.into(), message: format!("{}: {message}", label.join(".")) }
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

    fn show(&self, Complaint { origin, message, .. }: &Complaint) -> String {
        let message = abridged(message);
        let span = match origin {
            Origin::Nowhere => return format!("{}: {message}", self.name),
            Origin::Override(index) => {
                return format!("{}, --set {}: {message}", self.name, abridged(&self.overrides[*index]));
            }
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

fn abridged(text: &str) -> String {
    if text.len() <= 2 * ENDS {
        return text.into();
    }
    format!("{} ... {}", &text[..text.floor_char_boundary(ENDS)], &text[text.ceil_char_boundary(text.len() - ENDS)..])
}
