//! One free body during one step.
//!
//! The unknown y is the mean velocity θv⁺ + (1 − θ)v. It satisfies M(y − v) = θ(h f(y) + DP). The frame turns freely
//! with the body's angular momentum before and after the impulses act, so a rigid turn of any size strains nothing.
//! H linearizes f, and further iterations remove what that leaves out.

use super::dirichlet_step::DirichletStep;
use super::geometric_stiffness::GeometricStiffness;
use super::initial::{self, Tightening};
use super::loads::Loads;
use super::rotation::free_turn;
use super::unstrained::Unstrained;
use super::{
    ANGULAR, Assembler, Body, BodyDef, BodyState, CachedState, DeformedShape, Dirichlet, LINEAR, Load, NODES, Rocking,
    Setting, Solid, StepHistory, Support,
};
use crate::constants::{LEAST_SWING, LEAST_SWING_IN_CONTACT};
use crate::integrator::Weights;
use crate::{Mat3, StepError, Vec3};
use flexcone_cone::Term;
use flexcone_element::{Blend, Deformations, Internal, Tangent};
use flexcone_sparse::{Block, Error, Symmetry};
use std::sync::Arc;

pub struct Motion<'a> {
    pub(super) def: &'a BodyDef,
    pub start: &'a CachedState,
    pub(super) h: f64,
    pub(super) kick: &'a CachedState,
    pub(super) past: Option<&'a StepHistory>,
    pub(super) weights: Weights,
    /// The change of strain that the scheme does not damp; empty for none.
    pub(super) expected: Vec<Mat3>,
    /// From which the stresses at the end follow, and the bolts whose lengths are unknown.
    pub(super) internal: Internal,
    pub(super) tightenings: Vec<Tightening>,
    /// The model's.
    pub(super) tolerance: f64,
    pub(super) accuracy: f64,
    /// v
    pub initial: Vec<Vec3>,
    pub(super) loads: Loads<'a>,
    pub(super) dirichlet_step: Option<DirichletStep<'a>>,
    /// The impulses of drives by force; empty if there are none.
    pub(super) pushed: Vec<Vec3>,
    pub(super) geometric: GeometricStiffness,
    pub(super) rockings: Vec<Rocking>,
    /// The factor on its mass in its equations, and that in H.
    pub(super) inertia: f64,
    pub mass_scale: f64,
    pub block: Arc<Block>,
    /// Where `block` comes from, if it was not assembled for this step.
    pub(super) unstrained: Option<Arc<Unstrained>>,
    /// Whether H leaves out the softening by stress, under which the body would buckle without its contacts.
    pub(super) stiffened: bool,
    /// Whether it did not at the start, and has since.
    pub has_softened: bool,
    /// The shape at which H was assembled, and the y and shape about which f was linearized.
    pub(super) assembled_at: Arc<DeformedShape>,
    pub(super) base: Vec<Vec3>,
    pub(super) base_shape: Arc<DeformedShape>,
    /// The residual there, if the solid is plastic.
    pub(super) base_residual: Vec<Vec3>,
    /// Whether H is that of the last step's flow, which has yet to prove right.
    pub(super) has_resumed: bool,
    /// y without contact, in the present linearization.
    pub free: Vec<Vec3>,
    /// y in mean axes, and where it leads.
    pub mean: Vec<Vec3>,
    pub end: CachedState,
    /// y as the last solve had it, for as long as that linearization stands. Empty if it moves all points as `mean` does.
    pub solved: Vec<Vec3>,
    /// The energy of the residual at each correction so far.
    pub(super) residual_energies: Vec<f64>,
    /// The last residual over the elastic response, or zero if it was small enough.
    pub(super) unsettled: f64,
    /// Whether the last correction of a beam or a shell was taken only in part, and the rows that H has springs along.
    pub(super) is_cut_short: bool,
    pub(super) anchors: Vec<Vec<Term>>,
}

