//! Lagrange shape functions of order 1 and 2, in barycentric coordinates. Corners come first, then midsides.

/// The ends of a tetrahedron's edges, in VTK's order. The first three are those of a triangle.
pub const EDGES: [[usize; 2]; 6] = [[0, 1], [1, 2], [2, 0], [0, 3], [1, 3], [2, 3]];

/// One shape function at one point.
#[derive(Clone, Copy, Debug)]
pub struct Basis<const CORNERS: usize> {
    pub value: f64,
    /// Its derivative by each barycentric coordinate.
    slopes: [f64; CORNERS],
}

impl<const CORNERS: usize> Basis<CORNERS> {
    /// The shape functions of a triangle or a tetrahedron.
    pub fn all(at: [f64; CORNERS], quadratic: bool) -> Vec<Self> {
        let corner = |index: usize| {
            let x = at[index];
            let (value, slope) = if quadratic { (x * (2.0 * x - 1.0), 4.0 * x - 1.0) } else { (x, 1.0) };
            Self { value, slopes: std::array::from_fn(|other| if other == index { slope } else { 0.0 }) }
        };
        let midside = |&[a, b]: &[usize; 2]| {
            let mut slopes = [0.0; CORNERS];
            (slopes[a], slopes[b]) = (4.0 * at[b], 4.0 * at[a]);
            Self { value: 4.0 * at[a] * at[b], slopes }
        };
        let edges = if quadratic { CORNERS * (CORNERS - 1) / 2 } else { 0 };
        (0..CORNERS).map(corner).chain(EDGES[..edges].iter().map(midside)).collect()
    }

    /// The derivative along the edge from the first corner to corner `axis` + 1.
    pub fn slope(&self, axis: usize) -> f64 {
        self.slopes[axis + 1] - self.slopes[0]
    }
}
