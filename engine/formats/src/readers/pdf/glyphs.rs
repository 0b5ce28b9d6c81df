//! Gathers the glyphs that a page draws into fragments: stretches of one line with no wide gap.

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, SoftMask, TransformExt, interpret_page,
};
use unicode_normalization::UnicodeNormalization;

/// Glyphs are drawn on a grid of this many units to the em.
const EM: f64 = 1000.0;
/// Gaps, in ems: wider than kerning, and wider than any space in justified text.
pub const WORD_GAP: f64 = 0.15;
pub const COLUMN_GAP: f64 = 0.9;

/// Positions are measured along and across the text's own direction, with `y` growing from line to line.
#[derive(Clone, Debug)]
pub struct Fragment {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub y: f64,
    pub size: f64,
    /// How many quarter turns the text is rotated by.
    pub turns: i8,
}

pub fn fragments<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Vec<Fragment> {
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform = page.initial_transform(true).to_kurbo();
    let mut context = Context::new(transform, bounds, cache, page.xref(), InterpreterSettings::default());
    let mut collector = Collector::default();
    interpret_page(page, &mut context, &mut collector);
    collector.fragments
}

#[derive(Default)]
struct Collector {
    fragments: Vec<Fragment>,
    /// A space was drawn since the last visible glyph.
    after_space: bool,
}

impl Collector {
    fn glyph(&mut self, text: &str, transform: Affine, advance: f64) {
        if text.trim().is_empty() {
            self.after_space = true;
            return;
        }
        let origin = transform * Point::ZERO;
        let (along, up) = (transform * Point::new(EM, 0.0) - origin, transform * Point::new(0.0, EM) - origin);
        let turns = (along.atan2() / std::f64::consts::FRAC_PI_2).round();
        let axis = Vec2::from_angle(turns * std::f64::consts::FRAC_PI_2);
        let (left, y, size) = (origin.to_vec2().dot(axis), axis.cross(origin.to_vec2()), up.hypot());
        let (right, turns) = (left + along.hypot() * advance / EM, (turns as i8).rem_euclid(4));
        if !(left + right + y + size).is_finite() {
            return;
        }
        let after_space = std::mem::take(&mut self.after_space);
        match self.fragments.last_mut() {
            Some(last)
                if last.turns == turns
                    && (y - last.y).abs() < 0.5 * size.max(last.size)
                    && (-size..COLUMN_GAP * size.max(last.size)).contains(&(left - last.right)) =>
            {
                if after_space || left - last.right > WORD_GAP * size {
                    last.text.push(' ');
                }
                // A bullet or a raised mark does not set the line's size.
                if size > last.size && last.text.len() < 6 {
                    (last.size, last.y) = (size, y);
                }
                last.text.push_str(text);
                last.right = last.right.max(right);
            }
            _ => self.fragments.push(Fragment { text: text.to_owned(), left, right, y, size, turns }),
        }
    }
}

impl Device<'_> for Collector {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, _: &DrawMode) {
        let mut text = String::new();
        for glyph in run.glyphs() {
            text.clear();
            match glyph.as_unicode() {
                // Ligatures, and the joined forms of Arabic letters.
                Some(BfString::Char(c @ '\u{fb00}'..='\u{fefc}')) => text.extend(c.nfkc()),
                // The bullets of the Symbol and Wingdings fonts.
                Some(BfString::Char('\u{f0b7}' | '\u{f0a7}')) => text.push('•'),
                Some(BfString::Char('\u{ad}')) => text.push('-'),
                Some(BfString::Char(c)) => text.push(c),
                Some(BfString::String(string)) => text.push_str(&string),
                None => {}
            }
            let advance = match &**glyph {
                Glyph::Outline(outline) => outline.advance_width(),
                Glyph::Type3(drawn) => drawn.advance_width(),
            };
            self.glyph(&text, props.transform * glyph.transform(), advance.map_or(EM / 2.0, f64::from));
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'_, '_>, _: ImageDrawProps<'_>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'_>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_transparency_group(&mut self) {}
}
