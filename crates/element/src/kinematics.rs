//! From displacements to the state of every point.

use crate::deformation::Deformation;
use crate::initial::Initial;
use crate::state::{Dilatation, Yielding};
use crate::{Continuum, Deformations, Internal, Mat3, Vec3};
use flexcone_material::{Flow, Plasticity, Pointwise, Return};

impl Continuum {
    /// Those of a body that is as it was made.
    pub fn deformations(&self, displacements: &[Vec3]) -> Deformations {
        self.deformations_from(&Internal::default(), displacements)
    }

    pub fn deformations_from(&self, internal: &Internal, displacements: &[Vec3]) -> Deformations {
        let bendings = self.by_modes(|element, modes| {
            let (point, mut bolts) =
                (self.elements.points_of(element).start, self.shanks.iter().zip(&internal.shortenings));
            let bolt = bolts.find(|(shank, _)| shank.gradient(point).is_some());
            let stretch = 1.0 + self.constitution(point).material.expansion * internal.temperature;
            let natural =
                |node: usize| bolt.map_or(Vec3::zeros(), |(shank, by)| shank.axis * (-by * stretch * shank.ramp[node]));
            Some(modes.bending(self.elements.nodes(element), displacements, natural))
        });
        let points = self.by_point(|point| {
            let bending = bendings.get(self.elements.element_of(point)).and_then(Option::as_ref);
            let gradient = self.gradient(point, displacements, bending.map_or(&[], |bending| &bending.amplitudes));
            match self.initial(point, internal) {
                None => Deformation::new(&gradient),
                Some(Initial { excess, .. }) => Deformation::new(&(gradient + gradient * excess + excess)),
            }
        });
        self.completed(Deformations {
            points,
            internal: internal.clone(),
            bendings: bendings.into(),
            ..Default::default()
        })
    }

    /// Gives `reached` the strains that a linearization at `from` predicts after the displacements `change`.
    ///
    /// A Newton step that turns stiff elements also stretches them, falsely, and one that shears them changes their
    /// volume. A tangent that leaves these stresses out converges from much further away.
    pub fn with_linear_strains(&self, reached: &Deformations, from: &Deformations, change: &[Vec3]) -> Deformations {
        let amplitudes = self.by_modes(|element, _| {
            from.bending(element).map_or_else(Vec::new, |bending| bending.changes(self.elements.nodes(element), change))
        });
        let points = self.by_point(|point| {
            let amplitudes = amplitudes.get(self.elements.element_of(point)).map_or(&[][..], Vec::as_slice);
            let gradient = from[point].rotation.tr_mul(&self.gradient(point, change, amplitudes));
            let gradient = self.initial(point, &from.internal).map_or(gradient, |initial| gradient * initial.map());
            // An isotropic law does not feel the turn of the strain's axes.
            let stretch = match self.constitution(point).law {
                Pointwise::Elastic(_) => gradient.symmetric_part(),
                Pointwise::Plastic(_) => from[point].split(&from[point].turn(), &gradient).1,
            };
            Deformation { strain: from[point].strain + stretch, ..reached[point] }
        });
        let (internal, bendings) = (reached.internal.clone(), reached.bendings.clone());
        let mut predicted = self.completed(Deformations { points, internal, bendings, ..Default::default() });
        let strains = self.by_domain(|domain, bulk| {
            let Dilatation { volume, mean, strain } = from.dilatations[domain];
            let growth = |(point, share): (usize, f64)| {
                let (before, volume) = (&from[point].strain, self.volume_at(point, &from.internal));
                share * volume * bulk.gradient([before; 2], 1.0).dot(&(predicted[point].strain - before))
            };
            strain + bulk.strain(mean)[1] * self.points_in(domain).map(growth).sum::<f64>() / volume
        });
        predicted.dilatations.iter_mut().zip(strains).for_each(|(dilatation, strain)| dilatation.strain = strain);
        predicted
    }

