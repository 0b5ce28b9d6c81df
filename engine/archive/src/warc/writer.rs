//! Adding records to a file.

use std::{
    fs::{File, TryLockError},
    io::{self, Seek, SeekFrom, Write},
    path::Path,
    sync::{Mutex, PoisonError},
};

use fastwarc::{
    stream_io::gzip::{GzipWriter, GzipWriterOptions},
    warc::record::{WarcRecord, WarcRecordType},
};
use flate2::read::GzDecoder;
use http::StatusCode;
use url::Url;

use super::{Records, is_warc, reader::Damage};
use crate::Capture;

/// zlib's default. The best level costs several times as much for 1% less.
const GZIP_LEVEL: i32 = 6;

pub struct NewRecord(WarcRecord);

impl NewRecord {
    /// What a server answered.
    pub fn response(capture: &Capture) -> io::Result<Self> {
        Self::of_capture(WarcRecordType::Response, capture)
    }

    /// What a program made of a server's answer.
    pub fn conversion(capture: &Capture) -> io::Result<Self> {
        Self::of_capture(WarcRecordType::Conversion, capture)
    }

    pub fn metadata(url: &Url, json: Vec<u8>) -> Self {
        Self::new(WarcRecordType::Metadata, "application/json", json).field("WARC-Target-URI", url.as_str())
    }

    /// Line breaks in a value become spaces.
    pub fn field(mut self, name: &str, value: &str) -> Self {
        self.0.headers_mut().set(name, value);
        self
    }

    fn new(kind: WarcRecordType, content_type: &str, block: Vec<u8>) -> Self {
        let mut record = WarcRecord::new();
        record.init_headers(kind, None);
        record.set_bytes_payload(block);
        Self(record).field("Content-Type", content_type)
    }

    fn of_capture(kind: WarcRecordType, Capture { url, status, headers, body }: &Capture) -> io::Result<Self> {
        let reason = StatusCode::from_u16(*status).ok().and_then(|status| status.canonical_reason());
        let mut message = format!("HTTP/1.1 {status} {}\r\n", reason.unwrap_or("Unknown")).into_bytes();
        for (name, value) in headers {
            message.extend([name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat());
        }
        write!(message, "content-length: {}\r\n\r\n", body.len())?;
        message.extend_from_slice(body);
        Ok(Self::new(kind, "application/http; msgtype=response", message).field("WARC-Target-URI", url.as_str()))
    }
}

/// The one writer of a file. In a file named `.gz` each record is a gzip member, so that it can be read alone.
pub struct Writer {
    file: Mutex<File>,
    is_gzipped: bool,
}

impl Writer {
    /// Adds to the file if it is there. `info` is the `name: value` lines that say who writes.
    pub fn open(path: &Path, info: &str) -> io::Result<Self> {
        // Not for appending, which on Windows would forbid cutting it.
        let file = File::options().create(true).truncate(false).write(true).open(path)?;
        // Before the lock, which on Windows keeps out our own readers too.
        let length = file.metadata()?.len();
        let sound_length = if length == 0 { Ok(0) } else { sound_length(path, length) };
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => in_use(),
            TryLockError::Error(cause) => cause,
        })?;
        if file.metadata()?.len() != length {
            return Err(in_use());
        }
        file.set_len(sound_length?)?;
        let is_gzipped = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"));
        let writer = Self { file: Mutex::new(file), is_gzipped };
        writer.append(NewRecord::new(WarcRecordType::WarcInfo, "application/warc-fields", info.into()))?;
        Ok(writer)
    }

    pub fn append(&self, NewRecord(mut record): NewRecord) -> io::Result<()> {
        let mut bytes = Vec::new();
        record.write_with_checksum(&mut bytes)?;
        if self.is_gzipped {
            let options = GzipWriterOptions { compression_level: GZIP_LEVEL, ..GzipWriterOptions::default() };
            let mut member = GzipWriter::with_options(Vec::new(), options);
            member.write_all(&bytes)?;
            bytes = member.into_inner()?;
        }
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let length = file.seek(SeekFrom::End(0))?;
        // Half a record, as a full disk leaves it, would stop other programs from reading the later ones.
        file.write_all(&bytes).inspect_err(|_| _ = file.set_len(length))
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner).sync_data()
    }
}

fn in_use() -> io::Error {
    io::Error::other("another process is writing to it; give each its own file")
}

/// The file's length without the half record that a killed writer leaves at its end.
fn sound_length(path: &Path, length: u64) -> io::Result<u64> {
    if !is_warc(path) {
        return Err(io::Error::other("it exists, and is no WARC file"));
    }
    let mut last_start = 0;
    let mut last_damage: Option<Damage> = None;
    for record in Records::open(path, 0)? {
        match record.map(|record| record.offset) {
            // The file is gzipped as a whole, so a cut would take sound records too.
            Ok(None) => return Ok(length),
            Ok(Some(offset)) => {
                last_start = offset;
                last_damage = None;
            }
            // The half record's own text only looks like the start of another.
            Err(_) if last_damage.as_ref().is_some_and(Damage::is_cut_short) => {}
            Err(damage) => last_damage = Some(damage),
        }
    }
    match last_damage {
        Some(damage) => Ok(damage.offset),
        None if is_unfinished_member(path, last_start)? => Ok(last_start),
        None => Ok(length),
    }
}

/// A gzip member that lacks its last bytes may read as a whole record, but would swallow the start of the next one.
fn is_unfinished_member(path: &Path, offset: u64) -> io::Result<bool> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    let unpacked = io::copy(&mut GzDecoder::new(file), &mut io::sink());
    Ok(unpacked.is_err_and(|error| error.kind() == io::ErrorKind::UnexpectedEof))
}
