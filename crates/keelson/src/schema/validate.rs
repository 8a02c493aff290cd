//! Checks a configuration against its table. Unknown values pass; Terraform asks again once they are known.

use tfplugin::{Call, Diagnostic, Path, Value};

use super::meaning::{is_empty, is_zero, items};
use crate::catalog::{Check, Destination, Field, Scalar, Shape, Source};

pub fn validate(call: &Call, fields: &[Field], config: &Value) {
    object(call, fields, config, &Path::default());
}

fn object(call: &Call, fields: &[Field], config: &Value, parent: &Path) {
    for field in fields {
        let value = config.get(field.name);
        // Modules pass "" and 0 for a setting that they do not use.
        let is_unused =
            (is_zero(value) || field.is_blank(value)) && field.is_unset(value) && field.source != Source::Required;
        if value.is_unknown()
            || is_unused
            || if field.as_block().is_some() { items(value).is_empty() } else { is_empty(value) }
        {
            continue;
        }
        let path = parent.field(field.name);
        warn_if_idle(call, field, config, &path);
        match &field.shape {
            Shape::One(scalar) => element(call, field, *scalar, value, path),
            Shape::Set(scalar) => {
                value.items().iter().for_each(|item| element(call, field, *scalar, item, path.clone()))
            }
            Shape::List(scalar) => {
                value
                    .items()
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| element(call, field, *scalar, item, path.index(index)));
            }
            Shape::Map(scalar) => {
                for (key, entry) in value.as_map().into_iter().flatten() {
                    for check in &field.checks {
                        if let Check::Keys(rule) = check
                            && let Err(must) = rule(key)
                        {
                            let detail = format!("The key {key:?} must {must}.");
                            call.report(
                                Diagnostic::error(format!("Invalid key in {}", field.name))
                                    .detail(detail)
                                    .at(path.clone()),
                            );
                        }
                    }
                    element(call, field, *scalar, entry, path.key(key));
                }
            }
            Shape::Block(block) => {
                for (index, item) in items(value).iter().enumerate() {
                    object(
                        call,
                        &block.fields,
                        item,
                        &Path(parent.0.iter().cloned().chain(field.steps(index)).collect()),
                    );
                }
            }
        }
    }
}

fn warn_if_idle(call: &Call, field: &Field, siblings: &Value, path: &Path) {
    let name = field.name;
    let why = match (field.destination, field.as_block()) {
        (Destination::Nowhere, _) => format!("Kubernetes has no such field here, so {name} is not sent. Remove it."),
        (Destination::WriteOnly { revision }, _)
            if siblings.get(revision).is_null() || is_zero(siblings.get(revision)) =>
        {
            format!("{name} is sent only when {revision} is 1 or more.")
        }
        (_, Some(block)) if !block.repeated && items(siblings.get(name)).len() > 1 => {
            format!("Kubernetes has room for one {name} here, so only the first block is sent.")
        }
        _ => return,
    };
    call.report(Diagnostic::warning("Setting has no effect").detail(why).at(path.clone()));
}

fn element(call: &Call, field: &Field, scalar: Scalar, value: &Value, path: Path) {
    if value.is_null() || value.is_unknown() {
        return;
    }
    let checked = scalar.to_json(value).map_err(str::to_owned).and_then(|json| {
        field.checks.iter().try_for_each(|check| match (check, value.as_text(), json.as_i64()) {
            (Check::OneOf(allowed), Some(text), _) if !allowed.contains(&text) => {
                Err(format!("be one of {}", allowed.join(", ")))
            }
            (Check::Between(least, i64::MAX), _, Some(number)) if number < *least => {
                Err(format!("be at least {least}"))
            }
            (Check::Between(least, most), _, Some(number)) if !(least..=most).contains(&&number) => {
                Err(format!("be from {least} to {most}"))
            }
            (Check::Text(rule), Some(text), _) => rule(text),
            _ => Ok(()),
        })
    });
    // The value is not repeated, since it may be a secret. The CLI shows the line that it is on.
    if let Err(must) = checked {
        call.report(
            Diagnostic::error(format!("Invalid value for {}", field.name))
                .detail(format!("{path} must {must}."))
                .at(path),
        );
    }
}
