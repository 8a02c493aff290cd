//! What a `helm_release` cannot know in its plan, because other providers may change it earlier in the same apply.
//!
//! They run in other processes, so the ledger has none of their plans. Terraform plans again during the apply and refuses
//! another result, where hashicorp/helm, which renders only then, would succeed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use cluster::ApiResource;
use regex::Regex;

use super::files::Files;
use super::volatile::actions;
use crate::catalog::lifecycle;

/// The platform serves these, so no apply brings them.
const PLATFORM_GROUPS: [&str; 1] = ["openshift.io"];

/// The custom APIs that the templates name, as in `.Capabilities.APIVersions.Has "monitoring.coreos.com/v1"`.
pub fn named_apis(files: &Files) -> Vec<ApiResource> {
    static API: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(([a-z0-9-]+\.[a-z0-9.-]+)/v\d\w*)(?:/(\w+))?""#).expect("the pattern is valid")
    });
    let templates = || files.texts().filter(|(name, _)| name.contains("templates/")).map(|(_, text)| text);
    if !templates().any(|text| text.contains("APIVersions")) {
        return Vec::new();
    }
    let mut named = BTreeSet::new();
    for found in templates().flat_map(actions).flat_map(|action| API.captures_iter(action)) {
        if lifecycle::is_custom(&found[2]) && !PLATFORM_GROUPS.iter().any(|group| found[2].ends_with(group)) {
            named.insert((found[1].to_owned(), found.get(3).map_or("Any", |kind| kind.as_str()).to_owned()));
        }
    }
    let resource = |(api_version, kind): (String, String)| ApiResource {
        api_version,
        plural: format!("{}s", kind.to_lowercase()),
        kind,
        namespaced: true,
    };
    named.into_iter().map(resource).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_api_that_a_crd_can_bring_counts() {
        let template = r#"apiVersion: "text.io/v1"
            {{ if or (.Capabilities.APIVersions.Has "a.io/v1beta1/Buoy") (has "policy/v1" "networking.k8s.io/v1") }}
            {{ include "has" (dict "version" "b.io/v1" "other" "security.openshift.io/v1") }}"#;
        let files = Files([("templates/a.yaml".to_owned(), template.into())].into());
        let named: Vec<_> =
            named_apis(&files).into_iter().map(|it| format!("{}/{}", it.api_version, it.kind)).collect();
        assert_eq!(named, ["a.io/v1beta1/Buoy", "b.io/v1/Any"]);
    }
}
