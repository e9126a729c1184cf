//! Checks ties, finds the faces that they bond, and makes their joints.

use super::Compiler;
use super::bonds::{Bond, Side, ball_joint};
use super::conditions::find_region;
use super::node_ties::NodeTie;
use super::party::Party;
use super::windows;
use crate::body::{Bodies, Body, Solid};
use crate::joint::{Joint, Tie};
use crate::signal::Window;
use flexcone_element::Patch;
use flexcone_mesh::{Face, NamedTie};
use flexcone_spec::{self as spec, Checker, Region};
use std::collections::BTreeSet;

/// The tolerance of a mesh file's tie that states none, as a share of the size of its faces. It is that of Abaqus.
const FILE_TOLERANCE: f64 = 0.05;

/// The ties so far.
struct Ties<'a> {
    bodies: &'a Bodies,
    joints: &'a mut Vec<Joint>,
    list: Vec<Tie>,
    /// The bodies and nodes that have a multiplier.
    slaves: BTreeSet<[usize; 2]>,
    /// The same of beams and shells, with the master. A node may have one on each side.
    bonded: BTreeSet<[usize; 3]>,
}

impl Compiler<'_> {
    /// Adds those of the mesh files and of the deck to the `joints`.
    pub(super) fn ties(
        &mut self,
        check: &mut Checker,
        bodies: &Bodies,
        joints: &mut Vec<Joint>,
        windows: &mut Vec<Window>,
    ) -> Vec<Tie> {
        let (list, slaves, bonded) = Default::default();
        let (mut ties, mut names) = (Ties { bodies, joints, list, slaves, bonded }, BTreeSet::new());
        // A run of the first format did not heed the ties of its files.
        for (index, body) in bodies.iter().enumerate().filter(|_| !self.first_format) {
            for tie in body.names.ties.iter().filter(|tie| !ties.add_from_file(index, tie)) {
                let cause = "bonds nothing, since its surfaces are not within its POSITION TOLERANCE";
                let warning = format!("the *TIE `{}` in the mesh of `{}` {cause}", tie.name, body.family);
                self.warnings.extend(self.warnings.last().is_none_or(|last| *last != warning).then_some(warning));
            }
        }
        check.each("tie", &self.spec.tie, |check, tie| {
            check.new_name(&tie.name, names.insert(&tie.name), "ties");
            let window = windows::in_steps(check, tie.active, self.functions.stages);
            ties.add_from_deck(check, tie, window)
        });
        ties.list.iter().for_each(|tie| windows.resize(tie.joints.end, tie.window));
        ties.list
    }
}

/// Marks the beams and shells of which one lasting tie bonds over a half.
pub(super) fn note_bonded(mut bodies: Vec<Body>, ties: &[Tie]) -> Vec<Body> {
    for tie in ties.iter().filter(|tie| tie.window == Window::ALWAYS) {
        let Some(&(side, _)) = tie.nodes.first() else { continue };
        let slave = &mut bodies[tie.bodies[side]];
        let outline = slave.def.solid.as_ref().and_then(|solid| solid.outline.as_ref());
        slave.is_bonded |= outline.is_some_and(|outline| 2 * tie.nodes.len() > outline.vertices.len());
    }
    bodies
}

/// The outer faces of a solid's region.
fn faces(check: &mut Checker, body: &Body, region: &Region) -> Option<Vec<Face>> {
    let (solid, selection) = find_region(check, body, region, "")?;
    let (faces, outer) = selection.faces(solid.boundary.faces());
    check.require("region", outer, "has faces inside the solid, which are bonded already; use outer faces");
    check.require(
        "region",
        !faces.is_empty(),
        "holds no whole face of the surface; give a set of faces or a larger box",
    );
    (outer && !faces.is_empty()).then_some(faces)
}

