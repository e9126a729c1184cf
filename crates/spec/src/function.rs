//! Functions of time.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "a number, a formula such as \"10 * min(t, 1)\", or { table = [[0, 0], [1, 10]] }")]
pub enum Function {
    Constant(f64),
    Formula(String),
    Table(Table),
    #[schemars(skip)]
    Scaled(Box<Function>, f64),
}

impl Default for Function {
    fn default() -> Self {
        Self::Constant(0.0)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Table {
    #[serde(flatten)]
    pub points: Points,
    /// Multiplies the values
    pub scale: Option<f64>,
    /// Integrates them once or twice from rest
    #[serde(default)]
    pub integrate: usize,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Points {
    Listed {
        #[schemars(title = "pairs of a time and a value, as in [[0, 0], [1, 10]]")]
        table: Arc<[[f64; 2]]>,
    },
    File {
        /// A CSV file of times and values
        file: PathBuf,
        /// The file's column of values: its heading, or its number from 1
        column: Option<Column>,
        #[serde(default)]
        time: TimeColumn,
    },
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Column {
    Numbered(usize),
    Named(String),
}

/// How the file's times are read
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct TimeColumn {
    /// Its heading, or its number from 1; the first by default
    pub column: Option<Column>,
    /// The file's time at the start of the run
    pub origin: f64,
    /// Multiplies the times since then
    pub scale: Option<f64>,
}
