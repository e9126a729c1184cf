//! Cylinders, capsules, hulls, compounds and surface meshes.
