//! States that cannot mend themselves, so that waiting longer is pointless.

use super::{Verdict, job};
use crate::Json;
use crate::catalog::Printable;
use crate::object::{free_text, group_kind, items};

/// Why an object will never change again, whatever is awaited of it.
pub fn failed_for_good(object: &Json) -> Option<String> {
    match (group_kind(object), job(object)) {
        (("", "Pod"), _) if object["status"]["phase"] == "Failed" => Some("it ended as Failed".into()),
        (("batch", "Job"), Verdict::Failed(why)) => Some(why),
        _ => None,
    }
}

/// Why a pod can never start with an image that `object`, its workload or the pod itself, asks for now. The pods of an
/// earlier template, and the status of an earlier image, say nothing about that.
pub fn unusable_image(object: &Json, pod: &Json) -> Option<String> {
    let wanted = object.pointer("/spec/template/spec").unwrap_or(&object["spec"]);
    [("initContainers", "initContainerStatuses"), ("containers", "containerStatuses")].into_iter().find_map(
        |(containers, statuses)| {
            let is_wanted = |status: &Json| {
                items(&wanted[containers])
                    .iter()
                    .any(|it| it["name"] == status["name"] && it["image"] == status["image"])
            };
            let is_invalid = |status: &&Json| status["state"]["waiting"]["reason"] == "InvalidImageName";
            let status = items(&pod["status"][statuses]).iter().filter(is_invalid).find(|status| is_wanted(status))?;
            let image = status["image"].as_str()?;
            let is_printable = Printable::of(pod, &Json::Null).member("image").allows(image);
            let image = if is_printable { image.to_owned() } else { free_text::mark(image) };
            Some(format!("\"{image}\" is not the name of an image (InvalidImageName)"))
        },
    )
}
