//! Handing Chromium its pipes as inherited handles, whose numbers it is told on its command line.

use std::io;
use std::num::NonZeroUsize;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::path::Path;
use std::process::Stdio;

use interprocess::os::windows::unnamed_pipe::CreationOptions;
use tokio::fs::File;
use tokio::process::{Child, Command};

const BUFFER_BYTES: usize = 64 << 10;

pub type Incoming = File;

pub struct Pipes {
    pub to_chromium: File,
    pub from_chromium: Incoming,
}

pub fn command(executable: &Path) -> Command {
    let mut command = Command::new(executable);
    // Edge, and Chrome when an administrator runs it, would otherwise start again in a process without the pipes.
    command.args(["--remote-debugging-pipe", "--edge-skip-compat-layer-relaunch", "--do-not-de-elevate"]);
    command
}

pub fn spawn(command: &mut Command) -> io::Result<(Child, Pipes)> {
    let pipe = || CreationOptions::new().inheritable(true).buffer_size_hint(NonZeroUsize::new(BUFFER_BYTES)).create();
    let (to_chromium, its_input) = pipe()?;
    let (its_output, from_chromium) = pipe()?;
    let pipes = Pipes { to_chromium: not_inherited(to_chromium)?, from_chromium: not_inherited(from_chromium)? };
    let [input, output] = [its_input.as_raw_handle(), its_output.as_raw_handle()].map(|handle| handle.addr());
    command.arg(format!("--remote-debugging-io-pipes={input},{output}"));
    Ok((command.stdin(Stdio::null()).stdout(Stdio::null()).spawn()?, pipes))
}

/// If Chromium held our ends too, it would not notice that we have gone. A handle's copy is never inherited.
fn not_inherited(end: impl AsHandle) -> io::Result<File> {
    Ok(File::from_std(end.as_handle().try_clone_to_owned()?.into()))
}
