//! Each island's energy balance of a sub-step: its energy, and what gave and took it.

use super::CHUNK;
use super::ending::Ending;
use super::tolerance::step_tolerance;
use super::trial::TrialStep;
use crate::body::{CachedState, Exchange};
use crate::constants::{LOOSEST, SETTLED, STILLNESS};
use crate::contact::ContactRow;
use crate::integrator::Method;
use crate::{Mode, Vec3};
use flexcone_support::UnionFind;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// Of the bodies that joints and closed contacts connect, or of a single one. A grain in flight has none.
#[derive(Clone, Debug, Default)]
pub struct EnergyBalance {
    pub bodies: Vec<usize>,
    pub has_grains: bool,
    pub has_solids: bool,
    pub has_joints: bool,
    pub has_loads: bool,
    /// Whether it has solids, springs or compliant contacts.
    pub is_elastic: bool,
    /// Whether it has compliant contacts that bear load.
    pub has_compliance: bool,
    /// Whether any force but gravity acts. If none does on rigid bodies, the step is exact.
    pub is_forced: bool,
    /// Whether something that is no free body holds it.
    is_anchored: bool,
    /// Whether it has closed contacts, which friction may stop at once with no approach (Painlevé).
    pub may_jam: bool,
    /// Whether it has joints or supports.
    pub is_held: bool,
    /// The tolerance of its solves.
    pub tolerance: f64,
    /// The change of its energy, and the work of loads, drives, supports and trajectories.
    pub change: f64,
    pub work: f64,
    /// By friction and impacts; and by dampers and the default scheme, which may hand some back in the next step.
    pub dissipated: f64,
    pub damped: f64,
    /// The part of that which the filter took.
    pub filtered: f64,
    /// The part that compliant contacts took whose rebound is over within the sub-step.
    unresolved: f64,
    /// What the projection took. Among joints, some of it is only what their impulses had left over.
    pub projected: f64,
    /// The part of that which exact joints alone took. But for a jump of an imposed velocity, it is an error.
    pub jolted: f64,
    /// The work of friction that grows with its joints' loads, and that of other friction and of drives by force.
    rubbing: f64,
    exchanged: f64,
    /// The larger of their values at the two ends. The first leaves out a motion as a whole that nothing holds.
    pub kinetic: f64,
    pub stored: f64,
    /// Sums of those of `Exchange`.
    pub straining: f64,
    pub moving: f64,
    pub accelerating: f64,
    pub viscous: f64,
    pub plastic: f64,
    pub loading: f64,
    /// The part of each body in the last, unless it has grains.
    pub loadings: Vec<f64>,
    /// The largest of that of `Exchange`.
    pub geometric_rate: f64,
    /// The sum of those of `JointExchange`.
    pub geometric_work: f64,
    /// Whether inertia matters to one of its bodies, however light.
    pub feels_inertia: bool,
    /// What the θ-method gains on the way up of a swing, and loses on the way down.
    pub swing: f64,
    /// The work of hard rows that push their bodies apart, by no more than the allowed overlap.
    pub pushing: f64,
    /// That of all rows that open, as they do to follow a curved path.
    pub opening: f64,
    /// What hard rows take while they close their gaps.
    pub closing: f64,
    /// Whether it has mortar contacts that bear load.
    pub has_mortar: bool,
    /// In a static step, the work of the final forces that no stress or friction took up on the way.
    pub released: f64,
    /// The energy that rounding leaves in doubt.
    pub noise: f64,
    /// When the first impact that matters happens, from the start of the sub-step.
    pub impact: Option<f64>,
    /// Whether the sub-step is too long for another kind of event, and for one at an edge.
    pub has_event: bool,
    pub is_at_edge: bool,
    /// The fastest that a contact moves about a body's centre, over its radius of gyration.
    pub shifting: f64,
    /// The highest angular frequency of a compliant contact or a spring's table that bounces.
    pub bounce: f64,
    /// Whether it had an impact, or its solids are still shedding the strain of an earlier one.
    pub(super) is_struck: bool,
}

pub(super) struct EnergyBalances {
    pub balances: Vec<EnergyBalance>,
    /// Each body's place among them.
    places: Vec<u32>,
    /// The work of each row in the iterations, on the relative motion.
    pub works: Vec<f64>,
}

