//! Machine elements, feedback, the start and the probes, against closed forms.

#[path = "../stages/deck.rs"]
#[allow(dead_code)]
mod deck;
mod elements;
mod events;
mod feedback;
mod singular;
mod springs;
mod start;

/// A cart of mass 2 on a rail along x, whose joint has these further keys.
fn cart(keys: &str) -> String {
    format!(
        "rigid = [{{ name = 'cart', mass = 2, shape = {{ type = 'sphere', radius = 0.1 }} }}]
        joint = [{{ name = 'rail', type = 'prismatic', bodies = ['world', 'cart'], at = [0, 0, 0], axis = [1, 0, 0], {keys} }}]
        probe = [{{ name = 'rail', joint = 'rail' }}, {{ name = 'cart', body = 'cart' }}]\n"
    )
}

#[track_caller]
fn assert_within(value: f64, exact: f64, most: f64) {
    assert!((value - exact).abs() <= most, "{value} is not {exact} within {most}");
}
