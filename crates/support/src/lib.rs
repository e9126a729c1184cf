//! What every layer uses: small vectors, long lists and a union-find.

mod lists;
mod union_find;

pub use lists::{blank, joined, retain_freed_memory, room_for, transient};
pub use union_find::UnionFind;

pub type Vec3 = nalgebra::Vector3<f64>;
pub type Mat3 = nalgebra::Matrix3<f64>;

/// The inner product of two block vectors.
#[inline]
pub fn dot(a: &[Vec3], b: &[Vec3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.dot(b)).sum()
}

/// det(A) A⁻ᵀ
#[inline]
pub fn cofactors(m: &Mat3) -> Mat3 {
    let (a, b, c) = (m.column(0), m.column(1), m.column(2));
    Mat3::from_columns(&[b.cross(&c), c.cross(&a), a.cross(&b)])
}

/// For a message: "1 step" or "2 steps".
pub fn counted(count: impl ToString, [one, several]: [&str; 2]) -> String {
    let count = count.to_string();
    format!("{count} {}", if count == "1" { one } else { several })
}

/// For a message: the first few, and how many more there are.
pub fn listed(items: impl ExactSizeIterator<Item = impl ToString>) -> String {
    const SHOWN: usize = 10;
    let (count, shown) = (items.len(), items.take(SHOWN).map(|item| item.to_string()).collect::<Vec<_>>().join(", "));
    if count > SHOWN { format!("{shown} and {} more", count - SHOWN) } else { shown }
}
