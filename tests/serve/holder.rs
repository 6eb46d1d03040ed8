//! A client of `/grants`, written from `docs/grants.md`. It mints nothing, and keeps every grant, from
//! which a test can tell what it could have minted, and when it could not.

use std::{
    net::SocketAddr,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread::sleep,
    time::{Duration, UNIX_EPOCH},
};

use crate::{
    http::{Client, Reply},
    service::Service,
};

/// For a layout whose ticks are milliseconds. Its times are Unix times.
#[derive(Clone, Debug)]
pub struct Grant {
    pub node: u64,
    pub floor: u64,
    pub ceiling: u64,
    pub receipt: String,
    pub epoch: u64,
    /// `None` from the last release.
    pub renew_ms: Option<u64>,
    pub arrival: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Holder {
    name: String,
    attempts: Vec<String>,
    pub grants: Vec<Grant>,
}

pub fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_millis() as u64
}

/// The first line of a request, which is all that a client of the last release sends.
pub fn request(last: Option<&Grant>) -> String {
    let receipt = last.map_or(String::new(), |last| format!("&receipt={}", last.receipt));
    format!("POST /grants?now={}{receipt}", now())
}

/// No tick of a node is in two of the grants.
#[track_caller]
pub fn assert_apart<'a>(grants: impl IntoIterator<Item = &'a Grant>) {
    let mut grants = Vec::from_iter(grants.into_iter().filter(|it| it.floor < it.ceiling));
    grants.sort_by_key(|grant| (grant.node, grant.floor));
    for [a, b] in grants.windows(2).map(|pair| [pair[0], pair[1]]) {
        assert!(a.node != b.node || a.ceiling <= b.floor, "{a:?} overlaps {b:?}");
    }
}

impl Grant {
    #[track_caller]
    pub fn of(reply: &Reply) -> Self {
        assert!(reply.status == 200 && reply.headers["cache-control"] == "no-store", "{reply:?}");
        let json = reply.json();
        let number = |name: &str| json[name].as_str().unwrap().parse::<u64>().unwrap();
        let epoch = json["epoch_ms"].as_u64().unwrap();
        Self {
            node: number("node"),
            floor: epoch + number("floor"),
            ceiling: epoch + number("ceiling"),
            receipt: json["receipt"].as_str().unwrap().into(),
            epoch,
            renew_ms: json["renew_ms"].as_u64(),
            arrival: now(),
        }
    }

    pub fn extends(&self, last: &Self) -> bool {
        (self.node, self.floor) == (last.node, last.ceiling)
    }
}

impl Holder {
    /// `name` is already percent-encoded.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// A client that is past its first, short grant.
    pub fn settled(name: &str, service: &Service) -> Self {
        let mut holder = Self::named(name);
        holder.renew(service);
        holder.renew(service);
        holder
    }

    pub fn grant(&self) -> &Grant {
        self.grants.last().expect("the client has had no grant")
    }

    /// Sends a request for a grant, and does not look at the answer.
    pub fn send(&mut self, connection: Client) -> Client {
        self.send_line(connection, &request(self.grants.last()))
    }

    fn send_line(&mut self, connection: Client, line: &str) -> Client {
        self.attempts.push(format!("{:016x}", fastrand::u64(..)));
        if self.attempts.len() > 16 {
            self.attempts.remove(1);
        }
        let name = format!("Snowmint-Client: {}", self.name);
        connection.send(line, &[&name, &format!("Snowmint-Attempts: {}", self.attempts.join(","))])
    }

    /// Whether the reply is a grant.
    pub fn take(&mut self, reply: &Reply) -> bool {
        if reply.status == 200 {
            self.grants.push(Grant::of(reply));
            self.attempts.clear();
        }
        reply.status == 200
    }

    pub fn ask(&mut self, service: &Service) -> Reply {
        let reply = self.send(service.connect()).reply();
        self.take(&reply);
        reply
    }

    /// Asks until it has a new grant, for up to a minute.
    #[track_caller]
    pub fn renew(&mut self, service: &Service) -> Grant {
        let deadline = now() + 60_000;
        loop {
            let reply = self.ask(service);
            if reply.status == 200 {
                return self.grant().clone();
            }
            assert!(reply.status == 503 && now() < deadline, "{reply:?}");
            sleep(Duration::from_millis(50));
        }
    }

    /// Gives the node back, as a client that has minted until now.
    pub fn release(&mut self, address: SocketAddr) -> Reply {
        let end = now();
        self.grants.iter_mut().for_each(|grant| grant.ceiling = grant.ceiling.min(end));
        let (receipt, last) = (&self.grant().receipt, end - self.grant().epoch);
        let line = format!("DELETE /grants?now={}&receipt={receipt}&last={last}", now());
        self.send_line(Client::connect(address), &line).head()
    }

    /// Renews on time, and backs off after a failure, until `stop` is set. Each request goes to the
    /// next of `copies`. With only one, the connection is kept for as long as the service allows.
    pub fn run(&mut self, copies: &[SocketAddr], stop: &AtomicBool) {
        let (mut kept, mut back_off) = (None, 100);
        for address in copies.iter().cycle() {
            let mut connection = self.send(kept.unwrap_or_else(|| Client::connect(*address)));
            let reply = connection.try_reply();
            let is_open = reply.as_ref().is_some_and(|it| !it.headers.contains_key("connection"));
            kept = Some(connection).filter(|_| is_open && copies.len() == 1);
            let pause = if reply.is_some_and(|reply| self.take(&reply)) {
                back_off = 100;
                let left = self.grant().ceiling.saturating_sub(now());
                self.grant().renew_ms.unwrap_or((left / 3).min(5000))
            } else {
                back_off = (2 * back_off).min(1000);
                fastrand::u64(back_off / 2..back_off)
            };
            let end = now() + pause;
            while !stop.load(Relaxed) && now() < end {
                sleep(Duration::from_millis(end.saturating_sub(now()).min(500)));
            }
            if stop.load(Relaxed) {
                return;
            }
        }
    }

    /// The milliseconds from the first grant until `end` in which a call would have failed.
    pub fn time_without_grant(&self, end: u64) -> u64 {
        let next_arrivals = self.grants.iter().skip(1).map(|grant| grant.arrival).chain([end]);
        let gap = |(grant, next): (&Grant, u64)| {
            next.min(end).saturating_sub(grant.ceiling.max(grant.arrival))
        };
        self.grants.iter().zip(next_arrivals).map(gap).sum()
    }

    /// How far, at most, a grant that began a new range has put the client's IDs ahead of the clock.
    pub fn lead_ms(&self) -> u64 {
        let later = self.grants.windows(2).filter(|pair| !pair[1].extends(&pair[0]));
        let starts = self.grants.first().into_iter().chain(later.map(|pair| &pair[1]));
        starts.map(|grant| grant.floor.saturating_sub(grant.arrival)).max().unwrap_or(0)
    }
}
