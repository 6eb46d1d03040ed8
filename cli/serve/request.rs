//! Reads what a request for IDs or for a grant asks for.

use axum::{
    extract::Query,
    http::{HeaderMap, Uri, header::ACCEPT},
};

use super::{batch::Form, limits, refusal::Refusal};

/// The query's `n`. Other parameters are ignored, since clients add some to get past caches.
pub fn count(uri: &Uri) -> Result<usize, Refusal> {
    let Query(mut pairs) =
        Query::<Vec<(String, String)>>::try_from_uri(uri).map_err(|_| Refusal::BadCount)?;
    pairs.retain(|(name, _)| name == "n");
    match &pairs[..] {
        [(_, text)] => text.trim().parse().ok().filter(|n| (1..=limits::BATCH).contains(n)),
        _ => None,
    }
    .ok_or(Refusal::BadCount)
}

pub struct GrantQuery {
    /// The client's clock, in Unix ms.
    pub now: u64,
    pub receipt: Option<String>,
}

/// Any other parameter is refused. A misspelt `receipt` would take a new node at each request.
pub fn grant_query(uri: &Uri) -> Result<GrantQuery, Refusal> {
    let read = || {
        let Query(mut pairs) = Query::<Vec<(String, String)>>::try_from_uri(uri).ok()?;
        let mut take = |wanted| {
            let index = pairs.iter().position(|(name, _)| name == wanted)?;
            Some(pairs.swap_remove(index).1.trim().to_owned())
        };
        let query = GrantQuery { now: take("now")?.parse().ok()?, receipt: take("receipt") };
        pairs.is_empty().then_some(query)
    };
    read().ok_or_else(|| {
        Refusal::BadRequest(
            "give now, which is the client's clock in whole Unix milliseconds, and after the first \
             grant its receipt, each once and nothing else, as in /grants?now=1767225600000"
                .into(),
        )
    })
}

/// The form that `Accept` gives the greater weight, or names first. Lines, if it names neither.
pub fn form(headers: &HeaderMap) -> Form {
    let values = headers.get_all(ACCEPT).iter().filter_map(|value| value.to_str().ok());
    let mut best = (Form::Lines, 0.0);
    for (form, weight) in values.flat_map(|value| value.split(',')).filter_map(weighted_form) {
        if weight > best.1 {
            best = (form, weight);
        }
    }
    best.0
}

/// Reads an item such as `application/json;q=0.8`.
fn weighted_form(item: &str) -> Option<(Form, f32)> {
    let item = item.to_ascii_lowercase();
    let mut parts = item.split(';').map(str::trim);
    let form = match parts.next()? {
        "application/json" => Form::Json,
        "text/plain" => Form::Lines,
        _ => return None,
    };
    let weight = parts.find_map(|part| part.strip_prefix("q="));
    Some((form, weight.unwrap_or("1").parse().ok()?))
}
