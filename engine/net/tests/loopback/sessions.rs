use std::sync::Arc;

use codes::Code;
use occamflow_net::{Import, Request, Session, SessionError, SessionFolder};
use serde_json::{Value, json};

use crate::site::{OPEN, Site, client, get, html, redirect};

fn load(file: &str) -> Result<Session, SessionError> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("office.json"), file).unwrap();
    std::fs::write(folder.path().join("state"), r#"{"cookies":[{"name":"a","value":"b","domain":"example.com"}]}"#)
        .unwrap();
    SessionFolder(folder.path().into()).load("office")
}

fn signed_in(url: &str, file: &Value) -> Request {
    Request { session: Some(Arc::new(load(&file.to_string()).unwrap())), ..get(url) }
}

fn import(export: impl Into<Vec<u8>>, hosts: &[&str]) -> Result<String, SessionError> {
    let folder = tempfile::tempdir().unwrap();
    let hosts = hosts.iter().map(|host| host.parse().unwrap()).collect();
    SessionFolder(folder.path().into()).save("a", Import { export: export.into(), hosts, ..Import::default() })?;
    Ok(std::fs::read_to_string(folder.path().join("a.json")).unwrap())
}

#[tokio::test]
async fn values_go_to_their_hosts_only_on_both_rungs() {
    let file = json!({
        "hosts": ["app.office.localhost"],
        "headers": { "X-Api-Key": "plum-header", "Cookie": "pasted=plum-1" },
        "storageState": { "cookies": [
            { "name": "wide", "value": "plum-2", "domain": ".office.localhost", "path": "/", "expires": -1 },
            { "name": "old", "value": "stale", "domain": "app.office.localhost", "expires": 1000 },
            { "name": "foreign", "value": "plum-3", "domain": "other.office.localhost" },
        ] },
    });
    let client = client(&[OPEN]);
    for in_browser in [false, true] {
        let other = Site::start(|_| html("elsewhere")).await;
        let away = other.url("/").replace("127.0.0.1", "other.office.localhost");
        let own = Site::start(move |_| redirect(&away)).await;
        let request = signed_in(&own.url("/").replace("127.0.0.1", "app.office.localhost"), &file);
        if in_browser { client.render(&request).await } else { client.fetch(&request).await }.unwrap();
        let sent = &own.requests()[0];
        assert!(
            ["x-api-key: plum-header", "pasted=plum-1", "wide=plum-2"].iter().all(|part| sent.contains(part)),
            "{sent}"
        );
        assert!(!sent.contains("stale") && !sent.contains("foreign"));
        assert!(!other.requests().is_empty() && !other.requests().concat().contains("plum"));
        assert!(!format!("{request:?}").contains("plum"));
    }
}

#[tokio::test]
async fn a_listed_port_keeps_cookies_from_the_other_ports_of_its_host() {
    let other = Site::start(|_| html("elsewhere")).await;
    let away = other.url("/");
    let own = Site::start(move |_| redirect(&away)).await;
    let request = signed_in(&own.url("/"), &json!({ "hosts": [own.address], "headers": { "Cookie": "id=plum" } }));
    let client = client(&[OPEN]);
    assert_eq!(client.fetch(&request).await.unwrap().body, "elsewhere");
    assert_eq!(client.render(&request).await.unwrap_err().code(), Code::NetworkError);
    assert!(own.requests().iter().all(|sent| sent.contains("id=plum")) && !other.requests().concat().contains("plum"));
}

#[tokio::test]
async fn the_browser_gets_local_storage_and_forgets_it() {
    let site =
        Site::start(|_| html("<script>document.write('Hello ' + localStorage.user + document.cookie)</script>")).await;
    let origins = json!([{ "origin": site.url(""), "localStorage": [{ "name": "user", "value": "Ann" }] }]);
    let file =
        json!({ "hosts": ["127.0.0.1"], "headers": { "Cookie": "a=b" }, "storageState": { "origins": origins } });
    let client = client(&[OPEN]);
    for (request, expected) in
        [(signed_in(&site.url("/"), &file), "Hello Anna=b<"), (get(&site.url("/")), "Hello undefined<")]
    {
        assert!(String::from_utf8_lossy(&client.render(&request).await.unwrap().body).contains(expected));
    }
}

