//! A network between a client and a server on loopback, which can go silent.

#![allow(dead_code, reason = "each target uses a part")]

use std::{
    io::{self, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, AtomicIsize, AtomicU16, AtomicUsize, Ordering::SeqCst},
    },
    thread,
};

pub struct Proxy {
    port: u16,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    server_ports: Mutex<Vec<u16>>,
    connections: AtomicUsize,
    /// Each connection takes one. When none is left, it is accepted and never answered.
    budget: OnceLock<Arc<AtomicIsize>>,
    silent: AtomicBool,
    dropped: AtomicBool,
    /// A connection carries bytes only while this is what it was at the connection's start.
    generation: AtomicU16,
}

impl Proxy {
    pub fn to(server_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        proxy.lead_to(server_port);
        let state = proxy.state.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !state.dropped.load(SeqCst))
            {
                if state.budget.get().is_some_and(|left| left.fetch_sub(1, SeqCst) <= 0) {
                    thread::spawn(move || io::copy(&mut &client, &mut io::sink()));
                    continue;
                }
                let ports = state.server_ports.lock().unwrap().clone();
                let port = ports[state.connections.fetch_add(1, SeqCst) % ports.len()];
                let Ok(server) = TcpStream::connect(("127.0.0.1", port)) else { continue };
                let back = (server.try_clone().unwrap(), client.try_clone().unwrap());
                for (from, to) in [(client, server), back] {
                    let state = state.clone();
                    thread::spawn(move || carry(from, to, &state));
                }
            }
        });
        proxy
    }

    /// Each new connection leads to the next of these ports, as behind a load balancer.
    pub fn round_robin(server_ports: &[u16]) -> Self {
        let proxy = Self::to(0);
        *proxy.state.server_ports.lock().unwrap() = server_ports.into();
        proxy
    }

    /// It passes on only so many connections. The budget is negative once one has been held back.
    pub fn with_budget(self, budget: Arc<AtomicIsize>) -> Self {
        self.state.budget.set(budget).unwrap();
        self
    }

    /// How many it has accepted.
    pub fn connections(&self) -> usize {
        self.state.connections.load(SeqCst)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// For new connections, as after a fail-over.
    pub fn lead_to(&self, server_port: u16) {
        *self.state.server_ports.lock().unwrap() = [server_port].into();
    }

    /// A connection that loses bytes meanwhile never carries any again, and is never closed.
    pub fn set_silent(&self, silent: bool) {
        self.state.silent.store(silent, SeqCst);
    }

    /// The open connections go silent for good, as when a firewall forgets them. New ones work.
    pub fn cut_open_connections(&self) {
        self.state.generation.fetch_add(1, SeqCst);
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.state.dropped.store(true, SeqCst);
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn carry(mut from: TcpStream, mut to: TcpStream, state: &State) {
    let (silent, generation) = (&state.silent, state.generation.load(SeqCst));
    let (mut buffer, mut cut) = ([0; 8192], false);
    let _ = to.set_nodelay(true);
    while let Ok(count @ 1..) = from.read(&mut buffer) {
        cut |= silent.load(SeqCst) || state.generation.load(SeqCst) != generation;
        if !cut && to.write_all(&buffer[..count]).is_err() {
            break;
        }
    }
    if !cut && !silent.load(SeqCst) {
        let _ = to.shutdown(Shutdown::Write);
    }
}
