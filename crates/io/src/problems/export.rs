//! A step's islands as one global problem. Its v is the change of velocity that the contacts make, so f = 0 and w = q.

use super::Sparse;
use super::archive::{Archive, Array};
use super::fclib::{GLOBAL, set_solution};
use flexcone_cone::{Law, Problem, Set};
use flexcone_mechanics::step::Snapshot;
use flexcone_support::Vec3;
use std::io;
use std::path::Path;

/// The columns of H or of G, with their offsets, impulses and velocities.
#[derive(Default)]
struct Columns {
    entries: Vec<(usize, usize, f64)>,
    offsets: Vec<f64>,
    impulses: Vec<f64>,
    velocities: Vec<f64>,
}

#[derive(Default)]
struct Global {
    mass: Vec<(usize, usize, f64)>,
    motion: Vec<f64>,
    contacts: Columns,
    equalities: Columns,
    friction: Vec<f64>,
}

impl Global {
    fn add(&mut self, problem: &Problem, impulses: &[Vec3]) {
        // FCLIB has no bounded force. Such rows are left out, and what their impulses do becomes part of q.
        let bounded = |index: usize| f64::from(matches!(problem.constraints[index].set, Set::Cylinder { .. }));
        let held: Vec<Vec3> = impulses.iter().enumerate().map(|(index, impulse)| impulse * bounded(index)).collect();
        let impulses = &impulses.iter().zip(&held).map(|(all, held)| all - held).collect::<Vec<_>>();
        let changes = problem.delassus_times(&held).into_iter().zip(problem.delassus_times(impulses));
        let mut firsts = Vec::new();
        for (block, motion) in problem.blocks.iter().zip(problem.response(impulses)) {
            let first = self.motion.len();
            self.mass.extend(block.matrix().entries().map(|(row, column, value)| (first + row, first + column, value)));
            self.motion.extend(motion.iter().flatten());
            firsts.push(first);
        }
        for ((constraint, impulse), (shift, change)) in problem.constraints.iter().zip(impulses).zip(changes) {
            let free = constraint.free_velocity + shift;
            let columns = match constraint.set {
                Set::Cone { friction } => {
                    self.friction.push(friction);
                    &mut self.contacts
                }
                Set::Bilateral => &mut self.equalities,
                Set::Cylinder { .. } => continue,
            };
            for axis in 0..3 {
                let (column, before) = (columns.offsets.len(), columns.entries.len());
                for term in &constraint.terms {
                    let row =
                        (0..3).map(|k| (firsts[term.block] + 3 * term.node + k, column, term.jacobian[(axis, k)]));
                    columns.entries.extend(row.filter(|entry| entry.2 != 0.0));
                }
                // FCLIB has no compliance, but a mass of its inverse that only this row moves does the same.
                if let compliance @ f64::MIN_POSITIVE.. = constraint.compliance[axis] {
                    self.mass.push((self.motion.len(), self.motion.len(), compliance.recip()));
                    columns.entries.push((self.motion.len(), column, 1.0));
                    self.motion.push(compliance * impulse[axis]);
                }
                if constraint.set != Set::Bilateral || columns.entries.len() > before {
                    columns.offsets.push(free[axis]);
                    columns.impulses.push(impulse[axis]);
                    columns.velocities.push(free[axis] + change[axis]);
                }
            }
        }
        // The nodes of the next island start on a multiple of three.
        while !self.motion.len().is_multiple_of(3) {
            self.mass.push((self.motion.len(), self.motion.len(), 1.0));
            self.motion.push(0.0);
        }
    }
}

/// Writes `stem`.hdf5 and, if asked, a Matrix Market file `stem`-NAME.mtx for each matrix and vector.
pub fn export(snapshot: &Snapshot, stem: &Path, title: &str, matrix_market: bool) -> io::Result<()> {
    let mut global = Global::default();
    snapshot.islands.iter().for_each(|(problem, impulses)| global.add(problem, impulses));
    let Global { mass, motion, contacts, equalities, friction } = global;
    let sparse = |entries, columns: &[f64]| Sparse { shape: [motion.len(), columns.len()], entries };
    let mut matrices = vec![("M", sparse(mass, &motion)), ("H", sparse(contacts.entries, &contacts.offsets))];
    let mut vectors = vec![("f", vec![0.0; motion.len()]), ("w", contacts.offsets), ("mu", friction)];
    if !equalities.offsets.is_empty() {
        matrices.push(("G", sparse(equalities.entries, &equalities.offsets)));
        vectors.push(("b", equalities.offsets));
    }
    let relaxed = snapshot.islands.iter().any(|(problem, _)| problem.law == Law::Relaxed);
    let description = format!(
        "Written by flexcone {} (export format 1). v is the change of velocity that the contacts make. /solution is \
         the step's own, under the {} law.",
        env!("CARGO_PKG_VERSION"),
        if relaxed { "relaxed" } else { "Coulomb" }
    );
    let mut archive = Archive::default();
    archive.set(&format!("{GLOBAL}/spacedim"), Array::Integers(vec![3]));
    archive.set(&format!("{GLOBAL}/info/title"), Array::Text(title.into()));
    archive.set(&format!("{GLOBAL}/info/description"), Array::Text(description));
    matrices.iter().for_each(|(name, matrix)| matrix.write(&mut archive, &format!("{GLOBAL}/{name}")));
    vectors
        .iter()
        .for_each(|(name, values)| archive.set(&format!("{GLOBAL}/vectors/{name}"), Array::Reals(values.clone())));
    set_solution(&mut archive, [&contacts.impulses, &contacts.velocities, &motion, &equalities.impulses]);
    archive.write(&stem.with_added_extension("hdf5"))?;
    let column = |(name, values): (&'static str, Vec<f64>)| {
        let entries: Vec<_> = (0..).zip(values).map(|(row, value)| (row, 0, value)).collect();
        (name, Sparse { shape: [entries.len(), 1], entries })
    };
    for (name, matrix) in matrices.into_iter().chain(vectors.into_iter().map(column)).filter(|_| matrix_market) {
        let mut path = stem.as_os_str().to_owned();
        path.push(format!("-{name}.mtx"));
        let mut file = io::BufWriter::new(std::fs::File::create(path)?);
        sprs::io::write_matrix_market_to_bufwrite(&mut file, &matrix.to_sprs())?;
        io::Write::flush(&mut file)?;
    }
    Ok(())
}
