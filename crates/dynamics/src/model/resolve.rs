//! From a description to a model: checks the settings, and ties names to bodies.

use super::controls::find_drivable;
use super::faults::Checker;
use super::groups::Groups;
use super::joints::{Mechanism, control};
use super::solver::{LAWS, UNCONVERGED};
use super::{Fault, Model, ModelBuilder, attach, bodies, gates, merged_laws};
use crate::constants::{DEFAULT_ACCURACY, EXACT_TOLERANCE, GRAIN_LAXITY};
use crate::contact::Role;
use crate::joint::{Loops, Pin};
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
            theta: self.theta.map(|theta| check.under("time").between("theta", theta, 0.5, 1.0)),
            accuracy: self.accuracy.unwrap_or(DEFAULT_ACCURACY),
            chooses_tolerance: self.solver.tolerance.is_none(),
            solver: self.solver.resolve(&mut check.under("solver"), Solver::default()),
            accepts_unconverged: check.under("solver").choice("unconverged", self.unconverged.as_deref(), &UNCONVERGED),
            export: self.export.clone(),
            law: check.under("contact").choice("law", self.law.as_deref(), &LAWS),
            interface: self.interface(&mut check.under("contact")),
            stabilization: self.stabilization(&mut check.under("contact")),
            laxity: self
                .solver
                .tolerance
                .map_or(1.0, |tolerance| (tolerance / EXACT_TOLERANCE).sqrt().clamp(1.0, GRAIN_LAXITY)),
            output: self.output.checked(&mut check.under("output")),
            bodies: Vec::new(),
            by_name: Vec::new(),
            roles: Vec::new(),
            loose: Vec::new(),
            groups: Groups::default(),
            has_groups: false,
            gates: Vec::new(),
            joints: Vec::new(),
            couplings: Vec::new(),
            loops: Loops::default(),
            jointed: Vec::new(),
            supports: Vec::new(),
            materials: self.materials.iter().map(|(name, _)| name.clone()).collect(),
            warnings: self.notes.clone(),
            probes: Vec::new(),
            overrides: Vec::new(),
            source: self.clone(),
        };
        self.check_accuracy(&mut check.under("time"));
        if check.clean() {
            self.export.check(&mut check.under("export"), model.steps);
            self.check_method(&mut check.under("solver"), &model);
        }
        check.require(
            "rigid",
            self.bodies.len() + self.instances.len() > 0,
            "the model has no bodies; add a [[rigid]] or a [[solid]]",
        );
        bodies::check_materials(&mut check.under("materials"), &self.materials);
        self.assemble(check, &mut model);
        if check.clean() {
            model.index_bodies();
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

    fn check_accuracy(&self, check: &mut Checker) {
        let Some(accuracy) = self.accuracy else { return };
        check.number("accuracy", accuracy, accuracy > 0.0 && accuracy <= 0.1, "above 0 and at most 0.1");
        let both = "`theta` selects fixed steps, with no control of the error; remove `theta`, or remove `accuracy`";
        check.require("accuracy", self.theta.is_none(), both);
    }

    fn check_method(&self, check: &mut Checker, model: &Model) {
        let frictions = self.pairs.iter().filter_map(|pair| pair.options.friction).chain(self.contact.friction);
        if let Some(refusal) = model.solver.method.refusal_of_friction().filter(|_| frictions.sum::<f64>() > 0.0) {
            check.fault("method", format!("the model has friction, and this method {refusal}"));
        }
    }

    /// Gives the model its bodies and joints: its own, and those of its instances.
    fn assemble(&self, check: &mut Checker, model: &mut Model) {
        let (first, bodies) = (model.first_sample(), bodies::instances(check, &self.bodies, self, &mut model.warnings));
        let mut whole = Mechanism { bodies, ..Default::default() };
        if check.clean() {
            self.place_instances(check, &mut whole, first, &mut model.warnings);
        }
        if check.clean() {
            bodies::add_fills(check, self, &mut whole.bodies, &mut model.warnings);
        }
        if check.clean() {
            whole.connect(check, &self.joints, &self.couplings, first);
            let mut mounts = whole.joints.iter().flat_map(|pin| &pin.mounts).filter_map(|mount| mount.body);
            let present = mounts.all(|body| whole.bodies[body].start.present);
            check.require("joint", present, "a `spare` copy cannot have a joint; name another body");
        }
        for (index, (joint, drive)) in self.drives.iter().enumerate() {
            if check.clean() {
                let mut table = check.under("drive");
                let check = &mut table.under(index);
                let control = control(check, drive, first, (0.0, 0.0));
                find_drivable(check, &whole.joints, joint)
                    .into_iter()
                    .for_each(|at| whole.joints[at].drive.clone_from(&control));
            }
        }
        Mechanism { bodies: model.bodies, joints: model.joints, couplings: model.couplings } = whole;
        let pair = |pin: &Pin| Some([pin.mounts[0].body?, pin.mounts[1].body?]).map(|[a, b]| [a.min(b), a.max(b)]);
        model.jointed = model.joints.iter().filter(|pin| pin.design.kind.excludes_contact()).filter_map(pair).collect();
        model.jointed.sort_unstable();
        model.loops = if check.clean() { Loops::new(model) } else { Loops::default() };
    }

    fn attach(&self, check: &mut Checker, model: &mut Model) {
        for (index, load) in self.loads.iter().enumerate() {
            let found = attach::load(&mut check.under("load").under(index), model, load, model.first_sample());
            found.into_iter().for_each(|(body, applied)| model.bodies[body].loads.push(applied));
        }
        attach::add_supports(&mut check.under("support"), model, &self.supports);
        for (index, probe) in self.probes.iter().enumerate() {
            attach::add_probe(&mut check.under("probe").under(index), model, &self.supports, probe);
        }
        let contact = &mut check.under("contact");
        model.overrides = self.overrides(&mut contact.under("pair"), model);
        if contact.clean() {
            merged_laws::check(contact, model, &self.contact);
        }
        model.gates = gates::gates(check, model, &self.flows);
    }
}

impl Model {
    fn index_bodies(&mut self) {
        let bodies = &self.bodies;
        self.by_name = (0..bodies.len()).collect();
        self.by_name.sort_by_key(|&body| &bodies[body].name);
        self.roles = bodies.iter().map(|body| Role::of(&body.form, body.carried)).collect();
        self.loose = bodies.iter().map(|body| body.form.inertia.is_some() && body.form.solid.is_none()).collect();
        self.joints
            .iter()
            .flat_map(|pin| &pin.mounts)
            .filter_map(|mount| mount.body)
            .for_each(|body| self.loose[body] = false);
        self.groups = Groups::new(self);
        self.has_groups = self.bodies.iter().any(|body| body.group.is_some());
    }
}
