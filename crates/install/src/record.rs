//! What `install` has done, for `uninstall` and for the next `install`. Later versions must be able to read it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files;
use super::lock::{Entry, Snapshot};
use super::output::Result;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// The lock file checksum of each build that has been installed here.
    pub hashes: BTreeSet<String>,
    /// Each lock file as we found it.
    pub locks: BTreeMap<PathBuf, Snapshot>,
    /// Each stack's `.terraform/providers`, which `TF_DATA_DIR` may have put elsewhere.
    pub providers: BTreeSet<PathBuf>,
    /// The directories that we made.
    pub directories: BTreeSet<PathBuf>,
}

impl Record {
    pub fn read(path: &Path) -> Result<Option<Record>> {
        let Some(text) = files::read_text(path)? else { return Ok(None) };
        serde_json::from_str(text.trim_start_matches(files::BYTE_ORDER_MARK)).map(Some).map_err(|error| {
            format!(
                "{} is damaged: {error}. Delete it and run install again. \
                 The lock entries that it held must then come from version control.",
                path.display()
            )
        })
    }

    pub fn write(&self, path: &Path) -> Result {
        let json =
            serde_json::to_vec_pretty(self).map_err(|error| format!("cannot write {}: {error}.", path.display()))?;
        files::replace(path, &json, path)
    }

    /// Whether the entry is for a build that has been installed here.
    pub fn knows(&self, entry: &Entry) -> bool {
        entry.hashes.iter().any(|hash| self.hashes.contains(hash))
    }
}
