//! Performance profiles (Dolan and Moré, 2002).

use super::Curve;

/// Each method's costs over the least on each problem, in rising order. A failure is infinite.
pub(super) fn ratios(costs: &[(String, Vec<f64>)]) -> Vec<(&str, Vec<f64>)> {
    let least = |problem: usize| costs.iter().map(|(_, costs)| costs[problem]).fold(f64::MAX, f64::min);
    let sorted = |costs: &[f64]| {
        let ratio = |(problem, &cost): (usize, &f64)| if cost == least(problem) { 1.0 } else { cost / least(problem) };
        let mut ratios: Vec<f64> = costs.iter().enumerate().map(ratio).collect();
        ratios.sort_by(f64::total_cmp);
        ratios
    };
    costs.iter().map(|(method, costs)| (method.as_str(), sorted(costs))).collect()
}

/// The fraction of the problems whose ratio is at most τ, as a staircase in τ.
pub(super) fn profile(ratios: &[(&str, Vec<f64>)]) -> Vec<Curve> {
    let finite = |ratios: &[f64]| ratios.partition_point(|ratio| ratio.is_finite());
    let end =
        ratios.iter().flat_map(|(_, ratios)| &ratios[..finite(ratios)]).fold(5.0, |end, &ratio| ratio.max(end)) * 2.0;
    let curve = |(method, ratios): &(&str, Vec<f64>)| {
        let fraction = |count: usize| count as f64 / ratios.len() as f64;
        let (fastest, solved) = (ratios.partition_point(|&ratio| ratio <= 1.0), finite(ratios));
        let stairs = (fastest..solved).flat_map(|at| [(ratios[at], fraction(at)), (ratios[at], fraction(at + 1))]);
        let points = [(1.0, fraction(fastest))].into_iter().chain(stairs).chain([(end, fraction(solved))]);
        Curve { name: method.to_string(), points: points.collect() }
    };
    ratios.iter().map(curve).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_counts_wins_at_one_and_failures_never() {
        let never = f64::INFINITY;
        let costs = [("a".into(), vec![1.0, 8.0, never, never]), ("b".into(), vec![3.0, 2.0, 5.0, never])];
        let curves = profile(&ratios(&costs));
        assert_eq!(curves[0].points, [(1.0, 0.25), (4.0, 0.25), (4.0, 0.5), (10.0, 0.5)]);
        assert_eq!(curves[1].points, [(1.0, 0.5), (3.0, 0.5), (3.0, 0.75), (10.0, 0.75)]);
    }
}
