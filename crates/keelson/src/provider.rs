//! Puts together everything that the provider offers.

use std::collections::BTreeMap;
use std::sync::Arc;

use tfplugin::Provider;

use crate::actions::rollout_restart;
use crate::catalog;
use crate::data::any_kind::{ManyObjects, OneObject};
use crate::data::typed::TypedDataSource;
use crate::data::{all_namespaces, kustomization, nodes, server_version};
use crate::list::{ManifestList, TypedList};
use crate::live::{Context, OnOwnCluster, StoresObjects};
use crate::resources::absent::Absent;
use crate::resources::bundle::BundleResource;
use crate::resources::chart::ChartResource;
use crate::resources::credentials::certificate_signing_request::{
    self as signing, EphemeralSigningRequest, SigningRequest,
};
use crate::resources::credentials::{secret, token_request};
use crate::resources::entries::{EntriesResource, annotations, data, env, labels, node_taint};
use crate::resources::manifest::ManifestResource;
use crate::resources::patch;
use crate::resources::typed::TypedResource;
use crate::settings::ProviderBlock;

pub fn provider() -> Provider {
    let context = Arc::new(Context::default());
    let mut provider = Provider {
        settings: Box::new(ProviderBlock(context.clone())),
        resources: BTreeMap::new(),
        data_sources: BTreeMap::new(),
        ephemeral_resources: BTreeMap::new(),
        lists: BTreeMap::new(),
        actions: BTreeMap::new(),
        functions: crate::functions::all(),
    };
    let on_own_cluster =
        |resource: Box<dyn StoresObjects>| Box::new(OnOwnCluster { resource, context: context.clone() });
    for table in catalog::tables() {
        for &name in table.kind.names {
            provider
                .resources
                .insert(name, on_own_cluster(Box::new(TypedResource { name, table, context: context.clone() })));
            provider.lists.insert(name, Box::new(TypedList { name, table, context: context.clone() }));
        }
        for &name in table.kind.names.iter().take(table.kind.data_source.names) {
            provider.data_sources.insert(name, Box::new(TypedDataSource { name, table, context: context.clone() }));
        }
    }
    let context = || context.clone();

    provider.lists.insert("kubernetes_manifest", Box::new(ManifestList(context())));

    let resources = &mut provider.resources;
    resources.insert("kubernetes_manifest", on_own_cluster(Box::new(ManifestResource::new(context()))));
    resources.insert("kubernetes_bundle", on_own_cluster(Box::new(BundleResource::new(context()))));
    resources.insert("kubernetes_chart", on_own_cluster(Box::new(ChartResource::new(context()))));
    for table in
        [&labels::LABELS, &annotations::ANNOTATIONS, &env::ENV, &node_taint::TAINT, &data::CONFIG_MAP, &data::SECRET]
    {
        resources.insert(table.name, on_own_cluster(Box::new(EntriesResource::new(table, context()))));
    }
    resources.insert("kubernetes_absent", on_own_cluster(Box::new(Absent(context()))));
    resources.insert("kubernetes_patch", on_own_cluster(Box::new(patch::Patch(context()))));
    resources.insert(token_request::NAME, Box::new(token_request::TokenRequest(context())));
    for name in [signing::NAME, signing::UNVERSIONED] {
        resources.insert(name, Box::new(SigningRequest { name, context: context() }));
    }

    let data_sources = &mut provider.data_sources;
    data_sources.insert("kubernetes_resource", Box::new(OneObject(context())));
    data_sources.insert("kubernetes_resources", Box::new(ManyObjects(context())));
    data_sources.insert("kubernetes_all_namespaces", Box::new(all_namespaces::AllNamespaces(context())));
    data_sources.insert("kubernetes_kustomization", Box::new(kustomization::Kustomization));
    data_sources.insert("kubernetes_nodes", Box::new(nodes::Nodes(context())));
    data_sources.insert("kubernetes_server_version", Box::new(server_version::ServerVersion(context())));

    let ephemeral = &mut provider.ephemeral_resources;
    ephemeral.insert(token_request::NAME, Box::new(token_request::EphemeralToken(context())));
    ephemeral.insert(signing::NAME, Box::new(EphemeralSigningRequest(context())));
    ephemeral.insert("kubernetes_secret_v1", Box::new(secret::EphemeralSecret(context())));

    provider.actions.insert("kubernetes_rollout_restart", Box::new(rollout_restart::RolloutRestart(context())));
    provider
}
