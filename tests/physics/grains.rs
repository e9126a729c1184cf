//! Many bodies: the matrix-free path, fills, sources and sinks.

use crate::scene::*;
use flexcone::{Body, Fill, Flow, Joint, ModelBuilder, Probe, Shape, Simulation, Zone};

/// A floor and four walls about the z axis, with the probe `bin`.
fn bin(step: f64, end: f64, half: f64) -> ModelBuilder {
    let wall = |[x, y]: [f64; 2]| Shape::plane([x, y, 0.0]).position([-half * x, -half * y, 0.0]);
    let shapes = [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]].map(wall).into_iter().chain([Shape::plane(Z)]);
    probed(space(step, end).gravity([0.0, 0.0, -G]), "bin", Body::compound("bin", shapes).fixed())
}

fn column(half: f64, from: f64, to: f64) -> Zone {
    Zone::cuboid([-half, -half, from], [half, half, to])
}

/// Balls of radius 0.05 and mass 0.1 that touch in a cubic lattice, in a bin that they fit.
fn lattice(end: f64, side: usize, layers: usize) -> ModelBuilder {
    let half = 0.05 * side as f64;
    let balls = ball("ball", 0.05, 0.1).position([0.05 - half, 0.05 - half, 0.05]);
    let balls = balls.repeat(side, [0.1, 0.0, 0.0]).repeat(side, [0.0, 0.1, 0.0]).repeat(layers, [0.0, 0.0, 0.1]);
    bin(0.01, end, half).body(balls)
}

#[test]
fn every_matrix_free_method_finds_the_forces_in_a_lattice() {
    for method in ["auto", "gauss-seidel", "jacobi", "apgd"] {
        for law in ["coulomb", "relaxed"] {
            let model =
                lattice(0.01, 8, 4).friction(0.3).law(law).method(method).max_iterations(20_000).tolerance(1e-7);
            let record = run(model, "factorizations");
            assert_eq!(record.last("factorizations"), 0.0, "{method}");
            near(record.last("bin.fz"), -25.6 * G, 1e-3);
            below(record.last("kinetic"), 1e-11);
        }
    }
}

#[test]
fn sweeps_and_factors_agree_on_bricks_that_slide_and_tip() {
    let pushed = |method: &str| {
        let bricks =
            block("brick", Kind::Rigid, [0.1, 0.2, 0.1], [1; 3]).position([0.0, 0.0, 0.05]).velocity([0.5, 0.2, 0.0]);
        let bricks = bricks.repeat(10, [0.1, 0.0, 0.0]).repeat(4, [0.03, 0.0, 0.1]).repeat(2, [0.0, 0.2, 0.0]);
        let model = earth(0.01, 0.02)
            .theta(1.0)
            .friction(0.3)
            .law("relaxed")
            .method(method)
            .max_iterations(20_000)
            .tolerance(1e-7);
        run(model.body(bricks).probe(Probe::body("top", "brick[39]")), "factorizations")
    };
    let (swept, factorized) = (pushed("apgd"), pushed("proximal-newton"));
    assert!(swept.highest("factorizations") == 0.0 && factorized.highest("factorizations") > 0.0);
    for column in ["top.vx", "top.vy", "top.vz", "top.wx", "top.wy", "top.wz"] {
        near(swept.last(column), factorized.last(column), 1e-4);
    }
}

#[test]
fn stiff_compliant_grains_store_no_energy_from_the_overlap_of_loose_solves() {
    let balls = ball("ball", 0.05, 1.0).fill(Fill::new(column(0.25, 0.0, 2.0), 150));
    let record = run(bin(0.01, 1.0, 0.25).friction(0.5).compliance(1e-11, 1e-3).body(balls), "elastic");
    // A blow that stops a ball from the full height within a step stores c F²/2 = 2e-6 J, and there are under 1,000 contacts.
    below(record.highest("elastic"), 1e-2);
}

#[test]
fn auto_factorizes_where_a_heavy_body_stalls_the_sweeps() {
    let lid = Body::rigid("lid", Shape::cuboid([0.78, 0.78, 0.1])).mass(1e7).position([0.0, 0.0, 0.45]);
    let record = run(probed(lattice(0.01, 8, 4).tolerance(1e-6), "lid", lid), "");
    assert!(record.last("factorizations") > 0.0);
    near(record.last("lid.fz") / (1e7 * G), 1.0, 1e-3);
    below(record.last("penetration"), 5e-5);
}

