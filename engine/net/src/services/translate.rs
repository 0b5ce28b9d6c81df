//! Machine translation through LibreTranslate.

use std::time::Instant;

use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::service::{Service, ServiceError};
use crate::access::{SettingError, Settings};
use crate::http::Http;

#[derive(Clone, Debug)]
pub struct Translator(Service);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Translated {
    translated_text: String,
}

impl Translator {
    pub(crate) fn from_settings(settings: &Settings) -> Result<Option<Self>, SettingError> {
        const URL: &str = "OCCAM_TRANSLATE_URL";
        if settings.text(URL).is_none() {
            return Ok(None);
        }
        let service = Service::from_settings(settings, "LibreTranslate", (URL, None), "OCCAM_TRANSLATE_API_KEY")?;
        Ok(Some(Self(service)))
    }

    /// Translates plain text from whatever language it is in.
    pub async fn translate(
        &self,
        http: &Http,
        text: &str,
        target: &str,
        deadline: Instant,
    ) -> Result<String, ServiceError> {
        let mut body = json!({ "q": text, "source": "auto", "target": target, "format": "text" });
        if let Some(key) = &self.0.key {
            body["api_key"] = json!(key);
        }
        let call = self.0.request(http, Method::POST, self.0.endpoint("/translate")).json(&body);
        Ok(self.0.send::<Translated>(http, call, deadline).await?.translated_text)
    }
}
