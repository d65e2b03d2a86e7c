//! Writing a file so that it appears whole or not at all.

use crate::Error;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use tempfile::{NamedTempFile, TempPath};

/// A finished file that does not have its name yet. Dropping it deletes it.
pub(crate) struct Draft(NamedTempFile);

impl Draft {
    /// How the name of a draft begins.
    pub(super) const PREFIX: &str = ".rl-";

    /// Writes a hidden file in `folder`, which must be on the same file system as `target`.
    pub(crate) fn write<T>(
        folder: &Path,
        target: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> Result<(Self, T), Error> {
        let attempt = || {
            // The default mode of a temporary file would hide results from the user's group.
            let create = |path: &Path| std::fs::File::create_new(path);
            let file = tempfile::Builder::new().prefix(Self::PREFIX).make_in(folder, create)?;
            let mut out = BufWriter::with_capacity(1 << 16, file.as_file());
            let value = fill(&mut out)?;
            out.flush()?;
            drop(out);
            io::Result::Ok((Self(file), value))
        };
        attempt().map_err(Error::io("write", target))
    }

    /// Waits until the content is on the disk. A network file system may report a full disk only
    /// now, and after a power cut a name could otherwise stand for an empty file.
    pub(crate) fn synced(self, target: &Path) -> Result<Self, Error> {
        self.0.as_file().sync_all().map_err(Error::io("write", target))?;
        Ok(self)
    }

    /// Closes the file, so that thousands can wait at once.
    pub(crate) fn closed(self) -> TempPath {
        self.0.into_temp_path()
    }

    /// Gives the file its name, replacing any file of that name.
    pub(crate) fn replace(self, target: &Path) -> Result<(), Error> {
        self.0.persist(target).map(drop).map_err(Error::io("write", target))
    }
}

/// Checks that [`write_file`] would not be refused.
pub(crate) fn check_free(path: &Path, force: bool) -> Result<(), Error> {
    if !force && path.symlink_metadata().is_ok() {
        return Err(Error::Input(format!("{} exists; --force replaces it", path.display())));
    }
    Ok(())
}

/// Writes a file that the user named. An existing one is replaced only if `force` is set.
pub(crate) fn write_file<T>(
    path: &Path,
    force: bool,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<T>,
) -> Result<T, Error> {
    check_free(path, force)?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let (draft, value) = Draft::write(folder.unwrap_or(Path::new(".")), path, fill)?;
    let draft = draft.synced(path)?;
    if force {
        draft.replace(path)?;
    } else {
        draft.0.persist_noclobber(path).map_err(Error::io("write", path))?;
    }
    Ok(value)
}
