//! The kernels that order a bed's contacts, against plain loops on the CPU.

use super::*;
use crate::lists::{Entry, RUN};
use flexcone_support::UnionFind;
use std::collections::BTreeSet;

/// Spheres of two sizes that overlap at random, and a few that are fast. One has over a hundred contacts.
fn cloud(gpu: Arc<Gpu>) -> (Bed, Vec<Grain>, Vec<Sphere>) {
    let mut rng = fastrand::Rng::with_seed(7);
    let radius = |index: u32| if index == 40 { 9.0 } else { [1.0, 0.4][index as usize % 2] };
    let grains: Vec<Grain> =
        (0..3000).map(|index| Grain { radius: radius(index), mass: 1.0, inertia: 0.4, kind: 0 }).collect();
    let sphere = |index: u32| {
        let speed = if index.is_multiple_of(500) { 60.0 } else { 0.0 };
        let (centre, velocity) =
            ([(); 3].map(|()| 24.0 * rng.f64() - 12.0), [(); 3].map(|()| speed * (rng.f64() - 0.5)));
        let present = u32::from(index % 100 != 7);
        Sphere { centre, rotation: [0.0, 0.0, 0.0, 1.0], velocity, angular_momentum: [0.0; 3], present, index }
    };
    let spheres: Vec<Sphere> = (0..3000).map(sphere).collect();
    let rules =
        Rules { h: 1.0, reach: 0.05, core: 0.01, slop: 1.0, overlap_growth: 3.0, ..bytemuck::Zeroable::zeroed() };
    let settings = StepSettings {
        rules,
        solver: Solver { max_iterations: 1, ..Solver::default() },
        law: Law::Coulomb,
        bounds_overlap: false,
        books_dampers: false,
        iterations: 1,
        relaxing_iterations: 0,
        separation: Separation { limit: f64::INFINITY, aim: 0.0, tolerance: 1e-2, iterations: 0 },
    };
    let (interfaces, walls) = (vec![bytemuck::Zeroable::zeroed()], Vec::new());
    let scene = Scene { settings, grains, interfaces, walls, planes: 0, triangles: Vec::new() };
    (Bed::new(gpu, &scene, &spheres, &[]).unwrap(), scene.grains, spheres)
}

#[test]
fn contacts_colours_and_islands_are_those_that_plain_loops_find() {
    let Some(gpu) = Gpu::for_test("the contacts, colours and islands of a bed") else { return };
    let (mut bed, grains, spheres) = cloud(gpu);
    // It gives up after one solve, whose lists are then still in place.
    bed.step(&[])
        .unwrap()
        .inspect(|_| bed.stream.swap("contacts", "remembered"))
        .inspect(|_| bed.contacts = bed.remembered);
    let contacts: Vec<Contact> = bed.stream.read("contacts", 0..bed.contacts).unwrap();
    let pair = |contact: &Contact| {
        [contact.sphere.min(contact.other), contact.sphere.max(contact.other)].map(|at| at as usize)
    };
    let found: BTreeSet<[usize; 2]> = contacts.iter().map(pair).collect();
    assert_eq!(found.len(), contacts.len());
    for (b, second) in spheres.iter().enumerate() {
        for (a, first) in spheres[..b].iter().enumerate() {
            let apart = Vec3::from(first.centre) - Vec3::from(second.centre);
            let travel = Vec3::from(first.velocity) - Vec3::from(second.velocity);
            let time = (-apart.dot(&travel) / travel.norm_squared().max(1e-300)).clamp(0.0, 1.0);
            let least = (apart + travel * time).norm() - grains[a].radius - grains[b].radius;
            let touches = least <= 0.01 * grains[a].radius.min(grains[b].radius) && first.present + second.present == 2;
            assert!(touches == found.contains(&[a, b]) || (!touches && travel.norm() > 0.0), "{a} and {b}");
        }
    }

    let by_colour: Vec<Entry> = bed.stream.read("entries", 0..contacts.len()).unwrap();
    assert!(by_colour.is_sorted() && by_colour[by_colour.len() - 1][0] > 100);
    let taken = by_colour
        .iter()
        .flat_map(|&[colour, contact]| pair(&contacts[contact as usize]).map(|sphere| (colour, sphere)));
    assert_eq!(taken.collect::<BTreeSet<_>>().len(), 2 * contacts.len());

    let mut sets = UnionFind::new(spheres.len());
    found.iter().for_each(|&[a, b]| sets.join(a, b));
    let mut members: Vec<Entry> = (0..spheres.len()).map(|sphere| [sets.root(sphere) as u32, sphere as u32]).collect();
    members.sort_unstable();
    assert_eq!(bed.stream.read::<Entry>("members", 0..spheres.len()).unwrap(), members);
    let islands: Vec<[f64; 7]> = bed.stream.read("islands", 0..spheres.len()).unwrap();
    let sizes: Vec<usize> = members.chunk_by(|a, b| a[0] == b[0]).map(<[_]>::len).collect();
    let masses = members.chunk_by(|a, b| a[0] == b[0]).map(|island| islands[island[0][0] as usize][1] as usize);
    assert_eq!(masses.collect::<Vec<_>>(), sizes);
    assert!(sizes.len() > 100 && sizes.iter().any(|&size| size > RUN * RUN), "{sizes:?}");
}
