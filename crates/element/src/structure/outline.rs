//! What contact sees of a beam or a shell: all places within a radius of some segments or triangles.

use super::build::SMOOTH;
use super::section::Profile;
use super::{Chain, Members, Structure};
use crate::Vec3;
use flexcone_mesh::Link;
use std::collections::BTreeMap;

/// A rectangle that is this many times as wide as it is high is a strip with round edges.
const STRIP: f64 = 5.0;
/// The radius of the edges of any other, over its shorter side.
const ROUNDING: f64 = 1.0 / 8.0;
/// The most of an element by which a free end is drawn in, so that the rounding around it ends where the mesh does.
const MOST_DRAWN_IN: f64 = 0.45;

#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Each as weights on the nodes, the first of which is the point whose directors turn it.
    pub vertices: Vec<Vec<(usize, f64)>>,
    /// A segment repeats its second vertex.
    pub simplices: Vec<[usize; 3]>,
    /// The edges that only cut quadrilaterals in two.
    pub diagonals: Vec<[usize; 2]>,
    pub links: Vec<Link>,
    pub radius: f64,
    /// Four times volume over area, as for a solid.
    pub thickness: f64,
}

impl Outline {
    /// The vertices where the nodes are at `node`.
    pub fn placed(&self, node: impl Fn(usize) -> Vec3) -> impl Iterator<Item = Vec3> {
        self.vertices.iter().map(move |terms| terms.iter().map(|&(at, weight)| node(at) * weight).sum())
    }

    fn add_quadrilateral(&mut self, [a, b, c, d]: [usize; 4]) {
        self.simplices.extend([[a, b, c], [a, c, d]]);
        self.diagonals.push([a, c]);
    }
}

impl Structure {
    /// `nodes` are at rest.
    pub fn outline(&self, nodes: &[Vec3]) -> Outline {
        let Members::Beams(_, properties, chains) = &self.members else { return self.of_shell(nodes) };
        let (radius, corners, thickness) = match properties.section.profile {
            Profile::Round { outer, .. } => (outer, vec![[0.0; 2]], 2.0 * outer),
            Profile::Rectangle([width, height]) => {
                let (short, is_strip) = (width.min(height), width.max(height) >= STRIP * width.min(height));
                let radius = short * if is_strip { 0.5 } else { ROUNDING };
                let [x, y] = [width, height].map(|side| side / 2.0 - radius);
                let corners = if is_strip { vec![[-x, -y], [x, y]] } else { vec![[x, y], [-x, y], [-x, -y], [x, -y]] };
                (radius, corners, short * if is_strip { 2.0 } else { 1.0 })
            }
        };
        let (mut outline, mut shared) = (Outline { radius, thickness, ..Outline::default() }, BTreeMap::new());
        for chain in chains {
            // The faces of a rectangle do not go round a corner.
            let joins = |&a: &usize, &b: &usize| corners.len() == 1 || self.is_smooth([a, b]);
            let mut first = 0;
            for elements in chain.elements.chunk_by(joins) {
                let run =
                    Chain { points: chain.points[first..=first + elements.len()].into(), elements: elements.into() };
                first += elements.len();
                self.add_run(&run, &corners, &mut outline, &mut shared);
            }
        }
        outline
    }

    /// Whether the sections of an element and of the next one agree where they meet.
    fn is_smooth(&self, [first, next]: [usize; 2]) -> bool {
        let Members::Beams(members, ..) = &self.members else { return false };
        let (last, first) = (members[first].formulation.axes[1], members[next].formulation.axes[0]);
        (0..2).all(|axis| last[axis].dot(&first[axis]) > SMOOTH)
    }

