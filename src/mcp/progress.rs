//! Progress notifications for a long call, when the client asked for them.

use std::{
    convert::Infallible,
    sync::{Arc, Mutex},
    time::Duration,
};

use flow::Passage;
use rmcp::{
    Peer, RoleServer,
    model::{ProgressNotificationParam, ProgressToken},
    service::RequestContext,
};
use runtime::Observer;

/// A quick call sends none. A slow one sends one even when no step ends, so that the client keeps waiting.
const INTERVAL: Duration = Duration::from_millis(500);

pub struct Progress<'a> {
    peer: &'a Peer<RoleServer>,
    token: Option<ProgressToken>,
    /// The node that finished last; empty until one has.
    last_node: Arc<Mutex<String>>,
}

impl<'a> Progress<'a> {
    pub fn new(context: &'a RequestContext<RoleServer>) -> Self {
        Self { peer: &context.peer, token: context.meta.get_progress_token(), last_node: Arc::default() }
    }

    pub fn observer(&self) -> Option<Observer> {
        if self.token.is_some() {
            let last_node = self.last_node.clone();
            Some(Arc::new(move |passage: Passage| *last_node.lock().expect("no panic while locked") = passage.node))
        } else {
            None
        }
    }

    pub async fn report(&self) -> Infallible {
        let Some(token) = &self.token else { return std::future::pending().await };
        let mut count = 0.0;
        loop {
            tokio::time::sleep(INTERVAL).await;
            count += 1.0;
            let message = match self.last_node.lock().expect("no panic while locked").as_str() {
                "" => "started".to_owned(),
                node => format!("finished {node}"),
            };
            // A client that has gone cancels the call by itself.
            let _ = self
                .peer
                .notify_progress(ProgressNotificationParam::new(token.clone(), count).with_message(message))
                .await;
        }
    }
}
