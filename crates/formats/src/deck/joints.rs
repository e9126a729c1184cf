//! The keys of joints, couplings, drives and assemblies.

use super::functions::{function, vector};
use super::reader::Table;
use super::schema::{bodies, repeats, rotation, with};
use super::solids::region_at;
use super::tree::Value;
use crate::{UrdfOptions, read_urdf};
use flexcone_dynamics::{Assembly, AssemblyInstance, Coupling, Drive, Joint, ModelBuilder};

const DRIVE: [&str; 4] = ["position", "velocity", "force", "max_force"];

pub(super) fn joint(table: Table) -> Joint {
    let placing = ["name", "type", "bodies", "at", "second_at", "axis", "arms", "region", "second_region"];
    let acting = ["limits", "friction", "spring", "compliance", "drive", "displacement", "rotation"];
    let table = table.only(&[&placing[..], &acting].concat());
    let ([name, kind], [first, second]): ([String; 2], [String; 2]) =
        (["name", "type"].map(|key| table.required(key)), table.required("bodies"));
    let given = |key| table.has(key).then_some(key);
    let mut joint = with(Joint::new(&name, &kind, &first, &second), table.optional("at"), Joint::at);
    joint = with(joint, table.optional("second_at"), Joint::second_at);
    joint = with(joint, table.optional("axis"), Joint::axis);
    joint = with(joint, table.optional("arms"), |joint, [first, second]: [[f64; 3]; 2]| joint.arms(first, second));
    joint = with(joint, given("region").map(|key| region_at(&table, key)), Joint::region);
    joint = with(joint, given("second_region").map(|key| region_at(&table, key)), Joint::second_region);
    joint = with(joint, table.optional("limits"), |joint, [low, high]: [f64; 2]| joint.limits(low, high));
    joint = with(joint, table.optional("friction"), Joint::friction);
    joint = with(joint, given("spring"), |joint, key| {
        let spring = table.table(key).only(&["stiffness", "damping", "rest"]);
        let [stiffness, damping, rest] =
            ["stiffness", "damping", "rest"].map(|key| spring.optional(key).unwrap_or_default());
        joint.spring(stiffness, damping, rest)
    });
    joint = with(joint, given("compliance"), |joint, key| {
        let soft = table.table(key).only(&["linear", "angular", "damping"]);
        let pair = |key| match soft.value(key) {
            Some(Value::Number(_) | Value::Text(_)) => [soft.optional(key).unwrap_or_default(); 2],
            _ => soft.optional(key).unwrap_or_default(),
        };
        joint.compliance(pair("linear"), pair("angular"), soft.optional("damping").unwrap_or_default())
    });
    joint = with(joint, given("drive").map(|key| drive(&table.table(key).only(&DRIVE))), Joint::drive);
    joint = with(joint, given("displacement").map(|key| vector(&table, key)), Joint::displacement);
    with(joint, given("rotation").map(|key| vector(&table, key)), Joint::rotation)
}

fn drive(table: &Table) -> Drive {
    let key = table.one_of(&DRIVE[..3]);
    let drive = match key {
        "position" => Drive::position,
        "velocity" => Drive::velocity,
        _ => Drive::force,
    };
    with(drive(function(table, key)), table.optional("max_force"), Drive::max_force)
}

/// A `[[drive]]`, with the name of its joint.
pub(super) fn named_drive(table: Table) -> (String, Drive) {
    let table = table.only(&[&["joint"][..], &DRIVE].concat());
    (table.required("joint"), drive(&table))
}

pub(super) fn coupling(table: Table) -> Coupling {
    let table = table.only(&["name", "joints", "ratio"]);
    let [leader, follower]: [String; 2] = table.required("joints");
    Coupling::new(&table.required::<String>("name"), &leader, &follower, table.required("ratio"))
}

pub(super) fn assembly(table: Table) -> Assembly {
    let table = table.only(&["rigid", "solid", "joint", "coupling", "self_contact"]);
    let assembly = bodies(&table).into_iter().fold(Assembly::new(), Assembly::body);
    let assembly = table.tables("joint").into_iter().map(joint).fold(assembly, Assembly::joint);
    let assembly = table.tables("coupling").into_iter().map(coupling).fold(assembly, Assembly::coupling);
    with(assembly, table.optional("self_contact"), Assembly::self_contact)
}

/// An instance of a URDF file brings an assembly of its own, and notes on how it was read.
pub(super) fn instance(table: Table, model: &mut ModelBuilder) -> AssemblyInstance {
    let robot = table.one_of(&["assembly", "urdf"]) == "urdf";
    let own = if robot { &["packages", "fixed_base", "skip_unreadable_meshes"][..] } else { &[] };
    let table = table.only(&[&["name", "assembly", "urdf", "position", "rotation", "repeat"][..], own].concat());
    let name: String = table.required("name");
    let assembly = match table.file("urdf") {
        Some(path) => {
            let packages = table.table("packages");
            let options = UrdfOptions {
                packages: packages
                    .keys()
                    .into_iter()
                    .filter_map(|key| Some((key.into(), packages.file(key)?)))
                    .collect(),
                fixed_base: table.optional("fixed_base").unwrap_or_default(),
                skip_unreadable_meshes: table.optional("skip_unreadable_meshes").unwrap_or_default(),
            };
            let label = format!("{name} in {}", path.display());
            let read = read_urdf(&path, &options).map_err(|cause| table.complain("urdf", &cause));
            let (assembly, notes) = read.unwrap_or_default();
            model.assemblies.push((label.clone(), assembly));
            model.notes.extend(notes);
            label
        }
        None => table.optional("assembly").unwrap_or_default(),
    };
    let instance =
        with(AssemblyInstance::new(&name, &assembly), table.optional("position"), AssemblyInstance::position);
    let instance = with(instance, rotation(&table), |instance, (axis, degrees)| instance.rotation(axis, degrees));
    repeats(&table).into_iter().fold(instance, |instance, (count, offset)| instance.repeat(count, offset))
}
