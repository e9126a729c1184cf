//! Fills, sources and sinks.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Fill {
    /// The copies that start in the region
    pub count: Option<usize>,
    /// Filled from the bottom up
    pub region: Option<Zone>,
    /// Further copies that wait for a source
    pub spare: Option<usize>,
    /// The least and the greatest factor on the copies' size
    pub scale: Option<[f64; 2]>,
    /// Pairs of a factor and the fraction of the mass that is finer
    pub grading: Option<Vec<[f64; 2]>>,
    /// Selects the random numbers
    #[serde(default)]
    pub seed: u64,
}

/// A part of space, in world axes
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "a box { min, max } or an upright cylinder { base, radius, height }")]
pub enum Zone {
    /// A box between two corners
    Box { min: [f64; 3], max: [f64; 3] },
    /// A cylinder that rises along z from the centre of its `base`
    Cylinder { base: [f64; 3], radius: f64, height: f64 },
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Flow<T> {
    /// By which the history knows it
    pub name: String,
    pub region: Zone,
    /// The times at which it opens and closes
    pub open: Option<[f64; 2]>,
    #[serde(flatten)]
    pub kind: T,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Sink {
    /// Takes only the copies of this body
    pub body: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Source {
    /// The body whose spare copies enter
    pub body: String,
    /// Bodies in each unit of time
    pub rate: f64,
    /// With which they enter
    #[serde(default)]
    pub velocity: [f64; 3],
}
