//! What a page draws: its words, and the shapes around them.

use hayro_interpret::font::{Glyph, GlyphRun, PositionedGlyph};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, Paint, SoftMask, TransformExt, interpret_page,
};
use rustc_hash::{FxBuildHasher, FxHashMap};
use unicode_normalization::{UnicodeNormalization, char::compose};

use super::fonts::Fonts;
use super::shapes::Shapes;
use super::words::{WORD_GAP, Word, is_right_to_left};

/// Glyphs are drawn on a grid of this many units to the em.
const EM: f64 = 1000.0;
/// About how many different glyphs a line has.
const USUAL_LETTERS: usize = 28;

#[derive(Default)]
pub struct Drawing {
    /// In the order in which they were drawn.
    pub words: Vec<Word>,
    pub shapes: Shapes,
    pub has_image: bool,
    pub height: f64,
}

pub fn draw<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>, fonts: &mut Fonts) -> Drawing {
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform = page.initial_transform(true).to_kurbo();
    let mut context = Context::new(transform, bounds, cache, page.xref(), InterpreterSettings::default());
    let drawing = Drawing { height: height.into(), ..Drawing::default() };
    let mut collector = Collector { drawing, fonts, after_space: false, last_run: None };
    interpret_page(page, &mut context, &mut collector);
    collector.drawing
}

struct Collector<'f> {
    drawing: Drawing,
    fonts: &'f mut Fonts,
    /// A space was drawn since the last visible glyph.
    after_space: bool,
    /// Where the last run of glyphs began. One that is filled and stroked comes twice.
    last_run: Option<Affine>,
}

impl Collector<'_> {
    /// `advance` is in ems.
    fn glyph(&mut self, text: &str, font: usize, transform: Affine, advance: f64, is_stretched: bool) {
        if text.trim().is_empty() {
            self.after_space = true;
            return;
        }
        let [a, b, c, d, e, f] = transform.as_coeffs();
        let along = Vec2::new(a, b) * EM;
        let (turns, axis) = match (a.abs() >= b.abs(), a + b >= 0.0) {
            (true, true) => (0, Vec2::new(1.0, 0.0)),
            (false, true) => (1, Vec2::new(0.0, 1.0)),
            (true, false) => (2, Vec2::new(-1.0, 0.0)),
            (false, false) => (3, Vec2::new(0.0, -1.0)),
        };
        let origin = Point::new(e, f).to_vec2();
        let left = origin.dot(axis);
        let y = axis.cross(origin);
        let size = axis.cross(Vec2::new(c, d) * EM).abs();
        let right = left + advance * if is_stretched { size } else { along.dot(axis) };
        if !(left + right + y).is_finite() || !size.is_normal() {
            return;
        }
        let after_space = std::mem::take(&mut self.after_space);
        let glyph = Word {
            text: String::new(),
            left,
            right,
            y,
            size,
            turns,
            font,
            after_space,
            has_fixed_pitch: false,
            is_code: false,
        };
        self.add(text, glyph);
    }

    fn add(&mut self, text: &str, mut glyph: Word) {
        let words = &mut self.drawing.words;
        let is_after_leader = matches!(&words[..], [.., before, last] if last.text == "." && before.text == ".");
        if let Some(last) = words.last_mut().filter(|last| touches(last, &glyph)) {
            if let Some(letter) = accented(last, text, &glyph) {
                last.text.pop();
                last.text.push(letter);
                last.right = last.right.max(glyph.right);
                return;
            }
            // A leader is a word of its own, though it may touch both of its neighbours.
            if text == "." && last.text.ends_with("..") && !last.is_dots() {
                last.text.truncate(last.text.len() - 2);
                last.right = (last.right - 2.0 * (glyph.right - glyph.left)).max(last.left);
                glyph.left = last.right;
                glyph.text.push_str("..");
            } else if text == "." || !(last.text.ends_with("...") || is_after_leader) {
                last.text.push_str(text);
                last.right = last.right.max(glyph.right);
                return;
            }
        }
        glyph.text.push_str(text);
        words.push(glyph);
    }
}

