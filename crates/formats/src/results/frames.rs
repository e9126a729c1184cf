//! The frames: when one is due, and what its files hold.

use super::collection::Collection;
use super::grid::{Grid, vectors};
use super::outlines::{Scene, tessellate};
use super::{WriteError, writing};
use flexcone_dynamics::{Cell, JointView, Mode, Simulation, Touch, Vec3, von_mises};
use std::io;
use std::path::{Path, PathBuf};
use vtkio::model::{Attribute, CellType};

const FOLDER: &str = "frames";
const DEFAULT_FRAMES: u64 = 100;

type Encoder = fn(&Simulation, Scene) -> io::Result<Vec<u8>>;
const PARTS: [(&str, Encoder); 4] = [("solids", solids), ("rigid", rigid), ("contacts", contacts), ("joints", joints)];

pub(super) struct Frames {
    folder: PathBuf,
    collection: Collection,
    parts: Vec<(&'static str, Encoder)>,
    scene: Scene,
    steps_per_frame: f64,
    written: usize,
    last_step: Option<u64>,
}

impl Frames {
    pub fn create(folder: &Path, simulation: &Simulation) -> Result<Self, WriteError> {
        let model = simulation.model();
        let collection = Collection::create(folder)?;
        writing(&folder.join(FOLDER), clear)?;
        let has = |solid: bool| simulation.bodies().any(|body| body.outline().is_none() == solid);
        let parts = PARTS
            .into_iter()
            .zip([has(true), has(false), true, model.joint_names().len() > 0])
            .filter(|(_, needed)| *needed)
            .map(|(part, _)| part);
        let default = model.steps().div_ceil(DEFAULT_FRAMES) as f64;
        Ok(Self {
            folder: folder.into(),
            collection,
            parts: parts.collect(),
            scene: Scene::around(simulation),
            steps_per_frame: model.output().every.map_or(default, |every| every / model.step()).max(1.0),
            written: 0,
            last_step: None,
        })
    }

    /// A frame is due at the first step that reaches each multiple of the interval.
    pub fn is_due(&self, simulation: &Simulation) -> bool {
        simulation.steps_taken() as f64 >= self.written as f64 * self.steps_per_frame * (1.0 - 1e-12)
    }

    /// Does nothing if this step has its frame. The files are listed only once they are whole.
    pub fn write(&mut self, simulation: &Simulation) -> Result<(), WriteError> {
        if self.last_step.replace(simulation.steps_taken()) == Some(simulation.steps_taken()) {
            return Ok(());
        }
        let mut files = Vec::new();
        for &(name, encode) in &self.parts {
            let file = format!("{FOLDER}/{name}_{:05}.vtu", self.written);
            writing(&self.folder.join(&file), |path| std::fs::write(path, encode(simulation, self.scene)?))?;
            files.push((name, file));
        }
        self.written += 1;
        self.collection.append(simulation.time(), &files)
    }
}

/// Makes the folder, and removes the frames of an earlier run but nothing else.
fn clear(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        let named = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".vtu")?.split_once('_'));
        if named.is_some_and(|(part, number)| {
            PARTS.iter().any(|(known, _)| *known == part) && number.len() >= 5 && number.parse::<u64>().is_ok()
        }) {
            std::fs::remove_file(path)?;
        }
    }
    Ok(())
}

