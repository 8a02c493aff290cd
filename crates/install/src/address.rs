//! The provider addresses that Keelson can be installed under.

/// Its host is not one on the internet, so no registry can serve something else under this name.
pub const OWN_ADDRESS: &str = "keelson.local/keelson/kubernetes";

/// What `hashicorp/kubernetes` means to Terraform and to OpenTofu.
pub const HASHICORP_ADDRESSES: [&str; 2] =
    ["registry.terraform.io/hashicorp/kubernetes", "registry.opentofu.org/hashicorp/kubernetes"];

pub const ALL_ADDRESSES: [&str; 3] = [HASHICORP_ADDRESSES[0], HASHICORP_ADDRESSES[1], OWN_ADDRESS];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Address {
    Hashicorp,
    Own,
}

impl Address {
    pub fn in_full(self) -> &'static [&'static str] {
        match self {
            Address::Hashicorp => &HASHICORP_ADDRESSES,
            Address::Own => &[OWN_ADDRESS],
        }
    }
}
