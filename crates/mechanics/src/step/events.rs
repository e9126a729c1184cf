//! Events within a sub-step that are no impacts: a support ends or gives way, sliding stops, or a curved path grazes
//! another body.
//!
//! The forces are constant on either side of one, so no jerk foretells it. Each is found from the sub-step that holds it.

use super::ending::Ending;
use super::impacts::is_impact;
use super::trial::TrialStep;
use crate::body::CachedState;
use crate::constants::{ALIGNED, CORE_DEPTH, NOTICEABLE_IMPACT, OVERHANG, REVERSAL};
use crate::contact::{ContactResult, ContactRow, Manifold, Pair, candidates, contacts_of, span};
use crate::integrator::{Method, giving_way};
use crate::{Mode, StepError, Vec3};
use flexcone_collision::{Bounds, Collider, Contact, Part};

impl TrialStep<'_, '_> {
    /// Marks the islands that have an event which the sub-step is too long for.
    pub(super) fn note_events(&self, end: &mut Ending) -> Result<(), StepError> {
        let model = self.model;
        if model.theta.is_some() || model.is_static() || !(0..model.bodies.len()).any(|body| self.has_inertia(body)) {
            return Ok(());
        }
        let (drives, initial) = (&self.system.controls.drives, |body| self.motions.initial(body));
        let lengths = (self.request.span, self.state.memory.length);
        let mut bodies = self.constraints.events(
            drives,
            &self.state.joint_state,
            (initial, &end.states),
            lengths,
            model.accuracy,
        )?;
        bodies.retain(|&body| self.has_inertia(body));
        let rows = self.rows.rows.iter().zip(&end.contact_results);
        let stopped =
            rows.filter(|(row, result)| self.stops(row, result.mode) || self.breaks(row)).map(|(row, _)| row.pair);
        let earlier = self.state.contact_results.chunk_by(|a, b| a.bodies == b.bodies);
        let released = earlier.clone().filter(|earlier| self.gives_way(earlier, end)).map(|earlier| earlier[0].bodies);
        let pairs = stopped.chain(released).chain(self.grazing(&end.states));
        bodies.extend(pairs.flatten().filter(|&body| self.is_followed(body)));
        bodies.into_iter().for_each(|body| end.energy.of(body).has_event = true);
        for start in self.state.manifolds.iter().filter(|start| self.may_have_event(start.pair)) {
            if self.runs_off(start, contacts_of(&end.manifolds, start.pair), &end.states) {
                for body in start.pair.into_iter().filter(|&body| self.is_followed(body)) {
                    let balance = end.energy.of(body);
                    (balance.has_event, balance.is_at_edge) = (true, true);
                }
            }
        }
        for earlier in earlier.filter(|earlier| self.may_have_event(earlier[0].bodies)) {
            for body in earlier[0].bodies.into_iter().filter(|&body| self.is_followed(body)) {
                let (shifting, balance) = (self.shifting(earlier, body, end), end.energy.of(body));
                balance.shifting = balance.shifting.max(shifting.unwrap_or(0.0));
            }
        }
        for (body, frequency) in self.constraints.bounces(initial, model.shortest_substep()) {
            let balance = end.energy.of(body);
            balance.bounce = balance.bounce.max(frequency);
        }
        Ok(())
    }

    /// Whether it is a free body whose error is controlled.
    fn is_followed(&self, body: usize) -> bool {
        let bodies = &self.model.bodies;
        bodies.moving(Some(body)).is_some()
            && self.state.bodies[body].state.present
            && self.request.scheme.methods[body] != Method::Heap
    }

    fn has_inertia(&self, body: usize) -> bool {
        self.is_followed(body) && !self.request.scheme.of(body).is_static()
    }

    /// It takes inertia.
    fn may_have_event(&self, pair: Pair) -> bool {
        pair[0] != pair[1]
            && pair.iter().all(|&body| self.request.scheme.methods[body] != Method::Heap)
            && pair.iter().any(|&body| self.has_inertia(body))
    }

