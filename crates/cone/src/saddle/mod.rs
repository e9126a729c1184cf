//! The saddle-point matrix, through which A N + B is inverted:
//!
//! ```text
//! [ H      D              ] [  v ]   [  0  ]
//! [ A Dᵀ   −A (C + W) − B ] [ −r ] = [ rhs ]
//! ```
//!
//! With A = I and B = ρI this is (33a) of Tasora et al. (2021), for the change of velocity.

mod condensed;
mod omitted;
mod whole;

use crate::envelope::Envelope;
use crate::{Analysis, Block, BlockMatrix, Error, Mat3, Pattern, Problem, Symmetry, Term, Vec3};
use condensed::Condensation;
use flexcone_sparse::{Factor, Reach};
use omitted::Omitted;
use std::sync::{Arc, Weak};

/// What the factorizations of a solve cost, in those of N and of the whole matrix. Most factors of N omit the open
/// contacts, and solves with the whole one are slower too.
const CONDENSED_FACTORIZATIONS: f64 = 2.0;
const WHOLE_FACTORIZATIONS: f64 = 5.0;
/// In a heap of this many solids, the whole matrix is not considered unless N costs this many times the bodies.
const HEAP_SOLIDS: usize = 4;
const HEAP_COST: f64 = 20.0;

/// What one island keeps between solves: the analyses while the patterns hold, and the factor while the values do.
/// It only saves time, and never changes a result.
#[derive(Debug, Default)]
pub struct Workspace {
    /// Those of the condensed matrix and of the whole one.
    known: [Option<Arc<Analysis>>; 2],
    analyses: usize,
    /// The matrix with A = I, and what it was made from.
    matrix: Option<BlockMatrix>,
    source: Option<Source>,
    /// The diagonal blocks of its constraints, without B.
    diagonal: Vec<Mat3>,
    factor: Option<Factor>,
    /// The A and B whose numbers `factor` holds.
    applied: Option<(Option<Vec<Mat3>>, Vec<Mat3>)>,
    /// That of `matrix`, and what `factor` leaves out of it.
    analysis: Option<Arc<Analysis>>,
    omitted: Omitted,
    /// That and the count of constraints for which `factor` and `reach` are laid out, while `omitted` holds no rows of
    /// an earlier matrix.
    laid_out: Option<(Arc<Analysis>, usize)>,
    /// Only the constraints' rows are loaded or read, so a solve skips much of the bodies' interiors.
    reach: Reach,
    /// The factor of a linear problem, and what it was made from.
    envelope: Option<(Envelope, Source)>,
}

#[derive(Debug)]
struct Source {
    blocks: Vec<Weak<Block>>,
    terms: Vec<Term>,
    /// Each constraint's count of those, its compliance and its root.
    rows: Vec<(usize, Vec3, f64)>,
    delassus: Option<BlockMatrix>,
}

impl Source {
    fn of(problem: &Problem, roots: &[f64]) -> Self {
        let rows = problem.constraints.iter().zip(roots);
        Self {
            blocks: problem.blocks.iter().map(Arc::downgrade).collect(),
            terms: problem.constraints.iter().map(|row| &row.terms[..]).collect::<Vec<_>>().concat(),
            rows: rows.map(|(row, root)| (row.terms.len(), row.compliance, *root)).collect(),
            delassus: problem.delassus.clone(),
        }
    }

    fn is(&self, problem: &Problem, roots: &[f64]) -> bool {
        let rows = problem.constraints.iter().zip(roots).map(|(row, root)| (row.terms.len(), row.compliance, *root));
        self.blocks.iter().map(Weak::as_ptr).eq(problem.blocks.iter().map(Arc::as_ptr))
            && self.rows.iter().copied().eq(rows)
            && self.terms.iter().eq(problem.constraints.iter().flat_map(|row| &row.terms))
            && self.delassus == problem.delassus
    }
}

impl Workspace {
    /// How many symbolic analyses were needed so far.
    pub fn analyses(&self) -> usize {
        self.analyses
    }

    /// Another that has the same analyses, and no numbers.
    pub(crate) fn with_analyses(&self) -> Self {
        Self { known: self.known.clone(), ..Self::default() }
    }

    /// Drops the numbers and keeps the analyses, so that counts of factorizations do not depend on earlier solves.
    pub fn forget_values(&mut self) {
        (self.source, self.envelope) = (None, None);
    }

    /// Also tells whether it had to be made. `rho` is always the same.
    pub(crate) fn envelope(&mut self, problem: &Problem, rho: f64) -> Option<(&Envelope, bool)> {
        let is_new = !self.envelope.as_ref().is_some_and(|(factor, source)| source.is(problem, &factor.roots));
        if is_new {
            let factor = Envelope::new(problem, rho)?;
            let source = Source::of(problem, &factor.roots);
            self.envelope = Some((factor, source));
        }
        self.envelope.as_ref().map(|(factor, _)| (factor, is_new))
    }

    /// Assembles the matrix unless it is at hand, and returns whether it is the condensed one.
    pub(crate) fn prepare(&mut self, problem: &Problem, roots: &[f64]) -> Result<bool, Error> {
        if !self.source.as_ref().is_some_and(|source| source.is(problem, roots)) {
            (self.source, self.applied) = (None, None);
            self.laid_out.take_if(|_| !self.omitted.rows.is_empty());
            self.assemble(problem, roots)?;
            self.source = Some(Source::of(problem, roots));
        }
        Ok(self.analysis.iter().zip(&self.known[0]).any(|(used, condensed)| Arc::ptr_eq(used, condensed)))
    }

