//! Reads the user's CLI configuration for settings that bear on an install. It never writes there.

use std::env;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::provider::Provider;
use super::{configuration, files};

pub struct CliConfig {
    /// The text of each file, without comments. They are in HCL's first version, which `hcl_edit` refuses.
    texts: Vec<(PathBuf, String)>,
    /// Why each of the others cannot be read. That stops no install, since the file may be the other CLI's.
    errors: Vec<String>,
}

impl CliConfig {
    pub fn find() -> CliConfig {
        let (mut texts, mut errors) = (Vec::new(), Vec::new());
        for path in paths() {
            match files::read_text(&path) {
                Ok(text) => texts.extend(text.map(|text| (path, without_comments(&text)))),
                Err(error) => errors.push(error),
            }
        }
        CliConfig { texts, errors }
    }

    pub fn plugin_cache(&self) -> Option<PathBuf> {
        files::from_variable("TF_PLUGIN_CACHE_DIR").or_else(|| {
            let setting = pattern(r#"\bplugin_cache_dir"?\s*[=:]\s*"([^"]+)""#);
            let path = self.texts.iter().find_map(|(_, text)| Some(setting.captures(text)?.get(1)?.as_str()))?;
            let variable = |found: &regex::Captures<'_>| env::var(&found[1]).unwrap_or_default();
            Some(pattern(r"\$\{?(\w+)\}?").replace_all(path, variable).into_owned().into())
        })
    }

    /// Where `init` puts the providers of the stack in the current directory.
    pub fn provider_directories(&self) -> Vec<PathBuf> {
        [configuration::data_directory().join("providers")].into_iter().chain(self.plugin_cache()).collect()
    }

    pub fn files_that_name(&self, mirror: &Path) -> impl Iterator<Item = &Path> {
        let quoted = format!("{mirror:?}");
        self.texts.iter().filter(move |(_, text)| text.contains(&quoted)).map(|(path, _)| path.as_path())
    }

    /// What the user must change before the CLIs look in `mirror`.
    pub fn advice(&self, mirror: &Path, addresses: &[String], providers: &[Provider]) -> Vec<String> {
        let block = pattern(r#"\bprovider_installation"?\s*[=:]?\s*[{\[]"#);
        let overridden = pattern(r#""(?:[\w.]+/)?(\w+/\w+)"\s*[=:]"#);
        let unread = |error| format!("Warning: {error} Its settings were not checked.");
        let mut advice: Vec<_> = self.errors.iter().map(unread).collect();
        for (path, text) in self.texts.iter().filter(|(_, text)| block.is_match(text)) {
            let is_done = self.files_that_name(mirror).any(|file| file == path)
                && providers.iter().all(|provider| {
                    addresses.iter().any(|address| address.ends_with(provider.name()) && text.contains(address))
                });
            if !is_done {
                advice.push(format!(
                    "\nOne step is left. {} has a provider_installation block, so the CLI looks only where that \
                     says.\nAdd this to the block, after any dev_overrides:\n\n  \
                     filesystem_mirror {{\n    path    = {mirror:?}\n    include = {addresses:?}\n  }}\n\n\
                     and this to each other method in it, such as `direct`:\n\n    exclude = {addresses:?}\n\n\
                     That holds for every stack that uses the file. To keep it to some, edit a copy and name it in \
                     TF_CLI_CONFIG_FILE.\n",
                    path.display()
                ));
            }
            let is_overridden = |it: &&Provider| {
                overridden.captures_iter(text).any(|found| found[1].eq_ignore_ascii_case(&it.to_string()))
            };
            for provider in providers.iter().filter(is_overridden) {
                advice.push(format!(
                    "Warning: dev_overrides in {} names {provider}, and wins over what is installed.",
                    path.display()
                ));
            }
        }
        advice
    }
}

/// The files that either CLI may read.
fn paths() -> Vec<PathBuf> {
    if let Some(only) = files::from_variable("TF_CLI_CONFIG_FILE").or_else(|| files::from_variable("TERRAFORM_CONFIG"))
    {
        return vec![only];
    }
    let (base, [terraform, tofu, directory]) = match cfg!(windows) {
        true => (files::from_variable("APPDATA"), ["terraform.rc", "tofu.rc", "terraform.d"]),
        false => (env::home_dir(), [".terraformrc", ".tofurc", ".terraform.d"]),
    };
    let (mut paths, mut directories) = (Vec::new(), Vec::new());
    if let Some(base) = base {
        paths.extend([base.join(terraform), base.join(tofu)]);
        directories.push(base.join(directory));
    }
    if let Some(config) = files::from_variable("XDG_CONFIG_HOME") {
        paths.push(config.join("opentofu/tofurc"));
        directories.push(config.join("opentofu"));
    }
    let is_config = |path: &PathBuf| [".tfrc", ".tfrc.json"].iter().any(|end| path.to_string_lossy().ends_with(end));
    paths.extend(directories.iter().flat_map(|directory| files::list(directory)).filter(is_config));
    paths
}

fn without_comments(text: &str) -> String {
    pattern(r#"("(?:[^"\\\n]|\\.)*")|#.*|//.*|/\*(?s:.*?)\*/"#).replace_all(text, "$1").into_owned()
}

fn pattern(text: &'static str) -> Regex {
    Regex::new(text).expect("the patterns in this file are valid")
}