    /// Whether a point that touched at the `start` has slid too far beyond the feature that bore it.
    fn runs_off(&self, start: &Manifold, later: &[Contact], ends: &[CachedState]) -> bool {
        let Manifold { pair, scale, .. } = *start;
        let colliders = pair.map(|body| &*ends[body].collider);
        // The nodes of a solid pass an edge one by one, and each bears little.
        let most = if self.model.bodies.has_solid(pair) { OVERHANG * OVERHANG } else { OVERHANG } * self.model.accuracy;
        // The point that a flat end of a round body gives may jump, but the bodies move by no more than this.
        let moved = |body: usize| {
            let (first, last) = (&self.state.bodies[body], &ends[body]);
            let radius = |point: &Vec3| (point - first.state.centre).norm();
            let most = start.proximity.contacts.iter().map(|contact| radius(&contact.point)).fold(0.0, f64::max);
            (last.state.centre - first.state.centre).norm() + self.motions.turn(body) * most
        };
        let farthest = moved(pair[0]) + moved(pair[1]);
        let has_ended = |contact: &&Contact| {
            contact.gap <= scale.excessive()
                && !contact.minor
                && later.binary_search_by_key(&contact.identity(), Contact::identity).is_err()
                && Collider::gap(colliders, contact) <= scale.excessive()
        };
        start.proximity.contacts.iter().filter(has_ended).any(|contact| {
            let points = [0, 1].map(|side| colliders[side].side(contact, side));
            let travel = contact.normal.cross(&(points[0] - points[1])).norm().min(farthest);
            let point = points[contact.slave().unwrap_or(usize::from(matches!(contact.parts[0], Part::Face(_))))];
            let bears = |next: &&Contact| next.gap <= scale.excessive() && next.normal.dot(&contact.normal) > ALIGNED;
            let overhang = later.iter().filter(bears).map(|next| (next.point - point).norm()).fold(travel, f64::min);
            // On a longer way, a hole may lie between two features that bear it.
            overhang > most * scale.thickness() || travel > scale.thickness()
        })
    }

    /// How fast a pair's loaded points, or their centre of pressure, move about a `body`'s centre, over its radius of gyration.
    /// Among redundant contacts that centre may jump, so the bodies' own motion bounds it.
    fn shifting(&self, earlier: &[ContactResult], body: usize, end: &Ending) -> Option<f64> {
        let pair = earlier[0].bodies;
        let lever = |results: &[ContactResult], cached: &CachedState| {
            let load = |result: &ContactResult| result.force.dot(&result.normal).max(0.0);
            let (moment, sum) =
                (results.iter().map(|own| own.point * load(own)).sum::<Vec3>(), results.iter().map(load).sum::<f64>());
            (sum > 0.0).then(|| moment / sum - cached.state.centre)
        };
        let (start, now) =
            (&self.state.bodies[body], &end.contact_results[span(&self.rows.rows, pair, |row| row.pair)]);
        let (first, last) = (lever(earlier, start)?, lever(now, &end.states[body])?);
        let [own, other] = pair.map(|body| end.states[body].state.centre - self.state.bodies[body].state.centre);
        let of_point = |result: &ContactResult| {
            let lever = |manifolds: &[Manifold], cached: &CachedState| {
                let contacts = contacts_of(manifolds, pair);
                let at = contacts.binary_search_by_key(&result.identity(), Contact::identity).ok()?;
                Some(contacts[at].point - cached.state.centre)
            };
            Some((lever(&end.manifolds, &end.states[body])? - lever(&self.state.manifolds, start)?).norm())
        };
        let points = now.iter().filter(|result| result.mode != Mode::Open).filter_map(of_point);
        let shift = points
            .fold((last - first).norm(), f64::max)
            .min((own - other).norm() + self.motions.turn(body) * last.norm());
        Some(shift / self.h * (2.0 * start.shape.mass / start.shape.inertia.trace()).sqrt())
    }

