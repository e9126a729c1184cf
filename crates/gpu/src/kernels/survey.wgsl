// Finds each sphere's contacts along the present paths, by the rules of `mechanics/contact/balls.rs`.
//
// The broad phase is a hierarchy of hashed grids (Mirtich, 1997). A path stands in the finest grid whose cells hold its
// box, and looks for others in that and the coarser ones.

// The paths, whether the rows are written or only counted, and whether there are meshes.
override STAGE = VARIANT % 4u;
override WRITES = (VARIANT & 4u) != 0u;
override MESHES = (VARIANT & 8u) != 0u;

const LEVELS = 32u;
// The neighbours that are gathered at once.
const BATCH = 32u;
// A search of more steps is the CPU's to make, since a driver takes a kernel that runs for long as hung.
const MOST_EFFORT = 20000u;
const FARTHEST_CELL: f64 = 1e9;

// For each sphere: its cell and level, and the next in its bucket, counted from one.
var<storage, read_write> cells: array<vec4<i32>>;
var<storage, read_write> links: array<u32>;
var<storage, read_write> buckets: array<atomic<u32>>;
// Those that have spheres, as bits.
var<storage, read_write> levels: atomic<u32>;
var<storage, read_write> found: array<Contact>;
// The boxes of the other bodies, each as two corners.
var<storage, read> obstacles: array<Packed>;

// The survey in progress, for one sphere.
struct Survey {
    sphere: u32,
    iteration: u32,
    path: Path,
    // Its rows so far, and where they go if they are written.
    count: u32,
    first: u32,
    effort: u32,
    // Whether the motion must be solved again, and whether the step is beyond the device.
    unsound: bool,
    beyond: bool,
    // The deepest hard overlap at the start, over the thickness; and the deepest overlap at the end.
    penetration: f64,
    deepest: f64,
}

var<private> survey: Survey;

struct Box { low: V, high: V }

fn box_of(path: Path) -> Box {
    let end = path.start.xyz + path.travel.xyz;
    let reach = path.start.w * (ONE + settings.reach);
    return Box(min(path.start.xyz, end) - reach, max(path.start.xyz, end) + reach);
}

fn boxes_meet(first: Box, second: Box) -> bool {
    return all(first.low <= second.high) && all(second.low <= first.high);
}

fn cell_of(point: V, size: f64) -> vec3<i32> {
    return vec3<i32>(clamp(floor(point / size), V(-FARTHEST_CELL), V(FARTHEST_CELL)));
}

fn bucket_of(cell: vec4<i32>) -> u32 {
    let bits = vec4<u32>(cell);
    return (scattered(scattered(bits.z * LEVELS + bits.w) + bits.y) + bits.x) & (settings.buckets - 1u);
}

@compute @workgroup_size(GROUP)
fn fill_grids(@builtin(global_invocation_id) id: vec3<u32>) {
    let sphere = thread(id);
    if sphere >= call.count || paths[sphere].start.w == ZERO { return; }
    let box = box_of(paths[sphere]);
    var level = 0u;
    var size = settings.cell;
    for (; level < LEVELS && !all(box.high - box.low <= V(size)); level++) { size *= 2.0; }
    let cell = vec4(cell_of((box.low + box.high) / 2.0, size), i32(level));
    cells[sphere] = cell;
    if level == LEVELS { return; }
    links[sphere] = atomicExchange(&buckets[bucket_of(cell)], sphere + 1u);
    if (atomicLoad(&levels) & (1u << level)) == 0u { atomicOr(&levels, 1u << level); }
}

fn new_contact(other: u32, triangle: u32, flags: u32, normal: V, gap: f64) -> Contact {
    return Contact(survey.sphere, other, triangle, flags, packed(normal), gap, ZERO, ZERO, Packed(), Packed());
}

fn add(contact: Contact) {
    if WRITES { found[survey.first + survey.count] = contact; }
    survey.count++;
}

fn is_bonded(contact: Contact) -> bool {
    return contact.gap <= settings.excessive * thickness_between(contact.sphere, contact.other);
}

// That of `mechanics/contact/row/mod.rs`.
fn cohesive_impulse(contact: Contact) -> f64 {
    let law = law_between(contact.sphere, contact.other);
    if law.cohesion == ZERO || !is_bonded(contact) { return ZERO; }
    var velocity = unpacked(spheres[contact.sphere].velocity);
    var inverse_mass = ONE / grains[contact.sphere].mass;
    if contact.other < FLAG {
        velocity -= unpacked(spheres[contact.other].velocity);
        inverse_mass += ONE / grains[contact.other].mass;
    }
    let way = settings.excessive * thickness_between(contact.sphere, contact.other) - clearance(contact, law);
    let rate = max(dot(velocity, unpacked(contact.normal)), ZERO);
    let left = rate * rate - 2.0 * way * law.cohesion * inverse_mass;
    if left <= ZERO { return law.cohesion * duration(); }
    return law.cohesion * min(duration(), 2.0 * way / (rate + sqrt(left)));
}

