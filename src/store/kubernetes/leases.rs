//! Keeps each entry in the annotations of a Lease object.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use http::{Method, Request, StatusCode, header};
use jiff::fmt::rfc2822::DateTimeParser;
use k8s_openapi::{
    List,
    api::coordination::v1::Lease,
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, Status},
    serde::de::DeserializeOwned,
};

use super::{Cluster, plugin, transport};
use crate::{
    clock::{Clock, SystemClock},
    layout::UnixMs,
    store::{
        KeyValue,
        StoreErrorKind::{Config, Denied},
        StoreResult,
        key_value::{Entry, Keys, Reading, Swap},
        remote::{Failure, Runtime},
    },
};

const KEY: &str = "snowmint/key";
const VALUE: &str = "snowmint/value";
/// A label, by which the Leases of one prefix are listed.
const GROUP: &str = "snowmint/group";

/// A plugin's credentials are replaced this long before they expire.
const MARGIN_MS: u64 = 60_000;

pub(crate) struct Api {
    client: kube_client::Client,
    /// The path of the namespace's Leases.
    leases: String,
    /// When the credentials from a login plugin expire.
    expiry: Option<UnixMs>,
    has_answered: bool,
}

impl KeyValue for Cluster {
    type Connection = (Api, Runtime);

    fn connect(&self, deadline: Instant) -> StoreResult<(Api, Runtime)> {
        let runtime = Runtime::new(self)?;
        let slow = Failure::unavailable("the kubeconfig's login plugin took too long");
        let (client, expiry) = runtime.run(self, deadline, slow, async {
            let mut config = self.config().await?;
            let expiry = plugin::log_in(&mut config.auth_info).await?;
            Ok((transport::client(config).await?, expiry))
        })?;
        let leases = format!("/apis/coordination.k8s.io/v1/namespaces/{}/leases", self.namespace);
        Ok((Api { client, leases, expiry, has_answered: false }, runtime))
    }

    fn read(
        &self,
        to: &mut (Api, Runtime),
        keys: Keys<'_>,
        deadline: Instant,
    ) -> StoreResult<Reading> {
        if to.0.expiry.is_some_and(|expiry| expiry.0 < SystemClock::new().unix_ms() + MARGIN_MS) {
            *to = self.connect(deadline)?;
        }
        let (api, runtime) = to;
        runtime.run(self, deadline, Failure::no_answer(api.has_answered), api.read(keys))
    }

    fn swap(
        &self,
        (api, runtime): &mut (Api, Runtime),
        swap: Swap<'_>,
        deadline: Instant,
    ) -> StoreResult<bool> {
        runtime.run(self, deadline, Failure::no_answer(api.has_answered), api.swap(swap))
    }
}

impl Api {
    async fn read(&mut self, keys: Keys<'_>) -> Result<Reading, Failure> {
        let path = match keys {
            Keys::One(key) => format!("/{}", name(key)),
            Keys::Prefix(prefix) => format!("?labelSelector={GROUP}%3D{}", group(prefix)),
        };
        let answer = self.send(Method::GET, &path, Vec::new()).await?;
        let entries = match (keys, answer.status) {
            (Keys::One(key), StatusCode::OK) => Vec::from([entry(answer.json()?, key)]),
            (Keys::One(_), StatusCode::NOT_FOUND) => Vec::new(),
            (Keys::Prefix(_), StatusCode::OK) => {
                let leases = answer.json::<List<Lease>>()?.items.into_iter();
                leases.map(|lease| entry(lease, "")).filter(|it| keys.contains(&it.key)).collect()
            }
            _ => return Err(answer.refusal()),
        };
        let mut reading = Reading::new(entries);
        // The server gives only whole seconds. This host's clock supplies the rest, if it agrees.
        reading.unix_ms = answer.date_ms.map(|ms| SystemClock::new().unix_ms().clamp(ms, ms + 999));
        Ok(reading)
    }

