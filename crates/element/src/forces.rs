//! Stresses over a step, and the forces that they give.

use crate::{Blend, Continuum, Deformations, Mat3, Vec3};
use flexcone_material::{Increment, Pointwise};

/// The stress of an element that is crushed flat is reported as if it kept this fraction of its volume.
const LEAST_VOLUME: f64 = 1e-6;

/// A body's step from one state to another.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub continuum: &'a Continuum,
    pub states: [&'a Deformations; 2],
    pub blend: Blend,
    /// The p of [`Blend`], or empty for zero.
    pub expected: &'a [Mat3],
}

impl Continuum {
    /// The mean internal force on each node over a step. `expected` is the p of [`Blend`], or empty for zero.
    pub fn step_forces(&self, states: [&Deformations; 2], blend: Blend, expected: &[Mat3]) -> Vec<Vec3> {
        let stresses = Step { continuum: self, states, blend, expected }.stresses();
        let through_modes = self.by_modes(|element, _| {
            let [Some(start), Some(end)] = states.map(|state| state.bending(element)) else { return Vec::new() };
            start.on_nodes(end, blend.implicit, &self.on_modes(element, |point| stresses[point]))
        });
        let force = |&(element, place): &(usize, usize)| -> Vec3 {
            let points = self.elements.points_of(element);
            let force = -points.map(|point| stresses[point] * self.elements.gradients(point)[place]).sum::<Vec3>();
            through_modes.get(element).and_then(|forces| forces.get(place)).map_or(force, |further| force - further)
        };
        self.by_node(|row| row.incidences.iter().map(force).sum())
    }

    /// Σ `stress` ∇M over an element's points, for each incompatible mode M.
    pub(crate) fn on_modes(&self, element: usize, stress: impl Fn(usize) -> Mat3) -> Vec<Vec3> {
        let points = self.elements.points_of(element);
        let mut sums = vec![Vec3::zeros(); self.elements.mode_gradients(points.start).len()];
        for (point, stress) in points.map(|point| (point, stress(point))) {
            sums.iter_mut().zip(self.elements.mode_gradients(point)).for_each(|(sum, mode)| *sum += stress * mode);
        }
        sums
    }

    /// The tension through the section of each bolt.
    pub fn bolt_forces(&self, state: &Deformations) -> Vec<f64> {
        let (stresses, shanks) = (Step::still(self, state).stresses(), self.shanks.iter());
        let forces = shanks.map(|shank| {
            let force: Vec3 = shank.points.iter().map(|(point, gradient)| stresses[*point] * gradient).sum();
            let turned = shank.points.iter().map(|&(point, _)| state[point].rotation * self.elements.volumes[point]);
            force.dot(&(turned.sum::<Mat3>() * shank.axis).normalize())
        });
        forces.collect()
    }
}

impl<'a> Step<'a> {
    /// One whose stresses are those of the `state`.
    pub(crate) fn still(continuum: &'a Continuum, state: &'a Deformations) -> Self {
        Self { continuum, states: [state; 2], blend: Blend { implicit: 1.0, rate: 0.0, damping: 0.0 }, expected: &[] }
    }

    /// νp for a point, and after those for each domain.
    #[inline]
    fn undamped(&self, at: usize) -> Mat3 {
        self.expected.get(at).copied().unwrap_or_default() * self.blend.damping
    }

    /// The weight of a change of strain in the stress of the material at a point.
    pub(crate) fn weight(&self, point: usize) -> f64 {
        self.blend.implicit + self.blend.viscosity(self.continuum.constitution(point).material.damping)
    }

    /// Kirchhoff's stress at a plastic point whose elastic strain ends as `last`. Viscosity acts on that strain alone.
    pub(crate) fn kirchhoff(&self, point: usize, last: &Mat3) -> Mat3 {
        let first = self.states[0].yieldings[point].elastic;
        let strain = first + (last - first) * self.weight(point) - self.undamped(point);
        self.continuum.constitution(point).lame.stress(&strain)
    }

