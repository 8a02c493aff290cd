//! The directories of the reference, and their pages.

use std::collections::BTreeMap;

/// Text by path below `docs/`.
pub type Pages = BTreeMap<String, String>;

/// A sort of thing that a provider offers.
#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Resource,
    DataSource,
    Ephemeral,
    List,
    Action,
    Function,
}

impl Section {
    pub const ALL: [Section; 6] =
        [Self::Resource, Self::DataSource, Self::Ephemeral, Self::List, Self::Action, Self::Function];

    /// In `docs/` and in `examples/`. All that the former holds is generated.
    pub fn directory(self) -> &'static str {
        match self {
            Self::Resource => "resources",
            Self::DataSource => "data-sources",
            Self::Ephemeral => "ephemeral-resources",
            Self::List => "list-resources",
            Self::Action => "actions",
            Self::Function => "functions",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Resource => "Resource",
            Self::DataSource => "Data source",
            Self::Ephemeral => "Ephemeral resource",
            Self::List => "List resource",
            Self::Action => "Action",
            Self::Function => "Function",
        }
    }

    pub fn names(self, provider: &tfplugin::Provider) -> Vec<&'static str> {
        match self {
            Self::Resource => provider.resources.keys().copied().collect(),
            Self::DataSource => provider.data_sources.keys().copied().collect(),
            Self::Ephemeral => provider.ephemeral_resources.keys().copied().collect(),
            Self::List => provider.lists.keys().copied().collect(),
            Self::Action => provider.actions.keys().copied().collect(),
            Self::Function => provider.functions.keys().copied().collect(),
        }
    }

    pub fn page(self, name: &str) -> String {
        format!("{}/{}.md", self.directory(), name.trim_start_matches("kubernetes_"))
    }
}