    /// Whether a row's cohesion has held on for too long beyond its reach.
    fn breaks(&self, row: &ContactRow) -> bool {
        let model = self.model;
        row.cohesion > 0.0
            && row.remaining() > row.scale.excessive()
            && self.may_have_event(row.pair)
            && row.cohesion * model.bodies.inverse_mass(row.pair) * model.step > model.accuracy * row.scale.thickness()
    }

    /// Whether a row's slip, rolling or spinning ends or turns back against friction, and misplaces its bodies by more than
    /// the accuracy. `mode` is that at the end.
    fn stops(&self, row: &ContactRow, mode: Mode) -> bool {
        if row.mode == Mode::Open || !self.may_have_event(row.pair) {
            return false;
        }
        let (kick, model) = (self.about.kick, self.model);
        // In the solves, a body on a trajectory has its mean velocity throughout.
        let carried = row.pair.map(|body| model.bodies[body].kinematic.then(|| self.state.bodies[body].velocities()));
        let initial =
            |body| carried[usize::from(body != row.pair[0])].as_deref().unwrap_or_else(|| self.motions.initial(body));
        let mean = |body| self.motions.mean(body);
        let passes = |first: Vec3, mean: Vec3, lasting: f64, size: f64| {
            first.dot(&(mean * 2.0 - first)) <= 0.0 && first.norm() * lasting > model.accuracy * size
        };
        let across = |rate: Vec3| Vec3::new(0.0, rate.y, rate.z);
        let earlier =
            || &self.state.contact_results[span(&self.state.contact_results, row.pair, |result| result.bodies)];
        let slides = || {
            let [first, mean, free] = [
                row.velocity(kick, initial),
                row.velocity(kick, mean),
                row.velocity(kick, |body| self.motions.free(body)),
            ]
            .map(across);
            // A slip turns back if loads or joints outdo friction, and has had the wrong one until then. One that ends errs
            // only in the position.
            let is_guided = row.free_bodies().any(|body| model.bodies.is_jointed(body));
            let turns_back = mode == Mode::Slip || is_guided || (free - first).norm() > (mean - free).norm();
            let is_late = first.norm() * self.h > 2.0 * (mean - first).norm() * REVERSAL * model.step;
            let (lasting, share) = if turns_back {
                (model.step, if is_late { NOTICEABLE_IMPACT } else { 1.0 })
            } else {
                (self.h / 2.0, 1.0)
            };
            passes(first, mean, lasting, share * row.scale.thickness())
                && earlier().iter().all(|result| result.mode != Mode::Stick)
        };
        let turns = || {
            let [first, mean] = [row.spin(kick, initial), row.spin(kick, mean)];
            passes(across(first), across(mean), model.step, 1.0)
                || passes(first - across(first), mean - across(mean), model.step, 1.0)
        };
        (row.interface.friction > 0.0 && slides()) || (row.resists_turning() && turns())
    }

    /// Whether two rigid bodies lift off or begin to slip, as the trend from their `earlier` contacts has it.
    fn gives_way(&self, earlier: &[ContactResult], end: &Ending) -> bool {
        let (model, pair, h) = (self.model, earlier[0].bodies, self.h);
        let is_smooth =
            |body: usize| model.bodies.moving(Some(body)).is_none() || self.request.scheme.of(body).predicts_strain();
        if model.bodies.has_solid(pair) || !self.may_have_event(pair) || !pair.into_iter().all(is_smooth) {
            return false;
        }
        let (places, interface) = (span(&self.rows.rows, pair, |row| row.pair), earlier[0].interface(&model.contact));
        let margins = |results: &[ContactResult]| {
            let loaded = results.iter().filter(|result| result.mode != Mode::Open);
            let Some(first) = loaded.clone().next() else { return [0.0; 2] };
            let pressing =
                interface.cohesion + loaded.clone().map(|result| result.force.dot(&result.normal)).sum::<f64>();
            let shear = loaded
                .clone()
                .map(|result| result.force - result.normal * result.force.dot(&result.normal))
                .sum::<Vec3>();
            let sticks = first.mode == Mode::Stick && loaded.clone().all(|result| result.mode == Mode::Stick);
            [pressing * h, if sticks { (interface.friction * pressing - shear.norm()) * h } else { 0.0 }]
        };
        let ([before, now], last) = ([earlier, &end.contact_results[places]].map(margins), self.state.memory.length);
        let impulse = (0..2).map(|at| giving_way([before[at], now[at]], h, last)).fold(0.0, f64::max);
        let mobility = model.bodies.inverse_mass(pair);
        let thickness = pair.map(|body| self.state.bodies[body].collider.thickness());
        interface.compliance == 0.0 && impulse * mobility * model.step > model.accuracy * thickness[0].min(thickness[1])
    }

