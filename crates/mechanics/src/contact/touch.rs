//! A contact as a step left it: for output, and to start the next step from.

use crate::{Mode, Vec3};
use flexcone_collision::{Anchor, Identity, Part};

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Touch {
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
}

impl Touch {
    pub(super) fn identity(&self) -> Identity {
        let of_features = |(parts, anchors): &([Part; 2], [Anchor; 2])| (anchors.map(|anchor| anchor.piece), *parts);
        self.features.as_deref().map_or(ball_identity(self.plane), of_features)
    }

    /// Adds `share` times the forces of `later` contacts to a `sum`. Each stands where it last bore load. Both lists are
    /// in the order of their pairs and identities.
    pub fn averaged(sum: Vec<Self>, later: &[Self], share: f64) -> Vec<Self> {
        let key = |touch: &Self| (touch.bodies, touch.identity());
        let mut earlier = sum.into_iter().filter(|touch| touch.mode != Mode::Open).peekable();
        let mut all = Vec::with_capacity(later.len());
        for touch in later {
            all.extend(std::iter::from_fn(|| earlier.next_if(|own| key(own) < key(touch))));
            let mut own = Self { force: touch.force * share, torque: touch.torque * share, ..touch.clone() };
            match earlier.next_if(|own| key(own) == key(touch)) {
                Some(before) if own.mode == Mode::Open => own = Self { force: before.force + own.force, ..before },
                Some(before) => (own.force, own.torque) = (own.force + before.force, own.torque + before.torque),
                None => {}
            }
            all.push(own);
        }
        all.extend(earlier);
        all
    }

    /// The nodes of a solid on one side that bear it, and their shares.
    pub fn nodes(&self, side: usize) -> impl Iterator<Item = (usize, f64)> {
        self.features.iter().flat_map(move |features| features.1[side].terms())
    }
}

pub(super) fn ball_identity(plane: u32) -> Identity {
    ([plane as usize; 2], [Part::Whole; 2])
}
