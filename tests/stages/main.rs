//! Static, modal and buckling stages against closed forms, and what passes between stages.

mod clamps;
mod conditions;
mod deck;
mod distributed;
mod long_steps;
mod modes;
mod random;
mod resting;
mod sequence;
mod statics;
