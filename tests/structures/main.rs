//! Beams and shells against closed forms, and with all that they work with.

mod beams;
mod contact;
mod crossing;
mod deck;
mod events;
mod files;
mod joints;
mod shells;
mod ties;
