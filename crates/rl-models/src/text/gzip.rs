//! Files that may be packed by gzip.

use crate::limits;
use flate2::bufread::MultiGzDecoder;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Take};
use std::path::Path;

/// The bytes of a file, unpacked if it starts as gzip does.
pub(super) fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    let mut file = BufReader::new(File::open(path)?);
    Ok(match file.fill_buf()? {
        [0x1f, 0x8b, ..] => {
            Box::new(Unpacked(MultiGzDecoder::new(file).take(limits::GZIP_BYTES + 1)))
        }
        _ => Box::new(file),
    })
}

/// A stream that fails at its limit, where [`Take`] alone would end in silence.
struct Unpacked<R>(Take<R>);

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged =
            |fault| io::Error::other(format!("its gzip data is damaged or cut off ({fault})"));
        let count = self.0.read(buffer).map_err(damaged)?;
        if self.0.limit() == 0 {
            let limit = limits::GZIP_BYTES;
            return Err(io::Error::other(format!(
                "it unpacks to more than the limit of {limit} bytes"
            )));
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_an_error_and_no_end() {
        let read = |limit| Unpacked(b"abc".take(limit)).read_to_end(&mut Vec::new());
        assert_eq!(read(4).unwrap(), 3);
        assert!(read(3).unwrap_err().to_string().contains("limit"));
    }
}
