//! The velocities at the end of a sub-step.
//!
//! The passes fix the positions: closed contacts end with no gap. With θ = 1 and no restitution their velocities are
//! right as they stand. Otherwise one more solve, on the rows of the end, changes the impulses so that joints keep
//! their rates and closed contacts obey Newton's law u⁺ ≥ −e u⁻ (as in RATTLE: Andersen, 1983).

use super::attempt::Attempt;
use super::ending::{Ending, Reactions, support_work};
use super::islands::{Island, Shelf, islands};
use super::task::{Effect, Scene, Solved, Task};
use super::{CHUNK, Snapshot, Stop};
use crate::body::{ANGULAR, LINEAR, Motion, Pose};
use crate::constants::{NEWTON_SHARE, YIELD};
use crate::contact::{Rates, Row};
use crate::joint::Linkage;
use crate::report::timed;
use crate::{Mode, Report, Vec3};
use flexcone_cone::{Error, Solver};
use rayon::prelude::*;

/// The rows and the velocities that the projection starts from.
struct Closed<'a> {
    islands: Vec<Island>,
    rows: Vec<Row>,
    /// The place of each among the rows of the passes.
    origins: Vec<usize>,
    linkage: Linkage<'a>,
    /// Empty for a body that has no part in it.
    unknowns: Vec<Vec<Vec3>>,
}

/// The law of the closed contacts, and what stands in for it where friction leaves it no solution.
#[derive(Clone, Copy, PartialEq)]
enum Impact {
    Elastic,
    Plastic,
    Yielding,
}

/// What a solution does to its island.
struct Struck {
    poses: Vec<Pose>,
    reactions: Vec<Reactions>,
    /// The change of the kinetic energy, and the work of what imposes a motion.
    change: f64,
    work: f64,
}

