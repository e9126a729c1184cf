//! What Newton's method needs in a beam or a shell, whose parts turn far on their own.
//!
//! Its axes never turn. Its elements are objective, and a turning frame would be ill defined while it is straight.

use super::{Assembler, LINEAR, Motion, NODES};
use crate::constants::LARGEST_CORRECTION;
use crate::{Mat3, Vec3};
use flexcone_cone::Term;
use flexcone_element::Deformations;
use flexcone_element::structure::Structure;
use flexcone_sparse::Error;

impl<'a> Motion<'a> {
    pub(super) fn structure(&self) -> Option<&'a Structure> {
        self.def.structure()
    }

    /// The part of the correction from `base` to `mean` over which its linearization holds. A slack cable would
    /// otherwise sag by many times its length in the first iteration.
    pub(super) fn trusted(&mut self, mut mean: Vec<Vec3>) -> Vec<Vec3> {
        let Some(structure) = self.structure().filter(|_| !self.base.is_empty()) else { return mean };
        let change = Vec::from_iter(mean.iter().zip(&self.base).map(|(y, base)| y - base));
        let share = LARGEST_CORRECTION / (self.h * structure.largest_turn(&change[NODES..]));
        self.is_cut_short = share < 1.0;
        if self.is_cut_short {
            mean.iter_mut().zip(&change).for_each(|(y, change)| *y -= change * (1.0 - share));
        }
        mean
    }

    /// The angle through which it moves about its centre, as a root mean square.
    pub(super) fn mean_turn(&self, structure: &Structure) -> f64 {
        let w = &self.mean[NODES..];
        self.h * (flexcone_support::dot(w, &structure.mass_times(w)) / (self.start.shape.inertia.trace() / 2.0)).sqrt()
    }

    /// Gives the `residual` of a plastic shell the stresses of its tangent at the `predicted` strains.
    pub(super) fn linearize_stresses(&self, predicted: &Deformations, residual: &mut [Vec3]) {
        let [start, end] = self.deformations();
        let Some((structure, linear)) =
            self.structure().and_then(|own| Some((own, own.with_linear_stresses(end, predicted)?)))
        else {
            return;
        };
        let [wanted, present] =
            [&linear, end].map(|end| structure.step_forces([start, end], self.blend(), &self.expected));
        let reach = self.weights.implicit * self.h;
        residual[NODES..].iter_mut().zip(wanted.iter().zip(&present)).for_each(|(sum, (a, b))| *sum += (a - b) * reach);
    }

    /// Takes the `rows` of the joints that hold it to the ground in a static stage.
    ///
    /// Under compression or a moment, its tangent is positive only where those hold. So H gets a spring along each,
    /// which changes no correction, since the rows prescribe theirs (as in Powell's and Hestenes's method).
    pub fn anchor(&mut self, rows: Vec<Vec<Term>>) -> Result<(), Error> {
        self.anchors = rows;
        if self.stiffened {
            self.assemble_at_start()?;
            self.predict(self.residual());
        }
        Ok(())
    }
}

impl Assembler<'_> {
    /// Adds a spring along each of three rows that is as stiff as the nodes that it holds, if those are neighbours.
    pub(super) fn add_anchor(&mut self, terms: &[Term]) {
        let terms = || terms.iter().filter(|term| term.node == LINEAR || term.node >= NODES);
        let nodes = || terms().filter(|term| term.node >= NODES);
        if nodes().any(|a| nodes().any(|b| self.entry(a.node, b.node).is_none())) {
            return;
        }
        let of_term = |term: &Term| {
            let diagonal = self.entry(term.node, term.node).map_or(0.0, |at| self.values()[at].trace().abs());
            term.jacobian.component_mul(&term.jacobian).column_sum() / diagonal
        };
        let stiffness = nodes()
            .map(of_term)
            .sum::<Vec3>()
            .map(|compliance| if compliance.is_normal() { compliance.recip() } else { 0.0 });
        for (a, b) in terms().flat_map(|a| terms().map(move |b| (a, b))) {
            let Some(at) = self.entry(a.node, b.node) else { continue };
            self.values_mut()[at] += a.jacobian.tr_mul(&Mat3::from_diagonal(&stiffness)) * b.jacobian;
        }
    }
}
