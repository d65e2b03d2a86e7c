//! Lists the shipped configs and their data files, so that `rl new` can carry them in the binary.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let folder = |name| PathBuf::from(env::var_os(name).unwrap_or_default());
    let configs = folder("CARGO_MANIFEST_DIR").join("../../configs");
    println!("cargo::rerun-if-changed={}", configs.display());
    let mut entries = Vec::new();
    list(&configs, "", &mut entries)?;
    entries.sort();
    fs::write(folder("OUT_DIR").join("shipped.rs"), format!("&[{}]", entries.concat()))
}

fn list(folder: &Path, prefix: &str, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), format!("{prefix}{}", entry.file_name().display()));
        if path.is_dir() {
            list(&path, &format!("{name}/"), entries)?;
        } else if name.ends_with(".toml") || name.ends_with(".csv") {
            entries.push(format!("({name:?}, include_str!({path:?})),"));
        }
    }
    Ok(())
}
