//! Finding a browser, but not in a place that any user of the machine can write to.

use std::env;
use std::path::{Path, PathBuf};

const NAMES_ON_PATH: &[&str] = &[
    "chrome",
    "chrome-browser",
    "google-chrome-stable",
    "google-chrome",
    "chromium",
    "chromium-browser",
    "msedge",
    "microsoft-edge",
    "microsoft-edge-stable",
    "brave-browser",
    "brave",
];

/// Within each of the folders that hold the platform's applications.
const INSTALLED: &[&str] = if cfg!(target_os = "macos") {
    &[
        "Google Chrome.app/Contents/MacOS/Google Chrome",
        "Chromium.app/Contents/MacOS/Chromium",
        "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
        "Brave Browser.app/Contents/MacOS/Brave Browser",
    ]
} else if cfg!(windows) {
    &[
        r"Google\Chrome\Application\chrome.exe",
        r"Chromium\Application\chrome.exe",
        r"Microsoft\Edge\Application\msedge.exe",
        r"BraveSoftware\Brave-Browser\Application\brave.exe",
    ]
} else {
    &["google/chrome/chrome", "chromium.org/chromium/chrome", "microsoft/msedge/msedge", "brave.com/brave/brave"]
};

/// Within the one folder of a build that Playwright has installed, such as `chromium-1200/chrome-linux64`.
const IN_PLAYWRIGHT_BUILD: &[&str] = &[
    "chrome",
    "chrome-headless-shell",
    "headless_shell",
    "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
    "Chromium.app/Contents/MacOS/Chromium",
];

pub(super) fn find() -> Option<PathBuf> {
    let named = env::var_os("CHROME").map(PathBuf::from);
    let playwright = env::var_os("PLAYWRIGHT_BROWSERS_PATH").map(PathBuf::from);
    let playwright = playwright.or_else(|| Some(dirs::cache_dir()?.join("ms-playwright")));
    let candidates = named.into_iter().chain(on_path()).chain(installed());
    candidates.chain(playwright.iter().flat_map(|cache| of_playwright(cache))).find(|path| is_trusted_program(path))
}

fn program(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}{}", env::consts::EXE_SUFFIX))
}

fn on_path() -> Vec<PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    NAMES_ON_PATH.iter().flat_map(|name| folders.iter().map(|folder| program(folder, name))).collect()
}

fn installed() -> Vec<PathBuf> {
    let folders: Vec<PathBuf> = if cfg!(target_os = "macos") {
        ["/Applications".into()].into_iter().chain(dirs::home_dir().map(|home| home.join("Applications"))).collect()
    } else if cfg!(windows) {
        let variables = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"];
        variables.into_iter().filter_map(env::var_os).map(PathBuf::from).collect()
    } else {
        vec!["/opt".into()]
    };
    INSTALLED.iter().flat_map(|path| folders.iter().map(move |folder| folder.join(path))).collect()
}

/// The newest build first.
fn of_playwright(cache: &Path) -> Vec<PathBuf> {
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let revision = |build: &Path| {
        let name = build.file_name()?.to_str()?.strip_prefix("chromium")?;
        name.rsplit_once('-')?.1.parse::<u32>().ok()
    };
    let mut builds: Vec<_> = entries(cache).filter_map(|build| Some((revision(&build)?, build))).collect();
    builds.sort();
    let folders = builds.iter().rev().flat_map(|(_, build)| entries(build));
    folders.flat_map(|folder| IN_PLAYWRIGHT_BUILD.iter().map(move |name| program(&folder, name))).collect()
}

#[cfg(not(unix))]
fn is_trusted_program(path: &Path) -> bool {
    path.is_absolute() && path.is_file()
}

#[cfg(unix)]
fn is_trusted_program(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    let is_program = path.metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0);
    path.is_absolute() && is_program && is_protected(path) && path.canonicalize().is_ok_and(|real| is_protected(&real))
}

/// Whether neither the file nor a folder above it is world-writable, except a sticky folder whose entry is ours or
/// root's. Other owners and groups are trusted: Homebrew's folders and `/Applications` are writable by a group.
#[cfg(unix)]
fn is_protected(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    const WORLD_WRITABLE: u32 = 0o002;
    const STICKY: u32 = 0o1000;
    let is_ours = |entry: &Path| {
        // A file that we make tells who we are.
        let user = tempfile::tempfile().and_then(|file| file.metadata()).map(|file| file.uid());
        entry.symlink_metadata().is_ok_and(|entry| entry.uid() == 0 || user.is_ok_and(|user| user == entry.uid()))
    };
    let mut child = None;
    for entry in path.ancestors() {
        let Ok(metadata) = entry.metadata() else { return false };
        // In a sticky folder such as /tmp, an entry can be replaced by its owner only.
        let shelters_child = metadata.mode() & STICKY != 0 && child.is_some_and(is_ours);
        if metadata.mode() & WORLD_WRITABLE != 0 && !shelters_child {
            return false;
        }
        child = Some(entry);
    }
    true
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn playwrights_newest_build_is_taken_unless_others_can_write_there() {
        let cache = tempfile::tempdir().unwrap();
        let builds = ["chromium-999/chrome-linux", "chromium-1200/chrome-linux64", "firefox-1500/firefox"];
        let [old, new, _] = builds.map(|build| {
            let program = cache.path().join(build).join("chrome");
            fs::create_dir_all(program.parent().unwrap()).unwrap();
            fs::write(&program, "").unwrap();
            fs::set_permissions(&program, Permissions::from_mode(0o755)).unwrap();
            program
        });
        let found = || of_playwright(cache.path()).into_iter().find(|path| is_trusted_program(path));
        assert_eq!(found().as_ref(), Some(&new));
        fs::set_permissions(new.parent().unwrap(), Permissions::from_mode(0o777)).unwrap();
        assert_eq!(found(), Some(old));
    }
}
