//! The velocities at the end of a step, by Newton's impact law.
//!
//! The passes fix the positions: closed contacts end with no gap. With θ = 1 and no restitution their velocities are
//! right as they stand. Otherwise the same problem is solved once more on the closed contacts, for u⁺ ≥ −e u⁻, and on
//! the joints, which must not be parting at the end.

use super::attempt::Attempt;
use super::islands::{Island, Shelf, islands};
use super::task::{Effect, Scene, Solved, Task};
use super::{Snapshot, Stepper, Stop};
use crate::contact::{Rates, Row};
use crate::report::timed;
use crate::{Mode, Vec3};
use flexcone_solver::Error;

impl Attempt<'_, '_> {
    pub(super) fn resolve_impacts(&mut self) -> Result<(), Stop> {
        let Stepper { model, controls, workspaces, phases, report, .. } = &mut *self.stepper;
        let (model, rows, poses, theta) = (*model, &self.rows.rows[..], &self.state.poses[..], model.theta);
        if theta == 1.0 && rows.iter().all(|row| row.interface.restitution == 0.0) {
            return Ok(());
        }
        // With y = θv⁺ + (1 − θ)v, adding this to Dᵀy gives θ(u⁺ + e u⁻) along the normal and θu⁺ across it.
        let offset = move |row: &Row, before: Vec3, rebounds: bool| {
            let restitution = if rebounds { row.interface.restitution } else { 0.0 };
            Vec3::x() * (theta * restitution * before.x.min(0.0)) - before * (1.0 - theta)
        };
        let closed = |&row: &usize| {
            let row = &rows[row];
            row.is_hard() && (row.mode != Mode::Open || row.pull > 0.0 || row.remaining() <= row.scale.noticeable())
        };
        self.linkage
            .turn_to_end(&controls.drives, &self.motions.ends(), |body| self.motions.mean(body), self.span)
            .map_err(Stop::Failed)?;
        let mut islands = islands(model.bodies.len(), rows, (0..rows.len()).filter(closed), &self.linkage);
        let matters = |row: &Row| {
            let initial = |body| self.motions.initial(body);
            offset(row, row.velocity(poses, initial), true) != Vec3::zeros()
                || row.spin(poses, initial) * (1.0 - theta) != Vec3::zeros()
        };
        islands.retain(|island| {
            (theta < 1.0 && !island.ties.is_empty()) || island.rows.iter().any(|&row| matters(&rows[row]))
        });
        let mut sprung = vec![false; poses.len()];
        rows.iter().filter(|row| !row.is_hard()).flat_map(Row::free_bodies).for_each(|body| sprung[body] = true);
        // Among joints and compliant contacts the solve is for a change of the velocities. Elsewhere it replaces the
        // passes' impulses.
        let adds = |island: &Island| !island.ties.is_empty() || island.bodies.iter().any(|&body| sprung[body]);
        for &body in islands.iter().flat_map(|island| &island.bodies) {
            self.motions.complete(body).map_err(Stop::Failed)?;
        }
        let (motions, linkage, duration) = (&self.motions, &self.linkage, self.h);
        let task = |island: &Island, rebounds: bool| {
            let (adds, initial) = (adds(island), move |body| motions.initial(body));
            let base = move |body| if adds { motions.mean_at_end(body) } else { motions.free_at_end(body) };
            let contact = move |index: usize| {
                let row = &rows[index];
                let spin = row.spin(poses, base) - row.spin(poses, initial) * (1.0 - theta);
                Rates {
                    velocity: row.velocity(poses, base) + offset(row, row.velocity(poses, initial), rebounds),
                    spin,
                    compliance: 0.0,
                }
            };
            Task {
                solver: model.solver,
                law: model.law,
                sparing: false,
                duration,
                block: Box::new(move |body| if adds { motions.of(body).end_block() } else { motions.block(body) }),
                contact: Box::new(contact),
                tie: Box::new(move |tie, bodies| linkage.constraint(tie, bodies, base)),
                turn: adds.then(|| Box::new(|body| motions.of(body).end_turn()) as _),
            }
        };
        let scene = Scene { model, poses, rows, linkage, rhos: &self.rhos, exported: self.snapshot.is_some() };
        let mut solved = timed(&mut phases.solver, || {
            let mut solved = workspaces.impact.solve((&scene, &islands), report, |island| task(island, true))?;
            // A body that friction locks cannot rebound, and Newton's law then has no solution.
            for at in (0..islands.len()).rev() {
                let island = &islands[at];
                let elastic = island.rows.iter().any(|&row| rows[row].interface.restitution > 0.0);
                if solved[at].converged
                    || solved[at].swept
                    || !elastic
                    || !task(island, true).is_locked(&scene, island)?
                {
                    continue;
                }
                self.locked = true;
                if theta == 1.0 {
                    // The velocities of the passes are those of a plastic impact.
                    drop((islands.remove(at), solved.remove(at)));
                } else {
                    let alone = (&scene, std::slice::from_ref(island));
                    solved[at] = Shelf::default().solve(alone, report, |island| task(island, false))?.remove(0);
                }
            }
            Ok::<_, Error>(solved)
        })?;
        self.snapshot.iter_mut().for_each(|snapshot| snapshot.challenge(Snapshot::of(&mut solved)));
        islands.iter().zip(solved).for_each(|(island, solved)| self.adopt(island, solved, adds(island)));
        Ok(())
    }

