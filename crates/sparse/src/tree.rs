//! The tree of supernodes that follows from an order of elimination, on the graph of the blocks.

use crate::Pattern;

/// A child joins its parent if that stores at most this many more zero blocks: the first, and the second for each of
/// the child's rows. Narrow supernodes spend more time on their rows than on arithmetic.
const MERGED_ZEROS: f64 = 4.0;
const MERGED_ZEROS_PER_ROW: f64 = 0.5;

/// Block columns of the factor that share their rows. Both are named by their places in the given order.
#[derive(Default)]
pub(crate) struct Supernode {
    pub columns: Vec<u32>,
    /// The rows under the diagonal, in no order.
    pub below: Vec<u32>,
    pub children: Vec<usize>,
}

impl Supernode {
    pub fn operations(&self) -> f64 {
        operations(self.columns.len(), self.below.len())
    }
}

/// Those of LDLᵀ on a supernode: the sum of the squared lengths of its scalar columns.
pub(crate) fn operations(columns: usize, below: usize) -> f64 {
    9.0 * (((columns + below) as f64).powi(3) - (below as f64).powi(3))
}

pub(crate) struct Tree {
    pub order: Vec<u32>,
    /// Children come before their parents. One that has joined its parent is empty.
    pub nodes: Vec<Supernode>,
}

impl Tree {
    pub fn new(pattern: &Pattern, order: Vec<u32>) -> Self {
        let mut tree = Self { nodes: exact_supernodes(pattern, &order), order };
        (0..tree.nodes.len()).for_each(|parent| tree.absorb_children(parent));
        tree
    }

    pub fn operations(&self) -> f64 {
        self.nodes.iter().map(Supernode::operations).sum()
    }

    fn absorb_children(&mut self, parent: usize) {
        let (earlier, [parent, ..]) = self.nodes.split_at_mut(parent) else { return };
        let mut children = std::mem::take(&mut parent.children);
        children.sort_by_key(|&child| std::cmp::Reverse(earlier[child].below.len()));
        for index in children {
            let child = &earlier[index];
            let zeros = child.columns.len() * (parent.columns.len() + parent.below.len() - child.below.len());
            if zeros as f64 <= MERGED_ZEROS + MERGED_ZEROS_PER_ROW * child.below.len() as f64 {
                let Supernode { mut columns, children, .. } = std::mem::take(&mut earlier[index]);
                columns.append(&mut parent.columns);
                parent.columns = columns;
                parent.children.extend(children);
            } else {
                parent.children.push(index);
            }
        }
    }
}

pub(crate) fn inverse(order: &[u32]) -> Vec<u32> {
    let mut places = vec![0; order.len()];
    (0..).zip(order).for_each(|(at, &row)| places[row as usize] = at);
    places
}

/// A column's rows are its own in the matrix, and those of the columns whose first row it is (Liu, 1990).
fn exact_supernodes(pattern: &Pattern, order: &[u32]) -> Vec<Supernode> {
    let (places, mut seen) = (inverse(order), vec![u32::MAX; order.len()]);
    let (mut nodes, mut waiting) = (Vec::<Supernode>::new(), vec![Vec::<usize>::new(); order.len()]);
    let mut below = Vec::new();
    for (column, &original) in (0..).zip(order) {
        let mut children = std::mem::take(&mut waiting[column as usize]);
        let mut add = |row: u32| {
            if row > column && std::mem::replace(&mut seen[row as usize], column) != column {
                below.push(row);
            }
        };
        children.iter().for_each(|&child| nodes[child].below.iter().copied().for_each(&mut add));
        pattern.columns(original as usize).iter().for_each(|&other| add(places[other as usize]));
        if children.last().is_some_and(|&last| last + 1 == nodes.len() && nodes[last].below.len() == below.len() + 1) {
            children.pop();
        } else {
            nodes.push(Supernode::default());
        }
        let index = nodes.len() - 1;
        below.iter().min().into_iter().for_each(|&first| waiting[first as usize].push(index));
        nodes[index].columns.push(column);
        nodes[index].children.append(&mut children);
        nodes[index].below.clear();
        nodes[index].below.append(&mut below);
    }
    nodes
}
