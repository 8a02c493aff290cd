//! Values in MessagePack, the form in which they cross the wire. The bytes mean nothing without a type.

mod decode;
mod encode;
#[cfg(test)]
mod tests;

pub(crate) use decode::decode;
pub(crate) use encode::encode;

/// The whole encoding of a null of any type.
pub(crate) const NULL: &[u8] = &[0xc0];
