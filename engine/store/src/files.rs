//! Writing to disk so that nobody else can look, and a crash leaves no half of a file.

use std::{
    fs::{DirBuilder, Permissions},
    io::{self, Write},
    path::Path,
};

/// Makes a folder, and those above it, for its owner alone.
pub fn create_private_dir(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// The file is whole on disk before it takes the place of any other. Without `permissions` it is its owner's alone.
pub fn replace_file(path: &Path, contents: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(contents)?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
