//! How far a job is.

use flow::{Data, Decision, Object, object};
use jobs::Counts;
use serde::Serialize;
use serde_json::json;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Queued,
    Running,
    Done,
    Failed,
}

#[derive(Clone)]
pub struct Progress {
    pub id: String,
    pub state: State,
    pub counts: Counts,
    pub error: Option<String>,
}

impl Data for Progress {
    const NAME: &'static str = "Job";
    const FIELDS: &'static [&'static str] = &["jobId", "state", "total", "succeeded", "failed", "untried", "error"];

    fn reply(self) -> Object {
        let mut decisions = vec![match self.state {
            State::Done => Decision::new("fetch_results", "Call occam_batch_results with this job_id."),
            State::Failed => Decision::new(
                "ask_operator",
                "Nothing is lost. Once the cause is mended, occam_batch_status resumes the job.",
            ),
            State::Queued | State::Running => Decision::new("poll", "Call occam_batch_status until the state is done."),
        }];
        let Counts { total, succeeded, failed, .. } = self.counts;
        let mut untried = None;
        if self.counts.untried > 0 {
            untried = Some(self.counts.untried);
            let reason = "The job gave up on a host. Submit the URLs whose failure is retryable again later.";
            decisions.push(Decision::new("retry_later", reason));
        }
        object(json!({
            "jobId": self.id,
            "state": self.state,
            "total": total,
            "succeeded": succeeded,
            "failed": failed,
            "untried": untried,
            "error": self.error,
            "agentMeta": { "decisions": decisions },
        }))
    }
}
