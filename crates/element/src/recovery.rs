//! Stress at nodes: extrapolated from each element's points, and averaged by volume within one material.

use crate::{Continuum, Deformation, Mat3};

/// The places that have a stress of their own: each node in its first material, and then each node once more for
/// every further material that meets there.
#[derive(Debug)]
pub struct Recovery {
    /// The node and material of each, sorted before and after `nodes`.
    places: Vec<(usize, usize)>,
    nodes: usize,
}

impl Recovery {
    pub fn new(continuum: &Continuum) -> Self {
        let (nodes, mut places, mut further) = (continuum.rows.len(), Vec::new(), Vec::new());
        for node in 0..nodes {
            let mut around: Vec<(usize, usize)> =
                continuum.materials_at(node).map(|material| (node, material)).collect();
            around.sort_unstable();
            around.dedup();
            places.push(around[0]);
            further.extend_from_slice(&around[1..]);
        }
        places.append(&mut further);
        Self { places, nodes }
    }

    /// The node at each place.
    pub fn nodes(&self) -> impl Iterator<Item = usize> {
        self.places.iter().map(|&(node, _)| node)
    }

    /// The places of an element's nodes.
    pub fn element(&self, continuum: &Continuum, element: usize) -> impl Iterator<Item = usize> {
        let material = continuum.assignment[element];
        let place = move |&node: &usize| {
            self.places[self.nodes..].binary_search(&(node, material)).map_or(node, |further| self.nodes + further)
        };
        continuum.elements.nodes(element).iter().map(place)
    }

    /// The elastic Cauchy stress at each place.
    pub fn stresses(&self, continuum: &Continuum, deformations: &[Deformation]) -> Vec<Mat3> {
        let at_points = continuum.by_point(|point| deformations[point].cauchy(continuum.material(point)));
        self.places.iter().map(|&place| averaged(continuum, place, |point| at_points[point])).collect()
    }

    /// The same inside an element, where its nodes have these weights.
    pub fn stress_at(continuum: &Continuum, deformations: &[Deformation], element: usize, weights: &[f64]) -> Mat3 {
        let at_point = |point: usize| deformations[point].cauchy(continuum.material(point));
        let nodes = continuum.elements.nodes(element).iter().zip(weights);
        nodes
            .map(|(&node, &weight)| averaged(continuum, (node, continuum.assignment[element]), at_point) * weight)
            .sum()
    }
}

fn averaged(continuum: &Continuum, (node, material): (usize, usize), at_point: impl Fn(usize) -> Mat3) -> Mat3 {
    let (mut sum, mut total) = (Mat3::zeros(), 0.0);
    for &(element, place) in &continuum.rows[node].incidences {
        if continuum.assignment[element] != material {
            continue;
        }
        let points = continuum.elements.points_of(element);
        let volume: f64 = continuum.elements.volumes[points.clone()].iter().sum();
        let weighted = |(at, point)| at_point(point) * (continuum.elements.cell.extrapolation)(place, at);
        let stress: Mat3 = points.enumerate().map(weighted).sum();
        (sum, total) = (sum + stress * volume, total + volume);
    }
    sum / total
}
