//! Reading a simulation: the history's row, and each body's fields in world axes.

use crate::body::{Attachment, Boundary, Pose};
use crate::model::{Gauge, Instance};
use crate::{Mat3, Simulation, TetMesh, Touch, Vec3};

const TOTALS: [&str; 16] = [
    "time",
    "kinetic",
    "potential",
    "elastic",
    "energy",
    "px",
    "py",
    "pz",
    "lx",
    "ly",
    "lz",
    "contacts",
    "penetration",
    "iterations",
    "factorizations",
    "error",
];
const PROBE_COLUMNS: [&str; 12] = ["x", "y", "z", "vx", "vy", "vz", "wx", "wy", "wz", "fx", "fy", "fz"];
const STRESS_COLUMNS: [&str; 6] = ["sxx", "syy", "szz", "sxy", "syz", "sxz"];

/// One body now.
#[derive(Clone, Copy, Debug)]
pub struct BodyView<'a> {
    body: &'a Instance,
    pose: &'a Pose,
    force: Vec3,
}

/// The boundary of a rigid body, in its own axes.
pub enum Outline<'a> {
    Plane { normal: Vec3 },
    Sphere { radius: f64 },
    Triangles { points: &'a [Vec3], triangles: &'a [[usize; 3]] },
}

/// A solid's values at its nodes.
pub struct SolidFields<'a> {
    pub mesh: &'a TetMesh,
    pub positions: Vec<Vec3>,
    /// From the position at time zero.
    pub displacements: Vec<Vec3>,
    pub velocities: Vec<Vec3>,
    pub stresses: Vec<Mat3>,
}

impl<'a> BodyView<'a> {
    pub fn name(&self) -> &'a str {
        &self.body.name
    }

    pub fn centre(&self) -> Vec3 {
        self.pose.state.centre
    }

    /// The rotation from the body's axes to the world's.
    pub fn axes(&self) -> Mat3 {
        self.pose.axes
    }

    pub fn velocity(&self) -> Vec3 {
        self.pose.state.velocity
    }

    pub fn angular_velocity(&self) -> Vec3 {
        self.pose.axes * self.pose.angular_velocity()
    }

    /// The mean over the last step.
    pub fn contact_force(&self) -> Vec3 {
        self.force
    }

    /// The position, displacement and velocity of the point at `rest` in the body's axes, if it moves with them.
    pub fn carried(&self, rest: &Vec3) -> [Vec3; 3] {
        let (start, arm) = (&self.body.start, self.pose.axes * rest);
        let first_arm = start.rotation.to_rotation_matrix() * rest;
        [
            self.centre() + arm,
            self.centre() - start.centre + (arm - first_arm),
            self.velocity() + self.angular_velocity().cross(&arm),
        ]
    }

    /// `None` for a solid.
    pub fn outline(&self) -> Option<Outline<'a>> {
        self.body.form.solid.is_none().then(|| match &self.body.form.boundary {
            Boundary::Plane { normal } => Outline::Plane { normal: *normal },
            Boundary::Sphere { radius } => Outline::Sphere { radius: *radius },
            Boundary::Mesh { surface, nodes } => Outline::Triangles { points: nodes, triangles: surface.triangles() },
        })
    }

    /// `None` for a rigid body.
    pub fn solid(&self) -> Option<SolidFields<'a>> {
        let mesh = &self.body.form.solid.as_ref()?.mesh;
        let mut fields = SolidFields {
            mesh,
            positions: Vec::new(),
            displacements: Vec::new(),
            velocities: Vec::new(),
            stresses: self.stresses(),
        };
        let (state, spin) = (&self.pose.state, self.angular_velocity());
        for ((rest, u), w) in mesh.nodes.iter().zip(&state.displacements).zip(&state.elastic_velocities) {
            let ([position, displacement, velocity], u) = (self.carried(rest), self.pose.axes * u);
            fields.positions.push(position + u);
            fields.displacements.push(displacement + u);
            fields.velocities.push(velocity + spin.cross(&u) + self.pose.axes * w);
        }
        Some(fields)
    }

    fn stresses(&self) -> Vec<Mat3> {
        let Some(solid) = &self.body.form.solid else { return Vec::new() };
        let local = solid.continuum.nodal_stresses(&self.pose.shape.deformations);
        local.into_iter().map(|stress| self.pose.axes * stress * self.pose.axes.transpose()).collect()
    }

    fn probe(&self, probe: &Gauge, row: &mut Vec<f64>) {
        let Attachment { lever, nodes } = probe.site.attachment(self.pose);
        let [position, _, carried] = self.carried(&lever);
        let elastic: Vec3 = nodes.iter().map(|&(node, weight)| self.pose.state.elastic_velocities[node] * weight).sum();
        row.extend(
            [position, carried + self.pose.axes * elastic, self.angular_velocity(), self.force].iter().flatten(),
        );
        if !nodes.is_empty() {
            let stresses = self.stresses();
            let stress: Mat3 = nodes.iter().map(|&(node, weight)| stresses[node] * weight).sum();
            row.extend([stress.m11, stress.m22, stress.m33, stress.m12, stress.m23, stress.m13]);
        }
    }
}

impl Simulation {
    pub fn body(&self, index: usize) -> BodyView<'_> {
        BodyView { body: &self.model.bodies[index], pose: &self.state.poses[index], force: self.forces[index] }
    }

    pub fn bodies(&self) -> impl Iterator<Item = BodyView<'_>> {
        (0..self.model.bodies.len()).map(|index| self.body(index))
    }

    /// The contacts of the last sub-step, open ones included.
    pub fn touches(&self) -> &[Touch] {
        &self.state.touches
    }

    /// The deepest overlap, measured on the surfaces.
    pub fn penetration(&self) -> f64 {
        self.state.neighbours.iter().map(|neighbours| neighbours.proximity.depth()).fold(0.0, f64::max)
    }

    /// The names of the values in `history_row`.
    pub fn history_columns(&self) -> Vec<String> {
        let of_probe = |probe: &Gauge| {
            let stress = STRESS_COLUMNS.iter().filter(|_| !probe.site.nodes.is_empty());
            PROBE_COLUMNS.iter().chain(stress).map(|column| format!("{}.{column}", probe.name)).collect::<Vec<_>>()
        };
        TOTALS.into_iter().map(String::from).chain(self.model.probes.iter().flat_map(of_probe)).collect()
    }

    pub fn history_row(&self) -> Vec<f64> {
        let (mut kinetic, mut potential, mut elastic) = (0.0, 0.0, 0.0);
        let (mut momentum, mut angular) = (Vec3::zeros(), Vec3::zeros());
        for (body, pose) in self.model.bodies.iter().zip(&self.state.poses) {
            let (state, mass) = (&pose.state, body.form.mass());
            kinetic += pose.kinetic_energy(&body.form);
            potential -= mass * self.model.gravity.dot(&state.centre);
            elastic += pose.shape.elastic_energy;
            momentum += state.velocity * mass;
            angular += state.spin + state.centre.cross(&state.velocity) * mass;
        }
        let mut row = vec![self.time(), kinetic, potential, elastic, kinetic + potential + elastic];
        row.extend(momentum.iter().chain(&angular));
        row.extend([self.state.loaded_contacts() as f64, self.penetration()]);
        row.extend([self.report.iterations as f64, self.report.factorizations as f64, self.report.error]);
        self.model.probes.iter().for_each(|probe| self.body(probe.body).probe(probe, &mut row));
        row
    }
}
