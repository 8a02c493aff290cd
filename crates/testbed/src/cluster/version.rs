//! The versions of Kubernetes that tests run against.

use crate::tools::{self, Package};

/// The two ends of the supported range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kubernetes {
    Current,
    Oldest,
}

impl Kubernetes {
    pub(super) fn package(self) -> Package {
        match self {
            Self::Current => tools::KUBERNETES,
            Self::Oldest => tools::OLDEST_KUBERNETES,
        }
    }
}
