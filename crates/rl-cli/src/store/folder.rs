//! The results folder: which files in it are ours, and which experiment they belong to.
//!
//! A ledger lists each file that `rl` wrote with the hash of its content, so a file that someone
//! else wrote or changed is never touched. The ledger is updated before the files are, so a run
//! that is killed at any point leaves no file of ours unlisted.

use super::atomic::Draft;
use super::{Cells, hash_file};
use crate::Error;
use rayon::prelude::*;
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
    /// The number of the folder in `earlier/` that the files are on their way to.
    moving_to: Option<u64>,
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
        Ok(self.claim(self.ledger())?.1)
    }

    pub(crate) fn cells(&self) -> Cells {
        Cells(self.private.join("cells"))
    }

    /// Checks that writing these files would replace nothing but our own. A name that ends in `/`
    /// stands for every file that was written there before.
    pub(crate) fn check(&self, names: &[&str]) -> Result<(), Error> {
        let _lock = self.lock()?;
        let ledger = self.ledger();
        let listed = ledger.files.keys().map(String::as_str);
        let listed = listed.filter(|file| names.iter().any(|name| file.starts_with(name)));
        let files = names.iter().copied().filter(|name| !name.ends_with('/'));
        self.check_against(&ledger, files.chain(listed))
    }

    /// Writes all files under hidden names, and only then gives them their own, in order. The
    /// results of any other experiment are first moved to the returned folder.
    pub(crate) fn publish(&self, outputs: Vec<Output<'_>>) -> Result<Option<PathBuf>, Error> {
        let lock = self.lock()?;
        let old = self.ledger();
        self.check_against(&old, outputs.iter().map(|(name, _)| name.as_str()))?;
        let (mut ledger, earlier) = self.claim(old)?;
        if lock.is_some() {
            self.remove_drafts();
        }
        let (mut drafts, mut outputs) = (Vec::new(), outputs.into_iter());
        while outputs.len() > 0 {
            // Some files wait for the disk together, but few enough to stay within the limit on open ones.
            let mut open = Vec::new();
            for (name, fill) in outputs.by_ref().take(64) {
                let path = self.root.join(&name);
                open.push((name, Draft::write(&self.private, &path, fill)?.0, path));
            }
            let sync = |(name, draft, path): (String, Draft, PathBuf)| {
                Ok((name, draft.synced(&path)?.closed(), path))
            };
            for (name, draft, path) in
                open.into_par_iter().map(sync).collect::<Result<Vec<_>, Error>>()?
            {
                ledger.files.entry(name).or_default().insert(hash_file(&draft)?);
                drafts.push((draft, path));
            }
        }
        self.save(&ledger)?;
        for (draft, path) in drafts {
            create_parent(&path)?;
            draft.persist(&path).map_err(Error::io("write", &path))?;
        }
        Ok(earlier)
    }

    /// Drafts are made here only under the lock, so its holder finds only those of a killed run.
    fn remove_drafts(&self) {
        for entry in fs::read_dir(&self.private).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(Draft::PREFIX) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    /// Makes the folder this experiment's, and finishes any move that was interrupted.
    fn claim(&self, mut old: Ledger) -> Result<(Ledger, Option<PathBuf>), Error> {
        if old.experiment == self.experiment && old.moving_to.is_none() {
            return Ok((old, None));
        }
        let earlier = self.move_to_earlier(&mut old)?;
        let ledger = Ledger { experiment: self.experiment.clone(), ..Ledger::default() };
        self.save(&ledger)?;
        Ok((ledger, earlier))
    }

    fn move_to_earlier(&self, old: &mut Ledger) -> Result<Option<PathBuf>, Error> {
        let mut ours: Vec<_> = old.files.keys().cloned().collect();
        ours.retain(|name| self.is_ours(old, name));
        if ours.is_empty() {
            return Ok(None);
        }
        let numbered = |number: u64| self.root.join("earlier").join(number.to_string());
        let free = |path: PathBuf| path.symlink_metadata().is_err();
        let mut number = old.moving_to.unwrap_or(1);
        let resumes =
            old.moving_to.is_some() && ours.iter().all(|name| free(numbered(number).join(name)));
        while !resumes && !free(numbered(number)) {
            number += 1;
        }
        old.moving_to = Some(number);
        self.save(old)?;
        for name in &ours {
            let (from, to) = (self.root.join(name), numbered(number).join(name));
            create_parent(&to)?;
            fs::rename(&from, &to).map_err(Error::io("move", &from))?;
        }
        Ok(Some(numbered(number)))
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
        let fill = |out: &mut dyn Write| Ok(serde_json::to_writer(out, ledger)?);
        Draft::write(&self.private, &path, fill)?.0.synced(&path)?.replace(&path)
    }

    /// Keeps other processes out until the file is dropped. Some network file systems have no
    /// locks, and there the work goes on without one.
    fn lock(&self) -> Result<Option<File>, Error> {
        let path = self.private.join("lock");
        // Windows cannot lock a file that is open only for appending.
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let file = file.map_err(Error::io("open", &path))?;
        match file.lock() {
            Ok(()) => Ok(Some(file)),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => self.lock(),
            Err(cause) => {
                tracing::info!("going on without a lock on {}: {cause}", path.display());
                Ok(None)
            }
        }
    }
}

fn create_parent(path: &Path) -> Result<(), Error> {
    path.parent()
        .map_or(Ok(()), |parent| fs::create_dir_all(parent).map_err(Error::io("create", parent)))
}
