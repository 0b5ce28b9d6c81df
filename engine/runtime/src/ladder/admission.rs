//! The memory of parsed pages. A page waits until its estimated share is free, and holds it until it is dropped.

use std::{
    sync::{
        Arc, Mutex, OnceLock, PoisonError, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use formats::{Page, PageError};
use tokio::sync::{Semaphore, SemaphorePermit};

const MIB: usize = 1 << 20;
/// The most that a page was seen to cost on its way to blocks, for each byte, start tag, line and Markdown mark.
const COST_PER_BYTE: usize = 8;
const COST_PER_START_TAG: usize = 550;
const COST_PER_LINE: usize = 400;
const COST_PER_MARK: usize = 100;
/// A page that nothing has worked on at two checks in a row is waiting in a `gather`.
const IDLE_CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// Pages queue by size, so that a small one never waits behind huge ones.
static LANES: [Lane; 3] = [Lane::new(8, 96), Lane::new(64, 128), Lane::new(448, 448)];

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
    lane.kibibytes.acquire_many(kibibytes as u32).await.expect("the semaphore is never closed")
}

fn estimate(body: &[u8]) -> usize {
    let count = |byte| memchr::memchr_iter(byte, body).count();
    let start_tags = count(b'<') - memchr::memmem::find_iter(body, "</").count();
    let as_html = start_tags * COST_PER_START_TAG;
    let as_markdown = count(b'\n') * COST_PER_LINE + (count(b'|') + count(b'*') + count(b'[')) * COST_PER_MARK;
    body.len() * COST_PER_BYTE + as_html.max(as_markdown)
}

/// The place of one body's page, which is parsed on first need.
pub struct PageSlot {
    page: OnceLock<Result<Arc<Page>, PageError>>,
    is_parsing: AtomicBool,
    memory: Mutex<Option<SemaphorePermit<'static>>>,
}

impl PageSlot {
    pub async fn admit(body: &[u8]) -> Arc<Self> {
        let memory = Mutex::new(Some(reserve(estimate(body)).await));
        let slot = Arc::new(Self { page: OnceLock::new(), is_parsing: AtomicBool::new(false), memory });
        tokio::spawn(release_when_idle(Arc::downgrade(&slot)));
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
async fn release_when_idle(slot: Weak<PageSlot>) {
    let mut was_idle = false;
    loop {
        tokio::time::sleep(IDLE_CHECK_INTERVAL).await;
        let Some(slot) = slot.upgrade() else { return };
        let is_idle = !slot.is_in_use();
        if was_idle && is_idle {
            slot.memory.lock().unwrap_or_else(PoisonError::into_inner).take();
            return;
        }
        was_idle = is_idle;
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_huge_page_holds_back_only_huge_pages_and_only_until_it_is_dropped_or_idle() {
        let huge = vec![b'<'; 1_000_000];
        let first = PageSlot::admit(&huge).await;
        assert!(PageSlot::admit(&huge).now_or_never().is_none());
        assert!(PageSlot::admit(b"<p>Small").now_or_never().is_some());
        drop(first);
        let _gathered = PageSlot::admit(&huge).now_or_never().unwrap();
        PageSlot::admit(&huge).await;
    }
}
