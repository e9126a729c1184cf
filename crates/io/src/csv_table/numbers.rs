//! Numbers with either decimal mark.

use crate::text;

/// The number with either decimal mark.
pub(super) fn loosely(cell: &str) -> Option<f64> {
    text::real(cell).or_else(|| text::real(&cell.replacen(',', ".", 1))).filter(|number| number.is_finite())
}

/// Whether it is a number such as 1,234.5 or 1 234 567.
pub(super) fn is_grouped(cell: &str) -> bool {
    let groups: Vec<&str> = cell.trim_start_matches('-').split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']).collect();
    let digits = |group: &&str| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit());
    groups.len() > 1 && groups.iter().all(digits) && groups[1].len() == 3 && loosely(cell).is_none()
}

/// The marks that a table's numbers hold.
#[derive(Clone, Copy, Default)]
pub(super) struct Marks {
    /// The first line that has each.
    pub comma: Option<usize>,
    pub point: Option<usize>,
    /// Whether each stands somewhere that a separator of thousands could not.
    pub comma_is_decimal: bool,
    pub point_is_decimal: bool,
}

impl Marks {
    pub fn of<'a>(cells: impl Iterator<Item = (usize, &'a String)>) -> Self {
        let mut marks = Self::default();
        for (line, cell) in cells {
            let Some((whole, fraction)) = cell.trim_start_matches(['-', '+', '−']).split_once([',', '.']) else {
                continue;
            };
            let (first, is_decimal) = match cell.contains(',') {
                _ if loosely(cell).is_none() => continue,
                true => (&mut marks.comma, &mut marks.comma_is_decimal),
                false => (&mut marks.point, &mut marks.point_is_decimal),
            };
            first.get_or_insert(line);
            let thousands = (1..=3).contains(&whole.len()) && !whole.starts_with('0') && fraction.len() == 3;
            *is_decimal |= !(thousands && fraction.bytes().all(|byte| byte.is_ascii_digit()));
        }
        marks
    }
}

pub(super) fn is_number(cell: &str) -> bool {
    loosely(cell).is_some() || is_grouped(cell)
}
