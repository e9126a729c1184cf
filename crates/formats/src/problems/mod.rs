//! Files of single contact problems.
