//! Each island's account of a sub-step: its energy, what gave and took it, and its first impact.

use super::CHUNK;
use super::attempt::Attempt;
use super::ending::Ending;
use super::tolerance::{is_struck, tolerance};
use crate::body::{Exchange, Pose};
use crate::constants::{NOTICEABLE_IMPACT, SETTLED, STILLNESS};
use crate::contact::Row;
use crate::integrator::Method;
use crate::model::Model;
use crate::{Mode, Vec3};
use flexcone_support::UnionFind;
use rayon::prelude::*;

/// Of the bodies that joints and closed contacts tie together, or of a single one. A grain in flight has none.
#[derive(Clone, Debug, Default)]
pub struct Account {
    pub bodies: Vec<usize>,
    pub has_grains: bool,
    pub has_solids: bool,
    pub has_joints: bool,
    /// Whether it has solids, springs or compliant contacts.
    pub is_elastic: bool,
    /// Whether any force but gravity acts. If none does on rigid bodies, the step is exact.
    pub is_forced: bool,
    /// Whether something that is no free body holds it.
    is_anchored: bool,
    /// Whether it has closed contacts, which friction may stop at once with no approach (Painlevé).
    pub(super) may_jam: bool,
    /// Whether it has joints or supports.
    is_held: bool,
    /// The tolerance of its solves.
    pub tolerance: f64,
    /// The change of its energy, and the work of loads, drives, supports and trajectories.
    pub change: f64,
    pub work: f64,
    /// By friction and impacts; and by dampers and the default scheme, which may hand some back in the next step.
    pub dissipated: f64,
    pub damped: f64,
    /// The part of that which the filter took.
    pub(super) filtered: f64,
    /// What the projection took. Among joints, some of it is only what their impulses had left over.
    pub(super) projected: f64,
    /// The larger of their values at the two ends. The first leaves out a motion as a whole that nothing holds.
    pub kinetic: f64,
    pub stored: f64,
    /// Sums of those of `Exchange`.
    pub straining: f64,
    pub moving: f64,
    pub loading: f64,
    /// What the θ-method gains on the way up of a swing, and loses on the way down.
    pub swing: f64,
    /// The work of hard rows that push their bodies apart, by no more than the allowed overlap.
    pub pushing: f64,
    /// The energy that rounding leaves in doubt.
    pub noise: f64,
    /// When the first impact that matters happens, from the start of the sub-step.
    pub impact: Option<f64>,
    /// Whether it had one, or its solids are still shedding the strain of an earlier one.
    pub(super) is_struck: bool,
}

pub(super) struct Books {
    pub accounts: Vec<Account>,
    /// Each body's place among them.
    places: Vec<u32>,
    /// The work of each row in the passes, on the relative motion.
    pub works: Vec<f64>,
}

impl Books {
    pub fn account(&self, body: usize) -> &Account {
        &self.accounts[self.places[body] as usize]
    }

    pub fn of(&mut self, body: usize) -> &mut Account {
        &mut self.accounts[self.places[body] as usize]
    }
}

impl Attempt<'_, '_> {
    /// Enters what the passes did, which ended at `ends`.
    pub(super) fn open_books(&self, ends: &[Pose]) -> Books {
        let mut books = self.group();
        self.enter_bodies(&mut books, ends);
        self.enter_joints(&mut books, ends);
        self.enter_rows(&mut books);
        books
    }

