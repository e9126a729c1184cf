//! What a deck defines, by the deck's own numbers and names, which may be used before they are defined.

use super::frames::Frame;
use super::kinds::ElementType;
use super::lines::Place;
use flexcone_mesh::NamedTie;
use std::collections::HashSet;

#[derive(Default)]
pub struct Deck {
    /// What lies outside all parts and instances.
    pub top: Scope,
    pub parts: Vec<(String, Scope)>,
    pub instances: Vec<Instance>,
    /// The instances that `*DISPLAY BODY` names, in capitals.
    pub displayed: HashSet<String>,
    /// With the names of their surfaces as they are written.
    pub ties: Vec<(NamedTie, Place)>,
    /// The keywords that would change the answer and are not read, each as it is first written.
    pub unread: Vec<(String, Place)>,
}

impl Deck {
    /// Removes the instances that are only for display. Returns notes on all that is left out.
    pub fn leave_out(&mut self) -> Vec<String> {
        let shown = self.instances.extract_if(.., |instance| self.displayed.contains(&instance.name.to_uppercase()));
        let note = |instance: Instance| format!("left out the instance `{}`, which is a *DISPLAY BODY", instance.name);
        let mut notes: Vec<String> = shown.map(note).collect();
        let unread: Vec<String> = self.unread.iter().map(|(name, place)| format!("*{name} ({place})")).collect();
        let remedy = "state what they do in flexcone's deck";
        notes.extend(
            (!unread.is_empty()).then(|| format!("only the mesh is read, and not {}; {remedy}", unread.join(", "))),
        );
        notes
    }
}

pub struct Instance {
    pub name: String,
    pub part: String,
    pub frame: Frame,
    /// What the instance adds to its part.
    pub local: Scope,
    pub place: Place,
}

#[derive(Default)]
pub struct Scope {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub sets: Vec<SetCard>,
}

pub struct Node {
    pub label: usize,
    pub position: [f64; 3],
    pub place: Place,
}

/// The elements under one keyword line.
pub struct Block {
    pub type_name: String,
    pub kind: ElementType,
    pub place: Place,
    pub elements: Vec<Element>,
    pub nodes: Vec<usize>,
}

pub struct Element {
    pub label: usize,
    /// Where its nodes start among the block's.
    pub start: usize,
    pub place: Place,
}

impl Block {
    pub fn nodes_of(&self, element: usize) -> &[usize] {
        let end = self.elements.get(element + 1).map_or(self.nodes.len(), |next| next.start);
        &self.nodes[self.elements[element].start..end]
    }
}

/// Each kind has its own names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SetKind {
    Nodes,
    Elements,
    Surface,
}

/// One keyword's addition to a set.
pub struct SetCard {
    pub name: String,
    /// By which it is found: in capitals and, unless it is quoted, without blanks.
    pub key: String,
    pub kind: SetKind,
    /// What the entries name.
    pub source: SetKind,
    pub instance: Option<String>,
    pub internal: bool,
    pub entries: Vec<Entry>,
    /// For a surface of elements, the side that each entry takes.
    pub sides: Vec<Side>,
    /// Why the set cannot be built, if it cannot.
    pub obstacle: Option<String>,
    pub place: Place,
}

pub enum Entry {
    Label(usize),
    Range {
        first: usize,
        last: usize,
        step: usize,
    },
    /// A set, or a set or label behind an instance's name and a dot.
    Name(String),
    All,
}

#[derive(Clone, Copy)]
pub enum Side {
    /// S1 to S4, from zero.
    Face(usize),
    /// The faces that no other element shares.
    Free,
    /// A side or an edge that only a shell or a beam has.
    Other,
}
