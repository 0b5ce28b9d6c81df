//! The bytes of a body, a file or a command's input.

use std::{io::Read, path::Path};

use flate2::{Compression, read::GzEncoder};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    problem::{Problem, Result},
    values::Values,
};

const MAX_REPEATED_BYTES: usize = 1 << 30;

/// The bytes of a body, a file or a command's input.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "content is a string, { file }, { json }, { repeat, text }, { hex }, { gzip } or a list of those"
)]
pub enum Content {
    Text(String),
    /// Parts to be joined.
    Parts(Vec<Content>),
    /// The bytes of a file beside the case, untouched.
    File {
        file: String,
    },
    /// A value as JSON.
    Json {
        json: Value,
    },
    /// The text so many times, with `{n}` counting from 1.
    Repeated {
        repeat: usize,
        text: String,
    },
    /// Bytes in hexadecimal.
    Hex {
        hex: String,
    },
    /// A gzip file of other content.
    Gzip {
        gzip: Box<Content>,
    },
}

impl Content {
    /// `here` is the folder of the case.
    pub fn bytes(&self, values: &Values, here: &Path) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Text(text) => values.fill_text(text)?.into_bytes(),
            Self::Parts(parts) => {
                parts.iter().map(|part| part.bytes(values, here)).collect::<Result<Vec<_>>>()?.concat()
            }
            Self::File { file } => std::fs::read(here.join(file))
                .map_err(|error| Problem::malformed(format!("cannot read {file}: {error}")))?,
            Self::Json { json } => values.fill(json)?.to_string().into_bytes(),
            Self::Repeated { repeat, text } => {
                let text = values.fill_text(text)?;
                if text.len().max(1).saturating_mul(*repeat) > MAX_REPEATED_BYTES {
                    return Err(Problem::malformed("`repeat` would pass the limit of 1 GiB"));
                }
                if text.contains("{n}") {
                    (1..=*repeat).map(|n| text.replace("{n}", &n.to_string())).collect::<String>().into_bytes()
                } else {
                    text.repeat(*repeat).into_bytes()
                }
            }
            Self::Hex { hex } => hex::decode(hex).map_err(|error| Problem::malformed(format!("`hex`: {error}")))?,
            Self::Gzip { gzip: inner } => gzip(&inner.bytes(values, here)?),
        })
    }
}

/// Also makes the folders that the path needs.
pub fn write_file(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    std::fs::write(path, bytes)
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    GzEncoder::new(bytes, Compression::fast()).read_to_end(&mut packed).expect("reading from memory cannot fail");
    packed
}
