use snowmint::{Config, Id, Layout};
use tempfile::TempDir;

use crate::{SLOW_LAYOUT, assert_distinct, service::Service};

#[test]
fn ids_rise_over_both_routes_and_both_methods() {
    let service = Service::start("");
    let requests = ["GET /id", "POST /id", "GET /ids?n=1", "POST /ids?n=100000", "GET /id?_=1"];
    let ids = requests.map(|request| service.ask(request, &[]).ids()).concat();
    assert!(ids.is_sorted());
    assert_distinct(ids, 100_004);
    assert!(service.get("/id").body.bytes().all(|byte| byte.is_ascii_digit()));
}

#[test]
fn a_parameter_that_would_change_the_ids_is_refused_and_a_cache_buster_is_not() {
    let service = Service::start("--node 7");
    for name in Config::names().chain(["format"]) {
        for path in [format!("/id?{name}=7"), format!("/ids?n=1&_=1&{name}")] {
            service.get(&path).assert_refused(400, &format!("cannot choose `{name}`"));
        }
    }
    service.get("/id?Max-Lead=1s").assert_refused(400, "`max_lead`");
    service.get("/id?n=5").assert_refused(400, "/ids?n=100");
    for path in ["/id?_=17", "/id?0.731", "/id?", "/id?nocache=%ff&t=node", "/ids?n=1&cb=2"] {
        let [id] = service.get(path).ids()[..] else { panic!("{path} gave several IDs") };
        assert_eq!(Layout::CLASSIC.decode(id).unwrap().node(), 7);
    }
}

#[test]
fn copies_on_one_store_repeat_nothing() {
    let store = TempDir::new().unwrap();
    let variables = [("SNOWMINT_STORE", store.path().to_str().unwrap())];
    let copies = [(); 2].map(|()| Service::start_with("", &variables));
    let ask = |copy: &Service| copy.connect().send("GET /ids?n=20000", &[]);
    let mut clients: Vec<_> = copies.iter().cycle().take(16).map(ask).collect();
    assert_distinct(clients.iter_mut().flat_map(|client| client.reply().ids()).collect(), 320_000);
}

#[test]
fn accept_chooses_between_lines_and_json_strings() {
    let service = Service::start("");
    let ask = |n, accept| service.ask(&format!("GET /ids?n={n}"), &[&format!("Accept: {accept}")]);
    for (n, accept) in [
        (1, "application/json"),
        (2, "application/json, text/plain, */*"),
        (1025, "Application/JSON; charset=utf-8"),
        (9000, "text/plain;q=0.5, application/json ; q=0.9"),
    ] {
        let texts: Vec<String> = serde_json::from_value(ask(n, accept).json()).unwrap();
        assert_distinct(texts.iter().map(|text| text.parse().unwrap()).collect(), n);
    }
    for accept in ["*/*", "text/html", "application/json;q=0", "text/plain, application/json"] {
        assert_distinct(ask(3, accept).ids(), 3);
    }
}

#[test]
fn a_client_that_parses_json_gets_one_id_as_a_string() {
    let service = Service::start("");
    let ask = |accept| service.ask("GET /id", &[&format!("Accept: {accept}")]);
    // The second is what axios sends by default.
    for accept in ["application/json", "application/json, text/plain, */*"] {
        let reply = ask(accept);
        assert_eq!(reply.headers["cache-control"], "no-store");
        assert!(reply.json().as_str().unwrap().parse::<Id>().is_ok());
    }
    for accept in ["*/*", "text/plain, application/json"] {
        assert_distinct(ask(accept).ids(), 1);
    }
}

#[test]
fn a_bad_count_is_refused_with_the_limit() {
    let service = Service::start("");
    let huge = format!("n={}", "9".repeat(40));
    for query in ["", "n=", "n=0", "n=-1", "n=100001", "n=1,000", "n=1&n=2", "n=%ff", "m=1", &huge]
    {
        service.get(&format!("/ids?{query}")).assert_refused(400, "from 1 to 100000");
    }
    for query in ["n=%205%0A", "n=+5", "n=005", "_=17&n=5"] {
        assert_eq!(service.get(&format!("/ids?{query}")).ids().len(), 5);
    }
}

#[test]
fn head_and_other_methods_mint_nothing() {
    // The test ends within a tick or two, so an ID that was minted would show in the sequence.
    let service = Service::start("--layout time=41,node=10,sequence=12,tick=1s,epoch=2026-01-01");
    for request in ["HEAD /id", "HEAD /ids?n=5", "PUT /id", "OPTIONS /ids?n=5"] {
        let reply = service.connect().send(request, &[]).head();
        assert_eq!((reply.status, &*reply.headers["allow"]), (405, "GET, POST"));
    }
    assert_eq!(service.get("/id").ids()[0].get() % 4096, 0);
}

#[test]
fn decode_gives_what_the_command_prints() {
    let service = Service::start("--layout discord");
    let printed = service.run_beside("decode --json --layout discord 175928847299117063");
    for id in ["175928847299117063", "%22175928847299117063%22%20"] {
        assert_eq!(service.get(&format!("/decode/{id}")).body.trim_end(), printed);
    }
    service.get("/decode/1.7e17").assert_refused(400, "floating-point");
    service.get("/decode/%ff").assert_refused(400, "UTF-8");
    assert_eq!(Service::start(SLOW_LAYOUT).get("/decode/9000000000000000000").status, 400);
}

#[test]
fn the_description_fits_the_routes() {
    let service = Service::start("--node 7");
    let description = service.get("/openapi.json").json();
    let paths = description["paths"].as_object().unwrap();
    assert_eq!(paths.len(), 8);
    // The tests of grants check that route.
    for path in paths.keys().filter(|path| *path != "/grants") {
        let example = path.replace("{id}", "1").replace("/ids", "/ids?n=1");
        assert_eq!(service.get(&example).status, 200, "{path}");
    }
    for (path, schema) in [("/ready", "Health"), ("/decode/1", "Parts")] {
        let described = &description["components"]["schemas"][schema]["properties"];
        let given = service.get(path).json();
        assert!(described.as_object().unwrap().keys().eq(given.as_object().unwrap().keys()));
    }
    assert!(service.get("/metrics").body.contains("\nsnowmint_node 7\n"));
    service.get("/").assert_refused(404, "/openapi.json");
}