fn touches(word: &Word, glyph: &Word) -> bool {
    !glyph.after_space
        && word.turns == glyph.turns
        && word.font == glyph.font
        && (word.size - glyph.size).abs() < 0.1 * word.size
        && (word.y - glyph.y).abs() < 0.3 * word.size
        && (-1.0..WORD_GAP).contains(&word.gap_to(glyph))
}

/// TeX draws an accent, and then steps back to draw the letter under it.
fn accented(word: &Word, text: &str, glyph: &Word) -> Option<char> {
    if word.gap_to(glyph) > -0.2 {
        return None;
    }
    let mark = match word.text.chars().next_back()? {
        '`' => '\u{300}',
        'ˆ' => '\u{302}',
        'ˇ' => '\u{30c}',
        accent => accent.nfkd().nth(1)?,
    };
    compose(text.chars().next().map(|letter| if letter == 'ı' { 'i' } else { letter })?, mark)
}

/// In ems.
fn advance_of(glyph: &Glyph) -> f64 {
    let units = match glyph {
        Glyph::Outline(outline) => outline.advance_width(),
        Glyph::Type3(drawn) => drawn.advance_width(),
    };
    units.map_or(0.5, |units| f64::from(units) / EM)
}

fn text_of(glyph: &Glyph) -> String {
    let mut text = String::new();
    match glyph.as_unicode() {
        // Ligatures, and the joined forms of Arabic letters.
        Some(BfString::Char(c @ '\u{fb00}'..='\u{fefc}')) => text.extend(c.nfkc()),
        // The bullets of the Symbol and Wingdings fonts.
        Some(BfString::Char('\u{f0b7}' | '\u{f0a7}' | '\u{f076}' | '\u{f0d8}')) => text.push('•'),
        Some(BfString::Char('\0'..' ' | '\u{f020}')) => {}
        Some(BfString::Char('\u{ad}')) => text.push('-'),
        Some(BfString::Char(c)) => text.push(c),
        Some(BfString::String(string)) => text.push_str(&string),
        None => {}
    }
    // The letters of a ligature are in logical order already, and their line will be reversed.
    if text.len() > 2 && text.starts_with(is_right_to_left) {
        return text.chars().rev().collect();
    }
    text
}

impl Device<'_> for Collector<'_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, mode: &DrawMode) {
        let Some(first) = run.glyphs().first() else { return };
        let start = Some(props.transform * first.transform());
        if std::mem::replace(&mut self.last_run, start) == start && matches!(mode, DrawMode::Stroke(_)) {
            return;
        }
        let font = self.fonts.index(match &**first {
            Glyph::Outline(outline) => outline.identifier().font_key(),
            Glyph::Type3(_) => 0,
        });
        let differs =
            |glyph: &PositionedGlyph| glyph.transform().as_coeffs()[..2] != first.transform().as_coeffs()[..2];
        let is_stretched = self.fonts.is_substitute(font, || run.glyphs().iter().any(differs));
        // Looking a code up is slow. It holds for this run only, as fonts with one key may map their codes differently.
        let mut letters = FxHashMap::with_capacity_and_hasher(run.glyphs().len().min(USUAL_LETTERS), FxBuildHasher);
        for glyph in run.glyphs() {
            let (text, advance) =
                letters.entry(glyph.char_code()).or_insert_with(|| (text_of(glyph), advance_of(glyph)));
            self.fonts.note(font, text, *advance);
            self.glyph(text, font, props.transform * glyph.transform(), *advance, is_stretched);
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'_>, mode: &DrawMode) {
        let shapes = &mut self.drawing.shapes;
        match (mode, &props.paint) {
            (DrawMode::Invisible, _) => {}
            (DrawMode::Fill(_), Paint::Color(color)) => shapes.fill(path, props.transform, color.to_rgba().to_rgba8()),
            (DrawMode::Fill(_), Paint::Pattern(_)) => shapes.fill(path, props.transform, [0; 4]),
            _ => shapes.stroke(path, props.transform),
        }
    }

    fn draw_image(&mut self, image: Image<'_, '_>, props: ImageDrawProps<'_>) {
        self.drawing.has_image = true;
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        self.drawing.shapes.image(props.transform.transform_rect_bbox(pixels));
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_clip_rect(&mut self, _: &Rect) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'_>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_transparency_group(&mut self) {}
}
