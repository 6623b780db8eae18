//! Trees as people write them, and the plain walk that specifies what they choose.

use teem_table::error::{Error, invalid};

/// The most sets within each other.
const DEEPEST: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Form {
    Leaf(String),
    /// The child that is chosen when no other is comes first.
    Set(String, Vec<(String, Visual)>),
    /// From the bottom up.
    Layers(Vec<Visual>),
}

/// Nested sets that properties choose among. [`VisualTree`](crate::VisualTree) does it for many at once.
#[derive(Clone, Debug, PartialEq)]
pub struct Visual {
    pub(super) form: Form,
    depth: usize,
    /// The most leaves that it shows at once.
    pub(super) width: usize,
}

impl Visual {
    /// A picture's file, a part's name, or a tint such as `#ff8000`.
    pub fn leaf(name: impl Into<String>) -> Self {
        Self { form: Form::Leaf(name.into()), depth: 0, width: 1 }
    }

    /// The child whose key is the text of a property. Any other value picks child `1`, or failing that the first.
    ///
    /// For the property `@Layer` it is all of them: their keys are `L` and a number, and the lowest is on top.
    /// Any other property that starts with `@` has no value.
    pub fn set<K: Into<String>>(
        property: &str,
        children: impl IntoIterator<Item = (K, Self)>,
    ) -> Result<Self, Error> {
        let refuse = |problem: String| invalid(format!("the set for {property:?}"), problem);
        let mut children: Vec<(String, Self)> =
            children.into_iter().map(|(key, child)| (key.into(), child)).collect();
        let depth = 1 + children
            .iter()
            .map(|child| child.1.depth)
            .max()
            .ok_or_else(|| refuse("is empty".into()))?;
        if depth > DEEPEST {
            return Err(refuse(format!("has over {DEEPEST} sets within each other")));
        }
        if property == "@Layer" {
            let numbered = |(key, child): (String, Self)| {
                let number = key.strip_prefix('L').and_then(|number| number.parse::<i64>().ok());
                Ok((
                    number.ok_or_else(|| {
                        refuse(format!("has {key:?}, but a layer is named L and a number"))
                    })?,
                    child,
                ))
            };
            let mut layers =
                children.into_iter().map(numbered).collect::<Result<Vec<_>, Error>>()?;
            layers.sort_by_key(|layer| std::cmp::Reverse(layer.0));
            return Ok(Self {
                width: layers.iter().map(|layer| layer.1.width).sum(),
                form: Form::Layers(layers.into_iter().map(|layer| layer.1).collect()),
                depth,
            });
        }
        let first = children.iter().position(|child| child.0 == "1").unwrap_or(0);
        children[..=first].rotate_right(1);
        let width = children.iter().map(|child| child.1.width).max().unwrap_or(0);
        Ok(if property.starts_with('@') {
            children.swap_remove(0).1
        } else {
            Self { form: Form::Set(property.into(), children), depth, width }
        })
    }

    /// A set whose keys are 1, 2, 3 and so on.
    pub fn numbered(
        property: &str,
        children: impl IntoIterator<Item = Self>,
    ) -> Result<Self, Error> {
        Self::set(property, (1_u32..).map(|number| number.to_string()).zip(children))
    }

    /// Adds the leaves of one entity to `leaves`, from the bottom up. `property` gives the text of a property, with no fraction
    /// on a whole number.
    pub fn choose<'a, 'b>(
        &'a self,
        property: &impl Fn(&str) -> Option<&'b str>,
        leaves: &mut Vec<&'a str>,
    ) {
        match &self.form {
            Form::Leaf(name) => leaves.push(name),
            Form::Layers(layers) => layers.iter().for_each(|layer| layer.choose(property, leaves)),
            Form::Set(name, children) => {
                let value = property(name);
                let chosen = children.iter().find(|child| Some(child.0.as_str()) == value);
                chosen.unwrap_or(&children[0]).1.choose(property, leaves)
            }
        }
    }

    /// Whether a leaf names a picture's file, and not a part or a tint.
    pub fn is_picture(leaf: &str) -> bool {
        let extension = leaf.rsplit_once('.').unwrap_or_default().1;
        ["bmp", "png", "jpg", "jpeg"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    }
}
