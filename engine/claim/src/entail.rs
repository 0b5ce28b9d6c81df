//! Whether the frames of a passage say all that those of a claim do.
//!
//! A claim may leave words out only where that cannot change the meaning.

use super::{
    chunks::{Article, Kind, Phrase},
    frames::{Argument, Frame, Role},
    lexicon::{Inflection, Trait},
    passages::Passages,
    quantities,
    reading::Reading,
    words::Difference,
};

#[derive(Clone, Copy)]
pub struct Matcher<'a> {
    pub allowed: Difference,
    pub reading: &'a Reading,
    pub page: &'a Passages,
}

impl Matcher<'_> {
    pub fn entails(&self, claim: &[Frame]) -> bool {
        let passage = &self.reading.frames;
        let mut matches: Vec<Vec<usize>> = Vec::new();
        for wanted in claim {
            let is_placed = |given: &Frame| match (&wanted.link, &given.link) {
                (Some((word, parent)), given_link) if !word.is_empty() => {
                    given_link.as_ref().is_some_and(|(given_word, given_parent)| {
                        let parents = parent.and_then(|parent| matches.get(parent)).zip(*given_parent);
                        word == given_word
                            && (given.asserted || !wanted.asserted)
                            && parents.map_or(parent.is_none() && given_parent.is_none(), |(parents, given)| {
                                parents.contains(&given)
                            })
                    })
                }
                _ => given.asserted || !wanted.asserted,
            };
            let find = |wanted: &Frame| -> Vec<_> {
                (0..passage.len())
                    .filter(|&index| self.frame(&passage[index], wanted) && is_placed(&passage[index]))
                    .collect()
            };
            let mut found = find(wanted);
            if found.is_empty() {
                let each: Option<Vec<_>> =
                    parts(wanted).iter().map(|part| Some(find(part)).filter(|found| !found.is_empty())).collect();
                found = each.unwrap_or_default().concat();
            }
            if found.is_empty() {
                return false;
            }
            matches.push(found);
        }
        // A frame that must be matched whole needs its dependent clauses too.
        let is_matched = |index: usize| matches.iter().flatten().any(|&matched| matched == index);
        let is_complete = |index: usize| {
            let frame = &passage[index];
            let is_needed = |&other: &usize| {
                let (link, is_open) = (passage[other].link.as_ref(), !passage[other].asserted);
                link.is_some_and(|(word, parent)| {
                    *parent == Some(index)
                        && (frame.whole
                            || is_open && (frame.verbs.negated || frame.verbs.modal.is_some() && !word.is_empty()))
                })
            };
            // Who helps to cut and fold helps to fold.
            let is_stood_for = |other: usize| {
                let is_sibling = |&sibling: &usize| {
                    passage[sibling].link == passage[other].link
                        && passage[other].link.as_ref().is_some_and(|(word, _)| word == "to")
                };
                is_matched(other) || !frame.verbs.negated && (0..passage.len()).filter(is_sibling).any(is_matched)
            };
            (0..passage.len()).filter(is_needed).all(is_stood_for)
        };
        !claim.is_empty() && matches.iter().all(|found| found.iter().any(|&index| is_complete(index)))
    }

    fn verbs(&self, given: &Frame, wanted: &Frame) -> bool {
        let (has, wants) = (&given.verbs, &wanted.verbs);
        let is_state = wants.is_copula() && !has.negated && matches!(given.verb().meaning.as_str(), "becom" | "remain");
        let is_opposite = || self.allowed == Difference::Opposite && given.verb().is_opposite_of(wanted.verb());
        // Who won has won, but who did not win then may have won since.
        let is_done = wants.perfect
            && (!wants.negated || has.never)
            && !wants.is_copula()
            && wanted.verb().inflection != Some(Inflection::Gerund);
        // What does a thing can do it.
        let is_shown = has.modal.is_none()
            && !has.negated
            && !wants.negated
            && !wants.is_copula()
            && wants.modal.as_deref() == Some("can");
        let polarity_holds = has.negated == wants.negated && (has.never || has.perfect || !wants.never);
        (given.verb().meaning == wanted.verb().meaning || is_state || is_opposite())
            && (has.modal == wants.modal || is_shown)
            && (!given.is_past() || wants.past || is_done)
            && (polarity_holds || self.allowed == Difference::Negation && has.negated != wants.negated)
    }

    fn frame(&self, given: &Frame, wanted: &Frame) -> bool {
        if !self.verbs(given, wanted) {
            return false;
        }
        let mut used = vec![false; given.arguments.len()];
        for argument in &wanted.arguments {
            let Some(index) = given.arguments.iter().position(|own| self.fills((given, own), (wanted, argument)))
            else {
                return false;
            };
            used[index] = true;
        }
        may_leave_out(given, &used, wanted.is_ranked())
    }

    /// Whether an argument of the passage's frame says what one of the claim's does.
    fn fills(&self, (given, own): (&Frame, &Argument), (wanted, argument): (&Frame, &Argument)) -> bool {
        let (has, wants) = (&own.phrase, &argument.phrase);
        // `There is a town in Peru`
        if wants.is_there() && own.is_subject && given.classifies() && !given.is_exact() {
            return true;
        }
        // One prize is not several, and `only` bears on what follows it.
        let is_multiplied = has.article == Article::Indefinite && !has.head().is_plural() && wants.head().is_plural();
        if own.is_under != argument.is_under
            || is_multiplied && !given.verbs.is_copula()
            || own.is_only() && given.verbs.passive != wanted.verbs.passive
        {
            return false;
        }
        let may_widen = || !given.is_exact() && self.allowed == Difference::None;
        if own.role != argument.role && !(own.is_subject && argument.is_subject && is_ergative(given, wanted)) {
            return quantities::is_bounded_date(own, argument) && !given.verbs.is_copula() && may_widen();
        }
        let bounded = || quantities::bounded_amount(has, wants, given.arguments.len() == wanted.arguments.len());
        self.argument(own, wants, given.is_exact() || given.denies(own))
            || bounded().is_some_and(|amount| may_widen() && self.argument(own, &amount, false))
    }

    fn argument(&self, given: &Argument, wanted: &Phrase, exact: bool) -> bool {
        // Only who acts goes by a surname: Washington may also be a place.
        let is_bare = |phrase: &Phrase| phrase.article == Article::None && phrase.bounds.is_empty();
        let is_surname =
            |name: &Phrase| is_bare(name) && is_bare(wanted) && self.page.is_full_name(&wanted.words, &name.words);
        self.refers(&given.phrase, wanted, exact, given.is_subject)
            || (given.is_subject || given.role == Role::Actor) && self.reading.names_of(&given.phrase).any(is_surname)
    }

    /// Whether the claim's phrase is true of what the passage's stands for.
    fn refers(&self, given: &Phrase, wanted: &Phrase, exact: bool, is_subject: bool) -> bool {
        self.reading.names_of(given).any(|name| {
            let is_name = name.kind() == Kind::Name && (name.head().is_name() || name.words.len() == 1);
            // Leaving a word out of a subject makes it stand for more than the passage speaks of.
            self.covers(name, wanted, if is_subject { !(is_name && name.is_plain_name()) } else { exact })
                || is_name && self.describes(name, given, wanted, exact)
        })
    }

    /// `a Canadian singer`, `the singer Al Poe` or `Orr, Peru`, for a name of which the sentence says so elsewhere.
    fn describes(&self, name: &Phrase, given: &Phrase, wanted: &Phrase, exact: bool) -> bool {
        let plain = Self { allowed: Difference::None, ..*self };
        let is = |description: &Phrase| {
            description.facets().iter().all(|facet| {
                self.reading.classes_of(given).any(|(frame, class)| {
                    (!facet.is_ranked() || frame.arguments.len() == 2) && plain.covers(class, facet, false)
                })
            })
        };
        // `Orr University`, where Orr is a university.
        if let Some([noun]) = wanted.words.strip_prefix(name.words.as_slice()).filter(|_| wanted.bounds == name.bounds)
        {
            return self.reading.nouns_for(given).any(|own| own == noun);
        }
        if let Some((description, wanted)) = wanted.description_and_name() {
            return plain.covers(name, &wanted, false) && is(&description);
        }
        match (wanted.kind(), wanted.bounds.as_slice()) {
            (Kind::Name, [(word, place)]) if word == "in" => {
                plain.covers(name, &Phrase { bounds: Vec::new(), ..wanted.clone() }, false)
                    && plain.entails(&[Frame::stating(std::slice::from_ref(name), Role::after("in"), place.clone())])
            }
            (Kind::Amount | Kind::Date, _) => false,
            (_, bounds) => !exact && (wanted.article == Article::Indefinite || !bounds.is_empty()) && is(wanted),
        }
    }

    fn covers(&self, given: &Phrase, wanted: &Phrase, exact: bool) -> bool {
        if given.kind() == Kind::Name && wanted.kind() == Kind::Name && given.is_spelled_as(wanted) {
            return true;
        }
        let exact = exact || wanted.is_ranked();
        let is_narrowed =
            wanted.article == Article::Definite && given.article == Article::Indefinite && wanted.bounds.is_empty()
                || wanted.article != Article::None && given.article == Article::Never;
        if is_narrowed || !self.allowed.words(given, wanted, exact) {
            return false;
        }
        let keeps_bounds = exact
            || given.head().is(Trait::Measure)
            || given.article == Article::Definite && wanted.article != Article::Indefinite
            || given.kind() != Kind::Common && (wanted.article != Article::Indefinite || wanted.head().capital);
        let fits = |(word, bound): &(String, Phrase), (other, wanted): &(String, Phrase)| {
            Phrase::is_same_bound(word, other) && self.refers(bound, wanted, exact && bound.kind() != Kind::Name, false)
        };
        let may_go = |(word, bound): &(String, Phrase)| {
            !keeps_bounds && word != "per" && word != "than"
                || word == "'s" && bound.is_pronoun() && !wanted.is_ranked()
        };
        let kept: Option<Vec<_>> =
            wanted.bounds.iter().map(|wanted| given.bounds.iter().position(|given| fits(given, wanted))).collect();
        kept.is_some_and(|kept| given.bounds.iter().enumerate().all(|(at, bound)| kept.contains(&at) || may_go(bound)))
    }
}

