//! The `redis_monitor` example's sessions, against a redis-server of the test's own.

#[path = "../../../../core/examples/redis_monitor/sessions.rs"]
mod sessions;

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use macro_rules_attribute::apply;
use sessions::{Session, session_pool};
use workcrew::prelude::*;
use workcrew_tests::{Log, contract, eventually};

struct Redis {
    server: Child,
    address: String,
}

impl Redis {
    fn start(options: &[&str]) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let server = Command::new("redis-server")
            .args(["--bind", "127.0.0.1", "--port", &address.port().to_string(), "--save", ""])
            .args(options)
            .stdout(Stdio::piped())
            .spawn()
            .expect("redis-server is on PATH");
        let mut redis = Self { server, address: address.to_string() };
        // Only its own word shows that the port is this server's.
        let mut log = BufReader::new(redis.server.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        assert!(log.any(|line| line.contains("Ready to accept connections")), "redis-server did not start");
        redis
    }

    /// Runs one command on a connection of its own, and gives the lines of the answer.
    fn ask(&self, command: &str) -> Vec<String> {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        socket.write_all(format!("{command}\r\nQUIT\r\n").as_bytes()).unwrap();
        BufReader::new(socket).lines().map(Result::unwrap).collect()
    }

    fn monitors(&self) -> usize {
        self.ask("CLIENT LIST").iter().filter(|client| client.contains("cmd=monitor")).count()
    }

    fn stop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The pool comes first, so that a failing test stops the server, and with it the sessions, before it waits.
fn set_up(max_sessions: usize, options: &[&str]) -> (ThreadPool, Redis) {
    (session_pool(max_sessions).unwrap(), Redis::start(options))
}

#[apply(contract)]
fn each_session_sees_the_servers_commands_on_a_named_thread() {
    let ((pool, redis), log) = (set_up(2, &[]), Log::default());
    let sessions = [log.clone(), log.clone()].map(|log| {
        Session::open(&pool, &redis.address, move |command| {
            if command.ends_with(r#""SET" "order" "42""#) {
                log.push(current::thread_name().unwrap());
            }
        })
    });
    redis.ask("SET order 42");
    let mut threads = log.wait_for(2);
    threads.sort();
    assert_eq!(threads, ["monitor-1", "monitor-2"]);
    for session in sessions {
        session?.close()?;
    }
}

#[apply(contract)]
fn closing_a_session_closes_its_socket_and_frees_its_thread() {
    let (pool, redis) = set_up(1, &[]);
    let open = || Session::open(&pool, &redis.address, |_| ());
    let first = open()?;
    assert_eq!(open().err(), Some(TaskError::Rejected(RejectReason::QueueFull)));
    assert_eq!(redis.monitors(), 1);

    first.close()?;
    eventually(|| redis.monitors() == 0 && pool.stats().idle == 1);
    open()?.close()?;
    assert_eq!(pool.stats().largest, 1);
}

#[apply(contract)]
fn a_refusal_from_the_server_fails_the_opening() {
    let (pool, redis) = set_up(1, &["--requirepass", "test"]);
    let error = Session::open(&pool, &redis.address, |_| ()).err().unwrap();
    assert!(error.to_string().contains("NOAUTH"), "{error}");
}

#[apply(contract)]
fn a_feed_that_broke_is_reported_by_close() {
    let (pool, mut redis) = set_up(1, &[]);
    let session = Session::open(&pool, &redis.address, |_| ())?;
    redis.stop();
    // A task counts as completed just before its handle settles, and its worker is idle only afterwards.
    eventually(|| pool.stats().idle == 1);
    assert!(matches!(session.close(), Err(TaskError::Failed(_))));
}
