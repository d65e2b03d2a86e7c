//! The results folder: which files in it are ours, and which experiment they belong to.
//!
//! A ledger lists each file that `rl` wrote with the hash of its content, so a file that someone
//! else wrote or changed is never touched. The ledger is updated before the files are, so a run
//! that is killed at any point leaves no file of ours unlisted.

use super::atomic::Draft;
use super::{Cells, hash_file};
use crate::Error;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

/// A file to write: its path inside the folder, and what fills it.
pub(crate) type Output<'a> = (String, Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>);

#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    experiment: String,
    files: BTreeMap<String, BTreeSet<String>>,
}

pub(crate) struct Folder {
    root: PathBuf,
    private: PathBuf,
    experiment: String,
}

impl Folder {
    /// Opens `root` for the experiment with the given hash.
    pub(crate) fn open(root: &Path, experiment: String) -> Result<Self, Error> {
        let folder = Self { root: root.into(), private: root.join(".rl"), experiment };
        fs::create_dir_all(folder.cells().0).map_err(Error::io("create", root))?;
        Ok(folder)
    }

    /// Moves the results of any other experiment to the returned folder, so that they cannot pass
    /// for this one's while it runs.
    pub(crate) fn clear(&self) -> Result<Option<PathBuf>, Error> {
        let _lock = self.lock()?;
        Ok(self.claim()?.1)
    }

    pub(crate) fn cells(&self) -> Cells {
        Cells(self.private.join("cells"))
    }

    /// Checks that writing these files would replace nothing but our own.
    pub(crate) fn check(&self, names: &[&str]) -> Result<(), Error> {
        let _lock = self.lock()?;
        self.check_against(&self.ledger(), names.iter().copied())
    }

    /// Writes all files under hidden names, and only then gives them their own, in order.
    pub(crate) fn publish(&self, outputs: Vec<Output<'_>>) -> Result<(), Error> {
        let _lock = self.lock()?;
        let (mut ledger, _) = self.claim()?;
        self.check_against(&ledger, outputs.iter().map(|(name, _)| name.as_str()))?;
        // Drafts are made here only under the lock, so any that exist were left by a killed run.
        for entry in fs::read_dir(&self.private).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(Draft::PREFIX) {
                let _ = fs::remove_file(entry.path());
            }
        }
        let mut drafts = Vec::new();
        for (name, fill) in outputs {
            let path = self.root.join(&name);
            let draft = Draft::write(&self.private, &path, fill)?.0.closed();
            ledger.files.entry(name).or_default().insert(hash_file(&draft)?);
            drafts.push((draft, path));
        }
        self.save(&ledger)?;
        for (draft, path) in drafts {
            create_parent(&path)?;
            draft.persist(&path).map_err(Error::io("write", &path))?;
        }
        Ok(())
    }

    /// Makes the folder this experiment's.
    fn claim(&self) -> Result<(Ledger, Option<PathBuf>), Error> {
        let old = self.ledger();
        if old.experiment == self.experiment {
            return Ok((old, None));
        }
        let ours: Vec<_> = old.files.keys().filter(|name| self.is_ours(&old, name)).collect();
        let mut numbered = (1..).map(|n: u64| self.root.join("earlier").join(n.to_string()));
        let earlier =
            numbered.find(|path| path.symlink_metadata().is_err()).filter(|_| !ours.is_empty());
        for (name, earlier) in ours.iter().zip(earlier.iter().cycle()) {
            let (from, to) = (self.root.join(name), earlier.join(name));
            create_parent(&to)?;
            fs::rename(&from, &to).map_err(Error::io("move", &from))?;
        }
        let ledger = Ledger { experiment: self.experiment.clone(), files: BTreeMap::new() };
        self.save(&ledger)?;
        Ok((ledger, earlier))
    }

    fn is_ours(&self, ledger: &Ledger, name: &str) -> bool {
        let inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        let path = self.root.join(name);
        let plain = inside && path.symlink_metadata().is_ok_and(|file| file.is_file());
        let listed =
            |hashes: &BTreeSet<_>| hash_file(&path).is_ok_and(|hash| hashes.contains(&hash));
        plain && ledger.files.get(name).is_some_and(listed)
    }

    fn check_against<'a>(
        &self,
        ledger: &Ledger,
        mut names: impl Iterator<Item = &'a str>,
    ) -> Result<(), Error> {
        let exists = |name| self.root.join(name).symlink_metadata().is_ok();
        match names.find(|name| exists(*name) && !self.is_ours(ledger, name)) {
            None => Ok(()),
            Some(name) => Err(Error::Input(format!(
                "{} is in the way: rl did not write it, or it has been changed since. \
                 Move it, or choose another folder with --out",
                self.root.join(name).display()
            ))),
        }
    }

    /// Without a readable ledger no file counts as ours, which is the safe side.
    fn ledger(&self) -> Ledger {
        let bytes = fs::read(self.private.join("ledger.json")).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    fn save(&self, ledger: &Ledger) -> Result<(), Error> {
        let path = self.private.join("ledger.json");
        Draft::write(&self.private, &path, |out| Ok(serde_json::to_writer(out, ledger)?))?
            .0
            .replace(&path)
    }

    /// Keeps other processes out until the file is dropped.
    fn lock(&self) -> Result<File, Error> {
        let path = self.private.join("lock");
        let file = File::options().append(true).create(true).open(&path);
        file.and_then(|file| file.lock().map(|()| file)).map_err(Error::io("lock", &path))
    }
}

fn create_parent(path: &Path) -> Result<(), Error> {
    path.parent()
        .map_or(Ok(()), |parent| fs::create_dir_all(parent).map_err(Error::io("create", parent)))
}
