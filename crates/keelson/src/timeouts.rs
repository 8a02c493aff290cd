//! The `timeouts` block, and the deadlines that come from it.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tfplugin::{Call, Diagnostic, Path, Value};
use tokio::time::Instant;

/// Far enough to mean "never", and near enough to add to a clock.
pub const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);
/// A member that `helm_release` adds to the block. See [`Deadline::for_step`].
pub const PER_STEP: &str = "per_step";

pub const fn minutes(count: u64) -> Duration {
    Duration::from_secs(60 * count)
}

/// In seconds since 1970.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

pub fn parse(text: &str) -> Result<Duration, String> {
    let duration =
        humantime::parse_duration(text).map_err(|_| "It is not a duration such as \"90s\" or \"1h30m\"".to_owned())?;
    Ok(duration.min(LONGEST))
}

/// `timeouts` is the block's object, found at `path`.
pub fn validate(call: &Call, timeouts: &Value, path: &Path) {
    for (operation, value) in timeouts.as_map().into_iter().flatten() {
        if let Some(Err(problem)) = value.as_str().map(parse) {
            call.report(Diagnostic::error("Invalid timeout").detail(format!("{problem}.")).at(path.field(operation)));
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Deadline {
    pub at: Instant,
    pub limit: Duration,
    pub operation: &'static str,
    /// The limit is Helm's `timeout`, which each hook and each wait has anew.
    is_per_step: bool,
}

impl Deadline {
    /// Starts the clock. `timeouts` is the block's object, or null.
    pub fn start(timeouts: &Value, operation: &'static str, default: Duration) -> Deadline {
        let limit = timeouts.get(operation).as_str().and_then(|text| parse(text).ok()).unwrap_or(default);
        let is_per_step = timeouts.get(PER_STEP).as_bool() == Some(true);
        Deadline { at: Instant::now() + limit, limit, operation, is_per_step }
    }

    /// As long again, from now.
    pub fn again(self) -> Deadline {
        Deadline { at: Instant::now() + self.limit, ..self }
    }

    /// For a hook or a wait that starts now.
    pub fn for_step(self) -> Deadline {
        if self.is_per_step { self.again() } else { self }
    }

    /// For work that Helm's `timeout` does not cover.
    pub fn outside_steps(timeouts: &Value, operation: &'static str, default: Duration) -> Deadline {
        let deadline = Deadline::start(timeouts, operation, default);
        if deadline.is_per_step { Deadline::start(&Value::Null, operation, default) } else { deadline }
    }

    /// A sentence for the error when it has passed.
    pub fn advice(&self) -> String {
        let argument = if self.is_per_step { "timeout".to_owned() } else { format!("timeouts.{}", self.operation) };
        format!("To wait longer than {}, raise {argument}.", humantime::format_duration(self.limit))
    }
}
