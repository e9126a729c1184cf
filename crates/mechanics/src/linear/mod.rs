//! Small motion about a state: the stiffness K and the mass M, with all that joints, ties and closed contacts hold.
//!
//! A solid's unknowns are the displacements of its nodes, and a rigid body's its displacement and rotation, each in the
//! body's axes. Springs and constraints are the rows D of one saddle-point matrix, as in a step:
//!
//! ```text
//! [ K + σM   D  ]
//! [ Dᵀ      −1/k ]
//! ```
//!
//! A constraint is a spring far stiffer than what it joins, so rows may repeat each other.

mod free;
mod saddle;
mod solid;
mod spin;

pub use saddle::Saddle;

use crate::body::{ANGULAR, CachedState, LINEAR, LinearSpring, Linearization, Load, NODES};
use crate::constants::{RIGID_PENALTY, SOLID_PENALTY};
use crate::contact::ContactSet;
use crate::joint::ConstraintSet;
use crate::model::{Controls, Model};
use crate::signal::{Signal, Span};
use crate::step::State;
use crate::{Mat3, StepError, Vec3};
use flexcone_support::dot;
use std::ops::Range;

/// Which stiffness a matrix has.
#[derive(Clone, Copy, PartialEq)]
pub enum Stiffness {
    /// The derivative of the forces.
    Tangent,
    /// K₀, which leaves out all that grows with the loads.
    Unstressed,
    /// K₀ + K_σ, which differs from the tangent by the order of the strain.
    Classical,
}

/// One free body.
struct Part {
    body: usize,
    rows: Range<usize>,
    /// The pressures and torques on its faces, at their present values.
    followers: Vec<solid::Follower>,
}

/// A `LinearSpring` on the rows of all bodies, with a finite stiffness.
struct Spring {
    terms: Vec<(usize, Mat3)>,
    stiffness: Vec3,
    /// One for each row that stands for a constraint.
    holds: Vec3,
    is_geometric: bool,
}

impl Spring {
    fn stretch(&self, x: &[Vec3]) -> Vec3 {
        self.terms.iter().map(|(row, jacobian)| jacobian * x[*row]).sum()
    }
}

pub struct Linear<'a> {
    model: &'a Model,
    states: &'a [CachedState],
    parts: Vec<Part>,
    springs: Vec<Spring>,
    /// The number of the bodies' block rows.
    pub size: usize,
}

/// Which contacts hold.
#[derive(Clone, Copy)]
pub struct Closed {
    /// Whether no step has found the forces yet. Those that touch then hold, and loads have no stiffness, which would be
    /// wrong without that of their stresses.
    pub is_first: bool,
    /// Whether those of solids stick, whatever their friction.
    pub solids_stick: bool,
}

impl<'a> Linear<'a> {
    pub fn new(
        model: &'a Model,
        controls: &Controls,
        state: &'a State,
        time: f64,
        closed: Closed,
    ) -> Result<Self, StepError> {
        let (states, span) = (&state.bodies[..], Span { start: time, end: time, h: 1.0, share: 1.0 });
        let about = Linearization::at_rest(states);
        let mut springs =
            ConstraintSet::new(&model.mechanism, &controls.drives, about, &state.joint_state, |_| 1.0, span)?
                .linear_springs(states);
        let still =
            vec![Vec3::zeros(); NODES + states.iter().map(|cached| cached.shape.points.len()).max().unwrap_or(0)];
        let contacts = ContactSet::at_start(
            &model.contact,
            about,
            (&state.manifolds, &state.contact_results),
            |_| 1.0,
            |_| &still,
            span,
            None,
        );
        let (bodies, velocities) =
            (Vec::from_iter(0..states.len()), Vec::from_iter(states.iter().map(CachedState::velocities)));
        for row in contacts
            .rows
            .iter()
            .filter(|row| row.impulse.x + row.cohesion > 0.0 || closed.is_first && row.gap <= row.scale.noticeable())
        {
            let on_solid = model.bodies.has_solid(row.pair);
            springs.extend(row.linear_springs(
                &model.contact,
                states,
                &bodies,
                row.sticks(states, &velocities) || closed.solids_stick && on_solid,
            ));
        }
        let mut linear = Self { model, states, parts: Vec::new(), springs: Vec::new(), size: 0 };
        for body in
            bodies.into_iter().filter(|&body| model.bodies.moving(Some(body)).is_some() && states[body].state.present)
        {
            let (cached, is_solid) = (&states[body], model.bodies[body].def.solid.is_some());
            let loads = if closed.is_first { &[] } else { controls.loads(model, body) };
            for load in loads.iter().filter(|_| !is_solid) {
                let Load::Force(signals, Some(site)) = load else { continue };
                let force = cached.axes.tr_mul(&Signal::vector(signals, time)?);
                springs.extend(LinearSpring::of_lever(body, &force, &site.attachment(cached).lever));
            }
            let rows = linear.size..linear.size + if is_solid { cached.shape.points.len() } else { NODES };
            linear.size = rows.end;
            linear.parts.push(Part { body, rows, followers: solid::followers(loads, cached, time)? });
        }
        linear.springs = linear.assemble_springs(&springs);
        linear.springs.extend(linear.neutralizing());
        Ok(linear)
    }

