//! The handlers, with a generator that mints the same IDs in every run.

use serde_json::json;

use super::*;

#[tokio::test]
async fn orders_get_the_same_ids_in_every_run_until_the_generator_is_closed() {
    let directory = tempfile::tempdir().unwrap();
    let service = Service {
        ids: TypedGenerator::for_tests(),
        database: open_database(&directory.path().join("orders.db")).await.unwrap(),
        metrics: PrometheusBuilder::new().build_recorder().handle(),
    };
    let order = || create(State(service.clone()), Json(NewOrder { item: "tea".into() }));
    for id in ["ord_03NFC9C000000", "ord_03NFC9C000001"] {
        let (_, Json(order)) = order().await.unwrap();
        let expected = json!({ "id": id, "item": "tea", "created": "2027-01-01T00:00:00Z" });
        assert_eq!(json!(order), expected);
    }
    assert_eq!(health(State(service.clone())).await.0, StatusCode::OK);

    service.ids.untyped().close().unwrap();
    assert_eq!(health(State(service.clone())).await.0, StatusCode::SERVICE_UNAVAILABLE);
    assert!(matches!(order().await, Err((StatusCode::SERVICE_UNAVAILABLE, _))));
}
