//! Files, text and numbers as other programs save them.

use std::borrow::Cow;
use std::path::Path;

/// The whole of a file of at most `most_mib` MiB. `kind` names it in messages, as in "a mesh file".
pub fn load(path: &Path, kind: &str, most_mib: u64) -> Result<Vec<u8>, String> {
    let unreadable = |error| format!("cannot read the file: {error}; check the path");
    let metadata = std::fs::metadata(path).map_err(unreadable)?;
    // A device or a pipe may never end.
    if !metadata.is_file() {
        return Err(format!("this is not a regular file; give the path of {kind}"));
    } else if metadata.len() > most_mib << 20 {
        let size = metadata.len().div_ceil(1 << 20);
        return Err(format!("the file has {size} MiB, and {kind} may have {most_mib}; check the path, or thin it out"));
    }
    crate::inputs::read(path).map_err(unreadable)
}

/// Text in UTF-8, in UTF-16 with its byte-order mark, or else in the Western code page of Windows.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => text,
        _ => encoding_rs::WINDOWS_1252.decode(bytes).0,
    }
}

/// A number, whose exponent may be Fortran's: `1.5D-3`, or `1.5-103`, where three digits leave no room for the letter.
pub fn real(word: &str) -> Option<f64> {
    let unlettered = || {
        let (mantissa, exponent) = word.split_at_checked(word.len().checked_sub(4)?)?;
        let fits = mantissa.contains('.') && exponent.starts_with(['+', '-']);
        fits.then(|| format!("{mantissa}e{exponent}").parse().ok())?
    };
    word.parse().ok().or_else(|| word.replace(['d', 'D'], "e").replace('−', "-").parse().ok()).or_else(unlettered)
}
