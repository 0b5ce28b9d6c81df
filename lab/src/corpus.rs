//! Pages with their true main content.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use html::extract::PageClass;
use serde_json::Value;
use url::Url;

pub struct Sample {
    pub name: String,
    pub url: Url,
    pub kind: String,
    /// The name of its folder.
    pub corpus: String,
    /// How much it counts in training.
    pub weight: f32,
    pub html: Vec<u8>,
    /// `main_content`, `title`, `author` and `publish_date`.
    truth: Value,
}

impl Sample {
    pub fn truth(&self, field: &str) -> &str {
        self.truth[field].as_str().unwrap_or_default()
    }

    /// Equal for the pages of one site.
    pub fn site(&self) -> u32 {
        crc32fast::hash(self.url.host_str().unwrap_or_default().trim_start_matches("www.").as_bytes())
    }

    pub fn class(&self) -> PageClass {
        match self.kind.as_str() {
            "documentation" => PageClass::Documentation,
            "forum" => PageClass::Forum,
            "product" => PageClass::Product,
            "listing" | "collection" => PageClass::Listing,
            "service" => PageClass::Landing,
            _ => PageClass::Article,
        }
    }
}

/// All but the reserved fifth of each folder. A smaller folder's pages get more weight, so that the largest does not
/// dominate: twice as much if it has a sixteenth of the pages.
pub fn load_for_training(folders: &[PathBuf]) -> Result<Vec<Sample>> {
    let mut corpora = folders.iter().map(|folder| load(folder, false)).collect::<Result<Vec<_>>>()?;
    let largest = corpora.iter().map(Vec::len).max().unwrap_or(0);
    for samples in &mut corpora {
        let weight = (largest as f32 / samples.len() as f32).powf(0.25);
        for sample in samples {
            sample.weight = weight;
        }
    }
    Ok(corpora.into_iter().flatten().collect())
}

/// Either the reserved fifth of the pages, or the rest.
pub fn load(folder: &Path, reserved: bool) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for file in files(&folder.join("ground-truth"))? {
        let name = file.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
        if crc32fast::hash(name.as_bytes()).is_multiple_of(5) != reserved {
            continue;
        }
        let mut record: Value = serde_json::from_slice(&read(&file)?).with_context(|| file.display().to_string())?;
        let kind = &record["_internal"]["page_type"];
        samples.push(Sample {
            url: record["url"].as_str().and_then(|url| url.parse().ok()).unwrap_or_else(any_url),
            kind: kind["primary"].as_str().or(kind.as_str()).unwrap_or("article").to_owned(),
            corpus: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            weight: 1.0,
            html: read(&folder.join(format!("html/{name}.html.gz")))?,
            truth: record["ground_truth"].take(),
            name,
        });
    }
    Ok(samples)
}

pub fn any_url() -> Url {
    "https://site.example/".parse().expect("a valid URL")
}

pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

pub fn read(file: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    if file.extension().is_none_or(|extension| extension != "gz") {
        return Ok(bytes);
    }
    let mut plain = Vec::new();
    GzDecoder::new(&bytes[..]).read_to_end(&mut plain).with_context(|| format!("cannot unpack {}", file.display()))?;
    Ok(plain)
}
