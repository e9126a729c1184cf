//! How bodies meet: the laws of their contacts, and what is done about overlap.

use super::faults::Checker;
use super::{Instance, Model, ModelBuilder};
use crate::constants::RECOVERY;
use crate::contact::Scale;
use flexcone_geometry::Anchor;
use std::sync::Arc;

/// Each field is the deck key of the same name; `None` leaves the value as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ContactOptions {
    pub friction: Option<f64>,
    pub restitution: Option<f64>,
    pub rolling_resistance: Option<f64>,
    pub cohesion: Option<f64>,
    pub compliance: Option<f64>,
    pub damping: Option<f64>,
}

/// Contact settings for two bodies or two materials. A pair of bodies wins over a pair of materials.
#[derive(Clone, Debug)]
pub struct ContactPair {
    names: [String; 2],
    of_materials: bool,
    pub(super) options: ContactOptions,
}

impl ContactPair {
    /// Two bodies, or one solid twice for its contact with itself. The name of a repeated body stands for all its copies.
    pub fn bodies(first: &str, second: &str) -> Self {
        Self { names: [first.into(), second.into()], of_materials: false, options: ContactOptions::default() }
    }

    /// Any two bodies of these materials.
    pub fn materials(first: &str, second: &str) -> Self {
        Self { of_materials: true, ..Self::bodies(first, second) }
    }

    /// Their coefficient of friction.
    pub fn friction(mut self, friction: f64) -> Self {
        self.options.friction = Some(friction);
        self
    }

    /// Their coefficient of restitution.
    pub fn restitution(mut self, restitution: f64) -> Self {
        self.options.restitution = Some(restitution);
        self
    }

    /// The largest torque against their rolling, over the normal force. It is a length.
    pub fn rolling_resistance(mut self, length: f64) -> Self {
        self.options.rolling_resistance = Some(length);
        self
    }

    /// The force with which they hold on to each other while they touch.
    pub fn cohesion(mut self, force: f64) -> Self {
        self.options.cohesion = Some(force);
        self
    }

    /// The overlap for each unit of force at a point of contact, and its `damping`, which is a time.
    pub fn compliance(mut self, compliance: f64, damping: f64) -> Self {
        (self.options.compliance, self.options.damping) = (Some(compliance), Some(damping));
        self
    }

    /// Their damping, which is a time, where their compliance is that of the model or of another pair.
    pub fn damping(mut self, damping: f64) -> Self {
        self.options.damping = Some(damping);
        self
    }
}

impl ContactOptions {
    /// The pair with these settings in place of its own.
    pub fn given_to(self, pair: ContactPair) -> ContactPair {
        ContactPair { options: self, ..pair }
    }

    fn check(&self, check: &mut Checker) {
        self.restitution.map(|restitution| check.between("restitution", restitution, 0.0, 1.0));
        for (key, value) in [
            ("friction", self.friction),
            ("rolling_resistance", self.rolling_resistance),
            ("cohesion", self.cohesion),
            ("compliance", self.compliance),
            ("damping", self.damping),
        ] {
            value.map(|value| check.not_negative(key, value));
        }
        let positive = |value: Option<f64>| value.is_some_and(|value| value > 0.0);
        let bounces = "is the law of hard contacts, and a compliant one bounces by itself; use `damping` in its place";
        check.require("restitution", !(positive(self.restitution) && positive(self.compliance)), bounces);
    }

    fn over(&self, base: Interface) -> Interface {
        Interface {
            friction: self.friction.unwrap_or(base.friction),
            restitution: self.restitution.unwrap_or(base.restitution),
            rolling_resistance: self.rolling_resistance.unwrap_or(base.rolling_resistance),
            cohesion: self.cohesion.unwrap_or(base.cohesion),
            compliance: self.compliance.unwrap_or(base.compliance),
            damping: self.damping.unwrap_or(base.damping),
        }
    }
}

/// How two bodies meet.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Interface {
    pub friction: f64,
    pub restitution: f64,
    pub rolling_resistance: f64,
    pub cohesion: f64,
    pub compliance: f64,
    pub damping: f64,
}

impl Interface {
    pub fn energy(&self, gap: f64) -> f64 {
        if self.compliance > 0.0 && gap < 0.0 { gap * gap / (2.0 * self.compliance) } else { 0.0 }
    }
}

/// What is done about the overlap that solves leave. All but the first are those of Tasora and Anitescu (2011).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Stabilization {
    /// A slow push, and moving the bodies apart where that falls behind.
    #[default]
    Auto,
    /// The term Φ/h, which removes all overlap in one step, at no more than this speed.
    Push(f64),
    /// Moving the bodies apart after each step, with no change of velocity.
    Post,
}

