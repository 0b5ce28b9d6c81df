//! Handing Chromium its pipes as the descriptors 3 and 4.

use std::io;
use std::path::Path;
use std::process::Stdio;

use tokio::process::{Child, ChildStdin, ChildStdout, Command};

pub type Incoming = ChildStdout;

pub struct Pipes {
    pub to_chromium: ChildStdin,
    pub from_chromium: Incoming,
}

/// A shell moves the pipes into place, and then becomes Chromium.
///
/// It also limits the writable memory of each of Chromium's processes to 1 GiB, since V8's own limit leaves out
/// ArrayBuffers. That can only fail where the limit is lower already.
pub fn command(executable: &Path) -> Command {
    const SCRIPT: &str =
        r#"ulimit -d 1048576 2>/dev/null; exec "$@" --remote-debugging-pipe 3<&0 4>&1 </dev/null >/dev/null"#;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", SCRIPT, "sh"]).arg(executable);
    command
}

pub fn spawn(command: &mut Command) -> io::Result<(Child, Pipes)> {
    let mut chromium = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let to_chromium = chromium.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let from_chromium = chromium.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((chromium, Pipes { to_chromium, from_chromium }))
}
