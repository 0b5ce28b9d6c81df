//! The rules of a page: straight lines, however they were drawn, and the edges at which its shading changes.

use hayro_interpret::kurbo::{Affine, BezPath, PathEl, Point, Rect, Shape};

/// In points. A thinner rectangle is a line, and lines that come this close meet.
pub const TOLERANCE: f64 = 2.5;
/// Pieces of one line are this well aligned, in points.
const ALIGNMENT: f64 = 1.0;
/// A smaller curve is a bullet, a tick or a rounded corner, in points.
const MIN_CURVE_SIZE: f64 = 16.0;
/// A page with more of these is a map or a plot, and comparing them all would be slow.
const MAX_FILLS: usize = 3000;
const MAX_RULES: usize = 1000;

type Color = [u8; 4];
const PAPER: Color = [255; 4];

#[derive(Default)]
pub struct Shapes {
    /// Rectangles with no width, or no height.
    lines: Vec<Rect>,
    fills: Vec<(Rect, Color)>,
    curves: Vec<Rect>,
}

/// A horizontal rule lies `at` some y and reaches `from` one x `to` another; a vertical one the other way round.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub at: f64,
    pub from: f64,
    pub to: f64,
}

impl Rule {
    pub fn covers(&self, position: f64) -> bool {
        (self.from..=self.to).contains(&position)
    }

    pub fn reaches(&self, position: f64) -> bool {
        (self.from - TOLERANCE..=self.to + TOLERANCE).contains(&position)
    }

    pub fn length(&self) -> f64 {
        self.to - self.from
    }
}

/// Each list is in the order of `at`.
#[derive(Default)]
pub struct Rules {
    pub horizontal: Vec<Rule>,
    pub vertical: Vec<Rule>,
    /// The bounds of what is neither: the mark of a figure.
    pub curves: Vec<Rect>,
}

impl Shapes {
    pub fn stroke(&mut self, path: &BezPath, transform: Affine) {
        for part in subpaths(path) {
            let mut slanted: Option<Rect> = None;
            for segment in part.path_segments(0.0) {
                let bounds = transform.transform_rect_bbox(segment.bounding_box());
                if bounds.size().min_side() < ALIGNMENT {
                    self.lines.push(bounds);
                } else {
                    slanted = Some(slanted.map_or(bounds, |others| others.union(bounds)));
                }
            }
            self.curves.extend(slanted.filter(|bounds| bounds.size().max_side() > MIN_CURVE_SIZE));
        }
    }

    pub fn fill(&mut self, path: &BezPath, transform: Affine, color: Color) {
        for part in subpaths(path) {
            let outline = part.bounding_box();
            let bounds = transform.transform_rect_bbox(outline);
            if bounds.size().min_side() <= TOLERANCE {
                self.lines.push(bounds);
            } else if part.area().abs() > 0.95 * outline.area() || is_open_rectangle(part, outline) {
                self.fills.push((bounds, color));
            } else if bounds.size().min_side() > MIN_CURVE_SIZE {
                self.curves.push(bounds);
            }
        }
    }

    /// Some programs draw a rule as a stretched pixel.
    pub fn image(&mut self, bounds: Rect) {
        if bounds.size().min_side() <= TOLERANCE {
            self.lines.push(bounds);
        }
    }

    /// As text that is rotated by so many quarter turns sees them.
    pub fn rules(&self, turns: u8) -> Rules {
        let rotation = Affine::rotate(-f64::from(turns) * std::f64::consts::FRAC_PI_2);
        let mut horizontal = Vec::new();
        let mut vertical = Vec::new();
        for line in self.lines.iter().copied().chain(self.visible_edges()).filter(|line| line.is_finite()) {
            let line = rotation.transform_rect_bbox(line);
            if line.width() > line.height() {
                horizontal.push(Rule { at: line.center().y, from: line.x0, to: line.x1 });
            } else {
                vertical.push(Rule { at: line.center().x, from: line.y0, to: line.y1 });
            }
        }
        let curves = self.curves.iter().map(|&curve| rotation.transform_rect_bbox(curve)).collect();
        Rules { horizontal: joined(horizontal), vertical: joined(vertical), curves }
    }

    /// A word processor shades a cell, and then each line in it again: only edges between two colours show.
    fn visible_edges(&self) -> impl Iterator<Item = Rect> {
        let fills = if self.fills.len() > MAX_FILLS { &[] } else { &self.fills[..] };
        let color_at = |x, y| {
            fills.iter().rev().find(|(area, _)| area.contains(Point::new(x, y))).map_or(PAPER, |&(_, color)| color)
        };
        let edges = fills.iter().flat_map(|&(Rect { x0, y0, x1, y1 }, _)| {
            [Rect::new(x0, y0, x1, y0), Rect::new(x0, y1, x1, y1), Rect::new(x0, y0, x0, y1), Rect::new(x1, y0, x1, y1)]
        });
        edges.filter(move |edge| {
            let Point { x, y } = edge.center();
            color_at(x - 0.4, y - 0.4) != color_at(x + 0.4, y + 0.4)
        })
    }
}

impl Rules {
    /// Those that touch `area`.
    pub fn within(&self, area: Rect) -> Rules {
        let area = area.inflate(TOLERANCE, TOLERANCE);
        let select = |rules: &[Rule], (first, last): (f64, f64), (from, to): (f64, f64)| {
            let touches = |rule: &&Rule| (first..=last).contains(&rule.at) && rule.to > from && rule.from < to;
            rules.iter().filter(touches).copied().collect()
        };
        let overlaps = |curve: &Rect| curve.intersect(area).area() > 0.3 * curve.area().min(area.area());
        Rules {
            horizontal: select(&self.horizontal, (area.y0, area.y1), (area.x0, area.x1)),
            vertical: select(&self.vertical, (area.x0, area.x1), (area.y0, area.y1)),
            curves: self.curves.iter().filter(|curve| overlaps(curve)).copied().collect(),
        }
    }
}

fn subpaths(path: &BezPath) -> impl Iterator<Item = &[PathEl]> {
    let parts = path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)));
    parts.filter(|part| matches!(part, [PathEl::MoveTo(_), _, ..]))
}

/// Filling closes a path, but its area is that of a closed one only if it says so.
fn is_open_rectangle(part: &[PathEl], bounds: Rect) -> bool {
    let is_corner =
        |point: Point| [bounds.x0, bounds.x1].contains(&point.x) && [bounds.y0, bounds.y1].contains(&point.y);
    part.len() == 4 && part.iter().all(|element| element.end_point().is_some_and(is_corner))
}

/// Whole lines from their pieces.
fn joined(mut pieces: Vec<Rule>) -> Vec<Rule> {
    pieces.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut rules: Vec<Rule> = Vec::new();
    for aligned in pieces.chunk_by_mut(|a, b| b.at - a.at < ALIGNMENT) {
        aligned.sort_by(|a, b| a.from.total_cmp(&b.from));
        let start = rules.len();
        for piece in aligned {
            match rules[start..].last_mut() {
                Some(last) if piece.from - last.to <= TOLERANCE => last.to = last.to.max(piece.to),
                _ => rules.push(*piece),
            }
        }
    }
    rules.retain(|rule| rule.length() > 2.0 * TOLERANCE);
    rules.sort_by(|a, b| a.at.total_cmp(&b.at));
    if rules.len() > MAX_RULES { Vec::new() } else { rules }
}