    /// The pairs that may meet where the parabola of their centres leaves the chord, along which collisions are sought.
    fn grazing(&self, ends: &[CachedState]) -> Vec<Pair> {
        let (model, starts) = (self.model, &self.state.bodies);
        let chord = |body: usize| ends[body].state.centre - starts[body].state.centre;
        let sagitta = |body: usize| match self.has_inertia(body) {
            true => (starts[body].state.velocity * self.h - chord(body)) / 4.0,
            false => Vec3::zeros(),
        };
        let depth = |body: usize| CORE_DEPTH * starts[body].collider.thickness();
        let mut followed = (0..starts.len()).filter(|&body| self.has_inertia(body));
        if followed.all(|body| sagitta(body).norm() <= depth(body)) {
            return Vec::new();
        }
        let bounds = |body: usize| {
            let (start, end) = (starts[body].collider.bounds()?, ends[body].collider.bounds()?);
            // A parabola lies within the triangle of its ends and the meeting of their tangents.
            let apex = chord(body) / 2.0 + sagitta(body) * 2.0;
            let all = Bounds::around([start.min + apex, start.max + apex]).merged(&start).merged(&end);
            (!model.bodies.is_grain(body)).then_some(all)
        };
        let mut pairs = candidates(&model.contact, bounds, |body| Some(&ends[body].collider), None);
        pairs.retain(|&pair @ [first, second]| {
            self.may_have_event(pair)
                && departure(chord(first) - chord(second), sagitta(first) - sagitta(second))
                    > depth(first).min(depth(second))
                && !self.rows.rows[span(&self.rows.rows, pair, |row| row.pair)].iter().any(ContactRow::is_closed)
        });
        pairs
    }

    /// The angular frequency of a compliant contact between rigid bodies, if its swing is wide enough to part them. Such
    /// a bounce is no vibration that may be damped.
    pub(super) fn bounce(&self, row: &ContactRow) -> Option<f64> {
        let (model, start) = (self.model, &self.state.bodies);
        let frequency = row.time_squared(start).sqrt().recip();
        if model.bodies.has_solid(row.pair) || row.interface.damping * frequency >= 2.0 {
            return None;
        }
        let (rate, [first, last]) = (row.initial_gap(start)[1], row.deflections());
        // ω times the amplitude, and times the deflection about which it swings.
        let (swing, middle) = if first > 0.0 {
            let beyond = 2.0 * ((first - last) / self.h - rate) / (self.h * frequency);
            (rate.hypot(beyond), frequency * (first + last) / 2.0 - beyond)
        } else {
            let middle = self.closing_acceleration(row) / frequency;
            (self.incoming(row).hypot(middle), middle)
        };
        (swing > std::f64::consts::SQRT_2 * middle && is_impact(model, swing, row.scale.thickness()))
            .then_some(frequency)
    }
}

/// A bound on how far a parabola with this `sagitta` gets from its `chord`: beside it, and beyond its ends.
fn departure(chord: Vec3, sagitta: Vec3) -> f64 {
    let along = chord.try_normalize(0.0).map_or(sagitta, |unit| unit * unit.dot(&sagitta));
    let beyond = (4.0 * along.norm() - chord.norm()).max(0.0).powi(2) / (16.0 * along.norm()).max(f64::MIN_POSITIVE);
    (sagitta - along).norm() + beyond
}
