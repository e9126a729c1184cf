//! The unit in which factors are stored and multiplied: twelve rows, column after column.
//!
//! The loops are compiled for each vector instruction set and chosen at run time. Their order of summation is fixed,
//! so all processors that can fuse a product with a sum give the same bits.

use pulp::Simd;

/// The block rows of a tile.
pub(crate) const BLOCKS: usize = 4;
pub(crate) const ROWS: usize = 3 * BLOCKS;
/// The widest vector that divides a sliver.
const LANES: usize = 4;

/// The parts of a dot product.
pub(crate) type Lanes = [f64; LANES];

/// One column of a tile.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub struct Sliver(pub [f64; ROWS]);

impl Sliver {
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, other: &Self, factor: f64) {
        let ((sums, last_sums), (values, last_values)) = (S::as_mut_simd_f64s(&mut self.0), S::as_simd_f64s(&other.0));
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum = simd.mul_add_e_f64s(*value, simd.splat_f64s(factor), *sum);
        }
        // Only vectors of eight leave a rest.
        for (sum, value) in last_sums.iter_mut().zip(last_values) {
            *sum = value.mul_add(factor, *sum);
        }
    }

    /// `sums` plus the products of its rows with another's.
    #[inline(always)]
    pub fn dot<S: Simd>(&self, simd: S, other: &Self, mut sums: Lanes) -> Lanes {
        for (one, other) in self.0.as_chunks::<LANES>().0.iter().zip(other.0.as_chunks::<LANES>().0) {
            let factors = S::as_simd_f64s(one).0.iter().zip(S::as_simd_f64s(other).0);
            for (sum, (one, other)) in S::as_mut_simd_f64s(&mut sums).0.iter_mut().zip(factors) {
                *sum = simd.mul_add_e_f64s(*one, *other, *sum);
            }
        }
        sums
    }

    #[inline(always)]
    pub fn times<S: Simd>(mut self, simd: S, factor: f64) -> Self {
        let (values, rest) = S::as_mut_simd_f64s(&mut self.0);
        for value in values {
            *value = simd.mul_f64s(*value, simd.splat_f64s(factor));
        }
        for value in rest {
            *value *= factor;
        }
        self
    }

    #[inline(always)]
    pub fn block(&self, block: usize) -> &[f64; 3] {
        &self.0.as_chunks().0[block]
    }

    #[inline(always)]
    pub fn block_mut(&mut self, block: usize) -> &mut [f64; 3] {
        &mut self.0.as_chunks_mut().0[block]
    }
}

/// `sums` plus the tile `left` times the transpose of one block row of the tile `right`.
#[inline(always)]
pub(crate) fn product<S: Simd>(
    simd: S,
    [mut a, mut b, mut c]: [Sliver; 3],
    left: &[Sliver],
    right: &[Sliver],
    block: usize,
) -> [Sliver; 3] {
    for (left, right) in left.iter().zip(right) {
        let [x, y, z] = *right.block(block % BLOCKS);
        a.add(simd, left, x);
        b.add(simd, left, y);
        c.add(simd, left, z);
    }
    [a, b, c]
}

/// The same for an even `block` and the next. Vectors of eight need the sums of both to hide their latency.
#[inline(always)]
pub(crate) fn two_products<S: Simd>(
    simd: S,
    [[mut a, mut b, mut c], [mut d, mut e, mut f]]: [[Sliver; 3]; 2],
    left: &[Sliver],
    right: &[Sliver],
    block: usize,
) -> [[Sliver; 3]; 2] {
    if S::F64_LANES <= LANES {
        return [product(simd, [a, b, c], left, right, block), product(simd, [d, e, f], left, right, block + 1)];
    }
    for (left, right) in left.iter().zip(right) {
        let [u, v, w, x, y, z] = right.0.as_chunks().0[block % BLOCKS / 2];
        a.add(simd, left, u);
        b.add(simd, left, v);
        c.add(simd, left, w);
        d.add(simd, left, x);
        e.add(simd, left, y);
        f.add(simd, left, z);
    }
    [[a, b, c], [d, e, f]]
}

/// Work whose `run`, and all that it calls in its loops, is inlined into a function for each instruction set.
pub(crate) trait Kernel: Sized {
    type Output;
    /// Whether it may use vectors of eight, which `Sliver::dot` cannot.
    const IS_WIDE: bool = false;

    fn run<S: Simd>(self, simd: S) -> Self::Output;

    fn dispatch(self) -> Self::Output {
        if Self::IS_WIDE { pulp::Arch::new().dispatch(Dispatched(self)) } else { dispatch_narrow(Dispatched(self)) }
    }
}

/// Runs `work` on vectors of at most four. Loops that gather from scattered places are slower on wider ones.
#[inline]
pub fn dispatch_narrow<Work: pulp::WithSimd>(work: Work) -> Work::Output {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(simd) = pulp::x86::V3::try_new() {
        return Simd::vectorize(simd, work);
    }
    pulp::Arch::new().dispatch(work)
}

struct Dispatched<K>(K);

impl<K: Kernel> pulp::WithSimd for Dispatched<K> {
    type Output = K::Output;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> K::Output {
        self.0.run(simd)
    }
}
