//! Contact: finding it, turning it into rows, and checking a solved motion against it.

mod amendment;
mod balls;
mod law;
mod lengths;
mod model;
mod mortar_rows;
mod query;
mod result;
mod row;
mod selection;
mod set;
mod slips;
mod surfaces;

pub use balls::{Balls, ShapeClass};
pub use law::{Interface, Override, Sides, Stabilization};
pub use lengths::Lengths;
pub use model::ContactModel;
pub use query::{CollisionQuery, Manifold, Path, candidates, contacts_of, query, query_again, query_at_rest};
pub use result::{ContactResult, OnSolid};
pub use row::{ContactRow, Rates};
pub use set::{ContactSet, GeometryCheck};
pub use slips::Slips;
pub use surfaces::{Fit, Surfaces, Tied};

/// Two bodies, the lower index first, or one solid twice.
pub type Pair = [usize; 2];

/// The items of a sorted list that belong to one pair.
pub(crate) fn span<T>(items: &[T], pair: Pair, pair_of: impl Fn(&T) -> Pair) -> std::ops::Range<usize> {
    let start = items.partition_point(|item| pair_of(item) < pair);
    start..start + items[start..].iter().take_while(|item| pair_of(item) == pair).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::body::{CachedState, Linearization};
    use crate::compile::over_a_floor;
    use crate::{Mat3, Vec3};
    use flexcone_collision::Collider;
    use serde_json::json;

    #[test]
    fn the_normal_velocity_of_a_constraint_is_the_rate_of_its_gap() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let mut draw = || [(); 3].map(|()| rng.f64() - 0.5);
        for _ in 0..20 {
            let mut cube = |name: &str, height: f64| {
                json!({
                    "name": name, "mass": 1, "shape": { "type": "box", "size": [1, 1, 1] }, "position": [0, 0, height],
                    "rotation": { "axis": draw(), "degrees": 0.2 }, "velocity": draw(), "angular_velocity": draw(),
                })
            };
            let (model, states) = over_a_floor(&[cube("lower", 0.505), cube("upper", 1.515)]);
            let velocities: Vec<_> = states.iter().map(CachedState::velocities).collect();
            let moved = |(body, cached): (usize, &CachedState)| match body {
                0 => cached.clone(),
                _ => cached.drifted(&model.bodies[body].def, 1e-7, false, cached.free_turn(1e-7, 1e-3)),
            };
            let later: Vec<CachedState> = states.iter().enumerate().map(moved).collect();
            let found = query_at_rest(&model.contact, &states, |_| 0.0).manifolds;
            assert_eq!(found.len(), 2);
            for (pair, contact) in
                found.iter().flat_map(|near| near.proximity.contacts.iter().map(|contact| (near.pair, contact)))
            {
                let row = ContactRow::new(&model.contact, Linearization::at_rest(&states), pair, [contact; 2], 0.0);
                let [before, after] =
                    [&states, &later].map(|states| Collider::gap(pair.map(|body| &*states[body].collider), contact));
                assert!((row.frame() * row.frame().transpose() - Mat3::identity()).norm() < 1e-14);
                assert!((row.velocity(&states, |body| &velocities[body]).x - (after - before) / 1e-7).abs() < 1e-5);
            }
        }
    }

    #[test]
    fn a_ball_that_would_pass_through_another_is_held_at_their_first_touch() {
        let ball = |name: &str, x: f64, y: f64| json!({ "name": name, "mass": 1, "shape": { "type": "sphere", "radius": 0.5 }, "position": [x, y, 99] });
        let (model, states) = over_a_floor(&[ball("shot", -5.0, 0.6), ball("target", 0.0, 0.0)]);
        let travel = |body: usize| Vec3::x() * if body == 1 { 10.0 } else { 0.0 };
        let rows = Balls::new(&model.contact, &states, travel).rows(&[], 0.1, |_| [0.0; 2], None);
        assert_eq!(rows.len(), 1);
        // They touch where the shot is at (−0.8, 0.6), after it has closed 4.2 · 0.8 along that normal.
        assert!((rows[0].frame().row(0).transpose() - Vec3::new(-0.8, 0.6, 0.0)).norm() < 1e-12);
        assert!((rows[0].gap - 3.36).abs() < 1e-12);
    }
}
