//! All the lines of a deck that are not TOML, each with its likely cause.

use super::diagnostics::Complaint;
use super::tree::Origin;
use toml::de::DeTable;

/// Enough to fill a message, whose lines each cost a search of the text.
const MOST_LINES: usize = 50;

/// Takes a text that did not parse, and the parser's complaint.
pub(super) fn complaints(text: &str, first: toml::de::Error) -> Vec<Complaint> {
    let mut errors = DeTable::parse_recoverable(text).1;
    errors.sort_by_key(|error| error.span().map(|span| span.start));
    let (mut complaints, mut next_line) = (Vec::new(), 0);
    for (error, span) in errors.iter().filter_map(|error| Some((error, error.span()?))) {
        let at = text.floor_char_boundary(span.start);
        // Further errors on a line follow from its first.
        if at < next_line || complaints.len() == MOST_LINES {
            continue;
        }
        let line =
            text[..at].rfind('\n').map_or(0, |end| end + 1)..text[at..].find('\n').map_or(text.len(), |end| at + end);
        next_line = line.end + 1;
        let advice = advice(&text[line]).map(|advice| format!("; {advice}")).unwrap_or_default();
        let message = format!("this is not valid TOML: {}{advice}", error.message().trim_end());
        complaints.push(Complaint::at(Origin::Text(span), message));
    }
    let origin = first.span().map_or(Origin::Nowhere, Origin::Text);
    let message = format!("this is not valid TOML: {}", first.message().trim_end());
    if complaints.is_empty() { vec![Complaint::at(origin, message)] } else { complaints }
}

fn advice(line: &str) -> Option<&'static str> {
    let line = line.trim_end_matches('\r');
    // What lies outside strings and comments, with each digit as 0.
    let bare: String = line.split(['"', '\'']).step_by(2).collect::<Vec<_>>().join("_");
    let bare = bare.split('#').next().unwrap_or_default().replace(|next: char| next.is_ascii_digit(), "0") + " ";
    let value = bare.split_once('=').map_or("", |(_, value)| value);
    let has = |pieces: &[&str]| pieces.iter().any(|piece| value.contains(piece));
    Some(match () {
        () if line.contains('\r') => "the lines end as on an old Mac, so save the deck with LF or CRLF line ends",
        () if bare.contains(['“', '”', '‘', '’', '„']) => "use straight quotes, not a word processor's",
        () if bare.contains(['\u{a0}', '\u{200b}', '\u{feff}', '−', '–']) => {
            "the line holds a typographic space or dash, so type it again"
        }
        () if line.contains('\\') => "write a path with / in the place of \\, or put it in 'single quotes'",
        () if has(&["0d0", "0D0", "0d-", "0D-", "0d+", "0D+"]) => "write an exponent with e, as in 1.5e-3",
        () if has(&["0;"]) => "part numbers with commas, and write them with a decimal point",
        () if has(&["0,0"]) && !has(&["["]) => "write a number with a decimal point, as in 1234.5",
        () if has(&[" .0", "-.0", "[.0", ",.0", "0. ", "0.,", "0.]", "0.e", "0.E"]) || value.starts_with(".0") => {
            "give a digit on each side of the point, as in 0.5 or 2.0"
        }
        () if has(&["*", "/", "^"]) => "put a formula or a path in quotes, as in \"2 * pi\"",
        () if value.is_empty() && !bare.is_ascii() => "put a name that has accents or spaces in quotes",
        () => return None,
    })
}

/// What a file is, if it is plainly no deck.
pub(super) fn other_format(path: &std::path::Path, text: &str) -> Option<String> {
    let (kind, entry) = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "inp" | "msh" | "mesh" | "meshb" | "vtk" | "vtu" | "node" | "ele" => {
            ("mesh", "[[solid]] with mesh = { file = ... }")
        }
        "stl" | "obj" | "dae" => ("surface", "[[rigid]] with shape = { type = \"mesh\", file = ... }"),
        "urdf" | "xacro" => ("robot", "[[instance]] with urdf = ..."),
        "hdf5" | "h5" => return Some("this is an FCLIB problem, not a deck; use `flexcone solve`".into()),
        _ if text.contains('\0') => return Some("this is not UTF-8 text; save the deck as UTF-8".into()),
        _ => return None,
    };
    Some(format!("this is a {kind}, not a deck; name it in a TOML deck, under {entry}. `flexcone example` lists some"))
}
