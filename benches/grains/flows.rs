//! Whole runs: the tests of Melanz, Mazhar and Negrut under both friction laws, and a hopper.

use crate::{Run, header};

const LAWS: [&str; 2] = ["contact.law=\"coulomb\"", "contact.law=\"relaxed\""];
const NAMES: [&str; 2] = ["Exact", "Relaxed"];

/// The widest gap across which a sphere of radius 1 pushes on another, now. Exact friction has none.
fn lift(run: &Run) -> f64 {
    let bodies: Vec<_> = run.simulation.bodies().collect();
    let mut loaded: Vec<_> = run.simulation.contact_results().iter().filter(|touch| touch.force.norm() > 0.1).collect();
    loaded.retain(|touch| touch.bodies.iter().all(|&body| bodies[body].name().starts_with("sphere")));
    let gap = |[a, b]: [usize; 2]| (bodies[a].centre() - bodies[b].centre()).norm() - 2.0;
    loaded.iter().map(|touch| gap(touch.bodies)).fold(0.0, f64::max)
}

/// The run, and its widest `lift`.
fn watched(deck: &str, overrides: &[&str]) -> (Run, f64) {
    let (mut run, mut widest) = (Run::start(deck, overrides), 0.0_f64);
    for _ in 0..run.simulation.model().steps {
        run.step();
        widest = widest.max(lift(&run));
    }
    (run, widest)
}

fn settling(deck: &str, weight: f64) {
    let columns =
        ["Force on the box over the weight", "Last kinetic energy (J)", "Widest loaded gap (m)", "Deepest overlap (m)"];
    header(&[&["Friction"][..], &columns, &["Unconverged steps", "Seconds"]].concat());
    for (name, law) in NAMES.iter().zip(LAWS) {
        let (run, lift) = watched(deck, &[law]);
        let (force, overlap) = (-run.mean("box.fz", run.simulation.time() - 0.5) / weight, run.highest("penetration"));
        let (kinetic, Run { unconverged, seconds, .. }) = (run.last("kinetic"), run);
        println!("| {name} | {force:.3} | {kinetic:.0} | {lift:.1e} | {overlap:.1e} | {unconverged} | {seconds:.1} |");
    }
}

pub fn filling() {
    settling("inputs/filling.toml", 1000.0 * 9.81);
}

pub fn compaction() {
    settling("inputs/compaction.toml", 5000.0 * 9.81);
}

pub fn scaling() {
    header(&["Spheres", "Friction", "Loaded contacts", "Widest loaded gap (m)", "Unconverged steps", "Seconds"]);
    for spheres in [10, 100, 1000, 4000, 16000] {
        for (name, law) in NAMES.iter().zip(LAWS) {
            let (run, lift) =
                watched("inputs/filling.toml", &[law, &format!("parameters.spheres={spheres}"), "time.end=2.5"]);
            println!(
                "| {spheres} | {name} | {} | {lift:.1e} | {} | {:.1} |",
                run.last("contacts"),
                run.unconverged,
                run.seconds
            );
        }
    }
}

/// Beverloo's law is W = C ρ √g (D − k d)^2.5, with ρ the bulk density. So W^0.4 is a straight line in D.
pub fn hopper() {
    const STEADY: f64 = 0.4;
    let rate = |(outlet, height): (f64, u32)| {
        let run = Run::whole(
            "inputs/hopper.toml",
            &[&format!("parameters.outlet={outlet}"), &format!("parameters.height={height}")],
        );
        let (mass, time) = (run.since("outlet.mass", STEADY), run.since("time", STEADY));
        let rate = (mass[mass.len() - 1] - mass[0]) / (time[time.len() - 1] - time[0]);
        println!("| {outlet} | {height} | {rate:.3} | {} | {:.0} |", run.unconverged, run.seconds);
        rate
    };
    header(&["Outlet (d)", "Fill height (d)", "Rate (kg/s)", "Unconverged steps", "Seconds"]);
    let outlets = [5.0, 6.5, 8.0];
    let roots = outlets.map(|outlet| rate((outlet, 18)).powf(0.4));
    rate((6.5, 36));
    let (slope, middle) = ((roots[2] - roots[0]) / (outlets[2] - outlets[0]), roots.iter().sum::<f64>() / 3.0);
    let miss = (0..3).map(|at| ((middle + slope * (outlets[at] - outlets[1])) / roots[at]).powf(2.5) - 1.0);
    let (diameter, bulk_density) = (0.01_f64, 0.59 * 2500.0);
    println!(
        "\nC = {:.2} and k = {:.2} fit the first three within {:.1}%",
        (slope / diameter).powf(2.5) / (bulk_density * 9.81_f64.sqrt()),
        outlets[1] - middle / slope,
        100.0 * miss.fold(0.0, |worst: f64, own| worst.max(own.abs()))
    );
}