    async fn swap(&mut self, swap: Swap<'_>) -> Result<bool, Failure> {
        let prefix = swap.key.trim_end_matches(|letter| letter != '/');
        let map = |pairs: [(&str, &str); 2]| {
            Some(BTreeMap::from(pairs.map(|(name, text)| (name.to_string(), text.to_string()))))
        };
        let mut metadata = ObjectMeta {
            name: Some(name(swap.key)),
            labels: map([("app.kubernetes.io/managed-by", "snowmint"), (GROUP, &group(prefix))]),
            annotations: map([(KEY, swap.key), (VALUE, swap.value)]),
            ..ObjectMeta::default()
        };
        let (method, path) = match swap.expected.map(|version| version.split_once(' ')) {
            None => (Method::POST, String::new()),
            Some(None) => return Ok(false),
            // Without the uid, an update of a Lease that has been deleted would make it again.
            Some(Some((uid, version))) => {
                (metadata.uid, metadata.resource_version) =
                    (Some(uid.into()), Some(version.into()));
                (Method::PUT, format!("/{}", name(swap.key)))
            }
        };
        let body = serde_json::to_vec(&Lease { metadata, spec: None });
        let body = body.map_err(|error| Failure::of_transport(&error))?;
        let answer = self.send(method, &path, body).await?;
        match answer.status {
            StatusCode::OK | StatusCode::CREATED => Ok(true),
            StatusCode::CONFLICT => Ok(false),
            _ => Err(answer.refusal()),
        }
    }

    async fn send(&mut self, method: Method, path: &str, body: Vec<u8>) -> Result<Answer, Failure> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.leases))
            .header(header::CONTENT_TYPE, "application/json")
            .header(header::USER_AGENT, "snowmint")
            .body(body.into())
            .map_err(|error| Failure::of_transport(&error))?;
        let (head, body) = self.client.send(request).await?.into_parts();
        let date = head.headers.get(header::DATE);
        let date = date.and_then(|date| DateTimeParser::new().parse_timestamp(date).ok());
        let date_ms = date.and_then(|date| date.as_millisecond().try_into().ok());
        let seconds = head.headers.get(header::RETRY_AFTER).and_then(|it| it.to_str().ok());
        let pause = Duration::from_secs(seconds.and_then(|it| it.parse().ok()).unwrap_or(0));
        let body = body.collect_bytes().await?.into();
        self.has_answered = true;
        Ok(Answer { status: head.status, date_ms, pause, body })
    }
}

struct Answer {
    status: StatusCode,
    date_ms: Option<u64>,
    /// From `Retry-After`, or zero.
    pause: Duration,
    body: Vec<u8>,
}

impl Answer {
    fn json<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_slice(&self.body).map_err(|error| {
            Failure::unavailable(format!("its answer is not that of an API server: {error}"))
        })
    }

    fn refusal(&self) -> Failure {
        let message = self.json::<Status>().ok().and_then(|status| status.message);
        let cause = message.unwrap_or_else(|| self.status.to_string());
        let advise = |kind, remedy| Failure::new(kind, format!("{cause}; {remedy}"));
        match self.status.as_u16() {
            401 => advise(Denied, "the token or the certificate was not accepted"),
            403 => advise(Denied, "it needs a Role with get, list, create and update on leases"),
            404 => advise(Config, "create the namespace, or correct its name in the URL"),
            _ if self.status == 429 || !self.pause.is_zero() => {
                Failure::unavailable(cause).retry_after(self.pause)
            }
            500.. => Failure::unavailable(cause).into_transient(),
            _ => Failure::unavailable(cause),
        }
    }
}

/// Two keys never get one name, because a node's key ends in its number, which has no `-`.
fn name(key: &str) -> String {
    format!("snowmint-{}", key.replace('/', "-"))
}

/// A label is too short for the prefix itself. Prefixes that share a checksum are only listed together.
fn group(prefix: &str) -> String {
    format!("{:08x}", crc32fast::hash(prefix.as_bytes()))
}

/// A Lease that has lost its annotations gets `default_key` and an empty value, which reads as damage.
fn entry(lease: Lease, default_key: &str) -> Entry {
    let ObjectMeta { uid, resource_version, annotations, .. } = lease.metadata;
    let mut annotations = annotations.unwrap_or_default();
    let version = [uid, resource_version].map(Option::unwrap_or_default).join(" ");
    let key = annotations.remove(KEY).unwrap_or_else(|| default_key.into());
    Entry::new(key, annotations.remove(VALUE).unwrap_or_default(), version)
}
