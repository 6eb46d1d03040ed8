//! The replies to requests that the service does not grant.

use std::time::Duration;

use axum::{
    http::{
        StatusCode,
        header::{ALLOW, CACHE_CONTROL, RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
};

use super::limits;

/// No message repeats the request, which may hold a token in the wrong place.
pub enum Refusal {
    BadCount,
    BadRequest(String),
    NoToken,
    NoRoute,
    WrongMethod { allowed: &'static str },
    NoGrants,
    LargeBody,
    Unavailable { cause: String, retry_in: Duration },
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, header, cause) = match self {
            Self::BadCount => (
                StatusCode::BAD_REQUEST,
                None,
                format!("give n once, as a number from 1 to {}, as in /ids?n=100", limits::BATCH),
            ),
            Self::BadRequest(cause) => (StatusCode::BAD_REQUEST, None, cause),
            Self::NoToken => (
                StatusCode::UNAUTHORIZED,
                Some([(WWW_AUTHENTICATE, "Bearer".into())]),
                "the token is missing or wrong; send `Authorization: Bearer TOKEN`".into(),
            ),
            Self::NoRoute => (
                StatusCode::NOT_FOUND,
                None,
                "there is no such route; try /id, /ids?n=100 or /openapi.json".into(),
            ),
            Self::WrongMethod { allowed } => (
                StatusCode::METHOD_NOT_ALLOWED,
                Some([(ALLOW, allowed.into())]),
                format!("ask with {}", allowed.replace(", ", " or ")),
            ),
            Self::NoGrants => (
                StatusCode::NOT_IMPLEMENTED,
                None,
                "this service has only its own node, so it gives no grants; start it with a store and a range of nodes".into(),
            ),
            Self::LargeBody => (
                StatusCode::PAYLOAD_TOO_LARGE,
                None,
                format!("the body is over {} bytes, and no route needs one", limits::REQUEST_BYTES),
            ),
            Self::Unavailable { cause, retry_in } => {
                let seconds = retry_in.as_millis().div_ceil(1000).max(1);
                (StatusCode::SERVICE_UNAVAILABLE, Some([(RETRY_AFTER, seconds.to_string())]), cause)
            }
        };
        (status, [(CACHE_CONTROL, "no-store")], header, cause + "\n").into_response()
    }
}
