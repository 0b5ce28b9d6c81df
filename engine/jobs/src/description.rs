use serde::{Deserialize, Serialize};

use crate::{JobError, Object, task::without_credentials};

/// What a job does with each URL. A ledger serves one description, and so do all processes of a cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub tool: String,
    /// A hash of the user's own specs that the tool is made of. Ledgers of version 1 have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec: Option<String>,
    /// The tool's arguments beside `url`.
    pub arguments: Object,
    /// Anything else that a rerun must not change.
    pub scope: Object,
    pub processes: usize,
}

impl Description {
    /// Whether the job that was started as `self` may go on as `wanted`.
    pub(crate) fn check_same_job(&self, wanted: &Self) -> Result<(), JobError> {
        let without_spec = |description: &Self| Self { spec: None, ..description.clone() };
        if without_spec(self) != without_spec(wanted) {
            let mut shown = without_spec(self);
            if let Some(seed) = shown.scope.get_mut("url")
                && let Some(url) = seed.as_str().and_then(|seed| without_credentials(&seed.parse().ok()?))
            {
                *seed = url.as_str().into();
            }
            return Err(JobError::Mismatch(format!(
                "the folder holds another job, {}; repeat its options, or choose another folder",
                serde_json::json!(shown)
            )));
        }
        if self.spec.is_some() && self.spec != wanted.spec {
            return Err(JobError::Mismatch(format!(
                "the spec of `{}` has changed, which makes this another job; restore it, or choose another folder",
                self.tool
            )));
        }
        Ok(())
    }
}
