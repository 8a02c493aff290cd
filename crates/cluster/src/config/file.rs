//! Reads a file that the settings or a kubeconfig name.

use std::path::Path;

use crate::Error;

pub(crate) fn read_file(what: &'static str, path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|error| Error::File { what, path: path.to_owned(), cause: error.to_string() })
}
