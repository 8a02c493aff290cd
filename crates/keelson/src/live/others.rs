//! What a resource tells the others of this process about an object, and what it may ask about theirs. These are the
//! ledger's only doors for the resources.

use tfplugin::{Call, Result};

use super::Context;
use super::ledger::By;
use crate::decision::Phase;
use crate::object::key::Key;

impl Context {
    pub fn phase(&self, call: &Call) -> Phase {
        if call.has_apply_begun() {
            Phase::Apply
        } else if self.ledger.has_refreshed() {
            Phase::Plan
        } else {
            Phase::Unrefreshed
        }
    }

    /// Terraform asks for a refresh only in a plan that people will read.
    pub fn note_refresh(&self) {
        self.ledger.note_refresh();
    }

    /// A resource's state has the object.
    pub fn note_stored(&self, key: &Key) {
        self.ledger.stores(key);
    }

    /// That resource's refresh has found it gone.
    pub fn note_gone(&self, key: &Key) {
        self.ledger.loses(key);
    }

    /// The object is left in the cluster, so its Namespace or CRD must stay too.
    pub fn note_retained(&self, key: &Key) {
        self.ledger.retains(key);
    }

    /// A configuration has the object. Fails if the same plan deletes it.
    pub fn note_configured(&self, key: &Key, by: By) -> Result<()> {
        self.ledger.lists(key, by)
    }

    /// A `kubernetes_absent` names the object. Fails if a configuration has it.
    pub fn note_declared_absent(&self, key: &Key) -> Result<()> {
        self.ledger.deletes(key, By::Absent)
    }

    /// A new bundle or chart does not know its objects until apply.
    pub fn note_unknown_objects(&self) {
        self.ledger.note_unknown_objects();
    }

    /// Objects that are not known until apply may hold data. Fails if another bundle deletes any, since it may be one
    /// of them.
    pub fn note_unknown_data(&self) -> Result<()> {
        self.ledger.lists_unknown()
    }

    /// The bundle `id` gives the object up. Gives all the bundles that have so far planned to.
    pub fn note_leaving(&self, key: &Key, id: &str) -> Vec<String> {
        self.ledger.leaves(key, id).into_iter().collect()
    }

    /// The second plan of a replacement has an object that its first plan, an update, would have deleted.
    pub fn note_kept_after_all(&self, key: &Key) {
        self.ledger.keeps_after_all(key);
    }

    /// The keys that a manifest with this field manager gives a Secret, whatever `ignore_changes` hides from its plan.
    pub fn note_configured_keys(&self, key: &Key, manager: &str, keys: Option<Vec<String>>) {
        self.ledger.configures_keys(key, manager, keys);
    }

    pub fn configured_keys(&self, key: &Key, manager: &str) -> Option<Vec<String>> {
        self.ledger.configured_keys(key, manager)
    }

    /// By a resource that is that one object.
    pub fn is_configured_by_resource(&self, key: &Key) -> bool {
        self.ledger.is_listed_by_resource(key)
    }

    pub fn is_stored(&self, key: &Key) -> bool {
        self.ledger.is_stored(key)
    }

    /// Whether a resource has the object in state that no plan has accounted for, such as a tainted one.
    pub fn has_predecessor(&self, key: &Key) -> bool {
        self.ledger.is_unclaimed(key)
    }

    pub fn is_configured(&self, key: &Key) -> bool {
        self.ledger.is_listed(key)
    }

    pub fn configured_of_kind(&self, kind: (&str, &str)) -> Vec<Key> {
        self.ledger.listed(kind)
    }

    pub fn is_planned_for_deletion(&self, key: &Key) -> bool {
        self.ledger.is_deleted(key)
    }

    pub fn has_unknown_objects(&self) -> bool {
        self.ledger.has_unknown_objects()
    }
}
