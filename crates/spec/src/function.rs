//! Functions of time.

use schemars::JsonSchema;
use serde::Deserialize;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "a number, a formula such as \"10 * min(t, 1)\", or { table = [[0, 0], [1, 10]] }")]
pub enum Function {
    Constant(f64),
    Formula(String),
    Table(Table),
    #[serde(skip)]
    Scaled(Box<Function>, f64),
}

impl Default for Function {
    fn default() -> Self {
        Self::Constant(0.0)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct Table {
    #[serde(flatten)]
    pub points: Points,
    /// Multiplies the values
    pub scale: Option<f64>,
    /// Integrates them once or twice from rest
    #[serde(default)]
    pub integrate: usize,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Points {
    Listed {
        #[schemars(title = "pairs of a time and a value, as in [[0, 0], [1, 10]]")]
        table: Arc<[[f64; 2]]>,
    },
    File {
        /// A CSV file with the times in its first column
        file: PathBuf,
        /// The file's column of values: its heading, or its number from 1
        column: Option<Column>,
    },
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Column {
    Numbered(usize),
    Named(String),
}
