//! Values that cross as NumPy arrays. Those that come in are copied, as another thread could change them once the GIL is
//! released.

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::errors::failure;

pub enum Values {
    Floats(Vec<f32>),
    Integers(Vec<i64>),
    /// N × 2.
    Pairs(Vec<[f32; 2]>),
    /// N × 3.
    Vectors(Vec<[f32; 3]>),
    /// It only goes out, as a code for each and the names that those stand for.
    Names(Names),
}

/// For a column of few distinct names.
#[derive(Default)]
pub struct Names {
    /// -1 stands for none.
    codes: Vec<i64>,
    names: Vec<String>,
}

impl<'a> FromIterator<Option<&'a str>> for Names {
    fn from_iter<All: IntoIterator<Item = Option<&'a str>>>(all: All) -> Self {
        let mut known = std::collections::BTreeMap::new();
        let mut names = Vec::new();
        let mut code_of = |name: &'a str| {
            *known.entry(name).or_insert_with(|| {
                names.push(name.to_owned());
                names.len() as i64 - 1
            })
        };
        let codes = all.into_iter().map(|name| name.map_or(-1, &mut code_of)).collect();
        Self { codes, names }
    }
}

fn matrix<const WIDTH: usize>(python: Python, rows: Vec<[f32; WIDTH]>) -> PyResult<Bound<PyAny>> {
    let array = Array2::from_shape_vec((rows.len(), WIDTH), rows.into_flattened());
    Ok(array.map_err(failure)?.into_pyarray(python).into_any())
}

impl<'py> IntoPyObject<'py> for Values {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, python: Python<'py>) -> PyResult<Self::Output> {
        match self {
            Self::Floats(values) => Ok(values.into_pyarray(python).into_any()),
            Self::Integers(values) => Ok(values.into_pyarray(python).into_any()),
            Self::Pairs(rows) => matrix(python, rows),
            Self::Vectors(rows) => matrix(python, rows),
            Self::Names(Names { codes, names }) => {
                (codes.into_pyarray(python), names).into_bound_py_any(python)
            }
        }
    }
}

impl<'a, 'py> FromPyObject<'a, 'py> for Values {
    type Error = PyErr;

    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(array) = object.extract::<PyReadonlyArray1<f32>>() {
            return Ok(Self::Floats(array.as_array().to_vec()));
        }
        if let Ok(array) = object.extract::<PyReadonlyArray1<i64>>() {
            return Ok(Self::Integers(array.as_array().to_vec()));
        }
        let array = object.extract::<PyReadonlyArray2<f32>>()?;
        let array = array.as_array();
        let rows = array.outer_iter();
        match array.ncols() {
            2 => Ok(Self::Pairs(rows.map(|row| [row[0], row[1]]).collect())),
            3 => Ok(Self::Vectors(rows.map(|row| [row[0], row[1], row[2]]).collect())),
            width => Err(failure(format!("an array has {width} columns, not 2 or 3"))),
        }
    }
}

impl Values {
    pub fn floats(values: impl IntoIterator<Item = f32>) -> Self {
        Self::Floats(values.into_iter().collect())
    }

    pub fn integers(values: impl IntoIterator<Item = i64>) -> Self {
        Self::Integers(values.into_iter().collect())
    }

    pub fn vectors(values: impl IntoIterator<Item = [f32; 3]>) -> Self {
        Self::Vectors(values.into_iter().collect())
    }

    pub fn names<'a>(values: impl IntoIterator<Item = Option<&'a str>>) -> Self {
        Self::Names(values.into_iter().collect())
    }
}
