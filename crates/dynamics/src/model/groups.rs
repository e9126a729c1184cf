//! Which bodies belong together for a whole run: mechanisms, and grains.

use super::Model;
use crate::constants::{FEWEST_GRAINS, GRAIN_LAXITY, GRAIN_MASS_RATIO};
use flexcone_solver::Sets;
use std::sync::Arc;

#[derive(Debug, Default)]
pub(crate) struct Groups {
    /// For each body, the first of the free bodies that joints join it to.
    pub mechanisms: Vec<usize>,
    /// Whether it is in a mechanism that has no solid.
    pub linkages: Arc<[bool]>,
    jointed: Vec<bool>,
    grains: Vec<bool>,
}

impl Groups {
    /// Grains are the loose bodies that have many others of like mass. Their heaps have no use for the fate of each.
    pub(super) fn new(model: &Model) -> Self {
        let (all, mass) = (0..model.bodies.len(), |body: usize| model.bodies[body].form.mass());
        let (mut sets, mut jointed) = (Sets::new(all.len()), vec![false; all.len()]);
        let free = |joint: usize| model.joints[joint].mounts.iter().filter_map(|mount| model.moving(mount.body));
        model.joints.iter().flat_map(|pin| &pin.mounts).filter_map(|mount| mount.body).for_each(|body| {
            jointed[body] = model.moving(Some(body)).is_some() || model.bodies[body].carried;
        });
        let joined =
            (0..model.joints.len()).map(|joint| [joint; 2]).chain(model.couplings.iter().map(|gear| gear.joints));
        for joints in joined {
            let bodies: Vec<usize> = joints.into_iter().flat_map(free).collect();
            bodies.windows(2).for_each(|pair| sets.join(pair[0], pair[1]));
        }
        let (mechanisms, mut flexible) =
            (all.clone().map(|body| sets.root(body)).collect::<Vec<_>>(), vec![false; all.len()]);
        all.clone()
            .filter(|&body| model.bodies[body].form.solid.is_some())
            .for_each(|body| flexible[mechanisms[body]] = true);
        let mut masses: Vec<f64> = all.clone().filter(|&body| model.is_loose(body)).map(mass).collect();
        masses.sort_by(f64::total_cmp);
        let alike = |own: f64| {
            masses.partition_point(|&other| other <= own * GRAIN_MASS_RATIO)
                - masses.partition_point(|&other| other < own / GRAIN_MASS_RATIO)
        };
        Self {
            linkages: all.clone().map(|body| jointed[body] && !flexible[mechanisms[body]]).collect(),
            grains: all.map(|body| model.is_loose(body) && alike(mass(body)) >= FEWEST_GRAINS).collect(),
            mechanisms,
            jointed,
        }
    }
}

impl Model {
    pub(crate) fn is_grain(&self, body: usize) -> bool {
        self.groups.grains[body]
    }

    pub(crate) fn are_grains(&self, pair: [usize; 2]) -> bool {
        pair.iter().all(|&body| self.is_grain(body))
    }

    /// Whether a joint or a trajectory guides it.
    pub(crate) fn is_jointed(&self, body: usize) -> bool {
        self.groups.jointed[body]
    }

    /// The factor by which a loose tolerance lets two bodies overlap further.
    pub(crate) fn laxity(&self, pair: [usize; 2]) -> f64 {
        if self.chooses_tolerance && pair.iter().any(|&body| self.is_grain(body)) { GRAIN_LAXITY } else { self.laxity }
    }
}
