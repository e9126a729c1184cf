//! A contact as a step left it: for output, and to start the next step from.

use super::{ContactModel, Interface};
use crate::constants::LOAD_SHARING;
use crate::{Mode, Vec3};
use flexcone_collision::{Anchor, Identity, Mortar, Part};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct ContactResult {
    pub bodies: [usize; 2],
    /// A ball on a ball or on a plane has none, and is named by the plane's place among its body's pieces.
    pub features: Option<Box<([Part; 2], [Anchor; 2])>>,
    pub plane: u32,
    pub point: Vec3,
    /// The direction in which the second body pushes the first.
    pub normal: Vec3,
    /// The force on the first body, and the torque that resists its rolling.
    pub force: Vec3,
    pub torque: Vec3,
    pub mode: Mode,
    /// That of a compliant contact's spring. A checkpoint keeps it apart.
    #[serde(skip)]
    pub deflection: f64,
    /// A checkpoint keeps it apart.
    #[serde(skip)]
    pub on_solid: Option<Box<OnSolid>>,
}

/// What the surface of a solid shows of a contact.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct OnSolid {
    pub mortar: Option<Arc<Mortar>>,
    /// That of its force about the origin, from where the force acted.
    pub moment: Vec3,
}

impl ContactResult {
    pub(crate) fn identity(&self) -> Identity {
        let of_features = |(parts, anchors): &([Part; 2], [Anchor; 2])| (anchors.map(|anchor| anchor.piece), *parts);
        self.features.as_deref().map_or(ball_identity(self.plane), of_features)
    }

    pub(crate) fn interface(&self, model: &ContactModel) -> Arc<Interface> {
        model.interface(self.bodies, &self.features.as_ref().map(|features| features.1).unwrap_or_default())
    }

    /// Whether a force or a deflection is left of it.
    pub(crate) fn is_loaded(&self) -> bool {
        self.mode != Mode::Open || self.deflection > 0.0
    }

    /// That of `force` about the origin.
    pub fn moment(&self) -> Vec3 {
        self.on_solid.as_ref().map_or_else(|| self.point.cross(&self.force), |on| on.moment)
    }

    /// With no motion, a contact on the edge of its friction cone counts as sticking. This marks those that slid there
    /// in an `earlier` solve.
    pub fn keep_slipping(results: &mut [Self], earlier: &[Self]) {
        let key = |result: &Self| (result.bodies, result.identity());
        let friction = |result: &Self| result.force.cross(&result.normal).norm() / result.force.dot(&result.normal);
        for result in results.iter_mut().filter(|result| result.mode == Mode::Stick) {
            let before = earlier.binary_search_by_key(&key(result), key).ok().map(|at| &earlier[at]);
            if before.is_some_and(|before| {
                before.mode == Mode::Slip && friction(result) >= (1.0 - LOAD_SHARING) * friction(before)
            }) {
                result.mode = Mode::Slip;
            }
        }
    }

    /// Adds `share` times the forces of `later` contacts to a `sum`. Each stands where it last bore load. Both lists are
    /// in the order of their pairs and identities.
    pub fn averaged(sum: Vec<Self>, later: &[Self], share: f64) -> Vec<Self> {
        let key = |result: &Self| (result.bodies, result.identity());
        let mut earlier = sum.into_iter().filter(|result| result.mode != Mode::Open).peekable();
        let mut all = Vec::with_capacity(later.len());
        for result in later {
            all.extend(std::iter::from_fn(|| earlier.next_if(|summed| key(summed) < key(result))));
            let mut scaled = Self { force: result.force * share, torque: result.torque * share, ..result.clone() };
            let before = earlier.next_if(|scaled| key(scaled) == key(result));
            let moment = result.moment() * share + before.as_ref().map_or(Vec3::zeros(), Self::moment);
            match before {
                Some(before) if scaled.mode == Mode::Open => {
                    scaled = Self { force: before.force + scaled.force, ..before }
                }
                Some(before) => {
                    (scaled.force, scaled.torque) = (scaled.force + before.force, scaled.torque + before.torque)
                }
                None => {}
            }
            scaled.on_solid.iter_mut().for_each(|on| on.moment = moment);
            all.push(scaled);
        }
        all.extend(earlier);
        all
    }
}

pub(super) fn ball_identity(plane: u32) -> Identity {
    ([plane as usize; 2], [Part::Whole; 2])
}
