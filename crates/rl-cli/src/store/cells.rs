//! Finished cells, kept so that a run can resume, grow, or be shared among machines.

use super::atomic::Draft;
use crate::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io;
use std::path::PathBuf;

/// A folder of finished cells, each in a file named by the hash of all that it depends on. That
/// includes the build, so the encoding need not be stable.
pub(crate) struct Cells(pub(super) PathBuf);

impl Cells {
    /// A cell that was kept. One that is damaged counts as missing and is run again.
    pub(crate) fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let bytes = std::fs::read(self.0.join(key)).ok()?;
        let (stored, body) = bytes.split_first_chunk()?;
        (checksum(key, body) == *stored).then(|| postcard::from_bytes(body).ok())?
    }

    /// Does not wait for the disk, since the checksum shows whatever did not arrive.
    pub(crate) fn put(&self, key: &str, cell: &impl Serialize) -> Result<(), Error> {
        let path = self.0.join(key);
        let (draft, ()) = Draft::write(&self.0, &path, |out| {
            let body = postcard::to_stdvec(cell).map_err(io::Error::other)?;
            out.write_all(checksum(key, &body).as_bytes())?;
            out.write_all(&body)
        })?;
        draft.replace(&path)
    }
}

/// Covers the key too, so that one file copied over another counts as damaged.
fn checksum(key: &str, body: &[u8]) -> blake3::Hash {
    blake3::Hasher::new().update(key.as_bytes()).update(body).finalize()
}
