//! The main comparison of each paper, rerun.

fn main() {}