fn note_depths(other: u32, law: Law, first: f64, last: f64) {
    if law.compliance == ZERO { survey.penetration = max(survey.penetration, -first / thickness_between(survey.sphere, other)); }
    survey.deepest = max(survey.deepest, -last);
}

// The overlap that a motion may have with no row, over the thickness. In a large bed every solve closes some new gap,
// so later iterations let more go by, up to `most`.
fn tolerated(most: f64) -> f64 {
    var share = settings.allowance;
    for (var done = 0u; done < survey.iteration; done++) { share *= settings.overlap_growth; }
    return min(share, select(settings.reach, most, settings.bounds_overlap != 0u));
}

// The place of a sphere's row with another body, among those of the last solve.
fn row_among(sphere: u32, other: u32) -> u32 {
    for (var at = starts[sphere]; at < starts[sphere + 1u]; at++) {
        if contacts[at].other == other { return at; }
    }
    return NONE;
}

fn loaded_among(sphere: u32, other: u32) -> u32 {
    for (var at = remembered_starts[sphere]; at < remembered_starts[sphere + 1u]; at++) {
        if remembered[at].other == other && is_loaded(remembered[at].flags) { return at; }
    }
    return NONE;
}

fn inheriting(contact: Contact, known: u32) -> Contact {
    var heir = contact;
    let time = select(-duration(), duration(), remembered[known].sphere == contact.sphere);
    heir.impulse = packed(unpacked(remembered[known].impulse) * time);
    heir.torque = packed(across(unpacked(remembered[known].torque) * time, unpacked(contact.normal)));
    return heir;
}

// How a sphere meets another or a plane. `apart` is its centre from the other's, or from a point of the plane.
struct Meeting {
    other: u32,
    apart: V,
    radii: f64,
    // At the start, and at the first touch or else the closest approach.
    first_normal: V,
    later_normal: V,
    // The least gap on the way, and that at the end.
    least: f64,
    last: f64,
    // How far they move relative to each other, and the faster of the two alone.
    travel: f64,
    fastest: f64,
}

fn consider(meeting: Meeting) {
    let sphere = survey.sphere;
    let other = meeting.other;
    let law = law_between(sphere, other);
    if law.friction < ZERO { return; }
    let thickness = thickness_between(sphere, other);
    let core = settings.core * thickness;
    let first = dot(meeting.first_normal, meeting.apart) - meeting.radii;
    note_depths(other, law, first, meeting.last);
    let later = dot(meeting.later_normal, meeting.apart) - meeting.radii;
    var contact = new_contact(other, NONE, COLLISION, meeting.later_normal, later);
    if STAGE == SOLVED {
        if meeting.least >= core || row_among(sphere, other) != NONE { return; }
        if other < FLAG && row_among(other, sphere) != NONE { return; }
        survey.unsound |= -meeting.least > tolerated(settings.slop * settings.excessive) * thickness;
        add(contact);
        return;
    }
    var known = NONE;
    if STAGE == UNHINDERED {
        known = loaded_among(sphere, other);
        if known == NONE && other < FLAG { known = loaded_among(other, sphere); }
    }
    if known != NONE {
        contact = inheriting(new_contact(other, NONE, 0u, meeting.first_normal, first), known);
    } else if meeting.least > core + meeting.fastest / 2.0 + meeting.travel * f64(settings.relaxed) {
        // Either sphere may be stopped by a third, and the relaxed law lifts those that slide.
        return;
    }
    if STAGE == UNHINDERED { contact.cohesion = cohesive_impulse(contact); }
    add(contact);
}

fn meet_sphere(other: u32, path: Path) {
    let apart = survey.path.start.xyz - path.start.xyz;
    let travel = survey.path.travel.xyz - path.travel.xyz;
    let radii = survey.path.start.w + path.start.w;
    let speed = max(square(travel), TINY);
    let nearest = -dot(apart, travel) / speed;
    let least = norm(apart + travel * clamp(nearest, ZERO, ONE)) - radii;
    if least > radii / 2.0 { return; }
    var time = nearest;
    if least < ZERO && nearest > ZERO {
        time -= sqrt(max(radii * radii - square(apart + travel * nearest), ZERO) / speed);
    }
    let later = direction(apart + travel * clamp(time, ZERO, ONE));
    let fastest = sqrt(max(square(survey.path.travel.xyz), square(path.travel.xyz)));
    let last = norm(apart + travel) - radii;
    consider(Meeting(other, apart, radii, direction(apart), later, least, last, norm(travel), fastest));
}

var<private> neighbours: array<u32, BATCH>;

