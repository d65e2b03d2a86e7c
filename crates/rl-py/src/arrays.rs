//! NumPy arrays that a job reads in place.
#![allow(unsafe_code)]

use numpy::{Element, PyArrayDyn, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use rl_models::{Array, Cells, Matrix};
use std::ops::Deref;

/// The numbers of a contiguous array. A job may outlive its call, so this keeps the array alive.
pub(crate) struct Held<T> {
    numbers: *const [T],
    _array: Py<PyAny>,
}

// SAFETY: the numbers are only read, and a `Py` may be dropped on any thread.
unsafe impl<T: Sync> Send for Held<T> {}

impl<T> Deref for Held<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: NumPy neither frees nor moves the numbers of an array that has other references.
        // As with NumPy's own functions, other threads must not write to it during the call.
        unsafe { &*self.numbers }
    }
}

impl<'py, T: Element> FromPyObject<'_, 'py> for Held<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array = object.cast::<PyArrayDyn<T>>()?;
        // SAFETY: as above. `as_slice` checks that the array is contiguous and aligned.
        let numbers = unsafe { array.as_slice()? };
        Ok(Self { numbers, _array: object.to_owned().unbind() })
    }
}

/// The values of a matrix and, if it is sparse, its `indptr` and `indices`.
type Block = (Held<f64>, Option<(Held<u32>, Held<u32>)>);

/// A shape, and the matrices that fill it.
#[derive(FromPyObject)]
pub(crate) struct Stack(Vec<usize>, Vec<Block>);

impl Stack {
    pub(crate) fn size(&self) -> usize {
        let numbers =
            |(values, sparse): &Block| values.len() + sparse.as_ref().map_or(0, |s| s.0.len());
        self.1.iter().map(numbers).sum::<usize>().saturating_add(*self.0.last().unwrap_or(&0))
    }

    pub(crate) fn array(&self) -> Result<Array<'_>, rl_models::Error> {
        let matrices = self.1.iter().map(|(data, sparse)| match sparse {
            Some((indptr, indices)) => Matrix::Sparse { indptr, indices, data },
            None => Matrix::Dense(data),
        });
        Array::new(&self.0, matrices.collect())
    }
}

/// A column of a DataFrame. Categories are the code of each cell, and their names as JSON.
#[derive(FromPyObject)]
pub(crate) enum Column {
    Numbers(Held<f64>),
    Integers(Held<i64>),
    Categories(Held<i64>, PyBackedStr),
}

impl Column {
    pub(crate) fn names(&self) -> Result<Vec<String>, rl_cli::Error> {
        if let Self::Categories(_, names) = self { crate::parse(names) } else { Ok(Vec::new()) }
    }

    pub(crate) fn cells<'a>(&'a self, names: &'a [String]) -> Cells<'a> {
        match self {
            Self::Numbers(cells) => Cells::Numbers(cells),
            Self::Integers(cells) => Cells::Integers(cells),
            Self::Categories(codes, _) => Cells::Categories { codes, names },
        }
    }
}