    /// The mean stress of a domain, less those that its plastic points hold.
    pub(crate) fn mean_stress(&self, domain: usize) -> f64 {
        let (continuum, [start, end]) = (self.continuum, self.states.map(|state| state.dilatations[domain]));
        let (first, undamped) = (continuum.first_point(domain), self.undamped(self.states[0].len() + domain).m11);
        let strain = start.strain + (end.strain - start.strain) * self.weight(first) - undamped;
        let held = |(point, share): (usize, f64)| {
            let stress = self.kirchhoff(point, &self.states[1].yieldings[point].elastic);
            share * continuum.volume_at(point, &self.states[1].internal) * stress.trace() / 3.0
        };
        let held = if continuum.couples(domain) { continuum.points_in(domain).map(held).sum() } else { 0.0 };
        continuum.bulk(domain).modulus() * strain - held / end.volume
    }

    /// The tension that does work on a domain's mean dilatation.
    pub(crate) fn tension(&self, domain: usize) -> f64 {
        let means = self.states.map(|state| state.dilatations[domain].mean);
        self.mean_stress(domain) * self.continuum.bulk(domain).slope(means, self.blend.implicit)
    }

    /// The first Piola stress R̄⁻ᵀσ, with R̄ = θR⁺ + (1 − θ)R, given the `tension` of each domain.
    ///
    /// At θ = ½ its work equals the change of energy, however far the point turns. At θ = 1 it is the stress at the end.
    #[inline(always)]
    pub(crate) fn piola(&self, point: usize, tension: impl Fn(usize) -> f64) -> Mat3 {
        let ([start, end], implicit) = (self.states.map(|state| &state[point]), self.blend.implicit);
        let (constitution, frame) = (self.continuum.constitution(point), start.stress_frame(end, implicit));
        let mut stress = match &constitution.law {
            Pointwise::Elastic(law) => {
                let increment = start.increment(end, &frame, constitution.material.damping, self.blend);
                law.step_stress(&Increment { expected: self.undamped(point), ..increment })
            }
            Pointwise::Plastic(_) => {
                self.kirchhoff(point, &self.states[1].yieldings[point].elastic) * start.inverse_stretch(end, implicit)
            }
        };
        if let Some(bulk) = constitution.bulk {
            let tension: f64 = self.continuum.domains_at(point).map(|(domain, share)| share * tension(domain)).sum();
            stress += bulk.gradient([&start.strain, &end.strain], implicit) * tension;
        }
        frame * stress
    }

    /// At each point: what takes the gradient of a shape function in the mesh to a force.
    pub(crate) fn stresses(&self) -> Vec<Mat3> {
        let tensions = self.continuum.by_domain(|domain, _| self.tension(domain));
        self.continuum.by_point(|point| self.in_mesh(point, self.piola(point, |domain| tensions[domain])))
    }

    /// A derivative by F G for each unit of volume, as one by F for the point's whole volume.
    #[inline(always)]
    pub(crate) fn in_mesh(&self, point: usize, stress: Mat3) -> Mat3 {
        let volume = self.continuum.elements.volumes[point];
        match self.continuum.initial(point, &self.states[1].internal) {
            None => stress * volume,
            Some(initial) => stress * initial.map().transpose() * (volume * initial.volume),
        }
    }

    /// P Fᵀ / det F at the end.
    pub(crate) fn cauchy(&self, point: usize, tension: impl Fn(usize) -> f64) -> Mat3 {
        let (end, constitution) = (&self.states[1][point], self.continuum.constitution(point));
        let stress = match (&constitution.law, constitution.bulk) {
            (Pointwise::Elastic(law), None) => law.stress(&end.strain),
            _ => end.rotation.tr_mul(&self.piola(point, tension)),
        };
        (end.rotation * (stress * end.stretch()) * end.rotation.transpose()).symmetric_part()
            / end.volume_ratio().abs().max(LEAST_VOLUME)
    }
}
