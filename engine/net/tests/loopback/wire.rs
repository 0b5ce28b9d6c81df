//! What a browser reads, we read.

use std::io::Read;

use codes::Code;
use flate2::Compression;
use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::site::{OPEN, Site, answer, client, get, html};

const TEXT: &[u8] = b"The tide turns at noon.";

fn all(mut encoder: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoder.read_to_end(&mut bytes).unwrap();
    bytes
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    all(GzEncoder::new(bytes, Compression::fast()))
}

fn codings() -> Vec<(&'static str, Vec<u8>)> {
    let zstd = zstd::encode_all(TEXT, 0).unwrap();
    // One uncompressed meta-block of 23 bytes, and an empty last one (RFC 7932).
    let brotli = [&[0x0b, 0x0b, 0x80], TEXT, &[0x03]].concat();
    vec![
        ("x-gzip", gzip(TEXT)),
        ("GZIP", [gzip(&TEXT[..4]), gzip(&TEXT[4..])].concat()),
        ("deflate", all(ZlibEncoder::new(TEXT, Compression::fast()))),
        ("deflate", all(DeflateEncoder::new(TEXT, Compression::fast()))),
        ("br", brotli),
        ("zstd, gzip", gzip(&zstd)),
        ("zstd", zstd),
    ]
}

async fn fetch_coded(coding: &'static str, body: Vec<u8>) -> Result<Vec<u8>, Code> {
    let site = Site::start(move |_| answer(200, &[&format!("Content-Encoding: {coding}")], &body)).await;
    let fetched = client(&[OPEN]).fetch(&get(&site.url("/"))).await;
    fetched.map(|response| response.body.to_vec()).map_err(|error| error.code())
}

#[tokio::test]
async fn every_content_coding_is_undone() {
    let careless = [("utf-8", TEXT.to_vec()), ("gzip", [&gzip(TEXT)[..], b"\n"].concat())];
    for (coding, body) in codings().into_iter().chain(careless) {
        assert_eq!(fetch_coded(coding, body).await.as_deref(), Ok(TEXT), "{coding}");
    }
}

#[tokio::test]
async fn a_coded_body_that_is_cut_short_or_unknown_is_a_failure() {
    for (coding, mut body) in codings().into_iter().chain([("compress", TEXT.to_vec())]) {
        body.truncate(body.len() - 6);
        assert_eq!(fetch_coded(coding, body).await, Err(Code::NetworkError), "{coding}");
    }
}

#[tokio::test]
async fn many_headers_are_read_and_still_more_are_left_to_the_browser() {
    let site = Site::start(|path| answer(200, &vec!["X-Trace: 1"; path[1..].parse().unwrap()], TEXT)).await;
    let client = client(&[OPEN]);
    assert_eq!(client.fetch(&get(&site.url("/150"))).await.unwrap().body, TEXT);
    assert!(client.fetch(&get(&site.url("/600"))).await.unwrap_err().browser_may_pass());
}

/// A SOCKS5 proxy that takes every connection to `site`, whatever name was asked for.
async fn socks_to(site: &Site) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("socks5://{}", listener.local_addr().unwrap());
    let address = site.address.clone();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let mut server = TcpStream::connect(&address).await.unwrap();
            tokio::spawn(async move {
                for reply in [&[5, 0][..], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]] {
                    assert!(stream.read(&mut [0; 512]).await? > 0);
                    stream.write_all(reply).await?;
                }
                tokio::io::copy_bidirectional(&mut stream, &mut server).await
            });
        }
    });
    url
}

#[tokio::test]
async fn a_socks_proxy_serves_both_rungs() {
    let direct = Site::start(|_| html("direct")).await;
    let proxied = Site::start(|_| html("proxied")).await;
    let client = client(&[OPEN, ("ALL_PROXY", &socks_to(&proxied).await)]);
    let request = get(&direct.named_url("/"));
    for response in [client.fetch(&request).await, client.render(&request).await] {
        assert!(String::from_utf8_lossy(&response.unwrap().body).contains("proxied"));
    }
    assert!(direct.requests().is_empty() && !proxied.requests().concat().contains("proxy-authorization"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_missing_sandbox_is_named_with_its_remedy() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let chromium = folder.path().join("chromium");
    std::fs::write(&chromium, "#!/bin/sh\necho 'FATAL: No usable sandbox!' >&2\necho '[end of stack trace]' >&2")
        .unwrap();
    std::fs::set_permissions(&chromium, PermissionsExt::from_mode(0o755)).unwrap();
    let client = client(&[OPEN, ("OCCAM_BROWSER_EXECUTABLE_PATH", chromium.to_str().unwrap())]);
    let error = client.render(&get(&Site::start(|_| html("")).await.url("/"))).await.unwrap_err();
    assert!(error.to_string().contains("user namespaces"), "{error}");
    assert!(error.remedy().unwrap().contains("chromium-sandbox"));
}