impl Stabilization {
    /// The speed at which to part two surfaces that would need the speed `needed`.
    pub fn recovery(self, needed: f64, closing: f64) -> f64 {
        needed.min(match self {
            Self::Auto => RECOVERY * closing,
            Self::Push(speed) => speed,
            Self::Post => 0.0,
        })
    }

    /// The overlap at which bodies are moved apart.
    pub fn tolerated(self, scale: Scale) -> f64 {
        match self {
            Self::Auto => scale.excessive(),
            Self::Push(_) => f64::INFINITY,
            Self::Post => scale.allowance(),
        }
    }

    /// Whether a solve that leaves deep overlap is taken further.
    pub fn bounds_overlap(self) -> bool {
        self == Self::Auto
    }
}

#[derive(Debug)]
pub(super) struct Override {
    /// Its place among the deck's pairs.
    pub index: usize,
    pub sides: Sides,
    pub options: ContactOptions,
}

#[derive(Debug)]
pub(super) enum Sides {
    /// For each side, the bodies that it covers, in rising order.
    Bodies([Vec<usize>; 2]),
    Materials([String; 2]),
}

impl ModelBuilder {
    pub(super) fn interface(&self, check: &mut Checker) -> Arc<Interface> {
        self.contact.check(check);
        Arc::new(self.contact.over(Interface::default()))
    }

    pub(super) fn stabilization(&self, check: &mut Checker) -> Stabilization {
        let speed = self.recovery_speed.map_or(0.0, |speed| check.positive("recovery_speed", speed));
        let named = [
            ("auto", Stabilization::Auto),
            ("gap", Stabilization::Push(f64::INFINITY)),
            ("clamp", Stabilization::Push(speed)),
            ("post", Stabilization::Post),
        ];
        let clamps = self.stabilization.as_deref() == Some("clamp");
        check.require("recovery_speed", !clamps || self.recovery_speed.is_some(), "is missing; give the clamp's speed");
        check.require("recovery_speed", clamps || self.recovery_speed.is_none(), "needs stabilization = \"clamp\"");
        check.choice("stabilization", self.stabilization.as_deref(), &named)
    }

    /// Later ones win.
    pub(super) fn overrides(&self, check: &mut Checker, model: &Model) -> Vec<Override> {
        let mut pairs: Vec<_> = self.pairs.iter().enumerate().collect();
        pairs.sort_by_key(|(_, pair)| !pair.of_materials);
        pairs.into_iter().map(|(index, pair)| self.rule(&mut check.under(index), model, (index, pair))).collect()
    }

    fn rule(&self, check: &mut Checker, model: &Model, (index, pair): (usize, &ContactPair)) -> Override {
        pair.options.check(check);
        let wanted =
            "a pair needs `friction`, `restitution`, `rolling_resistance`, `cohesion`, `compliance` or `damping`";
        check.require("friction", pair.options != ContactOptions::default(), wanted);
        let sides = if pair.of_materials {
            let materials = self.materials.iter().map(|(name, _)| name.as_str());
            for name in pair.names.iter().filter(|&name| materials.clone().all(|known| known != name)) {
                check.unknown("materials", "material", name, materials.clone());
            }
            Sides::Materials(pair.names.clone())
        } else {
            Sides::Bodies(pair.names.each_ref().map(|name| model.family(check, "bodies", name)))
        };
        Override { index, sides, options: pair.options }
    }
}

impl Model {
    /// The body of that name, or all its copies, in rising order.
    pub(super) fn family(&self, check: &mut Checker, key: &str, name: &str) -> Vec<usize> {
        let covers = |body: &Instance| body.name == name || *body.family == *name;
        let found: Vec<usize> = (0..self.bodies.len()).filter(|&index| covers(&self.bodies[index])).collect();
        if found.is_empty() {
            let mut families: Vec<&str> = self.bodies.iter().map(|body| &*body.family).collect();
            families.dedup();
            check.unknown(key, "body", name, families);
        }
        found
    }

    /// How two bodies meet at these points of theirs.
    pub(crate) fn interface(&self, pair: [usize; 2], anchors: &[Anchor; 2]) -> Arc<Interface> {
        let covers = |rule: &&Override| {
            let holds = |side: usize, own: usize| match (&rule.sides, &self.bodies[pair[own]]) {
                (Sides::Bodies(sides), _) => sides[side].binary_search(&pair[own]).is_ok(),
                (Sides::Materials(names), body) => {
                    body.catalogue.material_at(&body.form, &anchors[own]) == Some(&names[side])
                }
            };
            (holds(0, 0) && holds(1, 1)) || (holds(0, 1) && holds(1, 0))
        };
        let rules = self.overrides.iter().filter(covers);
        rules.fold(Arc::clone(&self.interface), |interface, rule| Arc::new(rule.options.over(*interface)))
    }
}
