//! Long lists whose memory goes back to the system when they are dropped. This bounds the peak of a large run.

use rayon::prelude::*;

/// Lists of fewer bytes are not worth their own pages.
const LONG: usize = 4 << 20;
/// glibc maps a block of this many bytes apart, and gives it back when it is freed. Smaller ones it may keep for ever.
const MAPPED_APART: usize = 33 << 20;

/// An empty list with room for `count` items, whose memory goes back to the system. Spare capacity is never touched,
/// and so takes none.
pub fn room_for<T>(count: usize) -> Vec<T> {
    let long = count * size_of::<T>() >= LONG;
    Vec::with_capacity(if long { count.max(MAPPED_APART / size_of::<T>()) } else { count })
}

/// Collects such a list.
pub fn transient<T: Send>(items: impl IndexedParallelIterator<Item = T>) -> Vec<T> {
    let mut list = room_for(items.len());
    items.collect_into_vec(&mut list);
    list
}

/// Joins pieces into such a list.
pub fn joined<T>(pieces: Vec<Vec<T>>) -> Vec<T> {
    let mut list = room_for(pieces.iter().map(Vec::len).sum());
    pieces.into_iter().for_each(|piece| list.extend(piece));
    list
}

/// Such a list of `count` default values.
pub fn blank<T: Default + Send>(count: usize) -> Vec<T> {
    transient((0..count).into_par_iter().with_min_len(4096).map(|_| T::default()))
}

/// glibc gives free memory back once it has twice the largest mapped block freed so far, and the next step faults it in
/// again. Freeing one untouched block raises that to 60 MB, for the whole process, so only programs call this.
pub fn retain_freed_memory() {
    let mut block = Vec::<u8>::new();
    let _ = block.try_reserve_exact(30 << 20);
    std::hint::black_box(block);
}