/// `X is a film by Y` as `X is a film` and `X is by Y`, which a sentence may say apart. Most frames have no parts.
fn parts(claim: &Frame) -> Vec<Frame> {
    let rest = || claim.arguments.iter().filter(|argument| !argument.is_subject);
    let is_settled = |class: &Argument| {
        ["work", "place", "school", "build", "group", "compani"].iter().any(|kind| class.phrase.head().is_a(kind))
    };
    let stands_alone = |argument: &Argument| match &argument.role {
        Role::Object => argument.phrase.article != Article::Definite,
        Role::After(word) if word == "in" => argument.phrase.kind() == Kind::Name && rest().any(is_settled),
        Role::After(word) => word == "from" || word == "by",
        _ => false,
    };
    if !(claim.classifies() && claim.is_plain() && !claim.is_ranked() && !claim.is_exact() && rest().all(stands_alone))
        || claim.subjects().iter().any(|subject| subject.kind() != Kind::Name || subject.is_there())
    {
        return Vec::new();
    }
    let subjects = claim.arguments.iter().filter(|argument| argument.is_subject);
    let facets = |part: &Argument| {
        let phrases = if part.role == Role::Object { part.phrase.facets() } else { vec![part.phrase.clone()] };
        phrases.into_iter().map(|phrase| Argument { phrase, ..part.clone() }).collect::<Vec<_>>()
    };
    let alone = |part| Frame { arguments: subjects.clone().cloned().chain([part]).collect(), ..claim.clone() };
    rest().flat_map(facets).map(alone).collect()
}

