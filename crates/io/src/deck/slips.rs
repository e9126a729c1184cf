//! Warnings of decks that are valid, but whose units probably do not agree.

use flexcone_mechanics::model::Model;
use flexcone_spec::{Mesh, MeshSource, Parts, Shape, ShapeType};
use std::collections::BTreeSet;
use std::ops::Range;

/// The Earth's gravity in metres, and the densities of common solids in kilograms and metres.
const GRAVITY_IN_METRES: Range<f64> = 9.0..10.5;
const DENSITY_IN_SI: Range<f64> = 100.0..25_000.0;
/// Few parts are this many metres long, and most are this many millimetres. The ground may be larger.
const LONG_PART: f64 = 10.0;
const LONG_GROUND: f64 = 300.0;

pub(super) fn warnings(model: &Model) -> Vec<String> {
    let (gravity, materials) = (model.gravity.norm(), model.spec.materials.iter());
    let densities: Vec<(&str, f64)> = materials.map(|(name, material)| (name.as_str(), material.density)).collect();
    let in_metres =
        GRAVITY_IN_METRES.contains(&gravity) || densities.iter().any(|material| DENSITY_IN_SI.contains(&material.1));
    let mut found = if in_metres { unscaled(&model.spec.parts, model) } else { Vec::new() };
    found.extend(densities.iter().find_map(|&(name, density)| {
        let (gravity_unit, density_unit) = match () {
            () if GRAVITY_IN_METRES.contains(&(gravity / 1e3)) && DENSITY_IN_SI.contains(&density) => {
                ("mm/s²", "kg/m³")
            }
            () if GRAVITY_IN_METRES.contains(&gravity) && DENSITY_IN_SI.contains(&(density * 1e12)) => {
                ("m/s²", "t/mm³")
            }
            () => return None,
        };
        Some(format!(
            "gravity seems to be in {gravity_unit}, but the density of `{name}` in {density_unit}; use one set of units"
        ))
    }));
    found.extend(model.softest().filter(|&(_, strain)| strain > 1.0).map(|(name, _)| {
        format!("`{name}` is too soft to bear its own weight; check the units of its `young`, `density` and size")
    }));
    found
}

/// Bodies from files that give no `scale`, and that are very large if their lengths are metres.
fn unscaled(parts: &Parts, model: &Model) -> Vec<String> {
    let lacks_scale = |shape: &Shape| matches!(shape.kind, ShapeType::Mesh { scale: None, .. });
    let rigid = parts.rigid.iter().filter(|rigid| rigid.shapes.iter().flatten().chain(&rigid.shape).any(lacks_scale));
    let is_file = |mesh: &Mesh| matches!((&mesh.source, mesh.scale), (MeshSource::File { .. }, None));
    let solid = parts.solid.iter().filter(|solid| is_file(&solid.mesh)).map(|solid| &*solid.body.name);
    let mut suspects: BTreeSet<&str> = rigid.map(|rigid| &*rigid.body.name).chain(solid).collect();
    let warning = |body: flexcone_mechanics::model::BodyInfo| {
        let (name, length) = (body.name.split('[').next()?, body.size?.max());
        (length > if body.mass.is_some() { LONG_PART } else { LONG_GROUND } && suspects.remove(name)).then(|| {
            format!(
                "`{name}` is {length:.0} long, and the deck seems to be in metres; if its file is in millimetres, give \
                 `scale = 1e-3` beside `file`, and if not, `scale = 1`"
            )
        })
    };
    model.body_infos().filter_map(warning).collect()
}
