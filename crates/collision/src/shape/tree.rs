//! A balanced binary tree over a list, in which a range of leaves has its two halves as children.

/// A node of the tree: its place in depth-first order, its first leaf and the number of its leaves.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Node {
    pub place: usize,
    pub first: usize,
    pub count: usize,
}

impl Node {
    pub fn children(self) -> [Self; 2] {
        let (Self { place, first, count }, half) = (self, self.count / 2);
        [
            Self { place: place + 1, first, count: half },
            Self { place: place + 2 * half, first: first + half, count: count - half },
        ]
    }
}
