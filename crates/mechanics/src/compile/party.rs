//! One body of a tie of a beam or a shell, and where a point of the other meets it.

use crate::body::{Body, NODES};
use crate::constants::{EXCESSIVE_OVERLAP, NOTICEABLE_OVERLAP};
use crate::joint::Patch;
use crate::{Mat3, Vec3};
use flexcone_collision::{Bounds, Collider, Margins, Skin, near};
use flexcone_element::structure::{Location, Structure};

/// One body of a tie, and the nodes of its region in rising order.
pub(super) struct Party<'a> {
    pub index: usize,
    pub body: &'a Body,
    pub region: Option<Vec<usize>>,
}

/// What lies within a radius of some corners, which are offsets from a bonded point in world axes.
pub(super) struct Section {
    corners: Vec<Vec3>,
    radius: f64,
}

impl Section {
    /// The farthest that it reaches.
    pub fn reach(&self) -> f64 {
        self.radius + self.corners.iter().map(Vec3::norm).fold(0.0, f64::max)
    }

    pub fn extent(&self, direction: &Vec3) -> f64 {
        self.radius + self.corners.iter().map(|corner| corner.dot(direction)).fold(0.0, f64::max)
    }
}

/// The widest gaps that are bonded, anywhere and somewhere, and the sag at each node of the master.
pub(super) struct Gaps {
    pub least: f64,
    pub most: f64,
    sags: Vec<f64>,
}

/// The part of the master that a bonded point touches.
#[derive(Clone, Copy)]
pub(super) enum Carrier<'a> {
    Rigid,
    /// A solid's surface, and a distance within which it lies.
    Solid(&'a Skin, f64),
    Element(usize),
}

/// The point of the master that is closest to a place, in world axes.
pub(super) struct Closest {
    pub position: Vec3,
    /// That of its surface, either way.
    pub normal: Vec3,
    pub weights: Vec<(usize, f64)>,
    /// The shortest side of its face or its element.
    pub spacing: f64,
    /// The nearest corner of that, if it is linear.
    pub corner: Option<usize>,
}

/// The node with the largest share. Rounding does not decide between equal ones.
fn dominant(shares: impl Iterator<Item = (usize, f64)>) -> Option<usize> {
    shares.max_by_key(|&(node, share)| ((share * 1e6).round() as i64, node)).map(|share| share.0)
}

/// Σ weight · node. With directors among them, the weights do not sum to one.
pub(super) fn combined(weights: &[(usize, f64)], nodes: &[Vec3]) -> Vec3 {
    weights.iter().map(|&(node, weight)| nodes[node] * weight).sum()
}

fn shortest_side(corners: &[usize], nodes: &[Vec3]) -> f64 {
    let side = |at: usize| (nodes[corners[at]] - nodes[corners[(at + 1) % corners.len()]]).norm();
    (0..corners.len()).map(side).fold(f64::INFINITY, f64::min)
}

