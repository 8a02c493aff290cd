//! The names of field managers: our own, kubectl's and Helm's.

/// The field manager of typed resources. It is hashicorp/kubernetes', so that fields stay with one owner across a switch.
pub const TYPED_MANAGER: &str = "HashiCorp";

/// That of the other families, and hashicorp/kubernetes' too.
pub const DEFAULT_MANAGER: &str = "Terraform";

/// That of `kubernetes_patch`.
pub const PATCH_MANAGER: &str = "Terraform-patch";

/// The name that we write under.
#[derive(Clone, Debug, PartialEq)]
pub struct Manager {
    pub name: String,
    /// Takes even the fields that would be left to another manager.
    pub force: bool,
    /// Takes such a field when its configured value changes, as a client-side `kubectl apply` does.
    pub forces_edits: bool,
    /// Each write records its manifest in the annotation by which a client-side apply finds the fields to remove.
    pub keeps_last_applied: bool,
}

impl Default for Manager {
    fn default() -> Manager {
        Manager { name: DEFAULT_MANAGER.to_owned(), force: false, forces_edits: false, keeps_last_applied: false }
    }
}

impl Manager {
    /// Whether `other` is this manager, under any name that it has had.
    pub fn is_own(&self, other: &str, predecessors: &[String]) -> bool {
        // The server gives the fields of an object that has no managers to "before-first-apply".
        [&self.name, TYPED_MANAGER, "before-first-apply"].contains(&other)
            || predecessors.iter().any(|name| name == other)
    }

    /// Whether `other` may be a controller: it is neither we nor kubectl.
    pub fn is_other_manager(&self, other: &str, predecessors: &[String]) -> bool {
        !self.is_own(other, predecessors) && !is_kubectl(other)
    }
}

/// Helm and hashicorp/helm each go by their program's file name, such as `helm3`. Some releases of Helm send `Helm`.
pub fn is_helm(manager: &str) -> bool {
    let program = manager.trim_end_matches(".exe").trim_end_matches(|letter: char| letter.is_ascii_digit());
    program.eq_ignore_ascii_case("helm") || manager.starts_with("terraform-provider-helm")
}

pub fn is_kubectl(manager: &str) -> bool {
    manager.starts_with("kubectl")
}