    /// Follows `prepare`. The `omitted` constraints get no impulse. Returns whether there was anything to do.
    pub(crate) fn factorize(
        &mut self,
        left: Option<&[Mat3]>,
        shift: &[Mat3],
        omitted: &[usize],
    ) -> Result<bool, Error> {
        let same = |applied: &(Option<Vec<Mat3>>, Vec<Mat3>)| applied.0.as_deref() == left && applied.1 == shift;
        if self.applied.as_ref().is_some_and(same) && self.omitted.rows == omitted {
            return Ok(false);
        }
        self.applied = None;
        let laid_out = self
            .laid_out
            .as_ref()
            .zip(self.analysis.as_ref())
            .is_some_and(|((last, count), now)| Arc::ptr_eq(last, now) && *count == shift.len());
        if !laid_out || self.omitted.rows != omitted {
            self.lay_out(shift.len(), omitted);
        }
        let (matrix, factor) = self.matrix.as_mut().zip(self.factor.as_mut()).expect("both were just made");
        let mut weighed = left.map(|_| BlockMatrix { symmetry: Symmetry::Unsymmetric, ..matrix.clone() });
        let matrix = weighed.as_mut().unwrap_or(matrix);
        for (index, row) in (matrix.pattern.size() - shift.len()..matrix.pattern.size()).enumerate() {
            *matrix.diagonal_mut(row) = self.diagonal[index];
            if let Some(left) = left {
                matrix.values[matrix.pattern.entries(row)].iter_mut().for_each(|block| *block = left[index] * *block);
            }
            *matrix.diagonal_mut(row) -= shift[index];
        }
        factor.factorize(matrix)?;
        self.applied = Some((left.map(Vec::from), shift.into()));
        Ok(true)
    }

    pub(crate) fn solve(&self, rhs: &[Vec3]) -> Vec<Vec3> {
        let factor = self.factor.as_ref().expect("methods factorize before they solve");
        let mut r: Vec<Vec3> = rhs.iter().map(|value| -value).collect();
        factor.solve_within(&self.reach, &mut r);
        r
    }

    /// ln |det| of what was factorized, or zero if its factor does not tell.
    pub(crate) fn log_determinant(&self) -> f64 {
        self.factor.as_ref().and_then(Factor::log_determinant).unwrap_or(0.0)
    }

    fn assemble(&mut self, problem: &Problem, roots: &[f64]) -> Result<(), Error> {
        let (matrix, analysis) = self.cheaper_matrix(problem, roots)?;
        let first = matrix.pattern.size() - roots.len();
        let blocks = problem.constraints.iter().zip(roots).zip(first..);
        let blocks = blocks.map(|((blocks, root), row)| {
            matrix.diagonal(row) - Mat3::from_diagonal(&blocks.compliance) / *root / *root
        });
        (self.diagonal, self.matrix, self.analysis) = (blocks.collect(), Some(matrix), Some(analysis));
        Ok(())
    }

    fn lay_out(&mut self, constraints: usize, omitted: &[usize]) {
        let mut analysis = self.analysis.clone().expect("methods prepare before they factorize");
        let first = analysis.pattern().size() - constraints;
        (self.omitted, self.laid_out) = (Omitted::default(), Some((Arc::clone(&analysis), constraints)));
        if !omitted.is_empty() {
            self.omitted = Omitted::new(self.matrix(), omitted);
            analysis = Arc::new(analysis.omitting(|row| omitted.binary_search(&row).is_ok()));
        }
        self.reach = analysis.reach(first);
        self.factor.get_or_insert_with(|| Factor::new(Arc::clone(&analysis))).lay_out(analysis);
    }

    fn matrix(&self) -> &BlockMatrix {
        self.matrix.as_ref().expect("methods prepare before they factorize")
    }

    /// N r + q at each omitted contact. Unless `whole`, an open one is given no sliding, on which no error depends.
    pub(crate) fn omitted_velocities(&self, r: &[Vec3], q: &[Vec3], whole: bool) -> Vec<Vec3> {
        self.omitted.velocities(self.matrix(), r, q, whole)
    }

    fn cheaper_matrix(&mut self, problem: &Problem, roots: &[f64]) -> Result<(BlockMatrix, Arc<Analysis>), Error> {
        let memory = self.matrix.take().map(|old| old.values).unwrap_or_default();
        let Some(condensation) = Condensation::new(problem) else {
            let whole = whole::matrix(problem, roots, memory);
            return self.analysis(1, &whole.pattern).map(|analysis| (whole, analysis));
        };
        let analysis = self.analysis(0, &condensation.pattern)?;
        let cost =
            (condensation.operations() + CONDENSED_FACTORIZATIONS * analysis.operations()) / WHOLE_FACTORIZATIONS;
        let solids = problem.blocks.iter().filter_map(|block| Some(block.factor()?.analysis().operations()));
        let (count, bodies) = (solids.clone().count(), solids.sum::<f64>());
        let heap = count >= HEAP_SOLIDS && analysis.operations() <= HEAP_COST * bodies;
        if cost > bodies && !heap {
            let whole = whole::matrix(problem, roots, Vec::new());
            let other = self.analysis(1, &whole.pattern)?;
            if other.operations() < cost {
                return Ok((whole, other));
            }
        }
        Ok((condensation.matrix(roots, analysis.mirror(), memory), analysis))
    }

    fn analysis(&mut self, kind: usize, pattern: &Arc<Pattern>) -> Result<Arc<Analysis>, Error> {
        if let Some(known) = self.known[kind].as_ref().filter(|known| known.pattern() == pattern) {
            return Ok(Arc::clone(known));
        }
        self.analyses += 1;
        Ok(Arc::clone(self.known[kind].insert(Arc::new(Analysis::new(Arc::clone(pattern))?))))
    }
}
