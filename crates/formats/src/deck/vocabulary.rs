//! Every key of a deck, for the JSON Schema that editors read. A test holds it against the keys that the reader takes.

use Kind::*;
use flexcone_dynamics::{Field, Spheres, joint_types};
use flexcone_solver::{PRESETS, RhoPolicy, Shuffle};

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// These two may also be formulas of parameters.
    Number,
    Whole,
    Flag,
    Text,
    /// Of time: a number, a formula or a `TABULATED`.
    Function,
    Choice(fn() -> Vec<&'static str>),
    List(&'static Kind),
    /// A list of so many.
    Row(usize, &'static Kind),
    /// The keys of all these groups.
    Table(&'static [Keys]),
    /// A table whose keys are the user's.
    Named(&'static Kind),
    Either(&'static Kind, &'static Kind),
}

/// Each key's name, kind and description. A `!` after the name makes it required.
pub(super) type Keys = &'static [(&'static str, Kind, &'static str)];

const VECTOR: Kind = Row(3, &Number);
const FUNCTIONS: Kind = Row(3, &Function);
const TWO_NAMES: Kind = Row(2, &Text);
const REGION: Kind = Either(
    &Text,
    &Table(&[&[("min!", VECTOR, "The least corner, in world axes"), ("max!", VECTOR, "The greatest corner")]]),
);

fn names<T>(named: &[(&'static str, T)]) -> Vec<&'static str> {
    named.iter().map(|(name, _)| *name).collect()
}

pub(super) const DECK: Kind = Table(&[
    &[
        ("format!", Whole, "The version of the deck's format: 1"),
        ("parameters", Named(&Number), "Numbers that formulas may use, and that sweeps vary"),
        ("gravity", VECTOR, "An acceleration; zero by default"),
        ("time!", Table(&[TIME]), "The steps"),
        ("solver", Table(&[SOLVER]), "The contact solver"),
        ("contact", Table(&[CONTACT, INTERFACE]), "How bodies meet"),
        ("materials", Named(&Table(&[MATERIAL])), "Materials by name"),
        ("output", Table(&[OUTPUT]), "What a run writes, and how often"),
        ("export", Table(&[EXPORT]), "The steps whose contact problems are written as FCLIB files"),
        ("assembly", Named(&Table(&[PARTS, ASSEMBLY])), "Parts in axes of their own, by name"),
        ("instance", List(&Table(&[NAME, INSTANCE, POSE, REPEAT])), "Placed assemblies and robots"),
        ("drive", List(&Table(&[&[("joint!", Text, "The joint's name")], DRIVE])), "Drives of joints, by name"),
        ("support", List(&Table(&[NAME, SUPPORT])), "Held regions of solids"),
        ("load", List(&Table(&[LOAD])), "Forces, torques and pressures"),
        ("source", List(&Table(&[NAME, GATE, SOURCE])), "Where spare bodies enter"),
        ("sink", List(&Table(&[NAME, GATE, SINK])), "Where bodies leave"),
        ("probe", List(&Table(&[NAME, PROBE])), "What the history follows"),
    ],
    PARTS,
]);

const PARTS: Keys = &[
    ("rigid", List(&Table(&[NAME, RIGID, POSE, MOTION, REPEAT])), "Rigid bodies"),
    ("solid", List(&Table(&[NAME, SOLID, POSE, MOTION, REPEAT])), "Elastic bodies"),
    ("joint", List(&Table(&[NAME, JOINT])), "Joints and springs"),
    ("coupling", List(&Table(&[NAME, COUPLING])), "Gears between joints"),
];

const TIME: Keys = &[
    ("step!", Number, "The time between rows of the history, and the longest step"),
    ("end!", Number, "The run takes the fewest whole steps that reach it"),
    ("accuracy", Number, "The relative bound on the time error, up to 0.1; 1e-3 by default. Not with `theta`"),
    ("theta", Number, "Selects fixed steps with no error control: from 0.5, which keeps energy, to 1, implicit Euler"),
];

const SOLVER: Keys = &[
    ("method", Choice(|| PRESETS.iter().map(|preset| preset.name).collect()), "`auto` by default"),
    (
        "tolerance",
        Either(&Choice(|| vec!["auto"]), &Number),
        "The bound on the error of each solve; by default `auto`, which gives each island what its results need",
    ),
    ("unconverged", Choice(|| vec!["fail", "accept"]), "Whether a run that falls short exits 3, the default, or 0"),
    ("max_iterations", Whole, "For one solve of one island"),
    ("rho", Number, "The first penalty of ADMM"),
    ("rho_policy", Choice(|| names(&RhoPolicy::NAMED)), "How ADMM changes its penalty"),
    ("omega", Number, "The relaxation of a splitting method"),
    ("lambda", Number, "The share of each update that a splitting method takes"),
    ("shuffle", Choice(|| names(&Shuffle::NAMED)), "The order in which a sweep takes the contacts"),
];

const CONTACT: Keys = &[
    ("law", Choice(|| vec!["coulomb", "relaxed"]), "Exact Coulomb friction, the default, or its convex relaxation"),
    ("stabilization", Choice(|| vec!["auto", "gap", "clamp", "post"]), "What is done about overlap"),
    ("recovery_speed", Number, "The greatest speed at which overlap is pushed out"),
    ("pair", List(&Table(&[PAIR, INTERFACE])), "Other values for two bodies or materials"),
];

const PAIR: Keys = &[("bodies", TWO_NAMES, "Two bodies"), ("materials", TWO_NAMES, "Two materials")];

const INTERFACE: Keys = &[
    ("friction", Number, "Coulomb's coefficient; 0 by default"),
    ("restitution", Number, "Newton's coefficient, from 0, the default, to 1"),
    ("rolling_resistance", Number, "A length: the largest torque against rolling, over the normal force"),
    ("cohesion", Number, "The force with which bodies hold on to each other while they touch"),
    ("compliance", Number, "The overlap for each unit of force at a point of contact"),
    ("damping", Number, "Of a compliant contact: a time"),
];

const MATERIAL: Keys = &[
    ("density!", Number, "Mass over volume"),
    ("young", Number, "Young's modulus, which solids need"),
    ("poisson", Number, "Poisson's ratio, above -1 and below 0.5"),
    ("damping", Table(&[DAMPING]), "Rayleigh damping"),
    ("model", Choice(|| vec!["corotational", "neo-hookean"]), "`corotational` by default"),
];

const DAMPING: Keys =
    &[("mass", Number, "A rate, times the mass"), ("stiffness", Number, "A time, times the stiffness")];

const OUTPUT: Keys = &[
    ("every", Number, "The time between frames; by default there are 100 or fewer"),
    ("checkpoint", Number, "The simulated time between checkpoints"),
    ("fields", List(&Choice(|| names(&Field::NAMED))), "What frames hold beside the shapes; all by default"),
    (
        "spheres",
        Choice(|| names(&Spheres::NAMED)),
        "How frames show spheres; as points by default if there are over 100",
    ),
];

const EXPORT: Keys = &[
    ("steps", List(&Whole), "These steps, counted from 1"),
    ("every", Whole, "Every so many steps"),
    ("unconverged", Flag, "The steps that do not converge"),
    ("matrix_market", Flag, "Whether to write Matrix Market files too"),
];

const NAME: Keys = &[("name!", Text, "By which other entries and the results know it")];

const POSE: Keys = &[
    ("position", VECTOR, "Of its own origin"),
    (
        "rotation",
        Table(&[&[("axis!", VECTOR, "A direction"), ("degrees!", Number, "The angle")]]),
        "About its own origin",
    ),
];

const MOTION: Keys = &[
    ("velocity", VECTOR, "Of the centre of mass"),
    ("angular_velocity", VECTOR, "About the centre of mass, in radians"),
];

const REPEAT: Keys = &[("repeat", List(&Table(&[COPIES])), "Nested rows of copies, the first varying fastest")];

const COPIES: Keys = &[("count!", Whole, "The copies in the row"), ("offset!", VECTOR, "From each copy to the next")];

const RIGID: Keys = &[
    ("shape", Table(&[SHAPE, POSE]), "Its one shape"),
    ("shapes", List(&Table(&[SHAPE, POSE])), "The shapes of a compound"),
    ("material", Text, "Gives its density"),
    ("mass", Number, "In place of a material"),
    ("inertia", Row(6, &Number), "xx, yy, zz, xy, yz and xz, about the centre of mass"),
    ("centre_of_mass", VECTOR, "In its own axes"),
    ("fixed", Flag, "Whether it stays in place"),
    ("fill", Table(&[FILL]), "Copies of it, of seeded random sizes and places"),
];

const FILL: Keys = &[
    ("count", Whole, "The copies that start in the region"),
    ("region", Table(&[ZONE]), "Filled from the bottom up"),
    ("spare", Whole, "Further copies that wait for a source"),
    ("scale", Row(2, &Number), "The least and the greatest factor on the copies' size"),
    ("grading", List(&Row(2, &Number)), "Pairs of a factor and the fraction of the mass that is finer"),
    ("seed", Whole, "Selects the random numbers"),
];

const ZONE: Keys = &[
    ("min", VECTOR, "The least corner of a box"),
    ("max", VECTOR, "The greatest corner of a box"),
    ("base", VECTOR, "The centre of an upright cylinder's base"),
    ("radius", Number, "Of the cylinder"),
    ("height", Number, "Of the cylinder"),
];

const GATE: Keys = &[
    ("region!", Table(&[ZONE]), "A box, or an upright cylinder"),
    ("open", Row(2, &Number), "The times at which it opens and closes"),
];

const SOURCE: Keys = &[
    ("body!", Text, "The body whose spare copies enter"),
    ("rate!", Number, "Bodies in each unit of time"),
    ("velocity", VECTOR, "With which they enter"),
];

const SINK: Keys = &[("body", Text, "Takes only the copies of this body")];

const SHAPE: Keys = &[
    ("type!", Choice(|| names(&super::rigid::KINDS)), "The kind of shape"),
    ("normal", VECTOR, "Of a plane, pointing out of its solid side"),
    ("radius", Number, "Of a sphere, a cylinder or a capsule"),
    ("length", Number, "Of a cylinder or a capsule, along its own z"),
    ("size", VECTOR, "The sides of a box"),
    ("points", List(&VECTOR), "Those whose hull is a convex shape"),
    ("file", Text, "The STL or OBJ file of a mesh"),
    ("scale", Number, "Multiplies the file's coordinates"),
];

const SOLID: Keys = &[
    ("mesh!", Table(&[MESH]), "A file, or a box with its cells"),
    ("material!", Text, "Its material's name"),
    ("materials", List(&Table(&[INSERT])), "Other materials in some regions"),
    ("order", Whole, "1 for linear tetrahedra, 2 for quadratic ones"),
    ("self_contact", Flag, "Whether it collides with itself; true by default"),
];

const INSERT: Keys =
    &[("region!", REGION, "A set of elements, or a box"), ("material!", Text, "Their material's name")];

const MESH: Keys = &[
    ("file", Text, "A Gmsh, Abaqus, CalculiX, TetGen, Medit or VTK file"),
    ("box", VECTOR, "The sides of a box"),
    ("cells", Row(3, &Whole), "The box's cells along each axis"),
    ("scale", Number, "Multiplies the coordinates"),
];

const JOINT: Keys = &[
    ("type!", Choice(joint_types), "The kind of joint"),
    ("bodies!", TWO_NAMES, "The first and the second; `world` is a body"),
    ("at", VECTOR, "Its point, in world axes at time zero"),
    ("second_at", VECTOR, "The point on the second body, for a distance or a spring"),
    ("axis", VECTOR, "Its direction"),
    ("arms", Row(2, &VECTOR), "The arm on each body, for a universal joint"),
    ("region", REGION, "Where it holds a solid"),
    ("second_region", REGION, "Where it holds a second solid"),
    ("limits", Row(2, &Number), "The least and the greatest coordinate"),
    ("friction", Number, "The force or torque that it takes to move"),
    ("spring", Table(&[SPRING]), "On its coordinate"),
    ("compliance", Table(&[GIVE]), "Lets what it holds give way"),
    ("drive", Table(&[DRIVE]), "Of its coordinate"),
    ("displacement", FUNCTIONS, "Of a trajectory"),
    ("rotation", FUNCTIONS, "Of a trajectory: the axis times the angle, in radians"),
];

const SPRING: Keys = &[
    ("stiffness", Number, "Force over coordinate"),
    ("damping", Number, "Force over rate"),
    ("rest", Number, "The coordinate at which it is slack"),
];

const GIVE: Keys = &[
    ("linear", Either(&Number, &Row(2, &Number)), "Length over force; or that along and across the axis"),
    ("angular", Either(&Number, &Row(2, &Number)), "Angle over torque; or that about and across the axis"),
    ("damping", Number, "A time: the viscosity over the stiffness"),
];

const DRIVE: Keys = &[
    ("position", Function, "The coordinate to follow"),
    ("velocity", Function, "The rate to follow"),
    ("force", Function, "The force or torque to apply"),
    ("max_force", Number, "The most that it can apply"),
];

const COUPLING: Keys = &[
    ("joints!", TWO_NAMES, "The leader and the follower"),
    ("ratio!", Number, "The follower's coordinate over the leader's"),
];

const ASSEMBLY: Keys = &[("self_contact", Flag, "Whether the bodies of one copy collide")];

const INSTANCE: Keys = &[
    ("assembly", Text, "An assembly's name"),
    ("urdf", Text, "A robot's file"),
    ("packages", Named(&Text), "The folder of each name in the robot's package:// paths"),
    ("fixed_base", Flag, "Whether the robot's root link is held"),
    ("skip_unreadable_meshes", Flag, "Whether to leave out the robot's meshes that cannot be read"),
];

const SUPPORT: Keys = &[
    ("body!", Text, "A solid's name"),
    ("region!", REGION, "A set of its mesh, or a box"),
    ("axes", Text, "The world axes along which it holds; `xyz` by default"),
    ("displacement", FUNCTIONS, "From where the nodes start"),
];

const LOAD: Keys = &[
    ("body!", Text, "The body's name"),
    ("force", FUNCTIONS, "In world axes"),
    ("torque", FUNCTIONS, "In world axes"),
    ("pressure", Function, "On the outer faces of the region"),
    ("at", VECTOR, "The material point that starts there"),
    ("region", REGION, "Over which it is spread"),
];

const PROBE: Keys = &[
    ("body", Text, "Follows this body's centre of mass"),
    ("at", VECTOR, "Follows the body's material point that starts there"),
    ("joint", Text, "Follows this joint's coordinate and reaction"),
    ("support", Text, "Follows this support's force"),
];

pub(super) const TABULATED: Kind = Table(&[&[
    ("table", List(&Row(2, &Number)), "Pairs of a time and a value"),
    ("file", Text, "A CSV file with the times in its first column"),
    ("column", Either(&Whole, &Text), "The file's column of values: its heading, or its number from 1"),
    ("scale", Number, "Multiplies the values"),
    ("integrate", Whole, "Integrates them once or twice from rest"),
]]);
