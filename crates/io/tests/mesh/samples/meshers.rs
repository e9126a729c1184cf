//! The files of Gmsh, Abaqus, TetGen and Medit.

use super::{Cube, Encoding, Files, Out};

/// Labels that neither start at one nor follow one another.
fn label(index: usize) -> usize {
    2 * index + 5
}

fn gmsh_header(version: &str, encoding: Encoding) -> Out {
    let mut out = Out(Vec::new(), encoding);
    out.line(format!("$MeshFormat\n{version} {} 8", u8::from(encoding != Encoding::Text)));
    if encoding != Encoding::Text {
        out.integers(4, [1]).line("");
    }
    out.line("$EndMeshFormat\n$PhysicalNames\n2\n2 3 \"the base\"\n3 1 \"lower\"\n$EndPhysicalNames");
    out
}

fn gmsh_type(cell: &[usize]) -> usize {
    [(3, 2), (4, 4), (6, 9), (10, 11)].iter().find(|(nodes, _)| *nodes == cell.len()).unwrap().1
}

fn gmsh_nodes(cell: &[usize]) -> impl Iterator<Item = usize> {
    [0, 1, 2, 3, 4, 5, 6, 7, 9, 8].into_iter().filter_map(|at| cell.get(at)).map(|&node| label(node))
}

pub fn gmsh2(cube: &Cube, encoding: Encoding) -> Files {
    let mut out = gmsh_header("2.2", encoding);
    out.line(format!("$Nodes\n{}", cube.nodes.len()));
    for (node, position) in cube.nodes.iter().enumerate() {
        out.integers(4, [label(node)]).reals(position).end_row();
    }
    out.line(format!("$EndNodes\n$Elements\n{}", cube.cells().count()));
    for (index, (group, cell)) in cube.cells().enumerate() {
        match encoding {
            Encoding::Text => out.integers(4, [index + 1, gmsh_type(cell), 2]),
            _ => out.integers(4, [gmsh_type(cell), 1, 2, index + 1]),
        };
        out.integers(4, [group, 10 * group]).integers(4, gmsh_nodes(cell)).end_row();
    }
    out.line("$EndElements");
    vec![("msh", out.0)]
}

pub fn gmsh4(cube: &Cube, encoding: Encoding) -> Files {
    let (mut out, nodes, cells) = (gmsh_header("4.1", encoding), cube.nodes.len(), cube.cells().count());
    out.line("$Entities");
    out.integers(8, [0, 0, 1, 2]).end_row();
    for group in [3, 1, 2] {
        out.integers(4, [10 * group]).reals(&[0.0; 6]).integers(8, [1]).integers(4, [group]).integers(8, [0]).end_row();
    }
    out.line("\n$EndEntities\n$Nodes");
    out.integers(8, [1, nodes, label(0), label(nodes - 1)]).end_row();
    out.integers(4, [3, 10, 0]).integers(8, [nodes]).end_row();
    (0..nodes).for_each(|node| out.integers(8, [label(node)]).end_row());
    cube.nodes.iter().for_each(|position| out.reals(position).end_row());
    out.line("\n$EndNodes\n$Elements");
    out.integers(8, [3, cells, 1, cells]).end_row();
    let mut labels = 1..;
    for (group, cells) in cube.groups() {
        let dimension = if group == 3 { 2 } else { 3 };
        out.integers(4, [dimension, 10 * group, gmsh_type(&cells[0])]).integers(8, [cells.len()]).end_row();
        cells.iter().for_each(|cell| out.integers(8, labels.next()).integers(8, gmsh_nodes(cell)).end_row());
    }
    out.line("\n$EndElements");
    vec![("msh", out.0)]
}

