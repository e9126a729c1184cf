//! Fills, sources and sinks.

use flexcone_spec::{self as spec, Fault, Sink, Source, Spec};

/// A box or an upright cylinder, in world coordinates.
#[derive(Clone, Debug, Copy)]
pub struct Zone(spec::Zone);

impl Zone {
    /// A box between two corners.
    pub fn cuboid(min: [f64; 3], max: [f64; 3]) -> Self {
        Self(spec::Zone::Box { min, max })
    }

    /// A cylinder that rises along z from the centre of its `base`.
    pub fn cylinder(base: [f64; 3], radius: f64, height: f64) -> Self {
        Self(spec::Zone::Cylinder { base, radius, height })
    }
}

/// Copies of a rigid body, of seeded random sizes and places.
#[derive(Clone, Debug)]
pub struct Fill(pub(super) spec::Fill);

impl Fill {
    /// Puts `count` copies in `zone`, from the bottom up and clear of all other bodies.
    pub fn new(zone: Zone, count: usize) -> Self {
        Self(spec::Fill { region: Some(zone.0), count: Some(count), ..Default::default() })
    }

    /// Only copies that wait for a [source](crate::Flow::source).
    pub fn spares(spare: usize) -> Self {
        Self(spec::Fill::default()).spare(spare)
    }

    setters! { this:
        /// Adds copies that wait for a [source](crate::Flow::source).
        spare(spare: usize) => this.0.spare = Some(spare);
        /// Scales the copies by factors that are spread evenly, by number, between two values.
        scale(low: f64, high: f64) => (this.0.scale, this.0.grading) = (Some([low, high]), None);
        /// Scales them by a sieve curve: pairs of a factor and the fraction of the mass that is finer, from 0 to 1.
        grading(curve: &[[f64; 2]]) => (this.0.scale, this.0.grading) = (None, Some(curve.into()));
        /// Selects the random numbers. The default is 0.
        seed(seed: u64) => this.0.seed = seed;
    }
}

/// A sink, which takes rigid bodies out of a run, or a source, which brings them in.
///
/// The history has the columns `NAME.count` and `NAME.mass` of all that has passed it.
#[derive(Clone, Debug)]
pub struct Flow {
    sink: spec::Flow<Sink>,
    rate: Option<f64>,
    velocity: [f64; 3],
}

impl Flow {
    /// Takes out each free rigid body without joints whose centre is in `zone` at the end of a step.
    pub fn sink(name: &str, zone: Zone) -> Self {
        let sink = spec::Flow { name: name.into(), region: zone.0, open: None, kind: Sink { body: None } };
        Self { sink, rate: None, velocity: [0.0; 3] }
    }

    /// Brings in copies of `body` at free places in `zone`, `rate` of them in a unit of time. It draws on those that
    /// sinks have taken, and on the [`spare`](crate::Fill::spare) ones.
    pub fn source(name: &str, zone: Zone, body: &str, rate: f64) -> Self {
        Self { rate: Some(rate), ..Self::sink(name, zone).only(body) }
    }

    pub(super) fn add_to(self, spec: &mut Spec) -> Vec<Fault> {
        let Some(rate) = self.rate else {
            spec.sink.push(self.sink);
            let moves = (self.velocity != [0.0; 3], "velocity", "means nothing to a sink; remove it");
            return super::faults("sink", spec.sink.len() - 1, &[moves]);
        };
        let spec::Flow { name, region, open, kind } = self.sink;
        let kind = Source { body: kind.body.unwrap_or_default(), rate, velocity: self.velocity };
        spec.source.push(spec::Flow { name, region, open, kind });
        Vec::new()
    }

    setters! { this:
        /// Makes it take the copies of one body alone.
        only(body: &str) => this.sink.kind.body = Some(body.into());
        /// The velocity of the bodies that a source brings in.
        velocity(velocity: [f64; 3]) => this.velocity = velocity;
        /// The times between which it is open. The default is the whole run.
        open(from: f64, to: f64) => this.sink.open = Some([from, to]);
    }
}