impl Party<'_> {
    /// The finer of two structures is the slave, and a beam is that of a shell.
    pub fn rank(&self) -> Option<(bool, f64)> {
        self.body.def.structure().map(|structure| (structure.is_beam(), structure.steepness()))
    }

    /// That of each point, if it is a beam or a shell.
    pub fn sections(&self) -> Option<Vec<Section>> {
        let solid = self.body.def.solid.as_ref()?;
        let (outline, points) = (solid.outline.as_ref()?, solid.points);
        let mut sections = Vec::from_iter((0..points).map(|_| Section { corners: Vec::new(), radius: outline.radius }));
        for terms in &outline.vertices {
            let directors = terms.iter().filter(|term| term.0 >= points);
            let corner: Vec3 = directors.map(|&(node, weight)| solid.mesh.nodes[node] * weight).sum();
            sections[terms[0].0].corners.push(self.body.start.rotation * corner);
        }
        Some(sections)
    }

    pub fn world(&self, local: &Vec3) -> Vec3 {
        self.body.start.centre + self.body.start.rotation * local
    }

    pub fn local(&self, world: &Vec3) -> Vec3 {
        self.body.start.rotation.inverse() * (world - self.body.start.centre)
    }

    pub fn holds(&self, nodes: impl IntoIterator<Item = usize>) -> bool {
        self.region.as_ref().is_none_or(|region| nodes.into_iter().all(|node| region.binary_search(&node).is_ok()))
    }

    pub fn is_held(&self, weights: &[(usize, f64)]) -> bool {
        self.body
            .dirichlet
            .as_ref()
            .is_some_and(|held| weights.iter().all(|term| held.freedoms[NODES + term.0] == Mat3::zeros()))
    }

    /// The widest gap that is bonded at each of its nodes: the `tolerance`, or else the `least` and what its facets sag.
    pub fn gaps(&self, collider: &Collider, tolerance: Option<f64>, least: f64) -> Gaps {
        let mut sags = Vec::new();
        if let Some(solid) = self.body.def.solid.as_ref().filter(|_| tolerance.is_none()) {
            let of_structure = self.body.def.structure().map(|structure| structure.sags(&solid.mesh.nodes));
            sags = of_structure.unwrap_or_else(|| vec![0.0; solid.mesh.nodes.len()]);
            for (face, &sag) in collider.faces().iter().flat_map(|faces| faces.list.iter().zip(&faces.sags)) {
                face.nodes().for_each(|node| sags[node] = sags[node].max(sag));
            }
        }
        let least = tolerance.unwrap_or(least);
        Gaps { least, most: least + 2.0 * sags.iter().copied().fold(0.0, f64::max), sags }
    }

    /// What carries the point at `world`, if its `section` touches this body.
    pub fn carrier<'c>(
        &self,
        collider: &'c Collider,
        world: &Vec3,
        section: &Section,
        gaps: &Gaps,
    ) -> Option<Carrier<'c>> {
        let radius = section.reach();
        let margins = Margins { core_depth: EXCESSIVE_OVERLAP * radius, reach: gaps.most };
        let contacts = near([&Collider::Sphere { centre: *world, radius }, collider], margins).contacts.into_iter();
        let nearest = contacts.min_by(|a, b| a.gap.total_cmp(&b.gap));
        let outline = self.body.def.solid.as_ref().and_then(|solid| solid.outline.as_ref());
        let point = |vertex: usize| outline.map_or(vertex, |outline| outline.vertices[vertex][0].0);
        let sags =
            nearest.iter().flat_map(|contact| contact.anchors[1].nodes).filter_map(|node| gaps.sags.get(point(node)));
        let gap = gaps.least + 2.0 * sags.copied().fold(0.0, f64::max);
        if nearest.as_ref().is_some_and(|contact| contact.gap + radius - section.extent(&-contact.normal) > gap) {
            return None;
        }
        let Some(solid) = &self.body.def.solid else { return nearest.map(|_| Carrier::Rigid) };
        let (nodes, local) = (&solid.mesh.nodes, self.local(world));
        let Some(structure) = self.body.def.structure() else {
            let (Collider::Mesh(skin), anchor) = (collider, nearest?.anchors[1]) else { return None };
            let reach = (anchor.blend(skin.points()) - world).norm() + 2.0 * radius;
            return self.holds(anchor.terms().map(|term| term.0)).then_some(Carrier::Solid(skin, reach));
        };
        let location = match nearest {
            Some(contact) => structure.locate_near(nodes, &local, contact.anchors[1].nodes.into_iter().map(point)),
            // On the skeleton itself there is no normal, and so no contact.
            None if collider.bounds()?.grown(radius + gap).meets(&Bounds::around([*world])) => {
                structure.locate(nodes, &local)
            }
            None => return None,
        };
        let points = location.weights.iter().map(|term| term.0).filter(|&node| node < structure.points());
        (location.distance <= radius + gap && self.holds(points)).then_some(Carrier::Element(location.element))
    }

    /// The weights of the material at `world`, or else of the nearest. A rigid body needs none. On a beam or a shell they
    /// are those of the section that carries the bonded `point`.
    pub fn weights(&self, carrier: Carrier, [point, world]: [Vec3; 2]) -> Option<Vec<(usize, f64)>> {
        let (solid, local) = (self.body.def.solid.as_ref()?, self.local(&world));
        match carrier {
            Carrier::Rigid => None,
            Carrier::Solid(skin, reach) => match solid.mesh.locate(&local) {
                Some((element, weights)) => Some(solid.mesh.element(element).iter().copied().zip(weights).collect()),
                None => Some(skin.closest_point(&world, reach)?.weights().collect()),
            },
            Carrier::Element(element) => {
                let (structure, Location { element, shapes, .. }) = self.location(element, &self.local(&point))?;
                Some(structure.reaching(&solid.mesh.nodes, &local, element, &shapes))
            }
        }
    }

    /// The unit normal of a shell's face, in world axes.
    pub fn normal(&self, corners: &[usize]) -> Option<Vec3> {
        let nodes = &self.body.def.solid.as_ref()?.mesh.nodes;
        let [a, b, c, d] = [0, 1, 2, corners.len() - 1].map(|at| nodes[corners[at]]);
        (self.body.start.rotation * (c - a).cross(&(d - b))).try_normalize(0.0)
    }

    /// It is looked for from the `carrier` of a point nearby, and on a solid within `reach`.
    pub fn closest(&self, carrier: Carrier, world: &Vec3, reach: f64) -> Option<Closest> {
        let (nodes, local) = (&self.body.def.solid.as_ref()?.mesh.nodes, self.local(world));
        let element = match carrier {
            Carrier::Rigid => return None,
            Carrier::Element(element) => element,
            Carrier::Solid(skin, _) => {
                let closest = skin.closest_point(world, reach)?;
                let position = closest.on_face.position;
                return Some(Closest {
                    position,
                    normal: closest.on_face.area().normalize(),
                    weights: closest.weights().collect(),
                    spacing: shortest_side(&closest.face.corners, nodes),
                    corner: dominant(closest.weights()).filter(|_| closest.face.midsides.is_none()),
                });
            }
        };
        let (structure, mut location) = self.location(element, &local)?;
        let spine = |Location { element, shapes, .. }: &Location| -> Vec3 {
            structure.cells()[*element].iter().zip(shapes).map(|(&point, shape)| nodes[point] * *shape).sum()
        };
        while let Some((_, next)) = self.location(location.element, &local)
            && (local - spine(&next)).norm() < (local - spine(&location)).norm()
        {
            location = next;
        }
        let (cell, offset) = (&structure.cells()[location.element], world - self.world(&spine(&location)));
        let normal = if let [from, to] = cell[..] {
            let tangent = self.body.start.rotation * (nodes[to] - nodes[from]).normalize();
            (offset - tangent * tangent.dot(&offset)).try_normalize(NOTICEABLE_OVERLAP * structure.director_length())?
        } else {
            self.normal(cell)?
        };
        Some(Closest {
            position: self.world(&combined(&location.weights, nodes)),
            normal,
            spacing: shortest_side(cell, nodes),
            corner: dominant(cell.iter().copied().zip(location.shapes)),
            weights: location.weights,
        })
    }

    fn location(&self, element: usize, local: &Vec3) -> Option<(&Structure, Location)> {
        let (structure, solid) = self.body.def.structure().zip(self.body.def.solid.as_ref())?;
        Some((structure, structure.locate_near(&solid.mesh.nodes, local, structure.cells()[element].iter().copied())))
    }

    /// The patch that reaches the point `local` from these `weights`, and whether supports hold all of it.
    /// It turns with the material if it has an arm, or if it `is_late` and so may get one when it takes hold.
    pub fn patch(&self, mut weights: Vec<(usize, f64)>, local: &Vec3, is_late: bool) -> Option<(Patch, bool)> {
        let solid = self.body.def.solid.as_ref()?;
        let nodes = &solid.mesh.nodes;
        // An arm of mere rounding would hold the turn of the patch wherever supports hold all else.
        let has_arm = is_late || (combined(&weights, nodes) - local).norm() * solid.steepness > NOTICEABLE_OVERLAP;
        let patch = if let Some(structure) = self.body.def.structure() {
            let points = weights.iter().filter(|term| term.0 < structure.points()).map(|term| (term.0, term.1.abs()));
            let arms = has_arm.then(|| structure.couple(nodes, &Vec::from_iter(points), true).arms(nodes));
            Patch::with_directors(&weights, &arms.unwrap_or_default(), nodes, structure.points())
        } else {
            weights.retain(|term| has_arm || term.1.abs() > 1e-12);
            Patch::weighted(&weights, &Vec::from_iter(weights.iter().map(|term| term.0).filter(|_| has_arm)), nodes)
        };
        Some((patch, self.is_held(&weights)))
    }
}
