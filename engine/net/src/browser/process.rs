//! Starting Chromium so that it makes no traffic of its own and cannot outlive us.

use std::io;
use std::path::Path;
use std::process::Stdio;

use tempfile::TempDir;
use tokio::process::Child;

use super::wire::{self, Pipes, Wire};

const FLAGS: &[&str] = &[
    "--headless",
    "--no-startup-window",
    "--no-first-run",
    "--window-size=1280,900",
    "--password-store=basic",
    "--use-mock-keychain",
    "--js-flags=--max-old-space-size=1024",
    // Each page has a proxy on loopback. These leave no other way out.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    // Nothing that the page did not ask for.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-sync",
    "--disable-features=AutofillServerCommunication,BackForwardCache,HttpsUpgrades,MediaRouter,OptimizationHints,\
     PaintHolding,RenderDocument,SpareRendererForSitePerProcess,Translate,WebUIOmniboxAimPopup,WebUIOmniboxPopup",
    // Nothing that is not text.
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    "--disable-gpu",
    "--mute-audio",
    // No page is in the background.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
];

/// A running Chromium. Dropping it ends the process and removes its profile, in the order of the fields.
pub(super) struct Process {
    child: Child,
    #[cfg(unix)]
    _janitor: Janitor,
    _profile: TempDir,
}

impl Process {
    pub fn spawn(executable: &Path) -> io::Result<(Self, Pipes)> {
        let profile = make_profile()?;
        #[cfg(target_os = "linux")]
        trust_system_certificates(profile.path())?;
        let mut command = wire::command(executable);
        command.args(FLAGS).arg(format!("--user-data-dir={}", profile.path().display()));
        // What Chromium writes outside its profile goes to these.
        command.envs(["TMPDIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"].map(|name| (name, profile.path())));
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("OCCAM_")) {
            command.env_remove(name);
        }
        #[cfg(unix)]
        {
            // Chromium's sandbox refuses to run as root, and a folder that we just made tells who we are.
            let is_root = std::os::unix::fs::MetadataExt::uid(&profile.path().metadata()?) == 0;
            if is_root {
                command.arg("--no-sandbox");
            }
            command.process_group(0);
        }
        let (child, pipes) = wire::spawn(command.stderr(Stdio::piped()).kill_on_drop(true))?;
        let process = Self {
            #[cfg(unix)]
            _janitor: Janitor::watch(&child, profile.path())?,
            child,
            _profile: profile,
        };
        Ok((process, pipes))
    }

    pub async fn wire(&mut self, pipes: Pipes) -> io::Result<Wire> {
        Wire::open(&mut self.child, pipes).await
    }
}

/// Chromium puts a socket in its temporary folder, and dies if that path is longer than about 107 bytes.
fn make_profile() -> io::Result<TempDir> {
    const MAX_PARENT_BYTES: usize = 40;
    let mut builder = tempfile::Builder::new();
    builder.prefix("occamflow-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    if cfg!(not(target_os = "linux")) || std::env::temp_dir().as_os_str().len() <= MAX_PARENT_BYTES {
        return builder.tempdir();
    }
    builder.tempdir_in("/tmp").map_err(|error| {
        io::Error::other(format!(
            "TMPDIR is too long for its socket, and /tmp cannot be used ({error}). \
             Set TMPDIR to a path of at most {MAX_PARENT_BYTES} bytes"
        ))
    })
}

/// On Linux, Chromium does not read the system's certificates. This is the preference behind its `CACertificates` policy.
#[cfg(target_os = "linux")]
fn trust_system_certificates(profile: &Path) -> io::Result<()> {
    use base64::prelude::{BASE64_STANDARD, Engine};

    let roots: Vec<_> =
        rustls_native_certs::load_native_certs().certs.iter().map(|root| BASE64_STANDARD.encode(root)).collect();
    let preferences = serde_json::json!({ "certificates": { "ca_certificates": roots } });
    std::fs::create_dir(profile.join("Default"))?;
    std::fs::write(profile.join("Default/Preferences"), preferences.to_string())
}

/// A shell that waits for a pipe from us to close, as it does however we end, and then clears up after Chromium.
#[cfg(unix)]
struct Janitor(std::process::Child);

#[cfg(unix)]
impl Janitor {
    fn watch(chromium: &Child, profile: &Path) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;

        const SCRIPT: &str = r#"read -r _; kill -s KILL -- "-$1"; rm -rf "$2" || { sleep 1; rm -rf "$2"; }"#;
        let group = chromium.id().ok_or(io::ErrorKind::NotFound)?.to_string();
        let mut command = std::process::Command::new("/bin/sh");
        command.args(["-c", SCRIPT, "janitor", &group]).arg(profile).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }
}

#[cfg(unix)]
impl Drop for Janitor {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}