    /// `shared` has the vertex at each point of a round beam, which all its runs use.
    fn add_run(
        &self,
        Chain { points, elements }: &Chain,
        corners: &[[f64; 2]],
        outline: &mut Outline,
        shared: &mut BTreeMap<usize, usize>,
    ) {
        let Members::Beams(members, properties, _) = &self.members else { return };
        let (count, width) = (elements.len(), corners.len());
        let wraps = points[0] == points[count] && self.is_smooth([elements[count - 1], elements[0]]);
        let mut rings = Vec::new();
        for (at, &point) in points.iter().enumerate() {
            let known = if width == 1 { shared.get(&point).copied() } else { (wraps && at == count).then(|| rings[0]) };
            rings.push(known.unwrap_or(outline.vertices.len()));
            if known.is_some() {
                continue;
            }
            shared.insert(point, outline.vertices.len());
            let before =
                at.checked_sub(1).or(wraps.then_some(count - 1)).map(|at| members[elements[at]].formulation.axes[1]);
            let after = elements.get(at).map(|&element| members[element].formulation.axes[0]);
            let axes = [0, 1].map(|axis| before.iter().chain(&after).map(|axes| axes[axis]).sum::<Vec3>().normalize());
            let mut centre = vec![(point, 1.0)];
            if let [element] = self.incidences[point][..] {
                let share = (outline.radius / self.measures[element]).min(MOST_DRAWN_IN);
                centre = vec![(point, 1.0 - share), (self.cells[element].iter().sum::<usize>() - point, share)];
            }
            for [x, y] in corners {
                let terms = self.triads[point].combination(&(axes[0] * *x + axes[1] * *y), self.size).0;
                outline
                    .vertices
                    .push(centre.iter().copied().chain(terms.into_iter().filter(|term| term.1 != 0.0)).collect());
            }
        }
        let (length, reach) =
            (elements.iter().map(|&element| self.measures[element]).sum::<f64>(), 2.0 * properties.section.radii()[1]);
        let mut covered = 0.0;
        for (at, &element) in elements.iter().enumerate() {
            let (from, to, before) = (rings[at], rings[at + 1], outline.simplices.len());
            match width {
                1 => outline.simplices.push([from, to, to]),
                2 => outline.add_quadrilateral([from, from + 1, to + 1, to]),
                _ => {
                    (0..4).for_each(|side| {
                        outline.add_quadrilateral([from + side, from + (side + 1) % 4, to + (side + 1) % 4, to + side])
                    });
                    for ring in [(at == 0, from), (at + 1 == count, to)]
                        .into_iter()
                        .filter(|end| end.0 && !wraps)
                        .map(|end| end.1)
                    {
                        outline.add_quadrilateral([0, 1, 2, 3].map(|corner| ring + corner));
                    }
                }
            }
            let distances = [(points[0], covered), (points[count], length - covered - self.measures[element])];
            let junctions = distances
                .map(|(point, distance)| (self.incidences[point].len() > 1 && distance < reach).then_some(point));
            outline.links.push(Link {
                simplices: outline.simplices.len() - before,
                along: [from, to],
                follows: at > 0,
                junctions,
            });
            covered += self.measures[element];
        }
    }

    fn of_shell(&self, nodes: &[Vec3]) -> Outline {
        let mut outline = Outline { radius: self.size, thickness: 4.0 * self.size, ..Outline::default() };
        let Members::Shells(members, _) = &self.members else { return outline };
        for cell in &self.cells {
            match cell[..] {
                [a, b, c, d] => outline.add_quadrilateral([a, b, c, d]),
                _ => outline.simplices.push([cell[0], cell[1], cell[2]]),
            }
        }
        for (point, around) in self.incidences.iter().enumerate() {
            // The free edges at the point, each with its element and the direction into that.
            let mut free = Vec::new();
            for &element in around {
                let (cell, normal) = (&self.cells[element], members[element].formulation.facet.axes.column(2));
                for [from, to] in (0..cell.len())
                    .map(|at| [cell[at], cell[(at + 1) % cell.len()]])
                    .filter(|ends| ends.contains(&point))
                {
                    if around.iter().filter(|&&other| self.cells[other].contains(&(from + to - point))).count() == 1 {
                        free.push((element, normal.cross(&(nodes[to] - nodes[from])).normalize()));
                    }
                }
            }
            let mut terms = BTreeMap::from([(point, 1.0)]);
            let sum: Vec3 = free.iter().map(|edge| edge.1).sum();
            // The mitre lies a radius within each of them.
            let mitre = sum * (self.size * free.len() as f64 / sum.norm_squared().max(1.0));
            for &(element, _) in &free {
                let (facet, cell) = (&members[element].formulation.facet, &self.cells[element]);
                let shift = facet.axes.tr_mul(&mitre).xy();
                let most = facet.gradients.iter().map(|gradient| gradient.dot(&shift).abs()).fold(0.0, f64::max);
                let shift = shift * (MOST_DRAWN_IN / (2.0 * most)).min(1.0) / free.len() as f64;
                cell.iter()
                    .zip(&facet.gradients)
                    .for_each(|(&corner, gradient)| *terms.entry(corner).or_default() += gradient.dot(&shift));
            }
            let own = terms.remove(&point).map(|weight| (point, weight));
            outline.vertices.push(own.into_iter().chain(terms.into_iter().filter(|term| term.1 != 0.0)).collect());
        }
        outline
    }
}
