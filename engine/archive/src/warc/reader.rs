//! Streaming the records of a file, past any damage.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use fastwarc::{
    stream_io::{
        gzip::GzipReader,
        traits::{IntoWarcReader, WarcRead},
    },
    warc::record::{AutoDecode, WarcRecord, WarcRecordType},
};
use http::{
    HeaderMap, HeaderName, HeaderValue,
    header::{CONTENT_LENGTH, CONTENT_TYPE},
};
use url::Url;

use super::record::{Record, target_in};
use crate::{GZIP_MAGIC, Unreadable};

const WARC_MAGIC: &[u8] = b"WARC/";
/// As in Chromium.
const MAX_HEADER_BYTES: usize = 256 << 10;
const BUFFER_BYTES: usize = 64 << 10;

/// A stretch of a file that holds no sound record.
#[derive(Debug, thiserror::Error)]
#[error("{cause}; {length} bytes from offset {offset} on were passed over")]
pub struct Damage {
    pub offset: u64,
    length: u64,
    cause: io::Error,
    /// Of the record that it starts with, if that much could be read.
    pub url: Option<Box<Url>>,
}

impl Damage {
    /// Whether the file ends inside the record that it starts with.
    pub(super) fn is_cut_short(&self) -> bool {
        self.cause.kind() == io::ErrorKind::UnexpectedEof
    }
}

/// Whether a regular file starts with a record, gzipped or not.
pub fn is_warc(path: &Path) -> bool {
    let starts_with_record = || {
        let mut stream = Records::open(path, 0)?.stream_at(0)?;
        io::Result::Ok(stream.fill_buf()?.starts_with(WARC_MAGIC))
    };
    path.is_file() && starts_with_record().unwrap_or(false)
}

pub struct Records {
    path: PathBuf,
    length: u64,
    is_gzipped: bool,
    max_payload_bytes: usize,
    /// `None` before the first record and after damage. Reading then goes on at `offset`.
    stream: Option<Box<dyn WarcRead>>,
    /// Of the latest record, or of the gzip member that holds it.
    offset: u64,
    url: Option<Url>,
}

impl Records {
    pub fn open(path: &Path, max_payload_bytes: usize) -> io::Result<Self> {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        let is_gzipped = BufReader::with_capacity(GZIP_MAGIC.len(), file).fill_buf()? == GZIP_MAGIC;
        Ok(Self { path: path.to_owned(), length, is_gzipped, max_payload_bytes, stream: None, offset: 0, url: None })
    }

    /// Goes on with the record at this [`Record::offset`].
    pub fn starting_at(self, offset: u64) -> Self {
        Self { stream: None, offset, ..self }
    }

