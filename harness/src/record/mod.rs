//! Standing between a real client and a server, and writing what passes as a case.

mod secrets;
mod transcript;
mod writer;

use std::{
    io,
    path::{Path, PathBuf},
};

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};

use self::{secrets::Secrets, transcript::Transcript, writer::Writer};
use crate::{
    config::Config,
    launch::{self, Server},
    mcp::{ClientError, Endpoint, Link},
};

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("{0}")]
    Malformed(String),
    #[error(transparent)]
    Server(#[from] ClientError),
    #[error("cannot write into {}: {cause}", folder.display())]
    Unwritable { folder: PathBuf, cause: String },
    #[error("cannot talk to the client: {0}")]
    Client(#[from] io::Error),
}

/// The case that was written.
#[derive(Debug)]
pub struct Recording {
    pub path: PathBuf,
    pub steps: usize,
}

/// Passes messages on untouched until either side ends. The case is saved after each call, since a client may kill
/// its server. `None` if there was no call.
pub async fn record(
    config: &Config,
    folder: &Path,
    from_client: impl AsyncRead + Unpin,
    mut to_client: impl AsyncWrite + Unpin,
) -> Result<Option<Recording>, RecordError> {
    let server = Server::chosen(config, None);
    let endpoint = match &server {
        Server::Command(words) => Endpoint::Stdio(Box::new(launch::command(config, words))),
        Server::Url(url) => launch::http_endpoint(url, config.headers.clone())
            .map_err(|problem| RecordError::Malformed(problem.message))?,
    };
    let variables =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let mut writer = Writer::new(config, server, folder, Secrets::among(variables, &config.headers))?;
    let mut transcript = Transcript::default();

    let Link { outgoing, mut incoming, process: _process } = Link::open(endpoint)?;
    let mut outgoing = Some(outgoing);
    let mut lines = BufReader::new(from_client).split(b'\n');
    loop {
        tokio::select! {
            line = lines.next_segment(), if outgoing.is_some() => match line?.zip(outgoing.as_ref()) {
                Some((line, server)) => {
                    transcript.note_client(&line);
                    server.send(line).ok();
                }
                None => outgoing = None,
            },
            message = incoming.recv() => {
                let Some(mut message) = message.transpose()? else { break };
                if transcript.note_server(&message) {
                    writer.save(&mut transcript)?;
                }
                // JSON that came over HTTP may have line breaks between its tokens.
                message.retain(|byte| !matches!(byte, b'\n' | b'\r'));
                message.push(b'\n');
                to_client.write_all(&message).await?;
                to_client.flush().await?;
            }
            () = tokio::time::sleep(launch::MAX_EXIT_WAIT), if outgoing.is_none() => break,
        }
    }
    writer.save(&mut transcript)
}
