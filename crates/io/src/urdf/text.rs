//! From the text of a file to its links and joints, with each fault placed on its line.

use super::tree::WORLD;
use crate::FileError;
use quick_xml::events::{BytesStart, Event};
use std::collections::{HashMap, HashSet};
use std::path::Path;
use urdf_rs::{Link, Robot};

const LARGEST_MIB: u64 = 64;
const XACRO: &str = "this is a xacro file; expand it first, as in `xacro robot.urdf.xacro -o robot.urdf`";

/// The children of each element that are read, and those that have no bearing on the motion.
const CHILDREN: [(&str, &[&str], &[&str]); 6] = [
    ("robot", &["link", "joint"], &["material", "transmission", "gazebo", "ros2_control", "sensor", "frame", "mujoco"]),
    ("link", &["inertial", "collision"], &["visual", "material"]),
    (
        "joint",
        &["origin", "parent", "child", "axis", "limit", "dynamics", "mimic"],
        &["calibration", "safety_controller"],
    ),
    ("inertial", &["origin", "mass", "inertia"], &[]),
    ("collision", &["origin", "geometry"], &["material"]),
    ("geometry", &["box", "cylinder", "capsule", "sphere", "mesh"], &[]),
];

/// The attributes of the elements that state numbers. Most have defaults, which a misspelt one would leave in place.
const ATTRIBUTES: [(&str, &str); 7] = [
    ("origin", "xyz rpy quat_xyzw"),
    ("axis", "xyz"),
    ("limit", "lower upper effort velocity acceleration deceleration jerk"),
    ("dynamics", "damping friction"),
    ("mimic", "joint multiplier offset"),
    ("inertia", "ixx ixy ixz iyy iyz izz"),
    ("mesh", "filename scale"),
];

/// What Gazebo's extensions hold that would change the motion.
const SIMULATED: &str = "mu mu1 mu2 kp kd selfCollide self_collide static gravity turnGravityOff springStiffness joint";

/// The line of each link and joint, by whether it is a joint and by its name.
#[derive(Default)]
pub(super) struct Lines(HashMap<(bool, String), usize>);

impl Lines {
    /// A message starts with its line, or else belongs to the first link or joint that it names.
    pub fn place(&self, path: &Path, message: &str) -> FileError {
        let numbered = message.strip_prefix("line ").and_then(|rest| rest.split_once(": "));
        if let Some((Ok(line), cause)) = numbered.map(|(line, cause)| (line.parse(), cause)) {
            return FileError::on_line(path, line, cause);
        }
        let mut parts = message.split('`');
        let named = parts.next().zip(parts.next()).map(|(before, name)| (before.contains("joint"), name.to_string()));
        FileError { line: named.and_then(|key| self.0.get(&key).copied()), ..FileError::new(path, message) }
    }
}

/// A link or a joint, with only the elements that are read.
struct Entry {
    place: String,
    text: String,
}

pub(super) fn parse(path: &Path, notes: &mut Vec<String>, lines: &mut Lines) -> Result<Robot, String> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xacro")) {
        return Err(XACRO.into());
    }
    let bytes = crate::text::load(path, "a URDF file", LARGEST_MIB)?;
    let (version, entries) = split(&crate::text::decode(&bytes), notes, lines)?;
    let mut robot =
        Robot { name: String::new(), version: None, links: Vec::new(), joints: Vec::new(), materials: Vec::new() };
    for Entry { place, text } in entries {
        let part = urdf_rs::read_from_string(&format!("<robot version=\"{version}\">{text}</robot>"))
            .map_err(|error| format!("{place}: {error}; mend this element"))?;
        robot.links.extend(part.links);
        robot.joints.extend(part.joints);
    }
    // Some files join a link to the world without declaring it.
    let is_used = robot.joints.iter().any(|joint| joint.parent.link == WORLD);
    if is_used && robot.links.iter().all(|link| link.name != WORLD) {
        let (inertial, visual, collision) = Default::default();
        robot.links.push(Link { name: WORLD.into(), inertial, visual, collision });
    }
    Ok(robot)
}

fn attribute(tag: &BytesStart, key: &str) -> Option<String> {
    Some(tag.try_get_attribute(key).ok()??.unescape_value().ok()?.into_owned())
}

