//! Compares the fields in `src/proto.rs`, which are typed by hand, with the descriptor inside the pinned Terraform.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use regex::Regex;
use testbed::Cli;

const SOURCE: &str = include_str!("../src/proto.rs");

/// Our structs, and the messages that each stands for. Those that a field leads to need no line.
const MESSAGES: &[(&str, &str)] = &[
    ("Empty", "RenewEphemeralResource.Response CloseEphemeralResource.Response StopProvider.Response"),
    ("ActionSchema", "ActionSchema"),
    ("IdentitySchema", "ResourceIdentitySchema"),
    ("Function", "Function"),
    ("MetadataResponse", "GetMetadata.Response"),
    ("SchemaResponse", "GetProviderSchema.Response"),
    ("EntriesResponse", "GetResourceIdentitySchemas.Response GetFunctions.Response"),
    (
        "ValueRequest",
        "ValidateResourceConfig.Request ValidateDataResourceConfig.Request ValidateEphemeralResourceConfig.Request
         ValidateListResourceConfig.Request ValidateActionConfig.Request PlanAction.Request InvokeAction.Request
         ReadDataSource.Request OpenEphemeralResource.Request GenerateResourceConfig.Request",
    ),
    ("ValueResponse", "UpgradeResourceState.Response GenerateResourceConfig.Response"),
    ("ReadDataResponse", "ReadDataSource.Response"),
    (
        "DiagnosticsResponse",
        "ConfigureProvider.Response ValidateResourceConfig.Response ValidateDataResourceConfig.Response
         ValidateEphemeralResourceConfig.Response ValidateListResourceConfig.Response ValidateActionConfig.Response
         PlanAction.Response",
    ),
    ("ValidateProviderRequest", "ValidateProviderConfig.Request"),
    ("ValidateProviderResponse", "ValidateProviderConfig.Response"),
    ("ConfigureRequest", "ConfigureProvider.Request"),
    ("UpgradeRequest", "UpgradeResourceState.Request UpgradeResourceIdentity.Request"),
    ("UpgradeIdentityResponse", "UpgradeResourceIdentity.Response"),
    ("ReadRequest", "ReadResource.Request"),
    ("ReadResponse", "ReadResource.Response"),
    ("ChangeRequest", "PlanResourceChange.Request ApplyResourceChange.Request"),
    ("PlanResponse", "PlanResourceChange.Response"),
    ("ApplyResponse", "ApplyResourceChange.Response"),
    ("ImportRequest", "ImportResourceState.Request"),
    ("ImportResponse", "ImportResourceState.Response"),
    ("MoveRequest", "MoveResourceState.Request"),
    ("MoveResponse", "MoveResourceState.Response"),
    ("OpenEphemeralResponse", "OpenEphemeralResource.Response"),
    ("CallFunctionRequest", "CallFunction.Request"),
    ("CallFunctionResponse", "CallFunction.Response"),
    ("ListRequest", "ListResource.Request"),
    ("ListEvent", "ListResource.Event"),
    ("ActionEvent", "InvokeAction.Event"),
];

/// Our names for fields, and the protocol's other names for them. A message must have exactly one of them all.
const RENAMED: &[(&str, &str)] = &[
    ("Attribute", "attribute_name"),
    ("Index", "element_key_int"),
    ("Key", "element_key_string"),
    ("actions", "action_schemas"),
    ("argument", "function_argument"),
    ("attributes", "identity_attributes"),
    ("capabilities", "server_capabilities"),
    ("data", "identity_data"),
    ("data_sources", "data_source_schemas"),
    ("diagnostics", "diagnostic"),
    ("entries", "identity_schemas functions"),
    ("ephemeral_resources", "ephemeral_resource_schemas"),
    ("identity", "new_identity planned_identity target_identity upgraded_identity"),
    ("imported", "imported_resources"),
    ("list_resources", "list_resource_schemas"),
    ("name", "type_name"),
    ("planned", "proposed_new_state planned_state"),
    ("prior", "prior_state"),
    ("private", "prior_private planned_private target_private"),
    ("resources", "resource_schemas"),
    ("returns", "return"),
    ("state", "current_state new_state target_state"),
    ("stored", "raw_state raw_identity"),
    ("ty", "type"),
    ("type_name", "action_type"),
    ("value", "config state upgraded_state"),
];

/// A `FileDescriptorProto`.
#[derive(Message)]
struct File {
    #[prost(message, repeated, tag = 4)]
    messages: Vec<Descriptor>,
}

#[derive(Message)]
struct Descriptor {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(message, repeated, tag = 2)]
    fields: Vec<TheirField>,
    #[prost(message, repeated, tag = 3)]
    nested: Vec<Descriptor>,
}

#[derive(Message)]
struct TheirField {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(int32, tag = 3)]
    tag: i32,
    #[prost(int32, tag = 4)]
    label: i32,
    #[prost(int32, tag = 5)]
    kind: i32,
    #[prost(string, tag = 6)]
    type_name: String,
}

