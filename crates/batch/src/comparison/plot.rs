//! Line plots as SVG.

use flexcone_io::WriteError;
use flexcone_io::disk::writing;
use plotters::prelude::*;
use std::io;
use std::ops::Range;
use std::path::Path;

/// The colours of Okabe and Ito (2008), less their yellow. Later curves repeat them with dashes.
const COLOURS: [(u8, u8, u8); 7] =
    [(0, 0, 0), (213, 94, 0), (0, 114, 178), (0, 158, 115), (230, 159, 0), (204, 121, 167), (86, 180, 233)];
const CHART_WIDTH: u32 = 640;
const CHART_HEIGHT: u32 = 440;
/// The legend's width, and the height of one of its lines.
const LEGEND_WIDTH: u32 = 230;
const LEGEND_LINE: u32 = 20;
const FONT: &str = "sans-serif";

#[derive(Clone, Copy)]
pub enum Axis<'a> {
    Log(&'a str),
    /// From zero to one.
    Fraction(&'a str),
}

pub struct Curve {
    pub name: String,
    pub points: Vec<(f64, f64)>,
}

pub struct Plot<'a> {
    pub title: &'a str,
    pub x: Axis<'a>,
    pub y: Axis<'a>,
    pub curves: Vec<Curve>,
}

impl Axis<'_> {
    fn place(self, value: f64) -> f64 {
        if let Self::Log(_) = self { value.log10() } else { value }
    }

    /// Whole decades around the places.
    fn range(self, places: impl Iterator<Item = f64> + Clone) -> Range<f64> {
        let (low, high) = (places.clone().reduce(f64::min).unwrap_or(0.0), places.reduce(f64::max).unwrap_or(0.0));
        if let Self::Log(_) = self { low.floor()..high.ceil().max(low.floor() + 1.0) } else { 0.0..1.02 }
    }

    /// No more ticks than decades, so that each falls on one.
    fn ticks(self, range: &Range<f64>) -> usize {
        if let Self::Log(_) = self { ((range.end - range.start) as usize + 1).min(10) } else { 6 }
    }

    fn tick(self, place: f64) -> String {
        match self {
            Self::Log(_) if (0.0..=3.0).contains(&place) => format!("{:.0}", 10_f64.powf(place)),
            Self::Log(_) => format!("1e{place:.0}"),
            Self::Fraction(_) => format!("{place:.1}"),
        }
    }
}

impl Plot<'_> {
    pub fn write(&self, path: &Path) -> Result<(), WriteError> {
        let mut svg = String::new();
        writing(path, |path| self.draw(&mut svg).map_err(io::Error::other).and_then(|()| std::fs::write(path, &svg)))
    }

    fn draw(&self, svg: &mut String) -> Result<(), DrawingAreaErrorKind<io::Error>> {
        let place =
            |&(x, y): &(f64, f64)| Some((self.x.place(x), self.y.place(y))).filter(|(x, y)| (x + y).is_finite());
        let curves: Vec<Vec<_>> =
            self.curves.iter().map(|curve| curve.points.iter().filter_map(place).collect()).collect();
        let points = || curves.iter().flatten();
        let (x_range, y_range) = (self.x.range(points().map(|at| at.0)), self.y.range(points().map(|at| at.1)));
        let height = CHART_HEIGHT.max(LEGEND_LINE * (curves.len() as u32 + 3));
        let page = SVGBackend::with_string(svg, (CHART_WIDTH + LEGEND_WIDTH, height)).into_drawing_area();
        page.fill(&WHITE)?;
        let (left, legend) = page.split_horizontally(CHART_WIDTH);
        let mut chart = ChartBuilder::on(&left)
            .caption(self.title, (FONT, 20))
            .margin(16)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(x_range.clone(), y_range.clone())?;
        let [Axis::Log(x_label) | Axis::Fraction(x_label), Axis::Log(y_label) | Axis::Fraction(y_label)] =
            [self.x, self.y];
        chart
            .configure_mesh()
            .max_light_lines(0)
            .label_style((FONT, 16))
            .x_desc(x_label)
            .y_desc(y_label)
            .x_labels(self.x.ticks(&x_range))
            .y_labels(self.y.ticks(&y_range))
            .x_label_formatter(&|&place| self.x.tick(place))
            .y_label_formatter(&|&place| self.y.tick(place))
            .draw()?;
        for (index, (curve, points)) in self.curves.iter().zip(curves).enumerate() {
            let ((red, green, blue), round) = (COLOURS[index % COLOURS.len()], (index / COLOURS.len()) as u32);
            let (style, dash) = (RGBColor(red, green, blue).stroke_width(2), 2 + 12 / round.max(1));
            let level = (LEGEND_LINE * (index as u32 + 2)) as i32;
            let sample = vec![(0, level), (32, level)];
            chart.draw_series(points.last().map(|&end| Circle::new(end, 2, style.filled())))?;
            if round == 0 {
                chart.draw_series(LineSeries::new(points, style))?;
                legend.draw(&PathElement::new(sample, style))?;
            } else {
                chart.draw_series(DashedLineSeries::new(points, dash, 4, style))?;
                legend.draw(&plotters::element::DashedPathElement::new(sample, dash, 4, style))?;
            }
            legend.draw(&Text::new(curve.name.as_str(), (38, level - 6), (FONT, 16)))?;
        }
        page.present()
    }
}
