//! Long-lived sessions that each hold a thread, blocked on Redis's `MONITOR` feed.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpStream};

use workcrew::prelude::*;

/// A session would wait for ever in a queue, so there is none: past `max_sessions`, opening one fails at once.
pub fn session_pool(max_sessions: usize) -> Result<ThreadPool, BuildError> {
    ThreadPool::builder()
        .core_threads(0)
        .max_threads(max_sessions)
        .queue(Queue::Handoff)
        .name("monitor")
        .build()
}

/// One `MONITOR` connection, and the task that reads it.
pub struct Session(Handle<()>);

impl Session {
    /// Returns once the server is reporting. From then on, `show` gets each command that the server runs.
    pub fn open(
        pool: &ThreadPool,
        address: &str,
        mut show: impl FnMut(&str) + Send + 'static,
    ) -> Result<Self, TaskError> {
        let address = address.to_owned();
        let (started, monitoring) = Promise::new();
        let task = pool.submit_fallible(move || -> io::Result<()> {
            let mut socket = TcpStream::connect(&address)?;
            // A blocked read cannot look at a flag, so cancelling closes the socket under it.
            let closer = socket.try_clone()?;
            let _guard = current::on_cancel(move || drop(closer.shutdown(Shutdown::Both)));

            socket.write_all(b"MONITOR\r\n")?;
            for line in BufReader::new(socket).lines() {
                let line = line?;
                match line.strip_prefix('+') {
                    Some("OK") => drop(started.complete(())),
                    Some(command) => show(command),
                    None => return Err(io::Error::other(format!("the server answered {line}"))),
                }
            }
            Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the server closed the connection"))
        })?;
        // If the task ends first, the promise is dropped and the task's handle has the reason.
        match monitoring.get() {
            Ok(()) => Ok(Self(task)),
            Err(abandoned) => Err(task.get().err().unwrap_or(abandoned)),
        }
    }

    /// Closes the socket and waits until the task has left its thread. It fails if the feed broke earlier.
    pub fn close(self) -> Result<(), TaskError> {
        let canceller = self.0.canceller();
        if canceller.cancel() { canceller.exited().get() } else { self.0.get() }
    }
}
