//! Checks the bodies of a description, and makes their instances.

use super::faults::Checker;
use super::mesh::Source;
use super::parts::{Geometry, Placement};
use super::solids::{self, Catalogue, Materials, Prepared};
use super::{Body, Fill, Instance, ModelBuilder, rigid};
use crate::Vec3;
use crate::body::{BodyState, Form};
use flexcone_geometry::{Bulk, Collider};
use nalgebra::{Unit, UnitQuaternion};
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Limits on a whole model, checked before any memory is taken.
const MOST_BODIES: f64 = 5e6;
const MOST_TETRAHEDRA: f64 = 1.2e7;

pub(super) fn check_materials(check: &mut Checker, materials: Materials) {
    for (index, (name, material)) in materials.iter().enumerate() {
        let first = materials[..index].iter().all(|(other, _)| other != name);
        check.require(name, first, "is defined twice; give each material its own name");
        let check = &mut check.under(name);
        check.positive("density", material.density);
        if let Some((young, poisson)) = material.young_and_poisson {
            check.positive("young", young);
            let wanted = "above -1 and below 0.5, where the stiffness is finite (use 0.49 for rubber)";
            check.number("poisson", poisson, poisson > -1.0 && poisson < 0.5, wanted);
        }
        check.under("damping").not_negative("mass", material.mass_damping);
        check.under("damping").not_negative("stiffness", material.stiffness_damping);
    }
}

/// Nothing is built unless all that `check` has seen so far is right. Adds to `warnings`. Fills are only checked.
pub(super) fn instances(
    check: &mut Checker,
    bodies: &[Body],
    builder: &ModelBuilder,
    warnings: &mut Vec<String>,
) -> Vec<Instance> {
    let (materials, union) = (&builder.materials, |shapes: &Collider| union(builder, shapes));
    let mut counts = [0, 0];
    let mut place = |body: &Body| {
        let solid = usize::from(matches!(body.geometry, Geometry::Solid(_)));
        counts[solid] += 1;
        (["rigid", "solid"][solid], counts[solid] - 1)
    };
    let places: Vec<(&str, usize)> = bodies.iter().map(&mut place).collect();
    let (mut names, mut totals) = (BTreeSet::new(), Totals::default());
    for (body, (table, index)) in bodies.iter().zip(&places) {
        let mut table = check.under(table);
        let check = &mut table.under(index);
        if !names.insert(&body.name) {
            check.fault("name", format!("two bodies are named `{}`; rename one", body.name));
        }
        check_body(check, body, materials);
        totals.add(check, body);
    }
    let mut instances = Vec::new();
    for (body, (table, index)) in bodies.iter().zip(&places) {
        if check.clean() && body.fill.is_none() {
            instances.extend(
                copies(&mut check.under(table).under(index), body, materials, &union, warnings).into_iter().flatten(),
            );
        }
    }
    instances
}

fn union(builder: &ModelBuilder, shapes: &Collider) -> Option<Bulk> {
    if builder.first_format { None } else { Bulk::of_overlapping(shapes) }
}

/// Adds the copies that fill zones, clear of all bodies so far.
pub(super) fn add_fills(
    check: &mut Checker,
    builder: &ModelBuilder,
    all: &mut Vec<Instance>,
    warnings: &mut Vec<String>,
) {
    let up = if builder.gravity == [0.0; 3] { Vec3::z() } else { -Vec3::from(builder.gravity) };
    let rigid = builder.bodies.iter().filter(|body| matches!(body.geometry, Geometry::Rigid(_)));
    for (index, body, fill) in rigid.enumerate().filter_map(|(index, body)| Some((index, body, body.fill.as_ref()?))) {
        let (mut table, mut classes, mut notes) = (check.under("rigid"), Vec::new(), Vec::new());
        let check = &mut table.under(index);
        let first = OnceCell::new();
        for (factor, _) in fill.classes() {
            // The sizes are similar, so one integration serves them all.
            let union = |shapes: &Collider| {
                let (size, bulk) = first.get_or_init(|| (factor, union(builder, shapes)));
                bulk.map(|bulk| bulk.scaled(factor / size))
            };
            notes.clear();
            if check.clean() {
                classes.extend(
                    copies(check, &body.scaled(factor), &builder.materials, &union, &mut notes).into_iter().flatten(),
                );
            }
        }
        warnings.append(&mut notes);
        if check.clean() {
            let mut copies = fill.instances(&mut check.under("fill"), &classes, all, up);
            all.reserve_exact(copies.len());
            all.append(&mut copies);
        }
    }
}

#[derive(Default)]
struct Totals {
    bodies: f64,
    tetrahedra: f64,
}

