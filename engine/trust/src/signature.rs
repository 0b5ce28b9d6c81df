//! The one way in which a JSON object is signed and checked.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use ed25519_dalek::{Signature, Signer};
use serde::{Serialize, Serializer, de::DeserializeOwned};
use serde_json::Value;

use crate::{Key, Malformed, PublicKey, Verdict};

pub type Object = serde_json::Map<String, Value>;

const ALG: &str = "ed25519";

/// The `v` of every object that this release makes.
pub(crate) const VERSION: u32 = 1;

/// The fields that signing adds.
pub(crate) const SIGNATURE_FIELDS: [&str; 3] = ["keyId", "alg", "sig"];

/// What an object is signed as. Each has its own prefix, so that a signature on one is worthless on another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Receipt,
    Manifest,
    History,
    Playbook,
}

impl Domain {
    fn message(self, object: &Object) -> Vec<u8> {
        let prefix = match self {
            Self::Receipt => "occam-receipt-v1\n",
            Self::Manifest => "occam-manifest-v1\n",
            Self::History => "occam-history-v1\n",
            Self::Playbook => "occam-playbook-v1\n",
        };
        [prefix.as_bytes(), &canonical(object, &["sig"])].concat()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SignatureStatus {
    Verified,
    Invalid,
    UnknownKey,
    Unsigned,
}

impl From<SignatureStatus> for Verdict {
    fn from(status: SignatureStatus) -> Self {
        match status {
            SignatureStatus::Verified => Self::Verified,
            SignatureStatus::Invalid => Self::SignatureInvalid,
            SignatureStatus::UnknownKey => Self::UnknownKey,
            SignatureStatus::Unsigned => Self::Unsigned,
        }
    }
}

/// Adds `keyId`, `alg` and a `sig` that covers every other field.
pub fn sign(domain: Domain, mut object: Object, key: &Key) -> Object {
    object.insert("keyId".into(), key.public().id().into());
    object.insert("alg".into(), ALG.into());
    let signature = key.secret.sign(&domain.message(&object));
    object.insert("sig".into(), BASE64.encode(signature.to_bytes()).into());
    object
}

/// Without a key the object stays as it is.
pub(crate) fn sign_if_keyed(domain: Domain, object: Object, key: Option<&Key>) -> Object {
    match key {
        Some(key) => sign(domain, object, key),
        None => object,
    }
}

/// Checks the object exactly as given, known fields or not, against the only key that the caller trusts.
pub fn check_signature(domain: Domain, object: &Object, key: Option<&PublicKey>) -> Result<SignatureStatus, Malformed> {
    if !SIGNATURE_FIELDS.iter().any(|&name| object.contains_key(name)) {
        return Ok(SignatureStatus::Unsigned);
    }
    let text = |name: &str| {
        object.get(name).and_then(Value::as_str).ok_or_else(|| Malformed::shape(format!("`{name}` must be a string")))
    };
    if text("alg")? != ALG {
        return Err(Malformed::UnsupportedAlg);
    }
    let key_id = text("keyId")?;
    let sig = text("sig")?;
    let Some(key) = key.filter(|key| key.id() == key_id) else { return Ok(SignatureStatus::UnknownKey) };
    let signature = BASE64.decode(sig).ok().and_then(|bytes| Signature::from_slice(&bytes).ok());
    let holds = signature.is_some_and(|signature| key.point.verify_strict(&domain.message(object), &signature).is_ok());
    Ok(if holds { SignatureStatus::Verified } else { SignatureStatus::Invalid })
}

/// The RFC 8785 form of an object without some of its fields.
pub(crate) fn canonical(object: &Object, without: &[&str]) -> Vec<u8> {
    struct Fields<'a>(&'a Object, &'a [&'a str]);

    impl Serialize for Fields<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_map(self.0.iter().filter(|(name, _)| !self.1.contains(&name.as_str())))
        }
    }

    serde_json_canonicalizer::to_vec(&Fields(object, without)).expect("a JSON value has only finite numbers")
}

/// One of this crate's structs as an object, headed by the format's version.
pub(crate) fn versioned(fields: &impl Serialize) -> Object {
    let Ok(Value::Object(fields)) = serde_json::to_value(fields) else { unreachable!("a struct is an object") };
    std::iter::once(("v".into(), VERSION.into())).chain(fields).collect()
}

/// The reverse of [`versioned`]. `what` names the object in errors.
pub(crate) fn read_versioned<T: DeserializeOwned>(object: &Object, what: &str) -> Result<T, Malformed> {
    match object.get("v").and_then(Value::as_u64) {
        Some(version) if version == u64::from(VERSION) => {
            T::deserialize(object).map_err(|cause| Malformed::shape(format!("not a {what}: {cause}")))
        }
        Some(version) => Err(Malformed::shape(format!("this release cannot read a {what} of version {version}"))),
        None => Err(Malformed::shape(format!("not a {what}: it has no version `v`"))),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_json, any_object, key, seeded};

    fn status(object: &Object) -> Result<SignatureStatus, Malformed> {
        check_signature(Domain::Playbook, object, Some(key().public()))
    }

    #[test]
    fn only_the_trusted_key_and_the_same_domain_verify() {
        let signed = sign(Domain::Receipt, Object::new(), &key());
        let stranger = Key::from_seed([9; 32]);
        assert_eq!(check_signature(Domain::Receipt, &signed, Some(key().public())), Ok(SignatureStatus::Verified));
        assert_eq!(check_signature(Domain::Receipt, &signed, Some(stranger.public())), Ok(SignatureStatus::UnknownKey));
        assert_eq!(check_signature(Domain::Receipt, &signed, None), Ok(SignatureStatus::UnknownKey));
        assert_eq!(status(&signed), Ok(SignatureStatus::Invalid));
        assert_eq!(status(&Object::new()), Ok(SignatureStatus::Unsigned));
    }

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn any_changed_added_or_dropped_field_fails(object in any_object(), value in any_json()) {
            let signed = sign(Domain::Playbook, object, &key());
            let reordered: Object = signed.clone().into_iter().rev().collect();
            prop_assert_eq!(status(&reordered), Ok(SignatureStatus::Verified));
            for name in signed.keys().map(String::as_str).chain(["an added field"]) {
                let mut changed = signed.clone();
                let mut dropped = signed.clone();
                changed.insert(name.into(), value.clone());
                dropped.remove(name);
                for tampered in [changed, dropped].iter().filter(|&tampered| *tampered != signed) {
                    prop_assert_ne!(status(tampered), Ok(SignatureStatus::Verified));
                }
            }
        }
    }
}
