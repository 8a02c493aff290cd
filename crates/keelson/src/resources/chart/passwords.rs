//! Keeps the passwords that an earlier install of the release has drawn, since its volumes may be locked with them.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use tfplugin::{Result, Value};

use super::release::text;
use crate::Json;
use crate::manifest::content;
use crate::object::key::Key;
use crate::object::secret::is_secret;
use crate::object::{Address, members};
use crate::resources::bundle::Engine;

/// Replacing a shorter text could hit another.
const SHORTEST: usize = 8;

/// All that a rendering has, hooks included.
pub fn manifests(engine: &Engine, chart: &Value, namespace: &str) -> Result<Vec<(Key, Json)>> {
    let keyed = |manifest: &Json| {
        let mut key = Key::of(&Address::of(manifest));
        key.namespace.get_or_insert_with(|| namespace.to_owned());
        (key, manifest.clone())
    };
    Ok(engine.sources.get(text(chart, "yaml"))?.manifests().map(|manifest| keyed(&manifest.whole())).collect())
}

/// The `yaml` of the first rendering, where each Secret's value that differs in the second is as `earlier` has it.
pub fn kept(engine: &Engine, renderings: [&Value; 2], earlier: &Value, namespace: &str) -> Result<String> {
    let secrets = |chart| -> Result<Vec<(Key, Json)>> {
        let secrets = manifests(engine, chart, namespace)?.into_iter().filter(|(_, manifest)| is_secret(manifest));
        Ok(secrets.map(|(key, secret)| (key, content::of(&secret)["data"].take())).collect())
    };
    let (second, old) = (secrets(renderings[1])?, secrets(earlier)?);
    let mut yaml = text(renderings[0], "yaml").to_owned();
    for (key, data) in secrets(renderings[0])? {
        // A certificate has to match the CA that the same rendering has put elsewhere.
        if members(&data).any(|(_, value)| decoded(value).is_some_and(|it| it.contains("-----BEGIN"))) {
            continue;
        }
        let value_in =
            |secrets: &[(Key, Json)], name| secrets.iter().find(|it| it.0 == key).map(|it| it.1[name].clone());
        for (name, drawn) in
            members(&data).filter(|(name, it)| value_in(&second, *name).is_some_and(|other| other != **it))
        {
            let old = value_in(&old, name).unwrap_or_default();
            let encoded = drawn.as_str().zip(old.as_str()).map(|(new, old)| (new.to_owned(), old.to_owned()));
            let needs_no_quotes =
                |text: &String| text.chars().all(|it| it.is_ascii_alphanumeric() || "+/=-_".contains(it));
            let plain = decoded(drawn).zip(decoded(&old).filter(needs_no_quotes));
            for (new, old) in encoded.into_iter().chain(plain).filter(|(new, _)| new.len() >= SHORTEST) {
                yaml = yaml.replace(&new, &old);
            }
        }
    }
    Ok(yaml)
}

fn decoded(value: &Json) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(value.as_str()?).ok()?).ok()
}
