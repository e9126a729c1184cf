//! The thread that encodes and writes results, so that the stepping need not wait for the disk.

use super::checkpoints::{self, Bookmark};
use super::frames::Frames;
use super::grid::Grid;
use super::history::History;
use super::schedule::Interval;
use super::{Summary, summary};
use crate::Checkpoint;
use crate::deck::Fingerprint;
use crate::disk::{WriteError, writing};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

/// The stepping waits while more bytes than this are queued, unless they are all one job's.
const MOST_QUEUED: usize = 128 << 20;
/// The same for jobs, so that a stop does not wait long for a backlog of small ones.
const MOST_JOBS: usize = 1024;

pub(super) enum Job {
    Row(Vec<f64>),
    Frame(f64, Vec<(&'static str, Option<Grid>)>),
    Checkpoint(Checkpoint, Box<Summary>),
}

impl Job {
    fn bytes(&self) -> usize {
        match self {
            Self::Row(values) => size_of_val(&values[..]),
            Self::Frame(_, grids) => grids.iter().flat_map(|(_, grid)| grid).map(Grid::bytes).sum(),
            Self::Checkpoint(checkpoint, _) => checkpoint.state.len(),
        }
    }
}

/// What the thread writes to.
pub(super) struct Files {
    pub folder: PathBuf,
    pub history: History,
    pub frames: Frames,
    pub fingerprint: Fingerprint,
    pub frame_interval: Interval,
}

impl Files {
    fn work(&mut self, job: Job) -> Result<(), WriteError> {
        match job {
            Job::Row(values) => self.history.append(&values).and_then(|()| self.frames.keep_up()),
            Job::Frame(time, grids) => self.frames.write(time, &grids),
            Job::Checkpoint(checkpoint, summary) => {
                let bookmark = Bookmark {
                    step: summary.steps,
                    fingerprint: self.fingerprint.clone(),
                    frame_interval: self.frame_interval,
                    frames: self.frames.secure()?.into(),
                    history: self.history.secure()?,
                    summary: summary.without_provenance().to_json(),
                };
                checkpoints::write(&self.folder, checkpoint, &bookmark)?;
                summary::write(&self.folder, &summary.to_json())
            }
        }
    }
}

/// The thread ends at its first error, which the next call returns.
pub(super) struct Writer {
    jobs: Option<Sender<Job>>,
    /// The bytes of each job that is done.
    done: Receiver<usize>,
    queued_jobs: usize,
    queued_bytes: usize,
    thread: Option<JoinHandle<Result<(), WriteError>>>,
}

impl Writer {
    pub fn start(mut files: Files) -> Result<Self, WriteError> {
        let ((jobs, queue), (tell, done), folder) = (channel::<Job>(), channel(), files.folder.clone());
        let serve = move || {
            for job in queue {
                let bytes = job.bytes();
                files.work(job)?;
                _ = tell.send(bytes);
            }
            files.frames.secure().map(|_| ())
        };
        let thread = writing(&folder, |_| std::thread::Builder::new().name("writer".into()).spawn(serve))?;
        Ok(Self { jobs: Some(jobs), done, queued_jobs: 0, queued_bytes: 0, thread: Some(thread) })
    }

    pub fn send(&mut self, job: Job) -> Result<(), WriteError> {
        let bytes = job.bytes();
        while self.queued_jobs >= MOST_JOBS || (self.queued_jobs > 0 && self.queued_bytes + bytes > MOST_QUEUED) {
            let Ok(freed) = self.done.recv() else { return self.finish() };
            (self.queued_jobs, self.queued_bytes) = (self.queued_jobs - 1, self.queued_bytes - freed);
        }
        (self.queued_jobs, self.queued_bytes) = (self.queued_jobs + 1, self.queued_bytes + bytes);
        if self.jobs.as_ref().is_some_and(|jobs| jobs.send(job).is_ok()) { Ok(()) } else { self.finish() }
    }

    /// Waits until all is written.
    pub fn finish(&mut self) -> Result<(), WriteError> {
        self.jobs = None;
        self.thread
            .take()
            .map_or(Ok(()), |thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl Drop for Writer {
    /// The folder's lock must outlast the thread.
    fn drop(&mut self) {
        self.jobs = None;
        _ = self.thread.take().map(JoinHandle::join);
    }
}
