//! Pods, volumes, addresses and the other things that a controller has to fill in.

use cluster::quantity;

use super::{Verdict, condition, reason_and_message};
use crate::Json;
use crate::object::free_text;

fn phase(object: &Json) -> &str {
    object["status"]["phase"].as_str().unwrap_or("Pending")
}

pub fn pod(object: &Json, targets: &[&str]) -> Verdict {
    match phase(object) {
        phase if targets.contains(&phase) => Verdict::Ready,
        phase @ ("Succeeded" | "Failed") => {
            Verdict::Failed(format!("it ended as {phase}, not {}", targets.join(" or ")))
        }
        phase => Verdict::Waiting(format!("it is {phase}")),
    }
}

/// Why a pod is not running, in its own words.
pub fn pod_trouble(pod: &Json) -> Option<String> {
    let lists =
        ["initContainerStatuses", "containerStatuses"].into_iter().filter_map(|list| pod["status"][list].as_array());
    let of_a_container = lists.flatten().find_map(|container| {
        let (name, state) = (container["name"].as_str()?, &container["state"]);
        let exit = state["terminated"]["exitCode"].as_i64().filter(|&code| code != 0);
        match (state.get("waiting"), exit) {
            (Some(waiting), _) => Some(format!("container {name}: {}", reason_and_message(waiting))),
            (_, Some(code)) => Some(format!("container {name} exited with {code}: {}", ending(&state["terminated"]))),
            _ => None,
        }
    });
    let unmet = |name| condition(pod, name).filter(|unmet| unmet["status"] == "False" && phase(pod) != "Succeeded");
    of_a_container.or_else(|| unmet("PodScheduled").or_else(|| unmet("Ready")).map(reason_and_message))
}

/// Unless the container could not start, the message is its program's own output, which may hold anything.
fn ending(terminated: &Json) -> String {
    let reason = terminated["reason"].as_str().unwrap_or("Error");
    match terminated["message"].as_str().filter(|message| !message.is_empty()) {
        Some(output) if !matches!(reason, "StartError" | "ContainerCannotRun") => {
            format!("{reason}: {}", free_text::mark(output))
        }
        _ => reason_and_message(terminated),
    }
}

pub fn volume(object: &Json) -> Verdict {
    match phase(object) {
        // A released volume is as ready as it will get.
        "Available" | "Bound" | "Released" => Verdict::Ready,
        "Failed" => Verdict::Failed(reason_and_message(&object["status"])),
        phase => Verdict::Waiting(format!("it is {phase}")),
    }
}

/// Ready once no claim holds the volume.
pub fn volume_unclaimed(object: &Json) -> Verdict {
    let [namespace, name] =
        ["namespace", "name"].map(|part| object["spec"]["claimRef"][part].as_str().unwrap_or_default());
    Verdict::ready_if(phase(object) != "Bound", format!("the claim {namespace}/{name} is bound to it"))
}

pub fn claim(object: &Json) -> Verdict {
    match phase(object) {
        "Lost" => Verdict::Failed("it has lost its volume".into()),
        phase => Verdict::ready_if(phase == "Bound", format!("it is {phase}, not Bound")),
    }
}

pub fn load_balancer(object: &Json) -> Verdict {
    Verdict::ready_if(object["status"]["loadBalancer"]["ingress"].get(0).is_some(), "its load balancer has no address")
}

/// The host name, or else the IP address, of each entry in the status of a Service or an Ingress.
pub fn addresses(object: &Json) -> Vec<String> {
    let entries = object["status"]["loadBalancer"]["ingress"].as_array().into_iter().flatten();
    entries.filter_map(|entry| entry["hostname"].as_str().or(entry["ip"].as_str())).map(str::to_owned).collect()
}

pub fn service(object: &Json) -> Verdict {
    if object["spec"]["type"] == "LoadBalancer" { load_balancer(object) } else { Verdict::Ready }
}

pub fn secret(object: &Json) -> Verdict {
    let lacks_token = object["type"] == "kubernetes.io/service-account-token" && object["data"]["token"].is_null();
    Verdict::ready_if(!lacks_token, "it has no token; check that its service account exists")
}

pub fn quota(object: &Json) -> Verdict {
    let enforced = |(name, limit): (&String, &Json)| {
        limit.as_str().zip(object["status"]["hard"][name].as_str()).is_some_and(|(a, b)| quantity::equal(a, b))
    };
    Verdict::ready_if(
        object["spec"]["hard"].as_object().into_iter().flatten().all(enforced),
        "its limits are not in force",
    )
}
