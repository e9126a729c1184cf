//! Contact: finding it, turning it into rows, and checking a solved motion against it.

mod balls;
mod law;
mod model;
mod row;
mod rows;
mod scale;
mod search;
mod touch;

pub use balls::{Balls, Role};
pub use law::{Interface, Override, Sides, Stabilization};
pub use model::ContactModel;
pub use row::{Rates, Row};
pub use rows::{Rows, Verdict};
pub use scale::Scale;
pub use search::{Neighbours, Path, Survey, candidates, survey, survey_at_rest};
pub use touch::Touch;

/// Two bodies, the lower index first, or one solid twice.
pub type Pair = [usize; 2];

/// The items of a sorted list that belong to one pair.
fn span<T>(items: &[T], pair: Pair, pair_of: impl Fn(&T) -> Pair) -> std::ops::Range<usize> {
    let start = items.partition_point(|item| pair_of(item) < pair);
    start..start + items[start..].iter().take_while(|item| pair_of(item) == pair).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::body::{Instants, Pose};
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
            let (model, poses) = over_a_floor(&[cube("lower", 0.505), cube("upper", 1.515)]);
            let velocities: Vec<_> = poses.iter().map(Pose::velocities).collect();
            let moved = |(body, pose): (usize, &Pose)| {
                pose.drifted(&model.bodies[body].form, 1e-7, false, pose.free_turn(1e-7 * f64::from(body > 0), 1e-3))
            };
            let later: Vec<Pose> = poses
                .iter()
                .enumerate()
                .map(|(body, pose)| if body == 0 { pose.clone() } else { moved((body, pose)) })
                .collect();
            let found = survey_at_rest(&model.contact, &poses, |_| 0.0).neighbours;
            assert_eq!(found.len(), 2);
            for (pair, contact) in
                found.iter().flat_map(|near| near.proximity.contacts.iter().map(|contact| (near.pair, contact)))
            {
                let row = Row::new(&model.contact, Instants::at_rest(&poses), pair, [contact; 2], 0.0);
                let [before, after] =
                    [&poses, &later].map(|poses| Collider::gap(pair.map(|body| &*poses[body].collider), contact));
                assert!((row.frame() * row.frame().transpose() - Mat3::identity()).norm() < 1e-14);
                assert!((row.velocity(&poses, |body| &velocities[body]).x - (after - before) / 1e-7).abs() < 1e-5);
            }
        }
    }

    #[test]
    fn a_ball_that_would_pass_through_another_is_held_at_their_first_touch() {
        let ball = |name: &str, x: f64, y: f64| json!({ "name": name, "mass": 1, "shape": { "type": "sphere", "radius": 0.5 }, "position": [x, y, 99] });
        let (model, poses) = over_a_floor(&[ball("shot", -5.0, 0.6), ball("target", 0.0, 0.0)]);
        let travel = |body: usize| Vec3::x() * if body == 1 { 10.0 } else { 0.0 };
        let rows = Balls::new(&model.contact, &poses, travel).rows(&[], 0.1, |_| [0.0; 2]);
        assert_eq!(rows.len(), 1);
        // They touch where the shot is at (−0.8, 0.6), after it has closed 4.2 · 0.8 along that normal.
        assert!(
            (rows[0].frame().row(0).transpose() - Vec3::new(-0.8, 0.6, 0.0)).norm() < 1e-12
                && (rows[0].slack - 3.36).abs() < 1e-12
        );
    }
}
