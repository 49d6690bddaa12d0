//! Sample and class weights.

use super::{Error, check_length, ensure};

/// Checks that there is one weight a row, that each is finite and at least 0, and that one is positive.
///
/// # Errors
/// The error names the first weight at fault.
pub(crate) fn check_weights(weights: Option<&[f64]>, rows: usize) -> Result<(), Error> {
    let Some(weights) = weights else { return Ok(()) };
    check_length("sample_weight", weights.len(), rows)?;
    check_each("sample_weight", weights)?;
    ensure(
        weights.iter().any(|&weight| weight > 0.0),
        "sample_weight",
        "zero for every row",
        "at least one positive weight",
    )
}

fn check_each(name: &str, weights: &[f64]) -> Result<(), Error> {
    match weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        Some(at) => Err(Error::argument(
            format_args!("{name}[{at}]"),
            weights[at],
            "a finite number of at least 0",
        )),
        None => Ok(()),
    }
}

/// What the rows of each class are multiplied by.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ClassWeight {
    /// 1.
    #[default]
    Uniform,
    /// Whatever gives every class the same total weight.
    Balanced,
    /// One weight a class.
    Given(Vec<f64>),
}

impl ClassWeight {
    /// The weight of each row: its checked sample weight times its class's. `None` if all are 1.
    ///
    /// # Errors
    /// If a class is not below `classes`, or the given weights are not one valid weight a class.
    pub(crate) fn apply(
        &self,
        y: &[u32],
        classes: usize,
        sample_weight: Option<&[f64]>,
    ) -> Result<Option<Vec<f64>>, Error> {
        check_weights(sample_weight, y.len())?;
        if let Some(row) = y.iter().position(|&class| class as usize >= classes) {
            return Err(Error::argument(
                format_args!("y[{row}]"),
                y[row],
                format_args!("a class below {classes}"),
            ));
        }
        let rows = || {
            y.iter().enumerate().map(|(row, &class)| {
                (class as usize, sample_weight.map_or(1.0, |weights| weights[row]))
            })
        };
        let factors = match self {
            Self::Uniform => return Ok(sample_weight.map(<[f64]>::to_vec)),
            Self::Given(factors) => {
                ensure(
                    factors.len() == classes,
                    "class_weight",
                    format_args!("of length {}", factors.len()),
                    format_args!("{classes} values, one a class"),
                )?;
                check_each("class_weight", factors)?;
                factors.clone()
            }
            Self::Balanced => {
                let mut totals = vec![0.0; classes];
                rows().for_each(|(class, weight)| totals[class] += weight);
                let share = totals.iter().sum::<f64>()
                    / totals.iter().filter(|&&total| total > 0.0).count() as f64;
                totals.iter().map(|&total| if total > 0.0 { share / total } else { 0.0 }).collect()
            }
        };
        let weights: Vec<f64> = rows().map(|(class, weight)| weight * factors[class]).collect();
        check_weights(Some(&weights), y.len())?;
        Ok(Some(weights))
    }
}

#[cfg(test)]
mod tests {
    use super::ClassWeight;

    #[test]
    fn balanced_classes_weigh_the_same() {
        let weights = ClassWeight::Balanced.apply(&[0, 0, 2], 3, Some(&[1.0, 3.0, 2.0])).unwrap();
        assert_eq!(weights, Some(vec![0.75, 2.25, 3.0]));
        let error = ClassWeight::Given(vec![1.0]).apply(&[0, 1], 2, None).unwrap_err();
        assert!(error.to_string().contains("one a class"));
    }
}
