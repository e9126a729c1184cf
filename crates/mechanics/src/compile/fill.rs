//! Fills a zone with copies of a rigid body.
//!
//! The copies stand in layers from the bottom up, on a square grid that each layer shifts at random. They are turned
//! and nudged at random, and touch nothing.

use super::flows::check_zone;
use crate::Vec3;
use crate::body::Body;
use crate::body::{BodyDef, BodyState, CachedState};
use crate::model::{Zone, random_turn};
use flexcone_collision::{Bounds, Collider, Margins, near, overlapping_pairs};
use flexcone_spec::{Checker, Fill};
use rayon::prelude::*;
use std::sync::Arc;

/// The copies come in at most this many sizes, each of which is prepared once.
const SIZES: usize = 128;
/// The grid's pitch over the diameter of the largest copy.
const PITCH: f64 = 1.04;
/// The most places that are tried.
const MOST_PLACES: f64 = 3e7;

pub(super) fn copies(fill: &Fill) -> f64 {
    fill.count.unwrap_or(0) as f64 + fill.spare.unwrap_or(0) as f64
}

pub(super) fn check(check: &mut Checker, fill: &Fill) {
    let placed = fill.spare.is_none() || fill.count.is_some() || fill.region.is_some();
    let zone = "is missing; give a box { min, max } or an upright cylinder { base, radius, height }";
    check.require("region", !placed || fill.region.is_some(), zone);
    check.require("count", !placed || fill.count.is_some(), "is missing; give a whole number");
    check.require("count", !check.clean() || copies(fill) > 0.0, "must be at least 1, unless there are `spare` copies");
    check.require("grading", fill.scale.is_none() || fill.grading.is_none(), "keep only one of `scale` and `grading`");
    let (sane, [low, high]) = (|factor: f64| (1e-6..=1e6).contains(&factor), fill.scale.unwrap_or([1.0; 2]));
    let wanted = "must be two factors from 1e-6 to 1e6, the lower first";
    check.require("scale", sane(low) && sane(high) && low <= high, wanted);
    if let Some(curve) = &fill.grading {
        let rising = curve.windows(2).all(|two| two[0][0] < two[1][0] && two[0][1] <= two[1][1]);
        let whole = matches!(curve[..], [[least, 0.0], .., [most, 1.0]] if sane(least) && sane(most));
        let wanted = "must be pairs of a factor and the fraction of the mass that is finer, rising from 0 to 1";
        check.require("grading", rising && whole, wanted);
    }
    fill.region.iter().for_each(|&zone| check_zone(&zone.into(), check, 0.0));
}

/// The factors, in rising order, and the share of the copies that has each.
pub(super) fn sizes(fill: &Fill) -> Vec<(f64, f64)> {
    let middles = (0..SIZES).map(|class| (class as f64 + 0.5) / SIZES as f64);
    match (&fill.grading, fill.scale.unwrap_or([1.0; 2])) {
        (None, [low, high]) if low == high => vec![(low, 1.0)],
        (None, [low, high]) => middles.map(|share| (low + share * (high - low), 1.0)).collect(),
        (Some(curve), _) => {
            // Each class has the same mass.
            let class = |share: f64| {
                let above = curve.partition_point(|point| point[1] < share);
                let ([low, finer], [high, coarser]) = (curve[above - 1], curve[above]);
                let factor = low + (high - low) * (share - finer) / (coarser - finer);
                (factor, factor.powi(-3))
            };
            middles.map(class).collect()
        }
    }
}

/// Takes one copy for each of the `classes`. `up` is the direction in which the layers follow each other.
pub(super) fn instances(fill: &Fill, check: &mut Checker, classes: &[Body], others: &[Body], up: Vec3) -> Vec<Body> {
    let (mut rng, count) = (fastrand::Rng::with_seed(fill.seed), fill.count.unwrap_or(0));
    let total = count + fill.spare.unwrap_or(0);
    let mut bounds: Vec<f64> = sizes(fill).into_iter().map(|(_, share)| share).collect();
    (1..bounds.len()).for_each(|class| bounds[class] += bounds[class - 1]);
    let whole = bounds[bounds.len() - 1];
    let class =
        |copy: usize| &classes[bounds.partition_point(|&bound| bound < whole * (copy as f64 + 0.5) / total as f64)];
    let mut copies: Vec<&Body> = (0..total).map(class).collect();
    let largest = copies[total - 1].def.boundary.radius();
    rng.shuffle(&mut copies);
    let places = fill.region.map(|zone| places(check, &zone.into(), up, count, PITCH * largest, others, &mut rng));
    let (places, spin) = (places.unwrap_or_default(), |class: &Body| {
        let cached = CachedState::new(&class.def, class.start.clone());
        cached.axes * cached.angular_velocity()
    });
    let spin = spin(copies[0]);
    let copy = |(index, class): (usize, &&Body)| {
        let room = (PITCH * largest - 1.005 * class.def.boundary.radius()) / 3_f64.sqrt();
        let centre = places.get(index).map(|place: &Vec3| place.map(|part| part + room * (2.0 * rng.f64() - 1.0)));
        let start =
            BodyState::new(&class.def, centre.unwrap_or_default(), random_turn(&mut rng), class.start.velocity, spin);
        let (origin, present) = (start.centre - start.rotation * class.start.centre, centre.is_some());
        class.copy(format!("{}[{index}]", class.name), origin, BodyState { present, ..start })
    };
    copies.iter().enumerate().map(copy).collect()
}

