//! Outlines in well-known text, as GIS tools, shapely and JuPedSim write them.

use std::str::FromStr;

use teem_table::error::{Error, invalid};
use teem_world::Outline;
use wkt::Wkt;
use wkt::types::{LineString, Polygon};

use crate::Fault;

/// Brackets within brackets. The parser recurses.
const DEEPEST: usize = 16;

/// The polygons of some WKT, with their holes as obstacles. Its x and y are x and z here, in metres.
pub fn outlines_from_wkt(text: &str) -> Result<Vec<Outline>, Error> {
    parse(text, 1.0).map_err(|fault| invalid("the WKT", format!("is faulty at {fault}")))
}

pub(super) fn parse(text: &str, scale: f32) -> Result<Vec<Outline>, Fault> {
    let text = crate::text::with_plain_minus(text);
    let mut outlines = Vec::new();
    let mut line = 1;
    for written in geometries(&text) {
        let written = written.map_err(|cause| Fault::at_line(line, cause))?;
        let start = written
            .trim_start_matches(|letter: char| letter.is_whitespace() || ",;\"".contains(letter));
        let first_line = line + written[..written.len() - start.len()].matches('\n').count();
        line += written.matches('\n').count();
        let fault = |cause: &str| Fault::at_line(first_line, cause);
        // PostGIS puts its reference system first.
        let start = start
            .split_once(';')
            .filter(|parts| parts.0.starts_with("SRID="))
            .map_or(start, |parts| parts.1);
        if !start.is_empty() {
            let geometry =
                Wkt::<f64>::from_str(start).map_err(|cause| fault(&cause.to_lowercase()))?;
            add(&geometry, scale.into(), &mut outlines).map_err(fault)?;
        }
    }
    if outlines.is_empty() {
        return Err(Fault::new("line 1", "there is no polygon"));
    }
    Ok(outlines)
}

/// Each geometry, up to its last bracket. The parser would read the first and say nothing of the rest.
fn geometries(text: &str) -> Vec<Result<&str, &'static str>> {
    let mut geometries = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (at, bracket) in text.match_indices(['(', ')']) {
        depth = if bracket == "(" { depth + 1 } else { usize::saturating_sub(depth, 1) };
        if depth > DEEPEST {
            geometries.push(Err("its collections are nested too deeply"));
            return geometries;
        }
        if depth == 0 {
            geometries.push(Ok(&text[start..=at]));
            start = at + 1;
        }
    }
    geometries.push(Ok(&text[start..]));
    geometries
}

fn add(geometry: &Wkt<f64>, scale: f64, outlines: &mut Vec<Outline>) -> Result<(), &'static str> {
    let points = |ring: &LineString<f64>| {
        Vec::from_iter(
            ring.coords().iter().map(|point| [point.x, point.y].map(|part| (part * scale) as f32)),
        )
    };
    let outline = |polygon: &Polygon<f64>| {
        let (outer, holes) = polygon.rings().split_first()?;
        Some(holes.iter().map(points).fold(Outline::new(points(outer)), Outline::obstacle))
    };
    match geometry {
        Wkt::Polygon(polygon) => outlines.extend(outline(polygon)),
        Wkt::MultiPolygon(all) => outlines.extend(all.polygons().iter().filter_map(outline)),
        Wkt::GeometryCollection(all) => {
            all.geometries().iter().try_for_each(|own| add(own, scale, outlines))?;
        }
        _ => {
            return Err(
                "points and lines enclose nothing: only POLYGON, MULTIPOLYGON and collections of them are read",
            );
        }
    }
    Ok(())
}
