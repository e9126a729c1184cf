//! The state of all elements of a body.

use crate::Mat3;
use crate::deformation::Deformation;
use crate::modes::Bending;
use crate::resultants::Resultants;
use flexcone_material::Flow;
use std::sync::Arc;

/// What determines the stresses, besides the displacements. The default is a body as it was made.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Internal {
    /// Those of each point before the last step, from which that step's return is taken again bit for bit; or none.
    pub(crate) flows: Arc<[Flow]>,
    /// The same before the last step in which time passed, and whether contacts or joints bore on the body at its end.
    /// They only guide the first iteration of the next.
    pub(crate) earlier: Arc<[Flow]>,
    pub is_held: bool,
    /// Above that at which the body is free of stress.
    pub temperature: f64,
    /// Of each bolt; or none.
    pub shortenings: Vec<f64>,
}

/// The means over one domain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dilatation {
    pub volume: f64,
    /// θ, and the volumetric strain that gives the pressure.
    pub mean: f64,
    pub strain: f64,
}

/// The elastic logarithmic strain of a plastic point, and its plastic strain in the last step.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Yielding {
    pub elastic: Mat3,
    pub plastic: Mat3,
}

/// It stands for the list of the points' deformations. The other lists are empty where no element needs them.
#[derive(Clone, Debug, Default)]
pub struct Deformations {
    pub(crate) points: Vec<Deformation>,
    pub(crate) internal: Internal,
    /// For each element, for each domain, and the last two for each point.
    pub(crate) bendings: Arc<[Option<Bending>]>,
    pub(crate) dilatations: Vec<Dilatation>,
    pub(crate) yieldings: Vec<Yielding>,
    pub(crate) flows: Arc<[Flow]>,
    /// Whether its tangent is that of the flow which led to it.
    pub(crate) goes_on: bool,
    /// Those of beams or shells, which have no points.
    pub(crate) resultants: Option<Arc<Resultants>>,
}

impl Deformations {
    /// The same state with the tangent of the step that led to it, if any point flowed in that.
    pub fn flowing(&self) -> Option<Self> {
        let has_flowed = (0..self.flows.len()).any(|point| self.recent_flow(point) > 0.0);
        has_flowed.then(|| Self { goes_on: true, ..self.clone() })
    }

    /// A point's plastic strain since time last began to pass.
    pub(crate) fn recent_flow(&self, point: usize) -> f64 {
        self.flows[point].strain - self.internal.earlier.get(point).map_or(0.0, |flow| flow.strain)
    }

    /// The internal variables from which a step goes on.
    pub fn sequel(&self) -> Internal {
        Internal { earlier: Arc::clone(&self.flows), ..self.sequel_at_once() }
    }

    /// The same for a step in which no time passes, and which only completes the last.
    pub fn sequel_at_once(&self) -> Internal {
        Internal { flows: Arc::clone(&self.flows), is_held: false, ..self.internal.clone() }
    }

    /// The same stresses, from which a step returns to the yield surface as one from `earlier` would. `None` if no point
    /// has flowed since.
    pub fn with_flows_of(&self, earlier: &Self) -> Option<Self> {
        (self.flows != earlier.flows).then(|| Self { flows: Arc::clone(&earlier.flows), ..self.clone() })
    }

    /// The plastic strain of a point that its `flows` leave out.
    pub(crate) fn pending(&self, point: usize) -> Mat3 {
        if Arc::ptr_eq(&self.flows, &self.internal.flows) { self.yieldings[point].plastic } else { Mat3::zeros() }
    }

    pub(crate) fn bending(&self, element: usize) -> Option<&Bending> {
        self.bendings.get(element)?.as_ref()
    }
}

impl std::ops::Deref for Deformations {
    type Target = [Deformation];

    fn deref(&self) -> &[Deformation] {
        &self.points
    }
}

impl PartialEq for Deformations {
    fn eq(&self, other: &Self) -> bool {
        self.points == other.points && self.resultants == other.resultants
    }
}