impl Totals {
    fn add(&mut self, check: &mut Checker, body: &Body) {
        let repeats = body.repeats.iter().map(|&(count, _)| count as f64).product();
        let copies: f64 = body.fill.as_ref().map_or(repeats, Fill::copies);
        if self.bodies + copies > MOST_BODIES {
            let key = if body.fill.is_some() { "fill" } else { "repeat" };
            return check
                .fault(key, format!("makes {copies:e} bodies, and a model may have {MOST_BODIES:e}; use fewer"));
        }
        self.bodies += copies;
        let Geometry::Solid(mesh) = &body.geometry else { return };
        let weight = copies * mesh.weight();
        if self.tetrahedra + weight > MOST_TETRAHEDRA {
            let limit = format!("a model may have {MOST_TETRAHEDRA:e} in all, where a quadratic one counts as 8");
            let key = if matches!(mesh.source, Source::Cuboid { .. }) { "cells" } else { "file" };
            return check.under("mesh").fault(key, format!("makes {weight:e} tetrahedra, and {limit}; use fewer"));
        }
        self.tetrahedra += weight;
    }
}

fn check_body(check: &mut Checker, body: &Body, materials: Materials) {
    check.name(&body.name);
    check.require("name", !body.name.contains(['[', ']']), "must not hold square brackets, which number copies");
    if let Some(name) = body.material.as_ref().filter(|name| solids::find(materials, name).is_none()) {
        check.unknown("material", "material", name, materials.iter().map(|(name, _)| name.as_str()));
    }
    placed(check, &body.placement);
    for (key, value) in [("velocity", body.velocity), ("angular_velocity", body.angular_velocity)] {
        check.vector(key, value);
        check.require(key, !body.fixed || value == [0.0; 3], "a fixed body cannot move; remove this or `fixed`");
    }
    for (index, &(count, offset)) in body.repeats.iter().enumerate() {
        let mut list = check.under("repeat");
        let check = &mut list.under(index);
        check.require("count", count > 0, "must be at least 1");
        check.vector("offset", offset);
        check.require("offset", count < 2 || offset != [0.0; 3], "must not be zero, or the copies coincide");
    }
    if let Some(fill) = &body.fill {
        let unplaced =
            body.repeats.is_empty() && body.placement.position == [0.0; 3] && body.placement.rotation.is_none();
        check.require("fill", unplaced, "places the copies itself; remove `position`, `rotation` and `repeat`");
        check.require("fill", matches!(body.geometry, Geometry::Rigid(_)) && !body.fixed, "is for free rigid bodies");
        fill.check(&mut check.under("fill"));
    }
    match &body.geometry {
        Geometry::Rigid(shapes) => rigid::check_rigid(check, body, shapes),
        Geometry::Solid(mesh) => {
            let stated = body.inertia.is_some() || body.centre_of_mass.is_some();
            check.require("inertia", !stated, "a solid's inertia follows from its mesh; remove this");
            solids::check_solid(check, body, mesh, materials)
        }
    }
}

pub(super) fn placed(check: &mut Checker, placement: &Placement) -> (Vec3, UnitQuaternion<f64>) {
    let position = check.vector("position", placement.position);
    let rotation = placement.rotation.map_or_else(UnitQuaternion::identity, |(axis, degrees)| {
        let check = &mut check.under("rotation");
        let angle = check.number("degrees", degrees, true, "").to_radians();
        UnitQuaternion::from_axis_angle(&Unit::new_unchecked(check.direction("axis", axis)), angle)
    });
    (position, rotation)
}

fn copies(
    check: &mut Checker,
    body: &Body,
    materials: Materials,
    union: rigid::Union,
    warnings: &mut Vec<String>,
) -> Option<Vec<Instance>> {
    let (origin, rotation) = placed(check, &body.placement);
    let mut catalogue = Catalogue::default();
    let formed = match &body.geometry {
        Geometry::Rigid(shapes) => {
            let material = body.material.as_ref().and_then(|name| solids::find(materials, name));
            catalogue.materials.extend(body.material.clone());
            rigid::form(check, (body, shapes), (material.map(|material| material.density), union), warnings)?
        }
        Geometry::Solid(mesh) => {
            let Prepared { mesh, continuum, drag, catalogue: names, notes } =
                solids::prepare(check, (body, mesh), materials, |node| origin + rotation * node)?;
            catalogue = names;
            warnings.extend(notes);
            Form::solid(mesh, continuum, drag)
        }
    };
    let Ok((form, offset)) = formed else {
        check.fault("name", "its mass or inertia is beyond the range of numbers; choose other units");
        return None;
    };
    let (form, catalogue) = (Arc::new(form), Arc::new(catalogue));
    let centre = origin + rotation * offset;
    let start = BodyState::new(&form, centre, rotation, body.velocity.into(), body.angular_velocity.into());
    let mut offsets = vec![Vec3::zeros()];
    for &(count, step) in &body.repeats {
        offsets =
            (0..count).flat_map(|n| offsets.iter().map(move |offset| offset + Vec3::from(step) * n as f64)).collect();
    }
    let first = Instance {
        name: body.name.clone(),
        touches_itself: body.self_contact && form.solid.is_some(),
        form,
        start,
        loads: Vec::new(),
        restraint: None,
        carried: false,
        group: None,
        catalogue,
        family: body.name.as_str().into(),
        origin,
    };
    if body.repeats.is_empty() {
        return Some(vec![first]);
    }
    let copy = |(index, offset): (usize, Vec3)| {
        first.copy(
            format!("{}[{index}]", body.name),
            origin + offset,
            BodyState { centre: centre + offset, ..first.start.clone() },
        )
    };
    Some(offsets.into_iter().enumerate().map(copy).collect())
}
