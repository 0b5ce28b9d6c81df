//! Getting the files, from a hub on loopback that serves the real embedder.

use std::{
    fs,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    Router,
    body::Body,
    extract::Path,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use futures_util::{StreamExt, stream};
use occamflow_models::{Condition, Language, MODELS, Model, Models, Unavailable};
use tempfile::TempDir;
use tokio::{net::TcpListener, time::Instant};

use crate::{far_off, installed};

static EMBEDDER: &Model = MODELS[0];
const WEIGHTS: &str = "model.safetensors";
const HALF: usize = 45_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Sound,
    /// Sends half of the weights, and is then silent for as long as it has this manner.
    Stalls,
    Tampers,
    Silent,
}

struct Hub {
    endpoint: String,
    manner: Arc<Mutex<Manner>>,
    /// Each file that was asked for, with the offset.
    requests: Arc<Mutex<Vec<(String, usize)>>>,
    home: TempDir,
}

impl Hub {
    async fn start(manner: Manner) -> Self {
        installed().pull(EMBEDDER, |_| {}).await.unwrap();
        let (source, _) = installed().inspect(EMBEDDER).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let hub = Self {
            endpoint: format!("http://{}/", listener.local_addr().unwrap()),
            manner: Arc::new(Mutex::new(manner)),
            requests: Arc::default(),
            home: TempDir::new().unwrap(),
        };
        let manner = hub.manner.clone();
        let requests = hub.requests.clone();
        let serve = move |Path(file): Path<String>, headers: HeaderMap| {
            let range = headers.get("range").map(|range| range.to_str().unwrap());
            let offset = range.map_or(0, |range| range["bytes=".len()..range.len() - 1].parse().unwrap());
            requests.lock().unwrap().push((file.clone(), offset));
            answer(*manner.lock().unwrap(), source.join(file), offset)
        };
        // The real hub sends large files on to a store, too.
        let resolve = async |Path(file): Path<String>| Redirect::temporary(&format!("/store/{file}"));
        let routes = Router::new()
            .route(&format!("/{}/resolve/{}/{{file}}", EMBEDDER.name, EMBEDDER.revision), get(resolve))
            .route("/store/{file}", get(serve));
        tokio::spawn(axum::serve(listener, routes).into_future());
        hub
    }

    /// As a new process would have them.
    fn models(&self, more: &[(&str, &str)]) -> Models {
        let home = self.home.path().to_str().unwrap();
        let settings = [("HF_ENDPOINT", self.endpoint.as_str()), ("HF_HOME", home), ("HF_HUB_DOWNLOAD_TIMEOUT", "600")];
        Models::new(&settings.iter().chain(more).copied().collect()).unwrap()
    }

    fn offsets_of_weights(&self) -> Vec<usize> {
        self.requests.lock().unwrap().iter().filter(|(file, _)| file == WEIGHTS).map(|(_, offset)| *offset).collect()
    }
}

async fn answer(manner: Manner, file: PathBuf, offset: usize) -> Response {
    let mut bytes = fs::read(&file).unwrap();
    let status = if offset > 0 { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK };
    match manner {
        Manner::Silent => std::future::pending().await,
        Manner::Tampers => bytes[1000] ^= 1,
        Manner::Stalls if file.ends_with(WEIGHTS) => {
            let start = stream::iter([Ok::<_, std::io::Error>(bytes[offset..HALF].to_vec())]);
            return (status, Body::from_stream(start.chain(stream::pending()))).into_response();
        }
        Manner::Stalls | Manner::Sound => {}
    }
    (status, bytes.split_off(offset)).into_response()
}

async fn failure(models: &Models) -> Option<Unavailable> {
    models.embedder(Language::English, far_off()).await.err()
}

fn damage(file: &std::path::Path) {
    let mut bytes = fs::read(file).unwrap();
    bytes[HALF] ^= 1;
    fs::write(file, bytes).unwrap();
}

