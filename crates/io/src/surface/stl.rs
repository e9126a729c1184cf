//! STL, as text or binary, in single precision.

use super::polygons::{Fault, Polygons, lines, point};

/// A binary file is a header, a count, and a record for each triangle.
const HEADER: usize = 80;
const RECORD: usize = 50;

pub fn read(bytes: &[u8]) -> Result<Polygons, Fault> {
    // Many binary files start with "solid", so their size tells them from text.
    let records = bytes.get(HEADER..).and_then(<[u8]>::split_first_chunk);
    let records = records.and_then(|(count, rest)| rest.get(..RECORD * u32::from_le_bytes(*count) as usize));
    let Some(records) = records else { return read_text(&crate::text::decode(bytes)) };
    let corner = |bytes: &[u8; 12]| [0, 1, 2].map(|axis| f32::from_le_bytes(bytes.as_chunks().0[axis]).into());
    let points: Vec<[f64; 3]> =
        records.chunks(RECORD).flat_map(|record| &record.as_chunks().0[1..]).map(corner).collect();
    if let Some(at) = points.iter().position(|point| point.iter().any(|part| !part.is_finite())) {
        return Err((None, format!("facet {} has a corner that is not finite; export the STL file again", at / 3 + 1)));
    }
    let triangles = (0..points.len() / 3).map(|facet| [0, 1, 2].map(|corner| 3 * facet + corner)).collect();
    Ok(Polygons { points, triangles })
}

fn read_text(text: &str) -> Result<Polygons, Fault> {
    if text.contains('\0') || !text.trim_start().get(..5).is_some_and(|word| word.eq_ignore_ascii_case("solid")) {
        return Err((None, "is neither STL text nor a whole binary STL file; export it again".into()));
    }
    // The line of the facet that is open, and its first point.
    let (mut surface, mut open) = (Polygons::default(), None);
    for (line, text) in lines(text) {
        let (mut words, fault) = (text.split_whitespace(), |cause: String| (Some(line), cause));
        let (keyword, count) = (words.next().unwrap_or_default().to_ascii_lowercase(), surface.points.len());
        match (keyword.as_str(), open) {
            ("facet", None) => open = Some((line, count)),
            ("vertex", Some(_)) => {
                surface.points.push(point(&mut words).map_err(fault)?.map(|part| f64::from(part as f32)))
            }
            ("end", _) if !words.next().is_some_and(|word| word.eq_ignore_ascii_case("facet")) => {}
            ("endfacet" | "end", Some((_, first))) if count >= first + 3 => {
                surface.add((first..count).collect()).map_err(fault)?;
                open = None;
            }
            ("facet" | "vertex" | "endfacet" | "end", _) => {
                let cause = "a facet must be `facet`, three lines of `vertex`, and `endfacet`";
                return Err(fault(format!("{cause}; export the STL file again")));
            }
            _ => {}
        }
    }
    open.map_or(Ok(surface), |(line, _)| {
        Err((Some(line), "the file ends within this facet; get the whole file".into()))
    })
}