/// The version of the format, and the entries.
fn split(text: &str, notes: &mut Vec<String>, lines: &mut Lines) -> Result<(String, Vec<Entry>), String> {
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut version, mut entries) = (None, Vec::<Entry>::new());
    // The open elements that are read, and the depth within one that is not.
    let (mut open, mut skipped) = (Vec::<String>::new(), 0);
    let (mut line, mut counted, mut in_gazebo, mut named) = (1, 0, false, HashSet::new());
    loop {
        let at = (reader.buffer_position() as usize).min(text.len());
        line += text.as_bytes()[counted..at].iter().filter(|&&byte| byte == b'\n').count();
        counted = at;
        let invalid = |error: &dyn std::fmt::Display| format!("line {line}: this is not valid XML: {error}; mend it");
        match reader.read_event().map_err(|error| invalid(&error))? {
            Event::Start(tag) if tag.name().as_ref().starts_with(b"xacro:") => {
                return Err(format!("line {line}: {XACRO}"));
            }
            Event::Start(tag) if skipped > 0 => {
                let name = SIMULATED.split(' ').find(|known| known.as_bytes() == tag.name().as_ref());
                let name = name.filter(|&name| in_gazebo && named.insert(name));
                notes.extend(
                    name.map(|name| format!("line {line}: <{name}> in <gazebo> is not read; state it in the deck")),
                );
                skipped += 1;
            }
            Event::Start(tag) => {
                let name = String::from_utf8_lossy(tag.name().as_ref()).into_owned();
                let Some(parent) = open.last() else {
                    if name != "robot" || version.is_some() {
                        return Err(format!("line {line}: found <{name}>, and a URDF file is one <robot>; convert it"));
                    }
                    version = Some(attribute(&tag, "version").unwrap_or_default().replace(['"', '<', '&'], ""));
                    open.push(name);
                    continue;
                };
                let known = CHILDREN.iter().find(|(element, ..)| element == parent);
                let (read, idle) = known.map_or((&[][..], &[][..]), |&(_, read, idle)| (read, idle));
                if !read.contains(&name.as_str()) {
                    if parent == "geometry" {
                        return Err(format!("line {line}: there is no shape <{name}>; use one of {}", read.join(", ")));
                    } else if !idle.contains(&name.as_str()) {
                        notes.push(format!("line {line}: <{name}> in <{parent}> is not read"));
                    }
                    (skipped, in_gazebo) = (1, name == "gazebo");
                    continue;
                }
                if open.len() == 1 {
                    let given = attribute(&tag, "name").unwrap_or_default();
                    let place = format!("line {line}: {name} `{given}`");
                    lines.0.insert((name == "joint", given), line);
                    entries.push(Entry { place, text: String::new() });
                }
                let mut copy = format!("<{name}");
                for pair in tag.attributes() {
                    let pair = pair.map_err(|error| invalid(&error))?;
                    let [key, value] = [pair.key.as_ref(), &pair.value].map(String::from_utf8_lossy);
                    if value.contains("${") || value.contains("$(") {
                        return Err(format!("line {line}: {XACRO}"));
                    } else if key == "quat_xyzw" && matches!(version.as_deref(), Some("" | "1.0")) {
                        return Err(format!("line {line}: `{key}` came with URDF 1.1; give <robot> version=\"1.1\""));
                    } else if !key.contains(':') {
                        let known = ATTRIBUTES.iter().find(|(element, _)| *element == name).map(|entry| entry.1);
                        if let Some(known) = known.filter(|known| known.split(' ').all(|known| known != key)) {
                            let known = known.replace(' ', ", ");
                            notes.push(format!("line {line}: `{key}` in <{name}> is not read; URDF has {known}"));
                        }
                        copy += &format!(" {key}=\"{}\"", value.replace('"', "&quot;"));
                    }
                }
                entries.last_mut().into_iter().for_each(|entry| entry.text += &format!("{copy}>"));
                open.push(name);
            }
            Event::End(_) if skipped > 0 => skipped -= 1,
            Event::End(_) => {
                if let (Some(name), Some(entry), false) = (open.pop(), entries.last_mut(), open.is_empty()) {
                    entry.text += &format!("</{name}>");
                }
            }
            Event::Eof => {
                return match (version, open.last()) {
                    (Some(version), None) => Ok((version, entries)),
                    (_, Some(name)) => Err(format!("line {line}: the file ends inside <{name}>; get the whole file")),
                    (None, None) => Err("has no <robot>; give a URDF file".into()),
                };
            }
            _ => {}
        }
    }
}
