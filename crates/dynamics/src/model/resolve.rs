//! From a description to a model: checks the settings, and ties names to bodies.

use super::faults::Checker;
use super::solver::LAWS;
use super::{
    Applied, ContactPair, Fault, Gauge, Instance, Interface, Load, Model, ModelBuilder, Override, Probe, bodies,
};
use crate::Vec3;
use crate::body::Site;
use flexcone_solver::Solver;

const MOST_STEPS: f64 = 1e10;

impl ModelBuilder {
    /// Checks everything, and returns every fault that it can find.
    pub fn build(&self) -> Result<Model, Vec<Fault>> {
        let mut faults = Vec::new();
        let check = &mut Checker::new(&mut faults);
        let mut model = Model {
            gravity: check.vector("gravity", self.gravity),
            step: self.step,
            steps: self.count_steps(&mut check.under("time")),
            theta: check.under("time").between("theta", self.theta.unwrap_or(1.0), 0.5, 1.0),
            solver: self.solver.resolve(&mut check.under("solver"), Solver::default()),
            export: self.export.clone(),
            law: check.under("contact").choice("law", self.law.as_deref(), &LAWS),
            interface: interface(&mut check.under("contact"), self.friction, self.restitution),
            frame_interval: self.frame_interval.map(|every| check.under("output").positive("every", every)),
            bodies: Vec::new(),
            indices: Default::default(),
            probes: Vec::new(),
            overrides: Vec::new(),
        };
        if check.clean() {
            self.export.check(&mut check.under("export"), model.steps);
            self.check_method(&mut check.under("solver"), &model);
        }
        check.require("rigid", !self.bodies.is_empty(), "the model has no bodies; add a [[rigid]] or a [[solid]]");
        bodies::check_materials(&mut check.under("materials"), &self.materials);
        model.bodies = bodies::instances(check, &self.bodies, &self.materials);
        if check.clean() {
            model.indices = model.bodies.iter().enumerate().map(|(index, body)| (body.name.clone(), index)).collect();
            self.attach(check, &mut model);
        }
        if faults.is_empty() { Ok(model) } else { Err(faults) }
    }

    fn count_steps(&self, check: &mut Checker) -> u64 {
        let ratio = check.positive("end", self.end) / check.positive("step", self.step);
        if check.clean() && ratio > MOST_STEPS {
            check.fault("step", format!("makes {ratio:.1e} steps, and a run may have {MOST_STEPS:e}; lengthen it"));
        }
        (ratio * (1.0 - 1e-12)).ceil() as u64
    }

    fn check_method(&self, check: &mut Checker, model: &Model) {
        let frictions = self.pairs.iter().filter_map(|pair| pair.friction).chain([self.friction]);
        if let Some(refusal) = model.solver.method.refusal_of_friction().filter(|_| frictions.sum::<f64>() > 0.0) {
            check.fault("method", format!("the model has friction, and this method {refusal}"));
        }
    }

    fn attach(&self, check: &mut Checker, model: &mut Model) {
        for (index, load) in self.loads.iter().enumerate() {
            add_load(&mut check.under("load").under(index), model, load);
        }
        for (index, probe) in self.probes.iter().enumerate() {
            add_probe(&mut check.under("probe").under(index), model, probe);
        }
        for of_materials in [true, false] {
            for (index, pair) in self.pairs.iter().enumerate().filter(|(_, pair)| pair.of_materials == of_materials) {
                self.add_pair(&mut check.under("contact").under("pair").under(index), model, pair);
            }
        }
    }

    fn add_pair(&self, check: &mut Checker, model: &mut Model, pair: &ContactPair) {
        interface(check, pair.friction.unwrap_or(0.0), pair.restitution.unwrap_or(0.0));
        check.require(
            "friction",
            pair.friction.or(pair.restitution).is_some(),
            "a pair needs `friction` or `restitution`",
        );
        let sides = pair.names.each_ref().map(|name| {
            let covers = |body: &Instance| match pair.of_materials {
                true => body.material.as_ref() == Some(name),
                false => body.name == *name || body.family == *name,
            };
            let side: Vec<usize> = (0..model.bodies.len()).filter(|&index| covers(&model.bodies[index])).collect();
            let materials = self.materials.iter().map(|(name, _)| name.as_str());
            if pair.of_materials && materials.clone().all(|known| known != name) {
                check.unknown("materials", "material", name, materials);
            } else if !pair.of_materials && side.is_empty() {
                check.unknown("bodies", "body", name, model.bodies.iter().map(|body| body.name.as_str()));
            }
            side
        });
        model.overrides.push(Override { sides, friction: pair.friction, restitution: pair.restitution });
    }
}

fn interface(check: &mut Checker, friction: f64, restitution: f64) -> Interface {
    Interface {
        friction: check.not_negative("friction", friction),
        restitution: check.between("restitution", restitution, 0.0, 1.0),
    }
}

fn find_body(check: &mut Checker, model: &Model, name: &str) -> Option<usize> {
    let found = model.body_index(name);
    if found.is_none() {
        check.unknown("body", "body", name, model.bodies.iter().map(|body| body.name.as_str()));
    }
    found
}

fn find_site(check: &mut Checker, body: &Instance, at: [f64; 3]) -> Option<Site> {
    let local = body.start.rotation.inverse() * (check.vector("at", at) - body.start.centre);
    let site = Site::new(&body.form, local);
    if site.is_none() && check.clean() {
        check.fault(
            "at",
            format!("lies outside the solid `{}`; give a point of it, in world axes at time zero", body.name),
        );
    }
    site
}

fn add_load(check: &mut Checker, model: &mut Model, load: &Load) {
    let value = check.vector(if load.is_torque { "torque" } else { "force" }, load.value);
    let Some(index) = find_body(check, model, &load.body) else { return };
    let body = &mut model.bodies[index];
    let site = load.at.and_then(|at| find_site(check, body, at));
    check.require("body", body.form.inertia.is_some(), "is fixed, so a load on it would do nothing");
    let whole = !load.is_torque || load.at.is_none() || body.form.solid.is_none();
    check.require("at", whole, "a point of a solid cannot carry a torque; remove `at`, or use two forces");
    let (force, torque) = if load.is_torque { (Vec3::zeros(), value) } else { (value, Vec3::zeros()) };
    body.loads.push(Applied { force, torque, site });
}

fn add_probe(check: &mut Checker, model: &mut Model, probe: &Probe) {
    check.name(&probe.name);
    if model.probes.iter().any(|other| other.name == probe.name) {
        check.fault("name", format!("two probes are named `{}`; rename one", probe.name));
    }
    let Some(index) = find_body(check, model, &probe.body) else { return };
    let body = &model.bodies[index];
    let site = match probe.at.or(body.form.inertia.is_none().then_some(body.origin.into())) {
        Some(at) => find_site(check, body, at),
        None => Some(Site::default()),
    };
    model.probes.extend(site.map(|site| Gauge { name: probe.name.clone(), body: index, site }));
}
