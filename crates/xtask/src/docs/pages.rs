//! Puts each page together.

use std::task::{Context, Poll, Waker};

use keelson::catalog::{self, Scope, Table};
use tfplugin::schema::Block;
use tfplugin::{Call, ImportTarget, Provider};

use super::examples;
use super::openapi::OpenApi;
use super::rows::{self, Replaces};
use super::section::{Pages, Section};
use super::shared::{self, Shared};
use super::tables::{self, Tables};
use crate::result::Result;

const PLAIN: Tables<'static> = Tables { shared: None, shared_page: "" };
const LEGEND: &str = "[Reading the tables](../index.md#reading-the-tables) explains the columns.";

pub fn all(provider: &Provider, api: &OpenApi) -> Result<Pages> {
    let manual = Manual { provider, api, shared: Shared::find(api) };
    let mut pages = Pages::from([("index.md".into(), manual.index()?), (shared::PAGE.into(), manual.shared_blocks())]);
    for section in Section::ALL {
        for name in section.names(provider) {
            pages.insert(section.page(name), manual.page(section, name)?);
        }
    }
    Ok(pages)
}

fn schema(provider: &Provider, section: Section, name: &str) -> Block {
    match section {
        Section::Resource => provider.resources[name].schema().block,
        Section::DataSource => provider.data_sources[name].schema().block,
        Section::Ephemeral => provider.ephemeral_resources[name].schema().block,
        Section::List => provider.lists[name].schema().block,
        Section::Action => provider.actions[name].schema().block,
        Section::Function => Block::default().describe(provider.functions[name].signature().description),
    }
}

/// An ephemeral resource may share a table's name, but does not come from it.
fn table(section: Section, name: &str) -> Option<&'static Table> {
    catalog::named(name).filter(|_| matches!(section, Section::Resource | Section::DataSource | Section::List))
}

/// The type to use in place of a deprecated one.
pub fn successor(provider: &Provider, section: Section, name: &str) -> Option<String> {
    match table(section, name) {
        Some(table) => table.kind.successor_of(name).map(str::to_owned),
        None => schema(provider, section, name).deprecated.then(|| format!("{name}_v1")),
    }
}

fn document(title: &str, subcategory: &str, summary: &str, body: &str) -> String {
    format!(
        "---\n# Made by `cargo xtask docs`. Do not edit.\npage_title: \"{title}\"\nsubcategory: \"{subcategory}\"\n\
         description: |-\n  {}\n---\n\n# {title}\n\n{}\n",
        summary.replace('\n', " "),
        body.trim_end()
    )
}

fn code(examples: &[String]) -> String {
    examples.iter().map(|example| format!("```terraform\n{}\n```\n\n", example.trim_end())).collect()
}

fn link(section: Section, name: &str) -> String {
    format!("[`{name}`](../{})", section.page(name))
}

struct Manual<'a> {
    provider: &'a Provider,
    api: &'a OpenApi,
    shared: Shared,
}