    /// The work that moving supports add if the island takes the whole of the impact's result.
    fn work_of_supports(&mut self, island: &Island, solved: &Solved) -> f64 {
        let bodies = &self.stepper.model.bodies;
        if island.bodies.iter().all(|&body| bodies[body].restraint.is_none()) {
            return 0.0;
        }
        let mut loads = vec![Vec::new(); bodies.len()];
        for (&row, impulse) in island.rows.iter().zip(&solved.impulses) {
            self.rows.rows[row].load_supported(impulse, &self.state.poses, &mut loads);
        }
        island.bodies.iter().map(|&body| self.motions.of_mut(body).added_support_work(&loads[body])).sum()
    }

    /// Takes as much of the impact's result as creates no energy, which Newton's law can do among several contacts
    /// or with friction (Kane and Levinson, 1985).
    fn adopt(&mut self, island: &Island, solved: Solved, adds: bool) {
        if solved.error > self.error {
            (self.error, self.swept) = (solved.error, solved.swept);
        }
        let target = |(&body, effect): (&usize, &Effect)| match adds {
            true => self.motions.of(body).with_end_response(effect.response().into()),
            false => self.motions.of(body).with_response(effect.response()),
        };
        let targets: Vec<Vec<Vec3>> = island.bodies.iter().zip(&solved.effects).map(target).collect();
        let budget: f64 = island.bodies.iter().map(|&body| self.motions.of(body).kinetic_budget()).sum();
        let supplied = self.work_of_supports(island, &solved);
        // What imposes a motion supplies any energy that it takes.
        let carried =
            |&row: &usize| self.rows.rows[row].pair.iter().any(|&body| self.stepper.model.bodies[body].carried);
        let driven = island.rows.iter().any(carried) || island.ties.iter().any(|&tie| self.linkage.imposes(tie));
        let joints_work = island.bodies.iter().map(|&body| self.joints_work[body]).sum::<f64>();
        // Closing a joint makes up for what the step dissipates, which the budget already does.
        let idle = island.ties.iter().map(|&tie| self.idle_work[tie]).sum::<f64>().max(0.0);
        let mut take = |share: f64| -> f64 {
            let energy = |(&body, target): (&usize, &Vec<Vec3>)| {
                let motion = self.motions.of_mut(body);
                let blend: Vec<Vec3> = motion.mean.iter().zip(target).map(|(from, to)| from.lerp(to, share)).collect();
                motion.set_end_velocities(&blend);
                motion.end_kinetic_energy()
            };
            island.bodies.iter().zip(&targets).map(energy).sum::<f64>() - share * supplied
        };
        let share =
            if driven { 1.0 } else { affordable_share([take(0.0), take(0.5), take(1.0)], budget + joints_work - idle) };
        take(share);
        for (&tie, impulse) in island.ties.iter().zip(&solved.impulses[island.rows.len()..]) {
            self.linkage.set_impulse(tie, self.linkage.impulse(tie).lerp(impulse, share));
        }
        for (at, &row) in island.rows.iter().enumerate() {
            let row = &mut self.rows.rows[row];
            row.impulse = row.impulse.lerp(&solved.impulses[at], share);
            if let Some(torque) = solved.torques.get(at) {
                row.torque = [0, 1].map(|part| row.torque[part] + share * (torque[part] - row.torque[part]));
            }
            if share == 1.0 || row.mode == Mode::Open {
                row.mode = solved.modes[at];
            }
        }
    }
}

/// The largest share in [0, 1] at which a convex quadratic, given at 0, ½ and 1, is within the budget or its value at 0.
fn affordable_share([none, half, whole]: [f64; 3], budget: f64) -> f64 {
    let spare = (budget - none).max(0.0);
    if whole - none <= spare + 1e-12 * whole.abs() {
        return 1.0;
    }
    let square = (2.0 * (none + whole) - 4.0 * half).max(0.0);
    let linear = whole - none - square;
    let root = (linear * linear + 4.0 * square * spare).sqrt();
    let share = if linear > 0.0 { 2.0 * spare / (linear + root) } else { (root - linear) / (2.0 * square) };
    share.clamp(0.0, 1.0)
}
