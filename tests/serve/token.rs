use serde_json::json;

use crate::{servers::Redis, service::Service, wait_until};

#[test]
fn only_the_id_routes_need_the_token() {
    // As a file of variables may leave it.
    let service = Service::start_with("", &[("SNOWMINT_TOKEN", "\"s3same==\"\r\n")]);
    for request in ["GET /id", "POST /id", "GET /ids?n=2", "POST /ids?n=2"] {
        let ask = |value| service.ask(request, &[&format!("Authorization: {value}")]);
        for right in ["Bearer s3same==", "bearer  s3same== ", "Bearer \"s3same==\""] {
            ask(right).ids();
        }
        for wrong in ["Bearer", "Bearer s3same=", "Bearer s3same===", "Bearer S3same==", "s3same=="]
        {
            let reply = ask(wrong);
            reply.assert_refused(401, "Authorization");
            assert!(!reply.body.contains("3same") && reply.headers["www-authenticate"] == "Bearer");
        }
        assert_eq!(ask("Basic s3same==").status, 401);
        assert_eq!(service.ask(request, &[]).status, 401);
    }
    for path in ["/live", "/ready", "/metrics", "/openapi.json", "/decode/1"] {
        let reply = service.get(path);
        assert!(reply.status == 200 && !reply.body.contains("s3same"), "{reply:?}");
    }
    assert!(!service.stop().contains("s3same"));
}

#[test]
fn each_of_several_tokens_is_accepted() {
    for tokens in
        ["old-token new-token", "'old-token'  'new-token'", "\"old-token\r\nnew-token\"\n"]
    {
        let service = Service::start_with("", &[("SNOWMINT_TOKEN", tokens)]);
        let status =
            |token| service.ask("GET /id", &[&format!("Authorization: Bearer {token}")]).status;
        assert_eq!(["old-token", "new-token"].map(status), [200; 2]);
        assert_eq!(["old-token new-token", "token", "''"].map(status), [401; 3]);
    }
}

#[test]
fn without_the_token_ready_gives_only_the_state_and_its_kind() {
    let mut redis = Redis::start();
    let flags = format!("--store {} --term 2s", redis.url());
    let service = Service::start_with(&flags, &[("SNOWMINT_TOKEN", "sesame")]);
    wait_until(|| service.get("/ready").json() == json!({"ready": true, "kind": null}));
    redis.server.kill();
    let in_full = || service.ask("GET /ready", &["Authorization: Bearer sesame"]);
    wait_until(|| in_full().json()["reason"].to_string().contains("127.0.0.1"));
    for headers in [&[][..], &["Authorization: Bearer guess"]] {
        let reply = service.ask("GET /ready", headers);
        assert_eq!((reply.status, reply.json()), (503, json!({"ready": false, "kind": "store"})));
    }
}

#[test]
fn a_token_that_cannot_work_is_refused_without_being_shown() {
    let long = "sesame".repeat(1000);
    for (token, words) in [
        ("", "empty"),
        (" \"\"\n", "empty"),
        ("open sesame", "at least 8"),
        ("Bearer sesame-sesame", "at least 8"),
        ("sesame-sesame # the old one", "at least 8"),
        ("sesame\u{e9}", "ASCII"),
        (&long, "4096"),
    ] {
        let started =
            Service::try_start("--listen 127.0.0.1:0 --node 1", &[("SNOWMINT_TOKEN", token)]);
        let error = started.err().unwrap();
        assert!(error.contains("SNOWMINT_TOKEN") && error.contains(words), "{error}");
        assert!(!error.contains("sesame"), "{error}");
    }
}
