//! The layout of a factor: all that depends on the pattern alone.

use crate::Error;
use crate::ordering::best_tree;
use crate::tile::{BLOCKS, ROWS};
use crate::tree::{Tree, inverse, operations};
use crate::{Pattern, Reach};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// The most block columns of a panel. The factors of a product of two then fit the first cache.
pub(crate) const WIDEST: usize = 16;
/// A branch has at most this share of the operations, or this many.
const BRANCH_SHARE: f64 = 0.02;
const BRANCH_OPERATIONS: f64 = 4e6;

/// A fill-reducing order of the block rows, and the panels of the factor in that order.
#[derive(Debug)]
pub struct Analysis {
    pattern: Arc<Pattern>,
    /// The block row that is eliminated in each place.
    pub(crate) order: Vec<u32>,
    /// For each block of the pattern, the one across the diagonal.
    mirror: Arc<OnceLock<Vec<u32>>>,
    pub(crate) panels: Vec<Panel>,
    /// What a thread takes at a time: first the branches, which depend on no others, and then each panel of the trunk.
    pub(crate) jobs: Vec<Range<usize>>,
    /// The first panel and the width of each supernode, for each branch and last for the trunk.
    stages: Vec<Vec<(usize, usize)>>,
    /// The panel of each reordered block column.
    owners: Vec<u32>,
    pub(crate) whole: Reach,
    operations: f64,
}

/// Consecutive columns of the factor that share their rows, stored tile after tile.
#[derive(Debug)]
pub(crate) struct Panel {
    /// The first block column, and their number.
    pub start: usize,
    pub width: usize,
    /// Its block rows in rising order, from `start`. The size of the matrix fills up the last tile.
    pub rows: Vec<u32>,
    pub height: usize,
    pub slivers: Range<usize>,
    pub updates: Vec<Update>,
}

impl Panel {
    /// Those of the tiles that meet the diagonal.
    pub fn diagonal_slivers(&self) -> usize {
        3 * self.width * self.width.div_ceil(BLOCKS)
    }
}

/// An earlier panel, and the places among its rows of those that are the columns of a later one.
#[derive(Clone, Debug)]
pub(crate) struct Update {
    pub source: usize,
    pub rows: Range<usize>,
}

impl Analysis {
    /// Orders the block graph, and finds the panels.
    pub fn new(pattern: Arc<Pattern>) -> Result<Self, Error> {
        Self::ordered(&Arc::clone(&pattern), pattern, |row| row)
    }

    /// The same for some `rows` alone, in rising order, and their columns. A solve gives zero in the others.
    pub fn among(pattern: Arc<Pattern>, rows: &[u32]) -> Result<Self, Error> {
        let mut places = vec![None; pattern.size()];
        rows.iter().enumerate().for_each(|(place, &row)| places[row as usize] = Some(place));
        let columns = |&row: &u32| pattern.columns(row as usize).iter().filter_map(|&column| places[column as usize]);
        Self::ordered(&Pattern::from_rows(rows.iter().map(columns)), pattern, |row| rows[row as usize])
    }

    /// `original` takes a row of `graph` to that of `pattern`.
    fn ordered(graph: &Pattern, pattern: Arc<Pattern>, original: impl Fn(u32) -> u32) -> Result<Self, Error> {
        if pattern.entry_count() > i32::MAX as usize / 9 {
            return Err(Error::TooLarge);
        }
        let tree = best_tree(graph)?;
        let stages = stages(&tree);
        let sequence: Vec<u32> = stages.iter().flatten().flat_map(|&node| &tree.nodes[node].columns).copied().collect();
        let order: Vec<u32> = sequence.iter().map(|&column| original(tree.order[column as usize])).collect();
        let mut analysis = Self::without_panels((Arc::default(), pattern), order);
        let places = inverse(&sequence);
        analysis.lay_out(&stages, |&node, rows| {
            let node = &tree.nodes[node];
            rows.extend(node.columns.iter().chain(&node.below).map(|&row| places[row as usize]));
            rows[node.columns.len()..].sort_unstable();
            node.columns.len()
        });
        Ok(analysis)
    }

    /// That of the matrix without some rows and their columns, in the same order. They get the place after the last.
    pub fn omitting(&self, omitted: impl Fn(usize) -> bool) -> Self {
        let order = self.order.iter().copied().filter(|&row| !omitted(row as usize)).collect();
        let mut analysis = Self::without_panels((Arc::clone(&self.mirror), Arc::clone(&self.pattern)), order);
        let places: Vec<u32> = self.order.iter().map(|&row| analysis.whole.places[row as usize]).collect();
        let size = analysis.order.len() as u32;
        let kept =
            |rows: &[u32]| rows.iter().map(|&row| places[row as usize]).filter(|&row| row < size).collect::<Vec<_>>();
        analysis.lay_out(&self.stages, |&(first, width), rows| {
            let panel = &self.panels[first];
            *rows = kept(&panel.rows[..panel.height]);
            kept(&panel.rows[..width]).len()
        });
        analysis
    }

    fn without_panels((mirror, pattern): (Arc<OnceLock<Vec<u32>>>, Arc<Pattern>), order: Vec<u32>) -> Self {
        let mut places = vec![order.len() as u32; pattern.size()];
        (0..).zip(&order).for_each(|(at, &row)| places[row as usize] = at);
        Self {
            whole: Reach { places, ..Reach::default() },
            mirror,
            pattern,
            order,
            panels: Vec::new(),
            jobs: Vec::new(),
            stages: Vec::new(),
            owners: Vec::new(),
            operations: 0.0,
        }
    }

