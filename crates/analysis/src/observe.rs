//! Reading a simulation: each body's fields in world axes.

use crate::Simulation;
use crate::sections::{Section, components};
use crate::surface::{NodalContact, Surface};
use flexcone_collision::Collider;
use flexcone_cone::Mode;
use flexcone_element::structure::{Couple, Drawing, Station};
use flexcone_mechanics::body::{Attachment, Body, CachedState, MaterialPoint, Solid};
use flexcone_mechanics::contact::ContactResult;
use flexcone_mechanics::model::Model;
use flexcone_mechanics::step::{Forces, State};
use flexcone_support::{Mat3, Vec3};

/// One body now.
#[derive(Clone, Copy, Debug)]
pub struct BodyView<'a> {
    index: usize,
    body: &'a Body,
    contact_results: &'a [ContactResult],
    state: &'a State,
    cached: &'a CachedState,
    force: Vec3,
}

/// A solid's values at its nodes. A node where materials meet is listed again, after all the others, for each further one.
#[derive(Default)]
pub struct SolidFields {
    pub positions: Vec<Vec3>,
    /// From the position at time zero.
    pub displacements: Vec<Vec3>,
    pub velocities: Vec<Vec3>,
    pub stresses: Vec<Mat3>,
    /// The accumulated equivalent ones.
    pub plastic_strains: Vec<f64>,
    pub contacts: Vec<NodalContact>,
    /// Only a beam or a shell has them.
    pub sections: Vec<Section>,
}

/// One element of a solid.
pub struct Cell<'a> {
    pub kind: &'static flexcone_mesh::ReferenceCell,
    /// Its places among the `SolidFields`.
    pub points: Vec<usize>,
    /// The number by which messages name it.
    pub label: u64,
    pub material: &'a str,
}

impl<'a> BodyView<'a> {
    pub(crate) fn new(model: &'a Model, index: usize, (state, forces): (&'a State, &'a Forces)) -> Self {
        let (body, cached, force) = (&model.bodies[index], &state.bodies[index], forces.contacts[index]);
        Self { index, body, contact_results: forces.results(state), state, cached, force }
    }

