//! Tells a page that can be read from one that stands in for it.
//!
//! A stand-in is short, so a page with real text is usable whatever it mentions. A short page is a stand-in only
//! when it shows the signs of one.

use super::Selection;
use super::metadata::stated_title;
use super::visibility;
use super::words::Tally;
use crate::dom::{Dom, NodeId};

/// No stand-in has more words than this.
const ARTICLE_WORDS: u32 = 200;
/// One sign alone condemns only a page of fewer words than this.
const NOTICE_WORDS: u32 = 50;

#[rustfmt::skip]
const CHALLENGE_TITLES: &[&str] = &[
    "just a moment", "one moment, please", "attention required", "access denied", "access to this page has been denied",
    "pardon our interruption", "security check", "security checkpoint", "human verification", "bot verification",
    "robot check", "robot or human", "are you a robot", "are you human", "captcha", "client challenge",
    "verifying your connection", "ddos", "making sure you're not a bot", "checking your browser", "un instant",
    "nur einen moment", "un momento", "请稍候", "安全验证", "しばらくお待ちください", "один момент",
];
#[rustfmt::skip]
const CHALLENGE_PHRASES: &[&str] = &[
    "checking your browser", "verifying your browser", "checking if the site connection is secure", "you are human",
    "you are a human", "you're human", "re not a robot", "re not a bot", "are you a robot", "unusual traffic",
    "complete the security check", "enable javascript and cookies to continue", "press & hold", "press and hold",
    "you have been blocked", "you were a bot", "enter the characters you see", "request is being verified",
    "review the security of your connection", "performing security verification", "solve the captcha",
    "complete the captcha", "you don't have permission to access",
];
/// Widgets, which a contact form may have too.
const CAPTCHA_MARKS: &[&str] = &["captcha", "turnstile"];
#[rustfmt::skip]
const CHALLENGE_MARKS: &[&str] = &[
    "challenge-form", "challenge-running", "challenge-stage", "challenge-container", "challenge-error", "_challenge",
    "browser-verification", "_incapsula_resource", "captcha-delivery", "px-captcha",
];
#[rustfmt::skip]
const SIGN_IN: &[&str] = &[
    "sign in", "sign-in", "signin", "log in", "login", "log on", "anmelden", "connexion", "se connecter",
    "iniciar sesión", "entrar", "accedi", "inloggen", "вход", "войти", "登录", "登入", "ログイン", "로그인",
];
#[rustfmt::skip]
const LOGIN_PHRASES: &[&str] = &[
    "must be logged in", "must be signed in", "must log in", "must sign in", "need to log in", "need to sign in",
    "need to be logged in", "log in to continue", "sign in to continue", "log in to view", "sign in to view",
    "log in to see", "sign in to see", "login required", "please log in", "please sign in",
];
#[rustfmt::skip]
const SCRIPT_PHRASES: &[&str] = &[
    "enable javascript", "javascript is required", "javascript is disabled", "javascript is not", "requires javascript",
    "javascript enabled", "turn on javascript", "javascript must be", "needs javascript", "javascript to run",
];
#[rustfmt::skip]
const PAYWALL_PHRASES: &[&str] = &[
    "subscribe to continue", "subscribe to read", "subscribe to keep reading", "subscribe to unlock",
    "for subscribers only", "for paid subscribers", "for paying subscribers", "already a subscriber",
];
/// The ids that frameworks render an app into.
const MOUNT_POINTS: &[&str] = &["root", "app", "__next", "__nuxt", "___gatsby", "react-root", "app-root", "svelte"];

/// Whether a page holds what its reader came for, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Usable,
    /// Scripts would have to run to fill the page.
    ScriptShell,
    /// There is nothing to read.
    Thin,
    /// A bot check or CAPTCHA stands in for the page.
    Challenge,
    /// A sign-in form stands in for the page.
    LoginWall,
}

pub fn verdict(dom: &Dom, selection: &Selection) -> Verdict {
    let words = selection.word_count(dom, ARTICLE_WORDS);
    if words > ARTICLE_WORDS {
        return Verdict::Usable;
    }
    let page = ShortPage::of(dom, selection, words);
    if page.is_challenge() {
        Verdict::Challenge
    } else if page.is_login_wall() {
        Verdict::LoginWall
    } else if page.is_script_shell() {
        Verdict::ScriptShell
    } else if page.words == 0 && !page.has_pictures() {
        Verdict::Thin
    } else {
        Verdict::Usable
    }
}

