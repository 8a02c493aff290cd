//! The testbed's own tests. They run the incumbent, so that they hold whatever state Keelson is in.

mod control_plane;
mod driver;
mod leftovers;
mod node;
mod proxy;
mod webhook;
