//! What the heap does with the memory that each step frees.

use rayon::iter::IndexedParallelIterator;

/// Lists of fewer bytes are not worth their own pages.
const LONG: usize = 4 << 20;
/// glibc maps a block of this many bytes apart, and gives it back when it is freed. Smaller ones it may keep for ever.
const MAPPED_APART: usize = 33 << 20;

/// Collects a list whose memory goes back to the system. Its spare capacity is never touched, and so takes none.
pub fn transient<T: Send>(items: impl IndexedParallelIterator<Item = T>) -> Vec<T> {
    let long = items.len() * size_of::<T>() >= LONG;
    let mut list = Vec::with_capacity(if long { items.len().max(MAPPED_APART / size_of::<T>()) } else { 0 });
    items.collect_into_vec(&mut list);
    list
}

/// glibc gives free memory back once it has twice the largest mapped block freed so far, and the next step faults it in
/// again. Freeing one untouched block raises that to 60 MB.
pub fn retain_freed_memory() {
    let mut block = Vec::<u8>::new();
    let _ = block.try_reserve_exact(30 << 20);
    std::hint::black_box(block);
}