/// Whether the page says, in its data, markup or text, that the rest of it is for subscribers.
pub fn is_paywalled(dom: &Dom) -> bool {
    let shown = visibility::shown(dom);
    dom.descendants(Dom::ROOT).any(|node| match dom.text(node) {
        Some(text) if shown[node.index()] => text.len() < 200 && mentions(&text.to_lowercase(), PAYWALL_PHRASES),
        Some(data) => data.split("\"isAccessibleForFree\"").skip(1).any(|rest| {
            rest.trim_start_matches([':', ' ', '"']).get(..5).is_some_and(|value| value.eq_ignore_ascii_case("false"))
        }),
        None if dom.tag(node) == "meta" => {
            dom.attr(node, "property") == Some("article:content_tier") && dom.attr(node, "content") == Some("locked")
        }
        None => shown[node.index()] && dom.classes(node).any(|class| class.starts_with("paywall")),
    })
}

struct ShortPage<'a> {
    dom: &'a Dom,
    selection: &'a Selection,
    words: u32,
    /// In lower case, as are the next two.
    title: String,
    heading: String,
    /// What is shown outside the site's furniture, and outside quotation marks.
    text: String,
    /// The shown nodes outside the site's furniture.
    nodes: Vec<NodeId>,
}

impl<'a> ShortPage<'a> {
    fn of(dom: &'a Dom, selection: &'a Selection, words: u32) -> Self {
        let mut open = visibility::shown(dom).to_vec();
        for node in dom.descendants(Dom::ROOT) {
            let is_furniture = matches!(dom.tag(node), "nav" | "header" | "footer" | "aside" | "dialog" | "q" | "code");
            if open[node.index()] && is_furniture && !(dom.tag(node) == "header" && selection.keeps(node)) {
                open[node.index()..dom.end(node).index()].fill(false);
            }
        }
        let nodes: Vec<_> = dom.descendants(dom.body()).filter(|node| open[node.index()]).collect();
        let words_shown = nodes.iter().filter_map(|&node| dom.text(node)).flat_map(str::split_whitespace);
        let text = words_shown.take(4 * ARTICLE_WORDS as usize).collect::<Vec<_>>().join(" ").to_lowercase();
        let text = text.replace('’', "'").split(['"', '“', '”']).step_by(2).collect();
        let heading = nodes.iter().find(|&&node| matches!(dom.tag(node), "h1" | "h2"));
        let heading = heading.map(|&node| dom.text_content(node).trim().to_lowercase()).unwrap_or_default();
        Self { dom, selection, words, title: stated_title(dom).to_lowercase(), heading, text, nodes }
    }

    fn is_challenge(&self) -> bool {
        let has_mark = |marks| {
            let mut names = self.dom.descendants(Dom::ROOT).flat_map(|node| {
                // Ordinary pages load a CAPTCHA's script, and carry its styles, for their forms.
                let counts = move |name: &str| {
                    name == "id" || (self.dom.tag(node) != "script" && matches!(name, "class" | "src" | "action"))
                };
                self.dom.attrs(node).filter(move |(name, _)| counts(name))
            });
            names.any(|(_, value)| mentions(&value.to_ascii_lowercase(), marks))
        };
        let is_form = self.fields().count() > 1
            || self
                .dom
                .elements("textarea")
                .any(|area| self.dom.attr(area, "name").is_some_and(|name| !name.contains("captcha")));
        let titled = [&self.title, &self.heading].iter().any(|line| is_titled(line, CHALLENGE_TITLES));
        let worded = mentions(&self.text, CHALLENGE_PHRASES) && !is_form;
        let is_marked = || has_mark(CHALLENGE_MARKS) || (!is_form && has_mark(CAPTCHA_MARKS));
        let is_bare = self.words < NOTICE_WORDS && self.dom.elements("a").count() < 5 && !self.is_article();
        // It takes two signs. The marks cost most to find, so they are sought only where they decide.
        let signs = u32::from(titled) + u32::from(worded) + u32::from(is_bare);
        signs >= 2 || (signs == 1 && is_marked())
    }

    fn is_login_wall(&self) -> bool {
        let asks_password = self.fields().any(|kind| kind.eq_ignore_ascii_case("password"));
        let titled = [&self.title, &self.heading].iter().any(|line| is_titled(line, SIGN_IN));
        let worded = mentions(&self.text, LOGIN_PHRASES) && !mentions(&self.text, &["comment", "reply", "review"]);
        let is_notice = self.words < NOTICE_WORDS && !self.is_article();
        match asks_password {
            true => titled || is_notice || (worded && self.words < 2 * NOTICE_WORDS),
            false => {
                (titled && (worded || self.fields().next().is_some()) && self.words < 2 * NOTICE_WORDS)
                    || (worded && is_notice)
            }
        }
    }

