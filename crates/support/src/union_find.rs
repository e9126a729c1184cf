//! Disjoint sets of numbers, each named by its least member.

pub struct UnionFind(Vec<usize>);

impl UnionFind {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    #[inline]
    pub fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    #[inline]
    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
