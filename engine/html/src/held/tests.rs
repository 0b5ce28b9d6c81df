use super::Way;
use crate::{Html, Verdict};

const PROSE: &str =
    "<p>The logger wakes every ten minutes, reads each sensor in turn and writes one line to its card.</p>";

fn bare(body: &str) -> Html {
    Html::parse(body, &"https://a.test/notes".parse().unwrap())
}

/// An article that ends with `end`, between a menu and a footer that hold `around`.
fn article(end: &str, around: &str) -> Html {
    let prose = PROSE.repeat(8);
    bare(&format!(
        "<nav>{around}</nav><main><h1>Notes</h1>{prose}{end}</main><footer>{around}</footer><script src=app.js></script>"
    ))
}

fn ways(page: &Html) -> Vec<String> {
    let way = |way: &Way| match way {
        Way::Url(url) => url.to_string(),
        Way::Action(action) => action.clone(),
    };
    page.more().iter().map(|more| way(&more.way)).collect()
}

#[test]
fn a_placeholder_counts_in_the_content_and_not_around_it() {
    for placeholder in [
        "<div>Loading…</div>",
        "<h2>Preise</h2><div><span>Preise werden geladen ...</span></div>",
        "<table><tr><th>Plan<tr><td>Cargando...</table>",
        "<p>加载中</p>",
        "<div aria-busy=true></div>",
    ] {
        assert!(article(placeholder, "").held_back().has_placeholder, "{placeholder}");
        assert!(!article("", placeholder).held_back().has_placeholder, "{placeholder}");
    }
    for mention in [
        "<pre>Loading...</pre>",
        "<p>The screen says <b>Loading…</b> for a second.</p>",
        "<table><tr><td>loading<td>boolean</table>",
        "<div hidden>Loading…</div>",
        "<button>Loading…</button>",
    ] {
        assert!(!article(mention, "").held_back().has_placeholder, "{mention}");
    }
    assert!(!bare(&format!("{PROSE}<div>Loading…</div>")).held_back().has_placeholder, "nothing could fill it");
}

#[test]
fn a_notice_is_a_shell_only_where_it_is_the_whole_page() {
    for notice in [
        "<p>Votre navigateur est obsolète. Veuillez le mettre à jour.</p><script src=app.js></script>",
        "<h1>浏览器版本过低</h1><p>请升级后再访问本站。</p><script src=app.js></script>",
        "<p>Sie werden gleich zur neuen Seite weitergeleitet.</p><script>location.href = '/neu'</script>",
    ] {
        assert_eq!(bare(notice).verdict(), Verdict::ScriptShell, "{notice}");
    }
    let advice = "<h1>Maps</h1><p>Update your browser if the chart stays blank.</p><script src=app.js></script>";
    assert_eq!(bare(advice).verdict(), Verdict::Usable);
}

#[test]
fn a_request_for_consent_is_a_wall_only_with_nothing_beside_it() {
    let request = "<div><p>Wir und unsere Partner verwenden Cookies, um Werbung zu messen.</p>\
        <div><button>Alle akzeptieren</button><button>Nur notwendige</button></div></div>";
    let wall = bare(request);
    assert!(wall.held_back().is_consent_wall);
    assert_eq!(wall.consent_refusal().as_deref(), Some("Nur notwendige"));
    assert!(!bare(&format!("<h1>Hinweis</h1><p>Sonntags geschlossen.</p>{request}")).held_back().is_consent_wall);

    let article = "<p>Personal data lets doctors fit a cure to each patient.</p><a href=/seal>Seal of Acceptance</a>";
    assert!(!bare(article).held_back().is_consent_wall);

    let invitation = bare("<p>Ada has invited you to the crew.</p><button>Accept</button><button>Decline</button>");
    assert!(!invitation.held_back().is_consent_wall && invitation.consent_refusal().is_none());
}

#[test]
fn only_controls_whose_content_is_missing_are_named() {
    let tabs = |panels: &str| {
        format!("<div role=tablist><b role=tab aria-selected=true>Python</b><b role=tab>Go</b></div>{panels}")
    };
    let panel = "<div role=tabpanel><pre>install kettle</pre></div>";
    assert_eq!(ways(&article(&tabs(panel), "")), ["click Go"]);
    assert!(ways(&article(&tabs(&panel.repeat(2)), "")).is_empty());
    assert!(ways(&article(&tabs(panel).repeat(2), "")).iter().all(|way| way.starts_with("click css:")));

    assert_eq!(ways(&article("<button>28 older releases</button>", "")), ["click 28 older releases"]);
    assert_eq!(ways(&article("<a href=#>もっと見る</a>", "")), ["click もっと見る"]);
    assert!(ways(&article("<button>Share</button>", "<button>Show more</button>")).is_empty());
    assert!(
        ways(&article("<button aria-controls=rest>Show more</button><p id=rest hidden>The rest.</p>", "")).is_empty()
    );

    assert!(ways(&article("<button>18. More questions?</button>", "")).is_empty());

    let end = "<div class=infinite-scroll-end></div>";
    assert_eq!(ways(&article(&(format!("<div>{PROSE}</div>").repeat(5) + end), "")), ["scroll"]);
    assert!(ways(&article(end, "")).is_empty());
}

#[test]
fn players_trackers_and_advertisements_are_no_frames_to_read() {
    let frames = |markup| article(markup, "<iframe src=/menu></iframe>").held_back().frames.len();
    assert_eq!(frames("<iframe src=/times></iframe><iframe src=https://b.test/chart></iframe>"), 2);
    for other in [
        "<iframe src=https://b.test/embed/7 allowfullscreen></iframe>",
        "<iframe src=https://b.test/slot width=300 height=250></iframe>",
        "<iframe src=/count width=1 height=1></iframe>",
        "<iframe src=/count style='display: none'></iframe>",
        "<iframe src=about:blank></iframe>",
    ] {
        assert_eq!(frames(other), 0, "{other}");
    }
}