#[tokio::test]
async fn processes_that_race_fetch_once_and_a_damaged_file_is_fetched_again() {
    let hub = Hub::start(Manner::Sound).await;
    let racers = [hub.models(&[]), hub.models(&[])];
    assert_eq!(tokio::join!(failure(&racers[0]), failure(&racers[1])), (None, None));
    assert_eq!(hub.offsets_of_weights(), [0]);

    let snapshot = format!("hub/models--sentence-transformers--all-MiniLM-L6-v2/snapshots/{}", EMBEDDER.revision);
    damage(&hub.home.path().join(snapshot).join(WEIGHTS));
    let offline = failure(&hub.models(&[("HF_HUB_OFFLINE", "TRUE")])).await.unwrap().to_string();
    assert!(offline.contains("HF_HUB_OFFLINE") && offline.contains("model.safetensors is broken"), "{offline}");
    assert_eq!(failure(&hub.models(&[])).await, None);
    assert_eq!(hub.offsets_of_weights(), [0, 0]);
}

#[tokio::test]
async fn a_fetch_that_broke_off_is_not_loaded_and_is_carried_on() {
    let hub = Hub::start(Manner::Stalls).await;
    let first = hub.models(&[("HF_HUB_DOWNLOAD_TIMEOUT", "3")]);
    assert!(matches!(failure(&first).await, Some(Unavailable::NotFetched { .. })));
    assert!(!first.is_at_hand(EMBEDDER));

    *hub.manner.lock().unwrap() = Manner::Sound;
    hub.models(&[]).pull(EMBEDDER, |_| {}).await.unwrap();
    assert_eq!(hub.offsets_of_weights().last(), Some(&HALF));
    assert_eq!(failure(&first).await, None, "a running process notices the pull");
}

#[tokio::test]
async fn a_file_that_is_cut_short_after_loading_is_reported_as_broken() {
    let hub = Hub::start(Manner::Sound).await;
    let own = TempDir::new().unwrap();
    let models = hub.models(&[("OCCAM_MODELS_DIR", own.path().to_str().unwrap())]);
    models.pull(EMBEDDER, |_| {}).await.unwrap();
    assert_eq!(failure(&models).await, None);
    fs::write(own.path().join(EMBEDDER.name).join(WEIGHTS), "").unwrap();
    assert!(failure(&models).await.unwrap().to_string().contains("model.safetensors is broken"));
}

#[tokio::test]
async fn another_file_than_the_pinned_one_is_refused() {
    let hub = Hub::start(Manner::Tampers).await;
    let models = hub.models(&[]);
    assert!(failure(&models).await.unwrap().to_string().contains("SHA-256"));
    assert!(matches!(models.inspect(EMBEDDER).unwrap().1, Condition::Missing(_)));
}

#[tokio::test]
async fn a_call_goes_on_without_a_slow_model_and_silence_is_found_out_once() {
    let hub = Hub::start(Manner::Silent).await;
    let models = hub.models(&[("HF_HUB_DOWNLOAD_TIMEOUT", "3")]);
    let hurried = models.embedder(Language::English, Instant::now() + Duration::from_millis(20)).await;
    assert_eq!(hurried.err(), Some(Unavailable::NotYet(EMBEDDER)));

    let silence = failure(&models).await.unwrap();
    assert!(silence.to_string().contains("did not finish answering"), "{silence}");
    assert_eq!(failure(&models).await, Some(silence));
    // The hub has no such model, so asking it would give a 404.
    assert!(models.entailer(far_off()).await.err().unwrap().to_string().contains("did not finish answering"));
    assert_eq!(hub.requests.lock().unwrap().len(), 1);
}

#[tokio::test]
async fn only_a_pull_writes_to_a_folder_of_ones_own_and_off_fetches_nothing() {
    let hub = Hub::start(Manner::Sound).await;
    let own = TempDir::new().unwrap();
    let setting = [("OCCAM_MODELS_DIR", own.path().to_str().unwrap())];
    assert!(matches!(failure(&hub.models(&setting)).await, Some(Unavailable::NotPulled { .. })));
    assert_eq!(failure(&hub.models(&[("OCCAM_MODELS", "off")])).await, Some(Unavailable::Off));
    let unasked = hub.models(&[]).embedder(Language::Other, far_off()).await.err().unwrap();
    assert!(unasked.to_string().contains("occamflow models pull multilingual"));
    assert!(hub.requests.lock().unwrap().is_empty());

    hub.models(&setting).pull(EMBEDDER, |_| {}).await.unwrap();
    assert_eq!(failure(&hub.models(&setting)).await, None);
    damage(&own.path().join(EMBEDDER.name).join(WEIGHTS));
    assert!(failure(&hub.models(&setting)).await.unwrap().to_string().contains("model.safetensors is broken"));
}
