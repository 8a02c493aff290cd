//! The `patch` and `exclude` blocks, which edit the documents before anything else sees them.

use std::sync::Arc;

use tfplugin::schema::{Attribute, Block, NestedBlock};
use tfplugin::{Diagnostic, Path, Result, Type, Value};

use super::documents::Placed;
use crate::object::{Address, strategic};
use crate::{Json, yaml};

const PATCH: &str = "patch";
const EXCLUDE: &str = "exclude";

fn selector(kind: Attribute) -> Vec<Attribute> {
    vec![
        kind,
        Attribute::optional("name", Type::String).describe("The object's name; every object of the kind if unset."),
        Attribute::optional("namespace", Type::String).describe("The objects' namespace; any if unset."),
    ]
}

pub fn patch_block() -> NestedBlock {
    let patch =
        Attribute::required(PATCH, Type::String).sensitive().describe("A strategic merge patch, as YAML or JSON.");
    let kind = Attribute::optional("kind", Type::String)
        .describe("The objects' kind, such as `Deployment`; every kind if unset.");
    let block = Block::new(selector(kind).into_iter().chain([patch]));
    NestedBlock::list(PATCH, block.describe("Edits documents before they are applied. It must match at least one."))
}

pub fn exclude_block() -> NestedBlock {
    let kind = Attribute::required("kind", Type::String).describe("The objects' kind, such as `Deployment`.");
    NestedBlock::list(EXCLUDE, Block::new(selector(kind)).describe("Leaves documents out. It must match at least one."))
}

pub fn is_known(bundle: &Value) -> bool {
    let needs_namespace = |block: &Value| block.get("namespace").as_text().is_some();
    [PATCH, EXCLUDE].map(|name| bundle.get(name)).iter().all(|blocks| {
        blocks.is_wholly_known()
            && !(bundle.get("namespace").is_unknown() && blocks.items().iter().any(needs_namespace))
    })
}

pub fn apply(bundle: &Value, mut manifests: Vec<Placed>) -> Result<Vec<Placed>> {
    for name in [PATCH, EXCLUDE] {
        for (index, block) in bundle.get(name).items().iter().enumerate() {
            if !manifests.iter().any(|(manifest, _)| selects(bundle, block, manifest.outline())) {
                return Err(unmatched(name, block, &manifests).at(Path::attribute(name).index(index).field("kind")));
            }
        }
    }
    for (index, block) in bundle.get(PATCH).items().iter().enumerate() {
        // It does not point at the patch, whose text the CLI would print.
        let invalid = |why: String| {
            let error = Diagnostic::error(format!("The patch for {} is not valid", describe(block)));
            error.detail(format!("In it, {why}.")).at(Path::attribute(PATCH).index(index).field("kind"))
        };
        let patches = yaml::documents_as_written(block.get(PATCH).as_str().unwrap_or_default()).map_err(|error| {
            invalid(format!("{error}. A patch is a mapping like the object, but needs only what changes"))
        })?;
        for (manifest, _) in manifests.iter_mut().filter(|(manifest, _)| selects(bundle, block, manifest.outline())) {
            for patch in &patches {
                let patched = strategic::apply(&manifest.whole(), &patch.object).map_err(invalid)?;
                if Address::of(&patched) != Address::of(manifest.outline()) {
                    let why =
                        "apiVersion, kind, name and namespace must stay as they are. To drop an object, use exclude";
                    return Err(invalid(why.to_owned()));
                }
                *manifest = Arc::new(patched.into());
            }
        }
    }
    manifests.retain(|(manifest, _)| {
        !bundle.get(EXCLUDE).items().iter().any(|block| selects(bundle, block, manifest.outline()))
    });
    Ok(manifests)
}

fn selects(bundle: &Value, block: &Value, manifest: &Json) -> bool {
    let Address { kind, name, namespace, .. } = Address::of(manifest);
    let namespace = namespace.as_deref().or(bundle.get("namespace").as_text()).unwrap_or("default");
    // An empty name is an accident, and must not select everything.
    block.get("kind").as_str().is_none_or(|wanted| wanted == kind)
        && block.get("name").as_str().is_none_or(|wanted| wanted == name)
        && block.get("namespace").as_text().is_none_or(|wanted| wanted == namespace)
}

fn describe(block: &Value) -> String {
    let name = block.get("name").as_str().map(|name| format!(" {name:?}")).unwrap_or_default();
    let namespace = block.get("namespace").as_text().map(|namespace| format!(" in {namespace:?}")).unwrap_or_default();
    format!("{}{name}{namespace}", block.get("kind").as_str().unwrap_or("every kind"))
}

fn unmatched(name: &str, block: &Value, manifests: &[Placed]) -> Diagnostic {
    let kind = block.get("kind").as_str().unwrap_or_default();
    let addresses = manifests.iter().map(|(manifest, _)| Address::of(manifest.outline()));
    let detail = match super::listed(addresses.filter(|address| address.kind.eq_ignore_ascii_case(kind))) {
        _ if kind.is_empty() => "Correct the block or remove it.".to_owned(),
        alike if alike.is_empty() => "There is no object of that kind. Correct the block or remove it.".to_owned(),
        alike => format!("Correct the block or remove it. These are of that kind:\n\n{alike}"),
    };
    Diagnostic::error(format!("The {name} block for {} matches no object", describe(block))).detail(detail)
}
