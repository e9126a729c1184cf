//! The mass properties of a compound whose pieces overlap: each piece, less what larger ones cover of it.
//!
//! The covered part is integrated exactly along parallel lines, and by the midpoint rule across them. The lines belong
//! to a frame in which the piece has the same spread in all directions, so a plate or a rod is as well resolved as a cube.

use crate::mass::chords::{Chord, Framed, Lines, SkewAxes};
use crate::{Bounds, Collider, MassProperties, Mat3, Vec3, overlapping_pairs};
use nalgebra::{Matrix4, Rotation3};
use rayon::prelude::*;

/// Lines along each side of the first and of the finest grid.
const COARSEST: usize = 32;
const FINEST: usize = 2048;
/// The grid is halved until no moment changes by this share of the volume that the piece adds.
const TOLERANCE: f64 = 3e-4;
/// A grid that misses the piece's known volume by this share has not resolved it, whatever it finds.
const UNRESOLVED: f64 = 2e-3;
/// A smaller share of a piece is the rounding between surfaces that touch.
const ROUNDING: f64 = 1e-9;
/// A rotation vector that leaves no face of a box along the lines, where the length of chords would jump, and no edge
/// along the rows or the columns.
const OBLIQUE: Vec3 = Vec3::new(0.83, 0.52, 0.37);

/// ∫ p pᵀ dV with p = (ξ, 1): the second moments, the first ones, and the volume.
type Moments = Matrix4<f64>;

impl MassProperties {
    /// Counts what pieces share once. `None` if they share nothing, so that their [sum](Self::of) is exact.
    pub fn of_overlapping(collider: &Collider) -> Option<Self> {
        if collider.pieces().len() < 2 {
            return None;
        }
        let bounded = collider.pieces().iter().filter_map(|piece| Some((piece, Self::of(piece), piece.bounds()?)));
        let mut pieces: Vec<(&Collider, Self, Bounds)> = bounded.collect();
        pieces.sort_by(|a, b| b.1.volume.total_cmp(&a.1.volume));
        // Boxes that only touch are no candidates.
        let inner = |bounds: &Bounds| bounds.grown(-ROUNDING * (bounds.max - bounds.min).min());
        let mut larger = vec![Vec::new(); pieces.len()];
        for [first, second] in overlapping_pairs(&pieces.iter().map(|piece| inner(&piece.2)).collect::<Vec<_>>()) {
            larger[second].push(first);
        }
        let remains = |(&(piece, whole, _), mut larger): (&(&Collider, Self, Bounds), Vec<usize>)| {
            // The nearest cover the most, and spare the work on the others.
            let distance = |&other: &usize| (pieces[other].1.centre - whole.centre).norm_squared();
            larger.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            uncovered(piece, whole, &larger.iter().map(|&other| pieces[other].0).collect::<Vec<_>>())
        };
        let parts: Vec<Option<Vec<Self>>> = pieces.par_iter().zip(larger).map(remains).collect();
        parts.iter().any(Option::is_some).then(|| {
            let parts = parts.into_iter().zip(&pieces).flat_map(|(parts, piece)| parts.unwrap_or(vec![piece.1]));
            Self::sum(&parts.collect::<Vec<_>>())
        })
    }
}

/// Signed parts that add up to what `others` leave of `piece`. `None` if they leave all of it.
fn uncovered(piece: &Collider, whole: MassProperties, others: &[&Collider]) -> Option<Vec<MassProperties>> {
    others.first()?;
    let frame = isotropic(&whole)?;
    let piece = Framed::new(piece, &frame, None)?;
    let others = others.iter().filter_map(|other| Framed::new(other, &frame, Some(&piece.bounds)));
    let others: Vec<Framed> = others.filter(|other| other.bounds.meets(&piece.bounds)).collect();
    others.first()?;
    let volume = whole.volume / frame.axes.determinant();
    let (mut count, mut last) = (COARSEST, integrate(&piece, &others, COARSEST));
    while count < FINEST {
        count *= 2;
        let earlier = std::mem::replace(&mut last, integrate(&piece, &others, count));
        let (kept, resolved) = (lesser(&last), (last[0].m44 + last[1].m44 - volume).abs() <= UNRESOLVED * volume);
        // Many slivers may make up the union, and their errors may all have one sign.
        let added = last[1].m44.max(volume / (1 + others.len()) as f64);
        if resolved && (last[kept] - earlier[kept]).amax() <= TOLERANCE * added {
            break;
        }
    }
    let [covered, left] = last;
    match lesser(&last) {
        0 if covered.m44 <= ROUNDING * volume => None,
        0 => Some(vec![whole, bulk(&-covered, &frame)]),
        _ if left.m44 <= ROUNDING * volume => Some(Vec::new()),
        _ => Some(vec![bulk(&left, &frame)]),
    }
}

