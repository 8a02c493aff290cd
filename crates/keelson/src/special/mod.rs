//! The types that are not one plain object each: those that edit part of someone else's object, those that ask the
//! cluster for a credential, the data sources about the cluster itself, and the actions.

mod all_namespaces;
mod annotations;
mod certificate_signing_request;
mod data;
mod entries;
mod env;
mod ephemeral_secret;
mod labels;
mod managers;
mod node_taint;
mod nodes;
mod patch;
mod patcher;
mod place;
mod rollout_restart;
mod server_version;
mod tables;
mod target;
mod token_request;

use std::sync::Arc;

use tfplugin::Provider;

use self::certificate_signing_request::{self as signing, EphemeralSigningRequest, SigningRequest};
use self::patcher::PatcherResource;
use crate::context::Context;

pub fn register(provider: &mut Provider, context: &Arc<Context>) {
    let context = || context.clone();

    let resources = &mut provider.resources;
    for patcher in
        [&labels::LABELS, &annotations::ANNOTATIONS, &env::ENV, &node_taint::TAINT, &data::CONFIG_MAP, &data::SECRET]
    {
        resources.insert(patcher.name, Box::new(PatcherResource::new(patcher, context())));
    }
    resources.insert("kubernetes_patch", Box::new(patch::Patch(context())));
    resources.insert(token_request::NAME, Box::new(token_request::TokenRequest(context())));
    for name in [signing::NAME, signing::UNVERSIONED] {
        resources.insert(name, Box::new(SigningRequest { name, context: context() }));
    }

    let data_sources = &mut provider.data_sources;
    data_sources.insert("kubernetes_all_namespaces", Box::new(all_namespaces::AllNamespaces(context())));
    data_sources.insert("kubernetes_nodes", Box::new(nodes::Nodes(context())));
    data_sources.insert("kubernetes_server_version", Box::new(server_version::ServerVersion(context())));

    let ephemeral = &mut provider.ephemeral_resources;
    ephemeral.insert(token_request::NAME, Box::new(token_request::EphemeralToken(context())));
    ephemeral.insert(signing::NAME, Box::new(EphemeralSigningRequest(context())));
    ephemeral.insert("kubernetes_secret_v1", Box::new(ephemeral_secret::EphemeralSecret(context())));

    provider.actions.insert("kubernetes_rollout_restart", Box::new(rollout_restart::RolloutRestart(context())));
}
