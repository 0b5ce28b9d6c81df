//! What concurrent requests share: connections to a host, and memory for bodies on their way in.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use url::Host;

use crate::access::Endpoint;

const MAX_CONNECTIONS_PER_HOST: usize = 6;
const MIB: usize = 1 << 20;
const MAX_MIB_PER_HOST: usize = 16;
const MAX_MIB_IN_ALL: usize = 192;

pub(super) struct Limits {
    connections: InUse<Endpoint, Semaphore>,
    host_pools: InUse<Host, Pool>,
    shared_pool: Arc<Pool>,
}

impl Limits {
    pub fn new() -> Self {
        Self { connections: InUse::new(), host_pools: InUse::new(), shared_pool: Arc::new(Pool::new(MAX_MIB_IN_ALL)) }
    }

    pub async fn connection(&self, endpoint: &Endpoint) -> OwnedSemaphorePermit {
        acquire(&self.connections.get(endpoint, || Semaphore::new(MAX_CONNECTIONS_PER_HOST))).await
    }

    pub fn lease(&self, endpoint: &Endpoint) -> Lease {
        let host_pool = self.host_pools.get(endpoint.host(), || Pool::new(MAX_MIB_PER_HOST));
        Lease { host: Share::of(host_pool), shared: Share::of(self.shared_pool.clone()) }
    }
}

/// A value for each key, for as long as somebody uses it.
struct InUse<K, V>(Mutex<HashMap<K, Weak<V>>>);

impl<K: Clone + Eq + Hash, V> InUse<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, key: &K, make: impl FnOnce() -> V) -> Arc<V> {
        let mut values = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = values.get(key).and_then(Weak::upgrade) {
            return value;
        }
        // Unused keys are forgotten just before the table would have to grow.
        if values.len() == values.capacity() {
            values.retain(|_, value| value.strong_count() > 0);
        }
        let value = Arc::new(make());
        values.insert(key.clone(), Arc::downgrade(&value));
        value
    }
}

async fn acquire(semaphore: &Arc<Semaphore>) -> OwnedSemaphorePermit {
    semaphore.clone().acquire_owned().await.expect("the semaphore is never closed")
}

/// When a pool is dry, one body at a time may overdraw it. Otherwise half-read bodies could wait for each other.
struct Pool {
    mebibytes: Arc<Semaphore>,
    overdraft: Arc<Semaphore>,
}

impl Pool {
    fn new(mebibytes: usize) -> Self {
        Self { mebibytes: Arc::new(Semaphore::new(mebibytes)), overdraft: Arc::new(Semaphore::new(1)) }
    }
}

/// What one body holds of one pool.
struct Share {
    pool: Arc<Pool>,
    covered: usize,
    permits: Vec<OwnedSemaphorePermit>,
}

impl Share {
    fn of(pool: Arc<Pool>) -> Self {
        Self { pool, covered: MIB, permits: Vec::new() }
    }

    async fn cover(&mut self, bytes: usize) {
        while self.covered < bytes {
            let (permit, covered) = tokio::select! {
                biased;
                permit = acquire(&self.pool.mebibytes) => (permit, self.covered + MIB),
                permit = acquire(&self.pool.overdraft) => (permit, usize::MAX),
            };
            self.permits.push(permit);
            self.covered = covered;
        }
    }
}

/// The memory of one body.
///
/// Its first MiB is free, so an ordinary page never waits. Past that it pays for what has arrived, never for what was
/// announced. It pays its host's small pool first, so one host can hold only a part of the shared pool.
pub(crate) struct Lease {
    host: Share,
    shared: Share,
}

impl Lease {
    /// Waits until the body may be `bytes` long.
    pub async fn cover(&mut self, bytes: usize) {
        // The body that overdraws the shared pool waits for nobody, since everybody may be waiting for it.
        if self.shared.covered < bytes {
            self.host.cover(bytes).await;
            self.shared.cover(bytes).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn endpoint(host: usize) -> Endpoint {
        format!("host{host}.test:80").parse().unwrap()
    }

    fn covers(lease: &mut Lease, mebibytes: usize) -> bool {
        lease.cover(mebibytes * MIB).now_or_never().is_some()
    }

    #[test]
    fn a_stalled_download_holds_back_only_large_bodies_of_its_own_host() {
        let limits = Limits::new();
        let [mut stalled, mut same_host, mut other_host] = [1, 1, 2].map(|host| limits.lease(&endpoint(host)));
        assert!(covers(&mut stalled, 30) && covers(&mut same_host, 1) && !covers(&mut same_host, 2));
        assert!(covers(&mut other_host, 30));
        drop(stalled);
        assert!(covers(&mut same_host, 30));
    }

    #[test]
    fn many_hosts_together_are_bounded() {
        let limits = Limits::new();
        let mut leases: Vec<_> = (0..20).map(|host| limits.lease(&endpoint(host))).collect();
        let admitted = leases.iter_mut().map(|lease| covers(lease, 33)).filter(|&is_covered| is_covered).count();
        assert_eq!(admitted, MAX_MIB_IN_ALL / 32 + 1);
    }

    #[test]
    fn a_host_has_six_connections_and_idle_hosts_are_forgotten() {
        let limits = Limits::new();
        let take = |host| limits.connection(&endpoint(host)).now_or_never();
        let _held: Vec<_> = (0..6).map(|_| take(1).unwrap()).collect();
        assert!((2..1000).all(|host| take(host).is_some()));
        assert!(take(1).is_none());
        assert!(limits.connections.0.lock().unwrap().len() < 10);
    }
}
