//! A model in motion: the controller of its steps, its history and its saved state.

mod awake;
mod checkpoint;
mod dynamic;
mod feedback;
mod history;
mod modes;
mod observe;
mod sections;
mod simulation;
mod stages;
mod statics;
mod step_result;
mod surface;
mod warnings;

pub use checkpoint::Misfit;
pub use dynamic::Watch;
pub use history::JointView;
pub use modes::Spectrum;
pub use observe::{BodyView, Cell, SolidFields};
pub use sections::Section;
pub use simulation::{Failure, OutOfRange, Simulation};
pub use surface::NodalContact;
