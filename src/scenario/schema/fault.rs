//! An error, with the key of the file that it is blamed on.

use crate::Error;
use crate::checks::invalid;

/// A key, and what is wrong with it.
pub type Fault = (&'static str, Error);

/// Blames any error on a key.
pub fn at<T>(key: &'static str, result: Result<T, Error>) -> Result<T, Fault> {
    result.map_err(|error| (key, error))
}

pub fn refuse(key: &'static str, problem: &str) -> Result<(), Fault> {
    Err((key, invalid(key, problem)))
}