    /// The same state without its stresses, whose tangent has no geometric part. A plastic point keeps its shape, and
    /// any other only its rotation.
    pub fn unstressed(&self, state: &Deformations) -> Deformations {
        let yields = |point: usize| matches!(self.constitution(point).law, Pointwise::Plastic(_));
        let unstrained = |point: usize| Deformation { strain: Mat3::zeros(), ..state[point] };
        let points = self.by_point(|point| if yields(point) { state[point] } else { unstrained(point) });
        let relaxed =
            |(point, flow): (usize, &Flow)| flow.relaxed(&points[point].strain, self.volumetric(point, state));
        let internal =
            Internal { flows: state.flows.iter().enumerate().map(relaxed).collect(), ..state.internal.clone() };
        let mut state =
            self.completed(Deformations { points, internal, bendings: state.bendings.clone(), ..Default::default() });
        state.dilatations.iter_mut().for_each(|dilatation| dilatation.strain = 0.0);
        state
    }

    /// Positive if a small `change` of the displacements goes on, on the whole, with the flow that led to `state`.
    pub fn flow_along(&self, state: &Deformations, change: &[Vec3]) -> f64 {
        self.integral(|point| {
            let (own, stress) = (&state[point], self.constitution(point).lame.stress(&state.yieldings[point].elastic));
            let strain = own.rotation.tr_mul(&self.elements.gradient(point, change)) * own.inverse_stretch(own, 1.0);
            state.recent_flow(point) * (stress.dot(&strain) - stress.trace() * strain.trace() / 3.0)
        })
    }

    /// A bound on the norm of F − I at any point.
    pub fn distortion(&self, deformations: &Deformations) -> f64 {
        let at = |(point, deformation): (usize, &Deformation)| {
            let initial = self.initial(point, &deformations.internal);
            deformation.distortion() + initial.map_or(0.0, |initial| 2.0 * initial.excess.norm())
        };
        deformations.iter().enumerate().map(at).fold(0.0, f64::max)
    }

    /// The elements that are inside out, at any of their points.
    pub fn inverted(&self, deformations: &[Deformation]) -> Vec<usize> {
        let inverted = |&element: &usize| {
            deformations[self.elements.points_of(element)].iter().any(|point| point.volume_ratio() <= 0.0)
        };
        (0..self.elements.count()).filter(inverted).collect()
    }

    #[inline(always)]
    fn gradient(&self, point: usize, values: &[Vec3], amplitudes: &[Vec3]) -> Mat3 {
        let modes = amplitudes.iter().zip(self.elements.mode_gradients(point));
        modes.fold(self.elements.gradient(point, values), |sum, (amplitude, mode)| sum + amplitude * mode.transpose())
    }

    /// Adds what follows from the points' deformations.
    fn completed(&self, mut state: Deformations) -> Deformations {
        state.dilatations = self.by_domain(|domain, bulk| {
            let (mut volume, mut sum) = (0.0, 0.0);
            for (point, share) in self.points_in(domain) {
                let part = share * self.volume_at(point, &state.internal);
                (volume, sum) = (volume + part, sum + part * bulk.dilatation(&state[point].strain));
            }
            Dilatation { volume, mean: sum / volume, strain: bulk.strain(sum / volume)[0] }
        });
        if self.is_plastic() {
            let each = self.by_point(|point| match &self.constitution(point).law {
                Pointwise::Elastic(_) => Default::default(),
                Pointwise::Plastic(law) => {
                    let Return { flow, elastic, plastic, .. } =
                        self.returned(law, point, &state, &state.internal.flows);
                    (Yielding { elastic, plastic }, flow)
                }
            });
            (state.yieldings, state.flows) =
                (each.iter().map(|own| own.0).collect(), each.iter().map(|own| own.1).collect());
        }
        state
    }

    /// The return that takes a plastic point from these `flows` to its deformation in `state`.
    pub(crate) fn returned(&self, law: &Plasticity, point: usize, state: &Deformations, flows: &[Flow]) -> Return {
        law.respond(&state[point].strain, self.volumetric(point, state), &flows.get(point).copied().unwrap_or_default())
    }

    /// The mean volumetric strain at a point.
    fn volumetric(&self, point: usize, state: &Deformations) -> f64 {
        let strain = |domain: usize| self.bulk(domain).strain(state.dilatations[domain].mean)[0];
        self.domains_at(point).map(|(domain, share)| share * strain(domain)).sum()
    }
}
