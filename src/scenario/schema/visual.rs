//! The keys of a group's `visual`, and of `[script]`.

use crate::checks::invalid;
use crate::{Error, Visual};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Value;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(feature = "lua"), expect(dead_code))]
pub struct ScriptKeys {
    /// A Lua file, or a game's folder.
    pub file: String,
    /// Whether it is Lua 3.1. Default: if it looks like it.
    pub classic: Option<bool>,
}

/// A leaf is a string. A set is a table with `by`, whose other keys are its children; those in `list` are numbered from 1.
/// An error leaves the keys that lead to its cause at the end of `trail`.
pub fn visual_of(value: &Value, trail: &mut Vec<String>) -> Result<Visual, Error> {
    let mut inside = |keys: &[&str], child| {
        trail.extend(keys.iter().map(|&key| key.to_owned()));
        visual_of(child, trail).inspect(|_| trail.truncate(trail.len() - keys.len()))
    };
    match value {
        Value::String(leaf) => Ok(Visual::leaf(leaf.replace('\\', "/"))),
        Value::Array(layers) => {
            let named = layers.iter().rev().zip(1..).map(|(layer, number)| {
                Ok((format!("L{number}"), inside(&[&(layers.len() - number).to_string()], layer)?))
            });
            Visual::set("@Layer", named.collect::<Result<Vec<_>, Error>>()?)
        }
        Value::Table(set) => {
            let property = set.get("by").and_then(Value::as_str).ok_or_else(|| {
                invalid("a table in a visual", "needs by, the name of a property")
            })?;
            let mut children = Vec::new();
            for (key, child) in set.iter().filter(|entry| entry.0 != "by") {
                match child {
                    Value::Array(list) if key == "list" => {
                        for (index, child) in list.iter().enumerate() {
                            children.push((
                                (index + 1).to_string(),
                                inside(&[key, &index.to_string()], child)?,
                            ));
                        }
                    }
                    _ => children.push((key.clone(), inside(&[key], child)?)),
                }
            }
            Visual::set(property, children)
        }
        other => {
            Err(invalid("a visual", format!("is made of strings, lists and tables, not {other}")))
        }
    }
}