pub fn abaqus(cube: &Cube) -> Files {
    let mut out = Out(Vec::new(), Encoding::Text);
    out.line("*Heading\nA cube\n*Part, name=Cube\n*Node");
    for (node, [x, y, z]) in cube.nodes.iter().enumerate() {
        out.line(format!("{}, {x}, {y}, {z}", label(node)));
    }
    let mut first = 1;
    for (group, cells) in cube.groups() {
        out.line(format!("*Element, type={}{}", if group == 3 { "M3D" } else { "C3D" }, cells[0].len()));
        for (index, cell) in cells.iter().enumerate() {
            let rows = cell.chunks(7).map(|row| row.iter().map(|&node| format!("{}, ", label(node))).collect());
            out.line(format!("{}, {}", first + index, rows.collect::<Vec<String>>().join("\n")));
        }
        out.line(format!("*Elset, elset=Set-{group}, generate\n{first}, {}, 1", first + cells.len() - 1));
        first += cells.len();
    }
    out.line("*End Part\n*Assembly, name=All\n*Instance, name=Cube-1, part=Cube\n*End Instance\n*End Assembly");
    vec![("inp", out.0)]
}

pub fn tetgen(cube: &Cube) -> Files {
    let [mut nodes, mut elements, mut faces] = [(); 3].map(|()| Out(Vec::new(), Encoding::Text));
    nodes.line(format!("# Numbered from zero\n\n{} 3 0 0", cube.nodes.len()));
    cube.nodes.iter().enumerate().for_each(|(node, position)| nodes.integers(4, [node]).reals(position).end_row());
    elements.line(format!("{} {} 1", cube.tetrahedra.len(), cube.tetrahedra[0].len()));
    faces.line(format!("{} 1 # with markers", cube.base.len()));
    for (index, (group, cell)) in cube.cells().enumerate() {
        let (out, order) = match group {
            3 => (&mut faces, &[0, 1, 2, 4, 5, 3][..]),
            _ => (&mut elements, &[0, 1, 2, 3, 9, 7, 4, 5, 8, 6][..]),
        };
        let nodes = order.iter().filter_map(|&at| cell.get(at).copied());
        out.integers(4, [index]).integers(4, nodes).integers(4, [group]).end_row();
    }
    vec![("node", nodes.0), ("ele", elements.0), ("face", faces.0)]
}

/// Each section's keyword, its binary code, and its count and records.
fn medit_sections(cube: &Cube, encoding: Encoding) -> [(&'static str, usize, Vec<u8>); 4] {
    let [mut dimension, mut vertices, mut triangles, mut tetrahedra] = [(); 4].map(|()| Out(Vec::new(), encoding));
    dimension.integers(4, [3]).end_row();
    vertices.integers(4, [cube.nodes.len()]).end_row();
    cube.nodes.iter().for_each(|position| vertices.reals(position).integers(4, [0]).end_row());
    triangles.integers(4, [cube.base.len()]).end_row();
    tetrahedra.integers(4, [cube.tetrahedra.len()]).end_row();
    for (group, cell) in cube.cells() {
        let out = if group == 3 { &mut triangles } else { &mut tetrahedra };
        out.integers(4, cell.iter().map(|node| node + 1)).integers(4, [group]).end_row();
    }
    let [surface, volume] = match cube.base[0].len() {
        3 => [("Triangles", 6, triangles.0), ("Tetrahedra", 8, tetrahedra.0)],
        _ => [("TrianglesP2", 24, triangles.0), ("TetrahedraP2", 30, tetrahedra.0)],
    };
    [("Dimension", 3, dimension.0), ("Vertices", 4, vertices.0), surface, volume]
}

pub fn medit(cube: &Cube) -> Files {
    let mut out = Out(b"# A cube\nMeshVersionFormatted 2\n".into(), Encoding::Text);
    for (keyword, _, records) in medit_sections(cube, Encoding::Text) {
        out.line(keyword);
        out.0.extend(records);
    }
    out.line("Corners\n1\n1\nEnd");
    vec![("mesh", out.0)]
}

pub fn meshb(cube: &Cube) -> Files {
    let mut out = Out(Vec::new(), Encoding::Little);
    out.integers(4, [1, 3]);
    for (_, code, records) in medit_sections(cube, Encoding::Little) {
        let next = out.0.len() + 12 + records.len();
        out.integers(4, [code]).integers(8, [next]).0.extend(records);
    }
    out.integers(4, [54]).integers(8, [0]);
    vec![("meshb", out.0)]
}
