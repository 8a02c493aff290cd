//! Who wrote a field, whose fields we may take, and what the server changed in our writes. Pure.

pub mod holds;
pub mod overrides;
pub mod owners;
pub mod tags;

pub use owners::Owners;

/// The field manager of typed resources. It is the incumbent's, so that fields stay with one owner across a switch.
pub const TYPED_MANAGER: &str = "HashiCorp";

/// That of the other families, and the incumbent's too.
pub const DEFAULT_MANAGER: &str = "Terraform";

/// That of `kubernetes_patch`.
pub const PATCH_MANAGER: &str = "Terraform-patch";

/// The name that we write under.
#[derive(Clone, Debug, PartialEq)]
pub struct Manager {
    pub name: String,
    /// Takes fields even from rivals.
    pub force: bool,
}

impl Default for Manager {
    fn default() -> Manager {
        Manager { name: DEFAULT_MANAGER.to_owned(), force: false }
    }
}

impl Manager {
    /// Whether `other` is a controller or another tool, and neither a person with kubectl nor we under another name.
    pub fn is_rival(&self, other: &str, predecessors: &[String]) -> bool {
        // The server gives the fields of an object that has no managers to "before-first-apply".
        let is_ours = [&self.name, TYPED_MANAGER, "before-first-apply"].contains(&other);
        !(is_ours || is_person(other) || predecessors.iter().any(|name| name == other))
    }
}

/// The names under which Helm and hashicorp/helm have written an object. Each goes by its program's file name.
pub fn helm_managers(live: &crate::Json) -> Vec<String> {
    let is_helm = |name: &&str| ["helm", "helm.exe"].contains(name) || name.starts_with("terraform-provider-helm");
    Owners::of(live).managers().filter(is_helm).map(str::to_owned).collect()
}

pub fn is_person(manager: &str) -> bool {
    manager.starts_with("kubectl")
}
