//! The testbed's own tests. They run hashicorp/kubernetes, so that they hold whatever state Keelson is in.

mod control_plane;
mod driver;
mod leftovers;
mod node;
mod proxy;
mod webhook;