    /// About that of one node of a solid.
    fn nodal_stiffness(&self, body: usize) -> Option<f64> {
        let solid = self.model.bodies[body].def.solid.as_ref()?;
        Some(2.0 * solid.unit_energy * solid.steepness.powi(2) / solid.mesh.nodes.len() as f64)
    }

    /// The sum over a spring's terms of J²/k for each row, where `stiffness` gives the k of a body, if it is to count.
    fn flexibility(&self, spring: &LinearSpring, stiffness: impl Fn(usize) -> Option<f64>) -> Vec3 {
        let of_term = |term: &flexcone_cone::Term| {
            let (shape, is_solid) = (&self.states[term.block].shape, self.model.bodies[term.block].def.solid.is_some());
            let weight = match term.node {
                LINEAR | ANGULAR if is_solid => return None,
                ANGULAR => shape.mass / shape.inertia.trace(),
                _ => 1.0,
            };
            Some(term.jacobian.component_mul(&term.jacobian).column_sum() * (weight / stiffness(term.block)?))
        };
        spring.terms.iter().filter_map(of_term).sum()
    }

    /// Gives each row that holds a stiffness well above that of its solids' nodes, or of all that acts on rigid bodies.
    fn assemble_springs(&self, springs: &[LinearSpring]) -> Vec<Spring> {
        let mut places = vec![None; self.states.len()];
        self.parts.iter().for_each(|part| places[part.body] = Some(part.rows.start));
        let is_rigid = |body: usize| self.model.bodies[body].def.solid.is_none();
        let rows_of = |spring: &LinearSpring| {
            [
                self.flexibility(spring, |body| self.nodal_stiffness(body)),
                self.flexibility(spring, |body| is_rigid(body).then_some(1.0)),
            ]
        };
        let on_rigid = springs.iter().flat_map(|spring| {
            let [solid, rigid] = rows_of(spring);
            [0, 1, 2].map(|row| match spring.stiffness[row].abs() {
                f64::INFINITY if solid[row] > 0.0 => SOLID_PENALTY * rigid[row] / solid[row],
                f64::INFINITY => 0.0,
                stiffness => RIGID_PENALTY * stiffness * rigid[row],
            })
        });
        // Even where no solid touches them, rigid bodies that are held must ring faster than any solid does.
        let mass = |part: &Part| self.model.bodies[part.body].def.mass();
        let rigid_mass: f64 = self.parts.iter().filter(|part| is_rigid(part.body)).map(mass).sum();
        let beside =
            |part: &Part| Some(self.nodal_stiffness(part.body)? * part.rows.len() as f64 * rigid_mass / mass(part));
        let on_rigid = on_rigid.chain(self.parts.iter().filter_map(beside));
        // With nothing elastic in sight, all that is free has a frequency of zero, in any units.
        let stiffest = on_rigid.reduce(f64::max).filter(|stiffness| *stiffness > 0.0).unwrap_or(self.mass());
        let assembled = |spring: &LinearSpring| {
            let [solid, rigid] = rows_of(spring);
            let stiffness = Vec3::from_fn(|row, _| match spring.stiffness[row] {
                _ if solid[row] + rigid[row] == 0.0 => 0.0,
                f64::INFINITY => (solid[row] / SOLID_PENALTY + rigid[row] / stiffest).recip(),
                stiffness => stiffness,
            });
            let used = Mat3::from_diagonal(&stiffness.map(|stiffness| f64::from(stiffness != 0.0)));
            let term = |term: &flexcone_cone::Term| {
                let row = if is_rigid(term.block) { term.node } else { term.node.checked_sub(NODES)? };
                let dirichlet = self.model.bodies[term.block].dirichlet.as_ref();
                let freedom = dirichlet.map_or(Mat3::identity(), |dirichlet| dirichlet.freedoms[term.node]);
                Some((places[term.block]? + row, used * term.jacobian * freedom))
            };
            let mut terms: Vec<(usize, Mat3)> = spring.terms.iter().filter_map(term).collect();
            terms.sort_by_key(|(row, _)| *row);
            let holds = spring.stiffness.map(|stiffness| f64::from(stiffness == f64::INFINITY));
            (stiffness != Vec3::zeros()).then_some(Spring {
                terms,
                stiffness,
                holds,
                is_geometric: spring.is_geometric,
            })
        };
        springs.iter().filter_map(assembled).collect()
    }