impl TheirField {
    fn is_repeated(&self) -> bool {
        self.label == 3
    }

    /// In prost's words. An enum is sent as an `int32`, and a message may be encoded ahead as `bytes`.
    fn kinds(&self) -> &[&str] {
        match self.kind {
            3 => &["int64"],
            5 | 14 => &["int32"],
            8 => &["bool"],
            9 => &["string"],
            11 => &["message", "bytes"],
            12 => &["bytes"],
            _ => &[],
        }
    }
}

struct OurField {
    name: &'static str,
    tag: i32,
    kind: &'static str,
    is_repeated: bool,
    /// The innermost type.
    type_name: &'static str,
}

/// Go's generated code holds the descriptor whole, from the file's name to its syntax.
fn their_messages() -> BTreeMap<String, Vec<TheirField>> {
    let program = std::fs::read(Cli::Terraform.program()).unwrap();
    let descriptor = regex::bytes::Regex::new(r"(?s-u)\n\x0ftfplugin6\.proto\x12\ttfplugin6.*?b\x06proto3").unwrap();
    let file = File::decode(descriptor.find(&program).expect("the CLI holds a descriptor").as_bytes()).unwrap();
    let mut unvisited: Vec<_> = file.messages.into_iter().map(|message| (message.name.clone(), message)).collect();
    let mut found = BTreeMap::new();
    while let Some((path, message)) = unvisited.pop() {
        unvisited.extend(message.nested.into_iter().map(|nested| (format!("{path}.{}", nested.name), nested)));
        found.insert(path, message.fields);
    }
    found
}

fn our_structs() -> BTreeMap<&'static str, Vec<OurField>> {
    let item = Regex::new(r"(?s)pub (?:struct|enum) (\w+) \{(.*?)\}").unwrap();
    let field = Regex::new(r"#\[prost\((\w+)(.*), tag = (\d+)\)\]\s+(?:pub )?(\w+)(?:: |\()(?:\w+<)?(\w+)").unwrap();
    let fields = |body| {
        let found = field.captures_iter(body).map(|found| found.extract().1);
        found.map(|[kind, rest, tag, name, type_name]| OurField {
            name,
            tag: tag.parse().unwrap(),
            kind,
            is_repeated: rest.contains("repeated"),
            type_name,
        })
    };
    let items = item.captures_iter(SOURCE).map(|found| found.extract().1);
    let mut structs: BTreeMap<_, Vec<_>> = items.map(|[name, body]| (name, fields(body).collect())).collect();

    // The variants of a oneof are fields of the message that has it.
    let variants = structs.remove("Selector").unwrap();
    let tags: Vec<_> = variants.iter().map(|variant| variant.tag.to_string()).collect();
    assert!(SOURCE.contains(&format!(r#"oneof = "Selector", tags = "{}""#, tags.join(", "))));
    structs.insert("Step", variants);
    let count: usize = structs.values().map(Vec::len).sum();
    assert_eq!(count + 1, SOURCE.matches("#[prost(").count(), "a field other than that oneof was not understood");
    structs
}

fn is_called(ours: &OurField, name: &str) -> bool {
    let others = RENAMED.iter().filter(|(renamed, _)| *renamed == ours.name);
    ours.name == name || others.flat_map(|(_, names)| names.split_whitespace()).any(|other| other == name)
}

#[test]
fn every_field_has_the_tag_and_the_type_that_terraform_gives_it() {
    let (structs, messages) = (our_structs(), their_messages());
    let pairs = MESSAGES.iter().flat_map(|(ours, theirs)| theirs.split_whitespace().map(move |name| (*ours, name)));
    let (mut unvisited, mut visited): (Vec<_>, _) = (pairs.collect(), BTreeSet::new());
    let mut faults = Vec::new();
    while let Some((name, message)) = unvisited.pop() {
        if !visited.insert((name, message)) {
            continue;
        }
        let fields = messages.get(message).unwrap_or_else(|| panic!("the protocol has no {message}"));
        for ours in &structs[name] {
            let place = format!("{name}.{} in {message}", ours.name);
            let [theirs] = fields.iter().filter(|theirs| is_called(ours, &theirs.name)).collect::<Vec<_>>()[..] else {
                let names: Vec<_> = fields.iter().map(|theirs| &theirs.name).collect();
                faults.push(format!("{place} is not exactly one of {names:?}"));
                continue;
            };
            if (ours.tag, ours.is_repeated) != (theirs.tag, theirs.is_repeated())
                || !theirs.kinds().contains(&ours.kind)
            {
                faults.push(format!("{place} differs from {theirs:?}"));
            } else if ours.kind == "message" {
                unvisited.push((ours.type_name, theirs.type_name.trim_start_matches(".tfplugin6.")));
            }
        }
    }
    let unchecked = structs.keys().filter(|name| !visited.iter().any(|(checked, _)| checked == *name));
    faults.extend(unchecked.map(|name| format!("{name} has no line in MESSAGES")));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
