"""Mistakes in the HTTP service. run.py describes the rows."""

from suites import serve

SERVE = "cli/serve/"

TRAPS = [
    ("serve: new clients fill the queue of renewals", SERVE + "grants/mod.rs",
     "{ &self.newcomers };", "{ &self.holders };", serve("new_clients_leave_room")),
    ("serve: one receipt takes every node", SERVE + "grants/repeats.rs",
     "*uses == limits::RECEIPT_USES", "false", serve("a_stale_receipt")),
    ("serve: an outage uses a receipt up", SERVE + "grants/mod.rs",
     "self.repeats.refund(receipt);", "let _ = receipt;", serve("a_crash_of_postgres")),
    ("serve: clients keep every connection", SERVE + "open.rs",
     "self.count() > limits::CROWD", "false", serve("clients_that_keep_their")),
    ("serve: every batch queues ahead of a single request", SERVE + "minter.rs",
     "Some(self.batch_queue.lock().await)", "None", serve("a_single_request_is_behind")),
    ("serve: the waits of an outage add up", SERVE + "minter.rs",
     "if !health.is_ready() {", "if false {", serve("requests_wait_side_by_side")),
    ("serve: requests wait in a known outage", SERVE + "minter.rs",
     "and_then(|_| health.reason())", "and_then(|_| None)", serve("a_known_outage")),
    ("serve: silent clients keep the spare places", SERVE + "overflow.rs",
     "self.places.available_permits() == 0", "false", serve("silent_clients_past_the_limit")),
    ("serve: a batch is minted for a client that has gone", SERVE + "socket.rs",
     "== Poll::Ready(0)", "== Poll::Ready(2)", serve("a_batch_ends_after_its_client")),
    ("serve: a batch's memory is freed before it is sent", SERVE + "batch.rs",
     "_share: Some(share)", "_share: Some(share).and(None)", serve("absent_readers")),
    ("serve: a reply may stay unread for ever", SERVE + "socket.rs",
     "if written.is_ready() {", "if true {", serve("absent_readers")),
    ("serve: a large batch comes from the allocator", SERVE + "batch.rs",
     "MmapMut::map_anon(size).map_err(no_room)?", "vec![0_u8; size]", serve("batches_leave_no_memory")),
    ("serve: the end of a client's input ends its request", SERVE + "http.rs",
     "http.half_close(true);", "", serve("shut_its_sending_side")),
    ("serve: a stop drops the requests in flight", SERVE + "connections.rs",
     "let _ = connection.await;", "", serve("sigterm_finishes")),
]