#[test]
fn a_solid_and_a_mechanism_rest_on_a_bed_that_is_swept() {
    let mat = block("mat", Kind::Rubber, [0.2, 0.2, 0.05], [2, 2, 1]).position([0.0, 0.0, 1.225]);
    let foot = Body::rigid("foot", Shape::cuboid([0.18, 0.18, 0.05])).mass(1.0).position([0.4, 0.4, 1.225]);
    let load = ball("load", 0.05, 2.0).position([0.4, 0.4, 1.5]);
    let model = probed(probed(lattice(0.1, 14, 12).tolerance(1e-5), "mat", mat), "foot", foot).body(load);
    let record =
        run(model.joint(Joint::new("leg", "fixed", "foot", "load").at([0.4, 0.4, 1.4])), "foot.fz mat.fz bin.fz");
    let mean = |column: &str| record.all(column)[1..].iter().sum::<f64>() / 10.0;
    near(mean("foot.fz"), 3.0 * G, 0.3);
    near(mean("mat.fz"), 2.0 * G, 0.3);
    near(mean("bin.fz"), -(235.2 + 5.0) * G, 1.0);
}

#[test]
fn a_bed_of_several_tiles_has_the_same_bits_on_any_number_of_threads() {
    let grains = ball("grain", 0.05, 0.1)
        .fill(Fill::new(column(0.5, 0.0, 9.0), 4000).scale(0.9, 1.0))
        .velocity([0.0, 0.0, -3.0]);
    let model =
        bin(0.02, 0.1, 0.5).friction(0.4).rolling_resistance(0.005).tolerance(1e-2).body(grains).build().unwrap();
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut simulation = Simulation::new(&model).unwrap();
            while !simulation.is_finished() {
                assert!(simulation.step().unwrap().converged());
            }
            simulation.contacts().map(|contact| contact.force).collect::<Vec<_>>()
        })
    });
    assert!(one.len() > 4000 && one == three);
}

#[test]
fn rolling_resistance_makes_a_heap() {
    let height = |resistance: f64| {
        let grains = ball("grain", 0.05, 0.1).fill(Fill::new(Zone::cylinder([0.0; 3], 0.35, 2.0), 200).scale(0.9, 1.1));
        let model = earth(0.01, 1.5).friction(0.8).rolling_resistance(resistance).tolerance(1e-3).body(grains);
        run(model, "").last("potential") / (20.0 * G)
    };
    below(height(0.0), 0.06);
    below(0.09, height(0.03));
}

#[test]
fn a_fill_has_the_stated_sizes_and_touches_nothing() {
    let masses = |fill: Fill| {
        let pillar = Body::rigid("pillar", Shape::cuboid([0.8, 0.8, 9.0])).fixed().rotation(Z, 30.0);
        let model =
            earth(0.01, 1.0).body(Body::rigid("die", Shape::cuboid([0.1; 3])).mass(1.0).fill(fill)).body(pillar);
        let simulation = Simulation::new(&model.build().unwrap()).unwrap();
        assert_eq!(simulation.value("penetration").unwrap(), 0.0);
        let dice: Vec<_> = (0..600).map(|copy| simulation.body(&format!("die[{copy}]")).unwrap()).collect();
        assert!(dice.iter().all(|die| die.position()[0].hypot(die.position()[1]) < 1.95 && die.position()[2] > 0.0));
        (dice.iter().map(|die| die.mass()).collect::<Vec<_>>(), dice[0].position())
    };
    let fill = Fill::new(Zone::cylinder([0.0, 0.0, -1.0], 2.0, 5.0), 600);
    let (even, place) = masses(fill.clone().scale(0.5, 1.5));
    near(even.iter().sum::<f64>() / 600.0, (1.5_f64.powi(4) - 0.5_f64.powi(4)) / 4.0, 1e-2);
    assert_eq!(place, masses(fill.clone().scale(0.5, 1.5)).1);
    assert_ne!(place, masses(fill.clone().scale(0.5, 1.5).seed(1)).1);
    let (graded, _) = masses(fill.grading(&[[0.8, 0.0], [1.0, 0.3], [1.4, 1.0]]));
    near(graded.iter().filter(|&&mass| mass < 1.0).sum::<f64>() / graded.iter().sum::<f64>(), 0.3, 1e-2);
}