impl Ties<'_> {
    fn add_from_file(&mut self, index: usize, tie: &NamedTie) -> bool {
        let (body, regions) = (&self.bodies[index], tie.sets.clone().map(Region::Set));
        let [Ok(first), Ok(second)] = regions.map(|region| Checker::run(|check| faces(check, body, &region))) else {
            return false;
        };
        let size =
            |solid: &Solid| (2.0 * Patch::new(first.clone()).area(&solid.mesh.nodes) / first.len() as f64).sqrt();
        let tolerance = tie.tolerance.or(body.def.solid.as_ref().map(|solid| FILE_TOLERANCE * size(solid)));
        self.add(&tie.name, [first, second].map(|faces| Side::new(index, body, Some(faces))), tolerance, Window::ALWAYS)
    }

    fn add_from_deck(&mut self, check: &mut Checker, tie: &spec::Tie, window: Window) -> Option<()> {
        let [first, second] = tie.bodies.each_ref().map(|name| {
            let found = self.bodies.named(name);
            if found.is_none() {
                check.unknown("bodies", "body", name, self.bodies.iter().map(|body| body.name.as_str()));
            }
            found
        });
        let (pair, tolerance) = ([first?, second?], tie.tolerance.map(|gap| check.positive("tolerance", gap)));
        let solids = pair.iter().filter(|&&body| self.bodies[body].def.solid.is_some()).count();
        check.require("bodies", solids > 0, "neither is a solid; join two rigid bodies with a fixed joint");
        check.require(
            "bodies",
            pair.iter().all(|&body| self.bodies[body].start.present),
            "a `spare` copy cannot be tied",
        );
        let wanted = if solids == 1 {
            "must be one region, that of the solid"
        } else {
            "must be two regions, one for each body"
        };
        check.require("regions", tie.regions.is_empty() || solids == 0 || tie.regions.len() == solids, wanted);
        check.clean().then_some(())?;
        if pair.iter().any(|&body| self.bodies[body].def.structure().is_some()) {
            return self.add_by_nodes(check, tie, pair, window);
        }
        let mut regions = tie.regions.iter();
        let sides = pair.map(|index| {
            let body = &self.bodies[index];
            let region = body.def.solid.as_ref().and_then(|_| regions.next());
            let found = region.map(|region| Checker::run(|check| faces(check, body, region))).transpose();
            let report = |faults: Vec<spec::Fault>| {
                faults.iter().for_each(|fault| check.fault("regions", format!("on `{}`: {}", body.name, fault.message)))
            };
            Side::new(index, body, found.map_err(report).unwrap_or_default())
        });
        let bonds = !check.clean() || self.add(&tie.name, sides, tolerance, window);
        let remedy = "place them so, or give the largest gap to bond as `tolerance`";
        check.require("bodies", bonds, &format!("have no faces that touch at the start; {remedy}"));
        Some(())
    }

    /// A tie of a beam or a shell.
    fn add_by_nodes(&mut self, check: &mut Checker, tie: &spec::Tie, pair: [usize; 2], window: Window) -> Option<()> {
        check.require(
            "bodies",
            pair[0] != pair[1],
            "a beam or a shell cannot be tied to itself; merge its nodes in the mesher",
        );
        let (mut regions, bodies) = (tie.regions.iter(), pair.map(|index| &self.bodies[index]));
        let parties = [0, 1].map(|side| {
            let (body, region) = (bodies[side], bodies[side].def.solid.as_ref().and_then(|_| regions.next()));
            let found = region.map(|region| Checker::run(|check| Some(find_region(check, body, region, "")?.1.nodes)));
            let report = |faults: Vec<spec::Fault>| {
                faults.iter().for_each(|fault| check.fault("regions", format!("on `{}`: {}", body.name, fault.message)))
            };
            Party { index: pair[side], body, region: found.transpose().map_err(report).unwrap_or_default() }
        });
        check.clean().then_some(())?;
        let slaves = if window == Window::ALWAYS { &mut self.bonded } else { &mut self.bonded.clone() };
        let Some(NodeTie { joints, vertices }) =
            NodeTie::new(parties, tie.tolerance, window.from > 0.0, slaves, ball_joint(&tie.name, bodies))
        else {
            let remedy = "place them so, or give the largest gap to bond as `tolerance`";
            check.fault("bodies", format!("no node of the beam or the shell touches the other at the start; {remedy}"));
            return None;
        };
        let first = self.joints.len();
        self.joints.extend(joints);
        self.list.push(Tie {
            bodies: pair,
            joints: first..self.joints.len(),
            area: 0.0,
            window,
            nodes: vertices,
            overlap: 0.0,
        });
        Some(())
    }

    /// Returns whether any faces touch.
    fn add(&mut self, name: &str, sides: [Side; 2], tolerance: Option<f64>, window: Window) -> bool {
        let Some(bond) = Bond::new(sides, tolerance) else { return false };
        let (bodies, first) = (bond.bodies(), self.joints.len());
        let (area, nodes, overlap) = (bond.area(), bond.nodes().collect(), bond.overlap);
        // Another tie may have the same nodes at other times.
        let slaves = if window == Window::ALWAYS { &mut self.slaves } else { &mut self.slaves.clone() };
        self.joints.extend(bond.joints(name, window.from > 0.0, slaves));
        self.list.push(Tie { bodies, joints: first..self.joints.len(), area, window, nodes, overlap });
        true
    }
}
