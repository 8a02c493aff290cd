//! The arguments, which are named as those of `helm_release`.

use tfplugin::schema::{Attribute, Block, Nesting, Presence, Schema};
use tfplugin::{Type, Value};

use crate::catalog::checks;
use crate::resources::bundle::{hooks, with_shared_arguments};

/// An argument, or the empty string.
pub fn text_of<'a>(chart: &'a Value, name: &str) -> &'a str {
    chart.get(name).as_str().unwrap_or_default()
}

pub fn is_set(chart: &Value, name: &str) -> bool {
    chart.get(name).as_bool() == Some(true)
}

pub fn schema() -> Schema {
    let text = |name, description| Attribute::optional(name, Type::String).describe(description);
    let flag = |name, description| Attribute::optional(name, Type::Bool).describe(description);
    let result = |name, description| Attribute::computed(name, Type::String).describe(description);
    let block = Block::new([
        Attribute::required("name", Type::String).describe("The release's name. Changing it replaces the release."),
        Attribute::required("chart", Type::String)
            .describe("A directory, an archive, a URL, an `oci://` reference, or a name in `repository`."),
        text("repository", "The URL of a chart repository or an OCI registry, or a name that `helm repo list` has."),
        Attribute::optional_computed("version", Type::String)
            .describe("The chart's version, or a constraint. If unset, the newest is taken once and then stays."),
        Attribute::optional_computed("namespace", Type::String)
            .describe("The release's namespace; `default` if unset. Changing it replaces the release."),
        flag(
            "create_namespace",
            "Whether to create the namespace if it is missing. It is never deleted, unless the chart has it too.",
        ),
        Attribute::optional("values", Type::list(Type::String))
            .sensitive()
            .describe("Values as YAML. Later ones win, as with `helm --values`."),
        settings("set", |value| value).describe("Single values, as with `helm --set`. They win over `values`."),
        lists().describe("Lists, whose items are read as those of `set`. They win over `set`."),
        settings("set_sensitive", Attribute::sensitive)
            .describe("As `set`, but hidden wherever they would be printed. They win over `set_list`."),
        Attribute::optional("values_wo", Type::list(Type::String))
            .write_only()
            .describe("As `values`, which they win over, but in no plan or state. They need `values_wo_revision`."),
        Attribute::optional("values_wo_revision", Type::Number).describe("Change it to upgrade with new `values_wo`."),
        write_only(settings("set_wo", |value| value))
            .describe("As `set`, but in no plan or state. They win over all other values, and need `set_wo_revision`."),
        Attribute::optional("set_wo_revision", Type::Number).describe("Change it to upgrade with a new `set_wo`."),
        postrender().describe("A program that edits the rendered objects, but for hooks and `crds/`."),
        flag(
            "atomic",
            "Whether a failed upgrade goes back to the last good revision, and a failed install is removed. It implies `wait`.",
        ),
        flag("cleanup_on_fail", "Whether a failed upgrade deletes the objects that it has created."),
        flag("wait_for_jobs", "Whether `wait` covers Jobs; `true` if unset."),
        Attribute::optional("max_history", Type::Number)
            .describe("How many of Helm's records to keep; all of them if unset or 0."),
        text("description", "What `helm history` says of the next revision."),
        flag(
            "dependency_update",
            "Whether to fetch the dependencies that `charts/` lacks. The chart's directory is not written.",
        ),
        flag("devel", "Whether the newest version may be a pre-release, if `version` is unset."),
        flag("verify", "Whether the chart must have a valid signature."),
        text("keyring", "The path of the public keys for `verify`; Helm's default if unset."),
        flag("skip_crds", "Whether to leave out the chart's `crds/` directory."),
        flag("disable_webhooks", "Whether to skip the chart's hooks, as with `helm --no-hooks`."),
        Attribute::optional_computed("wait", Type::Bool).describe(
            "Whether to wait until each object that an apply writes has rolled out or is ready; `true` if unset.",
        ),
        text("repository_username", "The user for the repository or registry."),
        text("repository_password", "That user's password.").sensitive(),
        text("repository_ca_file", "The path of the CA that signed the repository's certificate."),
        text("repository_cert_file", "The path of a client certificate for the repository."),
        text("repository_key_file", "The path of that certificate's key."),
        flag("pass_credentials", "Whether the credentials also go to other hosts that the repository's index names."),
        flag("plain_http", "Whether to reach an OCI registry without TLS."),
        result("chart_version", "The version of the chart that is installed."),
        result("app_version", "That chart's `appVersion`."),
        result(
            "notes",
            "The chart's `NOTES.txt`. A line that depends on your values is hidden unless `show_values` is set.",
        ),
        result("chart_digest", "A digest of the chart's files. A saved plan applies only while they are the same."),
        Attribute::computed("revision", Type::Number).describe("The revision, as `helm history` counts them."),
        Attribute::computed("hooks", Type::map(Type::list(Type::String)))
            .describe("The hooks of each event, in the order in which they run."),
        Attribute::computed(hooks::NAME, Type::map(Type::map(Type::String)))
            .describe("The fields of each hook, as `objects` has those of the other objects."),
        Attribute::computed("repeated", Type::map(Type::String))
            .describe("The labels and annotations that many objects share, and that `objects` shows as `(repeated)`."),
        result(
            "yaml",
            "All that Helm rendered, hooks included, before `patch` and `exclude`. Over 128 KiB, it is compressed.",
        )
        .sensitive(),
        result("record", "What `yaml` was rendered from. Its form may change.").sensitive(),
    ]);
    with_shared_arguments(block).describe("A Helm chart, planned field by field and applied as a bundle is.").into()
}

