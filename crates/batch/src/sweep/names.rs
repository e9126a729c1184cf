//! The names of cases, which are also those of their folders.

use flexcone_io::inputs::sha256;

/// In bytes, well within what any file system allows.
const LONGEST: usize = 120;
/// A case must not take the place of the sweep's own files, or of a device on Windows.
const TAKEN: [&str; 9] = ["sweep", "slurm", "report", "summary", "history", "con", "prn", "aux", "nul"];

/// `text` itself if it is harmless as a file's name, in a spreadsheet and in a link. Otherwise what is harmless of it,
/// and a hash that keeps it apart from others.
pub(super) fn folder_name(text: &str) -> String {
    let harmless = |(at, next): (usize, char)| match next {
        '=' | '+' | '-' | '.' | ' ' if at > 0 => next,
        _ if next.is_alphanumeric() => next,
        _ => '_',
    };
    let mut name: String = text.chars().enumerate().map(harmless).collect();
    name.truncate(name.floor_char_boundary(LONGEST));
    let stem = name.split('.').next().unwrap_or_default().to_lowercase();
    match name == text && !name.ends_with(['.', ' ']) && !TAKEN.contains(&stem.as_str()) {
        true => name,
        false => format!("{name}_{}", &sha256(text)[..8]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_names_stay_and_others_stay_apart() {
        for plain in ["young=2e11_contact.friction=0.3", "Stahl hart", "mou-é", "v=-1.5"] {
            assert_eq!(folder_name(plain), plain);
        }
        let long = "é".repeat(200);
        let odd = ["..", "../up", "..\\up", "/etc", "=1+1", "-rf", "a\nb", "$(x)", "`x`", "sweep.csv", "a.", &long];
        let names: std::collections::BTreeSet<String> = odd.iter().map(|text| folder_name(text)).collect();
        assert_eq!(names.len(), odd.len());
        for name in names {
            assert!(!name.starts_with(['.', '=', '-']) && !name.contains(['/', '\\', '\n', '$', '`']), "{name}");
            assert!(name.len() < 255 && !odd.contains(&name.as_str()), "{name}");
        }
    }
}
