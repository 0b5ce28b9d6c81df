//! These need Chromium, and fail without it.

use std::time::{Duration, Instant};

use codes::Code;
use occamflow_net::{Client, Request};

use crate::site::{Answer, OPEN, Site, answer, client, get, html, redirect, untrusted_site};

async fn rendered(client: &Client, url: &str) -> String {
    let response = client.render(&get(url)).await.unwrap_or_else(|error| panic!("{url}: {error}"));
    String::from_utf8(response.body.into()).unwrap()
}

async fn code(client: &Client, url: &str) -> Code {
    client.render(&get(url)).await.expect_err(url).code()
}

/// A page with enough text to pass for finished, and a script.
fn page(script: &str) -> Answer {
    html(&format!("<p>{}</p><div id=root></div><script>{script}</script>", "Filler text. ".repeat(20)))
}

#[tokio::test]
async fn content_that_comes_late_is_waited_for() {
    let site = Site::start(|path| match path {
        "/timer" => page("setTimeout(() => root.append('arr' + 'ived'), 600)"),
        "/fetch" => page("fetch('/slow').then(r => r.text()).then(t => setTimeout(() => root.append(t), 200))"),
        "/slow" => Answer::After(Duration::from_millis(600), Box::new(html("arrived"))),
        "/moves" => page("location.replace('/timer')"),
        "/dialog" => page("alert(1); open('/stall'); root.append('arr' + 'ived \\ud800')"),
        "/sandbox" => answer(200, &["Content-Type: text/html", "Content-Security-Policy: sandbox"], "arrived"),
        "/strict" => {
            answer(200, &["Content-Type: text/html", "Content-Security-Policy: default-src 'none'"], "arrived")
        }
        "/breaks" => page("Array.prototype.reduce = null; root.append('arr' + 'ived')"),
        "/polls" => page("(function poll() { setTimeout(poll, 30) })(); root.append('arr' + 'ived')"),
        "/erased" => {
            html("<p id=p><script>p.innerHTML = ''; setInterval(() => p.innerHTML = 'arr' + 'ived', 300)</script>")
        }
        "/handler" => html(r#"<body onload="setInterval(() => document.body.innerHTML = 'arr' + 'ived', 300)">"#),
        _ => Answer::Stall,
    })
    .await;
    let client = client(&[OPEN]);
    for path in
        ["/timer", "/fetch", "/moves", "/dialog", "/sandbox", "/strict", "/breaks", "/polls", "/erased", "/handler"]
    {
        assert!(rendered(&client, &site.url(path)).await.contains("arrived"), "{path}");
    }
    assert_eq!(client.render(&get(&site.url("/moves"))).await.unwrap().url.path(), "/timer");
}

#[tokio::test]
async fn shadow_roots_are_declared_hidden_text_is_marked_and_media_is_skipped() {
    let site = Site::start(|_| {
        html(
            "<html lang=en><style>.a{display:none}.b{visibility:hidden}.c{font-size:0}\
            @font-face{font-family:f;src:url(/font)}body{font-family:f}</style><p class=a>a</p><p class=b>b</p>\
            <p class=c>tiny</p><noscript>Enable</noscript><img src=/image><video src=/video autoplay></video>\
            <div id=host></div><script>host.attachShadow({mode:'open'}).innerHTML='<p>in'+'side</p>'</script>",
        )
    })
    .await;
    let page = rendered(&client(&[OPEN]), &site.url("/")).await;
    let marks = [r#"class="a" hidden"#, r#"class="b" style=";visibility:hidden"#, r#"class="c" style=";font-size:0px"#];
    for part in [r#"<html lang="en">"#, r#""open"><p>inside</p></template>"#].into_iter().chain(marks) {
        assert!(page.contains(part), "{part} in {page}");
    }
    assert!(!page.contains("Enable"));
    assert_eq!(site.requests().len(), 1, "{:?}", site.requests());
}

#[tokio::test]
async fn statuses_files_and_failures_are_what_they_are_over_http() {
    let site = Site::start(|path| match path {
        "/403" => answer(403, &["Content-Type: text/html"], "<p>No"),
        "/404" => answer(404, &[], ""),
        "/401" => answer(401, &["WWW-Authenticate: Basic realm=a"], ""),
        "/204" => answer(204, &[], ""),
        "/file" => answer(200, &["Content-Type: application/pdf"], b"%PDF\xff\x00"),
        "/large" => html(&"<!-- padding -->".repeat(100)),
        "/grows" => page("root.append('a'.repeat(2000))"),
        "/loop" => redirect("/loop"),
        "/local" => redirect("file:///"),
        _ => Answer::Reset,
    })
    .await;
    let client = client(&[OPEN, ("OCCAM_MAX_RESPONSE_BYTES", "1000")]);
    for status in [403, 404, 401, 204] {
        assert_eq!(client.render(&get(&site.url(&format!("/{status}")))).await.unwrap().status, status);
    }
    assert_eq!(client.render(&get(&site.url("/file"))).await.unwrap().body, b"%PDF\xff\x00"[..]);
    for (path, expected) in [
        ("/large", Code::ResponseTooLarge),
        ("/grows", Code::ResponseTooLarge),
        ("/loop", Code::TooManyRedirects),
        ("/local", Code::PrivateUrlBlocked),
        ("/reset", Code::NetworkError),
    ] {
        assert_eq!(code(&client, &site.url(path)).await, expected, "{path}");
    }
    assert_eq!(code(&client, &untrusted_site().await).await, Code::TlsError);
}

#[tokio::test]
async fn nothing_that_a_page_does_reaches_a_private_address() {
    let inside = Site::start(|_| html("inside")).await;
    let udp = tokio::net::UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let (url, named, stun) = (inside.url("/"), inside.named_url("/"), udp.local_addr().unwrap());
    let site = Site::start(move |path| match path {
        "/redirect" => redirect(&named),
        "/moves" => page(&format!("location = '{url}'")),
        _ => page(&format!(
            "fetch('{url}', {{mode: 'no-cors'}}); fetch('{named}'); navigator.sendBeacon('{url}'); open('{url}');
            new WebSocket('{url}'); new EventSource('{url}');
            new Worker(URL.createObjectURL(new Blob([`fetch('{url}')`])));
            const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{stun}'}}]}});
            peer.createDataChannel('a'); peer.setLocalDescription();
            root.innerHTML = '<iframe src={url}></iframe><link rel=prefetch href={url}>';
            setTimeout(() => root.append('fini' + 'shed'), 1000)"
        )),
    })
    .await;
    let client = client(&[("OCCAM_ALLOW_PRIVATE_URLS", &site.address)]);
    assert!(rendered(&client, &site.url("/")).await.contains("finished"));
    for url in [site.url("/redirect"), site.url("/moves"), inside.url("/")] {
        assert_eq!(code(&client, &url).await, Code::PrivateUrlBlocked, "{url}");
    }
    assert!(inside.requests().is_empty() && udp.try_recv(&mut [0; 64]).is_err());
}

#[tokio::test]
async fn the_operators_proxy_sees_the_page_and_nothing_else() {
    let proxy = Site::start(|_| html("<form><input name=email><input type=password></form>proxied")).await;
    let (site, setting) = (Site::start(|_| html("direct")).await, format!("http://ann:pw@{}", proxy.address));
    assert!(rendered(&client(&[OPEN, ("ALL_PROXY", &setting)]), &site.url("/")).await.contains("proxied"));
    for request in proxy.requests() {
        assert!(request.starts_with(&format!("get {}", site.url("/"))), "{request}");
        assert!(request.contains("proxy-authorization: basic"));
    }
}

#[tokio::test]
async fn https_is_tunnelled_through_the_operators_proxy_on_both_rungs() {
    let proxy = Site::start(|_| answer(407, &[], "")).await;
    let (client, url) = (client(&[OPEN, ("HTTPS_PROXY", &proxy.address)]), untrusted_site().await);
    assert_eq!(client.fetch(&get(&url)).await.unwrap_err().code(), Code::NetworkError);
    assert_eq!(code(&client, &url).await, Code::NetworkError);
    assert!(proxy.requests().len() >= 2 && proxy.requests().iter().all(|sent| sent.starts_with("connect localhost:")));
}

#[tokio::test]
async fn a_page_that_hangs_or_crashes_fails_alone() {
    let site = Site::start(|path| match path {
        "/hang" => page("for (;;);"),
        "/crash" => page("const all = []; for (;;) all.push(new Array(1 << 24).fill(0.5))"),
        _ => page("root.append('fi' + 'ne')"),
    })
    .await;
    let client = client(&[OPEN]);
    assert_eq!(code(&client, &site.url("/crash")).await, Code::ExtractionFailed);
    let hang = Request { deadline: Instant::now() + Duration::from_secs(2), ..get(&site.url("/hang")) };
    assert_eq!(client.render(&hang).await.unwrap_err().code(), Code::Timeout);
    assert!(rendered(&client, &site.url("/")).await.contains("fine"));
}

/// Runs itself again, with the site's certificate as the system's.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn both_rungs_trust_the_systems_certificates_for_the_names_in_them() {
    if let Ok(url) = std::env::var("TRUSTED_URL") {
        let (client, misnamed) = (client(&[OPEN]), url.replace("localhost", "127.0.0.1"));
        assert_eq!(client.fetch(&get(&url)).await.unwrap().body, "hello");
        assert!(rendered(&client, &url).await.contains("hello"));
        assert_eq!(client.fetch(&get(&misnamed)).await.unwrap_err().code(), Code::TlsError);
        return assert_eq!(code(&client, &misnamed).await, Code::TlsError);
    }
    let ((url, pem), file) = (crate::site::tls_site().await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, pem).unwrap();
    let mut again = tokio::process::Command::new(std::env::current_exe().unwrap());
    again.arg("both_rungs_trust_the_systems").env("TRUSTED_URL", url).env("SSL_CERT_FILE", file.path());
    let report = String::from_utf8(again.output().await.unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
}

#[tokio::test]
async fn a_missing_browser_is_named() {
    let client = client(&[OPEN, ("OCCAM_BROWSER_EXECUTABLE_PATH", "/no/such/chromium")]);
    let error = client.render(&get(&Site::start(|_| html("")).await.url("/"))).await.unwrap_err();
    assert_eq!((error.code(), error.to_string().contains("/no/such/chromium")), (Code::WorkersUnavailable, true));
}

#[cfg(unix)]
mod lifetime {
    use std::os::unix::fs::PermissionsExt;
    use std::path::{Path, PathBuf};
    use std::process::{Command, Stdio};

    use occamflow_net::BrowserConfig;

    use super::*;
    use crate::site::config;

    /// An executable that notes its process id and profile, then becomes Chromium.
    struct Spy(tempfile::TempDir);

    impl Spy {
        fn new() -> Self {
            let (spy, chromium) =
                (Self(tempfile::tempdir().unwrap()), BrowserConfig::default().find_executable().unwrap());
            std::fs::write(spy.path(), format!("#!/bin/sh\necho $$ $TMPDIR > \"$0.log\"\nexec {chromium:?} \"$@\""))
                .unwrap();
            std::fs::set_permissions(spy.path(), PermissionsExt::from_mode(0o700)).unwrap();
            spy
        }

        fn path(&self) -> PathBuf {
            self.0.path().join("chromium")
        }

        fn launched(&self) -> (String, String) {
            let log = std::fs::read_to_string(self.path().with_extension("log")).unwrap();
            log.trim().split_once(' ').map(|(id, profile)| (id.into(), profile.into())).unwrap()
        }

        async fn wait_until_nothing_is_left(&self) {
            let (_, profile) = self.launched();
            let running = || Command::new("ps").args(["-Aww", "-o", "args"]).output().unwrap().stdout;
            for _ in 0..600 {
                if !Path::new(&profile).exists() && !String::from_utf8_lossy(&running()).contains(&profile) {
                    return;
                }
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            panic!("{profile} or a process that uses it is still there");
        }
    }

    fn client_of(executable: PathBuf, idle_timeout: Duration) -> Client {
        let browser = BrowserConfig { executable: Some(executable), idle_timeout };
        Client::new(occamflow_net::Config { browser, ..config(&[OPEN]).unwrap() })
    }

    #[tokio::test]
    async fn chromium_is_kept_warm_and_replaced_when_it_dies_or_hangs() {
        let (spy, site) = (Spy::new(), Site::start(|_| page("")).await);
        let client = client_of(spy.path(), Duration::from_secs(600));
        rendered(&client, &site.url("/")).await;
        for (signal, replaced) in [("-CONT", false), ("-KILL", true), ("-STOP", true)] {
            let (id, _) = spy.launched();
            assert!(Command::new("kill").args([signal, &id]).status().unwrap().success());
            rendered(&client, &site.url("/")).await;
            assert_eq!(spy.launched().0 != id, replaced, "{signal}");
        }
        drop(client);
        spy.wait_until_nothing_is_left().await;
    }

    #[tokio::test]
    async fn chromium_is_closed_when_idle() {
        let (spy, site) = (Spy::new(), Site::start(|_| page("")).await);
        let client = client_of(spy.path(), Duration::from_secs(15));
        rendered(&client, &site.url("/")).await;
        spy.wait_until_nothing_is_left().await;
    }

    #[cfg(target_os = "linux")]
    #[tokio::test]
    async fn chromium_listens_on_no_port() {
        let (spy, site) = (Spy::new(), Site::start(|_| page("")).await);
        let client = client_of(spy.path(), Duration::from_secs(600));
        rendered(&client, &site.url("/")).await;
        assert!(listens(&std::process::id().to_string()), "the site's own port should be seen");
        let (group, table) = (spy.launched().0, Command::new("ps").args(["-A", "-o", "pgid,pid"]).output().unwrap());
        let table = String::from_utf8(table.stdout).unwrap();
        let rows = table.lines().filter_map(|row| row.trim().split_once(' '));
        let members: Vec<_> = rows.filter(|(id, _)| *id == group).map(|(_, process)| process.trim()).collect();
        assert!(members.len() > 1 && !members.iter().any(|process| listens(process)), "{members:?}");
    }

    /// Whether a process holds a TCP socket that the kernel lists as listening.
    #[cfg(target_os = "linux")]
    fn listens(process: &str) -> bool {
        let tables = ["tcp", "tcp6"].map(|name| std::fs::read_to_string(format!("/proc/net/{name}")));
        let rows = tables.iter().flatten().flat_map(|table| table.lines());
        let rows = rows.map(|row| row.split_whitespace().collect::<Vec<_>>()).filter(|row| row[3] == "0A");
        let listening: Vec<PathBuf> = rows.map(|row| format!("socket:[{}]", row[9]).into()).collect();
        let descriptors = std::fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
        descriptors.flat_map(|descriptor| descriptor.path().read_link()).any(|file| listening.contains(&file))
    }

    #[tokio::test]
    async fn a_browser_that_exits_at_once_is_quoted() {
        let (spy, site) = (Spy::new(), Site::start(|_| page("")).await);
        std::fs::write(spy.path(), "#!/bin/sh\necho starting >&2; echo no libnss3 >&2").unwrap();
        let error = client_of(spy.path(), Duration::from_secs(5)).render(&get(&site.url("/"))).await.unwrap_err();
        assert!(error.to_string().ends_with("it exited at once. no libnss3"), "{error}");
    }

    /// Runs itself again as the server that is to be killed.
    #[tokio::test]
    async fn nothing_outlives_a_killed_server() {
        if let (Ok(executable), Ok(url)) = (std::env::var("SPY"), std::env::var("SPY_URL")) {
            rendered(&client_of(executable.into(), Duration::from_secs(60)), &url).await;
            return;
        }
        let (spy, site) = (Spy::new(), Site::start(|_| Answer::Stall).await);
        let mut server = Command::new(std::env::current_exe().unwrap());
        server.arg("nothing_outlives_a_killed_server").env("SPY", spy.path()).env("SPY_URL", site.url("/"));
        let mut server = server.stdout(Stdio::null()).spawn().unwrap();
        while site.requests().is_empty() {
            assert!(server.try_wait().unwrap().is_none(), "the server ended before it asked for the page");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        server.kill().unwrap();
        server.wait().unwrap();
        spy.wait_until_nothing_is_left().await;
    }
}
