//! Finding cases and running them side by side.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use futures_util::{StreamExt, stream};
use indexmap::IndexMap;

use crate::{
    case::Case,
    config::Config,
    contract::Contract,
    coverage::Coverage,
    mask::{Mask, masked},
    problem::{Kind, Problem, Result},
    report::{CaseResult, Report},
    run::run_case,
    stage::Stage,
    suite_file::SuiteFile,
};

/// TOML files in a folder of this name are material for cases, not cases.
const FIXTURES: &str = "fixtures";

#[derive(Debug, thiserror::Error)]
pub enum SuiteError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("no case was found")]
    NoCases,
    #[error("{0}")]
    Malformed(String),
    #[error("cannot list what the server offers: {0}")]
    NoContract(String),
}

impl From<Problem> for SuiteError {
    fn from(problem: Problem) -> Self {
        let details = problem.details.iter().map(|(label, text)| format!("\n{label}: {text}"));
        let message = problem.message.clone() + &details.collect::<String>();
        if problem.kind == Kind::Malformed { Self::Malformed(message) } else { Self::NoContract(message) }
    }
}

/// Which cases to run, by words that are part of a case's path or one of its tags.
#[derive(Debug, Default)]
pub struct Selection {
    /// Every case, when empty.
    pub only: Vec<String>,
    pub skip: Vec<String>,
}

pub(crate) struct CaseFile {
    pub path: PathBuf,
    pub source: String,
    pub case: Result<Case>,
    suite: Arc<SuiteFile>,
}

pub struct Suite {
    files: Vec<Arc<CaseFile>>,
}

impl Suite {
    /// Each path is a case, or a folder with cases below it.
    pub fn load(paths: &[PathBuf]) -> Result<Self, SuiteError> {
        let mut found = Vec::new();
        for path in paths {
            let path = if SuiteFile::is_one(path) { folder_of(path) } else { path };
            find(path, &mut found).map_err(unreadable(path))?;
        }
        found.sort();
        found.dedup();
        let mut suites = IndexMap::<_, Arc<SuiteFile>>::new();
        let mut files = Vec::new();
        for path in found.into_iter().filter(|path| !SuiteFile::is_one(path)) {
            let suite_path = suite_file_for(&path)?;
            if !suites.contains_key(&suite_path) {
                let suite = suite_path.clone().map(SuiteFile::load).transpose()?.unwrap_or_default();
                suites.insert(suite_path.clone(), Arc::new(suite));
            }
            files.push(Arc::new(CaseFile::load(path, suites[&suite_path].clone())));
        }
        Ok(Self { files })
    }

    /// Whether a suite file names the server of any case.
    pub fn names_a_server(&self) -> bool {
        self.files.iter().any(|file| file.suite.server.is_some())
    }

    /// Runs the selected cases, and tells `finished` of each as it ends.
    pub async fn run(
        &self,
        config: &Config,
        selection: &Selection,
        mut finished: impl FnMut(&CaseResult),
    ) -> Result<Report, SuiteError> {
        let selected: Vec<_> = self.files.iter().filter(|file| file.is_selected(selection)).cloned().collect();
        if selected.is_empty() {
            return Err(SuiteError::NoCases);
        }
        let skipped = self.files.len() - selected.len();
        let mut results: Vec<_> = stream::iter(selected)
            .map(|file| tokio::spawn(file.run(config.clone())))
            .buffer_unordered(config.jobs.max(1))
            .map(|joined| joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())))
            .inspect(|result| finished(result))
            .collect()
            .await;
        results.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Report { results, skipped })
    }

    /// What no case exercises, of what its server lists and of `values`.
    pub async fn coverage(&self, config: &Config, values: &[String]) -> Result<Coverage, SuiteError> {
        // Suite files that name no server all test the same one.
        let mut by_server = IndexMap::<_, (&SuiteFile, Vec<&Case>)>::new();
        for file in &self.files {
            let key = if file.suite.server.is_some() { file.suite.path.as_ref() } else { None };
            let (_, cases) = by_server.entry(key).or_insert((&file.suite, Vec::new()));
            if let Ok(case) = &file.case {
                cases.push(case);
            }
        }
        let mut coverage = Coverage::default();
        for (suite, cases) in by_server.values() {
            coverage.add_contract(cases, &contract_under(config, suite).await?);
        }
        coverage.add_values(&self.files.iter().flat_map(|file| &file.case).collect::<Vec<_>>(), values);
        Ok(coverage)
    }
}

