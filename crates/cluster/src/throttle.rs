//! Holds requests to a rate.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use crate::RateLimit;

pub struct Throttle {
    limit: RateLimit,
    /// When all the requests so far would have gone, had there been no burst.
    drained: Mutex<Instant>,
}

impl Throttle {
    pub fn new(limit: RateLimit) -> Throttle {
        Throttle { limit, drained: Mutex::new(Instant::now()) }
    }

    /// How long a request that comes at `now` must wait.
    pub fn delay(&self, now: Instant) -> Duration {
        let RateLimit { interval, burst } = self.limit;
        let mut drained = self.drained.lock().unwrap_or_else(PoisonError::into_inner);
        *drained = (*drained).max(now) + interval;
        (*drained - now).saturating_sub(interval.saturating_mul(burst.max(1)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_goes_at_once_and_the_rest_in_turn() {
        let throttle = Throttle::new(RateLimit { interval: Duration::from_secs(1), burst: 2 });
        let now = Instant::now();
        let delays = [0, 0, 0, 0, 10, 10, 10].map(|at| throttle.delay(now + Duration::from_secs(at)).as_secs());
        assert_eq!(delays, [0, 0, 1, 2, 0, 0, 1]);
    }
}