impl Manual<'_> {
    fn index(&self) -> Result<String> {
        let block = self.provider.settings.schema();
        let mut body = format!("{}\n## The provider block\n\n{}\n\n", include_str!("index.md"), block.description);
        body += &code(&examples::real("provider")?);
        body += &PLAIN.write(&rows::of_schema(&block), "", Replaces::No);
        for section in Section::ALL {
            let mut names = section.names(self.provider);
            names.retain(|name| successor(self.provider, section, name).is_none());
            let entry = |name: &&str| format!("[{}]({})", name.trim_start_matches("kubernetes_"), section.page(name));
            body +=
                &format!("## {}s\n\n{}\n\n", section.title(), names.iter().map(entry).collect::<Vec<_>>().join(",\n"));
        }
        Ok(document("Keelson", "", "A provider for Kubernetes.", &body))
    }

    fn shared_blocks(&self) -> String {
        let summary = "The blocks that several kinds have in common, under the names of their Kubernetes types.";
        let mut blocks: Vec<_> = self.shared.0.iter().collect();
        blocks.sort_by_key(|(_, block)| &block.title);
        let contents: Vec<_> =
            blocks.iter().map(|(_, block)| format!("[{}](#{})", block.title, tables::anchor(&block.title))).collect();
        let mut body = format!(
            "{summary} Each kind's page says what differs there, and whether a change replaces the object. \
             {LEGEND}\n\n{}\n\n",
            contents.join(",\n")
        );
        let tables = Tables { shared: Some(&self.shared), shared_page: "" };
        for (api_type, block) in blocks {
            body += &format!("{}{}\n\n", tables::heading("##", &block.title), self.api.summary(api_type));
            body += &tables.write(&block.rows, &format!("{}.", block.title), Replaces::Inherited);
        }
        document("Shared blocks", "", summary, &body)
    }

    fn page(&self, section: Section, name: &str) -> Result<String> {
        let (table, block) = (table(section, name), schema(self.provider, section, name));
        let successor = successor(self.provider, section, name);
        let mut examples = examples::real(&format!("{}/{name}", section.directory()))?;
        if examples.is_empty() {
            examples.extend(examples::generated(section, name, successor.as_deref()));
        }

        let summary = match (&successor, table) {
            (Some(successor), _) => format!("Deprecated: use `{successor}`."),
            (None, Some(table)) => self.summary(section, table),
            (None, None) => block.description.to_owned(),
        };
        let mut body = match &successor {
            Some(successor) if section == Section::Resource => format!(
                "Deprecated: use {}. Change the type in the configuration and add a `moved` block, and the object \
                 stays as it is. [Migrating](../migrating.md) has more.\n\n",
                link(section, successor)
            ),
            Some(successor) => format!("Deprecated: use {}.\n\n", link(section, successor)),
            None => format!("{summary}\n\n"),
        };
        if !examples.is_empty() {
            body += &format!("## Example\n\n{}", code(&examples));
        }
        body += &match (section, table) {
            (Section::Function, _) => self.signature(name),
            (Section::Resource, Some(table)) => self.resource_fields(table, successor.as_deref()),
            (Section::DataSource | Section::List, Some(_)) if successor.is_some() => String::new(),
            (Section::DataSource, Some(table)) => self.data_source_fields(table),
            _ => format!("## Fields\n\n{}", PLAIN.write(&rows::of_schema(&block), "", Replaces::No)),
        };
        if section == Section::Resource {
            body += &self.import(name, table)?;
        }
        let subcategory =
            if successor.is_some() { "Deprecated" } else { table.map_or("", |table| table.kind.api_version) };
        Ok(document(&format!("{name} ({})", section.title()), subcategory, &summary, &body))
    }

    fn summary(&self, section: Section, table: &Table) -> String {
        let kind = format!("`{}` `{}`", table.kind.api_version, table.kind.kind);
        let about = self.api.type_of(table.kind).map(|api_type| self.api.summary(api_type)).unwrap_or_default();
        match section {
            Section::DataSource => format!("Reads one {kind}."),
            Section::List => format!("Finds {kind} objects to import, for `terraform query`."),
            _ if table.kind.made_by_cluster => format!("Manages the {kind} that the cluster itself creates."),
            _ => format!("Manages one {kind}. {about}"),
        }
    }

    fn typed_tables(&self, rows: &[rows::Row]) -> String {
        Tables { shared: Some(&self.shared), shared_page: &format!("../{}", shared::PAGE) }.write(
            rows,
            "",
            Replaces::No,
        )
    }

    fn resource_fields(&self, table: &Table, successor: Option<&str>) -> String {
        let rows = rows::of_table(table, self.api);
        let Some((successor, newer)) = successor.and_then(|name| Some((name, catalog::named(name)?))) else {
            return format!("## Fields\n\n{LEGEND}\n\n{}", self.typed_tables(&rows));
        };
        let differences = shared::differences(&rows::of_table(newer, self.api), &rows, "", Replaces::No);
        let ending =
            if differences.is_empty() { ".".into() } else { format!(", except:\n\n{}", differences.join("\n")) };
        let (api_version, successor) = (table.kind.api_version, link(Section::Resource, successor));
        format!("## Fields\n\nThis type uses the `{api_version}` API. Its fields are those of {successor}{ending}\n\n")
    }

    fn data_source_fields(&self, table: &Table) -> String {
        let (kind, source) = (table.kind, &table.kind.data_source);
        let namespace =
            if kind.scope == Scope::Namespace { " and `namespace`, which defaults to `default`" } else { "" };
        let missing = if source.must_exist { "is an error" } else { "is not an error: the results are null" };
        let mut text = format!(
            "## Fields\n\nIn the `metadata` block, set `name`{namespace}. The results are the fields of the resource {} \
             that have a JSON name, and `id`. Each block among them is a list, as in `metadata[0].uid`. A missing \
             object {missing}.\n\n",
            link(Section::Resource, kind.names[0])
        );
        let extra = rows::of_fields(&(source.extra)(), self.api.type_of(kind), self.api);
        if !extra.is_empty() {
            text += &format!("It also has:\n\n{}", self.typed_tables(&extra));
        }
        text
    }

    fn signature(&self, name: &str) -> String {
        let signature = self.provider.functions[name].signature();
        let parameters: Vec<_> =
            signature.parameters.iter().map(|(name, ty)| format!("{name} {}", rows::type_name(ty))).collect();
        let (parameters, returns) = (parameters.join(", "), rows::type_name(&signature.returns));
        format!("## Signature\n\n```text\nprovider::kubernetes::{name}({parameters}) {returns}\n```\n")
    }

    fn import(&self, name: &str, table: Option<&Table>) -> Result<String> {
        let resource = &self.provider.resources[name];
        let id = match (table.map(|table| table.kind.scope), name) {
            (Some(Scope::Namespace), _) | (None, "kubernetes_chart") => "NAMESPACE/NAME",
            (Some(Scope::Cluster), _) => "NAME",
            (None, "kubernetes_manifest" | "kubernetes_env") => {
                "apiVersion=API_VERSION,kind=KIND,namespace=NAMESPACE,name=NAME"
            }
            (None, _) if name.starts_with("kubernetes_certificate_signing_request") => "NAME",
            (None, _) => {
                // A type that has no import refuses at once, with no cluster.
                let call = Call::default();
                let mut attempt = resource.import(&call, ImportTarget::Id(String::new()));
                return match attempt.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                    Poll::Ready(Err(refusal)) if refusal.summary.contains("cannot be imported") => {
                        Ok("## Import\n\nThis type cannot be imported.\n".into())
                    }
                    _ => Err(format!("{name} can be imported: add the form of its id to {}", file!()).into()),
                };
            }
        };
        let mut text =
            format!("## Import\n\n{}", code(&[format!("import {{\n  to = {name}.example\n  id = \"{id}\"\n}}")]));
        if id.contains("namespace=") {
            text += "Leave out `namespace` for an object that has none.\n\n";
        }
        if let Some(identity) = resource.identity_schema() {
            let members: Vec<_> =
                identity.required.iter().chain(identity.optional).map(|it| format!("`{it}`")).collect();
            text += &format!(
                "In place of `id`, Terraform 1.12 and later take an `identity` with {}.\n",
                members.join(", ")
            );
        }
        Ok(text)
    }
}
