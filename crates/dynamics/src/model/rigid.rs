//! Checks a rigid body, and makes its form from its shapes or from the inertia that it states.

use super::bodies::placed;
use super::faults::Checker;
use super::shapes::{Kind, SurfaceData};
use super::{Body, Shape};
use crate::body::Form;
use crate::{Mat3, Vec3};
use flexcone_geometry::{Bulk, Collider, Polyhedron, Round, Skin};
use flexcone_solver::Error;

/// The fraction by which rounded figures may break the triangle inequality of principal moments.
const ROUNDING: f64 = 1e-3;

/// Gives the bulk of a body's shapes, where that is not their sum.
pub(super) type Union<'a> = &'a dyn Fn(&Collider) -> Option<Bulk>;

/// The shapes of a rigid body.
#[derive(Clone, Debug)]
pub(super) enum Shapes {
    One(Shape),
    Many(Vec<Shape>),
}

impl Shapes {
    /// Visits each under its own key.
    fn map<T>(&self, check: &mut Checker, mut visit: impl FnMut(&mut Checker, &Shape) -> T) -> Vec<T> {
        match self {
            Self::One(shape) => vec![visit(&mut check.under("shape"), shape)],
            Self::Many(shapes) => shapes
                .iter()
                .enumerate()
                .map(|(at, shape)| visit(&mut check.under("shapes").under(at), shape))
                .collect(),
        }
    }
}

pub(super) fn check_rigid(check: &mut Checker, body: &Body, shapes: &Shapes) {
    match (body.mass, &body.material, body.fixed) {
        (Some(_), _, true) => check.fault("mass", "a fixed body has no mass; remove this or `fixed`"),
        (Some(_), Some(_), _) => {
            check.fault("mass", "the material already gives a mass; keep one of `mass` and `material`")
        }
        (Some(mass), None, _) => _ = check.positive("mass", mass),
        (None, None, false) => check.fault("mass", "a rigid body needs a `material`, a `mass` or `fixed = true`"),
        (None, _, _) => {}
    }
    check.require("materials", body.inserts.is_empty(), "only a solid has regions; give a rigid body one `material`");
    let count = shapes.map(check, |check, shape| check_shape(check, shape, body.fixed)).len();
    let formless = "is missing; give one such as { type = \"sphere\", radius = 0.1 }, or give `mass` and `inertia`";
    check.require("shape", count > 0 || body.fixed || body.inertia.is_some(), formless);
    if let Some(centre) = body.centre_of_mass {
        check.vector("centre_of_mass", centre);
        check.require("centre_of_mass", body.inertia.is_some(), "needs the `inertia` about that centre; give it too");
    }
    if let Some(inertia) = body.inertia {
        let positive = inertia.iter().all(|part| part.is_finite()) && tensor(inertia).cholesky().is_some();
        check.require("inertia", body.mass.is_some(), "goes with `mass`; give one, and no `material` or `fixed`");
        check.require(
            "inertia",
            positive,
            "must have three positive principal moments; the order is xx, yy, zz, xy, yz, xz",
        );
    }
}

fn tensor([xx, yy, zz, xy, yz, xz]: [f64; 6]) -> Mat3 {
    Mat3::new(xx, xy, xz, xy, yy, yz, xz, yz, zz)
}

fn check_shape(check: &mut Checker, shape: &Shape, fixed: bool) {
    placed(check, &shape.placement);
    let in_range = |points: &[[f64; 3]]| points.iter().flatten().all(|part| part.abs() <= 1e50);
    match &shape.kind {
        &Kind::Plane { normal } => {
            check.direction("normal", normal);
            check.require("type", fixed, "a plane is endless, so its body needs `fixed = true`");
        }
        &Kind::Sphere { radius } => _ = check.positive("radius", radius),
        &Kind::Cuboid { size } => check.lengths("size", size.into()),
        &(Kind::Cylinder { radius, length } | Kind::Capsule { radius, length }) => {
            check.positive("radius", radius);
            check.positive("length", length);
        }
        Kind::Convex(points) => check.require("points", in_range(points), "must be finite numbers, below 1e50"),
        Kind::Mesh(data) => {
            let SurfaceData { file, points, triangles } = &**data;
            if !in_range(points) {
                check.fault("file", format!("{file} has a point that is not finite, or beyond 1e50; export it again"));
            }
            if let Some(at) = triangles.iter().position(|corners| corners.iter().any(|&node| node >= points.len())) {
                let count = points.len();
                check.fault(
                    "file",
                    format!("triangle {at} of {file} names a point that it lacks; use 0 to {count} - 1"),
                );
            }
        }
    }
}

