//! A dataset's manifest: one signature over any number of rows, in their order.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Domain, Hash, Key, Malformed, Object, PublicKey, SignatureStatus, Stamp, Verdict, check_signature, merkle,
    signature::{canonical, read_versioned, sign_if_keyed, versioned},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Complete,
    Partial,
    NoContent,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    status: Status,
    row_count: u64,
    manifest_root: Hash,
}

/// The rows seen so far, in logarithmic memory. Every field of a row is covered, its Markdown too if it has any.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    tree: merkle::Growing,
    succeeded: u64,
}

impl Rows {
    pub fn push(&mut self, row: &Object) {
        self.tree.push(Hash::leaf(canonical(row, &[])));
        self.succeeded += u64::from(row.get("ok") == Some(&Value::Bool(true)));
    }

    pub fn count(&self) -> u64 {
        self.tree.leaves()
    }

    pub fn status(&self) -> Status {
        match self.succeeded {
            0 => Status::NoContent,
            all if all == self.count() => Status::Complete,
            _ => Status::Partial,
        }
    }

    fn summary(&self) -> Summary {
        Summary { status: self.status(), row_count: self.count(), manifest_root: self.tree.root() }
    }

    /// The manifest of these rows, signed if there is a key.
    pub fn manifest(&self, stamp: Stamp, key: Option<&Key>) -> Object {
        let mut manifest = versioned(&self.summary());
        manifest.extend(versioned(&stamp));
        sign_if_keyed(Domain::Manifest, manifest, key)
    }

    /// Checks the manifest's signature, then that these are its rows.
    pub fn verify(&self, manifest: &Object, key: Option<&PublicKey>) -> Result<Verdict, Malformed> {
        let summary: Summary = read_versioned(manifest, "manifest")?;
        Ok(match check_signature(Domain::Manifest, manifest, key)? {
            SignatureStatus::Verified | SignatureStatus::Unsigned if summary != self.summary() => {
                Verdict::ContentMismatch
            }
            status => status.into(),
        })
    }
}

impl<'a> FromIterator<&'a Object> for Rows {
    fn from_iter<I: IntoIterator<Item = &'a Object>>(rows: I) -> Self {
        let mut all = Self::default();
        for row in rows {
            all.push(row);
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::Index};

    use super::*;
    use crate::testing::{any_object, key, seeded, stamp};

    #[test]
    fn an_unsigned_manifest_is_never_verified() {
        let rows = Rows::default();
        assert_eq!(rows.verify(&rows.manifest(stamp(), None), Some(key().public())), Ok(Verdict::Unsigned));
    }

    proptest! {
        #![proptest_config(seeded(48))]

        #[test]
        fn adding_dropping_editing_or_reordering_a_row_breaks_it(
            rows in prop::collection::vec(any_object(), 1..12), other in any_object(), at: Index, to: Index,
        ) {
            let manifest = Rows::from_iter(&rows).manifest(stamp(), Some(&key()));
            let at = at.index(rows.len());
            let to = to.index(rows.len());
            let [mut added, mut dropped, mut edited, mut reordered] = [(); 4].map(|()| rows.clone());
            added.insert(at, rows[to].clone());
            dropped.remove(at);
            edited[at] = other;
            reordered.swap(at, to);
            for version in [&rows, &added, &dropped, &edited, &reordered] {
                let expected = if *version == rows { Verdict::Verified } else { Verdict::ContentMismatch };
                prop_assert_eq!(Rows::from_iter(version).verify(&manifest, Some(key().public())), Ok(expected));
            }
        }
    }
}
