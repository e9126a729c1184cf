//! Which bodies of a model make up its bed, and what stays the same in that.

use crate::body::CachedState;
use crate::constants::{
    ALIGNED, FEWEST_GRAINS, GRAIN_TOLERANCE, MOST_ITERATIONS, RECOVERY, RELAXING_ITERATIONS, SEPARATING_ITERATIONS,
    SOFTNESS,
};
use crate::contact::{Interface, Lengths, ShapeClass, Sides, Stabilization};
use crate::model::{Controls, Model};
use crate::step::{separation_aim, separation_tolerance};
use crate::{Mat3, Vec3};
use flexcone_collision::{Bounds, Collider};
use flexcone_cone::{CpuSweeps, Solver};
use flexcone_gpu::bed::{self, Grain, Rules, Scene, Separation, StepSettings, Triangle, WALL, Wall};
use std::collections::HashMap;

/// The table of interfaces has the square of the first, and each sphere is held against as many boxes as the second.
const MOST_KINDS: usize = 256;
const MOST_OBSTACLES: usize = 256;

pub struct Layout {
    pub(super) scene: Scene,
    /// The body of each sphere, and the body and the piece of each wall.
    pub(super) bodies: Vec<usize>,
    pub(super) walls: Vec<[usize; 2]>,
    /// The nodes of each triangle, and its place in its mesh.
    pub(super) faces: Vec<([usize; 3], usize)>,
    /// For each body, its sphere or else `WALL`.
    pub(super) places: Vec<u32>,
    /// The other bodies that move, and the boxes of the fixed pieces that are neither planes nor meshes.
    pub(super) others: Vec<usize>,
    pub(super) obstacles: Vec<Bounds>,
}

/// Sorts bodies by all that decides how they meet others.
#[derive(Default)]
struct Kinds {
    numbers: HashMap<(Option<usize>, Vec<[bool; 2]>), u32>,
    examples: Vec<usize>,
}

impl Kinds {
    fn of(&mut self, model: &Model, body: usize) -> u32 {
        let member = &model.bodies[body];
        let covers = |sides: &Sides| match sides {
            Sides::Bodies(sides) => sides.each_ref().map(|side| side.binary_search(&body).is_ok()),
            Sides::Materials(names) => names.each_ref().map(|name| member.names.materials.first() == Some(name)),
        };
        let key = (member.group, model.contact.overrides.iter().map(|rule| covers(&rule.sides)).collect());
        *self.numbers.entry(key).or_insert_with(|| {
            self.examples.push(body);
            self.examples.len() as u32 - 1
        })
    }

    fn interfaces(&self, model: &Model) -> Vec<bed::Interface> {
        let between = |pair: [usize; 2]| {
            let Interface { friction, restitution, rolling_resistance, cohesion, compliance, damping, .. } =
                *model.contact.interface(pair, &Default::default());
            let [first, second] = pair.map(|body| model.bodies[body].group);
            match first.is_none() || first != second {
                true => bed::Interface { friction, restitution, rolling_resistance, cohesion, compliance, damping },
                false => bed::Interface::NO_COLLISION,
            }
        };
        self.examples
            .iter()
            .flat_map(|&first| self.examples.iter().map(move |&second| [first, second]))
            .map(between)
            .collect()
    }
}

