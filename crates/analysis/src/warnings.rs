//! What a user should know of a step, in words.

use crate::Simulation;
use flexcone_mechanics::report::{ConvergenceFailure, Overlap};

/// One line for each of the first few, each ending in `tail`.
fn told(overlaps: &[Overlap], tail: &str) -> Vec<String> {
    const SHOWN: usize = 5;
    let line = |Overlap { bodies: [a, b], depth }: &Overlap| format!("`{a}` and `{b}` overlap by {depth:.3e} {tail}");
    let more = (overlaps.len() > SHOWN).then(|| format!("{} more pairs overlap likewise", overlaps.len() - SHOWN));
    overlaps.iter().take(SHOWN).map(line).chain(more).collect()
}

impl Simulation {
    pub fn overlap_warnings(&self) -> Vec<String> {
        let tail = "and cannot be moved apart, so they stay that way; check their sizes and positions";
        told(&self.report.interferences, tail)
    }

    pub fn inversion_warnings(&self) -> impl Iterator<Item = String> {
        self.report.inverted.iter().map(|inversion| format!("{inversion}; the run stops unless they recover"))
    }

    /// Snaps, falls, unstable equilibria, modes that there are not, and sources that fall behind.
    pub fn stability_warnings(&self) -> impl Iterator<Item = String> {
        self.report.findings.iter().map(|finding| finding.to_string())
    }

    pub fn jam_warning(&self) -> Option<&'static str> {
        (self.report.jammed_substeps > 0).then_some(
            "friction jams a body, and rigid contact has no solution. In such a jam, impacts are taken as plastic \
             and contacts may be slightly compliant",
        )
    }

    /// Before the first step.
    pub fn first_warnings(&self) -> Vec<String> {
        told(&self.overlaps(), "at the start; the first step moves them apart, and adds no velocity")
    }

    /// Why the last step fell short, and the remedy.
    pub fn convergence_failure(&self) -> Option<String> {
        Some(match self.report.convergence_failure? {
            ConvergenceFailure::Solver => {
                let tolerance = match self.model.chooses_tolerance {
                    true => "what its results need".into(),
                    false => format!("the tolerance {:e}", self.model.solver.tolerance),
                };
                let remedy = "use method \"auto\", more solver.max_iterations or a shorter time.step";
                format!("its error is {:.1e}, above {tolerance}; {remedy}", self.report.error)
            }
            ConvergenceFailure::Equilibrium => {
                "the forces in solids or joints are out of balance; shorten time.step".into()
            }
            ConvergenceFailure::Feedback => {
                "a formula that reads probes switches or responds faster than the shortest \
                sub-step; smooth it, or give a drive `stiffness` and `damping`, or a joint `friction`, in its place"
                    .into()
            }
            ConvergenceFailure::Modes => "some of its modes are not yet accurate; ask for other `modes`".into(),
            ConvergenceFailure::Spin => {
                "joined bodies spin at different rates, so they have no modes; bring them to rest in a static stage first".into()
            }
            ConvergenceFailure::Energy => "bodies gained or lost energy that nothing accounts for; shorten time.step".into(),
            ConvergenceFailure::Geometry => format!(
                "bodies may have passed through each other (overlap {:.1e}); shorten time.step",
                self.penetration()
            ),
        })
    }
}