    /// `list` gives a supernode's rows in rising order, and returns how many of them are its columns.
    fn lay_out<Node>(&mut self, stages: &[Vec<Node>], list: impl Fn(&Node, &mut Vec<u32>) -> usize) {
        let mut rows = Vec::new();
        for stage in stages {
            let (first, mut nodes) = (self.panels.len(), Vec::new());
            for node in stage {
                rows.clear();
                let width = list(node, &mut rows);
                nodes.extend((width > 0).then_some((self.panels.len(), width)));
                self.operations += operations(width, rows.len() - width);
                (0..width).step_by(WIDEST).for_each(|from| self.push(&rows[from..], WIDEST.min(width - from)));
            }
            self.jobs.push(first..self.panels.len());
            self.stages.push(nodes);
        }
        let trunk = self.jobs.pop().into_iter().flatten();
        self.jobs.extend(trunk.map(|panel| panel..panel + 1));
        self.list_updates();
    }

    fn push(&mut self, members: &[u32], width: usize) {
        let (tiles, first) = (members.len().div_ceil(BLOCKS), self.sliver_count());
        let rows =
            members.iter().copied().chain(std::iter::repeat(self.order.len() as u32)).take(tiles * BLOCKS).collect();
        let (start, slivers) = (self.owners.len(), first..first + 3 * width * tiles);
        self.owners.resize(start + width, self.panels.len() as u32);
        self.whole.panels.push(self.panels.len());
        self.panels.push(Panel { start, width, rows, height: members.len(), slivers, updates: Vec::new() });
    }

    fn list_updates(&mut self) {
        let owner = |row: &u32| self.owners[*row as usize] as usize;
        for source in 0..self.panels.len() {
            let ([.., panel], later) = self.panels.split_at_mut(source + 1) else { continue };
            let mut first = panel.width;
            for run in panel.rows[panel.width..panel.height].chunk_by(|a, b| owner(a) == owner(b)) {
                later[owner(&run[0]) - source - 1].updates.push(Update { source, rows: first..first + run.len() });
                first += run.len();
            }
        }
    }

    /// Where a row is eliminated, unless it is left out.
    pub(crate) fn place(&self, row: usize) -> Option<u32> {
        Some(self.whole.places[row]).filter(|&place| (place as usize) < self.order.len())
    }

    pub(crate) fn owner(&self, place: u32) -> usize {
        self.owners[place as usize] as usize
    }

    pub(crate) fn parent(&self, panel: usize) -> Option<usize> {
        let Panel { rows, width, height, .. } = &self.panels[panel];
        rows[*width..*height].first().map(|&row| self.owner(row))
    }

    pub fn mirror(&self) -> &[u32] {
        self.mirror.get_or_init(|| self.pattern.mirror())
    }

    /// Those of one LDLᵀ factorization.
    pub fn operations(&self) -> f64 {
        self.operations
    }

    pub(crate) fn sliver_count(&self) -> usize {
        self.panels.last().map_or(0, |panel| panel.slivers.end)
    }

    /// The numbers that a factor holds.
    pub fn factor_size(&self) -> usize {
        ROWS * self.sliver_count()
    }

    /// The pattern that was analysed.
    pub fn pattern(&self) -> &Arc<Pattern> {
        &self.pattern
    }
}

/// The supernodes of each branch, and last those of the trunk. Each follows its descendants.
fn stages(tree: &Tree) -> Vec<Vec<usize>> {
    let mut costs: Vec<f64> = Vec::with_capacity(tree.nodes.len());
    for node in &tree.nodes {
        costs.push(node.operations() + node.children.iter().map(|&child| costs[child]).sum::<f64>());
    }
    let limit = (BRANCH_SHARE * tree.operations()).max(BRANCH_OPERATIONS);
    let is_root = |&node: &usize| tree.nodes[node].below.is_empty() && !tree.nodes[node].columns.is_empty();
    let (trunk, mut roots) = descend(tree, (0..tree.nodes.len()).filter(is_root).collect(), |node| costs[node] > limit);
    roots.sort_by(|&a, &b| costs[b].total_cmp(&costs[a]));
    let mut branches: Vec<(f64, Vec<usize>)> = Vec::new();
    for root in roots {
        match branches.last_mut().filter(|last| last.0 + costs[root] <= limit.max(2.0 * BRANCH_OPERATIONS) / 2.0) {
            Some(last) => {
                last.0 += costs[root];
                last.1.push(root);
            }
            None => branches.push((costs[root], vec![root])),
        }
    }
    branches.into_iter().map(|(_, roots)| descend(tree, roots, |_| true).0).chain([trunk]).collect()
}

/// The nodes from `open` down that `takes`, each after its descendants; and the first ones that it does not take.
fn descend(tree: &Tree, mut open: Vec<usize>, takes: impl Fn(usize) -> bool) -> (Vec<usize>, Vec<usize>) {
    let (mut taken, mut left) = (Vec::new(), Vec::new());
    while let Some(node) = open.pop() {
        if takes(node) {
            taken.push(node);
            open.extend(tree.nodes[node].children.iter().rev());
        } else {
            left.push(node);
        }
    }
    taken.reverse();
    (taken, left)
}