impl EnergyBalances {
    pub fn balance(&self, body: usize) -> &EnergyBalance {
        &self.balances[self.places[body] as usize]
    }

    pub fn of(&mut self, body: usize) -> &mut EnergyBalance {
        &mut self.balances[self.places[body] as usize]
    }
}

impl TrialStep<'_, '_> {
    /// Enters what the iterations did, which ended at `ends`.
    pub(super) fn open_balances(&self, ends: &[CachedState]) -> EnergyBalances {
        let mut energy = self.group();
        let exchanges = self.enter_bodies(&mut energy, ends);
        self.enter_joints(&mut energy, ends);
        self.enter_rows(&mut energy);
        self.note_inertia(&mut energy, &exchanges);
        energy
    }

    fn group(&self) -> EnergyBalances {
        let (model, count) = (self.model, self.model.bodies.len());
        let (mut sets, mut listed) = (UnionFind::new(count), vec![false; count]);
        for row in self.rows.rows.iter().filter(|row| row.is_closed()) {
            row.free_bodies().for_each(|body| listed[body] = true);
            if row.is_free(0) && row.is_free(1) {
                sets.join(row.pair[0], row.pair[1]);
            }
        }
        (0..count)
            .filter(|&body| model.bodies.is_jointed(body))
            .for_each(|body| sets.join(model.bodies.mechanisms[body], body));
        let mut energy = EnergyBalances { balances: Vec::new(), places: vec![u32::MAX; count], works: Vec::new() };
        for (body, listed) in listed.into_iter().enumerate() {
            let is_free_rigid = self.motions.is_free_rigid(body);
            if self.motions.full[body].is_none() && !(is_free_rigid && (listed || !model.bodies.is_grain(body))) {
                continue;
            }
            let root = sets.root(body);
            if root == body {
                energy.places[root] = energy.balances.len() as u32;
                energy.balances.push(EnergyBalance::default());
            }
            energy.places[body] = energy.places[root];
            let (balance, member) = (energy.of(body), &model.bodies[body]);
            balance.bodies.push(body);
            balance.has_grains |= model.bodies.is_grain(body);
            balance.has_solids |= member.def.solid.is_some();
            balance.has_joints |= model.bodies.is_jointed(body);
            balance.has_loads |= !is_free_rigid && !self.system.controls.loads(model, body).is_empty();
            balance.is_elastic |= balance.has_solids;
            balance.is_forced |= !is_free_rigid;
            balance.is_anchored |= member.has_supports();
            balance.is_held |= balance.is_anchored || balance.has_joints;
        }
        for island in &self.islands {
            let asked = step_tolerance(model, self.state, self.request, &self.motions, island, &self.rows.rows);
            let places = island.bodies.iter().map(|&body| energy.places[body]).filter(|&at| at != u32::MAX);
            places.for_each(|at| energy.balances[at as usize].tolerance = asked);
        }
        energy
    }

    /// Returns the parts of each island's bodies.
    fn enter_bodies(&self, energy: &mut EnergyBalances, ends: &[CachedState]) -> Vec<Vec<(usize, Exchange)>> {
        let (gravity, h) = (&self.model.gravity, self.h);
        let exchange = |body: usize| match &self.motions.full[body] {
            Some(motion) => {
                let exchange = motion.exchange(gravity);
                Exchange { work: exchange.work + motion.jump_work(), ..exchange }
            }
            None => {
                let (shape, mean, initial) = (&ends[body].shape, self.motions.mean(body), self.motions.initial(body));
                let implicit = self.request.scheme.of(body).implicit;
                Exchange {
                    moving: shape.rigid_norm([0, 1].map(|part| mean[part])),
                    accelerating: [shape.rigid_norm([0, 1].map(|part| (mean[part] - initial[part]) / implicit)), 0.0],
                    loading: shape.mass * gravity.norm_squared(),
                    impulse: gravity * (shape.mass * h),
                    ..Exchange::default()
                }
            }
        };
        let enter = |balance: &mut EnergyBalance| {
            let counts = |body: &usize| !(balance.has_grains && self.motions.is_free_rigid(*body));
            let counted = balance.bodies.iter().copied().filter(counts);
            let each: Vec<_> = counted
                .collect::<Vec<_>>()
                .into_par_iter()
                .with_min_len(self.model.bodies.per_task)
                .map(|body| (body, exchange(body)))
                .collect();
            for &(body, part) in &each {
                let change = ends[body].state.velocity - self.state.bodies[body].state.velocity;
                balance.swing += (0.5 - self.request.scheme.of(body).implicit) * part.impulse.dot(&change);
                (balance.work, balance.damped) = (balance.work + part.work, balance.damped + part.damped);
                (balance.straining, balance.moving) =
                    (balance.straining + part.straining, balance.moving + part.moving);
                balance.accelerating += part.accelerating[0] + part.accelerating[1];
                (balance.viscous, balance.plastic) = (balance.viscous + part.viscous, balance.plastic + part.plastic);
                balance.geometric_rate = balance.geometric_rate.max(part.geometric_rate);
                (balance.loading, balance.noise) = (balance.loading + part.loading, balance.noise + part.slipping);
            }
            balance.loadings = each.iter().map(|(_, part)| part.loading).collect();
            each
        };
        energy.balances.par_iter_mut().map(enter).collect()
    }

