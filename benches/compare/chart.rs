//! The README's chart: the cost of a call against the gap between calls.

use crate::calls::{FERROID, MUTEX, Point, TICKER, TSC};

const LINES: [(&str, &str); 4] =
    [(MUTEX, "#98a2ad"), (FERROID, "#d9822b"), (TSC, "#0f9d76"), (TICKER, "#2b6cd9")];
/// Each panel's title, number of threads, and index into a point's costs.
const PANELS: [(&str, usize, usize); 4] = [
    ("One thread, median", 1, 0),
    ("One thread, p99", 1, 1),
    ("Two threads, median", 2, 0),
    ("Two threads, p99", 2, 1),
];
const WIDTH: f64 = 290.0;
const HEIGHT: f64 = 150.0;

pub fn draw(rows: &[Vec<Point>]) -> String {
    let mut body = String::from(
        "<text x='16' y='22' font-weight='bold'>Nanoseconds a call, by the gap between calls (lower is better)</text>\n",
    );
    for (index, (name, colour)) in LINES.into_iter().enumerate() {
        let x = [16, 96, 186, 346][index];
        body += &format!("<text x='{x}' y='44' fill='{colour}' font-weight='bold'>{name}</text>\n");
    }
    for (index, (title, threads, cost)) in PANELS.into_iter().enumerate() {
        let (x, y) = (60 + index % 2 * 380, 90 + index / 2 * 215);
        let rows = rows.iter().filter(|row| row[0].threads == threads);
        let gaps = Vec::from_iter(rows.clone().map(|row| row[0].pause.name()));
        let line = |name| {
            let points = rows.clone().flatten().filter(|point| point.name == name);
            Vec::from_iter(points.map(|point| f64::from(point.costs[cost])))
        };
        let panel = panel(title, &gaps, &LINES.map(|(name, colour)| (colour, line(name))));
        body += &format!("<g transform='translate({x} {y})'>\n{panel}</g>\n");
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='770' height='490' \
         font-family='sans-serif' font-size='13' fill='#1f2328'>\n\
         <rect width='100%' height='100%' fill='#fff'/>\n{body}</svg>\n"
    )
}

/// The scale is logarithmic, and spans whole powers of ten.
fn panel(title: &str, gaps: &[String], lines: &[(&str, Vec<f64>)]) -> String {
    let highest =
        lines.iter().flat_map(|(_, costs)| costs).fold(100.0, |most, cost| cost.max(most));
    let top = highest.log10().ceil();
    let x_of = |index: usize| index as f64 * WIDTH / (gaps.len() - 1) as f64;
    let y_of = |cost: f64| HEIGHT * (top - cost.log10()) / (top - 1.0);

    let mut svg = format!("<text y='-14' font-weight='bold'>{title}</text>\n");
    for cost in (1..=top as i32).map(|power| 10_f64.powi(power)) {
        let y = y_of(cost);
        svg += &format!(
            "<path d='M0 {y:.1}h{WIDTH}' stroke='#e1e4e8'/><text x='-8' y='{:.1}' text-anchor='end' font-size='11'>{cost}</text>\n",
            y + 4.0
        );
    }
    for (index, gap) in gaps.iter().enumerate() {
        let (x, y) = (x_of(index), HEIGHT + 18.0);
        svg += &format!("<text x='{x}' y='{y}' text-anchor='middle' font-size='11'>{gap}</text>\n");
    }
    for (colour, costs) in lines {
        let corners = costs
            .iter()
            .enumerate()
            .map(|(index, cost)| format!("{},{:.1}", x_of(index), y_of(*cost)));
        let corners = Vec::from_iter(corners).join(" ");
        svg += &format!(
            "<polyline points='{corners}' fill='none' stroke='{colour}' stroke-width='2'/>\n"
        );
    }
    svg
}
