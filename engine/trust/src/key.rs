//! The signing key, its file, and its public half.

use std::{
    fmt, fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use ed25519_dalek::{
    SigningKey, VerifyingKey,
    pkcs8::{DecodePublicKey, EncodePublicKey, spki::der::pem::LineEnding},
};
use serde::{Deserialize, Serialize};

use crate::Hash;

const FILE_NAME: &str = "signing-key.json";
const FILE_VERSION: u32 = 1;
const PEM_BEGIN: &str = "-----BEGIN PUBLIC KEY-----";
const PEM_END: &str = "-----END PUBLIC KEY-----";

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("cannot read or write the signing key {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error(
        "the signing key {} is damaged ({cause}); restore it from a backup, or move it away to get a new key",
        path.display()
    )]
    Damaged { path: PathBuf, cause: &'static str },
    #[error("the signing key {} has format {version}, which needs a newer occamflow", path.display())]
    Newer { path: PathBuf, version: u32 },
    #[error("not an Ed25519 public key in PEM form, as `occamflow keys export` prints it")]
    NotPublicPem,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct KeyFile {
    v: u32,
    #[serde(default)]
    seed: String,
    /// Follows from the seed, so it shows damage to either.
    #[serde(default)]
    key_id: String,
}

pub struct Key {
    pub(crate) secret: SigningKey,
    public: PublicKey,
}

impl Key {
    pub fn from_seed(seed: [u8; 32]) -> Self {
        let secret = SigningKey::from_bytes(&seed);
        Self { public: PublicKey::new(secret.verifying_key()), secret }
    }

    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    /// Where the key of `folder` is kept.
    pub fn path_in(folder: &Path) -> PathBuf {
        folder.join(FILE_NAME)
    }

    /// The key kept in `folder`, if there is one. Writes nothing.
    pub fn load(folder: &Path) -> Result<Option<Self>, KeyError> {
        let path = Self::path_in(folder);
        match fs::read(&path) {
            Ok(bytes) => Self::parse(&bytes, &path).map(Some),
            Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
            Err(cause) => Err(KeyError::Io { path, cause }),
        }
    }

    /// The key kept in `folder`, which has to exist, made now if there is none. Processes that race all get one key.
    pub fn load_or_create(folder: &Path) -> Result<Self, KeyError> {
        if let Some(key) = Self::load(folder)? {
            return Ok(key);
        }
        match Self::create(folder) {
            Ok(key) => Ok(key),
            // Another process may have been first.
            Err(cause) => Self::load(folder)?.ok_or_else(|| KeyError::Io { path: Self::path_in(folder), cause }),
        }
    }

    /// The file appears whole or not at all, and never replaces another.
    fn create(folder: &Path) -> io::Result<Self> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(io::Error::other)?;
        let key = Self::from_seed(seed);

        // A temporary file is owner-only from its first moment.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        let contents = KeyFile { v: FILE_VERSION, seed: hex::encode(seed), key_id: key.public.id.clone() };
        draft.write_all(&serde_json::to_vec(&contents)?)?;
        draft.as_file().sync_all()?;
        draft.persist_noclobber(Self::path_in(folder))?;
        Ok(key)
    }

    fn parse(bytes: &[u8], path: &Path) -> Result<Self, KeyError> {
        // The parser's own message could quote the seed.
        let damaged = |cause| KeyError::Damaged { path: path.into(), cause };
        let file: KeyFile = serde_json::from_slice(bytes).map_err(|_| damaged("it is not a key file"))?;
        if file.v > FILE_VERSION {
            return Err(KeyError::Newer { path: path.into(), version: file.v });
        }
        let mut seed = [0; 32];
        hex::decode_to_slice(&file.seed, &mut seed).map_err(|_| damaged("its seed is not 64 hex digits"))?;
        let key = Self::from_seed(seed);
        if key.public.id != file.key_id {
            return Err(damaged("its seed and keyId disagree"));
        }
        Ok(key)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Key").field(&self.public.id).finish()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey {
    pub(crate) point: VerifyingKey,
    id: String,
}

impl PublicKey {
    fn new(point: VerifyingKey) -> Self {
        Self { id: format!("k1:{}", hex::encode(&Hash::of(point.as_bytes()).0[..8])), point }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// Takes the PEM as people paste it: indented, on one line, or with text around it.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        let (body, _) =
            text.split_once(PEM_BEGIN).and_then(|(_, rest)| rest.split_once(PEM_END)).ok_or(KeyError::NotPublicPem)?;
        let pem = format!("{PEM_BEGIN}\n{}\n{PEM_END}\n", body.split_whitespace().collect::<String>());
        VerifyingKey::from_public_key_pem(&pem).map(Self::new).map_err(|_| KeyError::NotPublicPem)
    }

    pub fn to_pem(&self) -> String {
        self.point.to_public_key_pem(LineEnding::LF).expect("32 bytes always encode")
    }
}

#[cfg(test)]
mod tests {
    use std::{sync::Barrier, thread};

    use super::*;

    #[test]
    fn racers_all_get_one_owner_only_key() {
        let state = tempfile::tempdir().unwrap();
        let folder = state.path();
        let start = Barrier::new(8);
        let race = || {
            start.wait();
            Key::load_or_create(folder).unwrap().public
        };
        let keys = thread::scope(|scope| [(); 8].map(|()| scope.spawn(race)).map(|racer| racer.join().unwrap()));
        let kept = Key::load(folder).unwrap().unwrap();
        assert!(keys.iter().all(|key| key == kept.public()));
        assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(Key::path_in(folder)).unwrap()) & 0o777, 0o600);
    }

    #[test]
    fn a_damaged_or_newer_file_is_an_error_and_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let other_seed = format!(r#"{{"v":1,"seed":"{}","keyId":"k1:0000000000000000"}}"#, "ab".repeat(32));
        for (contents, complaint) in
            [("", "damaged"), (r#"{"v":1,"seed":"ab"#, "damaged"), (&other_seed, "disagree"), (r#"{"v":2}"#, "newer")]
        {
            fs::write(Key::path_in(folder.path()), contents).unwrap();
            assert!(Key::load_or_create(folder.path()).unwrap_err().to_string().contains(complaint));
            assert_eq!(fs::read_to_string(Key::path_in(folder.path())).unwrap(), contents);
        }
    }

    #[test]
    fn a_pem_is_read_however_it_was_pasted() {
        let key = Key::from_seed([7; 32]).public;
        let pem = key.to_pem();
        for pasted in [pem.clone(), pem.replace('\n', "\r\n  "), pem.replace('\n', " "), format!("\u{feff}{pem}")] {
            assert_eq!(PublicKey::from_pem(&pasted).unwrap(), key);
        }
        assert!(PublicKey::from_pem(&pem.replace("MC", "MD")).is_err());
    }
}
