//! The checked tools, and the one way to call them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use flow::{Code, Engine, Failure, Library, Object, Passage, Plan, Request, on_cpu};
use indexmap::IndexMap;
use tokio::runtime::Handle;

use super::{Caller, RedirectCheck, Services, budget::allowance_of, context::Context};
use crate::reply::advise;

pub type Observer = Arc<dyn Fn(Passage) + Send + Sync>;

pub struct Toolbox {
    pub services: Services,
    tools: IndexMap<String, Arc<Plan>>,
    library: Library,
    /// Tools and parts that jobs call, whether or not they are listed.
    others: Mutex<HashMap<String, Arc<Plan>>>,
    engine: Engine,
    pub runtime: Handle,
}

impl Toolbox {
    /// Must be called inside a tokio runtime, on which the tools' I/O then runs.
    pub fn new(services: Services, library: Library, plans: impl IntoIterator<Item = Plan>) -> Arc<Self> {
        let tools = plans.into_iter().map(|plan| (plan.name().to_owned(), Arc::new(plan))).collect();
        let runtime = Handle::current();
        Arc::new(Self {
            services,
            tools,
            library,
            others: Mutex::default(),
            engine: Engine::start(runtime.clone()),
            runtime,
        })
    }

    pub(crate) fn library(&self) -> &Library {
        &self.library
    }

    pub fn tools(&self) -> impl Iterator<Item = &Arc<Plan>> {
        self.tools.values()
    }

    pub fn tool(&self, name: &str) -> Option<&Arc<Plan>> {
        self.tools.get(name)
    }

    /// Any tool or part of the library, checked on first need.
    pub fn plan(&self, name: &str) -> Result<Arc<Plan>, Failure> {
        let mut others = self.others.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(plan) = self.tools.get(name).or(others.get(name)) {
            return Ok(plan.clone());
        }
        let spec = self.library.spec(name).ok_or_else(|| {
            let hint = self.library.nearest_spec(name);
            Failure::new(
                Code::InvalidArguments,
                format_args!("No tool is named `{name}`; {}", hint.as_deref().unwrap_or("is OCCAM_SPECS_DIR set?")),
            )
        })?;
        let broken = |_| {
            Failure::new(
                Code::InvalidArguments,
                format_args!("`{name}` has mistakes, which `occamflow spec check` shows"),
            )
        };
        let plan = Arc::new(self.library.check(spec).map_err(broken)?);
        others.insert(name.to_owned(), plan.clone());
        Ok(plan)
    }

    /// The whole reply, of a success or a failure. Dropping the future cancels the call.
    pub async fn call(
        self: &Arc<Self>,
        tool: &Arc<Plan>,
        mut arguments: Object,
        caller: Caller,
        observer: Option<Observer>,
    ) -> Object {
        let context = Context::new(self.clone(), caller, &mut arguments);
        self.run(tool, arguments, context, observer).await
    }

    /// A call whose reads follow a redirect only if `check` lets them.
    pub async fn call_checking_redirects(
        self: &Arc<Self>,
        tool: &Arc<Plan>,
        mut arguments: Object,
        caller: Caller,
        check: RedirectCheck,
    ) -> Object {
        let context = Context { redirect_check: check.into(), ..Context::new(self.clone(), caller, &mut arguments) };
        self.run(tool, arguments, context, None).await
    }

    async fn run(&self, tool: &Arc<Plan>, arguments: Object, context: Context, observer: Option<Observer>) -> Object {
        let context = Arc::new(context);
        let allowance = allowance_of(max_tokens(tool, &arguments), &arguments, &context.caller, &self.services);

        let request = Request { arguments, context: context.clone(), observer };
        let mut reply = self.engine.call(tool, request).await.unwrap_or_else(Self::failure_reply);
        context.privacy.warn_in(&mut reply);

        let gives_ids = tool.header.receipt_ids && self.services.signer.gives_ids(allowance.is_some());
        if !gives_ids && allowance.is_none_or(|allowance| allowance.surely_holds(&reply)) {
            return reply;
        }
        let bounded = on_cpu(move || {
            if gives_ids {
                context.toolbox.services.receipts.shorten(&mut reply, context.privacy.is_signed_in());
            }
            Ok(match allowance {
                Some(allowance) => allowance.covering(&reply).hold(reply),
                None => reply,
            })
        });
        bounded.await.unwrap_or_else(Self::failure_reply)
    }

    /// A failure's reply, which always says what to do next.
    pub fn failure_reply(failure: Failure) -> Object {
        advise(failure).into_reply()
    }
}

/// The call's `max_tokens`, or else the tool's default. An invalid one fails the call, and counts as absent here.
fn max_tokens(tool: &Plan, arguments: &Object) -> Option<usize> {
    let declared = tool.args().get("max_tokens")?;
    let given = arguments.get("max_tokens").and_then(|given| declared.check(given.clone()).ok());
    usize::try_from(given.as_ref().or(declared.default.as_ref())?.as_u64()?).ok()
}
