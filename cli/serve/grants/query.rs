//! Reads the parameters and the headers of a request to `/grants`. The library checks their values.

use axum::http::{HeaderMap, Uri};
use percent_encoding::percent_decode;

use crate::serve::request::parameters;

pub struct Query {
    /// The client's clock, in Unix ms.
    pub now: u64,
    pub receipt: Option<String>,
    pub name: Option<String>,
    pub attempts: Option<String>,
}

type Pairs = Vec<(String, String)>;

pub fn renewal(uri: &Uri, headers: &HeaderMap) -> Result<Query, String> {
    const ADVICE: &str = "give now, which is the client's clock in whole Unix milliseconds, and after \
        the first grant its receipt, each once and nothing else, as in /grants?now=1767225600000";
    read(parameters(uri), headers, ADVICE)
}

/// The query, and the last tick that the client has minted in.
pub fn release(uri: &Uri, headers: &HeaderMap) -> Result<(Query, u64), String> {
    const ADVICE: &str = "give now, which is the client's clock in whole Unix milliseconds, the \
        receipt, and last, which is the highest tick minted in or 0, each once and nothing else";
    let mut pairs = parameters(uri);
    let last = take(&mut pairs, "last").and_then(|last| last.parse().ok()).ok_or(ADVICE)?;
    let query = read(pairs, headers, ADVICE)?;
    if query.receipt.is_some() { Ok((query, last)) } else { Err(ADVICE.into()) }
}

fn read(mut pairs: Pairs, headers: &HeaderMap, advice: &str) -> Result<Query, String> {
    let now = take(&mut pairs, "now").and_then(|now| now.parse().ok()).ok_or(advice)?;
    let receipt = take(&mut pairs, "receipt");
    // A misspelt `receipt` would take a new node at each request.
    if !pairs.is_empty() {
        return Err(advice.into());
    }
    let (name, attempts) = (text(headers, "Snowmint-Client")?, text(headers, "Snowmint-Attempts")?);
    Ok(Query { now, receipt, name, attempts })
}

fn take(pairs: &mut Pairs, wanted: &str) -> Option<String> {
    let index = pairs.iter().position(|(name, _)| name == wanted)?;
    Some(pairs.swap_remove(index).1.trim().to_owned())
}

/// As HTTP prescribes, several lines of one header are one list.
fn text(headers: &HeaderMap, name: &str) -> Result<Option<String>, String> {
    let lines = Vec::from_iter(headers.get_all(name).iter().map(|line| line.as_bytes()));
    let text = String::from_utf8(percent_decode(&lines.join(&b',')).collect());
    let text = text.map_err(|_| format!("the header {name} is not percent-encoded UTF-8"))?;
    Ok(Some(text).filter(|text| !text.is_empty()))
}
