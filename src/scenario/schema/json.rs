//! The keys as a JSON Schema, for editors.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value;

use super::File;

/// Takes out what TOML lacks, or editors do not know.
fn suit_toml(schema: &mut Schema) {
    schema.remove("format");
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
    match schema.get_mut("default") {
        Some(Value::Null) => _ = schema.remove("default"),
        // Without the digits that widening it added.
        Some(default) if default.is_f64() => {
            let short = default.as_f64().map(|wide| (wide as f32).to_string().parse::<f64>());
            *default = short.and_then(Result::ok).into();
        }
        _ => {}
    }
}

/// Draft 7, which is the latest that TOML editors read.
pub fn json_schema() -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(suit_toml));
    settings.into_generator().into_root_schema_for::<File>().into()
}