    fn group(&self) -> Books {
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
        let mut books = Books { accounts: Vec::new(), places: vec![u32::MAX; count], works: Vec::new() };
        for (body, listed) in listed.into_iter().enumerate() {
            let flies = self.motions.flies(body);
            if self.motions.full[body].is_none() && !(flies && (listed || !model.bodies.is_grain(body))) {
                continue;
            }
            let root = sets.root(body);
            if root == body {
                books.places[root] = books.accounts.len() as u32;
                books.accounts.push(Account::default());
            }
            books.places[body] = books.places[root];
            let (account, own) = (books.of(body), &model.bodies[body]);
            account.bodies.push(body);
            account.has_grains |= model.bodies.is_grain(body);
            account.has_solids |= own.form.solid.is_some();
            account.has_joints |= model.bodies.is_jointed(body);
            account.is_elastic |= account.has_solids;
            account.is_forced |= !flies;
            account.is_anchored |= own.restraint.is_some();
            account.is_held |= account.is_anchored || account.has_joints;
        }
        for island in &self.islands {
            let struck = || is_struck(model, (self.state, self.request), island, &self.rows.rows);
            let asked = tolerance(model, island, struck, self.h);
            let places = island.bodies.iter().map(|&body| books.places[body]).filter(|&at| at != u32::MAX);
            places.for_each(|at| books.accounts[at as usize].tolerance = asked);
        }
        books
    }

    fn enter_bodies(&self, books: &mut Books, ends: &[Pose]) {
        let (gravity, h) = (&self.model.gravity, self.h);
        let exchange = |body: usize| match &self.motions.full[body] {
            Some(motion) => motion.exchange(gravity),
            None => {
                let (shape, [linear, angular]) = (&ends[body].shape, [0, 1].map(|part| self.motions.mean(body)[part]));
                Exchange {
                    moving: shape.mass * linear.norm_squared() + angular.dot(&(shape.inertia * angular)),
                    loading: shape.mass * gravity.norm_squared(),
                    impulse: gravity * (shape.mass * h),
                    ..Exchange::default()
                }
            }
        };
        books.accounts.par_iter_mut().for_each(|account| {
            let counted =
                account.bodies.iter().copied().filter(|&body| !(account.has_grains && self.motions.flies(body)));
            let each: Vec<_> = counted.collect::<Vec<_>>().into_par_iter().map(|body| (body, exchange(body))).collect();
            for (body, own) in each {
                let change = ends[body].state.velocity - self.state.poses[body].state.velocity;
                account.swing += (0.5 - self.request.scheme.of(body).theta) * own.impulse.dot(&change);
                (account.work, account.damped) = (account.work + own.work, account.damped + own.damped);
                (account.straining, account.moving) = (account.straining + own.straining, account.moving + own.moving);
                (account.loading, account.noise) = (account.loading + own.loading, account.noise + own.slipping);
            }
        });
    }

    fn enter_joints(&self, books: &mut Books, ends: &[Pose]) {
        let (model, initial) = (self.model, |body| self.motions.initial(body));
        let exchanges = self.linkage.exchanges([&self.state.poses, ends], initial, |body| self.motions.mean(body));
        for (pin, own) in model.mechanism.joints.iter().zip(exchanges) {
            let bodies = pin.mounts.each_ref().map(|mount| model.bodies.moving(mount.body));
            let Some(account) = bodies[0].or(bodies[1]).map(|body| books.of(body)) else { continue };
            (account.work, account.damped) = (account.work + own.work, account.damped + own.damped);
            account.dissipated += own.dissipated;
            account.change += own.stored[1] - own.stored[0];
            account.stored += own.stored[0].max(own.stored[1]);
            account.straining += own.straining;
            account.is_elastic |= own.is_elastic;
            account.is_anchored |= bodies.contains(&None);
        }
        for tie in self.linkage.active() {
            let Some((body, [gap, rate, size])) = self.linkage.body(tie).zip(self.linkage.approach(tie, initial))
            else {
                continue;
            };
            if is_impact(model, -rate, size) {
                books.of(body).note_impact(gap.max(0.0) / -rate);
            }
        }
    }