    fn enter_joints(&self, energy: &mut EnergyBalances, ends: &[CachedState]) {
        let (model, initial) = (self.model, |body| self.motions.initial(body));
        let exchanges = self.constraints.exchanges([&self.state.bodies, ends], initial, |body| self.motions.mean(body));
        for (joint, part) in model.mechanism.joints.iter().zip(exchanges) {
            let bodies = joint.markers.each_ref().map(|marker| model.bodies.moving(marker.body));
            let Some(balance) = bodies[0].or(bodies[1]).map(|body| energy.of(body)) else { continue };
            (balance.work, balance.damped) = (balance.work + part.work, balance.damped + part.damped);
            balance.dissipated += part.dissipated;
            (balance.rubbing, balance.exchanged) = (balance.rubbing + part.rubbing, balance.exchanged + part.pushed);
            balance.change += part.stored[1] - part.stored[0];
            balance.stored += part.stored[0].abs().max(part.stored[1].abs());
            (balance.straining, balance.viscous) = (balance.straining + part.straining, balance.viscous + part.viscous);
            balance.geometric_work += part.geometric_work;
            balance.is_elastic |= part.is_elastic;
            balance.is_anchored |= bodies.contains(&None);
        }
        self.impacts_at_limits().for_each(|(body, time)| energy.of(body).note_impact(time));
    }

    fn enter_rows(&self, energy: &mut EnergyBalances) {
        let (kick, scheme, rows, h) = (self.about.kick, self.request.scheme, &self.rows.rows, self.h);
        let work = |row: &ContactRow| {
            if row.mode == Mode::Open && row.cohesion == 0.0 {
                return 0.0;
            }
            let (mean, initial) = (|body| self.motions.mean(body), |body| self.motions.initial(body));
            let work = |unknowns: &dyn Fn(usize) -> bool| {
                let of = |body: usize| if unknowns(body) { initial(body) } else { mean(body) };
                row.impulse.dot(&(row.velocity(kick, of) + row.drift() / h)) + row.torque.dot(&row.spin(kick, of))
            };
            let ([first, second], whole) = (row.pair.map(|body| scheme.of(body).lag()), work(&|_| false));
            let lagging = |share: f64, unknowns: &dyn Fn(usize) -> bool| {
                if share > 0.0 { share * (work(unknowns) - whole) } else { 0.0 }
            };
            match first == second || row.free_bodies().count() == 1 {
                true => whole + lagging(if row.is_free(0) { first } else { second }, &|_| true),
                false => {
                    whole + lagging(first, &|body| body == row.pair[0]) + lagging(second, &|body| body == row.pair[1])
                }
            }
        };
        energy.works = rows.par_iter().with_min_len(CHUNK).map(work).collect();
        let mut internal = BTreeMap::new();
        for (row, &work) in rows.iter().zip(&energy.works).filter(|(row, _)| row.is_closed()) {
            let Some(body) = row.free_bodies().next() else { continue };
            let balance = &mut energy.balances[energy.places[body] as usize];
            // A hard row that opens only makes up for the curve of its path, and so does one that closes between rigid
            // bodies, but for an impact. The nodes of a solid land all the time, so there the curve must be known.
            let curve = if balance.has_solids { row.approach.min(row.curve().max(0.0)) } else { row.approach };
            // An open one has only its cohesion, which works on the true motion.
            let holds = row.is_hard() && row.mode != Mode::Open;
            balance.dissipated -= work + if holds && !balance.has_grains { row.impulse.x * curve / h } else { 0.0 };
            balance.work -= row.impulse.dot(&row.kinematic_velocity(kick, |body| self.motions.mean(body)));
            if !row.is_hard() {
                self.enter_compliant(balance, row);
            }
            if balance.has_grains || row.mode == Mode::Open {
                continue;
            }
            (balance.is_forced, balance.is_anchored) = (true, balance.is_anchored || row.free_bodies().count() == 1);
            balance.opening += row.impulse.x / h * (-row.approach).max(0.0);
            if row.is_hard() {
                balance.pushing += row.impulse.x / h * (-row.approach).clamp(0.0, row.scale.allowance());
                balance.closing += row.impulse.x / h * row.approach.max(0.0);
                balance.has_mortar |= row.is_mortar();
            }
            if row.is_faster_than(&self.state.bodies, self.model.shortest_substep()) {
                let earlier = self.earlier_impact(row, balance.impact, balance.has_solids, &mut internal);
                balance.impact = earlier.or(balance.impact);
            } else {
                balance.bounce = balance.bounce.max(self.bounce(row).unwrap_or(0.0));
            }
        }
    }

