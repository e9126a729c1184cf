// The lists of a bed of spheres, and the kernels that read and change its state between solves.

struct Settings {
    // Gravity, then the step.
    gravity: V4,
    // The share of the velocity's change with which a sphere in flight moves.
    flight: f64,
    // As shares of the thinner body.
    reach: f64,
    core: f64,
    noticeable: f64,
    allowance: f64,
    excessive: f64,
    slop: f64,
    overlap_growth: f64,
    aligned: f64,
    // The push on overlap, as a share of the island's closing speed and as a speed.
    recovery: f64,
    recovery_speed: f64,
    softness: f64,
    // That of the finest grid.
    cell: f64,
    bounds_overlap: u32,
    books_dampers: u32,
    relaxed: u32,
    relaxing_iterations: u32,
    kinds: u32,
    planes: u32,
    nodes: u32,
    buckets: u32,
}

struct Rotation { vector: Packed, scalar: f64 }
struct Sphere { centre: Packed, rotation: Rotation, velocity: Packed, momentum: Packed, present: u32, index: u32 }
struct Grain { radius: f64, mass: f64, inertia: f64, kind: u32, unused: u32 }
// Between two kinds of body. Negative friction stands for no collision.
struct Law { friction: f64, restitution: f64, rolling: f64, cohesion: f64, compliance: f64, damping: f64 }
// One piece of a fixed body. The planes come first.
struct Wall { point: Packed, normal: Packed, thickness: f64, kind: u32, body: u32 }

// Besides its mode: whether its normal is that of a collision on the way, and whether a sink took one of its spheres.
const MODE = 3u;
const COLLISION = 4u;
const GONE = 8u;

struct Contact {
    sphere: u32,
    // Another sphere, or with the flag a wall.
    other: u32,
    triangle: u32,
    flags: u32,
    // The direction in which the other pushes the sphere, and the gap along it at the start.
    normal: Packed,
    gap: f64,
    // How much further it may close, where a mesh falls away under it.
    slack: f64,
    cohesion: f64,
    // Between steps, the force and the torque.
    impulse: Packed,
    torque: Packed,
}

// A centre and a radius, which is zero while the sphere is absent; and how far it goes.
struct Path { start: V4, travel: V4 }

var<uniform> settings: Settings;
var<storage, read> grains: array<Grain>;
var<storage, read> laws: array<Law>;
var<storage, read> walls: array<Wall>;
var<storage, read_write> spheres: array<Sphere>;
// As they were at the start of the step.
var<storage, read_write> saved: array<Sphere>;
var<storage, read_write> paths: array<Path>;
// The contacts by their spheres, with where those of each sphere start: of this solve, and of the last step.
var<storage, read_write> contacts: array<Contact>;
var<storage, read_write> starts: array<u32>;
var<storage, read_write> remembered: array<Contact>;
var<storage, read_write> remembered_starts: array<u32>;
// A box, by two corners.
var<storage, read> zone: array<Packed, 2>;
var<storage, read_write> picked: array<Sphere>;

fn duration() -> f64 {
    return settings.gravity.w;
}

fn law_between(sphere: u32, other: u32) -> Law {
    var kind: u32;
    if other >= FLAG { kind = walls[other - FLAG].kind; } else { kind = grains[other].kind; }
    return laws[grains[sphere].kind * settings.kinds + kind];
}

fn thickness_between(sphere: u32, other: u32) -> f64 {
    if other >= FLAG { return min(grains[sphere].radius, walls[other - FLAG].thickness); }
    return min(grains[sphere].radius, grains[other].radius);
}

// The overlap that a hard contact had at the start, which the step keeps so as to launch nothing.
fn kept_overlap(contact: Contact, law: Law) -> f64 {
    return select(max(-contact.gap, ZERO), ZERO, law.compliance > ZERO);
}

// How far its surfaces may close during the step.
fn clearance(contact: Contact, law: Law) -> f64 {
    return contact.gap + kept_overlap(contact, law) + contact.slack;
}

fn free_velocity(sphere: u32) -> V {
    return unpacked(spheres[sphere].velocity) + settings.gravity.xyz * duration();
}

fn angular_velocity(sphere: u32) -> V {
    return unpacked(spheres[sphere].momentum) / grains[sphere].inertia;
}

