//! How far the energy of jointed bodies may rise in a swing at a fixed step, from their masses, loads and velocities.
//!
//! A fixed step keeps a modified energy (Hairer, Lubich and Wanner, 2006, IX.3). At θ = 1, a step changes the true one by
//! −½ h f·Δv + ½ P·(v + v⁺), where f is gravity and the loads, and P the joints' impulse. The last term sums to at most
//! ¼ |P| |Δv|, with |P| ≤ m |Δv| + h |f|. At θ = ½ it oscillates by about m (h g)²/12.

use crate::scene::G;
use flexcone_support::Vec3;

pub struct Swinging {
    pub mass: f64,
    pub velocity: Vec3,
    /// The numbers of its `[[load]]`, in their order, if it has one.
    pub load: Option<[f64; 9]>,
}

impl Swinging {
    fn force(&self, time: f64) -> Vec3 {
        let load = self.load.map_or(Vec3::zeros(), |[x, period, y, _, _, peak, z, end, _]| {
            Vec3::new(x * (time / period).sin(), y, z * (time / peak).min((end - time) / (end - peak)).max(0.0))
        });
        load - Vec3::z() * (self.mass * G)
    }
}

pub fn load(deck: &str, body: &str) -> Option<[f64; 9]> {
    let line = deck.split(&format!("[[load]]\nbody = '{body}'\n")).nth(1)?.lines().next()?;
    let numbers = line.split([' ', ',', '[', ']', '\'', ')']).filter_map(|word| word.parse().ok());
    Some(numbers.collect::<Vec<f64>>().try_into().unwrap())
}

pub struct Swing {
    bodies: Vec<Swinging>,
    /// The largest sum of −½ h f·Δv over the latest steps.
    first_order: f64,
}

impl Swing {
    pub fn new(bodies: Vec<Swinging>) -> Self {
        Self { bodies, first_order: 0.0 }
    }

    /// Takes a step of θ = 1 to `time`. Returns the most that the energy can be above its least.
    pub fn rise(&mut self, velocities: impl Iterator<Item = Vec3>, time: f64, h: f64, is_least: bool) -> f64 {
        let (mut first_order, mut second_order) = (self.first_order, 0.0);
        for (body, velocity) in self.bodies.iter_mut().zip(velocities) {
            let (impulse, change) = (body.force(time) * h, velocity - std::mem::replace(&mut body.velocity, velocity));
            first_order -= impulse.dot(&change) / 2.0;
            second_order += change.norm() * (body.mass * change.norm() + impulse.norm()) / 4.0;
        }
        self.first_order = if is_least { 0.0 } else { first_order.max(0.0) };
        self.first_order + second_order
    }
}

/// The method itself, on a point at the end of a rod: v⁺ = v + h g − λ x, with |x + h v⁺| = |x|.
#[test]
fn the_bound_holds_the_exact_method_and_is_not_twice_too_wide() {
    for (h, length, speed) in
        [(0.04, 0.4, 0.9), (0.05, 0.9, 1.6), (0.02, 0.3, 3.0), (0.05, 1.0, 0.0), (0.005, 1.0, 1.0)]
    {
        let (mut x, mut velocity) = (Vec3::x() * length, Vec3::z() * -speed);
        let mut swing = Swing::new(vec![Swinging { mass: 1.0, velocity, load: None }]);
        let (mut least, mut highest, mut widest) = (velocity.norm_squared() / 2.0, 0.0_f64, 0.0_f64);
        for _ in 0..1000 {
            let free = x + (velocity - Vec3::z() * (h * G)) * h;
            let (along, square) = (free.dot(&x), x.norm_squared());
            let back = (along - (along * along - square * (free.norm_squared() - square)).sqrt()) / square;
            velocity = (free - x * back - x) / h;
            x += velocity * h;
            let energy = velocity.norm_squared() / 2.0 + G * x.z;
            let bound = swing.rise([velocity].into_iter(), 0.0, h, energy < least);
            least = least.min(energy);
            assert!(energy - least <= bound + 1e-3 * G * length, "{h} {length}: {} > {bound}", energy - least);
            (highest, widest) = (highest.max(energy - least), widest.max(bound));
        }
        assert!(widest < 2.0 * highest, "{h} {length}: {widest} against {highest}");
    }
}
