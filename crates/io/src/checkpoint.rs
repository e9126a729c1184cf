//! The bytes of a checkpoint: a signature, the format, the contents under LZ4, and a CRC-32 of all that.

use flexcone_analysis::{Misfit, Simulation};

const SIGNATURE: &[u8] = b"flexcone checkpoint\n";
const FORMAT: u32 = 2;
/// LZ4 shrinks nothing by more than this.
const BEST_RATIO: u64 = 255;

/// A simulation's state, and what its owner keeps with it.
pub struct Checkpoint {
    pub state: Vec<u8>,
    pub notes: Vec<u8>,
}

impl Checkpoint {
    pub fn of(simulation: &Simulation) -> Self {
        Self { state: simulation.save(), notes: Vec::new() }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = [SIGNATURE, &FORMAT.to_le_bytes()].concat();
        for part in [&self.notes, &self.state] {
            let packed = lz4_flex::compress(part);
            bytes.extend([part.len(), packed.len()].into_iter().flat_map(|length| (length as u64).to_le_bytes()));
            bytes.extend(packed);
        }
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, CheckpointError> {
        let (sealed, checksum) = bytes.split_last_chunk().ok_or(CheckpointError::CutShort)?;
        let rest = sealed.strip_prefix(SIGNATURE).ok_or(CheckpointError::Foreign)?;
        if crc32fast::hash(sealed) != u32::from_le_bytes(*checksum) {
            return Err(CheckpointError::Damaged);
        }
        let (format, mut rest) = rest.split_first_chunk().ok_or(CheckpointError::CutShort)?;
        match u32::from_le_bytes(*format) {
            // The state tells the two apart by where it ends.
            1..=FORMAT => {}
            other => return Err(CheckpointError::Format(other)),
        }
        let mut part = || unpack(&mut rest).ok_or(Misfit::Garbled);
        Ok(Self { notes: part()?, state: part()? })
    }
}

/// Each message completes "the checkpoint".
#[derive(Debug, thiserror::Error)]
pub enum CheckpointError {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] std::io::Error),
    #[error("is cut short")]
    CutShort,
    #[error("does not start as one of flexcone's does")]
    Foreign,
    #[error("is damaged, as its checksum shows")]
    Damaged,
    #[error("has format {0}, and this version reads 1 to {FORMAT}; use the flexcone that wrote it")]
    Format(u32),
    #[error("does not fit history.csv, which has been changed or cut short")]
    History,
    #[error(transparent)]
    Misfit(#[from] Misfit),
}

/// Takes one part from the front of `bytes`.
fn unpack(bytes: &mut &[u8]) -> Option<Vec<u8>> {
    let mut length = || Some(u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?));
    let (plain, packed) = (length()?, length()?);
    let packed = bytes.split_off(..usize::try_from(packed).ok()?)?;
    let plain = usize::try_from(plain).ok().filter(|_| plain <= BEST_RATIO * packed.len() as u64)?;
    lz4_flex::decompress(packed, plain).ok()
}
