//! The beam element: two nodes, with Reissner's strains taken as angles against its chord.
//!
//! Its vectors are the chord and the two axes of the section at each end. The bending that a shear force causes within it
//! counts as shear (MacNeal, 1978), so it is exact under small loads at its nodes and cannot lock.
//!
//! Its stretch is that of the arc: the chord, and a sixth of the versine of each tilt. In a uniform bend that errs by
//! the fourth power of the tilt. So an axial force stiffens or softens the bending within it (Crisfield, 1991).

use super::directors::{RIGIDITY, Triad};
use super::jet::{Jet, angle, tilt, versine};
use super::member::{Formulation, Member, Product};
use super::section::Section;
use crate::Vec3;
use flexcone_material::Lame;
use nalgebra::{SMatrix, SVector};
use std::ops::Range;

pub(super) type Beam = Member<Reissner, 5, 9, 8>;

#[derive(Debug)]
pub(super) struct Reissner {
    pub length: f64,
    /// Those of the section at each end, at rest.
    pub axes: [[Vec3; 2]; 2],
}

impl Formulation<9, 8> for Reissner {
    const INPUTS: [[usize; 3]; 8] =
        [[0; 3], [1, 2, 3], [1, 2, 3], [4, 5, 6], [4, 5, 6], [7, 8, 8], [1, 2, 3], [4, 5, 6]];
    const CONVEX: Range<usize> = 6..8;

    #[inline]
    fn products(&self, mut visit: impl FnMut(usize, Product)) {
        visit(0, Product::Dot(1.0, [0, 0]));
        for (at, first) in [(1, 1), (4, 3)] {
            visit(at, Product::Dot(1.0, [0, first]));
            visit(at + 1, Product::Dot(1.0, [0, first + 1]));
            visit(at + 2, Product::Triple([0, first, first + 1]));
        }
        // The sine and the cosine of the twist that is left after the least turn from one end's normal to the other's.
        visit(7, Product::Dot(0.5, [2, 3]));
        visit(7, Product::Dot(-0.5, [1, 4]));
        visit(8, Product::Dot(0.5, [1, 3]));
        visit(8, Product::Dot(0.5, [2, 4]));
    }

    /// The chord's stretch less one, its tilt in each section, the twist, and the versine of each tilt.
    #[inline]
    fn measures(&self, g: &[f64; 9]) -> [Jet; 8] {
        let ([a, b], [c, d]) = (tilt(g[1], g[2], g[3]), tilt(g[4], g[5], g[6]));
        [
            Jet::variable(0, g[0]).root_excess(),
            a,
            b,
            c,
            d,
            angle(g[7], g[8]),
            versine(g[1], g[2], g[3]),
            versine(g[4], g[5], g[6]),
        ]
    }

    fn tensile(stresses: &[f64; 9]) -> [f64; 9] {
        std::array::from_fn(|at| if at == 0 { stresses[0].max(0.0) } else { 0.0 })
    }
}

/// What all elements of a beam have.
#[derive(Clone, Copy, Debug)]
pub struct BeamProperties {
    pub section: Section,
    /// The axial force at the start.
    pub pretension: f64,
    /// Whether it is free of stress when straight, and not as it is meshed.
    pub straight: bool,
}

impl BeamProperties {
    /// The element between two nodes, along this `chord`. It adds to the stiffness of their directors, of this `size`.
    pub(super) fn element(
        &self,
        lame: Lame,
        (ends, chord): ([usize; 2], Vec3),
        axes: [[Vec3; 2]; 2],
        (triads, size): (&mut [Triad], f64),
    ) -> Beam {
        let (Section { area, second_moments, torsion, shear_areas, .. }, young) = (self.section, lame.young());
        let (length, stretch) = (chord.norm(), 1.0 + self.pretension / (young * area));
        let (natural, mut map, mut prestrain) = (length / stretch, SMatrix::<f64, 8, 8>::zeros(), SVector::zeros());
        let axial = (young * area * natural).sqrt();
        (map[(0, 0)], prestrain[0], map[(5, 5)]) =
            (axial * stretch, axial * (stretch - 1.0), (lame.mu * torsion / natural).sqrt());
        (map[(0, 6)], map[(0, 7)]) = (axial * stretch / 6.0, axial * stretch / 6.0);
        for axis in 0..2 {
            let bending = young * second_moments[axis] / natural;
            let shear = ((lame.mu * shear_areas[axis] * natural).recip() + (12.0 * bending).recip()).recip();
            (map[(1 + axis, 1 + axis)], map[(1 + axis, 3 + axis)]) = (-bending.sqrt(), bending.sqrt());
            (map[(3 + axis, 1 + axis)], map[(3 + axis, 3 + axis)]) = (shear.sqrt() / 2.0, shear.sqrt() / 2.0);
        }
        let [a, b, c, d] = [0, 1, 2, 3].map(|at| triads[ends[at / 2]].combination(&axes[at / 2][at % 2], size));
        let (rest, along) =
            ([chord / length, a.1, b.1, c.1, d.1], vec![(ends[0], -1.0 / length), (ends[1], 1.0 / length)]);
        // Only at a corner, which has three directors, does a moment work on their distortion to first order.
        let against_moments = RIGIDITY * second_moments[0].max(second_moments[1]) / length;
        for end in ends {
            let is_corner = triads[end].nodes.len() == 3;
            triads[end].stiffness += young * (area * length + if is_corner { against_moments } else { 0.0 }) / 2.0;
        }
        if self.straight {
            let tilts = [1, 3].map(|at| {
                tilt(rest[0].dot(&rest[at]), rest[0].dot(&rest[at + 1]), rest[0].dot(&rest[at].cross(&rest[at + 1])))
            });
            let [[p, q], [r, s]] = tilts.map(|tilt| tilt.map(|angle| angle.value));
            prestrain += map * SVector::from([0.0, p, q, r, s, 0.0, 0.0, 0.0]);
        }
        Beam::new(Reissner { length, axes }, [along, a.0, b.0, c.0, d.0], rest, 1, (map, prestrain))
    }
}