impl<'a> Motion<'a> {
    /// `None` for a fixed body, or one that is absent.
    pub fn new(
        body: &'a Body,
        loads: &'a [Load],
        supports: &[Support],
        rockings: Vec<Rocking>,
        setting: Setting<'a>,
    ) -> Result<Option<Self>, StepError> {
        let Setting { start, kick, past, weights, span, tolerance, accuracy, mass_scale, .. } = setting;
        let Some(inertia) = body.def.inertia.as_ref().filter(|_| start.state.present) else { return Ok(None) };
        let dirichlet = body.dirichlet.as_ref();
        let initial = dirichlet.map_or_else(|| kick.velocities(), |dirichlet| dirichlet.velocities(start));
        let dirichlet_step =
            dirichlet.map(|held| DirichletStep::new(supports, held, &start.axes, &initial, weights.implicit, span));
        let remembered = past.filter(|_| weights.predicts_strain());
        // The first guess keeps the shape, which is safe however stiff the body is.
        let mut mean = initial.clone();
        mean[NODES..].fill(Vec3::zeros());
        let begun = body.def.solid.as_ref().map(|solid| initial::begin(solid, &start.shape, span));
        let (internal, tightenings) = begun.transpose()?.unwrap_or_default();
        let is_heated = start.state.internal.as_ref().map_or(0.0, |own| own.temperature) != internal.temperature;
        let mut motion = Self {
            def: &body.def,
            start,
            h: span.h,
            kick,
            past,
            weights,
            expected: remembered.map_or_else(Vec::new, |past| past.expected_strains(span.h)),
            internal,
            tightenings,
            tolerance,
            accuracy,
            initial,
            loads: Loads::new(loads, dirichlet.is_none(), setting)?,
            pushed: Vec::new(),
            geometric: GeometricStiffness::default(),
            rockings,
            dirichlet_step: dirichlet_step.transpose()?,
            inertia: setting.inertia,
            mass_scale,
            block: Arc::clone(&inertia.block),
            assembled_at: Arc::clone(&start.shape),
            base: Vec::new(),
            base_shape: Arc::clone(&start.shape),
            base_residual: Vec::new(),
            has_resumed: false,
            free: Vec::new(),
            mean,
            end: start.clone(),
            solved: Vec::new(),
            residual_energies: Vec::new(),
            unsettled: 0.0,
            is_cut_short: false,
            anchors: Vec::new(),
            unstrained: None,
            stiffened: false,
            has_softened: false,
        };
        if is_heated || !motion.resume_flow()? {
            motion.assemble_at_start()?;
            if is_heated {
                motion.restrain();
            }
            motion.predict(motion.residual());
        }
        motion.has_softened = false;
        Ok(Some(motion))
    }

