//! The other field managers of an object, and the evidence on which a configured field is left to one of them.

use tfplugin::Path;

use super::PrivateState;
use crate::Json;
use crate::catalog::{hand_overs, lifecycle};
use crate::object::{field_path, group_kind, secret};
use crate::ownership::{Manager, Owners, PATCH_MANAGER, is_helm};

/// Why a configured field is left to the manager that has changed it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    /// The catalog lists the field.
    HandOver,
    /// The manager also writes the object's status.
    Controller,
    /// It is a Secret's value, and undoing a rotation would lose a credential.
    Rotation,
    /// The configuration has `""` or `[]` there.
    Placeholder,
    /// A `kubernetes_patch` has it.
    Patch,
    /// The configured value is still there, with an addition that the catalog lists.
    Addition,
}

pub struct Writers<'a> {
    manager: &'a Manager,
    predecessors: &'a [String],
    pub kind: (&'a str, &'a str),
    is_secret: bool,
    controllers: Vec<&'a str>,
}

pub fn is_placeholder(configured: &Json) -> bool {
    configured == "" || configured.as_array().is_some_and(Vec::is_empty)
}

impl<'a> Writers<'a> {
    pub fn of(live: &'a Json, manager: &'a Manager, private_state: &'a PrivateState) -> Writers<'a> {
        Writers {
            manager,
            predecessors: &private_state.predecessors,
            kind: group_kind(live),
            is_secret: secret::is_secret(live),
            controllers: Owners::of(live).listed("status").managers().collect(),
        }
    }

    pub fn is_custom(&self) -> bool {
        lifecycle::is_custom(self.kind.0)
    }

    /// Helm never is, even where a release has been taken over from it.
    pub fn is_us(&self, other: &str) -> bool {
        other == self.manager.name || self.manager.is_own(other, self.predecessors) && !is_helm(other)
    }

    /// Whether a field can be left to this manager. kubectl and Helm write once, when someone runs them.
    pub fn may_keep(&self, other: &str) -> bool {
        self.manager.is_other_manager(other, self.predecessors) && !is_helm(other)
    }

    /// Whether this manager keeps whatever it changes.
    pub fn keeps_all(&self, other: &str) -> bool {
        self.may_keep(other) && (other == PATCH_MANAGER || self.controllers.contains(&other))
    }

    /// The manager to which the field at `path` is left, if it has changed the `configured` value.
    pub fn keeper<'o>(&self, path: &Path, configured: &Json, owners: &Owners<'o>) -> Option<(&'o str, Reason)> {
        // Whoever changes a value becomes its only owner, so one that we or kubectl also own was not changed by them.
        if !owners.managers().all(|other| self.may_keep(other)) {
            return None;
        }
        let field = field_path::dotted_names(path);
        owners.writers().find_map(|(other, subresource)| {
            let reason = if other == PATCH_MANAGER {
                Reason::Patch
            } else if is_placeholder(configured) {
                Reason::Placeholder
            } else if self.is_secret && field.starts_with("data.") {
                Reason::Rotation
            } else if hand_overs::covers(self.kind, &field, other, subresource) {
                Reason::HandOver
            } else if self.controllers.contains(&other) {
                Reason::Controller
            } else {
                return None;
            };
            Some((other, reason))
        })
    }
}
