/// Why a call failed. Each message says where the fault is, and the remedy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// A deck, a model, a problem or a name is wrong.
    Input(String),
    /// A step could not be taken. One that merely misses its tolerance is reported, and is no error.
    Numerics(String),
}

impl Error {
    pub(crate) fn from_faults(faults: Vec<flexcone_dynamics::Fault>) -> Self {
        Self::Input(faults.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Input(message) | Self::Numerics(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for Error {}
