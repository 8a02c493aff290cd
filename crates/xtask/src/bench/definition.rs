//! One large CRD, as a manifest and as a bundle.

use testbed::Provider;

use super::bundle;
use super::rig::Rig;
use super::workloads::{Bench, CREATE, DESTROY, PLAN};
use crate::result::Result;

const MANIFEST: &str = r#"resource "kubernetes_manifest" "it" { manifest = yamldecode(file("install.yaml")) }"#;

impl Bench<'_> {
    pub(super) fn definition(&self) -> Result {
        let (yaml, hashicorp) = (bundle::definition(0, &[8, 13, 14])?, Provider::Hashicorp.program());
        let ours = [("manifest", MANIFEST, "Keelson", self.keelson), ("bundle", bundle::HCL, "Keelson", self.keelson)];
        let theirs = (!self.arguments.keelson_only).then_some(("manifest", MANIFEST, "hashicorp", hashicorp.as_path()));
        for (form, hcl, provider, program) in theirs.into_iter().chain(ours) {
            let rig = Rig::new(self.cluster, program, hcl)?;
            rig.stack.file("install.yaml", &yaml);
            rig.measure(CREATE)?;
            let workload = format!("CRD of {} KiB, {form}", yaml.len() >> 10);
            self.report(&workload, "plan", provider, rig.median(self.arguments.plans, PLAN)?);
            rig.measure(DESTROY)?;
        }
        Ok(())
    }
}
