//! Cylinders, capsules and balls against each other. One normal serves the pair, and what lies along it is clipped.

use super::parting::{Convex, arrival, best, nearest, separation};
use super::{LYING, Round, aside};
use crate::{Contact, Part, Proximity, Vec3};

/// Points of the two bodies that are more than this many core depths apart across the normal do not face each other.
const ASIDE: f64 = 3.0;

/// The direction of greatest separation, and a point between the two. The directions that have a closed form are
/// tried too, since GJK gives those of curved surfaces to a few digits only.
fn parting(first: &Round, second: &Round) -> (Vec3, Vec3) {
    let found = nearest(first, second);
    let (one, other) = (first.axis(), second.axis());
    let lines = [Some(one), Some(other), one.cross(&other).try_normalize(1e-12)];
    let ends =
        [-1.0, 1.0].map(|sign| [second.normal_towards(&first.end(sign)), -first.normal_towards(&second.end(sign))]);
    let normals = lines.into_iter().flatten().chain([second.radial(&(first.centre - second.centre))]);
    let normals = normals.flat_map(|line| [line, -line]).chain(ends.into_iter().flatten());
    let (normal, _) = best(first, second, normals.chain(found.map(|(normal, _)| normal)));
    (normal, found.map_or_else(|| first.support(&-normal), |(_, point)| point))
}

/// Rims that are flush would tie on the true surfaces, so the cores of two cylinders choose first. Ever shallower cores
/// then mend the direction, for as long as that clearly helps.
fn common_normal(first: &Round, second: &Round, core_depth: f64) -> (Vec3, Vec3) {
    if !(first.has_rims() && second.has_rims()) {
        return parting(first, second);
    }
    let on_cores = |depth: f64| parting(&first.core(depth), &second.core(depth));
    let (mut found, clearly) = (on_cores(core_depth), 1e-3 * core_depth);
    for _ in 0..4 {
        let gap = separation(first, second, &found.0);
        let finer = on_cores((-gap / 2.0).clamp(0.0, core_depth) + clearly);
        if separation(first, second, &finer.0) <= gap + clearly {
            return (found.0, finer.1);
        }
        found = finer;
    }
    found
}

pub(crate) fn near_round(first: &Round, second: &Round, core_depth: f64) -> Proximity {
    let (normal, between) = common_normal(first, second, core_depth);
    let contact = |(index, point): (usize, Vec3)| {
        let spot = first.over(Part::Vertex(index), &point, &-normal);
        let other = second.over(Part::Whole, &point, &normal);
        (Contact::new(spot, other, normal), aside(&spot.2, &other.2, &normal))
    };
    let feet = [(0, first.feet(&-normal)), (16, second.feet(&normal))];
    let feet = feet.into_iter().flat_map(|(start, feet)| (start..).zip(feet).map(|(index, foot)| (index, foot.2)));
    let candidates = feet.chain((32..).zip(outlines_cross(first, second, &normal))).map(contact);
    let mut contacts: Vec<Contact> =
        candidates.filter(|&(_, aside)| aside <= 0.1 * core_depth).map(|(contact, _)| contact).collect();
    let (gap, (central, offset)) = (separation(first, second, &normal), contact((48, between)));
    let deepest = contacts.iter().map(|contact| contact.gap).fold(f64::INFINITY, f64::min);
    if contacts.is_empty() || (central.gap < deepest - 0.01 * core_depth && offset <= ASIDE * core_depth) {
        contacts.push(central);
    }
    Proximity { contacts, tangled: gap < -2.0 * core_depth }
}

/// Where the outlines of the two faces cross, seen along the normal. A face is a cap or the line of a side.
fn outlines_cross(first: &Round, second: &Round, normal: &Vec3) -> Vec<Vec3> {
    let flat = |vector: Vec3| vector - normal * normal.dot(&vector);
    let lies = |round: &Round| round.half_length > 0.0 && round.axis().dot(normal).abs() < LYING;
    let cap = |round: &Round, outward: Vec3| round.end(round.axis().dot(&outward).signum());
    let line = |round: &Round, outward: Vec3| round.rolling(Part::Whole, 0.0, &outward).2;
    let chord = |point: Vec3, along: Vec3, centre: Vec3, radius: f64| {
        let (offset, size) = (flat(centre - point), flat(along).norm_squared());
        let middle = offset.dot(&along) / size;
        let square = middle * middle + (radius * radius - offset.norm_squared()) / size;
        let ends = [-1.0, 1.0].into_iter().filter(|_| square >= 0.0);
        ends.map(|sign| point + along * (middle + sign * square.sqrt())).collect()
    };
    match ([first, second].map(|round| round.stands(normal)), [first, second].map(lies)) {
        ([true, true], _) => {
            let (one, other) = (cap(first, -normal), cap(second, *normal));
            let apart = flat(other - one);
            let Some(along) = normal.cross(&apart).try_normalize(1e-9 * first.radius) else { return Vec::new() };
            let share = 0.5 + (first.radius.powi(2) - second.radius.powi(2)) / (2.0 * apart.norm_squared());
            chord(one + apart * share, along, one, first.radius)
        }
        ([true, _], [_, true]) => chord(line(second, *normal), second.axis(), cap(first, -normal), first.radius),
        ([_, true], [true, _]) => chord(line(first, -normal), first.axis(), cap(second, *normal), second.radius),
        (_, [true, true]) => {
            let (one, across) = (line(first, -normal), normal.cross(&second.axis()));
            let station = across.dot(&(line(second, *normal) - one)) / across.dot(&first.axis());
            let crosses = across.dot(&first.axis()).abs() > 1e-6 && station.abs() < first.half_length;
            crosses.then(|| one + first.axis() * station).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

/// The contacts at the moment when the two first overlap by about half the core depth.
pub(crate) fn cross_round(first: [&Round; 2], second: [&Round; 2], core_depth: f64) -> Vec<Contact> {
    let at = |time: f64| [first, second].map(|[start, end]| start.towards(end, time));
    let cores = |time: f64| at(time).map(|round| round.core(core_depth / 4.0)).into();
    let Some(time) = arrival(cores, |one, other| parting(one, other).0, 0.05 * core_depth) else { return Vec::new() };
    let [one, other] = at(time);
    near_round(&one, &other, core_depth).contacts.into_iter().filter(|contact| contact.gap < core_depth).collect()
}
