//! The DevTools connection to one Chromium, shared by its tabs.
//!
//! This uses chromiumoxide's typed commands, but not its `Handler`, which drops any event that its
//! copy of the protocol cannot parse and so leaves an intercepted request hanging.

use std::collections::HashMap;
use std::time::Duration;

use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::target::SessionId;
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use chromiumoxide::types::{EventMessage, Message, MethodId};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::process::Process;
use super::wire::{Pipes, RawEvent, Wire};
use crate::access::NetError;

pub(super) type Events = mpsc::UnboundedReceiver<RawEvent>;

enum Order {
    Call { method: MethodId, session: Option<SessionId>, params: Value, reply: oneshot::Sender<Result<Value, String>> },
    Listen(String, mpsc::UnboundedSender<RawEvent>),
    Quit,
}

/// A handle on the browser itself, or on one of its tabs.
#[derive(Clone)]
pub(super) struct DevTools {
    orders: mpsc::UnboundedSender<Order>,
    session: Option<SessionId>,
}

impl DevTools {
    /// Chromium ends when it has had no command for `idle`, or when the last handle is dropped.
    pub async fn connect(mut process: Process, pipes: Pipes, idle: Duration) -> Result<Self, String> {
        let wire = process.wire(pipes).await.map_err(|error| error.to_string())?;
        let (orders, inbox) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            relay(wire, inbox, idle).await;
            tokio::task::spawn_blocking(|| drop(process));
        });
        Ok(Self { orders, session: None })
    }

    pub fn is_open(&self) -> bool {
        !self.orders.is_closed()
    }

    pub async fn quit(&self) {
        let _ = self.orders.send(Order::Quit);
        self.orders.closed().await;
    }

    pub fn attach(&self, session: SessionId) -> (Self, Events) {
        let (sender, events) = mpsc::unbounded_channel();
        let _ = self.orders.send(Order::Listen(session.inner().clone(), sender));
        (Self { orders: self.orders.clone(), session: Some(session) }, events)
    }

    /// Sends a command without waiting for its result. Commands run in the order in which they were sent.
    pub fn send(&self, command: impl Command) {
        drop(self.call(command));
    }

    /// Sends a command at once, and gives its result when awaited.
    pub fn call<C: Command>(&self, command: C) -> impl Future<Output = Result<C::Response, NetError>> + use<C> {
        let (reply, result) = oneshot::channel();
        let params = serde_json::to_value(&command).expect("a command is plain data");
        let _ = self.orders.send(Order::Call {
            method: command.identifier(),
            session: self.session.clone(),
            params,
            reply,
        });
        async {
            let value = result.await.map_err(|_| NetError::browser_gone())?.map_err(NetError::Render)?;
            C::response_from_value(value).map_err(|_| NetError::Render("Chromium's answer was not understood".into()))
        }
    }

    /// The value of an expression in the page, once any promise has resolved. Nothing is sent until it is awaited.
    pub fn evaluate<T: DeserializeOwned>(
        &self,
        expression: String,
    ) -> impl Future<Output = Result<T, NetError>> + use<T> {
        let page = self.clone();
        let options = EvaluateParams {
            await_promise: Some(true),
            return_by_value: Some(true),
            ..EvaluateParams::new(expression)
        };
        async move {
            let evaluated = page.call(options).await?;
            match evaluated.exception_details {
                None => serde_json::from_value(evaluated.result.value.unwrap_or_default()).map_err(NetError::render),
                Some(exception) => Err(NetError::render(exception.text)),
            }
        }
    }
}

async fn relay(mut wire: Wire, mut inbox: mpsc::UnboundedReceiver<Order>, idle: Duration) {
    let mut replies = HashMap::new();
    let mut listeners = HashMap::<String, mpsc::UnboundedSender<RawEvent>>::new();
    loop {
        tokio::select! {
            order = tokio::time::timeout(idle, inbox.recv()) => match order {
                Ok(Some(Order::Call { method, session, params, reply })) => {
                    replies.insert(wire.submit(method, session, params), reply);
                }
                Ok(Some(Order::Listen(session, listener))) => {
                    replies.retain(|_, reply| !reply.is_closed());
                    listeners.retain(|_, listener| !listener.is_closed());
                    listeners.insert(session, listener);
                }
                Ok(Some(Order::Quit) | None) | Err(_) => break,
            },
            message = wire.next() => match message {
                Some(Message::Response(response)) => {
                    let result = response.error.map_or(Ok(response.result.unwrap_or_default()), |error| Err(error.message));
                    if let Some(reply) = replies.remove(&response.id) {
                        let _ = reply.send(result);
                    }
                }
                Some(Message::Event(event)) => {
                    if let Some(listener) = event.session_id().and_then(|session| listeners.get(session)) {
                        let _ = listener.send(event);
                    }
                }
                None => break,
            },
        }
    }
    // Before the replies are dropped, so that a caller who tries again finds this Chromium closed.
    inbox.close();
}