    pub fn name(&self) -> &'a str {
        &self.body.name
    }

    /// Not once a sink has taken it, nor before a source has brought it in.
    pub fn present(&self) -> bool {
        self.cached.state.present
    }

    /// Whether it has no unknowns. A trajectory may still carry it.
    pub fn is_fixed(&self) -> bool {
        self.body.def.inertia.is_none()
    }

    pub fn stands_still(&self) -> bool {
        self.is_fixed() && !self.body.kinematic
    }

    /// That of a ball about its centre that holds it at rest.
    pub fn radius(&self) -> f64 {
        self.body.def.boundary.radius()
    }

    pub fn mass(&self) -> f64 {
        self.body.def.mass()
    }

    pub fn centre(&self) -> Vec3 {
        self.cached.state.centre
    }

    /// The rotation from the body's axes to the world's.
    pub fn axes(&self) -> Mat3 {
        self.cached.axes
    }

    /// The same, or for a beam or a shell the rotation that fits it best.
    pub fn rotation(&self) -> Mat3 {
        self.cached.mean_rotation(&self.body.def).to_rotation_matrix().into_inner()
    }

    pub fn velocity(&self) -> Vec3 {
        self.cached.state.velocity
    }

    pub fn angular_velocity(&self) -> Vec3 {
        self.cached.axes * self.cached.angular_velocity()
    }

    /// The mean over the last step.
    pub fn contact_force(&self) -> Vec3 {
        self.force
    }

    /// The position, displacement and velocity of the point at `rest` in the body's axes, if it moves with them.
    pub fn point_motion(&self, rest: &Vec3) -> [Vec3; 3] {
        let (start, arm) = (&self.body.start, self.cached.axes * rest);
        let first_arm = start.rotation.to_rotation_matrix() * rest;
        let velocity = self.velocity() + self.angular_velocity().cross(&arm);
        [self.centre() + arm, self.centre() - start.centre + (arm - first_arm), velocity]
    }

    /// The boundary of a rigid body, in its own axes about its centre; `None` for a solid.
    pub fn outline(&self) -> Option<&'a Collider> {
        self.body.def.solid.is_none().then_some(&self.body.def.boundary)
    }

    /// `None` for a rigid body. A beam or a shell has the stress where each section is stressed most, and no tractions.
    pub fn solid(&self) -> Option<SolidFields> {
        let (solid, deformations) = (self.body.def.solid.as_ref()?, &self.cached.shape.deformations);
        let Some(continuum) = solid.elements.continuum() else {
            let values = solid.elements.structure()?.at_points(&solid.mesh.nodes, deformations).into_iter().enumerate();
            let stations =
                Vec::from_iter(values.map(|(point, values)| Station { weights: vec![(point, 1.0)], values }));
            let open = NodalContact { pressure: 0.0, shear: Vec3::zeros(), gap: 0.0, slip: 0.0, mode: Mode::Open };
            return Some(SolidFields { contacts: vec![open; stations.len()], ..self.at_stations(solid, &stations) });
        };
        let stresses = solid.recovery.stresses(continuum, deformations);
        let contacts = Surface::new(self.index, solid, self.cached).fields(self.contact_results, self.state);
        let mut fields = SolidFields {
            stresses: stresses.iter().map(|stress| self.in_world(stress)).collect(),
            plastic_strains: solid.recovery.plastic_strains(continuum, deformations),
            contacts: solid.recovery.nodes().map(|node| contacts[node]).collect(),
            ..SolidFields::default()
        };
        solid.recovery.nodes().for_each(|node| self.add_motion(&mut fields, solid, &[(node, 1.0)]));
        Some(fields)
    }

    /// That of the point with these `weights` on the nodes.
    fn add_motion(&self, fields: &mut SolidFields, solid: &Solid, weights: &[(usize, f64)]) {
        let (state, spin) = (&self.cached.state, self.angular_velocity());
        let blend = |values: &[Vec3]| weights.iter().map(|&(node, weight)| values[node] * weight).sum::<Vec3>();
        let [position, displacement, velocity] = self.point_motion(&blend(&solid.mesh.nodes));
        let u = self.cached.axes * blend(&state.displacements);
        fields.positions.push(position + u);
        fields.displacements.push(displacement + u);
        fields.velocities.push(velocity + spin.cross(&u) + self.cached.axes * blend(&state.elastic_velocities));
    }

    fn at_stations(&self, solid: &Solid, stations: &[Station]) -> SolidFields {
        let mut fields = SolidFields::default();
        for Station { weights, values } in stations {
            self.add_motion(&mut fields, solid, weights);
            fields.stresses.push(self.in_world(&values.stress));
            fields.plastic_strains.push(values.plastic_strain);
            fields.sections.push(Section::new(values, &self.cached.axes));
        }
        fields
    }

    /// "solid", "beam", "shell", "rigid" or "fixed".
    pub fn kind(&self) -> &'static str {
        self.body.def.kind()
    }

    /// The cells that show it, with the values at their points. Those of a beam or a shell fill its true thickness.
    pub fn cells(&self) -> Option<(SolidFields, Vec<Cell<'a>>)> {
        let (solid @ Solid { elements, recovery, mesh, .. }, names) = (self.body.def.solid.as_ref()?, &self.body.names);
        let Some(continuum) = elements.continuum() else {
            let Drawing { stations, cells, elements } =
                elements.structure()?.drawing(&mesh.nodes, &self.cached.shape.deformations);
            let cell = |(at, &element): (usize, &usize)| Cell {
                kind: cells.kind(at),
                points: cells.nodes(at).into(),
                label: names.label(element),
                material: &names.materials[0],
            };
            return Some((self.at_stations(solid, &stations), elements.iter().enumerate().map(cell).collect()));
        };
        let cell = |(element, &material): (usize, &usize)| Cell {
            kind: mesh.cells.kind(element),
            points: recovery.element(continuum, element).collect(),
            label: names.label(element),
            material: &names.materials[material],
        };
        Some((self.solid()?, continuum.assignment().iter().enumerate().map(cell).collect()))
    }

    /// VTK's type of each element, and its places among the fields of `solid`.
    pub fn elements(&self) -> Vec<(u8, Vec<usize>)> {
        let Some(structure) = self.body.def.structure() else {
            let Some((solid, continuum)) =
                self.body.def.solid.as_ref().and_then(|own| Some((own, own.elements.continuum()?)))
            else {
                return Vec::new();
            };
            let element = |at: usize| (solid.mesh.cells.kind(at).vtk, solid.recovery.element(continuum, at).collect());
            return (0..solid.element_count()).map(element).collect();
        };
        structure.cells().iter().map(|cell| (flexcone_mesh::vtk_type(cell.len()), cell.clone())).collect()
    }

    fn in_world(&self, stress: &Mat3) -> Mat3 {
        self.cached.axes * stress * self.cached.axes.transpose()
    }

    /// What the directors at a place of a beam or a shell add to the angular velocity, in the body's axes.
    fn spin_of_section(&self, site: &MaterialPoint) -> Vec3 {
        let Some((structure, location)) = self.body.def.structure().zip(site.location.as_ref()) else {
            return Vec3::zeros();
        };
        let at_point = |(&point, &shape): (&usize, &f64)| {
            let directors = structure.directors(point);
            let rates = directors.clone().zip(Couple::rates_of_turning(&self.cached.shape.points[directors]));
            rates.map(|(node, rate)| rate * self.cached.state.elastic_velocities[node] * shape).sum::<Vec3>()
        };
        structure.cells()[location.element].iter().zip(&location.shapes).map(at_point).sum()
    }

    /// The velocity of a point, and the angular velocity.
    pub(crate) fn velocities_at(&self, site: &MaterialPoint) -> [Vec3; 2] {
        let Attachment { lever, nodes, .. } = site.attachment(self.cached);
        let elastic: Vec3 =
            nodes.iter().map(|&(node, weight)| self.cached.state.elastic_velocities[node] * weight).sum();
        [
            self.point_motion(&lever)[2] + self.cached.axes * elastic,
            self.angular_velocity() + self.cached.axes * self.spin_of_section(site),
        ]
    }

    /// Adds all of a probe's columns but the accelerations.
    pub(crate) fn probe(&self, site: &MaterialPoint, row: &mut Vec<f64>) {
        let (Attachment { lever, nodes, .. }, [velocity, spin]) =
            (site.attachment(self.cached), self.velocities_at(site));
        row.extend([self.point_motion(&lever)[0], velocity, spin, self.force].iter().flatten());
        let (solid, deformations) = (self.body.def.solid.as_ref(), &self.cached.shape.deformations);
        if let (Some(solid), Some(structure), Some(location)) = (solid, self.body.def.structure(), &site.location) {
            let values = structure.section_forces(&solid.mesh.nodes, deformations, location);
            row.extend(components(&self.in_world(&values.stress)));
            Section::new(&values, &self.cached.axes).add_to(row);
        }
        if let (Some(solid), Some(element)) = (solid, site.element)
            && let Some(continuum) = solid.elements.continuum()
        {
            let weights: Vec<f64> = nodes.iter().map(|&(_, weight)| weight).collect();
            let stress = solid.recovery.stress_at(continuum, deformations, element, &weights);
            row.extend(components(&self.in_world(&stress)));
        }
        let turn = site.rotation(&self.body.def, self.cached);
        row.extend([turn.w, turn.i, turn.j, turn.k]);
    }
}

