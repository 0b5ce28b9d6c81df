//! A server that writes whatever bytes a test tells it to, so that it can misbehave.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use occamflow_net::{Client, Config, Request};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

pub enum Answer {
    Bytes(Vec<u8>),
    After(Duration, Box<Answer>),
    /// These bytes, then one more at intervals, without end.
    Drip(Vec<u8>),
    Stall,
    Reset,
}

pub fn answer(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Answer {
    let (headers, body) = (headers.iter().flat_map(|line| [line, "\r\n"]).collect::<String>(), body.as_ref());
    let head = format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n", body.len());
    Answer::Bytes([head.as_bytes(), body].concat())
}

pub fn html(body: &str) -> Answer {
    answer(200, &["Content-Type: text/html; charset=utf-8"], body)
}

pub fn redirect(to: &str) -> Answer {
    answer(302, &[&format!("Location: {to}")], "")
}

pub struct Site {
    pub address: String,
    seen: Arc<Mutex<Vec<String>>>,
}

impl Site {
    /// `route` is given the request's target.
    pub async fn start(route: impl Fn(&str) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let site = Self { address: listener.local_addr().unwrap().to_string(), seen: Arc::default() };
        let (seen, route) = (site.seen.clone(), Arc::new(route));
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (seen, route) = (seen.clone(), route.clone());
                tokio::spawn(async move {
                    let mut stream = BufReader::new(stream);
                    let request = read_request(&mut stream).await?;
                    let answer = route(request.split(' ').nth(1)?);
                    seen.lock().unwrap().push(request);
                    write(stream.into_inner(), answer).await.ok()
                });
            }
        });
        site
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// The same server under another host name.
    pub fn named_url(&self, path: &str) -> String {
        self.url(path).replace("127.0.0.1", "localhost")
    }

    /// Each request so far, whole, in lower case.
    pub fn requests(&self) -> Vec<String> {
        self.seen.lock().unwrap().iter().map(|request| request.to_lowercase()).collect()
    }
}

/// The URL of a server whose certificate nobody has vouched for.
pub async fn untrusted_site() -> String {
    tls_site().await.0
}

/// The URL of a server, and its self-signed certificate as PEM. It ends a body by closing, without `close_notify`.
pub async fn tls_site() -> (String, String) {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let pem = format!(
        "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n",
        BASE64_STANDARD.encode(made.cert.der())
    );
    let key = rustls::pki_types::PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
    #[allow(deprecated, reason = "the product uses ring too")]
    let config = rustls::ServerConfig::builder().with_no_client_auth().with_single_cert(vec![made.cert.into()], key);
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config.unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://localhost:{}/", listener.local_addr().unwrap().port());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            if let Ok(mut stream) = acceptor.accept(stream).await {
                tokio::spawn(async move {
                    stream.read(&mut [0; 4096]).await.ok().filter(|read| *read > 0)?;
                    stream
                        .write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: text/html\r\n\r\nhello")
                        .await
                        .ok()
                });
            }
        }
    });
    (url, pem)
}

async fn read_request(stream: &mut BufReader<TcpStream>) -> Option<String> {
    let mut request = String::new();
    while !request.ends_with("\r\n\r\n") {
        stream.read_line(&mut request).await.ok().filter(|read| *read > 0)?;
    }
    let length = request.to_lowercase().lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    stream.take(length.unwrap_or(0)).read_to_string(&mut request).await.ok()?;
    Some(request)
}

async fn write(mut stream: TcpStream, answer: Answer) -> std::io::Result<()> {
    match answer {
        Answer::Bytes(bytes) => stream.write_all(&bytes).await,
        Answer::After(delay, answer) => {
            tokio::time::sleep(delay).await;
            Box::pin(write(stream, *answer)).await
        }
        Answer::Drip(bytes) => {
            stream.write_all(&bytes).await?;
            loop {
                tokio::time::sleep(Duration::from_millis(20)).await;
                stream.write_all(b" ").await?;
            }
        }
        Answer::Stall => stream.read(&mut [0]).await.map(drop),
        Answer::Reset => stream.set_zero_linger(),
    }
}

pub fn config(settings: &[(&str, &str)]) -> Result<Config, occamflow_net::SettingError> {
    Config::from_settings(&settings.iter().copied().collect())
}

pub fn client(settings: &[(&str, &str)]) -> Client {
    Client::new(config(settings).unwrap())
}

pub const OPEN: (&str, &str) = ("OCCAM_ALLOW_PRIVATE_URLS", "1");

pub fn get(url: &str) -> Request {
    Request::new(url.parse().unwrap())
}