impl Layout {
    /// `None` if the model has no bed that a GPU can step.
    pub fn new(model: &Model, controls: &Controls, states: &[CachedState]) -> Option<Self> {
        let needs_the_cpu = model.contact.resists_spinning() || model.theta.is_some_and(|theta| theta < 1.0);
        if needs_the_cpu || !CpuSweeps::suits(&model.solver) {
            return None;
        }
        let (mut kinds, mut grains, mut bodies, mut places) = (Kinds::default(), Vec::new(), Vec::new(), Vec::new());
        let (mut others, mut pieces) = (Vec::new(), Vec::new());
        for (body, member) in model.bodies.iter().enumerate() {
            places.push(WALL);
            if let Some((radius, inertia)) = plain_sphere(model, controls, body) {
                places[body] = bodies.len() as u32;
                grains.push(Grain { radius, mass: member.def.mass(), inertia, kind: kinds.of(model, body).into() });
                bodies.push(body);
            } else if member.def.inertia.is_some() || member.kinematic {
                others.push(body);
            } else {
                pieces.extend(states[body].collider.pieces().iter().enumerate().map(|(at, piece)| ([body, at], piece)));
            }
        }
        pieces.sort_by_key(|(_, piece)| !matches!(piece, Collider::Plane { .. }));
        let planes = pieces.iter().filter(|(_, piece)| matches!(piece, Collider::Plane { .. })).count();
        let (mut walls, mut names, mut obstacles) = (Vec::new(), Vec::new(), Vec::new());
        let (mut triangles, mut faces) = (Vec::new(), Vec::new());
        for ([body, at], piece) in pieces {
            let (point, normal) = match piece {
                Collider::Plane { point, normal } => (*point, *normal),
                Collider::Mesh(skin) => {
                    let wall = walls.len() as u64;
                    for (face, &nodes) in skin.triangles().iter().enumerate() {
                        triangles.push(Triangle { corners: nodes.map(|node| skin.points()[node].into()), wall });
                        faces.push((nodes, face));
                    }
                    (Vec3::zeros(), Vec3::zeros())
                }
                _ => {
                    obstacles.extend(piece.bounds());
                    continue;
                }
            };
            let (thickness, kind) = (states[body].collider.thickness().min(f64::MAX), kinds.of(model, body));
            walls.push(Wall { point: point.into(), normal: normal.into(), thickness, kind, body: body as u32 });
            names.push([body, at]);
        }
        let has_a_plane = |&body: &usize| model.bodies[body].def.boundary.planes().next().is_some();
        let fits = bodies.len() >= FEWEST_GRAINS
            && kinds.examples.len() <= MOST_KINDS
            && others.len() + obstacles.len() <= MOST_OBSTACLES
            && !others.iter().any(has_a_plane);
        fits.then(|| {
            let (settings, interfaces) = (settings(model, bodies[0]), kinds.interfaces(model));
            let scene = Scene { settings, grains, interfaces, walls, planes, triangles };
            Self { scene, bodies, walls: names, faces, places, others, obstacles }
        })
    }

    pub fn holds(&self, body: usize) -> bool {
        self.places[body] != WALL
    }

    pub(super) fn touches(&self, pair: &[usize; 2]) -> bool {
        pair.iter().any(|&body| self.holds(body))
    }

    /// Whether anything else moves.
    pub fn has_others(&self) -> bool {
        !self.others.is_empty()
    }
}

/// The radius and the moment of inertia of a grain that is a sphere with no load but gravity, and no preferred axis.
fn plain_sphere(model: &Model, controls: &Controls, body: usize) -> Option<(f64, f64)> {
    let (ShapeClass::Ball(radius), Some(inertia)) = (model.contact.classes[body], &model.bodies[body].def.inertia)
    else {
        return None;
    };
    let moment = inertia.tensor.m11;
    let is_isotropic = (inertia.tensor - Mat3::identity() * moment).amax() <= 1e-14 * moment;
    (is_isotropic && model.bodies.is_grain(body) && controls.loads(model, body).is_empty()).then_some((radius, moment))
}

/// The rules that the CPU has for this `grain`.
fn settings(model: &Model, grain: usize) -> StepSettings {
    let (unit, stabilization) = (Lengths::of(&model.contact, [grain; 2], 1.0), model.contact.stabilization);
    let tolerance = if model.chooses_tolerance { GRAIN_TOLERANCE } else { model.solver.tolerance };
    let (recovery, recovery_speed) = match stabilization {
        Stabilization::Auto => (RECOVERY, 0.0),
        Stabilization::Push(speed) => (0.0, speed.min(f64::MAX)),
        Stabilization::Post => (0.0, 0.0),
    };
    let rules = Rules {
        gravity: model.gravity.into(),
        h: model.step,
        flight: model.theta.unwrap_or(0.5),
        reach: unit.margins().reach,
        core: unit.core_depth(),
        noticeable: unit.noticeable(),
        allowance: unit.allowance(),
        excessive: unit.excessive(),
        slop: unit.slop(),
        overlap_growth: unit.overlap_growth(),
        aligned: ALIGNED,
        recovery,
        recovery_speed,
        softness: SOFTNESS,
    };
    let limit = stabilization.tolerated(unit);
    StepSettings {
        rules,
        solver: Solver { tolerance, ..model.solver },
        law: model.contact.law,
        bounds_overlap: stabilization.bounds_overlap(),
        books_dampers: model.theta.is_some(),
        iterations: MOST_ITERATIONS,
        relaxing_iterations: RELAXING_ITERATIONS as usize,
        separation: Separation {
            limit,
            aim: limit * separation_aim(unit),
            tolerance: separation_tolerance(tolerance),
            iterations: SEPARATING_ITERATIONS,
        },
    }
}
