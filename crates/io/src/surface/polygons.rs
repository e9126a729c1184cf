//! What the readers of surfaces share.

use crate::text;
use flexcone_support::Vec3;

/// Splitting a face takes up to the cube of its corners.
const MOST_CORNERS: usize = 2000;

/// The line, if the file is text, and the cause with its remedy.
pub type Fault = (Option<usize>, String);

#[derive(Default)]
pub struct Polygons {
    pub points: Vec<[f64; 3]>,
    pub triangles: Vec<[usize; 3]>,
}

impl Polygons {
    /// One with fewer than three corners adds nothing.
    pub fn add(&mut self, face: Vec<usize>) -> Result<(), String> {
        if face.len() > MOST_CORNERS {
            return Err(format!(
                "a face has {} corners, and may have {MOST_CORNERS}; export it as triangles",
                face.len()
            ));
        }
        cut_ears(&self.points, face, &mut self.triangles);
        Ok(())
    }
}

/// With their numbers, however they end.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.split('\r')))
}

/// The next three words. Spaces part the numbers, so a comma in one is its decimal mark.
pub fn point<'a>(words: &mut impl Iterator<Item = &'a str>) -> Result<[f64; 3], String> {
    let mut next = || {
        let word = words.next().ok_or("a point needs three numbers; export the file again")?;
        let number = text::real(word).or_else(|| text::real(&word.replacen(',', ".", 1)));
        let cause =
            || format!("expected a finite number, but found `{word:.40}`; correct it, or export the file again");
        number.filter(|number| number.is_finite()).ok_or_else(cause)
    };
    Ok([next()?, next()?, next()?])
}

/// Splits a face into triangles. A fan would cover the notch of a concave one.
fn cut_ears(points: &[[f64; 3]], mut face: Vec<usize>, triangles: &mut Vec<[usize; 3]>) {
    let area = |corners: [usize; 3]| {
        let [a, b, c] = corners.map(|node| Vec3::from(points[node]));
        (b - a).cross(&(c - a))
    };
    let normal: Vec3 = face.windows(2).map(|side| area([face[0], side[0], side[1]])).sum();
    while face.len() >= 3 {
        let corner = |at: usize| [0, 1, 2].map(|step| face[(at + step) % face.len()]);
        let is_ear = |&at: &usize| {
            let [a, b, c] = corner(at);
            let inside =
                |node| [[a, b], [b, c], [c, a]].iter().all(|&[from, to]| area([from, to, node]).dot(&normal) >= 0.0);
            area([a, b, c]).dot(&normal) > 0.0 && face.iter().all(|&node| [a, b, c].contains(&node) || !inside(node))
        };
        let ear = (0..face.len()).find(is_ear).unwrap_or_default();
        triangles.push(corner(ear));
        face.remove((ear + 1) % face.len());
    }
}
