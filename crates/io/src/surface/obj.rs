//! Wavefront OBJ. Lines and points have no area, and are left out.

use super::polygons::{Fault, Polygons, lines, point};

pub fn read(bytes: &[u8]) -> Result<Polygons, Fault> {
    let text = crate::text::decode(bytes);
    let mut lines =
        lines(&text).map(|(line, text)| (line, text.split('#').next().unwrap_or_default().trim())).peekable();
    // A vertex may come after its faces, and counts only if one uses it.
    let (mut vertices, mut faces) = (Vec::new(), Vec::new());
    while let Some((line, first)) = lines.next() {
        let mut statement = first.to_string();
        // The name of a folder may end in a backslash too.
        while statement.ends_with('\\')
            && let Some((_, next)) = lines.next_if(|(_, next)| !next.starts_with(['v', 'f']))
        {
            statement = statement.trim_end_matches('\\').to_string() + " " + next;
        }
        let (mut words, fault) = (statement.split_whitespace(), |cause: String| (Some(line), cause));
        match words.next().unwrap_or_default() {
            "v" | "V" => vertices.push(point(&mut words).map_err(|cause| Box::new(fault(cause)))),
            "f" | "F" | "fo" => {
                let corners = words.map(|word| index(word, vertices.len())).collect::<Result<Vec<_>, _>>();
                faces.push((line, corners.map_err(fault)?));
            }
            "surf" => return Err(fault("free-form surfaces cannot be read; export the file as polygons".into())),
            word if word.starts_with(|first: char| first.is_ascii_digit() || first == '-') => {
                return Err(fault("the line starts with a number; join it to the one above".into()));
            }
            _ => {}
        }
    }
    let (mut surface, mut numbers) = (Polygons::default(), vec![None; vertices.len()]);
    for (line, mut corners) in faces.into_iter().filter(|(_, corners)| corners.len() > 2) {
        for corner in &mut corners {
            let lacking =
                || format!("the face uses vertex {} of {}; export the file again", *corner + 1, vertices.len());
            let position =
                vertices.get(*corner).ok_or_else(|| (Some(line), lacking()))?.clone().map_err(|fault| *fault)?;
            *corner = *numbers[*corner].get_or_insert_with(|| {
                surface.points.push(position);
                surface.points.len() - 1
            });
        }
        surface.add(corners).map_err(|cause| (Some(line), cause))?;
    }
    Ok(surface)
}

/// The vertex of a corner such as `7/2/5`. A negative one counts back from the `count` so far.
fn index(corner: &str, count: usize) -> Result<usize, String> {
    let number: Option<isize> = corner.split('/').next().and_then(|number| number.parse().ok());
    let index =
        number.and_then(
            |number| if number < 0 { count.checked_add_signed(number) } else { (number as usize).checked_sub(1) },
        );
    index.ok_or_else(|| format!("`{corner:.40}` is not the number of a vertex; correct it, or export the file again"))
}
