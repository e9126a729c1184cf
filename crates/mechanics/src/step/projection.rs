//! The velocities at the end of a sub-step.
//!
//! The iterations fix the positions: closed contacts end with no gap. With θ = 1 and no restitution their velocities are
//! right as they stand. Otherwise one more solve, on the rows of the end, changes the impulses so that joints keep
//! their rates and closed contacts obey Newton's law u⁺ ≥ −e u⁻ (as in RATTLE: Andersen, 1983).

use super::ending::{Ending, support_work};
use super::islands::{FactorCache, Island, islands};
use super::task::{Scene, Solved, Task};
use super::trial::TrialStep;
use super::{CHUNK, Snapshot, Stop};
use crate::body::{ANGULAR, CachedState, LINEAR, Motion, Reactions};
use crate::constants::{NEWTON_SHARE, REGULARIZATION};
use crate::contact::{ContactRow, Rates};
use crate::joint::ConstraintSet;
use crate::report::timed;
use crate::{Mode, Report, Vec3};
use flexcone_cone::{Error, Solver};
use rayon::prelude::*;

/// The rows and the velocities that the projection starts from.
struct Closed<'a> {
    islands: Vec<Island>,
    rows: Vec<ContactRow>,
    /// The place of each among the rows of the iterations.
    origins: Vec<usize>,
    constraints: ConstraintSet<'a>,
    /// Empty for a body that has no part in it.
    unknowns: Vec<Vec<Vec3>>,
}

/// The law of the closed contacts, and what stands in for it where friction leaves it no solution.
#[derive(Clone, Copy, PartialEq)]
enum Impact {
    Elastic,
    Plastic,
    Regularized,
}

/// What a solution does to its island.
struct ImpactResponse {
    states: Vec<CachedState>,
    reactions: Vec<Reactions>,
    /// The change of the kinetic energy, and the work of what imposes a motion.
    change: f64,
    work: f64,
}

