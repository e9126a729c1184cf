//! The binary arrays of an XML file: raw or base64, and perhaps in compressed blocks.

use crate::mesh::allowance::Allowance;
use crate::mesh::scan::{DAMAGED, Encoding};
use base64::prelude::{BASE64_STANDARD, Engine};
use std::borrow::Cow;
use std::io::Read;

/// Enough for the dictionary of the strongest preset.
const LZMA_KILOBYTES: u32 = 65 << 10;

#[derive(Clone, Copy)]
pub enum Compressor {
    Zlib,
    Lz4,
    Lzma,
}

impl Compressor {
    pub fn named(name: &str) -> Result<Option<Self>, String> {
        match name {
            "" => Ok(None),
            "vtkZLibDataCompressor" => Ok(Some(Self::Zlib)),
            "vtkLZ4DataCompressor" => Ok(Some(Self::Lz4)),
            "vtkLZMADataCompressor" => Ok(Some(Self::Lzma)),
            _ => Err(format!("the compressor `{name}` is not known; save the file with zlib, or without compression")),
        }
    }

    /// The `size` bytes that `block` holds, or `None` if it holds anything else.
    fn expand(self, block: &[u8], size: usize) -> Option<Vec<u8>> {
        let drain = |decoder: &mut dyn Read| {
            let mut bytes = Vec::new();
            decoder.take(size as u64 + 1).read_to_end(&mut bytes).ok().map(|_| bytes)
        };
        let bytes = match self {
            Self::Zlib => drain(&mut flate2::bufread::ZlibDecoder::new(block)),
            Self::Lz4 => lz4_flex::block::decompress(block, size).ok(),
            Self::Lzma => drain(&mut lzma_rust2::XzReader::new_mem_limit(block, false, LZMA_KILOBYTES)),
        };
        bytes.filter(|bytes| bytes.len() == size)
    }
}

/// The bytes of a file from where an array starts.
pub enum Stream<'a> {
    Raw(&'a [u8]),
    Base64 { text: &'a [u8], decoded: Vec<u8> },
}

impl<'a> Stream<'a> {
    pub fn base64(text: &'a [u8]) -> Self {
        Self::Base64 { text, decoded: Vec::new() }
    }

    fn take(&mut self, count: usize) -> Option<Cow<'a, [u8]>> {
        match self {
            Self::Raw(bytes) => bytes.split_off(..count).map(Cow::Borrowed),
            Self::Base64 { text, decoded } => {
                // Some writers encode the header apart from the data, so padding may come midway.
                while decoded.len() < count {
                    let (wanted, mut digits) = ((count - decoded.len()).div_ceil(3), Vec::new());
                    while digits.len() / 4 < wanted && !(digits.len() % 4 == 0 && digits.ends_with(b"=")) {
                        digits.extend(Some(*text.split_off_first()?).filter(|digit| !digit.is_ascii_whitespace()));
                    }
                    BASE64_STANDARD.decode_vec(digits, decoded).ok()?;
                }
                let rest = decoded.split_off(count);
                Some(Cow::Owned(std::mem::replace(decoded, rest)))
            }
        }
    }

    /// How much of the file is left.
    fn left(&self) -> usize {
        let (Self::Raw(bytes) | Self::Base64 { text: bytes, .. }) = self;
        bytes.len()
    }
}

/// How a file packs its arrays.
#[derive(Clone, Copy)]
pub struct Packing {
    pub order: Encoding,
    pub header_width: usize,
    pub compressor: Option<Compressor>,
}

impl Packing {
    pub fn unpack<'a>(self, mut stream: Stream<'a>, allowance: &mut Allowance) -> Result<Cow<'a, [u8]>, String> {
        let before = stream.left();
        let bytes = self.blocks(&mut stream, allowance)?;
        // Arrays may all point at the same bytes.
        allowance.spend::<u8>(before - stream.left())?;
        Ok(bytes)
    }

    fn blocks<'a>(self, stream: &mut Stream<'a>, allowance: &mut Allowance) -> Result<Cow<'a, [u8]>, String> {
        let damaged = || format!("its data cannot be decoded; {DAMAGED}");
        let mut size = || {
            let bytes = stream.take(self.header_width).ok_or_else(damaged)?;
            usize::try_from(self.order.unsigned(&bytes)).map_err(|_| damaged())
        };
        let count = size()?;
        let Some(compressor) = self.compressor else { return stream.take(count).ok_or_else(damaged) };
        let (full, last) = (size()?, size()?);
        let packed_sizes = (0..count).map(|_| size()).collect::<Result<Vec<_>, _>>()?;
        let mut bytes = Vec::new();
        for (block, packed) in packed_sizes.into_iter().enumerate() {
            let size = if block + 1 == count && last > 0 { last } else { full };
            allowance.spend::<u8>(size)?;
            bytes.extend(stream.take(packed).and_then(|block| compressor.expand(&block, size)).ok_or_else(damaged)?);
        }
        Ok(Cow::Owned(bytes))
    }
}
