//! Files, text and numbers as other programs save them.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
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

/// Text in UTF-8, in UTF-16 with its byte-order mark, or in the code page that its letters suggest.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // Lines of numbers tell it nothing, and slowly.
    let lines = bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.is_ascii());
    lines.for_each(|line| _ = detector.feed(line, false));
    detector.feed(b"\n", true);
    // A Western country's domain decides short words such as "tête" for the Western code page.
    detector.guess(Some(b"fr"), Utf8Detection::Allow).decode(bytes).0
}

/// The same after the escapes of a URL, such as `%20`.
pub fn unescape(text: &str) -> String {
    decode(&Cow::from(percent_encoding::percent_decode_str(text))).into()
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
