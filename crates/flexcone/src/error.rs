/// At each end of a long list.
const SHOWN_WARNINGS: usize = 5;

/// Why a call failed. Each message says where the fault is, and the remedy.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A deck, a model, a problem or a name is wrong.
    #[error("{0}")]
    Input(String),
    /// A step could not be taken. One that merely misses its tolerance is reported, and is no error.
    #[error("{0}")]
    Numerics(String),
    /// There is no GPU, it has too little memory, or it was lost. A checkpoint can go on with another device.
    #[error("{0}")]
    Device(String),
}

impl Error {
    pub(crate) fn input(cause: impl ToString) -> Self {
        Self::Input(cause.to_string())
    }

    pub(crate) fn device(cause: impl ToString) -> Self {
        Self::Device(cause.to_string())
    }

    /// Appends the warnings that led up to it, which often name its cause. Of many, it shows the first and the last.
    pub(crate) fn after(mut self, warnings: &[String]) -> Self {
        let (Self::Input(message) | Self::Numerics(message) | Self::Device(message)) = &mut self;
        let hidden = SHOWN_WARNINGS..warnings.len().saturating_sub(SHOWN_WARNINGS);
        for (index, warning) in warnings.iter().enumerate() {
            if !hidden.contains(&index) {
                *message += &format!("\nwarning: {warning}");
            } else if index == hidden.start {
                *message += &format!("\n({} more)", hidden.len());
            }
        }
        self
    }

    pub(crate) fn from_faults(faults: Vec<flexcone_spec::Fault>) -> Self {
        Self::Input(faults.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
    }
}