#[test]
fn sources_keep_their_rate_and_sinks_count_what_they_take() {
    let flowing = |spare: usize, rate: f64| {
        let source = Flow::source("in", column(0.5, 1.0, 1.3), "drop", rate).velocity([0.0, 0.0, -2.0]).open(0.0, 1.0);
        let model = space(0.01, 2.0).body(ball("drop", 0.05, 0.25).fill(Fill::spares(spare)));
        run(model.flow(source).flow(Flow::sink("out", column(1.0, -1.0, 0.0))), "in.count out.count pz")
    };
    let steady = flowing(70, 100.0);
    assert_eq!([steady.at("in.count", 0.5), steady.last("in.count"), steady.last("in.blocked")], [50.0, 100.0, 0.0]);
    assert_eq!([steady.last("out.count"), steady.last("out.mass"), steady.last("kinetic")], [100.0, 25.0, 0.0]);
    near(steady.at("pz", 0.8), -0.5 * (80.0 - steady.at("out.count", 0.8)), 1e-12);
    let short = flowing(10, 100.0);
    assert_eq!([short.at("in.count", 0.4), short.last("in.count") + short.last("in.blocked")], [10.0, 100.0]);
    let crowded = flowing(400, 1e5);
    assert!(crowded.last("in.blocked") > 0.0 && crowded.highest("penetration") == 0.0);
}

#[test]
fn a_sink_takes_what_crosses_it_within_a_step() {
    // They fall by 1 in a step, and go aside by 0.5.
    let rain =
        ball("drop", 0.01, 1.0).position([-0.75, 0.0, 1.5]).velocity([5.0, 0.0, -10.0]).repeat(150, [0.0, 0.1, 0.0]);
    for (zone, count) in [(column(0.95, -0.01, 0.01), 10.0), (Zone::cylinder([0.0, 1.0, -0.01], 0.25, 0.02), 5.0)] {
        assert_eq!(run(space(0.1, 0.3).body(rain.clone()).flow(Flow::sink("out", zone)), "").last("out.count"), count);
    }
}

#[test]
fn a_source_that_falls_behind_says_so_once() {
    let model = space(0.1, 1.0).body(ball("drop", 0.05, 1.0).fill(Fill::spares(3)));
    let model = model.flow(Flow::source("in", column(1.0, 0.0, 1.0), "drop", 10.0)).build().unwrap();
    let mut simulation = Simulation::new(&model).unwrap();
    let warnings =
        Vec::from_iter((0..10).flat_map(|_| Vec::from_iter(simulation.step().unwrap().warnings().map(String::from))));
    assert!(warnings.len() == 1 && warnings[0].contains("`in` falls behind its rate at t = 0.4"), "{warnings:?}");
}

#[test]
fn a_deep_bed_lands_with_little_overlap_and_no_factor_of_the_whole() {
    let deck = concat!(env!("CARGO_MANIFEST_DIR"), "/inputs/hopper.toml");
    let model = flexcone::Model::from_deck(deck, &["parameters.height=36", "time.end=0.208"]).unwrap();
    let mut simulation = Simulation::new(&model).unwrap();
    while !simulation.is_finished() {
        assert!(simulation.step().unwrap().converged());
        let [overlap, contacts, factorizations] =
            ["penetration", "contacts", "factorizations"].map(|name| simulation.value(name).unwrap());
        // A few belong to small islands in the air.
        assert!(overlap < 0.01 * 0.005 && (contacts < 1e4 || factorizations < 20.0), "{overlap} {factorizations}");
    }
    assert!(simulation.value("contacts").unwrap() > 1e4);
}

#[test]
fn mistakes_in_fills_and_flows_are_explained() {
    let grain = || ball("grain", 0.05, 0.1);
    let zone = column(0.5, 0.0, 0.2);
    for (model, phrase) in [
        (earth(0.1, 1.0).body(grain().fill(Fill::new(zone, 500))), "the region has room for"),
        (earth(0.1, 1.0).body(grain().fill(Fill::new(column(-1.0, 0.0, 1.0), 5))), "`max` above `min`"),
        (earth(0.1, 1.0).body(grain().fill(Fill::spares(usize::MAX))), "use fewer"),
        (earth(0.1, 1.0).body(grain().position(Z).fill(Fill::new(zone, 5))), "places the copies itself"),
        (
            earth(0.1, 1.0).body(grain().fill(Fill::new(zone, 5).grading(&[[1.0, 0.0], [2.0, 0.9]]))),
            "rising from 0 to 1",
        ),
        (earth(0.1, 1.0).body(grain()).flow(Flow::source("in", zone, "grain", 1.0)), "no copies to bring in"),
        (earth(0.1, 1.0).body(grain()).flow(Flow::source("in", zone, "grian", 1.0)), "did you mean `grain`"),
        (earth(0.1, 1.0).body(grain()).flow(Flow::sink("out", zone).only("ground")), "free rigid body"),
        (earth(0.1, 1.0).stabilization("clamp"), "recovery_speed"),
        (earth(0.1, 1.0).compliance(1e-6, 0.0).restitution(0.5), "use `damping`"),
    ] {
        let message = model.build().unwrap_err().to_string();
        assert!(message.contains(phrase), "{message}");
    }
}
