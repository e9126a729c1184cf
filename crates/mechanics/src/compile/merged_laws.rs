//! Checks the contact laws that result from laying the pairs of materials and of bodies over `[contact]`.

use crate::body::Body;
use crate::contact::{ContactModel, Override, Sides};
use flexcone_collision::{Anchor, Collider};
use flexcone_spec::{Checker, ContactLaw};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Bodies, or parts of the surfaces of solids, that every pair treats alike. A million grains are one class.
struct Class<'a> {
    /// For each side, the overrides that name it there, in rising order.
    named: [Vec<usize>; 2],
    material: Option<&'a str>,
    free: bool,
    bodies: Vec<usize>,
}

/// A value above zero, and the override that gives it; `None` is `[contact]` itself.
type Given = (f64, Option<usize>);

/// `check` is at `[contact]`. Each table is sound by itself.
pub(super) fn check(check: &mut Checker, model: &ContactModel, global: &ContactLaw) {
    let positive = |value: Option<f64>| value.is_some_and(|value| value > 0.0);
    let rules = &model.overrides;
    let any = |key: fn(&ContactLaw) -> Option<f64>| {
        positive(key(global)) || rules.iter().any(|rule| positive(key(&rule.options)))
    };
    let (complies, bounces) = (any(|law| law.compliance), any(|law| law.restitution));
    let borrows = |law: &ContactLaw| positive(law.damping) && law.compliance.is_none();
    check.require("damping", complies || !borrows(global), "goes with `compliance`; give that too, here or in a pair");
    let may_clash = |law: &ContactLaw| (complies && positive(law.restitution)) || (bounces && positive(law.compliance));
    let doubtful = |&at: &usize| may_clash(&rules[at].options) || borrows(&rules[at].options);
    let doubtful: Vec<usize> = (0..rules.len()).filter(doubtful).collect();
    let classes = if doubtful.is_empty() { Vec::new() } else { classes(model) };
    for at in doubtful {
        let [firsts, seconds] = [0, 1].map(|side| {
            classes.iter().filter(|class| class.named[side].binary_search(&at).is_ok()).collect::<Vec<_>>()
        });
        let mut laws =
            firsts.iter().flat_map(|&a| seconds.iter().map(move |&b| ([a, b], merged(rules, global, [a, b]))));
        let mut table = check.under("pair");
        let check = &mut table.under(rules[at].index);
        let unused = firsts.is_empty() || seconds.is_empty();
        if borrows(&rules[at].options) && !(complies && unused) && laws.clone().all(|(_, law)| law[1].is_none()) {
            check.fault("damping", "goes with `compliance`, and these bodies get none from any table; give that too");
        }
        // The later of the two tables is at fault.
        let clash = laws.find_map(|(sides, [restitution, compliance])| {
            let both = [restitution?, compliance?];
            (both[0].1.max(both[1].1) == Some(at)).then(|| meeting(model, sides)).flatten().map(|pair| (pair, both))
        });
        if let Some((pair, both)) = clash {
            refuse(check, model, pair, both, at);
        }
    }
}

fn refuse(check: &mut Checker, model: &ContactModel, pair: [usize; 2], both: [Given; 2], at: usize) {
    const KEYS: [&str; 2] = ["restitution", "compliance"];
    let side = usize::from(both[1].1 == Some(at));
    let ([a, b], key, (value, table)) = (pair.map(|body| &model.bodies[body].name), KEYS[1 - side], both[1 - side]);
    let table = table.map_or("contact".into(), |other| format!("contact.pair.{}", model.overrides[other].index));
    let cause = "`restitution` is the law of hard contacts, and a compliant one bounces by itself";
    let remedy = format!("add `{key} = 0` to this pair, or remove its `{}`", KEYS[side]);
    check.fault(KEYS[side], format!("`{a}` and `{b}` also get {table}.{key} = {value:?}, but {cause}; {remedy}"));
}

/// The restitution and the compliance between two classes.
fn merged(rules: &[Override], global: &ContactLaw, [a, b]: [&Class; 2]) -> [Option<Given>; 2] {
    let keys: [fn(&ContactLaw) -> Option<f64>; 2] = [|law| law.restitution, |law| law.compliance];
    keys.map(|key| {
        let last = |first: &[usize], second: &[usize]| {
            let (few, many) = if first.len() < second.len() { (first, second) } else { (second, first) };
            few.iter().copied().rfind(|at| key(&rules[*at].options).is_some() && many.binary_search(at).is_ok())
        };
        let winner = last(&a.named[0], &b.named[1]).max(last(&b.named[0], &a.named[1]));
        let value = key(winner.map_or(global, |at| &rules[at].options))?;
        (value > 0.0).then_some((value, winner))
    })
}

/// Two bodies of these classes that can touch, or one that can touch itself.
fn meeting(model: &ContactModel, [first, second]: [&Class; 2]) -> Option<[usize; 2]> {
    let can_touch = |&[a, b]: &[usize; 2]| match a == b {
        true => model.bodies[a].touches_itself,
        false => model.may_collide([a.min(b), a.max(b)]),
    };
    let mut pairs = first.bodies.iter().flat_map(|&a| second.bodies.iter().map(move |&b| [a, b]));
    // Two walls of many bodies need no search.
    if first.free || second.free { pairs.find(can_touch) } else { None }
}

fn classes(model: &ContactModel) -> Vec<Class<'_>> {
    let mut naming = BTreeMap::<usize, [Vec<usize>; 2]>::new();
    for (at, rule) in model.overrides.iter().enumerate() {
        let Sides::Bodies(sides) = &rule.sides else { continue };
        (0..2).for_each(|side| sides[side].iter().for_each(|&body| naming.entry(body).or_default()[side].push(at)));
    }
    let (mut surfaces, mut members) = (BTreeMap::new(), BTreeMap::<_, Vec<usize>>::new());
    for (index, body) in model.bodies.iter().enumerate().filter(|(_, body)| !body.def.boundary.pieces().is_empty()) {
        for &material in &*surfaces.entry(Arc::as_ptr(&body.def)).or_insert_with(|| surface_materials(body)) {
            members.entry((naming.get(&index), material, body.def.inertia.is_some())).or_default().push(index);
        }
    }
    let class = |((named, material, free), bodies): ((Option<&[Vec<usize>; 2]>, _, _), _)| Class {
        named: named.cloned().unwrap_or_default(),
        material,
        free,
        bodies,
    };
    let mut classes: Vec<Class> = members.into_iter().map(class).collect();
    // Pairs of materials come first among the overrides.
    for (at, rule) in model.overrides.iter().enumerate().rev() {
        let Sides::Materials(names) = &rule.sides else { continue };
        for (side, name) in names.iter().enumerate() {
            let alike = classes.iter_mut().filter(|class| class.material == Some(name));
            alike.for_each(|class| class.named[side].insert(0, at));
        }
    }
    classes
}

/// Those at its vertices, edges and faces. An insert that is wholly inside a solid touches nothing.
fn surface_materials(body: &Body) -> BTreeSet<Option<&str>> {
    let at = |nodes| body.names.material_at(&body.def, &Anchor { nodes, ..Anchor::default() }).map(String::as_str);
    match &body.def.boundary {
        Collider::Mesh(skin) if body.names.materials.len() > 1 => {
            let features =
                |&[a, b, c]: &[usize; 3]| [[a; 3], [b; 3], [c; 3], [a, b, b], [b, c, c], [c, a, a], [a, b, c]];
            skin.triangles().iter().flat_map(features).map(at).collect()
        }
        _ => [at([0; 3])].into(),
    }
}
