//! Collada: the geometry of a file's scene, placed by its nodes and scaled to metres.
//!
//! `up_axis` is not applied, since robots' files are made for ROS, which does not apply it.

use super::polygons::{Fault, Polygons};
use flexcone_support::Vec3;
use nalgebra::{Matrix4, Point3};
use roxmltree::{Document, Node};
use std::collections::HashMap;

/// Instances may make the work this many times that of reading the file once.
const MOST_GROWTH: usize = 100;

struct Reader<'a> {
    by_id: HashMap<&'a str, Node<'a, 'a>>,
    surface: Polygons,
    /// In bytes of the file.
    allowance: usize,
}

pub fn read(bytes: &[u8]) -> Result<Polygons, Fault> {
    let text = crate::text::decode(bytes);
    let invalid = |error: roxmltree::Error| {
        (Some(error.pos().row as usize), format!("this is not valid XML ({error}); export it again"))
    };
    let document = Document::parse(text.trim_start()).map_err(invalid)?;
    let root = document.root_element();
    let by_id = root.descendants().filter_map(|node| Some((node.attribute("id")?, node))).collect();
    let mut reader = Reader { by_id, surface: Polygons::default(), allowance: MOST_GROWTH * text.len() };
    let unit = below(root, &["asset", "unit"]).map_or(Ok(1.0), |unit| match unit.attribute("meter") {
        Some(metres) => crate::text::real(&metres.trim().replace(',', ".")).ok_or_else(|| fault(unit, "has no number")),
        None => Ok(1.0),
    })?;
    let scene = match below(root, &["scene", "instance_visual_scene"]) {
        Some(instance) => Some(reader.target(instance, "url")?),
        None => below(root, &["library_visual_scenes", "visual_scene"]),
    };
    let scale = Matrix4::new_scaling(unit);
    match scene {
        Some(scene) => reader.add_scene(scene, scale)?,
        None => root
            .descendants()
            .filter(|node| node.has_tag_name("geometry"))
            .try_for_each(|node| reader.add_geometry(node, &scale))?,
    }
    Ok(reader.surface)
}

fn fault(node: Node, cause: &str) -> Fault {
    let line = node.document().text_pos_at(node.range().start).row as usize;
    (Some(line), format!("<{}> {cause}; export the file again, or as STL", node.tag_name().name()))
}

fn children<'a>(node: Node<'a, 'a>, name: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.has_tag_name(name))
}

fn below<'a>(node: Node<'a, 'a>, path: &[&'static str]) -> Option<Node<'a, 'a>> {
    path.iter().try_fold(node, |node, name| children(node, name).next())
}

fn numbers<T: std::str::FromStr>(node: Node) -> Result<Vec<T>, Fault> {
    let words = node.children().filter(Node::is_text).filter_map(|text| text.text()).flat_map(str::split_whitespace);
    let number = |word: &str| word.parse().or_else(|_| word.replace(',', ".").parse());
    words.map(|word| number(word).map_err(|_| fault(node, &format!("holds `{word:.40}`")))).collect()
}

fn count(node: Node, attribute: &str, default: usize) -> Result<usize, Fault> {
    let given = node.attribute(attribute).map_or(Ok(default as u32), |text| text.trim().parse::<u32>());
    given.map(|count| count as usize).map_err(|_| fault(node, &format!("has a wrong `{attribute}`")))
}

/// That of one child of a node, if it is a transformation.
fn transformation(element: Node) -> Result<Matrix4<f64>, Fault> {
    let name = element.tag_name().name();
    if !["matrix", "translate", "scale", "rotate", "skew", "lookat"].contains(&name) {
        return Ok(Matrix4::identity());
    }
    Ok(match (name, &numbers::<f64>(element)?[..]) {
        ("matrix", rows) if rows.len() == 16 => Matrix4::from_row_slice(rows),
        ("translate", &[x, y, z]) => Matrix4::new_translation(&Vec3::new(x, y, z)),
        ("scale", &[x, y, z]) => Matrix4::new_nonuniform_scaling(&Vec3::new(x, y, z)),
        ("rotate", &[x, y, z, degrees]) => {
            Matrix4::new_rotation(Vec3::new(x, y, z).try_normalize(0.0).unwrap_or_default() * degrees.to_radians())
        }
        _ => return Err(fault(element, "is a transformation that cannot be read")),
    })
}

impl<'a> Reader<'a> {
    /// The element that an attribute points to.
    fn target(&self, node: Node, attribute: &str) -> Result<Node<'a, 'a>, Fault> {
        let url = node.attribute(attribute).unwrap_or_default();
        let id = url.strip_prefix('#').unwrap_or(url);
        let found = self.by_id.get(id).or_else(|| self.by_id.get(crate::text::unescape(id).as_str()));
        found.copied().ok_or_else(|| fault(node, &format!("points to `{url:.80}`, which is not in the file")))
    }

    fn spend(&mut self, node: Node, bytes: usize) -> Result<(), Fault> {
        let excess = || fault(node, "holds itself, or has too many copies");
        self.allowance = self.allowance.checked_sub(bytes).ok_or_else(excess)?;
        Ok(())
    }

