//! The engine against closed forms and conservation laws, through the public library.

mod accuracy;
mod contact_laws;
mod convergence;
mod drives;
mod fits;
mod folds;
mod friction;
mod grains;
mod impacts;
mod joints;
mod loads;
mod merged_laws;
mod meshes;
mod mortar;
mod overlap;
mod parts;
mod random;
mod rigid;
mod scene;
mod shapes;
mod solids;
mod solvers;
mod statics;
mod supports;
mod ties;
mod tunnelling;
