//! Whether the other processes are alive. Each pair has a socket on which both send a byte every second.
//!
//! TCP alone would not tell: the system of a frozen process keeps its connections up.

use std::{sync::Arc, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::SetOnce,
    task::JoinHandle,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use crate::JobError;

const BEAT_INTERVAL: Duration = Duration::from_secs(1);
/// Long enough for a machine under load, or a network that drops a few packets.
const MAX_SILENCE: Duration = Duration::from_secs(10);
const ALIVE: u8 = 0;
const FINISHED: u8 = 1;

#[derive(Default)]
pub(super) struct Pulse {
    /// What became of the first peer that was lost.
    lost: Arc<SetOnce<String>>,
    finished: CancellationToken,
    /// Two for each peer. They end well once both sides have said that they are finished.
    tasks: tokio::sync::Mutex<Vec<JoinHandle<()>>>,
}

impl Pulse {
    /// `peer` is how errors speak of the process at the other end.
    pub fn watch(&mut self, socket: TcpStream, peer: String) {
        let (incoming, outgoing) = socket.into_split();
        let tasks = self.tasks.get_mut();
        tasks.push(tokio::spawn(beat(outgoing, self.finished.clone())));
        tasks.push(tokio::spawn(listen(incoming, peer, self.lost.clone())));
    }

    pub fn lost_peer(&self) -> Option<JobError> {
        self.lost.get().cloned().map(JobError::Cluster)
    }

    pub async fn until_a_peer_is_lost(&self) -> JobError {
        JobError::Cluster(self.lost.wait().await.clone())
    }

    /// Tells the peers that this process has finished, and waits until each has said the same.
    pub async fn finish(&self) -> Result<(), JobError> {
        self.finished.cancel();
        futures_util::future::join_all(self.tasks.lock().await.iter_mut()).await;
        self.lost_peer().map_or(Ok(()), Err)
    }
}

impl Drop for Pulse {
    fn drop(&mut self) {
        self.tasks.get_mut().iter().for_each(JoinHandle::abort);
    }
}

/// A write that fails needs no report: [`listen`] finds the socket closed.
async fn beat(mut socket: OwnedWriteHalf, finished: CancellationToken) {
    while timeout(BEAT_INTERVAL, finished.cancelled()).await.is_err() {
        let _ = socket.write_u8(ALIVE).await;
    }
    let _ = socket.write_u8(FINISHED).await;
}

async fn listen(mut socket: OwnedReadHalf, peer: String, lost: Arc<SetOnce<String>>) {
    let fate = loop {
        match timeout(MAX_SILENCE, socket.read_u8()).await {
            Ok(Ok(FINISHED)) => return,
            Ok(Ok(_)) => {}
            Ok(Err(_)) => break format!("{peer} has stopped"),
            Err(_) => break format!("{peer} has not answered for {} s", MAX_SILENCE.as_secs()),
        }
    };
    // Only the first loss is told: the others follow from it.
    let _ = lost.set(fate);
}
