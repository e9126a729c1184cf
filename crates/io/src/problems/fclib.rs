//! FCLIB's local and global problems, checked and put in the solver's blocks of three.
//!
//! Contacts come first. Each bilateral row then becomes a constraint of its own, so that it gets its own scale.

use super::Sparse;
use super::archive::{Archive, Array};
use crate::FileError;
use flexcone_cone::{Constraint, Law, Outcome, Set, Standalone, Term};
use flexcone_sparse::BlockMatrix;
use flexcone_support::{Mat3, Vec3};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;

pub(super) const LOCAL: &str = "fclib_local";
pub(super) const GLOBAL: &str = "fclib_global";

/// A problem, with all that its file held.
#[derive(Clone, Debug)]
pub struct Fclib {
    pub problem: Standalone,
    pub contacts: usize,
    /// The size of M; none in a local problem.
    pub dofs: Option<usize>,
    archive: Archive,
}

impl Fclib {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Archive::read(path).and_then(Self::interpret).map_err(|cause| FileError::new(path, cause))
    }

    /// The local problem u = W r + q.
    pub fn local(delassus: &Sparse, free: &[f64], friction: &[f64]) -> Result<Self, String> {
        let [rows, columns] = delassus.shape;
        if let Some((row, column, _)) = delassus.entries.iter().find(|entry| entry.0 >= rows || entry.1 >= columns) {
            return Err(format!("W has an entry at [{row}, {column}], outside its {rows} by {columns}"));
        }
        let mut archive = Archive::default();
        delassus.write(&mut archive, &format!("{LOCAL}/W"));
        archive.set(&format!("{LOCAL}/spacedim"), Array::Integers(vec![3]));
        archive.set(&format!("{LOCAL}/vectors/q"), Array::Reals(free.into()));
        archive.set(&format!("{LOCAL}/vectors/mu"), Array::Reals(friction.into()));
        Self::interpret(archive)
    }

    pub(super) fn interpret(archive: Archive) -> Result<Self, String> {
        let group = [LOCAL, GLOBAL].into_iter().find(|group| archive.has(group));
        let rolling =
            |key: &String| key.ends_with("/mu_r") || key.split('/').next().is_some_and(|top| top.ends_with("_rolling"));
        if archive.0.keys().any(rolling) {
            return Err(
                "it is a problem with rolling friction, which is not supported; give one with sliding alone".into()
            );
        }
        let group =
            group.ok_or(format!("it has neither /{LOCAL} nor /{GLOBAL}; give a problem in the FCLIB format"))?;
        let inconsistent = |cause| format!("{cause}; correct the file or export it again");
        match archive.integer(&format!("{group}/spacedim")).map_err(inconsistent)? {
            3 => {}
            2 => {
                return Err(format!(
                    "it is a 2D problem (/{group}/spacedim is 2), which is not supported; give a 3D one"
                ));
            }
            5 => return Err(format!("it is a problem with rolling friction (/{group}/spacedim is 5); give a 3D one")),
            other => return Err(inconsistent(format!("/{group}/spacedim is {other}, not 3"))),
        }
        let reader = Reader { archive: &archive, group };
        let (problem, dofs) = if group == LOCAL { reader.local() } else { reader.global() }.map_err(inconsistent)?;
        let contacts = problem.constraints.iter().filter(|constraint| constraint.set != Set::Bilateral).count();
        Ok(Self { problem, contacts, dofs, archive })
    }

    /// FCLIB's r, u, v and l.
    pub fn unpack(&self, outcome: &Outcome) -> [Vec<f64>; 4] {
        let flat = |values: &[Vec3], count: usize| values.iter().flatten().copied().take(count).collect();
        let multipliers = outcome.impulses[self.contacts..].iter().map(|impulse| impulse.x).collect();
        let [r, u] = [&outcome.impulses, &outcome.velocities].map(|values| flat(values, 3 * self.contacts));
        [r, u, flat(&outcome.motion, self.dofs.unwrap_or(0)), multipliers]
    }

    /// Writes all that was read, with `/solution` replaced.
    pub fn write(&self, path: &Path, solution: [&[f64]; 4]) -> io::Result<()> {
        let mut archive = self.archive.clone();
        set_solution(&mut archive, solution);
        archive.write(path)
    }
}

pub(super) fn set_solution(archive: &mut Archive, solution: [&[f64]; 4]) {
    archive.0.retain(|key, _| !key.starts_with("solution/") && key != "solution");
    for (key, values) in ["r", "u", "v", "l"].into_iter().zip(solution) {
        if !values.is_empty() || matches!(key, "r" | "u") {
            archive.set(&format!("solution/{key}"), Array::Reals(values.into()));
        }
    }
}

struct Reader<'a> {
    archive: &'a Archive,
    group: &'a str,
}

