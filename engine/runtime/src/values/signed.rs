//! `Hashed` and `Signed`. Each wraps the stage before it and cannot be changed, so a signature always covers exactly
//! the Markdown of its reply.

use std::collections::BTreeMap;

use flow::{Data, Object};
use serde_json::json;
use trust::{Fingerprint, Hash, Key, Receipt, Stamp, Statement};

use super::{
    Document, Fitted,
    document::{READ_FIELDS, fields_before},
};
use crate::{TOOLCHAIN, reply::Notes};

#[derive(Clone)]
pub struct Hashed {
    fitted: Fitted,
    fingerprint: Fingerprint,
}

impl Hashed {
    pub fn new(fitted: Fitted) -> Self {
        let texts = fitted.blocks().iter().map(|block| block.text.as_str());
        Self { fingerprint: Fingerprint::new(fitted.markdown(), texts), fitted }
    }

    pub fn fitted(&self) -> &Fitted {
        &self.fitted
    }

    pub fn fingerprint(&self) -> &Fingerprint {
        &self.fingerprint
    }

    pub fn notes(&mut self) -> &mut Notes {
        &mut self.fitted.document.notes
    }

    /// Equal for two reads of which the same was asked, so that different hashes then mean that the page changed.
    fn materialization_key(&self) -> String {
        let origin = self.fitted.document.origin();
        let asked: BTreeMap<_, _> = self.fitted.document.steps.iter().chain(&self.fitted.request).collect();
        let hash = Hash::of(json!([TOOLCHAIN, origin.url, origin.backend, asked]).to_string());
        hex::encode(&hash.0[..8])
    }
}

impl Data for Hashed {
    const NAME: &'static str = "Hashed";
    const FIELDS: &'static [&'static str] = fields_before("receipt");

    fn reply(self) -> Object {
        let key = self.materialization_key();
        let mut reply = self.fitted.reply();
        reply.insert("contentHash".into(), json!(self.fingerprint.content));
        reply.insert("materializationKey".into(), key.into());
        reply
    }

    fn summary(&self) -> String {
        self.fingerprint.content.to_string()
    }

    fn bytes(&self) -> usize {
        self.fitted.bytes()
    }
}

#[derive(Clone)]
pub struct Signed {
    hashed: Hashed,
    receipt: Option<Receipt>,
}

impl Signed {
    /// Without a key there is no receipt.
    pub fn new(hashed: Hashed, key: Option<&Key>, mut stamp: Stamp, with_capsule: bool) -> Self {
        let Some(key) = key else { return Self { hashed, receipt: None } };
        let Hashed { fitted, fingerprint } = &hashed;
        let origin = fitted.document.origin();
        if let Some(fetched) = fitted.document.fetched {
            stamp.ts = format!("{fetched:.0}");
        }
        let statement =
            Statement::extraction(&origin.requested, origin.final_url.as_str(), &origin.backend, stamp, fingerprint);
        let mut receipt = statement.with_options(fitted.document.steps.clone()).sign(key);
        // As many as were asked for, and the budget has room for.
        let leaves = &fingerprint.leaves[..fitted.sidecars.leaves.len()];
        if !leaves.is_empty() {
            receipt.block_leaves = Some(leaves.to_vec());
        }
        if with_capsule {
            receipt = receipt.with_capsule(fitted.markdown());
        }
        Self { hashed, receipt: Some(receipt) }
    }

    pub fn fitted(&self) -> &Fitted {
        &self.hashed.fitted
    }

    pub fn document(&self) -> &Document {
        self.hashed.fitted.document()
    }

    pub fn fingerprint(&self) -> &Fingerprint {
        &self.hashed.fingerprint
    }

    /// `None` when receipts are off, or there is no key to be had.
    pub fn receipt(&self) -> Option<&Receipt> {
        self.receipt.as_ref()
    }

    pub fn notes(&mut self) -> &mut Notes {
        self.hashed.notes()
    }

    /// Whether the reply leaves the Markdown out.
    pub fn is_withheld(&self) -> bool {
        self.hashed.fitted.is_withheld
    }

    /// The caller has this very text, so the reply says only that.
    pub fn mark_unchanged(&mut self) {
        self.notes().set("unchanged", true);
        self.hashed.fitted.is_withheld = true;
        self.hashed.fitted.sidecars = Default::default();
        if let Some(receipt) = &mut self.receipt {
            receipt.block_leaves = None;
            receipt.capsule = None;
        }
    }

    /// The caller can rebuild the Markdown from the reply's `diff`.
    pub fn mark_delta_only(&mut self) {
        self.notes().set("deltaOnly", true);
        self.hashed.fitted.is_withheld = true;
    }
}

impl Data for Signed {
    const NAME: &'static str = "Signed";
    const FIELDS: &'static [&'static str] = READ_FIELDS;

    fn reply(self) -> Object {
        let mut reply = self.hashed.reply();
        if let Some(receipt) = self.receipt {
            reply.insert("receipt".into(), json!(receipt));
        }
        reply
    }

    fn bytes(&self) -> usize {
        self.hashed.bytes()
    }
}

/// A `contentHash` as a caller wrote it.
pub fn parse_hash(text: &str) -> Option<Hash> {
    text.trim().to_ascii_lowercase().parse().ok()
}

/// Whether an `if_none_match` names this hash. As in HTTP, one that is malformed just does not match.
pub fn matches_hash(if_none_match: Option<&str>, hash: Hash) -> bool {
    if_none_match.and_then(parse_hash) == Some(hash)
}
