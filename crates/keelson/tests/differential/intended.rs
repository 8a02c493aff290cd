//! Where Keelson differs from hashicorp/kubernetes on purpose. `docs/migrating.md` has the same list.

use regex::RegexSet;

struct Difference {
    /// As the guide words it.
    name: &'static str,
    /// Patterns for the lines that `compare` gives.
    lines: &'static [&'static str],
}

const INTENDED: &[Difference] = &[
    // They are in no plan and some do harm: a container's `runAsNonRoot: false` cancels the pod's `true`.
    Difference {
        name: "Values that you did not write are not sent",
        lines: &[
            r"^live .*\.(runAsNonRoot|optional|csi\.readOnly|immutable|manualSelector|serving|terminating): false → null$",
            r#"^live .*\.(csi\.fsType|options\.\d\.value): "" → null$"#,
            r"^live .*\.(stabilizationWindowSeconds|backoffLimitPerIndex|maxFailedIndexes): 0 → null$",
            r"^\w+ kubernetes_replication_controller.*\.termination_?[gG]race\w+: 0 → 30$",
            r"^\w+ kubernetes_stateful_set.*\.revision_?[hH]istory\w+: 0 → 10$",
            r"^\w+ kubernetes_horizontal_pod_autoscaler_v2.*\.behavior: .* → (null|\[\])$",
        ],
    },
    // The claims are made in the set's namespace, whatever the template says.
    Difference {
        name: "A claim template gets no namespace",
        lines: &[r#"^live .*\.volumeClaimTemplates\.\d\.metadata\.namespace: "default" → null$"#],
    },
    // Apply returns what the plan promised.
    Difference {
        name: "State keeps your spelling",
        lines: &[
            r#"^computed .*\.limits\.\w+: ("500m" → "0.5"|"1Gi" → "1024Mi")$"#,
            r#"^computed kubernetes_pod.*\.requests\.example\.com/gpu: "1" → null$"#,
            r"^computed \S+\.blank .*\.(security_context|affinity|dns_config): \[\] → ",
            r"^live kubernetes_secret_v1\.blank \.immutable: null → false$",
        ],
    },
    // hashicorp/kubernetes reads some objects only at the next refresh, and some fields never.
    Difference {
        name: "Results are read in full",
        lines: &[
            r#"^computed kubernetes_(job(_v1)?\.(minimal|manual|indexed)|ingress_class).*: (""|0|\[\]|null) → "#,
            r"^data .*\.config_map\.0\.optional: false → true$",
            r#"^data kubernetes_secret\S*\.rich \.binary_data\S*: .* → .*"AAH/""#,
        ],
    },
    // Any expression that works on the null works on these, but for a comparison with null.
    Difference {
        name: "An empty result is empty, not null",
        lines: &[
            r"^(data \S+\.(blank|minimal|rich|token|write_only)|computed \S+\.write_only) .*: null → (\[\]|\{\})$",
        ],
    },
    // hashicorp/kubernetes' "/" is a slip: every other type gives this.
    Difference {
        name: "A missing service account has its usual id",
        lines: &[r#"^data kubernetes_service_account.*\.missing \.id: "/" → "default/missing"$"#],
    },
    // hashicorp/kubernetes' first label overwrites the map.
    Difference {
        name: "Labels that others set survive your edits",
        lines: &[r"^live kubernetes_job.*\.metadata\.labels\.\S*(controller-uid|job-name): null → "],
    },
    // A fresh create gives the same.
    Difference {
        name: "A default follows what it derives from",
        lines: &[r#"^(live|computed) kubernetes_service(_v1)?\.node_port .*\.target_?[pP]ort: "?80"? → "?81"?$"#],
    },
    // Replacement is the last resort.
    Difference {
        name: "What Kubernetes can change in place is not replaced",
        lines: &[
            r"^edit kubernetes_(pod(_v1)?\.host|pod_disruption_budget_v1\.rich|replication_controller(_v1)?\.rich) replaced → kept$",
            r"^edit kubernetes_(pod|secret|service)_v1\.blank replaced → kept$",
        ],
    },
    // No object records them.
    Difference {
        name: "An import cannot see settings that exist only in Terraform",
        lines: &[r"^import \S+ \.(wait_for_\w+|timeouts|target_state): ", r"^import \S+\.write_only \.data"],
    },
    // An update may write, so its plan cannot promise the version.
    Difference {
        name: "An import may plan one update that writes nothing",
        lines: &[r#"^import \S+ \.metadata\.0\.resource_version: "\d+" → null$"#],
    },
];

fn patterns() -> RegexSet {
    RegexSet::new(INTENDED.iter().flat_map(|difference| difference.lines)).unwrap()
}

#[track_caller]
pub fn assert_all_intended(found: &[String]) {
    let patterns = patterns();
    let others: Vec<&str> = found.iter().map(String::as_str).filter(|line| !patterns.is_match(line)).collect();
    assert!(others.is_empty(), "{} differences are not intended:\n{}", others.len(), others.join("\n"));
}

/// Keeps the list from outliving the differences.
#[track_caller]
pub fn assert_each_is_seen(found: &[String]) {
    let patterns = patterns();
    for (index, pattern) in patterns.patterns().iter().enumerate() {
        assert!(found.iter().any(|line| patterns.matches(line).matched(index)), "no difference matches {pattern}");
    }
}

#[test]
fn the_guide_names_every_intended_difference() {
    let guide = include_str!("../../../../docs/migrating.md");
    for difference in INTENDED {
        assert!(guide.contains(difference.name), "docs/migrating.md lacks {:?}", difference.name);
    }
}
