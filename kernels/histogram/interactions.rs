//! Interaction constraints.

use crate::model::{Error, ensure};

/// Which features may be tested on one path from a root to a leaf.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Interactions {
    /// Any.
    #[default]
    Any,
    /// Only one, which makes the model additive.
    None,
    /// Any two.
    Pairwise,
    /// Those of any one group. Features in no group form one more.
    Groups(Vec<Vec<usize>>),
}

impl Interactions {
    pub(crate) fn check(&self, features: usize) -> Result<(), Error> {
        let Self::Groups(groups) = self else { return Ok(()) };
        ensure(
            groups.iter().flatten().all(|&feature| feature < features),
            "interaction_cst",
            format_args!("{groups:?}"),
            format_args!("features below {features}"),
        )
    }

    /// The features, ascending, that may follow the distinct ones on `path`.
    pub(super) fn after(&self, path: &[usize], features: usize) -> Vec<u32> {
        let mut is_allowed = vec![false; features];
        let mut mark = |listed: &[usize], flag| listed.iter().for_each(|&at| is_allowed[at] = flag);
        match (self, path) {
            (Self::Any, _) | (_, []) | (Self::Pairwise, [_]) => {
                return (0..features as u32).collect();
            }
            (Self::None | Self::Pairwise, _) => mark(path, true),
            (Self::Groups(groups), _) if groups.iter().any(|group| group.contains(&path[0])) => {
                let holds_path = |group: &&Vec<usize>| path.iter().all(|at| group.contains(at));
                groups.iter().filter(holds_path).for_each(|group| mark(group, true));
            }
            (Self::Groups(groups), _) => {
                mark(&(0..features).collect::<Vec<_>>(), true);
                groups.iter().for_each(|group| mark(group, false));
            }
        }
        (0..features as u32).filter(|&feature| is_allowed[feature as usize]).collect()
    }
}
