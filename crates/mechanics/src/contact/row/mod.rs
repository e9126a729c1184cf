//! One contact as three rows of Dᵀ, and three more where it resists turning: its state during a step.

mod compliance;
mod end;
mod jacobian;
mod linear_springs;

use super::balls::BallPair;
use super::result::ball_identity;
use super::{ContactModel, ContactResult, Interface, Lengths, Pair};
use crate::body::{Attachment, CachedState, Linearization};
use crate::constants::AT_BOUND;
use crate::{Mat3, Mode, Vec3};
use flexcone_collision::{Anchor, Collider, Contact, Identity};
use std::sync::Arc;

/// The sign with which each side enters the relative velocity.
const SIGNS: [f64; 2] = [1.0, -1.0];

/// The point of a moving body in a contact.
#[derive(Clone, Debug)]
struct Side {
    /// In the axes of the body's unknowns.
    attachment: Attachment,
    /// The same lever in the body's own axes.
    material: Vec3,
    /// The projectors on the body's free unknowns, if it has supports.
    freedoms: Option<Arc<[Mat3]>>,
    /// Whether the body is a fixed one on a trajectory, which has velocities but no unknowns.
    kinematic: bool,
}

#[derive(Clone, Debug)]
enum Place {
    /// The radius of a plane is zero.
    Balls {
        radii: [f64; 2],
        plane: u32,
        /// Whether they bore load at the start. If not, the normal is that of their first touch.
        touching: bool,
    },
    Features(Box<Features>),
}

#[derive(Clone, Debug)]
struct Features {
    contact: Contact,
    /// A body that stands still has none.
    sides: [Option<Side>; 2],
    /// The motion in the step that Dᵀy leaves out, in the `frame`. On a round surface, that is only its sliding.
    drift: Vec3,
    /// The rest, along the normal.
    curve: f64,
    /// Whether its gap has been corrected to that at the end, which holds the drift along the normal from then on.
    corrected: bool,
    /// The gap at the start, and its rate.
    gap: f64,
    rate: f64,
    /// Whether the features passed through each other without it.
    crossed: bool,
    /// Whether it is a mortar contact that bore load in the last step.
    lasting: bool,
    /// How far it slid in the last solve.
    slip: f64,
}

#[derive(Clone, Debug)]
pub struct ContactRow {
    pub pair: Pair,
    pub scale: Lengths,
    pub interface: Arc<Interface>,
    normal: Vec3,
    place: Place,
    /// Whether impulses move the body on each side.
    free: [bool; 2],
    /// Whether it resists rolling, which takes two rigid bodies and a curved surface.
    pub rolls: bool,
    /// Whether it resists spinning, which takes two rigid bodies.
    pub spins: bool,
    /// How far the surfaces may close during the step, and what that was before any correction.
    pub gap: f64,
    pub first_gap: f64,
    /// The overlap that it had at the start, beyond any deflection, which the step keeps so as to launch nothing.
    pub overlap: f64,
    /// The largest impulse of cohesion.
    pub cohesion: f64,
    /// The last solve's impulse on the first body, in its `frame`, and that against its turning.
    pub impulse: Vec3,
    pub torque: Vec3,
    /// The distance by which the last solve closed the surfaces.
    pub approach: f64,
    pub mode: Mode,
}

/// What one solve asks of a contact, in its `frame`.
#[derive(Clone, Copy, Default)]
pub struct Rates {
    /// q, and the same for its turning.
    pub velocity: Vec3,
    pub spin: Vec3,
    /// C, along the normal.
    pub compliance: f64,
}

