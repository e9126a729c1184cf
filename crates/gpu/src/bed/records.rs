//! What a bed is made of, laid out as the kernels read it.

use bytemuck::{Pod, Zeroable};
use flexcone_cone::Mode;

/// Marks a wall or a fixed body, where a sphere could stand too.
pub const WALL: u32 = 0x8000_0000;
/// In place of a triangle.
pub const NONE: u32 = crate::sweeper::NONE;

const MODE: u32 = 3;
const GONE: u32 = 8;

pub type Corners = [[f64; 3]; 2];

/// The rules of a step. Lengths are shares of the thinner of two bodies.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rules {
    pub gravity: [f64; 3],
    pub h: f64,
    /// The share of the velocity's change with which a sphere in flight moves.
    pub flight: f64,
    /// The largest gap of a contact, the depth at which surfaces have crossed, and the overlaps that digits leave in doubt,
    /// that a step may leave and that may build up.
    pub reach: f64,
    pub core: f64,
    pub noticeable: f64,
    pub allowance: f64,
    pub excessive: f64,
    pub slop: f64,
    /// The factor by which each iteration widens the overlap that needs no row.
    pub overlap_growth: f64,
    /// The cosine within which two normals are those of one contact.
    pub aligned: f64,
    /// The push on overlap: a share of the island's closing speed, plus a speed.
    pub recovery: f64,
    pub recovery_speed: f64,
    /// The compliance with which overlap is removed, relative to that of the island's heaviest sphere.
    pub softness: f64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Settings {
    pub rules: Rules,
    pub cell: f64,
    pub bounds_overlap: u32,
    pub books_dampers: u32,
    pub relaxed: u32,
    pub relaxing_iterations: u32,
    pub kinds: u32,
    pub planes: u32,
    pub nodes: u32,
    pub buckets: u32,
    /// WGSL rounds the size up to a multiple of that of a `vec4<f64>`.
    pub padding: [f64; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sphere {
    pub centre: [f64; 3],
    /// A unit quaternion, with its scalar last.
    pub rotation: [f64; 4],
    pub velocity: [f64; 3],
    pub angular_momentum: [f64; 3],
    pub present: u32,
    pub index: u32,
}

/// What stays the same in a sphere.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Grain {
    pub radius: f64,
    pub mass: f64,
    pub inertia: f64,
    /// Bodies of one kind meet all others under the same laws.
    pub kind: u64,
}

/// Between two kinds of body.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Interface {
    pub friction: f64,
    pub restitution: f64,
    pub rolling_resistance: f64,
    pub cohesion: f64,
    pub compliance: f64,
    pub damping: f64,
}

impl Interface {
    pub const NO_COLLISION: Self = Self {
        friction: -1.0,
        restitution: 0.0,
        rolling_resistance: 0.0,
        cohesion: 0.0,
        compliance: 0.0,
        damping: 0.0,
    };
}

/// One piece of a fixed body: a plane, or a mesh, which has no use for the point and the normal.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Wall {
    pub point: [f64; 3],
    pub normal: [f64; 3],
    pub thickness: f64,
    pub kind: u32,
    pub body: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Triangle {
    pub corners: [[f64; 3]; 3],
    pub wall: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Contact {
    pub sphere: u32,
    /// Another sphere, or `WALL` plus a wall.
    pub other: u32,
    pub triangle: u32,
    flags: u32,
    /// The direction in which the other pushes the sphere.
    pub normal: [f64; 3],
    /// What the kernels keep during a step.
    working: [f64; 3],
    /// On the sphere.
    pub force: [f64; 3],
    pub torque: [f64; 3],
}

impl Contact {
    /// One to start the next step from.
    pub fn new([sphere, other]: [u32; 2], mode: Mode, [normal, force, torque]: [[f64; 3]; 3]) -> Self {
        let flags = u32::from(mode != Mode::Open) + u32::from(mode == Mode::Slip);
        Self { sphere, other, triangle: NONE, flags, normal, working: [0.0; 3], force, torque }
    }

    pub fn mode(&self) -> Mode {
        crate::sweeps::mode(self.flags & MODE)
    }

    /// Whether one of its spheres was taken out after the step.
    pub fn is_gone(&self) -> bool {
        self.flags & GONE != 0
    }
}
