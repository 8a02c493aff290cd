//! What every family of resources must do, tried on all of them side by side in one stack.
//!
//! A new family is a row in `families`, a new kind a constant in `samples`, and a new behaviour a test on a `Trial`.

mod clusters;
mod data;
mod families;
mod indirect_loss;
mod killed;
mod life;
mod requests;
mod samples;
mod secrets;
mod trial;
