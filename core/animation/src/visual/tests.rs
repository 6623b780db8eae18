//! Bad trees, counts and tints are refused.

use super::*;

#[test]
fn a_count_that_no_column_bounds_is_refused() {
    let tree = VisualTree::new(&Visual::leaf("hat")).unwrap();
    assert!(tree.resolve(&[], usize::MAX, &mut Vec::new()).is_err());
}

#[test]
fn a_tree_of_too_many_properties_is_refused() {
    let set = |index: u32| Visual::numbered(&index.to_string(), [Visual::leaf("hat")]).unwrap();
    let tree = Visual::numbered("top", (0..2000).map(set)).unwrap();
    assert!(VisualTree::new(&tree).unwrap_err().to_string().contains("1024 properties"));
}