/// The centres of `count` balls of that `radius`, which lie in the zone and touch none of the `others`.
fn places(
    check: &mut Checker,
    zone: &Zone,
    up: Vec3,
    count: usize,
    radius: f64,
    others: &[Body],
    rng: &mut fastrand::Rng,
) -> Vec<Vec3> {
    let (bounds, rise, pitch) = (zone.bounds(), up.iamax(), 2.0 * radius);
    let (across, along, cells) = ((rise + 1) % 3, (rise + 2) % 3, ((bounds.max - bounds.min) / pitch).map(f64::floor));
    check.require("region", radius > 0.0, "cannot be filled with a body that has no shape; give it one");
    let (mut places, mut tried) = (Vec::new(), 0.0);
    let collider = |def: &Arc<BodyDef>, start: &BodyState| CachedState::new(def, start.clone()).collider;
    let obstacles: Vec<Arc<Collider>> = others.iter().map(|other| collider(&other.def, &other.start)).collect();
    let (endless, bounded): (Vec<_>, Vec<_>) =
        obstacles.iter().partition(|obstacle| obstacle.planes().next().is_some());
    for layer in (0..).map(f64::from).take_while(|&layer| layer < cells[rise]) {
        tried += cells[across] * cells[along];
        if tried > MOST_PLACES && check.clean() {
            check.fault(
                "region",
                format!("has over {MOST_PLACES:e} places to try; make it smaller, or check its units"),
            );
        }
        if places.len() >= count || !check.clean() {
            break;
        }
        let mut corner =
            bounds.min.add_scalar(radius) + (bounds.max - bounds.min - cells * pitch).map(|spare| spare * rng.f64());
        corner[rise] = if up[rise] > 0.0 {
            bounds.min[rise] + radius + layer * pitch
        } else {
            bounds.max[rise] - radius - layer * pitch
        };
        let shift = [across, along].map(|axis| if cells[axis] > 3.0 { pitch * rng.f64() } else { 0.0 });
        let site = |at: usize| {
            let [i, j] = [at % cells[across] as usize, at / cells[across] as usize].map(|at| at as f64 * pitch);
            corner + Vec3::ith(across, i + shift[0]) + Vec3::ith(along, j + shift[1])
        };
        let sites = (0..(cells[across] * cells[along]) as usize).map(site);
        let mut sites: Vec<Vec3> = sites.filter(|site| zone.holds(site, (1.0 - 1e-9) * radius)).collect();
        rng.shuffle(&mut sites);
        let slab = Bounds::around(sites.iter().copied()).grown(radius);
        let close = |&obstacle: &&'_ Arc<Collider>| obstacle.bounds().filter(|obstacle| obstacle.meets(&slab));
        let close: Vec<_> = bounded.iter().filter_map(|obstacle| Some((*obstacle, close(obstacle)?))).collect();
        let overlaps = |site: &Vec3, other: &Collider| {
            let depth = 0.01 * radius.min(other.thickness());
            near([&Collider::Sphere { centre: *site, radius }, other], Margins { core_depth: depth, reach: 0.0 })
                .depth()
                > 1e-3 * radius
        };
        let mut blocked: Vec<bool> =
            sites.par_iter().map(|site| endless.iter().any(|other| overlaps(site, other))).collect();
        let boxes = sites.iter().map(|site| Bounds::around([*site]).grown(0.999 * radius));
        for [site, other] in overlapping_pairs(&boxes.chain(close.iter().map(|(_, site)| *site)).collect::<Vec<_>>()) {
            if site < sites.len() && other >= sites.len() {
                blocked[site] = blocked[site] || overlaps(&sites[site], close[other - sites.len()].0);
            }
        }
        places.extend(sites.into_iter().zip(blocked).filter(|(_, blocked)| !blocked).map(|(site, _)| site));
    }
    if places.len() < count && check.clean() {
        check.fault("count", format!("the region has room for {} of them; use fewer, or make it larger", places.len()));
    }
    places.truncate(count);
    places
}
