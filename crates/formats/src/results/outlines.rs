//! Triangles that show rigid bodies. Contact uses the exact planes, spheres, cylinders and capsules, not these.

use flexcone_dynamics::{BodyView, Simulation, Vec3};
use flexcone_geometry::{Collider, Round};

const SECTORS: usize = 24;

/// A ball around all bounded bodies, which decides how much of each plane is drawn.
#[derive(Clone, Copy)]
pub(super) struct Scene {
    centre: Vec3,
    radius: f64,
}

impl Scene {
    pub fn around(simulation: &Simulation) -> Self {
        let sizes = simulation.model().bodies().map(|info| info.size);
        let balls: Vec<(Vec3, f64)> = simulation
            .bodies()
            .zip(sizes)
            .filter_map(|(body, size)| Some((body.centre(), size?.norm() / 2.0)))
            .collect();
        let centre = balls.iter().map(|(centre, _)| centre).sum::<Vec3>() / balls.len().max(1) as f64;
        Self { centre, radius: balls.iter().map(|(own, radius)| (own - centre).norm() + radius).fold(0.0, f64::max) }
    }
}

type Facets = (Vec<Vec3>, Vec<[usize; 3]>);

/// Points in the body's own axes, and outward triangles.
pub(super) fn tessellate(piece: &Collider, body: &BodyView, scene: Scene) -> Facets {
    match piece {
        Collider::Mesh(skin) => (skin.points().to_vec(), skin.triangles().to_vec()),
        &Collider::Sphere { centre, radius } => Round::ball(centre, radius).facets(SECTORS),
        Collider::Round(round) => round.facets(SECTORS),
        Collider::Plane { point, normal } => {
            let towards = body.axes().tr_mul(&(scene.centre - body.centre()));
            let middle = towards - normal * normal.dot(&(towards - point));
            let along = normal.cross(&Vec3::ith(normal.iamin(), 1.0)).normalize() * (1.5 * scene.radius);
            let across = normal.cross(&along);
            let corners = [along + across, across - along, -along - across, along - across];
            (corners.map(|corner| middle + corner).to_vec(), vec![[0, 1, 2], [0, 2, 3]])
        }
        Collider::Compound(_) => Facets::default(),
    }
}
