//! Draws a projection as an SVG scatter plot: axes, points, labels and legend.

use super::colours::{self, Entry, Look, Shape};
use super::labels::{self, Area, FONT, Text};
use super::pca::{Projection, project};
use super::points::Point;
use crate::Result;
use crate::vectors::rows::Rows;

const LEFT: f64 = 84.0;
const RIGHT: f64 = 844.0;
const TOP: f64 = 62.0;
const BOTTOM: f64 = 642.0;
/// The most points that get labels.
const MAX_LABELS: usize = 60;
const LABEL_WIDTH: f64 = 150.0;
const LEGEND_WIDTH: f64 = 260.0;
const INK: &str = "#222222";
const FAINT: &str = "#666666";

/// Draws `points`, normally those of [`sample_rows`](super::sample_rows), as an SVG document.
///
/// Any text is safe in `title`, in `legend_title` and in the points.
///
/// ```
/// use jsonvec::analysis::plot::{Point, plot};
///
/// let rows = ndarray::array![[1.0, 0.0], [0.0, 1.0]];
/// let points = [0, 1].map(|row| Point { row, colour: None, label: format!("row {row}") });
/// assert!(plot(&rows, &points, "Two rows", "")?.contains(">row 1<"));
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub fn plot(rows: &dyn Rows, points: &[Point], title: &str, legend_title: &str) -> Result<String> {
    rows.verify()?;
    let chosen: Vec<usize> = points.iter().map(|point| point.row).collect();
    Ok(draw(&project(rows, &chosen)?, points, rows.count(), title, legend_title))
}

/// The whole document. `points` and the projection's coordinates correspond, and are a sample of `rows` rows.
fn draw(projection: &Projection, points: &[Point], rows: usize, title: &str, legend_title: &str) -> String {
    let scales = [Scale::new(projection, 0, LEFT, RIGHT), Scale::new(projection, 1, BOTTOM, TOP)];
    let pixels: Vec<_> =
        projection.coordinates.iter().map(|p| [scales[0].pixel(p[0]), scales[1].pixel(p[1])]).collect();
    let (looks, legend) = colours::assign(&points.iter().map(|point| point.colour.as_deref()).collect::<Vec<_>>());

    let width = RIGHT + if legend.is_empty() { 30.0 } else { LEGEND_WIDTH };
    let height = BOTTOM + 58.0;
    let mut svg = Svg(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"{FONT}\">\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"white\"/>\n"
    ));
    svg.text([LEFT, 24.0], INK, r#"font-size="17" font-weight="bold""#, &Text::new(title, 480.0).xml);
    let subtitle = match points.len() {
        shown if shown < rows => format!("{shown} of {rows} rows"),
        1 => "1 row".into(),
        shown => format!("{shown} rows"),
    };
    svg.text([LEFT, 45.0], FAINT, "", &subtitle);
    svg.axes(&scales, projection.explained);
    if points.len() <= MAX_LABELS {
        svg.labels(&pixels, points);
    }
    svg.points(&pixels, &looks);
    if !legend.is_empty() {
        svg.legend(legend_title, &legend);
    }
    svg.0 + "</svg>\n"
}

/// Maps one component to pixels, with a margin around the points.
struct Scale {
    low: f64,
    high: f64,
    from: f64,
    to: f64,
}

impl Scale {
    fn new(projection: &Projection, axis: usize, from: f64, to: f64) -> Self {
        // The coordinates are centred, so their range always includes zero.
        let values = projection.coordinates.iter().map(|point| point[axis]);
        let (low, high) = values.fold((0.0, 0.0), |(low, high), x| (x.min(low), x.max(high)));
        let margin = if high > low { 0.07 * (high - low) } else { 1.0 };
        Self { low: low - margin, high: high + margin, from, to }
    }

    fn pixel(&self, value: f64) -> f64 {
        self.from + (value - self.low) / (self.high - self.low) * (self.to - self.from)
    }

    /// The pixel and text of each multiple of a round step: 1, 2 or 5 times a power of ten.
    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let least = (self.high - self.low) / 9.0;
        let exponent = least.log10().floor() as i32;
        let digit = [1, 2, 5].into_iter().find(|&digit| f64::from(digit) * 10f64.powi(exponent) >= least);
        let (digit, exponent) = digit.map_or((1, exponent + 1), |digit| (digit, exponent));
        let step = f64::from(digit) * 10f64.powi(exponent);
        ((self.low / step).ceil() as i32..=(self.high / step).floor() as i32).map(move |index| {
            let value = f64::from(index) * step;
            let text = match exponent {
                _ if index == 0 => "0".into(),
                -3..=3 => format!("{value:.*}", (-exponent).max(0) as usize),
                _ => format!("{}e{exponent}", index * digit),
            };
            (self.pixel(value), text)
        })
    }
}

struct Svg(String);

impl Svg {
    /// Writes escaped text, centred vertically on its position.
    fn text(&mut self, [x, y]: [f64; 2], fill: &str, attributes: &str, xml: &str) {
        self.0 +=
            &format!("<text x=\"{x:.1}\" y=\"{:.1}\" fill=\"{fill}\" {attributes}>{xml}</text>\n", y + FONT / 3.0);
    }