    /// Along its normal, only its damper and the default scheme take energy.
    fn enter_compliant(&self, balance: &mut EnergyBalance, row: &ContactRow) {
        let (law, gaps) = (&row.interface, [row.first_gap, row.remaining()]);
        let ([before, after], taken) = (gaps.map(|gap| law.energy(gap)), row.impulse.x * row.approach / self.h);
        let pressed = gaps[0].min(0.0) - gaps[1].min(0.0);
        balance.change += after - before;
        balance.stored += before.max(after);
        balance.straining += pressed * pressed / law.compliance;
        balance.has_compliance |= row.mode != Mode::Open;
        balance.is_elastic |= balance.has_compliance;
        balance.dissipated -= taken;
        let damper = law.damping * pressed * pressed / (law.compliance * self.h);
        balance.viscous += damper;
        let lost = row.impulse.x * (gaps[0] - gaps[1]) / self.h + before - after;
        balance.pushing += row.impulse.x / self.h * (row.first_gap - row.gap).clamp(0.0, row.scale.allowance());
        let is_adaptive = self.request.scheme.between(row.pair).is_adaptive();
        balance.damped += if is_adaptive { lost } else { damper.min(lost).max(0.0) };
        if is_adaptive && row.is_faster_than(&self.state.bodies, self.h) {
            balance.unresolved += lost.max(0.0);
        }
    }

