//! The file of replies, in the hands of the one process that may add to it.

use std::{
    fs::{self, File, TryLockError},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use crate::JobError;

/// Holds several rows of a usual page, to spare system calls.
const BUFFER_BYTES: usize = 64 << 10;

/// Held for as long as a process runs its share of a job. The system frees it if the process dies.
pub(super) fn lock(path: &Path) -> Result<File, JobError> {
    let file = File::create(path).map_err(JobError::file(path))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(JobError::Busy),
        Err(TryLockError::Error(cause)) => Err(JobError::file(path)(cause)),
    }
}

pub(super) struct Replies {
    path: PathBuf,
    file: BufWriter<File>,
    length: u64,
}

impl Replies {
    /// Cuts off whatever lies past `length`.
    pub fn open(path: &Path, length: u64) -> Result<Self, JobError> {
        let open = || {
            if fs::metadata(path).map_or(0, |file| file.len()) < length {
                return Err(io::Error::other(
                    "replies that were reported are missing from it; start again in a new folder",
                ));
            }
            cut(path, length)?;
            File::options().append(true).open(path)
        };
        let file = open().map_err(JobError::file(path))?;
        Ok(Self { path: path.to_owned(), file: BufWriter::with_capacity(BUFFER_BYTES, file), length })
    }

    pub fn append(&mut self, row: &str) -> Result<(), JobError> {
        writeln!(self.file, "{row}").map_err(|cause| JobError::file(&self.path)(cause))?;
        self.length += row.len() as u64 + 1;
        Ok(())
    }

    /// Gives the file's length once all of it is on disk.
    pub fn sync(&mut self) -> Result<u64, JobError> {
        self.file.flush().map_err(JobError::file(&self.path))?;
        self.file.get_ref().sync_data().map_err(JobError::file(&self.path))?;
        Ok(self.length)
    }

    /// Closes the file at `length`, without what is still in the buffer.
    pub fn abandon(self, length: u64) -> io::Result<()> {
        drop(self.file.into_parts());
        cut(&self.path, length)
    }
}

/// Through a handle of its own, since one that appends cannot truncate on every system.
fn cut(path: &Path, length: u64) -> io::Result<()> {
    File::options().create(true).truncate(false).write(true).open(path)?.set_len(length)
}
