//! Text on the plot: made safe for XML, cut to fit, and placed clear of other labels and of the points.

/// The font size of labels and of the legend, in pixels.
pub const FONT: f64 = 12.0;
/// The space kept clear around a point's centre.
const CLEARANCE: f64 = 6.0;

/// Text that is safe inside an XML element, with its estimated width at [`FONT`].
pub struct Text {
    pub xml: String,
    pub width: f64,
}

impl Text {
    /// Escapes `text`, and cuts it with an ellipsis once it is wider than `max_width`.
    pub fn new(text: &str, max_width: f64) -> Self {
        let mut xml = String::new();
        let mut width = 0.0;
        for c in text.chars().map(printable) {
            if width + char_width(c) > max_width {
                return Self { xml: xml + "…", width: width + FONT };
            }
            width += char_width(c);
            match c {
                '<' => xml.push_str("&lt;"),
                '>' => xml.push_str("&gt;"),
                '&' => xml.push_str("&amp;"),
                _ => xml.push(c),
            }
        }
        Self { xml, width }
    }
}

/// Replaces what XML forbids, and what would steer a terminal or reorder the text around it.
fn printable(c: char) -> char {
    match c {
        '\t' | '\n' | '\r' => ' ',
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    }
}

/// A generous guess, since the viewer picks the font.
fn char_width(c: char) -> f64 {
    FONT * match c {
        'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' | ' ' | '.' | ',' | ':' | '-' | '\'' => 0.4,
        'm' | 'w' | 'M' | 'W' | '@' | '%' | '\u{1100}'.. => 1.05,
        _ if c.is_lowercase() || c.is_numeric() => 0.64,
        _ => 0.8,
    }
}

/// A rectangle, as its centre and half its width and height.
#[derive(Clone, Copy)]
pub struct Area {
    pub centre: [f64; 2],
    pub half: [f64; 2],
}

impl Area {
    fn overlaps(&self, other: &Area) -> bool {
        (0..2).all(|axis| (self.centre[axis] - other.centre[axis]).abs() < self.half[axis] + other.half[axis])
    }

    fn contains(&self, other: &Area) -> bool {
        (0..2).all(|axis| (self.centre[axis] - other.centre[axis]).abs() <= self.half[axis] - other.half[axis])
    }

    /// The point of the rectangle that is nearest to `point`.
    pub fn nearest(&self, point: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| point[axis].max(self.centre[axis] - self.half[axis]).min(self.centre[axis] + self.half[axis]))
    }
}

/// For each point, the nearest free place in `frame` for its text; `None` if the text is empty or there is no room.
pub fn place(points: &[[f64; 2]], texts: &[Text], frame: Area) -> Vec<Option<Area>> {
    let mut taken: Vec<Area> = points.iter().map(|&centre| Area { centre, half: [CLEARANCE; 2] }).collect();
    let mut places = vec![None; points.len()];
    // Ring by ring for all labels, so that a label pushed far away never takes the place beside another point.
    for ring in 0..80 {
        let gap = CLEARANCE + 0.5 + 8.0 * f64::from(ring);
        for ((point, text), place) in points.iter().zip(texts).zip(&mut places) {
            if place.is_some() || text.xml.is_empty() {
                continue;
            }
            let half = [text.width / 2.0 + 1.0, FONT / 2.0 + 1.0];
            let sides =
                [0.0, 0.5, -0.5, 1.0, -1.0].into_iter().flat_map(|s| [[1.0, s], [-1.0, s], [s, -1.0], [s, 1.0]]);
            *place = sides
                .map(|side| Area { centre: [0, 1].map(|axis| point[axis] + side[axis] * (gap + half[axis])), half })
                .find(|area| frame.contains(area) && !taken.iter().any(|other| other.overlaps(area)));
            taken.extend(*place);
        }
    }
    places
}
