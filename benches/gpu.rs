//! The tables of docs/grains.md: `cargo bench --bench gpu [-- pebbles crystal]`, from the project's root.

use flexcone_analysis::Simulation;
use flexcone_gpu::Gpu;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

/// The steps after which the pebbles have landed.
const LANDING: usize = 50;

fn start(deck: &str, device: &str, settings: &[String], saved: Option<&[u8]>) -> Simulation {
    let fixed = ["time.theta=1".into(), format!("solver.device=\"{device}\"")];
    let model = flexcone_io::read_deck(Path::new(deck), &[&fixed, settings].concat()).unwrap();
    let mut simulation = Simulation::new(Arc::new(model)).unwrap();
    saved.into_iter().for_each(|saved| simulation.restore(saved).unwrap());
    simulation
}

/// Means over some steps, each with its row of the history.
struct Figures {
    seconds: f64,
    error: f64,
}

/// Takes one step that is not timed, which uploads the bed, and then prints a row for the next few.
fn measure(simulation: &mut Simulation, label: &str, steps: u32, radius: f64) -> Figures {
    simulation.step().unwrap();
    let (before, started, mut sums) = (simulation.phases(), Instant::now(), [0.0; 4]);
    for _ in 0..steps {
        let report = simulation.step().unwrap();
        std::hint::black_box(simulation.history_row());
        assert_eq!(simulation.has_a_bed_on_the_device(), simulation.model().spec.solver.uses_a_gpu());
        let values =
            [report.error, simulation.penetration(), report.newton_iterations as f64, report.iterations as f64];
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
    }
    let (seconds, after) = (started.elapsed().as_secs_f64() / f64::from(steps), simulation.phases());
    let [error, overlap, solves, _] = sums.map(|sum| sum / f64::from(steps));
    let [collision, solver] =
        [after.collision - before.collision, after.solver - before.solver].map(|sum| sum / f64::from(steps));
    println!(
        "| {label} | {} | {} | {} | {solves:.1} | {error:.1e} | {:.1e} | {seconds:.4} | {collision:.4} | {solver:.4} |",
        simulation.model().dofs() / 6,
        simulation.contact_results().len(),
        8 * simulation.model().solver.max_iterations,
        overlap / radius,
    );
    Figures { seconds, error }
}

fn header() {
    let columns = "Device | Spheres | Contacts | Budget | Solves | Error | Overlap over radius | Seconds for a step | Collision | Solver";
    println!("\n| {columns} |\n{}|", "|---".repeat(10));
}

fn on_one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(work)
}

/// Both devices take the same steps from the state in which the pebbles have landed. The GPU's budget of sweeps rises
/// until its error is no larger.
fn race(pebbles: usize) -> Simulation {
    let (deck, size) = ("inputs/pebble-bed.toml", format!("parameters.pebbles={pebbles}"));
    let budgeted = |budget: usize| {
        let clamped = ["contact.stabilization=\"clamp\"", "contact.recovery_speed=0.05"].map(String::from);
        [&clamped[..], &[size.clone(), format!("solver.max_iterations={budget}")]].concat()
    };
    let mut landing = start(deck, "gpu", &budgeted(12), None);
    (0..LANDING).for_each(|_| _ = landing.step().unwrap());
    let saved = landing.save();
    let landed = |device: &str, budget: usize| start(deck, device, &budgeted(budget), Some(&saved));
    let timed = |simulation: &mut Simulation, label: &str| on_one_thread(|| measure(simulation, label, 3, 0.03));
    let mut simulation = landed("cpu", 6);
    let cpu = timed(&mut simulation, "CPU, one thread");
    for budget in [6, 9, 12, 18, 24, 36, 48, 96, 192] {
        drop(simulation);
        simulation = landed("gpu", budget);
        let gpu = timed(&mut simulation, "GPU");
        if gpu.error <= cpu.error.max(1e-3) {
            println!(
                "\nAt no larger an error, or within the tolerance, the GPU is {:.1} times as fast.",
                cpu.seconds / gpu.seconds
            );
            return simulation;
        }
    }
    println!("\nThe GPU did not reach the CPU's error.");
    simulation
}

fn sweeps(simulation: &mut Simulation, bandwidth: f64) {
    let (seconds, bytes) = simulation.time_a_sweep(50).expect("the bed is on the device").unwrap();
    let rate = bytes as f64 / seconds;
    let (milliseconds, megabytes, share) = (1e3 * seconds, bytes as f64 / 1e6, 100.0 * rate / bandwidth);
    println!(
        "A sweep takes {milliseconds:.3} ms and moves {megabytes:.0} MB: {:.0} GB/s, {share:.0}% of a copy's.",
        rate / 1e9
    );
}

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let wants = |name: &str| chosen.is_empty() || chosen.iter().any(|choice| choice == name);
    let gpu = match Gpu::shared() {
        Ok(gpu) => gpu,
        Err(error) => return println!("Not measured: {error}."),
    };
    let (pebbles, cells, bytes) = if gpu.is_software() { (3000, 8, 1 << 24) } else { (170_000, 76, 1 << 30) };
    let bandwidth = flexcone_gpu::bandwidth(Arc::clone(&gpu), bytes).unwrap();
    println!("{}: a copy reads and writes {:.0} GB/s.", gpu.name(), bandwidth / 1e9);
    if gpu.is_software() {
        println!("It is a software adapter, so the scenes are small, and the figures say nothing of a GPU.");
    }
    if wants("pebbles") {
        header();
        sweeps(&mut race(pebbles), bandwidth);
    }
    if wants("crystal") {
        header();
        let settings = [format!("parameters.cells={cells}"), "solver.max_iterations=12".into()];
        let crystal = |device: &str| start("benches/decks/crystal.toml", device, &settings, None);
        let mut simulation = crystal("gpu");
        measure(&mut simulation, "GPU", 2, 1.0);
        sweeps(&mut simulation, bandwidth);
        drop(simulation);
        on_one_thread(|| measure(&mut crystal("cpu"), "CPU, one thread", 1, 1.0));
    }
}
