//! Shapes and their mass, the broad phase, proximity, and continuous collision detection.

mod broad_phase;
mod contact;
mod mass;
mod neighbour_list;
mod query;
mod shape;

pub use broad_phase::{merge, overlapping_pairs};
pub use contact::{Anchor, Contact, Identity, Margins, Mortar, OnFaces, Part, Proximity, mean};
pub use mass::bulk::MassProperties;
pub use neighbour_list::{NeighbourList, present_pairs};
pub use query::ccd::{SweptShape, crossings};
pub use query::mortar::{self, mortar_contacts, mortar_contacts_of_itself};
pub use query::offset::pierces;
pub use query::proximity::near;
pub use query::round::bearing;
pub use query::self_contact::{crossings_of_itself, near_itself, offset_on_itself};
pub use shape::{
    bounds::Bounds, collider::Collider, faces::Faces, faces::SMOOTH_COSINE, offset::Offset, offset::Skeleton,
    polyhedron::Polyhedron, round::Round, skin::Skin, surface::Surface,
};

use flexcone_support::{Mat3, Vec3};
