//! Reads what a request for IDs asks for.

use axum::{
    extract::Query,
    http::{HeaderMap, Uri, header::ACCEPT},
};
use snowmint::Config;

use super::{batch::Form, limits, refusal::Refusal};

pub fn parameters(uri: &Uri) -> Vec<(String, String)> {
    // Any query can be read as pairs of texts.
    Query::try_from_uri(uri).map_or(Vec::new(), |Query(pairs)| pairs)
}

/// Refuses a parameter whose sender expects it to change the IDs. Others are ignored, since clients
/// add some to get past caches.
fn refuse_settings(pairs: &[(String, String)]) -> Result<(), Refusal> {
    for (name, _) in pairs {
        let name = name.trim().to_ascii_lowercase().replace('-', "_");
        let advice = match &*name {
            "n" => "/id gives one ID, so ask for several as in /ids?n=100",
            "format" => "IDs come as decimal text, and /decode/ID gives the other forms",
            _ if Config::names().any(|setting| setting == name) => {
                "it is a setting of the whole service, so give it to `snowmint serve`"
            }
            _ => continue,
        };
        return Err(Refusal::BadRequest(format!("a request cannot choose `{name}`; {advice}")));
    }
    Ok(())
}

/// Checks the query of a request for one ID.
pub fn one(uri: &Uri) -> Result<(), Refusal> {
    if uri.query().is_some() { refuse_settings(&parameters(uri)) } else { Ok(()) }
}

/// The `n` of a request for a batch.
pub fn count(uri: &Uri) -> Result<usize, Refusal> {
    let (pairs, others): (Vec<_>, Vec<_>) =
        parameters(uri).into_iter().partition(|(name, _)| name.eq_ignore_ascii_case("n"));
    refuse_settings(&others)?;
    match &pairs[..] {
        [(_, text)] => text.trim().parse().ok().filter(|n| (1..=limits::BATCH).contains(n)),
        _ => None,
    }
    .ok_or(Refusal::BadCount)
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