impl<'a> TrialStep<'a, '_> {
    pub(super) fn project(&mut self, end: &mut Ending) -> Result<(), Stop> {
        let mut seconds = [0.0; 2];
        self.residuals.clear();
        if let Some(closed) = timed(&mut seconds[0], || self.find_closed(end))? {
            let (mut cache, mut effort) = (std::mem::take(&mut self.system.workspaces.impact), Report::default());
            let solved = timed(&mut seconds[1], || self.solve_closed(&closed, end, &mut cache, &mut effort));
            self.system.workspaces.impact = cache;
            self.system.report.iterations += effort.iterations;
            self.system.report.factorizations += effort.factorizations;
            let (mut solved, has_jammed) = solved?;
            self.has_jammed |= has_jammed;
            self.snapshot.iter_mut().for_each(|snapshot| snapshot.challenge(Snapshot::of(&mut solved)));
            for (island, solved) in closed.islands.iter().zip(&solved) {
                self.residuals.push(solved.residual(island));
                timed(&mut seconds[0], || self.take(&closed, end, island, solved));
            }
        }
        self.system.phases.update += seconds[0];
        self.system.phases.solver += seconds[1];
        Ok(())
    }

    /// The speed at which a hard contact closes. Unjointed bodies fall on until they meet.
    pub(super) fn incoming(&self, row: &ContactRow) -> f64 {
        let ([gap, rate], weights, h) =
            (row.initial_gap(&self.state.bodies), self.request.scheme.between(row.pair), self.h);
        let falls = weights.extrapolates() && row.free_bodies().all(|body| self.model.bodies.is_unjointed(body));
        let falling = if falls { self.closing_acceleration(row) } else { 0.0 };
        // A lasting contact may have been left with a slight gap.
        let gap = if gap > row.scale.allowance() { gap } else { gap.min(-rate * h).max(0.0) };
        match falling > 0.0 && gap + rate * h <= falling * h * h / 2.0 {
            true => (rate * rate + 2.0 * falling * gap).sqrt(),
            false => (-rate).max(0.0),
        }
    }

    /// Without the rows' impulses.
    pub(super) fn closing_acceleration(&self, row: &ContactRow) -> f64 {
        let free = row.velocity(self.about.kick, |body| self.motions.free(body)).x;
        (row.initial_gap(&self.state.bodies)[1] - free) / (self.request.scheme.between(row.pair).implicit * self.h)
    }

    fn rebound(&self, row: &ContactRow) -> f64 {
        let restitution = row.interface.restitution;
        if row.is_hard() && restitution > 0.0 { restitution * self.incoming(row) } else { 0.0 }
    }

    /// Takes the velocities to where the projection starts from. `None` if no island needs one.
    fn find_closed(&self, end: &mut Ending) -> Result<Option<Closed<'a>>, Stop> {
        let (model, scheme, span, rows) = (self.model, self.request.scheme, self.request.span, &self.rows.rows[..]);
        let extrapolates = |body: usize| scheme.of(body).extrapolates() && model.bodies.moving(Some(body)).is_some();
        let closed = |row: &ContactRow| {
            row.is_closed() && (row.is_hard() || row.mode != Mode::Open && scheme.between(row.pair).filters())
        };
        let rebounds = |row: &ContactRow| closed(row) && self.rebound(row) > 0.0;
        if !(0..model.bodies.len()).any(extrapolates) && !rows.iter().any(rebounds) {
            return Ok(None);
        }
        let constraints = self.constraints.at_end(&mut end.states, &end.joint_state, span, &mut end.impulses.joints);
        let mut constraints = constraints?;
        self.filter(end);
        let mut wanted: Vec<bool> = (0..model.bodies.len()).map(|body| model.bodies.is_jointed(body)).collect();
        rows.iter().filter(|row| closed(row)).flat_map(ContactRow::free_bodies).for_each(|body| wanted[body] = true);
        let of_body = |(body, cached): (usize, &CachedState)| {
            if wanted[body] { self.end_unknowns(body, cached) } else { Vec::new() }
        };
        let unknowns: Vec<Vec<Vec3>> = end.states.iter().enumerate().map(of_body).collect();
        let earlier = (&self.system.controls.drives[..], &self.state.joint_state.rates[..]);
        constraints.ask_for_rates(&self.constraints, earlier, span, &end.states, |body| &unknowns[body])?;
        let mut islands =
            islands(model.bodies.len(), rows, (0..rows.len()).filter(|&row| closed(&rows[row])), &constraints);
        islands.retain(|island| {
            island.bodies.iter().any(|&body| extrapolates(body)) || island.rows.iter().any(|&row| rebounds(&rows[row]))
        });
        let mut origins = Vec::new();
        for row in islands.iter_mut().flat_map(|island| &mut island.rows) {
            origins.push(std::mem::replace(row, origins.len()));
        }
        let at_end = |&row: &usize| self.rows.at_end(row, &end.states, &end.manifolds);
        let rows = origins.par_iter().with_min_len(CHUNK / 4).map(at_end).collect();
        Ok(Some(Closed { islands, rows, origins, constraints, unknowns }))
    }

    fn end_unknowns(&self, body: usize, cached: &CachedState) -> Vec<Vec3> {
        self.motions.full[body].as_ref().map_or_else(|| cached.velocities(), |motion| motion.end_unknowns(cached))
    }

    /// Takes out of the solids the vibration that the step does not resolve.
    fn filter(&self, end: &mut Ending) {
        let filter = |(body, (motion, cached)): (usize, (&Option<Box<Motion>>, &mut CachedState))| {
            let (motion, def) = (motion.as_ref().filter(|motion| motion.filters())?, &self.model.bodies[body].def);
            let (before, reactions) = (cached.kinetic_energy(def), motion.filter(cached));
            Some((body, before - cached.kinetic_energy(def), reactions))
        };
        let filtered: Vec<_> = self
            .motions
            .full
            .par_iter()
            .with_min_len(self.model.bodies.per_task)
            .zip(&mut end.states)
            .enumerate()
            .filter_map(filter)
            .collect();
        for (body, lost, reactions) in filtered {
            let work = end.add_reactions(self.model, self.request.span, reactions);
            let balance = end.energy.of(body);
            (balance.work, balance.damped) = (balance.work + work, balance.damped + lost + work);
            balance.filtered += (lost + work).max(0.0);
        }
    }

    fn task<'t>(&'t self, closed: &'t Closed, end: &'t Ending, island: &Island, law: Impact) -> Task<'t> {
        let (model, kick, h) = (self.model, self.about.kick, self.h);
        let (unknowns, mean) = (|body: usize| &closed.unknowns[body][..], |body| self.motions.mean(body));
        let balance = end.energy.balance(island.bodies[0]);
        let rebounds = law == Impact::Elastic;
        let mass = island.bodies.iter().map(|&body| kick[body].shape.mass).sum::<f64>();
        let least_compliance = if law == Impact::Regularized { REGULARIZATION / mass } else { 0.0 };
        let smooth = rebounds && balance.impact.is_none() && !balance.has_grains;
        let contact = move |index: usize| {
            let (row, first) = (&closed.rows[index], &self.rows.rows[closed.origins[index]]);
            let (mut velocity, mut spin) = (row.velocity(&end.states, unknowns), row.spin(&end.states, unknowns));
            let (weights, turn) = (self.request.scheme.between(row.pair), first.turn_to(row));
            let middle = turn * (first.velocity(kick, mean) + first.drift() / h);
            // Friction keeps the direction that it had in the middle of the step, unless the slip is about to end.
            let keep = |last: &mut Vec3, middle: Vec3| {
                if smooth && last.yz().dot(&middle.yz()) > middle.yz().norm_squared() / 2.0 {
                    (last.y, last.z) = (middle.y, middle.z);
                }
            };
            if first.mode == Mode::Slip {
                keep(&mut velocity, middle);
            }
            if first.is_rolling() {
                keep(&mut spin, turn * first.spin(kick, mean));
            }
            // A compliant row holds its rate to its spring's mean, as firmly as its stiffness would.
            velocity.x -= if !row.is_hard() {
                middle.x - (first.first_gap - first.gap).max(0.0) / h
            } else if rebounds {
                self.rebound(first)
            } else {
                0.0
            };
            let compliance = first.filter_compliance(&self.state.bodies, weights, h) / weights.implicit;
            Rates { velocity, spin, compliance: least_compliance.max(compliance) }
        };
        let block = |body: usize| {
            self.motions.full[body].as_ref().map_or_else(|| self.motions.block(body), |motion| motion.end_block())
        };
        // Stresses and gaps are those of the iterations, so the velocities of solids in contact need only the accuracy.
        let relaxed = model.chooses_tolerance && balance.has_solids && !island.rows.is_empty();
        let asked = balance.tolerance.max(if relaxed { NEWTON_SHARE * model.accuracy } else { 0.0 });
        Task {
            solver: Solver { tolerance: asked, ..model.solver },
            asked,
            law: model.contact.law,
            sparing: false,
            duration: h,
            block: Box::new(block),
            share: Box::new(|_| 1.0),
            mass_scale: Box::new(|_| 1.0),
            contact: Box::new(contact),
            joint_row: Box::new(move |joint_row, bodies| closed.constraints.constraint(joint_row, bodies, unknowns)),
            counted: true,
        }
    }

    /// Also tells whether friction allowed no rebound somewhere.
    fn solve_closed(
        &self,
        closed: &Closed,
        end: &Ending,
        cache: &mut FactorCache,
        effort: &mut Report,
    ) -> Result<(Vec<Solved>, bool), Error> {
        let (Closed { islands, rows, constraints, .. }, exported) = (closed, self.request.exported);
        let scene = Scene { model: self.model, states: &end.states, rows, constraints, rhos: &self.rhos, exported };
        let mut all = cache.solve(&scene, islands, effort, |island| self.task(closed, end, island, Impact::Elastic))?;
        let mut has_jammed = false;
        for (island, solved) in islands.iter().zip(&mut all) {
            let firsts = island.rows.iter().map(|&row| closed.origins[row]);
            let balance = end.energy.balance(island.bodies[0]);
            let rebounds = firsts.clone().any(|row| self.rebound(&self.rows.rows[row]) > 0.0);
            let alone = std::slice::from_ref(island);
            let mut again = |law| {
                let solved =
                    FactorCache::default().solve(&scene, alone, effort, |same| self.task(closed, end, same, law));
                solved.map(|mut solved| solved.remove(0))
            };
            // A body that friction jams can neither rebound nor slide on, and only a plastic impact has a solution.
            let fails = |solved: &Solved| !solved.converged && !solved.iterative;
            if fails(solved) && self.task(closed, end, island, Impact::Elastic).is_jammed(&scene, island)? {
                (*solved, has_jammed) = (again(Impact::Plastic)?, has_jammed || rebounds);
            }
            let rough = || firsts.clone().any(|row| self.rows.rows[row].interface.friction > 0.0);
            if fails(solved) && !balance.has_solids && self.model.has_default_solver() && rough() {
                (*solved, has_jammed) = (again(Impact::Regularized)?, true);
            }
            if !(rebounds || balance.has_solids || !(balance.has_grains || island.rows.is_empty())) {
                continue;
            }
            // Among several contacts or with friction, Newton's law can create energy (Kane and Levinson, 1985). So can
            // the projection of a solid that rings, since it is not orthogonal in the mass, and that of a self-locked body.
            let spare = balance.filtered - firsts.map(|row| end.energy.works[row]).sum::<f64>();
            let leeway = if rebounds || balance.has_solids { 0.0 } else { self.model.accuracy * balance.moving };
            let spare = spare + leeway;
            let created = |solved: &Solved| {
                let ImpactResponse { change, work, .. } = self.strike(closed, end, island, solved);
                change - work - spare - solved.tolerances[0] * spare.abs()
            };
            let whole = created(solved);
            if whole > 0.0 {
                let mut least = if rebounds { again(Impact::Plastic)? } else { solved.clone() };
                if created(&least) > if balance.has_solids { 0.0 } else { self.model.accuracy * balance.moving } {
                    least = least.undone(&scene, island);
                }
                let values = [created(&least), created(&least.towards(solved, 0.5)), whole];
                *solved = Solved { export: solved.export.take(), ..least.towards(solved, affordable_share(values)) };
            }
        }
        Ok((all, has_jammed))
    }

    fn strike(&self, closed: &Closed, end: &Ending, island: &Island, solved: &Solved) -> ImpactResponse {
        let (model, mut loads) = (self.model, Vec::new());
        let changes = island.rows.iter().map(|&row| &closed.rows[row]).zip(&solved.impulses);
        let changes = changes.map(|(row, impulse)| (row, impulse - row.impulse));
        let joint_rows = island.joint_rows.iter().zip(&solved.impulses[island.rows.len()..]);
        let joint_rows =
            joint_rows.map(|(&joint_row, impulse)| (joint_row, impulse - closed.constraints.impulse(joint_row)));
        if island.bodies.iter().any(|&body| model.bodies[body].dirichlet.is_some()) {
            loads.resize(model.bodies.len(), Vec::new());
            changes.clone().for_each(|(row, change)| row.load_supported(&change, &end.states, &mut loads));
            closed.constraints.load_supported_by(joint_rows.clone(), &end.states, &mut loads);
        }
        let mut struck = ImpactResponse { states: Vec::new(), reactions: Vec::new(), change: 0.0, work: 0.0 };
        for (&body, effect) in island.bodies.iter().zip(&solved.effects) {
            let (mut cached, mut reactions, def) =
                (end.states[body].clone(), Reactions::new(), &model.bodies[body].def);
            let load = loads.get(body).map_or(&[][..], |load| load);
            match (&self.motions.full[body], effect.response()) {
                (Some(motion), response) => motion.strike(&mut cached, [load, response], &mut reactions),
                (None, response) => {
                    cached.state.velocity += cached.axes * response[LINEAR];
                    cached.state.angular_momentum += cached.axes * (cached.shape.inertia * response[ANGULAR]);
                }
            }
            struck.change += cached.kinetic_energy(def) - end.states[body].kinetic_energy(def);
            struck.work += support_work(model, self.request.span, &reactions);
            struck.states.push(cached);
            struck.reactions.push(reactions);
        }
        let unknowns = |body: usize| &closed.unknowns[body][..];
        struck.work -=
            changes.map(|(row, change)| change.dot(&row.kinematic_velocity(&end.states, unknowns))).sum::<f64>();
        let imposing = joint_rows.filter(|(joint_row, _)| closed.constraints.imposes(*joint_row));
        struck.work +=
            imposing.map(|(joint_row, change)| change.dot(&closed.constraints.imposed_rates(joint_row))).sum::<f64>();
        struck
    }

    /// `mode` is that at the end.
    fn is_ideal(&self, row: &ContactRow, mode: Mode) -> bool {
        let earlier = &self.state.contact_results
            [self.state.contact_results.partition_point(|result| result.bodies < row.pair)..];
        let earlier = earlier.iter().take_while(|result| result.bodies == row.pair).map(|result| result.mode);
        let sticks = || earlier.chain([row.mode, mode]).all(|mode| mode != Mode::Slip);
        row.is_hard() && !row.resists_turning() && row.cohesion == 0.0 && (row.interface.friction == 0.0 || sticks())
    }

    fn take(&self, closed: &Closed, end: &mut Ending, island: &Island, solved: &Solved) {
        let ImpactResponse { states, reactions, change, work } = self.strike(closed, end, island, solved);
        for ((&body, cached), reactions) in island.bodies.iter().zip(states).zip(reactions) {
            end.states[body] = cached;
            end.add_reactions(self.model, self.request.span, reactions);
        }
        for (at, &row) in island.rows.iter().enumerate() {
            let torque = solved.torques.get(at).copied().unwrap_or_default();
            let result = &mut end.contact_results[closed.origins[row]];
            closed.rows[row].amend_result(result, solved.impulses[at], torque, solved.modes[at], self.h);
        }
        for (&joint_row, impulse) in island.joint_rows.iter().zip(&solved.impulses[island.rows.len()..]) {
            let change = impulse - closed.constraints.impulse(joint_row);
            closed.constraints.add_reaction(joint_row, &change, &mut end.impulses.joints);
            closed.constraints.add_effort(joint_row, &change, &mut end.impulses.drives);
        }
        // Joints that impose nothing take no energy, nor do contacts that stick or have no friction.
        let ideal = !end.energy.balance(island.bodies[0]).has_grains
            && island.rows.iter().zip(&solved.modes).all(|(&row, &mode)| self.is_ideal(&closed.rows[row], mode))
            && island.joint_rows.iter().all(|&joint_row| self.constraints.is_ideal(joint_row));
        let balance = end.energy.of(island.bodies[0]);
        (balance.work, balance.tolerance) = (balance.work + work, balance.tolerance.max(solved.error));
        balance.may_jam |= !island.rows.is_empty();
        let is_exact = island.joint_rows.iter().all(|&joint_row| self.constraints.is_exact(joint_row));
        balance.jolted +=
            if is_exact && !ideal && island.rows.is_empty() && !balance.has_solids { work - change } else { 0.0 };
        if !ideal || balance.has_solids {
            // It may give back what the filter took.
            let restored = (change - work).clamp(0.0, balance.filtered);
            (balance.damped, balance.projected) =
                (balance.damped - restored, balance.projected + work - change + restored);
        }
    }
}

/// The largest share in [0, 1] at which a convex quadratic, given at 0, ½ and 1, is at most zero or its value at 0.
fn affordable_share([none, half, whole]: [f64; 3]) -> f64 {
    let spare = (-none).max(0.0);
    if whole - none <= spare {
        return 1.0;
    }
    let square = (2.0 * (none + whole) - 4.0 * half).max(0.0);
    let linear = whole - none - square;
    let root = (linear * linear + 4.0 * square * spare).sqrt();
    let share = if linear > 0.0 { 2.0 * spare / (linear + root) } else { (root - linear) / (2.0 * square) };
    share.clamp(0.0, 1.0)
}
