//! timely's own wire has no authentication, so before it gets a socket, both ends prove that they know the token
//! without sending it.

use std::{io, time::Duration};

use ring::hmac;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};
use trust::Hash;

const GREETING: &[u8; 16] = b"occamflow-job-v2";
/// A stranger who connects and says nothing is dropped after this.
const MAX_HANDSHAKE_TIME: Duration = Duration::from_secs(5);

/// Why a handshake failed.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("it has another OCCAM_TOKEN")]
    Token,
    #[error("it runs another job, spec, hosts file or version of occamflow")]
    Job,
    #[error("it does not answer as a process of a job: {0}")]
    Stranger(#[from] io::Error),
}

pub(super) struct Credentials<'a> {
    pub token: &'a hmac::Key,
    pub process: usize,
    pub job: Hash,
}

impl Credentials<'_> {
    /// Each side sends a hello with a fresh nonce, then a MAC of both hellos with its own first. Gives the peer's number.
    ///
    /// A hello that is sent back to us carries our own number, which no caller accepts.
    pub async fn handshake(&self, socket: &mut TcpStream) -> Result<usize, Refusal> {
        socket.set_nodelay(true)?;
        let mut nonce = [0; 32];
        getrandom::fill(&mut nonce).map_err(io::Error::other)?;
        let ours = [&GREETING[..], &(self.process as u32).to_be_bytes(), &self.job.0, &nonce].concat();
        let mut theirs = vec![0; ours.len()];
        let mut proof = [0; 32];
        let exchange = async {
            socket.write_all(&ours).await?;
            socket.read_exact(&mut theirs).await?;
            if !theirs.starts_with(GREETING) {
                return Err(io::Error::other("its greeting is wrong"));
            }
            socket.write_all(hmac::sign(self.token, &[&ours[..], &theirs].concat()).as_ref()).await?;
            socket.read_exact(&mut proof).await
        };
        timeout(MAX_HANDSHAKE_TIME, exchange).await.map_err(io::Error::from)??;

        hmac::verify(self.token, &[&theirs[..], &ours].concat(), &proof).map_err(|_| Refusal::Token)?;
        let (peer, rest) = theirs[GREETING.len()..].split_first_chunk().expect("a hello holds a number");
        if !rest.starts_with(&self.job.0) {
            return Err(Refusal::Job);
        }
        Ok(u32::from_be_bytes(*peer) as usize)
    }
}
