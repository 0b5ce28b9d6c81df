use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use codes::Code;
use futures_util::future::join_all;
use occamflow_net::{Client, Endpoint, RedirectCheck, Request};

use crate::site::{Answer, OPEN, Site, answer, client, config, get, html, redirect, untrusted_site};

async fn code(client: &Client, request: &Request) -> Code {
    client.fetch(request).await.unwrap_err().code()
}

fn gzipped(body: &[u8]) -> Answer {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(body).unwrap();
    answer(200, &["Content-Encoding: gzip"], encoder.finish().unwrap())
}

#[tokio::test]
async fn any_status_is_a_response_and_markdown_is_preferred() {
    let site = Site::start(|path| if path == "/old" { redirect("/gone") } else { answer(410, &[], "gone") }).await;
    let response = client(&[OPEN]).fetch(&get(&site.url("/old#part"))).await.unwrap();
    assert_eq!((response.status, &response.body[..], response.redirects), (410, &b"gone"[..], 1));
    assert_eq!(response.url.as_str(), site.url("/gone#part"));
    assert!(site.requests()[0].contains("accept: text/markdown, text/html;q=0.9"));
}

#[tokio::test]
async fn ten_redirects_are_followed_and_no_more() {
    let site = Site::start(|path| match path[1..].parse().unwrap() {
        0 => html("here"),
        left @ 1_u8.. => redirect(&format!("/{}", left - 1)),
    })
    .await;
    assert_eq!(client(&[OPEN]).fetch(&get(&site.url("/10"))).await.unwrap().body, "here");
    assert_eq!(code(&client(&[OPEN]), &get(&site.url("/11"))).await, Code::TooManyRedirects);
}

#[tokio::test]
async fn loopback_is_refused_by_address_and_by_name() {
    let site = Site::start(|_| html("inside")).await;
    for host in ["127.0.0.1", "0x7f.1", "localhost", "LOCALHOST.", "app.localhost", "[::ffff:127.0.0.1]"] {
        assert_eq!(code(&client(&[]), &get(&site.url("/").replace("127.0.0.1", host))).await, Code::PrivateUrlBlocked);
    }
    assert!(site.requests().is_empty());
}

#[tokio::test]
async fn a_grant_covers_one_endpoint_for_one_request() {
    let other = Site::start(|_| html("inside")).await;
    let inside = other.named_url("/");
    let typed = Site::start(move |path| match path {
        "/away" => redirect(&inside),
        "/ftp" => redirect("ftp://localhost/"),
        _ => html("mine"),
    })
    .await;
    let client = client(&[]);
    let granted = |path| {
        let request = get(&typed.named_url(path));
        Request { grant: Endpoint::of(&request.url).ok(), ..request }
    };
    assert_eq!(client.fetch(&granted("/")).await.unwrap().body, "mine");
    for request in [granted("/away"), granted("/ftp"), get(&typed.named_url("/"))] {
        assert_eq!(code(&client, &request).await, Code::PrivateUrlBlocked);
    }
    assert!(other.requests().is_empty());
}

#[tokio::test]
async fn the_size_limit_counts_decompressed_bytes_and_refuses_an_announced_excess_unread() {
    let site = Site::start(|path| match path {
        "/announced" => Answer::Drip(b"HTTP/1.1 200 OK\r\nContent-Length: 1001\r\n\r\n".to_vec()),
        path => gzipped(&vec![b'a'; path[1..].parse().unwrap()]),
    })
    .await;
    let client = client(&[OPEN, ("OCCAM_MAX_RESPONSE_BYTES", "1000")]);
    assert_eq!(client.fetch(&get(&site.url("/1000"))).await.unwrap().body.len(), 1000);
    for path in ["/1001", "/announced"] {
        let error = client.fetch(&get(&site.url(path))).await.unwrap_err();
        assert_eq!((error.code(), error.to_string().contains("1000 bytes")), (Code::ResponseTooLarge, true));
    }
}

