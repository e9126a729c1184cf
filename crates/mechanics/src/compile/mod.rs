//! From a spec to a model: checks its values, and resolves its names.

mod assemblies;
mod bodies;
mod bonds;
mod conditions;
mod contacts;
mod controls;
mod crowding;
mod extrusion;
mod fill;
mod fits;
mod flows;
mod footprint;
mod functions;
mod grips;
mod groups;
mod joint_laws;
mod joints;
mod materials;
mod merged_laws;
mod node_ties;
mod party;
mod piercing;
mod preloads;
mod regions;
mod rigid;
mod settings;
mod solids;
mod stages;
mod start;
mod structures;
mod supports;
mod ties;
mod windows;

pub use controls::{find_joints, restore_controls, set_drive, set_loads};
pub use settings::standalone_solver;

use crate::contact::ContactModel;
use crate::joint::{Loops, Mechanism};
use crate::model::{Controls, Index, Model, Procedure, Stage};
use crate::signal::Window;
use flexcone_cone::Solver;
use flexcone_spec::{self as spec, Checker, Fault, Spec, Tolerance};
use functions::Functions;
use joints::Parts;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Checks everything, and returns every fault that it can find.
pub fn compile(spec: &Spec) -> Result<Model, Vec<Fault>> {
    compiled(spec, false)
}

/// The same with the defaults that a run with checkpoints of format 1 began under.
pub fn in_first_format(spec: &Spec) -> Result<Model, Vec<Fault>> {
    let mut spec = spec.clone();
    spec.time.iter_mut().for_each(|time| (time.theta, time.accuracy) = (time.theta.or(Some(1.0)), None));
    spec.solver.tolerance =
        Some(Tolerance::Fixed(spec.solver.fixed_tolerance().unwrap_or(Solver::default().tolerance)));
    spec.solver.unconverged.get_or_insert("accept".into());
    compiled(&spec, true)
}

fn compiled(spec: &Spec, first_format: bool) -> Result<Model, Vec<Fault>> {
    Checker::run(|check| {
        let stages = stages::stages(check, spec);
        Compiler { spec, functions: Functions::new(spec, &stages, 0.0), first_format, warnings: spec.notes.clone() }
            .model(check)
    })
}

struct Compiler<'a> {
    spec: &'a Spec,
    functions: Functions<'a>,
    first_format: bool,
    warnings: Vec<String>,
}

