//! One figure, and the band that it should be in.

use std::ops::RangeInclusive;

/// The result of one check.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ValidationCase {
    /// The case, and what is measured.
    pub name: String,
    /// NaN if it could not be measured, as when someone never arrived.
    pub measured: f32,
    /// What passes, in words, with the unit.
    pub expected: String,
    /// The same, as numbers.
    pub band: RangeInclusive<f32>,
    /// The figure that the band is round, where there is one: what real people did.
    pub reference: Option<f32>,
    /// Whether it passed.
    pub pass: bool,
    /// Whether the presets and the model's constants were fitted to it. If so it checks a calibration, and is no evidence.
    pub fitted: bool,
    /// For a point of the fundamental diagram, its people per square metre. `measured` is its speed.
    pub density: Option<f32>,
}

impl ValidationCase {
    pub(super) fn within(
        name: impl Into<String>,
        measured: f32,
        band: RangeInclusive<f32>,
        unit: &str,
    ) -> Self {
        let short = |value: &f32| (value * 1000.0).round() / 1000.0;
        let expected = match (band.start(), band.end()) {
            (low, &f32::INFINITY) => format!("over {} {unit}", short(low)),
            (low, high) if low == high => format!("{} {unit}", short(low)),
            (low, high) => format!("{} to {} {unit}", short(low), short(high)),
        };
        let pass = band.contains(&measured);
        Self {
            name: name.into(),
            measured,
            expected,
            band,
            reference: None,
            pass,
            fitted: false,
            density: None,
        }
    }

    /// One that may be off a reference by a margin.
    pub(super) fn near(
        name: impl Into<String>,
        measured: f32,
        reference: f32,
        margin: f32,
        unit: &str,
    ) -> Self {
        let band = reference - margin..=reference + margin;
        Self { reference: Some(reference), ..Self::within(name, measured, band, unit) }
    }

    pub(super) fn fitted_if(self, fitted: bool) -> Self {
        Self { fitted, ..self }
    }
}
