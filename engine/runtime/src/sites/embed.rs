//! The task that gives an index's passages their vectors, when the models have nothing more urgent to do.

use std::time::Duration;

use flow::Failure;
use index::{Duty, Index};
use models::{Embedder, Language, Turn, Unavailable};
use ranking::Shortfall;
use tokio::time::{Instant, sleep};

use super::handle::{SiteIndex, removed_failure};

/// A process that is killed loses this many vectors at most.
const BATCH: u32 = 32;
/// How long a model that is being fetched is waited for, at a time.
const MODEL_WAIT: Duration = Duration::from_secs(120);
/// How often the task looks for new pages while a crawl goes on, or for the end of another process's task.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

impl SiteIndex {
    /// The language that most of the first pages are in. One model embeds the whole site, so that its vectors compare.
    pub async fn language(&self) -> Result<Language, Failure> {
        self.work(|index| {
            let samples = index.samples()?;
            let english = samples.iter().filter(|sample| Language::of(sample) == Language::English).count();
            Ok(if 2 * english >= samples.len() { Language::English } else { Language::Other })
        })
        .await
    }

    /// Goes on behind the call, unless some process does so already, with the `wanted` pages first. The inner error
    /// says that no model can do it, as far as that is known without waiting.
    pub async fn start_embedding(&self, wanted: Vec<i64>) -> Result<Result<(), Shortfall>, Failure> {
        let models = &self.toolbox.services.models;
        if !models.is_on() {
            return Ok(Err(Unavailable::Off.into()));
        }
        match models.embedder(self.language().await?, Instant::now()).await {
            Ok(_) | Err(Unavailable::NotYet(_)) => {}
            Err(unavailable) => return Ok(Err(unavailable.into())),
        }
        let site = self.clone();
        tokio::spawn(async move {
            let embed = async {
                let duty =
                    site.work(move |index| index.want(&wanted).and_then(|()| index.take_on(Duty::Embed))).await?;
                if duty.is_some() { site.embed_all().await } else { Ok(Ok(())) }
            };
            if let Err(failure) = embed.await {
                tracing::debug!("embedding {} has stopped: {failure}", site.root());
            }
        });
        Ok(Ok(()))
    }

    /// Returns when every page is embedded, by this process or another.
    pub async fn finish_embedding(&self) -> Result<Result<(), Unavailable>, Failure> {
        loop {
            if let Some(_duty) = self.work(|index| index.take_on(Duty::Embed)).await? {
                return self.embed_all().await;
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    async fn embed_all(&self) -> Result<Result<(), Unavailable>, Failure> {
        let site = self.for_task().await?;
        loop {
            let status = site.status().await?;
            if status.unembedded > 0 {
                match site.toolbox.services.models.embedder(site.language().await?, Instant::now() + MODEL_WAIT).await {
                    Ok(embedder) => site.embed_with(&embedder).await?,
                    Err(Unavailable::NotYet(_)) => {}
                    Err(unavailable) => return Ok(Err(unavailable)),
                }
            } else if status.waiting > 0 && site.work(|index| index.take_on(Duty::Crawl)).await?.is_none() {
                sleep(POLL_INTERVAL).await;
            } else {
                let shelf = site.shelf().clone();
                site.work(move |index| shelf.make_room_for(index)).await?;
                return Ok(Ok(()));
            }
        }
    }

    async fn embed_with(&self, embedder: &Embedder) -> Result<(), Failure> {
        let model = embedder.model().name;
        self.work(move |index| index.use_model(model)).await?;
        while let Some(passages) = self.work(|index| index.unembedded(BATCH)).await? {
            let embeddings = embedder.embed(passages.texts.clone(), Turn::BACKGROUND).await;
            let vectors: Option<Vec<_>> = embeddings.into_iter().map(|embedding| Some(embedding?.0)).collect();
            let vectors = vectors.ok_or_else(|| Failure::internal(format_args!("The model {model} gave no vector")))?;
            let add = move |index: &Index| index.add_vectors(&passages, &vectors).map(|()| index.is_removed());
            if self.work(add).await? {
                return Err(removed_failure());
            }
        }
        Ok(())
    }
}
