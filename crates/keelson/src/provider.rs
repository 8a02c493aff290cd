//! Puts together everything that the provider offers.

use std::collections::BTreeMap;
use std::sync::Arc;

use tfplugin::Provider;

use crate::bundle::BundleResource;
use crate::catalog;
use crate::context::Context;
use crate::list::{ManifestList, TypedList};
use crate::manifest::terraform::{ManifestResource, ManyObjects, OneObject};
use crate::settings::ProviderBlock;
use crate::typed::{TypedDataSource, TypedResource};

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
    for table in catalog::tables() {
        for &name in table.kind.names {
            provider.resources.insert(name, Box::new(TypedResource { name, table, context: context.clone() }));
            provider.lists.insert(name, Box::new(TypedList { name, table, context: context.clone() }));
        }
        for &name in table.kind.names.iter().take(table.kind.data_source.names) {
            provider.data_sources.insert(name, Box::new(TypedDataSource { name, table, context: context.clone() }));
        }
    }
    provider.resources.insert("kubernetes_manifest", Box::new(ManifestResource::new(context.clone())));
    provider.lists.insert("kubernetes_manifest", Box::new(ManifestList(context.clone())));
    provider.data_sources.insert("kubernetes_resource", Box::new(OneObject(context.clone())));
    provider.data_sources.insert("kubernetes_resources", Box::new(ManyObjects(context.clone())));
    provider.resources.insert("kubernetes_bundle", Box::new(BundleResource::new(context.clone())));
    crate::special::register(&mut provider, &context);
    provider
}
