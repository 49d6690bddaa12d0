//! The chain against the posterior, on corpora small enough to enumerate.

use std::collections::HashMap;

use punchcut_kernels::topics::{Corpus, GibbsLda, Precision};

use crate::{fits, themed};

const ALPHA: f64 = 1.1;
const BETA: f64 = 0.4;

/// `ln p(words, topics)` by the chain rule, one token at a time. `all_words` should be `Wβ`.
fn joint(corpus: &Corpus, topics: &[u16], count: usize, all_words: f64) -> f64 {
    let mut seen = HashMap::new();
    let mut next = |key| {
        let count = seen.entry(key).or_insert(-1.0);
        *count += 1.0;
        *count
    };
    let (mut topics, mut sum) = (topics.iter(), 0.0);
    for (document, words) in corpus.documents().enumerate() {
        for (before, (&word, &topic)) in words.iter().zip(&mut topics).enumerate() {
            let of_word =
                (next(('w', word as usize, topic)) + BETA) / (next(('t', 0, topic)) + all_words);
            let of_topic =
                (next(('d', document, topic)) + ALPHA) / (before as f64 + count as f64 * ALPHA);
            sum += f64::ln(of_word * of_topic);
        }
    }
    sum
}

/// Compares the visits to each state of the tokens that `pins` leaves free, which come first.
fn assert_exact(corpus: &Corpus, count: usize, precision: Precision, pins: &[(u32, u16)]) {
    let params = GibbsLda::params(count).alpha(ALPHA).beta(BETA).precision(precision);
    let mut model = params.n_iter(0).fit(corpus).unwrap();
    pins.iter().for_each(|&(word, topic)| model.pin(word, topic).unwrap());
    let free = corpus.tokens().iter().filter(|&&word| pins.iter().all(|pin| pin.0 != word)).count();
    let mut seen = vec![0; count.pow(free as u32)];
    for _ in 0..20_000 {
        // Thinned, since the test takes the visits to be independent.
        (0..4).for_each(|_| model.sweep());
        let topics = model.assignments();
        seen[topics[..free].iter().rfold(0, |state, &topic| state * count + usize::from(topic))] +=
            1;
    }
    let posterior = |all_words| -> Vec<f64> {
        let mut topics = model.assignments();
        let weight = |state: usize| {
            (0..free).for_each(|at| topics[at] = (state / count.pow(at as u32) % count) as u16);
            joint(corpus, &topics, count, all_words).exp()
        };
        (0..seen.len()).map(weight).collect()
    };
    assert!(
        fits(&seen, &posterior(corpus.n_words() as f64 * BETA)),
        "{count} topics, {precision:?}"
    );
    assert!(!fits(&seen, &posterior(BETA)), "the test cannot tell whether W is there");
}

#[test]
fn visited_states_follow_the_posterior() {
    let corpus = Corpus::from_tokens([&[0, 0, 1][..], &[], &[1, 2]], 4).unwrap();
    assert_exact(&corpus, 2, Precision::Single, &[]);
    assert_exact(&corpus, 3, Precision::Double, &[]);
}

#[test]
fn every_kernel_follows_the_posterior_given_the_pins() {
    let corpus = Corpus::from_tokens([&[0, 0, 1, 1, 2, 2, 2][..], &[1, 3, 3]], 9).unwrap();
    for (count, precision) in [
        (20, Precision::Single),
        (37, Precision::Single),
        (50, Precision::Single),
        (27, Precision::Double),
    ] {
        assert_exact(&corpus, count, precision, &[(1, 3), (2, count as u16 - 1), (3, 17)]);
    }
}

#[test]
fn a_large_alpha_follows_the_posterior() {
    // With α above Wβ a draw can lower a weight, so it is counted at once.
    let corpus = Corpus::from_tokens([&[0, 0, 1][..], &[1, 0]], 2).unwrap();
    assert_exact(&corpus, 2, Precision::Single, &[]);
}

#[test]
fn the_log_likelihood_is_the_joint_probability() {
    let corpus = themed(30);
    let model = GibbsLda::params(19).alpha(ALPHA).beta(BETA).n_iter(3).fit(&corpus).unwrap();
    let expected = joint(&corpus, &model.assignments(), 19, 41.0 * BETA);
    assert!((model.log_likelihood() / expected - 1.0).abs() < 1e-12);
    assert_eq!(model.log_likelihoods()[2..], [model.log_likelihood()]);
}

#[test]
fn themes_are_found_and_recognised() {
    let model = GibbsLda::params(4).n_blocks(2).n_iter(200).fit(&themed(80)).unwrap();
    let new = Corpus::from_tokens([&[20, 21, 25, 25, 29, 23][..], &[]], 41).unwrap();
    let (shares, mut themes) = (model.transform(&new).unwrap(), Vec::new());
    for (topic, words) in model.top_words(10).iter().enumerate() {
        assert!(words.iter().all(|word| word / 10 == words[0] / 10), "{words:?}");
        assert_eq!(shares[[0, topic]] > 0.9, words[0] / 10 == 2);
        assert!((shares[[1, topic]] - 0.25).abs() < 1e-12);
        themes.push(words[0] / 10);
    }
    themes.sort_unstable();
    assert_eq!(themes, [0, 1, 2, 3]);
    assert!((9.5..10.5).contains(&model.perplexity(model.corpus()).unwrap()));
}
