//! The sockets of a cluster, as timely uses them.
//!
//! timely panics when a socket fails or ends without its goodbye, so it is never shown either. The pulse says when a
//! peer is gone.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, TcpStream},
};

use timely::communication::{
    Allocator, Hooks,
    allocator::{
        ProcessBuilder, Thread,
        zero_copy::{initialize::initialize_networking_from_sockets, stream::Stream},
    },
};

/// `sockets` has one for each process, and a gap at this one.
pub(super) fn allocator(sockets: Vec<Option<TcpStream>>, process: usize) -> io::Result<Allocator> {
    if sockets.len() < 2 {
        return Ok(Allocator::Thread(Thread::default()));
    }
    let wires = sockets.into_iter().map(|socket| socket.map(Wire)).collect();
    let hooks = Hooks::default();
    let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
    let (mut builders, threads) = initialize_networking_from_sockets(local, wires, process, 1, hooks)?;
    // Dropping it would wait for the reading threads, which end only with the process.
    std::mem::forget(threads);
    Ok(Allocator::Tcp(builders.remove(0).build()))
}

struct Wire(TcpStream);

impl Read for Wire {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Ok(count @ 1..) => return Ok(count),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => std::thread::park(),
            }
        }
    }
}

impl Write for Wire {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _ = self.0.write_all(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Wire {
    fn try_clone(&self) -> io::Result<Self> {
        self.0.try_clone().map(Self)
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.0.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        // The peer may have closed it already.
        let _ = self.0.shutdown(how);
        Ok(())
    }
}
