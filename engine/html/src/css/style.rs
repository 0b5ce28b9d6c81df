//! What a block of declarations says about whether text can be seen.
//!
//! Each property that matters is reduced to one bit, such as "the font is too small to read", so the cascade is a few
//! operations on masks.

/// No text is legible in a font, or a box, of this many pixels.
const MAX_SPECK_PX: f32 = 2.0;
/// An offset of this many pixels takes a box off any screen. The idiom is -999px or more.
const MIN_OFF_SCREEN_PX: f32 = 900.0;
/// A carousel moves its track, and a layout its columns, by less than this.
const MIN_FAR_SHIFT_PX: f32 = 5000.0;
/// Opacity or scale up to this shows nothing.
const MAX_TRACE: f32 = 0.05;

const NOT_DISPLAYED: u32 = 1;
const INVISIBLE: u32 = 1 << 1;
const CONTENT_SKIPPED: u32 = 1 << 2;
const NO_OPACITY: u32 = 1 << 3;
const NO_SCALE: u32 = 1 << 4;
const TINY_FONT: u32 = 1 << 5;
const NO_COLOR: u32 = 1 << 6;
const NO_WIDTH: u32 = 1 << 7;
const NO_MAX_WIDTH: u32 = 1 << 8;
const NO_HEIGHT: u32 = 1 << 9;
const NO_MAX_HEIGHT: u32 = 1 << 10;
const CLIPPED: u32 = 1 << 11;
const CLIPPED_BY_PATH: u32 = 1 << 12;
const FAR_LEFT: u32 = 1 << 13;
const FAR_TOP: u32 = 1 << 14;
const FAR_RIGHT: u32 = 1 << 15;
const FAR_MARGIN: u32 = 1 << 16;
const FAR_INDENT: u32 = 1 << 17;
const FAR_SHIFT: u32 = 1 << 18;
// These hide nothing by themselves.
const CUTS_OVERFLOW: u32 = 1 << 19;
const PADDED: u32 = 1 << 20;
const GROWS: u32 = 1 << 21;
const PAINTED: u32 = 1 << 22;
const TRANSITION: u32 = 1 << 23;
const ANIMATION: u32 = 1 << 24;
const TRANSFORMED: u32 = 1 << 25;

const HIDING: u32 = CUTS_OVERFLOW - 1;
const NO_SIZE: u32 = NO_WIDTH | NO_MAX_WIDTH | NO_HEIGHT | NO_MAX_HEIGHT;
const FAR: u32 = FAR_LEFT | FAR_TOP | FAR_RIGHT | FAR_MARGIN | FAR_INDENT | FAR_SHIFT;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    /// The bits that are declared, either way.
    declared: u32,
    set: u32,
    important: u32,
}

/// How a style hides an element with all that is in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hiding {
    /// Not displayed, or folded to no size, as a closed panel is.
    Closed,
    /// In its place but not painted, as before it fades in.
    Invisible,
    Transparent,
    /// Clipped away or off the screen, as text for screen readers is.
    Displaced,
}

impl Style {
    pub fn parse(declarations: &str) -> Self {
        if declarations.bytes().fold(false, |found, byte| found | byte.is_ascii_uppercase() | (byte == b'*')) {
            return Self::parse_plain(&without_comments(declarations).to_ascii_lowercase());
        }
        Self::parse_plain(declarations)
    }

    fn parse_plain(declarations: &str) -> Self {
        let mut style = Self::default();
        let mut color = None;
        let mut background = None;
        for (property, value) in
            declarations.split(';').filter_map(|declaration| declaration.trim_ascii().split_once(':'))
        {
            let property = property.trim_ascii();
            let property = property.strip_prefix("-webkit-").unwrap_or(property);
            let (value, is_important) = value
                .strip_suffix("important")
                .map_or((value, false), |value| (value.trim_end_matches([' ', '!']), true));
            let value = value.trim_ascii();
            match property {
                "color" => color = Some(value),
                "background" | "background-color" => background = Some(value),
                _ => {}
            }
            let (declared, set) = bits(property, value);
            style = style.then(Self { declared, set, important: if is_important { declared } else { 0 } });
        }
        if color.zip(background).is_some_and(|(color, background)| is_same_color(color, background)) {
            style.set |= NO_COLOR;
        }
        style
    }

    /// This style under one that comes later in the cascade.
    pub fn then(self, later: Self) -> Self {
        let won = later.declared & (later.important | !self.important);
        Self {
            declared: self.declared | won,
            set: (self.set & !won) | (later.set & won),
            important: self.important | later.important,
        }
    }

    /// This style, less whatever `other` would show again.
    pub fn undone_by(self, other: Self) -> Self {
        Self { set: self.set & !(other.declared & !other.set & HIDING), ..self }
    }

    /// The same, but displayed.
    pub fn displayed(self) -> Self {
        Self { set: self.set & !NOT_DISPLAYED, ..self }
    }

    pub fn is_empty(self) -> bool {
        self.declared == 0
    }

