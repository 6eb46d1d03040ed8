use crate::service::Service;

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
fn a_token_that_cannot_work_is_refused_without_being_shown() {
    let long = "sesame".repeat(1000);
    for (token, words) in [
        ("", "empty"),
        (" \"\"\n", "empty"),
        ("open sesame", "no spaces"),
        ("sesame\u{e9}", "ASCII"),
        (&long, "4096"),
    ] {
        let started = Service::try_start("--listen 127.0.0.1:0", &[("SNOWMINT_TOKEN", token)]);
        let error = started.err().unwrap();
        assert!(error.contains("SNOWMINT_TOKEN") && error.contains(words), "{error}");
        assert!(!error.contains("sesame"), "{error}");
    }
}