fn solids(simulation: &Simulation, _: Scene) -> io::Result<Vec<u8>> {
    let mut grid = Grid::default();
    let (mut displacements, mut velocities, mut stresses) = (Vec::new(), Vec::new(), Vec::new());
    let (mut pressures, mut bodies, mut materials, mut labels) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let names = simulation.model().materials();
    for (index, body) in simulation.bodies().enumerate() {
        let Some(fields) = body.solid() else { continue };
        let cells: Vec<Cell> = body.cells().collect();
        let kind = if cells[0].points.len() == 4 { CellType::Tetra } else { CellType::QuadraticTetra };
        grid.add(&fields.positions, kind, cells.iter().map(|cell| &cell.points));
        bodies.resize(bodies.len() + cells.len(), index as i32);
        materials
            .extend(cells.iter().map(|cell| names.iter().take_while(|&name| name != cell.material).count() as i32));
        labels.extend(cells.iter().map(|cell| cell.label));
        displacements.extend(fields.displacements);
        velocities.extend(fields.velocities);
        stresses.extend(fields.stresses);
        pressures.extend(fields.contact_pressures);
    }
    let tensors: Vec<f64> = stresses.iter().flatten().copied().collect();
    let point = vec![
        vectors("displacement", &displacements),
        vectors("velocity", &velocities),
        Attribute::tensors("stress").with_data(tensors),
        Attribute::scalars("von_mises", 1).with_data(stresses.iter().map(von_mises).collect::<Vec<f64>>()),
        Attribute::generic("contact_pressure", 1).with_data(pressures),
    ];
    let cell = vec![
        Attribute::generic("body", 1).with_data(bodies),
        Attribute::generic("material", 1).with_data(materials),
        Attribute::generic("element", 1).with_data(labels),
    ];
    grid.encode(point, cell)
}

fn rigid(simulation: &Simulation, scene: Scene) -> io::Result<Vec<u8>> {
    let mut grid = Grid::default();
    let (mut displacements, mut velocities, mut bodies) = (Vec::new(), Vec::new(), Vec::new());
    for (index, body) in simulation.bodies().enumerate() {
        let Some((points, triangles)) = tessellate(&body, scene) else { continue };
        let carried: Vec<[Vec3; 3]> = points.iter().map(|point| body.carried(point)).collect();
        grid.add(&carried.iter().map(|point| point[0]).collect::<Vec<_>>(), CellType::Triangle, &triangles);
        displacements.extend(carried.iter().map(|point| point[1]));
        velocities.extend(carried.iter().map(|point| point[2]));
        bodies.resize(bodies.len() + triangles.len(), index as i32);
    }
    let point = vec![vectors("displacement", &displacements), vectors("velocity", &velocities)];
    grid.encode(point, vec![Attribute::generic("body", 1).with_data(bodies)])
}

fn contacts(simulation: &Simulation, _: Scene) -> io::Result<Vec<u8>> {
    let (touches, mut grid) = (simulation.touches(), Grid::default());
    touches.iter().for_each(|touch| grid.add(&[touch.point], CellType::Vertex, [[0]]));
    let state = |touch: &Touch| match touch.mode {
        Mode::Open => 0,
        Mode::Stick => 1,
        Mode::Slip => 2,
    };
    // Frames show the force on the later body, so that what rests on the ground is pushed up.
    let bodies: Vec<i32> = touches.iter().flat_map(|touch| touch.bodies).map(|body| body as i32).collect();
    let point = vec![
        vectors("force", &touches.iter().map(|touch| -touch.force).collect::<Vec<_>>()),
        vectors("normal", &touches.iter().map(|touch| -touch.normal).collect::<Vec<_>>()),
        Attribute::scalars("state", 1).with_data(touches.iter().map(state).collect::<Vec<i32>>()),
        Attribute::generic("bodies", 2).with_data(bodies),
    ];
    grid.encode(point, Vec::new())
}

fn joints(simulation: &Simulation, _: Scene) -> io::Result<Vec<u8>> {
    let (joints, mut grid): (Vec<JointView>, _) = (simulation.joints().collect(), Grid::default());
    joints.iter().for_each(|joint| grid.add(&[joint.point], CellType::Vertex, [[0]]));
    let field = |name, of: fn(&JointView) -> Vec3| vectors(name, &joints.iter().map(of).collect::<Vec<_>>());
    let point = vec![
        field("force", |joint| joint.force),
        field("torque", |joint| joint.torque),
        field("axis", |joint| joint.axis),
        Attribute::scalars("coordinate", 1)
            .with_data(joints.iter().map(|joint| joint.coordinate).collect::<Vec<f64>>()),
        Attribute::generic("gap", 1).with_data(joints.iter().map(|joint| joint.gap).collect::<Vec<f64>>()),
        Attribute::generic("joint", 1).with_data((0..joints.len() as i32).collect::<Vec<i32>>()),
    ];
    grid.encode(point, Vec::new())
}
