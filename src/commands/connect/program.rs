//! Which program a host is told to start.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

pub struct Program {
    running: PathBuf,
    /// A full path, because an app started from a dock or menu does not have the shell's PATH.
    pub lasting: PathBuf,
}

impl Program {
    /// If this program lies in a cache, as under `uvx` and `npx`, `lasting` is where `keep` will copy it.
    pub fn find() -> io::Result<Self> {
        let running = env::current_exe()?;
        let lasting = match dirs::data_local_dir() {
            Some(data) if is_cached(&running) => {
                data.join("occamflow").join("bin").join(format!("occamflow{}", env::consts::EXE_SUFFIX))
            }
            _ => running.clone(),
        };
        Ok(Self { running, lasting })
    }

    /// Makes the copy, if one is needed, and says whether it did.
    pub fn keep(&self) -> io::Result<bool> {
        if self.lasting == self.running {
            return Ok(false);
        }
        store::create_private_dir(self.lasting.parent().unwrap_or(&self.lasting))?;
        let permissions = self.running.metadata()?.permissions();
        store::replace_file(&self.lasting, &fs::read(&self.running)?, Some(permissions))?;
        Ok(true)
    }
}

fn is_cached(program: &Path) -> bool {
    // Whoever connects cargo's own output wants each new build to be used.
    if program.with_file_name(".cargo-lock").exists() {
        return false;
    }
    // On Windows, the folder for caches is that of installed programs too.
    let user_cache = if cfg!(windows) { None } else { dirs::cache_dir() };
    let caches = [user_cache, Some(env::temp_dir())];
    let caches: Vec<_> = caches.into_iter().flatten().filter_map(|folder| folder.canonicalize().ok()).collect();
    program.ancestors().any(|folder| {
        // A virtual environment has the tag too, but is removed only on purpose.
        let is_tagged = folder.join("CACHEDIR.TAG").exists() && !folder.join("pyvenv.cfg").exists();
        is_tagged || folder.ends_with("_npx") || folder.canonicalize().is_ok_and(|folder| caches.contains(&folder))
    })
}