    /// Whether it is plain that some body can move freely: it has no springs, and supports do not hold it wholly.
    pub fn has_a_loose_body(&self) -> bool {
        self.springs.is_empty() && !self.parts.iter().all(|part| self.is_held(part))
    }

    fn is_held(&self, part: &Part) -> bool {
        self.model.bodies[part.body].dirichlet.as_ref().is_some_and(|own| own.is_complete)
    }

    fn part_of(&self, row: usize) -> usize {
        self.parts.partition_point(|part| part.rows.end <= row)
    }

    fn mass(&self) -> f64 {
        self.parts.iter().map(|part| self.model.bodies[part.body].def.mass()).sum()
    }

    /// The squared frequency that the stiffest parts would give to the whole mass. Rounding is relative to it.
    pub fn stiffness_scale(&self) -> f64 {
        let solids =
            self.parts.iter().filter_map(|part| Some(self.nodal_stiffness(part.body)? * part.rows.len() as f64));
        let lightness = |row: usize| {
            let part = &self.parts[self.part_of(row)];
            let shape = &self.states[part.body].shape;
            let turns = shape.points.is_empty() && row - part.rows.start == ANGULAR;
            if turns { shape.mass / shape.inertia.trace() } else { 1.0 }
        };
        let springs = self.springs.iter().flat_map(|spring| {
            let of_term = |(row, jacobian): &(usize, Mat3)| {
                jacobian.component_mul(jacobian).column_sum().dot(&spring.stiffness.abs()) * lightness(*row)
            };
            spring.terms.iter().map(of_term)
        });
        Some(solids.chain(springs).sum::<f64>() / self.mass()).filter(|scale| *scale > 0.0).unwrap_or(1.0)
    }

    /// M x
    pub fn mass_times(&self, x: &[Vec3]) -> Vec<Vec3> {
        let of_part = |part: &Part| {
            let (body, shape, x) =
                (&self.model.bodies[part.body], &self.states[part.body].shape, &x[part.rows.clone()]);
            match &body.def.solid {
                Some(solid) => solid::confined(body, solid.elements.mass_times(&solid::confined(body, x.into()))),
                None => vec![x[LINEAR] * shape.mass, shape.inertia * x[ANGULAR]],
            }
        };
        self.parts.iter().flat_map(of_part).collect()
    }

    /// The share of xᵀKx, which is `whole`, that is in springs that stand for constraints.
    pub fn violation(&self, x: &[Vec3], whole: f64) -> f64 {
        let of_spring = |spring: &Spring| {
            spring.stretch(x).map(|stretch| stretch * stretch).dot(&spring.stiffness.component_mul(&spring.holds))
        };
        self.springs.iter().map(of_spring).sum::<f64>() / whole
    }

    /// The body with the largest part of xᵀM x.
    pub fn liveliest(&self, x: &[Vec3]) -> Option<usize> {
        let momenta = self.mass_times(x);
        let each = self.parts.iter().map(|part| (dot(&x[part.rows.clone()], &momenta[part.rows.clone()]), part.body));
        each.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, body)| body)
    }

    /// Each free body with its first row.
    pub fn layout(&self) -> Vec<(usize, Range<usize>)> {
        self.parts.iter().map(|part| (part.body, part.rows.clone())).collect()
    }
}
