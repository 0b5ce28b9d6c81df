//! One call of a tool: what every row of it shares.

use std::{
    any::Any,
    sync::{Arc, Mutex},
    time::Duration,
};

use serde_json::json;
use tokio::{sync::oneshot, time::Instant};
use tokio_util::sync::CancellationToken;

use crate::{Code, Failure, Json, Object, Plan, Value};

/// A reply names this many of the stand-ins that were used.
const MAX_FALLBACKS_LISTED: usize = 10;
/// The time that is kept back for making the reply is an eighth of the deadline, up to this.
const MAX_RESERVE: Duration = Duration::from_secs(2);
/// What each row of a fan-out adds to the time that its reply takes.
const RESERVE_PER_ROW: Duration = Duration::from_millis(1);

/// What a caller hands to the engine.
pub struct Request {
    pub arguments: Object,
    /// Whatever the operators need from outside; they get it back from [`Call::context`].
    pub context: Arc<dyn Any + Send + Sync>,
    /// Told of each operator that a row passes, for traces and progress.
    pub observer: Option<Arc<dyn Fn(Passage) + Send + Sync>>,
}

/// One row's way through one operator.
#[derive(Clone, Debug)]
pub struct Passage {
    /// The node's name, with the row's index in each fan-out or loop: `pages.fetched[2]`.
    pub node: String,
    pub operator: &'static str,
    pub elapsed: Duration,
    /// What came out, in a few words.
    pub outcome: String,
}

#[derive(Clone)]
pub(crate) enum State {
    Value(Value),
    Failed(Failure),
    /// On a branch that a `when` closed.
    Skipped,
}

/// What a node gave.
pub(crate) struct Outcome {
    pub state: State,
    /// False if the node was skipped.
    pub ran: bool,
}

pub(crate) enum Ending {
    /// Of the nodes that the reply is made from.
    Outcomes(Vec<Outcome>),
    Answer(Object),
}

type ReplyHook = Box<dyn FnOnce(&Call, &Object) + Send>;

pub struct Call {
    pub(crate) plan: Arc<Plan>,
    pub(crate) request: Request,
    pub(crate) cancelled: CancellationToken,
    started: Instant,
    allowed: Duration,
    ending: Mutex<Option<oneshot::Sender<Ending>>>,
    hooks: Mutex<Vec<ReplyHook>>,
    fallbacks: Mutex<Vec<Json>>,
}

impl Call {
    pub(crate) fn new(plan: Arc<Plan>, request: Request, allowed: Duration) -> (Self, oneshot::Receiver<Ending>) {
        let (sender, receiver) = oneshot::channel();
        let call = Self {
            plan,
            request,
            cancelled: CancellationToken::new(),
            started: Instant::now(),
            allowed,
            ending: Mutex::new(Some(sender)),
            hooks: Mutex::default(),
            fallbacks: Mutex::default(),
        };
        (call, receiver)
    }

    pub fn context<T: Any>(&self) -> &T {
        self.request.context.downcast_ref().expect("the caller and its operators agree on the context's type")
    }

    /// The call's checked arguments. Operators read their settings instead, unless they pass the call on whole.
    pub fn arguments(&self) -> &Object {
        &self.request.arguments
    }

    /// Whether the tool has an argument of this name, given or not.
    pub fn takes(&self, argument: &str) -> bool {
        self.plan.args.contains_key(argument)
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// When to stop waiting, so that the later steps still have time to answer.
    pub fn deadline(&self) -> Instant {
        self.last_moment() - self.reserve()
    }

    /// When the rows of a fan-out that opens now are given up. That is just after [`Self::deadline`], so that an
    /// operator's own answer comes first, and sooner for a wide one, whose reply takes longer to make.
    pub(crate) fn fan_out_deadline(&self, width: usize) -> Instant {
        let usual = self.deadline() + self.reserve() / 4;
        let for_the_width = (RESERVE_PER_ROW * width as u32).min(self.allowed / 4);
        // One that opens late is part of making the reply, and gets half of the time that is left.
        let now = Instant::now();
        let halfway = now + self.last_moment().saturating_duration_since(now) / 2;
        (usual - for_the_width).max(halfway)
    }

    pub(crate) fn last_moment(&self) -> Instant {
        self.started + self.allowed
    }

    fn reserve(&self) -> Duration {
        (self.allowed / 8).min(MAX_RESERVE)
    }

    pub(crate) fn timeout(&self) -> Failure {
        let allowed = self.allowed.as_millis();
        Failure::new(Code::Timeout, format_args!("No result within the deadline of {allowed} ms (`deadline_ms`)"))
            .retryable()
    }

    /// True once nobody waits for the result. Work that takes long should look now and then.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.is_cancelled()
    }

    /// Ends the call now with this whole reply; no later operator runs.
    pub fn answer(&self, reply: Object) {
        self.end(Ending::Answer(reply));
        self.cancelled.cancel();
    }

    /// Runs `hook` on the CPU pool with the finished reply, if it is a success, before the caller gets it.
    pub fn on_reply(&self, hook: impl FnOnce(&Self, &Object) + Send + 'static) {
        self.hooks.lock().expect("no panic while locked").push(Box::new(hook));
    }

    /// Whether some node of the call has declared a need for this. See [`crate::Operator::NEEDS`].
    pub fn needs(&self, extra: &str) -> bool {
        self.plan.needs(extra, self.arguments())
    }

    pub(crate) fn note_fallback(&self, node: String, failure: &Failure) {
        let mut fallbacks = self.fallbacks.lock().expect("no panic while locked");
        if fallbacks.len() < MAX_FALLBACKS_LISTED {
            fallbacks.push(json!({ "node": node, "failureCode": failure.code }));
        }
    }

    pub(crate) fn take_fallbacks(&self) -> Vec<Json> {
        std::mem::take(&mut self.fallbacks.lock().expect("no panic while locked"))
    }

    /// A hash of everything that can change the reply, or `None` if the reply must not be stored.
    pub fn fingerprint(&self) -> Option<String> {
        self.plan.fingerprint(self)
    }

    pub(crate) fn end(&self, ending: Ending) {
        if let Some(sender) = self.ending.lock().expect("no panic while locked").take() {
            // The caller may have gone.
            let _ = sender.send(ending);
        }
    }

    pub(crate) fn take_hooks(&self) -> Vec<ReplyHook> {
        std::mem::take(&mut self.hooks.lock().expect("no panic while locked"))
    }
}
