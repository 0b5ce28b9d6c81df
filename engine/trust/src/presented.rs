//! Checking a receipt that someone presents.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Domain, Hash, Malformed, Object, PublicKey, Receipt, SignatureStatus, Statement, Verdict, check_signature, merkle,
    receipt::CAPSULE_PREFIX, signature::read_versioned,
};

/// A block, and the proof that it belongs under a receipt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Citation {
    pub block_index: u64,
    pub text: String,
    pub proof: Vec<Hash>,
}

#[derive(Deserialize)]
struct Capsule {
    receipt: Receipt,
    markdown: String,
}

impl Capsule {
    fn open(text: &str) -> Result<Self, Malformed> {
        let encoded = text.trim().strip_prefix(CAPSULE_PREFIX).ok_or_else(not_a_receipt)?;
        let contents = BASE64.decode(encoded).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        read_versioned(&contents.ok_or_else(|| Malformed::shape("the capsule is cut short or damaged"))?, "capsule")
    }
}

fn not_a_receipt() -> Malformed {
    Malformed::shape(format!("expected a reply's `receipt`, its `signed` object, or a {CAPSULE_PREFIX}… string"))
}

/// A well-formed receipt, not yet believed, and all the content that came with it.
#[derive(Clone, Debug)]
pub struct Presented {
    pub statement: Statement,
    signed: Object,
    /// Each copy must match, so that a good one cannot vouch for a forged one beside it.
    markdowns: Vec<String>,
    leaf_lists: Vec<Vec<Hash>>,
}

impl Presented {
    /// Takes a receipt, its bare `signed`, a capsule, or a whole reply or digest item that has a `receipt`.
    pub fn parse(value: &Value) -> Result<Self, Malformed> {
        let receipt = match value.get("receipt") {
            Some(receipt) if value.get("sig").is_none() => receipt,
            _ => return Self::parse_receipt(value),
        };
        let texts = ["markdown", "excerpt"].into_iter().filter_map(|name| value.get(name)?.as_str());
        Ok(texts.fold(Self::parse_receipt(receipt)?, Self::with_markdown))
    }

    fn parse_receipt(value: &Value) -> Result<Self, Malformed> {
        match value {
            Value::String(capsule) => Self::from_capsule(capsule),
            Value::Object(signed) if signed.contains_key("sig") || signed.contains_key("v") => {
                Self::from_signed(signed.clone(), None)
            }
            Value::Object(fields) if fields.contains_key("signed") => {
                let Receipt { signed, block_leaves, capsule } =
                    Receipt::deserialize(value).map_err(Malformed::shape)?;
                let Some(capsule) = capsule else { return Self::from_signed(signed, block_leaves) };
                let mut inner = Self::from_capsule(&capsule)?;
                // The outer `signed` is the one that a reader sees, so it is the one checked.
                inner.statement = read_versioned(&signed, "receipt")?;
                inner.signed = signed;
                inner.leaf_lists.extend(block_leaves);
                Ok(inner)
            }
            _ => Err(not_a_receipt()),
        }
    }

    fn from_capsule(text: &str) -> Result<Self, Malformed> {
        let Capsule { receipt, markdown } = Capsule::open(text)?;
        Ok(Self::from_signed(receipt.signed, receipt.block_leaves)?.with_markdown(markdown))
    }

    fn from_signed(signed: Object, leaves: Option<Vec<Hash>>) -> Result<Self, Malformed> {
        let statement = read_versioned(&signed, "receipt")?;
        Ok(Self { statement, signed, markdowns: Vec::new(), leaf_lists: Vec::from_iter(leaves) })
    }

    /// Adds Markdown that the receipt is said to cover.
    pub fn with_markdown(mut self, markdown: impl Into<String>) -> Self {
        self.markdowns.push(markdown.into());
        self
    }

    pub fn markdown(&self) -> Option<&str> {
        self.markdowns.first().map(String::as_str)
    }

    pub fn leaves(&self) -> Option<&[Hash]> {
        self.whole_leaf_lists().next()
    }

    /// A list that the budget cut short says nothing about the root.
    fn whole_leaf_lists(&self) -> impl Iterator<Item = &[Hash]> {
        self.leaf_lists.iter().map(Vec::as_slice).filter(|leaves| leaves.len() as u64 >= self.statement.block_count)
    }

    /// Checks the signature, then whatever content came along.
    pub fn verify(&self, key: Option<&PublicKey>) -> Result<Verdict, Malformed> {
        match check_signature(Domain::Receipt, &self.signed, key)? {
            SignatureStatus::Unsigned => Err(Malformed::shape("not a receipt: it has no `sig`")),
            SignatureStatus::Verified if !self.content_matches() => Ok(Verdict::ContentMismatch),
            status => Ok(status.into()),
        }
    }

    /// Whether the Markdown and leaves that came along are those that the receipt names, whoever signed it.
    pub fn content_matches(&self) -> bool {
        let Statement { content_hash, block_merkle_root, block_count, .. } = self.statement;
        let is_the_tree =
            |leaves: &[Hash]| leaves.len() as u64 == block_count && merkle::root(leaves) == block_merkle_root;
        self.markdowns.iter().all(|markdown| Hash::of(markdown) == content_hash.0)
            && self.whole_leaf_lists().all(is_the_tree)
    }

