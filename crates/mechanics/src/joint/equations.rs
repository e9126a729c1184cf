//! The rows that a joint or a coupling has in one sub-step.
//!
//! With g its coordinates and Δg their change over the sub-step, an equation's velocity is u = (Δg − wanted)/h + CP.
//! A spring's force −k (g + (θ + ν)Δg − νp − rest) − d Δg/h is that of a row with C = 1/(h ((θ + ν)hk + d)). Eliminating
//! the row would add its stiffness to H, so springs are as implicit as the solids are.

use super::{ALONG, Command, Coupling, Drive, Joint, Mechanism, Six};
use crate::signal::Span;
use crate::{StepError, Vec3};
use flexcone_cone::Set;
use nalgebra::Matrix3x6;

/// What an equation is to its joint. Its number is the place of its force among those that the state keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Position,
    Rotation,
    Drive,
    Lower,
    Upper,
    Friction,
    Spring,
    Coupling,
}

pub(super) const ROLES: usize = Role::Coupling as usize;

/// Up to three rows of one kind.
#[derive(Clone, Debug)]
pub(super) struct Equation {
    pub role: Role,
    /// The index of its joint or its coupling.
    pub owner: usize,
    /// The joints whose coordinates it combines, with their weights.
    pub parts: Vec<(usize, Matrix3x6<f64>)>,
    pub set: Set,
    pub compliance: Vec3,
    pub wanted: Vec3,
    /// That of a spring or a drive in small motion.
    pub stiffness: f64,
    /// The share of its impedance that is a damper's.
    pub viscous: f64,
}

impl Equation {
    /// An exact equality that asks for no change.
    pub fn new(role: Role, owner: usize, parts: Vec<(usize, Matrix3x6<f64>)>) -> Self {
        let (compliance, wanted) = Default::default();
        Self { role, owner, parts, set: Set::Bilateral, compliance, wanted, stiffness: f64::INFINITY, viscous: 0.0 }
    }

    pub fn slot(&self, mechanism: &Mechanism) -> usize {
        match self.role {
            Role::Coupling => ROLES * mechanism.joints.len() + self.owner,
            role => ROLES * self.owner + role as usize,
        }
    }

    pub fn name<'a>(&self, mechanism: &'a Mechanism) -> &'a str {
        let Mechanism { couplings, joints, .. } = mechanism;
        if self.role == Role::Coupling { &couplings[self.owner].name } else { &joints[self.owner].name }
    }

    pub fn combine(&self, of_joint: impl Fn(usize) -> Six) -> Vec3 {
        self.parts.iter().map(|(joint, weights)| weights * of_joint(*joint)).sum()
    }

    /// One for each row that is an exact equality.
    pub fn rigid_rows(&self) -> Vec3 {
        let used = self.parts[0].1.abs().column_sum();
        Vec3::from_fn(|row, _| f64::from(self.set == Set::Bilateral && used[row] > 0.0 && self.compliance[row] == 0.0))
    }

    pub fn is_limit(&self) -> bool {
        matches!(self.role, Role::Lower | Role::Upper)
    }
}

/// The first row, as `sign` times one coordinate.
fn picking(coordinate: usize, sign: f64) -> Matrix3x6<f64> {
    Vec3::x() * Six::ith(coordinate, sign).transpose()
}

/// Where a sub-step takes the force of a joint's springs: at its coordinates, less `expected`, plus `reach`/h times Δg.
#[derive(Clone, Copy)]
pub(super) struct Elasticity {
    pub reach: f64,
    pub expected: Six,
    /// `expected` over the change at the last step's rates.
    pub foresight: f64,
}

/// The equations that keep a joint whole, with `start` for its coordinates. With no `elasticity`, all are taken as rigid.
pub(super) fn held_rows(
    index: usize,
    def: &Joint,
    start: &Six,
    h: f64,
    elasticity: Option<Elasticity>,
) -> impl Iterator<Item = Equation> {
    let (law, held) = (&def.law, def.law.held());
    let equation = move |(role, first): (Role, usize)| {
        let weights = Matrix3x6::from_fn(|row, column| if column == first + row { held[column] } else { 0.0 });
        let (compliances, gap) = (weights * law.compliance, weights * start);
        let viscous = elasticity.map_or(0.0, |elasticity| law.relaxation / (elasticity.reach + law.relaxation));
        let (compliance, wanted) = match elasticity {
            Some(Elasticity { reach, expected, .. }) => {
                let delay = reach + law.relaxation;
                let wanted = |gap: f64, compliance: f64, expected: f64| {
                    if compliance > 0.0 { (expected - gap) * h / delay } else { -gap }
                };
                (compliances / (h * delay), gap.zip_zip_map(&compliances, &(weights * expected), wanted))
            }
            None => {
                (Vec3::zeros(), gap.zip_map(&compliances, |gap, compliance| if compliance > 0.0 { 0.0 } else { -gap }))
            }
        };
        let equation = Equation { compliance, wanted, viscous, ..Equation::new(role, index, vec![(index, weights)]) };
        (weights != Matrix3x6::zeros() && !def.is_kinematic).then_some(equation)
    };
    [(Role::Position, 0), (Role::Rotation, 3)].map(equation).into_iter().flatten()
}

