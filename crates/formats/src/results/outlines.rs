//! Triangles that show rigid bodies. Contact uses the exact planes and spheres, not these.

use flexcone_dynamics::{BodyView, Outline, Simulation, Vec3};
use std::f64::consts::PI;

const RINGS: usize = 12;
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

/// Points in the body's own axes, and outward triangles; `None` for a solid.
pub(super) fn tessellate(body: &BodyView, scene: Scene) -> Option<(Vec<Vec3>, Vec<[usize; 3]>)> {
    Some(match body.outline()? {
        Outline::Triangles { points, triangles } => (points.to_vec(), triangles.to_vec()),
        Outline::Sphere { radius } => sphere(radius),
        Outline::Plane { normal } => {
            let towards = body.axes().tr_mul(&(scene.centre - body.centre()));
            let middle = towards - normal * normal.dot(&towards);
            let along = normal.cross(&Vec3::ith(normal.iamin(), 1.0)).normalize() * (1.5 * scene.radius);
            let across = normal.cross(&along);
            let corners = [along + across, across - along, -along - across, along - across];
            (corners.map(|corner| middle + corner).to_vec(), vec![[0, 1, 2], [0, 2, 3]])
        }
    })
}

fn sphere(radius: f64) -> (Vec<Vec3>, Vec<[usize; 3]>) {
    let mut points = vec![Vec3::z() * radius, Vec3::z() * -radius];
    let index = |ring: usize, sector: usize| match ring {
        0 => 0,
        RINGS => 1,
        _ => 2 + (ring - 1) * SECTORS + sector % SECTORS,
    };
    let mut triangles = Vec::new();
    for (ring, sector) in (1..RINGS).flat_map(|ring| (0..SECTORS).map(move |sector| (ring, sector))) {
        let (polar, around) = (PI * ring as f64 / RINGS as f64, 2.0 * PI * sector as f64 / SECTORS as f64);
        points.push(Vec3::new(polar.sin() * around.cos(), polar.sin() * around.sin(), polar.cos()) * radius);
        let (here, next) = (index(ring, sector), index(ring, sector + 1));
        triangles.extend([[here, next, index(ring - 1, sector)], [next, here, index(ring + 1, sector + 1)]]);
    }
    (points, triangles)
}
