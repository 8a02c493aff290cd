//! Puts together everything that the provider offers.

use std::collections::BTreeMap;
use std::sync::Arc;

use install::Release;
use tfplugin::{Provider, Settings};

use crate::actions::rollout_restart;
use crate::catalog;
use crate::data::any_kind::{ManyObjects, OneObject};
use crate::data::keelson_version::KeelsonVersion;
use crate::data::kubectl::documents::Documents;
use crate::data::kubectl::object::LiveObject;
use crate::data::typed::TypedDataSource;
use crate::data::{all_namespaces, kubectl, kustomization, nodes, server_version};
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
use crate::resources::helm::{HelmRelease, HelmTemplate};
use crate::resources::kubectl::KubectlManifest;
use crate::resources::manifest::ManifestResource;
use crate::resources::patch;
use crate::resources::typed::TypedResource;
use crate::settings::ProviderBlock;
use crate::settings::stand_ins::{HelmBlock, KubectlBlock};

fn empty(settings: Box<dyn Settings>) -> Provider {
    Provider {
        settings,
        resources: BTreeMap::new(),
        data_sources: BTreeMap::new(),
        ephemeral_resources: BTreeMap::new(),
        lists: BTreeMap::new(),
        actions: BTreeMap::new(),
        functions: BTreeMap::new(),
    }
}

/// What stands in for that release.
pub fn provider_for(release: Release) -> Provider {
    match release.provider {
        install::Provider::Kubernetes => provider(),
        install::Provider::Helm => helm(if release.is_at_least([3, 0]) { 3 } else { 2 }),
        install::Provider::GavinbunneyKubectl | install::Provider::AlekcKubectl => kubectl(release),
    }
}

fn helm(major: i64) -> Provider {
    let context = Arc::new(Context::default());
    let mut provider = empty(Box::new(HelmBlock { major, context: context.clone() }));
    let resource = Box::new(HelmRelease::new(major, context.clone()));
    provider.resources.insert("helm_release", Box::new(OnOwnCluster { resource, context: context.clone() }));
    provider.data_sources.insert("helm_template", Box::new(HelmTemplate { major, context }));
    provider.data_sources.insert("helm_keelson_version", Box::new(KeelsonVersion));
    provider
}

fn kubectl(release: Release) -> Provider {
    let context = Arc::new(Context::default());
    let mut provider = empty(Box::new(KubectlBlock { release, context: context.clone() }));
    let resource = Box::new(KubectlManifest::new(release, context.clone()));
    provider.resources.insert("kubectl_manifest", Box::new(OnOwnCluster { resource, context: context.clone() }));
    let server_version = || Box::new(kubectl::server_version::ServerVersion(context.clone()));
    provider.resources.insert("kubectl_server_version", server_version());

    let data_sources = &mut provider.data_sources;
    data_sources.insert("kubectl_server_version", server_version());
    data_sources.insert("kubectl_file_documents", Box::new(Documents::InText));
    data_sources.insert("kubectl_path_documents", Box::new(Documents::InFiles));
    data_sources.insert("kubectl_filename_list", Box::new(Documents::Names));
    data_sources.insert("kubectl_keelson_version", Box::new(KeelsonVersion));
    if release.provider == install::Provider::GavinbunneyKubectl || release.is_at_least([2, 2]) {
        data_sources.insert("kubectl_kustomize_documents", Box::new(Documents::OfKustomization));
    }
    if release.is_at_least([2, 2]) {
        data_sources.insert("kubectl_manifest", Box::new(LiveObject(context.clone())));
        provider.ephemeral_resources.insert("kubectl_manifest", Box::new(LiveObject(context)));
    }
    provider
}

/// What stands in for hashicorp/kubernetes.
pub fn provider() -> Provider {
    let context = Arc::new(Context::default());
    let mut provider = empty(Box::new(ProviderBlock(context.clone())));
    provider.functions = crate::functions::all();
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
