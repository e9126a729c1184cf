//! The velocities at the end of a step, by Newton's impact law.
//!
//! The passes fix the positions: closed contacts end with no gap. With θ = 1 and no restitution their velocities are
//! right as they stand. Otherwise the same problem is solved once more on the closed contacts, for u⁺ ≥ −e u⁻, and on
//! the joints, which must not be parting at the end.

use super::attempt::Attempt;
use super::islands::{Island, Solved, Task, islands};
use super::motions::Motions;
use super::{Snapshot, Stepper, Stop};
use crate::body::NODES;
use crate::contact::Row;
use crate::report::timed;
use crate::{Mat3, Mode, Vec3};
use flexcone_solver::Term;

impl Attempt<'_, '_> {
    pub(super) fn resolve_impacts(&mut self) -> Result<(), Stop> {
        let Stepper { model, controls, workspaces, phases, report, .. } = &mut *self.stepper;
        let (rows, theta) = (&self.rows.rows, model.theta);
        // With y = θv⁺ + (1 − θ)v, adding this to Dᵀy gives θ(u⁺ + e u⁻) along the normal and θu⁺ across it.
        let offset = |row: &Row, motions: &Motions| {
            let before = row.velocity(|body| motions.initial(body));
            Vec3::x() * (theta * row.interface.restitution * before.x.min(0.0)) - before * (1.0 - theta)
        };
        if theta == 1.0 && rows.iter().all(|row| row.interface.restitution == 0.0) {
            return Ok(());
        }
        let closed =
            |&row: &usize| rows[row].mode != Mode::Open || rows[row].remaining() <= rows[row].scale.noticeable();
        let ends = self.motions.ends(self.state);
        self.linkage
            .turn_to_end(&controls.drives, &ends, |body| self.motions.mean(body), self.span)
            .map_err(Stop::Failed)?;
        let offset = |row: &Row| offset(row, &self.motions);
        let mut islands = islands(model.bodies.len(), rows, (0..rows.len()).filter(closed), &self.linkage);
        islands.retain(|island| {
            (theta < 1.0 && !island.ties.is_empty())
                || island.rows.iter().any(|&row| offset(&rows[row]) != Vec3::zeros())
        });
        let task = |island: &Island| {
            let start = island.warm_start(rows, &self.linkage);
            // Among joints the solve is for a change of the velocities. Elsewhere it replaces the passes' impulses.
            let jointed = !island.ties.is_empty();
            let base = |body| if jointed { self.motions.mean_at_end(body) } else { self.motions.free_at_end(body) };
            let block =
                |body| if jointed { self.motions.of(body).end_block() } else { self.motions.of(body).block.clone() };
            let contact = |row: usize| {
                rows[row].constraint(&island.bodies, rows[row].velocity(base) + offset(&rows[row]), self.h)
            };
            let mut problem =
                island.problem(model.law, block, (contact, |tie| self.linkage.constraint(tie, &island.bodies, base)));
            if jointed {
                let contacts = problem
                    .constraints
                    .iter_mut()
                    .zip(&island.rows)
                    .filter(|(_, row)| rows[**row].pair[0] != rows[**row].pair[1]);
                contacts.for_each(|(constraint, _)| turn_terms(&mut constraint.terms, island, &self.motions));
                let present = problem.delassus_times(&start.impulses);
                problem.constraints.iter_mut().zip(present).for_each(|(row, present)| row.free_velocity -= present);
            }
            Task { problem, solver: model.solver, start }
        };
        let solved = timed(&mut phases.solver, || workspaces.impact.solve(&islands, report, task))?;
        self.snapshot.iter_mut().for_each(|snapshot| snapshot.challenge(Snapshot::of(&solved)));
        islands.iter().zip(solved).for_each(|(island, solved)| self.adopt(island, solved));
        Ok(())
    }

    /// The work that moving supports add if the island takes the whole of the impact's result.
    fn work_of_supports(&mut self, island: &Island, solved: &Solved) -> f64 {
        let bodies = &self.stepper.model.bodies;
        if island.bodies.iter().all(|&body| bodies[body].restraint.is_none()) {
            return 0.0;
        }
        let mut loads = vec![Vec::new(); bodies.len()];
        for (&row, impulse) in island.rows.iter().zip(&solved.solution.impulses) {
            self.rows.rows[row].load_supported(impulse, &self.state.poses, &mut loads);
        }
        island.bodies.iter().map(|&body| self.motions.of_mut(body).added_support_work(&loads[body])).sum()
    }

    /// Takes as much of the impact's result as creates no energy, which Newton's law can do among several contacts
    /// or with friction (Kane and Levinson, 1985).
    fn adopt(&mut self, island: &Island, solved: Solved) {
        self.error = self.error.max(solved.solution.error);
        let targets: Vec<Vec<Vec3>> = if island.ties.is_empty() {
            let bodies = island.bodies.iter().zip(&solved.responses);
            bodies.map(|(&body, response)| self.motions.of(body).with_response(response)).collect()
        } else {
            let before = island.warm_start(&self.rows.rows, &self.linkage).impulses;
            let change: Vec<Vec3> =
                solved.solution.impulses.iter().zip(before).map(|(after, before)| after - before).collect();
            let bodies = island.bodies.iter().zip(solved.problem.response(&change));
            bodies.map(|(&body, response)| self.motions.of(body).with_end_response(response)).collect()
        };
        let budget: f64 = island.bodies.iter().map(|&body| self.motions.of(body).kinetic_budget()).sum();
        let supplied = self.work_of_supports(island, &solved);
        // What imposes a motion supplies any energy that it takes.
        let carried =
            |&row: &usize| self.rows.rows[row].pair.iter().any(|&body| self.stepper.model.bodies[body].carried);
        let driven = island.rows.iter().any(carried) || island.ties.iter().any(|&tie| self.linkage.imposes(tie));
        let joints_work = island.bodies.iter().map(|&body| self.joints_work[body]).sum::<f64>();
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
            if driven { 1.0 } else { affordable_share([take(0.0), take(0.5), take(1.0)], budget + joints_work) };
        take(share);
        for (&tie, impulse) in island.ties.iter().zip(&solved.solution.impulses[island.rows.len()..]) {
            self.linkage.set_impulse(tie, self.linkage.impulse(tie).lerp(impulse, share));
        }
        for (at, &row) in island.rows.iter().enumerate() {
            let row = &mut self.rows.rows[row];
            row.impulse = row.impulse.lerp(&solved.solution.impulses[at], share);
            if share == 1.0 || row.mode == Mode::Open {
                row.mode = solved.solution.modes[at];
            }
        }
    }
}

/// Makes a contact's terms those of unknowns in the bodies' axes at the end. On a rigid body the contact stays where
/// it is in the world, and on a solid with its nodes.
fn turn_terms(terms: &mut [Term], island: &Island, motions: &Motions) {
    for own in terms.chunk_by_mut(|a, b| a.block == b.block) {
        let (turn, linear, rigid) =
            (motions.of(island.bodies[own[0].block]).end_turn(), own[0].jacobian, own.len() == NODES);
        if (turn - Mat3::identity()).amax() > 1e-12 {
            let rotation = linear * turn * linear.transpose();
            own.iter_mut()
                .for_each(|term| term.jacobian = if rigid { term.jacobian * turn } else { rotation * term.jacobian });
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
