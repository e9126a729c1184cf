//! A knot and a crumpled sheet, judged from the places of their nodes alone.

use crate::deck::{Run, circle, model};
use flexcone::Simulation;
use flexcone_support::Vec3;
use std::collections::BTreeSet;
use std::f64::consts::{PI, TAU};

/// Between two segments, by a ternary search along the first, over which the distance is convex.
fn distance([a, b]: [Vec3; 2], [c, d]: [Vec3; 2]) -> f64 {
    let at = |share: f64| {
        let point = a.lerp(&b, share);
        (point - c.lerp(&d, ((point - c).dot(&(d - c)) / (d - c).norm_squared()).clamp(0.0, 1.0))).norm()
    };
    let narrow = |[low, high]: [f64; 2], _| {
        let third = (high - low) / 3.0;
        if at(low + third) < at(high - third) { [low, high - third] } else { [low + third, high] }
    };
    at((0..30).fold([0.0, 1.0], narrow)[0])
}

/// The determinant of the knot, from the crossings of its shadow: 1 for a loop, and 3 for a trefoil. A strand that passes
/// through another changes it.
fn determinant(closed: &[Vec3]) -> f64 {
    let shadow = Vec::from_iter(closed.iter().map(|p| Vec3::new(p.x + 0.013 * p.z, p.y + 0.029 * p.z, p.z)));
    let (count, mut crossings) = (shadow.len(), Vec::new());
    for (i, j) in (0..count).flat_map(|i| (i + 2..count - usize::from(i == 0)).map(move |j| (i, j))) {
        let [u, v] = [i, j].map(|at| shadow[(at + 1) % count] - shadow[at]);
        let [s, t] = [v, u].map(|other| (shadow[j] - shadow[i]).xy().perp(&other.xy()) / u.xy().perp(&v.xy()));
        if (0.0..1.0).contains(&s) && (0.0..1.0).contains(&t) {
            let places = [i as f64 + s, j as f64 + t];
            crossings.push(if shadow[i].z + s * u.z < shadow[j].z + t * v.z { places } else { [places[1], places[0]] });
        }
    }
    // Each arc runs from one place where the rope goes under to the next.
    crossings.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let size = crossings.len();
    let mut matrix = faer::Mat::<f64>::zeros(size, size);
    for (row, [_, over]) in crossings.iter().enumerate() {
        matrix[(row, crossings.partition_point(|[under, _]| under < over) % size)] += 2.0;
        [row, (row + 1) % size].iter().for_each(|&arc| matrix[(row, arc)] -= 1.0);
    }
    if size < 3 { 1.0 } else { matrix.get(1.., 1..).determinant().abs().round() }
}

#[test]
fn a_knot_drawn_tight_stays_a_trefoil_and_keeps_its_thickness() {
    let radius = 0.003;
    let curve = (0..=40).map(|at| PI + 0.45 + (TAU - 0.9) * f64::from(at) / 40.0);
    let curve = curve.map(|t| [t.sin() + 2.0 * (2.0 * t).sin(), t.cos() - 2.0 * (2.0 * t).cos(), -(3.0 * t).sin()]);
    let tail = |sign: f64| [[1.5 * sign, -4.0, sign], [12.0 * sign, -4.0, 0.0]];
    let points = tail(1.0).into_iter().rev().chain(curve).chain(tail(-1.0));
    let points = Vec::from_iter(points.map(|point| point.map(|part| 0.008 * part)));
    let end = |name: &str, sign: f64| {
        format!(
            "{{ name = '{name}', body = 'rope', region = '{name}', displacement = ['{} * (1 - cos(pi * t))', 0, 0] }}",
            sign * 0.042
        )
    };
    let deck = format!(
        "time = {{ step = 0.01, end = 1 }}\ncontact = {{ friction = 0.1 }}
        materials.rope = {{ density = 1100, young = 1e7, poisson = 0.3, damping = {{ mass = 100, stiffness = 1e-3 }} }}
        beam = [{{ name = 'rope', material = 'rope', points = {points:?}, elements = 100, straight = true, section = {{ {} }} }}]
        support = [{}, {}]\nprobe = [{{ name = 'pull', support = 'start' }}]",
        circle(radius),
        end("start", 1.0),
        end("end", -1.0)
    );
    let mut least = f64::INFINITY;
    let run = Run::watched(&model(&deck, &[]).unwrap(), |run| {
        let rope = run.points("rope");
        let segment = |at: usize| [rope[at], rope[at + 1]];
        // Neighbours along the rope are nearer than its diameter in any case.
        let pairs = (0..100)
            .flat_map(|i| (i + 5..100).map(move |j| (i, j)))
            .filter(|&(i, j)| (rope[i] - rope[j]).norm() < 0.02);
        least = pairs.map(|(i, j)| distance(segment(i), segment(j))).fold(least, f64::min);
        let closure = [[-1.0, -0.03, 0.0], [0.0, -5.0, 0.0], [1.0, -0.03, 0.0]].map(Vec3::from);
        assert_eq!(determinant(&[&rope[..], &closure].concat()), 3.0, "at t = {}", run.0.time());
    });
    let strain = run.value("pull.fx") / (1e7 * PI * radius * radius);
    eprintln!("least distance {} diameters, strain {strain}, {} contacts", least / 2.0 / radius, run.value("contacts"));
    assert!((0.997..1.001).contains(&(least / 2.0 / radius)));
    assert!(strain > 0.05 && run.value("contacts") >= 10.0);
    assert_eq!(determinant(&Vec::from_iter(points.iter().map(|&[x, y, z]| Vec3::new(x, y, z.abs())))), 1.0);
}

