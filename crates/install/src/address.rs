//! The provider addresses that Keelson can be installed under.

use super::provider::Provider;

/// Its host is not one on the internet, so no registry can serve something else under this name.
pub const OWN_ADDRESS: &str = "keelson.local/keelson/kubernetes";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Address {
    /// That of the provider which Keelson stands in for.
    Of(Provider),
    Own,
}

impl Address {
    pub fn all() -> impl Iterator<Item = Address> {
        Provider::ALL.into_iter().map(Address::Of).chain([Address::Own])
    }

    pub fn provider(self) -> Provider {
        match self {
            Address::Of(provider) => provider,
            Address::Own => Provider::Kubernetes,
        }
    }

    /// What it means to Terraform and to OpenTofu.
    pub fn in_full(self) -> Vec<String> {
        match self {
            Address::Of(provider) => {
                ["registry.terraform.io", "registry.opentofu.org"].map(|host| format!("{host}/{provider}")).into()
            }
            Address::Own => vec![OWN_ADDRESS.to_owned()],
        }
    }

    /// Every address under which a provider's program may be installed.
    pub fn sharing_program(provider: Provider) -> Vec<String> {
        let sharing = Address::all().filter(|address| address.provider().name() == provider.name());
        sharing.flat_map(Address::in_full).collect()
    }
}
