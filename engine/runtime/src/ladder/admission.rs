//! The memory of parsed pages. A page waits until its estimated share is free, and holds it until it is dropped.

use std::{
    pin::pin,
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use formats::{Format, Page, PageError};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::timeout,
};

const MIB: usize = 1 << 20;
/// The most that a page was seen to cost on its way to blocks, for each byte, start tag, line and Markdown mark.
const COST_PER_BYTE: usize = 8;
const COST_PER_START_TAG: usize = 550;
const COST_PER_LINE: usize = 400;
const COST_PER_MARK: usize = 100;
/// A page that nothing has worked on for this long is waiting in a `gather`.
const MAX_IDLE_TIME: Duration = Duration::from_millis(500);

/// Pages queue by size, so that a small one never waits behind huge ones.
static LANES: [Lane; 3] = [Lane::new(8, 96), Lane::new(64, 128), Lane::new(448, 448)];
/// The pages that hold memory of a lane.
static HOLDERS: Mutex<Vec<Holder>> = Mutex::new(Vec::new());

struct Holder {
    slot: Weak<PageSlot>,
    idle_since: Option<Instant>,
}

struct Lane {
    max_page_mib: usize,
    kibibytes: Semaphore,
}

impl Lane {
    const fn new(max_page_mib: usize, total_mib: usize) -> Self {
        Self { max_page_mib, kibibytes: Semaphore::const_new(total_mib << 10) }
    }
}

/// Waits until `bytes` of memory are free. Work that is larger than the last lane has that lane to itself.
pub async fn reserve(bytes: usize) -> SemaphorePermit<'static> {
    let [.., last] = &LANES;
    let lane = LANES.iter().find(|lane| bytes <= lane.max_page_mib * MIB).unwrap_or(last);
    let kibibytes = bytes.min(lane.max_page_mib * MIB) >> 10;
    let mut acquiring = pin!(lane.kibibytes.acquire_many(kibibytes as u32));
    loop {
        match timeout(MAX_IDLE_TIME, &mut acquiring).await {
            Ok(permit) => return permit.expect("the semaphore is never closed"),
            Err(_) => release_idle_pages(),
        }
    }
}

fn estimate(body: &[u8], format: Option<Format>) -> usize {
    let count = |byte| memchr::memchr_iter(byte, body).count();
    let start_tags = count(b'<') - memchr::memmem::find_iter(body, "</").count();
    let mut parts = start_tags * COST_PER_START_TAG;
    if format != Some(Format::Html) {
        let marks = count(b'|') + count(b'*') + count(b'[');
        parts = parts.max(count(b'\n') * COST_PER_LINE + marks * COST_PER_MARK);
    }
    body.len() * COST_PER_BYTE + parts
}

/// The place of one body's page, which is parsed on first need.
pub struct PageSlot {
    page: OnceLock<Result<Arc<Page>, PageError>>,
    is_parsing: AtomicBool,
    memory: Mutex<Option<SemaphorePermit<'static>>>,
}

impl PageSlot {
    pub async fn admit(body: &[u8], format: Option<Format>) -> Arc<Self> {
        let memory = Mutex::new(Some(reserve(estimate(body, format)).await));
        let slot = Arc::new(Self { page: OnceLock::new(), is_parsing: AtomicBool::new(false), memory });
        let mut holders = locked(&HOLDERS);
        holders.retain(|holder| holder.slot.strong_count() > 0);
        holders.push(Holder { slot: Arc::downgrade(&slot), idle_since: None });
        slot
    }

    pub fn get_or_parse(&self, parse: impl FnOnce() -> Result<Arc<Page>, PageError>) -> Result<Arc<Page>, PageError> {
        self.is_parsing.store(true, Ordering::Relaxed);
        self.page.get_or_init(parse).clone()
    }

    fn is_in_use(&self) -> bool {
        match self.page.get() {
            Some(Ok(page)) => Arc::strong_count(page) > 1,
            Some(Err(_)) => false,
            None => self.is_parsing.load(Ordering::Relaxed),
        }
    }
}

/// A spec may gather attempts before it turns them into documents. Those that wait there must not keep the rest of
/// their fan-out from being admitted, or the call would wait for itself.
fn release_idle_pages() {
    locked(&HOLDERS).retain_mut(|holder| {
        let Some(slot) = holder.slot.upgrade() else { return false };
        if slot.is_in_use() {
            holder.idle_since = None;
            return true;
        }
        if holder.idle_since.get_or_insert_with(Instant::now).elapsed() < MAX_IDLE_TIME {
            return true;
        }
        locked(&slot.memory).take();
        false
    });
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_huge_page_holds_back_only_huge_pages_and_only_until_it_is_dropped_or_idle() {
        let huge = vec![b'<'; 1_000_000];
        let first = PageSlot::admit(&huge, None).await;
        assert!(PageSlot::admit(&huge, None).now_or_never().is_none());
        assert!(PageSlot::admit(b"<p>Small", None).now_or_never().is_some());
        drop(first);
        let _gathered = PageSlot::admit(&huge, None).now_or_never().unwrap();
        PageSlot::admit(&huge, None).await;
    }
}
