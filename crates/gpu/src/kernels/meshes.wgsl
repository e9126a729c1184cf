// A sphere against the triangles of fixed meshes. Each row holds its centre beyond a plane that parts it from one.

// The most rows that a sphere gets from where it stands. The check of its path adds any others.
const MOST_FACING = 8u;
// A centre this near a mesh, over the radius, may pass into it.
const BURIED: f64 = 0.1;
// What rounding may part two triangles of one plane by, over the thickness.
const ROUNDING: f64 = 1e-9;

struct Triangle { a: Packed, b: Packed, c: Packed, wall: u32, unused: u32 }
// Of a hierarchy in depth-first order. `next` follows all that is under it, and a leaf has a triangle.
struct Node { low: Packed, high: Packed, next: u32, triangle: u32 }

var<storage, read> triangles: array<Triangle>;
var<storage, read> nodes: array<Node>;

// The next leaf from `first` on that meets the box and that the sphere collides with, or the number of nodes.
fn next_leaf(first: u32, box: Box) -> u32 {
    var at = first;
    while at < settings.nodes {
        let node = nodes[at];
        if !boxes_meet(box, Box(unpacked(node.low), unpacked(node.high))) {
            at = node.next;
        } else if node.triangle != NONE && law_between(survey.sphere, wall_of(node.triangle)).friction >= ZERO {
            break;
        } else {
            at++;
        }
    }
    return at;
}

fn wall_of(triangle: u32) -> u32 {
    return triangles[triangle].wall + FLAG;
}

fn from_segment(start: V, end: V) -> V {
    let along = end - start;
    return -start - along * clamp(-dot(start, along) / max(square(along), TINY), ZERO, ONE);
}

// A point from the nearest point of a triangle, and 1 if that is inside it.
fn from_triangle(point: V, triangle: u32) -> V4 {
    let a = unpacked(triangles[triangle].a) - point;
    let b = unpacked(triangles[triangle].b) - point;
    let c = unpacked(triangles[triangle].c) - point;
    let area = cross(b - a, c - a);
    let sides = V(dot(cross(a, b), area), dot(cross(b, c), area), dot(cross(c, a), area));
    if all(sides >= V()) && square(area) > ZERO { return V4(area * (-dot(a, area) / square(area)), ONE); }
    var least = from_segment(a, b);
    let second = from_segment(b, c);
    if square(second) < square(least) { least = second; }
    let third = from_segment(c, a);
    if square(third) < square(least) { least = third; }
    return V4(least, ZERO);
}

// When the centre first comes within `distance` of a triangle, or more than 1. That distance is convex along the path,
// so Newton's method never passes the root.
fn arrival(triangle: u32, distance: f64) -> f64 {
    var time = ZERO;
    for (var round = 0u; round < 64u && time <= ONE; round++) {
        let apart = from_triangle(survey.path.start.xyz + survey.path.travel.xyz * time, triangle).xyz;
        let gap = norm(apart) - distance;
        if gap <= 1e-2 * settings.allowance * thickness_between(survey.sphere, wall_of(triangle)) { break; }
        let closing = -dot(direction(apart), survey.path.travel.xyz);
        time = select(HUGE, time + gap / closing, closing > ZERO);
    }
    return time;
}

fn collision_with(triangle: u32, time: f64) -> Contact {
    let moved = survey.path.travel.xyz * time;
    let apart = from_triangle(survey.path.start.xyz + moved, triangle).xyz;
    let normal = direction(apart);
    return new_contact(wall_of(triangle), triangle, COLLISION, normal, dot(normal, apart - moved) - survey.path.start.w);
}

fn has_collided_with(triangle: u32) -> bool {
    for (var at = starts[survey.sphere]; at < starts[survey.sphere + 1u]; at++) {
        if contacts[at].triangle == triangle && (contacts[at].flags & COLLISION) != 0u { return true; }
    }
    return false;
}

