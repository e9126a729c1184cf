//! One rigid body for each set of links that fixed joints hold together.

use super::shapes::shape;
use super::tree::{Tree, WORLD};
use super::{finite, frame, placement};
use flexcone_spec::{Body, Rigid, Robot, Shape};
use flexcone_support::{Mat3, Vec3};
use nalgebra::Isometry3;
use urdf_rs::{Inertia, Inertial};

/// A moving body with no mass gets this fraction of the lightest one's.
const TOKEN_MASS: f64 = 1e-4;
/// A principal moment is at least this fraction of the largest, or for a point mass of that about its joint.
const LEAST_MOMENT: f64 = 1e-6;

/// In a body's axes.
#[derive(Clone, Copy, Default)]
struct Mass {
    mass: f64,
    centre: Vec3,
    /// About the centre.
    tensor: Mat3,
}

pub(super) fn bodies(tree: &Tree, robot: &Robot, notes: &mut Vec<String>) -> Result<Vec<Rigid>, String> {
    let grounded = robot.fixed_base || tree.nodes[0].link.name == WORLD;
    let heads: Vec<usize> = (0..tree.nodes.len()).filter(|&node| tree.nodes[node].head == node).collect();
    let of_head = |&head: &usize| (head > 0 || !grounded).then(|| mass(tree, head)).transpose();
    let masses: Vec<Option<Mass>> = heads.iter().map(of_head).collect::<Result<_, _>>()?;
    let real = || masses.iter().flatten().filter(|body| body.mass > 0.0);
    let lightest = real().map(|body| body.mass).min_by(f64::total_cmp);
    // The square of a length that is typical of the robot.
    let reaches = real().map(|body| body.centre.norm_squared() + body.tensor.trace().abs() / body.mass);
    let spans = tree.nodes.iter().map(|node| node.frame.translation.vector.norm_squared());
    let reach = reaches.fold(0.0, f64::max);
    let reach = if reach > 0.0 { reach } else { spans.fold(0.0, f64::max) };
    let mut bodies = Vec::new();
    for (&head, summed) in heads.iter().zip(&masses) {
        let (name, frame) = (tree.body_name(head), tree.nodes[head].frame);
        if name == WORLD {
            continue;
        }
        let body = Body { name: name.into(), placement: placement(&frame), ..Body::default() };
        let body = Rigid { body, shapes: Some(shapes(tree, head, robot, notes)?), ..Rigid::default() };
        bodies.push(match summed {
            None => Rigid { fixed: true, ..body },
            Some(summed) => {
                let Mass { mass, centre, tensor: t } = movable(*summed, name, lightest, reach, notes)?;
                let inertia = Some([t.m11, t.m22, t.m33, t.m12, t.m23, t.m13]);
                Rigid { mass: Some(mass), centre_of_mass: Some(centre.into()), inertia, ..body }
            }
        });
    }
    Ok(bodies)
}

fn shapes(tree: &Tree, head: usize, robot: &Robot, notes: &mut Vec<String>) -> Result<Vec<Shape>, String> {
    let mut shapes = Vec::new();
    for node in tree.members(head) {
        let place = format!("link `{}`", node.link.name);
        for collision in &node.link.collision {
            let at = tree.nodes[head].frame.inv_mul(&node.frame) * frame(&collision.origin, &place)?;
            shapes.extend(
                shape(robot, &collision.geometry, &place, notes)?.map(|kind| Shape { kind, placement: placement(&at) }),
            );
        }
    }
    Ok(shapes)
}

/// The sum over the links of a body, by the parallel-axis theorem.
fn mass(tree: &Tree, head: usize) -> Result<Mass, String> {
    let mut parts = Vec::new();
    for node in tree.members(head) {
        let within = tree.nodes[head].frame.inv_mul(&node.frame);
        parts.push(stated(&node.link.inertial, &within, &format!("link `{}`", node.link.name))?);
    }
    let mass: f64 = parts.iter().map(|part| part.mass).sum();
    let centre: Vec3 = parts.iter().filter(|_| mass > 0.0).map(|part| part.centre * (part.mass / mass)).sum();
    let about_centre = |part: &Mass| part.tensor - (part.centre - centre).cross_matrix().pow(2) * part.mass;
    let tensor: Mat3 = parts.iter().map(about_centre).sum();
    finite(&tensor, &format!("link `{}`", tree.body_name(head)), "inertial")?;
    Ok(Mass { mass, centre, tensor })
}

fn stated(inertial: &Inertial, link: &Isometry3<f64>, place: &str) -> Result<Mass, String> {
    let (Inertia { ixx, ixy, ixz, iyy, iyz, izz }, mass) = (inertial.inertia.clone(), inertial.mass.value);
    finite(&[mass, ixx, ixy, ixz, iyy, iyz, izz], place, "inertial")?;
    if mass < 0.0 {
        return Err(format!("{place}: its <mass> is {mass}; give zero or more"));
    }
    let at = link * frame(&inertial.origin, place)?;
    let (axes, stated_tensor) =
        (at.rotation.to_rotation_matrix().into_inner(), Mat3::new(ixx, ixy, ixz, ixy, iyy, iyz, ixz, iyz, izz));
    Ok(Mass { mass, centre: at.translation.vector, tensor: axes * stated_tensor * axes.transpose() })
}

/// Makes up what a free body must have and the file leaves at zero. `reach` is a length squared.
fn movable(
    mut body: Mass,
    name: &str,
    lightest: Option<f64>,
    reach: f64,
    notes: &mut Vec<String>,
) -> Result<Mass, String> {
    let mut principal = body.tensor.symmetric_eigen();
    let (least, largest) = (principal.eigenvalues.min(), principal.eigenvalues.max());
    if least < -1e-3 * largest.abs() {
        return Err(format!(
            "link `{name}`: its <inertia> has the negative principal moment {least:e}; check the figures"
        ));
    }
    let floor = if body.mass == 0.0 {
        body.mass = TOKEN_MASS * lightest.ok_or("no link that moves has a mass; give the links an <inertial>")?;
        let token = format!("{:.1e}, which is {TOKEN_MASS:e} of the lightest link's", body.mass);
        notes.push(format!("link `{name}` moves but has no mass, so it is given {token}"));
        body.mass * reach / 100.0
    } else {
        let floor = LEAST_MOMENT * if largest > 0.0 { largest } else { body.mass * reach };
        if least > 1e-3 * floor {
            return Ok(body);
        }
        notes.push(format!("link `{name}` has no inertia about some axis, so it is given {floor:.1e} there"));
        floor
    };
    if floor <= 0.0 {
        return Err(format!(
            "link `{name}` has no inertia, and the robot no size to make one from; give it an <inertia>"
        ));
    }
    principal.eigenvalues.apply(|moment| *moment = moment.max(floor));
    Ok(Mass { tensor: principal.recompose(), ..body })
}
