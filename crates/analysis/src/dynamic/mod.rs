//! The dynamic analysis: a controller that covers each step with sub-steps, and the errors by which it judges them.

mod controller;
mod errors;
mod state;
mod yielding;

pub(crate) use controller::Controller;
pub use controller::Watch;
pub(crate) use state::ControllerState;