/// The form, and its centre in the body's axes. `None` after a fault. Adds to `warnings`.
pub(super) fn form(
    check: &mut Checker,
    (body, shapes): (&Body, &Shapes),
    (density, union): (Option<f64>, Union),
    warnings: &mut Vec<String>,
) -> Option<Result<(Form, Vec3), Error>> {
    let pieces = shapes.map(check, |check, shape| {
        let (offset, turn) = placed(check, &shape.placement);
        Some(collider(check, body, shape, warnings)?.placed(&offset, turn.to_rotation_matrix().matrix()))
    });
    let boundary = Collider::joined(pieces.into_iter().collect::<Option<_>>()?);
    let (centre, inertia) = match (body.mass, body.inertia) {
        _ if body.fixed => (boundary.middle(), None),
        (Some(mass), Some(inertia)) => {
            let moments = tensor(inertia).symmetric_eigenvalues();
            if 2.0 * moments.max() > (1.0 + ROUNDING) * moments.sum() {
                let cause = "one principal moment of its `inertia` exceeds the sum of the others, as in no real body";
                warnings.push(format!("`{}`: {cause}; check the figures", body.name));
            }
            (body.centre_of_mass.unwrap_or_default().into(), Some((mass, tensor(inertia))))
        }
        (mass, _) => {
            let bulk = union(&boundary).unwrap_or_else(|| Bulk::of(&boundary));
            let mass = mass.or(density.map(|density| density * bulk.volume))?;
            (bulk.centre, Some((mass, bulk.unit_inertia() * mass)))
        }
    };
    Some(Form::rigid(boundary.placed(&-centre, &Mat3::identity()), inertia).map(|form| (form, centre)))
}

/// About the shape's own origin.
fn collider(check: &mut Checker, body: &Body, shape: &Shape, warnings: &mut Vec<String>) -> Option<Collider> {
    let vectors = |points: &[[f64; 3]]| points.iter().map(|&point| point.into()).collect::<Vec<Vec3>>();
    let polyhedron = match &shape.kind {
        &Kind::Plane { normal } => {
            return Some(Collider::Plane { point: Vec3::zeros(), normal: check.direction("normal", normal) });
        }
        &Kind::Sphere { radius } => return Some(Collider::Sphere { centre: Vec3::zeros(), radius }),
        &Kind::Cylinder { radius, length } => return Some(Collider::from(Round::cylinder(radius, length))),
        &Kind::Capsule { radius, length } => return Some(Collider::from(Round::capsule(radius, length))),
        &Kind::Cuboid { size } => Polyhedron::cuboid(size.into()),
        Kind::Convex(points) => {
            let hull = Polyhedron::hull(&vectors(points));
            check.require("points", hull.is_some(), "enclose no volume; give at least four that are not in one plane");
            hull?
        }
        Kind::Mesh(data) => {
            let (mended, turned) = Polyhedron::mended(&vectors(&data.points), &data.triangles);
            let mut note = |note: String| warnings.push(format!("`{}`: {}: {note}", body.name, data.file));
            if turned > 0 {
                note(format!("{turned} triangles pointed inwards, and were turned"));
            }
            closed(mended, body.fixed, note)
                .map_err(|fault| check.fault("file", format!("{} {fault}", data.file)))
                .ok()?
        }
    };
    Some(Collider::from(Skin::rigid(polyhedron)))
}

/// Gives an open surface a back if it is fixed, and otherwise says what is wrong with it.
fn closed(mut surface: Polyhedron, fixed: bool, mut note: impl FnMut(String)) -> Result<Polyhedron, String> {
    let open = surface.open_sides();
    if let Some(&[node, _]) = open.first() {
        if !fixed {
            let [x, y, z] = surface.points[node].map(|part| part as f32).into();
            let cause = format!("is open along {} edges, one of them from ({x}, {y}, {z})", open.len());
            return Err(format!("{cause}, so it has no inside; close its holes, or make the body `fixed`"));
        }
        let depth = surface.back();
        note(format!("the surface is open, so it was made a wall {depth:.1e} thick, behind its normals"));
    }
    if surface.is_flat() { Err("encloses no volume; give a surface with an inside".into()) } else { Ok(surface) }
}
