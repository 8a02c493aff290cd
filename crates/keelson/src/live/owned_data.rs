//! What one process has found of objects that hold data and have owners.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use crate::Json;

/// An object that holds data, and the uids of all the owners above it.
pub struct Owned {
    pub object: Json,
    pub owners: BTreeSet<String>,
}

/// By namespace, where `None` is the whole cluster. A destroy of thousands of objects so lists each only once.
#[derive(Default)]
pub struct OwnedData(pub Mutex<BTreeMap<Option<String>, Survey>>);

pub type Survey = Arc<OnceCell<Vec<Owned>>>;
