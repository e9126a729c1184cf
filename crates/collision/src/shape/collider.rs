//! A body's boundary at one instant.

use crate::{Anchor, Bounds, Contact, Faces, Mat3, Offset, Part, Round, Skin, Vec3, mean};

#[derive(Debug)]
pub enum Collider {
    /// A half-space, which does not move; the normal points out of it.
    Plane {
        point: Vec3,
        normal: Vec3,
    },
    Sphere {
        centre: Vec3,
        radius: f64,
    },
    /// These two are boxed, since most bodies of a large model are spheres.
    Round(Box<Round>),
    Mesh(Box<Skin>),
    /// That of a beam or a shell.
    Offset(Box<Offset>),
    /// Pieces of the other kinds. With none, the body touches nothing.
    Compound(Vec<Collider>),
}

impl From<Round> for Collider {
    fn from(round: Round) -> Self {
        Self::Round(Box::new(round))
    }
}

impl From<Skin> for Collider {
    fn from(skin: Skin) -> Self {
        Self::Mesh(Box::new(skin))
    }
}

impl From<Offset> for Collider {
    fn from(offset: Offset) -> Self {
        Self::Offset(Box::new(offset))
    }
}

impl Collider {
    pub fn joined(pieces: Vec<Self>) -> Self {
        <[Self; 1]>::try_from(pieces).map_or_else(Self::Compound, |[piece]| piece)
    }

    /// Anchors number these.
    pub fn pieces(&self) -> &[Self] {
        match self {
            Self::Compound(pieces) => pieces,
            piece => std::slice::from_ref(piece),
        }
    }

    /// The same, turned by `axes` and then moved by `origin`.
    pub fn placed(&self, origin: &Vec3, axes: &Mat3) -> Self {
        let place = |point: &Vec3| origin + axes * point;
        match self {
            Self::Plane { point, normal } => Self::Plane { point: place(point), normal: axes * normal },
            Self::Sphere { centre, radius } => Self::Sphere { centre: place(centre), radius: *radius },
            Self::Round(round) => {
                Self::from(Round { centre: place(&round.centre), axes: axes * round.axes, ..**round })
            }
            Self::Mesh(skin) => Self::from(skin.placed(origin, axes)),
            Self::Offset(offset) => Self::from(offset.moved(offset.points.iter().map(place).collect())),
            Self::Compound(pieces) => Self::Compound(pieces.iter().map(|piece| piece.placed(origin, axes)).collect()),
        }
    }

    /// The length that contact tolerances are fractions of.
    pub fn thickness(&self) -> f64 {
        match self {
            Self::Plane { .. } => f64::INFINITY,
            Self::Sphere { radius, .. } => *radius,
            Self::Round(round) => round.thickness(),
            Self::Mesh(skin) => skin.surface.thickness(),
            Self::Offset(offset) => offset.skeleton.thickness,
            Self::Compound(pieces) => pieces.iter().map(Self::thickness).fold(f64::INFINITY, f64::min),
        }
    }

    /// The same, but for the limit that the edges of a solid's mesh set.
    pub fn girth(&self) -> f64 {
        match self {
            Self::Mesh(skin) => skin.surface.rest.as_ref().map_or(self.thickness(), |rest| rest.girth),
            _ => self.thickness(),
        }
    }

    /// Only a solid has any.
    pub fn faces(&self) -> Option<&Faces> {
        if let Self::Mesh(skin) = self { skin.surface.faces.as_ref() } else { None }
    }

    /// The farthest that a solid's triangles stand out of its true faces, as in a bore.
    pub fn concavity(&self) -> f64 {
        self.faces().map_or(0.0, |faces| faces.concavity)
    }

    /// Those of all but its planes.
    pub fn bounds(&self) -> Option<Bounds> {
        match self {
            Self::Plane { .. } => None,
            Self::Sphere { centre, radius } => Some(Bounds::around([*centre]).grown(*radius)),
            Self::Round(round) => Some(round.bounds()),
            Self::Mesh(skin) => Some(skin.bounds),
            Self::Offset(offset) => Some(offset.bounds),
            Self::Compound(pieces) => pieces.iter().filter_map(Self::bounds).reduce(|all, next| all.merged(&next)),
        }
    }

    /// The farthest that any but its planes reaches from the origin, or a little more.
    pub fn radius(&self) -> f64 {
        match self {
            Self::Plane { .. } => 0.0,
            Self::Sphere { centre, radius } => centre.norm() + radius,
            Self::Round(round) => round.centre.norm() + round.half_length.hypot(round.radius) + round.rounding,
            Self::Mesh(skin) => skin.points.iter().map(Vec3::norm).fold(0.0, f64::max),
            Self::Offset(offset) => offset.points.iter().map(Vec3::norm).fold(0.0, f64::max) + offset.radius(),
            Self::Compound(pieces) => pieces.iter().map(Self::radius).fold(0.0, f64::max),
        }
    }

