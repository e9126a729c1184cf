//! The memory of one side of a factor.

use crate::Error;
use crate::tile::Sliver;
use memmap2::MmapMut;

/// The size of a huge page. Every solve reads the whole factor, and in small pages would wait for their addresses.
const HUGE: usize = 2 << 20;
/// Room to grow, since a factor changes a little with every contact. It takes no memory until it is used.
const SPARE: usize = 16 << 20;

#[derive(Debug)]
pub(crate) enum Storage {
    Heap(Vec<Sliver>),
    Pages(MmapMut, usize),
}

impl Storage {
    pub const EMPTY: Self = Self::Heap(Vec::new());

    pub fn slivers(&self) -> &[Sliver] {
        match self {
            Self::Heap(slivers) => slivers,
            Self::Pages(pages, bytes) => bytemuck::cast_slice(&pages[..*bytes]),
        }
    }

    /// That many slivers, with any values.
    pub fn resized(&mut self, length: usize) -> Result<&mut [Sliver], Error> {
        let bytes = length * size_of::<Sliver>();
        let capacity = match self {
            Self::Heap(slivers) => slivers.capacity() * size_of::<Sliver>(),
            Self::Pages(pages, _) => pages.len(),
        };
        if capacity < bytes {
            // The old numbers go first, so that both are never held at once.
            *self = Self::EMPTY;
            *self =
                if bytes < 2 * HUGE { Self::Heap(Vec::with_capacity(length)) } else { Self::Pages(mapped(bytes)?, 0) };
        }
        Ok(match self {
            Self::Heap(slivers) => {
                slivers.resize(length, Sliver::default());
                slivers
            }
            Self::Pages(pages, used) => {
                // A system without huge pages refuses, which only costs time. A last one would lie partly unused.
                #[cfg(target_os = "linux")]
                if bytes / HUGE > *used / HUGE {
                    let _ = pages.advise_range(memmap2::Advice::HugePage, 0, bytes - bytes % HUGE);
                }
                *used = bytes;
                bytemuck::cast_slice_mut(&mut pages[..bytes])
            }
        })
    }
}

fn mapped(bytes: usize) -> Result<MmapMut, Error> {
    MmapMut::map_anon((bytes + SPARE).next_multiple_of(HUGE)).or(Err(Error::TooLarge))
}
