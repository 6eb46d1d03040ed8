//! The README's chart: the calls that mint one ID, on one and two threads.

use crate::rounds::Rounds;

const OURS: [&str; 4] =
    ["Local, TickerClock", "Local, TscClock", "next_id, TickerClock", "next_id, TscClock"];
const RIVALS: [&str; 5] =
    ["ferroid Basic (unshared)", "ferroid atomic", "snowflake_me", "mutex, system time", "UUID v7"];

const LINE: usize = 22;
const LONGEST_BAR: f64 = 420.0;

pub fn draw(rounds: &Rounds) -> String {
    let mut rows = rounds.rows();
    rows.retain(|row| row.threads <= 2 && (OURS.contains(&row.name) || RIVALS.contains(&row.name)));
    let fastest = rows.iter().map(|row| row.rate()).fold(0.0, f64::max);

    let (mut body, mut y) = (String::new(), 0);
    for group in rows.chunk_by(|a, b| a.threads == b.threads) {
        y += LINE + 8;
        let threads = if group[0].threads == 1 { "one thread" } else { "two threads, one node" };
        body += &format!(
            "<text x='12' y='{y}' font-weight='bold'>Million IDs a second, {threads}</text>\n"
        );
        for row in group {
            y += LINE;
            let (owner, colour) =
                if OURS.contains(&row.name) { ("snowmint ", "#0f9d76") } else { ("", "#98a2ad") };
            let (name, width) = (row.name, row.rate() / fastest * LONGEST_BAR);
            body += &format!(
                "<text x='220' y='{y}' text-anchor='end'>{owner}{name}</text>\
                 <rect x='228' y='{}' width='{width:.1}' height='16' fill='{colour}'/>\
                 <text x='{:.1}' y='{y}'>{:.0}</text>\n",
                y - 13,
                234.0 + width,
                row.rate() / 1e6,
            );
        }
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='700' height='{}' \
         font-family='sans-serif' font-size='13' fill='#1f2328'>\n\
         <rect width='100%' height='100%' fill='#fff'/>\n{body}</svg>\n",
        y + 14
    )
}
