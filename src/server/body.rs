//! Request bodies, within limits of size, time and total memory.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use bytes::Bytes;
use http_body_util::BodyExt;

/// The same as Cluster API's own extension server.
pub const MAX_BODY: usize = 20 << 20;
const READ_TIME: Duration = Duration::from_secs(10);
/// For a body of up to this size, the most bytes that all bodies may hold.
/// So large ones cannot crowd out the usual.
const CEILINGS: [(usize, usize); 4] = [
    (64 << 10, 48 << 20),
    (256 << 10, 40 << 20),
    (1 << 20, 30 << 20),
    (MAX_BODY, 24 << 20),
];

/// The bytes of all bodies in flight.
#[derive(Default)]
pub struct Budget(AtomicUsize);

/// A body, which counts against the budget until it is dropped.
pub struct Held<'a> {
    pub bytes: Bytes,
    budget: &'a Budget,
    charged: usize,
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.budget.0.fetch_sub(self.charged, Relaxed);
    }
}

pub type Refusal = (StatusCode, &'static str);
const TOO_LARGE: Refusal = (
    StatusCode::PAYLOAD_TOO_LARGE,
    "the request is larger than classnet's limit of 20 MiB",
);
const BUSY: Refusal = (
    StatusCode::SERVICE_UNAVAILABLE,
    "classnet has too many bytes in flight; try again",
);
const TOO_SLOW: Refusal = (
    StatusCode::REQUEST_TIMEOUT,
    "the request took more than 10 s to arrive",
);
const BROKEN: Refusal = (StatusCode::BAD_REQUEST, "the request's body broke off");

impl Budget {
    /// Bytes count as they arrive, so a client that only announces many holds none.
    pub async fn read(&self, body: Body) -> Result<Held<'_>, Refusal> {
        let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        if announced > MAX_BODY {
            return Err(TOO_LARGE);
        }
        let mut held = Held {
            bytes: Bytes::new(),
            budget: self,
            charged: 0,
        };
        match tokio::time::timeout(READ_TIME, held.receive(body, announced)).await {
            Ok(bytes) => held.bytes = bytes?,
            Err(_) => return Err(TOO_SLOW),
        }
        Ok(held)
    }
}

impl Held<'_> {
    async fn receive(&mut self, mut body: Body, announced: usize) -> Result<Bytes, Refusal> {
        let mut blocks = Blocks::default();
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|_| BROKEN)?;
            let Ok(chunk) = frame.into_data() else {
                continue;
            };
            let earlier = self.charged;
            self.charge(chunk.len(), announced)?;
            // A body that comes in one piece needs no copy.
            if earlier == 0 && chunk.len() == announced {
                return Ok(chunk);
            }
            let expected = if earlier < announced {
                Some(announced - earlier)
            } else {
                None
            };
            blocks.push(&chunk, expected);
        }
        Ok(blocks.join())
    }

    fn charge(&mut self, bytes: usize, announced: usize) -> Result<(), Refusal> {
        self.charged += bytes;
        let in_flight = self.budget.0.fetch_add(bytes, Relaxed) + bytes;
        let ceiling = ceiling_for(self.charged.max(announced)).ok_or(TOO_LARGE)?;
        if in_flight > ceiling {
            return Err(BUSY);
        }
        Ok(())
    }
}

fn ceiling_for(size: usize) -> Option<usize> {
    for (largest, ceiling) in CEILINGS {
        if size <= largest {
            return Some(ceiling);
        }
    }
    None
}

/// A body as it arrives.
/// One growing buffer would leave the allocator with freed ones of every size.
#[derive(Default)]
struct Blocks(Vec<Vec<u8>>);

impl Blocks {
    const LARGEST: usize = 64 << 10;

    /// `expected` is how many announced bytes are still to come, with these.
    fn push(&mut self, mut chunk: &[u8], expected: Option<usize>) {
        let arrived = chunk.len();
        if let Some(last) = self.0.last_mut() {
            let (fits, rest) = chunk.split_at(chunk.len().min(last.capacity() - last.len()));
            last.extend_from_slice(fits);
            chunk = rest;
        }
        if chunk.is_empty() {
            return;
        }
        // Room for the usual request at once, but little for bytes that were only announced.
        let last_size = self.0.last().map_or(0, Vec::len);
        let mut room = (16 * arrived).max(2 * last_size).min(Self::LARGEST);
        if let Some(expected) = expected {
            let stored = arrived - chunk.len();
            room = room.min(expected.saturating_sub(stored));
        }
        let mut block = Vec::with_capacity(room.max(chunk.len()));
        block.extend_from_slice(chunk);
        self.0.push(block);
    }

    fn join(mut self) -> Bytes {
        if self.0.len() == 1 {
            return self.0.remove(0).into();
        }
        self.0.concat().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_is_whole_however_it_is_cut() {
        let mut random = fastrand::Rng::with_seed(1);
        let body: Vec<u8> = std::iter::repeat_with(|| random.u8(..))
            .take(700_000)
            .collect();
        for (size, is_announced) in
            itertools::iproduct!([1, 1000, 16 << 10, 300_000], [true, false])
        {
            let mut blocks = Blocks::default();
            for (number, chunk) in body.chunks(size).enumerate() {
                blocks.push(chunk, is_announced.then_some(body.len() - number * size));
            }
            assert!(
                blocks.0.len() < 30,
                "{} blocks for chunks of {size}",
                blocks.0.len()
            );
            assert!(blocks.join() == body, "chunks of {size}");
        }
    }
}
