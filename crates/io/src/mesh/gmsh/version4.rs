//! The sections of versions 4.0 and 4.1, in which elements belong to entities, and entities to groups.

use super::{DOUBLE, INT, Reader, Version};
use crate::mesh::FileError;
use crate::mesh::draft::Gather;

impl Reader<'_> {
    fn count(&mut self) -> Result<usize, FileError> {
        self.scan.natural(self.width)
    }

    fn skip_list(&mut self, ints_per_item: usize) -> Result<(), FileError> {
        let items = self.count()?;
        self.scan.skip(items.saturating_mul(ints_per_item), INT)
    }

    /// The number of blocks in a section. The totals and ranges that follow it are often wrong, and not needed.
    fn blocks(&mut self) -> Result<usize, FileError> {
        let blocks = self.count()?;
        self.scan.skip(if self.version == Version::FourZero { 1 } else { 3 }, self.width)?;
        Ok(blocks)
    }

    /// An entity's dimension and number.
    fn entity(&mut self) -> Result<(usize, i64), FileError> {
        if self.version == Version::FourZero {
            let number = self.scan.integer(INT)?;
            return Ok((self.dimension()?, number));
        }
        Ok((self.dimension()?, self.scan.integer(INT)?))
    }

    fn label_width(&self) -> usize {
        if self.version == Version::FourZero { INT } else { self.width }
    }
}

pub fn entities(reader: &mut Reader, partitioned: bool) -> Result<(), FileError> {
    if partitioned {
        let _partitions = reader.count()?;
        reader.skip_list(2)?;
    }
    let counts = [reader.count()?, reader.count()?, reader.count()?, reader.count()?];
    for (dimension, count) in counts.into_iter().enumerate() {
        for _ in 0..count {
            let number = reader.scan.integer(INT)?;
            let mut parent_dimension = dimension;
            if partitioned {
                parent_dimension = reader.scan.natural(INT)?;
                reader.scan.skip(1, INT)?;
                reader.skip_list(1)?;
            }
            let bounds = if dimension == 0 && reader.version == Version::FourOne { 3 } else { 6 };
            reader.scan.skip(bounds, DOUBLE)?;
            // A group's sign gives only the entity's orientation.
            let groups = (0..reader.count()?).map(|_| reader.scan.integer(INT).map(i64::saturating_abs));
            let groups = groups.collect::<Result<_, _>>()?;
            if dimension > 0 {
                reader.skip_list(1)?;
            }
            // A cut between partitions repeats the groups of the entity that it cuts, which have another dimension.
            if parent_dimension == dimension {
                reader.groups_of_entity.insert((dimension, number), groups);
            }
        }
    }
    Ok(())
}

pub fn nodes(reader: &mut Reader) -> Result<(), FileError> {
    for _ in 0..reader.blocks()? {
        let ((dimension, _), parametric, count) = (reader.entity()?, reader.scan.integer(INT)? != 0, reader.count()?);
        let mut labels = Vec::new();
        if reader.version == Version::FourOne {
            labels = (0..count).map(|_| reader.count()).collect::<Result<_, _>>()?;
        }
        for index in 0..count {
            let label = labels.get(index).map_or_else(|| reader.scan.natural(INT), |&label| Ok(label))?;
            reader.node(label, DOUBLE)?;
            reader.scan.skip(if parametric { dimension } else { 0 }, DOUBLE)?;
        }
    }
    Ok(())
}

pub fn elements(reader: &mut Reader) -> Result<(), FileError> {
    let (width, mut nodes) = (reader.label_width(), Vec::new());
    for _ in 0..reader.blocks()? {
        let ((_, entity), kind, count) = (reader.entity()?, reader.kind()?, reader.count()?);
        for _ in 0..count {
            let label = reader.scan.natural(width)?;
            let member = reader.element(label, kind, width, &mut nodes)?;
            reader.entities.set(kind.shape.dimension(), entity).add(member);
        }
    }
    Ok(())
}
