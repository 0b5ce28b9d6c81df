//! The numbers of a text, however they are spelled. A model reads `1884` and `1894` as much alike.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::dates::spell_dates;

const UNITS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
    sixteen seventeen eighteen nineteen";
const ORDINALS: &str = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const SCALES: [(&str, f64); 5] =
    [("hundred", 1e2), ("thousand", 1e3), ("million", 1e6), ("billion", 1e9), ("trillion", 1e12)];
/// `More than 100` is true of 800, but more likely a slip than a summary.
const MAX_BOUND_RATIO: f64 = 2.0;
/// How far off `about 800` may be, as a share.
const MAX_ROUNDING: f64 = 0.05;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let small = format!("{UNITS} {ORDINALS}").replace(' ', "|");
    let tens = TENS.replace(' ', "|");
    let scales = SCALES.map(|(word, _)| word).join("|");
    let pattern = format!(
        r"(?x)
        (?: (?-u:\b) (?: (?<above> over | above | after | more\ than | at\ least )
                       | (?<below> under | below | before | less\ than | fewer\ than | at\ most )
                       | (?<ceiling> up\ to | maximum\ of | as\ (?: much | many | long | high )\ as )
                       | (?<near> about | around | roughly | approximately | nearly | almost ) ) \ [$€£¥]? )?
        (?: (?<minus> (?: ^ | [\ (] ) [-−] )? (?<digits> [0-9]+ (?: ,[0-9]{{3}} (?-u:\b) )* (?: \.[0-9]+ )* ) (?: st | nd | rd | th )? (?<decade> '?s (?-u:\b) )?
          | (?-u:\b) (?: (?<tens> {tens} ) (?: [-\ ] (?<ones> {small} ) )? | (?<small> {small} ) ) (?-u:\b) )
        (?: \ (?<scale> {scales} ) | (?<century> [-\ ] century ) )?"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

#[derive(Clone, Debug, PartialEq)]
pub struct Number {
    /// Without separators or scale. As text, because version 3.10 is not 3.1.
    pub digits: String,
    scale: Option<f64>,
    kind: Kind,
    /// `one`, `first` and `second` often count nothing.
    pub is_idiom: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Exact,
    Above,
    Below,
    /// `Up to 20`.
    Ceiling,
    Near,
    Decade,
    Century,
}

pub fn numbers(text: &str) -> Vec<Number> {
    NUMBER.captures_iter(&spell_dates(text).to_lowercase()).map(|found| Number::new(&found)).collect()
}

impl Number {
    fn new(found: &Captures) -> Self {
        let part = |name| found.name(name).map(|part| part.as_str());
        let place = |list: &str, name| list.split(' ').position(|word| Some(word) == part(name));
        let small = |name| place(UNITS, name).or(place(ORDINALS, name)).unwrap_or(0);
        let digits = match part("digits") {
            Some(digits) => [part("minus").map_or("", |_| "-"), &plain(digits)].concat(),
            None => (place(TENS, "tens").map_or(0, |tens| 20 + 10 * tens) + small("ones") + small("small")).to_string(),
        };
        let scale = SCALES.iter().find(|(word, _)| Some(*word) == part("scale")).map(|(_, scale)| *scale);
        let is_idiom = scale.is_none() && matches!(part("small"), Some("one" | "first" | "second"));
        let kinds = [
            ("decade", Kind::Decade),
            ("century", Kind::Century),
            ("above", Kind::Above),
            ("below", Kind::Below),
            ("ceiling", Kind::Ceiling),
            ("near", Kind::Near),
        ];
        let kind = kinds.into_iter().find(|(name, _)| part(name).is_some()).map_or(Kind::Exact, |(_, kind)| kind);
        Self { digits, scale, kind, is_idiom }
    }

    fn value(&self) -> f64 {
        (self.digits.parse().unwrap_or(f64::NAN) * self.scale.unwrap_or(1.0) * 1e6).round() / 1e6
    }

    /// Whether a page that gives `given` can back a claim that says this.
    pub fn follows_from(&self, given: &Self) -> bool {
        let is_same = match (self.scale, given.scale) {
            (None, None) => self.digits == given.digits,
            (Some(_), Some(_)) => self.value() == given.value(),
            // `2.5 million` is also written `2.5m` and `2,500,000`.
            _ => self.digits == given.digits || self.value() == given.value(),
        };
        let value = self.value();
        let allowed = match (self.kind, given.kind) {
            // `Over 200` is neither `200` nor `under 300`.
            (Kind::Exact | Kind::Below, Kind::Above) | (Kind::Exact | Kind::Above, Kind::Below) => return false,
            (Kind::Exact, Kind::Ceiling) => return false,
            (Kind::Century, Kind::Century) | (Kind::Exact | Kind::Ceiling, _) => return is_same,
            (Kind::Century, _) => return (value * 100.0 - 100.0..=value * 100.0).contains(&given.value()),
            (Kind::Above, _) => value..=value * MAX_BOUND_RATIO,
            (Kind::Below, _) => value / MAX_BOUND_RATIO..=value,
            (Kind::Near, _) => value * (1.0 - MAX_ROUNDING)..=value * (1.0 + MAX_ROUNDING),
            (Kind::Decade, _) => value..=value + 9.0,
        };
        is_same || allowed.contains(&given.value())
    }
}

/// `1,200.00` is `1200`, and `07` is `7`.
fn plain(digits: &str) -> String {
    let digits = digits.replace(',', "");
    let digits = digits.strip_suffix(".00").unwrap_or(&digits);
    digits.parse::<u64>().map_or(digits.to_owned(), |whole| whole.to_string())
}
