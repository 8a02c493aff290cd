//! Gives load balancer Services and Ingresses an address.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::common::{is_held, next_address_in, path_of, set_status};
use crate::Api;

/// Reserved for tests, so never a real host.
const NETWORK: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 0);

pub(super) fn expose_service(api: &Api, service: &Value) {
    if service["spec"]["type"] == "LoadBalancer" {
        give_address(api, &path_of("/api/v1", "services", service), service);
    }
}

pub(super) fn expose_ingress(api: &Api, ingress: &Value) {
    give_address(api, &path_of("/apis/networking.k8s.io/v1", "ingresses", ingress), ingress);
}

fn give_address(api: &Api, path: &str, object: &Value) {
    if !is_held(object) && object["status"]["loadBalancer"]["ingress"].is_null() {
        set_status(api, path, object, json!({"loadBalancer": {"ingress": [{"ip": next_address_in(NETWORK)}]}}));
    }
}
