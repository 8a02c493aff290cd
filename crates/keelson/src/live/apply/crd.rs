//! Follows a CRD that changes the type of a field, and warns of one that loses a field.

use tfplugin::Diagnostic;
use tokio::time::sleep;

use super::Objects;
use crate::Json;
use crate::catalog::lifecycle;
use crate::decision::Phase;
use crate::live::Session;
use crate::live::find::{POLL_INTERVAL, SCHEMA_POLLS};
use crate::manifest::openapi::Schema;
use crate::manifest::view::View;
use crate::manifest::{PrivateState, content};
use crate::object::{Address, crd, group_kind, items, members};
use crate::ownership::Manager;

impl Session<'_> {
    /// For every plan that writes an existing object. `after` gives what the write makes of the live one. `is_adopted`
    /// is for the first write after an adoption or an import, which sends nothing if the object has all that is asked.
    pub async fn warn_of_crd_losses(&self, address: &Address, is_adopted: bool, after: impl FnOnce(&Json) -> Json) {
        if (address.group(), address.kind.as_str()) != lifecycle::CRD || self.phase() == Phase::Apply {
            return;
        }
        let Some(Ok(Some(found))) = self.briefly(Box::pin(self.find(address))).await else { return };
        let after = after(&found.live);
        // A manifest that lacks the list leaves it as it is.
        let lost = if after["spec"]["versions"].is_array() { crd::lost(&found.live, &after) } else { Vec::new() };
        let has_all = || {
            let (desired, view) = (
                content::of(&after),
                View { manager: &Manager::default(), computed: &[], private_state: &PrivateState::imported() },
            );
            view.shown(&desired, &found.live) == desired
        };
        if !(lost.is_empty() || is_adopted && has_all()) {
            let warning = Diagnostic::warning(format!("This plan removes fields or versions from {address}"));
            self.call.report(warning.detail(format!(
                "It removes {}.\n\nEvery object of that kind, whoever made it, loses such a field for good when it is next \
                 written. Clients of a version that is no longer served fail.",
                crd::in_words(&lost)
            )));
        }
    }
}

impl Objects<'_> {
    /// Scalars are converted by the published schema, which lags behind the CRD. Until it has caught up, an
    /// object's new value would be converted back to the old type. A schema that cannot be read is that write's problem.
    pub(super) async fn until_types_are_published(&self, before: &Json, stored: &Json) {
        if group_kind(stored) != lifecycle::CRD {
            return;
        }
        let (client, spec) = (&self.session.client, &stored["spec"]);
        let text = |json: &Json| json.as_str().unwrap_or_default().to_owned();
        for version in items(&spec["versions"]).iter().filter(|version| version["served"] == true) {
            let schema = &version["schema"]["openAPIV3Schema"];
            let earlier = items(&before["spec"]["versions"]).iter().find(|earlier| earlier["name"] == version["name"]);
            if earlier.is_none_or(|earlier| !types_differ(&earlier["schema"]["openAPIV3Schema"], schema)) {
                continue;
            }
            let api_version = format!("{}/{}", text(&spec["group"]), text(&version["name"]));
            for _ in 0..SCHEMA_POLLS {
                client.forget_openapi(&api_version);
                let Ok(Some(all)) = client.openapi(&api_version).await else { break };
                let published = Schema::find(&all, &api_version, &text(&spec["names"]["kind"]));
                if published.is_some_and(|published| !types_differ(published.as_json(), schema)) {
                    break;
                }
                sleep(POLL_INTERVAL).await;
            }
        }
    }
}

/// Among the fields that both schemas have. The server publishes its own `metadata`.
fn types_differ(a: &Json, b: &Json) -> bool {
    let mut properties = members(&a["properties"]).filter(|(name, _)| *name != "metadata");
    a.is_object()
        && b.is_object()
        && (a["type"] != b["type"]
            || ["items", "additionalProperties"].iter().any(|inner| types_differ(&a[inner], &b[inner]))
            || properties.any(|(name, property)| types_differ(property, &b["properties"][name])))
}
