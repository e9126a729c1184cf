//! The order of a few groups of like rows, such as the patches in which the solids of a heap touch.

use crate::Pattern;

/// A set of groups.
type Set = u64;
pub(crate) const MOST_GROUPS: usize = Set::BITS as usize;

fn members(set: Set) -> impl Iterator<Item = usize> + Clone {
    let rest = |set: Set| Some(set).filter(|&set| set != 0);
    std::iter::successors(rest(set), move |set| rest(set & (set - 1))).map(|set| set.trailing_zeros() as usize)
}

pub(crate) struct Groups {
    /// Those that each one is coupled to, itself included.
    near: Vec<Set>,
    sizes: Vec<usize>,
}

impl Groups {
    pub fn new(graph: &Pattern, sizes: Vec<usize>) -> Self {
        let near = |group: usize| graph.columns(group).iter().fold(0, |set, other| set | 1 << other);
        Self { near: (0..sizes.len()).map(near).collect(), sizes }
    }

    fn rows(&self, set: Set) -> usize {
        members(set).map(|group| self.sizes[group]).sum()
    }

    fn around(&self, set: Set) -> Set {
        members(set).fold(0, |all, group| all | self.near[group])
    }

    fn all(&self) -> Set {
        self.near.iter().fold(0, |all, next| all | next)
    }

    /// An order in which two threads each have a side to themselves, and the groups between the sides come last.
    pub fn halved(&self) -> Option<Vec<u32>> {
        let grown = |&ball: &Set| Some(self.around(ball)).filter(|&next| next != ball);
        let balls = (0..self.sizes.len()).flat_map(|group| std::iter::successors(Some(1 << group), grown));
        let cuts = balls.filter(|&ball| ball != self.all()).map(|ball| {
            let cut = ball & self.around(self.all() & !ball);
            (self.rows(ball & !cut).max(self.rows(self.all() & !ball)) + 2 * self.rows(cut), cut)
        });
        cuts.min().map(|(_, cut)| self.by_least_fill(cut))
    }

    /// Takes next the group that makes the least fill, and those of `last` after all others.
    fn by_least_fill(&self, last: Set) -> Vec<u32> {
        let (mut near, mut left, mut order) = (self.near.clone(), self.all(), Vec::new());
        loop {
            let fill = |&group: &usize| -> usize {
                let around = near[group] & left;
                members(around).map(|other| self.sizes[other] * self.rows(around & !near[other])).sum()
            };
            let due = if left & !last == 0 { left } else { left & !last };
            let Some(next) = members(due).min_by_key(fill) else { return order };
            left &= !(1 << next);
            members(near[next] & left).for_each(|other| near[other] |= near[next]);
            order.push(next as u32);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_is_cut_where_the_rows_balance_and_eliminated_from_its_ends() {
        let chain = Pattern::from_rows((0..7_usize).map(|group| group.saturating_sub(1)..(group + 2).min(7)));
        assert_eq!(Groups::new(&chain, vec![10; 7]).halved(), Some(vec![0, 1, 2, 6, 5, 4, 3]));
        assert_eq!(Groups::new(&chain, vec![50, 10, 10, 10, 10, 10, 10]).halved().unwrap()[6], 1);
    }

    #[test]
    fn groups_that_all_touch_are_each_ordered_once() {
        let clique = Pattern::from_rows((0..MOST_GROUPS).map(|_| 0..MOST_GROUPS));
        let mut order = Groups::new(&clique, vec![3; MOST_GROUPS]).halved().unwrap();
        order.sort_unstable();
        assert!(order.into_iter().eq(0..MOST_GROUPS as u32));
    }
}
