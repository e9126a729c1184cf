//! Tables and plots that compare methods.
