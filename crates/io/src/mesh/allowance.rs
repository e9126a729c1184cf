//! A bound on how far a file may expand, through compression, instances, includes and sets that name other sets.

/// Bytes for each byte of the file: about the best that zlib achieves.
const GROWTH: usize = 1000;
const FLOOR: usize = 4 << 20;

/// The bytes that a reader may still make or walk through beyond those that the file spells out.
pub struct Allowance(usize);

impl Allowance {
    pub fn for_file(size: usize) -> Self {
        let mut allowance = Self(FLOOR);
        allowance.add_file(size);
        allowance
    }

    pub fn add_file(&mut self, size: usize) {
        self.0 = self.0.saturating_add(size.saturating_mul(GROWTH));
    }

    /// Takes the room for `count` values of type `T`.
    pub fn spend<T>(&mut self, count: usize) -> Result<(), String> {
        let excess = || {
            format!(
                "the mesh expands to more than {GROWTH} times the size of its file; if the file is not damaged, \
                 export it without compression, repeated instances or nested sets"
            )
        };
        self.0 = self.0.checked_sub(count.saturating_mul(size_of::<T>())).ok_or_else(excess)?;
        Ok(())
    }
}
