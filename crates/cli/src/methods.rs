//! `flexcone methods`

use crate::{Exit, print};
use flexcone_cone::{PRESETS, Preset};

pub fn methods(json: bool) -> Result<(), Exit> {
    if json {
        let entry = |Preset { name, method, source, summary }: &Preset| {
            let (family, friction) = (method.family(), method.refusal_of_friction().is_none());
            serde_json::json!({ "name": name, "family": family, "source": source, "summary": summary, "friction": friction })
        };
        return print(&format!("{:#}", serde_json::Value::from_iter(PRESETS.iter().map(entry))));
    }
    let row = |[name, family, source, summary]: [&str; 4]| format!("{name:26} {family:11} {source:27} {summary}");
    let rows = PRESETS.iter().map(|preset| [preset.name, preset.method.family(), preset.source, preset.summary]);
    print(&[["method", "family", "source", "summary"]].into_iter().chain(rows).map(row).collect::<Vec<_>>().join("\n"))
}
