//! The energy that a body stores, and the work in a step.
//!
//! A list of strains has one for each point, which is the elastic one where it is plastic. Then it has each domain's
//! volumetric strain, times the identity.

use crate::forces::Step;
use crate::state::Yielding;
use crate::{Continuum, Deformations, Mat3};
use flexcone_material::{Constitution, Pointwise};

impl Continuum {
    /// The elastic energy.
    pub fn energy(&self, state: &Deformations) -> f64 {
        self.energy_in(state, state)
    }

    /// That of `state`, in the volumes of `sized`.
    fn energy_in(&self, state: &Deformations, sized: &Deformations) -> f64 {
        let density = |point: usize| match self.constitution(point) {
            Constitution { law: Pointwise::Elastic(law), .. } => law.energy(&state[point].strain),
            Constitution { lame, .. } => {
                lame.product(&state.yieldings[point].elastic, &state.yieldings[point].elastic) / 2.0
            }
        };
        let of_domain = |domain: usize| {
            sized.dilatations[domain].volume * self.bulk(domain).modulus() * state.dilatations[domain].strain.powi(2)
                / 2.0
        };
        let of_points: f64 =
            (0..state.len()).map(|point| self.volume_at(point, &sized.internal) * density(point)).sum();
        (0..state.dilatations.len()).fold(of_points, |sum, domain| sum + of_domain(domain))
    }

    /// The list of the changes of strain over a step.
    pub fn strain_changes(&self, [start, end]: [&Deformations; 2]) -> Vec<Mat3> {
        let mut changes = self.by_point(|point| match self.constitution(point).law {
            Pointwise::Elastic(_) => end[point].strain - start[point].strain,
            Pointwise::Plastic(_) => end.yieldings[point].elastic - start.yieldings[point].elastic,
        });
        let domains = start.dilatations.iter().zip(&end.dilatations);
        changes.extend(domains.map(|(start, end)| Mat3::identity() * (end.strain - start.strain)));
        changes
    }

    /// The integral of a : C : b, with the stiffness C at rest. An empty list is zero.
    pub fn strain_product(&self, a: &[Mat3], b: &[Mat3]) -> f64 {
        if a.is_empty() || b.is_empty() { 0.0 } else { self.product(a, b, |_| 1.0) }
    }

    /// The integral of β Δε : C : Δε, which is the step times the work of Rayleigh's viscous stress.
    pub fn viscous_product(&self, changes: &[Mat3]) -> f64 {
        self.product(changes, changes, |constitution| constitution.material.damping)
    }

    fn product(&self, a: &[Mat3], b: &[Mat3], factor: impl Fn(&Constitution) -> f64) -> f64 {
        let volumes = &self.elements.volumes;
        let of_point = |point: usize| {
            let constitution = self.constitution(point);
            factor(constitution) * constitution.lame.product(&a[point], &b[point])
        };
        let of_domain = |domain: usize| {
            let volume: f64 = self.points_in(domain).map(|(point, share)| share * volumes[point]).sum();
            let (at, factor) = (volumes.len() + domain, factor(self.constitution(self.first_point(domain))));
            volume * factor * self.bulk(domain).modulus() * a[at].m11 * b[at].m11
        };
        (0..self.domains.list.len()).fold(self.integral(of_point), |sum, domain| sum + of_domain(domain))
    }
}

impl Step<'_> {
    /// The sum over the points that have flowed.
    fn over_flow(&self, density: impl Fn(usize) -> f64) -> f64 {
        let [start, end] = self.states;
        let flowed = (0..end.flows.len()).filter(|&point| end.flows[point].strain > start.flows[point].strain);
        flowed.map(|point| self.continuum.volume_at(point, &end.internal) * density(point)).sum()
    }

    /// That of the step's stress on the plastic strain.
    pub fn plastic_work(&self) -> f64 {
        let [start, end] = self.states;
        self.over_flow(|point| {
            let Yielding { elastic, plastic } = &end.yieldings[point];
            self.kirchhoff(point, elastic).dot(&(plastic - start.pending(point)))
        })
    }

    /// That of the yield stress, to which the other tends as the steps shorten.
    pub fn yield_work(&self) -> f64 {
        self.over_flow(|point| {
            let Pointwise::Plastic(law) = &self.continuum.constitution(point).law else { return 0.0 };
            law.hardening.work(self.states[0].flows[point].strain, self.states[1].flows[point].strain)
        })
    }

    /// That of heating the body and of shortening its bolts.
    pub fn initial_work(&self) -> f64 {
        let (continuum, [start, end]) = (self.continuum, self.states);
        let [before, after] = self.states.map(|state| &state.internal);
        if before.temperature == after.temperature && before.shortenings == after.shortenings {
            return 0.0;
        }
        let tensions = continuum.by_domain(|domain, _| self.tension(domain));
        let works = continuum.by_point(|point| {
            let excess = |internal| continuum.initial(point, internal).map_or(Mat3::zeros(), |initial| initial.excess);
            let inverse = (Mat3::identity() + excess(before)).try_inverse().unwrap_or_default();
            let change = start[point].rotation * start[point].stretch() * inverse * (excess(after) - excess(before));
            continuum.volume_at(point, after) * self.piola(point, |domain| tensions[domain]).dot(&change)
        });
        works.iter().sum::<f64>() + continuum.energy_in(start, end) - continuum.energy(start)
    }
}
