//! Which media queries hold on a desktop's screen.

use super::style::{pixels, without_comments};

const SCREEN_WIDTH_PX: f32 = 1280.0;
const SCREEN_HEIGHT_PX: f32 = 900.0;

/// Whether a list of media queries holds. One about anything but the medium and its size is taken not to.
pub fn is_for_screen(queries: &str) -> bool {
    let queries = without_comments(queries).to_ascii_lowercase().replace(char::is_whitespace, "");
    queries.split(',').any(|query| {
        let (query, is_negated) = query.strip_prefix("not").map_or((query, false), |rest| (rest, true));
        let holds = query.split("and(").try_fold(true, |all, condition| Some(all & holds(condition)?));
        holds.is_some_and(|holds| holds != is_negated)
    })
}

fn holds(condition: &str) -> Option<bool> {
    let condition = condition.trim_start_matches("only").trim_matches(['(', ')']);
    match condition {
        "" | "all" | "screen" | "orientation:landscape" => return Some(true),
        "print" | "orientation:portrait" => return Some(false),
        _ => {}
    }
    let Some((feature, bound)) = condition.split_once(':') else { return range_holds(condition) };
    match feature.split_once('-')? {
        ("min", size) => Some(length(size)? >= pixels(bound)?),
        ("max", size) => Some(length(size)? <= pixels(bound)?),
        _ => None,
    }
}

/// For `width>=40rem` or `600px<width<=900px`.
fn range_holds(range: &str) -> Option<bool> {
    let mut terms = range.split(['<', '>']);
    let mut left = length(terms.next()?)?;
    let mut all_hold = true;
    for (sign, term) in range.matches(['<', '>']).zip(terms) {
        let right = length(term.trim_start_matches('='))?;
        let is_strictly_so = if sign == "<" { left < right } else { left > right };
        all_hold &= is_strictly_so || (term.starts_with('=') && left == right);
        left = right;
    }
    Some(all_hold)
}

fn length(term: &str) -> Option<f32> {
    match term {
        "width" | "device-width" => Some(SCREEN_WIDTH_PX),
        "height" | "device-height" => Some(SCREEN_HEIGHT_PX),
        _ => pixels(term),
    }
}
