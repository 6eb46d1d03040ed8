//! The routes. `openapi.json` describes them, and changes when they do.

use std::sync::Arc;

use axum::{
    Router,
    body::{Body, HttpBody},
    extract::{Path, Request, State},
    http::{
        HeaderValue, Method, StatusCode,
        header::{CACHE_CONTROL, CONNECTION, CONTENT_TYPE, RETRY_AFTER},
    },
    middleware,
    response::{IntoResponse, Response},
    routing::{any, get},
};
use metrics::{Counter, counter, describe_counter};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use snowmint::{Generator, clock::AnyClock, grants::ClientLeases};

use super::{
    batch::{self, Form, Memory},
    grants::Grants,
    limits,
    minter::Minter,
    open::OpenConnections,
    readiness::Readiness,
    refusal::Refusal,
    request,
    token::Tokens,
};
use crate::{
    decode::output::{Output, Style},
    format::Format,
};

const TEXT: HeaderValue = HeaderValue::from_static("text/plain; charset=utf-8");
const JSON: HeaderValue = HeaderValue::from_static("application/json");
const PROMETHEUS: HeaderValue =
    HeaderValue::from_static("text/plain; version=0.0.4; charset=utf-8");
const BAD_TOKENS: &str = "snowmint_bad_tokens_total";
const NO_STORE: HeaderValue = HeaderValue::from_static("no-store");

struct Service {
    minter: Minter,
    memory: Memory,
    /// `None` if there are no nodes for clients.
    grants: Option<Grants>,
    tokens: Option<Tokens>,
    bad_tokens: Counter,
    open: OpenConnections,
    metrics: PrometheusHandle,
}

type Shared = State<Arc<Service>>;

pub struct Routes {
    pub all: Router,
    /// The routes that watch the service, which answer even when it is full.
    pub probes: Router,
    pub open: OpenConnections,
}

impl Routes {
    pub fn new(
        ids: Generator<AnyClock>,
        leases: Option<ClientLeases>,
        tokens: Option<Tokens>,
    ) -> crate::Result<Self> {
        // A metric that is made before this has no recorder.
        let metrics_handle = PrometheusBuilder::new().install_recorder()?;
        describe_counter!(BAD_TOKENS, "Requests whose token was missing or wrong");
        let open = OpenConnections::default();
        let service = Arc::new(Service {
            minter: Minter::new(ids),
            memory: Memory::default(),
            grants: leases.map(Grants::new),
            tokens,
            bad_tokens: counter!(BAD_TOKENS),
            open: open.clone(),
            metrics: metrics_handle,
        });
        let probes = Router::new()
            .route("/live", get(async || ()))
            .route("/ready", get(ready))
            .route("/metrics", get(metrics));
        let all = probes
            .clone()
            .route("/id", any(one_id))
            .route("/ids", any(many_ids))
            .route("/grants", any(grant))
            .route("/decode/{id}", get(decode))
            .route("/openapi.json", get(async || uncached(JSON, include_str!("openapi.json"))))
            .fallback(async || Refusal::NoRoute)
            .layer(middleware::map_request(refuse_large_body));
        Ok(Self { all: all.with_state(service.clone()), probes: probes.with_state(service), open })
    }
}

/// No route reads a body. If an unread one has not all arrived, hyper closes the connection after
/// the reply, which covers a body that is slow or does not state its length.
async fn refuse_large_body(request: Request) -> Result<Request, Refusal> {
    let is_large = request.body().size_hint().lower() > limits::REQUEST_BYTES as u64;
    if is_large { Err(Refusal::LargeBody) } else { Ok(request) }
}

impl Service {
    /// Whether the request may have IDs. axum's `get` would also run for `HEAD`, and so mint IDs
    /// only to throw them away.
    fn admit(&self, request: &Request) -> Result<(), Refusal> {
        if !matches!(*request.method(), Method::GET | Method::POST) {
            return Err(Refusal::WrongMethod { allowed: "GET, POST" });
        }
        self.check_token(request)
    }

    fn check_token(&self, request: &Request) -> Result<(), Refusal> {
        if self.trusts(request) {
            return Ok(());
        }
        self.bad_tokens.increment(1);
        Err(Refusal::NoToken)
    }

    fn trusts(&self, request: &Request) -> bool {
        self.tokens.as_ref().is_none_or(|tokens| tokens.accept(request.headers()))
    }
}

async fn one_id(State(service): Shared, request: Request) -> Result<Response, Refusal> {
    service.admit(&request)?;
    request::one(request.uri())?;
    let id = service.minter.one().await?;
    Ok(match request::form(request.headers()) {
        Form::Lines => uncached(TEXT, itoa::Buffer::new().format(id.get()).to_owned()),
        // Bare digits are JSON too, and a client that parsed them would round the ID.
        Form::Json => uncached(JSON, format!("\"{id}\"")),
    })
}

async fn many_ids(State(service): Shared, request: Request) -> Result<Response, Refusal> {
    service.admit(&request)?;
    let (count, form) = (request::count(request.uri())?, request::form(request.headers()));
    let text = batch::mint(&service.minter, &service.memory, count, form).await?;
    let content_type = match form {
        Form::Lines => TEXT,
        Form::Json => JSON,
    };
    Ok(uncached(content_type, text))
}

async fn grant(State(service): Shared, request: Request) -> Response {
    let mut reply = renew_or_release(&service, request).await.into_response();
    if service.open.is_crowded() {
        reply.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    reply
}

/// Never `GET`, because a cache that kept a grant would give one range to two clients.
async fn renew_or_release(service: &Service, request: Request) -> Result<Response, Refusal> {
    if !matches!(*request.method(), Method::POST | Method::DELETE) {
        return Err(Refusal::WrongMethod { allowed: "POST, DELETE" });
    }
    service.check_token(&request)?;
    let grants = service.grants.as_ref().ok_or(Refusal::NoGrants)?;
    let (head, _) = request.into_parts();
    if head.method == Method::DELETE {
        grants.release(&head.uri, &head.headers).await?;
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    Ok(uncached(JSON, grants.renew(&head.uri, &head.headers).await?.to_string()))
}

async fn decode(State(service): Shared, Path(text): Path<String>) -> Result<Response, Refusal> {
    let layout = service.minter.generator().layout();
    let id = Format::Decimal.read(&text).map_err(|error| Refusal::BadRequest(error.to_string()))?;
    let parts = layout.decode(id).map_err(|error| Refusal::BadRequest(error.to_string()))?;
    let mut json = Vec::new();
    Output::new(layout, Style::Json, &mut json).print(id, &parts).expect("a Vec takes any write");
    Ok(uncached(JSON, json))
}

async fn ready(State(service): Shared, request: Request) -> Response {
    let readiness = Readiness::new(service.minter.generator().health(), service.grants.as_ref());
    let body = if service.trusts(&request) { readiness.in_full() } else { readiness.in_brief() };
    let reply = uncached(JSON, body.to_string());
    if readiness.is_ready() {
        return reply;
    }
    (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "1")], reply).into_response()
}

async fn metrics(State(service): Shared) -> Response {
    service.minter.generator().health().record_metrics();
    service.grants.iter().for_each(Grants::record_metrics);
    uncached(PROMETHEUS, service.metrics.render())
}

/// A cache that kept a reply would repeat its IDs.
fn uncached(content_type: HeaderValue, body: impl Into<Body>) -> Response {
    let mut reply = Response::new(body.into());
    reply.headers_mut().insert(CONTENT_TYPE, content_type);
    reply.headers_mut().insert(CACHE_CONTROL, NO_STORE);
    reply
}
