//! How often to try again, and how long to pause first.

use std::time::{Duration, Instant};

use crate::Error;

/// With one request in five failing, ten failures in a row come once in ten million.
const ATTEMPTS: u32 = 10;
/// For a server that has never answered, whose address is more likely wrong than it is restarting.
const FIRST_CONTACT_ATTEMPTS: u32 = 6;
/// For a request whose answer the caller can do without.
const BRIEF_ATTEMPTS: u32 = 3;
/// No attempt starts that would end later than this, if it takes as long as the last one.
const TIME_LIMIT: Duration = Duration::from_secs(20);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(10);

/// A failed attempt.
pub(crate) struct Failure {
    pub error: Error,
    pub retry_after: Option<Duration>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure { error, retry_after: None }
    }
}

pub(crate) struct Retries {
    failures: u32,
    timeouts: u32,
    is_brief: bool,
    ends: Instant,
    attempt_began: Instant,
}

impl Retries {
    pub fn new(is_brief: bool) -> Retries {
        let now = Instant::now();
        Retries { failures: 0, timeouts: 0, is_brief, ends: now + TIME_LIMIT, attempt_began: now }
    }

    /// The pause before the next attempt, or `None` if there have been enough.
    pub fn next_pause(&mut self, failure: &Failure, server_has_answered: bool) -> Option<Duration> {
        self.next_pause_at(Instant::now(), failure, server_has_answered)
    }

    fn next_pause_at(&mut self, now: Instant, failure: &Failure, server_has_answered: bool) -> Option<Duration> {
        self.failures += 1;
        let asked_for = failure.retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER);
        let (took, pause) = (now.saturating_duration_since(self.attempt_began), asked_for + backoff(self.failures));
        // A busy server that says when to come back is not wasting our time.
        (self.attempt_began, self.ends) = (now + pause, self.ends + asked_for);
        let has_time = now + pause + took <= self.ends;
        let may_retry = match failure.error {
            Error::Timeout { .. } | Error::ConnectTimeout { .. } => {
                self.timeouts += 1;
                server_has_answered && self.timeouts == 1
            }
            Error::Unreachable { .. } => has_time && (server_has_answered || self.failures < FIRST_CONTACT_ATTEMPTS),
            _ => has_time,
        };
        let attempts = if self.is_brief { BRIEF_ATTEMPTS } else { ATTEMPTS };
        (may_retry && self.failures < attempts).then_some(pause)
    }
}

/// Doubles with each failure. The jitter keeps callers that failed together from returning together.
pub(crate) fn backoff(failures: u32) -> Duration {
    let ceiling = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(failures.saturating_sub(1))).min(LONGEST_PAUSE);
    ceiling.mul_f64(0.5 + fastrand::f64() / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Status;

    fn pauses(failure: Failure, server_has_answered: bool) -> Vec<Duration> {
        let mut retries = Retries::new(false);
        std::iter::from_fn(|| retries.next_pause(&failure, server_has_answered)).take(100).collect()
    }

    #[test]
    fn retries_are_bounded() {
        let refused = Error::Unreachable { server: String::new(), cause: String::new() };
        let silent = Error::Timeout { server: String::new(), after: Duration::ZERO };
        let broken = Error::Api(Box::new(Status { code: 500, ..Status::default() }));
        for (error, server_has_answered, retries, seconds) in [
            (&broken, true, 9, 13),
            (&refused, true, 9, 13),
            (&refused, false, 5, 2),
            (&silent, true, 1, 1),
            (&silent, false, 0, 1),
        ] {
            let pauses = pauses(error.clone().into(), server_has_answered);
            assert_eq!(pauses.len(), retries, "{error:?}");
            assert!(pauses.iter().sum::<Duration>() < Duration::from_secs(seconds), "{error:?}");
        }
    }

    #[test]
    fn slow_failures_end_within_the_time_limit() {
        let failure = Error::Api(Box::new(Status { code: 500, ..Status::default() })).into();
        for seconds in [1, 4, 9, 11] {
            let (mut retries, attempt) = (Retries::new(false), Duration::from_secs(seconds));
            let (began, mut spent) = (retries.attempt_began, attempt);
            while let Some(pause) = retries.next_pause_at(began + spent, &failure, true) {
                spent += pause + attempt;
            }
            assert!(spent <= TIME_LIMIT && spent + attempt + LONGEST_PAUSE > TIME_LIMIT, "{seconds}: {spent:?}");
        }
    }

    #[test]
    fn retry_after_is_honoured_within_reason() {
        for (asked_for, seconds) in [(2, 2), (u64::MAX, 10)] {
            let error = Error::Api(Box::new(Status { code: 429, ..Status::default() }));
            let failure = Failure { error, retry_after: Some(Duration::from_secs(asked_for)) };
            assert_eq!(pauses(failure, true)[0].as_secs(), seconds);
        }
    }
}