    pub(super) fn dirichlet(&self) -> Option<&'a Dirichlet> {
        self.dirichlet_step.as_ref().map(|dirichlet_step| dirichlet_step.dirichlet)
    }

    pub(super) fn assemble_at_start(&mut self) -> Result<(), Error> {
        if self.def.solid.is_none() && self.mass_scale > 1.0 {
            return self.assemble_rigid();
        }
        let shape = &self.start.shape;
        let plain = self.dirichlet_step.is_none()
            && self.loads.are_dead()
            && self.rockings.is_empty()
            && Unstrained::serves(shape, self.tolerance);
        let Some(solid) = self.def.solid.as_ref().filter(|_| plain) else {
            return self.assemble(&shape.deformations, Symmetry::Symmetric);
        };
        let shared = Unstrained::of(self.def, solid, self.tangent(solid))?;
        (self.block, self.assembled_at) = (Arc::clone(&shared.block), Arc::clone(&shared.shape));
        self.unstrained = Some(shared);
        Ok(())
    }

    fn tangent(&self, solid: &Solid) -> Tangent {
        let (mass, stiffness) = (
            1.0 + self.weights.implicit * self.h * solid.mass_damping / self.inertia,
            self.weights.implicit * self.h * self.h,
        );
        Tangent { mass: mass * self.mass_scale, stiffness, blend: self.blend(), tension_only: false }
    }

    /// H = (1 + θhα) M + θh ((θ + ν)h + β) K + θ²h² (K_g + K_p), at the present end of the step.
    /// `symmetry` is that which the loads' stiffness K_p is given.
    pub(super) fn assemble(&mut self, end: &Deformations, symmetry: Symmetry) -> Result<(), Error> {
        let Some(solid) = &self.def.solid else { return Ok(()) };
        // The old factor goes first, since factors take most of the memory.
        self.def.inertia.iter().for_each(|inertia| self.block = Arc::clone(&inertia.block));
        self.unstrained = None;
        let block = |tension_only: bool| {
            let factors = Tangent { tension_only, ..self.tangent(solid) };
            let mut matrix = Assembler::new(solid, &self.start.shape, end, factors);
            self.add_rocking_stiffness(&mut matrix);
            if !tension_only {
                self.loads.add_stiffness(&mut matrix, self.shapes(), factors.stiffness, symmetry);
                self.anchors.iter().for_each(|terms| matrix.add_anchor(terms));
            }
            matrix.finish(self.dirichlet(), self.tolerance)
        };
        let exact = block(false).ok().filter(|(block, _)| block.is_positive());
        let stiffened = exact.is_none();
        let (block, held_rows) = exact.map_or_else(|| block(true), Ok)?;
        self.has_softened |= stiffened && !self.stiffened;
        (self.block, self.stiffened, self.assembled_at) = (block, stiffened, Arc::clone(&self.end.shape));
        if let Some(dirichlet_step) = &mut self.dirichlet_step {
            dirichlet_step.rows = held_rows;
        }
        Ok(())
    }

    pub(super) fn blend(&self) -> Blend {
        Blend { implicit: self.weights.implicit, rate: self.h.recip(), damping: self.weights.damping }
    }

    pub(super) fn shapes(&self) -> [&DeformedShape; 2] {
        [&self.start.shape, &self.end.shape]
    }

    pub(super) fn deformations(&self) -> [&Deformations; 2] {
        self.shapes().map(|shape| &shape.deformations)
    }

    /// Takes a Newton step without contact from the present y.
    pub(super) fn predict(&mut self, mut residual: Vec<Vec3>) {
        if self.def.solid.as_ref().is_some_and(|solid| solid.elements.is_plastic()) {
            self.base_residual.clone_from(&residual);
        }
        match &self.dirichlet_step {
            Some(dirichlet_step) => dirichlet_step.solve(&self.mean, &mut residual, |free| self.block.solve(free)),
            None => self.block.solve(&mut residual),
        }
        self.solved.clear();
        (self.base, self.base_shape) = (self.mean.clone(), Arc::clone(&self.end.shape));
        self.free = self.mean.iter().zip(&residual).map(|(y, change)| y + change).collect();
    }

    /// y with the contacts' share θH⁻¹DP (empty if there is none), in mean axes.
    pub fn with_response(&self, response: &[Vec3]) -> Vec<Vec3> {
        let mut change: Vec<Vec3> = self.free.iter().zip(&self.base).map(|(free, base)| free - base).collect();
        change.iter_mut().zip(response).for_each(|(change, response)| *change += response);
        self.base.iter().zip(self.in_mean_axes(change)).map(|(base, change)| base + change).collect()
    }

    pub(super) fn in_mean_axes(&self, change: Vec<Vec3>) -> Vec<Vec3> {
        match self.dirichlet().zip(self.def.solid.as_ref()) {
            Some((dirichlet, solid)) => dirichlet.in_mean_axes(solid, change),
            None => {
                let impulse = self.unstrained.as_ref().map(|shared| shared.angular_impulse(&change));
                let mut change = self.start.shape.in_mean_axes(self.def, change, &self.assembled_at);
                // The inertia at rest would lose angular momentum in proportion to the distortion.
                impulse.into_iter().for_each(|impulse| change[ANGULAR] = self.start.shape.inverse_inertia * impulse);
                change
            }
        }
    }

    /// Moves the body with the contacts' share θH⁻¹DP.
    pub fn respond(&mut self, response: &[Vec3]) {
        let mean = self.trusted(self.with_response(response));
        self.advance(mean);
        // The mean axes take a rigid turn out of w at H's shape, and ω turns that of the start, so points move otherwise.
        if self.dirichlet_step.is_none() && !self.is_cut_short && !Arc::ptr_eq(&self.assembled_at, &self.start.shape) {
            self.solved.extend(self.free.iter().zip(response).map(|(free, response)| free + response));
        }
    }

    /// Moves the body with the mean velocity y.
    pub fn advance(&mut self, mean: Vec<Vec3>) {
        self.end = match self.def.solid.as_ref().filter(|_| self.dirichlet_step.is_some()) {
            Some(solid) => {
                let moved = Dirichlet::moved(solid, self.start, &mean, self.h);
                CachedState::new(self.def, BodyState { internal: self.kept_internal(), ..moved })
            }
            None => self.floated(&mean),
        };
        self.mean = mean;
        self.solved.clear();
        self.extrapolate_velocities();
    }

    fn floated(&self, mean: &[Vec3]) -> CachedState {
        let (start, h) = (&self.start.state, self.h);
        let displacements: Vec<Vec3> = start.displacements.iter().zip(&mean[NODES..]).map(|(u, w)| u + w * h).collect();
        let shape = match self.def.solid {
            Some(_) => Arc::new(DeformedShape::from_internal(self.def, &displacements, Some(&self.internal))),
            None => Arc::clone(&self.start.shape),
        };
        // Over the whole step it turns with the mean of its two inertias.
        let (first, left) = (self.start.shape.inertia, 1.0 - self.weights.lead);
        let inertia = first + (shape.inertia - first) / (2.0 * left);
        let turn = free_turn(&inertia, first * self.drifting_spin(mean), left * h, self.accuracy);
        let mut rotation = self.kick.state.rotation * turn;
        rotation.renormalize();
        let velocity = start.velocity + self.kick.axes * (mean[LINEAR] - self.initial[LINEAR]);
        let centre = start.centre + velocity * h;
        let (elastic_velocities, internal) = (Vec::new(), self.kept_internal());
        let state = BodyState { centre, rotation, displacements, elastic_velocities, internal, ..*start };
        CachedState::with_shape(self.def, state, shape)
    }

    /// The torque of a force at a point is explicit, so the step must resolve any swing that it causes.
    pub fn swings_too_fast(&self, in_contact: bool) -> bool {
        self.loads.stiffness > 1.0
            && self.h * self.mean[ANGULAR].norm() > (if in_contact { LEAST_SWING_IN_CONTACT } else { LEAST_SWING })
    }

    /// That of its supports against its inertia, where they end with velocities that the scheme would not give them.
    pub fn jump_work(&self) -> f64 {
        let slips = || self.dirichlet_step.iter().flat_map(DirichletStep::slips);
        if slips().all(|(_, slip)| *slip == Vec3::zeros()) {
            return 0.0;
        }
        // θ(v⁺ − v)
        let mut change: Vec<Vec3> = self.mean.iter().zip(&self.initial).map(|(y, v)| y - v).collect();
        slips().for_each(|(unknown, slip)| change[unknown] -= slip);
        let momenta = self.momenta(&change);
        -slips().map(|(unknown, slip)| slip.dot(&momenta[unknown])).sum::<f64>() / self.weights.implicit
    }

    /// How far it moves, as a root mean square over its mass.
    pub fn travel(&self) -> f64 {
        self.h * (2.0 * self.end.kinetic_energy(self.def) / self.def.mass()).sqrt()
    }

    /// The angle that it turns through. On supports that is in w, and is taken from the best fit of a rigid motion.
    pub fn turn(&self) -> f64 {
        if let Some(structure) = self.structure() {
            return self.mean_turn(structure);
        }
        let (shape, held) = (&self.start.shape, self.dirichlet_step.is_some());
        let extracted = || shape.extract_rigid(self.def, &mut self.mean[NODES..].to_vec(), shape)[ANGULAR];
        let spin = if held { extracted() } else { self.mean[ANGULAR] };
        self.h * spin.norm()
    }
}