    pub fn may_hide(self) -> bool {
        self.set & HIDING != 0
    }

    /// What is about to move, by a transition or an animation, is on its way in and so not hidden.
    pub fn hiding(self) -> Option<Hiding> {
        let has = |bits: u32| self.set & bits != 0;
        let moves = has(TRANSITION | ANIMATION);
        if has(NOT_DISPLAYED | CONTENT_SKIPPED) {
            Some(Hiding::Closed)
        } else if has(INVISIBLE) && !has(ANIMATION) {
            Some(Hiding::Invisible)
        } else if moves {
            None
        } else if has(CLIPPED | CLIPPED_BY_PATH | FAR) {
            Some(Hiding::Displaced)
        } else if has(NO_SIZE) && has(CUTS_OVERFLOW) && !has(PADDED | GROWS) {
            Some(Hiding::Closed)
        } else if has(NO_SCALE) && !has(NO_OPACITY) {
            Some(Hiding::Displaced)
        } else if has(NO_OPACITY) && !has(TRANSFORMED) {
            Some(Hiding::Transparent)
        } else {
            None
        }
    }

    /// Whether a box of no size is all that hides, which has no effect on a table's cell.
    pub fn only_shrinks(self) -> bool {
        self.set & HIDING & !NO_SIZE == 0
    }

    /// What an element with this style passes on to its text and its children, given what it was passed.
    pub fn ink(self, inherited: Ink) -> Ink {
        Ink((inherited.0 & (PAINTED | !self.declared)) | (self.set & (TINY_FONT | NO_COLOR | PAINTED)))
    }
}

/// The inherited properties, which hide text but which any element inside can undo.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ink(u32);

impl Ink {
    /// Transparent letters still show a gradient, a shadow or an outline.
    pub fn is_legible(self) -> bool {
        self.0 & TINY_FONT == 0 && (self.0 & NO_COLOR == 0 || self.0 & PAINTED != 0)
    }
}

/// The bits that a declaration decides, and those of them that it sets.
fn bits(property: &str, value: &str) -> (u32, u32) {
    let one = |bit: u32, is_set: bool| (bit, if is_set { bit } else { 0 });
    let is_speck = || pixels(value).is_some_and(|size| size <= MAX_SPECK_PX);
    let is_far_back = || value.split(' ').filter_map(pixels).any(|offset| offset <= -MIN_OFF_SCREEN_PX);
    let is_far = || is_far_back() || pixels(value).is_some_and(|offset| offset >= MIN_FAR_SHIFT_PX);
    let is_some = || value.contains(|digit| matches!(digit, '1'..='9'));
    match property {
        "display" => one(NOT_DISPLAYED, value == "none"),
        "visibility" => one(INVISIBLE, matches!(value, "hidden" | "collapse")),
        "content-visibility" => one(CONTENT_SKIPPED, value == "hidden"),
        "opacity" => one(NO_OPACITY, is_trace(value)),
        "filter" if value.starts_with("opacity(") => one(NO_OPACITY, arguments(value).any(is_trace)),
        "filter" => one(TRANSFORMED, value.starts_with("blur(")),
        "scale" | "zoom" if value != "0" || property == "scale" => one(NO_SCALE, value.split(' ').any(is_trace)),
        "transform" => (NO_SCALE | FAR_SHIFT | TRANSFORMED, transform(value)),
        "font-size" => one(TINY_FONT, is_speck()),
        "font" => one(TINY_FONT, value.split([' ', '/']).next().and_then(pixels).is_some_and(|size| size == 0.0)),
        "color" => one(NO_COLOR, is_transparent(value)),
        "text-fill-color" if is_transparent(value) => one(NO_COLOR, true),
        "width" => one(NO_WIDTH, is_speck()),
        "max-width" => one(NO_MAX_WIDTH, is_speck()),
        "height" => one(NO_HEIGHT, is_speck()),
        "max-height" => one(NO_MAX_HEIGHT, is_speck()),
        "clip" => one(CLIPPED, is_empty_rectangle(value)),
        "clip-path" => one(CLIPPED_BY_PATH, is_empty_path(value)),
        "left" | "inset-inline-start" => one(FAR_LEFT, is_far()),
        "right" => one(FAR_RIGHT, is_far()),
        "top" => one(FAR_TOP, is_far_back()),
        "margin-left" | "margin-top" => {
            one(FAR_MARGIN, pixels(value).is_some_and(|margin| margin <= -MIN_FAR_SHIFT_PX))
        }
        "text-indent" => one(FAR_INDENT, is_far()),
        "overflow" | "overflow-x" | "overflow-y" => one(CUTS_OVERFLOW, value != "visible"),
        // A box of no height gets a fixed shape from its padding.
        "padding" | "padding-top" | "padding-bottom" if is_some() => one(PADDED, true),
        "min-height" | "min-width" | "flex" | "flex-grow" if is_some() => one(GROWS, true),
        "background-clip" if value == "text" => one(PAINTED, true),
        "text-shadow" | "text-stroke" | "text-stroke-width" if is_some() => one(PAINTED, true),
        "transition" | "transition-property" => one(TRANSITION, eases_in(value)),
        "animation" | "animation-name" | "will-change" => one(ANIMATION, !matches!(value, "none" | "auto")),
        _ => (0, 0),
    }
}