// The first triangle that the path enters further than its rows `explain`, as a row. With none, that has no triangle.
fn first_collision(explained: f64) -> Contact {
    let box = box_of(survey.path);
    let radius = survey.path.start.w;
    var first = NONE;
    var soonest = HUGE;
    for (var leaf = next_leaf(0u, box); leaf < settings.nodes; leaf = next_leaf(leaf + 1u, box)) {
        let triangle = nodes[leaf].triangle;
        let thickness = thickness_between(survey.sphere, wall_of(triangle));
        let last = norm(from_triangle(survey.path.start.xyz + survey.path.travel.xyz, triangle).xyz) - radius;
        survey.deepest = max(survey.deepest, -last);
        survey.beyond |= last + radius < BURIED * radius || explained > (ONE - BURIED) * radius;
        let allowed = explained + settings.allowance * thickness;
        let time = arrival(triangle, radius - allowed);
        if time > ONE || has_collided_with(triangle) { continue; }
        // The chord of a path round an edge cuts it a little.
        let crosses = arrival(triangle, radius - allowed - settings.core * thickness) <= ONE;
        survey.unsound |= crosses || -last > explained + tolerated(settings.excessive) * thickness;
        if (crosses || -last > allowed) && time < soonest {
            first = triangle;
            soonest = time;
        }
    }
    if first == NONE { return new_contact(NONE, NONE, 0u, V(), ZERO); }
    return collision_with(first, soonest);
}

fn is_under_a_plane(point: V, flush: f64) -> bool {
    for (var plane = 0u; plane < settings.planes; plane++) {
        let height = dot(unpacked(walls[plane].normal), point - unpacked(walls[plane].point));
        if height <= flush && law_between(survey.sphere, plane + FLAG).friction >= ZERO { return true; }
    }
    return false;
}

// The rows of the triangles within reach, nearest first. One whose nearest point is not in front of the plane of a
// nearer one is the rim of a neighbour, and gets none (Santasusana et al., 2016).
fn face_meshes() {
    let centre = survey.path.start.xyz;
    let radius = survey.path.start.w;
    let travel = norm(survey.path.travel.xyz);
    let farthest = radius * (ONE + settings.reach) + min(travel, radius);
    let box = Box(centre - farthest, centre + farthest);
    var facing: array<V, MOST_FACING>;
    for (var count = 0u; count < MOST_FACING; count++) {
        var nearest = NONE;
        var least = V(HUGE, ZERO, ZERO);
        var least_distance = HUGE;
        for (var leaf = next_leaf(0u, box); leaf < settings.nodes; leaf = next_leaf(leaf + 1u, box)) {
            let triangle = nodes[leaf].triangle;
            let apart = from_triangle(centre, triangle);
            let distance = norm(apart.xyz);
            let thickness = thickness_between(survey.sphere, wall_of(triangle));
            let is_inside = apart.w > ZERO;
            if distance >= least_distance || distance > select(radius + settings.reach * thickness, farthest, is_inside) {
                continue;
            }
            // An edge that stands out by less than the allowed overlap is flush.
            let flush = select(settings.allowance, ROUNDING, is_inside) * thickness;
            var chosen = !is_under_a_plane(centre - apart.xyz, flush);
            for (var at = 0u; at < count; at++) { chosen &= dot(direction(facing[at]), facing[at] - apart.xyz) > flush; }
            if chosen {
                nearest = triangle;
                least = apart.xyz;
                least_distance = distance;
            }
        }
        if nearest == NONE { break; }
        facing[count] = least;
        let wall = wall_of(nearest);
        note_depths(wall, law_between(survey.sphere, wall), least_distance - radius, ZERO);
        if least_distance < BURIED * radius {
            survey.beyond = true;
            break;
        }
        add(new_contact(wall, nearest, 0u, least / least_distance, least_distance - radius));
    }
}