/// What a server lists. It is started as for a case, under the suite file at or above `suite` if that is given.
pub async fn read_contract(config: &Config, suite: Option<&Path>) -> Result<Contract, SuiteError> {
    let Some(path) = suite else { return contract_under(config, &SuiteFile::default()).await };
    let missing = || SuiteError::Malformed(format!("there is no suite.toml at or above {}", path.display()));
    let file = suite_file_for(path)?.ok_or_else(missing)?;
    contract_under(config, &SuiteFile::load(file)?).await
}

async fn contract_under(config: &Config, suite: &SuiteFile) -> Result<Contract, SuiteError> {
    let nowhere = tempfile::tempdir().map_err(Problem::broken)?;
    let mut stage = Stage::new(config, suite, &Case::default(), suite.folder().unwrap_or(nowhere.path())).await?;
    let timeout = suite.step_timeout(config);
    let listing = async { Contract::of(stage.server().await?).await.map_err(Problem::broken) };
    let listed = tokio::time::timeout(timeout, listing).await;
    let listed = listed.unwrap_or_else(|_| Err(Problem::broken(format!("no answer within {timeout:?}"))));
    // A listing may name the state folder or a port. A mask for a field must not hide an argument of that name.
    let mut masks = stage.snapshots.masks.clone();
    masks.retain(|mask| !matches!(mask, Mask::Field(_)));
    Ok(stage.finish(listed).await?.map_values(|value| masked(&masks, "", value)))
}

fn suite_file_for(path: &Path) -> Result<Option<PathBuf>, SuiteError> {
    let folder = if path.is_file() { folder_of(path) } else { path };
    Ok(SuiteFile::find(&folder.canonicalize().map_err(unreadable(path))?))
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> SuiteError {
    |cause| SuiteError::Unreadable { path: path.to_owned(), cause }
}

fn find(path: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    if !fs::metadata(path)?.is_dir() {
        found.push(path.to_owned());
        return Ok(());
    }
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let wanted = if entry.file_type()?.is_dir() {
            entry.file_name() != FIXTURES
        } else {
            entry.path().extension().is_some_and(|extension| extension == "toml")
        };
        if wanted && !entry.file_name().to_string_lossy().starts_with('.') {
            find(&entry.path(), found)?;
        }
    }
    Ok(())
}

impl CaseFile {
    fn load(path: PathBuf, suite: Arc<SuiteFile>) -> Self {
        match fs::read_to_string(&path) {
            Ok(source) => Self { path, case: Case::parse(&source), source, suite },
            Err(error) => Self { path, source: String::new(), case: Err(Problem::malformed(error)), suite },
        }
    }

    fn is_selected(&self, selection: &Selection) -> bool {
        let path = self.path.to_string_lossy();
        let has = |word: &String| path.contains(word) || self.case.as_ref().is_ok_and(|case| case.tags.contains(word));
        (selection.only.is_empty() || selection.only.iter().any(has)) && !selection.skip.iter().any(has)
    }

    async fn run(self: Arc<Self>, config: Config) -> CaseResult {
        let started = Instant::now();
        match &self.case {
            Ok(case) => {
                let outcome = run_case(case, &self.suite, folder_of(&self.path), &config).await;
                CaseResult::new(&self, outcome.err().as_ref(), started.elapsed())
            }
            Err(problem) => CaseResult::new(&self, Some(problem), started.elapsed()),
        }
    }
}
