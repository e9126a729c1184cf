//! Tests 1.A and 1.B of Tasora et al. (2021): twenty spheres in a column, the tenth 1,000 times heavier.

use crate::{plot, solver};
use flexcone_cone::{Outcome, RhoPolicy, Solver, Standalone};
use flexcone_io::problems::{Fclib, Sparse};

/// g h
const FALL: f64 = 9.8 * 0.01;
const HEAVY: usize = 9;
/// The paper's 21st sphere lies on the floor beside the column.
const BESIDE: usize = 20;
const MOST_ITERATIONS: usize = 100_000;
/// The paper's default, here on the scaled problem.
const RHO: f64 = 0.05;

fn mass(sphere: usize) -> f64 {
    match sphere {
        HEAVY => 10_000.0,
        BESIDE => 1000.0,
        _ => 10.0,
    }
}

/// Contact i is under sphere i. Returns the problem and its exact normal impulses.
fn column(pulled: bool) -> (Standalone, Vec<f64>) {
    let speed = |sphere| if pulled && sphere == HEAVY { FALL } else { -FALL };
    let under = |contact: usize| (1..BESIDE).contains(&contact).then(|| contact - 1);
    let (mut entries, mut free) = (Vec::new(), Vec::new());
    for contact in 0..=BESIDE {
        free.extend([speed(contact) - under(contact).map_or(0.0, speed), 0.0, 0.0]);
        // A tangential impulse moves a sphere's surface 1 + 5/2 times as much as its centre.
        for (axis, own, across) in [(0, 1.0, -1.0), (1, 3.5, 1.5), (2, 3.5, 1.5)] {
            let row = 3 * contact + axis;
            entries.push((row, row, own / mass(contact)));
            if let Some(lower) = under(contact) {
                let inverse = mass(lower).recip();
                entries.extend([
                    (row, row, own * inverse),
                    (row, row - 3, across * inverse),
                    (row - 3, row, across * inverse),
                ]);
            }
        }
    }
    let total = |spheres: std::ops::Range<usize>| spheres.map(mass).sum::<f64>();
    let rise = (HEAVY..BESIDE).map(|sphere| mass(sphere) * speed(sphere)).sum::<f64>() / total(HEAVY..BESIDE);
    let exact = |contact: usize| match contact {
        BESIDE => mass(BESIDE) * FALL,
        _ if !pulled => total(contact..BESIDE) * FALL,
        0..=HEAVY => total(contact..HEAVY) * FALL,
        _ => total(contact..BESIDE) * (FALL + rise),
    };
    let problem = Fclib::local(&Sparse { shape: [free.len(); 2], entries }, &free, &[0.4; BESIDE + 1]).unwrap().problem;
    (problem, (0..=BESIDE).map(exact).collect())
}

pub fn run() {
    let with = |name, policy| Solver { policy, rho: RHO, ..solver(name, MOST_ITERATIONS) };
    let methods = [
        ("auto", solver("auto", MOST_ITERATIONS)),
        ("admm, balanced", with("admm", RhoPolicy::Balanced)),
        ("p-admm, balanced", with("p-admm", RhoPolicy::Balanced)),
        ("fadmm, fixed", with("fadmm", RhoPolicy::Fixed)),
        ("p-fadmm, fixed", with("p-fadmm", RhoPolicy::Fixed)),
        ("p-spg-fb", solver("p-spg-fb", MOST_ITERATIONS)),
        ("jacobi", solver("jacobi", MOST_ITERATIONS)),
    ];
    let mut rows = methods.map(|(name, _)| format!("| {name} |"));
    for (test, pulled) in [("1.A", false), ("1.B", true)] {
        let (problem, exact) = column(pulled);
        let runs = methods.map(|(name, solver)| (name, problem.solve(&solver, None).unwrap()));
        for (row, (_, Outcome { converged, iterations, error, impulses, .. })) in rows.iter_mut().zip(&runs) {
            let miss = impulses.iter().zip(&exact).map(|(found, exact)| (found.x - exact).abs()).fold(0.0, f64::max);
            let reached = if *converged { iterations.to_string() } else { format!("{error:.0e} after {iterations}") };
            *row += &format!(" {reached} | {:.0e} |", miss / exact.iter().copied().fold(0.0, f64::max));
        }
        plot(&format!("tasora-{}.svg", test.replace('.', "").to_lowercase()), &format!("Test {test}"), &runs);
    }
    println!("| Method | 1.A: iterations | error of the forces | 1.B: iterations | error of the forces |");
    println!("|---|---|---|---|---|\n{}", rows.join("\n"));
}
