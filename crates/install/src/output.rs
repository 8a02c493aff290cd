//! What a command has to tell the user.

/// An error is a whole message for the user.
pub type Result<T = ()> = std::result::Result<T, String>;

/// Prints a line as soon as it is true, so that a failure still shows what was done before it.
pub type Say<'a> = &'a dyn Fn(&str);