impl Reader<'_> {
    fn vector(&self, name: &str) -> Result<Vec<f64>, String> {
        let path = format!("{}/vectors/{name}", self.group);
        let values = self.archive.reals(&path)?;
        match values.iter().position(|value| !value.is_finite() || (name == "mu" && *value < 0.0)) {
            Some(at) => Err(format!("/{path}[{at}] is {}", values[at])),
            None => Ok(values),
        }
    }

    /// `sizes` are the vectors whose lengths its rows and its columns must have.
    fn matrix(&self, name: &str, sizes: [(&str, &[f64]); 2]) -> Result<Sparse, String> {
        let path = format!("{}/{name}", self.group);
        let matrix = Sparse::read(self.archive, &path)?;
        let [rows, columns] = matrix.shape;
        match sizes.iter().zip(matrix.shape).find(|((_, vector), size)| vector.len() != *size) {
            Some(((key, vector), _)) => {
                Err(format!("/{path} is {rows} by {columns}, but `{key}` has {} entries", vector.len()))
            }
            None => Ok(matrix),
        }
    }

    /// The vector of the bilateral rows, or nothing if the file has neither it nor their matrix.
    fn bilateral(&self, matrix: &str, vector: &str) -> Result<Vec<f64>, String> {
        if self.has(matrix) || self.has(&format!("vectors/{vector}")) { self.vector(vector) } else { Ok(Vec::new()) }
    }

    fn has(&self, path: &str) -> bool {
        self.archive.has(&format!("{}/{path}", self.group))
    }

    fn constraints(&self, (name, free): (&str, &[f64]), bilateral: &[f64]) -> Result<Vec<Constraint>, String> {
        let friction = self.vector("mu")?;
        if free.len() != 3 * friction.len() {
            let (group, contacts) = (self.group, friction.len());
            let count = free.len();
            return Err(format!(
                "/{group}/vectors/{name} has {count} entries, not 3 for each of the {contacts} in `mu`"
            ));
        }
        let contacts =
            friction.iter().zip(free.chunks(3)).map(|(&friction, q)| (Set::Cone { friction }, Vec3::from_row_slice(q)));
        let rows = contacts.chain(bilateral.iter().map(|&offset| (Set::Bilateral, Vec3::x() * offset)));
        let (compliance, noise) = (Vec3::zeros(), 0.0);
        let constraint = |(set, free_velocity)| Constraint { set, terms: Vec::new(), compliance, free_velocity, noise };
        Ok(rows.map(constraint).collect())
    }

    /// u = W r + V λ + q and Vᵀr + R λ + s = 0.
    fn local(&self) -> Result<(Standalone, Option<usize>), String> {
        let (q, s) = (self.vector("q")?, self.bilateral("V", "s")?);
        let constraints = self.constraints(("q", &q), &s)?;
        let mut entries = self.matrix("W", [("q", &q), ("q", &q)])?.entries;
        let place = |row: usize| q.len() + 3 * row;
        if !s.is_empty() || self.has("V") {
            for (row, column, value) in self.matrix("V", [("q", &q), ("s", &s)])?.entries {
                entries.extend([(row, place(column), value), (place(column), row, value)]);
            }
            let block = self.matrix("R", [("s", &s), ("s", &s)])?.entries;
            entries.extend(block.into_iter().map(|(row, column, value)| (place(row), place(column), value)));
        }
        let delassus = Some(BlockMatrix::from_entries(constraints.len(), entries.iter().copied()));
        Ok((Standalone { bodies: None, constraints, delassus, law: Law::Coulomb }, None))
    }

    /// M v = H r + G λ + f, u = Hᵀv + w and Gᵀv + b = 0.
    fn global(&self) -> Result<(Standalone, Option<usize>), String> {
        let (f, w, b) = (self.vector("f")?, self.vector("w")?, self.bilateral("G", "b")?);
        let mut constraints = self.constraints(("w", &w), &b)?;
        let mut entries = self.matrix("H", [("f", &f), ("w", &w)])?.entries;
        if !b.is_empty() || self.has("G") {
            let block = self.matrix("G", [("f", &f), ("b", &b)])?.entries;
            entries.extend(block.into_iter().map(|(dof, row, value)| (dof, w.len() + 3 * row, value)));
        }
        let mut blocks = BTreeMap::<_, Mat3>::new();
        for (dof, row, value) in entries.into_iter().filter(|entry| entry.2 != 0.0) {
            blocks.entry((row / 3, dof / 3)).or_default()[(row % 3, dof % 3)] += value;
        }
        for ((row, node), jacobian) in blocks {
            constraints[row].terms.push(Term { block: 0, node, jacobian });
        }
        // Unit masses fill the last node.
        let (mass, nodes) = (self.matrix("M", [("f", &f), ("f", &f)])?.mirrored_if_triangular(), f.len().div_ceil(3));
        let padding = (f.len()..3 * nodes).map(|dof| (dof, dof, 1.0));
        let mass = BlockMatrix::from_entries(nodes, mass.entries.iter().copied().chain(padding));
        let force = f.chunks(3).map(|part| Vec3::from_fn(|axis, _| part.get(axis).copied().unwrap_or(0.0))).collect();
        Ok((Standalone { bodies: Some((mass, force)), constraints, delassus: None, law: Law::Coulomb }, Some(f.len())))
    }
}
