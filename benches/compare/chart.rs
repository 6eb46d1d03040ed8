//! Draws line plots with a logarithmic scale, two to a row, as an SVG.

/// In the order of the lines.
const COLOURS: [&str; 5] = ["#6e7781", "#0f9d76", "#2b6cd9", "#a23fc9", "#d9822b"];
const WIDTH: f64 = 290.0;
const HEIGHT: f64 = 150.0;

pub struct Plot {
    pub title: String,
    /// The places on the horizontal axis.
    pub labels: Vec<String>,
    /// For each contender, a value at each place.
    pub lines: Vec<Vec<f64>>,
}

pub fn draw(title: &str, contenders: &[&str], plots: &[Plot]) -> String {
    let mut body =
        format!("<text x='16' y='22' font-weight='bold'>{title} (lower is better)</text>\n");
    let mut x = 16;
    for (name, colour) in contenders.iter().zip(COLOURS) {
        body += &format!("<text x='{x}' y='44' fill='{colour}' font-weight='bold'>{name}</text>\n");
        x += 30 + 8 * name.len();
    }
    for (index, plot) in plots.iter().enumerate() {
        let (x, y) = (60 + index % 2 * 380, 90 + index / 2 * 215);
        body += &format!("<g transform='translate({x} {y})'>\n{}</g>\n", plot.draw());
    }
    let height = 60 + plots.len().div_ceil(2) * 215;
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='770' height='{height}' \
         font-family='sans-serif' font-size='13' fill='#1f2328'>\n\
         <rect width='100%' height='100%' fill='#fff'/>\n{body}</svg>\n"
    )
}

impl Plot {
    /// The scale spans whole powers of ten.
    fn draw(&self) -> String {
        let powers = || self.lines.iter().flatten().map(|value| value.log10());
        let bottom = powers().fold(f64::MAX, f64::min).floor();
        let top = powers().fold(f64::MIN, f64::max).ceil();
        let x_of = |index: usize| index as f64 * WIDTH / (self.labels.len() - 1) as f64;
        let y_of = |value: f64| HEIGHT * (top - value.log10()) / (top - bottom);

        let mut svg = format!("<text y='-14' font-weight='bold'>{}</text>\n", self.title);
        for value in (bottom as i32..=top as i32).map(|power| 10_f64.powi(power)) {
            let y = y_of(value);
            svg += &format!(
                "<path d='M0 {y:.1}h{WIDTH}' stroke='#e1e4e8'/><text x='-8' y='{:.1}' text-anchor='end' font-size='11'>{value}</text>\n",
                y + 4.0
            );
        }
        for (index, label) in self.labels.iter().enumerate() {
            let (x, y) = (x_of(index), HEIGHT + 18.0);
            svg += &format!(
                "<text x='{x}' y='{y}' text-anchor='middle' font-size='11'>{label}</text>\n"
            );
        }
        for (line, colour) in self.lines.iter().zip(COLOURS) {
            let corner = |(index, value)| format!("{},{:.1}", x_of(index), y_of(value));
            let corners = Vec::from_iter(line.iter().copied().enumerate().map(corner)).join(" ");
            svg += &format!(
                "<polyline points='{corners}' fill='none' stroke='{colour}' stroke-width='2'/>\n"
            );
        }
        svg
    }
}
