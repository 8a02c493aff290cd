//! The `timeouts` block, and the deadlines that come from it.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tfplugin::{Call, Diagnostic, Path, Value};
use tokio::time::Instant;

/// Far enough to mean "never", and near enough to add to a clock.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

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
}

impl Deadline {
    /// Starts the clock. `timeouts` is the block's object, or null.
    pub fn start(timeouts: &Value, operation: &'static str, default: Duration) -> Deadline {
        let limit = timeouts.get(operation).as_str().and_then(|text| parse(text).ok()).unwrap_or(default);
        Deadline { at: Instant::now() + limit, limit, operation }
    }

    /// As long again, from now.
    pub fn again(self) -> Deadline {
        Deadline { at: Instant::now() + self.limit, ..self }
    }

    /// A sentence for the error when it has passed.
    pub fn advice(&self) -> String {
        format!("To wait longer than {}, raise timeouts.{}.", humantime::format_duration(self.limit), self.operation)
    }
}