    fn line(&mut self, [x1, y1]: [f64; 2], [x2, y2]: [f64; 2], stroke: &str) {
        self.0 += &format!("<path d=\"M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}\" stroke=\"{stroke}\"/>\n");
    }

    fn marker(&mut self, [x, y]: [f64; 2], look: Look, radius: f64) {
        let polygon = |corners: &[(f64, f64)]| {
            let corners = corners.iter().map(|(dx, dy)| format!("{:.1},{:.1}", x + dx * radius, y + dy * radius));
            format!("polygon points=\"{}\"", corners.collect::<Vec<_>>().join(" "))
        };
        let element = match look.shape {
            Shape::Circle => format!("circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius}\""),
            Shape::Triangle => polygon(&[(0.0, -1.25), (1.2, 0.9), (-1.2, 0.9)]),
            Shape::Square => polygon(&[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)]),
            Shape::Diamond => polygon(&[(0.0, -1.2), (1.2, 0.0), (0.0, 1.2), (-1.2, 0.0)]),
        };
        self.0 += &format!("<{element} fill=\"#{:06x}\"/>\n", look.rgb);
    }

    fn axes(&mut self, scales: &[Scale; 2], explained: [f64; 2]) {
        const CENTRED: &str = r#"text-anchor="middle""#;
        for (x, text) in scales[0].ticks() {
            self.line([x, TOP], [x, BOTTOM], "#eeeeee");
            self.text([x, BOTTOM + 14.0], FAINT, CENTRED, &text);
        }
        for (y, text) in scales[1].ticks() {
            self.line([LEFT, y], [RIGHT, y], "#eeeeee");
            self.text([LEFT - 8.0, y], FAINT, r#"text-anchor="end""#, &text);
        }
        self.line([LEFT, TOP], [LEFT, BOTTOM], "#999999");
        self.line([LEFT, BOTTOM], [RIGHT, BOTTOM], "#999999");
        let name = |axis: usize| format!("Component {} ({:.1}% of variance)", axis + 1, 100.0 * explained[axis]);
        self.text([(LEFT + RIGHT) / 2.0, BOTTOM + 38.0], INK, CENTRED, &name(0));
        self.text([-(TOP + BOTTOM) / 2.0, 20.0], INK, &format!("{CENTRED} transform=\"rotate(-90)\""), &name(1));
    }

    fn points(&mut self, pixels: &[[f64; 2]], looks: &[Look]) {
        let (radius, opacity) = match pixels.len() {
            0..=MAX_LABELS => (5.0, 0.9),
            count if count <= 1000 => (3.5, 0.75),
            _ => (2.5, 0.6),
        };
        // A scrambled order keeps the last class of a sorted file from covering the others.
        let mut order: Vec<usize> = (0..pixels.len()).collect();
        order.sort_by_key(|&index| (!looks[index].is_grey(), index.reverse_bits()));
        self.0 += &format!("<g fill-opacity=\"{opacity}\">\n");
        order.into_iter().for_each(|index| self.marker(pixels[index], looks[index], radius));
        self.0 += "</g>\n";
    }

    fn labels(&mut self, pixels: &[[f64; 2]], points: &[Point]) {
        let texts: Vec<Text> = points.iter().map(|point| Text::new(&point.label, LABEL_WIDTH)).collect();
        let half = [(RIGHT - LEFT) / 2.0, (BOTTOM - TOP) / 2.0];
        let places = labels::place(pixels, &texts, Area { centre: [LEFT + half[0], TOP + half[1]], half });
        let placed = || places.iter().enumerate().filter_map(|(index, &area)| Some((index, area?)));
        // A label that had to move away is tied to its point. The lines come first, so that none crosses out a label.
        for (index, area) in placed() {
            let point = pixels[index];
            let end = area.nearest(point);
            if (end[0] - point[0]).hypot(end[1] - point[1]) > 10.0 {
                self.line(point, end, "#c4c4c4");
            }
        }
        for (index, area) in placed() {
            let point = pixels[index];
            // The width is an estimate, so the text is anchored at the side that faces its point.
            let (x, anchor) = match area.nearest(point)[0] {
                x if x > point[0] => (x + 1.0, "start"),
                x if x < point[0] => (x - 1.0, "end"),
                _ => (area.centre[0], "middle"),
            };
            self.text([x, area.centre[1]], INK, &format!("text-anchor=\"{anchor}\""), &texts[index].xml);
        }
    }

    fn legend(&mut self, title: &str, entries: &[Entry]) {
        let x = RIGHT + 24.0;
        let top = TOP + 6.0;
        self.text([x, top], INK, r#"font-weight="bold""#, &Text::new(title, LEGEND_WIDTH - 70.0).xml);
        for (index, entry) in entries.iter().enumerate() {
            let y = top + 24.0 + 21.0 * index as f64;
            self.marker([x + 6.0, y], entry.look, 5.5);
            let count = entry.count.filter(|&count| count > 1);
            let count =
                count.map_or(String::new(), |count| format!("<tspan dx=\"5\" fill=\"{FAINT}\">({count})</tspan>"));
            self.text([x + 20.0, y], INK, "", &(Text::new(&entry.text, LABEL_WIDTH).xml + &count));
        }
    }
}