// Gathers those in a range of spheres whose boxes meet this one's. A pair belongs to the sphere in the finer grid, or
// else to the first. Returns how many there are, which may be more than fit, and the lowest and the highest.
fn gather(box: Box, range: vec2<u32>) -> vec3<u32> {
    let own = u32(cells[survey.sphere].w);
    var gathered = vec3(0u, NONE, 0u);
    for (var left = (atomicLoad(&levels) >> own) << own; left != 0u; left &= left - 1u) {
        let level = countTrailingZeros(left);
        let first = max(range.x, select(0u, survey.sphere + 1u, level == own));
        let size = settings.cell * f64(1u << level);
        let low = cell_of(box.low - size / 2.0, size);
        let high = cell_of(box.high + size / 2.0, size);
        var cell = vec4(low.x - 1, low.yz, i32(level));
        var link = 0u;
        // One loop takes cells and their spheres, so that no thread waits for another's long bucket.
        for (; survey.effort < MOST_EFFORT; survey.effort++) {
            if link == 0u {
                cell.x++;
                if cell.x > high.x { cell = vec4(low.x, cell.y + 1, cell.zw); }
                if cell.y > high.y { cell = vec4(low.xy, cell.z + 1, cell.w); }
                if cell.z > high.z { break; }
                link = atomicLoad(&buckets[bucket_of(cell)]);
                if link == 0u { continue; }
            }
            let other = link - 1u;
            link = links[other];
            if other >= first && other < range.y && all(cells[other] == cell) && boxes_meet(box, box_of(paths[other])) {
                neighbours[gathered.x % BATCH] = other;
                gathered = vec3(gathered.x + 1u, min(gathered.y, other), max(gathered.z, other));
            }
        }
    }
    return gathered;
}

// In rising order, since that within a bucket depends on timing.
fn meet_spheres(box: Box) {
    var range = vec2(0u, NONE);
    loop {
        let gathered = gather(box, range);
        let fits = gathered.x <= BATCH;
        var other = gathered.y;
        for (var left = select(0u, gathered.x, fits); left > 0u; left--) {
            meet_sphere(other, paths[other]);
            var next = NONE;
            for (var at = 0u; at < gathered.x; at++) { next = min(next, select(NONE, neighbours[at], neighbours[at] > other)); }
            other = next;
        }
        range = select(vec2(range.x, (gathered.y + gathered.z + 1u) / 2u), vec2(range.y, NONE), fits);
        continuing { break if range.x == NONE || survey.effort == MOST_EFFORT; }
    }
    survey.beyond |= survey.effort == MOST_EFFORT;
}

fn meet_planes(box: Box) {
    let radius = survey.path.start.w;
    let travel = survey.path.travel.xyz;
    for (var plane = 0u; plane < settings.planes; plane++) {
        let normal = unpacked(walls[plane].normal);
        if dot(normal, select(box.high, box.low, normal > V()) - unpacked(walls[plane].point)) > ZERO { continue; }
        let apart = survey.path.start.xyz - unpacked(walls[plane].point);
        let last = dot(normal, apart + travel) - radius;
        let least = min(last, dot(normal, apart) - radius);
        consider(Meeting(plane + FLAG, apart, radius, normal, normal, least, last, norm(travel), norm(travel)));
    }
}

// Mesa's software driver cuts all further loops short after 65,535 rounds, and says nothing.
fn loops_still_run(any_number: u32) -> bool {
    var rounds = 0u;
    for (var rest = (any_number % 8u) | 4u; rest > 0u; rest >>= 1u) { rounds++; }
    return rounds > 2u;
}

// In the iteration `a`, among `b` obstacles. After a solve, a sphere's rows are those that it had and those it missed.
@compute @workgroup_size(GROUP)
fn survey_spheres(@builtin(global_invocation_id) id: vec3<u32>) {
    let sphere = thread(id);
    if sphere >= call.count { return; }
    survey = Survey(sphere, call.a, paths[sphere], 0u, counts[sphere], 0u, false, false, ZERO, ZERO);
    if survey.path.start.w > ZERO {
        let box = box_of(survey.path);
        survey.beyond = u32(cells[sphere].w) == LEVELS;
        for (var at = 0u; at < call.b; at++) {
            survey.beyond |= boxes_meet(box, Box(unpacked(obstacles[2u * at]), unpacked(obstacles[2u * at + 1u])));
        }
        if !survey.beyond {
            if STAGE == SOLVED {
                for (var at = starts[sphere]; at < starts[sphere + 1u]; at++) {
                    if contacts[at].triangle != NONE { continue; }
                    if WRITES { found[survey.first + survey.count] = contacts[at]; }
                    survey.count++;
                }
            }
            meet_spheres(box);
            meet_planes(box);
            if MESHES { meet_meshes(); }
        }
    }
    if !WRITES {
        survey.beyond |= !loops_still_run(call.count);
        counts[sphere] = survey.count;
        totals[sphere] = V4(f64(u32(survey.unsound)), f64(u32(survey.beyond)), survey.penetration, survey.deepest);
    }
}