/// The whole piece is known exactly, so only the lesser of its two parts is taken from the grid.
fn lesser([covered, left]: &[Moments; 2]) -> usize {
    usize::from(left.m44 < covered.m44)
}

/// The frame about the centre in which the spread is the identity: axes axesᵀ = spread.
fn isotropic(bulk: &MassProperties) -> Option<SkewAxes> {
    // The ridge is above the rounding of the spread, which may be all that a turned foil has across it.
    let factor = (bulk.spread + Mat3::identity() * (1e-14 * bulk.spread.trace())).cholesky()?.unpack();
    let turn = Rotation3::new(OBLIQUE).into_inner();
    let inverse = turn.tr_mul(&factor.solve_lower_triangular(&Mat3::identity())?);
    Some(SkewAxes { origin: bulk.centre, axes: factor * turn, inverse })
}

/// The moments of what `others` cover of `piece`, and of what they leave.
fn integrate(piece: &Framed, others: &[Framed], count: usize) -> [Moments; 2] {
    let lines = Lines { bounds: piece.bounds, count };
    let (mut whole, mut left) = (Moments::zeros(), Moments::zeros());
    let (mut chords, mut cover, mut rest) = (Vec::new(), Vec::new(), Vec::new());
    for row in 0..count {
        piece.cut(&lines, row, 0..count, &mut chords);
        whole += moments(&lines, row, &chords);
        for other in others {
            let Some((first, last)) = chords.first().zip(chords.last()) else { break };
            other.cut(&lines, row, first.column..last.column + 1, &mut cover);
            if !cover.is_empty() {
                subtract(&chords, &cover, &mut rest);
                std::mem::swap(&mut chords, &mut rest);
            }
        }
        left += moments(&lines, row, &chords);
    }
    [whole - left, left].map(|sum| sum * (lines.pitch(0) * lines.pitch(1)))
}

/// For a unit area around each line. A chord of length l has l p pᵀ at its middle, and l³/12 along itself.
fn moments(lines: &Lines, row: usize, chords: &[Chord]) -> Moments {
    let (y, [mut volume, mut x, mut z, mut xx, mut xz, mut zz]) = (lines.place(1, row), [0.0; 6]);
    let (first, pitch) = (lines.place(0, 0), lines.pitch(0));
    for &Chord { column, from, to } in chords {
        let (across, middle, length) = (first + pitch * column as f64, (from + to) / 2.0, to - from);
        (volume, x, z) = (volume + length, x + length * across, z + length * middle);
        (xx, xz) = (xx + length * across * across, xz + length * across * middle);
        zz += length * (middle * middle + length * length / 12.0);
    }
    [[xx, x * y, xz, x], [x * y, volume * y * y, z * y, volume * y], [xz, z * y, zz, z], [x, volume * y, z, volume]]
        .into()
}

/// Replaces `rest` with the parts of `chords` that are outside `cover`.
fn subtract(chords: &[Chord], mut cover: &[Chord], rest: &mut Vec<Chord>) {
    rest.clear();
    for &(mut chord) in chords {
        cover = &cover[cover.iter().take_while(|other| other.column < chord.column).count()..];
        for other in cover.iter().take_while(|other| other.column == chord.column && other.from < chord.to) {
            rest.extend((chord.from < other.from).then_some(Chord { to: other.from, ..chord }));
            chord.from = chord.from.max(other.to);
        }
        rest.extend((chord.from < chord.to).then_some(chord));
    }
}

fn bulk(moments: &Moments, frame: &SkewAxes) -> MassProperties {
    let mean = moments / moments.m44;
    let centre = Vec3::new(mean.m14, mean.m24, mean.m34);
    let spread = mean.fixed_view::<3, 3>(0, 0) - centre * centre.transpose();
    let (volume, centre) = (moments.m44 * frame.axes.determinant(), frame.origin + frame.axes * centre);
    MassProperties { volume, centre, spread: frame.axes * spread * frame.axes.transpose() }
}
