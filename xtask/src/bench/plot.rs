//! Draws time against size as SVG, on logarithmic axes.

use std::fmt::{self, Write};

use super::report::Unit;

pub const FILE: &str = "scaling.svg";

pub struct Curve {
    pub name: String,
    /// Sizes and seconds.
    pub points: Vec<(f64, f64)>,
}

/// Okabe and Ito's colours, which readers with colour blindness can tell apart.
const COLOURS: [&str; 7] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000"];

/// Whole powers of ten, spread between two pixel positions.
struct Axis {
    low: i32,
    high: i32,
    from: f64,
    to: f64,
}

impl Axis {
    fn covering(values: impl Iterator<Item = f64> + Clone, from: f64, to: f64) -> Self {
        let low = values.clone().map(|value| value.log10().floor() as i32).min().unwrap_or(0);
        let high = values.map(|value| value.log10().ceil() as i32).fold(low + 1, i32::max);
        Self { low, high, from, to }
    }

    fn position(&self, value: f64) -> f64 {
        let share = (value.log10() - f64::from(self.low)) / f64::from(self.high - self.low);
        (self.from + share * (self.to - self.from)).round()
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        (self.low..=self.high).map(|power| 10f64.powi(power))
    }
}

pub fn draw(title: &str, curves: &[Curve]) -> Result<String, fmt::Error> {
    let (left, right, top, bottom) = (80.0, 560.0, 50.0, 370.0);
    let points = curves.iter().flat_map(|curve| &curve.points);
    let sizes = Axis::covering(points.clone().map(|point| point.0), left, right);
    let times = Axis::covering(points.map(|point| point.1), bottom, top);

    let mut svg = String::new();
    let font = r#"font-family="sans-serif" font-size="13""#;
    writeln!(svg, r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 425" {font}>"#)?;
    writeln!(svg, r#"<rect width="720" height="425" fill="white"/>"#)?;
    text(&mut svg, left, 28.0, "start", &format!("Time in {title}"))?;
    text(&mut svg, (left + right) / 2.0, bottom + 42.0, "middle", "Size of the shape")?;
    let grid = r##"stroke="#ddd""##;
    for size in sizes.ticks() {
        let x = sizes.position(size);
        line(&mut svg, &[(x, top), (x, bottom)], grid)?;
        text(&mut svg, x, bottom + 20.0, "middle", &Unit::Count.show(Some(size)))?;
    }
    for seconds in times.ticks() {
        let y = times.position(seconds);
        line(&mut svg, &[(left, y), (right, y)], grid)?;
        text(&mut svg, left - 8.0, y + 4.0, "end", &format!("{} ms", (seconds * 1e3) as f32))?;
    }

    let linear = |size: f64| (size, 10f64.powi(times.low - sizes.low) * size);
    let guide = Curve { name: "linear slope".into(), points: sizes.ticks().map(linear).collect() };
    let styles =
        COLOURS.iter().cycle().map(|colour| format!(r#"stroke="{colour}" stroke-width="2""#));
    let dashed = r##"stroke="#666" stroke-dasharray="5 4""##.to_owned();
    for (row, (curve, style)) in (0..).zip(curves.iter().zip(styles).chain([(&guide, dashed)])) {
        let place = |&(size, seconds): &(f64, f64)| (sizes.position(size), times.position(seconds));
        line(&mut svg, &curve.points.iter().map(place).collect::<Vec<_>>(), &style)?;
        let y = top + 10.0 + 22.0 * f64::from(row);
        line(&mut svg, &[(right + 20.0, y), (right + 45.0, y)], &style)?;
        text(&mut svg, right + 52.0, y + 4.0, "start", &curve.name)?;
    }
    Ok(svg + "</svg>\n")
}

fn line(svg: &mut String, points: &[(f64, f64)], style: &str) -> fmt::Result {
    let points: Vec<String> = points.iter().map(|(x, y)| format!("{x},{y}")).collect();
    writeln!(svg, r#"<polyline points="{}" fill="none" {style}/>"#, points.join(" "))
}

fn text(svg: &mut String, x: f64, y: f64, anchor: &str, text: &str) -> fmt::Result {
    writeln!(svg, r#"<text x="{x}" y="{y}" text-anchor="{anchor}">{text}</text>"#)
}