impl<'a> Attempt<'a, '_> {
    pub(super) fn project(&mut self, end: &mut Ending) -> Result<(), Stop> {
        let mut seconds = [0.0; 2];
        self.residuals.clear();
        if let Some(closed) = timed(&mut seconds[0], || self.find_closed(end))? {
            let (mut shelf, mut effort) = (std::mem::take(&mut self.system.workspaces.impact), Report::default());
            let solved = timed(&mut seconds[1], || self.solve_closed(&closed, end, (&mut shelf, &mut effort)));
            self.system.workspaces.impact = shelf;
            self.system.report.iterations += effort.iterations;
            self.system.report.factorizations += effort.factorizations;
            let (mut solved, locked) = solved?;
            self.locked |= locked;
            self.snapshot.iter_mut().for_each(|snapshot| snapshot.challenge(Snapshot::of(&mut solved)));
            for (island, solved) in closed.islands.iter().zip(&solved) {
                self.residuals.push(solved.residual(island));
                timed(&mut seconds[0], || self.take(&closed, end, (island, solved)));
            }
        }
        self.system.phases.update += seconds[0];
        self.system.phases.solver += seconds[1];
        Ok(())
    }

    /// The speed at which a hard contact closes. Loose bodies fall on until they meet.
    pub(super) fn incoming(&self, row: &Row) -> f64 {
        let ([gap, rate], weights, h) =
            (row.approach(&self.state.poses), self.request.scheme.between(row.pair), self.h);
        let falls = weights.extrapolates() && row.free_bodies().all(|body| self.model.bodies.is_loose(body));
        let pull = if falls { self.closing_acceleration(row) } else { 0.0 };
        // A lasting contact may have been left with a slight gap.
        let gap = if gap > row.scale.allowance() { gap } else { gap.min(-rate * h).max(0.0) };
        match pull > 0.0 && gap + rate * h <= pull * h * h / 2.0 {
            true => (rate * rate + 2.0 * pull * gap).sqrt(),
            false => (-rate).max(0.0),
        }
    }

    /// Without the rows' impulses.
    pub(super) fn closing_acceleration(&self, row: &Row) -> f64 {
        let free = row.velocity(self.instants.kick, |body| self.motions.free(body)).x;
        (row.approach(&self.state.poses)[1] - free) / (self.request.scheme.between(row.pair).theta * self.h)
    }

    fn rebound(&self, row: &Row) -> f64 {
        if row.is_hard() && row.interface.restitution > 0.0 {
            row.interface.restitution * self.incoming(row)
        } else {
            0.0
        }
    }

    /// Takes the velocities to where the projection starts from. `None` if no island needs one.
    fn find_closed(&self, end: &mut Ending) -> Result<Option<Closed<'a>>, Stop> {
        let (model, scheme, span, rows) = (self.model, self.request.scheme, self.request.span, &self.rows.rows[..]);
        let extrapolates = |body: usize| scheme.of(body).extrapolates() && model.bodies.moving(Some(body)).is_some();
        let closed = |row: &Row| {
            row.is_closed() && (row.is_hard() || row.mode != Mode::Open && scheme.between(row.pair).filters())
        };
        let rebounds = |row: &Row| closed(row) && self.rebound(row) > 0.0;
        if !(0..model.bodies.len()).any(extrapolates) && !rows.iter().any(rebounds) {
            return Ok(None);
        }
        let linkage = self.linkage.at_end(&mut end.poses, &end.strain, span, &mut end.impulses.joints);
        let mut linkage = linkage?;
        self.filter(end);
        let mut wanted: Vec<bool> = (0..model.bodies.len()).map(|body| model.bodies.is_jointed(body)).collect();
        rows.iter().filter(|row| closed(row)).flat_map(Row::free_bodies).for_each(|body| wanted[body] = true);
        let own = |(body, pose): (usize, &Pose)| if wanted[body] { self.end_unknowns(body, pose) } else { Vec::new() };
        let unknowns: Vec<Vec<Vec3>> = end.poses.iter().enumerate().map(own).collect();
        linkage.ask_for_rates(&self.linkage, &self.system.controls.drives, self.request.span, &end.poses, |body| {
            &unknowns[body]
        })?;
        let mut islands =
            islands(model.bodies.len(), rows, (0..rows.len()).filter(|&row| closed(&rows[row])), &linkage);
        islands.retain(|own| {
            own.bodies.iter().any(|&body| extrapolates(body)) || own.rows.iter().any(|&row| rebounds(&rows[row]))
        });
        let mut origins = Vec::new();
        for row in islands.iter_mut().flat_map(|island| &mut island.rows) {
            origins.push(std::mem::replace(row, origins.len()));
        }
        let at_end = |&row: &usize| self.rows.at_end(row, &end.poses, &end.neighbours);
        let rows = origins.par_iter().with_min_len(CHUNK / 4).map(at_end).collect();
        Ok(Some(Closed { islands, rows, origins, linkage, unknowns }))
    }

    fn end_unknowns(&self, body: usize, pose: &Pose) -> Vec<Vec3> {
        self.motions.full[body].as_ref().map_or_else(|| pose.velocities(), |motion| motion.end_unknowns(pose))
    }

    /// Takes out of the solids the vibration that the step does not resolve.
    fn filter(&self, end: &mut Ending) {
        let filter = |(body, (motion, pose)): (usize, (&Option<Box<Motion>>, &mut Pose))| {
            let (motion, form) = (motion.as_ref().filter(|own| own.filters())?, &self.model.bodies[body].form);
            let (before, mut reactions) = (pose.kinetic_energy(form), Reactions::new());
            motion.filter(pose, &mut reactions);
            Some((body, before - pose.kinetic_energy(form), reactions))
        };
        let filtered: Vec<_> =
            self.motions.full.par_iter().zip(&mut end.poses).enumerate().filter_map(filter).collect();
        for (body, lost, reactions) in filtered {
            let work = end.add_reactions(self.model, self.request.span, reactions);
            let account = end.books.of(body);
            (account.work, account.damped) = (account.work + work, account.damped + lost + work);
            account.filtered += (lost + work).max(0.0);
        }
    }

    fn task<'t>(&'t self, closed: &'t Closed, end: &'t Ending, island: &Island, law: Impact) -> Task<'t> {
        let (model, kick, h) = (self.model, self.instants.kick, self.h);
        let (unknowns, mean) = (|body: usize| &closed.unknowns[body][..], |body| self.motions.mean(body));
        let account = end.books.account(island.bodies[0]);
        let rebounds = law == Impact::Elastic;
        let mass = island.bodies.iter().map(|&body| kick[body].shape.mass).sum::<f64>();
        let give = if law == Impact::Yielding { YIELD / mass } else { 0.0 };
        let smooth = rebounds && account.impact.is_none() && !account.has_grains;
        let contact = move |index: usize| {
            let (row, first) = (&closed.rows[index], &self.rows.rows[closed.origins[index]]);
            let (mut velocity, mut spin) = (row.velocity(&end.poses, unknowns), row.spin(&end.poses, unknowns));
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
            // A compliant row holds its rate to the mean of the step, as firmly as its stiffness would.
            velocity.x -= if !row.is_hard() {
                middle.x
            } else if rebounds {
                self.rebound(first)
            } else {
                0.0
            };
            Rates {
                velocity,
                spin,
                compliance: give.max(first.gap_law(&self.state.poses, || weights, h).1 / weights.theta),
            }
        };
        let block = |body: usize| {
            self.motions.full[body].as_ref().map_or_else(|| self.motions.block(body), |own| own.end_block())
        };
        // Stresses and gaps are those of the passes, so the velocities of solids in contact need only the accuracy.
        let relaxed = model.chooses_tolerance && account.has_solids && !island.rows.is_empty();
        let asked = account.tolerance.max(if relaxed { NEWTON_SHARE * model.accuracy } else { 0.0 });
        Task {
            solver: Solver { tolerance: asked, ..model.solver },
            asked,
            law: model.contact.law,
            sparing: false,
            duration: h,
            block: Box::new(block),
            share: Box::new(|_| 1.0),
            contact: Box::new(contact),
            tie: Box::new(move |tie, bodies| closed.linkage.constraint(tie, bodies, unknowns)),
            counted: true,
        }
    }

    /// Also tells whether friction allowed no rebound somewhere.
    fn solve_closed(
        &self,
        closed: &Closed,
        end: &Ending,
        (shelf, effort): (&mut Shelf, &mut Report),
    ) -> Result<(Vec<Solved>, bool), Error> {
        let (Closed { islands, rows, linkage, .. }, exported) = (closed, self.request.exported);
        let scene = Scene { model: self.model, poses: &end.poses, rows, linkage, rhos: &self.rhos, exported };
        let mut all =
            shelf.solve((&scene, islands), effort, |island| self.task(closed, end, island, Impact::Elastic))?;
        let mut locked = false;
        for (island, solved) in islands.iter().zip(&mut all) {
            let firsts = island.rows.iter().map(|&row| closed.origins[row]);
            let (account, rebounds) = (
                end.books.account(island.bodies[0]),
                firsts.clone().any(|row| self.rebound(&self.rows.rows[row]) > 0.0),
            );
            let alone = (&scene, std::slice::from_ref(island));
            let mut again = |law| {
                Ok::<_, Error>(Shelf::default().solve(alone, effort, |own| self.task(closed, end, own, law))?.remove(0))
            };
            // A body that friction locks can neither rebound nor slide on, and only a plastic impact has a solution.
            if !solved.converged
                && !solved.swept
                && self.task(closed, end, island, Impact::Elastic).is_locked(&scene, island)?
            {
                (*solved, locked) = (again(Impact::Plastic)?, locked || rebounds);
            }
            let rough = || firsts.clone().any(|row| self.rows.rows[row].interface.friction > 0.0);
            if !(solved.converged || solved.swept || account.has_solids) && self.model.has_default_solver() && rough() {
                (*solved, locked) = (again(Impact::Yielding)?, true);
            }
            if !(rebounds || account.has_solids || !(account.has_grains || island.rows.is_empty())) {
                continue;
            }
            // Among several contacts or with friction, Newton's law can create energy (Kane and Levinson, 1985). So can
            // the projection of a solid that rings, since it is not orthogonal in the mass, and that of a wedged body.
            let spare = account.filtered - firsts.map(|row| end.books.works[row]).sum::<f64>();
            let leeway = if rebounds || account.has_solids { 0.0 } else { self.model.accuracy * account.moving };
            let spare = spare + leeway;
            let created = |solved: &Solved| {
                let Struck { change, work, .. } = self.strike(closed, end, (island, solved));
                change - work - spare - solved.tolerances[0] * spare.abs()
            };
            let whole = created(solved);
            if whole > 0.0 {
                let mut least = if rebounds { again(Impact::Plastic)? } else { solved.clone() };
                if created(&least) > if account.has_solids { 0.0 } else { self.model.accuracy * account.moving } {
                    least = least.undone(&scene, island);
                }
                let values = [created(&least), created(&least.towards(solved, 0.5)), whole];
                *solved = Solved { export: solved.export.take(), ..least.towards(solved, affordable_share(values)) };
            }
        }
        Ok((all, locked))
    }

    fn strike(&self, closed: &Closed, end: &Ending, (island, solved): (&Island, &Solved)) -> Struck {
        let (model, mut loads) = (self.model, Vec::new());
        let changes = island
            .rows
            .iter()
            .zip(&solved.impulses)
            .map(|(&row, own)| (&closed.rows[row], own - closed.rows[row].impulse));
        let ties = island.ties.iter().zip(&solved.impulses[island.rows.len()..]);
        let ties = ties.map(|(&tie, own)| (tie, own - closed.linkage.impulse(tie)));
        if island.bodies.iter().any(|&body| model.bodies[body].restraint.is_some()) {
            loads.resize(model.bodies.len(), Vec::new());
            changes.clone().for_each(|(row, change)| row.load_supported(&change, &end.poses, &mut loads));
            closed.linkage.load_supported_by(ties.clone(), &end.poses, &mut loads);
        }
        let mut struck = Struck { poses: Vec::new(), reactions: Vec::new(), change: 0.0, work: 0.0 };
        for (&body, effect) in island.bodies.iter().zip(&solved.effects) {
            let (mut pose, mut reactions, form) = (end.poses[body].clone(), Reactions::new(), &model.bodies[body].form);
            match (&self.motions.full[body], Effect::response(effect)) {
                (Some(motion), response) => {
                    motion.strike(&mut pose, [loads.get(body).map_or(&[], |own| &own[..]), response], &mut reactions)
                }
                (None, response) => {
                    pose.state.velocity += pose.axes * response[LINEAR];
                    pose.state.spin += pose.axes * (pose.shape.inertia * response[ANGULAR]);
                }
            }
            struck.change += pose.kinetic_energy(form) - end.poses[body].kinetic_energy(form);
            struck.work += support_work(model, self.request.span, &reactions);
            struck.poses.push(pose);
            struck.reactions.push(reactions);
        }
        let unknowns = |body: usize| &closed.unknowns[body][..];
        struck.work -=
            changes.map(|(row, change)| change.dot(&row.carried_velocity(&end.poses, unknowns))).sum::<f64>();
        let imposing = ties.filter(|(tie, _)| closed.linkage.imposes(*tie));
        struck.work += imposing.map(|(tie, change)| change.dot(&closed.linkage.imposed_rates(tie))).sum::<f64>();
        struck
    }

    /// `mode` is that at the end.
    fn is_ideal(&self, row: &Row, mode: Mode) -> bool {
        let earlier = &self.state.touches[self.state.touches.partition_point(|touch| touch.bodies < row.pair)..];
        let earlier = earlier.iter().take_while(|touch| touch.bodies == row.pair).map(|touch| touch.mode);
        let sticks = || earlier.chain([row.mode, mode]).all(|mode| mode != Mode::Slip);
        row.is_hard() && !row.rolls && row.pull == 0.0 && (row.interface.friction == 0.0 || sticks())
    }

    fn take(&self, closed: &Closed, end: &mut Ending, (island, solved): (&Island, &Solved)) {
        let Struck { poses, reactions, change, work } = self.strike(closed, end, (island, solved));
        for ((&body, pose), reactions) in island.bodies.iter().zip(poses).zip(reactions) {
            end.poses[body] = pose;
            end.add_reactions(self.model, self.request.span, reactions);
        }
        for (at, &row) in island.rows.iter().enumerate() {
            let torque = solved.torques.get(at).copied().unwrap_or_default();
            closed.rows[row].amend_touch(
                &mut end.touches[closed.origins[row]],
                (solved.impulses[at], torque, solved.modes[at]),
                self.h,
            );
        }
        for (&tie, own) in island.ties.iter().zip(&solved.impulses[island.rows.len()..]) {
            closed.linkage.add_reaction(tie, &(own - closed.linkage.impulse(tie)), &mut end.impulses.joints);
        }
        // Joints that impose nothing take no energy, nor do contacts that stick or have no friction.
        let ideal = !end.books.account(island.bodies[0]).has_grains
            && island.rows.iter().zip(&solved.modes).all(|(&row, &mode)| self.is_ideal(&closed.rows[row], mode))
            && island.ties.iter().all(|&tie| self.linkage.is_ideal(tie));
        let account = end.books.of(island.bodies[0]);
        (account.work, account.tolerance) = (account.work + work, account.tolerance.max(solved.error));
        account.may_jam |= !island.rows.is_empty();
        if !ideal || account.has_solids {
            // It may give back what the filter took.
            let restored = (change - work).clamp(0.0, account.filtered);
            (account.damped, account.projected) =
                (account.damped - restored, account.projected + work - change + restored);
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