#[tokio::test]
async fn a_misbehaving_server_is_a_typed_failure() {
    let site = Site::start(|path| match path {
        "/stall" => Answer::Stall,
        "/drip" => Answer::Drip(b"HTTP/1.1 200 OK\r\n\r\n".to_vec()),
        "/short" => Answer::Bytes(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nonly this".to_vec()),
        "/cut-chunk" => Answer::Bytes(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n".to_vec()),
        "/bad-gzip" => answer(200, &["Content-Encoding: gzip"], "not gzip at all"),
        "/not-http" => Answer::Bytes(b"220 mail server ready\r\n".to_vec()),
        "/bad-location" => redirect("http://[nowhere"),
        _ => Answer::Reset,
    })
    .await;
    let client = client(&[OPEN]);
    for path in ["/stall", "/drip"] {
        let request = Request { deadline: Instant::now() + Duration::from_millis(200), ..get(&site.url(path)) };
        assert_eq!(code(&client, &request).await, Code::Timeout, "{path}");
    }
    for path in ["/short", "/cut-chunk", "/bad-gzip", "/not-http", "/bad-location", "/reset"] {
        assert_eq!(code(&client, &get(&site.url(path))).await, Code::NetworkError, "{path}");
    }
}

#[tokio::test]
async fn a_connection_that_closes_unanswered_is_tried_once_more() {
    let first = AtomicBool::new(true);
    let site =
        Site::start(move |_| if first.swap(false, Ordering::Relaxed) { Answer::Reset } else { html("again") }).await;
    assert_eq!(client(&[OPEN]).fetch(&get(&site.url("/"))).await.unwrap().body, "again");
}

#[tokio::test]
async fn a_host_gets_six_connections_and_cancelling_frees_them() {
    let busy = Site::start(|path| if path == "/stall" { Answer::Stall } else { html("free") }).await;
    let other = Site::start(|_| html("other")).await;
    let (client, stall) = (client(&[OPEN]), get(&busy.url("/stall")));
    let meanwhile = async {
        while busy.requests().len() < 6 {
            tokio::task::yield_now().await;
        }
        client.fetch(&get(&other.url("/"))).await.unwrap();
    };
    tokio::select! {
        _ = join_all((0..9).map(|_| client.fetch(&stall))) => panic!("the stalled requests ended"),
        () = meanwhile => assert_eq!(busy.requests().len(), 6),
    }
    assert_eq!(client.fetch(&get(&busy.url("/"))).await.unwrap().body, "free");
}

#[tokio::test]
async fn a_proxy_is_trusted_and_what_goes_through_it_is_still_guarded() {
    let (proxy, direct) = (Site::start(|_| html("proxied")).await, Site::start(|_| html("direct")).await);
    let setting = format!("ann:pw@{}", proxy.address);
    let guarded = client(&[("http_proxy", &setting)]);
    for url in [direct.url("/"), direct.named_url("/")] {
        assert_eq!(code(&guarded, &get(&url)).await, Code::PrivateUrlBlocked);
    }
    assert!(proxy.requests().is_empty());

    let open = client(&[OPEN, ("HTTP_PROXY", &setting), ("NO_PROXY", "localhost")]);
    assert_eq!(open.fetch(&get(&direct.url("/"))).await.unwrap().body, "proxied");
    assert_eq!(open.fetch(&get(&direct.named_url("/"))).await.unwrap().body, "direct");
    assert!(proxy.requests()[0].contains("proxy-authorization: basic"));
}

#[tokio::test]
async fn retry_after_is_seconds_or_a_date() {
    let site = Site::start(|path| {
        let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3630));
        answer(429, &[&format!("Retry-After: {}", if path == "/date" { &date } else { &path[1..] })], "")
    })
    .await;
    for (path, minutes) in [("/120", Some(2)), ("/date", Some(60)), ("/soon", None)] {
        let response = client(&[OPEN]).fetch(&get(&site.url(path))).await.unwrap();
        assert_eq!(response.retry_after().map(|wait| wait.as_secs() / 60), minutes);
    }
}

#[tokio::test]
async fn an_untrusted_certificate_is_a_tls_error() {
    assert_eq!(code(&client(&[OPEN]), &get(&untrusted_site().await)).await, Code::TlsError);
}

#[tokio::test]
async fn a_cookie_set_on_a_redirect_comes_back_in_that_fetch_only() {
    let site = Site::start(|path| match path {
        "/" => answer(302, &["Location: /next", "Set-Cookie: seen=1"], ""),
        _ => html("in"),
    })
    .await;
    let client = client(&[OPEN]);
    for path in ["/", "/next"] {
        client.fetch(&get(&site.url(path))).await.unwrap();
    }
    let sent: Vec<_> = site.requests().iter().map(|request| request.contains("cookie: seen=1")).collect();
    assert_eq!(sent, [false, true, false]);
}

#[tokio::test]
async fn robots_txt_gives_rules_delay_and_sitemaps_and_its_status_decides_without_it() {
    let text = "\u{feff}User-agent: *\r\nDisallow: /\r\n\r\nuser-agent: OccamFlow\r\nDisallow: /private\r\n\
        Crawl-delay: 1.5\r\nSitemap: https://example.com/map.xml";
    for (status, expected) in [(200, [true, false]), (404, [true, true]), (503, [false, false])] {
        let site = Site::start(move |_| answer(status, &[], text)).await;
        let robots = client(&[OPEN]).robots(&get(&site.url("/a/b?c"))).await.unwrap();
        assert_eq!(["/open", "/private/a"].map(|path| robots.allows(&get(&site.url(path)).url)), expected);
        assert_eq!(robots.crawl_delay(), (status == 200).then_some(Duration::from_millis(1500)));
        assert_eq!(robots.sitemaps().len(), usize::from(status == 200));
        assert!(site.requests()[0].starts_with("get /robots.txt "));
    }
}

#[test]
fn a_mistyped_setting_is_named() {
    let mistakes = [
        ("OCCAM_ALLOW_PRIVATE_URLS", "yes"),
        ("OCCAM_MAX_RESPONSE_BYTES", "0"),
        ("OCCAM_SEARCH_PROVIDER", "bing"),
        ("OCCAM_TRANSLATE_URL", "localhost:5000"),
        ("HTTPS_PROXY", "ftp://ann:plum@host"),
    ];
    for (name, value) in mistakes {
        let message = config(&[(name, value)]).unwrap_err().to_string();
        assert!(message.starts_with(name) && !message.contains("plum"), "{message}");
    }
}

#[tokio::test]
async fn a_refused_redirect_is_not_requested_on_either_rung() {
    let site = Site::start(|path| match path {
        "/" => redirect("/allowed"),
        "/allowed" => redirect("/closed"),
        _ => html("<script>location = '/closed'</script>"),
    })
    .await;
    let check = RedirectCheck::new(async |target: url::Url| match target.path() {
        "/closed" => Err(std::io::Error::other("it is closed")),
        _ => Ok(()),
    });
    let checked = |path| Request { redirect_check: Some(check.clone()), ..get(&site.url(path)) };
    let client = client(&[OPEN]);
    let outcomes =
        [client.fetch(&checked("/")).await, client.render(&checked("/")).await, client.render(&checked("/app")).await];
    for outcome in outcomes {
        assert_eq!(outcome.unwrap_err().to_string(), "a redirect was not followed: it is closed");
    }
    assert!(site.requests().concat().contains("get /allowed") && !site.requests().concat().contains("get /closed"));
}
