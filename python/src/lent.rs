//! NumPy's memory, lent to threads that do not hold the GIL.

use numpy::ndarray::Dimension;
use numpy::{Element, PyArray, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The values of a contiguous array.
pub struct Lent<T> {
    /// Keeps the values alive, even if an interrupted job outlives its call.
    _array: Py<PyAny>,
    values: *mut [T],
}

// SAFETY: this stands for a slice of `T`, whose owner may be dropped on any thread.
unsafe impl<T: Send> Send for Lent<T> {}

impl<T: Element> Lent<T> {
    pub fn new<D: Dimension>(array: &Bound<'_, PyArray<T, D>>) -> PyResult<Self> {
        if !array.is_c_contiguous() || !array.data().is_aligned() {
            return Err(PyValueError::new_err("the array is not contiguous and aligned"));
        }
        let values = std::ptr::slice_from_raw_parts_mut(array.data(), array.len());
        Ok(Self { _array: array.clone().into_any().unbind(), values })
    }

    pub fn values(&self) -> &[T] {
        // SAFETY: the array is alive. As with NumPy's own calls, the user must not change it during one.
        unsafe { &*self.values }
    }

    /// # Safety
    ///
    /// Nothing else may use the array meanwhile.
    pub unsafe fn values_mut(&mut self) -> &mut [T] {
        // SAFETY: the array is alive, and the caller vouches for the rest.
        unsafe { &mut *self.values }
    }
}
