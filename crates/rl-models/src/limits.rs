//! The largest inputs that are accepted. Anything larger is refused before memory is taken for it.

/// The most states in a model, and the most cells in a grid.
pub const STATES: usize = 100_000_000;

/// The most transitions in a model, and the most rows in a table.
pub const TRANSITIONS: usize = 500_000_000;

/// The most bytes in one row of a CSV file.
pub const ROW_BYTES: usize = 1 << 18;

/// The most bytes in a text that is read whole: a JSON file or a config.
pub const TEXT_BYTES: usize = 2_000_000_000;

/// The most bytes in an `.npz` file once it is unpacked.
pub const ARCHIVE_BYTES: u64 = 8_000_000_000;

/// The most arrays in an `.npz` file.
pub const ARRAYS: usize = 10_000;

/// The most bytes in a gzip file once it is unpacked.
pub const GZIP_BYTES: u64 = 4_000_000_000;

/// The most bytes in a workbook once it is unpacked.
pub const WORKBOOK_BYTES: u64 = 1_000_000_000;

/// Says what is wrong if there are more than `limit` of `what`.
pub(crate) fn check(what: &str, count: usize, limit: usize) -> Result<(), String> {
    if count <= limit {
        Ok(())
    } else {
        Err(format!("{count} {what} are more than the limit of {limit}"))
    }
}
