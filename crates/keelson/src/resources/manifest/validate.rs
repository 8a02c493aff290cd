//! What can be said of a configuration with no cluster.

use tfplugin::{Call, Diagnostic, Path, Value};

use crate::arguments::dynamic::{is_unknown, to_json};
use crate::arguments::{patterns, waits};
use crate::catalog::checks;
use crate::live::ArgumentNames;
use crate::object::{Address, depth, field_path};
use crate::{Json, yaml};

pub fn resource(call: &Call, config: &Value) {
    if let Err(why) = manifest(&to_json(config.get("manifest"))) {
        let argument = ArgumentNames::of(call).manifest;
        call.report(Diagnostic::error(format!("Invalid {argument}")).detail(why).at(Path::attribute("manifest")));
    }
    write_only(call, config);
    patterns::validate(call, config, patterns::SENSITIVE_FIELDS, "sensitive field");
    for (index, path) in config.get("computed_fields").items().iter().enumerate() {
        if let Some((path, Err(why))) = path.as_str().map(|path| (path, field_path::parse(path))) {
            let error =
                Diagnostic::error("Invalid computed field").detail(format!("{path:?} is not a field path: {why}."));
            call.report(error.at(Path::attribute("computed_fields").index(index)));
        }
    }
    if config.get("object").as_map().is_some() {
        let warning = Diagnostic::warning("Setting object has no effect").detail("It is a result. Remove it.");
        call.report(warning.at(Path::attribute("object")));
    }
    waits::validate(call, config);
}

fn manifest(manifest: &Json) -> Result<(), String> {
    match manifest {
        _ if is_unknown(manifest) => return Ok(()),
        Json::Object(_) => {}
        Json::String(_) => return Err("It must be an object, not text. Read YAML with yamldecode.".into()),
        _ => return Err("It must be one object. For several, use for_each.".into()),
    }
    if let Some(missing) =
        ["apiVersion", "kind"].iter().find(|name| manifest[**name].as_str().is_none_or(str::is_empty))
    {
        return Err(format!("It needs a string for {missing}."));
    }
    if yaml::is_list(manifest) {
        return Err("It is a list of objects. Use for_each over its items.".into());
    }
    depth::check(manifest)?;
    let metadata = &manifest["metadata"];
    let Address { name, namespace, .. } = Address::of(manifest);
    if !is_unknown(metadata) && name.is_empty() && metadata["generateName"].as_str().is_none_or(str::is_empty) {
        return Err("It needs metadata.name, or metadata.generateName for a random suffix.".into());
    }
    for (member, text) in [("name", name), ("namespace", namespace.unwrap_or_default())] {
        if !text.is_empty() {
            checks::path_segment(&text).map_err(|rule| format!("metadata.{member} must {rule}."))?;
        }
    }
    Ok(())
}

fn write_only(call: &Call, config: &Value) {
    let values = to_json(config.get("manifest_wo"));
    if values.is_null() || is_unknown(&values) {
        return;
    }
    let report = |diagnostic: Diagnostic| call.report(diagnostic.at(Path::attribute("manifest_wo")));
    let invalid = Diagnostic::error("Invalid manifest_wo");
    if !values.is_object() {
        report(invalid.detail("It must be an object, in the shape of a part of manifest."));
    } else if let Err(why) = depth::check(&values) {
        report(invalid.detail(why));
    } else if Address::of(&values) != Address::default() {
        report(invalid.detail("apiVersion, kind, metadata.name and metadata.namespace belong in manifest."));
    } else if config.get("manifest_wo_revision").is_null() {
        report(Diagnostic::warning("manifest_wo has no revision").detail(
            "It is sent only when the object is created. Set manifest_wo_revision, and change that to send it again.",
        ));
    }
}