pub(crate) fn joint_columns(
    model: &Model,
    state: &State,
    forces: &Forces,
    joint: usize,
) -> impl Iterator<Item = f64> + use<> {
    let (mechanism, joints) = (&model.mechanism, &state.joint_state);
    let reaction: [f64; 6] = forces.joints[joint].into();
    [joints.coordinate(mechanism, joint)]
        .into_iter()
        .chain(reaction)
        .chain([joints.rate(mechanism, joint, &state.bodies)])
        .chain(forces.drives[joint])
}

impl Simulation {
    pub fn body(&self, index: usize) -> BodyView<'_> {
        BodyView::new(&self.model, index, self.whole())
    }

    /// What a probe sees of it, with no need to fetch a bed.
    pub(crate) fn probed(&self, index: usize) -> BodyView<'_> {
        let view = BodyView::new(&self.model, index, (&self.state, &self.forces));
        let Some((force, sphere)) = self.bed_output().and_then(|bed| bed.probed.get(&index)) else { return view };
        BodyView { cached: sphere.as_ref().unwrap_or(view.cached), force: view.force + force, ..view }
    }

    pub fn bodies(&self) -> impl Iterator<Item = BodyView<'_>> {
        (0..self.model.bodies.len()).map(|index| self.body(index))
    }

    /// The contacts of the last step with their mean forces, open ones included.
    pub fn contact_results(&self) -> &[ContactResult] {
        let (state, forces) = self.whole();
        forces.results(state)
    }

    /// The deepest overlap, measured on the surfaces.
    pub fn penetration(&self) -> f64 {
        self.bed_output().map_or(self.state.deepest, |bed| bed.deepest.max(self.state.deepest))
    }
}
