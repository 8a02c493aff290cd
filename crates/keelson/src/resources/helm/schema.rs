//! The schemas of hashicorp/helm 2.17 and 3.1.

use tfplugin::Type;
use tfplugin::schema::{Attribute, Block, NestedBlock, Nesting, Presence, Schema};

use crate::resources::chart;
use crate::resources::stand_in::{Defaults, flag, text, texts, with_defaults};

/// The results of a `kubernetes_chart` that a `helm_release` has too.
pub const FROM_CHART: [&str; 15] = [
    "objects",
    "review",
    "changes",
    "text_changes",
    "hooks",
    "hook_objects",
    "repeated",
    "complete",
    "values_shown",
    "chart_digest",
    "chart_version",
    "app_version",
    "revision",
    "yaml",
    "record",
];
/// The chart's `id`, since that of a `helm_release` is its name.
pub const OWNER_ID: &str = "owner_id";

pub const METADATA_TEXTS: [&str; 7] = ["name", "namespace", "chart", "version", "app_version", "notes", "values"];
const METADATA_NUMBERS: [&str; 3] = ["revision", "first_deployed", "last_deployed"];

fn flags(value: bool, names: &'static str) -> impl Iterator<Item = (&'static str, tfplugin::Value)> {
    names.split_whitespace().map(move |name| (name, value.into()))
}

fn shared_defaults() -> Defaults {
    let namespace = std::env::var("HELM_NAMESPACE").ok().filter(|name| !name.is_empty());
    let off = "atomic create_namespace dependency_update disable_openapi_validation disable_webhooks replace \
               reset_values reuse_values skip_crds verify";
    let others = [("namespace", namespace.unwrap_or("default".into()).into()), ("timeout", 300.into())];
    flags(false, off).chain(others).collect()
}

pub fn release_defaults(major: i64) -> Defaults {
    let off = "cleanup_on_fail disable_crd_hooks force_update lint pass_credentials recreate_pods wait_for_jobs";
    let mut defaults = shared_defaults();
    defaults.extend(flags(false, off).chain(flags(true, "wait render_subchart_notes")));
    defaults.extend(flags(false, if major == 2 { "" } else { "take_ownership upgrade_install" }));
    defaults.push(("max_history", 0.into()));
    defaults
}

pub fn template_defaults(major: i64) -> Defaults {
    let mut defaults = shared_defaults();
    defaults.extend(flags(false, "include_crds is_upgrade validate"));
    defaults.extend(flags(major == 2, "wait render_subchart_notes"));
    if major > 2 {
        defaults.extend([("skip_tests", false.into()), ("description", "".into()), ("keyring", "".into())]);
    }
    defaults
}

fn required(name: &'static str) -> Attribute {
    Attribute::required(name, Type::String)
}

/// A block in version 2, and an attribute in version 3.
pub fn nest(major: i64, outer: &mut Block, name: &'static str, nesting: Nesting, members: Vec<Attribute>) {
    let inner = NestedBlock::list(name, Block::new(members.clone()));
    match (major, nesting) {
        (2, Nesting::Single) => outer.blocks.push(inner.items(0, 1)),
        (2, _) => outer.blocks.push(NestedBlock { nesting, ..inner }),
        _ => outer.attributes.push(Attribute::nested(name, nesting, members, Presence::Optional)),
    }
}

/// `nesting` is that of `set` and `set_sensitive`.
fn shared(major: i64, defaults: &Defaults, nesting: Nesting) -> Block {
    let repository = ["repository", "repository_username", "repository_ca_file", "repository_cert_file"];
    let mut block = Block::new(with_defaults(defaults).chain(repository.map(text)).chain([
        required("name"),
        required("chart"),
        Attribute::optional_computed("version", Type::String),
        Attribute::new("id", Type::String, if major == 2 { Presence::OptionalComputed } else { Presence::Computed }),
        text("repository_key_file"),
        text("repository_password").sensitive(),
        flag("devel"),
        texts("values"),
    ]));
    let set = match major {
        2 => vec![required("name"), required("value"), text("type")],
        _ => vec![required("name"), text("value"), Attribute::optional_computed("type", Type::String)],
    };
    nest(major, &mut block, "set", nesting, set);
    nest(
        major,
        &mut block,
        "set_sensitive",
        nesting,
        vec![required("name"), required("value").sensitive(), text("type")],
    );
    let list = vec![required("name"), Attribute::required("value", Type::list(Type::String))];
    nest(major, &mut block, "set_list", Nesting::List, list);
    block
}

pub fn release(major: i64) -> Schema {
    let mut block = shared(major, &release_defaults(major), if major == 2 { Nesting::Set } else { Nesting::List });
    nest(major, &mut block, "postrender", Nesting::Single, vec![required("binary_path"), texts("args")]);
    let members = METADATA_TEXTS.map(|name| Attribute::computed(name, Type::String)).into_iter();
    let members = members.chain(METADATA_NUMBERS.map(|name| Attribute::computed(name, Type::Number))).collect();
    let metadata = Attribute::nested("metadata", Nesting::Single, members, Presence::Computed);
    block.attributes.extend(["manifest", "status", OWNER_ID].map(|name| Attribute::computed(name, Type::String)));
    block.attributes.extend([text("keyring"), Attribute::optional_computed("description", Type::String)]);
    if major == 2 {
        block.attributes.extend([Attribute::computed("metadata", Type::list(metadata.ty)), flag("upgrade_install")]);
    } else {
        let set_wo = [required("name"), required("value"), text("type")].map(Attribute::write_only).into();
        block.attributes.extend([
            metadata,
            Attribute::computed("resources", Type::map(Type::String)),
            Attribute::nested("set_wo", Nesting::List, set_wo, Presence::Optional).write_only(),
            Attribute::optional("set_wo_revision", Type::Number),
        ]);
        nest(major, &mut block, "timeouts", Nesting::Single, ["create", "read", "update", "delete"].map(text).into());
    }
    let of_chart = chart::schema::schema().block.attributes.into_iter();
    block.attributes.extend(of_chart.filter(|attribute| FROM_CHART.contains(&attribute.name)));
    Schema { version: major - 1, block: block.describe("A Helm release, planned field by field.") }
}

pub fn template(major: i64) -> Schema {
    let mut block = shared(major, &template_defaults(major), Nesting::Set);
    block.attributes.extend([
        flag("pass_credentials"),
        texts("api_versions"),
        texts("show_only"),
        text("kube_version"),
        Attribute::optional_computed("crds", Type::list(Type::String)),
        Attribute::optional_computed("manifest", Type::String),
        Attribute::optional_computed("manifests", Type::map(Type::String)),
        Attribute::optional_computed("notes", Type::String),
    ]);
    if major == 2 {
        block.attributes.extend([text("description"), text("keyring"), flag("skip_tests")]);
        nest(major, &mut block, "postrender", Nesting::Single, vec![required("binary_path")]);
        nest(major, &mut block, "set_string", Nesting::Set, vec![required("name"), required("value")]);
    } else {
        nest(major, &mut block, "postrender", Nesting::Single, vec![required("binary_path"), texts("args")]);
        nest(major, &mut block, "set_wo", Nesting::List, vec![required("name"), required("value"), text("type")]);
        nest(major, &mut block, "timeouts", Nesting::Single, vec![text("read")]);
    }
    block.describe("Renders a chart, as `helm template` does.").into()
}
