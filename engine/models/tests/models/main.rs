mod fetching;
mod outputs;

use std::time::Duration;

use occamflow_models::Models;
use tokio::time::Instant;

/// The models as the environment has them. `scripts/test` has fetched them, and else this does.
fn installed() -> Models {
    Models::new(&std::env::vars().collect()).unwrap()
}

fn far_off() -> Instant {
    Instant::now() + Duration::from_secs(1200)
}
