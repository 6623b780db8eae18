//! The keys of a region that is dyed for each character.

use schemars::JsonSchema;
use serde::Deserialize;

use super::values::Colours;
use crate::models::Dyeing;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ regions, swatch, colours }")]
pub struct DyeKeys {
    /// Materials, parts or joints, by name or pattern.
    regions: Vec<String>,
    /// Only what lies between these corners of their texture, from [0, 0] at its top left to [1, 1].
    swatch: Option<[[f32; 2]; 2]>,
    /// Up to 16 such as "#ff8000", of which each member takes one. Default: its tint, which then paints nothing else.
    #[serde(default)]
    colours: Colours,
}

impl DyeKeys {
    pub fn dyeing(&self) -> Dyeing {
        let dyeing = Dyeing::new(&self.regions).colours(self.colours.0.iter().copied());
        match self.swatch {
            Some([min, max]) => dyeing.swatch(min, max),
            None => dyeing,
        }
    }
}
