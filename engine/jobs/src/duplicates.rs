//! The near-duplicates among a job's rows, on one process or a cluster.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
};

use compare::{NearDuplicates, Position, Sketch, Sketched};
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::{
    Cluster, Description, JobError, Json, Object,
    cluster::{LEADER, Mesh, Peers},
    error::outcome_of,
};

pub struct Search {
    /// This process's files of rows, each with its number in the job.
    pub parts: Vec<(usize, PathBuf)>,
    pub threshold: f64,
    pub cluster: Option<Cluster>,
}

/// Of the whole cluster.
pub struct Findings {
    pub pages: usize,
    /// Rows that are ok but have no `markdown` with a word in it.
    pub rows_without_text: usize,
    /// In the order of their rows. Only the first process has them.
    pub duplicates: Vec<Duplicate>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Duplicate {
    pub input: Json,
    pub duplicate_of: Json,
    pub similarity: f64,
}

/// As much of a row as matters here.
#[derive(Deserialize)]
struct Row {
    ok: bool,
    markdown: Option<String>,
    input: Option<Json>,
    url: Option<Json>,
}

impl Search {
    pub async fn run(self) -> Result<Findings, JobError> {
        let peers = match &self.cluster {
            Some(cluster) => cluster.join(&self.description(cluster)).await?,
            None => Peers::alone(),
        };
        let runtime = Handle::current();
        let share =
            tokio::task::spawn_blocking(move || self.share(Mesh::new(peers, CancellationToken::new(), runtime)?));
        outcome_of(share).await
    }

    /// What the processes have to agree on.
    fn description(&self, cluster: &Cluster) -> Description {
        Description {
            tool: "duplicates".into(),
            spec: None,
            arguments: Object::from_iter([("threshold".to_owned(), self.threshold.into())]),
            scope: Object::new(),
            processes: cluster.processes(),
        }
    }

    fn share(&self, mut mesh: Mesh) -> Result<Findings, JobError> {
        let mut pages = Vec::new();
        let mut rows_without_text = 0;
        for (part, path) in &self.parts {
            rows_without_text += sketch_rows(*part, path, &mut pages).map_err(JobError::file(path))?;
        }
        let counts = mesh.broadcast(&[(pages.len(), rows_without_text)])?;

        let search = NearDuplicates::search(mesh.worker(), pages, self.threshold);
        mesh.step_while(|| search.is_running())?;
        let found = search.found().into_iter().map(|pair| {
            let input_of = |page: &Sketched| serde_json::from_str(&page.label).expect("a label is JSON");
            let duplicate = Duplicate {
                input: input_of(&pair.copy),
                duplicate_of: input_of(&pair.original),
                similarity: (pair.similarity() * 100.0).round() / 100.0,
            };
            (LEADER, (pair.copy.position, duplicate))
        });
        let mut found = mesh.exchange(found)?;
        found.sort_by_key(|(position, _)| *position);
        mesh.leave()?;
        Ok(Findings {
            pages: counts.iter().map(|(pages, _)| pages).sum(),
            rows_without_text: counts.iter().map(|(_, rows)| rows).sum(),
            duplicates: found.into_iter().map(|(_, duplicate)| duplicate).collect(),
        })
    }
}

/// Adds the file's pages, and gives the number of its rows that are ok but have no text.
fn sketch_rows(part: usize, path: &Path, pages: &mut Vec<Sketched>) -> io::Result<usize> {
    let mut without_text = 0;
    for (index, line) in BufReader::new(crate::as_utf8(File::open(path)?)).lines().enumerate() {
        let line = line?;
        if line.trim().is_empty() {
            continue;
        }
        let row: Row = serde_json::from_str(&line)
            .map_err(|cause| io::Error::other(format!("line {} is no row of a finished job: {cause}", index + 1)))?;
        if !row.ok {
            continue;
        }
        let Some(sketch) = row.markdown.as_deref().and_then(Sketch::of) else {
            without_text += 1;
            continue;
        };
        // The rows of a ledger of version 1 have no `input`.
        let label = row.input.or(row.url).unwrap_or_default().to_string();
        pages.push(Sketched { position: Position { source: part, row: index }, label, sketch });
    }
    Ok(without_text)
}