    /// Enters the energies of the bodies, once their velocities are final.
    pub(super) fn close_balances(&self, end: &mut Ending) {
        let (model, ends) = (self.model, &end.states);
        let unloads = LazyLock::new(|| self.system.controls.lessen(model, self.request.span));
        end.energy.balances.par_iter_mut().for_each(|balance| {
            if balance.has_grains {
                balance.dissipated = (balance.dissipated + balance.projected).max(0.0);
                return;
            }
            balance.exchanged += (balance.dissipated - balance.rubbing).max(0.0);
            let strains = [&self.state.bodies, ends]
                .map(|states| balance.bodies.iter().map(|&body| states[body].shape.elastic_energy).sum::<f64>());
            let was_struck = balance.bodies.iter().any(|body| self.state.memory.struck.contains(body));
            balance.is_struck = balance.impact.is_some() || (was_struck && strains[1] < SETTLED * strains[0]);
            let (mut mass, mut kinetic, mut momenta) = (0.0, [0.0; 2], [Vec3::zeros(); 2]);
            for &body in &balance.bodies {
                let (def, states) = (&model.bodies[body].def, [&self.state.bodies[body], &ends[body]]);
                let [first, last] = states.map(|cached| cached.energies(def, &model.gravity));
                balance.change += (0..3).map(|part| last[part] - first[part]).sum::<f64>();
                balance.stored += first[2].max(last[2]);
                balance.noise += states[0].shape.inertia.trace() * (STILLNESS / model.step).powi(2)
                    + 64.0
                        * f64::EPSILON
                        * (first[0] + def.mass() * model.gravity.norm() * states[0].state.centre.norm());
                (mass, kinetic) = (mass + def.mass(), [kinetic[0] + first[0], kinetic[1] + last[0]]);
                momenta = [0, 1].map(|at| momenta[at] + states[at].state.velocity * def.mass());
            }
            let whole =
                momenta.map(|momentum| if balance.is_anchored { 0.0 } else { momentum.norm_squared() / (2.0 * mass) });
            balance.kinetic = (kinetic[0] - whole[0]).max(kinetic[1] - whole[1]).max(0.0);
            balance.released = balance.work
                - balance.change
                - (balance.damped - balance.straining / 2.0)
                - balance.dissipated.max(0.0);
            self.take_mean_work(balance, strains[0], || *unloads);
            if self.is_abrupt(balance) {
                // Impacts take all that is lost in their sub-step.
                balance.damped = balance.damped.min(0.0);
                balance.dissipated = (balance.work - balance.change - balance.damped).max(0.0);
            } else {
                // The work of a compliant contact is only an estimate of what an unresolved impact takes.
                let dissipated = (balance.dissipated + balance.projected).max(0.0);
                let excess = balance.damped + dissipated + balance.change - balance.work;
                balance.damped -= excess.clamp(-balance.unresolved, balance.unresolved);
                let lost = balance.work - balance.change - balance.damped;
                // In a wedge, the push on overlap pays for friction that takes nothing from the motion.
                let most = lost.max(balance.dissipated - balance.pushing);
                balance.dissipated = dissipated.min(most).max(0.0);
            }
        });
    }

    /// Loads that change slowly do the work of their mean, where a static step took their last value, which is zero if it
    /// `unloads` wholly. In a linear body the two differ by half of `straining`. Where the energy `stored` at the start is
    /// let go, that is no work, and the loads' change is taken to be no more than themselves.
    fn take_mean_work(&self, balance: &mut EnergyBalance, stored: f64, unloads: impl Fn() -> bool) {
        let (span, is_static) = (self.request.span, |&body: &usize| self.request.scheme.of(body).is_static());
        if !balance.bodies.iter().all(is_static) {
            return;
        }
        let lets_go = self.model.lets_go_at(span.start) && stored > self.model.accuracy * balance.straining;
        let is_balanced = span.elapsed() > 0.0 && !lets_go;
        if balance.work != 0.0 || is_balanced && self.state.ledger.work != 0.0 && unloads() {
            balance.damped -= balance.straining / 2.0;
            let excess = balance.work - balance.change - balance.damped - balance.dissipated.max(0.0);
            let most = if is_balanced { f64::INFINITY } else { balance.work.abs() / 2.0 };
            balance.work -= excess.clamp(0.0, balance.straining.min(most));
        }
    }

    /// Whether velocities jump: in an impact, a jam or a heap, or at a start that joints or supports do not allow.
    fn is_abrupt(&self, balance: &EnergyBalance) -> bool {
        let model = self.model;
        let unexplained = balance.work - balance.change - balance.damped - balance.dissipated.max(0.0);
        // A smooth motion errs by the square of the accuracy in the shortest sub-step, so more than that is a jam.
        let shortest = model.theta.is_none() && self.h <= (1.0 + 1e-6) * model.shortest_substep();
        let jump = if shortest { unexplained.abs() } else { unexplained * f64::from(!balance.has_solids) };
        balance.impact.is_some()
            || (balance.may_jam && jump > model.accuracy * balance.kinetic)
            || self.request.scheme.methods[balance.bodies[0]] == Method::Heap
            || (model.starts_phase_at(self.request.span.start) && balance.is_held)
    }
}

impl EnergyBalance {
    /// Whether a drive has forced self-locking joints on. That has no solution, so their forces run off until the solver's
    /// tolerance hides all others.
    pub(super) fn has_run_off(&self, h: f64) -> bool {
        let others = self.kinetic + self.stored + self.exchanged + self.viscous + h * h * self.loading + self.noise;
        self.rubbing != 0.0 && self.dissipated * self.tolerance.min(LOOSEST) > others
    }

    fn note_impact(&mut self, time: f64) {
        self.impact = Some(self.impact.map_or(time, |first| first.min(time)));
    }
}
