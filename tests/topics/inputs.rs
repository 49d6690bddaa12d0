//! The forms of a corpus, and what is refused.

use ndarray::array;
use punchcut_kernels::Error;
use punchcut_kernels::model::Saved;
use punchcut_kernels::topics::{Corpus, GibbsLda};
use sprs::CsMat;

use crate::themed;

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, part: &str) {
    let error = result.err().expect("an error").to_string();
    assert!(error.contains(part), "{error}");
}

#[test]
fn counts_in_any_layout_are_the_same_tokens() {
    let expected = Corpus::from_tokens([&[0, 0, 2][..], &[], &[1, 2, 2]], 3).unwrap();
    let dense = array![[2.0_f32, 0.0, 1.0], [0.0, 0.0, 0.0], [0.0, 1.0, 2.0]];
    let rows = CsMat::new((3, 3), vec![0, 2, 2, 4], vec![0, 2, 1, 2], vec![2.0, 1.0, 1.0, 2.0]);
    assert_eq!(Corpus::from_counts(&dense).unwrap(), expected);
    assert_eq!(Corpus::from_counts(&rows).unwrap(), expected);
    assert_eq!(Corpus::from_counts(&rows.to_csc()).unwrap(), expected);
}

#[test]
fn bad_corpora_are_refused() {
    for count in [-1.0, 0.5, f64::NAN, f64::INFINITY] {
        assert_refused(Corpus::from_counts(&array![[1.0, count]]), "x[0, 1]");
    }
    assert_refused(Corpus::from_counts(&array![[2e9, 2e9]]), "at most 2147483647");
    assert_refused(Corpus::from_tokens([[0, 1], [1, 2]], 2), "documents[1][1]");
    let vast = Corpus::from_tokens([[0]], 1 << 30).unwrap();
    assert_refused(GibbsLda::params(2).fit(&vast), "2^32 counts");
}

#[test]
fn a_corpus_without_tokens_gives_the_priors() {
    let corpus = Corpus::from_tokens([[]; 2], 5).unwrap();
    let model = GibbsLda::params(2).n_blocks(3).n_iter(2).fit(&corpus).unwrap();
    assert_eq!(model.doc_topic(), array![[0.5, 0.5], [0.5, 0.5]]);
    assert_eq!(model.log_likelihoods(), [0.0; 2]);
    assert_refused(model.perplexity(&corpus), "without tokens");
}

#[test]
fn bad_parameters_and_edits_are_refused() {
    let (corpus, params) = (themed(4), || GibbsLda::params(3).n_iter(1));
    for prior in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_refused(params().alpha(prior).fit(&corpus), "alpha");
        assert_refused(params().beta(prior).fit(&corpus), "beta");
    }
    assert_refused(GibbsLda::params(0).fit(&corpus), "n_components");
    assert_refused(params().n_blocks(0).fit(&corpus), "n_blocks");
    let mut model = params().fit(&corpus).unwrap();
    let before = model.to_bytes();
    assert_refused(model.pin(41, 0), "word");
    assert_refused(model.pin(0, 3), "topic");
    assert_refused(model.set_assignments(&[0]), "length 1");
    assert_refused(model.set_assignments(&vec![3; corpus.tokens().len()]), "assignments[0]");
    assert_refused(model.transform(&Corpus::from_tokens([[0]], 7).unwrap()), "7 words");
    assert!(model.to_bytes() == before);
}

#[test]
fn altered_bytes_are_refused_or_give_a_sound_model() {
    let mut model = GibbsLda::params(3).n_blocks(2).n_iter(1).fit(&themed(2)).unwrap();
    model.pin(1, 2).unwrap();
    crate::common::damage(&model, |model| model.clone().sweep());
}
