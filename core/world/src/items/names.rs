//! Finding clips and actions by name, with prefixes.

/// Whether `name` is `parts` joined by `_`, whatever its case or an exporter's prefix. Empty parts are left out.
pub(super) fn is_joined<'a>(name: &str, parts: impl IntoIterator<Item = &'a str>) -> bool {
    let mut rest = name.rsplit('|').next().unwrap_or(name).as_bytes();
    let mut separator = &b""[..];
    for part in parts.into_iter().filter(|part| !part.is_empty()) {
        match rest.strip_prefix(separator).and_then(|rest| rest.split_at_checked(part.len())) {
            Some((start, after)) if start.eq_ignore_ascii_case(part.as_bytes()) => rest = after,
            _ => return false,
        }
        separator = b"_";
    }
    rest.is_empty()
}

/// The index of the first of `C_X_name`, `C_name`, `X_name` and `name` that is known, each followed by `suffix`.
pub(crate) fn choose<'a>(
    known: impl Iterator<Item = &'a str> + Clone,
    [carrier, script]: [&str; 2],
    [name, suffix]: [&str; 2],
) -> Option<usize> {
    let forms = [[carrier, script], [carrier, ""], ["", script], ["", ""]];
    // Where a prefix is empty, a form is only a later one again.
    let usable =
        [!carrier.is_empty() && !script.is_empty(), !carrier.is_empty(), !script.is_empty(), true];
    for ([first, second], is_usable) in forms.into_iter().zip(usable) {
        let is_it = |known| is_joined(known, [first, second, name, suffix]);
        if is_usable && let Some(index) = known.clone().position(is_it) {
            return Some(index);
        }
    }
    None
}
