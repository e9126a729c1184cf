//! The weights by which a time step moves one body. They are all that bodies, joints and contacts know of the scheme.
//!
//! Positions move with the mean velocity y = θv⁺ + (1 − θ)v, and M(v⁺ − v) = h f + D P. The default scheme takes θ = ½,
//! and elastic forces at the strain ε + ½Δε + ν(Δε − p), where p is the change that earlier steps lead to expect. On
//! smooth motion Δε − p is of second order, and so is the scheme. Vibration far faster than the step is gone in two.

use crate::constants::STRAIN_DAMPING;
use crate::signal::Sampling;
use std::sync::Arc;

/// How a body is stepped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Method {
    /// The θ-method that the deck asks for.
    Fixed,
    /// The default scheme, of second order.
    Midpoint,
    /// Its first step, or that after an impact. It expects no change of strain, and takes the stress at the end.
    Restart,
    /// Implicit Euler under the loads at the end, where inertia plays no part.
    Static,
    /// Implicit Euler in a heap, whose many impacts leave any scheme of first order.
    Heap,
}

#[derive(Clone, Copy, Debug)]
pub struct Weights {
    method: Method,
    /// The weight of the end of the step against its start: θ in the equations.
    pub implicit: f64,
    /// ν
    pub damping: f64,
    /// The share of the step through which the body turns freely before the impulses act on it. With none, they act in
    /// its axes at the start, and the share 1 − θ of its joints' impulses at the end (Andersen, 1983).
    pub lead: f64,
    pub sampling: Sampling,
}

impl Weights {
    /// `theta` is that of the deck. A body in a `linkage` of rigid bodies takes no lead, since the rows of an
    /// overconstrained one repeat each other only where its joints are closed.
    pub fn new(method: Method, theta: f64, linkage: bool) -> Self {
        let (theta, damping, sampling) = match method {
            Method::Fixed => (theta, 0.0, Sampling::At(theta)),
            Method::Midpoint => (0.5, STRAIN_DAMPING, Sampling::Mean),
            Method::Restart => (0.5, 0.5, Sampling::Mean),
            Method::Static => (1.0, 0.0, Sampling::At(1.0)),
            Method::Heap => (1.0, 0.0, Sampling::Mean),
        };
        Self { method, implicit: theta, damping, lead: if linkage { 0.0 } else { 1.0 - theta }, sampling }
    }

    /// Whether the velocities at the end must be solved for, since (y − (1 − θ)v)/θ would swing about the constraints.
    pub fn extrapolates(&self) -> bool {
        self.implicit < 1.0
    }

    /// Whether that solve also takes out the velocity of vibration that the step does not resolve.
    pub fn filters(&self) -> bool {
        self.damping > 0.0
    }

    /// Whether it expects a change of strain from earlier steps.
    pub fn predicts_strain(&self) -> bool {
        self.method == Method::Midpoint
    }

    /// Whether inertia plays no part.
    pub fn is_static(&self) -> bool {
        self.method == Method::Static
    }

    /// Whether it is a step of the default scheme, which remembers its past and counts the energy that it damps.
    pub fn is_adaptive(&self) -> bool {
        self.method != Method::Fixed
    }

    /// θ of a rigid body that nothing touches. Clear of the heap, a grain follows its parabola.
    pub fn flight(&self) -> f64 {
        if self.method == Method::Heap { 0.5 } else { self.implicit }
    }

    /// Impulses work on the mean of v and v⁺, which is y + this times (v − y). A static step counts the difference from y
    /// as its own damping.
    pub fn lag(&self) -> f64 {
        if self.is_static() { 0.0 } else { 1.0 - 0.5 / self.implicit }
    }

    /// The share of its joints' impulses that acts at the end.
    pub fn deferred(&self) -> f64 {
        1.0 - self.implicit - self.lead
    }

    /// νp of a spring whose coordinate starts at this `rate`.
    pub fn expected(&self, rate: f64, h: f64) -> f64 {
        if self.predicts_strain() { self.damping * h * rate } else { 0.0 }
    }
}

/// The weights of all bodies in one step.
#[derive(Clone, Debug)]
pub struct Scheme {
    pub methods: Vec<Method>,
    /// That of the deck.
    pub theta: f64,
    /// Whether each body is in a mechanism of rigid bodies.
    pub linkages: Arc<[bool]>,
    /// One for each body in a static stage, and otherwise none.
    pub dampings: Vec<Damping>,
}

/// What stands in for a body's inertia in a static stage. The body starts from rest, and h is so long that its true
/// inertia and all viscosity vanish. Then s M/h² is a spring that draws it back to where it starts.
#[derive(Clone, Copy, Debug)]
pub struct Damping {
    /// s, in the equations and in H. The second is no less, and only conditions the iterations.
    pub inertia: f64,
    pub mass_scale: f64,
    /// How far its forces would move it against that spring, over its size.
    pub give: f64,
    /// How far the body may move, as a root mean square, before the trial is given up.
    pub reach: f64,
}

impl Scheme {
    #[inline]
    pub fn of(&self, body: usize) -> Weights {
        Weights::new(self.methods[body], self.theta, self.linkages[body])
    }

    /// The factor on a body's mass in its equations.
    pub fn inertia(&self, body: usize) -> f64 {
        self.dampings.get(body).map_or(1.0, |damping| damping.inertia)
    }

    /// What acts between bodies takes the weights of the one that damps the most.
    #[inline]
    pub fn between(&self, bodies: impl IntoIterator<Item = usize>) -> Weights {
        let key = |weights: &Weights| (weights.implicit, weights.damping, -weights.lead);
        let each = bodies.into_iter().map(|body| self.of(body));
        let most = each.reduce(|most, next| if key(&next) > key(&most) { next } else { most });
        most.unwrap_or(Weights::new(Method::Fixed, self.theta, true))
    }
}

/// A bound on the impulse that is misplaced where a constraint gives way within a sub-step of the length `h`. Its `margins`
/// are what it could have borne more: in the `last` sub-step and in this one, both as impulses over h. They go on linearly.
pub fn giving_way([earlier, margin]: [f64; 2], h: f64, last: f64) -> f64 {
    if margin <= 0.0 {
        return earlier.max(0.0) / 2.0;
    }
    let fall = 2.0 * (earlier - margin) * h / (h + last);
    if fall > 2.0 * margin { (fall / 2.0 - margin).powi(2) / (2.0 * fall) } else { 0.0 }
}
