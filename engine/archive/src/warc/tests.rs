use std::{fs, io::Write, path::PathBuf};

use fastwarc::stream_io::gzip::GzipWriter;
use proptest::prelude::*;
use tempfile::TempDir;

use super::*;
use crate::{Capture, Found, Unreadable, pages_in};

const MAX_BYTES: usize = 1 << 20;

/// The file, and where each page's record starts.
fn written(folder: &TempDir, name: &str, bodies: &[Vec<u8>]) -> (PathBuf, Vec<usize>) {
    let path = folder.path().join(name);
    let writer = Writer::open(&path, "software: test\r\n").unwrap();
    let mut starts = Vec::new();
    for (number, body) in bodies.iter().enumerate() {
        starts.push(fs::metadata(&path).unwrap().len() as usize);
        let url = format!("https://a.example/{number}").parse().unwrap();
        let capture = Capture { url, status: 200, headers: Default::default(), body: body.clone().into() };
        writer.append(NewRecord::response(&capture).unwrap()).unwrap();
    }
    (path, starts)
}

fn bodies_in(path: &std::path::Path) -> Vec<Result<Vec<u8>, Unreadable>> {
    let pages = pages_in(path, MAX_BYTES).unwrap().filter_map(|found| match found {
        Found::Page(page) => Some(page.capture.map(|capture| capture.body.to_vec())),
        Found::Other => None,
    });
    pages.collect()
}

fn response(fields: &str, message: &str) -> String {
    format!(
        "WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: <http://a.example/>\r\n{fields}\
         Content-Type: application/http;msgtype=response\r\nContent-Length: {}\r\n\r\n{message}\r\n\r\n",
        message.len()
    )
}

fn read(file: impl AsRef<[u8]>) -> Vec<Result<String, Unreadable>> {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("crawl.warc");
    fs::write(&path, file).unwrap();
    bodies_in(&path).into_iter().map(|body| body.map(|body| String::from_utf8(body).unwrap())).collect()
}

#[test]
fn chunks_are_joined_unless_the_crawler_has_done_so() {
    let chunked = |body| response("", &format!("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{body}"));
    assert_eq!(read(chunked("3\r\n<p>\r\n4;x=1\r\ntide\r\n0\r\n\r\n")), [Ok("<p>tide".into())]);
    assert_eq!(read(chunked("<p>tide")), [Ok("<p>tide".into())]);
    assert_eq!(read(chunked("42")), [Ok("42".into())]);
    assert!(matches!(read(chunked("3\r\n<p>\r\n4\r\nti"))[..], [Err(Unreadable::Damaged(_))]));
}

#[test]
fn a_body_that_the_crawler_has_unpacked_is_not_held_to_the_headers_of_the_wire() {
    let unpacked = response("", "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 27\r\n\r\n<p>tide");
    assert_eq!(read(unpacked), [Ok("<p>tide".into())]);
}

#[test]
fn a_part_of_a_page_is_not_taken_for_the_page() {
    for partial in [
        response("WARC-Truncated: length\r\n", "HTTP/1.1 200 OK\r\n\r\n<p>ti"),
        response("", "HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\n<p>ti"),
        response("", "HTTP/1.1 206 Partial Content\r\n\r\n<p>ti"),
    ] {
        assert!(matches!(read(partial)[..], [Err(Unreadable::Damaged(_))]));
    }
}

#[test]
fn a_record_over_the_limit_or_of_a_wrong_length_costs_no_other() {
    let sound = response("", "HTTP/1.0 200 OK\nServer: old\n\n<p>tide");
    let huge = response("", &format!("HTTP/1.1 200 OK\r\n\r\n{}", "x".repeat(MAX_BYTES + 1)));
    assert_eq!(read(huge + &sound), [Err(Unreadable::TooLarge(MAX_BYTES)), Ok("<p>tide".into())]);
    let wrong = sound.replace("<p>tide", "<p>high tide");
    assert!(matches!(&read(wrong + &sound)[..], [Err(Unreadable::Damaged(_)), Ok(body)] if body == "<p>tide"));
}

#[test]
fn a_file_that_is_gzipped_as_a_whole_is_read_too() {
    let mut packed = GzipWriter::new(Vec::new());
    packed.write_all(response("", "HTTP/1.1 200 OK\r\n\r\n<p>tide").repeat(3).as_bytes()).unwrap();
    assert_eq!(read(packed.into_inner().unwrap()), vec![Ok("<p>tide".to_owned()); 3]);
}