/// A length, on a desktop's screen with the default font. A percentage is known only when it is zero.
pub(super) fn pixels(length: &str) -> Option<f32> {
    let number = length.trim_end_matches(|letter: char| letter.is_ascii_alphabetic() || letter == '%');
    let size: f32 = number.parse().ok()?;
    let unit = match &length[number.len()..] {
        _ if size == 0.0 => 0.0,
        "px" => 1.0,
        "pt" => 4.0 / 3.0,
        // Pages for phones set `rem` to 100px, and then their text to `.12rem`.
        "rem" if size.abs() < 1.0 => 100.0,
        "em" | "rem" => 16.0,
        "cm" => 38.0,
        "in" => 96.0,
        "vw" | "vh" => 4.0,
        _ => return None,
    };
    Some(size * unit)
}

fn is_trace(number: &str) -> bool {
    let (number, whole) = number.strip_suffix('%').map_or((number, 1.0), |number| (number, 100.0));
    number.parse::<f32>().is_ok_and(|number| (number / whole).abs() <= MAX_TRACE)
}

/// The arguments of the first function in a value.
fn arguments(value: &str) -> impl Iterator<Item = &str> {
    let inside = value.split(['(', ')']).nth(1).unwrap_or_default();
    inside.split([',', ' ', '/']).filter(|argument| !argument.is_empty())
}

fn transform(value: &str) -> u32 {
    let mut set = if value == "none" { 0 } else { TRANSFORMED };
    for function in value.split_inclusive(')').map(str::trim_ascii) {
        if function.starts_with("scale") && arguments(function).take(2).any(is_trace) {
            set |= NO_SCALE;
        }
        // A browser gives any transform as `matrix(scale x, skew, skew, scale y, shift x, shift y)`.
        if function.starts_with("matrix(") {
            let numbers: Vec<f32> = arguments(function).filter_map(|number| number.parse().ok()).collect();
            if let [a, b, c, d, x, y] = numbers[..] {
                set |= if (a * d - b * c).abs() <= MAX_TRACE * MAX_TRACE { NO_SCALE } else { 0 };
                set |= if x.abs().max(y.abs()) >= MIN_FAR_SHIFT_PX { FAR_SHIFT } else { 0 };
            }
        }
        let mut shifts = arguments(function).filter_map(pixels);
        if function.starts_with("translate") && shifts.any(|shift| shift.abs() >= MIN_FAR_SHIFT_PX) {
            set |= FAR_SHIFT;
        }
    }
    set
}

fn is_transparent(color: &str) -> bool {
    match color.strip_prefix('#') {
        Some(hex) => (hex.len() == 4 && hex.ends_with('0')) || (hex.len() == 8 && hex.ends_with("00")),
        None if color.starts_with("rgb") || color.starts_with("hsl") => arguments(color).nth(3).is_some_and(is_trace),
        None => color == "transparent",
    }
}

fn is_same_color(color: &str, background: &str) -> bool {
    let spelled = |color| match color {
        "white" | "#ffffff" => "#fff",
        "black" | "#000000" => "#000",
        other => other,
    };
    let is_literal = spelled(color).starts_with('#') || color.starts_with("rgb(");
    is_literal && spelled(color) == spelled(background)
}

fn is_empty_rectangle(clip: &str) -> bool {
    let edges: Vec<_> = arguments(clip).filter_map(pixels).collect();
    matches!(edges[..], [top, right, bottom, left] if (bottom - top).min(right - left) <= MAX_SPECK_PX)
}

fn is_empty_path(path: &str) -> bool {
    let is_half = |inset: &str| inset.strip_suffix('%').and_then(|share| share.parse().ok()) >= Some(50.0);
    let is_zero = |length: &str| pixels(length) == Some(0.0);
    match path.split('(').next() {
        Some("inset") => arguments(path).all(is_half) || arguments(path).any(|inset| inset == "100%"),
        Some("circle" | "ellipse") => arguments(path).next().is_some_and(is_zero),
        Some("polygon" | "rect") => arguments(path).all(is_zero),
        _ => false,
    }
}

/// Whether a transition is of something that can bring an element into view.
fn eases_in(transition: &str) -> bool {
    const PROPERTIES: [&str; 8] = ["all", "opacity", "transform", "height", "width", "clip", "left", "top"];
    transition.starts_with(|first: char| first.is_ascii_digit() || first == '.')
        || PROPERTIES.iter().any(|property| transition.contains(property))
}

pub(super) fn without_comments(css: &str) -> String {
    let mut plain = String::with_capacity(css.len());
    let mut rest = css;
    while let Some((before, comment)) = rest.split_once("/*") {
        plain.push_str(before);
        rest = comment.split_once("*/").map_or("", |(_, after)| after);
    }
    plain + rest
}