impl Compiler<'_> {
    /// Each part needs those before it to be sound.
    fn model(mut self, check: &mut Checker) -> Option<Model> {
        let (spec, functions) = (self.spec, self.functions);
        let (gravity, Stage { step, theta, accuracy, .. }) =
            (check.vector("gravity", spec.gravity), functions.stages[0]);
        let steps = functions.stages.iter().map(|stage| stage.steps).fold(0, u64::saturating_add);
        let solver = settings::solver(&mut check.under("solver"), &spec.solver, Solver::default());
        let accepts_unconverged =
            check.under("solver").choice("unconverged", spec.solver.unconverged.as_deref(), &spec::Solver::UNCONVERGED);
        let (law, stabilization) = contacts::settings(&mut check.under("contact"), &spec.contact);
        settings::check_output(check, spec, steps, &solver);
        materials::check(&mut check.under("materials"), &spec.materials);
        let (Parts { bodies, mut joints, mut windows, couplings }, joint_index) =
            self.parts(check).filter(|_| check.clean())?;
        let mut bodies = groups::group(bodies, &joints, &couplings);
        for (body, load) in conditions::loads(check, &bodies, &spec.load, functions) {
            bodies.list[body].loads.push(load);
        }
        let (supports, named) = (supports::supports(check, &mut bodies, &spec.support, functions), joints.len());
        bodies.list.iter_mut().for_each(|body| body.suit_axes(functions.stages[0].procedure == Procedure::Static));
        let ties = self.ties(check, &bodies, &mut joints, &mut windows);
        let bodies = Arc::new(if ties.is_empty() {
            bodies
        } else {
            groups::group(ties::note_bonded(bodies.list, &ties), &joints, &couplings)
        });
        let lasting = (0..named)
            .filter(|&joint| windows[joint] == Window::ALWAYS)
            .map(|joint| &joints[joint])
            .collect::<Vec<_>>();
        let contact = contacts::model(&mut check.under("contact"), spec, &bodies, &lasting, law, stabilization);
        let (loops, tolerance) = (Loops::default(), solver.tolerance);
        let mut mechanism =
            Mechanism { bodies: Arc::clone(&bodies), joints, windows, since: 0, ties, couplings, loops, tolerance };
        let mut contact = ContactModel { accuracy, ..contact }.around(&mechanism);
        contact.fits = fits::fits(&mut check.under("contact"), &contact, &spec.contact.pair);
        let edges =
            supports.iter().map(|support| &support.window).chain(&mechanism.windows).flat_map(|window| window.steps);
        let changes = BTreeSet::from_iter(
            edges.chain(functions.stages.iter().map(|stage| stage.before)).filter(|&steps| steps < u64::MAX),
        );
        crowding::check(check, &contact, spec);
        if check.clean() {
            self.warnings.extend(piercing::warnings(&contact));
            self.warnings.extend(joints::far_joint(&bodies, mechanism.named()));
        }
        mechanism.loops = Loops::new(&mechanism);
        let mut model = Model {
            stages: functions.stages.into(),
            stage: 0,
            changes,
            since: 0,
            step,
            steps,
            theta,
            accuracy,
            chooses_tolerance: spec.solver.fixed_tolerance().is_none(),
            probes: conditions::probes(check, &mechanism, &joint_index, spec),
            joint_index,
            assembled: None,
            flows: flows::flows(check, &bodies, spec),
            first_format: self.first_format,
            warnings: self.warnings,
            spec: spec.clone(),
            gravity,
            solver,
            bodies,
            supports,
            mechanism,
            contact,
            accepts_unconverged,
        };
        check.clean().then(|| start::start(check, &mut model))??;
        let controls = Controls::new(&model);
        conditions::check_feedback(check, &model, controls.signals(&model));
        let is_linearized = model.stages.iter().any(Stage::finds_modes);
        if is_linearized && !controls.probes(&model).is_empty() {
            let remedy = "give a drive `stiffness` in their place";
            model
                .warnings
                .push(format!("modal and buckling stages take formulas that read probes as constant; {remedy}"));
        }
        Some(model)
    }

    /// The model's own bodies and joints, and those of its instances.
    fn parts(&mut self, check: &mut Checker) -> Option<(Parts, Index)> {
        let Spec { parts, instance, drive, .. } = self.spec;
        let count = parts.body_count() + instance.len();
        check.require("rigid", count > 0, "the model has no bodies; add a [[rigid]] or a [[solid]]");
        let mut whole = Parts { bodies: self.bodies(check, parts), ..Parts::default() };
        check.clean().then(|| self.place_instances(check, &mut whole))?;
        check.clean().then(|| self.add_fills(check, &mut whole.bodies))?;
        check.clean().then(|| whole.connect(check, parts, self.functions))?;
        let mut joined = whole.joints.iter().flat_map(|joint| &joint.markers).filter_map(|marker| marker.body);
        let present = joined.all(|body| whole.bodies[body].start.present);
        check.require("joint", present, "a `spare` copy cannot have a joint; name another body");
        check.clean().then_some(())?;
        let index = whole.joint_index();
        check.each("drive", drive, |check, named| {
            let drive = self.functions.drive(check, &named.drive);
            for &at in controls::find_drivable(check, &whole.joints, &index, &named.joint) {
                whole.joints[at].drive =
                    drive.as_ref().map(|drive| controls::fitted(drive, &whole.joints[at], self.first_format));
            }
        });
        for (joint, window) in whole.joints.iter_mut().zip(&whole.windows).filter(|(_, window)| window.from > 0.0) {
            let Functions { since, ramp, .. } = self.functions.from(window.from);
            joint.drive.iter_mut().for_each(|drive| (drive.since, drive.ramp) = (since, ramp));
        }
        Some((whole, index))
    }
}

/// A model of these rigid bodies over a rough floor, under unit gravity, and their states at time zero.
#[cfg(test)]
pub(crate) fn over_a_floor(bodies: &[serde_json::Value]) -> (Model, Vec<crate::body::CachedState>) {
    use serde_json::json;
    let floor = json!({ "name": "floor", "fixed": true, "shape": { "type": "plane", "normal": [0, 0, 1] } });
    let spec = json!({
        "format": 1, "gravity": [0, 0, -1], "time": { "step": 0.1, "end": 1 }, "contact": { "friction": 0.5 },
        "rigid": ([&[floor], bodies].concat()),
    });
    let model = compile(&serde_json::from_value(spec).unwrap()).unwrap();
    let states = model.bodies.iter().map(|body| crate::body::CachedState::new(&body.def, body.start.clone())).collect();
    (model, states)
}
