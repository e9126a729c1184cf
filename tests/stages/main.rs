//! Static, modal and buckling stages against closed forms, and what passes between stages.

mod conditions;
mod deck;
mod distributed;
mod modes;
mod random;
mod resting;
mod sequence;
mod statics;
