//! Everything that `rl` writes to disk goes through here, so that nothing is lost.

mod atomic;
mod cells;
mod folder;

pub(crate) use atomic::{check_free, write_file};
pub(crate) use cells::Cells;
pub(crate) use folder::{Folder, Output};

use crate::Error;
use std::path::Path;

/// The BLAKE3 hash of a file's content, in hexadecimal.
pub(crate) fn hash_file(path: &Path) -> Result<String, Error> {
    let mut hasher = blake3::Hasher::new();
    let file = std::fs::File::open(path);
    file.and_then(|file| hasher.update_reader(file)).map_err(Error::io("read", path))?;
    Ok(hasher.finalize().to_string())
}
