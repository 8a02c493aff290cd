//! The client against a real API server, with the real kubectl as the judge of files.

mod certificates;
mod faults;
mod kubeconfigs;
mod network;
mod objects;
mod plugins;
mod servers;
mod support;
mod workplaces;