impl ContactRow {
    /// The gap is that at the start of the step, whenever the contact was found. The normal and the levers are those of
    /// `later`, the same contact after the pair's lead. `depth` is the pair's deepest overlap at the start.
    pub fn new(model: &ContactModel, about: Linearization, pair: Pair, contacts: [&Contact; 2], depth: f64) -> Self {
        let [contact, later] = contacts;
        let (start, kick) = (about.start, about.kick);
        let states = if about.lead(pair) > 0.0 { about.middle } else { start };
        let side = |side: usize| {
            let (body, cached, axes) = (&model.bodies[pair[side]], &states[pair[side]], &kick[pair[side]].axes);
            (body.def.inertia.is_some() || body.kinematic).then(|| {
                let mut attachment = match body.kinematic {
                    true => Attachment::new(cached.axes.tr_mul(&(later.point - cached.state.centre)), Vec::new()),
                    false => Attachment::in_contact(&body.def, cached, later, side),
                };
                let material = attachment.lever;
                if body.def.solid.is_none() && cached.axes != *axes {
                    attachment.lever = axes.tr_mul(&(cached.axes * material));
                }
                let freedoms = body.dirichlet.as_ref().map(|dirichlet| Arc::clone(&dirichlet.freedoms));
                Side { attachment, material, freedoms, kinematic: body.kinematic }
            })
        };
        let (colliders, sides) = (pair.map(|body| &*start[body].collider), [0, 1].map(side));
        let curved = |side: usize| is_round(colliders[side], &contact.anchors[side]);
        let (gap, interface) = (Collider::gap(colliders, contact), model.interface(pair, &contact.anchors));
        let speed = |side: usize| {
            let Some(point_of) = &sides[side] else { return 0.0 };
            let outward = contact.normal * -SIGNS[side];
            let point = if point_of.kinematic { contact.point } else { colliders[side].side(contact, side) };
            -outward.dot(&start[pair[side]].velocity_at(&point, &point_of.attachment.nodes))
        };
        let rigid = !model.bodies.has_solid(pair);
        let (rate, drift) = (speed(0) + speed(1), Vec3::zeros());
        let place = Place::Features(Box::new(Features {
            contact: later.clone(),
            sides,
            drift,
            curve: 0.0,
            corrected: false,
            gap,
            rate,
            crossed: false,
            lasting: false,
            slip: 0.0,
        }));
        let row = Self::at(pair, Lengths::new(model, pair, colliders), interface, place, later.normal, gap, depth);
        let overlap = row.overlap.max(contact.on_faces.tolerated);
        let (rolls, spins) = (row.rolls && rigid && (curved(0) || curved(1)), row.spins && rigid);
        Self { rolls, spins, gap: gap + overlap, first_gap: (gap + overlap).max(0.0), overlap, ..row }
    }

    #[inline]
    pub(in crate::contact) fn of_balls(
        model: &ContactModel,
        balls: &BallPair,
        normal: Vec3,
        gap: f64,
        touching: bool,
    ) -> Self {
        let (place, pair) = (Place::Balls { radii: balls.radii, plane: balls.plane, touching }, balls.pair);
        let interface = model.interface(pair, &Default::default());
        Self::at(pair, balls.scale(model), interface, place, normal, gap, f64::INFINITY)
    }

    #[inline]
    fn at(
        pair: Pair,
        scale: Lengths,
        interface: Arc<Interface>,
        place: Place,
        normal: Vec3,
        gap: f64,
        depth: f64,
    ) -> Self {
        let overlap = (-gap).clamp(0.0, depth);
        let free = match &place {
            Place::Balls { radii, .. } => radii.map(|radius| radius > 0.0),
            Place::Features(features) => {
                features.sides.each_ref().map(|side| side.as_ref().is_some_and(|side| !side.kinematic))
            }
        };
        Self {
            pair,
            scale,
            free,
            rolls: interface.rolling_resistance > 0.0,
            spins: interface.spinning_resistance > 0.0,
            interface,
            normal,
            place,
            gap: gap + overlap,
            first_gap: gap.max(0.0),
            overlap,
            cohesion: 0.0,
            impulse: Vec3::zeros(),
            torque: Vec3::zeros(),
            approach: 0.0,
            mode: Mode::Open,
        }
    }

    /// Balls have none.
    pub fn contact(&self) -> Option<&Contact> {
        if let Place::Features(features) = &self.place { Some(&features.contact) } else { None }
    }

    pub fn is_mortar(&self) -> bool {
        self.contact().is_some_and(Contact::is_mortar)
    }

    fn sides(&self) -> impl Iterator<Item = (usize, &Side)> {
        let sides = if let Place::Features(features) = &self.place { &features.sides[..] } else { &[] };
        sides.iter().enumerate().filter_map(|(index, side)| Some((index, side.as_ref()?)))
    }

    pub fn identity(&self) -> Identity {
        match &self.place {
            Place::Balls { plane, .. } => ball_identity(*plane),
            Place::Features(features) => features.contact.identity(),
        }
    }

    /// Its rows are the normal and two tangents (Duff et al., 2017).
    #[inline]
    pub fn frame(&self) -> Mat3 {
        let ([x, y, z], sign) = (self.normal.into(), 1.0_f64.copysign(self.normal.z));
        let shear = -(sign + z).recip();
        let both = x * y * shear;
        Mat3::new(x, y, z, 1.0 + sign * x * x * shear, sign * both, -sign * x, both, sign + y * y * shear, -y)
    }