#[test]
fn a_writer_drops_the_half_record_that_a_killed_one_left() {
    let folder = TempDir::new().unwrap();
    let bodies = [b"ebb".to_vec(), b"A record starts so: WARC/1.1\r\nWARC-Type: response\r\n".to_vec()];
    for name in ["a.warc", "a.warc.gz"] {
        let (path, starts) = written(&folder, name, &bodies);
        let file = fs::read(&path).unwrap();
        // A plain record that lacks only its closing line breaks still reads as whole, and so stays.
        let closing = if name == "a.warc" { file.len() - 4 } else { file.len() };
        for cut in starts[1]..file.len() {
            fs::write(&path, &file[..cut]).unwrap();
            written(&folder, name, &[b"slack".to_vec()]);
            let mut read = bodies_in(&path);
            if cut >= closing && read.len() == 3 {
                read.remove(1).ok();
            }
            assert_eq!(read, [Ok(b"ebb".to_vec()), Ok(b"slack".to_vec())], "{name} cut at {cut}");
        }
    }
}

#[test]
fn a_writer_cuts_nothing_from_a_file_that_is_gzipped_as_a_whole() {
    let mut packed = GzipWriter::new(Vec::new());
    packed.write_all(response("", "HTTP/1.1 200 OK\r\n\r\n<p>tide").repeat(3).as_bytes()).unwrap();
    packed.write_all(b"WARC/1.0\r\nWARC-Ty").unwrap();
    let packed = packed.into_inner().unwrap();
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("a.warc.gz"), &packed).unwrap();
    assert!(fs::read(written(&folder, "a.warc.gz", &[]).0).unwrap().starts_with(&packed));
}

fn some_bodies() -> impl Strategy<Value = Vec<Vec<u8>>> {
    prop::collection::vec(prop::collection::vec(any::<u8>(), 0..400), 2..6)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: prop::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_record_can_be_read_alone_from_its_offset(bodies in some_bodies(), name in "a\\.warc(\\.gz)?") {
        let folder = TempDir::new().unwrap();
        let (path, starts) = written(&folder, &name, &bodies);
        let offsets: Vec<_> = Records::open(&path, MAX_BYTES).unwrap().skip(1).map(|record| record.unwrap().offset).collect();
        for ((offset, start), body) in offsets.into_iter().zip(starts).zip(&bodies) {
            prop_assert_eq!(offset, Some(start as u64));
            let record = Records::open(&path, MAX_BYTES).unwrap().starting_at(start as u64).next().unwrap().unwrap();
            prop_assert_eq!(&record.into_capture().unwrap().body[..], &body[..]);
        }
    }

    #[test]
    fn a_flipped_byte_costs_only_its_own_record(bodies in some_bodies(), place in any::<prop::sample::Index>()) {
        let folder = TempDir::new().unwrap();
        let (path, starts) = written(&folder, "a.warc.gz", &bodies);
        let mut file = fs::read(&path).unwrap();
        file[starts[0] + place.index(starts[1] - starts[0])] ^= 0x55;
        fs::write(&path, file).unwrap();
        let read = bodies_in(&path);
        // Some bytes of a gzip header mean nothing.
        prop_assert!(read[0].is_err() || read[0].as_ref() == Ok(&bodies[0]));
        prop_assert_eq!(&read[1..], &bodies[1..].iter().cloned().map(Ok).collect::<Vec<_>>()[..]);
    }

    #[test]
    fn a_file_that_is_cut_loses_no_page_in_silence(
        bodies in some_bodies(),
        name in "a\\.warc(\\.gz)?",
        place in any::<prop::sample::Index>(),
    ) {
        let folder = TempDir::new().unwrap();
        let (path, starts) = written(&folder, &name, &bodies);
        let file = fs::read(&path).unwrap();
        fs::write(&path, &file[..starts[1] + 1 + place.index(file.len() - starts[1] - 1)]).unwrap();
        let length = fs::metadata(&path).unwrap().len() as usize;
        let read = bodies_in(&path);
        prop_assert_eq!(read.len(), starts.iter().filter(|&&start| start < length).count());
        for (read, body) in read.iter().zip(&bodies) {
            prop_assert!(read.is_err() || read.as_ref() == Ok(body));
        }
    }
}
