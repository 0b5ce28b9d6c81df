//! Checking a dataset against its manifest. It reads files, so it is no operator: only the command line calls it.

use std::{fs, path::Path};

use flow::{Data, Failure, Json, Object, object};
use jobs::manifest::{Part, add_rows, expected_in, name_of};
use serde_json::json;
use trust::{Malformed, Verdict, manifest::Rows};

use crate::{
    call::{Services, Toolbox},
    reply::receipt_failure,
    values::Verification,
};

/// The reply for an export that holds its `rows`, or names the `files` in `folder` that hold them, a row a line.
///
/// It has to be signed with one of `public_keys` or, if there are none, with this machine's key.
pub fn check_dataset(export: &Json, folder: &Path, public_keys: &[String], services: &Services) -> Object {
    reply(check(export, folder, public_keys, services).map(|(verdict, rows)| verification(verdict, rows)))
}

/// The reply for a job's folder. That of a cluster needs every process's part and manifest.
pub fn check_dataset_folder(folder: &Path, public_keys: &[String], services: &Services) -> Object {
    reply(check_folder(folder, public_keys, services))
}

fn reply(checked: Result<Verification, Failure>) -> Object {
    match checked {
        Ok(verification) => object(json!({ "ok": true })).into_iter().chain(verification.reply()).collect(),
        Err(failure) => Toolbox::failure_reply(failure),
    }
}

fn verification(verdict: Verdict, rows: u64) -> Verification {
    Verification { verdict, fields: object(json!({ "rowCount": rows })) }
}

fn check_folder(folder: &Path, public_keys: &[String], services: &Services) -> Result<Verification, Failure> {
    let manifests = expected_in(folder).map_err(not_an_export)?;
    let mut all_rows = 0;
    for path in &manifests {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let unreadable = |cause: &dyn std::fmt::Display| not_an_export(format_args!("{name}: {cause}"));
        let bytes = fs::read(path).map_err(|cause| unreadable(&cause))?;
        let export: Json =
            serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|cause| unreadable(&cause))?;
        let (verdict, rows) = check(&export, folder, public_keys, services)?;
        if verdict != Verdict::Verified {
            let mut failed = verification(verdict, rows);
            failed.fields.insert("file".into(), name.into());
            return Ok(failed);
        }
        if let Ok(Part { process, processes }) = serde_json::from_value(export["manifest"]["part"].clone()) {
            if name != name_of(process) {
                return Err(unreadable(&format_args!("it is the manifest of process {process}")));
            }
            if let Some(missing) = (0..processes).map(name_of).find(|name| !manifests.contains(&folder.join(name))) {
                return Err(not_an_export(format_args!(
                    "{missing} is missing; gather all {processes} parts in one folder"
                )));
            }
        }
        all_rows += rows;
    }
    Ok(verification(Verdict::Verified, all_rows))
}

/// Gives the number of rows too.
fn check(export: &Json, folder: &Path, public_keys: &[String], services: &Services) -> Result<(Verdict, u64), Failure> {
    let manifest = export["manifest"].as_object().ok_or_else(|| not_an_export("it has no `manifest`"))?;
    let mut key = services.signer.trusted_key(public_keys.first().map(String::as_str))?;
    for pem in public_keys.iter().skip(1) {
        let other = services.signer.trusted_key(Some(pem))?;
        if other.as_ref().is_some_and(|other| manifest.get("keyId") == Some(&other.id().into())) {
            key = other;
        }
    }
    let rows = rows(export, folder)?;
    let mut verdict = rows.verify(manifest, key.as_ref()).map_err(receipt_failure)?;
    if verdict == Verdict::Verified && export.get("status").is_some_and(|status| *status != json!(rows.status())) {
        verdict = Verdict::ContentMismatch;
    }
    Ok((verdict, rows.count()))
}

fn not_an_export(cause: impl std::fmt::Display) -> Failure {
    receipt_failure(Malformed::shape(format!("not a dataset export: {cause}")))
}

fn rows(export: &Json, folder: &Path) -> Result<Rows, Failure> {
    match (export.get("rows"), export.get("files")) {
        (Some(Json::Array(rows)), None) => rows
            .iter()
            .map(Json::as_object)
            .collect::<Option<_>>()
            .ok_or_else(|| not_an_export("a row is not an object")),
        (None, Some(Json::Array(files))) => {
            let mut rows = Rows::default();
            for name in files {
                let name = name.as_str().filter(|&name| Path::new(name).file_name().is_some_and(|alone| alone == name));
                let name = name.ok_or_else(|| not_an_export("`files` must be names in the manifest's own folder"))?;
                add_rows(&folder.join(name), &mut rows)
                    .map_err(|cause| not_an_export(format_args!("{name}: {cause}")))?;
            }
            Ok(rows)
        }
        _ => Err(not_an_export("it needs either `rows` or `files`")),
    }
}
