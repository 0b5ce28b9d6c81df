//! How the processes of a job find each other. Each pair has two sockets: one for timely, and one for the pulse.

mod handshake;
mod mesh;
mod pulse;
mod wire;

use std::{net::SocketAddr, time::Duration};

use futures_util::{StreamExt, future::try_join_all, stream::FuturesUnordered};
use ring::hmac;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    time::{sleep, timeout},
};
use trust::Hash;

pub(crate) use self::mesh::{LEADER, Mesh};
use self::{
    handshake::{Credentials, Refusal},
    pulse::Pulse,
};
use crate::{Description, JobError};

/// The wait before dialling a process again that has not started yet, or accepting again after an error.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// What a socket is for. The side that dials says so after the handshake.
const DATA: u8 = 0;
const PULSE: u8 = 1;

pub struct Cluster {
    addresses: Vec<SocketAddr>,
    process: usize,
    token: hmac::Key,
    /// How long the other processes may take to start.
    wait: Duration,
}

/// The other processes, once they have all joined.
pub(crate) struct Peers {
    /// With a gap at this process.
    sockets: Vec<Option<std::net::TcpStream>>,
    process: usize,
    pulse: Pulse,
}

impl Peers {
    pub fn alone() -> Self {
        Self { sockets: Vec::new(), process: 0, pulse: Pulse::default() }
    }
}

/// A socket that has passed the handshake.
struct Line {
    peer: usize,
    purpose: u8,
    socket: TcpStream,
}

impl Cluster {
    /// `hosts` has a `host:port` on each line. The error is one of usage.
    pub async fn new(hosts: &str, process: usize, token: Option<&str>, wait: Duration) -> Result<Self, String> {
        let addresses = resolve(hosts).await?;
        if process >= addresses.len() {
            let count = addresses.len();
            return Err(format!("it lists {count} processes, counted from 0, so there is no process {process}"));
        }
        if token.is_none()
            && let Some(address) = addresses.iter().find(|address| !address.ip().is_loopback())
        {
            return Err(format!("{address} is not on loopback, so every process needs the same secret in OCCAM_TOKEN"));
        }
        let token = hmac::Key::new(hmac::HMAC_SHA256, token.unwrap_or_default().as_bytes());
        Ok(Self { addresses, process, token, wait })
    }

    pub fn processes(&self) -> usize {
        self.addresses.len()
    }

    /// Each process dials those before it and waits for those after it.
    pub(crate) async fn join(&self, description: &Description) -> Result<Peers, JobError> {
        let job = Hash::of(serde_json::json!([env!("CARGO_PKG_VERSION"), description]).to_string());
        let credentials = Credentials { token: &self.token, process: self.process, job };
        let own = self.addresses[self.process];
        let listener = TcpListener::bind(own)
            .await
            .map_err(|cause| JobError::Cluster(format!("cannot listen on {own}: {cause}")))?;
        let dials =
            (0..self.process).flat_map(|peer| [DATA, PULSE].map(|purpose| self.dial(peer, purpose, &credentials)));
        let (dialled, accepted) = tokio::try_join!(try_join_all(dials), self.accept(&listener, &credentials))?;

        let mut sockets: Vec<_> = self.addresses.iter().map(|_| None).collect();
        let mut pulse = Pulse::default();
        for Line { peer, purpose, socket } in dialled.into_iter().chain(accepted) {
            if purpose == PULSE {
                pulse.watch(socket, self.name(peer));
            } else {
                sockets[peer] = Some(socket.into_std().map_err(|cause| JobError::Cluster(cause.to_string()))?);
            }
        }
        Ok(Peers { sockets, process: self.process, pulse })
    }

    fn name(&self, peer: usize) -> String {
        format!("process {peer} at {}", self.addresses[peer])
    }

    fn absent(&self, peer: usize) -> JobError {
        JobError::Cluster(format!("{} did not join within {} s", self.name(peer), self.wait.as_secs()))
    }

    async fn dial(&self, peer: usize, purpose: u8, credentials: &Credentials<'_>) -> Result<Line, JobError> {
        let connect = async {
            loop {
                match TcpStream::connect(self.addresses[peer]).await {
                    Ok(socket) => break socket,
                    Err(_) => sleep(RETRY_INTERVAL).await,
                }
            }
        };
        let mut socket = timeout(self.wait, connect).await.map_err(|_| self.absent(peer))?;
        let introduce = async {
            if credentials.handshake(&mut socket).await? != peer {
                return Err(Refusal::Job);
            }
            socket.write_u8(purpose).await?;
            Ok(Line { peer, purpose, socket })
        };
        introduce.await.map_err(|refusal| JobError::Cluster(format!("cannot join {}: {refusal}", self.name(peer))))
    }

    /// Whoever fails the handshake is turned away, and the wait goes on.
    async fn accept(&self, listener: &TcpListener, credentials: &Credentials<'_>) -> Result<Vec<Line>, JobError> {
        let later = self.process + 1..self.processes();
        let admit = async |mut socket: TcpStream| {
            let peer = credentials.handshake(&mut socket).await?;
            let purpose = socket.read_u8().await?;
            if !later.contains(&peer) || ![DATA, PULSE].contains(&purpose) {
                return Err(Refusal::Job);
            }
            Ok(Line { peer, purpose, socket })
        };
        let mut lines: Vec<Line> = Vec::new();
        let mut handshakes = FuturesUnordered::new();
        let mut too_late = std::pin::pin!(sleep(self.wait));
        loop {
            let has_joined = |peer| lines.iter().filter(|line| line.peer == peer).count() == 2;
            let Some(missing) = later.clone().find(|&peer| !has_joined(peer)) else { return Ok(lines) };
            tokio::select! {
                accepted = listener.accept() => match accepted {
                    Ok((socket, from)) => {
                        let admitted = admit(socket);
                        handshakes.push(async move { (from, admitted.await) });
                    }
                    Err(cause) => {
                        tracing::debug!("cannot accept a connection: {cause}");
                        sleep(RETRY_INTERVAL).await;
                    }
                },
                Some((from, outcome)) = handshakes.next() => match outcome {
                    Ok(line) => {
                        // A process that was started again takes its own place.
                        lines.retain(|known| (known.peer, known.purpose) != (line.peer, line.purpose));
                        lines.push(line);
                    }
                    Err(refusal) => tracing::warn!("turned {from} away: {refusal}"),
                },
                () = &mut too_late => return Err(self.absent(missing)),
            }
        }
    }
}

async fn resolve(hosts: &str) -> Result<Vec<SocketAddr>, String> {
    let mut addresses = Vec::new();
    for (index, line) in hosts.lines().enumerate() {
        let line = line.split('#').next().unwrap_or_default().trim();
        if line.is_empty() {
            continue;
        }
        let fault = |cause: &dyn std::fmt::Display| format!("line {}, `{line}`: {cause}", index + 1);
        let found = tokio::net::lookup_host(line).await.map_err(|cause| fault(&cause))?;
        // Every process has to pick the same one.
        let address = found.min().ok_or_else(|| fault(&"it has no address"))?;
        if addresses.contains(&address) {
            return Err(fault(&"it is listed twice"));
        }
        addresses.push(address);
    }
    Ok(addresses)
}