    fn enter_rows(&self, books: &mut Books) {
        let (kick, scheme, rows, h) = (self.instants.kick, self.request.scheme, &self.rows.rows, self.h);
        // Impulses work on the mean of v and v⁺. A static step counts the difference from y as its own damping.
        let lag =
            |body: usize| if scheme.methods[body] == Method::Static { 0.0 } else { 1.0 - 0.5 / scheme.of(body).theta };
        let work = |row: &Row| {
            if row.mode == Mode::Open && row.pull == 0.0 {
                return 0.0;
            }
            let (mean, initial) = (|body| self.motions.mean(body), |body| self.motions.initial(body));
            let work = |unknowns: &dyn Fn(usize) -> bool| {
                let of = |body: usize| if unknowns(body) { initial(body) } else { mean(body) };
                row.impulse.dot(&(row.velocity(kick, of) + row.drift() / h))
                    + row.torque_in_frame().dot(&row.spin(kick, of))
            };
            let ([first, second], whole) = (row.pair.map(lag), work(&|_| false));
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
        books.works = rows.par_iter().with_min_len(CHUNK).map(work).collect();
        for (row, &work) in rows.iter().zip(&books.works).filter(|(row, _)| row.is_closed()) {
            let Some(body) = row.free_bodies().next() else { continue };
            let account = &mut books.accounts[books.places[body] as usize];
            // A hard row that opens only makes up for the curve of its path, and so does one that closes between rigid
            // bodies, but for an impact.
            let curve = if account.has_solids { row.closure.min(0.0) } else { row.closure };
            account.dissipated -=
                work + if row.is_hard() && !account.has_grains { row.impulse.x * curve / h } else { 0.0 };
            account.work -= row.impulse.dot(&row.carried_velocity(kick, |body| self.motions.mean(body)));
            if !row.is_hard() {
                self.enter_compliant(account, row);
            }
            if account.has_grains || row.mode == Mode::Open {
                continue;
            }
            (account.is_forced, account.is_anchored) = (true, account.is_anchored || row.free_bodies().count() == 1);
            if row.is_hard() {
                account.pushing += row.impulse.x / h * (-row.closure).clamp(0.0, row.scale.allowance());
                self.enter_impact(account, row);
            }
        }
    }

    /// Along its normal, only its damper and the default scheme take energy.
    fn enter_compliant(&self, account: &mut Account, row: &Row) {
        let (law, gaps) = (&row.interface, [row.slack, row.remaining()]);
        let ([before, after], taken) = (gaps.map(|gap| law.energy(gap)), row.impulse.x * row.closure / self.h);
        let pressed = gaps[0].min(0.0) - gaps[1].min(0.0);
        account.change += after - before;
        account.stored += before.max(after);
        account.straining += pressed * pressed / law.compliance;
        account.is_elastic |= row.mode != Mode::Open;
        account.dissipated -= taken;
        let damper = law.damping * pressed * pressed / (law.compliance * self.h);
        match self.request.scheme.between(row.pair).method {
            Method::Fixed => account.damped += damper.min(taken + before - after).max(0.0),
            _ => account.damped += taken + before - after,
        }
    }

    fn enter_impact(&self, account: &mut Account, row: &Row) {
        let (model, [gap, rate]) = (self.model, row.approach(&self.state.poses));
        let closing = if gap > 2.0 * row.scale.allowance() { gap / self.h } else { 0.0 };
        let speed = self.incoming(row).max(closing);
        if !is_impact(model, speed, row.scale.thickness()) || (rate >= 0.0 && closing == 0.0) {
            return;
        }
        let time = 2.0 * gap.max(0.0) / (speed - rate).max(gap / self.h).max(f64::MIN_POSITIVE);
        if account.impact.is_some_and(|first| first <= time) {
            return;
        }
        // The nodes of a solid land one by one, and each has little of its energy.
        if account.has_solids {
            let poses = row.pair.map(|body| &self.state.poses[body]);
            let mobility: f64 = row.free_bodies().map(|body| model.bodies[body].form.mass().recip()).sum();
            let own = |body: usize| {
                let (form, pose) = (&model.bodies[body].form, &self.state.poses[body]);
                pose.kinetic_energy(form) - form.mass() * pose.state.velocity.norm_squared() / 2.0
                    + pose.shape.elastic_energy
            };
            let relative = (poses[0].state.velocity - poses[1].state.velocity).norm_squared() / (2.0 * mobility);
            let taken = (row.impulse.x * speed / 2.0).min(speed * speed / (2.0 * mobility));
            if taken <= model.accuracy * (relative + row.free_bodies().map(own).sum::<f64>()) {
                return;
            }
        }
        account.note_impact(time);
    }

    /// Enters the energies of the bodies, once their velocities are final.
    pub(super) fn close_books(&self, end: &mut Ending) {
        let (model, ends) = (self.model, &end.poses);
        end.books.accounts.par_iter_mut().for_each(|account| {
            if account.has_grains {
                account.dissipated = (account.dissipated + account.projected).max(0.0);
                return;
            }
            let strains = [&self.state.poses, ends]
                .map(|poses| account.bodies.iter().map(|&body| poses[body].shape.elastic_energy).sum::<f64>());
            let was_struck = account.bodies.iter().any(|body| self.state.memory.struck.contains(body));
            account.is_struck = account.impact.is_some() || (was_struck && strains[1] < SETTLED * strains[0]);
            let (mut mass, mut kinetic, mut momenta) = (0.0, [0.0; 2], [Vec3::zeros(); 2]);
            for &body in &account.bodies {
                let (form, poses) = (&model.bodies[body].form, [&self.state.poses[body], &ends[body]]);
                let [first, last] = poses.map(|pose| pose.energies(form, &model.gravity));
                account.change += (0..3).map(|part| last[part] - first[part]).sum::<f64>();
                account.stored += first[2].max(last[2]);
                account.noise += poses[0].shape.inertia.trace() * (STILLNESS / model.step).powi(2)
                    + 64.0
                        * f64::EPSILON
                        * (first[0] + form.mass() * model.gravity.norm() * poses[0].state.centre.norm());
                (mass, kinetic) = (mass + form.mass(), [kinetic[0] + first[0], kinetic[1] + last[0]]);
                momenta = [0, 1].map(|at| momenta[at] + poses[at].state.velocity * form.mass());
            }
            let whole = momenta.map(|own| if account.is_anchored { 0.0 } else { own.norm_squared() / (2.0 * mass) });
            account.kinetic = (kinetic[0] - whole[0]).max(kinetic[1] - whole[1]).max(0.0);
            // Loads that change slowly do the work of their mean, where the step took their last value. In a linear body
            // the two differ by half of `straining`.
            if account.work != 0.0
                && account.bodies.iter().all(|&body| self.request.scheme.methods[body] == Method::Static)
            {
                account.damped -= account.straining / 2.0;
                let excess = account.work - account.change - account.damped - account.dissipated.max(0.0);
                account.work -= excess.clamp(0.0, account.straining);
            }
            // Impacts take all that is lost in their sub-step. So does a start that joints or supports do not allow.
            let heap = self.request.scheme.methods[account.bodies[0]] == Method::Heap;
            let unexplained = account.work - account.change - account.damped - account.dissipated.max(0.0);
            // A smooth motion errs by the square of the accuracy in the shortest sub-step, so more than that is a jam.
            let shortest = model.theta.is_none() && self.h <= (1.0 + 1e-6) * model.accuracy * model.step;
            let abrupt = if shortest { unexplained.abs() } else { unexplained * f64::from(!account.has_solids) };
            let jams = account.may_jam && abrupt > model.accuracy * account.kinetic;
            if account.impact.is_some() || jams || heap || (self.request.span.start == 0.0 && account.is_held) {
                (account.dissipated, account.damped, account.projected) = (0.0, account.damped.min(0.0), f64::INFINITY);
            }
            let lost = account.work - account.change - account.damped;
            account.dissipated = (account.dissipated + account.projected).min(lost.max(account.dissipated)).max(0.0);
        });
    }
}

/// Whether a speed of approach matters, between bodies of this size.
pub(super) fn is_impact(model: &Model, speed: f64, size: f64) -> bool {
    speed * model.step > NOTICEABLE_IMPACT * model.accuracy * size
}

impl Account {
    fn note_impact(&mut self, time: f64) {
        self.impact = Some(self.impact.map_or(time, |first| first.min(time)));
    }
}
