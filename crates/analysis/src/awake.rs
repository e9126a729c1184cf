//! Keeps a second thread looking for work during a step.
//!
//! An iteration on a pile of solids shares out pieces of 50 µs, and a sleeping thread takes longer than that to wake.

use rayon::Yield;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// It gives up after this long without work. So steps that share a pool can never wait for each other for ever.
const PATIENCE: Duration = Duration::from_millis(20);

pub(crate) fn with_a_thread_awake<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if rayon::current_num_threads() == 1 {
        return work();
    }
    // The scope moves the work into the pool, where handing out a piece blocks nobody.
    rayon::scope(|_| {
        let (working, worker) = (Arc::new(()), rayon::current_thread_index());
        let watched = Arc::downgrade(&working);
        rayon::spawn(move || {
            let mut busy = Instant::now();
            while watched.strong_count() > 0 && rayon::current_thread_index() != worker && busy.elapsed() < PATIENCE {
                match rayon::yield_now() {
                    Some(Yield::Executed) => busy = Instant::now(),
                    _ => std::thread::yield_now(),
                }
            }
        });
        work()
    })
}
