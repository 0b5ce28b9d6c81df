//! Undoing `Content-Encoding` (RFC 9110, section 8.4), as browsers do.

use std::io::{self, Read};

use bytes::Bytes;
use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use reqwest::header::{CONTENT_ENCODING, HeaderMap};

use super::limits::Lease;
use crate::access::NetError;

pub(super) const ACCEPTED: &str = "gzip, deflate, br, zstd";
const MAX_CODINGS: usize = 4;
/// Other tasks get their turn after this much output, and between the members of a gzip file.
const STEP_BYTES: u64 = 256 << 10;
/// RFC 9659 gives HTTP a window of 8 MiB.
const MAX_ZSTD_WINDOW_LOG: u32 = 23;

/// Undoes each coding that `headers` name. Without a `lease` it never waits.
pub(super) async fn decode_body(
    mut body: Bytes,
    headers: &HeaderMap,
    limit: usize,
    mut lease: Option<&mut Lease>,
    undecodable: impl Fn(io::Error) -> NetError,
) -> Result<Bytes, NetError> {
    let codings = Coding::all_of(headers).map_err(&undecodable)?;
    for coding in codings {
        let decoded = coding.decode(&body, limit, lease.as_deref_mut()).await;
        body = decoded.map_err(&undecodable)?.into();
        if body.len() > limit {
            return Err(NetError::TooLarge(limit));
        }
    }
    Ok(body)
}

#[derive(Clone, Copy)]
enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

impl Coding {
    /// The codings of a body, in the order in which to undo them.
    fn all_of(headers: &HeaderMap) -> io::Result<Vec<Self>> {
        let values = headers.get_all(CONTENT_ENCODING).iter().filter_map(|value| value.to_str().ok());
        let mut codings = Vec::new();
        for name in values.flat_map(|value| value.split(',')) {
            match name.trim().to_ascii_lowercase().as_str() {
                "gzip" | "x-gzip" => codings.push(Self::Gzip),
                "deflate" => codings.push(Self::Deflate),
                "br" => codings.push(Self::Brotli),
                "zstd" => codings.push(Self::Zstd),
                name @ ("compress" | "x-compress" | "aes128gcm" | "dcb" | "dcz" | "exi" | "bzip2" | "xz") => {
                    return Err(io::Error::other(format!("`{name}` was not asked for")));
                }
                // Servers also put `identity`, `none` or a charset here, and mean no coding.
                _ => {}
            }
        }
        if codings.len() > MAX_CODINGS {
            return Err(io::Error::other(format!("it has more than {MAX_CODINGS} codings")));
        }
        codings.reverse();
        Ok(codings)
    }

    /// Stops as soon as the output is longer than `limit`.
    async fn decode(self, mut input: &[u8], limit: usize, mut lease: Option<&mut Lease>) -> io::Result<Vec<u8>> {
        let mut output = Vec::new();
        while !input.is_empty() {
            let mut decoder = self.decoder(&mut input)?;
            while decoder.by_ref().take(STEP_BYTES).read_to_end(&mut output)? == STEP_BYTES as usize {
                if output.len() > limit {
                    return Ok(output);
                }
                end_step(lease.as_deref_mut(), output.len()).await;
            }
            drop(decoder);
            // A gzip file may have several members. Anything else after the end is padding.
            let has_more = matches!(self, Self::Gzip) && input.starts_with(&[0x1f, 0x8b]);
            if !has_more || output.len() > limit {
                break;
            }
            end_step(lease.as_deref_mut(), output.len()).await;
        }
        Ok(output)
    }

    fn decoder<'a>(self, input: &'a mut &[u8]) -> io::Result<Box<dyn Read + Send + 'a>> {
        Ok(match self {
            Self::Gzip => Box::new(GzDecoder::new(input)),
            Self::Deflate if has_zlib_header(input) => Box::new(ZlibDecoder::new(input)),
            // Some servers leave out the zlib wrapper that the standard asks for.
            Self::Deflate => Box::new(DeflateDecoder::new(input)),
            Self::Brotli => Box::new(brotli_decompressor::Decompressor::new(input, 1 << 14)),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?;
                decoder.window_log_max(MAX_ZSTD_WINDOW_LOG)?;
                Box::new(decoder)
            }
        })
    }
}

/// Charges the output so far to the lease, and lets other tasks run.
async fn end_step(lease: Option<&mut Lease>, output_bytes: usize) {
    if let Some(lease) = lease {
        lease.cover(output_bytes).await;
        tokio::task::yield_now().await;
    }
}

/// RFC 1950: method 8, and the first two bytes are a multiple of 31.
fn has_zlib_header(input: &[u8]) -> bool {
    matches!(*input, [method, flags, ..] if method & 0x0f == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31))
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::write::GzEncoder;
    use futures_util::FutureExt;

    use super::*;
    use crate::http::limits::Limits;

    #[tokio::test]
    async fn other_tasks_run_between_gzip_members_however_small() {
        let members = GzEncoder::new(Vec::new(), Compression::fast()).finish().unwrap().repeat(2);
        let mut lease = Limits::new().lease(&"a.test:80".parse().unwrap());
        assert!(Coding::Gzip.decode(&members, 1, Some(&mut lease)).now_or_never().is_none());
    }
}
