//! One action, as the mouse and keyboard events that a person would cause.

use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams,
    MouseButton,
};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use chromiumoxide::keys::KeyDefinition;
use serde::Deserialize;
use serde_json::json;

use super::action::{Action, key};
use super::report::{Miss, Reason};
use crate::access::NetError;
use crate::browser::devtools::DevTools;

/// The page has settled by now, so this is only for a target that is still sliding into place.
const MAX_TARGET_WAIT: Duration = Duration::from_secs(1);
const MAX_TEXT_WAIT: Duration = Duration::from_secs(10);
const RETRY_INTERVAL: Duration = Duration::from_millis(50);

pub enum Effect {
    Done,
    /// The action goes on with this once the page has settled.
    Then(Action),
    Missed(Miss),
}

/// What `targets.js` answers.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Aim {
    /// Where to click, in the viewport.
    At([f64; 2]),
    /// There is nothing to click: the value is set, or the text is there.
    Done,
    Missed(Miss),
}

pub async fn perform(page: DevTools, action: Action) -> Result<Effect, NetError> {
    page.send(EvaluateParams::new("occamflowChanges.remember()"));
    if !matches!(action, Action::Scroll | Action::Wait(_)) {
        page.send(EvaluateParams::new("occamflowRows.forget()"));
    }
    let (function, operands, patience) = match &action {
        Action::Press(key) => return press(&page, key).await.map(|()| Effect::Done),
        Action::Scroll => {
            let has_moved = page.evaluate("occamflowTargets.scroll()".into()).await?;
            return Ok(if has_moved { Effect::Then(Action::Scroll) } else { Effect::Done });
        }
        Action::Click(label) => ("click", json!([label]), MAX_TARGET_WAIT),
        Action::Type { label, text } => ("type", json!([label, text]), MAX_TARGET_WAIT),
        Action::Select { label, option } => ("select", json!([label, option]), MAX_TARGET_WAIT),
        Action::Wait(text) => ("wait", json!([text]), MAX_TEXT_WAIT),
    };
    match aim(&page, format!("occamflowTargets.{function}(...{operands})"), patience).await? {
        Aim::At(point) => click(&page, point).await?,
        Aim::Done => return Ok(Effect::Done),
        Aim::Missed(miss) => return Ok(Effect::Missed(miss)),
    }
    match action {
        Action::Type { text, .. } => replace_text(&page, &text).await.map(|()| Effect::Done),
        // A list that scripts draw has opened.
        Action::Select { option, .. } => Ok(Effect::Then(Action::Click(option))),
        _ => Ok(Effect::Done),
    }
}

async fn aim(page: &DevTools, expression: String, patience: Duration) -> Result<Aim, NetError> {
    let deadline = Instant::now() + patience;
    loop {
        // It fails while one document replaces another.
        match page.evaluate(expression.clone()).await {
            Ok(Aim::Missed(Miss { reason: Reason::NoTarget | Reason::Covered | Reason::TextNotSeen, .. })) | Err(_)
                if Instant::now() < deadline =>
            {
                tokio::time::sleep(RETRY_INTERVAL).await;
            }
            aim => return aim,
        }
    }
}

async fn click(page: &DevTools, [x, y]: [f64; 2]) -> Result<(), NetError> {
    let button = |kind| DispatchMouseEventParams {
        button: Some(MouseButton::Left),
        click_count: Some(1),
        ..DispatchMouseEventParams::new(kind, x, y)
    };
    page.send(DispatchMouseEventParams::new(DispatchMouseEventType::MouseMoved, x, y));
    page.send(button(DispatchMouseEventType::MousePressed));
    page.call(button(DispatchMouseEventType::MouseReleased)).await.map(drop)
}

/// In the field that has the focus.
async fn replace_text(page: &DevTools, text: &str) -> Result<(), NetError> {
    let bare = DispatchKeyEventParams::new(DispatchKeyEventType::RawKeyDown);
    page.call(DispatchKeyEventParams { commands: Some(vec!["selectAll".into(), "deleteBackward".into()]), ..bare })
        .await?;
    for letter in text.chars().map(String::from) {
        match key(&letter) {
            Some(key) if !letter.contains(char::is_control) => press(page, key).await?,
            _ => page.call(InsertTextParams::new(letter)).await.map(drop)?,
        }
    }
    Ok(())
}

async fn press(page: &DevTools, key: &KeyDefinition) -> Result<(), NetError> {
    let event = |kind| DispatchKeyEventParams {
        key: Some(key.key.into()),
        code: Some(key.code.into()),
        windows_virtual_key_code: Some(key.key_code),
        ..DispatchKeyEventParams::new(kind)
    };
    let text = if key.key.len() == 1 { Some(key.key) } else { key.text };
    page.send(DispatchKeyEventParams { text: text.map(String::from), ..event(DispatchKeyEventType::KeyDown) });
    page.call(event(DispatchKeyEventType::KeyUp)).await.map(drop)
}