// Gives each remembered force to the row of its mesh that faces most nearly the same way, and shares out cohesion.
fn inherit_from_meshes(first: u32, end: u32) {
    for (var at = first; at < end; at++) {
        var contact = found[at];
        var best = vec2(settings.aligned, ZERO);
        var source = NONE;
        for (var known = remembered_starts[survey.sphere]; known < remembered_starts[survey.sphere + 1u]; known++) {
            if remembered[known].other != contact.other || !is_loaded(remembered[known].flags) { continue; }
            let normal = unpacked(remembered[known].normal);
            let merit = vec2(dot(normal, unpacked(contact.normal)), square(unpacked(remembered[known].impulse)));
            var is_best = merit.x > best.x || (merit.x == best.x && merit.y > best.y);
            for (var rival = first; rival < end; rival++) {
                let is_rival = rival != at && found[rival].other == contact.other;
                is_best &= !is_rival || dot(normal, unpacked(found[rival].normal)) < merit.x;
            }
            if is_best {
                best = merit;
                source = known;
            }
        }
        if source != NONE { contact = inheriting(contact, source); }
        if is_bonded(contact) {
            var bonds = 0u;
            for (var other = first; other < end; other++) {
                bonds += u32(found[other].other == contact.other && is_bonded(found[other]));
            }
            contact.cohesion = cohesive_impulse(contact) / f64(bonds);
        }
        found[at] = contact;
    }
}

// The gap at the end to the nearest triangle that faces a row's way, if one is within reach.
fn true_gap(contact: Contact) -> f64 {
    let end = survey.path.start.xyz + survey.path.travel.xyz;
    let reach = survey.path.start.w * (ONE + settings.reach);
    let box = Box(end - reach, end + reach);
    var least = HUGE;
    for (var leaf = next_leaf(0u, box); leaf < settings.nodes; leaf = next_leaf(leaf + 1u, box)) {
        let apart = from_triangle(end, nodes[leaf].triangle).xyz;
        let distance = norm(apart);
        let faces = dot(apart, unpacked(contact.normal)) > settings.aligned * distance && distance <= reach;
        if faces { least = min(least, distance); }
    }
    return least - survey.path.start.w;
}

// Keeps the rows of the last solve, loosens those that acted where nothing touches, and adds the first one missed.
fn check_meshes() {
    let travel = survey.path.travel.xyz;
    var explained = ZERO;
    for (var at = starts[survey.sphere]; at < starts[survey.sphere + 1u]; at++) {
        if contacts[at].triangle == NONE { continue; }
        let contact = contacts[at];
        let law = law_between(survey.sphere, contact.other);
        let remaining = clearance(contact, law) + dot(unpacked(contact.normal), travel);
        explained = max(explained, max(-contact.gap, kept_overlap(contact, law) - min(remaining, ZERO)));
    }
    let collision = first_collision(explained);
    let relaxes = survey.iteration < settings.relaxing_iterations && settings.relaxed == 0u;
    for (var at = starts[survey.sphere]; at < starts[survey.sphere + 1u]; at++) {
        if contacts[at].triangle == NONE || contacts[at].triangle == collision.triangle { continue; }
        var contact = contacts[at];
        if relaxes && (contact.flags & MODE) != OPEN && (contact.flags & COLLISION) == 0u && contact.cohesion == ZERO {
            let gap = true_gap(contact);
            let excess = gap - (contact.gap + contact.slack + dot(unpacked(contact.normal), travel));
            if min(excess, gap) > settings.allowance * thickness_between(survey.sphere, contact.other) {
                survey.unsound = true;
                if gap > HUGE / 2.0 { continue; }
                contact.slack += excess;
            }
        }
        add(contact);
    }
    if collision.triangle != NONE { add(collision); }
}

fn meet_meshes() {
    if STAGE == SOLVED {
        check_meshes();
        return;
    }
    let first = survey.count;
    face_meshes();
    if STAGE == UNHINDERED && WRITES { inherit_from_meshes(survey.first + first, survey.first + survey.count); }
}