    fn add_scene(&mut self, scene: Node<'a, 'a>, scale: Matrix4<f64>) -> Result<(), Fault> {
        let mut waiting = std::collections::VecDeque::from([(scene, scale)]);
        while let Some((node, parent)) = waiting.pop_front() {
            // Cameras and lights may be placed in ways that geometry is not.
            let place = node.children().try_fold(parent, |place, child| Ok::<_, Fault>(place * transformation(child)?));
            for child in node.children() {
                self.spend(child, size_of::<Matrix4<f64>>())?;
                match child.tag_name().name() {
                    "node" => waiting.push_back((child, place.clone()?)),
                    "instance_node" => waiting.push_back((self.target(child, "url")?, place.clone()?)),
                    "instance_geometry" => self.add_geometry(self.target(child, "url")?, &place.clone()?)?,
                    "instance_controller" => return Err(fault(child, "is a skin or a morph, which cannot be read")),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn add_geometry(&mut self, geometry: Node<'a, 'a>, place: &Matrix4<f64>) -> Result<(), Fault> {
        if let Some(other) = below(geometry, &["brep"]).or(below(geometry, &["convex_mesh"])) {
            return Err(fault(other, "is not made of polygons"));
        }
        let Some(mesh) = below(geometry, &["mesh"]) else { return Ok(()) };
        self.spend(mesh, mesh.range().len())?;
        let points = self.positions(mesh)?;
        let (first, mirrors) = (self.surface.points.len(), place.determinant() < 0.0);
        self.surface.points.extend(points.iter().map(|point| <[f64; 3]>::from(place.transform_point(point))));
        for primitive in mesh.children() {
            for mut face in faces(primitive)? {
                if face.iter().any(|&corner| corner >= points.len()) {
                    return Err(fault(primitive, "uses a vertex that is not defined"));
                } else if mirrors {
                    face.reverse();
                }
                let face = face.into_iter().map(|corner| first + corner).collect();
                self.surface.add(face).map_err(|cause| (fault(primitive, "").0, cause))?;
            }
        }
        Ok(())
    }

    fn positions(&mut self, mesh: Node<'a, 'a>) -> Result<Vec<Point3<f64>>, Fault> {
        let lacking = || fault(mesh, "has no positions");
        let input = below(mesh, &["vertices"]).and_then(|vertices| input(vertices, "POSITION")).ok_or_else(lacking)?;
        let source = self.target(input, "source")?;
        let array = below(source, &["float_array"]).ok_or_else(lacking)?;
        let accessor = below(source, &["technique_common", "accessor"]).unwrap_or(source);
        self.spend(array, array.range().len())?;
        let (values, stride) = (numbers::<f64>(array)?, count(accessor, "stride", 3)?.max(3));
        let each = values.get(count(accessor, "offset", 0)?..).unwrap_or_default().chunks(stride);
        Ok(each.filter_map(|values| Some(Point3::from(*values.first_chunk()?))).collect())
    }
}

fn input<'a>(node: Node<'a, 'a>, semantic: &str) -> Option<Node<'a, 'a>> {
    children(node, "input").find(|input| input.attribute("semantic") == Some(semantic))
}

/// The vertices of each face of one child of a mesh.
fn faces<'a>(primitive: Node<'a, 'a>) -> Result<Vec<Vec<usize>>, Fault> {
    let (kind, mut faces) = (primitive.tag_name().name(), Vec::new());
    if !["triangles", "polylist", "polygons", "trifans", "tristrips"].contains(&kind) {
        return Ok(faces);
    } else if let Some(holed) = below(primitive, &["ph"]) {
        return Err(fault(holed, "is a polygon with holes, which cannot be read"));
    }
    // Each corner has an index for each offset: those of its vertex, its normal and so on.
    let offset = count(input(primitive, "VERTEX").ok_or_else(|| fault(primitive, "has no vertices"))?, "offset", 0)?;
    let stride = 1 + children(primitive, "input")
        .try_fold(0, |most, input| Ok::<_, Fault>(count(input, "offset", 0)?.max(most)))?;
    for list in children(primitive, "p") {
        let corners: Vec<usize> =
            numbers::<i64>(list)?.into_iter().skip(offset).step_by(stride).map(|corner| corner as usize).collect();
        let (cut_short, mut rest) = (|| fault(list, "is cut short"), &corners[..]);
        match kind {
            "triangles" if !corners.len().is_multiple_of(3) => return Err(cut_short()),
            "triangles" => faces.extend(corners.chunks(3).map(Vec::from)),
            "polylist" => {
                for size in numbers(below(primitive, &["vcount"]).ok_or_else(cut_short)?)? {
                    faces.push(rest.split_off(..size).ok_or_else(cut_short)?.into());
                }
            }
            "trifans" => faces.extend(corners.windows(2).skip(1).map(|side| vec![corners[0], side[0], side[1]])),
            "tristrips" => {
                let wound = |(at, three): (usize, &[usize])| vec![three[at % 2], three[1 - at % 2], three[2]];
                faces.extend(corners.windows(3).enumerate().map(wound));
            }
            _ => faces.push(corners),
        }
    }
    Ok(faces)
}
