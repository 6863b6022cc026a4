//! One weak classifier, fitted to an array with a row for each sample.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use quickspot_core::weak::{Classifier, Fit, Learner, Targets, Vectors, interleave};
use quickspot_core::{Error, ensure};

use crate::convert::{Outcome, elements, matrix};

/// `size` is the number of clusters or of prototypes.
pub fn learner(name: &str, size: usize, iterations: usize) -> Outcome<Learner> {
    Ok(match name {
        "threshold" => Learner::Threshold,
        "kmeans" => Learner::KMeans { clusters: size, iterations },
        "nearest_neighbour" => Learner::NearestNeighbour { prototypes: size },
        "random_vector" => Learner::RandomVector,
        "fisher" => Learner::Fisher,
        _ => return Err(Error::Invalid(format!("there is no weak learner {name:?}")).into()),
    })
}

#[pyclass(frozen, module = "quickspot._core")]
struct WeakClassifier {
    fit: Fit,
    dimensions: usize,
}

#[pymethods]
impl WeakClassifier {
    #[new]
    #[pyo3(signature = (learner, values, labels, weights, seed=0, size=4, iterations=2))]
    fn new(
        learner: &str,
        values: PyReadonlyArray2<'_, f32>,
        labels: PyReadonlyArray1<'_, bool>,
        weights: PyReadonlyArray1<'_, f64>,
        seed: u64,
        size: usize,
        iterations: usize,
    ) -> Outcome<Self> {
        let learner = self::learner(learner, size, iterations)?;
        let (py, count, dimensions) = (values.py(), values.shape()[0], values.shape()[1]);
        let (values, labels, weights) = (elements(&values), elements(&labels), elements(&weights));
        ensure!(count == labels.len(), "{count} vectors came with {} labels", labels.len());
        ensure!(values.iter().all(|value| value.is_finite()), "values must be finite");
        let fit = py.detach(|| {
            let blocks = interleave(&values, dimensions);
            learner.fit(Vectors::new(&blocks, dimensions)?, &Targets::new(&labels, &weights)?, seed)
        })?;
        Ok(Self { fit, dimensions })
    }

    #[getter]
    fn error(&self) -> f64 {
        self.fit.error
    }

    /// The prototypes, the random point or the direction, one a row.
    #[getter]
    fn points<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyArray2<f32>>> {
        let points = match &self.fit.classifier {
            Classifier::Scalar(_) => &[][..],
            Classifier::Nearest(prototypes) => &prototypes.points,
            Classifier::Distance(point, _) | Classifier::Projection(point, _) => point,
        };
        matrix(py, points.to_vec(), [points.len() / self.dimensions, self.dimensions])
    }

    fn predict<'py>(&self, values: PyReadonlyArray2<'py, f32>) -> Outcome<Bound<'py, PyArray1<bool>>> {
        let (py, given, rows) = (values.py(), values.shape()[1], elements(&values));
        ensure!(given == self.dimensions, "values must have {} columns, not {given}", self.dimensions);
        let labels: Vec<bool> =
            py.detach(|| rows.chunks(given).map(|row| self.fit.classifier.predict(row)).collect());
        Ok(labels.into_pyarray(py))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<WeakClassifier>()
}
