//! The method: contestants take turns, and a ratio is the median of the ratios within each turn.

use anyhow::Result;

/// A turn within this share of the median agrees with it.
const AGREEMENT: f64 = 0.1;

/// One figure for each turn, in order. It is empty if it could not be measured.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turns(Vec<f64>);

impl Turns {
    /// Plays `count` turns. `turn` runs each contestant once, and gives `None` for one that is
    /// missing. If their ratios to the first disagree, it plays twice as many more; all count.
    pub fn play<const N: usize>(
        count: u32,
        turn: impl FnMut() -> Result<[Option<f64>; N]>,
    ) -> Result<[Self; N]> {
        Self::play_in_batches(&[count, 2 * count], turn)
    }

    /// Plays one batch of turns after another, until all the turns so far agree.
    pub fn play_in_batches<const N: usize>(
        counts: &[u32],
        mut turn: impl FnMut() -> Result<[Option<f64>; N]>,
    ) -> Result<[Self; N]> {
        let mut all: [Self; N] = std::array::from_fn(|_| Self::default());
        for &count in counts {
            for _ in 0..count {
                all.iter_mut().zip(turn()?).for_each(|(turns, figure)| turns.0.extend(figure));
            }
            if all.iter().all(|turns| turns.over(&all[0]).agree()) {
                break;
            }
        }
        Ok(all)
    }

    /// Adds up the parts turn by turn. One with fewer turns than the rest repeats its own.
    pub fn summed<'a>(parts: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let count = parts.clone().map(|part| part.0.len()).max().unwrap_or(0);
        let sum = |turn| parts.clone().map(|part| part.0.iter().cycle().nth(turn)).sum();
        (0..count).map_while(sum).collect()
    }

    /// The ratio within each turn.
    pub fn over(&self, other: &Self) -> Self {
        self.0.iter().zip(&other.0).map(|(a, b)| a / b).collect()
    }

    pub fn times(&self, factor: f64) -> Self {
        self.0.iter().map(|figure| figure * factor).collect()
    }

    pub fn median(&self) -> Option<f64> {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len().checked_sub(1)?;
        Some(sorted[last / 2].midpoint(sorted[last.div_ceil(2)]))
    }

    /// The least and the greatest.
    pub fn range(&self) -> Option<(f64, f64)> {
        let figures = || self.0.iter().copied();
        figures().reduce(f64::min).zip(figures().reduce(f64::max))
    }

    /// Whether at least half of the turns lie within a tenth of the median.
    pub fn agree(&self) -> bool {
        let Some(median) = self.median() else { return true };
        let near = self.0.iter().filter(|&figure| (figure - median).abs() <= AGREEMENT * median);
        2 * near.count() >= self.0.len()
    }
}

impl FromIterator<f64> for Turns {
    fn from_iter<I: IntoIterator<Item = f64>>(figures: I) -> Self {
        Self(figures.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::Turns;

    #[test]
    fn a_ratio_is_taken_within_each_turn() {
        let ratio = Turns(vec![8.0, 30.0, 4.2]).over(&Turns(vec![2.0, 3.0, 1.0]));
        assert_eq!((ratio.median(), ratio.range()), (Some(4.2), Some((4.0, 10.0))));
        assert!(ratio.agree());
        assert_eq!(Turns(vec![4.0, 1.0, 2.0, 9.0]).median(), Some(3.0));
        assert!(!Turns(vec![3.0, 4.0, 5.0]).agree());
    }

    #[test]
    fn a_sum_keeps_the_turns_apart() {
        let (long, short) = (Turns(vec![10.0, 20.0, 30.0]), Turns(vec![1.0, 2.0]));
        assert_eq!(Turns::summed([&long, &short].into_iter()), Turns(vec![11.0, 22.0, 31.0]));
        assert_eq!(Turns::summed([&long, &Turns::default()].into_iter()).median(), None);
    }

    #[test]
    fn batches_stop_once_the_turns_agree() {
        let mut figures = [1.0, 2.0, 4.0].into_iter().chain(std::iter::repeat(2.0));
        let turn = || Ok([Some(1.0), figures.next()]);
        assert_eq!(Turns::play_in_batches(&[2, 1, 3, 9], turn).unwrap()[1].0.len(), 6);
    }

    #[test]
    fn turns_that_disagree_are_followed_by_more() {
        let mut drift = 1.0;
        let [_, drifting, missing] = Turns::play(3, || {
            drift *= 2.0;
            Ok([Some(1.0), Some(drift), None])
        })
        .unwrap();
        assert_eq!((drifting.0.len(), missing.median()), (9, None));
        assert_eq!(Turns::play(3, || Ok([Some(1.0), Some(2.0)])).unwrap()[1].0.len(), 3);
    }
}
