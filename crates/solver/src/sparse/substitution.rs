//! Triangular solves over supernodal panels, three columns at a time.
//!
//! The loops are compiled for each vector instruction set and chosen at run time. Their order of summation is
//! fixed, so every choice gives the same bits.

use super::Analysis;

#[derive(Clone, Copy)]
pub(super) enum Sweep {
    /// x ← D⁻¹L⁻¹x
    Forward,
    /// x ← U⁻ᵀx
    Backward,
}

/// Visits only `supernodes`, which are in rising order and include their ancestors.
pub(super) fn substitute(sweep: Sweep, analysis: &Analysis, supernodes: &[usize], factor: &[f64], x: &mut [f64]) {
    struct Kernel<'a>(Sweep, &'a Analysis, &'a [usize], &'a [f64], &'a mut [f64]);

    impl pulp::WithSimd for Kernel<'_> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: pulp::Simd>(self, _: S) {
            match self.0 {
                Sweep::Forward => forward(self.1, self.2, self.3, self.4),
                Sweep::Backward => backward(self.1, self.2, self.3, self.4),
            }
        }
    }

    pulp::Arch::new().dispatch(Kernel(sweep, analysis, supernodes, factor, x));
}

#[inline(always)]
fn forward(analysis: &Analysis, supernodes: &[usize], factor: &[f64], x: &mut [f64]) {
    let mut work = Vec::new();
    for &index in supernodes {
        let node = analysis.supernode(index);
        let height = node.height();
        work.clear();
        work.extend_from_slice(&x[node.start..][..node.width]);
        work.resize(height, 0.0);
        for (triple, columns) in factor[node.values.clone()].chunks_exact(3 * height).enumerate() {
            let k = 3 * triple;
            let [a, b, c] = [0, 1, 2].map(|within| &columns[within * height..][k..height]);
            let p = work[k];
            let q = work[k + 1] - a[1] * p;
            let r = work[k + 2] - a[2] * p - b[2] * q;
            x[node.start + k..][..3].copy_from_slice(&[p / a[0], q / b[1], r / c[2]]);
            for (((out, a), b), c) in work[k + 3..].iter_mut().zip(&a[3..]).zip(&b[3..]).zip(&c[3..]) {
                *out -= a * p + b * q + c * r;
            }
        }
        for (rows, three) in node.below.chunks_exact(3).zip(work[node.width..].chunks_exact(3)) {
            x[rows[0] as usize..][..3].iter_mut().zip(three).for_each(|(out, value)| *out += value);
        }
    }
}

#[inline(always)]
fn backward(analysis: &Analysis, supernodes: &[usize], factor: &[f64], x: &mut [f64]) {
    let mut work = Vec::new();
    for &index in supernodes.iter().rev() {
        let node = analysis.supernode(index);
        let height = node.height();
        work.resize(height, 0.0);
        for (rows, three) in node.below.chunks_exact(3).zip(work[node.width..].chunks_exact_mut(3)) {
            three.copy_from_slice(&x[rows[0] as usize..][..3]);
        }
        for (triple, columns) in factor[node.values.clone()].chunks_exact(3 * height).enumerate().rev() {
            let k = 3 * triple;
            let [a, b, c] = [0, 1, 2].map(|within| &columns[within * height..][k..height]);
            let sums = three_dots([&a[3..], &b[3..], &c[3..]], &work[k + 3..]);
            let own = &mut x[node.start + k..][..3];
            own[2] -= sums[2];
            own[1] -= sums[1] + b[2] * own[2];
            own[0] -= sums[0] + a[1] * own[1] + a[2] * own[2];
            work[k..k + 3].copy_from_slice(own);
        }
    }
}

#[inline(always)]
fn three_dots(columns: [&[f64]; 3], x: &[f64]) -> [f64; 3] {
    let (quads, rest) = x.as_chunks::<4>();
    let [a, b, c] = columns.map(|column| &column.as_chunks::<4>().0[..quads.len()]);
    let mut lanes = [[0.0; 4]; 3];
    for (((x, a), b), c) in quads.iter().zip(a).zip(b).zip(c) {
        for (sum, column) in lanes.iter_mut().zip([a, b, c]) {
            for lane in 0..4 {
                sum[lane] += column[lane] * x[lane];
            }
        }
    }
    std::array::from_fn(|which| {
        let tail: f64 = columns[which][4 * quads.len()..].iter().zip(rest).map(|(value, x)| value * x).sum();
        lanes[which].iter().sum::<f64>() + tail
    })
}