    fn file_at(&self, offset: u64) -> io::Result<File> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(offset))?;
        Ok(file)
    }

    fn stream_at(&self, offset: u64) -> io::Result<Box<dyn WarcRead>> {
        let file = self.file_at(offset)?;
        if self.is_gzipped {
            return Ok(GzipReader::new(file).into_warc_reader());
        }
        Ok(BufReader::with_capacity(BUFFER_BYTES, file).into_warc_reader())
    }

    fn read_record(&mut self) -> io::Result<Option<Record>> {
        self.url = None;
        let is_fresh = self.stream.is_none();
        let mut stream = match self.stream.take() {
            Some(stream) => stream,
            None => self.stream_at(self.offset)?,
        };
        let has_more = self.skip_line_breaks(&mut *stream);
        let previous = self.offset;
        self.offset = match stream.frame_start_position()? {
            Some(member) => member,
            None => stream.inner_stream_position()?,
        };
        let starts_here = is_fresh || self.offset != previous;
        if !has_more? {
            let is_inside_a_member = self.is_gzipped && starts_here;
            return if is_inside_a_member { Err(ends_early()) } else { Ok(None) };
        }

        let mut raw = WarcRecord::from_reader_with_opts(stream, false, MAX_HEADER_BYTES)?;
        let fields = header_map(raw.headers());
        self.url = target_in(&fields);
        // FastWARC takes a missing or malformed one for zero.
        if fields.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<u64>().ok()).is_none() {
            return Err(io::Error::other("a record has no valid Content-Length"));
        }
        let (status, headers) = http_head(&mut raw, &fields)?;
        let payload = self.read_payload(&mut raw)?;

        let mut stream = raw.detach_reader().ok_or_else(ends_early)?;
        if !matches!(stream.fill_buf()?, [] | [b'\r' | b'\n', ..]) {
            return Err(io::Error::other("a record does not end where its Content-Length says"));
        }
        self.stream = Some(stream);
        Ok(Some(Record { offset: starts_here.then_some(self.offset), fields, status, headers, payload }))
    }

    /// Says whether anything follows them.
    fn skip_line_breaks(&self, stream: &mut dyn WarcRead) -> io::Result<bool> {
        loop {
            let buffer = stream.fill_buf()?;
            let breaks = buffer.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            if breaks < buffer.len() {
                stream.consume(breaks);
                return Ok(true);
            }
            stream.consume(breaks);
            // The end of a gzip member can look like the end of the file.
            if breaks == 0 && (!self.is_gzipped || stream.inner_stream_position()? >= self.length) {
                return Ok(false);
            }
        }
    }

    /// A payload over the limit is passed over, which leaves the file readable.
    fn read_payload(&self, raw: &mut WarcRecord) -> io::Result<Result<bytes::Bytes, Unreadable>> {
        let length = raw.content_length();
        if length > self.max_payload_bytes as u64 {
            if (raw.consume()? as u64) < length {
                return Err(ends_early());
            }
            return Ok(Err(Unreadable::TooLarge(self.max_payload_bytes)));
        }
        let mut payload = Vec::with_capacity(length as usize);
        raw.reader_mut().ok_or_else(ends_early)?.read_to_end(&mut payload)?;
        if (payload.len() as u64) < length {
            return Err(ends_early());
        }
        Ok(Ok(payload.into()))
    }

    /// Where the first record after `damaged` starts, if there is one.
    fn next_start(&self, damaged: u64) -> io::Result<Option<u64>> {
        let magic = if self.is_gzipped { GZIP_MAGIC } else { WARC_MAGIC };
        let mut start = damaged + 1;
        loop {
            let mut window = Vec::new();
            self.file_at(start)?.take(BUFFER_BYTES as u64).read_to_end(&mut window)?;
            for found in memchr::memmem::find_iter(&window, magic) {
                let offset = start + found as u64;
                if WarcRecord::from_reader_with_opts(self.stream_at(offset)?, false, MAX_HEADER_BYTES).is_ok() {
                    return Ok(Some(offset));
                }
            }
            if window.len() < BUFFER_BYTES {
                return Ok(None);
            }
            start += (BUFFER_BYTES - magic.len() + 1) as u64;
        }
    }
}

impl Iterator for Records {
    type Item = Result<Record, Damage>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.stream.is_none() && self.offset >= self.length {
            return None;
        }
        match self.read_record() {
            Ok(Some(record)) => Some(Ok(record)),
            Ok(None) => {
                self.offset = self.length;
                None
            }
            Err(cause) => {
                let offset = self.offset;
                self.offset = self.next_start(offset).ok().flatten().unwrap_or(self.length);
                let length = self.offset.saturating_sub(offset);
                Some(Err(Damage { offset, length, cause, url: self.url.take().map(Box::new) }))
            }
        }
    }
}

fn ends_early() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "the file ends inside a record")
}

/// The status and headers of the answer that a record holds.
fn http_head(raw: &mut WarcRecord, fields: &HeaderMap) -> io::Result<(u16, HeaderMap)> {
    if matches!(raw.record_type(), WarcRecordType::Response | WarcRecordType::Conversion) {
        // Servers end their lines as they like.
        raw.parse_http_with_opts(AutoDecode::None, MAX_HEADER_BYTES, true)?;
    }
    let Some(head) = raw.http_headers() else {
        return Ok((200, fields.get(CONTENT_TYPE).map(|value| (CONTENT_TYPE, value.clone())).into_iter().collect()));
    };
    let status = head.status_code().ok_or_else(|| io::Error::other("a response has no HTTP status"))?;
    Ok((status, header_map(head)))
}

/// Without the lines that are no valid headers, which a browser ignores too.
fn header_map(raw: &fastwarc::warc::header::HeaderMap) -> HeaderMap {
    let mut headers = HeaderMap::new();
    for (name, value) in raw.items_bytes() {
        if let (Ok(name), Ok(value)) = (HeaderName::from_bytes(&name), HeaderValue::from_bytes(&value))
            && headers.try_append(name, value).is_err()
        {
            break;
        }
    }
    headers
}