/// An equation on a joint's own coordinate.
pub(super) fn single(index: usize, coordinate: usize, role: Role, set: Set, wanted: f64) -> Equation {
    let parts = vec![(index, picking(coordinate, if role == Role::Upper { -1.0 } else { 1.0 }))];
    Equation { set, wanted: Vec3::x() * wanted, ..Equation::new(role, index, parts) }
}

pub(super) fn limits(index: usize, def: &Joint, coordinate: usize, start: f64) -> impl Iterator<Item = Equation> {
    let gaps = [(Role::Lower, start - def.law.limits[0]), (Role::Upper, def.law.limits[1] - start)];
    let finite = gaps.into_iter().filter(|(_, gap)| gap.is_finite());
    finite.map(move |(role, gap)| single(index, coordinate, role, Set::Cone { friction: 0.0 }, -gap))
}

/// The equations of a joint's drive, friction and spring. A drive by force needs none, and a spring of tables is yet to be
/// linearized.
pub(super) fn acting(
    mechanism: &Mechanism,
    index: usize,
    coordinate: usize,
    drive: Option<&Drive>,
    start: f64,
    Elasticity { reach, expected, foresight }: Elasticity,
    span: Span,
) -> Result<Vec<Equation>, StepError> {
    let (law, mut equations) = (&mechanism.joints[index].law, Vec::new());
    let bounded = |force: f64| Set::Cylinder { low: -force * span.h, high: force * span.h, radius: 0.0 };
    if let Some(drive) = drive.filter(|drive| drive.command != Command::Force) {
        let set = drive.max_force.map_or(Set::Bilateral, bounded);
        let mut equation = single(index, coordinate, Role::Drive, set, drive.advance(start, span)?);
        if drive.has_gains() {
            // A spring and a damper on the error e = g − target, which the target's travel is taken from.
            let target = if drive.command == Command::Position { drive.position(span.start)? } else { start };
            let (travel, impedance) = (equation.wanted.x + start - target, drive.stiffness * reach + drive.damping);
            let error = start - target - expected[coordinate] + foresight * travel;
            equation.wanted.x = travel - error * drive.stiffness * span.h / impedance;
            (equation.compliance.x, equation.stiffness) = ((span.h * impedance).recip(), drive.stiffness);
            equation.viscous = drive.damping / impedance;
        }
        equations.push(equation);
    }
    if law.friction > 0.0 || law.bearing.is_some() {
        let mut equation = single(index, coordinate, Role::Friction, bounded(law.friction), 0.0);
        equation.parts[0].1[(0, ALONG)] += law.bearing.as_ref().map_or(0.0, |bearing| bearing.along_thread);
        equations.push(equation);
    }
    let [stiffness, damping, rest] = law.spring;
    if let Some(tables) = &law.tables {
        let equation = single(index, coordinate, Role::Spring, Set::Bilateral, 0.0);
        equations.push(Equation { stiffness: tables.elastic.slope(start - rest), ..equation });
    } else if let impedance @ f64::MIN_POSITIVE.. = stiffness * reach + damping {
        let wanted = (rest - start + expected[coordinate]) * stiffness * span.h / impedance;
        let equation = single(index, coordinate, Role::Spring, Set::Bilateral, wanted);
        equations.push(Equation {
            compliance: Vec3::x() / (span.h * impedance),
            stiffness,
            viscous: damping / impedance,
            ..equation
        });
    }
    Ok(equations)
}

pub(super) fn coupling(mechanism: &Mechanism, index: usize, start: impl Fn(usize) -> Six) -> Equation {
    let Coupling { joints, ratio, .. } = &mechanism.couplings[index];
    let part =
        |(&joint, sign): (&usize, f64)| Some((joint, picking(mechanism.joints[joint].law.kind.coordinate()?, sign)));
    let parts = joints.iter().rev().zip([1.0, -ratio]).filter_map(part).collect();
    let equation = Equation::new(Role::Coupling, index, parts);
    Equation { wanted: -equation.combine(start), ..equation }
}
