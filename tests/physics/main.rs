//! The engine against closed forms and conservation laws, through the public library.

mod friction;
mod impacts;
mod overlap;
mod random;
mod rigid;
mod scene;
mod solids;
mod solvers;
mod tunnelling;