#[tokio::test]
async fn secrets_that_a_page_repeats_are_masked_and_plain_words_are_not() {
    let site = Site::start(|path| match path {
        "/" => redirect("/echo?token=s3ss10n"),
        _ => html("Bearer damson, s3ss10n, lang=english, in english, de-CH-1996"),
    })
    .await;
    let headers = json!({ "Authorization": "Bearer damson", "Cookie": "id=s3ss10n; lang=english", "Accept-Language": "de-CH-1996" });
    let request = signed_in(&site.url("/"), &json!({ "hosts": ["127.0.0.1"], "headers": headers }));
    let response = client(&[OPEN]).fetch(&request).await.unwrap();
    assert_eq!(response.body, "Bearer REDACTED, REDACTED, lang=english, in english, de-CH-1996");
    assert_eq!(response.url.query(), Some("token=REDACTED"));
}

#[test]
fn a_bad_file_is_explained_without_its_values() {
    for (file, expected) in [
        (r#"{"headers":{"A":"plum"}}"#, "missing field `hosts`"),
        (r#"{"hosts":[]}"#, "`hosts` is empty"),
        (r#"{"hosts":["https://plum/"]}"#, "expected a host"),
        (r#"{"hosts":["a"],"headers":"plum"}"#, "line 1 column"),
        (r#"{"hosts":["a"],"headers":{"A":"plum\nB: c"}}"#, "header `a` is invalid"),
        (r#"{"hosts":["a"],"storageState":"missing"}"#, "`storageState`"),
        (r#"{"hosts":["a"],"version":2}"#, "newer occamflow"),
    ] {
        let error = load(file).unwrap_err();
        assert_eq!(error.code(), Code::InvalidSessionProfile);
        assert!(error.to_string().contains(expected) && !error.to_string().contains("plum"), "{error}");
    }
    let beside = load("\u{feff}{\"hosts\":[\"example.com\"],\"storageState\":\"state\"}").unwrap();
    assert_eq!(beside.to_string(), "example.com (cookies: 1, headers: 0)");
}

#[test]
fn cookies_txt_imports_the_same_however_it_was_saved() {
    let clean = "# Netscape HTTP Cookie File\n.example.com\tTRUE\t/\tTRUE\t0\tid\tplum\n\
        #HttpOnly_example.org\tFALSE\t/a\tFALSE\t4102444800\tempty\t\n";
    let expected = import(clean, &[]).unwrap();
    let saved: Value = serde_json::from_str(&expected).unwrap();
    assert_eq!((&saved["version"], &saved["hosts"]), (&json!(1), &json!(["*.example.com", "example.org"])));
    assert_eq!(saved["storageState"]["cookies"][1]["httpOnly"], true);
    for variant in [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\r\n\r\n").into_bytes(),
        clean.replace('\t', "    ").into_bytes(),
        clean.replace("TRUE", "true").replace("example", "Example").into_bytes(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        saved["storageState"].to_string().into_bytes(),
        saved["storageState"]["cookies"].to_string().into_bytes(),
    ] {
        assert_eq!(import(variant, &[]).unwrap(), expected);
    }
    assert!(!import(clean, &["example.org"]).unwrap().contains("plum"));
    assert!(import(clean, &["example.net"]).unwrap_err().to_string().contains("no unexpired cookie"));
    assert!(import("# a\nid=plum\n", &[]).unwrap_err().to_string().contains("line 2 is not"));
}

#[tokio::test]
async fn a_urls_password_goes_to_its_origin_only_and_is_not_repeated_on_both_rungs() {
    let client = client(&[OPEN]);
    for in_browser in [false, true] {
        let other = Site::start(|_| html("You are ann with plum%4042.")).await;
        let away = other.url("/");
        let own = Site::start(move |_| redirect(&away)).await;
        let request = get(&own.url("/").replace("//", "//ann:plum%4042@"));
        let response = if in_browser { client.render(&request).await } else { client.fetch(&request).await }.unwrap();
        assert!(own.requests()[0].contains(&"authorization: Basic YW5uOnBsdW1ANDI=".to_lowercase()));
        assert!(!other.requests().concat().contains("authorization"));
        assert!(String::from_utf8_lossy(&response.body).contains("You are ann with REDACTED.") && response.is_redacted);
        assert!(!format!("{request:?}").contains("plum"));
    }
}