    fn is_script_shell(&self) -> bool {
        let dom = self.dom;
        let needs_scripts = dom.has_code() || mentions(&self.text, SCRIPT_PHRASES);
        if self.words >= NOTICE_WORDS || !needs_scripts {
            return false;
        }
        let kept_texts =
            self.nodes.iter().filter(|&&node| self.selection.keeps(node)).filter_map(|&node| dom.text(node));
        let kept = kept_texts.collect::<String>().trim().to_lowercase();
        let after_heading = kept.strip_prefix(&self.heading).unwrap_or(&kept).trim_start();
        let is_waiting = self.words < 12 && mentions(after_heading, &["loading", "please wait"]);
        let is_empty_mount = |&node: &NodeId| {
            let is_mount =
                dom.tag(node) == "app-root" || dom.attr(node, "id").is_some_and(|id| MOUNT_POINTS.contains(&id));
            is_mount
                && dom.descendants(node).filter_map(|inner| dom.text(inner)).flat_map(str::split_whitespace).count() < 3
        };
        let has_only_heading = after_heading.is_empty();
        (has_only_heading && !self.has_pictures())
            || is_waiting
            || self.hides_its_content()
            || (!self.is_article() && (mentions(&kept, SCRIPT_PHRASES) || self.nodes.iter().any(is_empty_mount)))
    }

    /// Whether text waits, hidden, for a script to show it: far more than is shown, under the headline and in its
    /// container, or else an article's worth on a page with hardly a word and no heading.
    fn hides_its_content(&self) -> bool {
        let dom = self.dom;
        let shown = visibility::shown(self.dom);
        let is_prose = |node: NodeId| {
            !dom.ancestors(node)
                .any(|outer| matches!(dom.tag(outer), "script" | "template" | "nav" | "dialog" | "form"))
        };
        let hides_more_than = |words: u32, first: NodeId, end: NodeId| {
            let mut tally = Tally::default();
            let hidden = (first.0..end.0).map(NodeId).filter(|&node| !shown[node.index()] && dom.is_text(Some(node)));
            hidden.filter(|&node| is_prose(node)).filter_map(|node| dom.text(node)).any(|text| {
                tally.read(text, |_| {});
                tally.words() > words
            })
        };
        let is_heading = |&&node: &&NodeId| matches!(dom.tag(node), "h1" | "h2" | "h3") && self.selection.keeps(node);
        match self.nodes.iter().find(is_heading) {
            Some(&heading) => {
                let end = dom.end(dom.parent(heading).unwrap_or(heading));
                hides_more_than(NOTICE_WORDS.max(3 * self.words), heading, end)
            }
            None => self.words < 12 && hides_more_than(ARTICLE_WORDS, dom.body(), dom.end(dom.body())),
        }
    }

    /// The types of the fields that a visitor types into.
    fn fields(&self) -> impl Iterator<Item = &str> {
        let inputs = self.nodes.iter().filter(|&&node| self.dom.tag(node) == "input" && is_typed_into(self.dom, node));
        inputs.map(|&input| self.dom.attr(input, "type").unwrap_or("text"))
    }

    fn is_article(&self) -> bool {
        let dom = self.dom;
        let fields = || self.nodes.iter().filter(|&&node| dom.tag(node) == "input" && is_typed_into(dom, node));
        let Some(article) = dom.elements("article").find(|&article| self.selection.keeps(article)) else {
            return false;
        };
        // Under a headline of its own, it is an article even with a sign-in box elsewhere on the page.
        let has_headline = dom.descendants(article).any(|node| dom.tag(node) == "h1");
        !fields().any(|&field| !has_headline || dom.contains(article, field))
    }

    fn has_pictures(&self) -> bool {
        let is_described = |image| self.dom.attr(image, "alt").is_some_and(|alt| alt.split_whitespace().count() > 2);
        self.dom.elements("img").any(|image| self.selection.keeps(image) && is_described(image))
    }
}

fn is_typed_into(dom: &Dom, input: NodeId) -> bool {
    !matches!(dom.attr(input, "type"), Some("hidden" | "submit" | "button" | "checkbox" | "search"))
}

fn mentions(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// Whether some part of a title is one of `titles` and little else.
fn is_titled(line: &str, titles: &[&str]) -> bool {
    line.split(['|', '·', '–', '—', ':']).flat_map(|part| part.split(" - ")).map(str::trim).any(|part| {
        titles.iter().filter_map(|title| part.strip_prefix(title).or(part.strip_suffix(title))).any(|rest| {
            !rest.contains(char::is_alphabetic) || rest.starts_with(" to ") || rest.split_whitespace().count() == 1
        })
    })
}
