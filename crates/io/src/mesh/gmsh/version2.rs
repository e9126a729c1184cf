//! The nodes and elements of version 2, in which each element names its group.

use super::{ElementType, INT, Reader};
use crate::mesh::FileError;
use crate::mesh::draft::Gather;
use crate::mesh::scan::Encoding;

/// The count that opens a section, on a line of text.
fn count(reader: &mut Reader) -> Result<usize, FileError> {
    let count = reader.as_text(|reader| reader.scan.natural(INT))?;
    if reader.scan.encoding != Encoding::Text {
        reader.scan.line();
    }
    Ok(count)
}

pub fn nodes(reader: &mut Reader, parametric: bool) -> Result<(), FileError> {
    for _ in 0..count(reader)? {
        let label = reader.scan.natural(INT)?;
        reader.node(label, reader.width)?;
        if parametric {
            let (dimension, _entity) = (reader.dimension()?, reader.scan.integer(INT)?);
            // Only nodes on curves and surfaces have parameters.
            reader.scan.skip(dimension % 3, reader.width)?;
        }
    }
    Ok(())
}

pub fn elements(reader: &mut Reader) -> Result<(), FileError> {
    let (mut left, mut nodes) = (count(reader)?, Vec::new());
    while left > 0 {
        if reader.scan.encoding == Encoding::Text {
            let (label, kind, tags) = (reader.scan.natural(INT)?, reader.kind()?, reader.scan.natural(INT)?);
            element(reader, label, kind, tags, &mut nodes)?;
            left -= 1;
        } else {
            let (kind, run, tags) = (reader.kind()?, reader.scan.natural(INT)?, reader.scan.natural(INT)?);
            for _ in 0..run {
                let label = reader.scan.natural(INT)?;
                element(reader, label, kind, tags, &mut nodes)?;
            }
            left = left.saturating_sub(run);
        }
    }
    Ok(())
}

fn element(
    reader: &mut Reader,
    label: usize,
    kind: ElementType,
    tags: usize,
    nodes: &mut Vec<usize>,
) -> Result<(), FileError> {
    let mut numbers = [0; 2];
    for number in numbers.iter_mut().take(tags) {
        *number = reader.scan.integer(INT)?;
    }
    reader.scan.skip(tags.saturating_sub(2), INT)?;
    let (member, dimension) = (reader.element(label, kind, INT, nodes)?, kind.shape.dimension());
    match numbers {
        [0, entity] => reader.entities.set(dimension, entity).add(member),
        [group, _] => reader.groups.set(dimension, group.saturating_abs()).add(member),
    }
    Ok(())
}
