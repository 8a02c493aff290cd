//! Finds malformed arguments in the provider block. Reads no file, and passes over what is unknown.

use regex::Regex;
use tfplugin::{Diagnostic, Path, Value};

use crate::go_regex;
use crate::live::DryRunSetting;

const EXEC_VERSIONS: [&str; 2] = ["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"];
const RETIRED_EXEC_VERSION: &str = "client.authentication.k8s.io/v1alpha1";

type Check = fn(&str) -> Result<(), cluster::Error>;

/// Certificates and keys wait for the first request, since wrappers put placeholders there until the cluster exists.
const FORMS: &[(&str, Check)] = &[("host", cluster::check_host), ("proxy_url", cluster::check_proxy_url)];

const EXCLUSIVE_PAIRS: &[(&str, &str)] =
    &[("config_paths", "config_path"), ("password", "token"), ("insecure", "cluster_ca_certificate")];

/// `label` gives the name by which the user set an argument, which may be that of its variable.
pub(super) fn arguments(config: &Value, label: impl Fn(&'static str) -> &'static str) -> Vec<Diagnostic> {
    let malformed = FORMS.iter().filter_map(|&(name, check)| {
        let error = check(text(config, name)?).err()?;
        Some(Diagnostic::error(format!("Invalid {}", label(name))).detail(error.to_string()).at(Path::attribute(name)))
    });
    let is_set = |name| {
        text(config, name).is_some() || config.get(name).as_bool() == Some(true) || !config.get(name).items().is_empty()
    };
    let conflicting =
        EXCLUSIVE_PAIRS.iter().filter(|(one, other)| is_set(one) && is_set(other)).map(|&(one, other)| {
            Diagnostic::error(format!("{} conflicts with {}", label(one), label(other)))
                .detail("Set only one of the two.")
                .at(Path::attribute(one))
        });
    let bad_patterns = ["ignore_labels", "ignore_annotations"].into_iter().flat_map(|name| patterns(config, name));
    let bad_dry_run = dry_run(config).is_none().then(|| {
        let error = Diagnostic::error(format!("Invalid {}", label("dry_run")));
        error.detail("It must be \"warn\", \"error\" or \"off\".").at(Path::attribute("dry_run"))
    });
    let errors = malformed.chain(conflicting).chain(bad_patterns.filter_map(Result::err));
    errors.chain(bad_dry_run).chain(exec_errors(config)).collect()
}

/// `None` for a word that is not a setting.
pub(super) fn dry_run(config: &Value) -> Option<DryRunSetting> {
    match text(config, "dry_run") {
        None | Some("warn") => Some(DryRunSetting::Warn),
        Some("error") => Some(DryRunSetting::Error),
        Some("off") => Some(DryRunSetting::Off),
        Some(_) => None,
    }
}

pub(super) fn patterns<'a>(config: &'a Value, name: &'a str) -> impl Iterator<Item = tfplugin::Result<Regex>> + 'a {
    config.get(name).items().iter().enumerate().filter_map(move |(index, pattern)| {
        Some(Regex::new(&go_regex::translated(pattern.as_str()?)).map_err(|error| {
            Diagnostic::error(format!("Invalid regular expression in {name}"))
                .detail(error.to_string())
                .at(Path::attribute(name).index(index))
        }))
    })
}

fn exec_errors(config: &Value) -> Vec<Diagnostic> {
    let (blocks, path) = (config.get("exec"), Path::attribute("exec"));
    let mut errors = Vec::new();
    if blocks.items().len() > 1 {
        errors.push(Diagnostic::error("Too many exec blocks").detail("At most one is allowed.").at(path.index(1)));
    }
    if blocks.at(0).get("command").as_str() == Some("") {
        let error =
            Diagnostic::error("The exec command is empty").detail("Name the program that prints the credentials.");
        errors.push(error.at(path.index(0).field("command")));
    }
    if let Some(version) = blocks.at(0).get("api_version").as_str()
        && !EXEC_VERSIONS.contains(&version)
        && version != RETIRED_EXEC_VERSION
    {
        let error = Diagnostic::error(format!("Unknown exec api_version {version:?}"));
        errors.push(error.detail(exec_version_advice()).at(path.index(0).field("api_version")));
    }
    errors
}

pub(super) fn retired_exec_version(config: &Value) -> Option<Diagnostic> {
    (text(config.get("exec").at(0), "api_version") == Some(RETIRED_EXEC_VERSION)).then(|| {
        Diagnostic::warning("Current credential plugins no longer print v1alpha1")
            .detail(exec_version_advice())
            .at(Path::attribute("exec").index(0).field("api_version"))
    })
}

fn exec_version_advice() -> String {
    format!("Use {}, whichever the plugin prints.", EXEC_VERSIONS.join(" or "))
}

/// An empty string is how modules commonly leave an argument unset.
pub(super) fn text<'a>(block: &'a Value, name: &str) -> Option<&'a str> {
    block.get(name).as_text()
}