/// Whether a frame stays true without the arguments that are not `kept`, in a claim that may rank something.
pub fn may_leave_out(given: &Frame, kept: &[bool], is_ranked: bool) -> bool {
    let exact = given.is_exact();
    let used = kept;
    let kept = || given.arguments.iter().zip(used).filter(|(_, used)| **used).map(|(argument, _)| argument);
    let is_measured = is_ranked
        || kept().any(|argument| {
            argument.phrase.kind() == Kind::Amount && matches!(argument.role, Role::Actor | Role::Object)
        });
    // What two employ is a sum, and of two dates each has one.
    let is_shared_out = |own: &Argument| {
        let is_sum = |part: &&Phrase| part.kind() == Kind::Amount && part.head().meaning != "1";
        let has_twin = || {
            given
                .arguments
                .iter()
                .filter(|other| !other.is_subject && other.role == own.role && other.phrase.kind() == own.phrase.kind())
                .count()
                > 1
        };
        !own.is_subject && (own.phrase.with_bounds().iter().any(is_sum) || has_twin())
    };
    // `is free for members`, `rose 5% in Europe`: a general truth or a measure holds only within its bounds.
    let is_general = !given.verbs.past
        && !given.verbs.perfect
        && !given.classifies()
        && !given.verbs.passive
        && !given.verb().is(Trait::Casting);
    let may_drop = |argument: &Argument| {
        let is_alike =
            |kept: &Argument| !matches!(kept.role, Role::After(_)) || kept.phrase.kind() == argument.phrase.kind();
        let has_sibling = kept().any(|kept| kept.role == argument.role && is_alike(kept));
        match &argument.role {
            // Who only writes poetry writes poetry.
            _ if argument.is_only() => !given.verbs.negated,
            _ if argument.is_subject && has_sibling && kept().any(is_shared_out) => false,
            _ if exact
                || given.verb().is(Trait::Denying)
                    && argument.phrase.kind() != Kind::Date
                    && argument.role != Role::Actor
                    && !has_sibling =>
            {
                argument.is_subject && has_sibling && !given.verbs.negated
            }
            Role::Manner => !given.is_hedged_by(argument),
            Role::After(word) if word == "until" => given.verbs.past,
            Role::Complement => has_sibling || given.verb().meaning == "bear",
            Role::Object => {
                has_sibling
                    || given.classifies()
                        && kept().any(|kept| {
                            matches!(&kept.role, Role::After(word) if ["in", "from", "by"].contains(&word.as_str()))
                                && kept.phrase.kind() != Kind::Date
                        })
            }
            Role::After(word) if word == "to" && argument.phrase.kind() == Kind::Amount => false,
            Role::After(word) if word == "between" => !kept().any(|kept| kept.role == argument.role),
            Role::After(word) if ["in", "for", "among", "under", "with"].contains(&word.as_str()) && !has_sibling => {
                let is_when = argument.phrase.kind() == Kind::Date && given.verbs.past && !is_ranked;
                is_when || !(is_measured || is_general)
            }
            // `the only ferry from Oslo`
            Role::After(word)
                if ["by", "from", "to", "of"].contains(&word.as_str()) && argument.phrase.kind() != Kind::Date =>
            {
                !is_ranked || has_sibling
            }
            // `the largest city after Lima`
            Role::After(word) if ["after", "behind", "outside", "near", "since"].contains(&word.as_str()) => !is_ranked,
            Role::After(_) | Role::Actor => true,
        }
    };
    // `For sorting, values are compared`
    let fronted =
        given.arguments.iter().position(|argument| argument.is_subject).filter(|_| !given.verbs.past).unwrap_or(0);
    let sets_scope = |argument: &Argument| {
        const REMARKS: [&str; 5] = ["like", "unlike", "despite", "as", "because_of"];
        matches!(&argument.role, Role::After(word) if !REMARKS.contains(&word.as_str()))
            && !argument.is_under
            && argument.phrase.kind() != Kind::Amount
    };
    (0..)
        .zip(&given.arguments)
        .zip(used)
        .all(|((at, argument), &used)| used || may_drop(argument) && !(at < fronted && sets_scope(argument)))
}

/// `It opened` says the same as `it was opened`.
fn is_ergative(given: &Frame, wanted: &Frame) -> bool {
    let is_alone = |frame: &Frame| {
        frame
            .arguments
            .iter()
            .all(|argument| argument.is_subject || !matches!(argument.role, Role::Actor | Role::Object))
    };
    given.verb().is(Trait::Ergative) && is_alone(wanted) && (given.verbs.passive || is_alone(given))
}