fn pierces([from, to]: [[f64; 3]; 2], [a, b, c]: [[f64; 3]; 3]) -> bool {
    // The sign of the volume of a tetrahedron.
    let side = |p: [f64; 3], q: [f64; 3], r: [f64; 3], s: [f64; 3]| {
        let minor = |i: usize, j: usize| (q[i] - p[i]) * (r[j] - p[j]) - (q[j] - p[j]) * (r[i] - p[i]);
        minor(1, 2) * (s[0] - p[0]) + minor(2, 0) * (s[1] - p[1]) + minor(0, 1) * (s[2] - p[2]) > 1e-18
    };
    let turn = |p, q| side(from, to, p, q);
    (side(a, b, c, from) && side(a, c, b, to) && turn(b, a) && turn(c, b) && turn(a, c))
        || (side(a, c, b, from) && side(a, b, c, to) && turn(a, b) && turn(b, c) && turn(c, a))
}

/// Six walls close in on a sheet of 100 mm, until it lies in a cube of 36 mm. Returns whether an edge has passed through a
/// face at the end of some step, and the contacts of the sheet with itself at the last.
fn crumple(self_contact: bool) -> (bool, usize) {
    const CELLS: usize = 12;
    let mut deck = format!(
        "time = {{ step = 0.005, end = 0.5 }}\ncontact = {{ friction = 0.2 }}
        shell = [{{ name = 'sheet', material = 'soft', thickness = 5e-4, mesh = {{ rectangle = [0.1, 0.1], cells = {:?} }}, \
         rotation = {{ axis = [1, 0.6, 0.8], degrees = 24.5 }}, self_contact = {self_contact} }}]\n",
        [CELLS; 2]
    );
    for wall in 0..6 {
        let (normal, start) =
            (Vec3::ith(wall / 2, if wall % 2 == 0 { 1.0 } else { -1.0 }), [0.062, 0.062, 0.03][wall / 2]);
        let [place, path, normal] =
            [-start, 2.0 * (start - 0.018), 1.0].map(|factor| <[f64; 3]>::from(normal * factor));
        deck += &format!(
            "[[rigid]]\nname = 'wall{wall}'\nfixed = true\nshape = {{ type = 'plane', normal = {normal:?} }}\nposition = {place:?}
            [[joint]]\nname = 'path{wall}'\ntype = 'trajectory'\nbodies = ['world', 'wall{wall}']\nat = [0, 0, 0]
            displacement = {:?}\n",
            path.map(|speed| format!("{speed} * t"))
        );
    }
    let halves = |cell: usize| {
        [[0, 1, CELLS + 2], [0, CELLS + 2, CELLS + 1]].map(|steps| steps.map(|step| cell + cell / CELLS + step))
    };
    let triangles = Vec::from_iter((0..CELLS * CELLS).flat_map(halves));
    let edges = BTreeSet::from_iter(
        triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).map(|[a, b]| [a.min(b), a.max(b)]),
    );
    let mut run = Run(Simulation::new(&model(&deck, &[]).unwrap()).unwrap());
    while !run.0.is_finished() {
        assert!(run.0.step().unwrap().converged(), "at t = {}", run.0.time());
        let points = run.points("sheet");
        let plain = Vec::from_iter(points.iter().map(|point| [point.x, point.y, point.z]));
        let crosses = |edge: &[usize; 2], face: &[usize; 3]| {
            let ([x, y, z], [a, b, c]) = (plain[edge[0]], plain[face[0]]);
            (x - a).abs().max((y - b).abs()).max((z - c).abs()) < 0.03
                && edge.iter().all(|end| !face.contains(end))
                && pierces(edge.map(|at| plain[at]), face.map(|at| plain[at]))
        };
        if edges.iter().any(|edge| triangles.iter().any(|face| crosses(edge, face))) {
            return (true, 0);
        }
    }
    (false, run.0.contacts().filter(|contact| contact.bodies == ["sheet"; 2] && contact.force != [0.0; 3]).count())
}

#[test]
fn a_crumpled_sheet_never_passes_through_itself() {
    let (has_crossed, contacts) = crumple(true);
    eprintln!("{contacts} contacts");
    assert!(!has_crossed && contacts >= 10);
    assert!(crumple(false).0, "the check must see the crossings of a sheet that is let through itself");
}