    pub fn is_hard(&self) -> bool {
        self.interface.compliance == 0.0
    }

    /// Whether the last solve left it loaded or touching. A compliant one may also have been pressed at the start.
    pub fn is_closed(&self) -> bool {
        let touching = if self.is_hard() { self.remaining() <= self.scale.noticeable() } else { self.first_gap < 0.0 };
        self.mode != Mode::Open || self.cohesion > 0.0 || touching
    }

    /// Whether its surfaces are close enough for cohesion.
    pub(in crate::contact) fn is_bonded(&self) -> bool {
        self.gap <= self.scale.excessive()
    }

    /// The impulse of its cohesion in a step of `h`. It acts until the surfaces are out of reach, if they part fast enough for that.
    pub(in crate::contact) fn cohesive_impulse(&self, model: &ContactModel, start: &[CachedState], h: f64) -> f64 {
        if self.interface.cohesion == 0.0 || !self.is_bonded() {
            return 0.0;
        }
        let (way, rate) = (self.scale.excessive() - self.gap, self.initial_gap(start)[1].max(0.0));
        let left = rate * rate - 2.0 * way * self.interface.cohesion * model.bodies.inverse_mass(self.pair);
        self.interface.cohesion * if left > 0.0 { h.min(2.0 * way / (rate + left.sqrt())) } else { h }
    }

    /// Whether impulses move the body on that side.
    #[inline]
    pub fn is_free(&self, side: usize) -> bool {
        self.free[side]
    }

    /// The bodies that it can move.
    pub fn free_bodies(&self) -> impl Iterator<Item = usize> {
        (0..2).filter(|&side| self.is_free(side)).map(|side| self.pair[side])
    }

    /// Makes it act on the bodies' rigid motion alone.
    pub fn ignore_deformation(&mut self) {
        if let Place::Features(features) = &mut self.place {
            features
                .sides
                .iter_mut()
                .flatten()
                .for_each(|side| side.attachment = Attachment::new(side.attachment.lever, Vec::new()));
        }
    }

    /// Whether the torque against its rolling is at its bound.
    pub fn is_rolling(&self) -> bool {
        let bound = self.interface.rolling_resistance * (self.impulse.x + self.cohesion);
        self.rolls && self.torque.yz().norm() > AT_BOUND * bound
    }

    /// The same for its spinning.
    pub fn is_spinning(&self) -> bool {
        let bound = self.interface.spinning_resistance * (self.impulse.x + self.cohesion);
        self.spins && self.torque.x.abs() > AT_BOUND * bound
    }

    pub fn resists_turning(&self) -> bool {
        self.rolls || self.spins
    }

    /// The largest torques against its rolling and its spinning, over its normal force.
    pub fn arms(&self) -> [f64; 2] {
        let Interface { rolling_resistance, spinning_resistance, .. } = *self.interface;
        [if self.rolls { rolling_resistance } else { 0.0 }, if self.spins { spinning_resistance } else { 0.0 }]
    }

    /// The parts of a vector in its `frame` along the axes about which it resists turning.
    pub fn resisted(&self, vector: Vec3) -> Vec3 {
        let part = |resists: bool, part: f64| if resists { part } else { 0.0 };
        Vec3::new(part(self.spins, vector.x), part(self.rolls, vector.y), part(self.rolls, vector.z))
    }

    /// The gap at the start, which leaves out old overlap, and its rate.
    pub fn initial_gap(&self, start: &[CachedState]) -> [f64; 2] {
        match &self.place {
            Place::Features(features) => [features.gap + self.overlap, features.rate],
            Place::Balls { radii, .. } => {
                let velocity = |side: usize| start[self.pair[side]].state.velocity * f64::from(radii[side] > 0.0);
                [self.gap, self.normal.dot(&(velocity(0) - velocity(1)))]
            }
        }
    }

    /// Whether it stands for a collision on the way, and not for the features that face each other at the end.
    pub(in crate::contact) fn is_collision(&self) -> bool {
        match &self.place {
            Place::Features(features) => features.crossed,
            Place::Balls { touching, .. } => !touching,
        }
    }

    pub(in crate::contact) fn mark_crossed(&mut self) {
        if let Place::Features(features) = &mut self.place {
            features.crossed = true;
        }
    }

