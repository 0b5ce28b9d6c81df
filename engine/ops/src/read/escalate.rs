//! `escalate`: climbs the ladder where that can help.

use std::sync::Arc;

use flow::{Call, NoSettings, Operator, Work};
use runtime::{Attempt, escalate};

pub struct Escalate;

impl Operator for Escalate {
    const NAME: &'static str = "escalate";
    const ABOUT: &'static str = "Passes on a usable page, or tries the browser and then a provider, or says why not.";
    type Settings = NoSettings;
    type Input = Attempt;
    type Output = Attempt;

    fn run(attempt: Attempt, _: NoSettings, call: Arc<Call>) -> Work<Attempt> {
        escalate(attempt, call)
    }
}