/// Whether it is a version, and not a constraint.
pub fn is_exact_version(text: &str) -> bool {
    let text = text.trim_start_matches('v');
    let has_numbers = text.split(['.', '-', '+']).take(3).all(|part| part.parse::<u64>().is_ok());
    text.split('.').count() >= 3 && has_numbers && !text.contains(' ')
}

/// Helm's rule, which leaves room for the suffixes that charts add.
pub fn check_name(name: &str) -> Result<(), String> {
    checks::subdomain(name).and(if name.len() <= 53 { Ok(()) } else { Err("have at most 53 characters".into()) })
}

fn settings(name: &'static str, mark: fn(Attribute) -> Attribute) -> Attribute {
    let members = vec![
        Attribute::required("name", Type::String).describe("The value's path, such as `image.tag` or `hosts[0]`."),
        mark(Attribute::optional("value", Type::String)).describe("The value. `{a,b}` is a list, and `\\,` a comma."),
        Attribute::optional("type", Type::String).describe(
            "`auto`, the default, reads whole numbers, `true`, `false` and `null` as such. `string` does not, and \
             `literal` does not read lists or escapes either.",
        ),
    ];
    Attribute::nested(name, Nesting::List, members, Presence::Optional)
}

fn lists() -> Attribute {
    let members = vec![
        Attribute::required("name", Type::String).describe("The list's path."),
        Attribute::required("value", Type::list(Type::String)).describe("Its items."),
    ];
    Attribute::nested("set_list", Nesting::List, members, Presence::Optional)
}

/// Terraform wants the members of a write-only attribute to be so too.
fn write_only(mut attribute: Attribute) -> Attribute {
    attribute.nested.iter_mut().flat_map(|(_, members)| members).for_each(|member| member.write_only = true);
    attribute.write_only()
}

fn postrender() -> Attribute {
    let members = vec![
        Attribute::required("binary_path", Type::String).describe(
            "The program, which reads the objects from its standard input and writes them to its standard output.",
        ),
        Attribute::optional("args", Type::list(Type::String)).describe("Its arguments."),
    ];
    Attribute::nested("postrender", Nesting::Single, members, Presence::Optional)
}