    /// Whether it is a contact of a ball with a plane, whose row is exact.
    pub(in crate::contact) fn is_flat(&self) -> bool {
        matches!(&self.place, Place::Balls { radii, .. } if radii.contains(&0.0))
    }

    /// Whether it cannot strike. Faces that slide round a curve seem to close, by the turn of their last step.
    pub fn is_lasting(&self) -> bool {
        matches!(&self.place, Place::Features(features) if features.lasting)
    }

    pub fn is_kinematic(&self) -> bool {
        self.sides().any(|(_, side)| side.kinematic)
    }

    /// Takes the relative motion of the last solve.
    pub fn travel(&mut self, motion: Vec3) {
        self.approach = -motion.x - self.drift().x;
        if let Place::Features(features) = &mut self.place {
            features.slip = if self.mode == Mode::Slip { (motion + features.drift).yz().norm() } else { 0.0 };
        }
    }

    /// How far it slid in the last solve, and each body and node that bore it with the normal impulse on that.
    pub(in crate::contact) fn slip(&self) -> (f64, impl Iterator<Item = ([usize; 2], f64)>) {
        let nodes = self.sides().flat_map(move |(index, side)| {
            side.attachment
                .nodes
                .iter()
                .map(move |&(node, weight)| ([self.pair[index], node], (weight * self.impulse.x).abs()))
        });
        (if let Place::Features(features) = &self.place { features.slip } else { 0.0 }, nodes)
    }

    /// The part of its `overlap` that is to be pushed out by a velocity.
    pub fn unwanted_overlap(&self) -> f64 {
        if self.is_hard() { self.intolerable_overlap() } else { 0.0 }
    }

    fn intolerable_overlap(&self) -> f64 {
        self.overlap - self.contact().map_or(0.0, |contact| contact.on_faces.tolerated.min(self.overlap))
    }

    /// Lets a point close further by `slack`, as the same contact with other tolerances.
    pub(in crate::contact) fn loosen(&mut self, contact: Contact, slack: f64) {
        if let Place::Features(features) = &mut self.place {
            features.gap += contact.on_faces.offset - features.contact.on_faces.offset;
            (self.gap, self.overlap) = (self.gap + slack, self.overlap.max(contact.on_faces.tolerated));
            features.contact = contact;
        }
    }

    /// Lets it close by so much more, as the geometry at the end calls for.
    pub(in crate::contact) fn correct(&mut self, change: f64) {
        self.gap += change;
        if let Place::Features(features) = &mut self.place {
            features.corrected |= change != 0.0;
        }
    }

    pub fn drift(&self) -> Vec3 {
        if let Place::Features(features) = &self.place { features.drift } else { Vec3::zeros() }
    }

    /// How far the curved paths of jointed bodies open it in the step, beyond its `drift`.
    pub fn curve(&self) -> f64 {
        if let Place::Features(features) = &self.place { features.curve } else { 0.0 }
    }

    /// How far the last solve left the surfaces from touching; negative by the solver's error, or by the compliance.
    pub fn remaining(&self) -> f64 {
        self.gap - self.approach
    }

    /// The overlap that the solver's error leaves, over the most that a step may keep.
    pub fn penetration_ratio(&self, model: &ContactModel) -> f64 {
        let most = match self.contact() {
            None => self.scale.excessive_for_balls(),
            Some(_) if self.pair.iter().any(|&body| model.bodies.is_grain(body)) => self.scale.excessive(),
            Some(_) => (self.scale.excessive() - self.overlap).max(self.scale.allowance()),
        };
        if self.is_hard() { -self.remaining() / most } else { 0.0 }
    }

    /// Adds a remembered force to its warm start, and a deflection to its spring. An impulse is its force times `duration`.
    #[inline]
    pub(in crate::contact) fn inherit(&mut self, result: &ContactResult, duration: f64) {
        let frame = self.frame() * duration.copysign(self.normal.dot(&result.normal));
        self.impulse += frame * result.force;
        self.deflect(result.deflection);
        if let Place::Features(features) = &mut self.place {
            features.lasting |= features.contact.is_mortar() && result.mode != Mode::Open;
        }
        if self.resists_turning() {
            self.torque = self.resisted(self.torque + frame * result.torque);
        }
    }
}

fn is_round(collider: &Collider, anchor: &Anchor) -> bool {
    matches!(collider.pieces()[anchor.piece], Collider::Sphere { .. } | Collider::Round(_) | Collider::Offset(_))
}
