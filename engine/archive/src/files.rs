//! Which files hold pages.

use std::{
    io,
    path::{Path, PathBuf},
};

use url::Url;
use walkdir::{DirEntry, WalkDir};

use crate::{capture::without_gz, warc};

/// What no list of URLs is called.
const PAGE_ENDINGS: &str = "htm html xhtml md mdx pdf docx pptx odt odp rtf epub ipynb warc";
/// What a browser or wget saves beside a page.
const ASSET_ENDINGS: &str = "avif bmp cdx cdxj css eot gif ico jpeg jpg js map mjs mp3 mp4 ogg otf png svg ttf wasm wav \
    webm webp woff woff2";

/// Whether the path is a folder, a WARC file or a page, and so no list of URLs.
pub fn is_saved(path: &Path) -> bool {
    path.is_dir() || has_ending(path, PAGE_ENDINGS) || warc::is_warc(path)
}

/// Of an absolute path.
pub fn file_url(path: &Path) -> io::Result<Url> {
    Url::from_file_path(path).map_err(|()| io::ErrorKind::InvalidFilename.into())
}

pub(crate) fn is_asset(path: &Path) -> bool {
    has_ending(path, ASSET_ENDINGS)
}

pub(crate) fn has_ending(path: &Path, endings: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some((_, ending)) = without_gz(&name).rsplit_once('.') else { return false };
    endings.split(' ').any(|known| known.eq_ignore_ascii_case(ending))
}

/// `root` itself if it is a file, and otherwise the files below it in the order of their names. What is hidden or
/// `excluded` is left out.
pub fn files_in(root: PathBuf, excluded: Vec<PathBuf>) -> impl Iterator<Item = io::Result<PathBuf>> + Send {
    let is_wanted = move |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || !(is_hidden || excluded.iter().any(|path| path == entry.path()))
    };
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted);
    entries.filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_file() => Some(Ok(entry.into_path())),
        Ok(_) => None,
        // Its files are met by their own path.
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) => match error.path() {
            // A link that leads nowhere is reported as a file that cannot be read.
            Some(path) if path.is_symlink() => Some(Ok(path.to_owned())),
            _ => Some(Err(error.into())),
        },
    })
}