    /// Checks the receipt, then that the cited block stands under its root.
    pub fn verify_citation(&self, citation: &Citation, key: Option<&PublicKey>) -> Result<Verdict, Malformed> {
        let Statement { block_merkle_root: root, block_count: count, .. } = self.statement;
        let included = merkle::includes(root, count, citation.block_index, Hash::leaf(&citation.text), &citation.proof);
        Ok(match self.verify(key)? {
            Verdict::Verified if included => Verdict::CitationVerified,
            Verdict::Verified => Verdict::CitationInvalid,
            doubt => doubt,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::Index};
    use serde_json::json;

    use super::*;
    use crate::{
        Fingerprint,
        testing::{any_json, key, seeded, stamp},
    };

    const BLOCKS: [&str; 3] = ["# Tides", "High water is at noon.", "Low water is at six."];

    fn receipt() -> Receipt {
        let markdown = BLOCKS.join("\n\n");
        let content = Fingerprint::new(&markdown, BLOCKS);
        let signed = Statement::extraction("https://a.example/", "https://b.example/", "http", stamp(), &content);
        Receipt { block_leaves: Some(content.leaves), ..signed.sign(&key()) }.with_capsule(&markdown)
    }

    fn verdict(value: &Value) -> Result<Verdict, Malformed> {
        Presented::parse(value)?.verify(Some(key().public()))
    }

    #[test]
    fn every_form_of_a_receipt_verifies() {
        let receipt = receipt();
        let reply = json!({ "ok": true, "markdown": BLOCKS.join("\n\n"), "receipt": receipt });
        let negative =
            Statement::negative("https://a.example/", "https://a.example/", "http", stamp(), "http_404", None);
        for form in [json!(receipt), json!(receipt.signed), json!(receipt.capsule), reply, json!(negative.sign(&key()))]
        {
            assert_eq!(verdict(&form), Ok(Verdict::Verified), "{form}");
        }
    }

    #[test]
    fn a_good_copy_of_the_content_does_not_vouch_for_a_forged_one() {
        let forged_leaves = Receipt { block_leaves: Some(vec![Hash::leaf("x"); 3]), ..receipt() };
        let forged_capsule = Receipt { capsule: None, ..receipt() }.with_capsule("forged");
        let forged_reply = json!({ "markdown": "forged", "receipt": receipt() });
        for form in [json!(forged_leaves), json!(forged_capsule), forged_reply] {
            assert_eq!(verdict(&form), Ok(Verdict::ContentMismatch));
        }
    }

    #[test]
    fn a_bare_signed_object_cannot_smuggle_a_good_receipt() {
        for (name, value) in [("signed", json!(receipt().signed)), ("receipt", json!(receipt()))] {
            let mut forged = receipt().signed;
            forged.extend([("url".into(), json!("https://forged.example/")), (name.into(), value)]);
            assert_eq!(verdict(&forged.into()), Ok(Verdict::SignatureInvalid));
        }
    }

    #[test]
    fn a_citation_needs_the_key_as_well_as_the_proof() {
        let presented = Presented::parse(&json!(receipt())).unwrap();
        let proof = merkle::Tree::new(presented.leaves().unwrap()).proof(1).unwrap();
        let cite = |text: &str| Citation { block_index: 1, text: text.into(), proof: proof.clone() };
        assert_eq!(presented.verify_citation(&cite(BLOCKS[1]), Some(key().public())), Ok(Verdict::CitationVerified));
        assert_eq!(presented.verify_citation(&cite(BLOCKS[2]), Some(key().public())), Ok(Verdict::CitationInvalid));
        assert_eq!(presented.verify_citation(&cite(BLOCKS[1]), None), Ok(Verdict::UnknownKey));
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn any_one_byte_change_to_the_signed_object_fails(at: Index, flip in 1..128u8) {
            let mut bytes = serde_json::to_vec(&receipt().signed).unwrap();
            *at.get_mut(&mut bytes) ^= flip;
            if let Ok(changed) = serde_json::from_slice(&bytes) {
                prop_assert_ne!(verdict(&changed), Ok(Verdict::Verified));
            }
        }

        #[test]
        fn any_one_byte_change_to_the_markdown_fails(at: Index, flip in 1..128u8) {
            let mut bytes = BLOCKS.join("\n\n").into_bytes();
            *at.get_mut(&mut bytes) ^= flip;
            let reply = json!({ "markdown": String::from_utf8(bytes).unwrap(), "receipt": receipt().signed });
            prop_assert_eq!(verdict(&reply), Ok(Verdict::ContentMismatch));
        }

        #[test]
        fn malformed_input_of_any_shape_is_an_invalid_receipt(junk in any_json(), cut: Index) {
            let capsule = receipt().capsule.unwrap();
            for form in [
                json!({ "signed": junk }),
                json!({ "receipt": junk }),
                json!({ "signed": receipt().signed, "capsule": [junk] }),
                json!(format!("{CAPSULE_PREFIX}{}", BASE64.encode(junk.to_string()))),
                json!(capsule[..cut.index(capsule.len())]),
                junk,
            ] {
                prop_assert_eq!(verdict(&form).map_err(|malformed| malformed.code()), Err(codes::Code::InvalidReceipt));
            }
        }
    }

    #[test]
    fn huge_or_deep_input_gets_a_short_refusal() {
        let deep = format!("{CAPSULE_PREFIX}{}", BASE64.encode(r#"{"a":"#.repeat(100_000)));
        for form in [json!(deep), json!({ "signed": "x".repeat(1 << 20) })] {
            assert!(verdict(&form).unwrap_err().to_string().len() < 300);
        }
    }
}