    /// The point and the normal of each of its planes.
    pub fn planes(&self) -> impl Iterator<Item = (&Vec3, &Vec3)> {
        self.pieces().iter().filter_map(|piece| match piece {
            Self::Plane { point, normal } => Some((point, normal)),
            _ => None,
        })
    }

    /// The middle of its bounds, or else a point of a plane.
    pub fn middle(&self) -> Vec3 {
        let middle = self.bounds().map(|bounds| (bounds.min + bounds.max) / 2.0);
        middle.or_else(|| self.planes().next().map(|(point, _)| *point)).unwrap_or_default()
    }

    /// The share of a turn that moves its surface, for a unit `axis` through `pivot`. A wheel on its axle has none.
    pub fn swing(&self, pivot: &Vec3, axis: &Vec3) -> f64 {
        let off_axis = |centre: &Vec3, size: f64| axis.cross(&(centre - pivot)).norm() / size;
        let swing = match self {
            Self::Plane { .. } => 0.0,
            Self::Sphere { centre, radius } => off_axis(centre, *radius),
            Self::Round(round) => off_axis(&round.centre, round.thickness()) + axis.cross(&round.axis()).norm(),
            Self::Mesh(_) | Self::Offset(_) => 1.0,
            Self::Compound(pieces) => pieces.iter().map(|piece| piece.swing(pivot, axis)).fold(0.0, f64::max),
        };
        swing.min(1.0)
    }

    /// The point of the boundary at `anchor`. Where that is curved, it is the one whose normal is `outward`.
    pub fn point(&self, anchor: &Anchor, outward: &Vec3) -> Vec3 {
        match self {
            Self::Plane { point, .. } => *point,
            Self::Sphere { centre, radius } => centre + outward * *radius,
            Self::Round(round) => round.point(anchor, outward),
            Self::Mesh(skin) => anchor.blend(&skin.points),
            Self::Offset(offset) => anchor.blend(&offset.points) + outward * offset.radius_at(anchor),
            Self::Compound(pieces) => pieces[anchor.piece].point(anchor, outward),
        }
    }

    /// The direction of a straight line of its surface along which that side of a contact may move either way.
    pub fn ruling(&self, contact: &Contact, side: usize) -> Option<Vec3> {
        let anchor = &contact.anchors[side];
        match (&self.pieces()[anchor.piece], contact.parts[side]) {
            (Self::Round(round), _) if anchor.rolls && anchor.weights[2].abs() < round.half_length => {
                Some(round.axis())
            }
            (Self::Mesh(skin), Part::Edge(_)) => {
                (skin.points[anchor.nodes[1]] - skin.points[anchor.nodes[0]]).try_normalize(0.0)
            }
            _ => None,
        }
    }

    /// The gap of a contact that was found at another instant, along its own normal.
    pub fn gap(pair: [&Self; 2], contact: &Contact) -> f64 {
        contact.normal.dot(&(pair[0].side(contact, 0) - pair[1].side(contact, 1))) + contact.on_faces.offset
    }

    /// The same contact with the normal that a round side now has towards the other side's point, whose distance is then its
    /// `gap`. `None` unless that side is a sphere, a capsule or the mantle of a cylinder.
    pub fn facing(pair: [&Self; 2], contact: &Contact) -> Option<Contact> {
        let outward = |side: usize| {
            let (anchor, point) =
                (&contact.anchors[side], pair[1 - side].point(&contact.anchors[1 - side], &Vec3::zeros()));
            match &pair[side].pieces()[anchor.piece] {
                Self::Sphere { centre, .. } => (point - centre).try_normalize(0.0),
                Self::Round(round) if anchor.rolls => round.normal_off_the_rims(&point, &contact.normal),
                _ => None,
            }
        };
        Some(Contact { normal: outward(1).or_else(|| Some(-outward(0)?))?, ..contact.clone() })
    }

    /// Where it is on that side of a contact.
    pub fn side(&self, contact: &Contact, side: usize) -> Vec3 {
        match (self, contact.weights(side)) {
            (Self::Mesh(skin), Some(weights)) => mean(weights, &skin.points),
            _ => self.point(&contact.anchors[side], &if side == 0 { -contact.normal } else { contact.normal }),
        }
    }
}
