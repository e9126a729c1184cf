//! Numbers and names as the cells of a CSV file.

/// The shortest digits that read back as the same number.
pub fn exact(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        1e-4..1e15 => value.to_string(),
        _ => format!("{value:e}"),
    }
}

/// An apostrophe keeps a spreadsheet from taking it for a formula, and quotes from splitting it in any locale.
pub fn text_cell(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    match text.contains([',', ';', '"', '\t', '\r', '\n']) {
        true => format!("\"{guard}{}\"", text.replace('"', "\"\"")),
        false => format!("{guard}{text}"),
    }
}
