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
    let row = |preset: &Preset| [preset.name, preset.method.family(), preset.source, preset.summary].map(String::from);
    print(&crate::table::aligned(["method", "family", "source", "summary"], PRESETS.iter().map(row)))
}