// The paths that the spheres are given.
const AT_REST = 0u;
const UNHINDERED = 1u;
const SOLVED = 2u;

@compute @workgroup_size(GROUP)
fn find_paths(@builtin(global_invocation_id) id: vec3<u32>) {
    let sphere = thread(id);
    if sphere >= call.count { return; }
    var mean = V();
    if call.a != AT_REST { mean = free_velocity(sphere); }
    if call.a == SOLVED {
        mean += twists[sphere].linear.xyz;
        if atomicLoad(&degrees[sphere]) == 0u {
            mean = unpacked(spheres[sphere].velocity) + settings.gravity.xyz * (duration() * settings.flight);
        }
    }
    let radius = select(ZERO, grains[sphere].radius, spheres[sphere].present != 0u);
    paths[sphere] = Path(V4(unpacked(spheres[sphere].centre), radius), V4(mean * duration(), ZERO));
}

// After a solve for displacements.
@compute @workgroup_size(GROUP)
fn shift_spheres(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = thread(id);
    if at < call.count { spheres[at].centre = packed(unpacked(spheres[at].centre) + twists[at].linear.xyz); }
}

// By `a`: the momentum and the kinetic energy; the angular momentum and the potential energy; the loaded contacts.
@compute @workgroup_size(GROUP)
fn tally_spheres(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = thread(id);
    if at >= call.count { return; }
    var total = V4();
    if spheres[at].present != 0u {
        let centre = unpacked(spheres[at].centre);
        let linear = unpacked(spheres[at].velocity) * grains[at].mass;
        let angular = unpacked(spheres[at].momentum);
        if call.a == 0u {
            total = V4(linear, (square(linear) / grains[at].mass + square(angular) / grains[at].inertia) / 2.0);
        } else if call.a == 1u {
            total = V4(angular + cross(centre, linear), -grains[at].mass * dot(settings.gravity.xyz, centre));
        } else {
            for (var index = remembered_starts[at]; index < remembered_starts[at + 1u]; index++) {
                total.x += select(ZERO, ONE, is_loaded(remembered[index].flags));
            }
        }
    }
    totals[at] = total;
}

fn is_loaded(flags: u32) -> bool {
    return (flags & MODE) != OPEN && (flags & GONE) == 0u;
}

// The force on the sphere `a`, or with the flag on that fixed body.
@compute @workgroup_size(GROUP)
fn tally_force(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = thread(id);
    if at >= call.count { return; }
    var force = V();
    for (var index = remembered_starts[at]; index < remembered_starts[at + 1u]; index++) {
        var other = remembered[index].other;
        if other >= FLAG { other = walls[other - FLAG].body + FLAG; }
        if at == call.a { force += unpacked(remembered[index].impulse); }
        if other == call.a { force -= unpacked(remembered[index].impulse); }
    }
    totals[at] = V4(force, ZERO);
}

// Counts the spheres whose paths reach into the zone, or with `a` lists them.
@compute @workgroup_size(GROUP)
fn pick(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = thread(id);
    if at >= call.count { return; }
    let centre = unpacked(spheres[at].centre);
    let reach = grains[at].radius * (ONE + 2.0 * settings.reach);
    let first = unpacked(saved[at].centre);
    let inside = all(max(first, centre) + reach >= unpacked(zone[0])) && all(min(first, centre) - reach <= unpacked(zone[1]));
    let chosen = inside && spheres[at].present != 0u;
    if call.a == 0u {
        counts[at] = u32(chosen);
    } else if chosen {
        picked[2u * counts[at]] = saved[at];
        picked[2u * counts[at] + 1u] = spheres[at];
    }
}

@compute @workgroup_size(GROUP)
fn put(@builtin(global_invocation_id) id: vec3<u32>) {
    if thread(id) < call.count { spheres[picked[thread(id)].index] = picked[thread(id)]; }
}

@compute @workgroup_size(GROUP)
fn forget_the_absent(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = thread(id);
    if at >= call.count { return; }
    let other = remembered[at].other;
    if spheres[remembered[at].sphere].present == 0u || (other < FLAG && spheres[other].present == 0u) {
        remembered[at].flags |= GONE;
    }
}
