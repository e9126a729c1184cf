//! Fills a zone with copies of a rigid body.
//!
//! The copies stand in layers from the bottom up, on a square grid that each layer shifts at random. They are turned
//! and nudged at random, and touch nothing.

use super::flows::check_zone;
use crate::Vec3;
use crate::body::{Body, BodyState, CachedState};
use crate::model::{Zone, random_turn};
use fastrand::Rng;
use flexcone_collision::{Bounds, Collider, Margins, near, overlapping_pairs};
use flexcone_spec::{Checker, Fill};
use rayon::prelude::*;
use std::collections::HashSet;
use std::sync::Arc;

/// The copies come in at most this many sizes, each of which is prepared once.
const SIZES: usize = 128;
/// The grid's pitch over the diameter of the largest copy.
const PITCH: f64 = 1.04;
/// A layer is listed whole if it has no more sites than the first, or than the second for each copy. Others are sampled.
const LISTED: f64 = 16_384.0;
const LISTED_FOR_EACH: f64 = 16.0;
const LEAST_SAMPLE: usize = 1024;
/// The most sites that are tried: in any fill, and further for each copy.
const MOST_TRIED: usize = 5_000_000;
const TRIED_FOR_EACH: usize = 200;
/// Through buried layers, each stride is this share of the way so far.
const STRIDE: f64 = 1.0 / 8.0;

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
    let (mut rng, count) = (Rng::with_seed(fill.seed), fill.count.unwrap_or(0));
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
    if !check.clean() {
        return Vec::new();
    }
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
    rng: &mut Rng,
) -> Vec<Vec3> {
    let (rise, obstacles) =
        (up.iamax(), others.iter().map(|other| CachedState::new(&other.def, other.start.clone()).collider));
    let cells = ((zone.max - zone.min) / (2.0 * radius)).map(f64::floor);
    let grid = Grid { zone, radius, cells, rise, upwards: up[rise] > 0.0, obstacles: obstacles.collect() };
    check.require("region", radius > 0.0, "cannot be filled with a body that has no shape; give it one");
    if cells.product() < count as f64 {
        check.fault(
            "count",
            format!("the region has room for {} of them at most; use fewer, or make it larger", cells.product()),
        );
    }
    // The layer to try, the last one that was buried, and how many were in a row.
    let (mut places, mut tried, mut layer, mut buried, mut run) = (Vec::new(), 0, 0.0, -1.0, 0.0);
    while places.len() < count && layer < cells[rise] && check.clean() {
        let free = grid.free_sites(layer, [count, count - places.len()], &mut tried, rng);
        if free.is_empty() {
            run += layer - std::mem::replace(&mut buried, layer);
            layer = (layer + (run * STRIDE).floor()).min(cells[rise] - 1.0).max(layer + 1.0);
        } else if layer > buried + 1.0 {
            (layer, run) = (buried + 1.0, 0.0);
        } else {
            places.extend(free);
            (buried, layer, run) = (layer, layer + 1.0, 0.0);
        }
        let holds = places.len() >= count || tried < MOST_TRIED + TRIED_FOR_EACH * count;
        check.require(
            "region",
            holds,
            "is nearly all taken by other bodies; fit it to the free space, or check its units",
        );
    }
    if places.len() < count && check.clean() {
        check.fault("count", format!("the region has room for {} of them; use fewer, or make it larger", places.len()));
    }
    places.truncate(count);
    places
}

struct Grid<'a> {
    zone: &'a Zone,
    radius: f64,
    /// The sites along each axis.
    cells: Vec3,
    /// The axis along which the layers follow each other.
    rise: usize,
    upwards: bool,
    obstacles: Vec<Arc<Collider>>,
}

impl Grid<'_> {
    /// Those of one layer in a random order: all of them, or about as many as are `wanted` of the fill's `count`.
    fn free_sites(&self, layer: f64, [count, wanted]: [usize; 2], tried: &mut usize, rng: &mut Rng) -> Vec<Vec3> {
        let Self { zone, radius, cells, rise, .. } = *self;
        let (pitch, across, along) = (2.0 * radius, (rise + 1) % 3, (rise + 2) % 3);
        let mut corner =
            zone.min.add_scalar(radius) + (zone.max - zone.min - cells * pitch).map(|spare| spare * rng.f64());
        corner[rise] = if self.upwards {
            zone.min[rise] + radius + layer * pitch
        } else {
            zone.max[rise] - radius - layer * pitch
        };
        let shift = [across, along].map(|axis| if cells[axis] > 3.0 { pitch * rng.f64() } else { 0.0 });
        let site = |[i, j]: [f64; 2]| {
            corner + Vec3::ith(across, i * pitch + shift[0]) + Vec3::ith(along, j * pitch + shift[1])
        };
        let inside = |site: &Vec3| zone.holds(site, (1.0 - 1e-9) * radius);
        let (whole, width) = (cells[across] * cells[along], cells[across] as usize);
        if whole <= LISTED.max(LISTED_FOR_EACH * count as f64) {
            let all = (0..whole as usize).map(|at| site([at % width, at / width].map(|at| at as f64)));
            let mut sites: Vec<Vec3> = all.filter(inside).collect();
            rng.shuffle(&mut sites);
            *tried += (whole as usize).max(self.obstacles.len()).max(64);
            return self.clear(sites);
        }
        let (mut free, mut seen) = (Vec::new(), HashSet::new());
        loop {
            let (before, size) = (free.len(), LEAST_SAMPLE.max(2 * (wanted - free.len())));
            let drawn = (0..size).map(|_| [across, along].map(|axis| (rng.f64() * cells[axis]).floor()));
            free.extend(
                self.clear(drawn.filter(|at| seen.insert(at.map(f64::to_bits))).map(site).filter(inside).collect()),
            );
            *tried += size.max(self.obstacles.len());
            if free.len() == before || free.len() >= wanted || *tried >= MOST_TRIED + TRIED_FOR_EACH * count {
                return free;
            }
        }
    }

    /// Those of the `sites` where a ball touches no obstacle.
    fn clear(&self, sites: Vec<Vec3>) -> Vec<Vec3> {
        let (radius, is_endless) = (self.radius, |obstacle: &&Arc<Collider>| obstacle.planes().next().is_some());
        let (endless, bounded): (Vec<_>, Vec<_>) = self.obstacles.iter().partition(is_endless);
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
        for [site, other] in
            overlapping_pairs(&boxes.chain(close.iter().map(|(_, bounds)| *bounds)).collect::<Vec<_>>())
        {
            if site < sites.len() && other >= sites.len() {
                blocked[site] = blocked[site] || overlaps(&sites[site], close[other - sites.len()].0);
            }
        }
        sites.into_iter().zip(blocked).filter(|(_, blocked)| !blocked).map(|(site, _)| site).collect()
    }
}
